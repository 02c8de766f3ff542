//! How much of a line we follow. `docs/guard.md` states these.

use super::Unreadable;

pub const BYTES: usize = 1 << 20;
/// Groups, substitutions, function calls and nested shells, counted together.
pub const NESTING: usize = 64;
/// Commands, counting each turn of a loop.
pub const STEPS: usize = 5_000;
pub const WORDS: usize = 50_000;
/// Bytes and entries handled while following a line, which bounds both time and memory.
pub const WORK: usize = 16 << 20;

// Past the limits below, a value is unknown and the line is still read.

/// The bytes of an absolute path.
pub const PATH: usize = smtw_base::files::LONGEST_PATH;
/// The names in an absolute path. The guard's work on a path grows with their cube.
pub const PATH_DEPTH: usize = 100;
/// Words from the braces of one line.
pub const BRACE_WORDS: usize = 4_096;
/// Turns of one loop.
pub const TURNS: usize = 1_000;
/// Ways through the line that are kept apart.
pub const ROUTES: usize = 16;

pub fn check_size(text: &str) -> Result<(), Unreadable> {
    if text.len() > BYTES {
        return Err(Unreadable(format!("it is longer than the limit of {} MiB", BYTES >> 20)));
    }
    Ok(())
}

pub fn check_nesting(depth: usize) -> Result<(), Unreadable> {
    if depth > NESTING {
        return Err(Unreadable(format!("it is nested deeper than the limit of {NESTING} levels")));
    }
    Ok(())
}

pub fn check_words(count: usize) -> Result<(), Unreadable> {
    if count > WORDS {
        return Err(Unreadable(format!("it has more than the limit of {WORDS} words")));
    }
    Ok(())
}
