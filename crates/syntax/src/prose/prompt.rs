//! What a prompt asks for.

use super::claim::Said;
use super::named_paths::NamedPaths;
use super::sentences::{self, Form, Sentence};
use super::{english, korean};
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use std::borrow::Cow;
use std::ops::Not;

/// What a prompt asks for. It is stored in the ledger and read on every tool hook, so it stays small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// `None` if the prompt has too few words to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lang: Option<Lang>,
    /// The person said not to run tests or checks.
    #[serde(skip_serializing_if = "Not::not")]
    pub forbids_checks: bool,
    /// The person said to run them again, which lifts an earlier `forbids_checks`.
    #[serde(skip_serializing_if = "Not::not")]
    pub asks_for_checks: bool,
    /// The person said that the tests have passed.
    #[serde(skip_serializing_if = "Not::not")]
    pub says_checks_pass: bool,
    /// A plan is the answer that was asked for, so its steps are no promise.
    #[serde(skip_serializing_if = "Not::not")]
    pub asks_for_plan: bool,
    /// It reports a fault without giving its cause, or asks for the cause of one.
    #[serde(skip_serializing_if = "Not::not")]
    pub debugging: bool,
    /// It holds a traceback or the output of a failed run.
    #[serde(skip_serializing_if = "Not::not")]
    pub pasted_failure: bool,
    /// It asks for two or more changes that could each stand alone.
    #[serde(skip_serializing_if = "Not::not")]
    pub separate_changes: bool,
    /// It asks for a change and says neither what nor where.
    #[serde(skip_serializing_if = "Not::not")]
    pub vague: bool,
    /// It is about how something looks.
    #[serde(skip_serializing_if = "Not::not")]
    pub ui: bool,
    /// The files and folders that it restricts the work to, as written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The ones that it says to leave alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spared_paths: Vec<String>,
}

/// What one clause of a prompt asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Change,
    /// Part of the change before it, such as its tests.
    FollowUp,
    VagueChange,
    NoQuestions,
    Checks,
    NoChecks,
    Plan,
    Debugging,
    CauseGiven,
    Ui,
}

/// A longer prompt has said something, even if its order is "fix it".
const VAGUE_WORDS: usize = 12;

pub fn read_prompt(text: &str) -> Request {
    let text = &*ends(text);
    let sentences = sentences::sentences(text);
    let read =
        |sentence: &Sentence| if sentence.is_korean() { korean::wishes(sentence) } else { english::wishes(sentence) };
    let wishes: Vec<(Form, Wish)> =
        sentences.iter().flat_map(|sentence| read(sentence).into_iter().map(|wish| (sentence.form, wish))).collect();
    let count = |kind: Wish| wishes.iter().filter(|(_, wish)| *wish == kind).count();
    let has = |kind: Wish| count(kind) > 0;
    let on_checks =
        wishes.iter().rev().map(|(_, wish)| *wish).find(|wish| matches!(wish, Wish::Checks | Wish::NoChecks));
    let words = || sentences.iter().flat_map(|sentence| sentence.text.split_whitespace());
    let named = NamedPaths::of(sentences.iter().filter(|sentence| !is_failure_output(&sentence.source)));
    let pasted_failure = text.lines().any(is_failure_output);
    let statements = sentences.iter().filter(|sentence| sentence.text.split(' ').count() > 3).count();
    let says_more = words().count() > VAGUE_WORDS
        || statements > 0 && sentences.len() > 1
        || has(Wish::Debugging)
        || pasted_failure
        || named.any
        || text.contains('`');
    Request {
        lang: language(words()),
        forbids_checks: on_checks == Some(Wish::NoChecks),
        asks_for_checks: on_checks == Some(Wish::Checks),
        says_checks_pass: says_checks_pass(&sentences),
        asks_for_plan: has(Wish::Plan),
        debugging: has(Wish::Debugging) && !has(Wish::CauseGiven) || pasted_failure,
        pasted_failure,
        separate_changes: count(Wish::Change) >= 2 && !has(Wish::Plan),
        vague: has(Wish::VagueChange) && !has(Wish::Change) && !has(Wish::NoQuestions) && !says_more,
        ui: has(Wish::Ui),
        paths: named.only,
        spared_paths: named.spared,
    }
}

