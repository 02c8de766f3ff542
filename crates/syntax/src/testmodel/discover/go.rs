//! The `testing` package and testify's suites.

use super::{Declared, outer_functions};
use crate::testmodel::calls::parameters;
use crate::testmodel::claim::{Claim, Form};
use crate::testmodel::code::Code;
use crate::testmodel::syntax::Node;
use crate::testmodel::{Assertion, Mark, MarkKind};

pub fn tests(root: Node<'_>) -> Vec<Declared<'_>> {
    let header = root.all_children().take_while(|node| node.is_comment());
    let constraints =
        header.filter(|comment| comment.text().starts_with("//go:build") || comment.text().starts_with("// +build"));
    let mut marks: Vec<Mark> = constraints
        .take(1)
        .map(|tag| {
            Mark::at(
                if tag.text().trim_end().ends_with(" ignore") { MarkKind::OutOfReach } else { MarkKind::SkipIf },
                tag,
            )
        })
        .collect();
    let main = outer_functions(root).find(|function| function.field_text("name") == "TestMain");
    let never_runs = |main: &Node| {
        let parameter = parameters(*main).first().copied().unwrap_or("m");
        !main.field("body").is_some_and(|body| Code::of(body).has(parameter))
    };
    marks.extend(main.filter(never_runs).map(|main| Mark::at(MarkKind::OutOfReach, main)));
    let mut tests = Vec::new();
    for function in outer_functions(root) {
        let name = function.field_text("name");
        let is = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        let output = is("Example").then(|| example_output(function)).flatten();
        if (is("Test") || is("Fuzz")) && name != "TestMain" || output.is_some() {
            let mut test = Declared::function(function);
            let receiver = function.field("receiver").into_iter().flat_map(Node::descendants);
            test.suites
                .extend(receiver.filter(|part| part.kind() == "type_identifier").map(|part| part.text().to_owned()));
            test.marks.clone_from(&marks);
            test.assertions.extend(output);
            tests.push(test);
        }
    }
    tests
}

/// An example is a test if it ends with the output that it must print.
fn example_output(function: Node) -> Option<Assertion> {
    let comments = function.descendants().filter(|node| node.is_comment());
    let output: Vec<Node> = comments.skip_while(|comment| !comment.text().to_lowercase().contains("output:")).collect();
    let expected = format!("\"{}", output.iter().map(|comment| comment.text().trim_end()).collect::<String>());
    let claim =
        Claim::new(Form::Equal, "output", Code::from_tokens(["output"]), Code::from_tokens([expected.as_str()]));
    Some(Assertion::at(*output.first()?, claim))
}
