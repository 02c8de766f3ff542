//! What happened, for people: the page, the scorecard and the timeline.

pub mod audit;
pub mod branch;
pub mod history;
pub mod report;
pub mod timeline;
