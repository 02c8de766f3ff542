//! The record of one run, and the questions that the gates ask of it.

use super::declared::Credit;
use super::scope::Scope;
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_base::text;
use smtw_syntax::runners::{Counts, Features, Filter, Outcome, TestResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// A test failed, or the code did not compile or import.
    Failed,
    /// The runner is missing, or refused its arguments.
    CouldNotStart,
    /// No tests, all skipped, or only collected.
    NothingRan,
    /// Masked, cut off, timed out: neither a pass nor a failure.
    Unknown,
    /// It may be a check, and we cannot read its result. Running it again would show no more.
    Unconfirmed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// A known runner, or a declared check.
    Tests,
    /// The project's `test` script, with a runner that we do not know.
    TestScript,
    /// A build or a validator.
    Build,
    /// A run of a script, which says something about that script alone.
    Script,
}

/// What a run checks. Every kind between `Tests` and `Script` has [`Strength::Build`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    Tests,
    Types,
    Build,
    Lint,
    /// A formatter that only reports.
    Format,
    /// A coverage gate on its own, such as `coverage report`.
    Coverage,
    Script,
}

/// The step that the session typed, where that is not the run's own command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typed {
    pub dir: String,
    pub command: String,
}

/// Why a run is no pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    TestsFailed,
    Broken,
    Threshold,
    Status,
    Missing,
    Refused,
    NoTests,
    AllSkipped,
    OnlyListed,
    Filtered,
    Interrupted,
    Background,
    NeverStarted,
    ScriptChanged,
    FolderUnknown,
    /// A compiler or a linter reported problems.
    Problems,
    NoSummary,
    NotBuilt,
    Unreadable,
    /// Every test skips itself on some condition, and the output does not say which did.
    MaySkip,
    /// Also stands for a cause that a later version recorded.
    #[serde(other)]
    Masked,
}

impl Cause {
    /// The line hid the result, and running the check another way would show it.
    pub(super) fn is_hidden(self) -> bool {
        matches!(self, Self::Masked | Self::Filtered)
    }

    pub(super) fn verdict(self) -> Verdict {
        match self {
            Self::TestsFailed | Self::Broken | Self::Threshold | Self::Status | Self::Problems => Verdict::Failed,
            Self::Unreadable | Self::MaySkip => Verdict::Unconfirmed,
            Self::Missing | Self::Refused => Verdict::CouldNotStart,
            Self::NoTests | Self::AllSkipped | Self::OnlyListed => Verdict::NothingRan,
            _ => Verdict::Unknown,
        }
    }
}

/// What one run of one check showed. It is stored in the ledger, so it holds no absolute path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// Where it ran, from the root. Empty for the root.
    pub dir: String,
    pub strength: Strength,
    pub verdict: Verdict,
    /// What narrowed it: paths from the root, ids and filters. Empty for a whole run.
    #[serde(default)]
    pub selectors: Vec<String>,
    #[serde(default)]
    pub counts: Option<Counts>,
    /// The tests that the output names: every failure, and the others where the runner lists them.
    #[serde(default)]
    pub tests: Vec<TestResult>,
    /// `tests` holds every test that ran.
    #[serde(default)]
    pub lists_all_tests: bool,
    /// It was told to record snapshots anew.
    #[serde(default)]
    pub updates_snapshots: bool,
    /// The host that it ran on over `ssh`.
    #[serde(default)]
    pub remote: Option<String>,
    /// It ran in a container that did not mount the project, so it saw only what the image was built from.
    #[serde(default)]
    pub in_unmounted_container: bool,
    /// The numbers of passing tests in each part that the output shows: a file, a binary, a package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<u32>,
    #[serde(default, skip_serializing_if = "Features::is_default")]
    pub features: Features,
    /// The files in which a red type check, build or linter found problems. Empty unless all of them were shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problem_files: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub measures_coverage: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed: Option<Typed>,
    /// The scripts that we could not follow, and on whose word it rests. It is no run if the session wrote one.
    #[serde(skip)]
    pub rests_on: Vec<String>,
    /// It ran what an earlier line built.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_build: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) kind: Option<RunKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cause: Option<Cause>,
    #[serde(default)]
    pub(super) scope: Scope,
    /// The declared check that it is a run of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) declared: Option<Credit>,
}

