//! Finding the value that follows a secret's name, in a command line, in prose and in source code.

use super::names::Naming;
use std::ops::Range;

/// What the text is, which decides whether an unquoted value is a literal or an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Commands and prose.
    Text,
    /// A file in a programming language.
    Code,
    /// Any other file, or one of an unknown kind.
    Settings,
}

pub struct Name<'a> {
    pub word: &'a str,
    pub naming: Naming,
    /// The line up to the name, or the end of that.
    pub before: &'a str,
    pub kind: Kind,
}

const SIGNS: [&str; 13] = ["===", "!==", "||=", "??=", "==", "!=", ":=", "?=", "=>", ":-", "||", "??", "="];
const NOT_VALUES: &str = "true false null none nil undefined yes no on off str string bytes int bool boolean number \
    any text required optional read write";

pub fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// Long enough, with both letters and digits.
pub fn looks_random(value: &str, shortest: usize) -> bool {
    value.len() >= shortest
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// Where in `rest`, the text after the name, its value lies.
pub fn after_name(name: &Name, rest: &str) -> Option<Range<usize>> {
    let closed = rest.trim_start_matches(['\\', '"', '\'', '`']);
    let was_quoted = closed.len() < rest.len() && name.before.ends_with(['"', '\'', '`']);
    let next = if was_quoted { closed.trim_start_matches([']', ')']) } else { rest };
    let next = next.trim_start_matches([' ', '\t']);
    let found = |value: &str| rest.len() - value.trim_start_matches([' ', '\t']).len();
    let literal = |value: &str| quoted(rest, found(value)).filter(|range| name.fits(&rest[range.clone()]));

    if let Some(value) = typed(next) {
        return literal(value);
    }
    if let Some(value) = paired(next) {
        return literal(value).or_else(|| bare(&Name { before: "", ..*name }, rest, found(value), ':'));
    }
    if let Some(sign) = SIGNS.iter().find(|sign| next.starts_with(**sign)) {
        let value = &next[sign.len()..];
        return match *sign {
            "=" | ":=" | "?=" | ":-" => literal(value).or_else(|| bare(name, rest, found(value), '=')),
            _ if sign.starts_with(['!', '=']) && *sign != "=>" && name.naming != Naming::Certain => None,
            _ => literal(value),
        };
    }
    if let Some(value) = next.strip_prefix(':').filter(|value| !value.starts_with(':')) {
        let value = value.trim_start_matches(' ');
        let scheme = ["bearer ", "basic ", "token "].into_iter().find(|scheme| starts_with_any_case(value, scheme));
        return match scheme {
            Some(scheme) => word(rest, found(&value[scheme.len()..])),
            None => literal(value).or_else(|| bare(name, rest, found(value), ':')),
        };
    }
    if name.before.ends_with('<') {
        let start = found(next.strip_prefix('>')?);
        let end = start + span(&rest[start..], |c| c != '<' && c != '\n');
        return (rest[end..].starts_with("</") && name.fits(&rest[start..end])).then_some(start..end);
    }
    // A default, as in `getenv("NAME", "value")`.
    if let Some(value) = next.strip_prefix(',').filter(|_| was_quoted) {
        let call = name.before.trim_end_matches(['"', '\'', '`']).strip_suffix('(')?.to_lowercase();
        let has_default = ["env", "get", "fetch", "set", "setdefault", "define", "property", "put", "config", "header"];
        let value = value.trim_start().trim_start_matches("default=");
        return literal(value).filter(|_| has_default.iter().any(|ending| call.ends_with(ending)));
    }
    if let Some(value) = next.strip_prefix("or ").or(next.strip_prefix('(').filter(|_| name.word.contains("set"))) {
        return literal(value);
    }
    spaced(name, rest, found(next.strip_prefix("is ").unwrap_or(next)))
}

/// `--token x`, `the password is x`, `#define API_KEY "x"`.
fn spaced(name: &Name, rest: &str, start: usize) -> Option<Range<usize>> {
    let is_flag = name.word.starts_with("--") && name.naming > Naming::Possible;
    if !rest.starts_with([' ', '\t']) || !is_flag && name.naming == Naming::Possible {
        return None;
    }
    if let Some(value) = quoted(rest, start) {
        let is_shouted = !name.word.contains(|c: char| c.is_ascii_lowercase());
        let text = &rest[value.clone()];
        return (name.fits(text) && (is_flag || is_shouted || looks_random(text, 6))).then_some(value);
    }
    let value = word(rest, start).filter(|_| name.kind != Kind::Code)?;
    let text = &rest[value.clone()];
    (is_flag || looks_random(text, 6) && !text.contains(['(', '[', '<', ':']) && !is_file_name(text)).then_some(value)
}

fn is_file_name(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, ending)| (1..5).contains(&ending.len()))
}

