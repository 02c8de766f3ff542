//! Whether a run is one of the check that a file owes, and which files it could see.

use super::catalogue::Kind;
use super::{Check, Run, RunKind, Strength};
use smtw_base::paths::{is_within, parent};
use smtw_syntax::runners::Language;

impl Run {
    /// Whether this run is one of `check`, for a change to the file at `path`. It need not have passed.
    pub fn serves(&self, check: &Check, path: &str) -> bool {
        let scope = &self.scope;
        if matches!(self.kind(), RunKind::Format | RunKind::Coverage) {
            return false;
        }
        if self.remote.is_some() || !scope.mounts.is_empty() && !scope.mounts.iter().any(|mount| is_within(path, mount))
        {
            return false;
        }
        if check.declared {
            return self.declared.as_ref().is_some_and(|credit| credit.is_for(check));
        }
        if self.declared.as_ref().is_some_and(|credit| !credit.is_total() || scope.language.is_none()) {
            return false;
        }
        let (language, strong_enough) = match (check.kind, self.strength) {
            (Kind::Suite(_), Strength::Build | Strength::Script) => return false,
            (Kind::Build(_), Strength::Script) => return self.reaches(path),
            (Kind::Build(language), Strength::Build) => (language, self.reaches(path)),
            (Kind::Suite(language) | Kind::Build(language), _) => (language, true),
        };
        // A file that only borrows the nearest check can borrow any other in the same folder.
        let borrows = Language::of(path) != language || language.is_none();
        let fits = borrows || scope.language.is_none() || scope.language == language;
        strong_enough && fits && scope.is_run_of(&check.dir, path)
    }

    /// Whether a change to this file could change the run's result.
    pub fn reaches(&self, path: &str) -> bool {
        if let Some(credit) = &self.declared {
            return credit.covers(path);
        }
        let (scope, language) = (&self.scope, Language::of(path));
        match self.strength {
            Strength::Script => return self.selectors.iter().any(|script| script == path),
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
}
