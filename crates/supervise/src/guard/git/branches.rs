//! Deleting or moving a branch loses the commits that nothing else holds.

use super::{Repository, query};
use crate::guard::dry_run::DryRun;
use crate::guard::losses::{Bytes, How};
use crate::guard::verdict::Row;
use anyhow::Result;
use smtw_base::git;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Word;
use std::collections::HashSet;
use std::path::Path;

/// The branches that a command deletes or points elsewhere, and the commit that it points them at.
pub fn replaced(git: &Git) -> (Vec<Word>, Option<&Word>) {
    let (options, operands) = (&git.options, &git.options.operands[..]);
    let named = |flags| options.value(flags).cloned().into_iter().collect();
    let is_forced = options.has("-f --force -D -M -C");
    match (&git.subcommand[..], operands) {
        ("branch", _) if !is_forced || options.has("-r --remotes") => (Vec::new(), None),
        ("branch", _) if options.has("-d -D --delete") => (operands.to_vec(), None),
        ("branch", [.., new]) if options.has("-m -M --move -c -C --copy") => (vec![new.clone()], None),
        ("branch", [name, ..]) => (vec![name.clone()], operands.get(1)),
        ("checkout", _) => (named("-B"), operands.first()),
        ("switch", _) => (named("-C --force-create"), operands.first()),
        ("worktree", _) => (named("-B"), operands.get(2)),
        ("update-ref", [name, ..]) => {
            let branch = name.text().strip_prefix("refs/heads/").map(Word::from);
            (branch.into_iter().collect(), operands.get(1).filter(|_| !options.has("-d")))
        }
        _ => (Vec::new(), None),
    }
}

impl DryRun<'_> {
    pub(super) fn replace_branches(&mut self, git: &Git, repository: &Repository) -> Result<()> {
        let (names, start) = replaced(git);
        let excluded = names.iter().map(|name| format!("--exclude={}", name.text()));
        let others = ["--branches", "--remotes", "--tags", "HEAD"].into_iter().chain(start.and_then(Word::known));
        let kept: Vec<String> = excluded.chain(others.map(String::from)).collect();
        for name in &names {
            match name.known() {
                Some(name) if self.git.kept_branches.iter().any(|(it, step)| it == name && self.files.holds(*step)) => {
                }
                Some(name) => self.lose_branch(name, &kept, &repository.status.top)?,
                None if git.subcommand == "branch" => self.note(Row::UnknownTarget, name.text().into()),
                // A new branch with a computed name is far likelier than an old one, and `reflog` has the old tip.
                None => {}
            }
        }
        Ok(())
    }

    fn lose_branch(&mut self, name: &str, kept: &[String], top: &Path) -> Result<()> {
        let list = |before: &[&str], after: &[&str]| {
            let args = ["rev-list", "--ignore-missing"].iter().chain(before).copied();
            git::text(top, args.chain(kept.iter().map(String::as_str)).chain(after.iter().copied()).chain(["--"]))
        };
        let (branch, held_in) = (format!("refs/heads/{name}"), format!("branch {name}"));
        let commits = list(&["--boundary", &branch, "--not"], &[])?;
        if commits.is_empty() {
            self.note(Row::Committed, held_in);
            return Ok(());
        }
        // The newest commit that it shares with the rest, so that what it merged in is not taken for its own.
        let base = commits.lines().find_map(|line| line.strip_prefix('-'));
        let blobs = query::changed_blobs(top, base, &branch)?;
        if blobs.is_empty() {
            self.note(Row::Person, held_in);
            return Ok(());
        }
        // A squash or a cherry-pick carries the content over without the commits.
        let since = base.map(|base| list(&["--objects", "--no-object-names"], &["--not", base])).transpose()?;
        let carried_over: HashSet<&str> = since.iter().flat_map(|objects| objects.lines()).collect();
        for blob in blobs.into_iter().filter(|blob| !carried_over.contains(&blob.name[..])) {
            self.lose_bytes(Bytes::Blob { path: blob.path, id: blob.id, held_in: held_in.clone() }, How::Dropped, top);
        }
        Ok(())
    }
}
