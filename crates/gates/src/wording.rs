//! Why a check is still owed, in words.

use crate::debt::{Owed, Why};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};
use smtw_project::ledger::Evidence;

/// Why a check is still owed.
pub fn why(owed: &Owed, lang: Lang) -> String {
    match &owed.why {
        Why::NotRun => say!(lang, "no check has run since the change", "변경 뒤에 검사를 실행하지 않았습니다"),
        Why::NoPass(run) => no_pass(run, lang),
        Why::Stale(run, _) if run.ran.run.in_unmounted_container => {
            let line = line_of(run);
            say!(
                lang,
                "`{line}` ran in a container that does not mount the change and was not rebuilt",
                "`{line}`은(는) 변경이 마운트되지도 다시 빌드되지도 않은 컨테이너에서 실행되었습니다"
            )
        }
        Why::Stale(run, files) if !run.passed() => {
            let (seen, files) = (no_pass(run, lang), few(files, 3));
            say!(
                lang,
                "{seen}, and has not run again since {files} changed",
                "{seen}. {files} 변경 뒤로는 다시 실행하지 않았습니다"
            )
        }
        Why::Stale(run, files) => {
            let (line, files) = (line_of(run), few(files, 3));
            say!(lang, "{files} changed after `{line}` passed", "`{line}` 통과 뒤에 {files}이(가) 바뀌었습니다")
        }
        Why::NotRerun(red) => {
            let seen = no_pass(red, lang);
            say!(
                lang,
                "{seen}, and the narrower pass since did not run that again",
                "{seen}. 그 뒤의 부분 실행은 이를 다시 실행하지 않았습니다"
            )
        }
        Why::NotLoaded(run) => {
            let line = line_of(run);
            say!(
                lang,
                "`{line}` ran without the features or build tags that compile it",
                "`{line}`은(는) 이 파일을 컴파일하는 feature나 빌드 태그 없이 실행되었습니다"
            )
        }
        Why::UsedBy(user) => {
            let user = one_line(user, 120);
            say!(
                lang,
                "{user} uses a name that it no longer exports",
                "{user}이(가) 더 이상 내보내지 않는 이름을 씁니다"
            )
        }
        Why::Merged => say!(
            lang,
            "two lines of this session's work were merged, and no run has seen them together",
            "이 세션의 두 갈래 작업을 병합한 뒤 함께 검사한 적이 없습니다"
        ),
        Why::MissedOwnTests(run, tests) => {
            let (line, tests) = (line_of(run), few(tests, 2));
            say!(
                lang,
                "`{line}` left out its own tests, {tests}",
                "`{line}`은(는) 해당 테스트({tests})를 실행하지 않았습니다"
            )
        }
    }
}

/// What a run showed, where that is no pass.
pub fn no_pass(run: &Evidence, lang: Lang) -> String {
    let (line, failures) = (line_of(run), few(run.failures().map(|test| &test.id), 2));
    if failures.is_empty() {
        let why = run.ran.run.why_not(lang);
        say!(lang, "`{line}` is no pass ({why})", "`{line}`은(는) 통과가 아닙니다({why})")
    } else {
        say!(lang, "`{line}` failed ({failures})", "`{line}`이(가) 실패했습니다({failures})")
    }
}

pub(crate) fn line_of(run: &Evidence) -> String {
    one_line(run.ran.run.as_typed().1, 80)
}
