//! The facts about a project that the gates ask for, looked up when they do.

use smtw_base::clock::Micros;
use smtw_base::files;
use smtw_base::glob::{self, Case};
use smtw_base::paths;
use smtw_gates::debt::{self, Debt, Owed, Why};
use smtw_project::Project;
use smtw_project::checks::{self, Catalogue, Check, Selection};
use smtw_project::ledger::Work;
use smtw_project::policy::{self, Tier, Touched};
use smtw_project::state;
use smtw_project::tree::ContentId;
use smtw_project::tree::Objects;
use smtw_project::tree::Tree;
use smtw_project::tree::copies;
use smtw_project::tree::recent;
use smtw_syntax::testmodel;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;

/// With more test files than this, a file's own tests are found by name alone.
const MOST_TESTS_READ: usize = 3000;
/// With more tests of its own than this, a block asks for the whole check.
const MOST_TESTS_NAMED: usize = 4;

pub struct Knowledge<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub objects: Objects,
    pub catalogue: Catalogue<'a>,
    paths: &'a [&'a str],
    generated: OnceCell<glob::GlobSet>,
    test_sources: OnceCell<Vec<(&'a str, String)>>,
    own_tests: RefCell<HashMap<String, Vec<String>>>,
    same_code: RefCell<HashMap<(ContentId, ContentId), bool>>,
}

impl<'a> Knowledge<'a> {
    /// `paths` is `tree.paths()`.
    pub fn new(project: &'a Project, tree: &'a Tree, paths: &'a [&'a str]) -> Self {
        Self {
            project,
            tree,
            objects: Objects::new(&project.root),
            catalogue: Catalogue::new(project, paths),
            paths,
            generated: OnceCell::new(),
            test_sources: OnceCell::new(),
            own_tests: RefCell::default(),
            same_code: RefCell::default(),
        }
    }

    /// The text that a file had when its content was `id`. `None` if it was absent, is not text, or cannot be had back.
    pub fn text(&self, path: &str, id: ContentId) -> Option<String> {
        Some(files::decode(&copies::read(self.project, &self.objects, path, id)?))
    }

    pub fn debt<'w>(&self, work: &'w Work) -> Debt<'w> {
        debt::assess(work, None, self)
    }

    /// The tier of a session's whole change, and why.
    pub fn tier(&self, work: &Work) -> (Tier, String) {
        let changed = work.changed().filter(|(path, _)| !debt::Knowledge::is_exempt(self, path));
        let touched = changed.map(|(path, file)| {
            let [old, new] = [file.baseline(), file.now()].map(|id| self.text(path, id).unwrap_or_default());
            let diff =
                similar::TextDiff::configure().timeout(std::time::Duration::from_millis(50)).diff_lines(&old, &new);
            Touched {
                path: path.to_owned(),
                lines: diff.iter_all_changes().filter(|line| line.tag() != similar::ChangeTag::Equal).count(),
            }
        });
        policy::tier(&self.project.config, &touched.collect::<Vec<_>>())
    }

    /// The narrowest line that would clear this debt.
    pub fn command(&self, owed: &Owed, work: &Work) -> String {
        let has_red = work
            .runs
            .iter()
            .any(|run| run.is_red() && owed.files.iter().any(|path| run.ran.run.serves(&owed.check, path)));
        let mut files = Vec::new();
        if !owed.check.declared
            && !has_red
            && matches!(owed.why, Why::NotRun | Why::Stale(..) | Why::MissedOwnTests(..))
        {
            let tests: Vec<Vec<String>> =
                owed.files.iter().take(MOST_TESTS_NAMED + 1).map(|path| self.named_tests(path)).collect();
            if tests.iter().all(|own| !own.is_empty()) && owed.files.len() <= MOST_TESTS_NAMED {
                files = tests.concat();
                files.sort();
                files.dedup();
            }
        }
        if files.len() > MOST_TESTS_NAMED
            || files.iter().any(|test| !self.catalogue.owed_by(test).contains(&owed.check))
        {
            files.clear();
        }
        owed.check.command(self.project, &Selection { files, ..Selection::default() })
    }

    /// A helper or a fixture among the tests has none of its own to run.
    fn named_tests(&self, path: &str) -> Vec<String> {
        let holds_tests = |test: &String| {
            let source = self.tree.id(test).and_then(|id| self.text(test, id));
            source.is_some_and(|source| {
                test != path || testmodel::read(test, &source).is_none_or(|file| !file.tests.is_empty())
            })
        };
        self.catalogue.tests_named_after(path).into_iter().filter(holds_tests).collect()
    }

    fn importing_tests(&self, path: &str) -> impl Iterator<Item = &str> {
        let sources = self.test_sources.get_or_init(|| {
            let tests: Vec<&str> = self.paths.iter().copied().filter(|path| checks::is_test_file(path)).collect();
            let read = |test: &'a str| Some((test, files::read_text(&paths::on_disk(&self.project.root, test)).ok()?));
            if tests.len() > MOST_TESTS_READ { Vec::new() } else { tests.into_iter().filter_map(read).collect() }
        });
        let file = Path::new(path);
        let stem = file.file_stem().and_then(|stem| stem.to_str()).unwrap_or(path);
        let is_entry = matches!(stem, "__init__" | "index" | "mod");
        let module = if is_entry { paths::parent(path).rsplit('/').next().unwrap_or("") } else { stem };
        let imports = move |(test, source): &&(&str, String)| {
            *test != path
                && source.contains(module)
                && testmodel::imports(test, source, path)
                && testmodel::read(test, source).is_some_and(|file| !file.tests.is_empty())
        };
        sources.iter().filter(imports).map(|(test, _)| *test)
    }
}

impl debt::Knowledge for Knowledge<'_> {
    fn is_exempt(&self, path: &str) -> bool {
        let generated = self.generated.get_or_init(|| {
            let patterns = state::scan_rules(&self.project.state).map(|rules| rules.generated).unwrap_or_default();
            glob::set(&patterns, Case::Exact).unwrap_or_default()
        });
        let is_ours = || path == ".smtw.toml" || smtw_hosts::is_settings_file(&self.project.root.join(path));
        paths::is_outside(path)
            || policy::is_never_owed(path)
            || generated.is_match(path)
            || is_ours()
            || self.tree.ignores(self.project, path)
    }

    fn checks(&self, path: &str) -> Vec<Check> {
        self.catalogue.owed_by(path)
    }

    fn own_tests(&self, path: &str) -> Vec<String> {
        let find = || {
            let mut tests = self.named_tests(path);
            tests.extend(
                self.importing_tests(path)
                    .filter(|test| !tests.iter().any(|named| named == test))
                    .map(str::to_owned)
                    .collect::<Vec<_>>(),
            );
            tests
        };
        self.own_tests.borrow_mut().entry(path.to_owned()).or_insert_with(find).clone()
    }

    fn same_code(&self, path: &str, old: ContentId, new: ContentId) -> bool {
        let compare = || {
            self.text(path, old)
                .zip(self.text(path, new))
                .is_some_and(|(old, new)| testmodel::same_code(path, &old, &new))
        };
        *self.same_code.borrow_mut().entry((old, new)).or_insert_with(compare)
    }

    fn exists(&self, path: &str) -> bool {
        self.tree.id(path).is_some()
    }

    fn changed_since(&self, time: Micros) -> Vec<String> {
        recent::read(&self.project.state)
            .into_iter()
            .filter(|(path, at)| *at > time && !policy::is_generated(path))
            .map(|(path, _)| path)
            .collect()
    }
}
