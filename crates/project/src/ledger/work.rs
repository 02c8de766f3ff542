//! What a session has changed and run. Only hooks that scan, and commands, read it.

use super::Fold;
use super::record::{Author, Change, Entry, Ran, Record, Writes};
use super::turn::push_bounded;
use super::versions::{FileHistory, Version};
use crate::checks::{Strength, Verdict};
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::{Micros, SECOND};
use smtw_base::paths;
use smtw_syntax::runners::{Outcome, TestResult};
use std::collections::{BTreeMap, BTreeSet};

const RUNS: usize = 24;
const SCANNED_WINDOWS: usize = 64;
const PROMPTS: usize = 8;
/// How long after an edit a formatter hook can still be rewriting its file.
const HOOK_GRACE: Micros = 60 * SECOND;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    /// Counts changes and runs, to order them without a clock.
    pub position: u64,
    /// The position when the person last spoke.
    pub turn_began: u64,
    pub files: BTreeMap<String, FileHistory>,
    /// Oldest first.
    pub runs: Vec<Evidence>,
    pub windows: Vec<Window>,
    /// The windows that have not ended, or whose grace has not, start at this index or later.
    first_open: usize,
    pub prompts: Vec<String>,
    /// The ids of failing tests that a message has admitted to.
    pub admitted: BTreeSet<String>,
    /// The position of the latest change on each remote host.
    pub remotes: BTreeMap<String, u64>,
    pub image_built: Micros,
    pub succeeded: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub ran: Ran,
    pub position: u64,
    pub recorded: Micros,
    pub agent: String,
}

/// The time in which a call may have written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub id: String,
    pub agent: String,
    pub from: Micros,
    pub opened: Micros,
    pub until: Option<Micros>,
    /// The session's next event after the call.
    pub grace_until: Option<Micros>,
    pub writes: Writes,
    /// The files and folders that it named.
    pub paths: Vec<String>,
    pub detached: bool,
    pub scanned: bool,
}

impl Evidence {
    pub fn saw(&self, version: &Version) -> bool {
        // A version dated after the run was recorded is from before the clock was put back.
        version.position < self.position && (version.when <= self.ran.as_of || version.when > self.recorded)
    }

    pub fn passed(&self) -> bool {
        self.ran.run.verdict == Verdict::Passed
    }

    /// Tests ran and failed, or the code under them did not build.
    pub fn is_red(&self) -> bool {
        self.ran.run.verdict == Verdict::Failed
            && matches!(self.ran.run.strength, Strength::Tests | Strength::TestScript)
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.ran.run.tests.iter().filter(|test| test.outcome == Outcome::Failed)
    }
}

impl Window {
    pub fn holds(&self, time: Micros) -> bool {
        // Some file systems count in whole seconds, or in twos.
        let from = if time % SECOND == 0 { self.from - 2 * SECOND } else { self.from };
        match self.until {
            Some(until) if until < self.from => !self.scanned,
            until => from <= time && until.is_none_or(|until| time <= until),
        }
    }

    pub fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|named| paths::is_within(path, named))
    }

    /// Who a change at `time` is put down to, if this call can have made it.
    pub fn author(&self, path: &str, time: Micros, created: bool) -> Option<Author> {
        if !self.holds(time) {
            let in_grace = self.until.is_some_and(|until| {
                until < time && time <= self.grace_until.unwrap_or(Micros::MAX).min(until + HOOK_GRACE)
            });
            return (in_grace && self.paths.iter().any(|named| named == path)).then_some(Author::Window);
        }
        let Writes { anything, git, stash, formats, commits, creates } = self.writes;
        let candidates = [
            (self.names(path), Author::Named),
            (anything, Author::Window),
            (stash, Author::Stash),
            (git, Author::Git),
            (created && (creates || formats || commits), Author::Check),
            (formats || commits, Author::Formatter),
        ];
        candidates.into_iter().find_map(|(applies, author)| applies.then_some(author))
    }
}

impl Fold for Work {
    const NAME: &'static str = "work";

