//! Explaining a verdict. Nothing is judged here: the steps are those that the gates and the guard recorded.

mod refusal;
mod wrong;

pub use refusal::latest;
pub use wrong::dispute;
