//! Telling a change of comments and layout from a change of code.

use super::code::string_content;
use super::syntax::{Language, Node, Tree};
use std::borrow::Cow;

/// Comments that start so are read by a compiler, a checker, a bundler or a runner.
const DIRECTIVES: [&str; 30] = [
    "type:",
    "noqa",
    "pragma",
    "pyright:",
    "mypy:",
    "pylint:",
    "ruff:",
    "cython:",
    "-*-",
    "coding:",
    "coding=",
    "go:",
    "+build",
    "export ",
    "nolint",
    "@ts-",
    "<reference",
    "eslint",
    "@jest-",
    "@vitest-",
    "@jsx",
    "@flow",
    "webpack",
    "@vite-",
    "istanbul ",
    "c8 ",
    "v8 ",
    "@__pure__",
    "__pure__",
    "sourcemappingurl",
];

/// Whether two versions of a file differ only in comments and layout. Directives and doc tests are code.
pub fn same_code(path: &str, old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let (old, new) = (old.trim_start_matches('\u{feff}'), new.trim_start_matches('\u{feff}'));
    if path.ends_with(".toml") {
        let read = |text: &str| text.parse::<toml::Table>().ok();
        return read(old).is_some_and(|old| Some(old) == read(new));
    }
    if path.ends_with(".json") {
        let read = |text| serde_json::from_str::<serde_json::Value>(text).ok().map(|value| value.to_string());
        return read(old).is_some_and(|old| Some(old) == read(new));
    }
    let Some(old) = Tree::parse(path, old) else { return false };
    Tree::parse(path, new).is_some_and(|new| outline(&old) == outline(&new))
}

/// Every node that means something, with its depth, so that indentation and grouping count.
fn outline<'t>(tree: &'t Tree) -> Vec<(usize, Cow<'t, str>)> {
    let is_cgo = tree.language == Language::Go && tree.source.contains("import \"C\"");
    let is_whole = |node: Node| node.is_comment() || node.is_docstring() || node.is_string();
    let (mut parts, mut open): (Vec<(usize, Cow<str>)>, Vec<Node>) = Default::default();
    let mut reading = Reading::default();
    for node in tree.root().descendants_outside(is_whole) {
        while open.last().is_some_and(|outer| !outer.contains(node)) {
            open.pop();
        }
        let part = if node.is_comment() {
            parts.extend((is_cgo || reading.is_code(node)).then(|| (0, without_cr(node.text().trim()))));
            continue;
        } else if node.is_docstring() {
            // A module's docstring is often its command's help.
            if !node.text().contains(">>>") && !tree.source.contains("__doc__") {
                continue;
            }
            without_cr(node.text())
        } else if node.is_string() {
            string(node)
        } else if node.kind() == "jsx_text" {
            node.text()
                .lines()
                .map(|line| if node.text().contains('\n') { line.trim() } else { line })
                .filter(|line| !line.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
                .into()
        } else if is_layout(node) {
            continue;
        } else if node.is_leaf() && node.parent().is_some() {
            node.text().into()
        } else {
            open.push(node);
            node.kind().into()
        };
        reading = Reading::default();
        parts.push((open.len(), part));
    }
    parts
}

fn without_cr(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

fn string(node: Node<'_>) -> Cow<'_, str> {
    let either_quote = matches!(node.language(), Language::Python | Language::JavaScript) && node.kind() == "string";
    if !either_quote {
        return without_cr(node.text());
    }
    let prefix = node.text().split(['"', '\'']).next().unwrap_or("");
    format!("{}\"{}", prefix.to_lowercase(), without_cr(string_content(node))).into()
}

/// Parentheses that only group, trailing commas, and optional semicolons.
fn is_layout(node: Node) -> bool {
    let groups = |node: Node| node.kind() == "parenthesized_expression" && !node.text().contains("?.");
    let Some(parent) = node.parent() else { return false };
    match node.kind() {
        "(" | ")" => groups(parent) || parent.kind() == "import_from_statement",
        ";" => node.language() != Language::Rust && !parent.kind().starts_with("for"),
        "," => {
            let matters = matches!(parent.kind(), "subscript" | "token_tree" | "token_tree_pattern" | "tuple_pattern");
            let follows_item = node.earlier().find(|before| !before.is_comment()).is_some_and(Node::is_named);
            !matters && follows_item
        }
        _ => groups(node),
    }
}

/// Where a run of comments stands.
#[derive(Default)]
struct Reading {
    /// In a Rust doc comment's fenced block, a Go example's output or a script's inline metadata.
    in_block: bool,
}

impl Reading {
    fn is_code(&mut self, comment: Node) -> bool {
        let text = comment.text();
        let words = text.trim_start_matches(['#', '/', '*', '!', ' ', '\t']).to_lowercase();
        let was_in_block = self.in_block;
        match comment.language() {
            Language::Rust if ["///", "//!", "/**", "/*!"].iter().any(|start| text.starts_with(start)) => {
                let fences = text.matches("```").count() + text.matches("~~~").count();
                self.in_block ^= fences % 2 == 1;
                let is_indented = text.get(3..).is_some_and(|rest| rest.starts_with("     "));
                return was_in_block || fences > 0 || is_indented;
            }
            Language::Rust | Language::Jvm => return false,
            Language::Go => self.in_block |= words.starts_with("output:") || words.starts_with("unordered output:"),
            Language::Python => self.in_block ^= text.starts_with("# ///"),
            Language::JavaScript
                if text.starts_with("/*")
                    && ["@jest-environment", "@vitest-environment", "@jsx"].iter().any(|tag| text.contains(tag)) =>
            {
                return true;
            }
            _ => {}
        }
        let is_directive = |directive: &&str| {
            words.starts_with(directive) && (*directive != "export " || text.starts_with("//export"))
        };
        was_in_block || self.in_block || text.starts_with("#!") || DIRECTIVES.iter().any(is_directive)
    }
}
