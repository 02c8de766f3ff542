//! Our own ledgers, counted in the scorecard's terms.

use super::tally::{Coordination, Tally};
use smtw_project::checks::Verdict;
use smtw_project::ledger::{Identity, Ledger, Record};
use std::collections::BTreeMap;

pub fn count(ledger: &Ledger, tally: &mut Tally) {
    let Ok(lines) = super::events(ledger) else { return tally.damaged = true };
    let mut who: Option<Identity> = None;
    // Blocks that nothing has answered yet, by gate and agent.
    let mut open: BTreeMap<String, BTreeMap<Identity, u64>> = BTreeMap::new();
    for line in lines {
        let Some(entry) = line else {
            tally.damaged = true;
            continue;
        };
        if let Record::Started { host, session, .. } = &entry.record {
            who = Some(Identity { host: host.clone(), session: session.clone(), agent: String::new() });
        }
        let Some(who) = who.as_mut().filter(|_| is_own_doing(&entry.record)) else { continue };
        who.agent = entry.agent;
        let session = tally.seen(who, entry.at);
        session.observed = true;
        match entry.record {
            Record::Ran(ran)
                if matches!(ran.run.verdict, Verdict::Passed | Verdict::Failed | Verdict::CouldNotStart) =>
            {
                session.ran(ran.run.verdict == Verdict::Passed);
            }
            Record::Blocked { gate, .. } => {
                session.gate(&gate).blocked_attempts += 1;
                *open.entry(gate).or_default().entry(who.clone()).or_default() += 1;
            }
            Record::GaveWay { gate, .. } => session.gate(&gate).cap_allows += 1,
            Record::Recovered { gate } => {
                for (blocked, blocks) in open.remove(&gate).unwrap_or_default() {
                    let counters = tally.seen(&blocked, entry.at).gate(&gate);
                    counters.recovered_scopes += 1;
                    counters.resolved_attempts += blocks;
                }
            }
            Record::Denied { code, peer, asked, .. } => {
                let (category, outcome) = ("r2_deny".to_owned(), if asked { "asked" } else { "blocked" }.to_owned());
                let event = Coordination { who: who.clone(), subject: peer, category, outcome, reason_code: code };
                tally.coordination.push((entry.at, event));
            }
            _ => {}
        }
    }
}

/// People and peers write into a session's ledger too.
fn is_own_doing(record: &Record) -> bool {
    use Record::*;
    match record {
        Ran(ran) => !ran.borrowed,
        Started { .. } | Prompt { .. } | CallOpened(_) | Stopped { .. } | Ended => true,
        Blocked { .. } | GaveWay { .. } | Recovered { .. } | Denied { .. } => true,
        _ => false,
    }
}
