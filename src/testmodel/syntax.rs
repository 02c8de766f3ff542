//! The only module that knows tree-sitter. A tree is copied into a flat list in source order, so that a node's
//! descendants are a slice and most questions need no recursion.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

/// Deeper trees are "unknown", which bounds every recursive walk.
const MAX_DEPTH: usize = 250;
/// Larger files are generated, and would cost a hook too much.
pub const MAX_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    /// Also TypeScript and JSX.
    JavaScript,
    Rust,
    Go,
    Java,
}

struct Grammar {
    language: Language,
    extensions: &'static [&'static str],
    load: fn() -> tree_sitter::Language,
}

const GRAMMARS: [Grammar; 7] = [
    Grammar { language: Language::Python, extensions: &["py", "pyi"], load: || tree_sitter_python::LANGUAGE.into() },
    Grammar {
        language: Language::JavaScript,
        extensions: &["js", "jsx", "mjs", "cjs"],
        load: || tree_sitter_javascript::LANGUAGE.into(),
    },
    Grammar {
        language: Language::JavaScript,
        extensions: &["ts", "mts", "cts"],
        load: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    },
    Grammar {
        language: Language::JavaScript,
        extensions: &["tsx"],
        load: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    },
    Grammar { language: Language::Rust, extensions: &["rs"], load: || tree_sitter_rust::LANGUAGE.into() },
    Grammar { language: Language::Go, extensions: &["go"], load: || tree_sitter_go::LANGUAGE.into() },
    Grammar { language: Language::Java, extensions: &["java"], load: || tree_sitter_java::LANGUAGE.into() },
];

fn grammar_of(path: &str) -> Option<usize> {
    let extension = path.rsplit_once('.')?.1;
    GRAMMARS.iter().position(|grammar| grammar.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)))
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        grammar_of(path).map(|index| GRAMMARS[index].language)
    }
}

/// A grammar's names for its kinds and fields, by id.
struct Names {
    kinds: Vec<Kind>,
    fields: Vec<String>,
}

/// The questions that are asked of every node are answered once for its kind.
struct Kind {
    name: String,
    is_named: bool,
    is_comment: bool,
    is_string: bool,
    is_function: bool,
}

impl Kind {
    fn new(name: &str, is_named: bool) -> Self {
        Self {
            name: name.into(),
            is_named,
            is_comment: one_of!(name => comment line_comment block_comment line_continuation),
            is_string: is_named
                && one_of!(name => string template_string regex string_literal raw_string_literal
                    interpreted_string_literal char_literal character_literal rune_literal),
            is_function: is_named
                && one_of!(name => function_definition lambda function_declaration function_expression
                    generator_function generator_function_declaration arrow_function method_definition function_item
                    closure_expression func_literal method_declaration lambda_expression),
        }
    }
}

fn names(index: usize, grammar: &tree_sitter::Language) -> &'static Names {
    static NAMES: [OnceLock<Names>; GRAMMARS.len()] = [const { OnceLock::new() }; GRAMMARS.len()];
    NAMES[index].get_or_init(|| Names {
        kinds: (0..grammar.node_kind_count() as u16)
            .map(|id| Kind::new(grammar.node_kind_for_id(id).unwrap_or(""), grammar.node_kind_is_named(id)))
            .collect(),
        fields: (0..=grammar.field_count() as u16)
            .map(|id| grammar.field_name_for_id(id).unwrap_or("").into())
            .collect(),
    })
}

struct Entry {
    kind: &'static Kind,
    field: &'static String,
    bytes: Range<u32>,
    line: u32,
    parent: u32,
    /// The index just past its last descendant.
    after: u32,
}

pub struct Tree<'s> {
    pub language: Language,
    pub source: &'s str,
    entries: Vec<Entry>,
}

impl<'s> Tree<'s> {
    /// `None`: another language, a syntax error, or a file too large or too deep.
    pub fn parse(path: &str, source: &'s str) -> Option<Self> {
        let index = grammar_of(path).filter(|_| source.len() <= MAX_BYTES)?;
        let grammar = (GRAMMARS[index].load)();
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar).ok()?;
        // Recovering from errors is the slow part of parsing, and its result would be thrown away.
        let mut give_up = |state: &tree_sitter::ParseState| match state.has_error() {
            true => std::ops::ControlFlow::Break(()),
            false => std::ops::ControlFlow::Continue(()),
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut give_up);
        let mut rest = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
        let earlier = LAST_PARSED.take().filter(|last| last.grammar == index).and_then(|last| last.edited_into(source));
        let parsed = parser.parse_with_options(&mut rest, earlier.as_ref(), Some(options))?;
        let entries = flatten(&parsed, names(index, &grammar))?;
        LAST_PARSED.set(Some(Parsed { grammar: index, source: source.as_bytes().to_vec(), tree: parsed }));
        Some(Self { language: GRAMMARS[index].language, source, entries })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

thread_local! {
    /// Two versions of a file are nearly always parsed in turn, and the second can reuse most of the first.
    static LAST_PARSED: Cell<Option<Parsed>> = const { Cell::new(None) };
}

struct Parsed {
    grammar: usize,
    source: Vec<u8>,
    tree: tree_sitter::Tree,
}

impl Parsed {
    /// Its tree, told of the one edit that gives `source`, if that leaves most of the text alone.
    fn edited_into(mut self, source: &str) -> Option<tree_sitter::Tree> {
        let (old, new) = (&self.source[..], source.as_bytes());
        let start = source.floor_char_boundary(old.iter().zip(new).take_while(|(a, b)| a == b).count());
        let same_tail = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let new_end = source.ceil_char_boundary(new.len() - same_tail);
        let old_end = old.len() - (new.len() - new_end);
        let point = |text: &[u8]| tree_sitter::Point {
            row: memchr::memchr_iter(b'\n', text).count(),
            column: text.len() - memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1),
        };
        (2 * (new_end - start) < new.len()).then(|| {
            self.tree.edit(&tree_sitter::InputEdit {
                start_byte: start,
                old_end_byte: old_end,
                new_end_byte: new_end,
                start_position: point(&new[..start]),
                old_end_position: point(&old[..old_end]),
                new_end_position: point(&new[..new_end]),
            });
            self.tree
        })
    }
}

