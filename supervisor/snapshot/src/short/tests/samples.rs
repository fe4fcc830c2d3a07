//! A lockfile of each format, in which `bumped` goes from 1.0.0 to 2.0.0 and `kept` stays.
//!
//! What a short form may leave out of the new side is marked `«thus»`. `$V` is the version, and
//! `$H64` and `$B88` are that many hexadecimal or Base64 digits, which differ from place to place
//! and, between the marks, from version to version.

use sha2::{Digest, Sha512};

pub(super) struct Sample {
    pub(super) name: &'static str,
    template: &'static str,
}

impl Sample {
    pub(super) fn marked(&self, version: &str) -> String {
        let mut text = String::new();
        for (index, piece) in self.template.replace("$V", version).split('$').enumerate() {
            if index == 0 {
                text += piece;
                continue;
            }
            let rest = piece[1..].trim_start_matches(|next: char| next.is_ascii_digit());
            let length: usize = piece[1..piece.len() - rest.len()].parse().unwrap();
            let is_free = text.rfind('«') > text.rfind('»');
            let seed = format!("{index} {}", if is_free { version } else { "" });
            text.extend([&hex::encode(Sha512::digest(seed))[..length], rest]);
        }
        text
    }

    pub(super) fn text(&self, version: &str) -> String {
        self.marked(version).replace(['«', '»'], "")
    }
}

pub(super) const ALL: [&Sample; 11] =
    [&NPM, &NPM_1, &PNPM, &PNPM_6, &YARN, &BERRY, &CARGO, &UV, &POETRY, &GO, &BUNDLER];

pub(super) const NPM: Sample = Sample {
    name: "package-lock.json",
    template: r#"{
  "name": "app",
  "lockfileVersion": 3,
  "packages": {
    "": {
      "dependencies": {
        "bumped": "*"
      }
    },
    "node_modules/bumped": {
      "version": "$V",
      "resolved": "https://registry.npmjs.org/bumped/-/bumped-$V.tgz",
      "integrity": "sha512-«$B86»==",
      "dev": true,
      "license": "MIT",
      "bin": { "tool": "cli.js" },
      "dependencies": {
        "@scope/kept": "«^3.0.0»"
      },
      "funding": { «"url": "https://example.com/give"» }
    },
    "node_modules/bumped/node_modules/@scope/kept": {
      "version": "3.1.0",
      "resolved": "https://registry.npmjs.org/@scope/kept/-/kept-3.1.0.tgz",
      "integrity": "sha512-$B86==",
      "hasInstallScript": true,
      "engines": { "node": ">=8" },
      "peerDependencies": { "bumped": ">=1" }
    }
  }
}
"#,
};

pub(super) const NPM_1: Sample = Sample {
    name: "npm-shrinkwrap.json",
    template: r#"{
  "lockfileVersion": 1,
  "dependencies": {
    "bumped": {
      "version": "$V",
      "resolved": "https://registry.npmjs.org/bumped/-/bumped-$V.tgz",
      "integrity": "sha512-«$B86»==",
      "requires": { "kept": "«^3.0.0»" },
      "dependencies": {
        "kept": {
          "version": "3.1.0",
          "resolved": "https://npm.example.com/kept/-/kept-3.1.0.tgz",
          "integrity": "sha1-$B27="
        }
      }
    }
  }
}
"#,
};

pub(super) const PNPM: Sample = Sample {
    name: "pnpm-lock.yaml",
    template: "lockfileVersion: '9.0'

settings:
  autoInstallPeers: true

importers:

  .:
    dependencies:
      kept:
        specifier: ^3.0.0
        version: 3.1.0(bumped@$V)

packages:

  bumped@$V:
    resolution: {integrity: sha512-«$B86»==}
    engines: {node: '>=8'}
    hasBin: true

  kept@3.1.0:
    resolution: {integrity: sha512-$B86==}
    peerDependencies:
      bumped: '>=1'

snapshots:

  bumped@$V: {}

  kept@3.1.0(bumped@$V):
    dependencies:
      bumped: $V
    optional: true
",
};

pub(super) const PNPM_6: Sample = Sample {
    name: "pnpm-lock.yaml",
    template: "lockfileVersion: '6.0'

dependencies:
  kept:
    specifier: ^3.0.0
    version: 3.1.0

packages:

  /bumped@$V:
    resolution: {integrity: sha512-«$B86»==}
    dev: false

  /kept@3.1.0:
    resolution: {integrity: sha512-$B86==}
    requiresBuild: true
    dependencies:
      bumped: $V
",
};

