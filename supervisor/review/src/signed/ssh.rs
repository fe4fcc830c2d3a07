//! Signs and checks with OpenSSH's `ssh-keygen`, so that keys, agents, certificates and the list of
//! signers mean just what they mean to git.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::{fs, io};

use bstr::ByteSlice;
use oqx_policy::Checkout;
use oqx_report::statement::{Envelope, Signature};
use oqx_snapshot::ContentId;
use tempfile::{NamedTempFile, TempDir};

use super::error::Error;

/// A signature that was made for git, or for anything else, does not fit under this name.
const NAMESPACE: &str = "oqx";
const SIGNERS: &str = "allowed_signers";
const LARGEST_KEY: u64 = 1 << 20;

/// `key` is a private key, or the public half of one that `ssh-agent` or a device holds.
pub(crate) fn sign(payload: Vec<u8>, key: &Path, repository: &Path) -> Result<Envelope, Error> {
    // `ssh-keygen` would read a device for ever, and opens a pipe more than once.
    if key.metadata().is_ok_and(|it| !it.is_file() || it.len() > LARGEST_KEY) {
        let cause = "a key must be a regular file of at most 1 MiB".into();
        return Err(Error::Sign { key: key.into(), cause });
    }
    let mut envelope = Envelope { payload, signatures: Vec::new() };
    let keygen = Keygen::new(repository)?;
    let message = envelope.message();
    let file = keygen.folder.path().join("statement");
    fs::write(&file, &message).map_err(Error::Scratch)?;
    // With the message in a file, the terminal is free for a passphrase or a touch.
    let mut command = Command::new(&keygen.program);
    command.env("PATH", &keygen.path);
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(key).arg(&file);
    let signed = command.stdin(Stdio::inherit()).output().map_err(Error::Keygen)?;
    let bytes = match fs::read(file.with_extension("sig")) {
        Ok(bytes) if signed.status.success() => bytes,
        Ok(_) | Err(_) => return Err(Error::Sign { key: key.into(), cause: complaint(&signed) }),
    };
    let checked = keygen.check(&["check-novalidate", "-n", NAMESPACE], &bytes, &message)?;
    envelope.signatures.push(Signature { key_id: fingerprint(&checked), bytes });
    Ok(envelope)
}

/// Those whose signatures count.
pub(crate) struct Signers {
    /// A hash of the lists.
    pub(crate) digest: ContentId,
    keygen: Keygen,
    /// The names of the files of revoked keys.
    revoked: Vec<String>,
    /// Whose name to try first for a key's id, which saves a search.
    names: Mutex<HashMap<String, String>>,
}

pub(crate) struct Signer {
    /// As the list has it.
    pub(crate) name: String,
    /// The fingerprint of the key that really signed.
    pub(crate) key: String,
}

/// Who signed, or why nobody who counts did.
pub(crate) type Signed = Result<Signer, String>;

impl Signers {
    /// Takes the contents of an `allowed_signers` file and of any lists of revoked keys.
    pub(crate) fn new(allowed: &str, lists: &[Vec<u8>], repository: &Path) -> Result<Self, Error> {
        let keygen = Keygen::new(repository)?;
        let folder = keygen.folder.path();
        fs::write(folder.join(SIGNERS), allowed).map_err(Error::Scratch)?;
        let revoked: Vec<String> = (0..lists.len()).map(|at| format!("revoked-{at}")).collect();
        for (name, list) in revoked.iter().zip(lists) {
            fs::write(folder.join(name), list).map_err(Error::Scratch)?;
        }
        let digest = ContentId::of(format!("{allowed:?} {lists:?}").as_bytes());
        Ok(Self { digest, keygen, revoked, names: Mutex::default() })
    }

    /// One listed signer is enough. Other signatures, such as another tool's, do no harm.
    pub(crate) fn of(&self, envelope: &Envelope) -> Result<Signed, Error> {
        let message = envelope.message();
        let mut refusals = Vec::new();
        for signature in &envelope.signatures {
            match self.of_one(signature, &message)? {
                Ok(signer) => return Ok(Ok(signer)),
                Err(refusal) => refusals.push(refusal),
            }
        }
        refusals.dedup();
        Ok(Err(refusals.join("; ")))
    }

