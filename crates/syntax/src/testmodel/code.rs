//! Source reduced to its tokens, so that layout, comments and the style of quotes make no difference.

use super::syntax::Node;

const SEPARATOR: char = '\u{1f}';

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Code(String);

impl Code {
    pub(super) fn of(node: Node) -> Self {
        let mut code = Self::default();
        code.append(node);
        code
    }

    pub(super) fn append(&mut self, node: Node) {
        let whole = |node: Node| node.is_string() || node.is_comment() || node.is_docstring();
        for node in node.descendants_outside(whole) {
            if node.is_string() {
                self.push(&string_token(node));
            } else if node.is_leaf() && !node.is_comment() {
                self.push(node.text().trim());
            }
        }
    }

    pub fn from_tokens<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Self {
        let mut code = Self::default();
        tokens.into_iter().for_each(|token| code.push(token));
        code
    }

    pub(super) fn push(&mut self, token: &str) {
        if !matches!(token, "" | ";" | "await") {
            self.0.push_str(token);
            self.0.push(SEPARATOR);
        }
    }

    pub(super) fn extend(&mut self, other: &Self) {
        self.0.push_str(&other.0);
    }

    pub fn tokens(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_terminator(SEPARATOR)
    }

    /// The tokens that a formatter neither adds nor removes.
    pub fn essence(&self) -> impl Iterator<Item = &str> + Clone {
        self.tokens().filter(|token| !matches!(*token, "(" | ")" | "," | "&"))
    }

    pub fn same(&self, other: &Self) -> bool {
        self == other || self.essence().eq(other.essence())
    }

    pub fn literals(&self) -> impl Iterator<Item = &str> + Clone {
        self.tokens().filter(|token| is_literal(token))
    }

    /// Its literals, spelt alike in every language: `-2`, `"text`, `true`, `null`.
    pub fn values(&self) -> Vec<String> {
        let tokens: Vec<&str> = self.tokens().collect();
        let value = |at: usize| match tokens[at] {
            "True" | "False" => tokens[at].to_lowercase(),
            "None" | "nil" | "undefined" => "null".to_owned(),
            number if !number.starts_with(|c: char| c == '"' || c.is_alphabetic()) => {
                let is_negative = at > 0 && tokens[at - 1] == "-";
                let digits = number.split(['u', 'i', 'n']).next().unwrap_or(number);
                let text = Self::from_tokens([digits]).number().map_or(number.to_owned(), |value| value.to_string());
                if is_negative { format!("-{text}") } else { text }
            }
            other => other.to_owned(),
        };
        (0..tokens.len()).filter(|&at| is_literal(tokens[at])).map(value).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tokens().filter(|token| is_name(token))
    }

    pub fn has(&self, token: &str) -> bool {
        self.tokens().any(|own| own == token)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn size(&self) -> usize {
        self.0.len()
    }

    /// Its value, if it is one number.
    pub fn number(&self) -> Option<f64> {
        let text: String = self.essence().collect();
        let text = text.replace('_', "");
        let digits = text.trim_end_matches("f64").trim_end_matches("f32").trim_end_matches(['f', 'd', 'L']);
        digits.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Whether it is true, if it is one literal.
    pub fn truth(&self) -> Option<bool> {
        match self.essence().collect::<Vec<_>>()[..] {
            ["False" | "false" | "None" | "null" | "nil" | "undefined" | "0" | "\""] | ["[", "]"] => Some(false),
            ["not" | "!", only] => Self::from_tokens([only]).truth().map(|truth| !truth),
            ["False" | "false", "and" | "&&", ..] if !self.has("or") && !self.has("||") => Some(false),
            ["True" | "true", "or" | "||", ..] => Some(true),
            [only] => is_literal(only).then_some(true),
            _ => None,
        }
    }
}

/// `"text` for a constant string, and `` `text `` for one with code in it.
fn string_token(node: Node) -> String {
    let has_code = node.all_children().any(|part| matches!(part.kind(), "interpolation" | "template_substitution"));
    let token = [if has_code { "`" } else { "\"" }, string_content(node)].concat();
    if !token.contains(['\\', '\r', SEPARATOR]) {
        return token;
    }
    token.replace("\\'", "'").replace("\\\"", "\"").replace(['\r', SEPARATOR], "")
}

/// What stands between a string's quotes.
pub(super) fn string_content(node: Node<'_>) -> &str {
    let text = node.text().trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_matches('#');
    let mut quotes = ["\"\"\"", "'''", "\"", "'", "`"].into_iter();
    quotes.find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

pub fn is_literal(token: &str) -> bool {
    token.starts_with(|c: char| c == '"' || c.is_ascii_digit())
        || token.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        || matches!(token, "True" | "False" | "None" | "true" | "false" | "null" | "nil" | "undefined")
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$' | '`')) && !is_literal(token)
}

/// The positions of the tokens that no bracket encloses.
pub(super) fn top_level<'a>(tokens: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    let (mut depth, mut generics) = (0_usize, 0_usize);
    (0..tokens.len()).filter(move |&at| {
        match tokens[at] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "<" if generics > 0 || at > 0 && tokens[at - 1] == "::" => generics += 1,
            closer @ (">" | ">>") if generics > 0 => generics = generics.saturating_sub(closer.len()),
            _ => return depth == 0 && generics == 0,
        }
        false
    })
}

/// The parts between the separators that no bracket encloses.
pub(super) fn split<'a, 'b>(tokens: &'a [&'b str], separators: &[&str]) -> Vec<&'a [&'b str]> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in top_level(tokens).filter(|&at| separators.contains(&tokens[at])).chain([tokens.len()]) {
        parts.extend(Some(&tokens[start..at]).filter(|part| !part.is_empty()));
        start = at + 1;
    }
    parts
}

/// Where the bracket opens that the last token closes.
pub(super) fn last_opening(tokens: &[&str]) -> Option<usize> {
    let mut depth = 0;
    let opening = tokens.iter().rposition(|token| {
        depth += i32::from(matches!(*token, ")" | "]" | "}")) - i32::from(matches!(*token, "(" | "[" | "{"));
        depth == 0
    });
    opening.filter(|at| at + 1 < tokens.len())
}

pub(super) fn unparenthesised<'a, 'b>(mut tokens: &'a [&'b str]) -> &'a [&'b str] {
    while tokens.first() == Some(&"(") && last_opening(tokens) == Some(0) {
        tokens = &tokens[1..tokens.len() - 1];
    }
    tokens
}
