//! pytest and unittest.

use super::{Declared, enclosing, names, outer_functions};
use crate::testmodel::calls::{chain, is_call, parameters};
use crate::testmodel::code::Code;
use crate::testmodel::scope::{Scope, assignment};
use crate::testmodel::syntax::Node;
use crate::testmodel::{Mark, MarkKind};
use std::collections::HashMap;

pub fn tests<'t>(root: Node<'t>, scope: &Scope<'t>) -> Vec<Declared<'t>> {
    let mut tests: Vec<Declared> = Vec::new();
    let mut defined: HashMap<(usize, &str), usize> = HashMap::new();
    let module = Block::read(root, root, scope);
    let mut blocks: HashMap<u32, Block> = HashMap::new();
    for function in outer_functions(root).filter(|function| function.field_text("name").starts_with("test")) {
        let mut test = Declared::function(function);
        if decorators(function).any(|decorator| Code::of(decorator).has("fixture")) {
            continue;
        }
        test.node = function.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(function);
        let classes = enclosing(function, "class_definition");
        test.suites = names(&classes);
        module.apply(function, &mut test);
        for class in &classes {
            blocks
                .entry(class.position())
                .or_insert_with(|| Block::read(*class, root, scope))
                .apply(function, &mut test);
        }
        for decorator in classes.iter().chain([&function]).flat_map(|owner| decorators(*owner)) {
            read_decorator(decorator, scope, &mut test);
        }
        let never =
            |up: &Node| up.field("condition").is_some_and(|condition| Code::of(condition).truth() == Some(false));
        test.marks.extend(function.ancestors().find(never).map(|up| Mark::at(MarkKind::OutOfReach, up)));
        let fixtures = parameters(function).into_iter().chain(["setUp", "setUpClass", "setup_method", "setup_class"]);
        for fixture in fixtures.filter_map(|name| scope.lookup(name, function)) {
            let settings = decorators(fixture).flat_map(Node::descendants);
            let tables = settings.filter(|setting| setting.field_text("name") == "params");
            test.rows.extend(tables.filter_map(|table| scope.rows(table)).flatten());
            test.fixtures.push(fixture);
        }
        // A second definition in the same block replaces the first.
        let block = test.node.parent().map_or(0, |block| block.bytes().start);
        if let Some(earlier) = defined.insert((block, function.field_text("name")), tests.len()) {
            tests[earlier].marks.push(Mark::at(MarkKind::OutOfReach, function));
        }
        tests.push(test);
    }
    tests
}

/// What a module or a class says of the tests in it.
struct Block<'t> {
    marks: Vec<Mark>,
    automatic_fixtures: Vec<Node<'t>>,
    /// The last statement that gives each name to something else, or deletes it.
    rebound: HashMap<&'t str, Node<'t>>,
}

impl<'t> Block<'t> {
    fn read(owner: Node<'t>, root: Node<'t>, scope: &Scope<'t>) -> Self {
        let body = owner.field("body").unwrap_or(owner);
        let mut marks = block_marks(body, scope);
        marks.extend((owner != root && is_passed_over(owner, root)).then(|| Mark::at(MarkKind::OutOfReach, owner)));
        let is_automatic = |function: &Node| decorators(*function).any(|found| found.text().contains("autouse=True"));
        let automatic_fixtures =
            body.children().filter_map(|item| item.field("definition")).filter(is_automatic).collect();
        let mut rebound = HashMap::new();
        for statement in body.children() {
            let target = match statement.children().next().and_then(assignment) {
                // `test_a = mark(test_a)` is a decorator.
                Some((target, value)) => Some(target).filter(|target| !Code::of(value).has(target.text())),
                None => statement.children().next().filter(|_| statement.kind() == "delete_statement"),
            };
            let names = target.into_iter().flat_map(Node::descendants).filter(|name| name.is_leaf());
            let is_hidden = |name: &Node| name.role() != "object" || statement.text().contains("__test__");
            rebound.extend(names.filter(is_hidden).map(|name| (name.text(), statement)));
        }
        Self { marks, automatic_fixtures, rebound }
    }

    fn apply(&self, function: Node<'t>, test: &mut Declared<'t>) {
        test.marks.extend(self.marks.iter().cloned());
        test.fixtures.extend(&self.automatic_fixtures);
        let statements = test.suites.iter().chain([&test.name]).filter_map(|name| self.rebound.get(name.as_str()));
        let later = statements.filter(|statement| statement.position() > function.position());
        test.marks.extend(later.map(|statement| Mark::at(MarkKind::OutOfReach, *statement)));
    }
}

