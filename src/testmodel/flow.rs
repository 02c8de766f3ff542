//! Walking a test's body to find its assertions, and whether each is reached and would be heard.

use super::calls::{self, Link, chain, is_call};
use super::claim::{Claim, Form};
use super::code::{Code, is_name};
use super::scope::{Scope, assignment};
use super::syntax::{Language, Node};
use super::{Assertion, Defect, Mark, MarkKind, Row, excerpt, matchers};
use std::collections::HashMap;

/// Helpers are followed this deep.
const MAX_HELPERS: usize = 3;
/// A test that calls helpers more often than this has the rest taken by name.
const MAX_INLINED: usize = 400;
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
            values: HashMap::new(),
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
                node.children().for_each(|part| drop(self.walk(part, Context { branched: true, ..context })));
                Flow::Continues
            }
            "match_block" | "switch_body" | "switch_block" | "case_clause" => {
                node.children().for_each(|part| drop(self.walk(part, context)));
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

    fn note_setup(&mut self, statement: Node<'t>) {
        if statement.descendants().any(Node::is_block) {
            return;
        }
        let code = Code::of(statement);
        let prints = matches!(
            code.tokens().next(),
            Some("print" | "console" | "println" | "eprintln" | "dbg" | "fmt" | "System")
        );
        if !prints && !statement.kind().contains("import") && statement.kind() != "use_declaration" {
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

    fn raise(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        let code = Code::of(node);
        if code.has("SkipTest") {
            self.mark(MarkKind::Skip, node, context);
        } else if code.has("AssertionError") || context.branched && !context.in_callback && self.stack.len() == 1 {
            self.record(node, vec![Claim::new(Form::Fail, "fail", Code::default(), Code::default())], context);
        }
        Flow::Continues
    }

    fn branch(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        self.field(node, "initializer", context);
        let Some(condition) = node.field("condition") else { return Flow::Continues };
        self.walk(condition, context);
        let code = Code::of(condition);
        let truth = self.truth(&code, node);
        let side = |taken: bool| match truth {
            Some(truth) if truth == taken => context,
            Some(_) => Context { defect: context.defect.or(Some((Defect::Unreachable, node))), ..context },
            None => Context { branched: true, ..context },
        };
        let start = self.found.assertions.len();
        let then = self.field(node, "consequence", side(true));
        let fails = self.found.assertions.get(start).is_some_and(|first| first.claim.form == Form::Fail);
        // `if got != want { fail }` is one assertion, of the opposite.
        if fails && truth.is_none() {
            let rest = self.found.assertions.split_off(start + 1);
            self.found.assertions.pop();
            self.record(node, Claim::of_condition(&code, false), context);
            self.found.assertions.extend(rest);
        }
        let middle = self.found.assertions.len();
        let others = node.children().filter(|child| child.role() == "alternative");
        let otherwise: Vec<Flow> = others.map(|other| self.walk(other, side(false))).collect();
        let end = self.found.assertions.len();
        if truth.is_none() && !fails && (start == middle || middle == end) {
            self.found.assertions[start..].iter_mut().for_each(|found| found.guard = Some(excerpt(node)));
        }
        let leaves = |flow: &Flow| !matches!(flow, Flow::Continues);
        match truth {
            Some(true) => then,
            Some(false) => otherwise.first().copied().unwrap_or(Flow::Continues),
            None if start == end && (leaves(&then) || otherwise.iter().any(leaves)) => Flow::MayLeave(node),
            None => Flow::Continues,
        }
    }

    fn truth(&self, condition: &Code, at: Node<'t>) -> Option<bool> {
        let resolved = self.resolve(condition, at);
        // A list may have been filled since it was bound.
        condition.truth().or_else(|| resolved.truth().filter(|_| !resolved.has("["))).or_else(|| {
            let all_vacuous = |holds| Claim::of_condition(condition, holds).iter().all(Claim::is_vacuous);
            let constant = condition.names().next().is_none();
            [true, false].into_iter().find(|&holds| constant && all_vacuous(holds) && !all_vacuous(!holds))
        })
    }

    fn repeat(&mut self, node: Node<'t>, mut context: Context<'t>) -> Flow<'t> {
        let header = node.child_of_kind("range_clause").unwrap_or(node);
        let over = header.field("right").or_else(|| header.field("value"));
        let rows = over.and_then(|over| self.scope.rows(over));
        let never = node.field("condition").is_some_and(|condition| Code::of(condition).truth() == Some(false))
            || over.is_some_and(|over| {
                let is_written_out = over.kind() != "identifier";
                is_written_out && rows.as_ref().is_some_and(Vec::is_empty) || matches!(over.text(), "range(0)" | "0..0")
            });
        if never && node.kind() != "do_statement" {
            context.defect.get_or_insert((Defect::Unreachable, node));
        }
        // The loop's variables hide earlier ones of the same name.
        let variables = header.field("left").or_else(|| header.field("pattern"));
        for name in variables.into_iter().flat_map(Node::descendants).filter(|part| part.kind() == "identifier") {
            self.values.insert(name.text(), Code::of(name));
        }
        let before = self.found.assertions.len();
        node.children().for_each(|part| drop(self.walk(part, context)));
        if self.found.assertions.len() > before {
            self.found.rows.extend(rows.unwrap_or_default());
        }
        Flow::Continues
    }

    fn attempt(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        let is_handler = |part: &Node| matches!(part.kind(), "except_clause" | "catch_clause");
        let mut inner = context;
        if let Some(handler) = node.children().filter(is_handler).find(|handler| catches_failures(*handler))
            && is_silent(handler)
        {
            inner.defect.get_or_insert((Defect::Swallowed, handler));
        }
        let flow = self.field(node, "body", inner);
        for part in node.children().filter(|part| part.role() != "body") {
            self.walk(part, Context { branched: context.branched || part.kind() != "finally_clause", ..context });
        }
        if node.children().any(|part| is_handler(&part)) { Flow::Continues } else { flow }
    }

    fn with(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        let (mut inner, body) = (context, node.field("body"));
        let items = node.child_of_kind("with_clause").into_iter().flat_map(Node::children);
        for item in items.filter_map(|item| item.field("value")) {
            let manager = if item.kind() == "as_pattern" { item.children().next().unwrap_or(item) } else { item };
            let links = chain(manager);
            let mut claims = matchers::read(Language::Python, &links);
            let catches = claims.iter().any(|claim| claim.matcher.contains("raises"))
                || links.last().is_some_and(|link| link.name == "suppress");
            if catches
                && Code::of(manager)
                    .names()
                    .any(|name| matches!(name, "AssertionError" | "Exception" | "BaseException"))
            {
                inner.defect.get_or_insert((Defect::Swallowed, node));
            }
            if claims.is_empty() {
                claims.extend(matchers::outside_helper(Language::Python, &links));
            }
            if claims.is_empty() {
                self.found.setup.append(manager);
                self.walk(manager, context);
            }
            claims.iter_mut().for_each(|claim| claim.subject.extend(&body.map(Code::of).unwrap_or_default()));
            self.record(node, claims, context);
        }
        self.field(node, "body", inner)
    }

    /// A function written inside the test. One that is called by name is walked at each call instead.
    fn function(&mut self, node: Node<'t>, mut context: Context<'t>) -> Flow<'t> {
        let declared = node.ancestors().take(2).find_map(assignment).filter(|(_, value)| *value == node);
        let name = declared
            .map(|(target, _)| target)
            .or_else(|| node.field("name").filter(|_| node.parent().is_some_and(Node::is_block)));
        let in_class = node.ancestors().nth(1).is_some_and(|up| up.kind() == "class_definition");
        if let (Some(name), Some(outer)) =
            (name.filter(|name| name.kind() == "identifier" && !in_class), self.stack.last())
        {
            let is_use = |other: &Node| other.is_leaf() && *other != name && other.text() == name.text();
            let uses: Vec<Node> = outer.descendants().filter(is_use).collect();
            if uses.is_empty() && node.parent().is_none_or(|parent| parent.kind() != "assignment_expression") {
                context.defect.get_or_insert((Defect::Unreachable, node));
            } else if !uses.is_empty() && uses.iter().all(|found| found.role() == "function") {
                return Flow::Continues;
            }
        }
        let outer = self.values.clone();
        for parameter in calls::parameters(node) {
            self.values.insert(parameter, Code::from_tokens([parameter]));
        }
        // A JavaScript declaration is hoisted, so it may stand after a `return`.
        let hoisted = node.kind() == "function_declaration" && context.defect.is_some_and(|(_, cause)| cause != node);
        let defect = context.defect.filter(|_| !hoisted);
        self.field(node, "body", Context { in_callback: true, defect, ..context });
        self.values = outer;
        Flow::Continues
    }

    fn call(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        let (language, links) = (node.language(), chain(node));
        let Some(last) = links.last() else { return Flow::Continues };
        if let Some(kind) = skip_call(language, &links) {
            self.mark(kind, node, context);
            return Flow::Continues;
        }
        if matches!(
            calls::dotted(&links).as_str(),
            "sys.exit" | "os._exit" | "process.exit" | "os.Exit" | "std.process.exit" | "System.exit"
        ) {
            return Flow::Leaves(node);
        }
        let before = self.found.assertions.len();
        let helper = self.helper(node, &links);
        let mut claims = matchers::read(language, &links);
        match helper {
            Some(definition) if definition.kind() == "macro_definition" => {
                let asserts = Code::of(definition).names().any(|name| name.contains("assert") || name == "panic");
                claims.extend((asserts && claims.is_empty()).then(|| matchers::helper_claim(&links)));
            }
            Some(function) => {
                claims.clear();
                self.inline(function, last, node, context);
            }
            None if claims.is_empty() && stands_alone(node) => {
                claims.extend(matchers::outside_helper(language, &links))
            }
            None => {}
        }
        if claims.is_empty()
            && links.iter().any(|link| link.arguments.is_some() && matchers::is_implicit(language, link.name))
        {
            claims.push(Claim::new(Form::Implicit, last.name, Code::of(node), Code::default()));
        }
        let mut inner = context;
        let expects_error = claims.iter().any(|claim| claim.form == Form::Raises);
        let drops_error = last.name == "catch"
            && last.argument_nodes().all(|handler| handler.is_function() && is_silent(handler))
            || last.name == "catch_unwind"
                && (stands_alone(node) || node.parent().is_some_and(|up| up.field_text("pattern") == "_"));
        if expects_error || drops_error {
            inner.defect.get_or_insert((Defect::Swallowed, node));
        }
        self.record(node, claims, context);
        // The start of the chain may be a function that is called on the spot, or a table.
        let start = node.descendants().find(|part| part.is_named() && !is_call(*part) && !is_access(*part));
        if let Some(start) = start.filter(|start| !start.is_leaf() && start.bytes().start == node.bytes().start) {
            self.walk(start, inner);
        }
        for list in links.iter().filter_map(|link| link.arguments) {
            match list.kind() {
                "token_tree" => self.macro_body(list, inner),
                _ => list.children().for_each(|argument| drop(self.walk(argument, inner))),
            }
        }
        if last.name == "forEach" && self.found.assertions.len() > before {
            let table = node.field("object").or_else(|| node.field("function")?.field("object"));
            self.found.rows.extend(table.and_then(|table| self.scope.rows(table)).unwrap_or_default());
        }
        Flow::Continues
    }

    /// Assertions inside another macro's tokens, such as `select!`.
    fn macro_body(&mut self, list: Node<'t>, context: Context<'t>) {
        for arguments in list.descendants().skip(1).filter(|part| part.kind() == "token_tree") {
            if let [bang, name] = arguments.earlier().take(2).collect::<Vec<_>>()[..]
                && bang.text() == "!"
            {
                let claims = matchers::read(Language::Rust, &[Link { name: name.text(), arguments: Some(arguments) }]);
                self.record(arguments, claims, context);
            }
        }
    }

    fn helper(&self, node: Node<'t>, links: &[Link<'t>]) -> Option<Node<'t>> {
        let found = match links {
            [only] => self.scope.lookup(only.name, node),
            [owner, method] if matches!(owner.name, "self" | "this" | "cls" | "Self" | "s" | "suite") => {
                self.scope.method(method.name, node)
            }
            _ => None,
        }?;
        let has_room = self.stack.len() <= MAX_HELPERS && self.inlined < MAX_INLINED && !self.stack.contains(&found);
        (found.is_function() && has_room || found.kind() == "macro_definition").then_some(found)
    }

    fn inline(&mut self, function: Node<'t>, call: &Link<'t>, at: Node<'t>, context: Context<'t>) {
        let parameters = calls::parameters(function);
        let is_local = self.stack.iter().any(|outer| outer.contains(function));
        let mut values = if is_local { self.values.clone() } else { HashMap::new() };
        values.extend(parameters.iter().map(|name| (*name, Code::from_tokens([*name]))));
        for (position, argument) in call.argument_nodes().enumerate() {
            let (name, value) = match argument.kind() {
                "keyword_argument" => (Some(argument.field_text("name")), argument.field("value").unwrap_or(argument)),
                _ => (parameters.get(position).copied(), argument),
            };
            let code = self.resolve(&Code::of(value), at);
            values.extend(name.filter(|_| code.size() <= MAX_VALUE).map(|name| (name, code)));
        }
        let outer = std::mem::replace(&mut self.values, values);
        self.stack.push(function);
        self.inlined += 1;
        self.field(function, "body", context);
        self.stack.pop();
        self.values = outer;
    }
}

