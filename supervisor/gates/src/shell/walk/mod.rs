//! Follows a line's control flow, and keeps track of the folder and the index along it.

mod excess;
mod git;
mod programs;
mod state;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use brush_parser::ast::{
    AndOrList, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    CompoundListItem, IoFileRedirectKind, IoFileRedirectTarget as Target, IoRedirect, Pipeline,
    PipelineOperator, RedirectList, SeparatorOperator, SimpleCommand,
};
use brush_parser::{Parser, ParserOptions};

use self::excess::excess;
use self::state::State;
use super::intent::{Intent, unreadable};
use super::mentions;
use super::subcommands::Act;
use super::word::{Embedded, Idiom, Word};

const DEEPEST_CODE: usize = 16;

/// What the analysis may ask of the machine.
pub(crate) struct Surroundings<'a> {
    pub(crate) home: Option<&'a str>,
    /// Looks up a git alias in a folder. Called only for a subcommand that is not known to be git's.
    pub(crate) alias: &'a dyn Fn(&Path, &str) -> Option<String>,
    /// Looks up the top of the work tree that a folder is in.
    pub(crate) root: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

pub(super) struct Walk<'a> {
    surroundings: &'a Surroundings<'a>,
    line: &'a str,
    state: State,
    intents: Vec<Intent>,
    /// The commits and pushes in the line's text that the walk has come upon.
    followed: Vec<Act>,
    /// The kinds of code that the line runs out of sight, each with what runs it.
    hidden: BTreeMap<Hidden, String>,
    depth: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Hidden {
    Shell,
    /// In another language, where the words of a commit are as likely to be mere text.
    Other,
}

impl<'a> Walk<'a> {
    pub(super) fn new(line: &'a str, surroundings: &'a Surroundings<'a>) -> Self {
        let state = State { dir: Some(PathBuf::new()), ..State::default() };
        Self {
            surroundings,
            line,
            state,
            intents: Vec::new(),
            followed: Vec::new(),
            hidden: BTreeMap::new(),
            depth: 0,
        }
    }

    pub(super) fn finish(mut self) -> Vec<Intent> {
        self.code(self.line);
        if let Some((kind, why)) = self.hidden.pop_first()
            && let Some(act) = self.unaccounted()
        {
            self.intents.push(match kind {
                Hidden::Shell => Intent::Unknown(act, why),
                Hidden::Other => Intent::Possible(why),
            });
        }
        self.intents
    }

    /// An act that the line names more often than the walk has come upon it.
    fn unaccounted(&self) -> Option<Act> {
        let named = mentions::acts(self.line);
        let count = |acts: &[Act], act: &Act| acts.iter().filter(|it| *it == act).count();
        [Act::Commit, Act::Push]
            .into_iter()
            .find(|it| count(&named, it) > count(&self.followed, it))
    }

    fn code(&mut self, code: &str) {
        if let Some(why) = excess(code) {
            return self.give_up(code, why);
        }
        match Parser::new(code.as_bytes(), &ParserOptions::default()).parse_program() {
            Ok(program) => self.deeper(|walk| {
                program.complete_commands.iter().for_each(|list| walk.list(list));
            }),
            // The whole line counts, since a `case` pattern's `)` cuts a substitution short.
            Err(_) => self.give_up(self.line, "the command cannot be parsed as bash"),
        }
    }

