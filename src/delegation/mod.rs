//! Handing work to another agent, and judging what comes back.

mod brief;
mod card;
mod card_run;
mod changes;
mod judge;

pub use brief::{Brief, Target};
pub use card::Card;
pub use judge::{Finding, Judgement, Terms, judge};