pub(super) const YARN: Sample = Sample {
    name: "yarn.lock",
    template: r#"# yarn lockfile v1


bumped@*, "bumped@>= 1":
  version "$V"
  resolved "https://registry.yarnpkg.com/bumped/-/bumped-$V.tgz#«$H40»"
  integrity sha512-«$B86»==
  dependencies:
    "@scope/kept" "«^3.0.0»"

"@scope/kept@^3.0.0":
  version "3.1.0"
  resolved "https://registry.yarnpkg.com/@scope/kept/-/kept-3.1.0.tgz#$H40"
  integrity sha512-$B86==
"#,
};

pub(super) const BERRY: Sample = Sample {
    name: "yarn.lock",
    template: r#"# Generated

__metadata:
  version: 8
  cacheKey: 10c0

"bumped@npm:*, bumped@npm:>=1":
  version: $V
  resolution: "bumped@npm:$V"
  dependencies:
    kept: "npm:«^3.0.0»"
  checksum: «10c0/$H128»
  languageName: node
  linkType: hard

"kept@npm:^3.0.0":
  version: 3.1.0
  resolution: "kept@npm:3.1.0"
  dependenciesMeta:
    bumped:
      built: false
  checksum: 10c0/$H128
  languageName: node
  linkType: hard
"#,
};

pub(super) const CARGO: Sample = Sample {
    name: "Cargo.lock",
    template: r#"# Generated
version = 4

[[package]]
name = "app"
version = "0.1.0"
dependencies = [
 "bumped",
]

[[package]]
name = "bumped"
version = "$V"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "«$H64»"
dependencies = [
 "kept",
]

[[package]]
name = "kept"
version = "3.1.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "$H64"
"#,
};

pub(super) const UV: Sample = Sample {
    name: "uv.lock",
    template: r#"version = 1
requires-python = ">=3.10"

[[package]]
name = "bumped"
version = "$V"
source = { registry = "https://pypi.org/simple" }
dependencies = [
    { name = "kept", marker = "sys_platform == 'win32'" },
]
sdist = { url = "https://files.pythonhosted.org/packages/«$H2/$H2/$H60»/bumped-$V.tar.gz", hash = "sha256:«$H64»", size = «241», upload-time = "«2024-07-26T18:15:03Z»" }
wheels = [
    { url = "https://files.pythonhosted.org/packages/«$H2/$H2/$H60»/bumped-$V-«py3-none-any».whl", hash = "sha256:«$H64»" },
]

[[package]]
name = "kept"
version = "3.1.0"
source = { registry = "https://pypi.org/simple" }
wheels = [
    { url = "https://files.pythonhosted.org/packages/«12/34/$H60»/kept-3.1.0-py3-none-any.whl", hash = "sha256:$H64", size = «139» },
]
"#,
};

pub(super) const POETRY: Sample = Sample {
    name: "poetry.lock",
    template: r#"[[package]]
name = "bumped"
version = "$V"
description = "«Does things»"
optional = false
python-versions = ">=3.8"
files = [
    {file = "bumped-$V-«py3-none-any».whl", hash = "sha256:«$H64»"},
    {file = "bumped-$V.tar.gz", hash = "sha256:«$H64»"},
]

[package.dependencies]
kept = {version = "«>=3»", markers = "«os_name == 'nt'»"}

[[package]]
name = "kept"
version = "3.1.0"
description = "Stays"
files = [
    {file = "kept-3.1.0-py3-none-any.whl", hash = "sha256:$H64"},
]

[package.source]
type = "legacy"
url = "https://pypi.example.com/simple"

[metadata]
lock-version = "2.1"
"#,
};

pub(super) const GO: Sample = Sample {
    name: "go.sum",
    template: "example.com/bumped v$V h1:«$B43»=
example.com/bumped v$V/go.mod h1:«$B43»=
example.com/kept v3.1.0 h1:$B43=
example.com/kept v3.1.0/go.mod h1:$B43=
",
};

pub(super) const BUNDLER: Sample = Sample {
    name: "Gemfile.lock",
    template: "GIT
  remote: https://example.com/tool.git
  revision: $H40
  specs:
    tool (0.1.0)
      kept (> 1)

GEM
  remote: https://rubygems.org/
  specs:
    bumped ($V)
      kept («~> 3.0»)
    kept (3.1.0)

PLATFORMS
  ruby

DEPENDENCIES
  bumped (>= 1)
  tool!

CHECKSUMS
  bumped ($V) sha256=«$H64»
  kept (3.1.0) sha256=$H64
  tool (0.1.0)

BUNDLED WITH
   2.6.2
",
};
