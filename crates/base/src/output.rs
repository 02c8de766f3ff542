//! Standard output that a reader may close early, as `head` does. The command still finishes, with its own status.

use std::io::{self, ErrorKind, Write};

/// In place of `print!`, which panics on a closed pipe.
#[macro_export]
macro_rules! out {
    ($($format:tt)*) => { $crate::output::print(format!($($format)*)) };
}

#[macro_export]
macro_rules! outln {
    ($($format:tt)*) => { $crate::output::print(format!($($format)*) + "\n") };
}

/// Any other failure, such as a full disk, ends the command: half a report must not pass for a whole one.
pub fn print(text: impl AsRef<[u8]>) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = unless_closed(stdout.write_all(text.as_ref()).and_then(|()| stdout.flush())) {
        eprintln!("smtw: could not write the output: {error}");
        std::process::exit(2);
    }
}

pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
