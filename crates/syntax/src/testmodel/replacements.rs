//! Stand-ins that test code puts in the place of a name: mocks, patches, assignments and copies.

use super::calls::{Link, chain, function_name, is_call};
use super::code::string_content;
use super::scope::{Scope, assignment};
use super::syntax::{Language, Node};
use super::{Code, excerpt};
use std::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The module or object that loses the name: `shop`, `./sum`. Empty if the file binds the name itself.
    pub owner: String,
    /// Empty for a whole module.
    pub name: String,
    pub line: usize,
    pub text: String,
    /// The lines of the function, class or suite that it holds for.
    pub lines: RangeInclusive<usize>,
    /// The fixture or helper that puts it in place, for the tests that use that.
    pub through: Option<String>,
}

pub(super) fn read<'t>(root: Node<'t>, scope: &Scope<'t>) -> Vec<Replacement> {
    let mut found = Vec::new();
    for node in root.descendants().filter(|node| !node.is_leaf()) {
        let targets = match node {
            _ if is_call(node) => patched(node),
            _ if node.is_function() => copied(node).into_iter().collect(),
            _ => assigned(node, scope).into_iter().collect(),
        };
        for (owner, name) in targets.into_iter().filter(|_| scope.is_test_code(node)) {
            let (home, through) = reach(node);
            let lines = if home.parent().is_some() { home.line()..=home.last_line() } else { 1..=usize::MAX };
            let (owner, name) = (owner.to_owned(), name.to_owned());
            found.push(Replacement { owner, name, line: node.line(), text: excerpt(node), lines, through });
        }
    }
    found
}

/// A function of the file's own, unless it hands on to another of its name.
fn copied(function: Node<'_>) -> Option<(&str, &str)> {
    let is_member = function.field("receiver").is_some()
        || function.kind() == "method_definition"
        || function.ancestors().take(3).any(|up| matches!(up.kind(), "class_definition" | "impl_item" | "pair"))
        || function.parent().and_then(assignment).is_some_and(|(target, _)| !target.is_leaf());
    let name = function_name(function).filter(|name| !is_member && !name.to_lowercase().starts_with("test"))?;
    let hands_on = |part: Node| {
        part.is_leaf() && part.text() != name && part.text().to_lowercase().contains(&name.to_lowercase())
            || part.text() == name && matches!(part.role(), "attribute" | "property" | "field")
            || part.text() == name && part.parent().is_some_and(|up| up.field("path").or(up.field("object")).is_some())
    };
    (!function.field("body")?.descendants().any(hands_on)).then_some(("", name))
}

fn assigned<'t>(node: Node<'t>, scope: &Scope<'t>) -> Option<(&'t str, &'t str)> {
    let (target, value) = assignment(node)?;
    if target.text().starts_with("sys.modules[") {
        return Some((string_content(target.children().last()?), ""));
    }
    let is_double = value.is_function()
        || value.kind() == "identifier" && scope.lookup(value.text(), node).is_some_and(Node::is_function)
        || is_call(value) && chain(value).iter().any(|link| one_of!(link.name => Mock MagicMock AsyncMock fn stub));
    match &chain(target)[..] {
        [.., owner, name] if is_double && !one_of!(owner.name => self this "") => Some((owner.name, name.name)),
        [name] if is_double && is_call(value) => Some(("", name.name)),
        _ => None,
    }
}

