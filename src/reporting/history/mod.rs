//! What happened over many sessions, the Python tool's included.

mod ledgers;
mod old_journals;
pub mod old_ledger;
pub mod review;
mod scorecard;
mod tally;

pub use scorecard::Period;
pub use tally::{Counters, Tally};

use smtw_base::clock::{self, Micros};
use smtw_base::lang::Lang;
use smtw_project::ledger::{Entry, Ledger, Record};
use std::path::Path;

/// Counts everything in a state folder.
pub fn tally(state: &Path) -> Tally {
    let mut tally = Tally::default();
    old_journals::count(state, &mut tally);
    Ledger::all(state).iter().for_each(|ledger| ledgers::count(ledger, &mut tally));
    tally
}

/// One line on a session, subagents included, for an allowed stop under `SMTW_SCORECARD=1`. It reads the whole ledger.
pub fn session_summary(ledger: &Ledger, lang: Lang) -> String {
    let mut tally = Tally::default();
    ledgers::count(ledger, &mut tally);
    let sessions = || tally.sessions.values();
    let Counters { blocked_attempts: blocks, recovered_scopes: recoveries, cap_allows: gave_way, .. } =
        sessions().fold(Counters::default(), |total, session| total + session.total());
    let (green, red) = sessions().fold((0, 0), |runs, session| (runs.0 + session.passes, runs.1 + session.failures));
    let denied = tally.coordination.len();
    say!(
        lang,
        "Scorecard: blocks {blocks}, recovered {recoveries}, gave way {gave_way}, denied {denied}; runs {green} green, {red} red.",
        "스코어카드: 차단 {blocks}, 회복 {recoveries}, 한도 통과 {gave_way}, 거부 {denied}; 실행 성공 {green}, 실패 {red}."
    )
}

/// A ledger's lines, with one for each run. The ledger has several where one command serves several checks, and the
/// last of those says the most.
pub fn events(ledger: &Ledger) -> std::io::Result<impl Iterator<Item = Option<Entry>> + use<>> {
    let is_restated = |this: &Entry, next: &Entry| match (&this.record, &next.record) {
        (Record::Ran(first), Record::Ran(second)) if this.at == next.at => {
            let (run, again) = (&first.run, &second.run);
            let same_result = run.counts.is_some() && run.counts == again.counts && run.tests == again.tests;
            run.dir == again.dir && (run.command == again.command || same_result)
        }
        _ => false,
    };
    let mut lines = ledger.lines()?.peekable();
    Ok(std::iter::from_fn(move || {
        loop {
            match (lines.next()?, lines.peek()) {
                (Some(this), Some(Some(next))) if is_restated(&this, next) => {}
                (line, _) => return Some(line),
            }
        }
    }))
}

/// A time as the Python tool wrote it.
pub fn iso(time: Micros) -> String {
    let format = if time % clock::SECOND == 0 { "%FT%T+00:00" } else { "%FT%T.%6f+00:00" };
    clock::timestamp(time).strftime(format).to_string()
}

pub fn parse_time(text: &str) -> Option<Micros> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_microsecond())
}
