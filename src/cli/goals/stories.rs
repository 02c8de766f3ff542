//! Running a story's command, and reporting how fresh each story is.

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use smtw_base::lang::Lang;
use smtw_base::process::{self, Ending};
use smtw_base::{clock, redact::redact};
use smtw_project::Project;
use smtw_project::checks::Verdict;
use smtw_project::stores::sealed;
use smtw_project::tree::Tree;
use smtw_supervise::discipline::goals::{Goals, Story, StoryRun};
use smtw_supervise::guard::{Finding, Row};
use smtw_supervise::{Decision, Session, guard_answer};
use std::time::Duration;

const SHOWN_OUTPUT: usize = 3000;

/// The goals object, with `freshness` on each story.
pub fn status(project: &Project, goals: &Goals) -> Result<Value> {
    let any_ran = goals.stories.iter().any(|story| story.run.is_some());
    let tree = if any_ran { smtw_supervise::scan_and_attribute(project, &[])? } else { Tree::default() };
    let mut json = serde_json::to_value(goals)?;
    for (index, story) in goals.stories.iter().enumerate() {
        json["stories"][index]["freshness"] = serde_json::to_value(story.freshness(&tree))?;
    }
    Ok(json)
}

/// Runs the story's command at the root. Also gives the end of its output.
pub fn run(project: &Project, story: &Story, timeout: Duration) -> Result<(StoryRun, String)> {
    ensure!(!story.verify_cmd.trim().is_empty(), "the story {:?} has no command. Plan it again with one.", story.name);
    let line = sealed::open_line(project, &story.verify_cmd)?;
    let mut session = smtw_supervise::session_of_command(project)?;
    if let Some(session) = &session {
        refuse_what_a_hook_would(session, &line)?;
    }
    let before = smtw_supervise::scan_and_attribute(project, &[])?;
    let options = process::Options { timeout: Some(timeout), ..process::Options::default() };
    let (runs, finished) = smtw_supervise::run_check(project, session.as_mut(), &line, &options)?;
    let after = smtw_supervise::scan_and_attribute(project, &[])?;

    let failure = match finished.ending {
        Ending::Interrupted => bail!("interrupted"),
        Ending::TimedOut => Some(format!("it ran for more than {} s", timeout.as_secs())),
        Ending::Signalled => Some("a signal ended it".into()),
        Ending::Exited(code @ (..0 | 1..)) => Some(format!("it exited with status {code}")),
        Ending::Exited(0) => runs.iter().find(|run| run.verdict != Verdict::Passed).map(|run| run.why_not(Lang::En)),
    };
    // Files that the run created are its own. One that changed under it was not seen as it now stands.
    let disturbed = before.files().any(|(path, id)| story.depends_on(path) && after.id(path) != Some(id));
    let fingerprint = story.fingerprint(if disturbed { &before } else { &after });
    let output = redact(&finished.output);
    let tail = &output[output.floor_char_boundary(output.len().saturating_sub(SHOWN_OUTPUT))..];
    Ok((StoryRun { at: clock::now(), fingerprint, failure }, tail.into()))
}

/// The hooks saw only `smtw goals verify`, so the command inside has not met the guard yet.
fn refuse_what_a_hook_would(session: &Session, line: &str) -> Result<()> {
    let answer = guard_answer(&session.project, Some(session), line, &session.project.root);
    let is_risky = |finding: &&Finding| matches!(finding.row, Row::Contract(_) | Row::NoContract(_));
    if let Some(risky) = answer.findings.iter().find(is_risky).filter(|risky| !risky.command.is_empty()) {
        bail!("`{}` has a high-risk effect, so it cannot be a story's check", redact(&risky.command));
    }
    ensure!(answer.decision == Decision::Allow, answer.message);
    Ok(())
}
