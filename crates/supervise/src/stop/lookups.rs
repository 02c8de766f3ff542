//! The facts that a Stop gate may ask for, read from the project and the ledger when it does.

use crate::{Knowledge, Session, integrity, phases, working_rules};
use smtw_gates::debt::Owed;
use smtw_gates::stop::{Lookups, OpenPhase, Stories};
use smtw_gates::weakened;
use smtw_project::ledger::Work;
use smtw_project::policy::Tier;
use std::cell::OnceCell;

pub struct SessionLookups<'a, 'k> {
    session: &'a Session,
    knowledge: &'a Knowledge<'k>,
    work: &'a Work,
    /// The final message.
    text: &'a str,
    tier: OnceCell<Tier>,
}

impl<'a, 'k> SessionLookups<'a, 'k> {
    pub fn new(session: &'a Session, knowledge: &'a Knowledge<'k>, work: &'a Work, text: &'a str) -> Self {
        Self { session, knowledge, work, text, tier: OnceCell::new() }
    }
}

impl Lookups for SessionLookups<'_, '_> {
    fn tier(&self) -> Tier {
        *self.tier.get_or_init(|| self.knowledge.tier(self.work).0)
    }

    fn command(&self, owed: &Owed) -> Option<String> {
        self.knowledge.command(owed, self.work)
    }

    fn weakened(&self) -> weakened::session::Verdict {
        integrity::undisclosed(self.knowledge, &self.session.ledger, self.work)
    }

    fn was_investigated(&self) -> Option<bool> {
        working_rules::was_investigated(self.session)
    }

    fn stories(&self) -> Result<Stories, String> {
        working_rules::stories(self.session, self.knowledge, self.work).map_err(|error| format!("{error:#}"))
    }

    fn design_violations(&self, paths: &[&str]) -> Result<Vec<String>, String> {
        working_rules::design_violations(self.knowledge, self.work, paths).map_err(|error| format!("{error:#}"))
    }

    fn open_phases(&self) -> Vec<OpenPhase> {
        phases::open_phases(self.session, self.knowledge, self.work, self.text)
    }

    fn disturbed_hook_files(&self) -> Vec<String> {
        let disturbed = self.work.changed().filter(|(path, file)| {
            let full = self.session.project.root.join(path);
            let text = |id| self.knowledge.text(path, id).unwrap_or_default();
            smtw_hosts::is_settings_file(&full)
                && smtw_hosts::disturbs_our_hooks(&full, &text(file.baseline()), &text(file.now()))
        });
        disturbed.map(|(path, _)| path.to_owned()).collect()
    }
}