impl Run {
    /// A pass that shows nothing more.
    pub(super) fn new(command: String, dir: String, strength: Strength) -> Self {
        Self {
            command,
            dir,
            strength,
            verdict: Verdict::Passed,
            selectors: Vec::new(),
            counts: None,
            tests: Vec::new(),
            lists_all_tests: false,
            updates_snapshots: false,
            remote: None,
            in_unmounted_container: false,
            groups: Vec::new(),
            features: Features::default(),
            problem_files: Vec::new(),
            measures_coverage: false,
            typed: None,
            rests_on: Vec::new(),
            needs_build: false,
            kind: None,
            tool: None,
            cause: None,
            scope: Scope::default(),
            declared: None,
        }
    }

    pub(super) fn conclude(&mut self, cause: Option<Cause>) {
        (self.cause, self.verdict) = (cause, cause.map_or(Verdict::Passed, Cause::verdict));
    }

    /// For a host's tool that never tells a status. The line did not hide it, and running it again would not help.
    pub fn excuse_missing_status(&mut self) {
        if self.cause == Some(Cause::Masked) {
            self.conclude(Some(Cause::Unreadable));
        }
    }

    /// Takes back a pass of binaries that are older than the change.
    pub fn was_not_built(&mut self) {
        self.conclude(Some(Cause::NotBuilt));
    }

    /// Passes every text that came from a command or its output through `hide`.
    pub fn hide_secrets(&mut self, hide: impl Fn(&str) -> String) {
        // Two tests whose parameters look like secrets must stay two tests, and match the selectors that name them.
        let told_apart = |text: &mut String| {
            let (name, parameters) = text.split_at(text.find('[').filter(|_| text.ends_with(']')).unwrap_or(0));
            let digest = |text: &str| ContentId::of_bytes(text.as_bytes()).to_string()[..8].to_owned();
            *text = match hide(text) {
                hidden if hidden == *text => hidden,
                _ if !name.is_empty() && hide(name) == name => format!("{name}[#{}]", digest(parameters)),
                hidden => format!("{hidden} #{}", digest(text)),
            };
        };
        let names = self.tests.iter_mut().flat_map(|test| [&mut test.id, &mut test.name]);
        let picks = self.scope.paths.iter_mut().chain(&mut self.scope.left_out).filter(|path| path.contains("::"));
        let filters = self.scope.filters.iter_mut().map(Filter::text_mut);
        names.chain(picks).chain(filters).chain(&mut self.selectors).for_each(told_apart);
        for command in self.typed.iter_mut().map(|typed| &mut typed.command).chain([&mut self.command]) {
            *command = hide(command);
        }
    }

    /// What kind of check it is. A test run that also measures coverage is [`RunKind::Tests`].
    pub fn kind(&self) -> RunKind {
        self.kind.unwrap_or(match self.strength {
            Strength::Tests | Strength::TestScript => RunKind::Tests,
            Strength::Build => RunKind::Build,
            Strength::Script => RunKind::Script,
        })
    }

