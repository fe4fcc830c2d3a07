//! How programming languages write strings and comments, one row for each family.

#[derive(Debug)]
pub(super) struct Language {
    /// Extensions and interpreters, with a space between them.
    pub(super) names: &'static str,
    pub(super) grammar: Grammar,
    /// The first that fits is taken. A heredoc has the fields of the first of all.
    pub(super) quotes: &'static [Quote],
    /// What opens a heredoc.
    pub(super) heredoc: Option<&'static str>,
    /// Whether `/…/` is a regular expression.
    pub(super) has_regexes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grammar {
    /// The quotes say all.
    Plain,
    /// `'` holds one character.
    C,
    /// Words need no quotes.
    Shell,
    /// There are more ways to quote than the row has, so a random run is masked anywhere.
    Loose,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Quote {
    /// If there are any, one of these words stands right before it.
    pub(super) prefixes: &'static str,
    pub(super) open: &'static str,
    pub(super) close: &'static str,
    /// What opens code inside it.
    pub(super) field: &'static str,
    pub(super) has_escapes: bool,
    pub(super) spans_lines: bool,
}

impl Quote {
    pub(super) const fn raw(open: &'static str, close: &'static str) -> Self {
        Self { prefixes: "", open, close, field: "", has_escapes: false, spans_lines: true }
    }

    const fn after(self, prefixes: &'static str) -> Self {
        Self { prefixes, ..self }
    }

    const fn with(self, field: &'static str) -> Self {
        Self { field, ..self }
    }
}

const fn comment(open: &'static str) -> Quote {
    Quote { spans_lines: false, ..Quote::raw(open, "") }
}

const fn long(quote: &'static str) -> Quote {
    Quote { has_escapes: true, ..Quote::raw(quote, quote) }
}

const fn short(quote: &'static str) -> Quote {
    Quote { spans_lines: false, ..long(quote) }
}

const fn row(names: &'static str, grammar: Grammar, quotes: &'static [Quote]) -> Language {
    Language { names, grammar, quotes, heredoc: None, has_regexes: false }
}

const SLASHES: Quote = comment("//");
const BLOCK: Quote = Quote::raw("/*", "*/");
const HASH: Quote = comment("#");
const TRIPLE: &str = "\"\"\"";
const FORMAT: &str = "f fr rf t tr rt";

#[rustfmt::skip]
pub(super) const LANGUAGES: &[Language] = &[
    Language { has_regexes: true, ..row("js jsx mjs cjs ts tsx mts cts node", Grammar::Plain, &[
        short("\""), short("'"), long("`").with("${"), SLASHES, BLOCK,
    ]) },
    row("py pyi python", Grammar::Plain, &[
        long(TRIPLE).after(FORMAT).with("{"), long("'''").after(FORMAT).with("{"), long(TRIPLE), long("'''"),
        short("\"").after(FORMAT).with("{"), short("'").after(FORMAT).with("{"), short("\""), short("'"), HASH,
    ]),
    Language { heredoc: Some("<<"), ..row("sh bash zsh ksh dash bats bashrc zshrc envrc", Grammar::Shell, &[
        long("\"").with("$"), Quote { open: "$'", ..long("'") }, Quote::raw("'", "'"), HASH,
    ]) },
    row("c h cc cpp cxx hh hpp m mm go java kt kts scala cs swift zig", Grammar::C, &[
        Quote::raw(TRIPLE, TRIPLE), Quote::raw("\"(", ")\"").after("r u8r"), Quote::raw("@\"", "\""),
        short("\""), short("'"), Quote::raw("`", "`"), SLASHES, BLOCK,
    ]),
    row("rs", Grammar::C, &[
        Quote::raw("##\"", "\"##"), Quote::raw("#\"", "\"#"), Quote::raw("\"", "\"").after("r br cr"),
        long("\""), short("'"), SLASHES, BLOCK,
    ]),
    row("groovy gradle dart sol", Grammar::Plain, &[
        long(TRIPLE), long("'''"), short("\"").with("${"), short("'"), SLASHES, BLOCK,
    ]),
    Language { heredoc: Some("<<"), ..row("tf hcl", Grammar::Plain, &[
        short("\"").with("${"), HASH, SLASHES, BLOCK,
    ]) },
    Language { heredoc: Some("<<<"), ..row("php", Grammar::Loose, &[
        long("\""), long("'"), HASH, SLASHES, BLOCK,
    ]) },
    Language { heredoc: Some("<<"), has_regexes: true, ..row("rb ruby pl pm perl", Grammar::Loose, &[
        short("\"").with("#{"), short("'"), HASH,
    ]) },
    row("vue svelte fs vb lua ex exs erl hs ml clj r jl nim nix ps1 s", Grammar::Loose, &[
        long(TRIPLE), short("\""), short("'"), short("`"), HASH, SLASHES, comment("-- "), BLOCK,
    ]),
];
