//! Files that are compiled only under a Cargo feature, a Go build tag or another operating system.

use super::{Catalogue, Check};
use crate::checks::{Run, packages};
use smtw_base::paths::{self, join, parent};
use smtw_syntax::runners::Language;
use std::collections::BTreeSet;

/// A file is compiled if each condition has one of its names switched on. The first name is the one to suggest.
pub(super) type Conditions = Vec<Vec<String>>;

const SYSTEMS: [(&str, &str); 9] = [
    ("linux", "linux"),
    ("darwin", "macos"),
    ("macos", "macos"),
    ("windows", "windows"),
    ("freebsd", "freebsd"),
    ("android", "android"),
    ("ios", "ios"),
    ("js", ""),
    ("ignore", ""),
];

/// Whether a name stands for an operating system, and if so, whether it is this one.
fn is_this_system(name: &str) -> Option<bool> {
    let named = SYSTEMS.iter().find(|(tag, _)| *tag == name).map(|(_, system)| *system == std::env::consts::OS);
    named.or((name == "unix").then_some(cfg!(unix)))
}

/// One condition from its alternatives. `None` if it holds anyway; empty if nothing can make it hold here.
fn condition<'t>(alternatives: impl Iterator<Item = &'t str>) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for name in alternatives {
        let is_set_by_the_toolchain = name.starts_with("go1") || one_of!(name => cgo gc amd64 arm64);
        match name.strip_prefix('!').map_or(is_this_system(name), |not| Some(is_this_system(not) != Some(true))) {
            Some(true) => return None,
            Some(false) => {}
            None if is_set_by_the_toolchain => return None,
            None => names.push(name.to_owned()),
        }
    }
    Some(names)
}

fn go_conditions(path: &str, text: &str) -> Conditions {
    let header = text.lines().take_while(|line| !line.starts_with("package "));
    let line = header.filter_map(|line| line.strip_prefix("//go:build ")).find(|line| !line.contains("!("));
    // Without brackets `&&` binds first, and such a mixture is left open.
    let line = line.filter(|line| line.contains('(') || !(line.contains("||") && line.contains("&&")));
    let terms =
        line.into_iter().flat_map(|line| line.split("&&")).filter(|term| term.contains('(') == term.contains(')'));
    let mut conditions: Conditions = terms
        .filter_map(|term| condition(term.split("||").map(|tag| tag.trim_matches([' ', '(', ')', '\r']))))
        .collect();
    let suffix = paths::name(path).trim_end_matches(".go").trim_end_matches("_test").rsplit_once('_');
    if suffix.is_some_and(|(_, suffix)| suffix != "ignore" && is_this_system(suffix) == Some(false)) {
        conditions.push(Vec::new());
    }
    conditions
}

/// The conditions of one `#[cfg(...)]`. What is not a plain feature or system is taken to hold.
fn rust_conditions(attribute: &str) -> Conditions {
    let text: String = attribute.split_whitespace().collect();
    let inner = text.trim_start_matches(['#', '!']).strip_prefix("[cfg(").and_then(|rest| rest.strip_suffix(")]"));
    let Some(inner) = inner else { return Vec::new() };
    let list = |name: &str| inner.strip_prefix(name)?.strip_suffix(')').filter(|list| !list.contains('('));
    let read = |terms: &str| {
        let mut features = Vec::new();
        for term in terms.split(',').filter(|term| !term.is_empty()) {
            match term.split_once('=').map_or(("target_os", term), |(key, value)| (key, value.trim_matches('"'))) {
                ("feature", name) => features.push(name.to_owned()),
                ("target_os", name) if is_this_system(name) == Some(false) => {}
                _ => return None,
            }
        }
        Some(features)
    };
    match (list("all("), list("any(")) {
        (Some(terms), _) => terms.split(',').filter(|term| !term.is_empty()).filter_map(read).collect(),
        (_, Some(terms)) => Vec::from_iter(read(terms)),
        _ => Vec::from_iter((!inner.contains('(')).then(|| read(inner)).flatten()),
    }
}

