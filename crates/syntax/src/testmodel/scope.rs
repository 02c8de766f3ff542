//! What the names in a test file stand for: its functions, its constants and its tables.

use super::calls::{self, chain, is_call};
use super::code::{Code, string_content};
use super::syntax::{Language, Node};
use super::{Row, inline};
use foldhash::{HashMap, HashSet};

pub struct Scope<'t> {
    /// Each name's bindings in each block, class or file, in order: a function, a macro or an assigned value.
    bindings: HashMap<(&'t str, u32), Vec<Node<'t>>>,
    /// The first function of the test code with each name.
    functions: HashMap<&'t str, Node<'t>>,
    /// Where each name is written, or lent out to be written, in order.
    writes: HashMap<&'t str, Vec<Node<'t>>>,
    /// Every binding with its name.
    all: Vec<(&'t str, Node<'t>)>,
    /// Rust keeps tests beside the code, whose functions are not their helpers.
    mixed: bool,
}

/// The target and value of an assignment or declaration.
pub fn assignment(node: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let (target, value) = match node.kind() {
        "assignment" | "assignment_expression" | "short_var_declaration" | "assignment_statement" => ("left", "right"),
        "variable_declarator" | "const_item" | "static_item" | "var_spec" | "const_spec" => ("name", "value"),
        "let_declaration" => ("pattern", "value"),
        _ => return None,
    };
    if !matches!(node.field_text("operator"), "" | "=") {
        return None;
    }
    Some((single(node.field(target)?), single(node.field(value)?)))
}

fn single(node: Node<'_>) -> Node<'_> {
    let lone = node.kind() == "expression_list" && node.children().count() == 1;
    node.children().next().filter(|_| lone).unwrap_or(node)
}

fn written(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "augmented_assignment" | "augmented_assignment_expression" | "compound_assignment_expr" => node.field("left"),
        "assignment_statement" if node.field_text("operator") != "=" => node.field("left").map(single),
        "update_expression" | "inc_statement" | "dec_statement" => node.children().next(),
        "unary_expression" if node.field_text("operator") == "&" => node.field("operand"),
        "let_declaration" | "static_item" if node.child_of_kind("mutable_specifier").is_some() => {
            node.field("pattern").or_else(|| node.field("name"))
        }
        _ => None,
    }
}

