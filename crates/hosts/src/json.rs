//! Picking values out of JSON that may have any shape.

use serde_json::Value;

/// A string field that is present and not empty.
pub fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}

/// The first of several such fields.
pub fn any_text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| text(object, key))
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn status(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// A string, or the text of a message's blocks.
pub fn words(content: &Value) -> String {
    let blocks = list(content).iter().filter(|block| block["type"] == "text").filter_map(|block| text(block, "text"));
    content.as_str().map_or_else(|| blocks.collect::<Vec<_>>().join("\n"), Into::into)
}

/// Gives each field that has an old name its new one.
pub fn rename(object: &mut Value, names: &[(&str, &str)]) {
    let Some(fields) = object.as_object_mut() else { return };
    for (old, new) in names {
        if let Some(value) = fields.remove(*old) {
            fields.entry(*new).or_insert(value);
        }
    }
}

/// Replaces a string that holds a JSON object with that object.
pub fn unquote(object: &mut Value, key: &str) {
    let inner = text(object, key).and_then(|text| serde_json::from_str::<Value>(text).ok());
    if let Some(inner) = inner.filter(Value::is_object) {
        object[key] = inner;
    }
}
