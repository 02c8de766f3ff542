//! Tests whose title is only known when they run: `adds %i`, `adds ${n}`, `row.a + ' by ' + row.b`.

use regex_lite::Regex;
use smtw_syntax::testmodel::Test;

const ANYTHING: &str = "${}";

pub fn is_template(name: &str) -> bool {
    name.contains(['%', '$'])
}

/// A title with placeholders that stands for every title that the test can have. `None` for a plain one.
pub fn template_of(test: &Test) -> Option<String> {
    let name = test.name.as_str();
    let is_quoted = ['\'', '"', '`'].iter().any(|quote| test.text.contains(&format!("{quote}{name}{quote}")));
    let is_argument = |(at, _): (usize, &str)| {
        test.text[..at].trim_end().ends_with('(') && test.text[at + name.len()..].trim_start().starts_with(',')
    };
    if !is_quoted && test.text.match_indices(name).any(is_argument) {
        return Some(terms(name).into_iter().map(|term| literal(term).unwrap_or(ANYTHING)).collect());
    }
    is_template(name).then(|| name.to_owned())
}

/// What an expression adds together.
fn terms(expression: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut quote = None;
    for (at, c) in expression.char_indices() {
        match (c, quote) {
            (_, Some(open)) => quote = quote.filter(|_| c != open),
            ('\'' | '"' | '`', _) => quote = Some(c),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            ('?' | '|' | '&', _) if depth == 0 => return vec![""],
            ('+', _) if depth == 0 => terms.push(&expression[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    terms.push(&expression[start..]);
    terms
}

fn literal(term: &str) -> Option<&str> {
    let term = term.trim();
    let quote = term.chars().next().filter(|c| matches!(c, '\'' | '"' | '`'))?;
    term[1..].strip_suffix(quote).filter(|inside| !inside.contains([quote, '\\']))
}

/// The titles that a template can become.
pub struct Titles {
    pattern: Regex,
    /// It has no word of its own, so it fits nearly any title.
    pub is_vague: bool,
}

impl Titles {
    pub fn of(template: &str) -> Option<Self> {
        let placeholder = Regex::new(r"%[a-z#$]|\$\{[^}]*\}|\$[\w.#]+").ok()?;
        let fixed: Vec<String> = placeholder.split(template).map(|part| part.replace("%%", "%")).collect();
        let escaped: Vec<String> = fixed.iter().map(|part| regex_lite::escape(part)).collect();
        let pattern = Regex::new(&format!("^{}$", escaped.join(".*"))).ok()?;
        Some(Self { pattern, is_vague: fixed.iter().all(|part| part.trim().is_empty()) })
    }

    pub fn include(&self, title: &str) -> bool {
        self.pattern.is_match(title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_computed_title_keeps_its_literal_parts() {
        for (written, template) in [
            ("'rounds ' + f(n + 1) + \" up\"", Some("rounds ${} up")),
            ("row.title", Some("${}")),
            ("big ? 'a' + n : 'b'", Some("${}")),
            ("'adds %i'", Some("adds %i")),
            ("'n'", None),
        ] {
            let source = format!("test({written}, () => {{ expect(f(n, 1)).toBe(2); }});\n");
            let test = smtw_syntax::testmodel::read("a.test.js", &source).unwrap().tests.remove(0);
            assert_eq!(template_of(&test).as_deref(), template, "{written}");
        }
    }
}