fn flatten(parsed: &tree_sitter::Tree, names: &'static Names) -> Option<Vec<Entry>> {
    if parsed.root_node().has_error() {
        return None;
    }
    let mut entries: Vec<Entry> = Vec::with_capacity(parsed.root_node().descendant_count());
    let (mut cursor, mut open) = (parsed.walk(), Vec::new());
    loop {
        let (node, index) = (cursor.node(), entries.len() as u32);
        entries.push(Entry {
            kind: names.kinds.get(usize::from(node.kind_id()))?,
            field: names.fields.get(cursor.field_id().map_or(0, |id| usize::from(id.get())))?,
            bytes: node.start_byte() as u32..node.end_byte() as u32,
            line: node.start_position().row as u32 + 1,
            parent: open.last().copied().unwrap_or(0),
            after: index + 1,
        });
        if node.child_count() > 0 && cursor.goto_first_child() {
            open.push(index);
            if open.len() > MAX_DEPTH {
                return None;
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(closed) = open.pop() else { return Some(entries) };
            entries[closed as usize].after = entries.len() as u32;
            cursor.goto_parent();
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn language(self) -> Language {
        self.tree.language
    }

    pub fn kind(self) -> &'static str {
        &self.entry().kind.name
    }

    /// The field of its parent that it fills, or an empty string.
    pub fn role(self) -> &'static str {
        self.entry().field
    }

    pub fn is_named(self) -> bool {
        self.entry().kind.is_named
    }

    pub fn is_leaf(self) -> bool {
        self.entry().after == self.index + 1
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.start as usize..self.entry().bytes.end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.source.get(self.bytes()).unwrap_or("")
    }

    /// One-based.
    pub fn line(self) -> usize {
        self.entry().line as usize
    }

    pub fn last_line(self) -> usize {
        self.line() + self.text().trim_end().matches('\n').count()
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.entry().parent))
    }

    /// Innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.entry().after).contains(&other.index)
    }

    /// Punctuation and comments included.
    pub fn all_children(self) -> impl Iterator<Item = Self> {
        let end = self.entry().after;
        let inside = move |index: u32| (index < end).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.entry().after))
    }

    /// Without punctuation and comments.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.all_children().filter(|child| child.is_named() && !child.is_comment())
    }

    pub fn field(self, role: &str) -> Option<Self> {
        self.all_children().find(|child| child.role() == role)
    }

    pub fn field_text(self, role: &str) -> &'t str {
        self.field(role).map_or("", Self::text)
    }

    pub fn child_of_kind(self, kind: &str) -> Option<Self> {
        self.all_children().find(|child| child.kind() == kind)
    }

    /// The siblings before it, nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        let previous = |node: &Self| {
            let before = node.at(node.index.checked_sub(1)?);
            let mut line =
                std::iter::once(before).chain(before.ancestors()).take_while(|up| Some(*up) != node.parent());
            line.find(|candidate| candidate.parent() == node.parent())
        };
        std::iter::successors(previous(&self), previous)
    }

    /// Itself and everything under it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().after).map(move |index| self.at(index))
    }

    /// The same, without going into the nodes that `closed` picks.
    pub fn descendants_outside(self, closed: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let end = self.entry().after;
        std::iter::successors(Some(self), move |&node| {
            let next = if closed(node) { node.entry().after } else { node.index + 1 };
            (next < end).then(|| self.at(next))
        })
    }

    pub fn is_comment(self) -> bool {
        self.entry().kind.is_comment
    }

    pub fn is_string(self) -> bool {
        self.entry().kind.is_string
    }

    pub fn is_function(self) -> bool {
        self.entry().kind.is_function
    }

    pub fn is_block(self) -> bool {
        matches!(self.kind(), "block" | "statement_block" | "statement_list")
    }

    /// A string that stands alone as a Python statement.
    pub fn is_docstring(self) -> bool {
        self.language() == Language::Python
            && self.kind() == "expression_statement"
            && self
                .all_children()
                .all(|child| child.kind() == "string" && child.child_of_kind("interpolation").is_none())
    }
}
