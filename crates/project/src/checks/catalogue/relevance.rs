//! The part of a file that a detected check reads. A version bump, or another tool's table, is no change to it.

use super::Check;
use super::index::is_task_file;
use serde_json::{Map, Value};
use smtw_base::paths;
use std::collections::BTreeSet;

/// Whether two texts of a file are the same to the check that sees it.
pub(super) fn is_same_to(check: Option<&Check>, path: &str, old: &str, new: &str) -> bool {
    let is_suite = check.is_none_or(Check::is_suite);
    let name = paths::name(path);
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    let toml = |text: &str| toml::from_str::<Value>(text).ok();
    let part = |text: &str| match name {
        "package.json" => Some(package_json(&json(text)?, check.map_or("", |check| &check.run))),
        "package-lock.json" => Some(npm_lock(json(text)?)),
        "composer.json" => Some(kept(&json(text)?, |key| key.starts_with("require") || key.starts_with("autoload"))),
        "pyproject.toml" => Some(pyproject(&toml(text)?, is_suite)),
        "Cargo.toml" => Some(cargo_toml(toml(text)?)),
        "Cargo.lock" | "uv.lock" => Some(lock(toml(text)?)),
        "setup.cfg" | "tox.ini" => Some(ini(text)),
        _ if is_task_file(name) && check.is_some_and(|check| check.language().is_some() && is_suite) => {
            Some(test_recipes(text))
        }
        _ if name.ends_with(".ipynb") => notebook(&json(text)?),
        _ => Some(without_version(name, &without_comment_lines(path, text))),
    };
    part(old).is_some_and(|old| Some(old) == part(new))
}

/// Whether the first difference between two versions of a source file is surely one of code. It spares most parses.
pub(super) fn plainly_differ(path: &str, old: &str, new: &str) -> bool {
    let shared = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count());
    let before = &old[..shared];
    let line = before.rsplit('\n').next().unwrap_or(before);
    let may_be_in_a_comment = line.contains(['#', '/', '"', '\''])
        || before.rfind("/*") > before.rfind("*/")
        || ["\"\"\"", "'''"].iter().any(|quotes| before.matches(quotes).count() % 2 == 1);
    let next = |text: &str| {
        let rest = text[shared..].trim_start_matches(|c: char| c.is_whitespace() || "(),;\\\u{feff}".contains(c));
        // A quote may open a docstring, with or without a prefix.
        let is_doubtful = rest.starts_with(['#', '/']) || rest.chars().take(3).any(|c| c == '"' || c == '\'');
        rest.chars().next().filter(|_| !is_doubtful)
    };
    smtw_syntax::testmodel::language_of(path).is_some()
        && !may_be_in_a_comment
        && next(old).zip(next(new)).is_some_and(|(old, new)| old != new)
}

fn kept(table: &Value, is_kept: impl Fn(&str) -> bool) -> Value {
    let entries = table.as_object().into_iter().flatten().filter(|(key, _)| is_kept(key));
    Value::Object(entries.map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn remove(value: &mut Value, pointer: &str, is_removed: impl Fn(&str) -> bool) {
    if let Some(table) = value.pointer_mut(pointer).and_then(Value::as_object_mut) {
        table.retain(|key, _| !is_removed(key));
    }
}

fn package_json(manifest: &Value, line: &str) -> Value {
    let is_read =
        words! {overrides resolutions pnpm workspaces "type" main module exports imports jest mocha babel ava};
    let mut part = kept(manifest, |key| is_read(key) || key.to_lowercase().ends_with("dependencies"));
    let scripts = &manifest["scripts"];
    let called_by = |text: &str| -> Vec<String> {
        let names =
            text.split([' ', '"', '\'', ';', '&']).flat_map(|name| ["", "pre", "post"].map(|it| it.to_owned() + name));
        names.filter(|name| scripts.get(name).is_some()).collect()
    };
    let run = crate::checks::packages::closure(&called_by(&format!("test {line}")), |name| {
        called_by(scripts[name].as_str().unwrap_or(""))
    });
    part["scripts"] = kept(scripts, |name| run.iter().any(|run| run == name));
    part
}

fn npm_lock(mut lock: Value) -> Value {
    remove(&mut lock, "", |key| key == "version");
    for (folder, package) in lock.get_mut("packages").and_then(Value::as_object_mut).into_iter().flatten() {
        remove(package, "", |key| key == "version" && !folder.contains("node_modules"));
    }
    lock
}

fn pyproject(manifest: &Value, is_suite: bool) -> Value {
    let lists_packages = |key: &str| key.contains("dependenc") || one_of!(key => group sources extras);
    let mut tools =
        kept(&manifest["tool"], |tool| one_of!(tool => pytest coverage) || !is_suite && one_of!(tool => mypy ruff));
    for manager in ["poetry", "uv", "pdm"] {
        tools[manager] = kept(&manifest["tool"][manager], lists_packages);
    }
    Value::Array(vec![kept(manifest, lists_packages), kept(&manifest["project"], lists_packages), tools])
}

fn cargo_toml(mut manifest: Value) -> Value {
    let describes = words! {version description authors license "license-file" repository homepage documentation readme
    keywords categories metadata publish exclude include};
    remove(&mut manifest, "/package", describes);
    remove(&mut manifest, "/workspace/package", describes);
    remove(&mut manifest, "/workspace", |key| key == "metadata");
    let profiles = kept(&manifest["profile"], words! {dev test});
    remove(&mut manifest, "", words! {badges profile});
    for pointer in ["/dependencies", "/dev-dependencies", "/build-dependencies", "/workspace/dependencies"] {
        let dependencies =
            manifest.pointer_mut(pointer).and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
        dependencies.filter(|it| it.get("path").is_some()).for_each(|local| remove(local, "", |key| key == "version"));
    }
    Value::Array(vec![manifest, profiles])
}

/// Without the versions of the project's own packages.
fn lock(mut lock: Value) -> Value {
    for package in lock.get_mut("package").and_then(Value::as_array_mut).into_iter().flatten() {
        let is_own = package.get("source").is_none_or(|it| it.get("editable").or(it.get("virtual")).is_some());
        remove(package, "", |key| is_own && key == "version");
    }
    lock
}

fn ini(text: &str) -> Value {
    let is_read = |section: &str| {
        section == "testenv"
            || section.ends_with("pytest")
            || section.starts_with("options")
            || section.starts_with("coverage")
    };
    let entries = smtw_syntax::formats::ini::read(text).into_iter().filter(|entry| is_read(entry.section));
    entries.map(|entry| serde_json::json!([entry.section, entry.key, entry.lines])).collect()
}

/// The variables, and the rules that `test` leads to.
fn test_recipes(text: &str) -> Value {
    let mut blocks: Vec<(Option<&str>, Vec<&str>)> = Vec::new();
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.trim_start().starts_with('#')) {
        match blocks.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            Some((_, lines)) => lines.push(line),
            None => {
                let rule = line.split_once(':').filter(|(head, rest)| !head.contains('=') && !rest.starts_with('='));
                blocks.push((rule.and_then(|(head, _)| head.split(' ').next()), vec![line]));
            }
        }
    }
    let named_by = |target: &str| -> Vec<String> {
        let lines = blocks.iter().filter(|(name, _)| *name == Some(target)).flat_map(|(_, lines)| lines);
        lines.flat_map(|line| line.split([' ', '\t', ':'])).map(String::from).collect()
    };
    let reached = BTreeSet::from_iter(crate::checks::packages::closure(&["test".into()], named_by));
    let read = blocks.iter().filter(|(target, _)| target.is_none_or(|target| reached.contains(target)));
    read.flat_map(|(_, lines)| lines.iter().copied()).collect()
}

