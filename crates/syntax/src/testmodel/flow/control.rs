//! Branches, loops and handlers.

use super::{Context, Flow, Walker, is_silent};
use crate::testmodel::calls::chain;
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::Code;
use crate::testmodel::syntax::{Language, Node};
use crate::testmodel::{Defect, MarkKind, excerpt, matchers};

impl<'t> Walker<'_, 't> {
    pub(super) fn raise(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
        let code = Code::of(node);
        if code.has("SkipTest") {
            self.mark(MarkKind::Skip, node, context);
        } else if code.has("AssertionError") || context.branched && !context.in_callback && self.stack.len() == 1 {
            self.record(node, vec![Claim::new(Form::Fail, "fail", Code::default(), Code::default())], context);
        }
        Flow::Continues
    }

    pub(super) fn branch(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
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

    pub(super) fn repeat(&mut self, node: Node<'t>, mut context: Context<'t>) -> Flow<'t> {
        let header = node.child_of_kind("range_clause").unwrap_or(node);
        let over = header.field("right").or_else(|| header.field("value"));
        let rows = over.and_then(|over| self.rows(over));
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
        node.children().for_each(|part| _ = self.walk(part, context));
        if self.found.assertions.len() > before {
            self.found.rows.extend(rows.unwrap_or_default());
        }
        Flow::Continues
    }

    pub(super) fn attempt(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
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

    pub(super) fn with(&mut self, node: Node<'t>, context: Context<'t>) -> Flow<'t> {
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
}

fn catches_failures(handler: Node) -> bool {
    let header = handler.children().filter(|part| !part.is_block()).flat_map(Node::descendants);
    let names: Vec<&str> = header.filter(|part| part.is_leaf()).map(Node::text).collect();
    let any_of = |known: &[&str]| names.iter().any(|name| known.contains(name));
    match handler.language() {
        Language::Python => names.is_empty() || any_of(&["AssertionError", "Exception", "BaseException"]),
        Language::Jvm => any_of(&["AssertionError", "AssertionFailedError", "Error", "Throwable"]),
        _ => true,
    }
}
