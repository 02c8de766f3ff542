//! The git commands that reach into submodules.

use super::discards::Source;
use super::pathspec::Pathspecs;
use super::{Repository, query};
use crate::guard::dry_run::DryRun;
use crate::guard::losses::How;
use anyhow::Result;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Step, Word, listed};
use std::path::PathBuf;

pub fn may_destroy(git: &Git) -> bool {
    let verb = git.options.operand(0);
    verb == "foreach" || listed("update deinit", verb) && git.options.has("-f --force")
}

impl DryRun<'_> {
    pub(super) fn submodule(&mut self, git: &Git, step: &Step, repository: &Repository) -> Result<()> {
        let (verb, is_recursive) = (git.options.operand(0), git.options.has("--recursive"));
        if verb == "foreach" {
            let after_verb = step.args().iter().skip_while(|arg| arg.text() != verb).skip(1);
            let words: Vec<&str> = after_verb.map(Word::text).skip_while(|arg| arg.starts_with('-')).collect();
            for top in self.checked_out(repository, &repository.select(&[]), is_recursive)? {
                self.follow_started(step, &words.join(" "), &top);
            }
            return Ok(());
        }
        let chosen = repository.select(&git.options.operands[1..]);
        if verb == "update" {
            return self.reset_submodules(repository, &chosen, is_recursive);
        }
        for top in self.checked_out(repository, &chosen, false)? {
            self.lose(&top, How::InSubmodule, &top);
        }
        Ok(())
    }

    /// For a command that discards changes, and does so in submodules too if an option or the config says so.
    pub(super) fn recurse(&mut self, git: &Git, repository: &Repository, files: &Pathspecs) -> Result<()> {
        if repository.status.submodules.is_empty() || git.options.has("--no-recurse-submodules") {
            return Ok(());
        }
        let settings = git.settings.iter().flat_map(|setting| ["-c", setting]);
        let configured = || query::found(&repository.cwd, settings.chain(["config", "--bool", "submodule.recurse"]));
        if git.options.has("--recurse-submodules") || configured()?.as_deref() == Some("true") {
            self.reset_submodules(repository, files, true)?;
        }
        Ok(())
    }

    fn reset_submodules(&mut self, repository: &Repository, chosen: &Pathspecs, is_recursive: bool) -> Result<()> {
        let start = self.losses.len();
        for top in self.checked_out(repository, chosen, is_recursive)? {
            let inner = self.repository_at(top.clone(), &top)?;
            self.discard(&inner, &inner.select(&[]), Source::everything())?;
        }
        self.losses[start..].iter_mut().for_each(|loss| loss.how = How::InSubmodule);
        Ok(())
    }

    fn checked_out(&mut self, repository: &Repository, chosen: &Pathspecs, is_recursive: bool) -> Result<Vec<PathBuf>> {
        let mut all = Vec::new();
        for top in repository.status.submodules.iter().filter(|top| chosen.select(top) && top.join(".git").exists()) {
            all.push(top.clone());
            if is_recursive {
                let inner = self.repository_at(top.clone(), top)?;
                all.extend(self.checked_out(&inner, &inner.select(&[]), true)?);
            }
        }
        Ok(all)
    }
}
