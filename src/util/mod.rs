//! Plumbing with no knowledge of the product.

#[macro_use]
pub mod lang;
#[macro_use]
pub mod output;
#[macro_use]
mod words;
pub mod clock;
pub mod files;
pub mod git;
pub mod markdown;
pub mod parallel;
pub mod process;
pub mod redact;
pub mod text;
