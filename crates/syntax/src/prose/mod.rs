//! Reading what people and agents write, in English and Korean.
//!
//! Markdown becomes sentences (`sentences`, `inline`). Each language turns a sentence into signals and claims
//! (`english`, `korean`), and `message` weighs them in their order. In any other language, only a closing question
//! mark and the fixed lines are read.

mod claim;
mod english;
mod fixed_lines;
mod inline;
mod korean;
mod message;
mod named_paths;
mod prompt;
mod sentences;

#[cfg(test)]
mod tests;

pub use claim::{Claim, Said, Tool, file_name, tools_in};
pub use fixed_lines::fixed_lines;
pub use message::{Message, read_message};
pub use prompt::{Request, read_prompt, shows_investigation};
pub use sentences::{Form, Sentence, sentences};
