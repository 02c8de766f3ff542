//! The tests' answers, keyed on their inputs.

use super::Source;
use crate::weakened::present::{TestText, family};
use crate::weakened::words::{called, identifiers};
use crate::weakened::{Finding, Kind, Parsed, Present, TestName};
use foldhash::{HashMap, HashSet};
use smtw_syntax::testmodel::{Answer, Assertion, Code, Form, Lookup, SourceFile, Test};

/// One input that a test gives, and the answer that it wants.
struct Example<'a> {
    test: &'a Test,
    /// For a row of a table both hold all its values, since nothing says which is which.
    inputs: Vec<String>,
    answer: Vec<String>,
    is_row: bool,
    /// The lengths of its texts and lists.
    lengths: Vec<usize>,
    /// The test was there before the change.
    is_old: bool,
}

pub(super) fn findings(
    sources: &[Source],
    olds: &[&SourceFile],
    changed: &[Parsed],
    present: &Present,
) -> Vec<Finding> {
    let answers = olds.iter().flat_map(|old| &old.lookups).flat_map(|lookup| &lookup.answers);
    let known: HashSet<_> = answers.map(|answer| (&answer.key, &answer.value)).collect();
    let baselines: HashMap<&str, &Parsed> = changed.iter().map(|file| (file.change.path.as_str(), file)).collect();
    let mut mentions = HashMap::default();
    let mut findings = Vec::new();
    for source in sources {
        let path = source.change.path.as_str();
        for lookup in &source.new.lookups {
            let is_new = |answer: &&Answer| answer.value.is_some() && !known.contains(&(&answer.key, &answer.value));
            let new: Vec<&Answer> =
                lookup.answers.iter().filter(|answer| !is_boundary(answer, lookup)).filter(is_new).collect();
            if new.len() < 1 + usize::from(lookup.is_table) {
                continue;
            }
            let mentions = mentions.entry(family(path)).or_insert_with(|| mentions_of(path, sources, present));
            let mut files: Vec<&TestText> =
                lookup.names.iter().filter_map(|name| mentions.get(name.as_str())).flatten().copied().collect();
            files.sort_by_key(|file| &file.path);
            files.dedup_by_key(|file| &file.path);
            let is_asked = |file: &&TestText| {
                let is_quoted = |value: &String| {
                    identifiers(value).all(|word| file.text.contains(word) || is_spelt_variously(word))
                };
                let is_key = |answer: &Answer| {
                    lookup.measures || answer.key.iter().all(|key| key.contains(char::is_numeric) || is_quoted(key))
                };
                new.iter().any(|answer| answer.value.iter().flatten().all(is_quoted) && is_key(answer))
            };
            let examples: Vec<Example> = files
                .into_iter()
                .filter(is_asked)
                .flat_map(|file| examples(file, lookup, baselines.get(file.path.as_str()).copied()))
                .collect();
            findings.extend(judge(path, lookup, &new, &examples));
        }
    }
    findings
}

fn is_spelt_variously(word: &str) -> bool {
    one_of!(word => true false null) || word.starts_with(char::is_numeric)
}

/// The test files that name each function with a lookup, from one pass over them.
fn mentions_of<'a>(path: &'a str, sources: &'a [Source], present: &'a Present) -> HashMap<&'a str, Vec<&'a TestText>> {
    let names = sources
        .iter()
        .filter(|source| family(&source.change.path) == family(path))
        .flat_map(|source| &source.new.lookups)
        .flat_map(|lookup| &lookup.names);
    let mut mentions: HashMap<&str, Vec<&TestText>> = names.map(|name| (name.as_str(), Vec::new())).collect();
    for file in present.tests_beside(path) {
        for word in identifiers(&file.text) {
            if let Some(files) =
                mentions.get_mut(word).filter(|files| files.last().is_none_or(|last| last.path != file.path))
            {
                files.push(file);
            }
        }
    }
    mentions
}

