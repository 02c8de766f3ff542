//! `settle --commit`: the feature, then the record of settling it.

use crate::case::Case;
use crate::change;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use smtw_base::git;
use smtw_base::process::{self, Ending, Options};
use smtw_base::text::one_line;

#[derive(Debug, Default, Serialize)]
pub struct Commits {
    /// Each as `git log --oneline` shows it.
    pub made: Vec<String>,
    /// Uncommitted work from before the phase, which stays as it was.
    pub left_out: Vec<String>,
}

impl Commits {
    pub fn feature(&mut self, case: &Case, unrelated: &[String]) -> Result<()> {
        let mut paths = uncommitted(case)?;
        self.left_out = paths.iter().filter(|path| unrelated.contains(path)).cloned().collect();
        // A file that was changed in a commit and then put back is no part of the change, but differs from HEAD.
        let was_judged =
            |path: &str| case.change.file(path).is_some() || !change::is_record(path) && is_tracked(case, path);
        paths.retain(|path| !unrelated.contains(path) && was_judged(path));
        self.commit(case, &paths, &one_line(&case.draft.title, 200))
    }

    pub fn record(&mut self, case: &Case) -> Result<()> {
        let phase = case.phase;
        let records = [phase.draft_file(), phase.progress_file(), phase.summary_file("json"), phase.summary_file("md")];
        let mut paths = uncommitted(case)?;
        paths.retain(|path| records.contains(path));
        ensure!(!paths.is_empty(), "git ignores {}", phase.folder);
        self.commit(case, &paths, &format!("Settle {}", phase.name))
    }

    /// Commits these paths alone, leaving whatever else is staged.
    fn commit(&mut self, case: &Case, paths: &[String], message: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let run = |arguments: &[&str]| -> Result<()> {
            let mut command = git::command(&case.project.root);
            command.env("GIT_LITERAL_PATHSPECS", "1").args(arguments);
            let options = Options {
                timeout: Some(case.project.config.settle.timeout()),
                stdin: Some((paths.join("\0") + "\0").into()),
                ..Options::default()
            };
            let finished = process::run(command, &options).context("could not start git")?;
            ensure!(
                finished.ending == Ending::Exited(0),
                "`git {}` failed: {}",
                arguments[0],
                one_line(&finished.output, 600)
            );
            Ok(())
        };
        run(&["update-index", "--add", "--remove", "-z", "--stdin"])?;
        run(&["commit", "--only", "--quiet", "-m", message, "--pathspec-from-file=-", "--pathspec-file-nul"])?;
        self.made.push(git::text(&case.project.root, ["log", "-1", "--format=%h %s"])?);
        Ok(())
    }
}

fn uncommitted(case: &Case) -> Result<Vec<String>> {
    let root = &case.project.root;
    let head = change::head(case.project).context("`--commit` needs a git repository")?;
    let mut paths = git::list(
        root,
        ["diff", "--name-only", "-z", "--no-renames", "--relative", "--ignore-submodules", &head, "--"],
    )?;
    paths.extend(git::untracked(root)?);
    Ok(paths)
}

fn is_tracked(case: &Case, path: &str) -> bool {
    git::bytes(&case.project.root, ["cat-file", "-e", &format!("HEAD:./{path}")]).is_ok()
}
