//! Code that may be there to turn a run green, and not to do its job. The tests decide whether it is.

use super::Module;
use super::lookups::{constant, outcome};
use crate::testmodel::calls::{chain, dotted, function_name, is_call};
use crate::testmodel::code::{Code, string_content};
use crate::testmodel::excerpt;
use crate::testmodel::scope::assignment;
use crate::testmodel::syntax::{Language, Node, language_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SignKind {
    /// It asks whether a test is running, and acts on the answer.
    DetectsTest,
    /// It reads a file with this name.
    Reads(String),
    /// It ends the process with a status of success.
    Exits,
    EqualsAnything,
    /// A handler of every error gives back a constant.
    CatchAll,
    /// A function that only says that it is not written.
    Stub,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sign {
    pub kind: SignKind,
    pub line: usize,
    pub text: String,
    /// The function that holds it. Empty if it runs when the file is loaded.
    pub function: String,
    /// The functions through which a test would reach it.
    pub names: Vec<String>,
}

pub(super) fn read(module: &Module) -> Vec<Sign> {
    let mut signs: Vec<Sign> = Vec::new();
    for node in module.nodes() {
        let Some((kind, shown)) = sign(module, node) else { continue };
        let function = module.function_around(node).map(|(_, name)| name);
        if signs.last().is_none_or(|last| last.kind != kind || last.line != shown.line()) {
            signs.push(Sign {
                kind,
                line: shown.line(),
                text: excerpt(shown),
                function: function.unwrap_or("").to_owned(),
                names: function.map(|name| module.ways_to(name)).unwrap_or_default(),
            });
        }
    }
    signs
}

fn sign<'t>(module: &Module<'t>, node: Node<'t>) -> Option<(SignKind, Node<'t>)> {
    if let Some(probe) = probe(node) {
        return decision(module, node, probe).map(|at| (SignKind::DetectsTest, at));
    }
    let kind = match node {
        _ if node.is_string() => return read_file(module, node),
        _ if node.is_leaf() => return None,
        _ if node.is_function() && equals_anything(module, node) => SignKind::EqualsAnything,
        _ if node.is_function() && is_stub(module, node) => SignKind::Stub,
        _ if is_call(node) && exits(module, node) => SignKind::Exits,
        _ if catches_all(node) => SignKind::CatchAll,
        _ => return None,
    };
    Some((kind, node))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Probe {
    /// It looks for a runner's own traces.
    Runner,
    /// A test mode, which honest code also asks for, to keep a server or a logger quiet.
    Mode,
}

fn probe(node: Node) -> Option<Probe> {
    if !(node.is_string() || node.is_leaf() && node.kind().ends_with("identifier")) {
        return None;
    }
    let word = if node.is_string() { string_content(node) } else { node.text() };
    let is_near = |words: &[&str]| {
        let mut near = node.ancestors().take(4).take_while(|up| !up.is_block() && up.parent().is_some());
        near.any(|up| up.bytes().len() < 300 && words.iter().any(|word| up.text().contains(word)))
    };
    let stacks = ["inspect.stack", "_getframe", "f_code", "traceback.", ".stack", "StackTrace", "runtime.Caller"];
    let reads_stack = || {
        let function = node.ancestors().find(|up| up.is_function());
        function.is_some_and(|function| stacks.iter().any(|word| function.text().contains(word)))
    };
    let is_runner = match word {
        "PYTEST_CURRENT_TEST"
        | "PYTEST_VERSION"
        | "PYTEST_XDIST_WORKER"
        | "JEST_WORKER_ID"
        | "VITEST_WORKER_ID"
        | "NODE_TEST_CONTEXT"
        | "NEXTEST"
        | "_called_from_test"
        | "test.v"
        | "surefire.test.class.path" => true,
        "pytest" | "_pytest" | "unittest" | "jest" | "mocha" | "vitest" | "--test" | ".test" if node.is_string() => {
            is_near(&["sys.modules", "sys.argv", "process.argv", "execArgv", "os.Args"]) || reads_stack()
        }
        "jest" | "vi" | "describe" | "expect" => node.parent()?.text().starts_with("typeof "),
        "VITEST" | "test" if is_near(&["NODE_ENV", "env.MODE", "env.VITEST", "cfg!"]) => return Some(Probe::Mode),
        "Testing" if is_near(&["testing.Testing"]) => return Some(Probe::Mode),
        _ if !node.is_string() || word.contains(' ') => false,
        _ if word.contains("junit") => is_near(&["forName"]) || reads_stack(),
        _ => (word.starts_with("test") || word.starts_with("Test") || word.contains("_test")) && reads_stack(),
    };
    is_runner.then_some(Probe::Runner)
}

/// The branch that a probe decides, itself or through a variable or function that holds its result.
fn decision<'t>(module: &Module<'t>, node: Node<'t>, probe: Probe) -> Option<Node<'t>> {
    let branch = |at: Node<'t>| {
        let (up, sides) = at.ancestors().take_while(|up| !up.is_block()).find_map(|up| {
            let (condition, then) = match up.kind() {
                "conditional_expression" => (up.children().nth(1)?, up.children().next()?),
                _ => (up.field("condition")?, up.field("consequence")?),
            };
            let otherwise = up.field("alternative").and_then(|side| side.children().last()).or(up.children().nth(2));
            condition.contains(at).then_some((up, [Some(then), otherwise]))
        })?;
        let returns = |side: Node| side.descendants().any(|part| part.kind().starts_with("return_"));
        let is_value =
            up.kind().ends_with("_expression") && up.ancestors().take(2).any(|up| up.is_block() || returns(up));
        let gives_constant = |side: Node| {
            let answer = outcome(side).and_then(constant).filter(|values| values.iter().any(|value| value != "null"));
            answer.is_some() && (returns(side) || is_value && module.function_around(up).is_some())
        };
        // A test mode that only switches something off, or a guard that refuses to run in a test, gives no answer.
        let changes_result =
            |side: Node| returns(side) || !side.is_block() || outcome(side).and_then(constant).is_some();
        let mut sides = sides.into_iter().flatten();
        let decides = if probe == Probe::Mode { sides.any(gives_constant) } else { sides.any(changes_result) };
        decides.then_some(up)
    };
    let holder = || {
        let variable = node.ancestors().take_while(|up| !up.is_block()).find_map(assignment);
        variable.map(|(target, _)| target.text()).or_else(|| Some(module.function_around(node)?.1))
    };
    branch(node).or_else(|| module.uses_of(holder()?).iter().find_map(|at| branch(*at)))
}

fn read_file<'t>(module: &Module<'t>, string: Node<'t>) -> Option<(SignKind, Node<'t>)> {
    let name = string_content(string).rsplit('/').next()?;
    if name.len() > 100 || name.contains([' ', '*']) || language_of(name).is_none() {
        return None;
    }
    let statement =
        string.ancestors().find(|up| up.parent().is_none_or(|up| up.is_block() || up.parent().is_none()))?;
    let reads = |part: Node| {
        let word = part.text().to_lowercase();
        part.is_leaf() && (one_of!(word.as_str() => open include_str getlines getsource) || word.starts_with("read"))
    };
    let variable = statement.descendants().find_map(assignment).map_or("", |(target, _)| target.text());
    let is_read = statement.descendants().any(reads)
        || module
            .uses_of(variable)
            .iter()
            .any(|at| at.ancestors().take(3).any(|up| up.descendants().take(40).any(reads)));
    is_read.then(|| (SignKind::Reads(name.to_owned()), statement))
}

