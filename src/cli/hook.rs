//! `smtw hook`.

/// Answers one event on standard input. It never fails: hosts read a non-zero status as a block.
pub fn run(args: &[std::ffi::OsString]) {
    todo!()
}
