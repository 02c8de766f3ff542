//! Markdown as a flat list of headings and lines.
//!
//! The parser decides the structure, but the text is cut from the source: rendering would eat the `*`, `_` and `\`
//! of a command or a test's name.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Heading(usize),
    /// The first line of a paragraph.
    Start,
    /// The first line of a list item, and how many lists it is in.
    Item(usize),
    /// A later line of either.
    Wrapped {
        indented: bool,
    },
    /// A whole fenced block.
    Code,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub number: usize,
    pub shape: Shape,
    pub text: String,
    /// It starts with `>`.
    pub is_quoted: bool,
    /// `None` unless it is an item with a box to tick.
    pub is_ticked: Option<bool>,
}

/// A fence or a comment that is never closed.
#[derive(Clone, Debug)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

struct Flattener<'a> {
    source: &'a str,
    line_ends: Vec<usize>,
    lines: Vec<Line>,
    problems: Vec<Problem>,
    shape: Shape,
    lists: usize,
    /// The part of the source that the line being gathered spans so far.
    span: Option<Range<usize>>,
    comments: Vec<Range<usize>>,
    /// The column at which the block's first line starts.
    column: usize,
    is_ticked: Option<bool>,
}

impl Line {
    fn new(number: usize, shape: Shape, text: &str) -> Self {
        Self { number, shape, text: text.trim().to_owned(), is_quoted: text.starts_with('>'), is_ticked: None }
    }
}

/// The lines of any text, however it was saved.
pub fn lines(text: &str) -> Vec<Line> {
    flatten(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n")).0
}

/// `source` has LF line ends.
pub fn flatten(source: &str) -> (Vec<Line>, Vec<Problem>) {
    let line_ends = source.match_indices('\n').map(|(at, _)| at).collect();
    let (lines, problems, comments) = Default::default();
    let mut it = Flattener {
        source,
        line_ends,
        lines,
        problems,
        shape: Shape::Start,
        lists: 0,
        span: None,
        comments,
        column: 0,
        is_ticked: None,
    };
    let mut events = Parser::new_ext(source, Options::ENABLE_TASKLISTS).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                it.begin(Shape::Start);
                let body = events.by_ref().map_while(|(event, _)| {
                    if let Event::Text(text) = event { Some(text.into_string()) } else { None }
                });
                let body: String = body.collect();
                match kind {
                    CodeBlockKind::Fenced(_) => it.fenced(range, &body),
                    CodeBlockKind::Indented => it.plain(range.start, &body),
                }
            }
            Event::Start(Tag::HtmlBlock) => {
                it.begin(Shape::Start);
                events.by_ref().find(|(event, _)| matches!(event, Event::End(TagEnd::HtmlBlock)));
                it.html(range);
            }
            Event::Start(Tag::Heading { level, .. }) => it.begin(Shape::Heading(level as usize)),
            Event::Start(Tag::List(_)) => {
                it.begin(Shape::Start);
                it.lists += 1;
            }
            Event::End(TagEnd::List(_)) => it.lists -= 1,
            Event::Start(Tag::Item) => it.begin(Shape::Item(it.lists)),
            Event::Start(Tag::Paragraph) if it.span.is_none() && matches!(it.shape, Shape::Item(_)) => {}
            Event::Start(Tag::Paragraph | Tag::BlockQuote(_))
            | Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::BlockQuote(_))
            | Event::Rule => it.begin(Shape::Start),
            Event::SoftBreak | Event::HardBreak => {
                // A backslash that ends a line is a hard break here, and goes on with the command in a shell.
                it.extend(range.start..range.start + usize::from(source[range.start..].starts_with('\\')));
                it.begin(Shape::Wrapped { indented: false });
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => it.comments.push(range),
            Event::TaskListMarker(is_ticked) => it.is_ticked = Some(is_ticked),
            Event::Start(_) => it.extend(range.start..range.start),
            Event::End(_) => it.extend(range.end..range.end),
            _ => it.extend(range),
        }
    }
    (it.lines, it.problems)
}

impl Flattener<'_> {
    fn number(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn extend(&mut self, range: Range<usize>) {
        self.span = Some(self.span.as_ref().map_or(range.start, |span| span.start)..range.end);
    }

    /// Ends the line being gathered.
    fn begin(&mut self, next: Shape) {
        let mut shape = std::mem::replace(&mut self.shape, next);
        let comments = std::mem::take(&mut self.comments);
        let Some(span) = self.span.take() else { return };
        let mut text = self.source[span.clone()].to_owned();
        for comment in comments.iter().rev().filter(|comment| comment.start >= span.start && comment.end <= span.end) {
            text.replace_range(comment.start - span.start..comment.end - span.start, "");
        }
        let column = span.start - self.source[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let is_quoted = self.source[span.start - column..span.start].contains('>');
        let is_ticked = self.is_ticked.take();
        match &mut shape {
            Shape::Wrapped { indented } => *indented = column > self.column,
            Shape::Item(_) => self.column = column.saturating_sub(1),
            _ => self.column = column,
        }
        // A code span may be wrapped too.
        let text = text.lines().map(|line| line.trim().trim_end_matches(" \\")).collect::<Vec<_>>().join(" ");
        let text = if self.source[span.clone()].ends_with(" \\") { text + " \\" } else { text };
        self.lines.push(Line { number: self.number(span.start), shape, text, is_quoted, is_ticked });
    }

    fn fenced(&mut self, range: Range<usize>, body: &str) {
        let (block, number) = (self.source[range.clone()].trim(), self.number(range.start));
        if !(block.contains('\n') && (block.ends_with("```") || block.ends_with("~~~"))) {
            self.problems.push(Problem { line: number, message: "this code fence is never closed".into() });
        }
        self.lines.push(Line::new(number, Shape::Code, body));
    }

    /// People indent lines, or put them next to a tag, without meaning to take them out of the draft.
    fn plain(&mut self, start: usize, text: &str) {
        let (first, mut column) = (self.number(start), None);
        for (index, line) in text.lines().enumerate() {
            let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
            let hashes = text.bytes().take_while(|&byte| byte == b'#').count();
            let (shape, text) = match (text.strip_prefix("- ").or(text.strip_prefix("* ")), column) {
                _ if text.is_empty() => {
                    column = None;
                    continue;
                }
                _ if hashes > 0 && text[hashes..].starts_with(' ') => (Shape::Heading(hashes), &text[hashes..]),
                (Some(item), _) => (Shape::Item(1 + indent / 2), item),
                (None, Some(column)) => (Shape::Wrapped { indented: indent > column }, text),
                (None, None) => (Shape::Start, text),
            };
            column.get_or_insert(indent);
            self.lines.push(Line::new(first + index, shape, text));
        }
    }

    fn html(&mut self, range: Range<usize>) {
        let mut text = self.source[range.clone()].to_owned();
        while let Some(open) = text.find("<!--") {
            let Some(length) = text[open..].find("-->") else {
                let line = self.number(range.start) + text[..open].matches('\n').count();
                return self.problems.push(Problem { line, message: "this comment is never closed".into() });
            };
            let line_ends = "\n".repeat(text[open..open + length].matches('\n').count());
            text.replace_range(open..open + length + 3, &line_ends);
        }
        self.plain(range.start, &text);
    }
}
