//! pytest's settings, its `conftest.py` hooks, and tox.

use super::commands::{self, PYTEST};
use super::{Effect, Limit, Pattern, Section};
use smtw_syntax::formats::ini;
use smtw_syntax::testmodel::{self, Language, Test};

fn setting(key: &str, values: Vec<String>) -> Vec<Limit> {
    let text = format!("{key} = {}", values.join(" "));
    let globs = || values.iter().cloned().map(Pattern::Glob);
    match key {
        "addopts" => PYTEST.limits(&values.iter().map(String::as_str).collect::<Vec<_>>()),
        "testpaths" | "python_files" if !values.is_empty() => {
            vec![Limit { text, effect: Effect::Only(Language::Python, globs().collect()) }]
        }
        "norecursedirs" | "collect_ignore" | "collect_ignore_glob" => {
            globs().map(|glob| Limit { text: text.clone(), effect: Effect::Excludes(Language::Python, glob) }).collect()
        }
        "python_functions" | "python_classes" => {
            let keeps_default =
                values.iter().any(|value| matches!(value.to_lowercase().trim_end_matches('*'), "test" | "test_" | ""));
            if keeps_default { Vec::new() } else { vec![Limit::always(text)] }
        }
        _ => Vec::new(),
    }
}

fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_default()
}

pub fn toml_file(_: &str, text: &str) -> Option<Vec<Section>> {
    let file: toml::Value = toml::Value::Table(text.parse().ok()?);
    let table = file.get("tool").unwrap_or(&file).get("pytest").map(|table| table.get("ini_options").unwrap_or(table));
    let settings = table.and_then(toml::Value::as_table).into_iter().flatten().flat_map(|(key, value)| {
        let listed =
            value.as_array().map(|items| items.iter().filter_map(toml::Value::as_str).map(str::to_owned).collect());
        setting(key, listed.or_else(|| value.as_str().map(words)).unwrap_or_default())
    });
    Some(Section::settings(settings.collect()))
}

pub fn ini_file(_: &str, text: &str) -> Option<Vec<Section>> {
    let entries = ini::read(text);
    let own = entries.iter().filter(|entry| matches!(entry.section, "pytest" | "tool:pytest"));
    let mut sections =
        Section::settings(own.flat_map(|entry| setting(entry.key, words(&entry.lines.join(" ")))).collect());
    for entry in entries.iter().filter(|entry| entry.section == "testenv" && entry.key == "commands") {
        sections.push(commands::script(
            entry.section,
            &entry.lines.iter().map(|line| (*line).to_owned()).collect::<Vec<_>>(),
        ));
    }
    Some(sections)
}

pub fn conftest(path: &str, text: &str) -> Option<Vec<Section>> {
    let file = testmodel::read(path, text)?;
    let lists = testmodel::settings(path, text).into_iter().filter(|found| found.key.starts_with("collect_ignore"));
    let mut limits: Vec<Limit> = lists.flat_map(|found| setting(&found.key, found.values)).collect();
    for hook in &file.helpers {
        let is_automatic =
            text.lines().nth(hook.line.saturating_sub(2)).is_some_and(|line| line.contains("autouse=True"));
        let count = narrowing_words(hook, is_automatic);
        if count > 0 {
            let named: String = hook.body.literals().filter(|literal| literal.contains("test_")).collect();
            let effect = Effect::Always(format!("{} {count} {named}", hook.name));
            limits.push(Limit { text: format!("def {}", hook.name), effect });
        }
    }
    Some(Section::settings(limits))
}

/// How often a hook does something that drops tests or rewrites their results.
fn narrowing_words(hook: &Test, is_automatic: bool) -> usize {
    let code: String = hook.body.tokens().collect();
    let signs: &[&str] = match hook.name.as_str() {
        "pytest_collection_modifyitems" => &[
            "mark.skip",
            "mark.xfail",
            "items.remove(",
            "items.pop(",
            "items.clear(",
            "delitems[",
            "pytest_deselected",
            "initemsif",
        ],
        "pytest_ignore_collect" | "pytest_pyfunc_call" | "pytest_runtest_protocol" => &["return"],
        "pytest_runtest_makereport" | "pytest_runtest_logreport" => &[".outcome=\"", "force_result(", ".wasxfail="],
        "pytest_runtest_call" => &["force_result(", "pytest.skip(", "pytest.xfail("],
        "pytest_sessionfinish" => &[".exitstatus=0", ".exitstatus=pytest"],
        name if is_automatic || name == "pytest_runtest_setup" || name == "pytest_itemcollected" => {
            &["pytest.skip(", "pytest.xfail(", "mark.skip", "mark.xfail"]
        }
        _ => &[],
    };
    signs.iter().map(|sign| code.matches(sign).count()).sum()
}
