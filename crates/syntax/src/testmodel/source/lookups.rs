//! Places where a constant is given for a constant: branches on equality, `match` arms and tables.

use super::Module;
use crate::testmodel::calls::{chain, is_call, parameters};
use crate::testmodel::code::{Code, is_name, last_opening, split, top_level, unparenthesised};
use crate::testmodel::excerpt;
use crate::testmodel::scope::assignment;
use crate::testmodel::syntax::Node;

/// One table, or all such branches of one function.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// The functions through which a test would reach it.
    pub names: Vec<String>,
    pub is_table: bool,
    /// Its function also works a result out, so its smallest keys may be base cases.
    pub computes: bool,
    /// Its function measures something, so a key may be a length.
    pub measures: bool,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub line: usize,
    pub text: String,
    /// As `Code::values` gives them.
    pub key: Vec<String>,
    /// `None` if it is not a constant.
    pub value: Option<Vec<String>>,
    /// Other keys lead to the same place, as in `x in (a, b)`.
    pub is_shared: bool,
}

pub(super) fn read(module: &Module) -> Vec<Lookup> {
    let mut lookups = Vec::new();
    for &(function, name) in &module.functions {
        let (mut branches, mut entries) = (Vec::new(), Vec::new());
        for node in function.descendants().filter(|node| !node.is_leaf()) {
            branches.extend(branch(node));
            entries.extend(entry(node));
        }
        for (answers, is_table) in [(branches, false), (entries, true)] {
            if answers.iter().any(|answer| answer.value.is_some()) {
                lookups.push(lookup(module, name, Some(function), answers, is_table));
            }
        }
    }
    for node in module.nodes().filter(|node| !node.is_leaf()) {
        let Some((answers, variable)) = table(module, node) else { continue };
        let user = || module.uses_of(variable).iter().find_map(|at| module.function_around(*at));
        let around = module.function_around(node);
        let name = around.map_or(variable, |(_, name)| name);
        lookups.push(lookup(module, name, around.or_else(user).map(|(function, _)| function), answers, true));
    }
    lookups
}

fn lookup<'t>(
    module: &Module<'t>,
    name: &'t str,
    function: Option<Node<'t>>,
    answers: Vec<Answer>,
    is_table: bool,
) -> Lookup {
    let parts = || function.into_iter().flat_map(Node::descendants);
    let computes = parts().any(|part| match part.kind() {
        "for_statement" | "for_in_statement" | "for_expression" | "enhanced_for_statement" => !is_table,
        "while_statement" | "while_expression" | "loop_expression" | "for_in_clause" => true,
        "+" | "*" | "/" | "%" | "**" | "//" | "+=" | "*=" => !is_table,
        _ => false,
    });
    let measures = parts().any(|part| part.is_leaf() && one_of!(part.text() => len length size count));
    Lookup { names: module.ways_to(name), is_table, computes, measures, answers }
}

fn answers(at: Node, keys: Vec<Vec<String>>, value: Option<Vec<String>>) -> Vec<Answer> {
    let is_shared = keys.len() > 1;
    let answer = |key| Answer { line: at.line(), text: excerpt(at), key, value: value.clone(), is_shared };
    keys.into_iter().map(answer).collect()
}

fn branch(node: Node) -> Vec<Answer> {
    let nth = |at| node.children().nth(at);
    let last = || node.children().filter(|part| part.kind() != "break_statement").last();
    let of_condition = |condition: Option<Node>| condition.map(|test| keys_of(&Code::of(test))).unwrap_or_default();
    let (keys, result) = match node.kind() {
        "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
            (of_condition(node.field("condition")), node.field("consequence"))
        }
        "conditional_expression" => (of_condition(nth(1)), nth(0)),
        "switch_case" | "expression_case" | "switch_block_statement_group" | "switch_rule" | "match_arm" => {
            (keys_of_pattern(nth(0), node.kind() != "match_arm"), last().filter(|result| Some(*result) != nth(0)))
        }
        "case_clause" => match node.field("guard") {
            Some(guard) => (of_condition(guard.children().next()), node.field("consequence")),
            None => {
                let patterns = node.children().filter(|part| part.kind() == "case_pattern");
                let mut keys: Vec<_> = patterns.map(|pattern| keys_of_pattern(Some(pattern), false)).collect();
                let keys = if keys.len() == 1 { keys.remove(0) } else { vec![keys.concat().concat()] };
                (keys, node.field("consequence"))
            }
        },
        "return_statement" if nth(0).is_some_and(is_condition) => {
            return answers(node, of_condition(nth(0)), Some(vec!["true".to_owned()]));
        }
        _ => return Vec::new(),
    };
    if keys.is_empty() { Vec::new() } else { answers(node, keys, result.and_then(outcome).and_then(constant)) }
}

