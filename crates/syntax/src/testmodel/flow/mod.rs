//! Walking a test's body to find its assertions, and whether each is reached and would be heard.

mod calling;
mod control;

use crate::testmodel::calls::{chain, function_name, is_call};
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::{Code, is_name};
use crate::testmodel::scope::{Scope, assignment};
use crate::testmodel::syntax::{Language, Node};
use crate::testmodel::{Assertion, Defect, Mark, MarkKind, Row, excerpt, matchers};
use foldhash::HashMap;

/// A longer value keeps its name.
const MAX_VALUE: usize = 600;

/// What surrounds a statement.
#[derive(Clone, Copy, Default)]
struct Context<'t> {
    /// With the code that causes it.
    defect: Option<(Defect, Node<'t>)>,
    /// The `if` that it depends on, unless that has assertions on both sides.
    guard: Option<Node<'t>>,
    branched: bool,
    in_callback: bool,
}

/// Whether the statements after this one run.
#[derive(Clone, Copy)]
enum Flow<'t> {
    Continues,
    MayLeave(Node<'t>),
    Leaves(Node<'t>),
}

#[derive(Default)]
pub struct Findings {
    pub assertions: Vec<Assertion>,
    pub marks: Vec<Mark>,
    pub rows: Vec<Row>,
    pub setup: Code,
}

pub struct Walker<'s, 't> {
    scope: &'s Scope<'t>,
    /// Tests nested in this one, which are read on their own.
    nested: &'s [Node<'t>],
    values: HashMap<&'t str, Code>,
    /// The arguments of the helper being walked, as they are written.
    arguments: HashMap<&'t str, Node<'t>>,
    /// The functions being walked, the test first.
    stack: Vec<Node<'t>>,
    inlined: usize,
    found: Findings,
}

impl<'s, 't> Walker<'s, 't> {
    pub fn run(scope: &'s Scope<'t>, function: Node<'t>, nested: &'s [Node<'t>]) -> Findings {
        let mut walker = Self {
            scope,
            nested,
            values: HashMap::default(),
            arguments: HashMap::default(),
            stack: vec![function],
            inlined: 0,
            found: Findings::default(),
        };
        walker.field(function, "body", Context::default());
        walker.found
    }

    fn field(&mut self, node: Node<'t>, role: &str, context: Context<'t>) -> Flow<'t> {
        node.field(role).map_or(Flow::Continues, |child| self.walk(child, context))
    }

