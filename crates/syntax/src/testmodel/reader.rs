//! Putting a file's model together.

use super::calls::{chain, dotted, function_name, is_call};
use super::discover::{self, Declared};
use super::flow::Walker;
use super::scope::Scope;
use super::syntax::{Node, Tree};
use super::{Call, Code, Comment, Form, Import, Mark, MarkKind, Test, TestFile, imports, replacements};
use foldhash::{HashMap, HashSet};
use std::cell::{LazyCell, RefCell};

/// `None`: another language, or a file that does not parse.
pub fn read(path: &str, source: &str) -> Option<TestFile> {
    let tree = parse(path, source)?;
    Some(TestFile { calls: calls(tree.root()), ..Outline::new(&tree, path).read(|_| true) })
}

pub(super) fn parse<'s>(path: &str, source: &'s str) -> Option<Tree<'s>> {
    Tree::parse(path, source.trim_start_matches('\u{feff}'))
}

/// A file whose tests are found, but not yet walked.
pub(super) struct Outline<'t> {
    tree: &'t Tree<'t>,
    pub scope: Scope<'t>,
    /// Each with its body.
    pub tests: Vec<(Declared<'t>, Code)>,
}

impl<'t> Outline<'t> {
    pub fn new(tree: &'t Tree<'t>, path: &str) -> Self {
        let scope = Scope::new(tree.root(), path);
        let tests = discover::tests(tree.root(), &scope).into_iter().map(with_body).collect();
        Self { tree, scope, tests }
    }

