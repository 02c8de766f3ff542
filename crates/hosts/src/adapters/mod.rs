//! The hosts, one to a file.

pub mod antigravity;
#[cfg(all(test, unix))]
mod captured;
pub mod claude;
pub mod codex;
pub mod copilot;
pub mod cursor;
pub mod droid;
pub mod gemini;
pub mod opencode;
pub mod pi;
pub mod qwen;
#[cfg(all(test, unix))]
mod tests;
pub mod vscode;

use crate::host::Host;

impl Host {
    pub const ALL: [Self; 11] = [
        claude::HOST,
        codex::HOST,
        gemini::HOST,
        qwen::HOST,
        copilot::HOST,
        opencode::HOST,
        droid::HOST,
        pi::HOST,
        cursor::HOST,
        vscode::HOST,
        antigravity::HOST,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}
