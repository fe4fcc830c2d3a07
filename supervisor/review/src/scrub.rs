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
        self.secrets.iter().fold(self.redactor.redact_str(text).into_owned(), mask)
    }
}
