//! Noun phrases that name checks: "all 42 tests", "the type check", `npm run lint`.

use super::clause::{Class, Clause};
use super::lexicon::*;
use crate::prose::claim::{Subject, Tool, is_test_name, number};

pub const TESTS: Class = words! {test tests suite suites specs};
/// It ends a noun phrase's head, and what follows narrows it.
const PREPOSITION: Class = words! {in for of with from on under across that to against at via using including};

/// The checks that the words from `start` to `end` name, if that is all that they do.
pub fn noun_phrase(clause: &Clause, start: usize, end: usize) -> Vec<Subject> {
    let start = (start..end).find(|&at| clause.word(at) != "xtick").unwrap_or(end);
    // "All of the tests" and "41 of 42 tests" go on to their head.
    let is_partitive = |at: usize| clause.word(at) == "of" && at <= start + 2;
    let cut = (start..end).find(|&at| PREPOSITION(clause.word(at)) && !is_partitive(at)).unwrap_or(end);
    if cut <= start || cut - start > 7 {
        return Vec::new();
    }
    let head = cut - 1;
    let modifiers = &clause.words[start..head];
    let has = |class: Class| modifiers.iter().any(|word| class(word));
    if has(|word| ME(word) || YOU(word) && word != "your" || BE(word) || one_of!(word => a an why how what whose)) {
        return Vec::new();
    }
    if clause.words[head] != clause.written[head]
        || clause.word(head).contains(':')
        || is_test_name(clause.written[head])
    {
        return Subject::of_code(clause.written[head]);
    }
    let tool = |tool: Tool| {
        let mut named = clause.written[start..head].iter().flat_map(|word| Subject::of_code(word));
        Some(named.rfind(|it| !it.is_tests()).unwrap_or(Subject::Tool(tool, None)))
    };
    let kind = modifiers.last().copied().unwrap_or_default();
    let subject = match clause.word(head) {
        word if TESTS(word) || word == "cases" && kind == "test" => tests(modifiers, word, cut < end),
        "lint" | "linter" | "linters" | "linting" => tool(Tool::Lint),
        "types" | "type" | "typecheck" | "type-check" | "typechecking" | "typescript" => tool(Tool::Types),
        "build" | "builds" | "compilation" => tool(Tool::Build),
        "coverage" => tool(Tool::Coverage),
        "check" | "checks" | "checker" | "checking" | "gate" | "gates" | "threshold" => match kind {
            "type" | "typescript" => tool(Tool::Types),
            "lint" => tool(Tool::Lint),
            "coverage" => tool(Tool::Coverage),
            _ => {
                let are_general = modifiers.iter().all(|it| one_of!(*it => all every the local automated quality));
                (are_general && has(words! {all every})).then_some(Subject::AllChecks)
            }
        },
        "everything" if cut == end => Some(Subject::AllChecks),
        word => Subject::of_program(word),
    };
    Vec::from_iter(subject)
}

fn tests(modifiers: &[&str], head: &str, is_narrowed: bool) -> Option<Subject> {
    const GENERAL: Class = words! {all the of test full whole entire complete every};
    if modifiers.iter().any(|word| one_of!(*word => manual smoke live sanity browser dogfood)) {
        return None;
    }
    let count = modifiers.iter().find(|word| !one_of!(**word => all the)).and_then(|word| number(word));
    // "The 404 test" is one test.
    let count = count.filter(|&count| head.ends_with('s') || count == 1);
    let of_some = is_narrowed || modifiers.iter().any(|word| !GENERAL(word) && number(word).is_none());
    let is_whole = modifiers.iter().any(|word| one_of!(*word => full whole entire complete)) && head == "suite";
    Some(Subject::Tests { whole: is_whole && !of_some, of_some, count })
}
