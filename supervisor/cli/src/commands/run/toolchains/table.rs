//! Where each toolchain is installed, and which parts of it a command gets.

use std::io;
use std::path::Path;

use Root::{Fixed, Home, OnPath, Program, Variable};
use oqx_state::tool_versions;

pub(super) struct Toolchain {
    /// Where it may be. The first of these that holds one of the `signs` counts.
    pub(super) roots: &'static [Root],
    pub(super) signs: &'static [&'static str],
    /// Globs under the root, each with the globs of the credentials that may lie in it.
    pub(super) parts: &'static [(&'static str, &'static [&'static str])],
    /// A glob for a program under the root that may lead to an install elsewhere.
    pub(super) leads_on: Option<&'static str>,
    /// `{root}` is the root, `{home}` the command's home and `{user}` the user's. Values add up.
    pub(super) sets: &'static [(&'static str, &'static str)],
    /// The user's variables that choose a version.
    pub(super) passes_on: &'static [&'static str],
    /// Copies the user's choice of versions from the root to the command's home.
    pub(super) furnish: Option<fn(&Path, &Path) -> io::Result<()>>,
    /// The variable that names its cache of compiled code.
    pub(super) build_cache: Option<&'static str>,
    /// Whether it is a cache of downloads. A command with a network needs one that it can add to.
    pub(super) is_downloads: bool,
}

