//! The Python tool's state folder.

pub mod migrate;
