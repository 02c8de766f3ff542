//! What a prompt asks for.

use super::prose::{self, Form, Sentence};
use super::{english, korean};
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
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
    /// A plan is the answer that was asked for, so its steps are no promise.
    #[serde(skip_serializing_if = "Not::not")]
    pub asks_for_plan: bool,
    /// It reports a fault, or asks for the cause of one.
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
    /// The files and folders that it names as the place to work, as written.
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
    Ui,
}

const MOST_PATHS: usize = 12;
/// A longer prompt has said something, even if its order is "fix it".
const VAGUE_WORDS: usize = 12;

pub fn read_prompt(text: &str) -> Request {
    let sentences = prose::sentences(text);
    let read =
        |sentence: &Sentence| if sentence.is_korean() { korean::wishes(sentence) } else { english::wishes(sentence) };
    let wishes: Vec<(Form, Wish)> =
        sentences.iter().flat_map(|sentence| read(sentence).into_iter().map(|wish| (sentence.form, wish))).collect();
    let count = |kind: Wish| wishes.iter().filter(|(_, wish)| *wish == kind).count();
    let has = |kind: Wish| count(kind) > 0;
    let on_checks =
        wishes.iter().rev().map(|(_, wish)| *wish).find(|wish| matches!(wish, Wish::Checks | Wish::NoChecks));
    let words = || sentences.iter().flat_map(|sentence| sentence.text.split_whitespace());
    let (paths, spared_paths) = named_paths(text);
    let pasted_failure = prose::ends(text).into_iter().flat_map(str::lines).any(is_failure_output);
    let statements = sentences.iter().filter(|sentence| sentence.text.split(' ').count() > 3).count();
    let says_more = words().count() > VAGUE_WORDS
        || statements > 0 && sentences.len() > 1
        || has(Wish::Debugging)
        || pasted_failure
        || !paths.is_empty()
        || text.contains('`');
    Request {
        lang: language(words()),
        forbids_checks: on_checks == Some(Wish::NoChecks),
        asks_for_checks: on_checks == Some(Wish::Checks),
        asks_for_plan: has(Wish::Plan),
        debugging: has(Wish::Debugging) || pasted_failure,
        pasted_failure,
        separate_changes: count(Wish::Change) >= 2 && !has(Wish::Plan),
        vague: has(Wish::VagueChange) && !has(Wish::Change) && !has(Wish::NoQuestions) && !says_more,
        ui: has(Wish::Ui),
        paths,
        spared_paths,
    }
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
        korean += usize::from(word.chars().any(prose::is_hangul));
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

/// The paths to work in, and the paths to leave alone. Those in pasted output are neither.
fn named_paths(text: &str) -> (Vec<String>, Vec<String>) {
    const SPARING: [&str; 14] = [
        "not touch",
        "n't touch",
        "not change",
        "n't change",
        "not edit",
        "n't edit",
        "not modify",
        "n't modify",
        "without touching",
        "without changing",
        " alone",
        "지 마",
        "지 말",
        "그대로 두",
    ];
    const EXCEPTING: [&str; 5] = ["outside", "except", "other than", "외에", "말고는"];
    let (mut named, mut spared) = (Vec::new(), Vec::new());
    let lines = prose::own_lines(prose::ends(text)[0]).filter(|line| !is_failure_output(line));
    let parts = lines.flat_map(|line| line.split(". ")).flat_map(|part| part.split([';', ','])).flat_map(|part| {
        let turn = [" but ", " and do", " and leave", " without "].iter().find_map(|turn| part.find(turn));
        let turn = turn.or_else(|| part.find("고 ").map(|at| at + "고".len()));
        <[&str; 2]>::from(part.split_at(turn.unwrap_or(0)))
    });
    for part in parts {
        let lower = part.to_lowercase().replace('’', "'");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let list = if says(&SPARING) && !says(&EXCEPTING) { &mut spared } else { &mut named };
        let cites = |before: &str| one_of!(before.to_lowercase().as_str() => see read per like following follow);
        let words: Vec<&str> = part.split_whitespace().collect();
        let is_reference = |at: usize| {
            at > 0 && cites(words[at - 1])
                || at > 1 && one_of!(words[at - 2] => described specified documented according as outlined listed)
                || words.get(at + 1).is_some_and(|after| after.starts_with("참고") || after.starts_with("보고"))
        };
        for path in (0..words.len()).filter(|&at| !is_reference(at)).filter_map(|at| as_path(words[at])) {
            if list.len() < MOST_PATHS && !list.contains(&path) {
                list.push(path);
            }
        }
    }
    (named, spared)
}

fn as_path(word: &str) -> Option<String> {
    let word = word.trim_start_matches(['`', '"', '\'', '(', '@']).trim_start_matches("./");
    let end = word.find(|c: char| !(c.is_ascii_alphanumeric() || "._-/*\\".contains(c))).unwrap_or(word.len());
    let path = word[..end].trim_end_matches('.').replace('\\', "/");
    if word[end..].starts_with("://") || word[end..].starts_with('(') || path.len() > 200 || path.starts_with('/') {
        return None;
    }
    let has_extension = path.rsplit_once('.').is_some_and(|(stem, extension)| {
        !one_of!(stem.to_ascii_lowercase().as_str() => node next vue nuxt react express three d3 chart nest)
            && one_of!(extension =>
                py pyi js jsx mjs cjs ts tsx rs go java kt rb php c h cc cpp hpp cs swift scala sh sql html css scss vue
                svelte json toml yaml yml xml md txt ini cfg tf proto ex exs dart lua ipynb
            )
    });
    let is_folder = path.split_once('/').is_some_and(|(top, _)| {
        path.ends_with(['/', '*']) || one_of!(top => src lib app apps packages crates tests test docs pkg cmd internal)
    });
    ((has_extension || is_folder) && path.contains(char::is_alphabetic)).then_some(path)
}
