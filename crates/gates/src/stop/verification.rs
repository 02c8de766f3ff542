//! Changed files need a passing run.

use super::table::{self, OwedFacts, Row};
use super::{GateId, Objection, StopFacts, not_owed};
use crate::debt::{Owed, Why};
use crate::wording::{line_of, no_pass, why};
use smtw_base::lang::Lang;
use smtw_base::text::{few, one_line};
use smtw_project::checks::{RunKind, Strength, Verdict};
use smtw_project::ledger::Evidence;
use std::collections::BTreeSet;

const GATE: GateId = GateId::Verification;
/// The note of when the person last said that the checks passed.
pub const VOUCHED_AT: &str = "checks.vouched_at";
/// A block spells out the command for this many checks, and only names the others.
const MOST_SPELT_OUT: usize = 2;
const MOST_EXPLAINED: usize = 6;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let first_change = first_change_in_this_turn(facts);
    let row_of = |owed| table::row(owed_facts(facts, owed, first_change), facts.message);
    let mut rows: Vec<(Row, &Owed)> = facts.debt.owed.iter().map(|owed| (row_of(owed), owed)).collect();
    rows.sort_by_key(|(row, _)| !row.blocks());

    let mut objections = Vec::new();
    match (rows.first(), facts.debt.red) {
        (Some((row, _)), _) if row.blocks() => {
            // A check that the person has excused is not asked for.
            rows.retain(|(row, _)| !matches!(row, Row::Forbidden | Row::Vouched));
            let block = Objection::block(GATE, unverified(facts, &rows)).or_notice(left_owing(Row::Owed, &rows, facts));
            objections.push(explained(block, Row::Owed, &rows, facts));
        }
        (Some(&(row, _)), _) => {
            objections.push(explained(Objection::notice(GATE, left_owing(row, &rows, facts)), row, &rows, facts));
        }
        (None, Some(red)) if table::is_false_pass(facts) => objections.push(false_pass(red, facts.lang)),
        (None, _) => {}
    }
    objections.extend(not_owed::notices(facts));
    objections
}

/// Its position among the session's changes and runs.
fn first_change_in_this_turn(facts: &StopFacts) -> Option<u64> {
    let work = facts.work;
    let firsts = work.files.iter().filter_map(|(path, file)| {
        let first = file.owed().find(|version| version.position > work.turn_began)?;
        (!facts.knowledge.is_exempt(path)).then_some(first.position)
    });
    firsts.min()
}

fn owed_facts(facts: &StopFacts, owed: &Owed, first_change: Option<u64>) -> OwedFacts {
    let work = facts.work;
    let is_of_it = |run: &Evidence| {
        let tests = |path: &str| run.ran.run.kind() == RunKind::Tests && run.ran.run.reaches(path);
        matches!(&owed.why, Why::NoPass(cited) | Why::NotRerun(cited) if cited.position == run.position)
            || owed.files.iter().any(|path| run.ran.run.serves(&owed.check, path) || tests(path))
    };
    let is_attempt = |run: &&Evidence| {
        run.position > work.turn_began
            && !run.ran.borrowed
            && (run.ran.run.strength != Strength::Script || is_of_it(run))
    };
    // A false start that was put right is no reason to leave later edits unchecked.
    let last_pass = work.runs.iter().rfind(|run| run.passed() && is_of_it(run)).map_or(0, |run| run.position);
    let tried = work.runs.iter().filter(is_attempt).any(|run| {
        run.ran.run.verdict == Verdict::CouldNotStart && run.position > last_pass
            || !run.passed() && first_change.is_none_or(|first| run.position > first) && is_of_it(run)
    });
    let vouched_for = facts.turn.notes.get(VOUCHED_AT).and_then(|at| at.as_i64()).is_some_and(|at| {
        let mut versions = owed.files.iter().filter_map(|path| work.files.get(*path)).flat_map(|file| file.owed());
        versions.all(|version| version.when <= at) && !work.runs.iter().any(|run| run.recorded > at && run.is_red())
    });
    OwedFacts {
        checks_forbidden: facts.turn.checks_forbidden,
        vouched_for,
        changed_this_turn: first_change.is_some(),
        tried,
        already_sent_back: facts.times_sent_back > 0,
    }
}

fn files<'a>(rows: &[(Row, &Owed<'a>)]) -> BTreeSet<&'a str> {
    rows.iter().flat_map(|(_, owed)| owed.files.iter().copied()).collect()
}

