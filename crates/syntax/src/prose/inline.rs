//! One paragraph of Markdown as sentences of plain words.

/// Stands for inline code or quoted words.
pub const CODE: &str = "xcode";
/// Stands for inline code that names a test or runs a check.
pub const CHECK_CODE: &str = "xcheck";

/// A sentence's clauses are compared with each other, so a run-on one is read in pieces of about this size.
const LONGEST: usize = 600;
/// A quotation or a link that does not close within this many bytes is plain text.
const LONGEST_SPAN: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct Plain {
    /// In lower case, with code and quotations replaced by a stand-in, and result marks spelt out.
    pub text: String,
    /// As it was written.
    pub source: String,
    /// Each piece of inline code, by the offset of its stand-in.
    pub codes: Vec<(usize, String)>,
}

/// The whole line as one piece.
pub fn plain(line: &str) -> String {
    split(line, false).into_iter().map(|piece| piece.text).collect::<Vec<_>>().join(" ")
}

pub fn split(line: &str, at_full_stops: bool) -> Vec<Plain> {
    let mut pieces = Vec::new();
    let mut open = Plain::default();
    let mut start = 0;
    let mut rest = line;
    // A mark that nothing closes is not tried again, or a run of them would take quadratic time.
    let mut unclosed = Vec::new();
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let starts_word = !open.text.ends_with(char::is_alphanumeric);
        let near = &rest[..rest.floor_char_boundary(LONGEST_SPAN)];
        let span = match c {
            _ if unclosed.contains(&c) => None,
            '`' => Some(near.trim_start_matches('`').split_once('`')),
            '"' | '“' if starts_word => Some(near.split_once(['"', '”'])),
            '「' => Some(near.split_once('」')),
            '\'' | '‘' if starts_word => Some(closing_quote(near)),
            '~' if near.starts_with('~') => Some(near[1..].split_once("~~")),
            ']' if near.starts_with('(') => Some(near.split_once(')')),
            _ => None,
        };
        match span {
            Some(Some((inside, after))) => {
                rest = &rest[near.len() - after.len()..];
                match c {
                    '`' => {
                        rest = rest.trim_start_matches('`');
                        open.codes.push((open.text.len(), inside.trim().to_owned()));
                        open.text.push_str(stand_in(inside));
                    }
                    // A link reads as its label.
                    ']' => {}
                    _ => open.text.push_str(CODE),
                }
                continue;
            }
            Some(None) if !matches!(c, '\'' | '‘') => unclosed.push(c),
            _ => {}
        }
        let is_break = c.is_whitespace() && at_full_stops && ends_a_sentence(&open.text);
        match c {
            '*' | '[' | '\u{fe0f}' => {}
            '’' => open.text.push('\''),
            '…' => open.text.push_str("..."),
            '✅' | '✓' | '✔' | '🟢' => open.text.push_str(" xtick "),
            '❌' | '✗' | '✘' | '🔴' => open.text.push_str(" xcross "),
            c if c.is_whitespace() => open.text.extend((!open.text.is_empty()).then_some(' ')),
            c => open.text.push(c.to_ascii_lowercase()),
        }
        if is_break || open.text.len() > LONGEST && (c.is_whitespace() || open.text.len() > 2 * LONGEST) {
            let end = line.len() - rest.len();
            pieces.push(finish(std::mem::take(&mut open), &line[start..end]));
            start = end;
        }
    }
    pieces.push(finish(open, &line[start..]));
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

fn finish(mut piece: Plain, source: &str) -> Plain {
    piece.text.truncate(piece.text.trim_end().len());
    piece.source = source.trim().to_owned();
    piece
}

fn ends_a_sentence(text: &str) -> bool {
    text.ends_with(['.', '!', '?', '。', '？']) && !["e.g.", "i.e.", " vs.", " cf."].iter().any(|it| text.ends_with(it))
}

/// An apostrophe inside an English word closes nothing.
fn closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut marks = text.match_indices(['\'', '’']).take(4).map(|(at, mark)| (&text[..at], &text[at + mark.len()..]));
    marks.find(|(_, after)| !after.starts_with(|c: char| c.is_ascii_alphabetic()))
}

fn stand_in(code: &str) -> &str {
    let mut words = code.split([' ', ',']);
    if words.next().is_some_and(|first| first.parse::<u32>().is_ok()) && words.any(words! {passed failed}) {
        return code;
    }
    let code = code.to_ascii_lowercase();
    let marks = ["test", "spec", "check", "lint", "build", "tsc", "mypy", "clippy", "ruff", "jest", "tox", "mocha"];
    if marks.iter().any(|mark| code.contains(mark)) { CHECK_CODE } else { CODE }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_keeps_its_source_and_its_code() {
        let pieces = split("**Done.** See [a.py](src/a.py), e.g. `f(x). y` in \"one. two\". Next", true);
        let texts: Vec<&str> = pieces.iter().map(|piece| piece.text.as_str()).collect();
        assert_eq!(texts, ["done.", "see a.py, e.g. xcode in xcode.", "next"]);
        assert_eq!(pieces[0].source, "**Done.**");
        assert_eq!(pieces[1].codes, [(15, "f(x). y".to_owned())]);
    }

    #[test]
    fn a_long_run_of_unclosed_marks_stays_text() {
        for mark in ["`", "“", "「"] {
            let run = mark.repeat(300_000);
            assert!(plain(&run).replace(' ', "") == run, "{mark}");
        }
    }
}
