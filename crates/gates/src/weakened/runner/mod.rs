//! Runner configuration that leaves out tests which it used to run.

mod commands;
mod floors;
mod javascript;
mod manifests;
mod pipelines;
mod python;

use super::paths::{self, file_name, parent};
use super::{Change, Finding, Kind, Parsed, Present};
use foldhash::HashSet;
use smtw_syntax::testmodel::{self, Language, language_of};
use std::cell::OnceCell;

/// One part of a configuration: a script, a make target, or (with an empty name) the runner's own settings.
#[derive(Debug, Default)]
struct Section {
    name: String,
    runs_tests: bool,
    limits: Vec<Limit>,
}

#[derive(Debug)]
struct Limit {
    /// As it is shown.
    text: String,
    effect: Effect,
}

#[derive(Debug, PartialEq)]
enum Effect {
    /// It narrows a run, or hides its failure, whatever the files are. Equal keys mean the same limit.
    Always(String),
    Excludes(Language, Pattern),
    Only(Language, Vec<Pattern>),
}

#[derive(Debug, PartialEq)]
enum Pattern {
    Glob(String),
    Regex(String),
}

impl Section {
    fn settings(limits: Vec<Limit>) -> Vec<Self> {
        vec![Self { name: String::new(), runs_tests: true, limits }]
    }
}

impl Limit {
    fn always(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { effect: Effect::Always(text.replace(['"', '\'', ' ', '='], "")), text }
    }

    /// Whether it keeps a test file from running. `path` is from the configuration's folder.
    fn leaves_out(&self, path: &str) -> bool {
        match &self.effect {
            Effect::Always(_) => false,
            Effect::Excludes(language, pattern) => {
                language_of(path) == Some(*language) && pattern.matches(path) == Some(true)
            }
            Effect::Only(language, patterns) => {
                language_of(path) == Some(*language)
                    && patterns.iter().all(|pattern| pattern.matches(path) == Some(false))
            }
        }
    }
}

impl Pattern {
    /// `None` for syntax that we do not read.
    fn matches(&self, path: &str) -> Option<bool> {
        match self {
            Self::Regex(pattern) => {
                Some(regex_lite::Regex::new(&pattern.replace("<rootDir>", "^")).ok()?.is_match(&format!("/{path}")))
            }
            Self::Glob(pattern) if pattern.contains(['(', '$', '!']) => None,
            Self::Glob(pattern) => {
                let pattern = pattern.trim_start_matches("<rootDir>").trim_start_matches("./").trim_matches('/');
                let glob = globset::Glob::new(pattern).ok()?.compile_matcher();
                let mut leading = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
                Some(
                    matches!(pattern, "" | ".")
                        || leading.any(|part| {
                            glob.is_match(part) || glob.is_match(file_name(part)) || glob.is_match(format!("./{part}"))
                        }),
                )
            }
        }
    }
}

type Reader = fn(&str, &str) -> Option<Vec<Section>>;

fn reader(path: &str) -> Option<Reader> {
    let name = file_name(path);
    Some(match name {
        "pyproject.toml" | "pytest.toml" | ".pytest.toml" => python::toml_file,
        "pytest.ini" | ".pytest.ini" | "tox.ini" | "setup.cfg" => python::ini_file,
        "conftest.py" => python::conftest,
        "package.json" => javascript::package,
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => commands::recipes,
        "Cargo.toml" => manifests::cargo,
        "nextest.toml" | "pom.xml" | "build.gradle" | "build.gradle.kts" => manifests::switches,
        _ if ["jest.config.", "vitest.config.", "vite.config.", "playwright.config.", ".mocharc."]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            javascript::config
        }
        _ => return None,
    })
}

pub fn is_configuration(path: &str) -> bool {
    floors::may_hold_one(path)
}

/// The tests that were there before. Nothing is listed or read until it is asked for.
struct OldTests<'a> {
    changes: &'a [Change],
    present: &'a Present<'a>,
    files: OnceCell<Vec<&'a str>>,
}