impl Catalogue<'_> {
    fn conditions(&self, path: &str) -> Conditions {
        let find = || match paths::extension(path) {
            "go" => go_conditions(path, &self.text(path).unwrap_or_default()),
            "rs" => self.cargo_conditions(path),
            _ => Vec::new(),
        };
        if !matches!(paths::extension(path), "go" | "rs") || smtw_base::test_files::is_test_data(path) {
            return Vec::new();
        }
        self.conditions.borrow_mut().entry(path.into()).or_insert_with(find).clone()
    }

    /// The attributes on the file and on the `mod` lines that lead to it, and its target's `required-features`.
    fn cargo_conditions(&self, path: &str) -> Conditions {
        let home = self.index().home(parent(path), Language::Rust);
        let text = self.text(path).unwrap_or_default();
        let mut conditions: Conditions =
            text.lines().filter(|line| line.starts_with("#![")).flat_map(rust_conditions).collect();
        let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        for module in paths::upward(module).take_while(|module| parent(module).len() > home.len()) {
            let folder = parent(module);
            let holders =
                [format!("{folder}.rs"), join(folder, "mod.rs"), join(folder, "lib.rs"), join(folder, "main.rs")];
            let declaration = format!("mod {};", paths::name(module));
            let declared = holders.iter().filter_map(|holder| {
                let text = packages::text(self.project, "", holder)?;
                // A module that is declared twice is chosen between, and one of the two is compiled.
                let (before, after) = text.split_once(&declaration)?;
                let above = before.lines().rev().map(str::trim).skip(usize::from(!before.ends_with('\n')));
                let attributes = above.take_while(|line| line.starts_with("#[") || line.starts_with("//"));
                Some(attributes.filter(|_| !after.contains(&declaration)).flat_map(rust_conditions).collect::<Vec<_>>())
            });
            conditions.extend(declared.min_by_key(Vec::len).unwrap_or_default());
        }
        let manifest = packages::cargo_manifest(self.project, home).unwrap_or_default();
        for (kind, folder) in [("test", "tests"), ("bin", "src/bin"), ("example", "examples")] {
            for target in manifest[kind].as_array().into_iter().flatten() {
                let by_name = || format!("{folder}/{}.rs", target["name"].as_str().unwrap_or_default());
                if join(home, &target["path"].as_str().map_or_else(by_name, String::from)) == path {
                    conditions
                        .extend(packages::strings(&target["required-features"]).into_iter().map(|name| vec![name]));
                }
            }
        }
        for names in conditions.iter_mut() {
            let implies = |name: &str| {
                let features = manifest["features"].as_object().into_iter().flatten();
                features
                    .filter(|(_, list)| packages::strings(list).iter().any(|it| it == name))
                    .map(|(it, _)| it.clone())
                    .collect()
            };
            *names = packages::closure(names, implies);
        }
        conditions.retain(|names| !self.is_switched_on_by_a_dependent(home, names));
        conditions
    }

    /// Cargo unites features across a workspace, so one that any member asks for may be on.
    fn is_switched_on_by_a_dependent(&self, home: &str, names: &[String]) -> bool {
        let crates = self.index().packages.iter().filter(|(_, languages)| languages.contains(&Language::Rust));
        crates.filter_map(|(dir, _)| Some((*dir, packages::text(self.project, dir, "Cargo.toml")?))).any(
            |(dir, text)| {
                let asks = |line: &str| {
                    let lists = |name: &String| {
                        line.contains("features = [")
                            && !line.starts_with("required-")
                            && line.contains(&format!("\"{name}\""))
                            || dir != home && line.contains(&format!("/{name}\""))
                    };
                    names.iter().filter(|name| *name != "default").any(lists)
                };
                text.lines().filter(|line| dir != home || line.contains("path")).any(asks)
            },
        )
    }

    /// No flag would compile it on this machine.
    pub(super) fn is_for_another_system(&self, path: &str) -> bool {
        self.conditions(path).iter().any(Vec::is_empty)
    }

    /// Whether the run's features or tags let it compile the file. Behind a wrapper we cannot tell, so they may have.
    pub fn is_loaded_by(&self, run: &Run, path: &str) -> bool {
        let features = &run.features;
        let is_on = |name: &String| {
            features.named.iter().any(|named| paths::name(named) == name) || name == "default" && !features.no_default
        };
        // A run that names no language is a task whose flags we did not see.
        features.all
            || features.unknown
            || run.scope.language.is_none()
            || self.conditions(path).iter().all(|names| names.is_empty() || names.iter().any(is_on))
    }

    /// The same check, with the features or tags that these files need.
    pub fn loading(&self, check: &Check, files: &[&str]) -> Check {
        let conditions = files.iter().flat_map(|file| self.conditions(file));
        let unmet = conditions.filter(|names| !names.iter().any(|name| name == "default"));
        let names: BTreeSet<String> = unmet.filter_map(|names| names.into_iter().next()).collect();
        let names = smtw_base::text::quote(&Vec::from_iter(names).join(",")).into_owned();
        let run = match check.run.splitn(3, ' ').collect::<Vec<_>>()[..] {
            _ if check.declared || names == "''" || names.is_empty() => check.run.clone(),
            ["go", verb, rest] => format!("go {verb} -tags {names} {rest}"),
            ["cargo", ..] => format!("{} --features {names}", check.run),
            _ => check.run.clone(),
        };
        Check { run, ..check.clone() }
    }

    /// Tests behind such a tag need the whole system running.
    pub(super) fn is_tagged_end_to_end(&self, path: &str) -> bool {
        self.conditions(path).iter().any(|names| names.iter().all(|name| name.contains("e2e")) && !names.is_empty())
    }
}