fn is_access(node: Node) -> bool {
    matches!(
        node.kind(),
        "attribute" | "member_expression" | "field_expression" | "selector_expression" | "field_access"
    )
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

fn catches_failures(handler: Node) -> bool {
    let header = handler.children().filter(|part| !part.is_block()).flat_map(Node::descendants);
    let names: Vec<&str> = header.filter(|part| part.is_leaf()).map(Node::text).collect();
    let any_of = |known: &[&str]| names.iter().any(|name| known.contains(name));
    match handler.language() {
        Language::Python => names.is_empty() || any_of(&["AssertionError", "Exception", "BaseException"]),
        Language::Java => any_of(&["AssertionError", "AssertionFailedError", "Error", "Throwable"]),
        _ => true,
    }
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

fn skip_call(language: Language, links: &[Link]) -> Option<MarkKind> {
    let last = links.last().filter(|link| link.arguments.is_some() && links.len() <= 2)?;
    let owner = if links.len() == 2 { links[0].name } else { "" };
    let first_argument = || last.argument_nodes().next();
    Some(match (language, owner, last.name) {
        (Language::Python, "pytest" | "", "skip") | (Language::Python, "self", "skipTest") => MarkKind::Skip,
        (Language::Python, "pytest", "xfail") => MarkKind::MayFail,
        (Language::Python, _, "importorskip") => MarkKind::SkipIf,
        (Language::JavaScript, "t" | "this" | "ctx" | "context" | "test" | "", "skip" | "todo" | "fixme") => {
            let has_condition = first_argument().is_some_and(|first| !first.is_string() && first.text() != "true");
            if has_condition { MarkKind::SkipIf } else { MarkKind::Skip }
        }
        (Language::Go, _, "Skip" | "Skipf" | "SkipNow") => MarkKind::Skip,
        (Language::Java, _, "assumeTrue" | "assumeFalse" | "assumeThat" | "assumeNotNull") => {
            if first_argument().is_some_and(|first| first.text() == "false") {
                MarkKind::Skip
            } else {
                MarkKind::SkipIf
            }
        }
        _ => return None,
    })
}
