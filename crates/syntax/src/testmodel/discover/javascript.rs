//! Jest, Vitest, Mocha, Playwright, AVA, tap, tape and `node:test`.

use super::Declared;
use crate::testmodel::calls::{Link, chain};
use crate::testmodel::code::{Code, string_content};
use crate::testmodel::scope::Scope;
use crate::testmodel::syntax::Node;
use crate::testmodel::{Mark, MarkKind, Row};
use foldhash::HashMap;

const MODIFIERS: [&str; 17] = [
    "",
    "skip",
    "only",
    "todo",
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "failing",
    "fails",
    "fail",
    "fixme",
    "skipIf",
    "runIf",
    "describe",
];

/// A call of `test`, `describe` or one of their kin.
struct Block<'t> {
    node: Node<'t>,
    name: String,
    is_suite: bool,
    function: Option<Node<'t>>,
    marks: Vec<Mark>,
    rows: Vec<Row>,
}

pub fn tests<'t>(root: Node<'t>, scope: &Scope<'t>) -> Vec<Declared<'t>> {
    let (mut tests, mut open): (Vec<Declared>, Vec<Block>) = Default::default();
    let mut hooks: HashMap<u32, Vec<Node>> = HashMap::default();
    let exits = root.descendants().filter(|node| node.kind() == "return_statement");
    let mut first_exits: HashMap<u32, Node> = HashMap::default();
    for exit in exits {
        first_exits.entry(exit.parent().map_or(0, Node::position)).or_insert(exit);
    }
    for node in root.descendants().filter(|node| node.kind() == "call_expression" && node.role() != "function") {
        if matches!(node.field_text("function"), "beforeEach" | "beforeAll" | "before" | "jest.mock" | "vi.mock") {
            hooks.entry(node.ancestors().nth(1).map_or(0, Node::position)).or_default().push(node);
        }
        let Some(block) = read_block(node, scope) else { continue };
        open.retain(|outer| outer.node.contains(node));
        open.push(block);
        let Some((own, outer)) = open.split_last().filter(|(own, _)| !own.is_suite) else { continue };
        let mut test = Declared::new(&own.name, node, own.function);
        test.suites = outer.iter().map(|block| block.name.clone()).collect();
        test.marks = open.iter().flat_map(|block| block.marks.clone()).collect();
        test.rows = open.iter().flat_map(|block| block.rows.clone()).collect();
        read_surroundings(node, scope, &first_exits, &mut test);
        test.fixtures.extend(node.ancestors().filter_map(|home| hooks.get(&home.position())).flatten());
        tests.push(test);
    }
    tests
}

/// Loops that repeat a test, and conditions or an early `return` that keep it from being declared.
fn read_surroundings<'t>(
    node: Node<'t>,
    scope: &Scope<'t>,
    first_exits: &HashMap<u32, Node<'t>>,
    test: &mut Declared<'t>,
) {
    for up in node.ancestors() {
        let table = match up.kind() {
            "for_in_statement" => up.field("right"),
            "member_expression" => None,
            "call_expression" => up
                .field("function")
                .filter(|callee| callee.field_text("property") == "forEach")
                .and_then(|callee| callee.field("object")),
            _ => None,
        };
        test.rows.extend(table.and_then(|table| scope.rows(table)).unwrap_or_default());
        if up.kind() == "if_statement" && up.field("consequence").is_some_and(|then| then.contains(node)) {
            match up.field("condition").and_then(|condition| Code::of(condition).truth()) {
                Some(true) => {}
                Some(false) => test.marks.push(Mark::at(MarkKind::OutOfReach, up)),
                None => test.marks.push(Mark::at(MarkKind::SkipIf, up)),
            }
        }
        let exit =
            first_exits.get(&up.position()).filter(|exit| up.is_block() && exit.bytes().end <= node.bytes().start);
        test.marks.extend(exit.map(|exit| Mark::at(MarkKind::OutOfReach, *exit)));
    }
}

