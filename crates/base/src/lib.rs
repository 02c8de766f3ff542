//! Plumbing with no knowledge of the product.

pub mod clock;
pub mod files;
pub mod git;
pub mod lang;
pub mod markdown;
pub mod output;
pub mod parallel;
pub mod paths;
pub mod process;
pub mod redact;
pub mod text;
mod words;
