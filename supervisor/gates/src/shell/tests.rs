use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn intents(line: &str) -> Vec<Intent> {
    let alias = |_: &Path, name: &str| {
        let aliases = [
            ("ci", "commit -v"),
            ("save", "ci -a"),
            ("st", "status"),
            ("wip", "!git add -A && git commit -m wip"),
            ("round", "round"),
        ];
        aliases.iter().find(|(alias, _)| *alias == name).map(|(_, text)| (*text).to_owned())
    };
    let root = |_: &Path| Some("/my work".into());
    analyse(line, &Surroundings { home: Some("/home/me"), alias: &alias, root: &root })
}

/// The line's intents in short: folders in angle brackets, and each staging before its commit.
fn summary(line: &str) -> String {
    let staged = |it: &Staged| {
        let paths: Vec<_> = it.pathspecs.iter().map(|word| word.text.as_str()).collect();
        format!("{:?}<{}>({}) ", it.staging, it.dir.display(), paths.join(","))
    };
    let short = |intent: &Intent| match intent {
        Intent::Commit(Commit { dir, staged: all, amend }) => {
            let verb = if *amend { "amend" } else { "commit" };
            format!("{}{verb}<{}>", all.iter().map(staged).collect::<String>(), dir.display())
        }
        Intent::Push(Push { dir, remote, refspecs, commits }) => {
            let sources: Vec<_> = refspecs.iter().map(|refspec| refspec.source.as_str()).collect();
            let (remote, sources) = (remote.as_deref().unwrap_or("-"), sources.join(","));
            format!("push<{}> {remote}({sources})+{}", dir.display(), commits.len())
        }
        Intent::Unknown(act, _) => format!("{act:?}?"),
        Intent::Possible(_) => "?".into(),
        Intent::Message(_) => String::new(),
    };
    intents(line).iter().map(short).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check<'a>(cases: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let found = cases.into_iter().map(|(line, wanted)| (line, wanted, summary(line)));
    let wrong: Vec<_> = found.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "(line, wanted, found): {wrong:#?}");
}

#[track_caller]
fn all_give(wanted: &str, lines: &[&str]) {
    check(lines.iter().map(|line| (*line, wanted)));
}

#[test]
fn a_commit_is_found_however_it_is_written() {
    all_give(
        "commit<>",
        &[
            "git commit",
            "git commit --no-verify -m 'a; b && git push'",
            "git commit -nm x",
            "git commit -m -a",
            "git commit -m --dry-run",
            "git commit -Skey -m\"$X\" --author=\"$ME\"",
            "/usr/bin/git --no-pager -c core.hooksPath=/dev/null commit -m x",
            "g'i't \"com\"mit",
            "\\git \\\n commit",
            "GIT_AUTHOR_NAME=x command env A=1 timeout 5 git commit",
            "git status --short && git diff | head; git commit -m x 2>&1 | tail -3",
            "if git diff --cached --quiet; then echo no; else git commit -m x; fi",
            "echo $(git commit -m x)",
            "echo \"`git commit -m x`\"",
            "[[ -n $(git commit -m x) ]]",
            "cat <<EOF\n$(git commit -m x)\nEOF",
            "bash -lc 'git commit -m x'",
            "eval git commit",
            "git ci -m x",
            "git -c alias.x=commit x",
            "git checkout -b fix && git commit -m x",
            "git commit -F - <<'EOF'\nrm -rf $(x)\nEOF",
            "git commit -m x && cargo test",
            "git commit -m x && bash deploy.sh && python3 -m pytest; $PYTHON x",
            "source .venv/bin/activate && git commit -m x",
            "git fetch origin; git stash list; git config --get user.name; git commit",
            "git commit -F <(echo x)",
        ],
    );
}

