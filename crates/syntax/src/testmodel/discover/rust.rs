//! `#[test]` and the attributes that stand in for it.

use super::{Declared, enclosing, names, outer_functions};
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::Code;
use crate::testmodel::inline::{attribute_name, attributes, is_test_attribute};
use crate::testmodel::syntax::Node;
use crate::testmodel::{Assertion, Mark, MarkKind, Row};

pub fn tests(root: Node<'_>) -> Vec<Declared<'_>> {
    let functions = outer_functions(root).filter(|function| attributes(*function).any(is_test_attribute));
    functions.map(|function| read(function, root)).collect()
}

fn read<'t>(function: Node<'t>, root: Node<'t>) -> Declared<'t> {
    let mut test = Declared::function(function);
    let modules = enclosing(function, "mod_item");
    test.suites = names(&modules);
    let bodies = modules.iter().filter_map(|module| module.field("body")).chain([root]);
    let inner = bodies.flat_map(|body| body.children().take_while(|item| item.kind() == "inner_attribute_item"));
    let mut all: Vec<Node> =
        modules.iter().chain([&function]).flat_map(|item| attributes(*item)).chain(inner).collect();
    all.sort_by_key(|attribute| attribute.line());
    for attribute in all {
        let arguments =
            attribute.descendants().find(|part| part.kind() == "token_tree").map(Code::of).unwrap_or_default();
        let kind = match attribute_name(attribute) {
            "ignore" => MarkKind::Skip,
            "cfg_attr" if arguments.has("ignore") => MarkKind::SkipIf,
            "cfg" if arguments.essence().eq(["test"]) => continue,
            "cfg" if is_never(&arguments) => MarkKind::OutOfReach,
            "cfg" => MarkKind::SkipIf,
            "should_panic" => {
                let mut claim = Claim::new(Form::Raises, "should_panic", Code::default(), Code::default());
                claim.message = Code::from_tokens(Code::of(attribute).literals());
                test.assertions.push(Assertion::at(attribute, claim));
                MarkKind::ShouldPanic
            }
            "case" | "test_case" => {
                test.rows.push(Row { code: arguments, ..Row::of(attribute) });
                continue;
            }
            _ => continue,
        };
        test.marks.push(Mark::at(kind, attribute));
    }
    test
}

fn is_never(condition: &Code) -> bool {
    let words: Vec<&str> = condition.essence().collect();
    matches!(words[..], ["any" | "false" | "FALSE"] | ["not", "test"] | ["all", "test", "any" | "false"])
}
