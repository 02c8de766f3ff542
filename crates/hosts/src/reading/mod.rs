//! The parts of the hook contract that several hosts have in common.

pub mod foreign_tool;
pub mod notification;
pub mod output;
pub mod patch;
pub mod replies;
pub mod stop;
pub mod tools;
pub mod trust;
