//! `git clean`, under the ignore rules as they will stand by then.

use super::pathspec::Pathspecs;
use super::{Repository, query};
use crate::guard::dry_run::DryRun;
use crate::guard::overlay::{Node, small_text};
use anyhow::{Context, Result, ensure};
use smtw_base::{files, git, paths};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{self, Word};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn is_ignore_file(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with(".git/info/exclude")
}

impl DryRun<'_> {
    /// Notes what the line makes of a file, if it holds ignore rules. `None` is a text that cannot be worked out.
    pub fn change_ignore_rules(&mut self, path: &Path, new: impl FnOnce(&Self) -> Option<String>) {
        if is_ignore_file(path) {
            let new = new(self).unwrap_or_default();
            self.git.ignore_files.insert(path.to_owned(), new);
        }
    }

    /// The text of an ignore file as it will stand.
    pub fn ignore_rules(&self, path: &Path) -> String {
        self.git.ignore_files.get(path).cloned().or_else(|| small_text(path)).unwrap_or_default()
    }

    /// Asks git what it would remove, and adds what the line will have made untracked by then.
    pub(super) fn clean(&mut self, git: &Git, repository: &Repository) -> Result<()> {
        let (options, cwd) = (&git.options, &repository.cwd);
        let settings = git.settings.iter().flat_map(|setting| ["-c", setting]);
        let requirement = || query::found(cwd, settings.chain(["config", "--bool", "clean.requireForce"]));
        if !options.has("-f --force -i --interactive") && requirement()?.as_deref() != Some("false") {
            return Ok(());
        }
        let mut paths = would_remove(git, cwd, None)?;
        paths.extend(self.no_longer_ignored(git, repository)?);

        let files =
            if options.operands.is_empty() { Pathspecs::under(cwd) } else { repository.select(&options.operands) };
        let (states, top) = (self.states(repository), &repository.status.top);
        let is_untracked_now = |path: &Path| repository.status.changed.get(path).is_some_and(|state| !state.in_index);
        let will_be_untracked: BTreeSet<&PathBuf> =
            states.iter().filter(|(_, state)| !state.in_index).map(|(path, _)| path).collect();
        let all = states.iter().map(|(path, _)| path);
        let staged_by_then: Vec<&PathBuf> =
            all.filter(|path| is_untracked_now(path) && !will_be_untracked.contains(path)).collect();
        let enters_folders = options.has("-d") || !options.operands.is_empty();
        for path in will_be_untracked.into_iter().filter(|path| files.select(path)) {
            let came_from_elsewhere =
                |node: &Node| node.is_precious() && !matches!(node, Node::Disk { path: origin, .. } if origin == path);
            let is_new = self.files.at(path).iter().any(came_from_elsewhere) || !is_untracked_now(path);
            let is_entered =
                |folder: &Path| folder == cwd || repository.status.tracks_under(folder) || !self.git.index.is_empty();
            if is_new
                && (enters_folders || path.parent().is_some_and(is_entered))
                && (options.has("-x") || options.has("-X") == query::ignores(top, path)?)
            {
                paths.insert(path.clone());
            }
        }
        while let Some(path) = paths.pop_first() {
            match staged_by_then.iter().find(|staged| staged.starts_with(&path)) {
                None => _ = self.remove(&path, true),
                Some(_) => paths.extend(self.files.list(&path).into_iter().map(|(child, _)| child)),
            }
        }
        Ok(())
    }

    /// What git keeps today because of a rule that the line takes away, or with `-X` removes because of a new one.
    fn no_longer_ignored(&self, git: &Git, repository: &Repository) -> Result<Vec<PathBuf>> {
        let (top, mut all) = (&repository.status.top, Vec::new());
        for (file, new) in self.git.ignore_files.iter().filter(|(file, _)| file.starts_with(top)) {
            let old = small_text(file).unwrap_or_default();
            let missing_from = |text: &str, rule: &str| is_rule(rule) && text.lines().all(|line| line != rule);
            let mut added = new.lines().filter(|rule| missing_from(&old, rule));
            if git.options.has("-X") {
                let more: Vec<&str> = added.collect();
                all.extend(would_remove(git, &repository.cwd, Some(("-X", &more)))?);
            } else if old.lines().any(|rule| missing_from(new, rule)) || added.any(|rule| rule.starts_with('!')) {
                let folder = file.parent().filter(|_| file.ends_with(".gitignore")).unwrap_or(top);
                let others = [top.join(".git/info/exclude"), top.join(".gitignore")];
                let others = others.iter().filter(|other| !self.git.ignore_files.contains_key(*other));
                let text: String = others.filter_map(|other| small_text(other)).map(|text| text + "\n").collect();
                let rules: Vec<&str> = text.lines().chain(new.lines()).filter(|rule| is_rule(rule)).collect();
                let exposed = would_remove(git, &repository.cwd, Some(("-x", &rules)))?;
                // A folder such as our own carries the rule that hides it.
                let hides_itself =
                    |path: &Path| small_text(&path.join(".gitignore")).is_some_and(|it| it.contains("*\n"));
                all.extend(exposed.into_iter().filter(|path| path.starts_with(folder) && !hides_itself(path)));
            }
        }
        Ok(all)
    }
}

fn is_rule(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with('#')
}

/// `other_rules`: one of `-x` and `-X`, and the patterns to go with it.
fn would_remove(git: &Git, cwd: &Path, other_rules: Option<(&str, &[&str])>) -> Result<BTreeSet<PathBuf>> {
    let options = &git.options;
    let mut args = vec!["clean", "-n"];
    args.extend(["-d", "-x", "-X"].into_iter().filter(|flag| options.has(flag)));
    args.extend(std::iter::repeat_n("-f", options.count("-f --force")));
    args.extend(other_rules.map(|(flag, _)| flag));
    let patterns = other_rules.iter().flat_map(|(_, patterns)| patterns.iter().copied());
    args.extend(patterns.chain(options.values("-e --exclude").filter_map(Word::known)).flat_map(|it| ["-e", it]));
    args.push("--");
    args.extend(options.operands.iter().map(Word::known).collect::<Option<Vec<_>>>().unwrap_or_default());
    let output = git::command(cwd).args(args).env("LC_ALL", "C").output().context("could not start git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    let unquoted = |name: &str| match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(name) => shell::unescape(name),
        None => name.into(),
    };
    let listing = paths::of_bytes(&output.stdout);
    let names = listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).map(unquoted);
    Ok(names.map(|name| files::normalize(&paths::on_disk(cwd, &name))).collect())
}
