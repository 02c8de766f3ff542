//! Finding a file's tests, with the marks and tables that are written around them.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use super::scope::Scope;
use super::syntax::{Language, Node};
use super::{Assertion, Mark, Row};

/// A test as it is declared. Its body is read later.
pub struct Declared<'t> {
    pub name: String,
    pub suites: Vec<String>,
    /// The whole declaration.
    pub node: Node<'t>,
    pub function: Option<Node<'t>>,
    pub marks: Vec<Mark>,
    pub rows: Vec<Row>,
    /// Those that an attribute makes, such as `#[should_panic]`.
    pub assertions: Vec<Assertion>,
    /// Fixtures, hooks and decorators that prepare it.
    pub fixtures: Vec<Node<'t>>,
}

impl<'t> Declared<'t> {
    pub fn function(function: Node<'t>) -> Self {
        Self::new(function.field_text("name"), function, Some(function))
    }

    fn new(name: &str, node: Node<'t>, function: Option<Node<'t>>) -> Self {
        let (suites, marks, rows, assertions, fixtures) = Default::default();
        Self { name: name.to_owned(), suites, node, function, marks, rows, assertions, fixtures }
    }
}

pub fn tests<'t>(root: Node<'t>, scope: &Scope<'t>) -> Vec<Declared<'t>> {
    match root.language() {
        Language::Python => python::tests(root, scope),
        Language::JavaScript => javascript::tests(root, scope),
        Language::Rust => rust::tests(root),
        Language::Go => go::tests(root),
        Language::Jvm => java::tests(root, scope),
        _ => Vec::new(),
    }
}

/// The functions that no other function encloses.
pub fn outer_functions(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    root.descendants_outside(Node::is_function).filter(|node| node.is_function())
}

/// The ancestors of this kind, outermost first.
fn enclosing<'t>(node: Node<'t>, kind: &str) -> Vec<Node<'t>> {
    let mut found: Vec<Node> = node.ancestors().filter(|up| up.kind() == kind).collect();
    found.reverse();
    found
}

fn names(nodes: &[Node]) -> Vec<String> {
    nodes.iter().map(|node| node.field_text("name").to_owned()).collect()
}
