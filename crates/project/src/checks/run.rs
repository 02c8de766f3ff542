//! The record of one run, and the questions that the gates ask of it.

use super::Check;
use super::catalogue::Kind;
use super::declared::Credit;
use super::scope::Scope;
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_base::paths::{is_within, parent};
use smtw_base::text;
use smtw_syntax::runners::{Counts, Language, Outcome, TestResult};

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
    /// Also stands for a cause that a later version recorded.
    #[serde(other)]
    Masked,
}

impl Cause {
    pub(super) fn verdict(self) -> Verdict {
        match self {
            Self::TestsFailed | Self::Broken | Self::Threshold | Self::Status => Verdict::Failed,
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
            cause: None,
            scope: Scope::default(),
            declared: None,
        }
    }

    pub(super) fn conclude(&mut self, cause: Option<Cause>) {
        (self.cause, self.verdict) = (cause, cause.map_or(Verdict::Passed, Cause::verdict));
    }

    /// Whether this run is one of `check`, for a change to the file at `path`. It need not have passed.
    pub fn serves(&self, check: &Check, path: &str) -> bool {
        let scope = &self.scope;
        if self.remote.is_some() || !scope.mounts.is_empty() && !scope.mounts.iter().any(|mount| is_within(path, mount))
        {
            return false;
        }
        if check.declared {
            return self.declared.as_ref().is_some_and(|credit| credit.is_for(check));
        }
        if self.declared.as_ref().is_some_and(|credit| !credit.is_total() || scope.language.is_none()) {
            return false;
        }
        let (language, strong_enough) = match (check.kind, self.strength) {
            (Kind::Suite(_), Strength::Build | Strength::Script) => return false,
            (Kind::Build(_), Strength::Script) => return self.reaches(path),
            (Kind::Build(language), Strength::Build) => (language, self.reaches(path)),
            (Kind::Suite(language) | Kind::Build(language), _) => (language, true),
        };
        // A file that only borrows the nearest check can borrow any other in the same folder.
        let borrows = Language::of(path) != language || language.is_none();
        let fits = borrows || scope.language.is_none() || scope.language == language;
        strong_enough && fits && scope.is_run_of(&check.dir, path)
    }

    /// Whether a change to this file could change the run's result.
    pub fn reaches(&self, path: &str) -> bool {
        if let Some(credit) = &self.declared {
            return credit.covers(path);
        }
        let (scope, language) = (&self.scope, Language::of(path));
        match self.strength {
            Strength::Script => return self.selectors.iter().any(|script| script == path),
            Strength::Build if !scope.includes_file(path) => return false,
            _ => {}
        }
        // Any language may have an extension in C.
        if language.zip(scope.language).is_some_and(|(file, run)| file != run && file != Language::C) {
            return false;
        }
        let configures =
            |folder: &str| language.is_some() && Language::of_source(path).is_none() && is_within(folder, parent(path));
        let beside_launch = scope.launched_in.as_deref() == Some(parent(path));
        beside_launch
            || scope.packages.iter().chain(&scope.uses).any(|folder| is_within(path, folder) || configures(folder))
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
        // Tests in different files or packages may share an id.
        let is_it = |again: &&TestResult| again.id == test.id && (test.file.is_none() || again.file == test.file);
        let listed = self.tests.iter().filter(is_it).any(|again| again.outcome != Outcome::Skipped);
        let is_suite = matches!(self.strength, Strength::Tests | Strength::TestScript);
        listed || is_suite && self.scope.includes_test(test)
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
                    "the pipe after it could have hidden a failure",
                    "뒤따르는 파이프가 실패를 가렸을 수 있습니다"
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
            Cause::FolderUnknown => say!(lang, "the folder that it ran in is unknown", "실행된 폴더를 알 수 없습니다"),
        }
    }
}
