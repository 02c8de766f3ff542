//! Git's command line, and how far each subcommand reaches into the working tree.

use super::writers::spelled_out;
use super::{Action, Behaviour, Reach, Transfer, TransferKind};
use crate::shell::{Options, Step, Word, listed};
use smtw_base::files;
use std::path::PathBuf;

/// They leave the working tree alone.
const KEEP_THE_TREE: &str = "status diff log show add branch tag fetch push remote config rev-parse rev-list ls-files \
    ls-tree ls-remote grep blame annotate describe shortlog reflog cat-file merge-base merge-tree name-rev show-ref \
    show-branch for-each-ref symbolic-ref update-ref update-index check-ignore check-attr diff-tree diff-index \
    diff-files range-diff cherry whatchanged count-objects fsck gc prune repack maintenance notes help version var \
    hash-object write-tree commit-tree verify-commit verify-tag";

/// The long options that decide what a subcommand destroys. git takes any unique start of one.
const LONG_OPTIONS: &[(&str, &str)] = &[
    ("reset", "hard soft mixed merge keep patch recurse-submodules no-recurse-submodules pathspec-from-file"),
    ("checkout", "force patch detach orphan merge recurse-submodules no-recurse-submodules pathspec-from-file"),
    ("switch", "force force-create create discard-changes detach orphan recurse-submodules no-recurse-submodules"),
    ("restore", "source staged worktree patch recurse-submodules pathspec-from-file"),
    ("clean rm mv add", "force dry-run exclude interactive cached all update"),
    ("stash", "include-untracked all keep-index patch staged message"),
    ("merge rebase cherry-pick revert am", "abort skip"),
    ("branch", "force delete move copy"),
    ("push", "force force-with-lease mirror delete dry-run all"),
    ("worktree submodule checkout-index filter-repo", "force all recursive"),
    ("read-tree apply", "reset reverse check cached"),
];

pub struct Git {
    /// After any `-C`. `None` if it is unknown.
    pub cwd: Option<PathBuf>,
    pub subcommand: String,
    pub options: Options,
    /// The `-c` settings, as `name=value`.
    pub settings: Vec<String>,
}

impl Git {
    pub fn of(step: &Step) -> Option<Self> {
        let global = match step.program().strip_prefix("git")? {
            "" => Options::leading(step.args(), "-C -c --git-dir --work-tree --namespace --config-env"),
            dashed => Options::leading(&[&[dashed.strip_prefix('-')?.into()], step.args()].concat(), ""),
        };
        let work_tree =
            step.env.iter().find(|(name, _)| name == "GIT_WORK_TREE").map(|(_, path)| Word::from(&path[..]));
        let mut cwd = step.cwd.clone();
        for folder in global.values("-C").chain(global.value("--work-tree").or(work_tree.as_ref())) {
            cwd = Step { cwd, ..Step::default() }.locate(folder).map(|folder| files::normalize(&folder));
        }
        let subcommand = global.operand(0).to_owned();
        let valued = match &subcommand[..] {
            "checkout" => "-b -B --orphan --pathspec-from-file",
            "switch" => "-c -C --create --force-create --orphan",
            "restore" => "-s --source --pathspec-from-file",
            "clean" => "-e --exclude",
            "stash" | "commit" | "merge" | "tag" => "-m --message -F --file",
            "push" => "-o --push-option --repo --receive-pack",
            "worktree" => "-b -B --reason",
            "submodule" => "-j --jobs --depth --reference",
            _ => "--pathspec-from-file",
        };
        let long = LONG_OPTIONS.iter().find(|(names, _)| listed(names, &subcommand)).map_or("", |(_, long)| long);
        let options = Options::parse(&spelled_out(global.operands.get(1..).unwrap_or_default(), long), valued);
        let settings = global.values("-c").map(|setting| setting.text().to_owned()).collect();
        Some(Self { cwd, subcommand, options, settings })
    }

    /// It only shows help, or what it would do.
    pub fn is_dry(&self) -> bool {
        let has_dry_run = listed("clean rm mv push add prune", &self.subcommand);
        self.options.has("--help -h --dry-run") || has_dry_run && self.options.has("-n")
    }