fn is_condition(node: Node) -> bool {
    matches!(node.kind(), "comparison_operator" | "boolean_operator" | "binary_expression")
}

/// The values that each alternative of a condition asks for, if it only asks for equality.
fn keys_of(condition: &Code) -> Vec<Vec<String>> {
    let tokens: Vec<&str> = condition.tokens().collect();
    let mut keys = Vec::new();
    for alternative in split(unparenthesised(&tokens), &["or", "||"]).into_iter().map(unparenthesised) {
        let has = |is_it: fn(&str) -> bool| alternative.iter().any(|token| is_it(token));
        if has(words!("<" ">" "<=" ">=" "!=" "!==" "%" "!" not typeof))
            || !has(words!("==" "===" is in equals Equal DeepEqual eq includes))
        {
            continue;
        }
        let membership = top_level(alternative).find(|&at| alternative[at] == "in");
        let list = match (membership, alternative.iter().position(|token| *token == "includes")) {
            (Some(at), _) => &alternative[at + 1..],
            (_, Some(at)) => &alternative[..at.saturating_sub(1)],
            _ => {
                keys.push(key_values(alternative));
                continue;
            }
        };
        if last_opening(list) == Some(0) {
            keys.extend(split(&list[1..list.len() - 1], &[","]).into_iter().map(key_values));
        }
    }
    keys.retain(|key| !key.is_empty());
    keys
}

/// Without indexes and separators, which say how the input is read and not what it is.
fn key_values(tokens: &[&str]) -> Vec<String> {
    let is_reading = |at: usize| match tokens[..at] {
        [.., holder, "["] if tokens.get(at + 1) == Some(&"]") => is_name(holder) && holder != "in" || holder == "]",
        [.., method, "("] => one_of!(method => join split get charAt at),
        _ => tokens.get(at + 1..at + 3) == Some(&[".", "join"]),
    };
    Code::from_tokens((0..tokens.len()).filter(|&at| !is_reading(at)).map(|at| tokens[at])).values()
}

fn keys_of_pattern(pattern: Option<Node>, commas_separate: bool) -> Vec<Vec<String>> {
    let code = pattern.map(Code::of).unwrap_or_default();
    let tokens: Vec<&str> = code.tokens().collect();
    if let Some(guard) = tokens.iter().position(|token| *token == "if") {
        return keys_of(&Code::from_tokens(tokens[guard + 1..].iter().copied()));
    }
    if tokens.iter().any(|token| one_of!(*token => "==" "===" "<" ">" "<=" ">=" "!=" "!==" ".." "..=")) {
        return keys_of(&code);
    }
    let alternatives = split(&tokens, if commas_separate { &[",", "|"] } else { &["|"] });
    alternatives.into_iter().map(key_values).filter(|key| !key.is_empty()).collect()
}

