//! The small forms inside a draft's lines: `AC-1: text`, `key: value`, lists and commands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Criterion,
    Task,
}

const DASHES: [char; 6] = ['-', '‐', '‑', '–', '—', '−'];
const COLONS: [char; 2] = [':', '：'];

fn is_decoration(c: char) -> bool {
    c.is_whitespace() || "*_`[]#\u{200b}\u{feff}".contains(c)
}

/// The id that a line starts with, in its usual spelling, and the text after it. `Err`: it only resembles one.
pub fn item_id(line: &str) -> Option<Result<(Kind, String, String), Kind>> {
    let line = line.trim_start_matches(|c: char| is_decoration(c) || !c.is_alphanumeric());
    let after = |prefix: &str| {
        line.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix)).map(|_| &line[prefix.len()..])
    };
    let (kind, rest) = match (after("AC"), after("Task").or(after("T"))) {
        (Some(rest), _) => (Kind::Criterion, rest),
        (_, Some(rest)) => (Kind::Task, rest),
        _ => return None,
    };
    let digits = rest.trim_start_matches(|c: char| DASHES.contains(&c) || c.is_whitespace() || c == '_' || c == '\\');
    let text = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let Ok(number) = digits[..digits.len() - text.len()].parse::<u32>() else {
        let resembles = kind == Kind::Criterion && (rest.starts_with(DASHES) || rest.starts_with(COLONS));
        return resembles.then_some(Err(kind));
    };
    let mut following = text.chars();
    match (following.next(), following.next()) {
        (Some(next), _) if next.is_ascii_alphanumeric() => return Some(Err(kind)),
        (Some('.' | '-'), Some('0'..='9')) => return Some(Err(kind)),
        _ => {}
    }
    let text = text.trim_start_matches(['*', '_', '`', ']']).trim_start();
    let text = text.strip_prefix(|c| COLONS.contains(&c) || c == '.' || c == ')').unwrap_or_else(|| {
        text.strip_prefix(DASHES).filter(|rest| rest.starts_with(char::is_whitespace)).unwrap_or(text)
    });
    let text = if text.matches("**").count() % 2 == 1 { text.replacen("**", "", 1) } else { text.to_owned() };
    let id = if kind == Kind::Criterion { format!("AC-{number}") } else { format!("T{number}") };
    Some(Ok((kind, id, single_spaced(&text))))
}

/// An id as typed on the command line, in its usual spelling.
pub fn plain_id(typed: &str) -> Option<String> {
    item_id(typed)?.ok().filter(|(_, _, rest)| rest.is_empty()).map(|(_, id, _)| id)
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A one-word key in lower case, under its main name, and its value.
pub fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(COLONS).filter(|(_, value)| !value.starts_with(':'))?;
    // `**key:** value`
    let opened = &key[..key.len() - key.trim_start_matches(['*', '_', '`']).len()];
    let value = if key.ends_with(opened) { value } else { value.strip_prefix(opened).unwrap_or(value) };
    let key = key.trim_matches(is_decoration).to_lowercase();
    let key = match key.as_str() {
        "test" | "test(s)" | "테스트" => "tests",
        "checks" => "check",
        "keep" => "keeps",
        "manual" => "human",
        "file" | "파일" => "files",
        "depend" | "depends on" | "depends-on" | "depends_on" | "dependson" | "dependencies" | "의존" => "depends",
        key if !key.is_empty() && key.chars().all(char::is_alphabetic) => key,
        _ => return None,
    };
    Some((key.to_owned(), value.trim()))
}

/// The key that a mistyped one was meant to be.
pub fn near_miss<'a>(key: &'a str, known: &[&'a str]) -> Option<&'a str> {
    let is_a_word =
        ["checked", "checking", "testing", "verified", "filed", "profiles", "tiers", "timer", "defends"].contains(&key);
    similar::get_close_matches(key, known, 1, 0.75).first().copied().filter(|close| *close != key && !is_a_word)
}

/// The pieces of some text, and for each whether it was between backticks.
pub fn code_spans(text: &str) -> Vec<(bool, &str)> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(open) = rest.find('`') {
        let inside = rest[open..].trim_start_matches('`');
        let Some((code, after)) = inside.split_once(&rest[open..rest.len() - inside.len()]) else { break };
        pieces.extend([(false, &rest[..open]), (true, code.trim())]);
        rest = after;
    }
    pieces.push((false, rest));
    pieces.retain(|(_, piece)| !piece.trim().is_empty());
    pieces
}

