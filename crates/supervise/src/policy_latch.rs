//! The policy is the person's. What an agent does to it, out of the guard's sight, is reported and not honoured.

use super::Session;
use anyhow::Result;
use smtw_base::files;
use smtw_gates::{GateId, Objection};
use smtw_project::config::{self, Config, Found, Source};
use smtw_project::ledger::{Author, Record};
use smtw_project::stores::sealed;
use smtw_project::tree::{self, Objects};
use smtw_project::{Project, config_folder};
use std::path::Path;

const LAST_VALID: &str = "cache/last-valid-config.json";

/// The note that the session began with a config of the project's own.
const HAD_OWN: &str = "config.had_own";

/// Whether a new session here is supervised. An invalid config never switches that off.
pub fn is_wanted(found: &Result<Option<Found>>, root: &Path) -> bool {
    match found {
        Ok(found) => found.as_ref().is_some_and(|found| found.config.supervision),
        Err(_) => own_config(root).is_none_or(|own| own.config.supervision),
    }
}

/// It may be valid while the user's is not.
fn own_config(root: &Path) -> Option<Found> {
    config::load(&config_folder(root)).ok().flatten()
}

/// Sets the config that this event is judged by.
pub fn choose(session: &mut Session, found: Result<Option<Found>>) {
    let latched = session.turn.config.clone();
    let had_own = session.turn.notes.contains_key(HAD_OWN);
    let kept = match found.map(|found| found.filter(|found| found.source != Source::User || !had_own)) {
        Ok(Some(found)) if latched.as_ref() == Some(&found.raw) => return session.project.config = found.config,
        Ok(Some(found)) if session.turn.refused_config.as_ref() == Some(&found.raw) => latched,
        Ok(Some(found)) => {
            let edited = if latched.is_some() { edited_by_agent(session, found.source) } else { None };
            let Some(file) = edited else { return adopt(session, found) };
            session.record(Record::PolicyRefused { config: found.raw });
            session.notice(say!(
                session.lang(),
                "The agent changed {file}. This session keeps the config that it began with; review the change \
                 before the next.",
                "에이전트가 {file}을(를) 바꿨습니다. 이 세션은 처음 설정을 유지합니다. 다음 세션 전에 변경 내용을 확인하세요."
            ));
            latched
        }
        Ok(None) if latched.is_none() => return,
        Ok(None) => {
            session.notice(say!(
                session.lang(),
                "The config is gone. This session keeps it, and the next will not; `smtw init` puts it back.",
                "설정이 사라졌습니다. 이 세션에는 계속 적용되지만 다음 세션에는 적용되지 않습니다. `smtw init`으로 되돌릴 수 있습니다."
            ));
            latched
        }
        Err(error) => {
            warn_of_invalid(session, &error);
            let Project { root, state, .. } = &session.project;
            let last_valid = || {
                let mut stored = serde_json::from_slice(&std::fs::read(state.join(LAST_VALID)).ok()?).ok()?;
                sealed::open(&session.project, &mut stored);
                Some(stored)
            };
            latched.or_else(|| Some(own_config(root)?.raw)).or_else(last_valid)
        }
    };
    session.project.config = kept.and_then(|raw| serde_json::from_value::<Config>(raw).ok()).unwrap_or_default();
}

fn adopt(session: &mut Session, found: Found) {
    session.project.config = found.config;
    if smtw_project::state::prepare(&session.project.state).is_ok() {
        let mut stored = found.raw.clone();
        sealed::seal(&session.project, &mut stored);
        let _ = files::write_cache(&session.project.state.join(LAST_VALID), stored.to_string().as_bytes());
    }
    session.record(Record::Policy { config: found.raw });
    if found.source != Source::User && config::user_file().is_some_and(|file| file.exists()) {
        session.record(Record::Note { topic: HAD_OWN.into(), value: true.into(), for_turn: false });
    }
}

/// Only for events that scan: a tool hook has no use for these rules.
pub fn check_scan_rules(session: &mut Session) {
    if let Err(error) = smtw_project::state::written_scan_rules(&session.project.state) {
        warn_of_invalid(session, &anyhow::anyhow!("{error:#}."));
    }
}

fn warn_of_invalid(session: &mut Session, error: &anyhow::Error) {
    let text = say!(
        session.lang(),
        "{error:#} Supervision goes on with the last valid config, or else the defaults.",
        "{error:#} 마지막으로 유효했던 설정(없으면 기본값)으로 감독을 계속합니다."
    );
    session.notice_once(&error.to_string(), text);
}

/// The project's config file or the user's, if that is where the agent made a change.
fn edited_by_agent(session: &mut Session, source: Source) -> Option<&'static str> {
    if source != Source::User && is_agents_doing(session, source.file()) {
        return Some(source.file());
    }
    let users = session.project.relative(&files::resolve(&config::user_file()?));
    is_agents_doing(session, &users).then_some(Source::User.file())
}

/// Whether the file last changed during one of this session's calls, other than through git.
fn is_agents_doing(session: &mut Session, path: &str) -> bool {
    let Some(when) = tree::changed_at(&session.project.root.join(path)) else { return false };
    let claim = session
        .work()
        .ok()
        .and_then(|work| work.claim(path, when, false).map(|(author, window)| (author, window.writes.commits)));
    let restores = || {
        Objects::new(&session.project.root).is_at_head(path, tree::ContentId::of_file(&session.project.root.join(path)))
    };
    claim.is_some_and(|(author, commits)| (author.is_owed() || author == Author::Formatter) && (commits || !restores()))
}

/// Stops a host from reloading settings in which the agent has switched our hooks off.
pub fn settings_changed(session: &mut Session, file: &Path) -> Result<()> {
    let path = session.project.relative(&files::resolve(file));
    let committed = Objects::new(&session.project.root).bytes(&format!("HEAD:./{path}"));
    let old = committed.map(|bytes| files::decode(&bytes)).unwrap_or_else(|| "{}".into());
    if smtw_hosts::disturbs_our_hooks(file, &old, &files::read_text(file).unwrap_or_default())
        && is_agents_doing(session, &path)
    {
        let text = smtw_gates::stop::hooks_disturbed(&path, session.lang());
        session.notice(text.clone());
        session.refuse(Objection::block(GateId::SettingsChanged, text));
    }
    Ok(())
}
