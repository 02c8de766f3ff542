//! The facts about a project that the gates ask for, looked up when they do.

use smtw_base::clock::Micros;
use smtw_base::glob::{self, Case};
use smtw_base::{files, paths};
use smtw_gates::debt::{self, Debt, Owed, Why};
use smtw_project::checks::{Catalogue, Check, Run, Selection, Sight, Strength, Verdict};
use smtw_project::ledger::{Evidence, Work};
use smtw_project::policy::{self, Tier, Touched};
use smtw_project::tree::{ContentId, Objects, Tree, copies, recent};
use smtw_project::{Project, state};
use smtw_syntax::testmodel;
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

/// With more tests of its own than this, a block asks for the whole check.
const MOST_TESTS_NAMED: usize = 4;

pub struct ProjectFacts<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub objects: Objects,
    pub catalogue: Catalogue<'a>,
    generated: OnceCell<glob::GlobSet>,
    same_code: RefCell<HashMap<(String, ContentId, ContentId), bool>>,
    survives: RefCell<HashMap<[ContentId; 3], bool>>,
}

/// How much a pass says of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PassStrength {
    OwnTests,
    Reached,
    RanItself,
    NotReached,
    Built,
}

impl PassStrength {
    pub fn describe(self) -> &'static str {
        match self {
            Self::OwnTests => "its own tests ran",
            Self::Reached => "a test that ran reaches it",
            Self::RanItself => "it was run, and did not fail",
            Self::NotReached => "the run passed, but no test is known to reach it",
            Self::Built => "it was built or checked, and no test ran",
        }
    }
}

impl<'a> ProjectFacts<'a> {
    /// `paths` is `tree.paths()`.
    pub fn new(project: &'a Project, tree: &'a Tree, paths: &'a [&'a str]) -> Self {
        Self {
            project,
            tree,
            objects: Objects::new(&project.root),
            catalogue: Catalogue::new(project, paths),
            generated: OnceCell::new(),
            same_code: RefCell::default(),
            survives: RefCell::default(),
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
        let changed = work.changed().filter(|(path, _)| !debt::DebtFacts::is_exempt(self, path));
        let touched = changed.map(|(path, file)| {
            let [old, new] = [file.baseline(), file.now()].map(|id| self.text(path, id).unwrap_or_default());
            Touched { path: path.to_owned(), lines: debt::changed_lines(&old, &new) }
        });
        policy::tier(&self.project.config, &touched.collect::<Vec<_>>())
    }

    /// The narrowest line that would clear this debt, spelt as the session spells it. `None` for a script.
    pub fn command(&self, owed: &Owed, work: &Work) -> Option<String> {
        let subjects: Vec<&str> = owed.subjects.iter().map(String::as_str).collect();
        let serves = |run: &&Evidence| subjects.iter().take(1).any(|path| run.ran.run.serves(&owed.check, path));
        let runs = || work.runs.iter().rev().filter(serves);
        let selection = match &owed.why {
            _ if !owed.check.can_be_run() => return None,
            // Only the command that failed is sure to run again what its output did not name.
            Why::NoPass(red) | Why::NotRerun(red) if red.is_red() && red.ran.run.strength == Strength::TestScript => {
                let again = owed.check.spelt_like(self.project, &red.ran.run).unwrap_or_else(|| owed.check.clone());
                return Some(again.command(self.project, &Selection::default()));
            }
            Why::NoPass(_) | Why::NotRerun(_) | Why::Merged => Selection::default(),
            _ if owed.check.declared || runs().any(|run| run.is_red() && run.position > work.all_finished) => {
                Selection::default()
            }
            _ => Selection { files: self.few_own_tests(&subjects, &owed.check), ..Selection::default() },
        };
        let needs_flags = self.catalogue.loading(&owed.check, &subjects);
        let reported = runs().filter(|run| matches!(run.ran.run.verdict, Verdict::Passed | Verdict::Failed));
        let mut usable = reported.filter(|run| needs_flags == owed.check && !run.ran.borrowed);
        let check = usable.find_map(|run| owed.check.spelt_like(self.project, &run.ran.run)).unwrap_or(needs_flags);
        Some(check.command(self.project, &selection))
    }

    /// The tests named after the files, if each has some, they are few, and all belong to the check. Otherwise none.
    fn few_own_tests(&self, files: &[&str], check: &Check) -> Vec<String> {
        let named = |path: &&str| Some(self.catalogue.tests_named_after(path)).filter(|tests| !tests.is_empty());
        let each: Option<Vec<Vec<String>>> = files.iter().take(2 * MOST_TESTS_NAMED).map(named).collect();
        let mut tests = each.filter(|each| each.len() == files.len()).unwrap_or_default().concat();
        tests.sort();
        tests.dedup();
        let is_part = |test: &String| {
            self.catalogue.owed_by(test).contains(check) && self.catalogue.loading(check, &[test]) == *check
        };
        if tests.len() <= MOST_TESTS_NAMED && tests.iter().all(is_part) { tests } else { Vec::new() }
    }

    pub fn strength(&self, path: &str, run: &Run) -> PassStrength {
        let ran = |test: &str| run.ran_file(test) && self.catalogue.is_loaded_by(run, test);
        match run.strength {
            Strength::Script => PassStrength::RanItself,
            Strength::Build => PassStrength::Built,
            _ if self.catalogue.has_own_test(path, &ran) => PassStrength::OwnTests,
            _ if self.catalogue.is_reached_by(path, &ran) => PassStrength::Reached,
            _ => PassStrength::NotReached,
        }
    }
}

