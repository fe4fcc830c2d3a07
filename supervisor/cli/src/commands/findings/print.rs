//! The list of `oqx findings`, for a terminal.

use anstyle::Style;
use oqx_report::render::{Page, Tone};
use oqx_report::text::count;
use oqx_report::{Acceptance, Finding, Tripped};
use oqx_state::acceptances::Override;

use super::account::{Accepted, Account, Owed};

const PLAIN: Style = Style::new();
const MOST_FILES_NAMED: usize = 10;

pub(super) fn page(account: &Account) -> Page {
    let mut page = Page::for_stdout();
    headline(&mut page, account);
    section(&mut page, "Trips", &account.trips, trip);
    section(&mut page, "Findings", &account.findings, |page, it| finding(page, it, account));
    section(&mut page, "Accepted", &account.acceptances, accepted);
    section(&mut page, "Ignored by .oqx.toml, with no end", &account.ignored, |page, id| {
        page.row((PLAIN, "  "), (PLAIN, id));
    });
    section(&mut page, "Override", &account.overrides, |page, made| {
        let until = made.until.strftime("%F %R UTC");
        page.row(
            (PLAIN, "  "),
            (Tone::Warning.style(), &format!("until {until}, {}", whose(made))),
        );
    });
    section(&mut page, "Pushed without a review", &account.debts, owed);
    page
}

fn headline(page: &mut Page, account: &Account) {
    let Account { findings, trips, not_reviewed, reasons, change, block_on, .. } = account;
    let is_stopped = !trips.is_empty() || findings.iter().any(|it| it.blocks(*block_on));
    let is_clear = findings.len() + not_reviewed.len() + reasons.len() + account.debts.len() == 0;
    let tone = match (is_stopped, is_clear) {
        (true, _) => Tone::Bad,
        (false, false) => Tone::Warning,
        (false, true) => Tone::Good,
    };
    let open = match (findings.len(), trips.len()) {
        (0, 0) if !reasons.is_empty() => "cannot tell what is open".to_owned(),
        (0, 0) => "nothing is open".to_owned(),
        (findings, 0) => count(findings, "open finding"),
        (0, trips) => count(trips, "open trip"),
        (findings, trips) => {
            format!("{} and {}", count(findings, "open finding"), count(trips, "trip"))
        }
    };
    let base = change.base.as_ref().map(|base| format!(" in the change against {base}"));
    let mark = format!("{} ", tone.mark());
    page.row((tone.style().bold(), &mark), (PLAIN.bold(), &(open + &base.unwrap_or_default())));
    for reason in reasons {
        page.row((PLAIN, "  - "), (PLAIN, &reason.message));
    }
    if !account.debts.is_empty() {
        let owed = count(account.debts.len(), "review");
        page.row((PLAIN, "  - "), (PLAIN, &format!("{owed} owed for work that is already pushed")));
    }
    if !not_reviewed.is_empty() {
        let named =
            Vec::from_iter(not_reviewed.iter().take(MOST_FILES_NAMED).map(ToString::to_string))
                .join(", ");
        let more = if not_reviewed.len() > MOST_FILES_NAMED { ", …" } else { "" };
        let files = count(not_reviewed.len(), "changed file");
        page.row((PLAIN, "  - "), (PLAIN, &format!("{files} not reviewed yet: {named}{more}")));
    }
}

fn section<T>(page: &mut Page, heading: &str, items: &[T], show: impl Fn(&mut Page, &T)) {
    if !items.is_empty() {
        page.blank();
        page.row((Tone::Quiet.style(), "── "), (PLAIN.bold(), heading));
    }
    items.iter().for_each(|item| show(page, item));
}

/// An id with a line beside it, and a quieter one below.
fn entry(page: &mut Page, id: &str, (tone, line): (Tone, &str), detail: &str) {
    let label = format!("  {id}  ");
    page.row((PLAIN, &label), (tone.style(), line));
    if !detail.is_empty() {
        page.row((PLAIN, &" ".repeat(label.chars().count())), (Tone::Quiet.style(), detail));
    }
}

fn evidence(run: &Option<String>) -> Option<String> {
    run.as_ref().map(|run| format!("`oqx runs show {run}`"))
}

fn trip(page: &mut Page, trip: &Tripped) {
    entry(page, &trip.id, (Tone::Bad, &trip.message), &evidence(&trip.run).unwrap_or_default());
}

fn finding(page: &mut Page, finding: &Finding, account: &Account) {
    let Finding { id, severity, title, file, line, run, .. } = finding;
    let blocks = finding.blocks(account.block_on);
    let details = [Some(format!("{file}:{line}")), blocks.then(|| "blocks".into()), evidence(run)];
    let line = format!("{}  {}", severity.as_str().to_uppercase(), title.trim());
    let tone = if blocks { Tone::Bad } else { Tone::Plain };
    entry(page, id, (tone, &line), &Vec::from_iter(details.into_iter().flatten()).join(" · "));
}

fn accepted(page: &mut Page, Accepted { acceptance, subject, ended, outgrown }: &Accepted) {
    let Acceptance { id, reason, by, until, origin, .. } = acceptance;
    let (tone, when) = match (ended, outgrown) {
        (true, _) => (Tone::Warning, "ENDED on"),
        (false, true) => (Tone::Warning, "VOID, as the finding is worse now; it was until"),
        (false, false) => (Tone::Plain, "until"),
    };
    let line = format!("{when} {until}, by {by}, in {origin}: {reason}");
    entry(page, id, (tone, &line), subject.as_deref().unwrap_or_default());
}

fn owed(page: &mut Page, Owed { debt, command }: &Owed) {
    let (when, files) = (debt.pushed.strftime("%F %R UTC"), count(debt.files, "file"));
    let line = format!("{}, {files}, on {when}; overridden {}", debt.name, whose(&debt.under));
    page.row((PLAIN, "  "), (Tone::Warning.style(), &line));
    page.command("    ", command);
}

fn whose(Override { reason, by, .. }: &Override) -> String {
    format!("by {by}: {reason}")
}