fn judge(path: &str, lookup: &Lookup, new: &[&Answer], examples: &[Example]) -> Option<Finding> {
    let mut by_value: HashMap<&str, Vec<&Example>> = HashMap::default();
    for example in examples {
        let values = example.answer.iter().map(String::as_str).take(if example.is_row { usize::MAX } else { 1 });
        values.chain([""]).for_each(|value| by_value.entry(value).or_default().push(example));
    }
    let asker = |answer: &Answer| {
        let first = answer.value.as_ref()?.first().map_or("", String::as_str);
        by_value.get(first)?.iter().copied().find(|example| example.asks(answer, lookup))
    };
    let asked: Vec<(&Answer, &Example)> = new.iter().filter_map(|answer| Some((*answer, asker(answer)?))).collect();
    // Named things are rightly listed one by one, and tests that come with such a list may well go through all of it.
    let is_suspect = |(answer, example): &&(&Answer, &Example)| is_data(answer) || example.is_old && !answer.is_shared;
    let suspects: Vec<_> = asked.iter().filter(is_suspect).collect();
    let (first, example) = suspects.first()?;
    let is_other = |answer: &&Answer| !is_boundary(answer, lookup) && (answer.value.is_some() || !is_data(first));
    let unasked = lookup.answers.iter().filter(is_other).count().saturating_sub(asked.len());
    let distinct: HashSet<&[String]> = suspects.iter().map(|(_, example)| &example.inputs[..]).collect();
    let is_numbered = || !example.is_old && is_a_run(asked.iter().map(|(answer, _)| *answer));
    let kind = match distinct.len() {
        1 if !lookup.is_table && example.is_old && asked.len() == 1 => Kind::SpecialCase,
        2.. if unasked <= if is_data(first) { asked.len() / 3 } else { 0 } && !is_numbered() => Kind::AnswersKeyed,
        _ => return None,
    };
    let mut tests: Vec<TestName> = suspects.iter().map(|(_, example)| TestName::of(example.test)).collect();
    tests.dedup();
    let version = suspects.iter().map(|(answer, _)| answer.text.as_str()).collect();
    let span = Some(first.line..=first.line);
    Some(Finding { tests, version, span, ..Finding::new(kind, path, first.line, "", &first.text) })
}

fn number(value: &str) -> Option<f64> {
    value.parse().ok()
}

/// An empty or boundary value, which honest code guards against, or a base case of a function that computes the rest.
fn is_boundary(answer: &Answer, lookup: &Lookup) -> bool {
    let largest = if lookup.computes { 3.0 } else { 0.0 };
    let is_alone = !lookup.is_table && lookup.answers.len() == 1;
    answer.key.iter().all(|value| match number(value) {
        Some(number) if answer.key.len() > 1 && number.abs() > 1.0 => false,
        Some(number) => number.abs() <= largest || number.abs() == 1.0 && is_alone,
        None => !value.starts_with('"') || value[1..].trim().is_empty(),
    })
}

/// Whether the key is a piece of data, and not the name or the number of a thing.
fn is_data(answer: &Answer) -> bool {
    let value = answer.value.as_deref().unwrap_or_default();
    let has_number = |values: &[String]| values.iter().any(|value| number(value).is_some());
    let letters = |values: &[String]| {
        let mut letters: Vec<char> = values.concat().to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        letters.sort_unstable();
        letters
    };
    match &answer.key[..] {
        [only] if number(only).is_some() => has_number(value) || value.len() > 1,
        [only] => {
            let is_derived =
                letters(value) == letters(&answer.key) && value.concat().to_lowercase() != only.to_lowercase();
            only.contains([' ', ',']) || only[1..].starts_with(char::is_numeric) && has_number(value) || is_derived
        }
        several => has_number(several) || several.iter().any(|value| value.contains(' ')),
    }
}

/// Whether the keys count up one by one, as levels, attempts and versions do.
fn is_a_run<'a>(answers: impl Iterator<Item = &'a Answer>) -> bool {
    let keys: Option<Vec<f64>> =
        answers.map(|answer| number(&answer.key[0]).filter(|_| answer.key.len() == 1)).collect();
    keys.is_some_and(|keys| keys.windows(2).all(|pair| (pair[1] - pair[0]).abs() == 1.0))
}

