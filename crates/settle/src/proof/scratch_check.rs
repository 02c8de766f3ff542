//! Showing that a scratch copy is a fair trial: the tests pass in it, and it is its files that they load.

use super::scratch::ScratchCopy;
use crate::output::telling_line;
use anyhow::Result;
use smtw_base::files;
use smtw_base::process::{Ending, Finished};
use smtw_base::text::few;
use smtw_project::Project;
use smtw_project::checks::{Run, Verdict};
use smtw_syntax::testmodel;
use std::collections::BTreeSet;
use std::time::Duration;

/// Languages that find modules through an installation, which may lead back to the real tree.
const INSTALLED: [&str; 9] = ["py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub fn passed(runs: &[Run], finished: &Finished) -> bool {
    finished.ending == Ending::Exited(0) && runs.iter().all(|run| run.verdict == Verdict::Passed)
}

/// Runs the command in the untouched copy, and says why if it does not pass. `slowest` is raised to its duration.
pub fn control(copy: &ScratchCopy, command: &str, timeout: Duration, slowest: &mut Duration) -> Result<Option<String>> {
    let (runs, finished) = copy.execute(command, timeout)?;
    *slowest = finished.took.max(*slowest);
    if passed(&runs, &finished) {
        return Ok(None);
    }
    let seen = if finished.ending == Ending::TimedOut { "timed out".into() } else { telling_line(&finished.output) };
    let needs = match few(copy.missing_files_named_in(&finished.output), 3) {
        named if named.is_empty() => "it may need a file that git ignores".into(),
        named => format!("it seems to need {named}, which git ignores"),
    };
    Ok(Some(format!("it does not pass in a scratch copy even with the change ({seen}), so {needs}")))
}

/// The candidates that one of the test files imports, and that could be loaded from somewhere else.
pub fn imported<'a>(project: &Project, tests: &[&str], candidates: impl Iterator<Item = &'a String>) -> Vec<String> {
    let read = |test: &&str| Some(((*test).to_owned(), files::read_text(&project.root.join(test)).ok()?));
    let sources: Vec<(String, String)> = tests.iter().filter_map(read).collect();
    let installed =
        candidates.filter(|path| path.rsplit_once('.').is_some_and(|(_, ending)| INSTALLED.contains(&ending)));
    let imported = installed.filter(|path| sources.iter().any(|(test, source)| testmodel::imports(test, source, path)));
    imported.cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Wrecks files that the tests import. If the tests pass all the same, they are reading the real tree.
pub fn leak(
    copy: &mut ScratchCopy,
    imported: &[String],
    commands: &[String],
    timeout: Duration,
) -> Result<Option<String>> {
    if imported.is_empty() {
        return Ok(None);
    }
    copy.reset()?;
    for path in imported {
        copy.write(path, b") this file must not load (\n")?;
    }
    for command in commands {
        let (runs, finished) = copy.execute(command, timeout)?;
        if !passed(&runs, &finished) {
            return Ok(None);
        }
    }
    Ok(Some(format!(
        "the tests do not load {} from the scratch copy: an editable install or a link still points at the real tree",
        few(imported, 3)
    )))
}
