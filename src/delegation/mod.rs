//! Handing work to another agent, and judging what comes back.

mod brief;
mod card;

pub use brief::{Brief, Target};
pub use card::Card;