    /// The model, without calls. A test whose position is not `wanted` has only its name, suites and body.
    pub fn read(self, wanted: impl Fn(usize) -> bool) -> TestFile {
        let (root, scope) = (self.tree.root(), &self.scope);
        let nodes: Vec<Node> = self.tests.iter().map(|(test, _)| test.node).collect();
        let imports = imports::read(root);
        let reader = Reader { source: self.tree.source, scope, imports: &imports, fixtures: RefCell::default() };

        let nested = |at: usize| {
            &nodes[at + 1..][..nodes[at + 1..].iter().take_while(|later| nodes[at].contains(**later)).count()]
        };
        let read = |(at, (test, body)): (usize, (Declared<'t>, Code))| match wanted(at) {
            true => reader.test(test, body, nested(at)),
            false => Test { name: test.name, suites: test.suites, body, ..Test::default() },
        };
        let mut tests: Vec<Test> = self.tests.into_iter().enumerate().map(read).collect();
        for at in (0..tests.len()).rev() {
            tests[at].can_fail |= tests[at + 1..][..nested(at).len()].iter().any(|inner| inner.can_fail);
        }
        let helpers = reader.helpers(root, &nodes);
        TestFile { tests, helpers, imports, replacements: replacements::read(root, scope), calls: Vec::new() }
    }
}

fn with_body(test: Declared<'_>) -> (Declared<'_>, Code) {
    let body = test.function.and_then(|function| function.field("body")).map(Code::of).unwrap_or_default();
    (test, body)
}

fn calls(root: Node) -> Vec<Call> {
    let found = root.descendants().filter(|node| is_call(*node));
    found.map(|node| Call { name: dotted(&chain(node)), line: node.line() }).collect()
}

struct Reader<'a, 't> {
    source: &'t str,
    scope: &'a Scope<'t>,
    imports: &'a [Import],
    fixtures: RefCell<HashMap<u32, (Code, Vec<Mark>)>>,
}

impl<'t> Reader<'_, 't> {
    fn helpers(&self, root: Node<'t>, tests: &[Node<'t>]) -> Vec<Test> {
        let called: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
            let calls = tests.iter().flat_map(|test| test.descendants()).filter(|node| is_call(*node));
            calls.filter_map(|call| chain(call).iter().map(|link| link.name).rfind(|name| !name.is_empty())).collect()
        });
        // An outermost function can only be in a test that starts just before it, and only hold one that starts next.
        let is_apart = |function: &Node| {
            let (before, after) = tests.split_at(tests.partition_point(|test| test.position() < function.position()));
            !before.last().is_some_and(|test| test.contains(*function))
                && !after.first().is_some_and(|test| function.contains(*test))
        };
        let mut helpers = Vec::new();
        for function in discover::outer_functions(root).filter(is_apart).filter(|found| self.scope.is_test_code(*found))
        {
            if let Some(name) = function_name(function).filter(|name| !called.contains(name)) {
                let (helper, body) = with_body(Declared { name: name.to_owned(), ..Declared::function(function) });
                helpers.push(self.test(helper, body, &[]));
            }
        }
        helpers
    }

    /// A fixture's code, and the skips that it calls.
    fn fixture(&self, fixture: Node<'t>) -> (Code, Vec<Mark>) {
        let function = fixture.descendants().take(8).find(|part| part.is_function());
        let marks = function.map(|function| Walker::run(self.scope, function, &[]).marks);
        (Code::of(fixture), marks.unwrap_or_default())
    }

    fn test(&self, declared: Declared<'t>, body: Code, nested: &[Node<'t>]) -> Test {
        let Declared { name, suites, node, function, mut marks, mut rows, mut assertions, fixtures } = declared;
        let mut found = function.map(|function| Walker::run(self.scope, function, nested)).unwrap_or_default();
        marks.append(&mut found.marks);
        rows.append(&mut found.rows);
        assertions.append(&mut found.assertions);
        for fixture in fixtures {
            let mut prepared = self.fixtures.borrow_mut();
            let (code, skips) = prepared.entry(fixture.position()).or_insert_with(|| self.fixture(fixture));
            found.setup.extend(code);
            marks.extend(skips.iter().cloned());
        }

        // An `unwrap` makes a test of a function without assertions, but does not rescue one whose assertions
        // are hollow.
        let explicit = assertions.iter().any(|assertion| assertion.claim.form != Form::Implicit);
        let can_fail =
            assertions.iter().any(|assertion| if explicit { assertion.counts() } else { assertion.defect.is_none() });
        let skips =
            marks.iter().find(|mark| matches!(mark.kind, MarkKind::Skip | MarkKind::MayFail | MarkKind::OutOfReach));
        let block = function.and_then(|function| function.field("body"));
        let (first, lines) = (first_of(node), node.line()..=node.last_line());
        let used: HashSet<&str> = body.names().collect();
        let uses = |import: &&Import| {
            lines.contains(&import.line) || import.names.iter().any(|name| used.contains(name.as_str()))
        };
        Test {
            name,
            suites,
            line: function
                .and_then(|function| function.field("name"))
                .filter(|name| node.contains(*name))
                .unwrap_or(node)
                .line(),
            first_line: first.line(),
            text: self.source[first.bytes().start..node.bytes().end].to_owned(),
            skipped: skips.map(|mark| mark.text.clone()),
            can_fail,
            comments: node.descendants().filter(|part| part.is_comment()).map(comment).collect(),
            gaps: block.map(gaps).unwrap_or_default(),
            imports: self.imports.iter().filter(uses).map(|import| import.module.clone()).collect(),
            marks,
            assertions,
            rows,
            setup: found.setup,
            body,
        }
    }
}

/// The first of the attributes and comments that stand directly above a test.
fn first_of(node: Node<'_>) -> Node<'_> {
    let statement = node.parent().filter(|parent| parent.kind() == "expression_statement").unwrap_or(node);
    // A comment above the first method of a Python class lies outside the class's block.
    let block = statement.parent().filter(|block| block.is_block() && block.bytes().start == statement.bytes().start);
    let mut first = statement;
    for above in block.unwrap_or(statement).earlier() {
        let trails_code = || above.earlier().next().is_some_and(|before| before.last_line() == above.line());
        let belongs = above.is_comment() && above.last_line() + 1 >= first.line() && !trails_code();
        if !belongs && above.kind() != "attribute_item" {
            break;
        }
        first = above;
    }
    first
}

fn comment(node: Node) -> Comment {
    let text = node.text().trim_start_matches(['#', '/', '*']).trim_end_matches("*/").trim();
    Comment { text: text.to_owned(), line: node.line() }
}

fn gaps(block: Node) -> Vec<usize> {
    let block = block.child_of_kind("statement_list").unwrap_or(block);
    let parts: Vec<Node> = block.all_children().filter(|part| part.is_named()).collect();
    let ends = parts.windows(2).map(|pair| (pair[0].last_line() + 1, pair[1].line()));
    ends.filter(|(after, next)| after < next).map(|(after, _)| after).collect()
}
