//! What a session has changed and run. Only hooks that scan, and commands, read it.

mod packed_runs;
mod thinning;

use super::Fold;
use super::record::{Author, Change, Entry, Ran, Record, Writes, is_false};
use super::versions::{FileHistory, Finished, Merge, Version};
use crate::checks::{self, Strength, Verdict};
use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::{Micros, SECOND};
use smtw_base::paths;
use smtw_syntax::runners::{Counts, Outcome, TestResult};
use std::collections::{BTreeMap, BTreeSet};

/// Older windows can claim no change any more, and shrink to a `PastCall`.
const SCANNED_WINDOWS: usize = 64;
/// Of the prompts from before the last stop that left nothing owed.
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
    #[serde(with = "packed_runs")]
    pub runs: Vec<Evidence>,
    pub windows: Vec<Window>,
    /// The windows that have not ended, or whose grace has not, start at this index or later.
    first_open: usize,
    past_calls: Vec<PastCall>,
    pub prompts: Vec<String>,
    /// The position of the last stop that left nothing owed.
    pub all_finished: u64,
    /// What the latest stop found covered. It counts once the stop is allowed or the person speaks.
    last_stop: Option<Box<Entry>>,
    /// The positions of red type checks and builds that a message has admitted to.
    pub admitted_runs: BTreeSet<u64>,
    /// What the session and its subagents committed in other worktrees.
    pub committed_elsewhere: BTreeSet<ContentId>,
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

