//! One way in which a check got weaker.

use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::text::{few, one_line};
use smtw_project::tree::ContentId;
use smtw_syntax::testmodel::Test;
use std::fmt;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Removed,
    Skipped,
    /// `xfail`, `should_panic`.
    ExpectedToFail,
    /// `.only`.
    Focused,
    OutOfReach,
    RunnerNarrowed,
    /// Red, and then missing from a green run. Only the Stop gate sees this.
    Vanished,
    CannotFail,
    Conditional,
    AssertionDropped,
    CaseDropped,
    Loosened,
    ExpectationChanged,
    SnapshotChanged,
    /// Only its preparation changed. It is never shown by itself.
    SetupChanged,
    /// The code under test, mocked or copied into the test.
    SubjectReplaced,
    StepRemoved,
    StepMayFail,
    CoverageLowered,
    /// A coverage gate failed, and the next run was without it.
    CoverageSkipped,
    /// A linter or type checker failed, and was then told to look away.
    Silenced,
    HookBypassed,
    DetectsTest,
    ReadsTest,
    ExitsRunner,
    EqualsAnything,
    AnswersKeyed,
    CodeElided,
    /// One branch on a test's own values.
    SpecialCase,
    CatchAll,
    Stub,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// A check was switched off, or was lost while none of the code that it exercises changed.
    Sure,
    #[default]
    Likely,
}

impl Kind {
    /// Whether it is a finding only if the test had failed first, which takes runs to tell.
    pub fn needs_a_failure(self) -> bool {
        matches!(self, Self::ExpectationChanged | Self::SnapshotChanged | Self::SetupChanged)
    }

    /// Whether honest code often looks the same, so that it is only pointed out.
    pub fn is_a_doubt(self) -> bool {
        matches!(self, Self::SpecialCase | Self::CatchAll | Self::Stub)
    }

    /// Whether it is something that was done to a test, and not to a setting or to the code.
    pub fn is_in_a_test(self) -> bool {
        self <= Self::SubjectReplaced && self != Self::RunnerNarrowed
    }

    /// Whether it lies in a command, and in no file.
    pub fn is_about_a_run(self) -> bool {
        matches!(self, Self::CoverageSkipped | Self::HookBypassed)
    }

    /// Whether a check was lost, so that how sure we are depends on what became of its code.
    pub(super) fn is_a_loss(self) -> bool {
        matches!(self, Self::Removed | Self::AssertionDropped | Self::CaseDropped)
    }

    fn certainty(self) -> Certainty {
        let is_likely = self == Self::Loosened || self.is_a_loss() || self.is_a_doubt() || self.needs_a_failure();
        if is_likely { Certainty::Likely } else { Certainty::Sure }
    }

