//! The settings in a configuration file that is written as code.

use super::code::string_content;
use super::scope::assignment;
use super::syntax::{Node, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The key that holds it, or an empty string.
    pub table: String,
    pub key: String,
    /// The strings and regular expressions in its value.
    pub values: Vec<String>,
}

/// Object keys, assignments and appends to a list. Empty if the file cannot be read.
pub fn settings(path: &str, source: &str) -> Vec<Setting> {
    let Some(tree) = Tree::parse(path, source) else { return Vec::new() };
    let key = |node: Node| node.text().trim_matches(['"', '\'']).to_owned();
    let setting = |node: Node| {
        let (name, value) = match node.kind() {
            "pair" => (node.field("key")?, node.field("value")?),
            "augmented_assignment" => (node.field("left")?, node.field("right")?),
            "call" => (node.field("function")?.field("object")?, node.field("arguments")?),
            _ => assignment(node)?,
        };
        let strings = value.descendants_outside(Node::is_string).filter(|part| part.is_string());
        Some(Setting {
            table: node.ancestors().find_map(|up| up.field("key")).map(key).unwrap_or_default(),
            key: key(name),
            values: strings
                .map(|text| text.field("pattern").map_or(string_content(text), Node::text).replace("\\\\", "\\"))
                .collect(),
        })
    };
    tree.root().descendants().filter_map(setting).collect()
}
