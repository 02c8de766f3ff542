//! `settle --commit`: the feature, then the record of settling it.

use super::scope;
use crate::phases::case::Case;
use crate::phases::change::ChangedFile;
use crate::phases::progress::Progress;
use crate::phases::proof::Binding;
use crate::testmodel;
use crate::util::process::{self, Ending, Options};
use crate::util::text::one_line;
use crate::util::{files, git};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Debug, Default, Serialize)]
pub struct Commits {
    /// Each as `git log --oneline` shows it.
    pub made: Vec<String>,
    /// Uncommitted work from before the phase, which stays as it was.
    pub left_out: Vec<String>,
}

impl Commits {
    pub fn feature(&mut self, case: &Case, progress: &Progress, bindings: &[Binding]) -> Result<()> {
        let tests: BTreeSet<&str> =
            bindings.iter().flat_map(|binding| &binding.tests).map(|test| test.file.as_str()).collect();
        let is_imported = |path: &str| {
            let imports = |test: &&str| {
                files::read_text(&case.project.root.join(test))
                    .is_ok_and(|source| testmodel::imports(test, &source, path))
            };
            tests.iter().any(imports)
        };
        let is_old = |file: &ChangedFile| scope::was_already_changed(progress, file);
        // If nothing has changed since approval, the work came first and the draft after it.
        let began_after_approval = !case.change.files.iter().all(is_old);
        let is_unrelated = |file: &&ChangedFile| {
            began_after_approval
                && is_old(file)
                && !tests.contains(file.path.as_str())
                && !scope::is_declared(&case.draft, &file.path)
                && !is_imported(&file.path)
        };
        let (left_out, feature): (Vec<_>, Vec<_>) = case.change.files.iter().partition(is_unrelated);
        self.left_out = left_out.iter().map(|file| file.path.clone()).collect();
        // A file that was changed in a commit and then put back is no part of the change, but differs from HEAD.
        let mut paths = uncommitted(case)?;
        paths.retain(|path| {
            feature.iter().any(|file| file.path == *path)
                || !self.left_out.contains(path) && !crate::phases::change::is_record(path) && is_tracked(case, path)
        });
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
    let head = crate::phases::change::head(case.project).context("`--commit` needs a git repository")?;
    let mut paths = git::list(
        root,
        ["diff", "--name-only", "-z", "--no-renames", "--relative", "--ignore-submodules", &head, "--"],
    )?;
    paths.extend(git::list(root, ["ls-files", "-z", "--others", "--exclude-standard"])?);
    Ok(paths)
}

fn is_tracked(case: &Case, path: &str) -> bool {
    git::bytes(&case.project.root, ["cat-file", "-e", &format!("HEAD:./{path}")]).is_ok()
}
