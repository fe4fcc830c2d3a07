//! Reads from a name what kind of secret its value would be.

use std::ops::Range;

use super::files::listed;
use super::look::{Alphabet, run, run_back};
use super::mask::Rule;
use super::values::Kind;

/// Every secret-sounding name holds one of these.
pub(super) const STEMS: [&str; 13] = [
    "key", "pass", "pwd", "secret", "token", "auth", "cred", "psk", "mnemonic", "_pw", "_pat",
    "bindpw", "rootpw",
];

/// How far a name is followed on each side of its stem.
const REACH: usize = 48;

static NAME: Alphabet = Alphabet::alphanumeric_and(b"_-.");

/// Last words that change nothing: `DB_PASSWORD_PROD` is a password.
const QUALIFIERS: &str = "prod production dev development stage staging live local test qa old new \
    value val string str text plain plaintext raw hex base b data primary secondary default v";

/// Last words that make a name describe a secret and not hold one, as in `token_url`.
const DESCRIPTIONS: &str = "id ids name names file path dir url uri endpoint type kind hash digest \
    sha md checksum fingerprint thumbprint ref arn address addr algorithm alg prefix suffix pattern \
    regex re format chars charset alphabet header field label version uuid guid oid contract mint \
    program account cert certificate public pub salt iv nonce signature sig tag user username";

/// Words that make a key or a token something else: a public half, an index or a cursor.
const HARMLESS: &str = "public pub publishable site cache primary foreign sort partition row \
    idempotency request change update page next continuation sync cursor cancel cancellation object \
    storage translation message host gpg pgp recaptcha websocket lock starting";

/// Words that make a key a credential.
const KEY_OWNERS: &str = "api access auth secret private priv signing sign encryption encrypt \
    master client app application license licence subscription account shared consumer service \
    admin session hmac jwt aes";

const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode mnemonic dbpass storepass \
    keypass requirepass sshpass smtppass mailpass ftppass userpass adminpass rootpass dbpwd \
    userpwd bindpw rootpw";

const TOKEN_ENDINGS: &str =
    "token apikey accesskey authkey privatekey appkey masterkey credential credentials";

pub(super) struct Name<'a> {
    pub(super) span: Range<usize>,
    pub(super) text: &'a [u8],
}

impl<'a> Name<'a> {
    /// The whole name that a stem is part of.
    pub(super) fn around(text: &'a [u8], stem: Range<usize>) -> Self {
        let before = &text[stem.start.saturating_sub(REACH)..stem.start];
        let after = &text[stem.end..text.len().min(stem.end + REACH)];
        let mut start = stem.start - run_back(before, |byte| NAME.has(byte));
        // The letter of an escape such as `\n` belongs to no name.
        start += usize::from(start < stem.start && text[..start].ends_with(b"\\"));
        // Prose writes `API key` as two words.
        if let Some(lead) = before.strip_suffix(b" ") {
            let owner = &lead[lead.len() - run_back(lead, |byte| NAME.has(byte))..];
            if text[stem.clone()].eq_ignore_ascii_case(b"key") && listed("api access secret", owner)
            {
                start -= owner.len() + 1;
            }
        }
        let span = start..stem.end + run(after, |byte| NAME.has(byte));
        Self { text: &text[span.clone()], span }
    }

    /// Whether it means a password only where it is plainly given a value: "pass" is also a verb.
    pub(super) fn is_ambiguous(&self) -> bool {
        words(self.text).last().is_some_and(|word| listed("pass pw", word))
            && !self.text.ends_with(b"_PASS")
    }

    /// What the name promises, and the rule under which such a value is masked.
    pub(super) fn meaning(&self) -> Option<(Kind, Rule)> {
        let mut words = words(self.text);
        while words.len() > 1 && words.pop_if(|word| listed(QUALIFIERS, word)).is_some() {}
        let (last, earlier) = words.split_last()?;
        let ends_in = |endings: &str| endings.split(' ').any(|ending| ends_with(last, ending));
        let follows = |list| earlier.last().is_some_and(|word| listed(list, word));
        let is_key = listed("key keys", last);
        if follows("existing forgot reset change") && listed("password secret", last) {
            // Most often a route, a label or the name of a stored secret.
            Some((Kind::Token, Rule::guess("secret")))
        } else if ends_in(PASSWORD_ENDINGS) || listed("pass pwd pw psk masterauth", last) {
            Some((Kind::Password, Rule::guess("password")))
        } else if ends_in("secret secretkey") || (is_key && follows("secret")) {
            Some((Kind::Secret, Rule::guess("secret")))
        } else if listed("authorization auth", last) {
            Some((Kind::Token, Rule::guess("authorization")))
        } else if listed("salt", last) && follows("auth secret") {
            Some((Kind::Token, Rule::guess("secret")))
        } else if listed(DESCRIPTIONS, last) || follows(HARMLESS) {
            None
        } else if ends_in(TOKEN_ENDINGS)
            || listed("creds pat", last)
            || (is_key && follows(KEY_OWNERS))
        {
            Some((Kind::Token, Rule::guess("secret")))
        } else if earlier.iter().any(|word| listed("password", word)) {
            Some((Kind::Token, Rule::guess("password")))
        } else if is_key && earlier.is_empty() {
            // A bare `key` is far more often a map's.
            Some((Kind::Faint, Rule::guess("secret")))
        } else {
            let sounds_secret = is_key
                || listed("secrets tokens passwords", last)
                || earlier.iter().any(|word| listed("secret token apikey", word))
                || earlier.array_windows().any(|[a, b]| listed("api", a) && listed("key", b));
            sounds_secret.then_some((Kind::Unsure, Rule::guess("secret")))
        }
    }
}

/// The words of a name in any style: `dbPassword`, `DB_PASSWORD`, `db.password2`, `APIKey`.
fn words(name: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::new();
    for mut letters in name.split(|byte| !byte.is_ascii_alphabetic()) {
        while !letters.is_empty() {
            let capitals = run(letters, |byte| byte.is_ascii_uppercase());
            let length = match run(&letters[capitals..], |byte| byte.is_ascii_lowercase()) {
                small if small > 0 && capitals > 1 => capitals - 1,
                small => capitals + small,
            };
            let (word, rest) = letters.split_at(length);
            words.push(word);
            letters = rest;
        }
    }
    words
}

fn ends_with(word: &[u8], ending: &str) -> bool {
    word.len()
        .checked_sub(ending.len())
        .is_some_and(|at| word[at..].eq_ignore_ascii_case(ending.as_bytes()))
}
