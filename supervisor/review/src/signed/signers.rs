//! Finds the list of signers, which is never the change's own.

use std::path::Path;

use oqx_snapshot::Change;
use oqx_state::team::Team;
use oqx_state::text_file::{self, BYTE_ORDER_MARK};

use super::error::Error;
use super::ssh::Signers;

const LARGEST_LIST: u64 = 1 << 20;
/// Added to the path of the signers, it names the file of revoked keys.
pub(crate) const REVOKED: &str = ".revoked";
const KEY_TYPES: [&str; 3] = ["ssh-", "ecdsa-sha2-", "sk-"];

/// What the verifier brings along.
#[derive(Default)]
pub(crate) struct Overrides<'a> {
    /// In place of the team's list.
    pub(crate) signers: Option<&'a Path>,
    /// On top of the team's.
    pub(crate) revoked: Option<&'a Path>,
}

pub(crate) fn signers(change: &Change, team: &Team, own: &Overrides) -> Result<Signers, Error> {
    let read = |path: &Path| {
        let bytes = text_file::read_bytes(path, LARGEST_LIST);
        bytes.map_err(|cause| Error::in_file(path.display(), cause))
    };
    let teams = team.signers.as_deref();
    let (name, list) = match (own.signers, teams) {
        (Some(path), _) => (path.display().to_string(), read(path)?),
        (None, Some(path)) => {
            let absent =
                || Error::in_file(path, "`signers` names it, but the base has no such file");
            (format!("the base's {path}"), change.settings_file(path)?.ok_or_else(absent)?)
        }
        (None, None) => return Err(Error::NoSigners),
    };
    let list = checked_signers(&list).map_err(|cause| Error::in_file(name, cause))?;
    let mut revoked = Vec::from_iter(own.revoked.map(read).transpose()?);
    if let Some(path) = teams {
        revoked.extend(change.settings_file(&format!("{path}{REVOKED}"))?);
    }
    Signers::new(&list, &revoked, change.repository().root())
}

/// A list of signers as `ssh-keygen` is given it, or a fault that it would take for a list that
/// lacks the key. It is public for the fuzzer.
#[cfg_attr(not(feature = "fuzzing"), allow(unreachable_pub, reason = "the fuzzer reaches it"))]
pub fn checked_signers(list: &[u8]) -> Result<String, String> {
    let text = str::from_utf8(list).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    // Among line feeds a carriage return ends no line, or the rest of a comment could be a signer.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let mut is_empty = true;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let mut words = line.split_whitespace();
        let (Some(first), second) = (words.next(), words.next()) else { continue };
        let is_key = KEY_TYPES.iter().any(|start| first.starts_with(start));
        if is_key && second.is_some_and(|it| it.starts_with("AAAA")) {
            return Err(format!("line {number} has no name before its key, such as an address"));
        }
        is_empty &= first.starts_with('#');
    }
    if is_empty { Err("it lists nobody".into()) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_carriage_return_in_a_comment_lists_nobody() {
        let old_mac = checked_signers(b"# note\rann ssh-ed25519 AAAA\r");
        assert_eq!(old_mac.unwrap(), "# note\nann ssh-ed25519 AAAA\n");
        assert_eq!(
            checked_signers(b"# note\rann ssh-ed25519 AAAA\n").unwrap_err(),
            "it lists nobody"
        );
    }
}
