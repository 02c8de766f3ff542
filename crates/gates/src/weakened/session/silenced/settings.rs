//! The settings of linters and type checkers, as a flat list of keys and values.

use crate::weakened::paths::file_name;
use crate::weakened::runner::line_of;
use crate::weakened::{Change, Finding, Kind};
use serde_json::Value;
use smtw_syntax::formats::{ini, yaml};
use smtw_syntax::testmodel::{self, language_of};

/// These also hold the settings of other tools.
const SHARED: [&str; 5] = ["pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml", "package.json"];
const TOOLS: [&str; 14] = [
    "ruff",
    "flake8",
    "pylint",
    "mypy",
    "pyright",
    "eslint",
    "oxlint",
    "biome",
    "tsconfig",
    "golangci",
    "clippy",
    "lints",
    "rubocop",
    "staticcheck",
];

pub fn is_read(path: &str) -> bool {
    let name = file_name(path);
    SHARED.contains(&name)
        || TOOLS.iter().any(|tool| name.trim_start_matches('.').starts_with(tool) && *tool != "lints")
}

#[derive(PartialEq, Eq)]
struct Setting {
    /// In lower case, outermost first.
    keys: Vec<String>,
    value: String,
}

fn read(path: &str, text: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut add = |keys: &[&str], value: &str| {
        settings.push(Setting { keys: keys.iter().map(|key| key.to_lowercase()).collect(), value: value.to_owned() });
    };
    let name = file_name(path);
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        _ if language_of(path).is_some() => {
            for setting in testmodel::settings(path, text) {
                setting
                    .values
                    .iter()
                    .take(if setting.table == "rules" { 1 } else { usize::MAX })
                    .for_each(|value| add(&[&setting.table, &setting.key], value));
            }
        }
        "toml" => flatten(&toml::from_str(text).unwrap_or_default(), &mut Vec::new(), &mut add),
        "json" | "jsonc" | "yml" | "yaml" | "eslintrc" => {
            let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])).collect();
            let bare = lines.join("\n");
            let value = serde_json::from_str(&bare).ok().or_else(|| yaml::read(&bare));
            flatten(&value.unwrap_or_default(), &mut Vec::new(), &mut add);
        }
        "eslintignore" => text.split_whitespace().for_each(|pattern| add(&["ignore"], pattern)),
        _ => {
            for entry in ini::read(text) {
                entry
                    .words()
                    .flat_map(|word| word.split(','))
                    .for_each(|value| add(&[entry.section, entry.key], value));
            }
        }
    }
    let is_a_checkers =
        |setting: &Setting| setting.keys.iter().take(2).any(|key| TOOLS.iter().any(|tool| key.starts_with(tool)));
    settings.retain(|setting| !setting.value.is_empty() && (!SHARED.contains(&name) || is_a_checkers(setting)));
    settings
}

fn flatten<'a>(value: &'a Value, keys: &mut Vec<&'a str>, add: &mut impl FnMut(&[&str], &str)) {
    match value {
        Value::Object(table) => {
            for (key, value) in table {
                keys.push(key);
                flatten(value, keys, add);
                keys.pop();
            }
        }
        Value::Array(items) => items.iter().for_each(|item| flatten(item, keys, add)),
        Value::String(text) => add(keys, text),
        other => add(keys, &other.to_string()),
    }
}

impl Setting {
    fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    fn has_key(&self, words: &[&str]) -> bool {
        self.keys.iter().any(|key| words.iter().any(|word| key.contains(word)))
    }

    fn is_true(&self) -> bool {
        self.value.eq_ignore_ascii_case("true")
    }

    fn is_strictness(&self) -> bool {
        ["strict", "no", "disallow", "warn_", "check", "report"].iter().any(|start| self.key().starts_with(start))
            && self.key() != "noemit"
    }

    /// Whether adding it makes the checker say less.
    fn loosens(&self, old: &[Self]) -> bool {
        let is_output = self
            .value
            .split(['/', '*'])
            .any(words!(node_modules dist build out target coverage vendor ".next" ".venv" venv));
        let was = old.iter().find(|was| was.keys == self.keys).map(|was| was.value.as_str());
        match self.value.to_lowercase().as_str() {
            "false" => self.is_strictness() || self.key() == "enabled",
            "off" | "allow" | "none" => true,
            "0" => self.has_key(&["rules"]) && self.keys.len() <= 3,
            "warn" | "warning" => matches!(was, Some("error" | "deny")),
            _ => self.has_key(&["ignore", "disable", "exclu", "skip"]) && !is_output,
        }
    }

    /// Whether taking it away does.
    fn tightened(&self, new: &[Self]) -> bool {
        let is_listed = one_of!(self.key() => select "extend-select" enable);
        let has_heir = new
            .iter()
            .any(|is| is.keys == self.keys && (!is_listed || self.value.starts_with(&is.value) || is.value == "ALL"));
        (is_listed || self.is_strictness() && self.is_true()) && !has_heir
    }
}

/// A first configuration switches nothing off.
pub fn rule_switched_off(change: &Change) -> Option<Finding> {
    let (old, new) = change.old.as_deref().zip(change.new.as_deref()).filter(|_| is_read(&change.path))?;
    let [old, new] = [old, new].map(|text| read(&change.path, text));
    // A setting may move to another table.
    let is_known = |setting: &Setting, others: &[Setting]| {
        others.iter().any(|other| other.value == setting.value && other.key() == setting.key())
    };
    let shown = |setting: &Setting| format!("{} = {}", setting.key(), setting.value);
    let added: Vec<String> = new.iter().filter(|is| !is_known(is, &old) && is.loosens(&old)).map(shown).collect();
    let lost: Vec<String> = old.iter().filter(|was| !is_known(was, &new) && was.tightened(&new)).map(shown).collect();
    let (added, lost) = (added.join(", "), lost.join(", "));
    let finding = Finding::new(Kind::Silenced, &change.path, line_of(&added, change), &lost, &added);
    let is_weaker = !old.is_empty() && !new.is_empty() && added.len() + lost.len() > 0;
    is_weaker.then_some(Finding { version: format!("{lost} {added}"), ..finding })
}
