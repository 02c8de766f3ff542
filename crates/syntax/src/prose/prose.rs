//! The sentences that a writer says in their own voice: no code blocks, no quotations, no mark-up.

use std::mem;

/// Stands for inline code or quoted words.
pub const CODE: &str = "xcode";
/// Stands for inline code that names a test or runs a check.
pub const CHECK_CODE: &str = "xcheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Paragraph,
    Heading,
    /// A list item or a table row.
    Item,
    Ticked,
    Unticked,
}

#[derive(Clone, Debug)]
pub struct Sentence {
    /// In lower case, with its closing punctuation.
    pub text: String,
    pub form: Form,
    /// It stands under a heading such as "Root cause", so it tells of how things were.
    pub background: bool,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.trim_end_matches([')', '!', ' ']).ends_with(['?', '？'])
    }

    pub fn is_korean(&self) -> bool {
        self.text.chars().any(is_hangul)
    }
}

pub fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

/// How much is read at each end of a text.
const END: usize = 12_000;
/// The same for one sentence. Its clauses are compared with each other, so a run-on one would take quadratic time.
const SENTENCE_END: usize = 500;

/// The two ends of a very long text. What it asks or concludes is there, and reading stays quick.
pub fn ends(text: &str) -> [&str; 2] {
    if text.len() <= 2 * END {
        return [text, ""];
    }
    [&text[..text.floor_char_boundary(END)], &text[text.floor_char_boundary(text.len() - END)..]]
}

/// The lines outside code blocks and block quotes, trimmed. What is left out leaves an empty line.
pub fn own_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut fence: Option<&str> = None;
    text.trim_start_matches('\u{feff}').lines().map(move |line| {
        let line = line.trim();
        let marks = line.len() - line.trim_start_matches(['`', '~']).len();
        match fence {
            Some(opening) if marks == line.len() && line.starts_with(opening) => fence = None,
            Some(_) => {}
            None if marks >= 3 && !line[marks..].contains('`') => fence = Some(&line[..marks]),
            None if line.starts_with('>') => {}
            None => return line,
        }
        ""
    })
}

pub fn sentences(text: &str) -> Vec<Sentence> {
    let mut reader = Reader::default();
    let mut lines: Vec<&str> = own_lines(text).collect();
    let within_end =
        |used: &mut usize, line: &&str| (std::mem::replace(used, *used + line.len() + 1) < END).then_some(());
    let head = lines.iter().scan(0, within_end).count();
    let tail = lines[head..].iter().rev().scan(0, within_end).count();
    lines.drain(head..lines.len() - tail);
    for line in lines {
        reader.line(ends(line)[0]);
    }
    reader.flush();
    for Sentence { text, .. } in reader.sentences.iter_mut().filter(|sentence| sentence.text.len() > 2 * SENTENCE_END) {
        text.replace_range(
            text.floor_char_boundary(SENTENCE_END)..text.floor_char_boundary(text.len() - SENTENCE_END),
            " ",
        );
    }
    reader.sentences
}

#[derive(Default)]
struct Reader {
    sentences: Vec<Sentence>,
    /// The paragraph or item being gathered from wrapped lines.
    open: Option<(Form, String)>,
    background: bool,
    columns: Vec<String>,
}

impl Reader {
    fn line(&mut self, line: &str) {
        if line.starts_with('|') {
            self.flush();
            return self.row(line);
        }
        self.columns.clear();
        let (form, rest) = form_of(line);
        let text = plain(rest);
        let wraps = form == Form::Paragraph && rest.starts_with(char::is_lowercase);
        match &mut self.open {
            Some((_, open)) if wraps => *open = format!("{open} {text}"),
            _ => {
                self.flush();
                if form == Form::Heading {
                    self.background = tells_of_before(&text);
                }
                self.open = Some((form, text)).filter(|_| !line.is_empty());
            }
        }
    }

    /// A row reads as one sentence, without the cells that show how things were.
    fn row(&mut self, line: &str) {
        let cells = line.trim_matches('|').split('|').map(|cell| plain(cell.trim()));
        if self.columns.is_empty() {
            self.columns = cells.collect();
            return;
        }
        let kept = cells.zip(&self.columns).filter(|(_, column)| !tells_of_before(column));
        let cells: Vec<String> = kept
            .map(|(cell, column)| if cell.parse::<u32>().is_ok() { format!("{cell} {column}") } else { cell })
            .collect();
        self.push(Form::Item, &cells.join(": "));
    }

