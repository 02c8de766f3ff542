//! `smtw pause`: for a while, no stop is sent back. The guard stays, and so does the debt.

use crate::session::Session;
use smtw_base::clock::{self, Micros};
use smtw_base::{files, git};
use smtw_gates::stop::{Outcome, Verdict};
use smtw_gates::{GateId, Objection};
use smtw_project::{Project, state};
use std::io;
use std::path::{Path, PathBuf};

const FILE: &str = "paused-until";

/// One pause holds for all the worktrees of a repository, so it lies in the main one.
fn folder(project: &Project) -> PathBuf {
    let main = git::shared_dir(&project.root).filter(|shared| shared.ends_with(".git"));
    main.as_deref().and_then(Path::parent).and_then(|main| state::folder(main).ok()).unwrap_or(project.state.clone())
}

/// When the pause ends, if there is one.
pub fn until(project: &Project) -> Option<Micros> {
    let end: Micros = files::read_text(&folder(project).join(FILE)).ok()?.trim().parse().ok()?;
    (end > clock::now()).then_some(end)
}

pub fn begin(project: &Project, minutes: u32) -> io::Result<Micros> {
    let end = clock::now() + Micros::from(minutes) * 60 * clock::SECOND;
    let folder = folder(project);
    state::prepare(&folder)?;
    files::write_private(&folder.join(FILE), end.to_string().as_bytes()).map(|()| end)
}

/// Whether there was a pause to end.
pub fn end(project: &Project) -> io::Result<bool> {
    until(project).map_or(Ok(false), |_| std::fs::remove_file(folder(project).join(FILE)).map(|()| true))
}

/// What is left of a verdict during a pause: news of lost work or disturbed hooks, as notices.
pub(crate) fn applied(session: &mut Session, verdict: Verdict) -> Verdict {
    let Some(end) = (!verdict.objections.is_empty()).then(|| until(&session.project)).flatten() else { return verdict };
    let end = clock::local(end);
    session.notice(say!(
        session.lang(),
        "The Stop gates are paused until {end}. `smtw status` shows what is owed.",
        "{end}까지 종료 게이트가 일시 중지되었습니다. 남은 검사는 `smtw status`로 볼 수 있습니다."
    ));
    let is_news = |objection: &Objection| objection.gate.policy_row().is_none() && objection.gate != GateId::Phase;
    let objections = verdict.objections.into_iter().filter(is_news).map(Objection::lowered).collect();
    Verdict { outcome: Outcome::Allow, objections, ..verdict }
}
