//! The lines of a source file that hold code which can run.

use super::inline::is_for_tests;
use super::scope::assignment;
use super::syntax::{Node, Tree};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeLine {
    /// The line on which its statement starts, which is the only one that some coverage tools count.
    pub statement: usize,
    /// The nearest function around it that has a name.
    pub function: Option<String>,
}

/// By one-based line. Comments, imports, types, lone brackets and inline tests are left out. `None` as for `read`.
pub fn code_lines(path: &str, source: &str) -> Option<BTreeMap<usize, CodeLine>> {
    let tree = Tree::parse(path, source)?;
    let mut lines = BTreeMap::new();
    let nodes = tree.root().descendants_outside(|node| never_runs(node) || node.is_string());
    for node in nodes.filter(|node| !never_runs(*node) && is_token(*node)) {
        lines.entry(node.line()).or_insert_with(|| CodeLine {
            statement: std::iter::once(node)
                .chain(node.ancestors())
                .find(|up| is_statement(*up))
                .unwrap_or(node)
                .line(),
            function: node.ancestors().filter(|up| up.is_function()).find_map(function_name).map(Into::into),
        });
    }
    // In `const f = () => 1` the function starts after the line's first token.
    let functions = tree.root().descendants_outside(never_runs).filter(|node| node.is_function());
    for function in functions {
        if let Some(line) = lines.get_mut(&function.line()).filter(|line| line.function.is_none()) {
            line.function = function_name(function).map(Into::into);
        }
    }
    Some(lines)
}

fn is_token(node: Node) -> bool {
    let is_word = || node.text().contains(char::is_alphanumeric) && !matches!(node.text(), "else" | "export" | "pub");
    node.is_string() || node.is_leaf() && is_word()
}

fn is_statement(node: Node) -> bool {
    node.parent().is_some_and(|parent| parent.is_block() || parent.parent().is_none())
}

fn never_runs(node: Node) -> bool {
    const DECLARATIONS: [&str; 12] = [
        "type_alias_declaration",
        "interface_declaration",
        "ambient_declaration",
        "type_declaration",
        "package_clause",
        "package_declaration",
        "use_declaration",
        "attribute_item",
        "inner_attribute_item",
        "struct_item",
        "enum_item",
        "type_item",
    ];
    let kind = node.kind();
    node.is_comment()
        || node.is_docstring()
        || kind.contains("import")
        || DECLARATIONS.contains(&kind)
        || kind == "export_statement" && node.field("source").is_some()
        || kind == "mod_item" && node.field("body").is_none()
        || is_for_tests(node)
}

fn function_name<'t>(function: Node<'t>) -> Option<&'t str> {
    let parent = function.parent()?;
    let assigned = || assignment(parent).map(|(target, _)| target.field("property").unwrap_or(target));
    let name = function.field("name").or_else(assigned).or_else(|| parent.field("key"))?;
    name.is_leaf().then(|| name.text())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(path: &str, source: &str) -> String {
        let line = |(number, line): (usize, CodeLine)| {
            format!("{number}@{}:{}", line.statement, line.function.unwrap_or_default())
        };
        code_lines(path, source).unwrap().into_iter().map(line).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_line_of_code_knows_its_statement_and_function() {
        let python = "import os\n\ndef area(r):\n    \"\"\"Doc.\"\"\"\n    # why\n    return max(\n        r,\n    )\n";
        assert_eq!(shown("a.py", python), "3@3:area 6@6:area 7@6:area");
        assert_eq!(shown("a.js", "// c\nexports.half = (n) => n / 2;\n"), "2@2:half");
        assert_eq!(shown("a.ts", "export type A = { a: 1 };\nexport interface B {\n  b: A;\n}\n"), "");
        let rust = "use a::b;\nfn one() -> u8 {\n    1\n}\n#[cfg(test)]\nmod tests {\n    fn two() {}\n}\n";
        assert_eq!(shown("a.rs", rust), "2@2:one 3@3:one");
    }
}
