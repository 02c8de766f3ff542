//! One way that the shell could have come, and what is known on it.

use crate::shell::{UNKNOWN, limits};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// The value of `$?` after a success and after a failure. Both are unknown outside the shell's own tests.
pub const ZERO: char = '\u{fdd0}';
pub const NONZERO: char = '\u{fdd1}';

/// Steps, by their index in the line.
#[derive(Clone, Debug, Default)]
pub struct StepSet(Vec<u64>);

/// Which steps have succeeded.
#[derive(Clone, Debug, Default)]
pub struct Successes {
    pub surely: StepSet,
    pub possibly: StepSet,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    /// One value, or the elements of an array. None for a variable that is surely unset.
    pub values: Vec<Arc<str>>,
    pub exported: bool,
}

/// What a subshell copies and cannot change for its parent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shell {
    pub variables: BTreeMap<Arc<str>, Variable>,
    /// `$0`, `$1` and so on, if they are known.
    pub arguments: Option<Vec<Arc<str>>>,
    pub cwd: Option<PathBuf>,
    pub inner_cwd: Option<PathBuf>,
    pub previous_cwd: Option<PathBuf>,
    pub pushed: Vec<Option<PathBuf>>,
    /// It has run text that we could not read, which may have set any variable.
    pub has_unseen_variables: bool,
    pub errexit: bool,
    pub pipefail: bool,
    pub dotglob: bool,
    pub nullglob: bool,
    pub noglob: bool,
    pub exit_trap: Option<Arc<str>>,
    /// Where `exec >` has sent standard output.
    pub stdout: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leaving {
    Shell,
    Function,
    Loop,
    Turn,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub ok: bool,
    /// How the first few commands of the last pipeline ended. Empty after a single command.
    pub pipe: Vec<bool>,
    pub shell: Arc<Shell>,
    /// What has been written into the enclosing pipe or substitution.
    pub printed: Arc<str>,
    pub successes: Successes,
    pub leaving: Option<Leaving>,
}

/// How a subshell can end.
#[derive(Clone, Default)]
pub struct Ending {
    pub ok: Option<Successes>,
    pub failed: Option<Successes>,
    pub printed: Arc<str>,
}

impl StepSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|bits| bits >> (index % 64) & 1 == 1)
    }

    fn insert(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index / 64 + 1), 0);
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn combine(&mut self, other: &Self, bits: fn(u64, u64) -> u64) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (at, own) in self.0.iter_mut().enumerate() {
            *own = bits(*own, other.0.get(at).copied().unwrap_or(0));
        }
    }
}

impl Successes {
    pub fn add(&mut self, index: usize) {
        self.surely.insert(index);
        self.possibly.insert(index);
    }

    /// Both this and the other happened.
    pub fn and(&mut self, other: &Self) {
        self.surely.combine(&other.surely, |a, b| a | b);
        self.possibly.combine(&other.possibly, |a, b| a | b);
    }

    /// Either this or the other happened.
    pub fn or(&mut self, other: &Self) {
        self.surely.combine(&other.surely, |a, b| a & b);
        self.possibly.combine(&other.possibly, |a, b| a | b);
    }
}

impl Shell {
    pub fn set(&mut self, name: &str, values: Vec<Arc<str>>) {
        self.variables.entry(name.into()).or_default().values = values;
    }

    pub fn forget(&mut self, name: &str) {
        self.set(name, vec![unknown()]);
    }

    fn adopt_variables(&mut self, other: &Self) {
        for (name, variable) in &other.variables {
            self.variables.entry(name.clone()).or_insert_with(|| variable.clone());
        }
    }

    /// Keeps only what this and the other agree on.
    pub fn blur(&mut self, other: &Self) {
        let names = self.variables.keys().chain(other.variables.keys());
        let differing: Vec<_> =
            names.filter(|name| self.variables.get(*name) != other.variables.get(*name)).cloned().collect();
        differing.iter().for_each(|name| self.forget(name));
        self.arguments.take_if(|own| Some(&*own) != other.arguments.as_ref());
        self.cwd.take_if(|own| Some(&*own) != other.cwd.as_ref());
        self.previous_cwd.take_if(|own| Some(&*own) != other.previous_cwd.as_ref());
        if self.pushed != other.pushed {
            self.pushed = vec![None; self.pushed.len().max(other.pushed.len())];
        }
        self.errexit &= other.errexit;
        self.pipefail &= other.pipefail;
        self.noglob &= other.noglob;
        self.dotglob |= other.dotglob;
        self.has_unseen_variables |= other.has_unseen_variables;
        self.exit_trap = self.exit_trap.take().or_else(|| other.exit_trap.clone());
    }
}

