//! Readers for the formats of other tools' settings and reports.

pub mod ini;
pub mod xml;
pub mod yaml;
