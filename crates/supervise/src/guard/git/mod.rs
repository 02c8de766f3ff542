//! A dry run of git's commands.

mod branches;
mod clean;
mod discards;
mod index;
mod pathspec;
pub mod query;
mod refusals;
mod stash;
mod status;
mod submodules;

pub use query::{has_unpushed_work, ignores};
pub use status::{Standing, Status};

use super::dry_run::DryRun;
use super::places;
use super::verdict::Row;
use anyhow::Result;
use discards::Source;
use index::IndexChange;
use pathspec::Pathspecs;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Step, Word, listed};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What a git command, with the programs that we start for it, takes of the budget.
const COST_OF_A_COMMAND: usize = 20_000;

/// What the line has done so far to git's own state.
#[derive(Default)]
pub struct State {
    statuses: HashMap<PathBuf, Rc<Status>>,
    /// The files of each commit that a step has named, by repository.
    commits: HashMap<(PathBuf, String), Option<Rc<BTreeSet<PathBuf>>>>,
    index: Vec<index::Noted>,
    /// An earlier step may have changed the index or a ref, perhaps in a way that is not followed.
    may_differ: bool,
    stashes: stash::Stashes,
    /// Branches that a step merged or pushed, with that step.
    kept_branches: Vec<(String, usize)>,
    /// The ignore files that the line has changed, with their new text.
    ignore_files: BTreeMap<PathBuf, String>,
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
            _ if !branches::replaced(git).0.is_empty() => true,
            "add" => options.has("-f --force"),
            "submodule" => submodules::may_destroy(git),
            "filter-repo" => options.has("-f --force") && !options.has("--analyze --partial --refs"),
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
            "update-ref" => options.has("-d"),
            "read-tree" => options.has("-u") && options.has("--reset"),
            "checkout-index" => options.has("-f --force") && !options.has("--prefix"),
            "apply" if options.has("--check --stat --numstat --cached") => false,
            "apply" => options.has("-R --reverse") && options.operands.iter().all(|file| file.text() == "-"),
            _ => false,
        }
}

