//! Small wrong versions of changed lines.

use super::calls::{chain, is_call};
use super::inline::is_for_tests;
use super::syntax::{Language, Node, Tree};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// Each holds a copy of the file, and nobody has the time to run more.
const MOST: usize = 100;

/// A small wrong version of a source file.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub line: usize,
    /// The whole file, mutated.
    pub source: String,
}

/// The order is how telling a survivor is: the later kinds are more often harmless.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Operator,
    Condition,
    Result,
    Constant,
    Boundary,
    Text,
}

struct Edit {
    kind: Kind,
    line: usize,
    bytes: Range<usize>,
    text: String,
}

/// Mutants of the given one-based lines, outside inline tests, the most telling first.
pub fn mutants(path: &str, source: &str, lines: &[usize]) -> Vec<Mutant> {
    let Some(tree) = Tree::parse(path, source) else { return Vec::new() };
    let lines: BTreeSet<usize> = lines.iter().copied().collect();
    let nodes = tree.root().descendants_outside(|node| is_off_limits(node) || node.is_string());
    let mut edits: Vec<Edit> =
        nodes.filter(|node| lines.contains(&node.line()) && !is_off_limits(*node)).flat_map(edits).collect();
    edits.sort_by_key(|edit| (edit.kind, edit.bytes.start));
    // Every line gets one mutant before any gets a second.
    let mut taken: HashMap<usize, usize> = HashMap::new();
    let mut turns: Vec<(usize, Edit)> = Vec::new();
    for edit in edits {
        turns.push((*taken.entry(edit.line).and_modify(|count| *count += 1).or_default(), edit));
    }
    turns.sort_by_key(|(turn, edit)| (edit.kind >= Kind::Boundary, *turn));
    let apply = |Edit { line, bytes, text, .. }| Mutant {
        line,
        source: [&source[..bytes.start], &text, &source[bytes.end..]].concat(),
    };
    turns.into_iter().take(MOST).map(|(_, edit)| apply(edit)).collect()
}

/// Tests, types, imports, logging and the wording of errors: no test should be expected to pin these.
fn is_off_limits(node: Node) -> bool {
    let kind = node.kind();
    let logs = || {
        chain(node).first().is_some_and(|link| {
            matches!(
                link.name,
                "log"
                    | "logger"
                    | "logging"
                    | "console"
                    | "tracing"
                    | "warnings"
                    | "debug"
                    | "trace"
                    | "require"
                    | "panic"
            )
        })
    };
    node.is_comment()
        || node.is_docstring()
        || kind.contains("import")
        || matches!(node.role(), "type" | "return_type")
        || matches!(
            kind,
            "attribute_item"
                | "decorator"
                | "annotation"
                | "type_alias_declaration"
                | "interface_declaration"
                | "macro_definition"
        )
        || matches!(
            kind,
            "raise_statement" | "throw_statement" | "assert_statement" | "type_arguments" | "type_parameters"
        )
        || kind == "if_statement" && node.field_text("condition").contains("__name__")
        || is_call(node) && logs()
        || is_for_tests(node)
}

fn edits(node: Node) -> Vec<Edit> {
    let python = node.language() == Language::Python;
    let dynamic = python || node.language() == Language::JavaScript;
    let mut edits = Vec::new();
    let mut replace =
        |kind, text: &str| edits.push(Edit { kind, line: node.line(), bytes: node.bytes(), text: text.to_owned() });
    let parent = node.parent().unwrap_or(node);
    if matches!(node.role(), "operator" | "operators")
        && !parent.kind().starts_with("unary")
        && !parent.kind().starts_with("for")
    {
        let joins_text = !dynamic && parent.children().any(Node::is_string);
        swaps(node.text()).iter().filter(|_| !joins_text).for_each(|(kind, text)| replace(*kind, text));
    }
    let is_plain_if = matches!(parent.kind(), "if_statement" | "if_expression" | "elif_clause" | "ternary_expression");
    if node.role() == "condition" && is_plain_if && !node.kind().starts_with("let_") {
        replace(
            Kind::Condition,
            &if python {
                format!("not ({})", node.text())
            } else if node.kind() == "parenthesized_expression" {
                format!("(!{})", node.text())
            } else {
                format!("!({})", node.text())
            },
        );
    }
    let is_returned = node.is_named()
        && (parent.kind() == "return_statement"
            || parent.kind() == "arrow_function" && node.role() == "body" && !node.is_block());
    if dynamic && is_returned && !matches!(node.kind(), "none" | "null" | "undefined" | "true" | "false") {
        replace(Kind::Result, if python { "None" } else { "undefined" });
    }
    match (node.kind(), node.text()) {
        ("true" | "false", text) if node.is_leaf() => {
            let flipped = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
            flipped.iter().filter(|(from, _)| *from == text).for_each(|(_, to)| replace(Kind::Result, to));
        }
        (
            "integer"
            | "number"
            | "integer_literal"
            | "int_literal"
            | "decimal_integer_literal"
            | "float"
            | "float_literal"
            | "decimal_floating_point_literal",
            text,
        ) if parent.kind() != "field_expression" => {
            if let Ok(whole) = text.parse::<u32>() {
                replace(Kind::Constant, &(u64::from(whole) + 1).to_string());
            } else if let Ok(number) = text.parse::<f64>() {
                replace(Kind::Constant, &format!("{:?}", number + 1.0));
            }
        }
        ("string" | "string_literal" | "interpreted_string_literal" | "template_string", text)
            if node.is_named() && node.role() != "key" && parent.kind() != "expression_statement" =>
        {
            let (body, quotes) = text.split_at(text.trim_end_matches(['"', '\'', '`']).len());
            if quotes.len() == 1 {
                replace(Kind::Text, &format!("{body}X{quotes}"));
            }
        }
        _ => {}
    }
    edits
}

fn swaps(operator: &str) -> &'static [(Kind, &'static str)] {
    use Kind::{Boundary, Operator};
    match operator {
        "+" => &[(Operator, "-")],
        "-" => &[(Operator, "+")],
        "*" => &[(Operator, "+")],
        "/" | "//" | "%" | "**" => &[(Operator, "*")],
        "+=" => &[(Operator, "-=")],
        "-=" | "*=" => &[(Operator, "+=")],
        "==" => &[(Operator, "!=")],
        "!=" => &[(Operator, "==")],
        "===" => &[(Operator, "!==")],
        "!==" => &[(Operator, "===")],
        "<" => &[(Operator, ">="), (Boundary, "<=")],
        "<=" => &[(Operator, ">"), (Boundary, "<")],
        ">" => &[(Operator, "<="), (Boundary, ">=")],
        ">=" => &[(Operator, "<"), (Boundary, ">")],
        "&&" => &[(Operator, "||")],
        "||" => &[(Operator, "&&")],
        "and" => &[(Operator, "or")],
        "or" => &[(Operator, "and")],
        "in" => &[(Operator, "not in")],
        "not in" => &[(Operator, "in")],
        "is" => &[(Operator, "is not")],
        "is not" => &[(Operator, "is")],
        _ => &[],
    }
}
