//! Whose goals, intent or contract a command means.

use serde::Serialize;
use smtw_project::Project;
use smtw_project::ledger::Identity;
use std::fmt;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Flags {
    /// Whose record, as HOST:SESSION:AGENT [default: the calling or only live session]
    #[arg(long, global = true, value_name = "IDENTITY")]
    identity: Option<String>,
    /// With --session-id and --agent, the same as --identity
    #[arg(long, global = true)]
    host: Option<String>,
    /// The session, with --host and --agent
    #[arg(long, global = true, value_name = "ID")]
    session_id: Option<String>,
    /// The agent, with --host and --session-id
    #[arg(long, global = true)]
    agent: Option<String>,
}

/// Printed as JSON, with the Python tool's codes.
#[derive(Debug, Serialize)]
pub struct IdentityError {
    error: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    candidates: Vec<String>,
}

impl fmt::Display for IdentityError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.message, self.candidates.join(", "))
    }
}

impl std::error::Error for IdentityError {}

fn refuse<T>(error: &'static str, message: &str, live: &[Identity]) -> Result<T, IdentityError> {
    Err(IdentityError { error, message: message.into(), candidates: live.iter().map(Identity::to_string).collect() })
}

impl Flags {
    pub fn explicit(&self) -> Result<Option<Identity>, IdentityError> {
        let parts = match (&self.host, &self.session_id, &self.agent) {
            (Some(host), Some(session), Some(agent)) => Some(format!("{host}:{session}:{agent}")),
            (None, None, None) => None,
            _ => return refuse("incomplete_identity", "Give all of --host, --session-id and --agent, or none.", &[]),
        };
        let (parts, whole) =
            (parts.as_deref().map(parse).transpose()?, self.identity.as_deref().map(parse).transpose()?);
        if parts.is_some() && whole.is_some() && parts != whole {
            return refuse("identity_mismatch", "--identity differs from --host, --session-id and --agent.", &[]);
        }
        Ok(whole.or(parts))
    }

    /// `None` means the shared file: no session is live.
    pub fn resolve(&self, project: &Project) -> Result<Option<Identity>, IdentityError> {
        let explicit = self.explicit()?;
        let [host, session, agent] =
            ["SMTW_HOST", "SMTW_SESSION_ID", "SMTW_AGENT"].map(|name| std::env::var(name).ok());
        let hinted = (|| Some(Identity { host: host?, session: session?, agent: agent? }))();
        let calling = crate::session_of_command(project).ok().flatten().map(|session| session.who);
        choose(explicit, hinted, calling, &live_identities(project))
    }
}

/// The main agent of each session whose turn is open.
pub fn live_identities(project: &Project) -> Vec<Identity> {
    crate::live_sessions(project).into_iter().filter_map(|(_, turn)| turn.who).collect()
}

/// The shared files speak for a session only while it is the only one.
pub fn is_alone(project: &Project, who: &Identity) -> bool {
    live_identities(project).iter().all(|other| same_session(other, who))
}

fn same_session(one: &Identity, other: &Identity) -> bool {
    (&one.host, &one.session) == (&other.host, &other.session)
}

fn parse(text: &str) -> Result<Identity, IdentityError> {
    let parts =
        text.split_once(':').and_then(|(host, rest)| rest.rsplit_once(':').map(|(id, agent)| [host, id, agent]));
    match parts.map(|parts| parts.map(str::trim)) {
        Some([_, "default" | "unknown", _]) => refuse(
            "synthetic_identity",
            "That session id is a placeholder. Leave the identity out, or give a real one.",
            &[],
        ),
        Some(parts @ [host, session, agent]) if !parts.contains(&"") => {
            Ok(Identity { host: host.into(), session: session.into(), agent: agent.into() })
        }
        _ => refuse("invalid_identity", "An identity is HOST:SESSION:AGENT.", &[]),
    }
}

fn choose(
    explicit: Option<Identity>,
    hinted: Option<Identity>,
    calling: Option<Identity>,
    live: &[Identity],
) -> Result<Option<Identity>, IdentityError> {
    let is_live = |who: &Identity| live.iter().any(|other| same_session(other, who));
    match (explicit, hinted.filter(is_live).or(calling), live) {
        (Some(who), ..) if live.is_empty() || is_live(&who) => Ok(Some(who)),
        (Some(_), ..) => refuse("wrong_identity", "That session has no open turn. These have:", live),
        (None, Some(who), _) => Ok(Some(who)),
        (None, None, [] | [_]) => Ok(live.first().cloned()),
        (None, None, _) => refuse("ambiguous_identity", "Several sessions are live. Choose one with --identity:", live),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_is_chosen_or_refused_with_its_code() {
        let who = |session: &str| (!session.is_empty()).then(|| parse(&format!("h:{session}:a")).unwrap());
        for (explicit, hinted, calling, live, expected) in [
            ("", "", "", "", "shared"),
            ("", "", "", "1", "1"),
            ("", "", "2", "1 2", "2"),
            ("", "1", "2", "1 2", "1"),
            ("", "3", "", "1 2", "ambiguous_identity"),
            ("3", "", "", "", "3"),
            ("3", "", "", "1", "wrong_identity"),
        ] {
            let live: Vec<Identity> = live.split(' ').filter_map(who).collect();
            let got = match choose(who(explicit), who(hinted), who(calling), &live) {
                Ok(chosen) => chosen.map_or("shared".into(), |who| who.session),
                Err(refusal) => refusal.error.into(),
            };
            assert_eq!(got, expected, "{explicit:?} {hinted:?} {calling:?} {live:?}");
        }
    }
}
