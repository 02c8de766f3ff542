//! Telling when a line runs a declared check.

use super::Check;
use super::call::{Call, is_incidental};
use super::recognise::{Follower, Invocation, dir_of};
pub use crate::config::{Declared, When};
use crate::project::Project;
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::glob;
use smtw_base::paths;
use smtw_syntax::runners::Request;
use smtw_syntax::shell::{self, Dialect, Step, listed};

/// Whether a list of `paths` takes in this file. A later `!glob` takes files out again.
pub(super) fn covers(globs: &[String], path: &str) -> bool {
    // As everywhere in the config, a glob with no `/` applies at any depth.
    let is_unanchored = |glob: &str| !glob.contains('/') && glob::fixed_part(glob) != glob;
    let matches = |glob: &str| {
        glob::matches(glob, path) || is_unanchored(glob) && path.split('/').any(|name| glob::matches(glob, name))
    };
    let last_word = globs.iter().rev().find(|glob| matches(glob.trim_start_matches('!')));
    !paths::is_outside(path)
        && last_word.map_or(globs.iter().all(|glob| glob.starts_with('!')), |glob| !glob.starts_with('!'))
}

/// A run's claim to be one of a declared check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Credit {
    name: String,
    /// Of the check's command, which may hold a secret, and may change under the same name.
    digest: ContentId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

impl Credit {
    pub fn new(check: &Declared) -> Self {
        Self { name: check.name.clone(), digest: ContentId::of_bytes(check.run.as_bytes()), paths: check.paths.clone() }
    }

    pub fn is_for(&self, check: &Check) -> bool {
        self.name == check.name && self.digest == ContentId::of_bytes(check.run.as_bytes())
    }

    pub fn is_total(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn covers(&self, path: &str) -> bool {
        covers(&self.paths, path)
    }
}

/// One step of one declared check, both by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub check: usize,
    pub step: usize,
}

impl Declared {
    /// The steps that a line must run to be a run of this check.
    pub(super) fn steps(&self, project: &Project) -> Vec<Step> {
        let mut steps = shell::read(&self.run, Dialect::Posix, &project.root).unwrap_or_default();
        if !steps.iter().all(is_incidental) {
            steps.retain(|step| !is_incidental(step));
        }
        steps
    }
}

/// The arguments that decide what a command checks, without those that only change what it prints.
fn essence(call: &Call) -> Vec<&str> {
    let is_cosmetic = |arg: &str| {
        let is_level = arg
            .strip_prefix('-')
            .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "qv".contains(c)));
        let name = arg.split('=').next().unwrap_or(arg);
        is_level
            || listed(
                "--quiet --verbose --verbosity --silent --color --colors --no-color --tb --no-header -ra -rA --",
                name,
            )
    };
    let is_manager = listed("npm pnpm yarn make", &call.program);
    call.args
        .iter()
        .map(|arg| arg.strip_prefix("./").unwrap_or(arg))
        .filter(|arg| !(is_cosmetic(arg) || is_manager && listed("run -s", arg)))
        .collect()
}

/// Whether `seen` has every argument of `wanted`. It may pick among the paths of `wanted`, but not beyond them.
fn runs_the_same_tests(project: &Project, wanted: &Invocation, seen: &Invocation) -> bool {
    let (Some((runner, wish)), Some((other, request))) = (wanted.runner(), seen.runner()) else { return false };
    let place = |invocation: &Invocation, request: &Request, path: &str| {
        let dir = project.root.join(invocation.dir.as_deref().unwrap_or(".."));
        project.relative(&dir.join(request.dir.as_deref().unwrap_or("")).join(path.split("::").next().unwrap_or(path)))
    };
    let is_within = |path: &String| {
        wish.paths.iter().any(|wished| glob::matches(&place(wanted, wish, wished), &place(seen, request, path)))
    };
    let keeps_to_paths = wish.paths.is_empty() || !request.paths.is_empty() && request.paths.iter().all(is_within);
    let is_path =
        |arg: &&str| !wish.paths_from_package && wish.paths.iter().any(|path| path.trim_start_matches("./") == *arg);
    let (needed, given) = (essence(&wanted.call), essence(&seen.call));
    let has_flags = needed.iter().filter(|arg| !is_path(arg)).all(|arg| given.contains(arg));
    let has_paths = needed.iter().all(|arg| given.contains(arg));

    runner.name == other.name
        && place(wanted, wish, "") == place(seen, request, "")
        && has_flags
        && (keeps_to_paths || has_paths)
}

fn stands_for(project: &Project, step: &Step, seen: &Invocation) -> bool {
    // A background line is read again from the ledger, where its secrets are hidden.
    let is_set = |(name, value): &(String, String)| {
        seen.step.env.iter().any(|(its, given)| its == name && (given == value || given.contains("[redacted]")))
    };
    let has_variables = |step: &Step| step.env.iter().all(is_set);
    let call = Call::of(step);
    let same_place = std::mem::discriminant(&step.place) == std::mem::discriminant(&seen.step.place)
        || step.place == shell::Place::Here && !matches!(seen.step.place, shell::Place::Remote { .. });
    let (call, other) = (call.without_shell(), seen.call.clone().without_shell());
    let file = |call: &Call| Some(project.relative(&project.root.join(seen.dir.as_ref()?).join(call.file.as_ref()?)));
    let same_file = file(&call).zip(file(&other)).is_none_or(|(a, b)| a == b);
    let same_program = call.program == other.program && same_file && essence(&call) == essence(&other);
    if !same_place || !has_variables(step) {
        return false;
    }
    if same_program && dir_of(project, step) == seen.dir {
        return true;
    }
    // A script that does nothing but start a runner can be stood in for by that runner.
    seen.runner().is_some() && {
        let followed = Follower::follow(project, step, false);
        let wanted = followed.found.iter().find(|found| found.runner().is_some());
        followed.leaves.len() == 1
            && wanted.is_some_and(|wanted| has_variables(&wanted.step) && runs_the_same_tests(project, wanted, seen))
    }
}

/// Whether an invocation that stands for a step picks no fewer tests than the step does.
pub(super) fn is_as_declared(project: &Project, step: &Step, seen: &Invocation) -> bool {
    let picks = |invocation: &Invocation| {
        let (_, request) = invocation.runner()?;
        Some((request.paths.clone(), request.filters.clone(), request.left_out.clone(), request.packages.clone()))
    };
    seen.runner().is_none()
        || Follower::follow(project, step, false).found.iter().any(|wanted| picks(wanted) == picks(seen))
}

/// The steps of declared checks that an invocation stands for.
pub(super) fn parts(project: &Project, seen: &Invocation) -> Vec<Part> {
    let mut parts = Vec::new();
    let program = seen.call.clone().without_shell().program;
    for (check, declared) in project.config.checks.iter().enumerate() {
        // Most commands are ruled out without parsing anything.
        if seen.runner().is_some() || declared.run.contains(&program) {
            let steps = declared.steps(project).into_iter().enumerate();
            parts.extend(
                steps.filter(|(_, step)| stands_for(project, step, seen)).map(|(step, _)| Part { check, step }),
            );
        }
    }
    parts
}
