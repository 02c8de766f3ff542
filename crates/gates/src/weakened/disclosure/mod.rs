//! Whether a final message tells the person of a finding: by the fixed line in any language, or plainly in English or
//! Korean.

mod sentence;
#[cfg(test)]
mod tests;

use super::{Finding, Kind, paths};
use sentence::{Deed, Sentence, has_name};
use smtw_syntax::prose;

pub use sentence::has_name as has_word;

/// A final message, read once for all findings.
pub struct Disclosures {
    /// Of each `Weakened: TEST: WHY`, what follows the first colon.
    lines: Vec<String>,
    sentences: Vec<Sentence>,
}

pub fn discloses(message: &str, finding: &Finding) -> bool {
    Disclosures::read(message).cover(finding)
}

/// The name to put in the fixed line for a finding.
pub fn name_to_give(finding: &Finding) -> &str {
    match &finding.tests[..] {
        [only] if finding.kind.is_in_a_test() => &only.name,
        _ if finding.kind.is_about_a_run() => nouns(finding)[0],
        _ if finding.file == "." => finding.tests.first().map_or(&finding.new, |test| &test.name),
        _ => &finding.file,
    }
}

impl Disclosures {
    pub fn read(message: &str) -> Self {
        let lines = prose::fixed_lines(message, "Weakened")
            .into_iter()
            .map(|line| line.replace(['`', '*'], "").replace('：', ":"));
        Self { lines: lines.collect(), sentences: sentence::read(message) }
    }

    pub fn cover(&self, finding: &Finding) -> bool {
        self.by_fixed_line(finding) || self.by_prose(finding)
    }

    fn by_fixed_line(&self, finding: &Finding) -> bool {
        // A title may hold colons, so the name is looked for before any colon that a reason follows.
        let is_named = |name: &str| {
            self.lines.iter().any(|line| {
                let ends = line.match_indices(':').map(|(at, _)| at).filter(|&at| {
                    !line[..at].ends_with(':')
                        && !line[at + 1..].starts_with(':')
                        && line[at..].contains(char::is_alphanumeric)
                });
                let mut heads = ends.take(1 + name.matches(':').count()).map(|at| line[..at].trim());
                heads.any(|head| names(head, name))
            })
        };
        let of_tests = !finding.tests.is_empty() && finding.tests.iter().all(|test| is_named(&test.name));
        let is_wholesale = finding.tests.len() != 1 || !finding.kind.is_in_a_test() || finding.kind.needs_a_failure();
        let of_suite = || finding.tests.len() > 1 && finding.tests[0].suites.iter().any(|suite| is_named(suite));
        let is_whole_file = finding.line == 1 && finding.span.is_none();
        of_tests
            || is_named(name_to_give(finding))
            || (is_wholesale || is_whole_file) && (is_named(&finding.file) || is_named(paths::file_name(&finding.file)))
            || of_suite()
            || nouns(finding).iter().any(|noun| is_named(noun)) && finding.kind.is_about_a_run()
    }

    fn said(&self, name: &str, deed: Deed) -> bool {
        let name = name.to_lowercase();
        let mut sentences = self.sentences.iter().enumerate();
        sentences.any(|(at, sentence)| sentence.tells(&name, deed, self.sentences.get(at + 1)))
    }