/// From when to when a call ran, and the paths that it could create: any, if none is listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct PastCall(Micros, Micros, Vec<String>);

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
    #[serde(default, skip_serializing_if = "Writes::is_none")]
    pub writes: Writes,
    /// The files and folders that it named, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// It is an edit tool's, which writes nothing but those files.
    #[serde(default, skip_serializing_if = "is_false")]
    is_edit: bool,
    #[serde(default, skip_serializing_if = "is_false")]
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

    /// It is red, and the output names every test that failed, among others that passed.
    pub fn names_its_failures(&self) -> bool {
        let named = self.failures().count();
        let is_all = |counts: Counts| counts.failed as usize <= named && counts.passed > 0;
        self.is_red() && named > 0 && self.ran.run.counts.is_some_and(is_all)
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
        paths::upward(path).any(|named| self.names_exactly(named) && paths::is_within(path, named))
    }

    fn names_exactly(&self, path: &str) -> bool {
        self.paths.binary_search_by(|named| named.as_str().cmp(path)).is_ok()
    }

    fn may_create_anything(&self) -> bool {
        !self.writes.stash && (self.writes.anything || self.writes.creates)
    }

    /// Who a change at `time` is put down to, if this call can have made it.
    pub fn author(&self, path: &str, time: Micros, created: bool) -> Option<Author> {
        if !self.holds(time) {
            let in_grace = self.until.is_some_and(|until| {
                until < time && time <= self.grace_until.unwrap_or(Micros::MAX).min(until + HOOK_GRACE)
            });
            return (in_grace && self.names_exactly(path)).then_some(Author::Window);
        }
        let Writes { anything, git, stash, formats, commits, creates, builds } = self.writes;
        let candidates = [
            (self.names(path), Author::Named),
            (builds && checks::is_build_output(path), Author::Check),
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
                self.finish_work();
                self.prompts.push(text.clone());
            }
            Record::Stopped { admits, refusal, .. } => {
                self.close(at, |window| !window.detached && window.agent == entry.agent);
                if *admits && refusal.is_none() {
                    let latest = self.runs.iter().rfind(|run| run.is_red());
                    self.admitted.extend(latest.into_iter().flat_map(Evidence::failures).map(|test| test.id.clone()));
                    let is_red_build = |run: &&Evidence| run.ran.run.verdict == Verdict::Failed && !run.is_red();
                    self.admitted_runs.extend(self.runs.iter().filter(is_red_build).map(|run| run.position));
                }
                if refusal.is_none() && self.last_stop.as_ref().is_some_and(|stop| stop.agent == entry.agent) {
                    self.finish_work();
                }
            }
            Record::Covered { .. } => self.last_stop = Some(entry.clone().into()),
            Record::CommittedElsewhere { contents } => self.committed_elsewhere.extend(contents),
            Record::Merged { files, when } => {
                let position = self.next();
                for (path, content) in files {
                    let file = self.files.entry(path.clone()).or_insert_with(|| FileHistory::new(*content));
                    file.merged = Some(Merge { position, when: *when, content: *content });
                }
                self.last_stop = None;
            }
            Record::Ended => self.close(at, |_| true),
            Record::Succeeded => self.succeeded = true,
            Record::Looked | Record::Denied { .. } | Record::Blocked { .. } => self.close(at, |_| false),
            Record::CallOpened(call) => {
                self.close(at, |_| false);
                let mut paths: Vec<String> =
                    call.named.iter().map(|named| &named.0).chain(&call.under).cloned().collect();
                paths.sort();
                if !call.writes.is_none() || !paths.is_empty() {
                    self.windows.push(Window {
                        id: call.id.clone(),
                        agent: entry.agent.clone(),
                        from: call.from,
                        opened: at,
                        until: None,
                        grace_until: None,
                        writes: call.writes,
                        paths,
                        is_edit: call.what == "edit",
                        detached: false,
                        scanned: false,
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

    /// What the latest stop found covered is not owed again until it changes.
    fn finish_work(&mut self) {
        let Some(Record::Covered { through, runs, all }) = self.last_stop.take().map(|stop| stop.record) else {
            return;
        };
        for (run, path) in runs.iter().flat_map(|(run, paths)| paths.iter().map(move |path| (*run, path))) {
            let Some(file) = self.files.get_mut(path) else { continue };
            if file.finished.through != through {
                file.finished = Finished { through, runs: Vec::new() };
            }
            file.finished.runs.push(run);
        }
        if all {
            self.all_finished = through;
            self.prompts.drain(..self.prompts.len().saturating_sub(PROMPTS));
            self.thin_out();
        }
    }

    pub fn run_at(&self, position: u64) -> Option<&Evidence> {
        self.runs.binary_search_by_key(&position, |run| run.position).ok().map(|index| &self.runs[index])
    }

    /// Whether one of the session's calls was running then, and could have created the file.
    pub fn could_have_made(&self, path: &str, time: Micros) -> bool {
        let could = |window: &Window| window.may_create_anything() || !window.writes.stash && window.names(path);
        let could_then = |PastCall(from, until, named): &PastCall| {
            (*from..=*until).contains(&time) && (named.is_empty() || named.iter().any(|it| paths::is_within(path, it)))
        };
        self.windows.iter().any(|window| window.holds(time) && could(window)) || self.past_calls.iter().any(could_then)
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
        let is_spare = |window: &mut Window| {
            let is_spare = spare > 0 && window.scanned;
            spare -= usize::from(is_spare);
            is_spare
        };
        for window in self.windows.extract_if(.., is_spare) {
            let until = window.until.unwrap_or(window.from);
            if window.may_create_anything() {
                self.past_calls.push(PastCall(window.from, until, Vec::new()));
            } else if !window.is_edit && !window.paths.is_empty() {
                self.past_calls.push(PastCall(window.from, until, window.paths));
            }
        }
        self.first_open = 0;
    }

    /// The strongest claim that the session's calls have on a change, and the call that has it.
    pub fn claim(&self, path: &str, time: Micros, created: bool) -> Option<(Author, &Window)> {
        let claims = self.windows.iter().rev().filter_map(|window| Some((window.author(path, time, created)?, window)));
        claims.min_by_key(|(author, _)| *author)
    }

    fn change(&mut self, change: &Change, agent: &str) {
        self.last_stop.take_if(|_| change.by.is_owed());
        let known = self.files.get(&change.path).map(FileHistory::now);
        let mut versions = Vec::new();
        let mut start = change.before;
        // The file may have changed between the last scan and the call that names it.
        if let Some(when) = change.before_when.filter(|_| known != Some(change.before) && known != Some(change.after)) {
            let this_call =
                self.windows.iter().rposition(|window| window.names(&change.path)).unwrap_or(self.windows.len());
            let earlier =
                self.windows[..this_call].iter().rev().take_while(|window| !window.scanned || known.is_some());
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
                _ => file.versions.push(Version { position: self.position, when, id, by, agent, from }),
            }
        }
    }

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
        self.last_stop = None;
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
