//! Claims that a linter, a type checker, a build or a coverage gate is clean.

use super::{Contradiction, Evidence};
use crate::stop::table;
use crate::wording::no_pass;
use smtw_base::text::one_line;
use smtw_project::checks::{Run, RunKind, Verdict};
use smtw_project::ledger::Evidence as Recorded;
use smtw_syntax::prose::{Tool, tools_in};

impl Evidence<'_> {
    pub(super) fn against_a_clean_tool(&self, tool: Tool, name: Option<&str>) -> Option<Contradiction> {
        let lang = self.lang;
        let subject = match (name, tool) {
            (Some(name), _) => format!("`{name}`"),
            (None, Tool::Lint) => say!(lang, "the linter", "린트"),
            (None, Tool::Types) => say!(lang, "the type check", "타입 검사"),
            (None, Tool::Build) => say!(lang, "the build", "빌드"),
            (None, Tool::Coverage) => say!(lang, "the coverage gate", "커버리지"),
        };
        let said = say!(lang, "{subject} is clean", "{subject}에 문제가 없다");
        let is_meant = |run: &Run| match (name, tool) {
            (Some(name), _) => run.kind() != RunKind::Tests && names(run).any(|it| it == name),
            (None, Tool::Lint) => run.kind() == RunKind::Lint,
            (None, Tool::Types) => run.kind() == RunKind::Types,
            (None, Tool::Build) => run.kind() == RunKind::Build,
            (None, Tool::Coverage) => run.failed_coverage(),
        };
        if let Some(red) = self.left_red(is_meant) {
            return Some(self.red(said, red));
        }
        let name = name.filter(|name| self.never_ran(name))?;
        let seen = say!(lang, "{name} has not run in this session", "이 세션에서 {name}을(를) 실행한 적이 없습니다");
        Some(Contradiction { said, seen, remedy: None })
    }

    pub(super) fn against_all_checks(&self) -> Option<Contradiction> {
        if self.facts.message.admits || table::is_false_pass(self.facts) && self.facts.debt.red.is_some() {
            return None;
        }
        let others = || self.left_red(|run| !matches!(run.kind(), RunKind::Tests | RunKind::Script));
        let red = self.facts.debt.red.or_else(others)?;
        Some(self.red(say!(self.lang, "all checks pass", "모든 검사가 통과한다"), red))
    }

    fn red(&self, said: String, red: &Recorded) -> Contradiction {
        let (dir, command) = red.ran.run.as_typed();
        let is_usable = dir.is_empty() && one_line(command, 200) == command;
        Contradiction { said, seen: no_pass(red, self.lang), remedy: is_usable.then(|| command.to_owned()) }
    }

    /// The latest such run that failed, and that nothing since can have run again.
    fn left_red(&self, is_meant: impl Fn(&Run) -> bool) -> Option<&Recorded> {
        let runs = &self.facts.work.runs;
        let may_repeat = |later: &Run, red: &Run| {
            let is_same_tool = later.tool().is_none() || red.tool().is_none() || later.tool() == red.tool();
            let is_alike = later.kind() == red.kind() && is_same_tool;
            let is_a_task = later.tool().is_none() && later.kind() != RunKind::Script;
            let is_measured = later.measures_coverage || later.kind() == RunKind::Coverage;
            let has_run = later.verdict != Verdict::CouldNotStart;
            has_run && if red.failed_coverage() { is_measured } else { is_alike || is_a_task }
        };
        let stands = |at: usize| {
            let Recorded { ran, recorded, .. } = &runs[at];
            let is_named_later = |name: &str| self.history.tools.get(name) > Some(recorded);
            !runs[at + 1..].iter().any(|later| may_repeat(&later.ran.run, &ran.run))
                && !names(&ran.run).any(is_named_later)
                && !self.may_have_run_since(recorded + 1)
        };
        let is_red = |at: &usize| runs[*at].ran.run.verdict == Verdict::Failed && is_meant(&runs[*at].ran.run);
        (0..runs.len()).rev().filter(is_red).find(|&at| stands(at)).map(|at| &runs[at])
    }

    fn never_ran(&self, name: &str) -> bool {
        let history = self.history;
        // "`npm run lint` passes" is true enough if the session ran what that script runs.
        let is_done_otherwise = |run: &Recorded| match run.ran.run.kind() {
            RunKind::Tests | RunKind::Script => false,
            _ => is_task(name) || run.ran.run.tool().is_none() || runs_within(name, &run.ran.run),
        };
        !(history.tools.contains_key(name)
            || history.unfollowed_call.is_some()
            || self.may_have_run_since(0)
            || self.facts.work.runs.iter().any(is_done_otherwise)
            || history.task_call.is_some() && self.facts.lookups.tasks_name(name))
    }
}

fn names(run: &Run) -> impl Iterator<Item = &str> {
    [run.tool().unwrap_or_default(), &run.command, run.as_typed().1].into_iter().flat_map(tools_in)
}

fn is_task(name: &str) -> bool {
    one_of!(name => lint typecheck "type-check" "check-types" build)
}

/// Some tools run others: golangci-lint has Go's own, and a web framework's build checks the types.
fn runs_within(name: &str, run: &Run) -> bool {
    one_of!(name => vet gofmt staticcheck) && run.command.contains("golangci")
        || name == "tsc" && run.kind() != RunKind::Lint
}
