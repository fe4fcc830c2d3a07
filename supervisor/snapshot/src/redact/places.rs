//! Finds the secrets that have no shape of their own and are known by where they stand.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::files::listed;
use super::look::{after, before, parts, run};
use super::mark::Certainty;
use super::mask::{Finds, Rule};
use super::names::{Name, STEMS};
use super::nearby::{self, Nearby};
use super::pattern::built_in;
use super::search::Search;
use super::values::{Kind, around_commands, is_chosen, is_drawn, is_stock};
use super::{assignments, escaped, keys, kubernetes};

const DATABASES: &str = "postgres postgresql mysql mariadb mongodb redis rediss amqp amqps mssql \
    sqlserver oracle clickhouse cockroachdb snowflake";

/// Parts of the names of hosts that are nobody's, or one's own.
const NOWHERE: &str = "localhost 127 example test invalid local docker";

/// What starts a terminal's colour, as it is and as strings write it.
const COLOURS: [&str; 2] = ["\x1b[", r"\u001b["];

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
        rule: Rule::guess("url-password"), cues: &["://"], kind: Kind::Password,
        pattern: r"://[\w.-]*:((?:[A-Za-z+/]|\d+[A-Za-z+])[A-Za-z0-9+/]+=*)@\w",
    },
    Idiom {
        rule: Rule::guess("url-password"), cues: &["password=", "passwd="], kind: Kind::Login,
        pattern: r#"://[^\s"'`<>]*[?&;](?i:password|passwd)=([A-Za-z][A-Za-z_-]{5,})(?:[\s"'&;#]|$)"#,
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
        rule: Rule::guess("authorization"), cues: &["bearer ", "authorization"], kind: Kind::Token,
        pattern: r#"(?:[Bb]earer|uthorization["'\]]* ?[:=,] *["']?\w+) +([\w.~+/-]*[\w/+]=*)"#,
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
        rule: Rule::guess("password"), cues: &["identified by", "identified with"], kind: Kind::Password,
        pattern: r#"(?i:identified (?:with \w+ )?by) ['"]([^\s'"]+)['"]"#,
    },
    Idiom {
        rule: keys::RULE, cues: &["kty\"", "kty'", "kty:", r"kty\"], kind: Kind::Token,
        pattern: r#"(?:["'{,\s](?:d|p|q|dp|dq|qi|k)\\?["']?) ?: ?\\?["']([\w+/-]{22,}=*)\\?["']"#,
    },
    Idiom {
        rule: keys::RULE, cues: &["<rsakeyvalue"], kind: Kind::Token,
        pattern: r"<(?:D|P|Q|DP|DQ|InverseQ)>([A-Za-z0-9+/]{40,}=*)<",
    },
];

static PATTERNS: [OnceLock<Regex>; IDIOMS.len()] = [const { OnceLock::new() }; IDIOMS.len()];

/// Two searches with few strings each are quicker than one with all of them. A string shorter than
/// this would slow the search for the others.
const LONG_CUE: usize = 4;
static STEM_SEARCH: LazyLock<AhoCorasick> =
    LazyLock::new(|| searcher(STEMS.iter().chain(&nearby::CUES)));
static CUE_SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    searcher(IDIOMS.iter().flat_map(|idiom| idiom.cues).filter(|cue| cue.len() >= LONG_CUE))
});

pub(super) fn find(search: &Search, finds: &mut Finds) {
    // A search that ignores letter case could not use vector instructions.
    let lower = search.text.to_ascii_lowercase();
    find_named(search, &lower, finds);
    let seen: BTreeSet<_> = CUE_SEARCH.find_iter(&lower).map(|hit| &lower[hit.range()]).collect();
    let holds = |cue: &&str| lower.contains_str(cue);
    let is_seen =
        |cue: &&str| if cue.len() < LONG_CUE { holds(cue) } else { seen.contains(cue.as_bytes()) };
    for (idiom, pattern) in IDIOMS.iter().zip(&PATTERNS) {
        if idiom.cues.iter().any(is_seen) {
            idiom.find(pattern.get_or_init(|| built_in(idiom.pattern)), search.text, finds);
        }
    }
    if COLOURS.iter().any(holds) {
        let mut at = 0;
        for line in search.text.lines_with_terminator() {
            if COLOURS.iter().any(|colour| lower[at..at + line.len()].contains_str(colour)) {
                escaped::find(search, at..at + line.len(), finds);
            }
            at += line.len();
        }
    }
}

fn find_named(search: &Search, lower: &[u8], finds: &mut Finds) {
    let (mut done, mut manifest_done) = (0, 0);
    let mut nearby = Nearby::new(search);
    for hit in STEM_SEARCH.find_iter(lower) {
        let stem = hit.range();
        nearby.find(lower, stem.clone(), finds);
        if hit.pattern().as_usize() >= STEMS.len() {
            continue;
        }
        if stem.start >= manifest_done && &search.text[stem.clone()] == b"Secret" {
            manifest_done = kubernetes::find(search.text, manifest_done, stem.clone(), finds);
        }
        if stem.start >= done {
            let name = Name::around(search.text, stem);
            done = assignments::find(search, &name, finds).unwrap_or(name.span.end);
        }
    }
}

impl Idiom {
    fn find(&self, pattern: &Regex, text: &[u8], finds: &mut Finds) {
        let mut secrets = Vec::new();
        for value in pattern.captures_iter(text).filter_map(|groups| groups.get(1)) {
            // A key's number may be longer than any password.
            let weighed = if self.rule == keys::RULE { 64 } else { value.len() };
            let label = self.kind.secret_in(after(value.as_bytes(), 0, weighed));
            let label = label.map(|label| if self.rule == keys::RULE { 0 } else { label });
            secrets.extend(label.map(|label| value.start() + label..value.end()));
        }
        // The numbers of one object are one key.
        let is_one = |one: &Range<usize>, next: &Range<usize>| {
            let between = &text[one.end..next.start];
            self.rule == keys::RULE && !between.contains(&b'}') && !between.contains_str("KeyValue")
        };
        for secret in secrets.chunk_by(is_one) {
            let mut rule = self.rule;
            if opens_database(text, secret[0].clone()) {
                rule.certainty = rule.certainty.max(Certainty::Sure);
            }
            let pieces = secret.iter().flat_map(|piece| around_commands(text, piece.clone()));
            finds.add_pieces(rule, pieces);
        }
    }
}

/// Whether a password is in a database's URL, and is either random or for a real host.
fn opens_database(text: &[u8], password: Range<usize>) -> bool {
    let (lead, tail) = (before(text, password.start, 100), after(text, password.end, 100));
    let (Some((lead, _)), [b'@', tail @ ..]) = (lead.rsplit_once_str("://"), tail) else {
        return false;
    };
    let scheme = lead.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'+').next();
    let host = &tail[..run(tail, |byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))];
    let ends =
        [host.split_str(".").next(), host.rsplit_str(".").next(), host.rsplit_str(".").nth(1)];
    let is_real =
        host.contains(&b'.') && !ends.into_iter().flatten().any(|part| listed(NOWHERE, part));
    let password = &text[password];
    scheme.is_some_and(|scheme| parts(scheme).any(|part| listed(DATABASES, part)))
        && (is_drawn(password, 10) || (is_real && is_chosen(password) && !is_stock(password)))
}

fn searcher(strings: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(strings);
    searcher.expect("the strings are few and short")
}
