//! The record of what each session did.

mod identity;

pub use identity::Identity;
