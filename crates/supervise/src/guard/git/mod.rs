//! Rehearsing git's commands.

mod branches;
mod discards;
mod index;
mod pathspec;
mod stash;
mod status;

pub use status::{Standing, Status, ignores_contents};

use super::fault::Kind;
use super::places;
use super::rehearsal::Rehearsal;
use discards::Source;
use index::IndexChange;
use pathspec::Pathspecs;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Step, Word, listed};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

/// What the line has done so far to git's own state.
#[derive(Default)]
pub struct State {
    statuses: HashMap<PathBuf, Option<Rc<Status>>>,
    index: Vec<index::Noted>,
    stashes: stash::Stashes,
    /// Branches that a step merged or pushed, with that step.
    kept_branches: Vec<(String, usize)>,
    /// The paths of the latest `git diff`, in case it is applied in reverse.
    last_diff: Option<Vec<Word>>,
}

struct Repository {
    cwd: PathBuf,
    status: Rc<Status>,
}

impl Repository {
    fn select(&self, words: &[Word]) -> Pathspecs {
        Pathspecs::new(words, &self.cwd, &self.status.top)
    }
}

/// Whether the command is one that can destroy work, whatever the files hold.
pub fn may_destroy(git: &Git) -> bool {
    let (options, verb) = (&git.options, git.options.operand(0));
    !git.is_dry()
        && match &git.subcommand[..] {
            "reset" => options.has("--hard --merge"),
            "checkout" => {
                let is_unknown = options.operands.iter().any(|word| word.known().is_none());
                options.has("-f --force -p --patch --pathspec-from-file")
                    || is_unknown
                    || !git.checkout_operands().1.is_empty()
            }
            "switch" => options.has("-f --force --discard-changes"),
            "restore" => git.restores_files(),
            "rm" => !options.has("--cached"),
            "clean" | "mv" => true,
            "stash" => listed("drop clear", verb) || options.has("-u --include-untracked -a --all"),
            "worktree" => verb == "remove",
            "merge" | "rebase" | "cherry-pick" | "revert" | "am" => options.has("--abort --skip"),
            "branch" => options.has("-D") || options.has("-d --delete") && options.has("-f --force"),
            "update-ref" => options.has("-d"),
            "read-tree" => options.has("-u") && options.has("--reset"),
            "checkout-index" => options.has("-f --force") && !options.has("--prefix"),
            "apply" if options.has("--check --stat --numstat --cached") => false,
            "apply" => options.has("-R --reverse") && options.operands.iter().all(|file| file.text() == "-"),
            _ => false,
        }
}

impl Rehearsal<'_> {
    /// Returns whether the step will succeed, where that is sure.
    pub fn play_git(&mut self, git: &Git, step: &Step) -> Option<bool> {
        let (options, name) = (&git.options, &git.subcommand[..]);
        if name == "diff" {
            self.git.last_diff =
                Some(options.dashes.map_or(&options.operands[..], |at| &options.operands[at..]).to_vec());
        }
        if listed("merge push", name) && !git.is_dry() && !may_destroy(git) && !options.has("-d --delete") {
            let step = self.files.step?;
            self.git.kept_branches.extend(options.operands.iter().map(|branch| (branch.text().to_owned(), step)));
        }
        if git.is_dry() || !may_destroy(git) && !listed("add commit reset restore rm stash", name) {
            return None;
        }
        let repository = self.repository(git)?;
        let (everything, all) = (repository.select(&[]), Source::everything());
        match name {
            "add" if !options.has("-p --patch -i -N --intent-to-add") => {
                let change = if options.has("-u --update") { IndexChange::AddTracked } else { IndexChange::Add };
                let is_whole =
                    options.has("-A --all -u --update") && options.operands.is_empty() || options.operand(0) == ".";
                if is_whole || !options.operands.is_empty() {
                    self.change_index(repository.select(&options.operands), change);
                }
                return (is_whole && options.operands.len() < 2).then_some(true);
            }
            "mv" => self
                .change_index(repository.select(options.operands.last().map(std::slice::from_ref)?), IndexChange::Add),
            "commit" if !options.has("-p --patch --interactive") => {
                let files = repository.select(&options.operands);
                if options.has("-a --all") || !options.operands.is_empty() {
                    self.change_index(files.clone(), IndexChange::AddTracked);
                }
                self.commit(&repository, files);
            }
            "reset" if options.has("--hard") => {
                self.discard(&repository, &everything, all.from(options.operands.first()))
            }
            "reset" if options.has("--merge") => self.abort_merge(&repository),
            "reset" if !options.has("--soft --keep") => {
                let is_path = |word: &Word| word.known().is_none_or(|path| repository.cwd.join(path).exists());
                let commits =
                    options.dashes.unwrap_or(usize::from(options.operands.first().is_some_and(|word| !is_path(word))));
                self.change_index(repository.select(&options.operands[commits..]), IndexChange::Unstage);
            }
            "checkout" | "switch" | "restore" => self.check_out(git, step, &repository),
            "rm" if options.has("--cached") => {
                self.change_index(repository.select(&options.operands), IndexChange::Untrack)
            }
            "rm" => self.remove_tracked(git, &repository),
            "clean" => self.clean(git, &repository),
            "stash" => return self.stash(git, &repository),
            "worktree" => self.remove_worktree(git, &repository),
            "rebase" if repository.status.mid_operation => self.discard(&repository, &everything, all),
            "merge" | "cherry-pick" | "revert" | "am" if repository.status.mid_operation => {
                self.abort_merge(&repository)
            }
            "branch" => self.delete_branches(&options.operands, &repository),
            "update-ref" if options.operand(0) == "refs/stash" => self.clear_stashes(&repository),
            "update-ref" => {
                self.delete_branches(&[options.operand(0).strip_prefix("refs/heads/")?.into()], &repository)
            }
            "read-tree" => self.discard(&repository, &everything, all.from(options.operands.last())),
            "checkout-index" => self.discard(&repository, &repository.select(&options.operands), Source::index()),
            "apply" if step.input.is_some() => {
                let mut paths = self.git.last_diff.take()?;
                paths.retain(|path| !path.text().starts_with("HEAD"));
                self.discard(&repository, &repository.select(&paths), Source::index());
            }
            _ => {}
        }
        None
    }

    /// `None` if the command will find no repository, or one that the line itself makes.
    fn repository(&mut self, git: &Git) -> Option<Repository> {
        let Some(cwd) = git.cwd.as_ref().map(|cwd| self.files.resolve(cwd, true)) else {
            if may_destroy(git) {
                self.fault(Kind::UnknownTarget, format!("git {}", git.subcommand));
            }
            return None;
        };
        let top = places::worktree_of(&cwd).filter(|_| cwd.is_dir())?;
        let status =
            self.git.statuses.entry(top.to_owned()).or_insert_with(|| Status::read(top, &[]).map(Rc::new)).clone();
        if status.is_none() && may_destroy(git) {
            self.fault(Kind::UnknownTarget, format!("git status ({})", self.shown(top)));
        }
        Some(Repository { status: status?, cwd })
    }

    /// Whether earlier steps may have changed what git would list if it were asked now.
    pub fn git_would_see_other_files(&self) -> bool {
        let root = &self.project.root;
        !self.git.index.is_empty()
            || self
                .files
                .changed_under(root)
                .any(|path| self.files.at(path).iter().any(super::overlay::Node::is_precious))
    }
}
