//! Every call that a session has made since its files were listed. The folded work forgets all but the latest.

use smtw_base::clock::Micros;
use smtw_project::ledger::{Author, Fold, Ledger, Record, Window, Work};
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

pub struct Calls {
    /// Oldest first.
    pub windows: Vec<Window>,
    /// By the call's id.
    pub commands: HashMap<String, String>,
    answered: HashSet<String>,
    /// The latest prompt or stop, at which the files were found in order.
    checked: Micros,
}

impl Calls {
    /// `offset` is the ledger's size at the time `since`.
    pub fn read(ledger: &Ledger, work: &Work, main_agent: &str, since: Micros, offset: u64) -> Self {
        let mut replayed = Work::default();
        let mut commands = HashMap::new();
        let mut answered = HashSet::new();
        let mut checked = since;
        for entry in ledger.events_from(offset) {
            match &entry.record {
                Record::CallOpened(call) => _ = commands.insert(call.id.clone(), call.what.clone()),
                Record::CallClosed { id, .. } => _ = answered.insert(id.clone()),
                Record::Prompt { .. } | Record::Stopped { .. } if entry.agent == main_agent => checked = entry.at,
                _ => {}
            }
            if !matches!(entry.record, Record::Scanned { .. } | Record::Changed(_) | Record::Covered { .. }) {
                replayed.apply(&entry);
            }
        }
        let was_open = |it: &&Window| !commands.contains_key(&it.id) && it.until.is_none_or(|until| until >= since);
        let windows = work.windows.iter().filter(was_open).cloned().chain(replayed.windows).collect();
        Self { windows, commands, answered, checked }
    }

    pub fn was_waited_for(&self, window: &Window) -> bool {
        !window.detached && self.answered.contains(&window.id)
    }

    /// Of the calls that began in this span and may write anything.
    pub fn latest_unknown_program(&self, span: RangeInclusive<Micros>) -> Option<&Window> {
        self.windows.iter().rfind(|window| window.writes.anything && span.contains(&window.from))
    }

    pub fn moves_files(&self, window: &Window) -> bool {
        let mut words =
            self.commands.get(&window.id).into_iter().flat_map(|line| line.split([' ', '\n', ';', '&', '(']));
        words.any(words! {mv "Move-Item" "move"})
    }

    /// Of the calls that began by this time and may write files that they do not name.
    pub fn latest_unchecked_program(&self, time: Micros) -> Option<&Window> {
        let is_unchecked = |window: &Window| window.until.is_some_and(|until| until > self.checked);
        self.windows.iter().rfind(|window| !window.writes.is_none() && window.from <= time && is_unchecked(window))
    }

    pub fn author(&self, path: &str, time: Micros) -> Author {
        self.windows.iter().filter_map(|window| window.author(path, time, false)).min().unwrap_or(Author::Other)
    }
}
