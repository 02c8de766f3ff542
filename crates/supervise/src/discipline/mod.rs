//! What an agent must think through besides passing its checks: contracts, goals, intent, investigation, design and
//! scope. `supervise::discipline` asks these questions on each event; `docs/policy.md` says when.

pub mod caller;
pub mod contract;
pub mod design;
pub mod goals;
pub mod intent;
pub mod investigation;
mod scope;
mod store;
pub mod wording;

pub use design::check_design;
pub use scope::Scope;
pub use store::from_root;
