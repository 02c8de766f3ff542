//! The first gate on a criterion: each bound test ran, passed and can fail, and so did each `check:`.

use super::binding::{Binding, BoundTest, holds_token};
use super::command::cannot_fail;
use super::results::Subject;
use super::runner::Runner;
use super::suite::{CheckRun, Suite};
use crate::change;
use crate::draft::Criterion;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate, Weight};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::files;
use smtw_base::text::{few, one_line};
use smtw_project::checks::{self, Check, Run, Verdict};
use smtw_syntax::runners::Outcome;
use smtw_syntax::testmodel::{self, MarkKind};
use std::collections::BTreeMap;

/// How well a criterion is shown to hold, from the weakest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    Waived,
    JudgedByPerson,
    Passed,
    /// It passed, and its tests do not build or import without the change.
    NeedsChange,
    FailsWithoutChange,
}

/// What a test or command did without the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Without {
    Fails,
    DoesNotLoad,
    Passes,
}

/// A test that ran and passed.
#[derive(Clone, Debug)]
pub struct TestProof {
    pub subject: Subject,
    pub check: Check,
    pub file: Option<String>,
    /// Its names as the runner gave them.
    pub names: Vec<String>,
    pub without: Option<Without>,
}

#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub tests: Vec<TestProof>,
    /// The `check:` commands that passed.
    pub checks: Vec<(String, Option<Without>)>,
    /// The ids of its results that failed.
    pub failing: Vec<String>,
    /// What each test or command printed without the change.
    pub failures: BTreeMap<String, Vec<String>>,
}

impl Proof {
    pub fn without(&self) -> impl Iterator<Item = Option<Without>> {
        self.tests.iter().map(|test| test.without).chain(self.checks.iter().map(|(_, without)| *without))
    }

    pub fn strength(&self) -> Strength {
        let strength = |without| match without {
            Some(Without::Fails) => Strength::FailsWithoutChange,
            Some(Without::DoesNotLoad) => Strength::NeedsChange,
            _ => Strength::Passed,
        };
        self.without().map(strength).max().unwrap_or(Strength::JudgedByPerson)
    }
}

pub fn judge(
    facts: &PhaseFacts,
    criterion: &Criterion,
    binding: &Binding,
    suite: &Suite,
    runner: &mut Runner,
) -> Result<(Proof, Vec<Finding>)> {
    let mut checking = CriterionCheck { facts, suite, proof: Proof::default(), findings: Vec::new() };
    let subjects = subjects(binding, suite);
    if subjects.is_empty() && criterion.checks.is_empty() && !criterion.human {
        let (token, file) = (&binding.tokens[0], facts.phase.draft_file());
        checking.unmet(
            match binding.number_is_shared {
                false => say!(facts.lang, "no test or command is bound to it", "연결된 테스트나 명령이 없습니다"),
                true => say!(
                    facts.lang,
                    "no test or command is bound to it; another phase has the same number, so that alone binds nothing",
                    "연결된 테스트나 명령이 없습니다. 번호가 같은 단계가 있어 번호만으로는 연결되지 않습니다"
                ),
            },
            say!(
                facts.lang,
                "put `{token}` in its test's name or comment, or add `tests:` or `check:` in {file}",
                "테스트 이름이나 주석에 `{token}`을 넣거나 {file}에 `tests:` 또는 `check:`를 추가하세요"
            ),
        );
    }
    subjects.into_iter().for_each(|subject| checking.test(subject));
    for command in &criterion.checks {
        checking.command(command, runner)?;
    }
    Ok((checking.proof, checking.findings.into_iter().map(|finding| finding.about(&criterion.id)).collect()))
}

fn subjects(binding: &Binding, suite: &Suite) -> Vec<Subject> {
    let ran = |bound: &BoundTest| suite.find(&Subject::Read(bound.clone().into())).is_some();
    // A bare name can also fit a test in an example or a fixture, which nothing is meant to run.
    let is_stray = |bound: &BoundTest| {
        bound.named.is_some()
            && !ran(bound)
            && binding.tests.iter().any(|other| other.named == bound.named && other.file != bound.file && ran(other))
    };
    let mut subjects: Vec<Subject> = binding
        .tests
        .iter()
        .filter(|bound| !is_stray(bound))
        .map(|bound| Subject::Read(bound.clone().into()))
        .collect();
    subjects.extend(binding.unread.iter().cloned().map(Subject::Reported));
    for CheckRun { executed, .. } in &suite.0 {
        for result in executed.runs.iter().flat_map(|run| &run.tests) {
            let has_token = binding.tokens.iter().any(|token| holds_token(&result.id, token));
            if has_token && !subjects.iter().any(|subject| subject.results(&executed.runs).contains(&result)) {
                subjects.push(Subject::Reported(result.id.clone()));
            }
        }
    }
    subjects
}

