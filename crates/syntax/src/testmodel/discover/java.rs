//! JUnit and TestNG.

use super::{Declared, enclosing, names, outer_functions};
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::{Code, string_content};
use crate::testmodel::scope::Scope;
use crate::testmodel::syntax::Node;
use crate::testmodel::{Assertion, Mark, MarkKind, Row};

const TESTS: [&str; 5] = ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "Property"];

pub fn tests<'t>(root: Node<'t>, scope: &Scope<'t>) -> Vec<Declared<'t>> {
    let has = |method: Node, wanted: &[&str]| annotations(method).any(|(name, _)| wanted.contains(&name));
    let hooks: Vec<Node> = outer_functions(root).filter(|method| has(*method, &["Before", "BeforeEach"])).collect();
    let mut tests = Vec::new();
    for method in outer_functions(root) {
        let classes = enclosing(method, "class_declaration");
        let in_test_case = classes.last().is_some_and(|class| class.field_text("superclass").ends_with("TestCase"));
        if !(has(method, &TESTS) || in_test_case && method.field_text("name").starts_with("test")) {
            continue;
        }
        let mut test = Declared::function(method);
        test.suites = names(&classes);
        test.fixtures.clone_from(&hooks);
        for (name, annotation) in classes.iter().chain([&method]).flat_map(|owner| annotations(*owner)) {
            read_annotation(name, annotation, scope, &mut test);
        }
        if method.child_of_kind("modifiers").is_some_and(|modifiers| modifiers.child_of_kind("private").is_some()) {
            test.marks.push(Mark { kind: MarkKind::OutOfReach, line: method.line(), text: "private".into() });
        }
        tests.push(test);
    }
    tests
}

fn annotations(owner: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    let all = owner.child_of_kind("modifiers").into_iter().flat_map(Node::children);
    all.map(|annotation| (annotation.field_text("name").rsplit('.').next().unwrap_or(""), annotation))
}

fn read_annotation<'t>(name: &str, annotation: Node<'t>, scope: &Scope<'t>, test: &mut Declared<'t>) {
    let setting =
        |keys: &[&str]| annotation.descendants().find(|pair| keys.contains(&pair.field_text("key")))?.field("value");
    match name {
        "Disabled" | "Ignore" => test.marks.push(Mark::at(MarkKind::Skip, annotation)),
        "Test" if setting(&["enabled"]).is_some_and(|value| value.text() == "false") => {
            test.marks.push(Mark::at(MarkKind::Skip, annotation));
        }
        "Test" => {
            if let Some(error) = setting(&["expected", "expectedExceptions"]) {
                let claim = Claim::new(Form::Raises, "expected", Code::default(), Code::of(error));
                test.assertions.push(Assertion::at(annotation, claim));
                test.marks.push(Mark::at(MarkKind::ShouldPanic, annotation));
            }
        }
        "ValueSource" | "CsvSource" => {
            let table = annotation.descendants().find(|part| part.kind() == "element_value_array_initializer");
            for row in table.into_iter().flat_map(Node::children) {
                let is_csv = name == "CsvSource" && row.is_string();
                test.rows.push(if is_csv {
                    Row { code: cells(string_content(row)), ..Row::of(row) }
                } else {
                    Row::of(row)
                });
            }
        }
        "MethodSource" => {
            let source = annotation.descendants().find(|part| part.is_string());
            let source = source.and_then(|name| scope.lookup(string_content(name), annotation));
            let returned =
                source.and_then(|method| method.descendants().find(|part| part.kind() == "return_statement"));
            test.rows
                .extend(returned.and_then(|statement| scope.rows(statement.children().next()?)).unwrap_or_default());
        }
        _ if name.starts_with("Disabled") || name.starts_with("Enabled") => {
            test.marks.push(Mark::at(MarkKind::SkipIf, annotation))
        }
        _ => {}
    }
}

/// A row of `@CsvSource`, as the literals that its cells stand for.
fn cells(row: &str) -> Code {
    let mut code = Code::default();
    for cell in row.split(',').map(|cell| cell.trim().trim_matches('\'')) {
        if cell.parse::<f64>().is_ok() || matches!(cell, "true" | "false") {
            code.push(if cell.starts_with('-') { "-" } else { "" });
            code.push(cell.trim_start_matches('-'));
        } else {
            code.push(&format!("\"{cell}"));
        }
    }
    code
}