/// Its code cells, without their output.
fn notebook(notebook: &Value) -> Option<Value> {
    let code = notebook["cells"].as_array()?.iter().filter(|cell| cell["cell_type"] == "code");
    let source = |cell: &Value| match &cell["source"] {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect::<String>(),
        text => text.as_str().unwrap_or_default().to_owned(),
    };
    Some(code.map(source).collect())
}

/// For a language that we cannot parse: the text without blank lines, and lines that hold only a comment.
fn without_comment_lines(path: &str, text: &str) -> String {
    let is_listing = paths::name(path).starts_with("requirements");
    let starts: &[&str] = match paths::extension(path) {
        "rb" | "rake" | "ex" | "exs" | "pl" | "pm" => &["# "],
        "txt" if is_listing => &["#"],
        "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "kt" | "kts" | "scala" | "swift" | "dart" | "php" | "gradle" => {
            &["//"]
        }
        _ => return text.to_owned(),
    };
    // Inside a string of several lines, such a line is text.
    if ["<<~", "<<-", "<<<", "\"\"\"", "R\"(", "@\""].iter().any(|opener| text.contains(opener)) {
        return text.to_owned();
    }
    let is_directive = |line: &str| ["frozen_string_literal", "encoding:", "typed:"].iter().any(|it| line.contains(it));
    let mut in_block = false;
    let is_code = |line: &&str| {
        let line = line.trim();
        in_block |= starts == ["//"] && line.starts_with("/*") && (line.ends_with("*/") || !line.contains("*/"));
        let is_comment = in_block || line.is_empty() || starts.iter().any(|start| line.starts_with(start));
        in_block &= !line.contains("*/");
        !is_comment || is_directive(line)
    };
    text.lines().filter(is_code).map(str::trim).collect::<Vec<_>>().join("\n")
}

/// The text, less the lines that do nothing but state the project's own version.
fn without_version(name: &str, text: &str) -> Value {
    let mut depth = 0_usize;
    let mut states_version = |line: &str| {
        let line = line.trim();
        if name == "pom.xml" {
            // Deeper down, it is the version of a dependency or a plugin.
            let is_own = depth == 1 && line.starts_with("<version>");
            let opened = line.matches('<').count() - line.matches("<?").count() - line.matches("<!").count();
            depth = (depth + opened).saturating_sub(2 * line.matches("</").count() + line.matches("/>").count());
            return is_own;
        }
        let Some((target, value)) = line.split_once(['=', '>']) else { return false };
        let target = target.split(':').next().unwrap_or(target).trim().rsplit([' ', '<']).next().unwrap_or(target);
        let value = value.trim_start_matches([' ', '"', '\'', 'v']);
        let number = value.split(['"', '\'', '<']).next().unwrap_or(value);
        target.trim_matches('_').eq_ignore_ascii_case("version")
            && number.starts_with(|c: char| c.is_ascii_digit())
            && number.contains('.')
            && !number.contains(' ')
            && !value[number.len()..].trim_end_matches("</Version>").contains(char::is_alphanumeric)
    };
    let kept: Vec<&str> = text.lines().map(|line| if states_version(line) { "version" } else { line }).collect();
    kept.join("\n").into()
}
