//! The gates on what someone reported: tasks, and people's verdicts.

use crate::draft::Task;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate, Weight};
use crate::phase::Phase;
use crate::progress::{Progress, Status};
use crate::proof::{self, Runner};
use crate::words::name_of;
use anyhow::Result;
use smtw_base::text::{few, one_line};
use smtw_project::Project;

pub fn verify_task(project: &Project, task: &Task, runner: &mut Runner) -> Result<Vec<Finding>> {
    let lang = project.config.language.unwrap_or_default();
    let mut findings = Vec::new();
    for verify in &task.verify {
        let commands = proof::task_commands(verify, &project.root);
        if commands.is_empty() {
            let shown = one_line(verify, 120);
            let cause = say!(
                lang,
                "its `verify:` is not a command, so it was not run: {shown}",
                "`verify:`가 명령이 아니어서 실행하지 않았습니다: {shown}"
            );
            findings.push(Finding::new(Gate::Tasks, Weight::Unproven, cause).next(say!(
                lang,
                "give it a command in backticks",
                "백틱 안에 명령을 적으세요"
            )));
        }
        for command in commands {
            let executed = runner.run(&command)?;
            if !executed.passed() {
                let (shown, why) = (one_line(&command, 200), executed.why_not(lang));
                let finding =
                    Finding::unmet(Gate::Tasks, say!(lang, "`{shown}` did not pass: {why}", "`{shown}` 실패: {why}"));
                findings.push(
                    finding
                        .next(say!(lang, "finish the task until it does", "통과하도록 작업을 마치세요"))
                        .detail(&executed.hint()),
                );
            }
        }
    }
    Ok(findings.into_iter().map(|finding| finding.about(&task.id)).collect())
}

pub fn unfinished_dependencies(project: &Project, phase: &Phase, task: &Task, waits_for: &[&String]) -> Finding {
    let lang = project.config.language.unwrap_or_default();
    let ids = few(waits_for, 8);
    let done = phase.command(project, &format!("task {} done", waits_for[0]));
    Finding::unmet(
        Gate::Tasks,
        say!(lang, "it depends on {ids}, which is not done", "아직 끝나지 않은 {ids}에 의존합니다"),
    )
    .about(&task.id)
    .next(say!(lang, "finish that first, and run `{done}`", "그것을 먼저 마치고 `{done}`을 실행하세요"))
}

/// The tasks that are open, and the concerns that others were done with.
pub fn tasks(facts: &PhaseFacts, progress: &Progress) -> Vec<Finding> {
    let open = |task: &Task| {
        let state = progress.tasks.get(&task.id).cloned().unwrap_or_default();
        let (status, text, done) =
            (name_of(&state.status), one_line(&task.text, 80), facts.command(&format!("task {} done", task.id)));
        let finding = Finding::unmet(
            Gate::Tasks,
            say!(facts.lang, "the task is {status}: {text}", "작업이 {status} 상태입니다: {text}"),
        );
        finding.about(&task.id).detail(&state.note).next(say!(
            facts.lang,
            "finish it, then run `{done}`",
            "마친 뒤 `{done}`을 실행하세요"
        ))
    };
    let judge = |task: &Task| match progress.tasks.get(&task.id) {
        Some(state) if state.status == Status::Done => None,
        Some(state) if state.status == Status::DoneWithConcerns => {
            let note = one_line(&state.note, 400);
            let cause = say!(facts.lang, "done with concerns. {note}", "우려를 남기고 완료했습니다. {note}");
            Some(Finding::new(Gate::Tasks, Weight::Note, cause.trim_end()).about(&task.id))
        }
        _ => Some(open(task)),
    };
    facts.draft.tasks.iter().filter_map(judge).collect()
}

pub fn human_verdicts(facts: &PhaseFacts, progress: &Progress, fingerprint: &str) -> Vec<Finding> {
    let lang = facts.lang;
    let unanswered = |id: &String| {
        let cause = match progress.verdicts.get(id) {
            None => {
                say!(lang, "only a person can judge it, and none has", "사람만 판정할 수 있는데 아직 판정이 없습니다")
            }
            Some(verdict) if verdict.fingerprint != fingerprint => {
                say!(lang, "the files have changed since a person judged it", "사람이 판정한 뒤 파일이 바뀌었습니다")
            }
            Some(verdict) if verdict.passed => return None,
            Some(verdict) => {
                let (by, note) = (&verdict.stamp.by, one_line(&verdict.note, 200));
                say!(lang, "{by} judged it unmet. {note}", "{by}의 판정: 불충족. {note}").trim_end().to_owned()
            }
        };
        let command = facts.command(&format!("settle --verdict {id}=pass"));
        let next = say!(
            lang,
            "ask the person to look, and to run `{command}` if it holds",
            "사용자에게 확인한 뒤 충족되면 `{command}`를 실행해 달라고 하세요"
        );
        Some(Finding::unmet(Gate::Criteria, cause).about(id).next(next))
    };
    facts
        .draft
        .criteria
        .iter()
        .filter(|criterion| criterion.human)
        .filter_map(|criterion| unanswered(&criterion.id))
        .collect()
}
