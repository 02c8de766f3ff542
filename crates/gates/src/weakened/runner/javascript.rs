//! `package.json`, and the settings of Jest, Vitest, Mocha and Playwright.

use super::{Effect, Limit, Pattern, Section, commands};
use serde_json::Value;
use smtw_syntax::testmodel::{self, Language, Setting, language_of};

pub fn package(_: &str, text: &str) -> Option<Vec<Section>> {
    let package: Value = if text.is_empty() { Value::Null } else { serde_json::from_str(text).ok()? };
    let settings = ["jest", "mocha", "ava"].into_iter().flat_map(|runner| json_settings(&package[runner]));
    let mut sections = Section::settings(limits(settings.collect()));
    let scripts = package["scripts"].as_object().into_iter().flatten().filter(|(name, _)| commands::is_test_name(name));
    sections.extend(scripts.filter_map(|(name, line)| Some(commands::script(name, &[line.as_str()?.to_owned()]))));
    Some(sections)
}

pub fn config(path: &str, text: &str) -> Option<Vec<Section>> {
    // YAML takes in JSON.
    let mut settings = match language_of(path) {
        Some(_) => testmodel::settings(path, text),
        None if text.trim().is_empty() => Vec::new(),
        None => json_settings(&serde_json::from_str(text).ok().or_else(|| smtw_syntax::formats::yaml::read(text))?),
    };
    // Vite's other tables have an `include` and an `exclude` of their own.
    let table = if super::file_name(path).starts_with("vite") { "test" } else { "" };
    settings.retain(|setting| setting.table == table || setting.table == "projects");
    Some(Section::settings(limits(settings)))
}

fn json_settings(table: &Value) -> Vec<Setting> {
    let setting = |(key, value): (&String, &Value)| {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        Setting {
            table: String::new(),
            key: key.clone(),
            values: values.filter_map(Value::as_str).map(str::to_owned).collect(),
        }
    };
    table.as_object().into_iter().flatten().map(setting).collect()
}

fn limits(settings: Vec<Setting>) -> Vec<Limit> {
    let mut limits = Vec::new();
    let mut includes: Vec<(String, Vec<String>)> = Vec::new();
    let pattern = |key: &str, value: &str| {
        if key.ends_with("Patterns") || key == "testRegex" {
            Pattern::Regex(value.into())
        } else {
            Pattern::Glob(value.into())
        }
    };
    for Setting { key, values, .. } in settings.into_iter().filter(|setting| !setting.values.is_empty()) {
        let exclude = |value: &str| Limit {
            text: format!("{key}: {value}"),
            effect: Effect::Excludes(Language::JavaScript, pattern(&key, value)),
        };
        match key.as_str() {
            "testPathIgnorePatterns" | "modulePathIgnorePatterns" | "exclude" | "ignore" | "testIgnore" => {
                limits.extend(values.iter().map(|value| exclude(value)))
            }
            "testNamePattern" | "grep" | "fgrep" | "grepInvert" | "match" => {
                limits.push(Limit::always(format!("{key}: {}", values.join(" "))))
            }
            "testMatch" | "testRegex" | "roots" | "include" | "spec" | "files" => {
                limits.extend(values.iter().filter_map(|value| value.strip_prefix('!')).map(exclude));
                let wanted = values.iter().filter(|value| !value.starts_with('!')).cloned();
                // Several projects together run what any of them does.
                match includes.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, all)) => all.extend(wanted),
                    None => includes.push((key.clone(), wanted.collect())),
                }
            }
            _ => {}
        }
    }
    limits.extend(includes.into_iter().filter(|(_, values)| !values.is_empty()).map(|(key, values)| Limit {
        text: format!("{key}: {}", values.join(", ")),
        effect: Effect::Only(Language::JavaScript, values.iter().map(|value| pattern(&key, value)).collect()),
    }));
    limits
}