impl DryRun<'_> {
    /// Returns whether the step will succeed, where that is sure.
    pub fn play_git(&mut self, git: &Git, step: &Step) -> Option<bool> {
        let succeeds = self.follow_git(git, step);
        let leaves_them = listed("status diff log show grep ls-files rev-parse clean", &git.subcommand)
            || git.subcommand == "stash" && listed("list show drop clear", git.options.operand(0));
        self.git.may_differ |= !leaves_them && succeeds != Some(false);
        succeeds
    }

    fn follow_git(&mut self, git: &Git, step: &Step) -> Option<bool> {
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
        self.files.spend(COST_OF_A_COMMAND);
        let played = self.repository(git).and_then(|found| found.map(|it| self.play_in(git, step, &it)).transpose());
        match played {
            Ok(succeeds) => succeeds.flatten(),
            Err(error) => {
                // A step that only saves work then saves none, as far as the later ones know.
                if may_destroy(git) || name == "stash" {
                    self.note(Row::QueryFailed(error.to_string()), format!("git {name}"));
                }
                None
            }
        }
    }

    fn play_in(&mut self, git: &Git, step: &Step, repository: &Repository) -> Result<Option<bool>> {
        let (options, operands) = (&git.options, &git.options.operands[..]);
        let (everything, all) = (repository.select(&[]), Source::everything());
        self.replace_branches(git, repository)?;
        match &git.subcommand[..] {
            "add" => return self.add(git, repository),
            "mv" => self.change_index(repository.select(&operands[operands.len().max(1) - 1..]), IndexChange::Add),
            "commit" if !options.has("-p --patch --interactive") => {
                let (files, succeeds) = (repository.select(operands), self.will_commit(git, step, repository));
                if succeeds == Some(false) {
                    return Ok(succeeds);
                }
                if options.has("-a --all") || !operands.is_empty() {
                    self.change_index(files.clone(), IndexChange::AddTracked);
                }
                self.commit(repository, files);
                return Ok(succeeds);
            }
            "reset" if options.has("--hard") => {
                self.discard(repository, &everything, all.from(operands.first()))?;
                self.recurse(git, repository, &everything)?;
                return Ok(operands.is_empty().then_some(true));
            }
            "reset" if options.has("--merge") => match self.will_reset_a_merge(git, repository) {
                None => self.abort_merge(repository),
                known => return Ok(known),
            },
            "reset" if !options.has("--soft --keep") => {
                let is_path = |word: &Word| word.known().is_none_or(|path| repository.cwd.join(path).exists());
                let commits = options.dashes.unwrap_or(usize::from(operands.first().is_some_and(|it| !is_path(it))));
                self.change_index(repository.select(&operands[commits..]), IndexChange::Unstage);
                return Ok((operands.is_empty() && !options.has("-p --patch")).then_some(true));
            }
            "checkout" | "switch" | "restore" => return self.check_out(git, step, repository),
            "rm" => match self.knows(operands, repository, None) {
                Some(false) if !options.has("--ignore-unmatch") => return Ok(Some(false)),
                known if options.has("--cached") => {
                    let succeeds = known.filter(|known| *known && self.will_untrack(git, repository));
                    self.change_index(repository.select(operands), IndexChange::Untrack);
                    return Ok(succeeds);
                }
                _ if self.refuses_to_remove(git, repository) => return Ok(Some(false)),
                _ => self.remove_tracked(git, repository),
            },
            "clean" => return self.clean(git, repository).map(|()| options.has("-f --force").then_some(true)),
            "stash" => return self.stash(git, repository),
            "submodule" => self.submodule(git, step, repository)?,
            "worktree" if options.operand(0) == "remove" => self.remove_worktree(git, repository)?,
            "rebase" if repository.status.mid_operation => self.discard(repository, &everything, all)?,
            "filter-repo" => self.discard(repository, &everything, all)?,
            "merge" | "cherry-pick" | "revert" | "am" if repository.status.mid_operation => {
                self.abort_merge(repository)
            }
            "update-ref" if options.operand(0) == "refs/stash" => self.clear_stashes(repository)?,
            "read-tree" => self.discard(repository, &everything, all.from(operands.last()))?,
            "checkout-index" => self.discard(repository, &repository.select(operands), Source::index())?,
            "apply" if step.input.is_some() => {
                if let Some(mut paths) = self.git.last_diff.take() {
                    paths.retain(|path| !path.text().starts_with("HEAD"));
                    self.discard(repository, &repository.select(&paths), Source::index())?;
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn add(&mut self, git: &Git, repository: &Repository) -> Result<Option<bool>> {
        let options = &git.options;
        let is_whole = options.has("-A --all -u --update") && options.operands.is_empty() || options.operand(0) == ".";
        if !is_whole && options.operands.is_empty() {
            return Ok(None);
        }
        let succeeds = self.will_add(git, repository);
        if succeeds == Some(false) {
            return Ok(succeeds);
        }
        let files = repository.select(&options.operands);
        if options.has("-f --force") && !options.has("-u --update") {
            self.force_ignored(git, repository, &files)?;
        }
        if options.has("-p --patch -i -N --intent-to-add") {
            return Ok(None);
        }
        let change = if options.has("-u --update") { IndexChange::AddTracked } else { IndexChange::Add };
        self.change_index(files, change);
        Ok(if is_whole { (options.operands.len() < 2).then_some(true) } else { succeeds })
    }

    /// An ignored file of secrets must stay out of git.
    fn force_ignored(&mut self, git: &Git, repository: &Repository, files: &Pathspecs) -> Result<()> {
        let top = &repository.status.top;
        let given: Option<Vec<&str>> = git.options.operands.iter().map(Word::known).collect();
        let Some(given) = given else { return Ok(()) };
        let args = ["ls-files", "-z", "--full-name", "--others", "--ignored", "--exclude-standard", "--"];
        let scope = if given.is_empty() { vec![":/"] } else { given };
        let listed = smtw_base::git::exact_list(&repository.cwd, args.into_iter().chain(scope))?;
        let mut ignored: Vec<PathBuf> = listed.iter().map(|name| smtw_base::paths::on_disk(top, name)).collect();
        // One that the line itself makes is not there to be listed yet.
        for path in files.named().filter(|path| !path.exists() && places::holds_secrets(path)) {
            ignored.extend(query::ignores(top, path)?.then(|| path.to_owned()));
        }
        let is_a_package = |path: &Path| path.ancestors().take_while(|dir| dir != top).any(places::is_generated);
        for path in ignored.iter().filter(|path| places::holds_secrets(path) && !is_a_package(path)) {
            self.note(Row::Secret, self.shown(path));
        }
        Ok(())
    }

    /// `None` if the command will find no repository, or one that the line itself makes.
    fn repository(&mut self, git: &Git) -> Result<Option<Repository>> {
        let Some(cwd) = git.cwd.as_ref().map(|cwd| self.files.resolve(cwd, true)) else {
            // Staging a file, or starting a branch again, is no loss that an unknown folder could hide.
            if may_destroy(git) && git.subcommand != "add" && !git.options.has("-B -C") {
                self.note(Row::UnknownTarget, format!("git {}", git.subcommand));
            }
            return Ok(None);
        };
        let top = smtw_base::git::top_of(&cwd).filter(|_| cwd.is_dir()).map(Path::to_owned);
        top.map(|top| self.repository_at(cwd, &top)).transpose()
    }

    fn repository_at(&mut self, cwd: PathBuf, top: &Path) -> Result<Repository> {
        if !self.git.statuses.contains_key(top) {
            self.git.statuses.insert(top.to_owned(), Rc::new(Status::read(top, &[])?));
        }
        Ok(Repository { cwd, status: self.git.statuses[top].clone() })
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
