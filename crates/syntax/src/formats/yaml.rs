//! YAML, read into JSON values. This is the only module that knows saphyr.

use saphyr::{LoadableYamlNode, Scalar, Yaml};
use serde_json::{Map, Value};

/// The first document, with aliases and `<<` resolved and keys in their order. `None` if the text is not valid YAML.
pub fn read(text: &str) -> Option<Value> {
    let documents = Yaml::load_from_str(text.trim_start_matches('\u{feff}')).ok()?;
    Some(documents.first().map_or(Value::Null, value))
}

fn value(node: &Yaml) -> Value {
    match node {
        Yaml::Value(Scalar::String(text)) | Yaml::Representation(text, ..) => text.as_ref().into(),
        Yaml::Value(Scalar::Boolean(flag)) => (*flag).into(),
        Yaml::Value(Scalar::Integer(number)) => (*number).into(),
        Yaml::Value(Scalar::FloatingPoint(number)) => number.into_inner().into(),
        Yaml::Sequence(items) => items.iter().map(value).collect(),
        Yaml::Mapping(entries) => mapping(entries.iter().map(|(key, entry)| (value(key), value(entry)))).into(),
        Yaml::Tagged(_, inner) => value(inner),
        _ => Value::Null,
    }
}

fn mapping(entries: impl Iterator<Item = (Value, Value)>) -> Map<String, Value> {
    let mut own = Map::new();
    let mut merged = Vec::new();
    for (key, entry) in entries {
        match (key, entry) {
            (Value::String(key), Value::Array(sources)) if key == "<<" => merged.extend(sources),
            (Value::String(key), source) if key == "<<" => merged.push(source),
            (Value::String(key), entry) => drop(own.insert(key, entry)),
            (key, entry) => drop(own.insert(key.to_string(), entry)),
        }
    }
    for (key, entry) in merged.iter().filter_map(Value::as_object).flatten() {
        own.entry(key).or_insert_with(|| entry.clone());
    }
    own
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn anchors_and_merges_are_resolved_however_the_file_was_saved() {
        let text = "base: &base {a: 1, b: [x, 'y']}\non:\n  <<: *base\n  a: true # own\n3: |\n  one\n  two\n";
        let wanted = json!({"base": {"a": 1, "b": ["x", "y"]}, "on": {"a": true, "b": ["x", "y"]}, "3": "one\ntwo\n"});
        assert_eq!(super::read(text), Some(wanted.clone()));
        assert_eq!(super::read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Some(wanted));
        assert_eq!(super::read("a: [1"), None);
    }
}