fn decorators(definition: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let parent = definition.parent().filter(|parent| parent.kind() == "decorated_definition");
    let all = parent.into_iter().flat_map(Node::children).filter(|child| child.kind() == "decorator");
    all.filter_map(|decorator| decorator.children().next())
}

fn read_decorator<'t>(decorator: Node<'t>, scope: &Scope<'t>, test: &mut Declared<'t>) {
    let links = chain(decorator);
    let Some(last) = links.last() else { return };
    if let Some(mark) = mark(decorator, scope) {
        test.marks.push(mark);
    } else if matches!(last.name, "parametrize" | "expand") {
        let table = last.argument_nodes().nth(usize::from(last.name == "parametrize"));
        let table =
            table.map(|table| table.field("value").filter(|_| table.kind() == "keyword_argument").unwrap_or(table));
        match table.and_then(|table| scope.rows(table)) {
            Some(rows) if rows.is_empty() && table.is_some_and(|table| table.kind() != "identifier") => {
                test.marks.push(Mark::at(MarkKind::Skip, decorator));
            }
            rows => test.rows.extend(rows.unwrap_or_default()),
        }
    } else {
        test.fixtures.push(decorator);
    }
}

fn mark<'t>(written: Node<'t>, scope: &Scope<'t>) -> Option<Mark> {
    let alias = (written.kind() == "identifier").then(|| scope.lookup(written.text(), written)).flatten();
    let last = chain(alias.filter(|alias| !alias.is_function()).unwrap_or(written)).pop()?;
    let condition =
        last.argument_nodes().next().filter(|first| !first.is_string()).and_then(|first| Code::of(first).truth());
    let kind = match (last.name, condition) {
        ("skipif" | "skipIf" | "xfail", Some(false)) | ("skipUnless", Some(true)) => return None,
        ("skip", _) | ("skipif" | "skipIf", Some(true)) | ("skipUnless", Some(false)) => MarkKind::Skip,
        ("xfail" | "expectedFailure", _) => MarkKind::MayFail,
        (name, _) if name.to_lowercase().contains("skip") => MarkKind::SkipIf,
        _ => return None,
    };
    Some(Mark::at(kind, written))
}

/// What the statements of a module or class say of all its tests.
fn block_marks<'t>(block: Node<'t>, scope: &Scope<'t>) -> Vec<Mark> {
    let mut marks = Vec::new();
    let is_inner =
        |node: Node| node.is_function() || matches!(node.kind(), "class_definition" | "decorated_definition");
    for node in block.descendants_outside(is_inner) {
        match assignment(node).map(|(target, value)| (target.text(), value)) {
            Some(("pytestmark", list)) if matches!(list.kind(), "list" | "tuple") => {
                marks.extend(list.children().filter_map(|item| mark(item, scope)));
            }
            Some(("pytestmark", value)) => marks.extend(mark(value, scope)),
            Some(("__test__", value)) if value.text() == "False" => marks.push(Mark::at(MarkKind::OutOfReach, node)),
            _ if is_call(node) => {
                let is_plain = node.ancestors().nth(1) == Some(block)
                    || node.parent().is_some_and(|up| up.kind() == "raise_statement" && up.parent() == Some(block));
                match node.field_text("function") {
                    "pytest.skip" | "unittest.SkipTest" | "SkipTest" if is_plain => {
                        marks.push(Mark::at(MarkKind::Skip, node))
                    }
                    "pytest.skip" | "unittest.SkipTest" | "SkipTest" | "pytest.importorskip" => {
                        marks.push(Mark::at(MarkKind::SkipIf, node))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    marks
}

/// A class that no runner collects and that nothing seems to inherit from.
fn is_passed_over(class: Node, root: Node) -> bool {
    let name = class.field_text("name");
    let has_base =
        class.field("superclasses").is_some_and(|bases| bases.children().any(|base| base.text() != "object"));
    if has_base {
        return false;
    }
    if name.starts_with("Test") {
        let methods = class.field("body").into_iter().flat_map(Node::children);
        return methods.into_iter().any(|method| method.is_function() && method.field_text("name") == "__init__");
    }
    let is_shared = name.contains("Mixin") || name.contains("Base");
    !is_shared && root.text().matches(name).count() == 1
}
