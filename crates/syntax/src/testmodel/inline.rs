//! Tests that live in the file that they test: Rust's `#[cfg(test)]` and Vitest's `import.meta.vitest`.

use super::code::Code;
use super::syntax::{Language, Node, Tree};
use std::ops::Range;

/// A Rust item's outer attributes, nearest first.
pub(super) fn attributes(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    item.earlier().filter(|node| !node.is_comment()).take_while(|node| node.kind() == "attribute_item")
}

/// `test` for `#[tokio::test(..)]`.
pub(super) fn attribute_name(attribute: Node<'_>) -> &str {
    let path = attribute.child_of_kind("attribute").and_then(|inner| inner.children().next());
    path.and_then(|path| path.text().rsplit("::").next()).unwrap_or("")
}

pub(super) fn is_test_attribute(attribute: Node) -> bool {
    match attribute_name(attribute) {
        // `#[cfg_attr(not(target_arch = "wasm32"), test)]`
        "cfg_attr" => Code::of(attribute).essence().filter(|token| *token != "]").skip(4).last() == Some("test"),
        name => matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "proptest") || name.ends_with("_test"),
    }
}

/// Whether this very node exists only for tests.
pub(super) fn is_for_tests(node: Node) -> bool {
    match node.language() {
        Language::Rust
            if node.kind().ends_with("_item") || matches!(node.kind(), "use_declaration" | "macro_definition") =>
        {
            let needs_test = |attribute: Node| {
                let code = Code::of(attribute);
                let words: Vec<&str> = code.names().collect();
                matches!(words[..], ["cfg", "test"])
                    || words.starts_with(&["cfg", "all"])
                        && words.windows(2).any(|pair| pair[1] == "test" && pair[0] != "not")
            };
            node.kind() != "attribute_item"
                && attributes(node).any(|attribute| is_test_attribute(attribute) || needs_test(attribute))
        }
        Language::JavaScript => {
            node.kind() == "if_statement" && node.field_text("condition").contains("import.meta.vitest")
        }
        _ => false,
    }
}

/// Each inline test item, with its bytes from its first attribute on.
fn items(root: Node<'_>) -> impl Iterator<Item = (Node<'_>, Range<usize>)> {
    let closed = |node: Node| node.is_function() || is_for_tests(node);
    root.descendants_outside(closed).filter(|node| is_for_tests(*node)).map(|item| {
        let start = attributes(item).last().unwrap_or(item).bytes().start;
        (item, start..item.bytes().end)
    })
}

/// The modules and `impl` blocks around a node.
fn address(node: Node<'_>) -> Vec<&str> {
    let owners = node.ancestors().filter(|up| matches!(up.kind(), "mod_item" | "impl_item"));
    owners.map(|owner| owner.field("name").or_else(|| owner.field("type")).map_or("", Node::text)).collect()
}

/// The old version of a source file with the inline tests of the new one in place of its own, if the new has any.
pub fn graft_inline_tests(path: &str, old: &str, new: &str) -> Option<String> {
    let new_tree = Tree::parse(path, new)?;
    let grafts: Vec<_> = items(new_tree.root()).collect();
    let old_tree = Tree::parse(path, old).filter(|_| !grafts.is_empty())?;
    let mut edits: Vec<(Range<usize>, String)> =
        items(old_tree.root()).map(|(_, bytes)| (bytes, String::new())).collect();
    for (item, bytes) in grafts {
        // Tests of a module that the old version lacks go to the end, where they fail to compile, as they should.
        let mut bodies =
            old_tree.root().descendants_outside(is_for_tests).filter(|node| node.kind() == "declaration_list");
        let at = bodies.find(|body| address(*body) == address(item)).map_or(old.len(), |body| body.bytes().end - 1);
        edits.push((at..at, format!("\n{}\n", &new[bytes])));
    }
    edits.sort_by_key(|(bytes, _)| bytes.start);
    let (mut grafted, mut copied) = (String::new(), 0);
    for (bytes, text) in edits {
        grafted.push_str(old.get(copied..bytes.start)?);
        grafted.push_str(&text);
        copied = bytes.end;
    }
    Some(grafted + &old[copied..])
}