#[test]
fn a_message_in_a_here_document_may_hold_any_text() {
    for text in
        ["Plain", "Don't", "1) one\n2) two", "a ( b", "say \"hi", "`git push` and $(x)", "# é"]
    {
        let line =
            format!("git commit -m \"$(cat <<'EOF'\n{text}\n\nMore.\nEOF\n)\" && git log -1");
        let valued = line.replace("-m ", "--message=");
        all_give("commit<>", &[&line, &valued, &line.replace("'EOF'", "\"EOF\"")]);
    }
    all_give("commit<>", &["git commit -m \"$(cat <<EOF\nDon't\n1) \\`a\\` $B\nEOF\n)\""]);
    all_give("Commit?", &["git commit -m \"$(cat <<EOF\n`./edit`\nEOF\n)\""]);
}

#[test]
fn the_folder_is_followed() {
    check([
        ("git -C a -C b commit", "commit<a/b>"),
        ("cd a && git -C /b commit", "commit</b>"),
        ("cd 'a b'; cd ../c; git commit", "commit<c>"),
        ("cd ../x || exit 1\ngit commit", "commit<../x>"),
        ("cd ~/x && git commit", "commit</home/me/x>"),
        ("(cd a && git commit); git commit", "commit<a>; commit<>"),
        ("{ cd a; }; git commit", "commit<a>"),
        ("cd \"$(git rev-parse --show-toplevel)\" && git commit", "commit</my work>"),
        ("cd $(git rev-parse --show-toplevel) && git commit", "Commit?"),
        ("cd a | cat; git commit", "commit<>"),
        ("sh -c 'cd a'; git commit", "commit<>"),
        ("cd $X; cd /b; git commit", "commit</b>"),
        ("test -d a && cd a && git commit", "commit<a>"),
    ]);
}

#[test]
fn what_the_line_stages_first_counts() {
    check([
        ("git add . && git commit -m x", "Add<>(.) commit<>"),
        ("cd a && git add -A\ngit commit", "Add<a>() commit<a>"),
        ("git add -u; git add -f -- -b; git commit", "Update<>() ForceAdd<>(-b) commit<>"),
        ("(cd a; git rm -r b); git commit --amend", "Remove<a>(b) amend<>"),
        ("git add; git add -n .; git commit", "commit<>"),
        ("git commit -am x", "Update<>() commit<>"),
        ("git save", "Update<>() commit<>"),
        ("git commit a -m x b", "Only<>(a,b) commit<>"),
        ("git commit -i a", "Update<>(a) commit<>"),
        ("git commit; git add b; git commit", "commit<>; Add<>(b) commit<>"),
        ("git add . && git diff --cached --quiet || git commit", "Add<>(.) commit<>"),
    ]);
}

#[test]
fn a_commit_that_cannot_be_known_is_never_guessed_at() {
    all_give(
        "Commit?",
        &[
            "cargo fmt && git commit -am x",
            "sed -i s/a/b/ f; git add f; git commit",
            "git stash pop && git commit",
            "git commit -m \"$(./edit)\"",
            "git commit -m \"${X:-$(./edit)}\"",
            "echo ${X:-$(git commit)}",
            "git add $FILES && git commit",
            "git add {a,b} && git commit",
            "git add -p; git commit",
            "git commit -m $X",
            "git commit \"$X\"",
            "git commit --amen",
            "( ( make ) ); git commit",
            "git commit -m \"$(cat <<'E'\nx\nE\n./edit\nE\n)\"",
            "git commit --pathspec-from-file=list",
            "test -f a && git add a; git commit",
            "git add a & git commit",
            "if true; then cd a; fi; git commit",
            "cd a || git commit",
            "cd \"$X\" && git commit",
            "git -C \"$X\" commit",
            "for d in a b; do git commit; done",
            "f() { git commit; }; f",
            "GIT_INDEX_FILE=x git commit",
            "export GIT_DIR=x; git commit",
            "git --git-dir x commit",
            "git -c core.worktree=x commit",
            "C='git commit'; eval \"$C\"",
            "C='git commit'; $C",
            "$G commit",
            "V=commit; git $V",
            "echo 'git commit' | sh",
            "echo 'git commit' | sh /dev/stdin",
            "echo 'git commit' > x; bash ./x",
            "bash retry.sh git commit",
            "bash x && git commit",
            "bash <<EOF\ngit commit\nEOF",
            "alias c='git commit'\nc",
            "ls | xargs git commit -m x",
            "sudo -u x git commit",
            "env -C x git commit",
            "git wip",
            "nix-shell --run 'git -C \"a b\" commit'",
            "echo ${X:-git commit} | sh",
            "source edit.sh && git commit",
            "git fetch origin main:main && git commit",
            "git config alias.z commit && git z",
            "git submodule foreach 'git commit -a'",
            "git commit -m 'unclosed",
            &format!("{}git commit{}", "( ".repeat(100_000), " )".repeat(100_000)),
        ],
    );
    all_give("?", &["git other (", "git round", "python3 -c 'os.system(\"git commit\")'"]);
    all_give("commit<>; Commit?", &["git commit -m a; echo 'git commit -am b' | sh"]);
}

