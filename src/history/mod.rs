//! What happened over many sessions, the Python tool's included.

mod old_journals;
pub mod old_ledger;
mod scorecard;
mod tally;

pub use scorecard::Period;
pub use tally::{Counters, Tally};

use crate::util::clock::{self, Micros};
use std::path::Path;

/// Counts everything in a state folder.
pub fn tally(state: &Path) -> Tally {
    let mut tally = Tally::default();
    old_journals::count(state, &mut tally);
    tally
}

/// A time as the Python tool wrote it.
pub fn iso(time: Micros) -> String {
    let format = if time % clock::SECOND == 0 { "%FT%T+00:00" } else { "%FT%T.%6f+00:00" };
    clock::timestamp(time).strftime(format).to_string()
}

fn parse_time(text: &str) -> Option<Micros> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_microsecond())
}
