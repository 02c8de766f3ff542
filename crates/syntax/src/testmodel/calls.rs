//! Calls and member accesses, in one shape for every language.

use super::code::{self, Code};
use super::scope::assignment;
use super::syntax::Node;

/// One name of `a.b(1).c()`, with the arguments that it was called with.
#[derive(Clone, Copy)]
pub struct Link<'t> {
    pub name: &'t str,
    pub arguments: Option<Node<'t>>,
}

impl<'t> Link<'t> {
    pub fn argument_nodes(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.arguments.into_iter().flat_map(Node::children)
    }

    pub fn argument_code(&self) -> Vec<Code> {
        match self.arguments {
            Some(list) if list.kind() == "token_tree" => macro_arguments(list),
            Some(only) if matches!(only.kind(), "generator_expression" | "template_string") => vec![Code::of(only)],
            _ => self.argument_nodes().map(Code::of).collect(),
        }
    }
}

/// A Rust macro's arguments are not parsed, so they are split at their commas.
pub fn macro_arguments(list: Node) -> Vec<Code> {
    let code = Code::of(list);
    let tokens: Vec<&str> = code.tokens().collect();
    let inner = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
    code::split(inner, &[","]).into_iter().map(|part| Code::from_tokens(part.iter().copied())).collect()
}

pub fn is_call(node: Node) -> bool {
    matches!(node.kind(), "call" | "call_expression" | "macro_invocation" | "method_invocation")
}

/// The links of a call or access, first to last. A start that is no name, or a call of a call, has an empty name.
pub fn chain(node: Node<'_>) -> Vec<Link<'_>> {
    let (mut links, mut arguments, mut next) = (Vec::new(), None, Some(node));
    while let Some(node) = next {
        let (inner, name) = match node.kind() {
            "call" | "call_expression" | "macro_invocation" => {
                if arguments.is_some() {
                    links.push(Link { name: "", arguments });
                }
                arguments = node.field("arguments").or_else(|| node.child_of_kind("token_tree"));
                next = node.field("function").or_else(|| node.field("macro"));
                continue;
            }
            "generic_function" | "parenthesized_expression" | "await_expression" | "await" | "non_null_expression" => {
                next = node.children().next();
                continue;
            }
            "method_invocation" => {
                arguments = node.field("arguments");
                ("object", "name")
            }
            "attribute" if node.field("object").is_some() => ("object", "attribute"),
            "member_expression" => ("object", "property"),
            "field_expression" => ("value", "field"),
            "scoped_identifier" => ("path", "name"),
            "selector_expression" => ("operand", "field"),
            "field_access" => ("object", "field"),
            _ => {
                links.push(Link { name: if node.is_leaf() { node.text() } else { "" }, arguments });
                break;
            }
        };
        links.push(Link { name: node.field_text(name), arguments: arguments.take() });
        next = node.field(inner);
    }
    links.reverse();
    links
}

/// `screen.getByRole`, `expect.toBe`: a chain without its arguments.
pub fn dotted(links: &[Link]) -> String {
    links.iter().map(|link| link.name).filter(|name| !name.is_empty()).collect::<Vec<_>>().join(".")
}

/// The names that a function's arguments are bound to, in order, without its receiver.
pub fn parameters(function: Node<'_>) -> Vec<&str> {
    let Some(list) = function.field("parameters").or_else(|| function.field("parameter")) else { return Vec::new() };
    if list.is_leaf() {
        return vec![list.text()];
    }
    let mut names = Vec::new();
    for parameter in list.children() {
        let before = names.len();
        names.extend(parameter.children().filter(|part| matches!(part.role(), "name" | "pattern")).map(Node::text));
        if names.len() == before {
            names.extend(parameter.descendants().find(|part| part.kind() == "identifier").map(Node::text));
        }
    }
    names.retain(|name| !matches!(*name, "self" | "cls"));
    names
}

/// Its own name, or that of the variable, member or key that it is given to.
pub fn function_name(function: Node<'_>) -> Option<&str> {
    let given = || {
        let parent = function.parent()?;
        let target = assignment(parent).map(|(target, _)| target).or_else(|| parent.field("key"));
        let listed = || parent.parent().filter(|_| parent.kind() == "expression_list").and_then(assignment);
        let target = target.or_else(|| listed().map(|(target, _)| target))?;
        Some(target.field("property").or_else(|| target.field("attribute")).unwrap_or(target))
    };
    function.field("name").or_else(given).map(Node::text)
}
