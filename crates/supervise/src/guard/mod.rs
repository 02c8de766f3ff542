//! Whose unrecoverable bytes would this call destroy?
//!
//! A line that might destroy something gets a dry run over a picture of the files. That gives the bytes which it would
//! lose, and git says which of those cannot be had again. The caller looks up whose they are, and the verdict follows.
//! Nothing here changes anything.

mod assessment;
mod containers;
mod dry_run;
mod edits;
mod exits;
mod fast_path;
mod find;
pub(crate) mod git;
mod listings;
mod losses;
mod message;
mod overlay;
mod people;
pub(crate) mod places;
mod protected;
mod rules;
mod sed;
mod sessions;
#[cfg(test)]
mod tests;
mod transfers;
mod verdict;
mod writes;

pub use assessment::{Assessment, Question};
pub use edits::text_after;
pub use message::denial;
pub use rules::allowing;
pub use sessions::{FromLedgers, Sessions};
pub use smtw_gates::ownership::Owner;
pub use verdict::{Finding, Row, Verdict};