fn read_block<'t>(node: Node<'t>, scope: &Scope<'t>) -> Option<Block<'t>> {
    let links = chain(node);
    let last = links.last()?;
    let (title, rest) = (last.argument_nodes().next()?, || last.argument_nodes().skip(1));
    // `t.test(..)`, `tap.test(..)` and `Deno.test(..)` start one link later.
    let on_object = links.len() > 1 && matches!(links[1].name, "test" | "it") && links[0].arguments.is_none();
    let (head, modifiers) = links[usize::from(on_object)..].split_first()?;
    let (is_suite, mut kind) = match head.name {
        "test" | "it" | "specify" => (modifiers.iter().any(|link| link.name == "describe"), None),
        "xit" | "xtest" | "xspecify" => (false, Some(MarkKind::Skip)),
        "fit" => (false, Some(MarkKind::Only)),
        "describe" | "suite" | "context" => (true, None),
        "xdescribe" | "xcontext" => (true, Some(MarkKind::Skip)),
        "fdescribe" => (true, Some(MarkKind::Only)),
        _ => return None,
    };
    let named =
        |argument: Node<'t>| (argument.kind() == "identifier").then(|| scope.lookup(argument.text(), node)).flatten();
    let function = last
        .argument_nodes()
        .map(|argument| named(argument).unwrap_or(argument))
        .find(|argument| argument.is_function());
    let wrapped = || rest().flat_map(Node::descendants).find(|part| part.is_function());
    let function = function.or_else(wrapped);
    let is_title = title.is_string() || title.kind() == "binary_expression" && function.is_some();
    if !modifiers.iter().all(|link| MODIFIERS.contains(&link.name)) || function.is_none() && (on_object || !is_title) {
        return None;
    }
    if rest().count() == 0 && function.is_none() && modifiers.is_empty() {
        kind = Some(MarkKind::Skip);
    }
    let name = if title.is_string() {
        string_content(title)
    } else if title.is_function() {
        title.field_text("name")
    } else {
        title.text()
    };
    let mut marks: Vec<Mark> =
        kind.into_iter().chain(modifiers.iter().filter_map(modifier_mark)).map(|kind| Mark::at(kind, node)).collect();
    for option in rest().filter(|argument| argument.kind() == "object").flat_map(Node::children) {
        marks.extend(option_mark(option).map(|kind| Mark::at(kind, option)));
    }
    let table = modifiers.iter().find(|link| matches!(link.name, "each" | "for")).and_then(|link| link.arguments);
    let table = table.and_then(|table| if table.is_string() { Some(table) } else { table.children().next() });
    let rows = table.and_then(|table| scope.rows(table)).unwrap_or_default();
    Some(Block { node, name: name.replace("\\'", "'").replace("\\\"", "\""), is_suite, function, marks, rows })
}

fn modifier_mark(link: &Link) -> Option<MarkKind> {
    let condition = || link.argument_nodes().next().and_then(|first| Code::of(first).truth());
    match link.name {
        "skip" | "todo" | "fixme" => Some(MarkKind::Skip),
        "only" => Some(MarkKind::Only),
        "failing" | "fails" | "fail" => Some(MarkKind::MayFail),
        "skipIf" | "runIf" => condition()
            .map_or(Some(MarkKind::SkipIf), |truth| (truth == (link.name == "skipIf")).then_some(MarkKind::Skip)),
        _ => None,
    }
}

fn option_mark(option: Node) -> Option<MarkKind> {
    let key = option.field("key").unwrap_or(option).text().trim_matches(['"', '\'']);
    match (key, option.field("value").and_then(|value| Code::of(value).truth())) {
        (_, Some(false)) => None,
        ("skip" | "todo", Some(true)) => Some(MarkKind::Skip),
        ("skip" | "todo", None) => Some(MarkKind::SkipIf),
        ("only", _) => Some(MarkKind::Only),
        ("fails" | "expectFailure", _) => Some(MarkKind::MayFail),
        _ => None,
    }
}
