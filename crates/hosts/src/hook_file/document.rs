//! Reading and editing a settings file, keeping its comments and layout.

use super::{Layout, entries, handlers, is_edited, is_ours, is_python_tools};
use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;
use smtw_base::files;
use std::path::Path;

const BOM: char = '\u{feff}';

/// What editors allow in a settings file, and no more.
fn options(allow_trailing_commas: bool) -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// An empty file is `null`.
pub fn parse(text: &str) -> Result<Value> {
    let settings: Value = jsonc_parser::parse_to_serde_value(text.trim_start_matches(BOM), &options(true))?;
    ensure!(settings.is_object() || settings.is_null(), "it does not hold a JSON object");
    Ok(settings)
}

/// `null` if the file is absent or cannot be parsed.
pub fn read(path: &Path) -> Value {
    files::read_text(path).ok().and_then(|text| parse(&text).ok()).unwrap_or_default()
}

/// What a host's stricter parser would refuse in a text that `parse` takes.
pub fn json_flaw(text: &str, takes_bom: bool, takes_comments: bool) -> Option<String> {
    let plain = text.trim_start_matches(BOM);
    if text.starts_with(BOM) && !takes_bom {
        Some("it starts with a byte-order mark".into())
    } else if jsonc_parser::parse_to_serde_value::<Value>(plain, &options(false)).is_err() {
        Some("it has a trailing comma".into())
    } else if !takes_comments && serde_json::from_str::<Value>(plain).is_err() {
        Some("it has comments".into())
    } else {
        None
    }
}

/// The text with exactly the `wanted` entries of ours, none of the Python tool's, and the allow `rules`.
/// A line of ours that the person has edited stands in for the wanted one.
pub fn with_hooks(layout: Layout, text: &str, wanted: &[(&str, Value)], rules: &[String]) -> Result<String> {
    let mut edited = entries(layout, &parse(text)?);
    edited.retain(|entry| entry.is_edited());
    edit(text, |root| {
        let is_replaced = |handler: &Value| is_ours(handler) && !is_edited(handler) || is_python_tools(handler);
        let table = layout.table;
        let events = root.object_value_or_create(table).with_context(|| format!("`{table}` is not an object"))?;
        let mut kept = Vec::new();
        for (event, item) in wanted.iter().filter(|(event, _)| edited.iter().all(|entry| entry.event != *event)) {
            let list =
                events.array_value_or_create(event).with_context(|| format!("`{table}.{event}` is not a list"))?;
            kept.push((*event, place(&list, item, &is_replaced)));
        }
        sweep(layout, root, &kept, &is_replaced);
        add_rules(root, rules)
    })
}

pub fn without_hooks(layout: Layout, text: &str, rules: &[String]) -> Result<String> {
    edit(text, |root| {
        remove_rules(root, rules);
        sweep(layout, root, &[], &is_ours);
        Ok(())
    })
}

fn add_rules(root: &CstObject, rules: &[String]) -> Result<()> {
    if rules.is_empty() {
        return Ok(());
    }
    let permissions = root.object_value_or_create("permissions").context("`permissions` is not an object")?;
    let allowed = permissions.array_value_or_create("allow").context("`permissions.allow` is not a list")?;
    let present: Vec<Value> = allowed.elements().iter().map(value).collect();
    if present.is_empty() {
        allowed.ensure_multiline();
    }
    for rule in rules.iter().filter(|rule| !present.iter().any(|item| item == *rule)) {
        allowed.append(CstInputValue::String(rule.clone()));
    }
    Ok(())
}

/// Also removes a list or table that this empties.
fn remove_rules(root: &CstObject, rules: &[String]) -> Option<()> {
    let permissions = root.object_value("permissions")?;
    let allowed = permissions.array_value("allow").filter(|allowed| !allowed.elements().is_empty())?;
    let is_ours = |item: &CstNode| rules.iter().any(|rule| value(item) == *rule);
    allowed.elements().into_iter().rev().filter(is_ours).for_each(CstNode::remove);
    if allowed.elements().is_empty() {
        permissions.get("allow")?.remove();
        if permissions.properties().is_empty() {
            root.get("permissions")?.remove();
        }
    }
    Some(())
}

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let body = text.trim_start_matches(BOM);
    let tree = CstRootNode::parse(body, &options(true))?;
    change(&tree.object_value_or_create().context("it does not hold a JSON object")?)?;
    Ok(format!("{}{tree}", &text[..text.len() - body.len()]))
}

/// Puts an item where our last one stood, or else at the end, so that no other moves. Returns its place.
fn place(list: &CstArray, item: &Value, is_replaced: &dyn Fn(&Value) -> bool) -> usize {
    let nodes = list.elements();
    let Some(at) = nodes.iter().position(|node| is_wholly(node, is_replaced)) else {
        list.append(input(item));
        return nodes.len();
    };
    if value(&nodes[at]) != *item {
        list.insert(at, input(item));
        nodes[at].clone().remove();
    }
    at
}

/// Removes the matching handlers, except the `kept` places in our own table, and any list or table that this empties.
fn sweep(layout: Layout, root: &CstObject, kept: &[(&str, usize)], matches: &dyn Fn(&Value) -> bool) {
    for property in root.properties() {
        let key = property.decoded_name().unwrap_or_default();
        let Some(events) = property.object_value().filter(|_| layout.holds_events(&key)) else { continue };
        let mut emptied = false;
        for event in events.properties() {
            let Some(list) = event.array_value().filter(|list| !list.elements().is_empty()) else { continue };
            let name = event.decoded_name().unwrap_or_default();
            let keep = kept.iter().find(|(event, _)| key == layout.table && *event == name).map(|(_, at)| *at);
            sweep_list(layout, &list, keep, matches);
            if list.elements().is_empty() {
                event.remove();
                emptied = true;
            }
        }
        if emptied && events.properties().is_empty() {
            property.remove();
        }
    }
}

fn sweep_list(layout: Layout, list: &CstArray, keep: Option<usize>, matches: &dyn Fn(&Value) -> bool) {
    for (at, node) in list.elements().into_iter().enumerate().rev().filter(|(at, _)| Some(*at) != keep) {
        if !is_wholly(&node, matches) {
            let group = node.as_object().and_then(|group| group.array_value("hooks"));
            let shared = group.map(|handlers| handlers.elements()).unwrap_or_default();
            shared.into_iter().filter(|handler| matches(&value(handler))).for_each(CstNode::remove);
        } else if layout.keeps_places && at + 1 < list.elements().len() {
            // An empty group keeps those after it from moving up.
            if let Some(handlers) = node.as_object().and_then(|group| group.get("hooks")) {
                handlers.set_value(CstInputValue::Array(Vec::new()));
            }
        } else {
            node.remove();
        }
    }
}

fn is_wholly(item: &CstNode, matches: &dyn Fn(&Value) -> bool) -> bool {
    let item = value(item);
    !handlers(&item).is_empty() && handlers(&item).iter().all(matches)
}

fn value(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, item)| (key.clone(), input(item))).collect()),
    }
}
