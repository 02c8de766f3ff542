//! The steps before settling: starting, approving and discarding a draft, and reporting on its tasks.

use super::change::Change;
use super::draft::{Amended, Amendment, Draft, Template, plain_id};
use super::facts;
use super::finding::{Finding, Weight};
use super::gates::{self, verify_task};
use super::phase::{HOMES, Phase};
use super::progress::{self, Progress, Reapproval, Stamp, Status, TaskState};
use super::proof::{RunRecorder, Runner};
use anyhow::{Context, Result, ensure};
use smtw_base::redact::redact;
use smtw_base::text::{few, one_line};
use smtw_base::{clock, files, git};
use smtw_project::Project;
use smtw_project::policy::{Profile, Tier};
use std::fs;

pub fn start(project: &Project, title: &str, template: Template, tier: Option<Tier>) -> Result<Phase> {
    let title = one_line(&title.split_whitespace().collect::<Vec<_>>().join(" "), 400);
    let lower = title.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    ensure!(!words.is_empty(), "a draft needs a title with a letter or digit in it");
    let slug = words.join("-");
    let slug = slug[..slug.floor_char_boundary(48)].trim_end_matches('-');

    let names = HOMES.iter().flat_map(|home| files::names_in(&project.root.join(home)));
    let last = names
        .filter_map(|name| name.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok())
        .max()
        .unwrap_or(0);
    let home = HOMES.into_iter().find(|home| project.root.join(home).is_dir()).unwrap_or(HOMES[1]);
    let folder = format!("{home}/{:02}-{slug}", last.saturating_add(1));
    files::write_project_file(&project.root.join(&folder).join("DRAFT.md"), template.render(&title, tier).as_bytes())?;
    Phase::in_folder(project, &folder).pop().with_context(|| format!("could not read {folder}"))
}

/// Under `strict`, what a phase must prove is the person's to decide.
pub fn needs_person(project: &Project, phase: &Phase, draft: Option<&Draft>) -> bool {
    let approved = Progress::load(phase).ok().flatten().map(|progress| progress.draft);
    project.config.profile == Profile::Strict
        || approved.iter().chain(draft).any(|draft| facts::profile(project, draft) == Profile::Strict)
}

/// Fixes the criteria and the base commit. A second approval keeps the base, and puts what changed on record.
pub fn approve(project: &Project, phase: &Phase, draft: Draft, base: Option<&str>) -> Result<Vec<Amendment>> {
    let resolve = |name: &str| {
        let commit = git::text(&project.root, ["merge-base", "--end-of-options", name, "HEAD"]);
        commit.ok().with_context(|| format!("`{}` names no commit that HEAD descends from", one_line(name, 80)))
    };
    let base = base.map(resolve).transpose()?;
    Progress::update(project, phase, |stored| {
        let Some(progress) = stored else {
            let head = crate::base::head(project);
            let already_changed =
                Change::since(project, head.as_deref())?.files.into_iter().map(|file| (file.path, file.id));
            let trunk = crate::base::trunk(project);
            *stored = Some(Progress {
                schema_version: progress::VERSION,
                approved: Stamp::now(project),
                follows_pulls: trunk.is_none() && base.is_none() && head.is_some(),
                trunk: trunk.filter(|_| base.is_none()),
                base: base.or(head),
                draft,
                config: progress::config_id(project),
                already_changed: already_changed.collect(),
                ..Progress::default()
            });
            return Ok(Vec::new());
        };
        let mut amendments = draft.amendments_since(&progress.draft);
        for Amendment { id, .. } in &amendments {
            progress.tasks.remove(id);
            progress.verdicts.remove(id);
        }
        if base.is_some() && base != progress.base {
            (progress.trunk, progress.follows_pulls) = (None, false);
            let was = std::mem::replace(&mut progress.base, base).unwrap_or_default();
            amendments.push(Amendment { id: "base commit".into(), kind: Amended::Changed, was });
        }
        if !amendments.is_empty() {
            progress.reapprovals.push(Reapproval { stamp: Stamp::now(project), amendments: amendments.clone() });
        }
        progress.draft = draft;
        Ok(amendments)
    })
}

/// Moves the draft and its progress into the state folder, and gives their new place. The code stays as it is.
pub fn discard(project: &Project, phase: &Phase) -> Result<String> {
    let kept = project.state.join("discarded").join(format!("{}-{}", phase.name.replace('/', "-"), clock::now()));
    smtw_project::state::prepare(&project.state)?;
    for path in
        [phase.draft_file(), phase.progress_file()].map(|file| phase.path(&file)).iter().filter(|path| path.exists())
    {
        files::write_private(&kept.join(path.file_name().unwrap_or_default()), &fs::read(path)?)?;
        fs::remove_file(path)?;
    }
    // Whatever else people keep in these folders stays.
    let _ = phase
        .path(&phase.folder)
        .ancestors()
        .take(if phase.folder.starts_with(HOMES[1]) { 2 } else { 1 })
        .try_for_each(fs::remove_dir);
    Ok(project.relative(&kept))
}

pub struct TaskReport {
    pub id: String,
    /// What is on record, which is not what was reported if a finding refuses that.
    pub status: Status,
    pub findings: Vec<Finding>,
}

pub fn report_task(
    project: &Project,
    phase: &Phase,
    typed: &str,
    state: TaskState,
    recorder: &mut dyn RunRecorder,
    shows_progress: bool,
) -> Result<TaskReport> {
    let approve = || phase.command(project, "draft approve");
    let progress =
        Progress::load(phase)?.with_context(|| format!("{} is not approved. Run `{}`.", phase.name, approve()))?;
    let task =
        progress.draft.tasks.iter().find(|task| plain_id(typed).as_ref() == Some(&task.id)).with_context(|| {
            let ids = few(progress.draft.tasks.iter().map(|task| &task.id), 20);
            let ids = if ids.is_empty() { "none" } else { &ids };
            format!(
                "`{}` is not among the approved tasks ({ids}). If it is new, run `{}`.",
                one_line(typed, 40),
                approve()
            )
        })?;
    let waits_for = progress.waits_for(task);
    if !waits_for.is_empty() && (state.status.is_done() || state.status == Status::InProgress) {
        let findings = vec![gates::unfinished_dependencies(project, phase, task, &waits_for)];
        return Ok(TaskReport { id: task.id.clone(), status: progress.status(&task.id), findings });
    }
    let mut runner = Runner::new(project, recorder, shows_progress);
    let findings = if state.status.is_done() { verify_task(project, task, &mut runner)? } else { Vec::new() };
    let status =
        if findings.iter().any(|finding| finding.weight == Weight::Unmet) { Status::Pending } else { state.status };
    Progress::update(project, phase, |stored| {
        let stored = stored.as_mut().context("the phase was discarded meanwhile")?;
        stored.tasks.insert(task.id.clone(), TaskState { status, note: redact(&state.note).into() });
        Ok(TaskReport { id: task.id.clone(), status, findings })
    })
}
