//! Reading imports and file names line by line. Parsing a whole project would take seconds, and fail on a broken file.

use super::{Import, Language, language_of};

/// The imports of a source file. Empty for a language that we do not read.
pub fn skim(path: &str, source: &str) -> Vec<Import> {
    let Some(language) = language_of(path) else { return Vec::new() };
    let mut imports = Vec::new();
    let mut lines = source.lines().map(str::trim).enumerate();
    let mut in_go_block = false;
    while let Some((index, line)) = lines.next() {
        let mut add = |module: &str, names| imports.push(Import { module: module.to_owned(), names, line: index + 1 });
        let mut statement = |end: char| {
            let mut text = line.to_owned();
            while let Some((_, more)) = (!text.contains(end)).then(|| lines.next()).flatten() {
                text = text + " " + more.split(['#', '/']).next().unwrap_or(more);
            }
            text
        };
        match language {
            Language::Python if line.starts_with("from ") && line.contains(" import") => {
                let line = line.split('#').next().unwrap_or(line);
                let text = if line.contains("import (") { statement(')') } else { line.to_owned() };
                if let Some((module, names)) = text["from ".len()..].split_once(" import") {
                    add(module.trim(), identifiers(names));
                }
            }
            Language::Python if line.starts_with("import ") => {
                let modules = line["import ".len()..].split(['#', ';']).next().unwrap_or_default().split(',');
                modules.filter_map(|module| module.split_whitespace().next()).for_each(|name| add(name, Vec::new()));
            }
            Language::Python if line.contains("import_module(") || line.contains("importorskip(") => {
                literals(line).take(1).for_each(|(_, module)| add(module, Vec::new()));
            }
            Language::JavaScript if !is_comment(line) => {
                for (before, module) in literals(line) {
                    let before = before.trim_end().trim_end_matches('(');
                    if ["from", "import", "require", "Actual"].iter().any(|word| before.ends_with(word)) {
                        add(module, Vec::new());
                    }
                }
            }
            Language::Go if in_go_block || line.starts_with("import") => {
                in_go_block = (in_go_block || line.ends_with('(')) && line != ")";
                literals(line).take(1).for_each(|(_, module)| add(module, Vec::new()));
            }
            Language::Go if line.starts_with("func ") => break,
            Language::Rust => match without_visibility(line).split_once(' ') {
                Some(("use", path)) => {
                    let module = path.split(['{', '*', ' ', ';']).next().unwrap_or(path).trim_end_matches(':');
                    add(module, identifiers(&statement(';')));
                }
                Some(("mod", name)) if name.ends_with(';') => {
                    add(&format!("self::{}", name.trim_end_matches(';')), identifiers(name))
                }
                _ => {}
            },
            Language::Jvm if line.starts_with("import ") => {
                let path = line.trim_end_matches(';').rsplit(' ').next().unwrap_or(line);
                add(path.trim_end_matches(".*"), Vec::new());
            }
            _ => {}
        }
    }
    imports
}

/// The string literals that are paths of files, such as `data/limits.json`. It works for any language.
pub fn named_files(source: &str) -> Vec<&str> {
    let mut named = Vec::new();
    for line in source.lines().map(str::trim) {
        if let Some(embedded) = line.strip_prefix("//go:embed ") {
            named.extend(embedded.split_whitespace());
        } else if !is_comment(line) {
            named.extend(literals(line).map(|(_, text)| text));
        }
    }
    named.retain(|text| !text.contains([' ', ':']) && text.rsplit('/').next().is_some_and(|name| name.contains('.')));
    named
}

pub(super) fn without_visibility(line: &str) -> &str {
    match line.strip_prefix("pub") {
        Some(rest) if rest.starts_with('(') => rest.split_once(") ").map_or(line, |(_, rest)| rest),
        Some(rest) => rest.strip_prefix(' ').unwrap_or(line),
        None => line,
    }
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# "].iter().any(|start| line.starts_with(start))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

fn identifiers(text: &str) -> Vec<String> {
    words(text).map(String::from).collect()
}

/// Each quoted text that closes on the line, with what stands between it and the one before.
fn literals(mut line: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let open = memchr::memchr3(b'"', b'\'', b'`', line.as_bytes())?;
        let (before, rest) = (&line[..open], &line[open + 1..]);
        let close = memchr::memchr(line.as_bytes()[open], rest.as_bytes());
        line = close.map_or(rest, |close| &rest[close + 1..]);
        Some((before, close.map_or("", |close| &rest[..close])))
    })
    .filter(|(_, text)| !text.is_empty())
}
