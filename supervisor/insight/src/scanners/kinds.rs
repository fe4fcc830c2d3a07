//! The kinds of file that call for a scanner.

use bstr::ByteSlice;
use oqx_snapshot::RepoPath;

const SCRIPT_ENDINGS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
const LOCKFILES: [&str; 10] = [
    "Cargo.lock",
    "Gemfile.lock",
    "gems.locked",
    "go.mod",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Python,
    Shell,
    /// JavaScript or TypeScript.
    Script,
    /// In a language that oqx has semgrep rules for.
    Program,
    Workflow,
    Action,
    Dockerfile,
    Terraform,
    /// For Kubernetes or CloudFormation.
    Deployment,
    Lockfile,
    Any,
}

impl Kind {
    /// Whether a file is of this kind. Without its text, whether it may be.
    pub(super) fn has(self, path: &RepoPath, text: Option<&[u8]>) -> bool {
        let (folder, name, ending) = parts(path);
        let ends_in = |endings: &[&str]| endings.contains(&ending.as_str());
        let is_run_by = |programs: &[&str]| {
            ending.is_empty() && text.is_none_or(|text| names_an_interpreter(text, programs))
        };
        let is_yaml = ends_in(&["yml", "yaml"]);
        match self {
            Self::Python => ends_in(&["py", "pyw"]) || is_run_by(&["python"]),
            Self::Shell => ends_in(&["sh", "bash"]) || is_run_by(&["sh", "bash", "dash", "ksh"]),
            Self::Script => ends_in(&SCRIPT_ENDINGS) || is_run_by(&["node", "nodejs"]),
            Self::Program => Self::Script.has(path, text) || ends_in(&["py", "go", "java", "rb"]),
            Self::Workflow => {
                is_yaml && folder == ".github/workflows" && !text.is_some_and(is_commented_out)
            }
            Self::Action => {
                let is_action = |text| has_key(text, "runs");
                is_yaml && name == format!("action.{ending}") && text.is_none_or(is_action)
            }
            Self::Dockerfile => {
                let stem = name.split('.').next().unwrap_or_default();
                let is_named = ["Dockerfile", "Containerfile"].contains(&stem);
                (is_named && !ends_in(&["dockerignore", "md"])) || ends_in(&["dockerfile"])
            }
            Self::Terraform => ends_in(&["tf"]),
            // Helm's templates are not YAML until they are rendered.
            Self::Deployment => {
                let is_template = |text: &[u8]| {
                    folder.split('/').any(|part| part == "templates") && text.contains_str("{{")
                };
                is_yaml && text.is_none_or(|text| is_deployment(text) && !is_template(text))
            }
            Self::Lockfile => {
                LOCKFILES.contains(&name.as_str())
                    || (name.starts_with("requirements") && ends_in(&["txt"]))
            }
            Self::Any => true,
        }
    }

    /// A name that tells a scanner the kind and nothing else, such as that it is a test's or
    /// minified. `None` where the user's own rules may ask for the real path.
    pub(super) fn plain_name(self, path: &RepoPath) -> Option<String> {
        let (_, name, ending) = parts(path);
        Some(match self {
            Self::Python => "code.py".into(),
            Self::Shell => "code.sh".into(),
            Self::Script | Self::Program if ending.is_empty() => "code.js".into(),
            // Declarations have a syntax of their own.
            Self::Script if name.ends_with(&format!(".d.{ending}")) => format!("code.d.{ending}"),
            Self::Script | Self::Program | Self::Terraform => format!("code.{ending}"),
            Self::Workflow => "workflow.yml".into(),
            Self::Action => "action.yml".into(),
            Self::Dockerfile => "Dockerfile".into(),
            Self::Deployment => "deployment.yaml".into(),
            Self::Lockfile if ending == "txt" => "requirements.txt".into(),
            Self::Lockfile => name,
            Self::Any => return None,
        })
    }
}

/// The folder, the name, and the name's ending in lower case.
pub(super) fn parts(path: &RepoPath) -> (String, String, String) {
    let path = path.as_bytes().to_str_lossy();
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    (folder.into(), name.into(), ending.to_lowercase())
}

fn names_an_interpreter(text: &[u8], programs: &[&str]) -> bool {
    let Some(line) = text.lines().next().and_then(|line| line.strip_prefix(b"#!")) else {
        return false;
    };
    let line = line.to_str_lossy();
    let is_version = |it: char| it.is_ascii_digit() || it == '.';
    line.split(['/', ' ', '\t']).any(|word| programs.contains(&word.trim_end_matches(is_version)))
}

fn is_deployment(text: &[u8]) -> bool {
    let is_kubernetes = ["apiVersion:", "kind:", "metadata:"].iter().all(|it| has_line(text, it));
    is_kubernetes || (has_line(text, "Resources:") && text.contains_str("AWS::"))
}

/// Outside ASCII, YAML's readers differ on what ends a line.
fn is_commented_out(text: &[u8]) -> bool {
    let mut lines = text.split(|it| b"\r\n".contains(it)).map(<[u8]>::trim_ascii);
    text.is_ascii() && lines.all(|line| line.is_empty() || line.starts_with(b"#"))
}

/// Also one that is quoted, indented or between braces.
fn has_key(text: &[u8], key: &str) -> bool {
    let follows = |at: usize| text[at + key.len()..].iter().find(|it| !b"\"' \t".contains(it));
    text.find_iter(key).any(|at| follows(at) == Some(&b':'))
}

fn has_line(text: &[u8], start: &str) -> bool {
    text.lines().any(|line| line.starts_with_str(start))
}
