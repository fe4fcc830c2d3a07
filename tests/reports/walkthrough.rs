//! Types the commands of the guide and the README, and looks for the output that they show.
//!
//! In a `console` block a command follows `$ `, and must exit with 0 unless it ends in `# exits N`.
//! `…` stands for any output, and so does the end. A `diff` block is an edit of one line.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use serde_json::{Value, json};

use super::scenes::in_order;
use crate::support::{Model, Request, Run, Turn, World};

const COLUMNS: u16 = 100;
const FILE: &str = "repo/orders.py";
const ORDERS: &str = "import sqlite3\n\ndb = sqlite3.connect(\"shop.db\")\n";
const SEARCH: &str = r#"

def search(term: str) -> sqlite3.Cursor:
    return db.execute(f"SELECT * FROM orders WHERE item LIKE '%{term}%'")
"#;

#[test]
fn the_guide_goes_as_it_says() {
    assert!(follow("docs/guide.md") >= 15);
}

#[test]
fn the_readmes_report_is_real() {
    assert_eq!(follow("README.md"), 1);
}

/// Returns how many commands the page has.
fn follow(page: &str) -> usize {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = fs::read_to_string(root.join(page)).unwrap();
    let model = Model::start([Turn::with(reply).repeat()]);
    let world = shop(&model);
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(diff) = block.strip_prefix("diff\n") {
            edit(&world, diff);
        } else if let Some(session) = block.strip_prefix("console") {
            for step in session.split("\n$ ").skip(1) {
                let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                check(&world, line, shown);
                commands += 1;
            }
        }
    }
    commands
}

/// A published `main`, and the branch `search` with one commit. Fixed dates fix the commits' ids.
fn shop(model: &Model) -> World {
    let world = World::new().with_claude(model).with_tools(&["sh", "cat", "ssh-keygen"]);
    let date = "2026-01-05T09:00:00Z";
    let world = world.with_env("GIT_AUTHOR_DATE", date).with_env("GIT_COMMITTER_DATE", date);
    let run = |script: &str| world.command("sh").args(["-ec", script]).run().exits(0);
    world.write(FILE, ORDERS);
    run("git init -b main; git add .; git commit -m 'Open the shop'
         git clone --bare . ../shop.git; git remote add origin ../shop.git
         git fetch; git remote set-head origin main; git switch -c search");
    world.write(FILE, [ORDERS, SEARCH].concat());
    run("git commit -am 'Search orders'");
    world
}

fn edit(world: &World, diff: &str) {
    let side = |mark| diff.lines().find_map(|line| line.strip_prefix(mark)).unwrap();
    let text = fs::read_to_string(world.path(FILE)).unwrap();
    assert!(text.contains(side('-')), "{diff}");
    world.write(FILE, text.replace(side('-'), side('+')));
}

fn check(world: &World, line: &str, shown: &str) {
    let code = line.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
    let mut shell = world.command("sh");
    shell.args(["-c", line]).env("NO_COLOR", "1");
    let (status, printed) = on_terminal(shell);
    assert_eq!(status, Some(code), "{line}\n{printed}");
    let shown = shown.replace("[y/N] y\n", "[y/N] ");
    in_order(&printed, &Vec::from_iter(shown.split('…').map(str::trim)));
}

/// The exit code, and then the terminal's text followed by standard error. Any question gets a yes.
fn on_terminal(mut command: Command) -> (Option<i32>, String) {
    let size = Winsize { ws_row: 40, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = openpty(&size, None).unwrap();
    let mut modes = tcgetattr(&terminal.slave).unwrap();
    modes.local_flags.remove(LocalFlags::ECHO);
    tcsetattr(&terminal.slave, SetArg::TCSANOW, &modes).unwrap();
    nix::unistd::write(&terminal.master, b"y\n").unwrap();
    let errors = tempfile::NamedTempFile::new().unwrap();
    command.stdin(terminal.slave.try_clone().unwrap()).stdout(terminal.slave);
    let mut child = command.stderr(errors.reopen().unwrap()).spawn().unwrap();
    drop(command);
    let (mut master, mut bytes) = (File::from(terminal.master), Vec::new());
    // Linux ends a terminal with an error, once its other side has closed.
    _ = master.read_to_end(&mut bytes);
    let code = child.wait().unwrap().code();
    bytes.extend(fs::read(errors).unwrap());
    (code, String::from_utf8(bytes).unwrap().replace("\r\n", "\n"))
}

/// The model finds the injection. Then it rules that fixed, and wrongly objects to the fix.
fn reply(request: &Request) -> Turn {
    let answer = if request.contains("LIKE ?") {
        let mistake = finding([
            "An f-string still reaches the database",
            "`term` is formatted into a string that goes to `execute`.",
            "The query may still be open to injection.",
            "Build the pattern in SQL.",
        ]);
        let ruling =
            json!({"id": INJECTION, "ruling": "fixed", "reason": "The term is now bound."});
        json!({"summary": "Binds the search term.", "findings": [mistake], "rulings": [ruling]})
    } else if request.contains("LIKE '%") {
        let injection = finding([
            "The search term is pasted into SQL",
            "`term` becomes part of the query's text.",
            "A term with a quote in it can read any table.",
            "Pass the term as a parameter.",
        ]);
        json!({"summary": "Adds a search of orders.", "findings": [injection]})
    } else {
        return Turn::pass();
    };
    Turn::answer(answer)
}

/// The id that the guide shows for the first finding.
const INJECTION: &str = "3b3ea6e340d3922d";

fn finding([title, problem, consequence, fix]: [&str; 4]) -> Value {
    json!({
        "severity": "high", "category": "security", "file": "orders.py", "line": 7,
        "title": title, "problem": problem, "consequence": consequence, "fix": fix,
    })
}