    fn flush(&mut self) {
        let Some((form, text)) = mem::take(&mut self.open) else { return };
        let mut start = 0;
        for (at, mark) in text.match_indices(['.', '!', '?', '。', '？']) {
            let end = at + mark.len();
            let abbreviated = ["e.g", "i.e", " vs", " cf"].iter().any(|short| text[..at].ends_with(short));
            if text[end..].starts_with(' ') && !abbreviated {
                self.push(form, &text[start..end]);
                start = end;
            }
        }
        self.push(form, &text[start..]);
    }

    fn push(&mut self, form: Form, text: &str) {
        if text.contains(char::is_alphanumeric) {
            let labelled = text.split_once(':').is_some_and(|(label, _)| tells_of_before(label));
            self.sentences.push(Sentence { text: text.trim().into(), form, background: self.background || labelled });
        }
    }
}

fn tells_of_before(label: &str) -> bool {
    let label = label.trim_matches(|c: char| !c.is_alphanumeric());
    one_of!(label.strip_prefix("the ").unwrap_or(label) =>
        before "before the fix" "before the change" was previously old original baseline problem bug cause "root cause"
        symptom symptoms background diagnosis reproduction "what was wrong" "what went wrong" "why it failed"
        이전 전 기존 "수정 전" "변경 전" 원인 "근본 원인" "원인 분석" 문제 증상 배경 재현
    )
}

fn form_of(line: &str) -> (Form, &str) {
    if let Some(title) = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' ')) {
        return (Form::Heading, title);
    }
    let bold = line.trim_end_matches(':').strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    if let Some(title) = bold.filter(|title| !title.contains(['*', '.', '?', '!'])) {
        return (Form::Heading, title);
    }
    match list_item(line) {
        Some(item) => match item.split_at_checked(4) {
            Some(("[x] " | "[X] ", rest)) => (Form::Ticked, rest),
            Some(("[ ] ", rest)) => (Form::Unticked, rest),
            _ => (Form::Item, item),
        },
        None => (Form::Paragraph, line),
    }
}

/// The text after a bullet or a number.
pub fn list_item(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    after_number.strip_prefix(marks)?.strip_prefix(' ').map(str::trim_start)
}

/// One line in lower case, with code and quotations replaced by a stand-in, and result marks spelt out.
fn plain(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    // A mark that nothing closes is not tried again, or a run of them would take quadratic time.
    let (mut rest, mut unclosed) = (line, Vec::new());
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let starts_word = !text.ends_with(char::is_alphanumeric);
        let closing = match c {
            _ if unclosed.contains(&c) => None,
            '`' => rest.trim_start_matches('`').split_once('`'),
            '"' | '“' if starts_word => rest.split_once(['"', '”']),
            '「' => rest.split_once('」'),
            '\'' | '‘' if starts_word => closing_quote(rest),
            '~' => rest.strip_prefix('~').and_then(|struck| struck.split_once("~~")),
            _ => None,
        };
        if let Some((inside, after)) = closing {
            text.push_str(if c == '`' { stand_in(inside) } else { CODE });
            rest = after.trim_start_matches('`');
            continue;
        }
        let was_tried = matches!(c, '`' | '「') || starts_word && matches!(c, '"' | '“');
        if was_tried && !unclosed.contains(&c) {
            unclosed.push(c);
        }
        match c {
            '*' | '\u{fe0f}' => {}
            '’' => text.push('\''),
            '…' => text.push_str("..."),
            '✅' | '✓' | '✔' | '🟢' => text.push_str(" xtick "),
            '❌' | '✗' | '✘' | '🔴' => text.push_str(" xcross "),
            c if c.is_whitespace() => text.push(' '),
            c => text.push(c.to_ascii_lowercase()),
        }
    }
    text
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
    #[test]
    fn a_long_run_of_unclosed_marks_stays_text() {
        for mark in ["`", "“", "「"] {
            let run = mark.repeat(300_000);
            assert!(super::plain(&run) == run, "{mark}");
        }
    }
}