pub(super) enum Root {
    /// This path under the folder that a variable names.
    Variable(&'static str, &'static str),
    Home(&'static str),
    Fixed(&'static str),
    /// The folder above an entry of `PATH`.
    OnPath,
    /// The folder above the one that holds the real file of this program.
    Program(&'static str),
}

/// What a build may start later. Each gets its own install, wherever on `PATH` that is.
pub(super) const PROGRAMS: [&str; 15] = [
    "asdf", "cargo", "go", "gofmt", "java", "javac", "mise", "mvn", "node", "npm", "pnpm",
    "python", "python3", "uv", "yarn",
];

const NOTHING: Toolchain = Toolchain {
    roots: &[],
    signs: &[],
    parts: &[],
    leads_on: None,
    sets: &[],
    passes_on: &[],
    furnish: None,
    build_cache: None,
    is_downloads: false,
};

const CARGO_HOME: &[Root] = &[Variable("CARGO_HOME", ""), Home(".cargo")];
const PNPM_HOME: &[Root] = &[
    Variable("PNPM_HOME", ""),
    Variable("XDG_DATA_HOME", "pnpm"),
    Home(".local/share/pnpm"),
    Home("Library/pnpm"),
];
const JDK: Toolchain = Toolchain {
    signs: &["lib/jvm.cfg", "jre/lib/rt.jar"],
    parts: &[(
        "",
        &["conf/management/jmxremote.password", "jre/lib/management/jmxremote.password"],
    )],
    ..NOTHING
};
/// Under the `installs` of mise and asdf.
const MANAGED_SECRETS: &[&str] = &[
    "python/*/pip.conf",
    "node*/*/etc/npmrc",
    "maven/*/conf/settings.xml",
    "maven/*/*/conf/settings.xml",
    "go*/*/go.env",
    "go*/*/go/go.env",
    "java/*/conf/management/jmxremote.password",
    "rust/*/credentials*",
];

pub(super) const TOOLCHAINS: &[Toolchain] = &[
    // rustup
    Toolchain {
        roots: &[Variable("RUSTUP_HOME", ""), Home(".rustup")],
        signs: &["toolchains"],
        parts: &[("toolchains", &[]), ("settings.toml", &[]), ("update-hashes", &[])],
        sets: &[("RUSTUP_HOME", "{root}")],
        passes_on: &["RUSTUP_TOOLCHAIN"],
        ..NOTHING
    },
    // Cargo's programs
    Toolchain { roots: CARGO_HOME, signs: &["bin"], parts: &[("bin", &[])], ..NOTHING },
    // Cargo's downloads. They keep their path, or Cargo would build every dependency again.
    Toolchain {
        roots: CARGO_HOME,
        signs: &["registry", "git"],
        parts: &[("registry", &[]), ("git", &[])],
        sets: &[("CARGO_HOME", "{root}")],
        is_downloads: true,
        ..NOTHING
    },
    // Go
    Toolchain {
        roots: &[Variable("GOROOT", ""), Program("go")],
        signs: &["pkg/tool"],
        parts: &[("", &["go.env"])],
        passes_on: &["GOROOT", "GOTOOLCHAIN"],
        build_cache: Some("GOCACHE"),
        ..NOTHING
    },
    // Go's programs
    Toolchain {
        roots: &[Variable("GOPATH", ""), Home("go")],
        signs: &["bin"],
        parts: &[("bin", &[])],
        ..NOTHING
    },
    // Go's modules. The clones that they were made from name their remotes.
    Toolchain {
        roots: &[Variable("GOMODCACHE", ""), Variable("GOPATH", "pkg/mod"), Home("go/pkg/mod")],
        signs: &["cache/download"],
        parts: &[("", &["cache/vcs"])],
        sets: &[("GOMODCACHE", "{root}")],
        is_downloads: true,
        ..NOTHING
    },
    // Java
    Toolchain { roots: &[Variable("JAVA_HOME", "")], sets: &[("JAVA_HOME", "{root}")], ..JDK },
    Toolchain { roots: &[Program("java")], ..JDK },
    // What distributions move out of Java and Maven, and the names of ports and protocols
    Toolchain {
        roots: &[Fixed("/etc")],
        signs: &[""],
        parts: &[
            ("java*-openjdk", &["management/jmxremote.password"]),
            ("java", &["*/*/conf/management/jmxremote.password"]),
            ("maven", &["settings.xml", "settings-security.xml"]),
            ("services", &[]),
            ("protocols", &[]),
        ],
        ..NOTHING
    },
    // Maven. Java takes the home from the list of users, and not from `HOME`.
    Toolchain {
        roots: &[Program("mvn")],
        signs: &["bin/m2.conf"],
        parts: &[("", &["conf/settings.xml", "conf/settings-security.xml"])],
        sets: &[("MAVEN_OPTS", "-Duser.home={home}")],
        ..NOTHING
    },
    // Maven's repository
    Toolchain {
        roots: &[Home(".m2")],
        signs: &["repository"],
        parts: &[("repository", &[])],
        sets: &[("MAVEN_OPTS", "-Dmaven.repo.local={root}/repository")],
        is_downloads: true,
        ..NOTHING
    },
    // pyenv
    Toolchain {
        roots: &[Variable("PYENV_ROOT", ""), Home(".pyenv")],
        signs: &["versions"],
        parts: &[
            ("versions", &["*/pip.conf", "*/envs/*/pip.conf"]),
            ("version", &[]),
            ("shims", &[]),
            ("bin", &[]),
            ("libexec", &[]),
            ("pyenv.d", &[]),
            ("plugins", &[]),
        ],
        sets: &[("PYENV_ROOT", "{root}")],
        passes_on: &["PYENV_VERSION"],
        ..NOTHING
    },
    // uv's Pythons
    Toolchain {
        roots: &[Variable("UV_PYTHON_INSTALL_DIR", ""), Home(".local/share/uv/python")],
        signs: &[".lock"],
        parts: &[("", &["*/pip.conf"])],
        sets: &[("UV_PYTHON_INSTALL_DIR", "{root}")],
        ..NOTHING
    },
    // A Python environment
    Toolchain {
        roots: &[Variable("VIRTUAL_ENV", ""), OnPath],
        signs: &["pyvenv.cfg"],
        parts: &[("bin", &[]), ("lib*", &[]), ("include", &[]), ("pyvenv.cfg", &[])],
        leads_on: Some("bin/python"),
        passes_on: &["VIRTUAL_ENV"],
        ..NOTHING
    },
    // A conda environment
    Toolchain {
        roots: &[OnPath],
        signs: &["conda-meta"],
        parts: &[
            ("bin", &[]),
            ("lib*", &[]),
            ("include", &[]),
            ("*-conda-*", &[]),
            ("ssl/c*.pem", &[]),
        ],
        ..NOTHING
    },
    // nvm
    Toolchain {
        roots: &[Variable("NVM_DIR", ""), Home(".nvm")],
        signs: &["nvm.sh"],
        parts: &[("", &["versions/*/*/etc/npmrc", "v[0-9]*/etc/npmrc"])],
        sets: &[("NVM_DIR", "{root}")],
        ..NOTHING
    },
    // pnpm and its global packages
    Toolchain {
        roots: PNPM_HOME,
        signs: &["pnpm", "global", ".tools"],
        parts: &[("", &["store", "global/*/.npmrc", "nodejs/*/etc/npmrc"])],
        ..NOTHING
    },
    // pnpm's store
    Toolchain {
        roots: PNPM_HOME,
        signs: &["store"],
        parts: &[("store", &[])],
        sets: &[("PNPM_HOME", "{root}")],
        is_downloads: true,
        ..NOTHING
    },
    // The pnpm and Yarn that Corepack has fetched
    Toolchain {
        roots: &[Variable("COREPACK_HOME", ""), Home(".cache/node/corepack")],
        signs: &["v1"],
        parts: &[("v1", &[]), ("lastKnownGood.json", &[])],
        sets: &[("COREPACK_HOME", "{root}")],
        is_downloads: true,
        ..NOTHING
    },
    // mise. Inside the boundary there is nothing to keep from a project's settings.
    Toolchain {
        roots: &[
            Variable("MISE_DATA_DIR", ""),
            Variable("XDG_DATA_HOME", "mise"),
            Home(".local/share/mise"),
        ],
        signs: &["installs"],
        parts: &[("installs", MANAGED_SECRETS), ("shims", &[]), ("plugins/*/[!.]*", &[])],
        leads_on: Some("shims/*"),
        sets: &[
            ("MISE_DATA_DIR", "{root}"),
            ("MISE_TRUSTED_CONFIG_PATHS", "/"),
            ("MISE_CEILING_PATHS", "{user}"),
        ],
        ..NOTHING
    },
    // mise's global versions
    Toolchain {
        roots: &[
            Variable("MISE_CONFIG_DIR", ""),
            Variable("XDG_CONFIG_HOME", "mise"),
            Home(".config/mise"),
        ],
        signs: &["config.toml"],
        furnish: Some(tool_versions::copy_for_mise),
        ..NOTHING
    },
    // asdf
    Toolchain {
        roots: &[Variable("ASDF_DATA_DIR", ""), Home(".asdf")],
        signs: &["installs"],
        parts: &[
            ("installs", MANAGED_SECRETS),
            ("shims", &[]),
            ("plugins/*/[!.]*", &[]),
            ("bin", &[]),
            ("lib", &[]),
            ("defaults", &[]),
            ("version.txt", &[]),
        ],
        sets: &[("ASDF_DATA_DIR", "{root}")],
        ..NOTHING
    },
    // asdf's global versions
    Toolchain {
        roots: &[Home("")],
        signs: &[".tool-versions", ".asdfrc"],
        parts: &[(".tool-versions", &[])],
        furnish: Some(tool_versions::copy_for_asdf),
        ..NOTHING
    },
];
