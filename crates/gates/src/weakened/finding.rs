//! One way in which tests got weaker.

use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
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
}

impl Kind {
    /// Whether it is a finding only if the test had failed first, which takes runs to tell.
    pub fn needs_a_failure(self) -> bool {
        matches!(self, Self::ExpectationChanged | Self::SnapshotChanged | Self::SetupChanged)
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
    pub file: String,
    /// One-based, in the present version; for what is gone, in the baseline.
    pub line: usize,
    /// By their baseline names. Empty for configuration and snapshots.
    pub tests: Vec<TestName>,
    pub old: String,
    pub new: String,
    /// The lines of the test as it is now.
    #[serde(skip)]
    pub span: Option<RangeInclusive<usize>>,
    /// Stands for the test's code as it is now: a disclosure lasts while this does.
    #[serde(skip)]
    pub version: String,
}

impl Finding {
    pub fn new(kind: Kind, file: &str, line: usize, old: &str, new: &str) -> Self {
        let (tests, span, version) = (Vec::new(), None, new.to_owned());
        Self { kind, file: file.to_owned(), line, tests, old: old.to_owned(), new: new.to_owned(), span, version }
    }

    /// Names this finding for as long as its test stays as it is, wherever in the file that moves.
    pub fn key(&self) -> String {
        let tests = self.tests.iter().filter(|_| self.kind != Kind::RunnerNarrowed).map(|test| &test.name);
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
        let shown = |text: &str| format!("`{}`", one_line(text, width));
        let change = match (self.old.is_empty(), self.new.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!(": + {}", shown(&self.new)),
            (false, true) => format!(": - {}", shown(&self.old)),
            (false, false) => format!(": {} -> {}", shown(&self.old), shown(&self.new)),
        };
        format!("{}:{} {}{change}", one_line(&self.file, 120), self.line, self.headline(lang))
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
        }
        same
    });
    findings
}