    fn apply(&mut self, entry: &Entry) {
        let at = entry.at;
        match &entry.record {
            Record::Prompt { text, .. } => {
                self.close(at, |window| !window.detached && window.agent == entry.agent);
                self.turn_began = self.position;
                push_bounded(&mut self.prompts, text.clone(), PROMPTS);
            }
            Record::Stopped { admits, refusal, .. } => {
                self.close(at, |window| !window.detached && window.agent == entry.agent);
                if *admits && refusal.is_none() {
                    let latest = self.runs.iter().rfind(|run| run.is_red());
                    self.admitted.extend(latest.into_iter().flat_map(Evidence::failures).map(|test| test.id.clone()));
                }
            }
            Record::Ended => self.close(at, |_| true),
            Record::Succeeded => self.succeeded = true,
            Record::Looked | Record::Denied { .. } | Record::Blocked { .. } => self.close(at, |_| false),
            Record::CallOpened(call) => {
                self.close(at, |_| false);
                let paths: Vec<String> = call.named.iter().map(|named| &named.0).chain(&call.under).cloned().collect();
                if !call.writes.is_none() || !paths.is_empty() {
                    let (id, agent, writes) = (call.id.clone(), entry.agent.clone(), call.writes);
                    let (until, grace_until, detached, scanned) = (None, None, false, false);
                    self.windows.push(Window {
                        id,
                        agent,
                        from: call.from,
                        opened: at,
                        until,
                        grace_until,
                        writes,
                        paths,
                        detached,
                        scanned,
                    });
                }
            }
            Record::CallDetached { id } => self.open_window(id).into_iter().for_each(|window| window.detached = true),
            Record::CallClosed { id, rewrites, .. } => {
                if let Some(window) = self.open_window(id) {
                    window.until = Some(at);
                    window.writes.formats |= rewrites;
                }
            }
            Record::Scanned { through } => self.forget_windows(*through),
            Record::Changed(change) => self.change(change, &entry.agent),
            Record::Ran(ran) => self.ran(ran, entry),
            Record::RemoteChanged { host } => {
                let position = self.next();
                self.remotes.insert(host.clone(), position);
            }
            Record::ImageBuilt => self.image_built = at,
            Record::Waived { paths, .. } | Record::Released { paths } => {
                let is_waiver = matches!(entry.record, Record::Waived { .. });
                for path in paths {
                    if let Some(file) = self.files.get_mut(path) {
                        *(if is_waiver { &mut file.waived } else { &mut file.released }) = self.position;
                    }
                }
                self.remotes.retain(|host, _| !is_waiver || !paths.contains(&format!("{host}:")));
            }
            _ => {}
        }
    }

    fn inherit(&mut self, predecessor: Self) {
        *self = Self { succeeded: false, ..predecessor };
    }
}

impl Work {
    fn next(&mut self) -> u64 {
        self.position += 1;
        self.position
    }

    fn open_window(&mut self, id: &str) -> Option<&mut Window> {
        self.windows[self.first_open..].iter_mut().rfind(|window| window.id == id && window.until.is_none())
    }

    /// Marks the session's next event: it ends the chosen calls, and the grace of all that have ended.
    fn close(&mut self, at: Micros, ends: impl Fn(&Window) -> bool) {
        for window in &mut self.windows[self.first_open..] {
            if window.until.is_some() || ends(window) {
                window.until.get_or_insert(at);
                window.grace_until.get_or_insert(at);
            }
        }
        self.first_open +=
            self.windows[self.first_open..].iter().take_while(|window| window.grace_until.is_some()).count();
    }

    fn forget_windows(&mut self, through: Micros) {
        for window in &mut self.windows {
            window.scanned |= window.grace_until.is_some()
                && window.until.is_some_and(|until| until <= through || until < window.from);
        }
        let mut spare = self.windows.iter().filter(|window| window.scanned).count().saturating_sub(SCANNED_WINDOWS);
        self.windows.retain(|window| {
            let forgotten = spare > 0 && window.scanned;
            spare -= usize::from(forgotten);
            !forgotten
        });
        self.first_open = 0;
    }

