//! The names that a source file defines, to tell when tested code is gone.

use super::calls::parameters;
use super::code::Code;
use super::inline::is_for_tests;
use super::scope::assignment;
use super::syntax::{Node, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The class or type that holds it, or for a parameter its function.
    pub owner: String,
    pub name: String,
    pub is_parameter: bool,
    /// A function's or a type's code, which a rename leaves as it was.
    pub body: Code,
}

/// Functions, types, members, constants and parameters, outside inline tests. `None` as for `read`.
pub fn definitions(path: &str, source: &str) -> Option<Vec<Definition>> {
    let tree = Tree::parse(path, source)?;
    let mut found = Vec::new();
    let nodes = tree.root().descendants_outside(|node| node.is_function() || is_for_tests(node));
    for node in nodes.filter(|node| !node.is_leaf() && !is_for_tests(*node)) {
        let (name, value) = match assignment(node) {
            Some((target, value)) => (target.field("property").unwrap_or(target), value),
            None if node.kind() == "pair" => (node.field("key").unwrap_or(node), node.field("value").unwrap_or(node)),
            None if defines(node) => (node.field("name").unwrap_or(node), node),
            None => continue,
        };
        if !name.is_leaf() {
            continue;
        }
        let holder = node.ancestors().find_map(|up| up.field("name").or_else(|| up.field("type")));
        let (owner, name) = (holder.map_or("", Node::text).to_owned(), name.text().to_owned());
        let function = if name == "__init__" || name == "constructor" { &owner } else { &name };
        found.extend(parameters(value).into_iter().map(|parameter| Definition {
            owner: function.clone(),
            name: parameter.to_owned(),
            is_parameter: true,
            body: Code::default(),
        }));
        found.push(Definition {
            owner,
            name,
            is_parameter: false,
            body: value.field("body").map(Code::of).unwrap_or_default(),
        });
    }
    Some(found)
}

fn defines(node: Node) -> bool {
    let endings =
        ["_definition", "_declaration", "_item", "_spec", "_variant", "_signature", "_constant", "export_specifier"];
    endings.iter().any(|ending| node.kind().ends_with(ending))
}
