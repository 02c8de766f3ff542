//! Which agent's shell started this process.

use crate::environment::Environment;
use crate::host::Host;
use smtw_project::ledger::Identity;

/// Whether any agent's shell started this process, even one that gives no session id.
pub fn called_by_agent() -> bool {
    !marks(&Environment::current()).is_empty()
}

/// One agent may start another, which then inherits its variables. The inner one is the caller.
/// Where nothing tells which that is, the host that was listed last wins: the first is the likeliest to delegate.
pub fn calling_host() -> Option<Host> {
    let marks = marks(&Environment::current());
    let inner = if marks.len() > 1 { first_to_vanish(&marks) } else { None };
    inner.or(marks.last().map(|(host, _)| *host))
}

/// The session whose shell started this process, where the host's environment tells.
pub fn calling_session() -> Option<Identity> {
    let host = calling_host()?;
    let env = Environment::current();
    let session = host.profile().session_variables.iter().find_map(|name| env.get(name))?;
    let subagent = host.calling_subagent(&env).filter(|subagent| subagent != session);
    Some(host.identity(session, subagent.as_deref()))
}

/// Each host that has marked our environment, with its `NAME=value`.
fn marks(env: &Environment) -> Vec<(Host, String)> {
    let entry = |name: &&str| env.get(name).map(|value| format!("{name}={value}"));
    Host::ALL.into_iter().filter_map(|host| Some((host, host.profile().shell_marks.iter().find_map(entry)?))).collect()
}

/// Going up through our ancestors, the first mark to be missing was set by the nearest host. Needs `/proc`.
fn first_to_vanish(marks: &[(Host, String)]) -> Option<Host> {
    let mut process = "self".to_owned();
    loop {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        process = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned();
        let environment = std::fs::read(format!("/proc/{process}/environ")).ok()?;
        let holds = |mark: &str| environment.split(|&byte| byte == 0).any(|entry| entry == mark.as_bytes());
        if let Some((host, _)) = marks.iter().find(|(_, mark)| !holds(mark)) {
            return Some(*host);
        }
    }
}