fn patched(call: Node<'_>) -> Vec<(&str, &str)> {
    let links = chain(call);
    let Some(last) = links.last() else { return Vec::new() };
    let before = links.len().checked_sub(2).map_or("", |at| links[at].name);
    let arguments: Vec<Node> = last.argument_nodes().collect();
    let keeps_the_original = || call.text().contains("wraps=") || call.text().contains("spy: true");
    let target = match (call.language(), before, last.name) {
        (Language::Python, "patch", "object") | (Language::Python, _, "patch" | "setattr") => by_name(&arguments),
        (Language::JavaScript, "jest" | "vi" | "mock", "mock" | "doMock" | "module" | "unstable_mockModule") => {
            return if keeps_the_original() { Vec::new() } else { mocked_module(&arguments) };
        }
        (Language::JavaScript, "sinon" | "sandbox" | "td", "stub" | "replace") => by_name(&arguments),
        (Language::JavaScript, "mock", "method") if arguments.len() > 2 => by_name(&arguments),
        // A spy alone still calls the original.
        (Language::JavaScript, "spyOn", name) if name.starts_with("mock") && name != "mockRestore" => {
            by_name(&links[links.len() - 2].argument_nodes().collect::<Vec<_>>())
        }
        (Language::Jvm, _, "when" | "given") => arguments.first().and_then(|stubbed| {
            let stubbed = stubbed.field("body").unwrap_or(*stubbed);
            Some((stubbed.field("object")?.text(), stubbed.field("name")?.text()))
        }),
        (Language::Jvm, "when", name) => stubbed_object(&links[links.len() - 2]).map(|owner| (owner, name)),
        _ => None,
    };
    target.filter(|_| !keeps_the_original()).into_iter().collect()
}

/// `doReturn(5).when(calc).add(2, 3)`
fn stubbed_object<'t>(when: &Link<'t>) -> Option<&'t str> {
    when.argument_nodes().next().filter(|object| object.is_leaf()).map(Node::text)
}

/// `("shop.fee", ..)` or `(shop, "fee", ..)`.
fn by_name<'t>(arguments: &[Node<'t>]) -> Option<(&'t str, &'t str)> {
    match arguments {
        [path, ..] if path.is_string() => string_content(*path).rsplit_once('.'),
        [owner, name, ..] if name.is_string() => {
            Some((owner.text().trim_end_matches(".prototype"), string_content(*name)))
        }
        _ => None,
    }
}

/// A factory that keeps the real module replaces only the names that it lists.
fn mocked_module<'t>(arguments: &[Node<'t>]) -> Vec<(&'t str, &'t str)> {
    let Some(module) = arguments.first().filter(|module| module.is_string()).map(|module| string_content(*module))
    else {
        return Vec::new();
    };
    let keeps_some =
        |factory: &&Node| Code::of(**factory).names().any(|name| name.contains("Actual") || name.contains("Original"));
    match arguments.get(1).filter(keeps_some) {
        Some(factory) => {
            factory.descendants().filter_map(|pair| pair.field("key")).map(|key| (module, key.text())).collect()
        }
        None => vec![(module, "")],
    }
}

/// What it holds for, and the name that a test must use to get it.
fn reach(node: Node<'_>) -> (Node<'_>, Option<String>) {
    let encloses = |up: &Node| {
        up.is_function()
            || up.parent().is_none()
            || matches!(up.kind(), "decorated_definition" | "class_definition" | "class_declaration" | "mod_item")
    };
    let own_heading = |up: &Node| node.is_function() && up.field("definition") == Some(node);
    let home = node.ancestors().filter(|up| !own_heading(up)).find(encloses).unwrap_or(node);
    let whole = home.parent().filter(|up| up.kind() == "decorated_definition").unwrap_or(home);
    let function = whole.field("definition").unwrap_or(whole);
    let hook = function.ancestors().nth(1).map_or("", |call| call.field_text("function"));
    let name = function_name(function).filter(|_| function.is_function());
    let heading = &whole.text()[..function.field("body").map_or(0, |body| body.bytes().start - whole.bytes().start)];
    let is_automatic = hook.starts_with("before")
        || name.is_some_and(words!(setUp setUpClass setup_method setup_module pytest_configure init TestMain))
        || heading.contains("autouse=True")
        || heading.contains("@Before");
    match whole.ancestors().find(encloses).filter(|_| is_automatic) {
        Some(outer) => (outer, None),
        None => (whole, name.map(str::to_owned)),
    }
}
