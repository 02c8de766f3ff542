//! The gates on what someone reported: tasks, and people's verdicts.

use crate::case::Case;
use crate::draft::Task;
use crate::finding::{Finding, Gate, Weight};
use crate::name_of;
use crate::progress::{Progress, Status};
use crate::proof::{self, Runner};
use anyhow::Result;
use smtw_base::text::one_line;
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

pub fn open_tasks(case: &Case, progress: &Progress) -> Vec<Finding> {
    let open = |task: &Task| {
        let state = progress.tasks.get(&task.id).cloned().unwrap_or_default();
        let (status, text, done) =
            (name_of(&state.status), one_line(&task.text, 80), case.command(&format!("task {} done", task.id)));
        let finding = Finding::unmet(
            Gate::Tasks,
            say!(case.lang, "the task is {status}: {text}", "작업이 {status} 상태입니다: {text}"),
        );
        finding.about(&task.id).detail(&state.note).next(say!(
            case.lang,
            "finish it, then run `{done}`",
            "마친 뒤 `{done}`을 실행하세요"
        ))
    };
    case.draft.tasks.iter().filter(|task| progress.status(&task.id) != Status::Done).map(open).collect()
}

pub fn human_verdicts(case: &Case, progress: &Progress, fingerprint: &str) -> Vec<Finding> {
    let lang = case.lang;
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
        let command = case.command(&format!("settle --verdict {id}=pass"));
        let next = say!(
            lang,
            "ask the person to look, and to run `{command}` if it holds",
            "사용자에게 확인한 뒤 충족되면 `{command}`를 실행해 달라고 하세요"
        );
        Some(Finding::unmet(Gate::Criteria, cause).about(id).next(next))
    };
    case.draft
        .criteria
        .iter()
        .filter(|criterion| criterion.human)
        .filter_map(|criterion| unanswered(&criterion.id))
        .collect()
}
