//! What happened over many sessions, the Python tool's included.

pub mod old_ledger;

use crate::util::clock::{self, Micros};

/// A time as the Python tool wrote it.
pub fn iso(time: Micros) -> String {
    let format = if time % clock::SECOND == 0 { "%FT%T+00:00" } else { "%FT%T.%6f+00:00" };
    clock::timestamp(time).strftime(format).to_string()
}

fn parse_time(text: &str) -> Option<Micros> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_microsecond())
}
