//! The content of the project's files.

mod content;

pub use content::ContentId;
