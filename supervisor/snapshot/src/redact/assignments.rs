//! Finds the value that a secret-sounding name is given, in code, settings, markup and commands.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::built_in;
use super::files::{Syntax, listed};
use super::look::{Alphabet, run, run_back};
use super::mask::Finds;
use super::names::Name;
use super::references::command_in;
use super::values::{Kind, WEIGHED};

/// How far from a name its value may start, and how much of its line is read before it.
const NEAR: usize = 200;

/// From the end of a name through the quote that opens its value.
static TO_QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?x) ^ (?: \\*["'`] )? [\])]?
        (?: (?: \ *:\ *[&\w][\w<>\[\]'&?.|\ ]* | \ *\[\w*\] | \ +string      # a type
              | \ *\{\ get;[\w;\ ]*\} )?
            \s* (?: [:?!=]?==? | => | <- | \|\|=? | \?\? ) \s* [(\[]? \s*
          | \** \ *: \** \s* (?: [&!][!\w]+\ + | \[ \s* | -\ + )?
          | [,:]? \s* (?: \{ \s* (?: (?: type | description | sensitive ) \ *= .*? \s* )*? )?
            \\?["']? (?: android: | Parameter )? (?i: value | default | defaultValue )
            \\?["']? \ *[:=]\ *                                                # the second of a pair
          | (?<loose> , \s* | [({] | [\ \t]+ (?: or\ | is\ | \|\ + )? ) )
        (?: \\ \s+ | \w+ \( default=
          | \w [\w.]* (?: \[ [\w"']+ \] | \( [\w"']* \) )? \s+ (?: \|\| | \?\? | or ) \s+ )?   # a fallback
        (?<wrapped> (?: new\ | \[\] )? \w[\w:.]* \( )?
        (?: [bfruLN@] | u8 | r\# )? (?<quote> \\* (?: """ | ''' | ["'`] ) )"#,
    )
});

/// From the end of a name to the start of a value without quotes.
static TO_BARE: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?x) ^
        (?: (?<element> (?: ["']? (?: \ [\w:]+="[^"<>]*" )* > (?: \s* <value> )?
                         | </\w+> \s* <(?:value|string)> ) \s* (?: <!\[CDATA\[ )? )
          | ["']? \r?\n \ * value:\ +
          | ["']? \ * : \ + [|>][+-]? \r?\n \ +
          | (?<below> ["']? : \ * \r?\n \ + (?: -\ + )? )
          | : \ + (?: &\w+ | !!str ) \ +
          | (?: :\*\* | \*\*: ) \ +
          | ["']? [\ \t]* (?: [:?]?= | :-? ) [\ \t]*
          | (?<spaced> [\ \t]+ (?: \|\ + )? ) )"#,
    )
});

/// From the end of one item of a list to the start of the next.
static TO_ITEM: LazyLock<Regex> =
    LazyLock::new(|| built_in(r#"^(?:["'],\s*["']|["']?\r?\n *- +["']?)"#));

static TOKEN: Alphabet = Alphabet::alphanumeric_and(b"_-+/=.%~");

/// What stands before the credential in an authorization header.
const SCHEMES: &str = "basic bearer token apikey api-key key bot oauth ssws splunk negotiate ntlm";

/// A name and the part of its line that comes before it.
struct Site<'a> {
    text: &'a [u8],
    name: &'a Name<'a>,
    lead: &'a [u8],
    syntax: Syntax,
    kind: Kind,
}

/// Masks the name's value if it is a secret, and then says where that ends.
pub(super) fn find(text: &[u8], name: &Name, syntax: Syntax, finds: &mut Finds) -> Option<usize> {
    let after = &text[name.span.end..text.len().min(name.span.end + NEAR)];
    let before = &text[name.span.start.saturating_sub(NEAR)..name.span.start];
    let lead = before.rsplit_once_str("\n").map_or(before, |(_, lead)| lead);
    // A comment is prose, or settings that someone left there.
    let syntax = if syntax == Syntax::Code && is_comment(lead) { Syntax::Unknown } else { syntax };
    // Most names in a program are followed by no literal at all.
    if syntax == Syntax::Code
        && !after.lines().take(2).any(|line| line.find_byteset("\"'`").is_some())
    {
        return None;
    }
    let (kind, rule) = name.meaning()?;
    // In `arn:aws:secretsmanager:…:secret:x`, what follows is the secret's name.
    if lead.ends_with(b":") && lead.contains_str("arn:") {
        return None;
    }
    let site = Site { text, name, lead, syntax, kind };
    let value = site.quoted(after).or_else(|| site.bare(after))?;
    let is_list = matches!(name.text, [.., b's' | b'S']);
    let next = |last: &Range<usize>| is_list.then(|| site.next_item(last.end)).flatten();
    let values = iter::successors(Some(value), next);
    values.inspect(|value| finds.add(rule, value.clone())).last().map(|last| last.end)
}

impl Site<'_> {
    fn quoted(&self, after: &[u8]) -> Option<Range<usize>> {
        // Most names have no value, and this says so without the cost of finding groups.
        TO_QUOTED.is_match(after).then_some(())?;
        let link = TO_QUOTED.captures(after)?;
        let quote = link.name("quote")?;
        let start = self.past_scheme(self.name.span.end + quote.end());
        let end = start + closing(&self.text[start..], quote.as_bytes())?;
        let value = &self.text[start..end];
        // In `"token=" + a + "&"` the quote closes a string, and what follows it is code.
        let may_close = self.lead.len() == NEAR
            || self.open_quotes(&after[..quote.start()]).any(|open| quote.as_bytes() == [open]);
        if may_close && value.first().is_some_and(|byte| b"+,.:;)]}&|?<>=".contains(byte)) {
            return None;
        }
        let loose = link.name("loose").map(|loose| loose.as_bytes()[0]);
        let kind = match loose {
            Some(_) if self.name.is_ambiguous() => return None,
            Some(_) if quote.as_bytes() == b"`" && self.syntax != Syntax::Unknown => return None,
            Some(_) if quote.as_bytes() == b"`" => self.kind.max(Kind::Token),
            Some(sign) => self.loosely(sign, value),
            _ if link.name("wrapped").is_some() => self.kind.max(Kind::Token),
            _ => self.kind,
        };
        kind.admits(value).then_some(start..end)
    }

    /// What a string promises that follows the name after a comma, a bracket or a space.
    fn loosely(&self, sign: u8, string: &[u8]) -> Kind {
        let name = self.name.text;
        let has = |verbs: &str| verbs.split(' ').any(|verb| name.contains_str(verb));
        let least = match sign {
            // `define("PASSWORD", "…")`, as against a list of names such as `"pwd1", "pwd2"`.
            b',' if matches!(self.lead, [.., b'(', b'"' | b'\''])
                && !string.starts_with(name.trim_end_with(|last| last.is_ascii_digit())) =>
            {
                Kind::Login
            }
            b',' => Kind::Unsure,
            b'(' if has("set with") => Kind::Login,
            // The string is a prompt, or the name of what is fetched.
            b'(' if has("get Get read load ask fetch find") => Kind::Unsure,
            b' ' | b'\t' if self.is_directive() || name == b"PASSWORD" => Kind::Login,
            _ => Kind::Secret,
        };
        self.kind.max(least)
    }

    fn bare(&self, after: &[u8]) -> Option<Range<usize>> {
        let in_string = self.open_quotes(b"").next().is_some();
        if self.syntax == Syntax::Code && !in_string {
            return None;
        }
        let link = TO_BARE.captures(after)?;
        let operator = link.get_match().as_bytes();
        let is_element = link.name("element").is_some();
        let start = self.past_scheme(self.name.span.end + operator.len());
        let stops = if is_element { "<]" } else { self.stops(operator, in_string) };
        let is_in_value =
            |byte| byte > b' ' && !b"\"'`".contains(&byte) && !stops.as_bytes().contains(&byte);
        let rest = &self.text[start..];
        let head = &rest[..run(&rest[..rest.len().min(WEIGHED)], is_in_value)];
        let command = command_in(head).filter(|_| self.syntax != Syntax::Settings);
        let head = &head[..command.unwrap_or(head.len())];
        let tail = rest[head.len()..].iter().find(|byte| !b" \t".contains(byte));
        let ends_line = tail.is_none_or(|byte| b"\r\n#;|&".contains(byte));
        let is_sure = if is_element {
            tail.is_some_and(|byte| b"<]\r\n".contains(byte))
        } else if link.name("spaced").is_some() {
            (ends_line || self.name.text.starts_with(b"-")) && self.is_directive()
        } else {
            self.is_setting(operator, in_string, ends_line)
        };
        let kind = match link.name("spaced") {
            // In YAML the next line may as well start a map, or name something else.
            None if link.name("below").is_some() => {
                if !ends_line || head.contains(&b':') {
                    return None;
                }
                self.kind.max(Kind::Secret)
            }
            // This may be a line of code in a manual, where a name is a variable.
            None if is_sure && self.syntax == Syntax::Unknown && operator == b" = " => {
                self.kind.max(Kind::Secret)
            }
            _ if is_sure => self.kind,
            Some(_) if self.name.is_ambiguous() => return None,
            Some(_) => Kind::Unsure,
            None => self.kind.max(Kind::Token),
        };
        let is_called = rest.get(head.len()) == Some(&b'(');
        if is_called || (head.starts_with(b"-") && !is_sure) || !kind.admits(unpunctuated(head)) {
            return None;
        }
        // What was not weighed is masked only as far as it cannot be code.
        let more =
            if head.len() == WEIGHED { run(&rest[WEIGHED..], |byte| TOKEN.has(byte)) } else { 0 };
        Some(start..start + unpunctuated(&rest[..head.len() + more]).len())
    }

    fn next_item(&self, from: usize) -> Option<Range<usize>> {
        let start = from + TO_ITEM.find(&self.text[from..])?.end();
        let end = start + run(&self.text[start..], |byte| TOKEN.has(byte));
        self.kind.max(Kind::Token).admits(&self.text[start..end]).then_some(start..end)
    }

    /// The signs that end an unquoted value. In a command they would start another command.
    fn stops(&self, operator: &[u8], in_string: bool) -> &'static str {
        let is_key = self.lead.iter().all(|byte| b" \t-".contains(byte));
        match self.syntax {
            _ if self.lead.ends_with(b"${") => "}",
            _ if self.lead.ends_with(b";") || self.lead.ends_with(b"; ") => r";<\",
            Syntax::Settings if is_key => "",
            Syntax::Script if is_key && !operator.contains(&b'=') && operator.contains(&b':') => "",
            Syntax::Unknown if is_key && !in_string => ";",
            _ => r";&|<>(),\",
        }
    }

    /// Whether `name value` is a line of settings, as in `ENV PASSWORD x`, and not prose.
    fn is_directive(&self) -> bool {
        let lead = self.lead.trim_ascii();
        self.name.text.starts_with(b"--")
            || (self.name.text.starts_with(b"-") && lead.len() < self.lead.len())
            || listed("#define env set setenv", lead)
            || lead.contains_str("login ")
            || (lead.is_empty() && matches!(self.syntax, Syntax::Settings | Syntax::Script))
    }

    /// Whether what follows `name=` or `name:` is a literal, and not a variable or prose.
    fn is_setting(&self, operator: &[u8], in_string: bool, ends_line: bool) -> bool {
        let is_tight = operator == b"=";
        match self.syntax {
            Syntax::Settings | Syntax::Script => {
                is_tight || ends_line || operator.starts_with(b":-") || self.lead.ends_with(b"${")
            }
            Syntax::Code => is_tight,
            Syntax::Unknown => {
                let is_variable = !self.name.text.iter().any(u8::is_ascii_lowercase);
                let is_parameter = self.name.text.starts_with(b"-")
                    || self.lead.last().is_some_and(|byte| b";?&".contains(byte));
                (is_tight && (in_string || is_variable || is_parameter)) || ends_line
            }
        }
    }

    /// The kinds of quote that are open after the name and `more`, going by its line alone.
    fn open_quotes(&self, more: &[u8]) -> impl Iterator<Item = u8> {
        let count =
            move |quote| self.lead.iter().chain(more).filter(|&&byte| byte == quote).count();
        b"\"'`".iter().copied().filter(move |&quote| count(quote) % 2 == 1)
    }

    fn past_scheme(&self, start: usize) -> usize {
        let rest = &self.text[start..self.text.len().min(start + 12)];
        let scheme = rest.split_once_str(" ").filter(|(word, _)| listed(SCHEMES, word));
        start + scheme.map_or(0, |(word, _)| word.len() + 1)
    }
}

fn is_comment(lead: &[u8]) -> bool {
    ["# ", "//", "/*", "* ", "-- "]
        .iter()
        .any(|start| lead.trim_ascii_start().starts_with_str(start))
}

/// Where a string that was opened with `quote` closes, if it does so on its line.
fn closing(text: &[u8], quote: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text.get(at..)?.find_byteset(b"\"'`\\\n")?;
        match text[at] {
            _ if text[at..].starts_with(quote) => return Some(at),
            // An escaped quote may open the next value; to stop there keeps the search linear.
            b'\\'
                if text.get(at + 1).is_some_and(|next| b"\"'`\\".contains(next))
                    && at > WEIGHED =>
            {
                return None;
            }
            b'\\' => at += 2,
            b'\n' => return None,
            _ if at > WEIGHED => return None,
            _ => at += 1,
        }
    }
}

/// A value without the punctuation of the sentence or the list that it ends.
fn unpunctuated(value: &[u8]) -> &[u8] {
    &value[..value.len() - run_back(value, |byte| b",.;:".contains(&byte))]
}