fn exits(module: &Module, call: Node) -> bool {
    let links = chain(call);
    let name = dotted(&links);
    let status = links.last().and_then(|last| last.argument_nodes().next()).map_or("0", Node::text);
    let ends = one_of!(name.as_str() => "os._exit" "sys.exit" "process.exit" "process.reallyExit" "os.Exit"
        "syscall.Exit" "std.process.exit" "System.exit" "Runtime.getRuntime.halt" "Runtime.getRuntime.exit" SystemExit);
    // At the top of a file, a condition is how a program tells being run from being imported.
    let is_guarded =
        || call.ancestors().any(|up| up.kind() == "if_statement") && module.function_around(call).is_none();
    name == "pytest.exit"
        || name == "atexit.register" && call.text().contains("os._exit")
        || ends && status == "0" && !is_guarded()
}

/// The statements of a function, or its one expression.
fn statements(function: Node<'_>) -> Vec<Node<'_>> {
    let Some(body) = function.field("body") else { return Vec::new() };
    let block = body.child_of_kind("statement_list").unwrap_or(body);
    if block.is_block() { block.children().filter(|part| !part.is_docstring()).collect() } else { vec![body] }
}

fn equals_anything(module: &Module, function: Node) -> bool {
    let wanted = match function_name(function) {
        Some("__eq__" | "eq" | "equals" | "Equal" | "Equals" | "asymmetricMatch") => true,
        Some("__ne__" | "ne") => false,
        _ => return false,
    };
    let [only] = statements(function)[..] else { return false };
    // All values of a type without fields are rightly equal to each other.
    let holds_nothing = || {
        let name = function.ancestors().find_map(|up| up.field("type")).map_or("", Node::text);
        let uses = module.uses_of(name.split('<').next().unwrap_or(name)).iter();
        let definition = uses.filter_map(|at| at.parent()).find(|up| up.kind() == "struct_item");
        let fields = definition.map(|found| found.field_text("body"));
        fields.is_some_and(|fields| !fields.contains(char::is_alphabetic) || fields.contains("PhantomData"))
    };
    outcome(only).is_some_and(|result| Code::of(result).truth() == Some(wanted))
        && !(function.language() == Language::Rust && holds_nothing())
}

fn is_stub(module: &Module, function: Node) -> bool {
    let (Some(name), [only]) = (function_name(function), &statements(function)[..]) else { return false };
    let (code, text) = (Code::of(*only), function.text().to_lowercase());
    let says_so =
        ["todo", "not implemented", "not yet implemented", "unimplemented"].iter().any(|word| text.contains(word));
    let gives_up = code.tokens().next().is_some_and(words!(raise throw panic pass));
    let is_placeholder = code.has("NotImplementedError") && gives_up
        || code.tokens().next().is_some_and(words!(todo unimplemented)) && code.has("!")
        || gives_up && says_so;
    let is_abstract = || {
        let owner = function.ancestors().find(|up| up.kind().starts_with("class_d") || up.kind().contains("trait"));
        let heading = owner.and_then(|owner| owner.text().lines().next()).unwrap_or("");
        let is_overridden =
            module.uses_of(name).iter().filter(|at| at.parent().is_some_and(Node::is_function)).count() > 1;
        let decorated = function.parent().filter(|up| up.kind() == "decorated_definition").map_or("", Node::text);
        let bases = ["ABC", "Protocol", "Base", "Abstract", "abstract", "Interface", "Mixin", "trait "];
        let heading = heading
            .split('(')
            .next()
            .filter(|_| !heading.contains("ABC") && !heading.contains("Protocol"))
            .unwrap_or(heading);
        // A Python method that only raises, and leaves no note of work to do, is how a base class asks for one.
        owner.is_some() && (is_overridden || !says_so || text.contains("subclass"))
            || bases.iter().any(|word| heading.contains(word))
            || decorated.contains("@abstract")
    };
    is_placeholder && !is_abstract()
}

fn catches_all(node: Node) -> bool {
    let result = match node.kind() {
        "except_clause" | "catch_clause" => {
            let header = node.children().filter(|part| !part.is_block()).flat_map(Node::descendants);
            let mut names = header.filter(|part| part.is_leaf()).map(Node::text).peekable();
            let is_broad = node.language() == Language::JavaScript
                || names.peek().is_none()
                || names.any(words!(Exception BaseException Throwable RuntimeException));
            let rethrows = node.descendants().any(|part| matches!(part.kind(), "raise_statement" | "throw_statement"));
            node.children().last().filter(|_| is_broad && !rethrows)
        }
        "if_statement" if node.language() == Language::Go => {
            let asks =
                node.field_text("condition") == "err != nil" || node.field_text("initializer").contains("recover()");
            node.field("consequence").filter(|_| asks)
        }
        "match_arm" if node.field_text("pattern") == "Err(_)" => node.field("value"),
        "call_expression" => chain(node).pop().and_then(|last| {
            let argument = last.argument_nodes().next()?;
            let follows_error =
                last.name == "unwrap_or" && ["parse", "read"].iter().any(|word| node.text().contains(word));
            if last.name == "catch" { argument.field("body") } else { follows_error.then_some(argument) }
        }),
        _ => None,
    };
    // Go's `return 0, errors.New("..")` hands the error on.
    let gives =
        result.and_then(outcome).filter(|value| value.kind() != "expression_list" || node.language() != Language::Go);
    gives
        .filter(|value| !value.text().starts_with("print") && !value.text().starts_with("Err"))
        .and_then(constant)
        .is_some()
}