/// What follows the `=` in `: str = `, `: Option<&str> = ` or Go's `string = `.
fn typed(next: &str) -> Option<&str> {
    if let Some(value) = next.strip_prefix("string =").or(next.strip_prefix("[] =")) {
        return Some(value);
    }
    let kind = next.strip_prefix(": ")?;
    let end = span(&kind[..kind.floor_char_boundary(60)], |c| c.is_alphanumeric() || " _.&'|?<>[]".contains(c));
    kind[end..].strip_prefix('=').filter(|value| kind[..end].ends_with(' ') && !value.starts_with(['=', '>']))
}

/// What follows `value` where a name and its value are two fields: `name: X` above `value: y`, or `key="X" value="y"`.
fn paired(next: &str) -> Option<&str> {
    let gap = span(&next[..next.floor_char_boundary(80)], |c| c.is_whitespace() || "+-,\"".contains(c));
    next[gap..].strip_prefix("value")?.trim_start_matches('"').strip_prefix([':', '='])
}

fn starts_with_any_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

impl Name<'_> {
    /// Whether a literal with this text is worth hiding.
    fn fits(&self, value: &str) -> bool {
        let is_reference = value.starts_with(['$', '{', '<']) && !looks_random(value, 20) || value.starts_with("${");
        !is_reference
            && match self.naming {
                Naming::Certain => !value.is_empty(),
                Naming::Likely => self.kind == Kind::Text || value.len() >= 6,
                Naming::Possible => looks_random(value, 12),
            }
    }
}

/// The inside of the string that begins at `start`, perhaps after a prefix such as `b`, `@` or `[]byte(`.
pub fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let wrapper = ["[]byte(", "String::from(", "Some(", "SecretStr("].into_iter().find(|call| rest.starts_with(call));
    let prefix = wrapper.map_or_else(|| span(rest, |c| "brfuBRFUL@#\\".contains(c)).min(3), str::len);
    let quote = rest[prefix..].chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let is_triple = rest[prefix..].chars().take(3).filter(|&c| c == quote).count() == 3;
    let begin = start + prefix + if is_triple { 3 } else { 1 };
    // Inside another string, its quotes are escaped.
    let is_nested = rest[..prefix].ends_with('\\');
    let mut is_escaped = false;
    let ends = |c: char| {
        let ends = c == '\n' || c == quote && (is_nested || !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        ends
    };
    let end = text[begin..].find(ends).map_or(text.len(), |length| begin + length);
    Some(begin..begin + text[begin..end].trim_end_matches(if is_nested { '\\' } else { '\r' }).len())
}

/// The unquoted word that begins at `start`, unless it only refers to a variable or is another flag.
pub fn word(text: &str, start: usize) -> Option<Range<usize>> {
    let length = span(&text[start..], |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | ';' | '&' | '`'));
    let value = text[start..start + length].trim_end_matches([',', '\\']);
    (!value.is_empty() && !value.starts_with(['$', '-'])).then_some(start..start + value.len())
}

/// An unquoted value after `=` or `:`, where it is a literal and no expression.
fn bare(name: &Name, rest: &str, start: usize, sign: char) -> Option<Range<usize>> {
    let found = word(rest, start)?;
    let value = &rest[found.clone()];
    let is_tight = sign == '=' && !rest[..start].contains(' ');
    let is_shouted = !name.word.contains(|c: char| c.is_ascii_lowercase());
    let call = value.split_once(['(', '[', '<']).map(|(callee, _)| callee);
    let is_call = call.is_some_and(|callee| callee.chars().all(|c| c.is_alphanumeric() || "_.:!".contains(c)))
        && (!(is_tight && is_shouted) || value.ends_with([')', ']']) || rest[found.end..].starts_with(['"', '\'']));
    let is_keyword = NOT_VALUES.split_whitespace().any(|word| value.trim_end_matches(')').eq_ignore_ascii_case(word));
    if is_call || is_keyword || value.starts_with(['=', '>', '{', '|', '*']) || !name.fits(value) {
        return None;
    }
    // A connection string, a query, or a flag.
    let is_embedded = is_tight && (name.before.ends_with([';', '?', '&', '"', '\'']) || name.word.starts_with("--"));
    let lead = name.before.trim_start_matches(['+', '-', ' ', '\t']);
    let trail = rest[found.end..].lines().next().unwrap_or_default().trim_start();
    let is_argument = lead.contains('(') || trail.starts_with(',') || value.ends_with(')');
    let is_literal = match name.kind {
        _ if is_embedded => true,
        Kind::Text => is_tight && (is_shouted || !is_argument) || looks_random(value, 6),
        Kind::Code => is_tight && is_shouted && !is_argument,
        Kind::Settings => {
            let is_variable = value.contains('.') && !looks_random(value, 6);
            let stands_alone = !lead.contains(' ') && !trail.starts_with([';', '{', '=', '|']);
            !is_argument && (is_tight && is_shouted || looks_random(value, 6) || stands_alone && !is_variable)
        }
    };
    // `${NAME:-value}` keeps its brace.
    let kept = usize::from(name.before.ends_with("${") && value.ends_with('}'));
    is_literal.then_some(found.start..found.end - kept)
}
