//! Calls: assertions, skips, callbacks, and helpers that are walked where they are called.

use super::{Context, Flow, MAX_VALUE, Walker, is_silent, stands_alone};
use crate::testmodel::calls::{Link, chain, is_call};
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::Code;
use crate::testmodel::scope::assignment;
use crate::testmodel::syntax::{Language, Node};
use crate::testmodel::{Defect, MarkKind, calls, matchers};
use foldhash::HashMap;

/// Helpers are followed this deep.
const MAX_HELPERS: usize = 3;
/// A test that calls helpers more often than this has the rest taken by name.
const MAX_INLINED: usize = 400;

impl<'t> Walker<'_, 't> {
    /// A function written inside the test. One that is called by name is walked at each call instead.
    pub(super) fn function(&mut self, node: Node<'t>, mut context: Context<'t>) -> Flow<'t> {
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

    pub(super) fn call(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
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
                _ => list.children().for_each(|argument| _ = self.walk(argument, inner)),
            }
        }
        if last.name == "forEach" && self.found.assertions.len() > before {
            let table = node.field("object").or_else(|| node.field("function")?.field("object"));
            self.found.rows.extend(table.and_then(|table| self.rows(table)).unwrap_or_default());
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
            // A method of some other object is the file's own only if that one is there to assert.
            [.., method] if method.arguments.is_some() && matchers::read(node.language(), links).is_empty() => self
                .scope
                .method(method.name, node)
                .filter(|method| method.is_function() && may_be_a_member(*method) && asserts(*method)),
            _ => None,
        }?;
        let has_room = self.stack.len() <= MAX_HELPERS && self.inlined < MAX_INLINED && !self.stack.contains(&found);
        (found.is_function() && has_room || found.kind() == "macro_definition").then_some(found)
    }

    fn inline(&mut self, function: Node<'t>, call: &Link<'t>, at: Node<'t>, context: Context<'t>) {
        let parameters = calls::parameters(function);
        let is_local = self.stack.iter().any(|outer| outer.contains(function));
        let mut values = if is_local { self.values.clone() } else { HashMap::default() };
        values.extend(parameters.iter().map(|name| (*name, Code::from_tokens([*name]))));
        let mut arguments = HashMap::default();
        for (position, argument) in call.argument_nodes().enumerate() {
            let (name, value) = match argument.kind() {
                "keyword_argument" => (Some(argument.field_text("name")), argument.field("value").unwrap_or(argument)),
                _ => (parameters.get(position).copied(), argument),
            };
            arguments.extend(name.map(|name| (name, self.arguments.get(value.text()).copied().unwrap_or(value))));
            let code = self.resolve(&Code::of(value), at);
            values.extend(name.filter(|_| code.size() <= MAX_VALUE).map(|name| (name, code)));
        }
        let outer = std::mem::replace(&mut self.values, values);
        let outer_arguments = std::mem::replace(&mut self.arguments, arguments);
        self.stack.push(function);
        self.inlined += 1;
        self.field(function, "body", context);
        self.stack.pop();
        self.arguments = outer_arguments;
        self.values = outer;
    }
}

/// In JavaScript any function may be handed out as an object's.
fn may_be_a_member(function: Node) -> bool {
    function.language() == Language::JavaScript
        || function.field("receiver").is_some()
        || function.ancestors().any(|up| matches!(up.kind(), "class_definition" | "class_body" | "impl_item"))
}

fn asserts(function: Node) -> bool {
    let is_assertion = |part: Node| is_call(part) && !matchers::read(part.language(), &chain(part)).is_empty();
    function.descendants().any(|part| part.kind() == "assert_statement" || is_assertion(part))
}

fn is_access(node: Node) -> bool {
    matches!(
        node.kind(),
        "attribute" | "member_expression" | "field_expression" | "selector_expression" | "field_access"
    )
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
        (Language::Jvm, _, "assumeTrue" | "assumeFalse" | "assumeThat" | "assumeNotNull") => {
            if first_argument().is_some_and(|first| first.text() == "false") {
                MarkKind::Skip
            } else {
                MarkKind::SkipIf
            }
        }
        _ => return None,
    })
}
