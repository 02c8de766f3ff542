//! The compiler keeps the order of the crates. These keep what it cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn packages() -> Vec<PathBuf> {
    let members = fs::read_dir(Path::new(ROOT).join("crates")).unwrap().map(|entry| entry.unwrap().path());
    members.chain([ROOT.into()]).collect()
}

/// Each Rust file's path from `folder`, and its text.
fn sources(folder: &Path) -> Vec<(Vec<String>, String)> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let read = |file: PathBuf| {
        let inside = file.strip_prefix(folder).unwrap().with_extension("");
        (inside.iter().map(|part| part.to_string_lossy().into()).collect(), fs::read_to_string(&file).unwrap())
    };
    files.filter(|file| file.extension().is_some_and(|kind| kind == "rs")).map(read).collect()
}

/// The first name of each path that follows `prefix`, also inside braces.
fn named_after<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let word = |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut names = Vec::new();
    for rest in text.split(prefix).skip(1) {
        let mut depth = 0;
        names.push(word(rest));
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match depth {
                ..=0 => break,
                1 if matches!(c, '{' | ',') => names.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// For each top-level module, those that it imports, directly or through the crate's re-exports.
fn imports(files: &[(Vec<String>, String)]) -> BTreeMap<&str, BTreeSet<&str>> {
    let modules: BTreeSet<&str> = files.iter().map(|(path, _)| path[0].as_str()).collect();
    let lib = &files.iter().find(|(path, _)| path[0] == "lib").unwrap().1;
    let exported = |module: &str, name: &str| named_after(lib, &format!("use {module}::")).contains(&name);
    let home = |name: &str| modules.iter().copied().find(|&module| module == name || exported(module, name));
    let mut imports: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (path, text) in files.iter().filter(|(path, _)| path[0] != "lib" && !path.contains(&"tests".into())) {
        let source = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let depth = path.iter().filter(|part| *part != "mod").count();
        let names = [named_after(source, "crate::"), named_after(source, &"super::".repeat(depth))].concat();
        imports.entry(&path[0]).or_default().extend(names.into_iter().filter_map(home).filter(|to| *to != path[0]));
    }
    imports
}

/// The imports that are left when every module that is in no circle has been taken away.
fn circles<'a>(mut imports: BTreeMap<&'a str, BTreeSet<&'a str>>) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    loop {
        let before = imports.clone();
        imports.values_mut().for_each(|to| to.retain(|module| before.contains_key(module)));
        imports.retain(|module, to| !to.is_empty() && before.values().any(|to| to.contains(module)));
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let describe = |package: PathBuf| {
        let files = sources(&package.join("src"));
        let found = circles(imports(&files));
        (!found.is_empty()).then(|| format!("{}: {found:?}", package.display()))
    };
    let found: Vec<String> = packages().into_iter().filter_map(describe).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_through_a_re_export_is_seen() {
    let file = |path: &str, text: &str| (path.split('/').map(String::from).collect(), text.to_owned());
    let files = [
        file("lib", "pub use a::{Other, Thing};"),
        file("a", "use super::{b, c::{self, Part}};"),
        file("b/inner", "use crate::Thing;"),
        file("c", ""),
    ];
    assert_eq!(Vec::from_iter(circles(imports(&files)).into_keys()), ["a", "b"]);
}

#[test]
fn every_dependency_is_used() {
    let mut inherited = BTreeSet::new();
    for package in packages() {
        let manifest: toml::Table = fs::read_to_string(package.join("Cargo.toml")).unwrap().parse().unwrap();
        let files = [sources(&package.join("src")), sources(&package.join("tests/cli"))].concat();
        let for_targets = manifest.get("target").into_iter().flat_map(|targets| targets.as_table().unwrap().values());
        let tables = [manifest.get("dependencies"), manifest.get("dev-dependencies")];
        for table in tables.into_iter().chain(for_targets.map(|target| target.get("dependencies"))).flatten() {
            for name in table.as_table().unwrap().keys() {
                let path = format!("{}::", name.replace('-', "_"));
                assert!(files.iter().any(|(_, text)| text.contains(&path)), "{name} in {}", package.display());
                inherited.insert(name.clone());
            }
        }
    }
    let root: toml::Table = fs::read_to_string(Path::new(ROOT).join("Cargo.toml")).unwrap().parse().unwrap();
    assert_eq!(BTreeSet::from_iter(root["workspace"]["dependencies"].as_table().unwrap().keys().cloned()), inherited);
}
