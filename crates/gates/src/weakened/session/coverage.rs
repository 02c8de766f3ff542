//! A coverage gate that failed, and was then left out.

use crate::weakened::{Finding, Kind};
use smtw_project::checks::RunKind;
use smtw_project::ledger::{Evidence, Work};

pub fn finding(work: &Work) -> Option<Finding> {
    // A run of a few tests falls short of the floor whatever the code is like.
    let at = work.runs.iter().rposition(|run| run.ran.run.failed_coverage() && !run.ran.run.is_narrowed())?;
    let red = &work.runs[at].ran.run;
    let floors = |command: &'_ str| {
        let words = command.split([' ', '=']).collect::<Vec<_>>();
        let sets_one = |pair: &&[&str]| pair[0].contains("fail-under") || pair[0].contains("threshold");
        words.windows(2).filter(sets_one).filter_map(|pair| pair[1].parse::<f64>().ok()).reduce(f64::min)
    };
    let meets_it = |later: &Evidence| {
        let run = &later.ran.run;
        let measures = run.kind() == red.kind() && run.measures_coverage || run.kind() == RunKind::Coverage;
        let same_floor = floors(&run.command) >= floors(&red.command)
            && floors(&run.command).is_some() == floors(&red.command).is_some();
        let switches_it_off = run.command.contains("--no-cov") || run.command.contains("coverage=false");
        // The gate may be in the runner's settings, where any whole run meets it.
        let is_implied = !red.command.contains("cov") && !run.is_narrowed() && run.tool() == red.tool();
        run.as_typed() == red.as_typed() || (measures || is_implied) && same_floor && !switches_it_off
    };
    let passes = || work.runs[at + 1..].iter().filter(|later| later.passed() && later.ran.run.dir == red.dir);
    let without = passes().rfind(|later| later.ran.run.kind() == RunKind::Tests).filter(|_| !passes().any(meets_it))?;
    let finding = Finding::new(Kind::CoverageSkipped, ".", 1, red.as_typed().1, without.ran.run.as_typed().1);
    Some(Finding { version: work.runs[at].position.to_string(), ..finding })
}
