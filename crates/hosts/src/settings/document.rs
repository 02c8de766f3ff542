//! Reading and editing a settings file, keeping its comments and layout.

use super::entries::{self, handlers, holds_events};
use super::wanted::table;
use crate::Host;
use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub(super) const BOM: char = '\u{feff}';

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

pub(super) fn has_trailing_comma(text: &str) -> bool {
    jsonc_parser::parse_to_serde_value::<Value>(text.trim_start_matches(BOM), &options(false)).is_err()
}

/// The text with exactly the `wanted` entries of ours, and none of the Python tool's.
pub fn with_our_hooks(host: Host, text: &str, wanted: &[(&str, Value)]) -> Result<String> {
    edit(text, |root| {
        let is_replaced = |handler: &Value| entries::is_ours(handler) || entries::is_python_tools(handler);
        let ours = table(host);
        let events = root.object_value_or_create(ours).with_context(|| format!("`{ours}` is not an object"))?;
        let mut kept = Vec::new();
        for (event, item) in wanted {
            let list =
                events.array_value_or_create(event).with_context(|| format!("`{ours}.{event}` is not a list"))?;
            kept.push((*event, place(&list, item, &is_replaced)));
        }
        sweep(host, root, &kept, &is_replaced);
        Ok(())
    })
}

pub fn without_our_hooks(host: Host, text: &str) -> Result<String> {
    edit(text, |root| {
        sweep(host, root, &[], &entries::is_ours);
        Ok(())
    })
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
fn sweep(host: Host, root: &CstObject, kept: &[(&str, usize)], matches: &dyn Fn(&Value) -> bool) {
    for property in root.properties() {
        let key = property.decoded_name().unwrap_or_default();
        let Some(events) = property.object_value().filter(|_| holds_events(host, &key)) else { continue };
        let mut emptied = false;
        for event in events.properties() {
            let Some(list) = event.array_value().filter(|list| !list.elements().is_empty()) else { continue };
            let name = event.decoded_name().unwrap_or_default();
            let keep = kept.iter().find(|(event, _)| key == table(host) && *event == name).map(|(_, at)| *at);
            sweep_list(host, &list, keep, matches);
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

fn sweep_list(host: Host, list: &CstArray, keep: Option<usize>, matches: &dyn Fn(&Value) -> bool) {
    for (at, node) in list.elements().into_iter().enumerate().rev().filter(|(at, _)| Some(*at) != keep) {
        if !is_wholly(&node, matches) {
            let group = node.as_object().and_then(|group| group.array_value("hooks"));
            let shared = group.map(|handlers| handlers.elements()).unwrap_or_default();
            shared.into_iter().filter(|handler| matches(&value(handler))).for_each(CstNode::remove);
        } else if host == Host::CodexCli && at + 1 < list.elements().len() {
            // Codex trusts a hook by its place in the list, so the groups after ours must not move up.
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
