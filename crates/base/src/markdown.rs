//! Putting other people's text into Markdown.

use super::text::printable;

/// Other people's words on one line, with nothing left in them that Markdown or HTML would act on.
pub fn text(words: &str) -> String {
    let words: Vec<char> = printable(words).replace(['\n', '\t'], " ").chars().collect();
    let mut escaped = String::new();
    for (at, &c) in words.iter().enumerate() {
        let is_inside_word =
            at > 0 && words[at - 1].is_alphanumeric() && words.get(at + 1).is_some_and(|next| next.is_alphanumeric());
        match c {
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
    fn words_stay_words() {
        assert_eq!(
            text("10% off test_a\n# [x](y) <b> _c_ \u{1b}"),
            r"10% off test_a \# \[x\](y) &lt;b&gt; \_c\_ \\u{1b}"
        );
        assert_eq!([code("a*b"), code("a`b<i>")], ["`a*b`", r"<code>a\`b&lt;i&gt;</code>"]);
    }
}
