//! Readers for the formats of other tools' settings.

pub mod ini;
pub mod yaml;
