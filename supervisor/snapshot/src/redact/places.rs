//! Finds the secrets that have no shape of their own and are known by where they stand.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::Regex;

use super::files::Syntax;
use super::mask::{Finds, Rule};
use super::names::{Name, STEMS};
use super::references::before_command;
use super::values::Kind;
use super::{assignments, built_in, kubernetes};

/// A way of writing a secret that involves no name.
struct Idiom {
    rule: Rule,
    /// The pattern is run over a text that holds one of these, in any letter case.
    cues: &'static [&'static str],
    /// Its group is the secret.
    pattern: &'static str,
    kind: Kind,
}

#[rustfmt::skip]
const IDIOMS: &[Idiom] = &[
    Idiom {
        rule: Rule::guess("url-password"), cues: &["://", r":\/"], kind: Kind::Login,
        pattern: r#":\\?/\\?/[^\s:/"'`<>\\]*\\?:((?:[^\s/"'`<>\\\d]|\d+[^\s/"'`<>\\\d?#,])[^\s/"'`<>\\]*|\d+)@[\w\[${<%]"#,
    },
    // Base64, whose `/` nobody encoded.
    Idiom {
        rule: Rule::guess("url-password"), cues: &["://"], kind: Kind::Token,
        pattern: r"://[\w.-]*:((?:[A-Za-z+/]|\d+[A-Za-z+])[A-Za-z0-9+/]+=*)@\w",
    },
    Idiom {
        rule: Rule::guess("connection-password"), cues: &["pwd={", "password={"], kind: Kind::Token,
        pattern: r"; ?(?i:pwd|password)=\{([^\s{}]+)\}",
    },
    Idiom {
        rule: Rule::guess("url-token"), cues: &["://", r":\/"], kind: Kind::Token,
        pattern: r":\\?/\\?/([\w-]{20,})(?::|:x-oauth-basic)?@",
    },
    Idiom {
        rule: Rule::guess("url-signature"), cues: &["sig=", "-signature="], kind: Kind::Token,
        pattern: r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/-]{40,}=?)",
    },
    Idiom {
        rule: Rule::guess("connection-password"), cues: &["@tcp(", "@unix(", ":thin:"], kind: Kind::Login,
        pattern: r#"(?:\w:|:thin:\w+/)([^\s"'`:/]+)@(?:tcp\(|unix\(|//|[\w.-]+:\d)"#,
    },
    Idiom {
        rule: Rule::guess("authorization"), cues: &["bearer "], kind: Kind::Token,
        pattern: r"[Bb]earer +([\w.~+/-]*[\w/+]=*)",
    },
    Idiom {
        rule: Rule::guess("session-cookie"), cues: &["cookie:"], kind: Kind::Token,
        pattern: r"ookie: (?:[^\s;]+; ){0,20}?[\w.-]*(?i:sess|sid)[\w.-]*=([\w%.+/-]{16,}=*)",
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["curl "], kind: Kind::Login,
        pattern: r#"curl(?:\\\r?\n|[^\n|])*? (?:-u ?|--user[ =]|--proxy-user[ =])["']?[\w.@-]+:([^\s"'`;|&<>()\\]+)"#,
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["mysql", "sshpass", " login ", "redis-cli"], kind: Kind::Password,
        pattern: r#"(?:mysql\w* (?:\S+ ){0,8}?-p|sshpass -p ?|redis-cli (?:\S+ ){0,8}?-a |(?:docker|podman|az) login (?:\S+ ){0,6}?-p )["']?([^\s"'`;|&<>()\\]+)"#,
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["--password-stdin"], kind: Kind::Password,
        pattern: r#"echo (?:-n )?["']?([^\s"'`;|&<>()\\]+)["']? ?\|[^\n|]{0,200}--password-stdin"#,
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["convertto-securestring"], kind: Kind::Password,
        pattern: r#"(?i:ConvertTo-SecureString (?:-String |-AsPlainText |-Force )*)["']([^\s"']+)["']"#,
    },
    // The argument after the user's name.
    Idiom {
        rule: Rule::guess("password"), kind: Kind::Password,
        cues: &["auth=(", "auth = (", "basicauth(", "basic_auth(", "digestauth(", "login(", "getconnection(", "credential(", "credentials("],
        pattern: r#"(?:(?:auth ?= ?|(?:[Bb]asic|Digest)_?[Aa]uth|[Ll]ogin|Credentials?)\(|getConnection\([^\n(),]{1,200}, ?)["']?[\w.@-]+["']?, ?["']([^\s"']+)["'] ?[,)]"#,
    },
    Idiom {
        rule: Rule::guess("secret"), cues: &["jwt."], kind: Kind::Secret,
        pattern: r#"jwt\.(?:sign|verify|encode|decode)\((?:[\w.]+|\{[^\n{}]{0,200}\}), ?["']([^\s"']+)["']"#,
    },
    Idiom {
        rule: Rule::guess("url-token"), cues: &["?key=", "&key="], kind: Kind::Unsure,
        pattern: r"[?&]key=([\w-]+)",
    },
    Idiom {
        rule: Rule::guess("password"), cues: &["identified by", "identified with"], kind: Kind::Password,
        pattern: r#"(?i:identified (?:with \w+ )?by) ['"]([^\s'"]+)['"]"#,
    },
    Idiom {
        rule: Rule::known("private-key"), cues: &["kty"], kind: Kind::Unsure,
        pattern: r#"(?:["'{,\s](?:d|p|q|dp|dq|qi|k)\\?["']?) ?: ?\\?["']([\w+/-]{22,}=*)\\?["']"#,
    },
    Idiom {
        rule: Rule::known("private-key"), cues: &["<rsakeyvalue"], kind: Kind::Unsure,
        pattern: r"<(?:D|P|Q|DP|DQ|InverseQ)>([A-Za-z0-9+/]{40,}=*)<",
    },
];