struct CriterionCheck<'a> {
    facts: &'a PhaseFacts<'a>,
    suite: &'a Suite,
    proof: Proof,
    findings: Vec<Finding>,
}

impl CriterionCheck<'_> {
    fn unmet(&mut self, cause: String, next: String) {
        self.findings.push(Finding::unmet(Gate::Criteria, cause).next(next));
    }

    fn unproven(&mut self, cause: String, next: String) {
        self.findings.push(Finding::new(Gate::Criteria, Weight::Unproven, cause).next(next));
    }

    fn test(&mut self, subject: Subject) {
        let (lang, id) = (self.facts.lang, one_line(&subject.id(), 160));
        let read = if let Subject::Read(bound) = &subject { Some(&**bound) } else { None };
        let mark = read.and_then(|bound| bound.test.skipped.as_deref()).map(|mark| one_line(mark, 60));
        let unskip = say!(lang, "remove the mark, and make the test pass", "표시를 지우고 테스트를 통과시키세요");
        let Some(ran) = self.suite.find(&subject) else {
            return match mark {
                Some(mark) => self.unmet(
                    say!(
                        lang,
                        "{id} did not run: it is marked `{mark}`",
                        "{id}: `{mark}` 표시 때문에 실행되지 않았습니다"
                    ),
                    unskip,
                ),
                None => self.absent(&id, read),
            };
        };
        let results = subject.results(&ran.executed.runs);
        let with =
            |outcome| results.iter().filter(move |result| result.outcome == outcome).map(|result| result.id.clone());
        let mut names: Vec<String> = results.iter().map(|result| result.name.clone()).collect();
        names.dedup();
        let file =
            read.map(|bound| bound.file.clone()).or_else(|| results.iter().find_map(|result| result.file.clone()));
        // Under such a mark, some runners call a failure a pass.
        let may_fail = read.is_some_and(|bound| bound.test.marks.iter().any(|mark| mark.kind == MarkKind::MayFail));

        if with(Outcome::Failed).next().is_some() {
            self.proof.failing.extend(with(Outcome::Failed));
            let selection = checks::Selection { files: file.into_iter().collect(), names, per_test: false };
            let (failed, command) = (few(with(Outcome::Failed), 3), ran.check.command(self.facts.project, &selection));
            return self.unmet(
                say!(lang, "{failed} failed", "{failed} 실패"),
                say!(lang, "fix the code until `{command}` passes", "`{command}`가 통과하도록 코드를 고치세요"),
            );
        }
        if with(Outcome::Skipped).next().is_some() || may_fail {
            let mark = mark.map(|mark| format!(" (`{mark}`)")).unwrap_or_default();
            return self.unmet(
                say!(
                    lang,
                    "{id} was skipped or is allowed to fail{mark}",
                    "{id}: 건너뛰었거나 실패가 허용됩니다{mark}"
                ),
                unskip,
            );
        }
        match read {
            Some(bound) if !bound.test.can_fail => {
                let place = format!("{}:{}", bound.file, bound.test.line);
                return self.unmet(
                    say!(lang, "{id} has no assertion that can fail", "{id}에 실패할 수 있는 단언이 없습니다"),
                    say!(lang, "assert the criterion's result at {place}", "{place}에서 기준의 결과를 단언하세요"),
                );
            }
            Some(bound) if ran.is_extra && !self.is_reached(&bound.file) => self.unproven(
                say!(
                    lang,
                    "{id} passed when run directly, but no check of the project shows that it runs it",
                    "{id}는 직접 실행하면 통과하지만 프로젝트의 검사가 이를 실행한다는 증거가 없습니다"
                ),
                say!(
                    lang,
                    "have the check's command name the tests that it runs",
                    "검사 명령이 실행한 테스트 이름을 출력하게 하세요"
                ),
            ),
            Some(_) => {}
            None => self.unproven(
                say!(
                    lang,
                    "{id} passed, but its source could not be read for an assertion",
                    "{id}는 통과했지만 소스에서 단언을 확인할 수 없습니다"
                ),
                say!(
                    lang,
                    "name the test as its source does, or use `check:`",
                    "소스에 적힌 테스트 이름을 쓰거나 `check:`를 사용하세요"
                ),
            ),
        }
        self.proof.tests.push(TestProof { subject, check: ran.check.clone(), file, names, without: None });
    }

    fn is_reached(&self, file: &str) -> bool {
        let owed = self.suite.0.iter().filter(|it| !it.is_extra);
        owed.flat_map(|it| &it.executed.runs).any(|run| run.counts.is_some() && run.ran_file(file))
    }

    /// Whether a test that this run does not name did not run. Some runners list assertions, or titles of their own.
    fn names_its_tests(&self, run: &Run) -> bool {
        let is_listed = |path: &String| {
            let source = files::read_text(&self.facts.project.root.join(path)).unwrap_or_default();
            let tests = testmodel::read(path, &source).unwrap_or_default().tests;
            tests.iter().any(|test| run.tests.iter().any(|result| result.name == test.name))
        };
        let mut sources =
            self.facts.change.paths.iter().filter(|path| change::is_test_material(path) || path.ends_with(".rs"));
        run.lists_all_tests && (run.tests.iter().any(|result| result.file.is_some()) || sources.any(is_listed))
    }

    fn absent(&mut self, id: &str, read: Option<&BoundTest>) {
        let (lang, draft) = (self.facts.lang, self.facts.phase.draft_file());
        let runs = || self.suite.0.iter().flat_map(|it| &it.executed.runs);
        let commands = few(self.suite.0.iter().map(|it| format!("`{}`", it.check.run)), 3);
        let by_command =
            say!(lang, "bind it with `check:` and a command in {draft}", "{draft}에서 `check:`와 명령으로 연결하세요");
        let (cause, next) = match read {
            None if runs().any(|run| self.names_its_tests(run)) || self.suite.0.is_empty() => (
                say!(lang, "no test is named `{id}`", "`{id}`라는 테스트가 없습니다"),
                say!(
                    lang,
                    "write it, or correct `tests:` in {draft} (put a name with a comma in backticks)",
                    "테스트를 작성하거나 {draft}의 `tests:`를 고치세요 (쉼표가 든 이름은 백틱으로 감싸세요)"
                ),
            ),
            _ if self.suite.0.is_empty() => {
                (say!(lang, "{id} did not run: no check covers it", "{id}: 이를 실행하는 검사가 없습니다"), by_command)
            }
            _ if runs().any(|run| {
                run.verdict == Verdict::Failed
                    || run.verdict == Verdict::CouldNotStart
                    || run.verdict == Verdict::Unknown
            }) =>
            {
                (
                    say!(
                        lang,
                        "{id} did not run, and the suite is not green",
                        "{id}가 실행되지 않았고 테스트 스위트도 통과하지 않았습니다"
                    ),
                    say!(lang, "make {commands} pass", "{commands}를 통과시키세요"),
                )
            }
            _ if runs().any(|run| self.names_its_tests(run) || run.verdict == Verdict::NothingRan) => (
                say!(
                    lang,
                    "{id} never ran: {commands} does not reach it",
                    "{id}가 실행되지 않았습니다: {commands}의 범위 밖입니다"
                ),
                say!(
                    lang,
                    "move or rename it so that the runner collects it",
                    "러너가 수집하도록 옮기거나 이름을 바꾸세요"
                ),
            ),
            _ => (
                say!(
                    lang,
                    "{commands} does not say whether {id} ran",
                    "{commands}의 출력으로는 {id}의 실행 여부를 알 수 없습니다"
                ),
                by_command,
            ),
        };
        self.unmet(cause, next);
    }

    fn command(&mut self, command: &str, runner: &mut Runner) -> Result<()> {
        let (lang, shown) = (self.facts.lang, one_line(command, 200));
        if cannot_fail(command, &self.facts.project.root) {
            self.unmet(
                say!(lang, "`{shown}` cannot fail", "`{shown}`는 실패할 수 없습니다"),
                say!(
                    lang,
                    "give `check:` a command that fails when the criterion does not hold",
                    "기준이 충족되지 않으면 실패하는 명령을 `check:`에 쓰세요"
                ),
            );
            return Ok(());
        }
        let executed = runner.run(command)?;
        if executed.passed() {
            self.proof.checks.push((command.to_owned(), None));
        } else {
            let why = executed.why_not(lang);
            let finding =
                Finding::unmet(Gate::Criteria, say!(lang, "`{shown}` did not pass: {why}", "`{shown}` 실패: {why}"));
            self.findings.push(
                finding
                    .next(say!(lang, "fix the code until it does", "통과하도록 코드를 고치세요"))
                    .detail(&executed.hint()),
            );
        }
        Ok(())
    }
}