    fn sequence(&mut self, nodes: impl Iterator<Item = Node<'t>>, mut context: Context<'t>) -> Flow<'t> {
        let mut flow = Flow::Continues;
        for node in nodes {
            match (self.walk(node, context), flow) {
                (Flow::Continues, _) | (_, Flow::Leaves(_)) => {}
                (Flow::MayLeave(at), _) => (flow, context.guard) = (Flow::MayLeave(at), Some(at)),
                (Flow::Leaves(at), _) => {
                    flow = Flow::Leaves(at);
                    context.defect.get_or_insert((Defect::Unreachable, at));
                }
            }
        }
        flow
    }

    fn walk(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        if node.is_leaf() && !node.kind().ends_with("_statement") || node.is_string() || self.nested.contains(&node) {
            return Flow::Continues;
        }
        let before = self.found.assertions.len();
        let flow = self.dispatch(node, context);
        let is_statement = node.parent().is_some_and(Node::is_block);
        if is_statement && self.found.assertions[before..].iter().all(|found| found.claim.form == Form::Implicit) {
            self.note_setup(node);
        }
        flow
    }

    fn dispatch(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        match node.kind() {
            "assert_statement" => {
                if let Some(condition) = node.children().next() {
                    // `assert (x, "why")` tests a tuple, which is always true.
                    let code =
                        if condition.kind() == "tuple" { Code::from_tokens(["True"]) } else { Code::of(condition) };
                    self.record(node, Claim::of_condition(&code, true), context);
                    self.walk(condition, context);
                }
                Flow::Continues
            }
            "return_statement" | "return_expression" | "break_statement" | "continue_statement" => {
                self.sequence(node.children(), context);
                Flow::Leaves(node)
            }
            "raise_statement" | "throw_statement" => self.raise(node, context),
            "if_statement" | "if_expression" | "elif_clause" => self.branch(node, context),
            "for_statement"
            | "for_in_statement"
            | "for_expression"
            | "enhanced_for_statement"
            | "while_statement"
            | "while_expression"
            | "loop_expression"
            | "do_statement" => self.repeat(node, context),
            "match_expression"
            | "match_statement"
            | "switch_statement"
            | "switch_expression"
            | "expression_switch_statement"
            | "type_switch_statement"
            | "select_statement"
            | "ternary_expression"
            | "conditional_expression" => {
                node.children().for_each(|part| _ = self.walk(part, Context { branched: true, ..context }));
                Flow::Continues
            }
            "match_block" | "switch_body" | "switch_block" | "case_clause" => {
                node.children().for_each(|part| _ = self.walk(part, context));
                Flow::Continues
            }
            "try_statement" | "try_with_resources_statement" => self.attempt(node, context),
            "with_statement" => self.with(node, context),
            "try_expression" => {
                self.record(node, vec![Claim::new(Form::Implicit, "?", Code::of(node), Code::default())], context);
                self.sequence(node.children(), context)
            }
            "member_expression" if stands_alone(node) => self.call(node, context),
            _ if is_call(node) => self.call(node, context),
            _ if node.is_function() => self.function(node, context),
            _ => {
                let flow = self.sequence(node.children(), context);
                self.bind(node);
                // The `else` of `let .. else` is the only way out of a declaration.
                if node.kind() == "let_declaration" { Flow::Continues } else { flow }
            }
        }
    }

    /// The rows of a table, which may have been handed to the helper that goes through it.
    fn rows(&self, table: Node<'t>) -> Option<Vec<Row>> {
        let handed = table.descendants().take(5).find_map(|name| self.arguments.get(name.text()));
        handed.and_then(|argument| self.scope.rows(*argument)).or_else(|| self.scope.rows(table))
    }

    fn note_setup(&mut self, statement: Node<'t>) {
        if statement.descendants().any(Node::is_block) {
            return;
        }
        let code = Code::of(statement);
        let prints = matches!(
            code.tokens().next(),
            Some("print" | "console" | "println" | "eprintln" | "dbg" | "fmt" | "System")
        );
        let waits = code.tokens().zip(code.tokens().skip(1)).any(|(name, next)| {
            next == "(" && one_of!(name => sleep Sleep setTimeout waitForTimeout wait_for_timeout delay)
        });
        if !prints && !waits && !statement.kind().contains("import") && statement.kind() != "use_declaration" {
            self.found.setup.extend(&code);
        }
    }

    fn bind(&mut self, node: Node<'t>) {
        let Some((target, value)) = assignment(node) else { return };
        let code = self.resolve(&Code::of(value), node);
        let is_list = matches!(target.kind(), "expression_list" | "pattern_list" | "tuple_pattern" | "array_pattern");
        let targets: Vec<Node> = if is_list { target.children().collect() } else { vec![target] };
        for name in targets.into_iter().filter(|target| target.kind() == "identifier").map(Node::text) {
            // A counter or a flag is not its first value.
            let varies = code.names().next().is_none() && !self.scope.is_constant(name, value);
            if code.size() > MAX_VALUE || varies || value.is_function() {
                self.values.insert(name, Code::from_tokens([name]));
            } else if is_list {
                self.values.insert(name, Code::from_tokens(code.tokens().chain([".", name])));
            } else {
                self.values.insert(name, code.clone());
            }
        }
    }

    /// The code with the values of local variables and of the file's constants in place of their names.
    fn resolve(&self, code: &Code, at: Node<'t>) -> Code {
        let tokens: Vec<&str> = code.tokens().collect();
        let mut resolved = Code::default();
        for (index, token) in tokens.iter().enumerate() {
            let is_member = index > 0 && matches!(tokens[index - 1], "." | "::" | "?.");
            let is_variable = is_name(token) && !is_member && tokens.get(index + 1) != Some(&"=");
            match self.values.get(token).filter(|_| is_variable) {
                Some(value) => resolved.extend(value),
                None => match is_variable.then(|| self.constant(token, at)).flatten() {
                    Some(value) => resolved.extend(&value),
                    None => resolved.push(token),
                },
            }
        }
        resolved
    }

    fn constant(&self, name: &str, at: Node<'t>) -> Option<Code> {
        let value = self.scope.lookup(name, at).filter(|value| value.bytes().len() <= MAX_VALUE)?;
        let is_data = !value.descendants().any(|part| part.is_function() || is_call(part));
        let is_outer = !self.stack.iter().any(|function| function.contains(value));
        (is_data && is_outer && self.scope.is_constant(name, value)).then(|| Code::of(value))
    }

    fn record(&mut self, node: Node<'t>, claims: Vec<Claim>, context: Context<'t>) {
        for written in claims {
            let (subject, expected) = (self.resolve(&written.subject, node), self.resolve(&written.expected, node));
            let names_a_condition = written.form == Form::Truthy && written.subject.tokens().count() == 1;
            let resolved = match names_a_condition && subject != written.subject {
                true => Claim::of_condition(&subject, true),
                false => vec![
                    Claim { subject, expected, message: self.resolve(&written.message, node), ..written.clone() }
                        .settled(),
                ],
            };
            for claim in resolved {
                let vacuous = written.is_vacuous() || claim.is_scalar() && claim.is_vacuous();
                // Only an assertion that throws can be caught.
                let defect = context.defect.filter(|(defect, _)| *defect != Defect::Swallowed || throws(node));
                self.found.assertions.push(Assertion {
                    line: node.line(),
                    text: excerpt(node),
                    claim,
                    written: written.subject.clone(),
                    defect: defect
                        .map(|(defect, cause)| (defect, excerpt(cause)))
                        .or(vacuous.then(|| (Defect::Vacuous, excerpt(node)))),
                    guard: context.guard.map(excerpt),
                    through: self.stack.get(1).and_then(|helper| function_name(*helper)).map(str::to_owned),
                });
            }
        }
    }

    fn mark(&mut self, kind: MarkKind, node: Node<'t>, context: Context<'t>) {
        if !matches!(context.defect, Some((Defect::Unreachable, _))) {
            let sometimes = kind == MarkKind::Skip && (context.branched || context.guard.is_some());
            self.found.marks.push(Mark::at(if sometimes { MarkKind::SkipIf } else { kind }, node));
        }
    }
}

/// Whether an expression's value is unused.
fn stands_alone(node: Node) -> bool {
    let user = node.ancestors().find(|up| !matches!(up.kind(), "await" | "await_expression" | "try_expression"));
    user.is_some_and(|user| user.kind() == "expression_statement" || user.is_block() || user.is_function())
}

/// The assertions of tap, tape and AVA report to the runner instead of throwing.
fn throws(assertion: Node) -> bool {
    let text = assertion.text();
    assertion.language() != Language::JavaScript || !text.starts_with("t.") || text.starts_with("t.assert.")
}

/// Whether a handler neither fails nor hands the error on.
fn is_silent(handler: Node) -> bool {
    !handler.descendants().any(|node| {
        let hands_on = || {
            let links = chain(node);
            let passes_error = links.last().is_some_and(|last| {
                matches!(last.name, "done" | "reject" | "append" | "push" | "end") && last.argument_nodes().count() > 0
            });
            passes_error || !matchers::read(node.language(), &links).is_empty()
        };
        matches!(node.kind(), "raise_statement" | "throw_statement" | "assert_statement") || is_call(node) && hands_on()
    })
}