static PATTERNS: [OnceLock<Regex>; IDIOMS.len()] = [const { OnceLock::new() }; IDIOMS.len()];

/// Two searches with few strings each are quicker than one with all of them.
static STEM_SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(STEMS));
static CUE_SEARCH: LazyLock<AhoCorasick> =
    LazyLock::new(|| searcher(IDIOMS.iter().flat_map(|idiom| idiom.cues)));

pub(super) fn find(text: &[u8], syntax: Syntax, finds: &mut Finds) {
    // A search that ignores letter case could not use vector instructions.
    let lower = text.to_ascii_lowercase();
    find_named(text, &lower, syntax, finds);
    find_idioms(text, &lower, syntax, finds);
}

fn find_named(text: &[u8], lower: &[u8], syntax: Syntax, finds: &mut Finds) {
    let (mut done, mut manifest_done) = (0, 0);
    for stem in STEM_SEARCH.find_iter(lower).map(|hit| hit.range()) {
        if stem.start >= manifest_done && &text[stem.clone()] == b"Secret" {
            manifest_done = kubernetes::find(text, manifest_done, stem.clone(), finds);
        }
        if stem.start >= done {
            let name = Name::around(text, stem);
            done = assignments::find(text, &name, syntax, finds).unwrap_or(name.span.end);
        }
    }
}

fn find_idioms(text: &[u8], lower: &[u8], syntax: Syntax, finds: &mut Finds) {
    let seen: BTreeSet<_> = CUE_SEARCH.find_iter(lower).map(|hit| &lower[hit.range()]).collect();
    for (idiom, pattern) in IDIOMS.iter().zip(&PATTERNS) {
        if idiom.cues.iter().any(|cue| seen.contains(cue.as_bytes())) {
            let matches = pattern.get_or_init(|| built_in(idiom.pattern)).captures_iter(text);
            for value in matches.filter_map(|groups| groups.get(1)) {
                let may_run = matches!(syntax, Syntax::Script | Syntax::Unknown);
                let span =
                    if may_run { before_command(text, value.range()) } else { value.range() };
                if idiom.kind.admits(&text[span.clone()]) {
                    finds.add(idiom.rule, span);
                }
            }
        }
    }
}

fn searcher(strings: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(strings);
    searcher.expect("the strings are few and short")
}