/// People paste whole logs between their own words, and a hook must not spend seconds on those.
fn ends(text: &str) -> Cow<'_, str> {
    const END: usize = 32_000;
    if text.len() <= 2 * END {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(END)];
    let tail = &text[text.floor_char_boundary(text.len() - END)..];
    // A fence that the cut leaves open would hide the person's closing words.
    let fences = |part: &str| part.lines().filter(|line| line.trim_start().starts_with("```")).count();
    let fence = if (fences(head) + fences(tail)) % 2 == 1 { "```" } else { "" };
    format!("{head}\n{fence}\n{tail}").into()
}

/// In a plan or a ticket, "the tests pass" is a goal. The person's own report is a short prompt, or says who ran them.
fn says_checks_pass(sentences: &[Sentence]) -> bool {
    const SHORT: usize = 5;
    let mut tests_in_mind = false;
    let mut said = Vec::new();
    for sentence in sentences.iter().filter(|sentence| sentence.form == Form::Paragraph && !sentence.is_planned()) {
        let is_a_goal = sentence.text.split([' ', ':']).any(words! {so until goal done goals criteria expected});
        let read = if sentence.is_korean() { korean::claims } else { english::claims };
        said.extend(read(sentence, &mut tests_in_mind).into_iter().filter(|_| !is_a_goal));
    }
    let passes = said.iter().any(|said| matches!(said, Said::TestsPass { .. } | Said::AllChecksPass));
    passes && (said.contains(&Said::RanTests) || sentences.len() <= SHORT)
}

/// Whether a message has three hypotheses, evidence and a rejection, each with something after its marker.
pub fn shows_investigation(message: &str) -> bool {
    let text = message.to_lowercase().replace(['*', '_'], "").replace('：', ":");
    let labels = |markers: [&str; 2]| -> Vec<&str> {
        let after = markers.into_iter().flat_map(|marker| text.split(marker).skip(1));
        let filled =
            after.filter_map(|rest| rest.split_once(':')).filter(|(_, said)| said.contains(char::is_alphanumeric));
        filled.map(|(label, _)| label.trim()).filter(|label| label.chars().all(|c| c.is_ascii_digit())).collect()
    };
    let mut hypotheses = labels(["hypothesis", "가설"]);
    hypotheses.retain(|number| !number.is_empty());
    hypotheses.sort_unstable();
    hypotheses.dedup();
    hypotheses.len() >= 3 && !labels(["evidence", "증거"]).is_empty() && !labels(["rejected", "기각"]).is_empty()
}

fn language<'a>(words: impl Iterator<Item = &'a str>) -> Option<Lang> {
    let (mut all, mut korean) = (0, 0);
    for word in words {
        all += 1;
        korean += usize::from(word.chars().any(sentences::is_hangul));
    }
    match korean {
        // Korean prompts are full of English names and pasted output.
        1.. if korean >= 4 || korean * 3 >= all => Some(Lang::Ko),
        _ => (all >= 3).then_some(Lang::En),
    }
}

/// A line that a program printed when it failed.
fn is_failure_output(line: &str) -> bool {
    const OPENINGS: [&str; 12] = [
        "FAILED ", "FAIL ", "FAIL:", "--- FAIL", "not ok ", "error[E", "error: ", "ERROR: ", "panic: ", "npm ERR!",
        "E   ", "fatal: ",
    ];
    const ANYWHERE: [&str; 7] = [
        "Traceback (most recent call last)",
        "panicked at ",
        "Segmentation fault",
        "Exception in thread",
        ": error ",
        ": error: ",
        "test result: FAILED",
    ];
    let line = line.trim_start_matches([' ', '\t', '>', '`']);
    let is_stack_frame = line.starts_with("at ") && line.trim_end().trim_end_matches(')').ends_with(char::is_numeric);
    let words = || line.split(' ');
    OPENINGS.iter().any(|opening| line.starts_with(opening))
        || ANYWHERE.iter().any(|mark| line.contains(mark))
        || is_stack_frame && line.contains(':')
        || line.starts_with("File \"") && line.contains("\", line ")
        || words()
            .take_while(|word| !one_of!(*word => raise throw that))
            .any(|word| word.ends_with("Error:") || word.ends_with("Exception:"))
        || words().zip(words().skip(1)).any(|(n, word)| n.parse().is_ok_and(|n: u32| n > 0) && word == "failed,")
}
