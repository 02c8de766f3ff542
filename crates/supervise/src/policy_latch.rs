//! The policy is the person's. What an agent does to it, out of the guard's sight, is reported and not honoured.

use super::Session;
use anyhow::Result;
use serde_json::Value;
use smtw_base::files;
use smtw_gates::Objection;
use smtw_project::config::{Config, Found};
use smtw_project::ledger::{Author, Record};
use smtw_project::tree::{self, Objects};
use std::path::Path;

const LAST_VALID: &str = "cache/last-valid-config.json";

/// Sets the config that this event is judged by.
pub fn choose(session: &mut Session, found: Result<Option<Found>>) -> Result<()> {
    let latched = session.turn.config.clone();
    let keep = |session: &mut Session, raw: Option<Value>| {
        session.project.config = raw.and_then(|raw| serde_json::from_value::<Config>(raw).ok()).unwrap_or_default();
    };
    match found {
        Ok(Some(found)) if latched.as_ref() == Some(&found.raw) => session.project.config = found.config,
        Ok(Some(found)) if session.turn.refused_config.as_ref() == Some(&found.raw) => keep(session, latched),
        Ok(Some(found)) if latched.is_some() && is_agents_doing(session, found.source.file()) => {
            keep(session, latched);
            let file = found.source.file();
            session.record(Record::PolicyRefused { config: found.raw });
            session.notice(say!(
                session.lang(),
                "The agent changed {file}. This session keeps the config that it began with; review the change before the next.",
                "에이전트가 {file}을(를) 바꿨습니다. 이 세션은 처음 설정을 유지합니다. 다음 세션 전에 변경 내용을 확인하세요."
            ));
        }
        Ok(Some(found)) => {
            session.project.config = found.config;
            if smtw_project::state::prepare(&session.project.state).is_ok() {
                let _ = files::write_cache(&session.project.state.join(LAST_VALID), found.raw.to_string().as_bytes());
            }
            session.record(Record::Policy { config: found.raw });
        }
        Ok(None) if latched.is_some() => {
            keep(session, latched);
            session.notice(say!(
                session.lang(),
                "The config is gone. This session stays supervised, and the next will not be; `smtw init` puts it back.",
                "설정이 사라졌습니다. 이 세션은 계속 감독하지만 다음 세션은 감독하지 않습니다. `smtw init`으로 되돌릴 수 있습니다."
            ));
        }
        Ok(None) => {}
        Err(error) => {
            let last_valid =
                || serde_json::from_slice(&std::fs::read(session.project.state.join(LAST_VALID)).ok()?).ok();
            let raw = latched.or_else(last_valid);
            keep(session, raw);
            session.notice(say!(
                session.lang(),
                "{error:#} Supervision goes on with the last valid config, or else the defaults.",
                "{error:#} 마지막으로 유효했던 설정(없으면 기본값)으로 감독을 계속합니다."
            ));
        }
    }
    Ok(())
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
        let text = hooks_disturbed(session, &path);
        session.notice(text.clone());
        session.refuse(Objection::block("settings.hooks_disturbed", text));
    }
    Ok(())
}

pub fn hooks_disturbed(session: &Session, path: &str) -> String {
    say!(
        session.lang(),
        "The agent changed smtw's hooks in {path}. Review it, and run `smtw init` to put them back.",
        "에이전트가 {path}의 smtw 훅을 바꿨습니다. 내용을 확인한 뒤 `smtw init`으로 되돌리세요."
    )
}
