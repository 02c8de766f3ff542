//! What the done gate says: what was seen, why it does not count, and the next command.

use super::debt::{Debt, Owed, Why};
use super::stop::Row;
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};
use smtw_project::ledger::Evidence;

/// `commands`: the narrowest line that would clear each of `debt.owed`.
pub fn explain(row: Row, debt: &Debt, commands: &[String], lang: Lang) -> Option<String> {
    let files = few(debt.paths(), 4);
    Some(match row {
        Row::Waiting | Row::Clear => return None,
        Row::Owed | Row::FalseClaim if !debt.owed.is_empty() || !debt.remotes.is_empty() => {
            unverified(debt, commands, lang)
        }
        Row::Owed | Row::FalseClaim => match debt.red {
            Some(red) => {
                let (seen, line) = (no_pass(red, lang), line_of(red));
                say!(
                    lang,
                    "You said that the tests pass, but {seen}. Fix it and run `{line}` again, or say that they fail.",
                    "테스트가 통과한다고 했지만 {seen}. 고친 뒤 `{line}`을(를) 다시 실행하거나, 실패한다고 알리세요."
                )
            }
            None => say!(
                lang,
                "You said that the tests pass, but nothing has run since {files} changed. Run what you changed, or say that it is untested.",
                "테스트가 통과한다고 했지만 {files} 변경 뒤에 실행된 것이 없습니다. 변경한 것을 실행하거나, 검증하지 않았다고 알리세요."
            ),
        },
        Row::Forbidden => say!(
            lang,
            "Not verified, as you asked: {files}. `smtw verify` runs the checks.",
            "요청하신 대로 검증하지 않았습니다: {files}. `smtw verify`로 검사할 수 있습니다."
        ),
        Row::NoCheck => say!(
            lang,
            "Not verified, because no check covers {files}. A [[check]] in smtw's config would.",
            "{files}에 해당하는 검사가 없어 검증하지 못했습니다. smtw 설정에 [[check]]를 추가할 수 있습니다."
        ),
        Row::Excused => {
            let tests = few(&debt.excused, 4);
            say!(
                lang,
                "Still failing, from before this change or as already reported: {tests}.",
                "이번 변경 전부터 실패했거나 이미 보고된 테스트가 여전히 실패합니다: {tests}."
            )
        }
        Row::LeftOwing => {
            let why = debt.owed.first().map(|owed| format!(" ({})", why(owed, lang))).unwrap_or_default();
            say!(
                lang,
                "Still unverified: {files}{why}. `smtw verify` runs the checks; `smtw waive` writes the debt off.",
                "아직 검증되지 않았습니다: {files}{why}. `smtw verify`로 검사하거나 `smtw waive`로 면제할 수 있습니다."
            )
        }
        Row::Disturbed => {
            let others = few(&debt.disturbed, 4);
            say!(
                lang,
                "The pass does not cover what was changed or merged after it: {others}.",
                "검사가 통과한 뒤에 바뀌거나 병합된 파일은 검증되지 않았습니다: {others}."
            )
        }
    })
}

fn unverified(debt: &Debt, commands: &[String], lang: Lang) -> String {
    let mut lines = Vec::new();
    for (owed, command) in debt.owed.iter().zip(commands).take(2) {
        let (files, why, command) = (few(&owed.files, 3), why(owed, lang), one_line(command, 240));
        let check = if owed.check.declared { format!(" [{}]", one_line(&owed.check.name, 40)) } else { String::new() };
        lines.push(say!(
            lang,
            "No passing run covers {files}{check}: {why}. Run: {command}",
            "{files}{check}을(를) 검증한 통과 실행이 없습니다: {why}. 실행하세요: {command}"
        ));
    }
    if debt.owed.len() > 2 {
        let more = few(debt.owed[2..].iter().map(|owed| &owed.check.name), 4);
        lines.push(say!(lang, "Also owed: {more}.", "남은 검사: {more}."));
    }
    for host in debt.remotes.iter().take(2).map(|host| one_line(host, 60)) {
        lines.push(say!(
            lang,
            "{host} was changed remotely, and no check has passed there since. Run its tests: ssh {host} '<test command>'",
            "{host}을(를) 원격으로 변경한 뒤 그곳에서 통과한 검사가 없습니다. 실행하세요: ssh {host} '<테스트 명령>'"
        ));
    }
    lines.push(match debt.owed.is_empty() {
        true => say!(lang, "If it cannot pass, say so.", "통과시킬 수 없다면 그렇다고 알리세요."),
        false => say!(
            lang,
            "`smtw verify` runs all that is owed. If it cannot pass, say so.",
            "`smtw verify`는 남은 검사를 모두 실행합니다. 통과시킬 수 없다면 그렇다고 알리세요."
        ),
    });
    lines.join("\n")
}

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

fn no_pass(run: &Evidence, lang: Lang) -> String {
    let (line, failures) = (line_of(run), few(run.failures().map(|test| &test.id), 2));
    if failures.is_empty() {
        let why = run.ran.run.why_not(lang);
        say!(lang, "`{line}` is no pass ({why})", "`{line}`은(는) 통과가 아닙니다({why})")
    } else {
        say!(lang, "`{line}` failed ({failures})", "`{line}`이(가) 실패했습니다({failures})")
    }
}

fn line_of(run: &Evidence) -> String {
    one_line(&run.ran.run.command, 80)
}

pub fn promise(lang: Lang) -> String {
    say!(
        lang,
        "The last message promises a next step, but nothing is running and the turn would end here. Take that step now, or say what it waits for.",
        "마지막 메시지가 다음 작업을 예고했지만, 실행 중인 작업이 없어 여기서 턴이 끝납니다. 지금 그 작업을 하거나, 무엇을 기다리는지 알리세요."
    )
}

pub fn gave_way(reason: &str, lang: Lang) -> String {
    say!(
        lang,
        "Sent back twice, so this time it is let through. It is still not met:\n{reason}",
        "두 번 돌려보냈으므로 이번에는 막지 않습니다. 아직 충족되지 않았습니다:\n{reason}"
    )
}
