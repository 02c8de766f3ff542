//! The content of the project's files: a fingerprint over a stat cache, honouring git's ignore rules.

mod committed;
mod content;
pub mod copies;
mod index;
mod lfs;
mod objects;
mod path_list;
mod probe;
pub mod recent;
mod rules;
mod scan;
mod seed;
mod settings;
mod snapshot;
mod stat;
mod walk;

#[cfg(test)]
mod tests;

pub use content::ContentId;
pub use objects::Objects;
pub use scan::{Difference, Scan, scan};
pub use snapshot::Tree;
pub use stat::{Look, changed_at, look, mix};
