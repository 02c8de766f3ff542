//! Whether an event's session is supervised, and under which config.

use crate::policy_latch;
use crate::session::Session;
use anyhow::Result;
use smtw_hosts::{Event, Kind};
use smtw_project::ledger::Record;
use smtw_project::{Project, config, config_folder, state};
use std::path::Path;

pub enum Opened {
    Off,
    Conflict { why: String, enforces: bool },
    Supervised(Box<Session>),
}

pub fn open(event: &Event, root: &Path) -> Result<Opened> {
    let found = config::in_force(&config_folder(root));
    let wanted = policy_latch::is_wanted(&found, root);
    let conflict = |why: String| {
        let config = found.as_ref().ok().and_then(Option::as_ref);
        Ok(Opened::Conflict { why, enforces: config.is_none_or(|found| found.config.mode == config::Mode::Enforce) })
    };
    let state = match (state::folder(root), state::environment_conflict()) {
        (Err(why), _) if wanted => return conflict(format!("{why:#}")),
        (Ok(_), Some(why)) if wanted => return conflict(why),
        (Err(_), _) => return Ok(Opened::Off),
        (Ok(state), _) => state,
    };
    let mut session = Session::new(Project::at(root.to_owned(), state), event.who.clone())?;
    // Its inventory lies outside the checkout, so it outlives a `git clean` that takes the ledger and the config.
    let was_lost = session.is_new && session.damaged == 0 && session.inventory().exists();
    if was_lost && !wanted && matches!(event.kind, Kind::SessionStart { .. }) {
        session.inventory().remove();
        return Ok(Opened::Off);
    }
    // A session that has been supervised stays so until it ends.
    if !wanted && !was_lost && (session.turn.who.is_none() || session.turn.ended) {
        return Ok(Opened::Off);
    }
    let resumed = matches!(event.kind, Kind::SessionStart { .. } | Kind::Prompt(_))
        && (session.turn.ended || session.turn.pid != event.pid);
    if session.turn.who.is_none() || resumed {
        session.record(Record::Started {
            host: event.who.host.clone(),
            session: event.who.session.clone(),
            pid: event.pid,
        });
    }
    if was_lost {
        session.note_lost_record();
    }
    policy_latch::choose(&mut session, found);
    Ok(Opened::Supervised(Box::new(session)))
}