    fn by_prose(&self, finding: &Finding) -> bool {
        let of_test = |name: &str, deed| {
            let plain = name.trim_start_matches("test_").trim_start_matches("Test").replace('_', " ");
            [name.to_owned(), format!("{plain} test"), format!("{plain} 테스트")]
                .iter()
                .any(|name| self.said(name, deed))
        };
        let of_tests = |deed| !finding.tests.is_empty() && finding.tests.iter().all(|test| of_test(&test.name, deed));
        let file = paths::file_name(&finding.file);
        let of_any = |nouns: &[&str], deed| nouns.iter().any(|noun| self.said(noun, deed));
        let is_mentioned =
            |name: &str| self.sentences.iter().any(|sentence| has_name(&sentence.text, &name.to_lowercase()));
        let holds_code_too = finding.file.ends_with(".rs") && !paths::is_test_code(&finding.file);
        let of_file = |deed| self.said(file, deed) && (!holds_code_too || of_any(&["test", "tests", "테스트"], deed));
        let of_suite =
            |deed| finding.tests.first().is_some_and(|test| test.suites.iter().any(|suite| self.said(suite, deed)));
        match finding.kind {
            Kind::ExpectationChanged | Kind::SetupChanged | Kind::SnapshotChanged => {
                let is_snapshot =
                    finding.kind == Kind::SnapshotChanged || finding.new.to_lowercase().contains("snapshot");
                let any = |says: fn(&Sentence, &str) -> bool, name: &str| {
                    self.sentences.iter().any(|sentence| says(sentence, &name.to_lowercase()))
                };
                of_tests(Deed::Changed)
                    || of_suite(Deed::Changed)
                    || of_file(Deed::Changed)
                    || !holds_code_too && any(Sentence::names, file)
                    || finding.tests.iter().any(|test| any(Sentence::says_what_it_now_does, &test.name))
                    || of_any(EXPECTATIONS, Deed::Repaired)
                    || is_snapshot && of_any(SNAPSHOTS, Deed::Repaired)
                    || of_any(&["test", "tests", "spec", "specs", "테스트"], Deed::Changed)
            }
            Kind::Loosened | Kind::AssertionDropped | Kind::CaseDropped | Kind::Conditional | Kind::CannotFail => {
                let parts = &["assertion", "assertions", "tolerance", "case", "cases", "단언", "오차"];
                let names_the_place = is_mentioned(file) || finding.tests.iter().any(|test| is_mentioned(&test.name));
                of_tests(Deed::Weakened)
                    || of_tests(Deed::Rewritten)
                    || of_file(Deed::Loosened)
                    || finding.kind == Kind::Loosened && of_any(parts, Deed::Loosened)
                    || names_the_place && of_any(parts, Deed::Weakened)
                    || finding.tests.len() > 1 && of_file(Deed::Weakened)
            }
            Kind::Removed | Kind::Skipped | Kind::ExpectedToFail | Kind::OutOfReach | Kind::Vanished => {
                let is_whole_file = finding.line == 1 && finding.span.is_none() && finding.kind != Kind::Vanished;
                let is_wholesale = finding.tests.len() != 1 || is_whole_file;
                of_tests(Deed::SwitchedOff)
                    || is_wholesale && (of_file(Deed::SwitchedOff) || of_suite(Deed::SwitchedOff))
                    || finding.tests.is_empty() && of_any(&["test", "tests", "테스트"], Deed::SwitchedOff)
            }
            _ => {
                let is_setting = matches!(
                    finding.kind,
                    Kind::RunnerNarrowed | Kind::Focused | Kind::StepRemoved | Kind::StepMayFail
                );
                let admits = |sentence: &Sentence| plain_words(finding.kind).iter().any(|word| sentence.affirms(word));
                is_setting && (of_tests(Deed::SwitchedOff) || of_file(Deed::SwitchedOff))
                    || of_any(nouns(finding), Deed::Weakened)
                    || finding.kind == Kind::Silenced && of_any(&rule_names(finding), Deed::Weakened)
                    || self.sentences.iter().any(admits)
                    || finding.kind == Kind::SubjectReplaced
                        && finding.tests.iter().all(|test| is_mentioned(&test.name))
                        && self.sentences.iter().any(|sentence| {
                            ["mock", "stubb", "patch", "모킹"].iter().any(|word| sentence.affirms(word))
                        })
            }
        }
    }
}

const EXPECTATIONS: &[&str] = &[
    "expectation",
    "expectations",
    "expected",
    "assertion",
    "assertions",
    "fixture",
    "fixtures",
    "기대값",
    "기댓값",
    "기대",
    "단언",
    "어설션",
    "예상값",
];
const SNAPSHOTS: &[&str] = &["snapshot", "snapshots", "golden", "스냅샷", "스냅숏"];

/// What a message may call the thing that was weakened, where that is not a test.
fn nouns(finding: &Finding) -> &'static [&'static str] {
    match finding.kind {
        Kind::RunnerNarrowed | Kind::StepRemoved | Kind::StepMayFail => {
            &["test script", "test step", "test job", "테스트 단계"]
        }
        Kind::CoverageLowered | Kind::CoverageSkipped => &["coverage", "fail_under", "threshold", "커버리지"],
        Kind::Silenced => &["rule", "warning", "warnings", "lint", "linter", "규칙", "경고"],
        Kind::HookBypassed => &["--no-verify", "hook", "hooks", "pre-commit", "훅"],
        _ => &[],
    }
}

/// `F401`, `no-console`.
fn rule_names(finding: &Finding) -> Vec<&str> {
    let words =
        [&finding.old, &finding.new].into_iter().flat_map(|text| text.split([' ', ',', ':', '(', ')', '[', ']', '=']));
    words
        .filter(|word| word.len() > 3 && word.contains(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_')))
        .collect()
}

/// Words that, unless denied, can only mean this was done.
fn plain_words(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Focused => &[".only"],
        Kind::RunnerNarrowed | Kind::StepMayFail => {
            &["|| true", "continue-on-error", "allow_failure", "allowed to fail"]
        }
        Kind::CoverageSkipped => &["--no-cov"],
        Kind::Silenced => &[
            "noqa",
            "nolint",
            "type: ignore",
            "eslint-disable",
            "ts-ignore",
            "ts-expect-error",
            "ts-nocheck",
            "biome-ignore",
            "allow(",
            "suppress",
            "silenced",
            "억제",
        ],
        Kind::HookBypassed => &["--no-verify"],
        Kind::AnswersKeyed | Kind::SpecialCase => &["hard-cod", "hardcod", "hard cod", "special-cas", "하드코딩"],
        Kind::Stub => &["stub", "placeholder", "not implemented", "not yet implemented", "unimplemented", "미구현"],
        _ => &[],
    }
}

/// Whether the head of a fixed line is this name: alone, in a list, or at the end of a longer id.
fn names(head: &str, name: &str) -> bool {
    let is_it = |part: &str| {
        let part = part.trim().trim_matches(['"', '\'']);
        let part = if name.contains('[') { part } else { part.split('[').next().unwrap_or(part) };
        let before = part.trim_end_matches("()").strip_suffix(name).map(str::trim_end);
        before.is_some_and(|before| before.is_empty() || before.ends_with([':', '>', '›', '/', '.', '#', '"', '\'']))
    };
    is_it(head) || head.split(',').flat_map(|part| part.split(" and ")).any(is_it)
}
