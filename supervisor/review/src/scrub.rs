//! The redaction that stands in front of every report, log and message.

use oqx_snapshot::redact::Redactor;

#[derive(Clone, Default)]
pub(crate) struct Scrub {
    pub(crate) redactor: Redactor,
    /// A custom reviewer's own credentials, which may have no known format.
    pub(crate) secrets: Vec<String>,
}

impl Scrub {
    pub(crate) fn text(&self, text: &str) -> String {
        let mask =
            |text: String, secret: &String| text.replace(secret, "[REDACTED:reviewer-credential]");
        // These go first: once a rule has masked a part of one, the rest could not be found.
        let text = self.secrets.iter().fold(text.into(), mask);
        self.redactor.redact_str(&text).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_goes_whole_although_a_rule_knows_a_part_of_it() {
        let redactor = Redactor::new(["known"]).unwrap();
        let scrub = Scrub { redactor, secrets: vec!["known and not".into()] };
        let expected = "[REDACTED:reviewer-credential], [REDACTED:team-pattern]";
        assert_eq!(scrub.text("known and not, known"), expected);
    }
}