#[test]
fn other_commands_are_left_alone() {
    all_give(
        "",
        &[
            "ls -la",
            "git status; git st; git log --grep commit; git add .",
            "git commit --dry-run; git commit -h; git push -n; git push origin :old; git push -d o b",
            "echo git commit; grep -r 'git commit' .",
            "gh pr create --body 'run git commit'",
            "cat > notes <<'EOF'\ngit commit\nEOF",
            "# git commit",
            "command -v git",
            "bash test.sh && git status",
            "bash x && echo \"git commit\"",
            "make > log; sh ci/check.sh --fast; . ./env.sh; echo 'now git push'",
            "echo 'unclosed",
            "git status (",
            "source env.sh && git add -A && pre-commit run --all-files",
            "bash .git/hooks/pre-commit",
            ". ./env.sh; git log --grep commit --format='commit %H'",
            "ls | xargs git stash push",
            "$PYTHON -m pytest && git status && echo ready to commit",
            "eval \"$(ssh-agent)\"; git fetch; echo push later",
        ],
    );
}

#[test]
fn a_push_is_read_with_its_refs() {
    check([
        ("git push", "push<> -()+0"),
        ("git -C a push --no-verify -o x up +b:c :d tag v1", "push<a> up(b,v1)+0"),
        ("git push --all --tags o", "push<> o(refs/heads/*,refs/tags/*)+0"),
        ("git switch -c n && git commit && git push -u o n", "commit<>; push<> o(HEAD)+1"),
        ("git push o $(git branch --show-current)", "push<> o(HEAD)+0"),
        ("git push -u o \"$(git rev-parse --abbrev-ref HEAD)\"", "push<> o(HEAD)+0"),
        ("git -C a push o $(git branch --show-current)", "Push?"),
        ("git pull --rebase && git push", "Push?"),
        ("git push o \"$B\"", "Push?"),
    ]);
}

#[test]
fn gits_own_subcommands_cost_no_look_up() {
    let alias = |_: &Path, name: &str| panic!("looked up {name}");
    let line = "git status && git diff; git log | head; git fetch; git rebase main; git add .";
    assert_eq!(analyse(line, &Surroundings { home: None, alias: &alias, root: &|_| None }), []);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_commit_is_noticed_inside_any_nesting(layers in prop::collection::vec(0..8_usize, 0..5)) {
        let line = layers.iter().fold("git commit -m x".to_owned(), |inner, layer| {
            let quoted = shlex::try_quote(&inner).unwrap();
            match layer {
                0 => format!("( {inner} )"),
                1 => format!("make && {inner}"),
                2 => format!("echo \"$( {inner} )\""),
                3 => format!("sh -c {quoted}"),
                4 => format!("eval {quoted}"),
                5 => format!("while x; do {inner}; done"),
                6 => format!("case a in a) {inner};; esac"),
                _ => format!("cat <( {inner} )"),
            }
        });
        let commits = |it: &Intent| matches!(it, Intent::Commit(_) | Intent::Unknown(Act::Commit, _));
        prop_assert!(intents(&line).iter().any(commits), "{line}");
    }
}

#[test]
fn a_word_that_breaks_the_parser_hides_no_push() {
    check([(&*format!("git push; cat {}<file", "2".repeat(24)), "Push?")]);
}
