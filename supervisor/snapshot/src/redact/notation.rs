//! Recognises the names of algorithms and the formats of dates, which look odd and are no secret.

use super::files::listed;
use super::look::AnyOf;

const ALGORITHMS: &str = "aes des rsa dsa ecdsa eddsa ecdh ecdhe dhe ed secp sha md blake hmac hs \
    rs es ps tls tlsv ssl sslv gcm cbc ctr ecb ccm cfb ofb xts siv crypt bcrypt scrypt yescrypt \
    argon pbkdf chacha xchacha poly oaep pss pkcs scram utf";

/// What else stands in their names: `argon2id`, `utf8mb4`, `AES/CBC/PKCS5Padding`.
const VARIANTS: &str = "a b d i k p r s v x id mb with padding nopadding";

static DATE_FIELDS: AnyOf = AnyOf::new("yymm mmdd ddmm hhmm");

pub(super) fn is_notation(value: &[u8]) -> bool {
    is_algorithm(value) || is_date_format(value)
}

fn is_algorithm(value: &[u8]) -> bool {
    let words = || value.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(byte))
        && words().all(|word| listed(ALGORITHMS, word) || listed(VARIANTS, word))
        && words().any(|word| listed(ALGORITHMS, word))
        && value.split(|byte| !byte.is_ascii_digit()).all(|number| number.len() <= 5)
}

fn is_date_format(value: &[u8]) -> bool {
    value.iter().all(|byte| b"yYMdDHhmsSfTzZX-_.:/".contains(byte)) && DATE_FIELDS.is_in(value)
}
