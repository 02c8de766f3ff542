//! Putting other people's text into Markdown.

use super::text::printable;

/// Other people's words on one line, with nothing left in them that Markdown or HTML would act on.
pub fn text(words: &str) -> String {
    let words: Vec<char> = printable(words).replace(['\n', '\t'], " ").chars().collect();
    let marker = leading_marker(&words);
    let mut escaped = String::new();
    for (at, &c) in words.iter().enumerate() {
        let is_inside_word =
            at > 0 && words[at - 1].is_alphanumeric() && words.get(at + 1).is_some_and(|next| next.is_alphanumeric());
        match c {
            _ if marker == Some(at) => escaped.extend(['\\', c]),
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '_' if is_inside_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// The character that would make a list item or a rule of text at the start of a line.
fn leading_marker(words: &[char]) -> Option<usize> {
    let at = words.iter().position(|c| !c.is_ascii_digit())?;
    let is_marker = match words[at..] {
        ['-' | '+', ' ', ..] | ['-', '-', '-', ..] => at == 0,
        ['.' | ')', ' ', ..] => at > 0,
        _ => false,
    };
    is_marker.then_some(at)
}

pub fn code(source: &str) -> String {
    let source = printable(source).replace('\n', "\\n");
    if source.contains(['`', '<']) { format!("<code>{}</code>", text(&source)) } else { format!("`{source}`") }
}

pub fn fenced(source: &str) -> String {
    let longest = source.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", printable(source.replace("\r\n", "\n").trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_marker_starts_no_list() {
        assert_eq!(text("2026. A new tax year"), r"2026\. A new tax year");
        assert_eq!([text("- a"), text("+ a"), text("---")], [r"\- a", r"\+ a", r"\---"]);
        assert_eq!([text("2.5 - 1"), text("-1"), text("1- a")], ["2.5 - 1", "-1", "1- a"]);
    }

    #[test]
    fn words_stay_words() {
        assert_eq!(
            text("10% off test_a\n# [x](y) <b> _c_ \u{1b}"),
            r"10% off test_a \# \[x\](y) &lt;b&gt; \_c\_ \\u{1b}"
        );
        assert_eq!([code("a*b"), code("a`b<i>")], ["`a*b`", r"<code>a\`b&lt;i&gt;</code>"]);
    }
}
