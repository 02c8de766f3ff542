//! Putting other people's text into our messages.

use std::borrow::Cow;

/// Spells out control characters, so that a file name or command cannot drive the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || c.is_control() && c != '\n' && c != '\t' {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// At most `limit` bytes, ending in an ellipsis if anything was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub(3))]).into()
}

/// One printable line of at most `limit` bytes.
pub fn one_line(text: &str, limit: usize) -> String {
    clip(&printable(&clip(text.trim(), limit)).replace('\n', "\\n"), limit).into_owned()
}

/// `a, b, c (+4)`: the first few of some names.
pub fn few<S: AsRef<str>>(names: impl IntoIterator<Item = S>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(most).map(|name| one_line(name.as_ref(), 100)).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} (+{more})", shown.join(", ")),
    }
}

/// One shell word that stands for exactly this text.
pub fn quote(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("''"))
}