    /// The program that did the checking, such as `pytest` or `ruff`. `None` for a task that we could not follow.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref().or(self.scope.runner.as_deref())
    }

    /// The folder and the command as the session spelt them, such as `uv run pytest -q` or `make test`.
    pub fn as_typed(&self) -> (&str, &str) {
        self.typed.as_ref().map_or((&self.dir, &self.command), |typed| (&typed.dir, &typed.command))
    }

    /// It is known to have picked some of the tests. `selectors` also holds flags that only may have.
    pub fn is_narrowed(&self) -> bool {
        let only_may = |selector: &String| self.scope.filters.contains(&Filter::Unsure(selector.clone()));
        !self.selectors.iter().all(only_may)
    }

    /// It failed because coverage is below the project's floor.
    pub fn failed_coverage(&self) -> bool {
        self.cause == Some(Cause::Threshold) || self.kind() == RunKind::Coverage && self.verdict == Verdict::Failed
    }

    /// Whether it ran tests from this file, which may be a source file that has tests inline.
    pub fn ran_file(&self, test_file: &str) -> bool {
        let ran = |test: &TestResult| test.outcome != Outcome::Skipped && test.file.as_deref() == Some(test_file);
        self.tests.iter().any(ran)
            || match &self.scope.files {
                Some(files) => files.iter().any(|file| file == test_file),
                None => self.scope.holds(test_file) && self.scope.includes_file(test_file),
            }
    }

    /// Whether it would have run a test that an earlier run reported.
    pub fn reran(&self, test: &TestResult) -> bool {
        self.reran_despite(&[], test)
    }

    /// The same for a test of the run `earlier`. A flag that both runs had did not keep that test out.
    pub fn reran_from(&self, earlier: &Self, test: &TestResult) -> bool {
        self.reran_despite(&earlier.scope.filters, test)
    }

    fn reran_despite(&self, harmless: &[Filter], test: &TestResult) -> bool {
        let may_leave_it_out = |filter: &Filter| filter.is_unsure() && !harmless.contains(filter);
        // Tests in different files or packages may share an id.
        let is_it = |again: &&TestResult| again.id == test.id && (test.file.is_none() || again.file == test.file);
        let listed = self.tests.iter().filter(is_it).any(|again| again.outcome != Outcome::Skipped);
        let is_suite = matches!(self.strength, Strength::Tests | Strength::TestScript);
        listed || is_suite && !self.scope.filters.iter().any(may_leave_it_out) && self.scope.includes_test(test)
    }

    /// It stopped with an error before any test had a result.
    pub fn did_not_build(&self) -> bool {
        self.cause == Some(Cause::Broken) && self.counts.is_none() && self.tests.is_empty()
    }

    /// Why it is no pass, in a few words.
    pub fn why_not(&self, lang: Lang) -> String {
        let failures = self.tests.iter().filter(|test| test.outcome == Outcome::Failed).map(|test| &test.id);
        let (names, count) = (text::few(failures, 3), self.counts.map_or(0, |counts| counts.failed));
        let Some(cause) = self.cause else { return say!(lang, "it passed", "통과했습니다") };
        match cause {
            Cause::TestsFailed if names.is_empty() => say!(lang, "{count} failed", "{count}개가 실패했습니다"),
            Cause::TestsFailed => say!(lang, "failed: {names}", "실패: {names}"),
            Cause::Broken => say!(lang, "it stopped with an error", "오류로 멈췄습니다"),
            Cause::Threshold => say!(lang, "coverage is below the threshold", "커버리지가 기준에 못 미칩니다"),
            Cause::Status => say!(lang, "it exited with an error", "오류 코드로 끝났습니다"),
            Cause::Missing => {
                say!(lang, "the program or script was not found", "프로그램이나 스크립트를 찾지 못했습니다")
            }
            Cause::Refused => say!(lang, "the runner refused its arguments", "러너가 인자를 거부했습니다"),
            Cause::NoTests => say!(lang, "no test ran", "실행된 테스트가 없습니다"),
            Cause::AllSkipped => say!(lang, "every test was skipped", "모든 테스트를 건너뛰었습니다"),
            Cause::OnlyListed => {
                say!(lang, "its flags keep the tests from running", "옵션 때문에 테스트가 실행되지 않았습니다")
            }
            Cause::Masked => say!(
                lang,
                "its exit status was hidden and no closing summary was shown",
                "종료 코드가 가려졌고 마지막 요약도 보이지 않았습니다"
            ),
            Cause::Filtered => {
                say!(
                    lang,
                    "the pipe after it could have hidden a failure, so leave the pipe out",
                    "뒤따르는 파이프가 실패를 가렸을 수 있으니 파이프 없이 실행하세요"
                )
            }
            Cause::Interrupted => say!(lang, "it was stopped before it finished", "끝나기 전에 중단되었습니다"),
            Cause::Background => {
                say!(lang, "it was only started, in the background", "백그라운드에서 시작만 되었습니다")
            }
            Cause::NeverStarted => say!(lang, "an earlier step of the line failed", "같은 줄의 앞 단계가 실패했습니다"),
            Cause::ScriptChanged => say!(
                lang,
                "the test script was changed and runs no known runner",
                "test 스크립트가 바뀌었고 알려진 러너를 실행하지 않습니다"
            ),
            Cause::Problems if self.problem_files.is_empty() => {
                say!(lang, "it found problems", "문제를 발견했습니다")
            }
            Cause::Problems => {
                let files = text::few(&self.problem_files, 3);
                say!(lang, "it found problems in {files}", "{files}에서 문제를 발견했습니다")
            }
            Cause::NoSummary => say!(
                lang,
                "it exited before printing its summary, so not every test ran",
                "요약을 출력하기 전에 끝나서 모든 테스트가 실행되지는 않았습니다"
            ),
            Cause::NotBuilt => say!(
                lang,
                "it ran binaries that were built before the change",
                "변경 전에 빌드된 바이너리를 실행했습니다"
            ),
            Cause::Unreadable => {
                say!(lang, "its output does not show what it checked", "무엇을 검사했는지 출력에서 알 수 없습니다")
            }
            Cause::MaySkip => say!(
                lang,
                "each of its tests may have skipped itself, which only `-v` shows",
                "모든 테스트가 건너뛰어졌을 수 있으며 `-v`로만 알 수 있습니다"
            ),
            Cause::FolderUnknown => say!(lang, "the folder that it ran in is unknown", "실행된 폴더를 알 수 없습니다"),
        }
    }
}
