//! A host's hook JSON in, and its own form of our answer out.

mod antigravity;
#[cfg(all(test, unix))]
mod captured;
mod claude;
mod codex;
mod gemini;
mod notification;
mod output;
mod patch;
mod payload;
mod qwen;
mod reply;
#[cfg(all(test, unix))]
mod tests;
mod tools;

pub use payload::Payload;
pub(super) use tools::harmless_tools;
