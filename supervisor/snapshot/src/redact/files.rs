//! What a file's name says about its content.

use bstr::ByteSlice;

/// Files that exist to hold credentials, by the last parts of their path.
const CREDENTIAL_FILES: &str = "\
    .netrc _netrc .git-credentials .pgpass pgpass.conf .pypirc .htpasswd .htdigest .s3cfg \
    .boto .dockercfg .vault-token .vault_pass .mylogin.cnf .credentials.json credentials.tfrc.json \
    application_default_credentials.json id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 \
    id_ed25519_sk ssh_host_rsa_key ssh_host_ecdsa_key ssh_host_ed25519_key secring.gpg \
    .aws/credentials .docker/config.json .kube/config .gem/credentials .cargo/credentials \
    .cargo/credentials.toml .codex/auth.json .composer/auth.json gh/hosts.yml \
    .azure/accesstokens.json .azure/msal_token_cache.json config/master.key \
    credentials/production.key credentials/staging.key credentials/development.key";

/// Key stores and state files, by extension. `.pem` and `.key` are not here: they often hold
/// certificates, and a private key in one is masked like any other.
const CREDENTIAL_EXTENSIONS: &str = "p12 pfx jks jceks keystore kdbx keytab ppk tfstate";

/// What makes `.env.something` a template that is meant to be read.
const TEMPLATES: &str = "example examples sample template tmpl tpl dist defaults default schema";

const CHECKSUMS: &str = "lock lockfile sum sums checksum checksums";

/// Where an unquoted word after `=` or `:` is a value.
const SETTINGS: &str = "env ini cfg conf cnf properties toml npmrc yarnrc gitconfig xcconfig";

/// Where it is a value too, and may be followed by a command.
const SCRIPTS: &str = "\
    sh bash zsh ksh fish bashrc zshrc profile envrc bat cmd dockerfile containerfile makefile mk \
    service yml yaml";

/// Where it is a variable.
const CODE: &str = "\
    c h cc cpp cxx hh hpp m mm rs go py pyi rb php pl pm js jsx mjs cjs ts tsx mts cts vue svelte \
    java kt kts scala groovy gradle cs fs vb swift dart lua ex exs erl hs ml clj r jl zig nim sol \
    tf hcl nix ps1 s";

/// Whether a file is, by its name, one that holds nothing but credentials, to be withheld whole.
///
/// The path is relative, with `/` between its parts.
pub(crate) fn is_credential_file(path: &[u8]) -> bool {
    let path = path.to_ascii_lowercase();
    let ends_in = |name: &str| {
        let folder = path.strip_suffix(name.as_bytes());
        folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
    };
    let name = file_name(&path);
    CREDENTIAL_FILES.split(' ').any(ends_in)
        || (name.contains(&b'.') && listed(CREDENTIAL_EXTENSIONS, extension(name)))
        || name.ends_with(b".tfstate.backup")
}

/// Whether a file is, by its name, a dotenv file: each of its values is masked unless it is plainly
/// no secret. Templates such as `.env.example` are ordinary files.
pub fn is_dotenv_file(path: &[u8]) -> bool {
    let name = file_name(path);
    // A name must not take a program out of a review: `.env.py` is code.
    name.split_str(".").take(2).map(<[u8]>::to_ascii_lowercase).eq([&b""[..], b"env"])
        && !name.split_str(".").any(|part| listed(TEMPLATES, part))
        && !listed(CODE, extension(name))
        && !listed(SCRIPTS, extension(name))
}

/// Whether a file lists digests under the names of packages or files, such as `FirebaseAuth`.
pub(super) fn is_checksum_file(path: &[u8]) -> bool {
    let name = file_name(path);
    name.split_str(".").flat_map(|part| part.split_str("-")).any(|word| listed(CHECKSUMS, word))
}

/// How a file writes values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// A literal is always quoted.
    Code,
    /// A literal need not be.
    Settings,
    /// Nor here, but some signs end it and start a command.
    Script,
    /// Prose, logs and the rest, which may quote either.
    Unknown,
}

impl Syntax {
    pub(super) fn of(path: &[u8]) -> Self {
        let name = file_name(path);
        if listed(CODE, extension(name)) {
            Self::Code
        } else if name.split_str(".").any(|part| listed(SCRIPTS, part)) {
            Self::Script
        } else if name.split_str(".").any(|part| listed(SETTINGS, part)) {
            Self::Settings
        } else {
            Self::Unknown
        }
    }
}

/// Whether a word is, in any letter case, in a list that has a space between its words.
pub(crate) fn listed(list: &str, word: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(_, name)| name)
}

fn extension(name: &[u8]) -> &[u8] {
    name.rsplit_once_str(".").map_or(name, |(_, extension)| extension)
}