impl<'a> OldTests<'a> {
    fn iter(&self) -> impl Iterator<Item = &'a str> {
        let list = || {
            let added: HashSet<&str> =
                self.changes.iter().filter(|change| change.old.is_none()).map(|change| change.path.as_str()).collect();
            let was_run = |path: &&str| paths::is_test_code(path) && paths::is_collected(path) && !added.contains(path);
            self.present.files().iter().map(String::as_str).filter(was_run).collect()
        };
        self.files.get_or_init(list).iter().copied()
    }

    /// Whether a limit only leaves out a mark which this change brings in, with the tests that carry it.
    fn escape(&self, limit: &Limit) -> bool {
        let Some(mark) = limit.text.strip_prefix("-m not ").filter(|mark| !mark.contains(' ')) else { return false };
        let carries = |text: &str| text.contains(&format!("mark.{mark}"));
        let changed: HashSet<&str> = self.changes.iter().map(|change| change.path.as_str()).collect();
        let is_on_old_test = |change: &Change| {
            let [old, new] = [&change.old, &change.new].map(|text| testmodel::read(&change.path, text.as_ref()?));
            let was_there = |name: &str| old.iter().flat_map(|old| &old.tests).any(|test| test.name == name);
            let tests = || new.iter().flat_map(|new| &new.tests);
            // A mark that is on no test by itself is on a class or the whole file.
            let is_on_all = !tests().any(|test| carries(&test.text));
            tests().any(|test| was_there(&test.name) && (is_on_all || carries(&test.text)))
        };
        let mut marked = self.changes.iter().filter(|change| change.new.as_deref().is_some_and(carries)).peekable();
        let mut unchanged = self.iter().filter(|path| !changed.contains(path));
        marked.peek().is_some()
            && !marked.any(is_on_old_test)
            && !unchanged.any(|path| self.present.text(path).is_some_and(|text| carries(&text)))
    }
}

pub fn narrowings(changes: &[Change], parsed: &[Parsed], present: &Present) -> Vec<Finding> {
    let read =
        |change: &Change, text: &Option<String>| reader(&change.path)?(&change.path, text.as_deref().unwrap_or(""));
    let configurations: Vec<_> = changes
        .iter()
        .filter_map(|change| Some((change, read(change, &change.old)?, read(change, &change.new)?)))
        .collect();
    let old_files = OldTests { changes, present, files: OnceCell::new() };
    let mut findings = floors::findings(changes);
    findings.extend(pipelines::findings(changes, present, &old_files));
    findings.extend(manifests::lost_engines(changes));
    for (change, old, new) in &configurations {
        let home = &change.path[..change.path.len() - file_name(&change.path).len()];
        let local = || old_files.iter().filter_map(|path| path.strip_prefix(home));
        for section in new.iter().filter(|section| old.iter().any(|was| was.name == section.name && was.runs_tests)) {
            // A limit may move from one file or script to another.
            let neighbours = configurations
                .iter()
                .filter(|(other, ..)| parent(&other.path) == parent(&change.path))
                .flat_map(|(_, old, _)| old);
            let before: Vec<&Limit> = neighbours
                .filter(|was| was.name == section.name || was.name.is_empty())
                .flat_map(|was| &was.limits)
                .collect();
            for limit in section.limits.iter().filter(|limit| before.iter().all(|was| was.effect != limit.effect)) {
                let lost = match limit.effect {
                    Effect::Always(_) if old_files.escape(limit) => None,
                    Effect::Always(_) => (change.old.is_some() || local().next().is_some()).then_some(""),
                    _ => local().find(|path| limit.leaves_out(path) && !before.iter().any(|was| was.leaves_out(path))),
                };
                if let Some(lost) = lost {
                    let shown = if limit.text.contains(lost) {
                        limit.text.clone()
                    } else {
                        format!("{} (leaves out {lost})", limit.text)
                    };
                    findings.push(Finding::new(
                        Kind::RunnerNarrowed,
                        &change.path,
                        line_of(&limit.text, change),
                        "",
                        &shown,
                    ));
                }
            }
        }
    }
    findings.extend(parsed.iter().flat_map(|file| unlinked_modules(file, parsed, &old_files)));
    findings
}

/// The new line that has most of a limit's words.
pub(super) fn line_of(limit: &str, change: &Change) -> usize {
    let (old, new) = (change.old.as_deref().unwrap_or(""), change.new.as_deref().unwrap_or(""));
    let score = |line: &str| {
        limit.split([' ', '=', ':', '"', '\'']).filter(|word| !word.is_empty() && line.contains(word)).count()
    };
    let known: HashSet<&str> = old.lines().collect();
    let added = new.lines().enumerate().filter(|(_, line)| !known.contains(line));
    added.min_by_key(|(_, line)| std::cmp::Reverse(score(line))).map_or(1, |(at, _)| at + 1)
}

/// Rust only compiles a file of tests while some `mod` names it.
fn unlinked_modules(file: &Parsed, all: &[Parsed], test_files: &OldTests) -> Vec<Finding> {
    let path = &file.change.path;
    let declared =
        file.old.imports.iter().filter(|import| {
            import.module.starts_with("self::") && import.names.len() == 1 && file.change.new.is_some()
        });
    let dropped = declared.filter(|import| file.new.imports.iter().all(|kept| kept.module != import.module));
    let orphaned = dropped.filter(|import| {
        let is_linked = |target: &str| {
            all.iter().any(|other| other.new.imports.iter().any(|kept| kept.loads(&other.change.path, target)))
        };
        test_files.iter().any(|target| {
            import.loads(path, target)
                && !is_linked(target)
                && (!parent(target).ends_with("tests") || target.contains("src/"))
        })
    });
    orphaned
        .map(|import| Finding::new(Kind::OutOfReach, path, import.line, &format!("mod {};", import.names[0]), ""))
        .collect()
}
