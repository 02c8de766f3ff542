//! Time as the ledger and the file system count it.

use std::time::{SystemTime, UNIX_EPOCH};

/// Microseconds since the Unix epoch: small enough for `jq` to read exactly.
pub type Micros = i64;

pub const SECOND: Micros = 1_000_000;
pub const DAY: Micros = 86_400 * SECOND;

pub fn now() -> Micros {
    micros(SystemTime::now())
}

pub fn micros(time: SystemTime) -> Micros {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as Micros)
}

/// The earliest timestamp that a file written from now on can get. File times come from a clock that lags by a tick.
#[cfg(target_os = "linux")]
pub fn file_now() -> Micros {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    time.tv_sec * SECOND + time.tv_nsec / 1000
}

#[cfg(not(target_os = "linux"))]
pub fn file_now() -> Micros {
    now() - SECOND / 60
}

pub fn timestamp(time: Micros) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(time).unwrap_or_default()
}

/// The day and the minute, in the system's zone.
pub fn local(time: Micros) -> String {
    timestamp(time).to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %H:%M").to_string()
}