    /// For `checkout`: the commit to take files from, and the paths. No paths mean that it switches branch.
    pub fn checkout_operands(&self) -> (Option<&Word>, &[Word]) {
        let operands = &self.options.operands[..];
        let first_is_path = || {
            let first = self.options.operand(0);
            let is_branch =
                |cwd: &PathBuf| cwd.ancestors().any(|dir| dir.join(".git/refs/heads").join(first).is_file());
            let is_file = |cwd: &PathBuf| cwd.join(first).symlink_metadata().is_ok() && !is_branch(cwd);
            first.contains(['*', '?']) || first.starts_with([':', '.']) || self.cwd.as_ref().is_some_and(is_file)
        };
        match self.options.dashes {
            Some(commits) => (operands[..commits].first(), &operands[commits..]),
            None if operands.is_empty() => (None, operands),
            None if !self.options.has("-b -B --orphan --detach") && first_is_path() => (None, operands),
            None => (operands.first(), &operands[1..]),
        }
    }

    /// Whether `restore` writes to the working tree.
    pub fn restores_files(&self) -> bool {
        self.options.has("-W --worktree") || !self.options.has("-S --staged")
    }

    pub(super) fn behaviour(&self) -> Behaviour {
        let (options, verb) = (&self.options, self.options.operand(0));
        match &self.subcommand[..] {
            _ if self.is_dry() => Reach::Nothing,
            "" => Reach::Nothing,
            _ if options.has("--output") => Reach::Anything,
            name if listed(KEEP_THE_TREE, name) => Reach::Nothing,
            _ if options.has("--pathspec-from-file -p --patch") && self.subcommand != "stash" => Reach::Anything,
            "commit" => Reach::Commits,
            "checkout" => match self.checkout_operands() {
                (_, []) if options.has("-f --force") => Reach::Anything,
                (None, []) => Reach::Nothing,
                (_, []) => Reach::GitMoves,
                (_, paths) => return self.names(paths),
            },
            "switch" if options.has("-f --force --discard-changes") => Reach::Anything,
            "switch" if options.operands.is_empty() && !options.has("--orphan") => Reach::Nothing,
            "restore" if self.restores_files() => return self.names(&options.operands),
            "rm" if !options.has("--cached") => return self.names(&options.operands),
            "mv" => return self.moves(),
            "reset" if options.has("--hard --merge") => Reach::Anything,
            "reset" if options.has("--keep") => Reach::GitMoves,
            "restore" | "rm" | "reset" => Reach::Nothing,
            "stash" if listed("list show drop clear create store", verb) => Reach::Nothing,
            "worktree" if listed("list prune lock unlock", verb) => Reach::Nothing,
            "worktree" if verb == "add" => Reach::Creates,
            "submodule" if listed("status summary", verb) || verb.is_empty() => Reach::Nothing,
            "submodule" if verb == "foreach" || options.has("-f --force") => Reach::Anything,
            "bisect" if verb == "run" => Reach::Anything,
            "apply" if options.has("--check --stat --numstat --cached") && !options.has("--apply") => Reach::Nothing,
            "cherry-pick" | "revert" if options.has("-n --no-commit") => Reach::Anything,
            "rebase" if options.has("-x --exec") => Reach::Anything,
            "switch" | "pull" | "merge" | "rebase" | "stash" | "cherry-pick" | "revert" | "bisect" | "worktree"
            | "submodule" | "sparse-checkout" | "lfs" => Reach::GitMoves,
            "init" | "clone" | "archive" | "format-patch" | "bundle" => Reach::Creates,
            _ => Reach::Anything,
        }
        .into()
    }

    /// A pathspec as an absolute path, unless it is a pattern.
    pub fn plain_path(&self, pathspec: &Word) -> Word {
        let plain = pathspec.known().filter(|path| !path.starts_with(':') && !path.contains(['*', '?']));
        match plain.zip(self.cwd.as_ref()) {
            Some((path, cwd)) => Word::Known(cwd.join(path).to_string_lossy().into_owned()),
            None => Word::Unknown(pathspec.text().into()),
        }
    }

    fn names(&self, pathspecs: &[Word]) -> Behaviour {
        let actions = pathspecs.iter().map(|pathspec| Action::Replace(self.plain_path(pathspec))).collect();
        Behaviour { actions, ..Behaviour::default() }
    }

    fn moves(&self) -> Behaviour {
        let mut sources: Vec<Word> = self.options.operands.iter().map(|path| self.plain_path(path)).collect();
        let transfer = sources.pop().map(|destination| Transfer {
            kind: TransferKind::Move,
            sources,
            destination,
            inside: None,
            recursive: true,
            overwrites: self.options.has("-f --force"),
            prunes: false,
            excludes: Vec::new(),
        });
        Behaviour { actions: transfer.map(Action::Transfer).into_iter().collect(), ..Behaviour::default() }
    }
}
