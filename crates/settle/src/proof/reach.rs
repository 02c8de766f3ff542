//! Which files no test can have run, told without running any.

use crate::facts::PhaseFacts;
use crate::words::words;
use smtw_base::paths;
use smtw_project::checks::Catalogue;
use smtw_syntax::testmodel;

/// Those of the files that no test imports and no command of the draft names, even through other files.
/// Where we cannot read a language's imports, any file may be reached.
pub fn unreached<'p>(facts: &PhaseFacts, files: impl IntoIterator<Item = &'p String>) -> Vec<String> {
    let paths: Vec<&str> = facts.change.paths.iter().map(String::as_str).collect();
    let catalogue = Catalogue::new(facts.project, &paths);
    let is_named = |path: &str| {
        facts.draft.commands().any(|command| command.contains(path) || words(command).contains(&paths::stem(path)))
    };
    let is_reached = |path: &str| {
        testmodel::language_of(path).is_none()
            || is_named(path)
            || catalogue.has_own_test(path, &|_| true)
            || catalogue.is_reached_by(path, &|_| true)
            || catalogue.dependents(path).iter().any(|user| is_named(user) || crate::change::is_test_material(user))
    };
    files.into_iter().filter(|path| !is_reached(path)).cloned().collect()
}
