//! Finds the secrets that have no shape of their own and are known by where they stand.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::Regex;

use super::files::Syntax;
use super::mask::{Finds, Rule};
use super::names::{Name, STEMS};
use super::values::Kind;
use super::{assignments, built_in, kubernetes};

/// A way of writing a secret that involves no name.
struct Idiom {
    rule: Rule,
    /// The pattern is run over a text that holds one of these.
    cues: &'static [&'static str],
    /// Its group is the secret.
    pattern: &'static str,
    kind: Kind,
}

#[rustfmt::skip]
const IDIOMS: &[Idiom] = &[
    Idiom {
        rule: Rule::guess("url-password"), cues: &["://", r":\/"], kind: Kind::Login,
        pattern: r#":\\?/\\?/[^\s:/"'`<>\\]*:((?:[^\s/"'`<>\\\d]|\d+[^\s/"'`<>\\\d?#,])[^\s/"'`<>\\]*|\d+)@[\w\[${<%]"#,
    },
    Idiom {
        rule: Rule::guess("url-token"), cues: &["://", r":\/"], kind: Kind::Token,
        pattern: r":\\?/\\?/([\w-]{20,})(?::|:x-oauth-basic)?@",
    },
    Idiom {
        rule: Rule::guess("url-signature"), cues: &["sig=", "ure="], kind: Kind::Token,
        pattern: r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/-]{40,}=?)",
    },
    Idiom {
        rule: Rule::guess("connection-password"), cues: &["@tcp(", "@unix(", ":thin:"], kind: Kind::Login,
        pattern: r#"(?:\w:|:thin:\w+/)([^\s"'`:/]+)@(?:tcp\(|unix\(|//|[\w.-]+:\d)"#,
    },
    Idiom {
        rule: Rule::guess("authorization"), cues: &["earer "], kind: Kind::Token,
        pattern: r"[Bb]earer +([\w.~+/-]*[\w/+]=*)",
    },
    Idiom {
        rule: Rule::guess("session-cookie"), cues: &["ookie:"], kind: Kind::Token,
        pattern: r"ookie: (?:[^\s;]+; ){0,20}?[\w.-]*(?i:sess|sid)[\w.-]*=([\w%.+/-]{16,}=*)",
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["curl "], kind: Kind::Login,
        pattern: r#" (?:-u ?|--user[ =]|--proxy-user[ =])["']?[\w.@-]+:([^\s"'`;|&<>()\\]+)"#,
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["mysql", "sshpass", " login "], kind: Kind::Password,
        pattern: r#"(?:mysql\w* (?:\S+ ){0,8}?-p|sshpass -p ?|(?:docker|podman|az) login (?:\S+ ){0,6}?-p )["']?([^\s"'`;|&<>()\\]+)"#,
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["IDENTIFIED", "identified by"], kind: Kind::Password,
        pattern: r#"(?i:identified (?:with \w+ )?by) ['"]([^\s'"]+)['"]"#,
    },
    Idiom {
        rule: Rule::known("private-key"), cues: &["kty"], kind: Kind::Unsure,
        pattern: r#"(?:["'{,\s](?:d|p|q|dp|dq|qi|k)\\?["']?) ?: ?\\?["']([\w+/-]{22,}=*)\\?["']"#,
    },
    Idiom {
        rule: Rule::known("private-key"), cues: &["<RSAKeyValue"], kind: Kind::Unsure,
        pattern: r"<(?:D|P|Q|DP|DQ|InverseQ)>([A-Za-z0-9+/]{40,}=*)<",
    },
];

static PATTERNS: [OnceLock<Regex>; IDIOMS.len()] = [const { OnceLock::new() }; IDIOMS.len()];

/// The idioms' cues, and the stems of names in the three ways that they are capitalised. Plain
/// strings, and few of them, are what lets the search use vector instructions.
static CUES: LazyLock<(AhoCorasick, Vec<String>)> = LazyLock::new(|| {
    let mut cues: Vec<String> =
        IDIOMS.iter().flat_map(|idiom| idiom.cues).map(|&cue| cue.into()).collect();
    cues.sort();
    cues.dedup();
    for stem in STEMS {
        cues.extend([stem.into(), stem.to_uppercase(), stem[..1].to_uppercase() + &stem[1..]]);
    }
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(&cues);
    (searcher.expect("the cues are few and short"), cues)
});

pub(super) fn find(text: &[u8], syntax: Syntax, finds: &mut Finds) {
    let (searcher, cues) = &*CUES;
    let first_stem = cues.len() - 3 * STEMS.len();
    let mut seen = Vec::new();
    let (mut done, mut manifest_done) = (0, 0);
    for hit in searcher.find_iter(text) {
        let cue = cues[hit.pattern()].as_str();
        if hit.pattern().as_usize() < first_stem {
            if !seen.contains(&cue) {
                seen.push(cue);
            }
        } else if hit.start() >= done {
            if cue == "Secret" && hit.start() >= manifest_done {
                manifest_done = kubernetes::find(text, manifest_done, hit.range(), finds);
            }
            let name = Name::around(text, hit.range());
            done = assignments::find(text, &name, syntax, finds).unwrap_or(name.span.end);
        }
    }
    for (idiom, pattern) in IDIOMS.iter().zip(&PATTERNS) {
        if idiom.cues.iter().any(|cue| seen.contains(cue)) {
            let matches = pattern.get_or_init(|| built_in(idiom.pattern)).captures_iter(text);
            for value in matches.filter_map(|groups| groups.get(1)) {
                if idiom.kind.admits(value.as_bytes()) {
                    finds.add(idiom.rule, value.range());
                }
            }
        }
    }
}
