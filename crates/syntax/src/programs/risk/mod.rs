//! Effects outside the files, and whether a contract's action covers one.
//!
//! A command is judged by its program and subcommand, never by words in its text.

mod data;
mod remote;
mod table;
mod target;
#[cfg(test)]
mod tests;

pub(super) use table::knows;

use super::{carried, only_reads, tool, with_inner_steps};
use crate::shell::{self, Dialect, Place, Step, Word, listed};
use smtw_base::text::quote;
use std::path::{Path, PathBuf};
use target::Target;

const WIPE: &str = "wipe";
const SQL: &str = "destructive-sql";
const MIGRATION: &str = "migration";
const FORCE_PUSH: &str = "force-push";
const DELETE: &str = "delete-resources";

/// An effect that needs a contract first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Risk {
    /// A stable name for the kind, such as `force-push`. Empty for a command that is risky only by a rule.
    pub kind: &'static str,
    /// The command, for messages.
    pub command: String,
    /// The program and its subcommand.
    pub words: Vec<String>,
    /// The reason of the rule that asks for a contract, if one does.
    pub reason: String,
    target: Target,
    folder: Option<PathBuf>,
    /// Lines that may stand for it in a contract, the plainest first.
    spellings: Vec<String>,
}

/// The risks of a step, and of the commands that it is known to start.
pub fn risks(step: &Step) -> Vec<Risk> {
    with_inner_steps(step).iter().filter_map(|step| Risk::of(step)).collect()
}

fn find(step: &Step) -> Option<Risk> {
    let (program, args) = tool(step);
    if only_reads(program) || args.iter().any(|arg| only_rehearses(program, arg.text())) {
        return None;
    }
    data::of_step(step, program, args).or_else(|| remote::of_step(step)).or_else(|| {
        let found = table::find(program, args).or_else(|| deploys_without_a_verb(program, args))?;
        Some(Risk::of_words(step, found.kind, &found.verbs))
    })
}

/// `vercel` alone deploys the folder.
fn deploys_without_a_verb(program: &str, args: &[Word]) -> Option<table::Found> {
    let options =
        listed("vercel vc", program).then(|| shell::Options::parse(args, "-t --token -S --scope --cwd -e"))?;
    let names_a_folder = options.operands.first().is_none_or(|first| first.text().starts_with(['.', '/']));
    (names_a_folder && !options.has("-v -h")).then(|| table::Found { kind: "deploy", verbs: Vec::new() })
}

/// Whether this argument makes the program show what it would do, and not do it.
fn only_rehearses(program: &str, arg: &str) -> bool {
    const REHEARSALS: &str =
        "--dry-run --dryrun --dryRun --help -help --preview-only --pretend --create-only --build-only";
    const SHORT_HELP: &str =
        "terraform tofu kubectl helm npm pulumi twine gh glab fly flyctl netlify wrangler prisma az";
    let (name, value) = arg.split_once('=').unwrap_or((arg, ""));
    listed(REHEARSALS, name) && !listed("none false", value)
        || arg == "-h" && listed(SHORT_HELP, program)
        || arg == "--version" && listed("dropdb dropuser ansible-playbook vercel vc", program)
}

impl Risk {
    /// The risk of this very command, if the table or its SQL gives it one.
    pub fn of(step: &Step) -> Option<Self> {
        Some(find(step)?.located(step))
    }

    /// The risk of SQL that a tool other than a shell is given.
    pub fn of_query(tool: &str, sql: &str) -> Option<Self> {
        data::of_query(tool, sql)
    }

    /// Any step, as a contract would name it.
    pub fn of_command(step: &Step) -> Self {
        let step = &*carried(step);
        find(step).unwrap_or_else(|| Self::of_words(step, "", &[])).located(step)
    }

    fn of_words(step: &Step, kind: &'static str, verbs: &[usize]) -> Self {
        let (program, args) = tool(step);
        let mut target = Target::around(step);
        target.add_arguments(program, args, verbs, kind != MIGRATION);
        let words = [program].into_iter().chain(verbs.iter().map(|at| args[*at].text())).map(String::from).collect();
        Self { kind, command: step.command(), words, target, ..Self::default() }
    }