    fn of_one(&self, signature: &Signature, message: &[u8]) -> Result<Signed, Error> {
        let Signature { key_id, bytes } = signature;
        let names = || self.names.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let known = names().get(key_id).cloned();
        if let Some(name) = known
            && let Some(key) = self.unrevoked_key(&name, bytes, message)?
        {
            return Ok(Ok(Signer { name, key }));
        }
        let mut last = self.keygen.check(&["find-principals", "-f", SIGNERS], bytes, b"")?;
        for name in last.stdout.to_str_lossy().into_owned().lines() {
            if let Some(key) = self.unrevoked_key(name, bytes, message)? {
                names().insert(key_id.clone(), name.into());
                return Ok(Ok(Signer { name: name.into(), key }));
            }
            last = self.verify(name, None, bytes, message)?;
            if last.status.success() {
                let key = fingerprint(&last);
                let or = "or the list of revoked keys is damaged";
                return Ok(Err(format!("its key {key} is revoked, {or}")));
            }
        }
        let alone = self.keygen.check(&["check-novalidate", "-n", NAMESPACE], bytes, message)?;
        Ok(Err(match alone.status.success() {
            true => refusal_of_key(&fingerprint(&alone), &complaint(&last)),
            false => format!(
                "its signature does not fit, so it was edited, or not signed by oqx ({})",
                complaint(&alone)
            ),
        }))
    }

    /// The fingerprint of the key, if `name` signed with one that no list revokes.
    fn unrevoked_key(
        &self,
        name: &str,
        signature: &[u8],
        message: &[u8],
    ) -> Result<Option<String>, Error> {
        // `ssh-keygen` takes one list at a time.
        let mut lists = self.revoked.iter().map(String::as_str);
        let mut checked = self.verify(name, lists.next(), signature, message)?;
        for list in lists {
            if checked.status.success() {
                checked = self.verify(name, Some(list), signature, message)?;
            }
        }
        Ok(checked.status.success().then(|| fingerprint(&checked)))
    }

    /// The time is the verifier's own: a signer can write any time into a statement.
    fn verify(
        &self,
        name: &str,
        revoked: Option<&str>,
        signature: &[u8],
        message: &[u8],
    ) -> Result<Output, Error> {
        let mut args = vec!["verify", "-n", NAMESPACE, "-f", SIGNERS, "-I", name];
        args.extend(revoked.into_iter().flat_map(|list| ["-r", list]));
        self.keygen.check(&args, signature, message)
    }
}

/// Only the wording rests on what `ssh-keygen` says.
fn refusal_of_key(key: &str, said: &str) -> String {
    match said.trim_end_matches("No principal matched.").trim_end_matches([' ', ';']) {
        "" => format!("its key {key} is not listed among the signers"),
        said => format!("its key {key} is not listed as a valid signer ({said})"),
    }
}

/// The program, and a private folder for the files that it reads.
struct Keygen {
    program: PathBuf,
    /// Where it looks for a program that asks for the passphrase.
    path: OsString,
    folder: TempDir,
}

impl Keygen {
    /// It is never the repository's own, which could take the key or pass any signature.
    fn new(repository: &Path) -> Result<Self, Error> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = Checkout::around(repository).search_path_outside(&path);
        let program = oqx_policy::search_path::find("ssh-keygen", &path);
        let program = program.ok_or_else(|| Error::Keygen(io::ErrorKind::NotFound.into()))?;
        Ok(Self { program, path, folder: TempDir::new().map_err(Error::Scratch)? })
    }

    fn check(&self, args: &[&str], signature: &[u8], message: &[u8]) -> Result<Output, Error> {
        let file_of = |bytes: &[u8]| {
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes).and_then(|()| file.rewind()).map(|()| file)
        };
        let signature = file_of(signature).map_err(Error::Scratch)?;
        let message = file_of(message).map_err(Error::Scratch)?.into_file();
        let mut command = Command::new(&self.program);
        // A key's last day must not depend on where the verifier sits.
        command.env_clear().env("TZ", "UTC").current_dir(&self.folder);
        command.arg("-Y").args(args).arg("-s").arg(signature.path());
        command.stdin(message).output().map_err(Error::Keygen)
    }
}

/// The last word of `Good "oqx" signature with ED25519 key SHA256:…`.
fn fingerprint(checked: &Output) -> String {
    checked.stdout.to_str_lossy().split_whitespace().next_back().unwrap_or_default().into()
}

fn complaint(output: &Output) -> String {
    let said = output.stderr.to_str_lossy();
    let lines = said.lines().map(str::trim).filter(|it| !it.trim_matches('@').is_empty());
    lines.take(6).collect::<Vec<_>>().join("; ")
}
