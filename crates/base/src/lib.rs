//! Plumbing, and the nouns that every layer shares: paths, globs, languages and test files.

pub mod clock;
pub mod files;
pub mod git;
pub mod glob;
pub mod lang;
pub mod language;
pub mod markdown;
pub mod output;
pub mod parallel;
pub mod paths;
pub mod process;
pub mod redact;
pub mod test_files;
pub mod text;
mod words;