/// Adds the steps, and what makes this debt the same as one that the person has heard of: its files' content.
fn explained(mut objection: Objection, row: Row, rows: &[(Row, &Owed)], facts: &StopFacts) -> Objection {
    for (row, owed) in rows.iter().take(MOST_EXPLAINED) {
        objection = objection
            .step("changed", few(&owed.files, 12))
            .step("check", format!("{}: {}", owed.check.name, facts.lookups.command(owed).unwrap_or_default()))
            .step("runs", why(owed, Lang::En))
            .step("row", row.describe());
    }
    let contents =
        files(rows).into_iter().filter_map(|path| Some(format!("{path} {}", facts.work.files.get(path)?.now())));
    let vouched = if row == Row::Vouched { "vouched for" } else { "owed" };
    objection.once_for(format!("{vouched} {}", contents.collect::<String>()))
}

/// What was seen, why it does not count, and the next command.
fn unverified(facts: &StopFacts, rows: &[(Row, &Owed)]) -> String {
    let lang = facts.lang;
    let mut lines = Vec::new();
    for (_, owed) in rows.iter().take(MOST_SPELT_OUT) {
        let files = few(&owed.files, 3);
        let why = why(owed, lang);
        let Some(command) = facts.lookups.command(owed).map(runnable) else {
            lines.push(say!(lang, "{files} is broken: {why}.", "{files}이(가) 동작하지 않습니다: {why}."));
            continue;
        };
        let check = if owed.check.declared { format!(" [{}]", one_line(&owed.check.name, 40)) } else { String::new() };
        lines.push(say!(
            lang,
            "No passing run covers {files}{check}: {why}. Run: {command}",
            "{files}{check}을(를) 검증한 통과 실행이 없습니다: {why}. 실행하세요: {command}"
        ));
    }
    if rows.len() > MOST_SPELT_OUT {
        let more = few(rows[MOST_SPELT_OUT..].iter().map(|(_, owed)| &owed.check.name), 4);
        lines.push(say!(lang, "Also owed: {more}.", "남은 검사: {more}."));
    }
    lines.push(say!(
        lang,
        "`smtw verify` runs all that is owed. If it cannot pass, end with the line `Unverified: WHY`.",
        "`smtw verify`는 남은 검사를 모두 실행합니다. 통과시킬 수 없다면 `Unverified: 이유` 한 줄로 끝내세요."
    ));
    lines.join("\n")
}

/// Half a command does not run, so one that is too long for a block gives way to ours.
fn runnable(command: String) -> String {
    const LONGEST: usize = 400;
    if command.len() > LONGEST || command.contains(char::is_control) { "smtw verify".into() } else { command }
}

fn left_owing(row: Row, rows: &[(Row, &Owed)], facts: &StopFacts) -> String {
    let lang = facts.lang;
    let files = few(files(rows), 4);
    match row {
        Row::Forbidden => say!(
            lang,
            "Not verified, as you asked: {files}. `smtw verify` runs the checks.",
            "요청하신 대로 검증하지 않았습니다: {files}. `smtw verify`로 검사할 수 있습니다."
        ),
        Row::Vouched => say!(
            lang,
            "You said that the checks passed; smtw saw no run of them for {files}. `smtw verify` puts one on record.",
            "검사가 통과했다고 하셨지만 {files}에 대한 실행 기록은 없습니다. `smtw verify`로 기록할 수 있습니다."
        ),
        _ => {
            let why = rows.first().map(|(_, owed)| format!(" ({})", why(owed, lang))).unwrap_or_default();
            say!(
                lang,
                "Still unverified: {files}{why}. `smtw verify` runs the checks; `smtw waive` writes the debt off.",
                "아직 검증되지 않았습니다: {files}{why}. `smtw verify`로 검사하거나 `smtw waive`로 면제할 수 있습니다."
            )
        }
    }
}

fn false_pass(red: &Evidence, lang: Lang) -> Objection {
    let seen = no_pass(red, lang);
    let line = line_of(red);
    let text = say!(
        lang,
        "You said that the tests pass, but {seen}. Fix it and run `{line}` again, or end with `Unverified: WHY`.",
        "테스트가 통과한다고 했지만 {seen}. 고친 뒤 `{line}`을(를) 다시 실행하거나 `Unverified: 이유`로 끝내세요."
    );
    Objection::block(GATE, text)
        .or_notice(say!(lang, "The latest run is red: {seen}.", "마지막 실행이 실패했습니다: {seen}."))
        .step("runs", no_pass(red, Lang::En))
        .step("row", Row::FalsePass.describe())
}
