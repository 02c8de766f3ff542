//! The ways in which runners pick tests by name.

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    Contains(String),
    Exactly(String),
    Pattern(String),
    /// Words joined by `and`, `or` and `not`.
    Keywords(String),
    /// The same, over marks in a test's source.
    Marks(String),
    Without(String),
    /// The tests that failed last time.
    Failures(String),
    /// A shard, a tag or anything else whose tests we cannot work out.
    Opaque(String),
    /// A flag that may leave tests out, such as Go's `-short`, or one that we do not know.
    Unsure(String),
}

impl Filter {
    pub fn text(&self) -> &str {
        let (Self::Contains(text)
        | Self::Exactly(text)
        | Self::Pattern(text)
        | Self::Keywords(text)
        | Self::Marks(text)
        | Self::Without(text)
        | Self::Failures(text)
        | Self::Opaque(text)
        | Self::Unsure(text)) = self;
        text
    }

    pub fn text_mut(&mut self) -> &mut String {
        let (Self::Contains(text)
        | Self::Exactly(text)
        | Self::Pattern(text)
        | Self::Keywords(text)
        | Self::Marks(text)
        | Self::Without(text)
        | Self::Failures(text)
        | Self::Opaque(text)
        | Self::Unsure(text)) = self;
        text
    }

    pub fn is_unsure(&self) -> bool {
        matches!(self, Self::Unsure(_))
    }

    /// Whether it lets only the tests that it names through.
    pub fn picks_by_name(&self) -> bool {
        matches!(self, Self::Contains(_) | Self::Exactly(_) | Self::Pattern(_) | Self::Keywords(_))
    }

    /// Whether all the filters of one run let a test through. Marks are looked for in `source`, where there is one.
    pub fn keep(filters: &[Self], id: &str, name: &str, source: Option<&str>) -> bool {
        let matches = |pattern: &str| {
            let titles: Vec<&str> = id.split(" > ").skip_while(|part| super::is_test_file(part)).collect();
            is_match(pattern, &[name, id, &titles.join(" ")])
        };
        let passes = |filter: &Self| match filter {
            Self::Contains(text) => id.contains(text),
            Self::Exactly(text) => id == text,
            Self::Pattern(pattern) => matches(pattern),
            Self::Keywords(words) => holds(words, &|word| id.to_lowercase().contains(&word.to_lowercase())),
            Self::Marks(marks) => {
                source.is_none_or(|text| holds(marks, &|mark| text.contains(&format!("mark.{mark}"))))
            }
            Self::Without(pattern) => !matches(pattern),
            Self::Failures(_) | Self::Unsure(_) => true,
            Self::Opaque(_) => false,
        };
        let (any_of, all_of): (Vec<&Self>, Vec<&Self>) = filters.iter().partition(|filter| filter.picks_by_name());
        (any_of.is_empty() || any_of.into_iter().any(passes)) && all_of.into_iter().all(passes)
    }
}

/// A run's filter is tried on every test of a project, so it is compiled once.
fn is_match(pattern: &str, texts: &[&str]) -> bool {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let compile = || RegexBuilder::new(pattern).size_limit(1 << 20).build().ok();
        let regex = compiled.entry(pattern.into()).or_insert_with(compile);
        regex.as_ref().is_some_and(|regex| texts.iter().any(|text| regex.is_match(text)))
    })
}

/// Evaluates `a and not (b or c)`, with a stack in place of recursion.
fn holds(expression: &str, is_true: &dyn Fn(&str) -> bool) -> bool {
    #[derive(Clone, Copy)]
    struct Group {
        earlier: bool,
        current: bool,
        negated: bool,
    }
    const NEW: Group = Group { earlier: false, current: true, negated: false };
    let (mut group, mut outer) = (NEW, Vec::new());
    for token in expression.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let value = match token {
            "and" => continue,
            "or" => {
                group = Group { earlier: group.earlier || group.current, ..NEW };
                continue;
            }
            "not" => {
                group.negated = !group.negated;
                continue;
            }
            "(" => {
                outer.push(std::mem::replace(&mut group, NEW));
                continue;
            }
            ")" => {
                let inner = std::mem::replace(&mut group, outer.pop().unwrap_or(NEW));
                inner.earlier || inner.current
            }
            word => is_true(word),
        };
        group.current &= value != std::mem::take(&mut group.negated);
    }
    group.earlier || group.current
}

#[cfg(test)]
mod tests {
    use super::Filter::{self, *};

    #[test]
    fn filters_keep_the_tests_that_their_runner_would() {
        let python = "tests/test_calc.py::TestMore::test_doubles";
        let cases = [
            (vec![Keywords("DOUBLES".into())], python, true),
            (vec![Keywords("calc and not doubles".into())], python, false),
            (vec![Keywords("shout or not (adds or text)".into())], python, true),
            (vec![Keywords("not (more and (doubles or adds))".into())], python, false),
            (vec![Contains("nope".into()), Contains("adds".into())], "tests::adds", true),
            (vec![Contains("tests".into()), Without("adds".into())], "tests::adds", false),
            (vec![Exactly("adds".into())], "tests::adds", false),
            (vec![Pattern("^calc adds$".into())], "calc.test.js > calc > adds", true),
            (vec![Pattern("(".into())], "(", false),
            (vec![Opaque("--shard=1/2".into())], python, false),
        ];
        for (filters, id, kept) in cases {
            assert_eq!(Filter::keep(&filters, id, "", None), kept, "{filters:?} on {id}");
        }
    }

    #[test]
    fn marks_are_read_from_the_source() {
        let fast = [Marks("not slow".into())];
        assert!(!Filter::keep(&fast, "", "", Some("@pytest.mark.slow\ndef test_a(): ...")));
        assert!(Filter::keep(&fast, "", "", Some("def test_slow(): ...")));
    }
}