    /// The strongest claim that the session's calls have on a change, and the call that has it.
    pub fn claim(&self, path: &str, time: Micros, created: bool) -> Option<(Author, &Window)> {
        let claims = self.windows.iter().rev().filter_map(|window| Some((window.author(path, time, created)?, window)));
        claims.min_by_key(|(author, _)| *author)
    }

    fn change(&mut self, change: &Change, agent: &str) {
        let known = self.files.get(&change.path).map(FileHistory::now);
        let mut versions = Vec::new();
        let mut start = change.before;
        // The file may have changed between the last scan and the call that names it.
        if let Some(when) = change.before_when.filter(|_| known != Some(change.before) && known != Some(change.after)) {
            let this_call =
                self.windows.iter().rposition(|window| window.names(&change.path)).unwrap_or(self.windows.len());
            let earlier = self.windows[..this_call]
                .iter()
                .rev()
                .take_while(|window| !window.scanned || known.is_some())
                .take(SCANNED_WINDOWS * 4);
            let claim =
                earlier.filter_map(|window| Some((window.author(&change.path, when, false)?, &window.agent))).min();
            let (by, agent) =
                claim.map_or((Author::Other, String::new()), |(by, agent)| (by.max(Author::Window), agent.clone()));
            if known.is_some() || by != Author::Other && change.before.exists() {
                versions.push((when, change.before, by, agent, None));
                start = ContentId::UNKNOWN;
            }
        }
        versions.push((change.when, change.after, change.by, agent.to_owned(), change.from.clone()));

        let file = self.files.entry(change.path.clone()).or_insert_with(|| FileHistory::new(start));
        if file.start == ContentId::UNKNOWN && change.before_when.is_none() && file.now() == change.after {
            file.start = change.before;
        }
        for (when, id, by, agent, from) in versions {
            self.position += 1;
            match file.versions.last_mut() {
                Some(last) if last.id == id => last.by = last.by.min(by),
                _ => file.push(Version { position: self.position, when, id, by, agent, from }, &self.runs),
            }
        }
    }

    /// A long list forgets its oldest run that a later one repeats. The first stays: it shows what failed before any change.
    fn ran(&mut self, ran: &Ran, entry: &Entry) {
        if paths::is_outside(&ran.run.dir) && ran.run.remote.is_none() {
            return;
        }
        let mut ran = ran.clone();
        if ran.run.in_unmounted_container {
            ran.as_of = ran.as_of.min(self.image_built);
        }
        let position = self.next();
        self.runs.push(Evidence { ran, position, recorded: entry.at, agent: entry.agent.clone() });
        if self.runs.len() > RUNS {
            let key = |evidence: &Evidence| {
                (evidence.ran.run.command.clone(), evidence.ran.run.dir.clone(), evidence.ran.run.verdict)
            };
            let is_repeated =
                |index: &usize| self.runs[index + 1..].iter().any(|later| key(later) == key(&self.runs[*index]));
            let is_minor = |index: &usize| {
                let run = &self.runs[*index];
                !run.is_red() && (!run.passed() || !run.ran.run.selectors.is_empty())
            };
            let spare = (1..RUNS).find(is_repeated).or_else(|| (1..RUNS / 2).find(is_minor));
            self.runs.remove(spare.unwrap_or(1));
        }
    }

    /// The files whose content the session has changed and not put back.
    pub fn changed(&self) -> impl Iterator<Item = (&str, &FileHistory)> {
        let changed = |file: &FileHistory| {
            file.now() != file.baseline() && file.versions.iter().any(|version| version.by.is_owed())
        };
        self.files
            .iter()
            .filter(move |(path, file)| !paths::is_outside(path) && changed(file))
            .map(|(path, file)| (path.as_str(), file))
    }

    /// The earliest time of a call whose changes no scan has attributed yet.
    pub fn unscanned_since(&self) -> Option<Micros> {
        self.windows.iter().filter(|window| !window.scanned).map(|window| window.from).min()
    }
}
