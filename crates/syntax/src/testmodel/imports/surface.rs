//! What a source file offers to others, and whether it is a program of its own.

use super::skim::{without_visibility, words};
use super::{Language, Node, Tree, language_of};
use crate::testmodel::MAX_BYTES;
use std::collections::BTreeSet;

/// The names that other packages can import from the file.
pub fn exports<'s>(path: &str, source: &'s str) -> BTreeSet<&'s str> {
    let is_keyword = words! {export declare abstract async const let var function class interface "type" enum namespace
    "fn" "struct" "trait" "static" "mod" "use" "unsafe" "mut" union def func module exports};
    let first_name = |line: &'s str| words(line).find(|word| !is_keyword(word));
    // `a, b as c` offers `a` and `c`; `a: 1` offers `a`.
    let listed = |list: &'s str| {
        let items = list.split(',').map(|item| item.rsplit(" as ").next().unwrap_or(item));
        items.filter_map(|item| first_name(item.rsplit("::").next().unwrap_or(item))).collect::<Vec<_>>()
    };
    let (mut names, mut offset, mut in_go_group) = (BTreeSet::new(), 0, false);
    for line in source.split_inclusive('\n') {
        let braced = || source[offset..].split_once('{').map_or("", |(_, rest)| rest.split('}').next().unwrap_or(""));
        let opens = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        match language_of(path) {
            Some(Language::JavaScript) if opens(&["export {", "export type {", "module.exports = {"]) => {
                names.extend(listed(braced()))
            }
            Some(Language::JavaScript) if opens(&["export default", "export *"]) => {}
            Some(Language::JavaScript) if opens(&["export ", "exports.", "module.exports."]) => {
                names.extend(first_name(line))
            }
            Some(Language::Rust) if opens(&["pub use "]) && line.contains('{') => names.extend(listed(braced())),
            Some(Language::Rust) if opens(&["pub use "]) => names.extend(listed(line)),
            Some(Language::Rust) if opens(&["pub "]) => names.extend(first_name(without_visibility(line))),
            Some(Language::Python) if opens(&["def ", "async def ", "class "]) => names.extend(first_name(line)),
            Some(Language::Python) if line.starts_with(char::is_alphabetic) => {
                names.extend(line.split_once(" = ").and_then(|(target, _)| first_name(target)))
            }
            Some(Language::Go) => {
                let declares = opens(&["func ", "type ", "var ", "const "]) && !opens(&["func ("]);
                let is_member = in_go_group && line.strip_prefix('\t').is_some_and(|rest| !rest.starts_with('\t'));
                in_go_group = (in_go_group || opens(&["type (", "var (", "const ("])) && !opens(&[")"]);
                let name = first_name(line).filter(|_| declares || is_member && !line.trim_start().starts_with("//"));
                names.extend(name.filter(|name| name.starts_with(char::is_uppercase)));
            }
            _ => {}
        }
        offset += line.len();
    }
    names
}

/// Whether the text holds one of the names as a whole word.
pub fn mentions_any(source: &str, names: &BTreeSet<&str>) -> bool {
    words(source).any(|word| names.contains(word))
}

/// It has a shebang or a main guard.
pub fn starts_itself(source: &str) -> bool {
    let guards = ["if __name__ ==", "require.main === module", "import.meta.main", "if __FILE__ =="];
    let is_guard = |line: &str| line.starts_with("if") && guards.iter().any(|guard| line.contains(guard));
    source.starts_with("#!/") || source.starts_with("#! /") || source.lines().any(is_guard)
}

/// Loading it does something: it calls something at the top level, and (in JavaScript) exports nothing.
pub fn acts_when_loaded(path: &str, source: &str) -> bool {
    let is_script_language = matches!(language_of(path), Some(Language::Python | Language::JavaScript));
    let offers = |line: &str| ["export ", "exports.", "module.exports"].iter().any(|start| line.starts_with(start));
    // Most modules only declare things, and need no parsing.
    let declares = words! {import from def class "const" "let" var function interface "type" enum "async" "else"};
    let may_act = |line: &str| {
        let starts_a_statement = line.starts_with(char::is_alphabetic) && !words(line).next().is_some_and(declares);
        let assigns = line.split(['(', ':']).next().is_some_and(|head| head.contains(" = "));
        line.starts_with('(') || starts_a_statement && !assigns
    };
    if !is_script_language || source.lines().any(offers) || !source.lines().any(may_act) {
        return false;
    }
    let calls = |inner: Node| one_of!(inner.kind() => call call_expression "await" await_expression);
    let acts = |node: Node| node.kind() == "expression_statement" && node.children().next().is_some_and(calls);
    let is_a_declaration = |node: Node| node.is_function() || node.kind().starts_with("class");
    Tree::parse(path, source).is_some_and(|tree| tree.root().descendants_outside(is_a_declaration).any(acts))
}

/// It is in a language that is only parsed when it is loaded, and it has a syntax error.
pub fn has_syntax_error(path: &str, source: &str) -> bool {
    matches!(language_of(path), Some(Language::Python | Language::JavaScript))
        && source.len() <= MAX_BYTES
        && !source.contains("@flow")
        && Tree::parse(path, source).is_none()
}
