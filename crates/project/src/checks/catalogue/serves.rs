//! What a run is to a file: whether it is a run of the file's check, and whether the file could change its result.

use super::sight::is_compiled;
use super::{Catalogue, Check, Kind, Role, Sight};
use crate::checks::{Run, RunKind, Strength};
use smtw_base::paths::{self, is_within, parent};
use smtw_base::test_files::is_test_file;
use smtw_syntax::runners::Language;

impl Run {
    /// Whether this run is one of `check`, for a change to the file at `path`. It need not have passed.
    pub fn serves(&self, check: &Check, path: &str) -> bool {
        let scope = &self.scope;
        let is_mounted = scope.mounts.is_empty() || scope.mounts.iter().any(|mount| is_within(path, mount));
        if self.remote.is_some() || !is_mounted || matches!(self.kind(), RunKind::Format | RunKind::Coverage) {
            return false;
        }
        if check.declared {
            return self.declared.as_ref().is_some_and(|credit| credit.is_for(check));
        }
        if self.declared.as_ref().is_some_and(|credit| !credit.is_total() || scope.language.is_none()) {
            return false;
        }
        let language = check.language();
        let strong_enough = match (check.kind, self.strength) {
            (Kind::Suite(_), Strength::Build | Strength::Script) => return false,
            (Kind::Script, _) | (_, Strength::Script) => return self.names(path),
            // The linters of a compiled language compile it first.
            (Kind::Build(_), Strength::Build) if self.kind() == RunKind::Lint => {
                language.is_some_and(is_compiled) && self.reaches(path)
            }
            (_, Strength::Build) => self.reaches(path) && !self.builds_only_assets(),
            _ => true,
        };
        // A file that only borrows the nearest check can borrow any other in the same folder.
        let borrows = Language::of(path) != language || language.is_none();
        let fits = borrows || scope.language.is_none() || scope.language == language;
        let compiles_it = !check.is_suite() && language.is_some_and(is_compiled) && scope.uses.contains(&check.dir);
        strong_enough && fits && (compiles_it || scope.is_run_of(&check.dir, path))
    }

    /// Whether the file lies in what the run loaded.
    pub fn reaches(&self, path: &str) -> bool {
        if let Some(credit) = &self.declared {
            return credit.covers(path);
        }
        let scope = &self.scope;
        let language = Language::of(path);
        match self.strength {
            Strength::Script => return self.names(path),
            Strength::Build if !scope.includes_file(path) => return false,
            _ => {}
        }
        // Any language may have an extension in C.
        if language.zip(scope.language).is_some_and(|(file, run)| file != run && file != Language::C) {
            return false;
        }
        let configures =
            |folder: &str| language.is_some() && Language::of_source(path).is_none() && is_within(folder, parent(path));
        let beside_launch = scope.launched_in.as_deref() == Some(parent(path));
        beside_launch
            || scope.packages.iter().chain(&scope.uses).any(|folder| is_within(path, folder) || configures(folder))
    }

    /// Whether a change to this file could change the run's result.
    pub fn sees(&self, path: &str, sight: &Sight) -> bool {
        let is_ours = |language: Option<Language>| self.scope.language.is_none_or(|own| language == Some(own));
        match sight.role {
            _ if self.declared.is_some() => self.reaches(path),
            _ if sight.checks.is_empty() => self.stands_in_for_a_check(path, sight.role),
            Role::Data => self.reaches(path) && sight.checks.iter().any(|check| is_ours(check.language())),
            _ => self.reaches(path) || sight.checks.iter().any(|check| !check.declared && self.serves(check, path)),
        }
    }