    /// Bounds code within code, and aliases that name each other.
    fn deeper(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth == DEEPEST_CODE {
            return self.give_up(self.line, "the command nests too deeply");
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    fn give_up(&mut self, code: &str, why: &str) {
        self.intents.extend(unreadable(code, why));
        self.state.doubt(why);
    }

    fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let dir = self.state.dir.clone();
        walk(self);
        self.state.dir = dir;
    }

    fn maybe(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.state.clone();
        walk(self);
        self.state.blur(&before);
    }

    /// For code that runs at another time, or many times.
    fn unordered(&mut self, why: &str, walk: impl FnOnce(&mut Self)) {
        self.state.doubt(why);
        self.maybe(walk);
    }

    fn list(&mut self, list: &CompoundList) {
        for CompoundListItem(chain, separator) in &list.0 {
            match separator {
                SeparatorOperator::Sequence => self.chain(chain),
                SeparatorOperator::Async => self.maybe(|walk| walk.subshell(|it| it.chain(chain))),
            }
        }
    }

    /// `cd` and `git add` are taken to succeed. What `&&` puts after anything else may not run.
    fn chain(&mut self, chain: &AndOrList) {
        let start = self.state.clone();
        let mut certain: Option<State> = None;
        for (index, (operator, pipeline)) in chain.iter().enumerate() {
            if index > 0 && matches!(operator, PipelineOperator::Or) {
                let earliest = certain.take().inspect(|certain| self.state.blur(certain));
                self.after_failure(earliest.as_ref().unwrap_or(&start), pipeline);
                continue;
            }
            let before = self.state.clone();
            self.pipeline(pipeline);
            let moved = self.state.dir != before.dir || self.state.staged != before.staged;
            if !moved || pipeline.bang {
                certain.get_or_insert_with(|| self.state.clone());
            }
        }
        if let Some(certain) = certain {
            self.state.blur(&certain);
        }
    }

    /// Walks what follows `||`, which runs only if something since `start` went wrong.
    fn after_failure(&mut self, start: &State, pipeline: &Pipeline) {
        let succeeded = self.state.clone();
        self.state.blur(start);
        let failed = self.state.clone();
        self.pipeline(pipeline);
        if self.state == failed { self.state = succeeded } else { self.state.blur(&failed) }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        match pipeline.seq.as_slice() {
            [command] => self.command(command),
            commands => commands.iter().for_each(|it| self.subshell(|walk| walk.command(it))),
        }
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref());
                self.compound(compound);
            }
            Command::Function(function) => {
                self.unordered("the line defines a function", |walk| {
                    walk.compound(&function.body.0)
                });
            }
            Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.expand(&test.to_string(), true);
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        const LOOP: &str = "the line has a loop";
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(group) => self.subshell(|walk| walk.list(&group.list)),
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition);
                self.maybe(|walk| walk.list(&clause.then));
                for other in clause.elses.iter().flatten() {
                    let lists = other.condition.iter().chain([&other.body]);
                    self.maybe(|walk| lists.for_each(|list| walk.list(list)));
                }
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value);
                for body in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.maybe(|walk| walk.list(body));
                }
            }
            CompoundCommand::ForClause(clause) => {
                clause.values.iter().flatten().for_each(|value| drop(self.word(&value.value)));
                self.unordered(LOOP, |walk| walk.list(&clause.body.list));
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                self.unordered(LOOP, |walk| walk.list(&clause.body.list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let lists = [&clause.0, &clause.1.list].into_iter();
                self.unordered(LOOP, |walk| lists.for_each(|list| walk.list(list)));
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.unordered("the line starts a coprocess", |walk| walk.command(&coprocess.body));
            }
            // The parser also takes `( ( command ) )` for arithmetic.
            CompoundCommand::Arithmetic(arithmetic) => {
                self.give_up(&arithmetic.expr.value, "the line has doubled parentheses");
            }
        }
    }

    fn simple(&mut self, simple: &SimpleCommand) {
        let mut words = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Some(assignment) = self.item(item) {
                self.assign(&assignment.text);
            }
        }
        words.extend(simple.word_or_name.iter().map(|name| self.word(&name.value)));
        let rest = simple.suffix.iter().flat_map(|suffix| &suffix.0);
        words.extend(rest.filter_map(|item| self.item(item)));
        self.program(&words);
    }

    fn item(&mut self, item: &Item) -> Option<Word> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => Some(self.word(&word.value)),
            Item::ProcessSubstitution(_, group) => {
                self.subshell(|walk| walk.list(&group.list));
                Some(Word::one_unknown())
            }
            Item::IoRedirect(redirect) => {
                self.redirect(redirect);
                None
            }
        }
    }

    fn redirects(&mut self, list: Option<&RedirectList>) {
        list.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    fn redirect(&mut self, redirect: &IoRedirect) {
        match redirect {
            IoRedirect::File(_, _, Target::Fd(_)) => {}
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, group)) => {
                self.subshell(|walk| walk.list(&group.list));
            }
            IoRedirect::File(_, IoFileRedirectKind::Read, Target::Filename(word))
            | IoRedirect::HereString(_, word) => drop(self.word(&word.value)),
            IoRedirect::File(_, _, Target::Duplicate(word))
                if word.value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {}
            IoRedirect::File(_, _, Target::Filename(word) | Target::Duplicate(word))
            | IoRedirect::OutputAndError(word, _) => self.write_to(&word.value),
            IoRedirect::HereDocument(_, document) if document.requires_expansion => {
                self.expand(&document.doc.value, true);
            }
            IoRedirect::HereDocument(..) => {}
        }
    }

    fn write_to(&mut self, source: &str) {
        match (self.word(source).literal(), &self.state.dir) {
            (Some("/dev/null" | "/dev/stdout" | "/dev/stderr"), _) => {}
            (Some(file), Some(dir)) => self.state.written.push(dir.join(file)),
            _ => self.state.doubt("output goes to a file whose name is not known yet"),
        }
    }

    fn word(&mut self, source: &str) -> Word {
        let mut word = Word::document(source).unwrap_or_else(|| self.expand(source, false));
        word.idiom = Idiom::of(source);
        word
    }

    /// In a here-document, quotes are ordinary characters.
    fn expand(&mut self, source: &str, as_document: bool) -> Word {
        use brush_parser::word::{parse, parse_heredoc};
        let parse = if as_document { parse_heredoc } else { parse };
        let Ok(pieces) = parse(source, &ParserOptions::default()) else {
            self.give_up(source, "a word cannot be parsed as bash");
            return Word::unknown();
        };
        let mut code = Vec::new();
        let word = Word::of(source, &pieces, self.surroundings.home, &mut code);
        for embedded in code {
            match embedded {
                Embedded::Line(line) => self.subshell(|walk| walk.code(&line)),
                Embedded::Opaque(text) => self.give_up(&text, "an expansion runs a command"),
            }
        }
        word
    }
}