    fn located(mut self, step: &Step) -> Self {
        let variables = step
            .env
            .iter()
            .filter(|(name, _)| self.target.place.iter().any(|place| place.split('=').next() == Some(name.as_str())));
        let variables: String = variables.map(|(name, value)| format!("{name}={} ", quote(value))).collect();
        let launcher = match &step.place {
            Place::Here => String::new(),
            Place::Remote { host } => format!("ssh {host} "),
            Place::Container { launcher } => launcher.join(" ") + " ",
        };
        self.spellings = vec![format!("{launcher}{variables}{}", self.command), step.source.to_string()];
        self.folder.clone_from(&step.cwd);
        self
    }

    /// It destroys a whole database, stack, volume, repository or remote folder.
    pub fn is_wipe(&self) -> bool {
        self.kind == WIPE
    }

    /// The same for two commands only if each covers the other, in one folder.
    pub fn identity(&self, root: &Path) -> String {
        let folder = self.folder.as_deref().map(|folder| folder.strip_prefix(root).unwrap_or(folder));
        let Target { place, objects } = &self.target;
        let folder = folder.unwrap_or(Path::new("")).to_string_lossy();
        serde_json::json!([self.kind, self.words, place, objects, folder]).to_string()
    }

    /// A line that covers this when it is a contract's action.
    pub fn action(&self, root: &Path) -> Option<String> {
        let inside = self.folder.as_deref().and_then(|folder| folder.strip_prefix(root).ok()?.to_str());
        let inside = inside.filter(|folder| !folder.is_empty());
        let move_there = inside.map(|folder| format!("cd {} && ", quote(folder))).unwrap_or_default();
        let mut lines = self.spellings.iter().map(|line| format!("{move_there}{line}"));
        lines.find(|line| self.is_covered_by(line, root))
    }

    /// What each command of a contract's action stands for.
    pub fn in_action(action: &str, folder: &Path) -> Vec<Self> {
        let steps = shell::read(action, Dialect::Posix, folder).unwrap_or_default();
        steps.iter().flat_map(|step| risks(step).into_iter().chain([Self::of_command(step)])).collect()
    }

    /// `action` is a kind, or a command line. It names a folder only if it starts with `cd`.
    pub fn is_covered_by(&self, action: &str, root: &Path) -> bool {
        if table::kinds().any(|kind| kind == action) {
            return action == self.kind && self.target.place.is_empty();
        }
        let names_a_folder = action.starts_with("cd ");
        let start = self.folder.as_deref().filter(|_| !names_a_folder).unwrap_or(root);
        let covers = |signed: &Self| signed.covers(self) && (!names_a_folder || signed.folder == self.folder);
        Self::in_action(action, start).iter().any(covers)
    }

    /// For a migration. In Django, an app alone goes to its latest migration, and with a number it may go back.
    fn only_goes_forward(&self) -> bool {
        self.words.iter().any(|word| listed("upgrade up up-to migrate:up", word))
            || listed("manage.py django-admin django", &self.words[0]) && self.target.objects.len() == 1
    }

    fn covers(&self, other: &Self) -> bool {
        let (named, wanted) = (&self.target.objects, &other.target.objects);
        if self.target.place != other.target.place {
            return false;
        }
        if self.kind.is_empty() && !other.is_wipe() {
            // Only the first words of a command.
            return [&other.words[..], wanted].concat().starts_with(&[&self.words[..], named].concat());
        }
        let has_the_same_objects = match other.kind {
            _ if named == wanted => true,
            WIPE => false,
            MIGRATION => named.is_empty() && other.only_goes_forward(),
            SQL => wanted.iter().all(|statement| named.contains(statement)),
            DELETE | FORCE_PUSH => named.is_empty(),
            _ => wanted.starts_with(named),
        };
        self.kind == other.kind && self.words == other.words && has_the_same_objects
    }
}
