//! `settle --commit`: the feature, then the record of settling it.

use crate::change;
use crate::facts::PhaseFacts;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use smtw_base::text::one_line;
use smtw_base::{git, paths, redact};
use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;

#[derive(Debug, Default, Serialize)]
pub struct Commits {
    /// Each as `git log --oneline` shows it.
    pub made: Vec<String>,
    /// Uncommitted work from before the phase, which stays as it was.
    pub left_out: Vec<String>,
    /// New files of secrets, which only a `git add` of the person's own may put in a commit.
    pub secrets: Vec<String>,
    /// Changed files that only another repository can commit.
    pub in_submodules: Vec<String>,
}

impl Commits {
    pub fn feature(&mut self, facts: &PhaseFacts, unrelated: &[String]) -> Result<()> {
        let root = &facts.project.root;
        let is_inside_submodule = |path: &&String| {
            paths::upward(paths::parent(path)).any(|dir| !dir.is_empty() && root.join(dir).join(".git").exists())
        };
        let inside = facts.change.files.iter().map(|file| &file.path).filter(is_inside_submodule);
        self.in_submodules = inside.cloned().collect();
        let mut paths: Vec<String> = edited(facts)?.into_iter().filter(|path| !change::is_record(path)).collect();
        // A file that was changed in a commit and then put back is no part of the change, but differs from HEAD.
        paths.retain(|path| facts.change.file(path).is_some() || is_tracked(facts, path));
        for file in git::untracked(root)?.iter().filter_map(|path| facts.change.file(path)) {
            let is_secret = file.holds_secrets() && !unrelated.contains(&file.path);
            if is_secret { &mut self.secrets } else { &mut paths }.push(file.path.clone());
        }
        self.left_out = paths.extract_if(.., |path| unrelated.contains(path)).collect();
        self.commit(facts, &paths, &one_line(&redact::redact(&facts.draft.title), 200))
    }

    /// A rule such as `*.json` was not written for these files, so they go in all the same. A phase whose very draft
    /// git ignores is meant to stay out.
    pub fn record(&mut self, facts: &PhaseFacts) -> Result<()> {
        let phase = facts.phase;
        if phase.ignored_records().contains(&phase.draft_file()) {
            return Ok(());
        }
        let edited = edited(facts)?;
        let mut records = phase.records().to_vec();
        records.retain(|path| edited.contains(path) || !is_tracked(facts, path));
        self.commit(facts, &records, &format!("Settle {}", phase.name))
    }

    /// Commits these paths alone, leaving whatever else is staged.
    fn commit(&mut self, facts: &PhaseFacts, paths: &[String], message: &str) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let mut stage = as_the_person(facts, &["update-index", "--add", "--remove", "-z", "--stdin"]);
        stage.stdin(listing("", paths)?.into_file());
        succeed(stage, "update-index")?;

        // Git's switches for literal paths are handed down to the hooks, whose own patterns would then match nothing.
        let pathspecs = listing(":(literal)", paths)?;
        let mut commit = as_the_person(facts, &["commit", "--only", "--quiet", "-m", message, "--pathspec-file-nul"]);
        commit.arg("--pathspec-from-file").arg(pathspecs.path());
        succeed(commit, "commit")?;
        self.made.push(git::text(&facts.project.root, ["log", "-1", "--format=%h %s"])?);
        Ok(())
    }
}

/// Git with the person's settings and terminal, since a hook may ask a question and a signing key a passphrase.
fn as_the_person(facts: &PhaseFacts, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(&facts.project.root).stdout(std::io::stderr());
    command
}

fn succeed(mut command: Command, name: &str) -> Result<()> {
    let status = command.status().context("could not start git")?;
    ensure!(status.success(), "`git {name}` failed ({status}); what it printed is above");
    Ok(())
}

fn listing(prefix: &str, names: &[String]) -> Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new()?;
    for name in names {
        file.write_all(&[prefix.as_bytes(), paths::to_os(name).as_encoded_bytes(), b"\0"].concat())?;
    }
    file.rewind()?;
    Ok(file)
}

/// The tracked or staged files that differ from HEAD.
fn edited(facts: &PhaseFacts) -> Result<BTreeSet<String>> {
    let head = crate::base::head(facts.project).context("`--commit` needs a git repository")?;
    let arguments = ["diff", "--name-only", "-z", "--no-renames", "--relative", "--ignore-submodules", &head, "--"];
    Ok(git::list(&facts.project.root, arguments)?.into_iter().collect())
}

fn is_tracked(facts: &PhaseFacts, path: &str) -> bool {
    git::bytes(&facts.project.root, ["cat-file", "-e", &format!("HEAD:./{path}")]).is_ok()
}