/// The expression that a short branch returns, assigns or ends with.
pub(super) fn outcome(mut node: Node<'_>) -> Option<Node<'_>> {
    loop {
        node = match node.kind() {
            _ if node.is_block() => node.children().filter(|part| part.kind() != "break_statement").last()?,
            "expression_statement" | "return_statement" | "return_expression" | "yield_statement" => {
                node.children().next()?
            }
            // Go's `return 5, nil`
            "expression_list" if node.children().nth(1).is_none_or(|error| error.text() == "nil") => {
                node.children().next()?
            }
            kind if kind.ends_with("_statement") && assignment(node).is_none() => return None,
            _ => return Some(assignment(node).map_or(node, |(_, value)| value)),
        }
    }
}

/// The values of an expression that depends on nothing.
pub(super) fn constant(node: Node) -> Option<Vec<String>> {
    let builds = words!(list tuple set dict frozenset float int str string to_string to_owned to_vec into from of asList
        vec new resolve print println log r b f64 i32 i64 u8 u32 u64 usize byte map any interface const as float64);
    let code = Code::of(node);
    let tokens: Vec<&str> = code.tokens().collect();
    let is_fixed = |at: usize| {
        let token = tokens[at];
        let is_key = matches!(tokens.get(at + 1), Some(&":" | &"="));
        !is_name(token) || builds(token) || is_key || token.starts_with(char::is_uppercase)
    };
    let values = code.values();
    let is_empty = tokens.iter().any(|token| matches!(*token, "]" | "}" | ")")) && code.names().all(builds);
    let takes_input = || {
        let inputs = node.ancestors().find(|up| up.is_function()).map(parameters).unwrap_or_default();
        inputs.iter().any(|input| input.starts_with(char::is_uppercase) && code.has(input))
    };
    ((0..tokens.len()).all(is_fixed) && (is_empty || !values.is_empty()) && !takes_input()).then_some(values)
}

/// `table[key] = value`, `table.put(key, value)`.
fn entry(node: Node) -> Vec<Answer> {
    let (key, value) = match assignment(node) {
        Some((target, value)) if is_subscript(target) => (target.children().last(), Some(value)),
        None if is_call(node) => match chain(node).pop().filter(|last| one_of!(last.name => put insert set)) {
            Some(last) if last.argument_nodes().count() == 2 => {
                (last.argument_nodes().next(), last.argument_nodes().last())
            }
            _ => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    let key = key.and_then(constant).filter(|key| !key.is_empty());
    key.map_or_else(Vec::new, |key| answers(node, vec![key], value.and_then(constant)))
}

fn is_subscript(node: Node) -> bool {
    matches!(node.kind(), "subscript" | "subscript_expression" | "index_expression" | "array_access")
}

/// The rows of a table that something is looked up in, and the variable that holds it.
fn table<'t>(module: &Module<'t>, node: Node<'t>) -> Option<(Vec<Answer>, &'t str)> {
    let is_flat = node.kind() == "argument_list" && node.parent()?.text().starts_with("Map.of(");
    let is_list = one_of!(node.kind() => dictionary object list tuple array array_expression literal_value
        array_initializer)
        || node.kind() == "argument_list" && node.parent()?.field_text("name") == "ofEntries";
    if !is_flat && !is_list {
        return None;
    }
    let wraps = |up: Node| match up.kind() {
        "call" | "call_expression" | "new_expression" | "method_invocation" | "object_creation_expression" => {
            let callee = up.text().split(['(', '<']).next().filter(|_| up.field_text("name") != "get").unwrap_or("");
            ["Map", "dict", "freeze", "fromEntries"].iter().any(|word| callee.contains(word))
        }
        kind => one_of!(kind => parenthesized_expression as_expression satisfies_expression composite_literal arguments
            argument_list reference_expression array_creation_expression expression_list),
    };
    let user = node.ancestors().find(|up| !wraps(*up))?;
    let variable = match assignment(user) {
        Some((target, _)) => target.field("attribute").or(target.field("property")).unwrap_or(target).text(),
        None if is_subscript(user) || user.kind().starts_with("for") => "",
        None if one_of!(user.kind() => attribute member_expression field_expression method_invocation) => "",
        None => return None,
    };
    // Most JavaScript objects are records.
    let is_indexed = |name: &Node| name.ancestors().take(2).any(is_subscript);
    if node.kind() == "object" && !variable.is_empty() && !module.uses_of(variable).iter().any(is_indexed) {
        return None;
    }
    let items: Vec<Node> = node.children().collect();
    let rows: Vec<Answer> = match is_flat {
        true => items.chunks(2).flat_map(|cells| row(cells[0], cells)).collect(),
        false => items.iter().flat_map(|item| row(*item, &cells(*item))).collect(),
    };
    rows.iter().any(|row| row.value.is_some()).then_some((rows, variable))
}

fn cells(item: Node<'_>) -> Vec<Node<'_>> {
    match item.kind() {
        "literal_element" => item.children().next().map(cells).unwrap_or_default(),
        "method_invocation" => item.field("arguments").into_iter().flat_map(Node::children).collect(),
        "pair" | "keyed_element" => item.children().collect(),
        "tuple" | "list" | "array" | "tuple_expression" | "literal_value" | "object" | "dictionary"
        | "array_initializer" => {
            let is_named = |cell: Node| matches!(cell.kind(), "pair" | "keyed_element");
            item.children()
                .filter_map(|cell| if is_named(cell) { cell.children().last() } else { Some(cell) })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn row(at: Node, cells: &[Node]) -> Vec<Answer> {
    let Some((value, keys)) = cells.split_last() else { return Vec::new() };
    let values = |key: &Node| match key.kind() {
        "property_identifier" => vec![format!("\"{}", key.text())],
        _ => Code::of(*key).values(),
    };
    let key: Vec<String> = keys.iter().flat_map(values).collect();
    if key.is_empty() { Vec::new() } else { answers(at, vec![key], constant(*value)) }
}
