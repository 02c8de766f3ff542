//! The words of code and of names, and how alike two sets of them are.

use smtw_syntax::testmodel::{self, Assertion, Code};
use std::collections::BTreeSet;

/// Names and literals.
pub fn words(code: &Code) -> impl Iterator<Item = &str> {
    code.tokens().filter(|token| testmodel::is_name(token) || testmodel::is_literal(token))
}

/// The names that the code calls.
pub fn called(code: &Code) -> impl Iterator<Item = &str> {
    code.tokens()
        .zip(code.tokens().skip(1))
        .filter(|(name, next)| *next == "(" && testmodel::is_name(name))
        .map(|(name, _)| name)
}

pub fn sides(assertion: &Assertion) -> [&Code; 3] {
    [&assertion.claim.subject, &assertion.claim.expected, &assertion.claim.message]
}

pub fn literals(assertion: &Assertion) -> impl Iterator<Item = &str> + Clone {
    sides(assertion).into_iter().flat_map(Code::literals)
}

pub fn vocabulary(assertion: &Assertion) -> BTreeSet<&str> {
    sides(assertion).into_iter().flat_map(words).collect()
}

/// A literal that few tests would share by chance.
pub fn is_telling(literal: &str) -> bool {
    literal.strip_prefix('"').map_or(literal.len() > 1 && literal.starts_with(char::is_numeric), |text| text.len() > 2)
}

/// The runs of letters, digits and underscores in any text.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

/// `parseHTTPDates`, `parse_http_date` and "parsing HTTP dates" as nearly the same few stems.
pub fn stems(text: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::with_capacity(text.len());
    for (c, before) in text.chars().zip(std::iter::once(' ').chain(text.chars())) {
        if c.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let says_nothing = words!(test tests it should when the a an is are be to with and of for in on that does);
    let stem = |word: &str| {
        let plain = ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending));
        plain.filter(|plain| plain.len() > 2).unwrap_or(word).to_owned()
    };
    spaced.split_whitespace().filter(|word| !says_nothing(word)).map(stem).collect::<Vec<_>>().into_iter()
}

/// From 0 to 1.
pub fn likeness<T: Ord>(a: &BTreeSet<T>, b: &BTreeSet<T>) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

/// The calls whose result an assertion is about, each with the name before its dot: `cart.total` in
/// `len(cart.total(now()))`.
pub fn subject_calls(subject: &Code) -> Vec<(&str, &str)> {
    let only_wraps = words!(len str int float bool list set tuple dict sorted round abs repr type sum min max any all
        isinstance String Number Boolean stringify keys values string Some Ok);
    let tokens: Vec<&str> = subject.tokens().collect();
    let (mut calls, mut open) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let name = at.checked_sub(1).map_or("", |before| tokens[before]);
        let owner =
            at.checked_sub(3).filter(|_| matches!(tokens[at - 2], "." | "::" | "?.")).map_or("", |at| tokens[at]);
        match *token {
            "(" => {
                let is_wrapper = only_wraps(name) && matches!(owner, "" | "JSON" | "Object");
                let is_call = testmodel::is_name(name) && !is_wrapper;
                calls.extend((is_call && !open.contains(&true)).then_some((owner, name)));
                open.push(is_call);
            }
            ")" => _ = open.pop(),
            _ => {}
        }
    }
    calls
}
