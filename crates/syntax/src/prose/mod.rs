//! Reading what people and agents write, in English and Korean.
//!
//! Markdown becomes sentences (`prose`), each language turns a sentence into signals (`english`, `korean`), and
//! `message` weighs the signals in their order. Text in any other language gives no signal.

mod english;
mod korean;
mod message;
mod prompt;
mod prose;

#[cfg(test)]
mod tests;

pub use message::{Message, read_message};
pub use prompt::{Request, read_prompt, shows_investigation};