/// The block, class or file in which a binding is visible.
fn home(binding: Node<'_>) -> Option<Node<'_>> {
    let python = binding.language() == Language::Python;
    binding.ancestors().find(|up| match up.kind() {
        "class_definition" | "class_body" | "declaration_list" => true,
        _ => up.is_function() || up.parent().is_none() || up.is_block() && !python,
    })
}

impl<'t> Scope<'t> {
    pub fn new(root: Node<'t>, path: &str) -> Self {
        let in_tests = path.split('/').any(|part| part.starts_with("test") || part.ends_with("tests.rs"));
        let mixed = root.language() == Language::Rust && !in_tests;
        let mut scope = Self {
            bindings: HashMap::default(),
            functions: HashMap::default(),
            writes: HashMap::default(),
            all: Vec::new(),
            mixed,
        };
        for node in root.descendants().filter(|node| !node.is_leaf()) {
            if let Some((target, value)) = assignment(node) {
                scope.bind(target.text(), value);
                scope.writes.entry(target.text()).or_default().push(node);
            } else if (node.is_function() || node.kind() == "macro_definition")
                && let Some(name) = node.field("name")
            {
                scope.bind(name.text(), node);
            } else if let Some(value) = node.field("value").filter(|value| node.kind() == "pair" && value.is_function())
            {
                scope.functions.entry(node.field_text("key")).or_insert(value);
            }
            if let Some(target) = written(node) {
                scope.writes.entry(target.text()).or_default().push(node);
            }
        }
        scope
    }

    fn bind(&mut self, name: &'t str, binding: Node<'t>) {
        self.bindings.entry((name, home(binding).map_or(0, Node::position))).or_default().push(binding);
        self.all.push((name, binding));
        if binding.is_function() && self.is_test_code(binding) {
            self.functions.entry(name).or_insert(binding);
        }
    }

    pub fn is_test_code(&self, node: Node) -> bool {
        !self.mixed || std::iter::once(node).chain(node.ancestors()).any(inline::is_for_tests)
    }

    /// The nearest binding of a name that is visible from `from`.
    pub fn lookup(&self, name: &str, from: Node<'t>) -> Option<Node<'t>> {
        if !self.writes.contains_key(name) && !self.functions.contains_key(name) && from.language() != Language::Rust {
            return None;
        }
        let nearest = from.ancestors().find_map(|home| {
            let bindings = self.bindings.get(&(name, home.position()))?;
            let (earlier, later) = bindings.split_at(bindings.partition_point(|found| found.line() <= from.line()));
            earlier.iter().rev().chain(later.iter().rev()).copied().find(|binding| !binding.contains(from))
        });
        nearest.filter(|binding| self.is_test_code(*binding))
    }

    /// A method of the class around `from`, or else of any class or object in the file, which may be its base.
    pub fn method(&self, name: &str, from: Node<'t>) -> Option<Node<'t>> {
        self.lookup(name, from).or_else(|| self.functions.get(name).copied())
    }

    /// The names that may stand for something outside the test that uses them. `tests` are in order, none in another.
    pub fn shared_names(&self, tests: &[Node<'t>]) -> HashSet<&'t str> {
        let is_in_a_test = |home: Node| {
            let started = &tests[..tests.partition_point(|test| test.bytes().start <= home.bytes().start)];
            started.last().is_some_and(|test| test.contains(home))
        };
        // `method` finds a function anywhere in the file.
        let is_shared = |binding: &Node| binding.is_function() || !home(*binding).is_some_and(is_in_a_test);
        let shared = self.all.iter().filter(|(_, binding)| is_shared(binding)).map(|(name, _)| *name);
        shared.chain(self.functions.keys().copied()).collect()
    }

    /// Whether the name that `value` is assigned to keeps it.
    pub fn is_constant(&self, name: &str, value: Node<'t>) -> bool {
        let (Some(writes), Some(home)) = (self.writes.get(name), home(value)) else { return false };
        let inside = &writes[writes.partition_point(|write| write.position() < home.position())..];
        inside.iter().take(2).filter(|write| home.contains(**write)).count() == 1
    }

    /// The rows of a table of cases, if `node` is or names one that is written out.
    pub fn rows(&self, node: Node<'t>) -> Option<Vec<Row>> {
        let mut node = node;
        for _ in 0..8 {
            node = match node.kind() {
                "list"
                | "tuple"
                | "set"
                | "dictionary"
                | "array"
                | "object"
                | "array_expression"
                | "literal_value"
                | "array_initializer"
                | "element_value_array_initializer"
                | "argument_list"
                | "expression_list" => {
                    return self.elements(node);
                }
                "template_string" => return Some(template_rows(node)),
                "token_tree" => {
                    let row = |code: Code| Row { line: node.line(), text: code.tokens().collect(), code };
                    return Some(calls::macro_arguments(node).into_iter().map(row).collect());
                }
                "keyword_argument" => node.field("value")?,
                "identifier" => self.lookup(node.text(), node)?,
                "composite_literal" => node.field("body")?,
                "reference_expression" | "array_creation_expression" => node.field("value")?,
                "parenthesized_expression" | "as_expression" | "satisfies_expression" => node.children().next()?,
                _ if is_call(node) => {
                    let last = chain(node).pop()?;
                    match last.name {
                        "vec" | "of" | "asList" => last.arguments?,
                        "enumerate" | "entries" | "sorted" if last.argument_nodes().count() > 0 => {
                            last.argument_nodes().next()?
                        }
                        "iter" | "into_iter" | "items" | "enumerate" | "copied" | "cloned" => {
                            node.field("function")?.children().next()?
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            };
        }
        None
    }

    fn elements(&self, list: Node<'t>) -> Option<Vec<Row>> {
        let is_spread = |row: Node| matches!(row.kind(), "list_splat" | "dictionary_splat" | "spread_element");
        if list.children().any(is_spread) {
            return None;
        }
        let rows = list.children().map(Row::of);
        // A row that carries its own skip mark is as good as gone.
        let skipped = |code: &Code| code.has("marks") && (code.has("skip") || code.has("xfail"));
        Some(rows.filter(|row| !skipped(&row.code)).collect())
    }
}

/// The rows of `test.each` with a template: one per line, under a heading.
fn template_rows(template: Node) -> Vec<Row> {
    let lines = string_content(template).lines().enumerate().filter(|(_, line)| line.contains("${"));
    let row = |(offset, text): (usize, &str)| {
        let (line, mut code) = (template.line() + offset, Code::default());
        let cells = template.children().filter(|cell| cell.kind() == "template_substitution" && cell.line() == line);
        cells.flat_map(Node::children).for_each(|cell| code.append(cell));
        Row { line, text: text.trim().to_owned(), code }
    };
    lines.map(row).collect()
}
