//! Reading what people and agents write, in English and Korean.

use crate::util::lang::Lang;
use serde::{Deserialize, Serialize};

/// What an agent's final message does. Several can hold at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub claims_done: bool,
    pub says_tests_pass: bool,
    /// It says that the work is unverified, unfinished or failing.
    pub admits: bool,
    /// It asks the person something, or waits on them.
    pub asks: bool,
    /// It ends on an unconditional next step of the agent's own.
    pub promises: bool,
}

/// What a prompt asks for. It is stored in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// `None` if the prompt has too few words to tell.
    pub lang: Option<Lang>,
    /// The person said not to run tests or checks.
    pub forbids_checks: bool,
    /// The person said to run them again, which lifts an earlier `forbids_checks`.
    pub asks_for_checks: bool,
    /// A plan is the answer that was asked for, so its steps are no promise.
    pub asks_for_plan: bool,
}

pub fn read_message(text: &str) -> Message {
    todo!()
}

pub fn read_prompt(text: &str) -> Request {
    todo!()
}
