//! The facts that a Stop gate may ask for, read from the project and the ledger when it does.

use super::{Stopping, git_state};
use crate::{ProjectFacts, Session, integrity, phases, working_rules};
use smtw_base::clock::Micros;
use smtw_base::{files, git, paths};
use smtw_gates::debt::Owed;
use smtw_gates::stop::{History, Lookups, OpenPhase, RecordState, Stories};
use smtw_gates::weakened;
use smtw_project::ledger::Work;
use smtw_project::policy::Tier;
use smtw_project::stores::inventory::Loss;
use smtw_project::tree::ContentId;
use std::cell::OnceCell;
use std::path::Path;

pub struct SessionLookups<'a, 'k> {
    session: &'a Session,
    knowledge: &'a ProjectFacts<'k>,
    work: &'a Work,
    /// The final message.
    text: &'a str,
    started_in: &'a Path,
    losses: &'a [Loss],
    tier: OnceCell<Tier>,
    has_git_hooks: OnceCell<bool>,
}

impl<'a, 'k> SessionLookups<'a, 'k> {
    pub(super) fn new(session: &'a Session, stopping: &Stopping<'a, 'k>) -> Self {
        let Stopping { event, knowledge, work, text, losses, .. } = *stopping;
        let started_in = event.started_in.as_deref().unwrap_or(&event.cwd);
        Self {
            session,
            knowledge,
            work,
            text,
            started_in,
            losses,
            tier: OnceCell::new(),
            has_git_hooks: OnceCell::new(),
        }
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

    fn losses(&self) -> &[Loss] {
        self.losses
    }

    fn record_state(&self) -> RecordState {
        RecordState { damaged_lines: self.session.damaged, is_empty: self.session.is_new }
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

    fn files(&self) -> Vec<&str> {
        self.knowledge.tree.paths()
    }

    fn is_on_disk(&self, path: &str) -> bool {
        paths::on_disk(&self.session.project.root, path).exists()
    }

    fn text(&self, path: &str, id: ContentId) -> Option<String> {
        self.knowledge.text(path, id)
    }

    fn has_a_check(&self, path: &str) -> bool {
        !self.knowledge.catalogue.owed_by(path).is_empty()
    }

    fn tasks_name(&self, word: &str) -> bool {
        let holds_tasks = |path: &&str| {
            let name = paths::name(path).to_ascii_lowercase();
            one_of!(paths::extension(&name) => toml mk gradle kts ini cfg)
                || one_of!(name.as_str() =>
                    "package.json" "deno.json" "composer.json" "project.json" "pom.xml" "noxfile.py" makefile
                    gnumakefile justfile ".justfile" rakefile "taskfile.yml" "taskfile.yaml" "lefthook.yml"
                    ".pre-commit-config.yaml"
                )
                || paths::is_under(path, &["scripts", "mise-tasks", ".mise"])
        };
        let read = |path| files::read_text(&paths::on_disk(&self.session.project.root, path));
        self.files().into_iter().filter(holds_tasks).any(|path| read(path).map_or(true, |text| text.contains(word)))
    }

    fn history(&self) -> Option<History> {
        let session = self.session;
        // Work in another worktree is on that worktree's ledger.
        let root = &session.project.root;
        let began_here = files::resolve(self.started_in).starts_with(root) || !git::is_linked_worktree(root);
        let is_whole =
            began_here && session.turn.worktrees.is_empty() && session.damaged == 0 && session.turn.number > 0;
        Some(session.ledger.fold::<History>().ok().filter(|_| is_whole)?.state.at_a_stop())
    }

    fn is_committed(&self, began: Micros) -> Option<bool> {
        git_state::is_committed(&self.session.project.root, self.work, began)
    }

    fn is_head_pushed(&self) -> Option<bool> {
        git_state::is_head_pushed(&self.session.project.root)
    }

    fn has_git_hooks(&self) -> bool {
        *self.has_git_hooks.get_or_init(|| git_state::has_hooks(&self.session.project.root, &self.files()))
    }
}