impl Route {
    pub fn new(shell: Shell) -> Self {
        let (shell, successes) = (Arc::new(shell), Successes::default());
        Self { ok: true, pipe: Vec::new(), shell, printed: "".into(), successes, leaving: None }
    }

    pub fn shell_mut(&mut self) -> &mut Shell {
        Arc::make_mut(&mut self.shell)
    }

    pub fn ending(self, ok: bool) -> Self {
        Self { ok, pipe: Vec::new(), ..self }
    }

    /// The routes after something whose status is `ok`, or either if that is unknown.
    pub fn fork(self, ok: Option<bool>) -> Vec<Self> {
        match ok {
            Some(ok) => vec![self.ending(ok)],
            None => vec![self.clone().ending(true), self.ending(false)],
        }
    }

    /// The routes after a subshell that ends like this.
    pub fn after(&self, ending: &Ending) -> Vec<Self> {
        let route = |(ok, successes): (bool, &Successes)| {
            let mut route = self.clone().ending(ok);
            route.successes.and(successes);
            route
        };
        ending.cases().map(route).collect()
    }

    pub fn print(&mut self, text: &str) {
        if !text.is_empty() {
            let fits = self.printed.len() + text.len() <= limits::BYTES;
            self.printed = if fits { format!("{}{text}", self.printed).into() } else { unknown() };
        }
    }
}

impl Ending {
    pub fn of(routes: &[Route]) -> Self {
        let side = |ok| either(routes.iter().filter(|route| route.ok == ok).map(|route| &route.successes));
        let agreed = routes.first().filter(|first| routes.iter().all(|route| route.printed == first.printed));
        Self {
            ok: side(true),
            failed: side(false),
            printed: agreed.map_or_else(unknown, |route| route.printed.clone()),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = (bool, &Successes)> {
        self.ok.iter().map(|successes| (true, successes)).chain(self.failed.iter().map(|successes| (false, successes)))
    }

    /// What has succeeded, whichever way it ended.
    pub fn regardless(&self) -> Successes {
        either(self.cases().map(|(_, successes)| successes)).unwrap_or_default()
    }
}

fn either<'a>(mut all: impl Iterator<Item = &'a Successes>) -> Option<Successes> {
    let mut joined = all.next()?.clone();
    all.for_each(|other| joined.or(other));
    Some(joined)
}

/// Joins the routes that the rest of the line cannot tell apart. If too many remain, it forgets how they differ.
pub fn merge(routes: Vec<Route>) -> Vec<Route> {
    let mut merged = Vec::<Route>::new();
    for mut route in routes {
        let crowded = merged.len() >= limits::ROUTES;
        let alike = |kept: &Route| kept.ok == route.ok && kept.leaving == route.leaving && kept.pipe == route.pipe;
        let same = |kept: &Route| {
            alike(kept)
                && kept.printed == route.printed
                && (Arc::ptr_eq(&kept.shell, &route.shell) || kept.shell == route.shell)
        };
        let distance = |kept: &&mut Route| {
            let differs = |(name, own): &(&Arc<str>, &Variable)| route.shell.variables.get(*name) != Some(own);
            kept.shell.variables.iter().filter(differs).count()
        };
        if let Some(kept) = merged.iter_mut().find(|kept| same(kept)) {
            kept.successes.or(&route.successes);
        } else if let Some(kept) = merged.iter_mut().filter(|kept| crowded && alike(kept)).min_by_key(distance) {
            kept.successes.or(&route.successes);
            if route.leaving == Some(Leaving::Shell) {
                // One left before the other had set a variable. An exit trap should still know its value.
                let (own, other) = (kept.shell_mut(), route.shell_mut());
                own.adopt_variables(other);
                other.adopt_variables(own);
            }
            kept.shell_mut().blur(&route.shell);
            if kept.printed != route.printed {
                kept.printed = unknown();
            }
        } else {
            merged.push(route);
        }
    }
    merged
}

pub fn unknown() -> Arc<str> {
    UNKNOWN.to_string().into()
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([UNKNOWN, ZERO, NONZERO])
}
