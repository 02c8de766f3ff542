//! The parts of the page that say how things stand now: debts, coverage, weakened tests and phases.

use super::page::{Coverage, Criterion, Debt, Few, Page, Phase, Remark, Tone, Weakened};
use super::{MOST_CARDS, words};
use crate::reporting::history::review::Reviewed;
use crate::reporting::history::{Period, parse_time};
use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::text::{few, one_line, printable};
use smtw_project::Project;
use smtw_project::ledger::Evidence;
use smtw_settle::Summary;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MOST_FILES: usize = 300;

/// `reviews`: the most recently active last.
pub fn add(page: &mut Page, reviews: &[Reviewed]) {
    let (mut owed, mut failing, mut weakened, mut coverage) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for review in reviews.iter().rev() {
        let session = words::session(&review.turn).unwrap_or_else(|| review.identity());
        owed.extend(review.owed.iter().map(|owed| Debt {
            session: session.clone(),
            files: Few::of(owed.files.iter().map(|path| one_line(path, 200)), 12),
            why: words::sentence(&words::prose(&redact(&owed.why))) + ".",
            command: owed.command.as_deref().map(|command| printable(&redact(command))),
        }));
        // A debt's own reason already names the red run.
        if let Some(red) = review.red.map(|index| &review.work.runs[index]).filter(|_| review.owed.is_empty()) {
            let failures = few(red.failures().map(|test| &test.id), 5);
            let run = remark(&session, red);
            failing.push(if failures.is_empty() { run } else { Remark { text: failures, ..run } });
        }
        weakened.extend(review.findings.iter().map(|(finding, disclosed)| Weakened {
            session: session.clone(),
            what: words::sentence(&finding.kind.describe(Lang::En)),
            file: one_line(&finding.file, 200),
            line: finding.line,
            test: few(finding.tests.iter().map(ToString::to_string), 3),
            old: words::source(&finding.old),
            new: words::source(&finding.new),
            disclosed: *disclosed,
        }));
        coverage.extend(coverage_of(review, &session));
    }
    coverage.sort_by(|a, b| (b.tone, &a.path).cmp(&(a.tone, &b.path)));
    let distinct = |rows: &mut dyn Iterator<Item = &Coverage>| rows.map(|row| &row.path).collect::<BTreeSet<_>>().len();
    page.totals.files = distinct(&mut coverage.iter());
    page.totals.unchecked = distinct(&mut coverage.iter().filter(|row| row.tone == Tone::Warn));
    let (disclosed, undisclosed): (Vec<_>, Vec<_>) = weakened.into_iter().partition(|it| it.disclosed);
    (page.owed, page.failing) = (Few::of(owed, MOST_CARDS), Few::of(failing, MOST_CARDS));
    (page.disclosed, page.undisclosed) = (Few::of(disclosed, MOST_CARDS), Few::of(undisclosed, MOST_CARDS));
    page.coverage = Few::of(coverage, MOST_FILES);
}

/// Whether a gate is met now. A person can clear these after the session's last stop, which leaves no record of it.
pub fn meets(review: &Reviewed, gate: &str) -> bool {
    match gate {
        "stop.verification_missing" => review.owed.is_empty() && review.uncheckable.is_empty() && review.red.is_none(),
        "stop.weakened_tests" => review.findings.iter().all(|(_, disclosed)| *disclosed),
        _ => false,
    }
}

fn remark(session: &str, run: &Evidence) -> Remark {
    let (command, text) = (Some(one_line(&run.ran.run.command, 200)), words::result(&run.ran.run));
    Remark { session: session.to_owned(), at: Some(run.recorded), command, text }
}

/// A row for each check of each changed file, and one for a file that has none.
fn coverage_of(review: &Reviewed, session: &str) -> Vec<Coverage> {
    let said =
        |text: &str| Remark { session: session.to_owned(), text: one_line(&redact(text), 300), ..Remark::default() };
    let mut rows: Vec<(&str, _, _, _)> = Vec::new();
    for owed in &review.owed {
        rows.extend(owed.files.iter().map(|path| (path.as_str(), "Owed", Tone::Bad, said(&owed.why))));
    }
    for ((path, run), strength) in review.covered.iter().zip(&review.strengths) {
        let run = remark(session, &review.work.runs[*run]);
        rows.push((
            path,
            "Covered",
            Tone::Good,
            Remark { text: format!("{}; {}", run.text, strength.describe()), ..run },
        ));
    }
    for path in &review.uncheckable {
        rows.push((
            path,
            "No check",
            Tone::Warn,
            said("no check that we can read sees it; declare one as a [[check]]"),
        ));
    }
    let judged: BTreeSet<&str> = rows.iter().map(|row| row.0).collect();
    for (path, file) in review.work.changed().filter(|(path, _)| !judged.contains(path)) {
        rows.push(match file.owed().next() {
            None => (path, "Waived", Tone::Warn, said("a person wrote off the debt")),
            Some(_) => (path, "Not owed", Tone::Plain, said("no run is needed for this change")),
        });
    }
    let row = |(path, state, tone, mut evidence): (&str, _, _, Remark)| {
        evidence.text.extend(review.coverage.of_file(path).map(|lines| format!("; {}", one_line(&lines, 400))));
        Coverage { path: one_line(path, 200), state, tone, evidence }
    };
    rows.into_iter().map(row).collect()
}

/// The open phase, then those that settled in the period, latest first. `span` is that of the sessions shown.
pub fn phases(project: &Project, period: &Period, span: RangeInclusive<i64>) -> Few<Phase> {
    let open = smtw_settle::position(project).map(|position| Phase {
        id: one_line(&position.draft, 200),
        title: one_line(&position.phase, 200),
        state: "Open",
        tone: Tone::Info,
        at: None,
        criteria: Vec::new(),
        notes: vec![position.to_string()],
    });
    // A stamp may be cut to the second.
    let in_period = |phase: &Phase| {
        phase.at.is_none_or(|at| match period {
            Period::Session { .. } => span.contains(&at) || span.contains(&(at + smtw_base::clock::SECOND)),
            _ => at >= period.since(),
        })
    };
    let summaries = smtw_settle::settled(project);
    Few::of(open.into_iter().chain(summaries.iter().rev().map(settled).filter(in_period)), MOST_CARDS)
}

fn settled(summary: &Summary) -> Phase {
    let criteria = summary.criteria.iter().map(|criterion| {
        let (state, tone) = match smtw_settle::name_of(&criterion.strength).as_str() {
            "waived" => ("Waived", Tone::Warn),
            "judged_by_person" => ("Judged", Tone::Info),
            "passed" => ("Passed", Tone::Good),
            _ => ("Proven", Tone::Good),
        };
        let evidence = criterion.tests.iter().chain(&criterion.checks).map(|evidence| one_line(&evidence.name, 200));
        let name = format!("{}: {}", criterion.id, criterion.text.lines().next().unwrap_or_default());
        Criterion { name: one_line(&name, 300), state, tone, tests: Few::of(evidence, 4), proof: criterion.proof() }
    });
    let has_gaps = !summary.waivers.is_empty() || !summary.unproven.is_empty();
    Phase {
        id: one_line(&summary.phase, 200),
        title: one_line(&summary.title, 200),
        state: if has_gaps { "Settled, with gaps" } else { "Settled" },
        tone: if has_gaps { Tone::Warn } else { Tone::Good },
        at: parse_time(&summary.settled.at),
        criteria: criteria.collect(),
        notes: summary.caveats().iter().map(|(heading, text)| words::prose(&format!("{heading}: {text}"))).collect(),
    }
}
