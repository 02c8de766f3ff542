//! Plumbing with no knowledge of the product.

#[macro_use]
pub mod lang;
pub mod clock;
pub mod files;
pub mod git;
pub mod process;
pub mod redact;
pub mod text;