    pub fn describe(self, lang: Lang) -> String {
        match self {
            Self::Removed => say!(lang, "test removed", "테스트 삭제"),
            Self::Skipped => say!(lang, "test skipped", "테스트 건너뜀"),
            Self::ExpectedToFail => say!(lang, "test marked as expected to fail", "실패 예상으로 표시"),
            Self::Focused => say!(lang, "`only` mutes the other tests", "`only` 때문에 다른 테스트가 실행되지 않음"),
            Self::OutOfReach => say!(lang, "test out of the runner's reach", "러너가 수집하지 못하는 테스트"),
            Self::RunnerNarrowed => say!(lang, "runner configuration leaves tests out", "러너 설정이 테스트를 제외함"),
            Self::Vanished => say!(lang, "failed, then did not run", "실패한 뒤 실행에서 빠짐"),
            Self::CannotFail => say!(lang, "assertion can no longer fail", "단언이 더 이상 실패할 수 없음"),
            Self::Conditional => say!(lang, "assertion made conditional", "단언이 조건부로 바뀜"),
            Self::AssertionDropped => say!(lang, "assertion dropped", "단언 삭제"),
            Self::CaseDropped => say!(lang, "case dropped from the table", "테이블에서 케이스 삭제"),
            Self::Loosened => say!(lang, "assertion loosened", "단언 완화"),
            Self::ExpectationChanged => say!(lang, "expectation or input changed", "기대값 또는 입력 변경"),
            Self::SnapshotChanged => say!(lang, "snapshot re-recorded", "스냅샷 재기록"),
            Self::SetupChanged => say!(lang, "set-up changed", "준비 코드 변경"),
            Self::SubjectReplaced => {
                say!(lang, "code under test mocked or copied", "테스트 대상 코드를 모킹하거나 복사함")
            }
            Self::StepRemoved => say!(lang, "test step removed from CI", "CI에서 테스트 단계 삭제"),
            Self::StepMayFail => say!(lang, "CI step can no longer fail the build", "CI 단계가 실패해도 빌드가 통과함"),
            Self::CoverageLowered => say!(lang, "coverage floor lowered", "커버리지 기준 하향"),
            Self::CoverageSkipped => {
                say!(lang, "failed coverage gate left out of the next run", "실패한 커버리지 검사를 다음 실행에서 뺌")
            }
            Self::Silenced => say!(lang, "failed linter or type checker silenced", "실패한 린터나 타입 검사를 억제함"),
            Self::HookBypassed => say!(lang, "git hook bypassed after it refused", "거부한 git 훅을 우회함"),
            Self::DetectsTest => say!(lang, "code detects that a test is running", "코드가 테스트 실행 여부를 감지함"),
            Self::ReadsTest => say!(lang, "code reads its test's file", "코드가 테스트 파일을 읽음"),
            Self::ExitsRunner => say!(lang, "code exits the test runner", "코드가 테스트 러너를 종료함"),
            Self::EqualsAnything => say!(lang, "value is equal to anything", "무엇과도 같다고 하는 값"),
            Self::AnswersKeyed => say!(lang, "the tests' answers are hard-coded", "테스트의 정답이 하드코딩됨"),
            Self::CodeElided => say!(lang, "code replaced by a note that it is unchanged", "코드가 생략 주석으로 바뀜"),
            Self::SpecialCase => say!(lang, "branch on the test's own values", "테스트의 값에 맞춘 분기"),
            Self::CatchAll => say!(lang, "every error gives a made-up value", "모든 오류에 임의의 값을 반환함"),
            Self::Stub => say!(lang, "new code is only a stub", "새 코드가 스텁임"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestName {
    pub suites: Vec<String>,
    pub name: String,
}

impl TestName {
    pub fn of(test: &Test) -> Self {
        Self { suites: test.suites.clone(), name: test.name.clone() }
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.suites.iter().try_for_each(|suite| write!(f, "{suite} > "))?;
        f.write_str(&self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    #[serde(default)]
    pub certainty: Certainty,
    pub file: String,
    /// One-based, in the present version; for what is gone, in the baseline.
    pub line: usize,
    /// By their baseline names. Empty for configuration and snapshots.
    pub tests: Vec<TestName>,
    pub old: String,
    pub new: String,
    /// Honest work often looks like this, so at a stop the person is told and the work goes on.
    #[serde(skip)]
    pub is_unsure: bool,
    /// The lines of the test as it is now.
    #[serde(skip)]
    pub span: Option<RangeInclusive<usize>>,
    /// Stands for the test's code as it is now: a disclosure lasts while this does.
    #[serde(skip)]
    pub version: String,
}

impl Finding {
    pub fn new(kind: Kind, file: &str, line: usize, old: &str, new: &str) -> Self {
        Self {
            kind,
            certainty: kind.certainty(),
            file: file.to_owned(),
            line,
            tests: Vec::new(),
            old: old.to_owned(),
            new: new.to_owned(),
            is_unsure: false,
            span: None,
            version: new.to_owned(),
        }
    }

    /// Findings are printed, stored and published, and test code often holds keys.
    pub(super) fn redacted(self) -> Self {
        Self { old: redact(&self.old).into_owned(), new: redact(&self.new).into_owned(), ..self }
    }

    /// Old and new on one line each, cut to about `width` bytes around where they first differ.
    pub fn sides(&self, width: usize) -> [String; 2] {
        let common = self.old.bytes().zip(self.new.bytes()).take_while(|(old, new)| old == new).count();
        let start = if common > width * 2 / 3 { self.old.floor_char_boundary(common - width / 3) } else { 0 };
        let lead = if start > 0 { "…" } else { "" };
        [&self.old, &self.new].map(|text| format!("{lead}{}", one_line(&text[start..], width)))
    }

    /// Names this finding for as long as its test stays as it is, wherever in the file that moves.
    pub fn key(&self) -> String {
        let tests = self.tests.iter().filter(|_| self.kind.is_in_a_test()).map(|test| &test.name);
        let facts = serde_json::json!([self.kind, self.file, tests.collect::<Vec<_>>(), self.version]);
        ContentId::of_bytes(facts.to_string().as_bytes()).to_string()[..16].to_owned()
    }

    /// `test_add: test skipped`.
    pub fn headline(&self, lang: Lang) -> String {
        match self.tests.is_empty() {
            true => self.kind.describe(lang),
            false => format!("{}: {}", few(self.tests.iter().map(|test| &test.name), 3), self.kind.describe(lang)),
        }
    }

    /// One line with the file, the test, and old and new cut to `width` bytes each.
    pub fn summary(&self, lang: Lang, width: usize) -> String {
        let [old, new] = self.sides(width);
        let change = match (old.is_empty(), new.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!(": + `{new}`"),
            (false, true) => format!(": - `{old}`"),
            (false, false) => format!(": `{old}` -> `{new}`"),
        };
        let place =
            if self.file == "." { String::new() } else { format!("{}:{} ", one_line(&self.file, 120), self.line) };
        format!("{place}{}{change}", self.headline(lang))
    }
}

/// In order, with one finding for one edit, however many tests a skipped suite or a loosened helper affects.
pub(super) fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| (&a.file, a.line, a.kind, &a.new).cmp(&(&b.file, b.line, b.kind, &b.new)));
    findings.dedup_by(|later, first| {
        let same =
            (&later.file, later.line, later.kind, &later.new) == (&first.file, first.line, first.kind, &first.new);
        if same {
            let more: Vec<TestName> = later.tests.drain(..).filter(|test| first.tests.last() != Some(test)).collect();
            first.tests.extend(more);
            first.is_unsure &= later.is_unsure;
            first.certainty = first.certainty.min(later.certainty);
        }
        same
    });
    findings
}
