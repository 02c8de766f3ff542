//! The sentences that a writer says in their own voice: no code blocks, no quotations, no mark-up.

use super::inline::{self, Plain};
use crate::markdown::{self, Line, Shape};
use std::rc::Rc;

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
    /// In lower case, with its closing punctuation. Inline code and quotations are replaced by a stand-in.
    pub text: String,
    /// As it was written.
    pub source: String,
    pub form: Form,
    /// In the same form as `text`: the heading above it, and for an item the line and the items that lead into it.
    pub lead_in: Rc<str>,
    /// It stands under a heading such as "Root cause", so it tells of how things were.
    pub background: bool,
    codes: Vec<(usize, String)>,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.trim_end_matches([')', '!', ' ']).ends_with(['?', '？'])
    }

    pub fn is_korean(&self) -> bool {
        self.text.chars().any(is_hangul)
    }

    /// It belongs to a plan, a list of options or instructions, so it tells of nothing that has happened.
    pub fn is_planned(&self) -> bool {
        const KOREAN: [&str; 9] = ["계획", "다음 단계", "할 일", "기준", "방법", "제안", "예정", "예시", "조건"];
        if self.form == Form::Ticked || self.text.contains("xtick") {
            return false;
        }
        self.form == Form::Unticked
            || KOREAN.iter().any(|word| self.lead_in.contains(word))
            || self.is_led_in_by(words! {
                plan plans step steps next todo "to-do" criteria option options ways approaches should will would could
                ll sure ensure expected expect goal goals requirements proposal proposed recommend recommended
                recommendation suggest suggested suggestion "follow-up" "follow-ups" example if once when need needs
                must merging how
            })
    }

    pub(super) fn is_led_in_by(&self, class: fn(&str) -> bool) -> bool {
        self.lead_in.split(|c: char| !c.is_alphanumeric() && c != '-').any(class)
    }

    /// The inline code that a part of `text` stands for.
    pub(super) fn code_in(&self, part: &str) -> Option<&str> {
        let start = (part.as_ptr() as usize).checked_sub(self.text.as_ptr() as usize)?;
        let found = self.codes.iter().find(|(at, _)| (start..start + part.len()).contains(at));
        found.map(|(_, code)| code.as_str())
    }
}

pub fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

/// The lines outside code blocks and block quotes.
pub fn own_lines(text: &str) -> impl Iterator<Item = Line> + use<> {
    markdown::lines(text).into_iter().filter(|line| line.shape != Shape::Code && !line.is_quoted)
}

pub fn sentences(text: &str) -> Vec<Sentence> {
    let mut reader = Reader::default();
    own_lines(text).for_each(|line| reader.line(&line));
    reader.flush();
    reader.sentences
}

#[derive(Default)]
struct Reader {
    sentences: Vec<Sentence>,
    /// The paragraph or item being gathered from wrapped lines, with how many lists it is in.
    open: Option<(Form, usize, String)>,
    heading: String,
    /// The last sentence of the paragraph above, and of each enclosing item, where it ends in a colon.
    introductions: Vec<String>,
    columns: Vec<String>,
}

impl Reader {
    fn line(&mut self, line: &Line) {
        if line.text.starts_with('|') {
            self.flush();
            return self.row(&line.text);
        }
        self.columns.clear();
        let (form, depth, text) = form_of(line);
        // Agents break lines between statements, and wrap only in mid-sentence.
        let wraps = matches!(line.shape, Shape::Wrapped { .. }) && text.starts_with(char::is_lowercase);
        match &mut self.open {
            Some((.., open)) if wraps && form == Form::Paragraph => open.extend([" ", text]),
            _ => {
                self.flush();
                self.open = Some((form, depth, text.to_owned()));
            }
        }
    }

    /// A row reads as one sentence, without the cells that show how things were.
    fn row(&mut self, line: &str) {
        let cells = line.trim_matches('|').split('|').map(str::trim);
        if self.columns.is_empty() {
            self.columns = cells.map(inline::plain).collect();
            return;
        }
        let kept = cells.zip(&self.columns).filter(|(_, column)| !tells_of_before(column));
        let cells: Vec<String> = kept
            .map(|(cell, column)| if cell.parse::<u32>().is_ok() { format!("{cell} {column}") } else { cell.into() })
            .collect();
        // A column of steps holds steps that were taken.
        let columns: Vec<&str> = self.columns.iter().map(String::as_str).filter(|it| *it != "step").collect();
        let lead_in = format!("{} {}", self.lead_in(1), columns.join(" ")).into();
        for piece in inline::split(&cells.join(": "), false) {
            self.push(Form::Item, piece, &lead_in);
        }
    }

    fn lead_in(&self, depth: usize) -> String {
        let parts = [&self.heading].into_iter().chain(self.introductions.iter().take(depth));
        parts.filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" ")
    }

    fn flush(&mut self) {
        let Some((form, depth, text)) = self.open.take() else { return };
        let pieces = inline::split(&text, true);
        let last = pieces.last().map(|piece| piece.text.clone()).unwrap_or_default();
        if form == Form::Heading {
            self.heading.clone_from(&last);
        }
        let lead_in = self.lead_in(depth).into();
        pieces.into_iter().for_each(|piece| self.push(form, piece, &lead_in));
        self.introductions.resize(depth, String::new());
        self.introductions.push(if last.ends_with(':') && form != Form::Heading { last } else { String::new() });
    }

    fn push(&mut self, form: Form, Plain { text, source, codes }: Plain, lead_in: &Rc<str>) {
        if text.contains(char::is_alphanumeric) {
            let labelled = text.split_once(':').is_some_and(|(label, _)| tells_of_before(label));
            let background = labelled || tells_of_before(&self.heading);
            self.sentences.push(Sentence { text, source, form, lead_in: lead_in.clone(), background, codes });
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

/// Its form, how many lists it is in, and its text. A line in bold is a heading, and `•` is a bullet.
fn form_of(line: &Line) -> (Form, usize, &str) {
    /// Deeper lists than this add nothing to what an item means.
    const DEEPEST: usize = 4;
    let text = line.text.as_str();
    let bold = text.trim_end_matches(':').strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    match (line.shape, line.is_ticked) {
        (Shape::Heading(_), _) => (Form::Heading, 0, text),
        (Shape::Item(depth), Some(true)) => (Form::Ticked, depth.min(DEEPEST), text),
        (Shape::Item(depth), Some(false)) => (Form::Unticked, depth.min(DEEPEST), text),
        (Shape::Item(depth), None) => (Form::Item, depth.min(DEEPEST), text),
        _ if bold.is_some_and(|title| !title.contains(['*', '.', '?', '!'])) => (Form::Heading, 0, text),
        _ => text.strip_prefix("• ").map_or((Form::Paragraph, 0, text), |item| (Form::Item, 1, item)),
    }
}