/// Names or paths. Backticks, quotes and brackets keep a comma inside one.
pub fn list(value: &str) -> Vec<String> {
    let spans = code_spans(value);
    let mut items = Vec::new();
    for (index, &(is_code, piece)) in spans.iter().enumerate() {
        if is_code {
            items.push(piece.to_owned());
            continue;
        }
        let remark = |item: &String| item.starts_with('(') || ["and", "&", "및", "."].contains(&item.as_str());
        let piece = piece
            .trim()
            .strip_prefix('[')
            .and_then(|inner| inner.strip_suffix(']'))
            .filter(|_| index == 0)
            .unwrap_or(piece);
        items.extend(split_on_commas(piece).into_iter().filter(|item| spans.len() == 1 || !remark(item)));
    }
    items
}

fn split_on_commas(text: &str) -> Vec<String> {
    let (mut items, mut item, mut closers) = (Vec::new(), String::new(), Vec::new());
    for c in text.replace("\\_", "_").chars().chain([',']) {
        let quote = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')].into_iter().find(|(open, _)| *open == c);
        match (c, quote) {
            _ if closers.last() == Some(&(c, true)) => drop(closers.pop()),
            _ if closers.last() == Some(&(c, false)) => item.extend(closers.pop().map(|(closer, _)| closer)),
            (_, Some((_, closer))) if item.trim().is_empty() && closers.is_empty() => closers.push((closer, true)),
            (',' | ';' | '，' | '、', _) if closers.is_empty() => {
                items.push(single_spaced(&std::mem::take(&mut item)))
            }
            ('[' | '(', _) if !closers.iter().any(|(_, quoted)| *quoted) => {
                closers.push((if c == '[' { ']' } else { ')' }, false));
                item.push(c);
            }
            _ => item.push(c),
        }
    }
    items.push(single_spaced(item.trim_end_matches(',')));
    items.retain(|item| !item.is_empty());
    items
}

/// The commands of a `check:`: those in backticks if it starts with one, else all of it.
pub fn commands(value: &str) -> Vec<String> {
    let spans = code_spans(value);
    if !spans.first().is_some_and(|(is_code, _)| *is_code) {
        return vec![value.to_owned()];
    }
    leading_code(&spans).into_iter().map(Into::into).collect()
}

/// The first code span, and those joined to it by a comma or "and". One after other words is a remark.
pub fn leading_code<'a>(spans: &[(bool, &'a str)]) -> Vec<&'a str> {
    let joins = |text: &str| ["", "and", "then", "and then", "&&", "및"].contains(&text.trim_matches([' ', ',', ';']));
    let spans = spans.iter().skip_while(|(is_code, _)| !is_code).take_while(|(is_code, text)| *is_code || joins(text));
    spans.filter(|(is_code, _)| *is_code).map(|(_, code)| *code).collect()
}

pub fn flag(value: &str) -> Option<bool> {
    let word = value.split_whitespace().next()?.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    match word.as_str() {
        "true" | "yes" | "예" | "네" => Some(true),
        "false" | "no" | "아니오" | "아니요" => Some(false),
        _ => None,
    }
}

/// Whether a line that follows a field, without being indented, is prose and not more of the field.
pub fn starts_a_sentence(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default().trim_matches(|c| is_decoration(c) || c == ':' || c == ',');
    let capitalised = first.starts_with(char::is_uppercase) && first.chars().skip(1).all(char::is_lowercase);
    let is_step = ["given", "when", "then"].contains(&first.to_lowercase().as_str());
    words.next().is_some() && (capitalised || is_step || first.starts_with(|c| ('가'..='힣').contains(&c)))
}

/// Whether a value cannot end where it does.
pub fn is_unfinished(key: &str, value: &str) -> bool {
    let is_command = key == "check" || key == "verify";
    let open_quote = is_command && !value.contains('`') && value.contains('"') && shlex::split(value).is_none();
    value.is_empty() || open_quote || [",", "\\", "&&", "|"].iter().any(|ending| value.ends_with(ending))
}