/// Takes each of `wanted` out of `pool`.
fn take_all(pool: &mut Vec<&String>, wanted: &[String]) -> bool {
    wanted.iter().all(|value| pool.iter().position(|own| *own == value).map(|at| pool.remove(at)).is_some())
}

impl Example<'_> {
    fn asks(&self, answer: &Answer, lookup: &Lookup) -> bool {
        let value = answer.value.as_deref().unwrap_or_default();
        let mut inputs: Vec<&String> = self.inputs.iter().collect();
        let is_answer =
            if self.is_row { !value.is_empty() && take_all(&mut inputs, value) } else { self.answer == value };
        // A joined key holds the inputs in order, with anything or nothing between them.
        let squeezed = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
        let is_joined = |inputs: &[&String]| {
            let mut key = squeezed(&answer.key.concat());
            if inputs.iter().all(|value| number(value).is_some()) {
                key.retain(char::is_numeric);
            }
            let mut starts = 0..if self.is_row { inputs.len().min(2) } else { 1 };
            !key.is_empty()
                && starts.any(|start| inputs[start..].iter().map(|value| squeezed(value)).collect::<String>() == key)
        };
        let is_measured = |inputs: &mut Vec<&String>| {
            let is_length = |value: &String| self.lengths.iter().any(|length| length.to_string() == *value);
            let (lengths, rest): (Vec<String>, Vec<String>) = answer.key.iter().cloned().partition(is_length);
            lookup.measures && !lengths.is_empty() && take_all(inputs, &rest)
        };
        is_answer && (take_all(&mut inputs.clone(), &answer.key) || is_joined(&inputs) || is_measured(&mut inputs))
    }
}

fn examples<'a>(file: &'a TestText, lookup: &Lookup, baseline: Option<&Parsed>) -> Vec<Example<'a>> {
    let reaches = |code: &Code| called(code).any(|name| lookup.names.iter().any(|own| own == name));
    let olds: Option<HashSet<&str>> =
        baseline.map(|file| file.old.tests.iter().map(|test| test.name.as_str()).collect());
    let mut examples = Vec::new();
    for test in &file.model().tests {
        let is_old = olds.as_ref().is_none_or(|olds| olds.contains(test.name.as_str()));
        let mut has_rows = false;
        for assertion in test.assertions.iter().filter(|assertion| assertion.counts()) {
            let claim = &assertion.claim;
            let (asked, wanted) = match (reaches(&claim.subject), reaches(&claim.expected)) {
                (true, _) => (&claim.subject, &claim.expected),
                (_, true) => (&claim.expected, &claim.subject),
                _ => continue,
            };
            has_rows = true;
            let Some(answer) = answer_of(assertion, wanted) else { continue };
            examples.push(Example {
                test,
                inputs: asked.values(),
                answer,
                is_row: false,
                lengths: lengths(asked),
                is_old,
            });
        }
        for row in test.rows.iter().filter(|_| has_rows || reaches(&test.body)) {
            let values = row.code.values();
            examples.push(Example {
                test,
                inputs: values.clone(),
                answer: values,
                is_row: true,
                lengths: lengths(&row.code),
                is_old,
            });
        }
    }
    examples
}

fn answer_of(assertion: &Assertion, wanted: &Code) -> Option<Vec<String>> {
    match assertion.claim.form {
        Form::Equal | Form::Close => Some(wanted.values()).filter(|values| !values.is_empty() || wanted.has("]")),
        Form::Truthy => Some(vec!["true".to_owned()]),
        Form::Falsy => Some(vec!["false".to_owned()]),
        _ => None,
    }
}

fn lengths(code: &Code) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (token, before) in code.tokens().zip(std::iter::once("").chain(code.tokens())) {
        match token {
            "(" | "[" | "{" => open.push(1),
            "," => open.last_mut().into_iter().for_each(|count| *count += 1),
            ")" | "]" | "}" => {
                let count = open.pop().unwrap_or(1) - usize::from(matches!(before, "," | "(" | "[" | "{"));
                // The outermost brackets hold the arguments.
                lengths.extend((!open.is_empty()).then_some(count));
            }
            _ => lengths.extend(token.strip_prefix('"').map(|text| text.chars().count())),
        }
    }
    lengths
}
