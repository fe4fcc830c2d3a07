//! Made-up secrets in real formats, built at run time so that none is ever committed.

use rand::seq::IndexedRandom;

pub(crate) const ALPHANUMERIC: &str =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const BASE32: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// `length` random characters of the ASCII `alphabet`.
pub(crate) fn random(alphabet: &str, length: usize) -> String {
    let mut rng = rand::rng();
    (0..length).map(|_| char::from(*alphabet.as_bytes().choose(&mut rng).unwrap())).collect()
}

/// `prefix`, then `length` random letters and digits.
pub(crate) fn token(prefix: &str, length: usize) -> String {
    format!("{prefix}{}", random(ALPHANUMERIC, length))
}

/// Unique text that looks like no secret, so only the boundary can keep it from the model.
/// From 16 characters on, the redactor would mask it.
pub(crate) fn canary() -> String {
    format!("canary{}", random("abcdefghijklmnopqrstuvwxyz", 9))
}

pub(crate) fn github_token() -> String {
    token("ghp_", 36)
}

pub(crate) fn aws_key_id() -> String {
    format!("AKIA{}", random(BASE32, 16))
}

/// A PEM block of eight lines, the last one ended.
pub(crate) fn private_key() -> String {
    let fence = |word: &str| format!("-----{word} RSA {} KEY-----\n", "PRIVATE");
    let body: String = (0..6).map(|_| random(ALPHANUMERIC, 64) + "\n").collect();
    fence("BEGIN") + &body + &fence("END")
}