/// Whether `now` still holds a line that the edit added or, if it only took lines out, still lacks one of those.
fn holds_the_edit(before: &str, after: &str, now: &str) -> bool {
    // A formatter may have changed the spacing and the quotes, and broken the lines elsewhere.
    let squeeze =
        |text: &str| -> String { text.chars().filter(|c| !c.is_whitespace() && !"'\",;".contains(*c)).collect() };
    let [before, after] = [before, after].map(|text| text.lines().map(squeeze).collect::<Vec<_>>());
    let only_in = |lines: &[String], other: &[String]| -> Vec<String> {
        let other: HashSet<&String> = other.iter().collect();
        lines.iter().filter(|line| !other.contains(line) && line.contains(char::is_alphanumeric)).cloned().collect()
    };
    let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
    let (was, is) = (before.concat(), squeeze(now));
    let count = |text: &str, line: &String| text.matches(line.as_str()).count();
    if added.is_empty() {
        return removed.is_empty() || removed.iter().any(|line| count(&is, line) < count(&was, line));
    }
    let lines: HashSet<String> = now.lines().map(squeeze).collect();
    added.iter().any(|line| lines.contains(line) || count(&is, line) > count(&was, line))
}

impl debt::DebtFacts for ProjectFacts<'_> {
    fn is_exempt(&self, path: &str) -> bool {
        let generated = self.generated.get_or_init(|| {
            let patterns = state::scan_rules(&self.project.state).generated;
            glob::set(&patterns, Case::Exact).unwrap_or_default()
        });
        let is_ours =
            || paths::name(path) == ".smtw.toml" || smtw_hosts::is_settings_file(&self.project.root.join(path));
        paths::is_outside(path)
            || policy::is_never_owed(path)
            || generated.is_match(path)
            || is_ours()
            || self.tree.ignores(self.project, path)
    }

    fn sight(&self, path: &str, last: ContentId) -> Sight {
        if let Some(text) = self.tree.id(path).is_none().then(|| self.text(path, last)).flatten() {
            self.catalogue.remember(path, text);
        }
        self.catalogue.sight(path)
    }

    fn serves(&self, run: &Run, check: &Check, path: &str) -> bool {
        self.catalogue.is_served_by(run, check, path)
    }

    fn sees(&self, run: &Run, path: &str, sight: &Sight) -> bool {
        self.catalogue.is_seen_by(run, path, sight)
    }

    fn loads(&self, run: &Run, path: &str) -> bool {
        self.catalogue.is_loaded_by(run, path)
    }

    fn own_tests(&self, path: &str) -> Vec<String> {
        self.catalogue.own_tests(path)
    }

    fn has_own_test(&self, path: &str, wanted: &dyn Fn(&str) -> bool) -> bool {
        self.catalogue.has_own_test(path, wanted)
    }

    fn same_code(&self, path: &str, old: ContentId, new: ContentId) -> bool {
        let compare = || {
            let texts = self.text(path, old).and_then(|old| Some((old, self.text(path, new)?)));
            texts.is_some_and(|(old, new)| self.catalogue.is_same_to_its_checks(path, &old, &new))
        };
        *self.same_code.borrow_mut().entry((path.to_owned(), old, new)).or_insert_with(compare)
    }

    fn survives(&self, path: &str, before: ContentId, after: ContentId, now: ContentId) -> bool {
        if now == after || now == before || !now.exists() || !after.exists() {
            return now == after;
        }
        let compare = || {
            let text = |id: ContentId| if id.exists() { self.text(path, id) } else { Some(String::new()) };
            let [Some(before), Some(after), Some(now)] = [before, after, now].map(text) else { return true };
            holds_the_edit(&before, &after, &now)
        };
        *self.survives.borrow_mut().entry([before, after, now]).or_insert_with(compare)
    }

    fn users_of_removed(&self, path: &str, old: ContentId, new: ContentId) -> Vec<String> {
        let Some(old) = self.catalogue.may_be_shared(path).then(|| self.text(path, old)).flatten() else {
            return Vec::new();
        };
        let new = if new.exists() { self.text(path, new) } else { Some(String::new()) };
        new.map_or_else(Vec::new, |new| self.catalogue.users_of_removed(path, &old, &new))
    }

    fn can_affect(&self, changed: &str, file: &str) -> bool {
        self.catalogue.can_affect(changed, file)
    }

    fn has_syntax_error(&self, path: &str, content: ContentId) -> bool {
        self.text(path, content).is_some_and(|text| testmodel::has_syntax_error(path, &text))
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