    /// Whether it says something of a file for which no check was detected.
    pub fn stands_in_for_a_check(&self, path: &str, role: Role) -> bool {
        let runs_code = self.strength != Strength::Build;
        let mentions = |words: &[&str]| words.iter().any(|word| self.command.contains(word));
        self.remote.is_none()
            && !matches!(self.kind(), RunKind::Format | RunKind::Coverage)
            && match role {
                Role::Script => runs_code && self.names(path),
                Role::EndToEnd => {
                    let is_driver = mentions(&["playwright", "cypress", "wdio", "e2e", "pytest"])
                        || self.tests.iter().any(|test| test.file.as_deref() == Some(path));
                    runs_code && is_driver && self.reaches(path) && (!is_test_file(path) || self.ran_file(path))
                }
                Role::Unseen => {
                    paths::extension(path) == "tf" && mentions(&["terraform", "tofu"]) && self.reaches(path)
                }
                Role::Source | Role::Settings | Role::Data => {
                    self.reaches(path) && self.scope.language.is_none_or(|own| Language::of(path) == Some(own))
                }
            }
    }

    /// One step of a build, such as `build:css`, that takes in no source.
    fn builds_only_assets(&self) -> bool {
        let steps =
            self.as_typed().1.split(' ').filter_map(|word| word.strip_prefix("build")?.strip_prefix([':', '-']));
        steps.into_iter().any(words! {css sass scss styles style tailwind docs html images icons fonts assets sitemap})
    }

    fn names(&self, path: &str) -> bool {
        self.selectors.iter().any(|selector| selector == path)
    }

    /// Whether the two can be runs of one suite. Those of different languages cannot.
    pub fn is_of_the_same_suite(&self, other: &Self) -> bool {
        self.scope.language.zip(other.scope.language).is_none_or(|(own, its)| own == its)
    }

    /// The check that running this again would be.
    pub fn as_check(&self) -> Check {
        let language = self.scope.language;
        let kind = match self.strength {
            Strength::Script => Kind::Script,
            Strength::Build if self.kind() == RunKind::Lint => Kind::Lint(language),
            Strength::Build => Kind::Build(language),
            _ => Kind::Suite(language),
        };
        let (dir, run) = self.as_typed();
        Check { name: run.to_owned(), run: run.to_owned(), dir: dir.to_owned(), declared: false, kind }
    }
}

impl Catalogue<'_> {
    /// [`Run::sees`], less what its features left out and the nested packages that it neither checks nor imports.
    pub fn is_seen_by(&self, run: &Run, path: &str, sight: &Sight) -> bool {
        let is_apart = |check: &Check| {
            let mut loaded = run.scope.packages.iter().chain(&run.scope.uses);
            let is_nested = loaded.all(|package| !is_within(package, &check.dir));
            let is_imported = || self.dependents(path).iter().any(|user| !is_within(user, &check.dir));
            !check.declared && is_nested && !self.is_served_by(run, check, path) && !is_imported()
        };
        run.sees(path, sight)
            && self.is_loaded_by(run, path)
            && (run.declared.is_some() || run.strength == Strength::Script || !sight.checks.iter().any(is_apart))
    }

    /// [`Run::serves`], by the tests that ran: a package's tests may lie outside it, and a run around it may have none.
    pub fn is_served_by(&self, run: &Run, check: &Check, path: &str) -> bool {
        let is_neighbour = || {
            let is_suite = matches!(run.strength, Strength::Tests | Strength::TestScript);
            let mut loaded = run.scope.packages.iter().chain(&run.scope.uses);
            let language = check.language().filter(|&language| !is_compiled(language));
            language.is_some_and(|language| {
                is_suite
                    && !check.is_suite()
                    && !loaded.any(|package| *package == check.dir)
                    && !self.tests_of_package(&check.dir, language).iter().any(|test| run.ran_file(test))
            })
        };
        let tests_it_from_outside = || {
            let ran = |test: &str| run.ran_file(test);
            let is_plain = run.strength == Strength::Tests && run.declared.is_none() && run.remote.is_none();
            let language = run.scope.language.filter(|&language| Language::of_source(path) == Some(language));
            language.filter(|_| is_plain && !check.declared && run.scope.mounts.is_empty()).is_some_and(|language| {
                let from_outside = |test: &&str| !is_within(test, &check.dir) && ran(test);
                !check.dir.is_empty()
                    && run.reaches(path)
                    && self.tests_of_package(&check.dir, language).iter().any(from_outside)
                    && (self.has_own_test(path, &ran) || !self.has_own_test(path, &|_| true))
            })
        };
        if run.serves(check, path) { !is_neighbour() } else { tests_it_from_outside() }
    }
}
