//! Which of the listed contents went during a session's calls, with no edit to explain it.

use super::calls::Calls;
use super::elsewhere::Elsewhere;
use super::moves;
use crate::guard::{Owner, places};
use crate::lines::{Gone, Lines};
use crate::owners::Ledgers;
use smtw_base::clock::Micros;
use smtw_base::language::Language;
use smtw_base::{paths, redact};
use smtw_project::ledger::{Author, Ledger, Window, Work};
use smtw_project::stores::inventory::{How, Listed, Listing};
use smtw_project::stores::undo::{self, Item};
use smtw_project::tree::{self, ContentId, Tree, copies};
use smtw_project::{Project, policy};
use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// In microseconds. A rename stamps the file and its folder together.
const SAME_MOMENT: u64 = 1_000;

/// What has happened since a session's files were listed.
pub struct Since<'a> {
    pub project: &'a Project,
    pub ledger: &'a Ledger,
    pub work: &'a Work,
    pub tree: &'a Tree,
    pub calls: Calls,
    pub at: Micros,
    pub position: u64,
    pub head_moved: bool,
    /// The session's record has a hole, so any change may have been its doing.
    pub is_blind: bool,
    /// It has no record at all, so nothing can be put down to it.
    pub is_unknown: bool,
}

pub struct Finding {
    pub item: Item,
    pub has_copy: bool,
    pub verdict: Verdict,
    /// The id of the call that was running.
    pub call: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Lost(How),
    /// It was the session's own to destroy.
    Own,
    /// No call was running when its folder last changed, so it was most likely the person who deleted it.
    Unattributed,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// An edit of the file, a formatter, or someone else.
    Explained,
    Unattributed,
    /// An edit or the person may explain a rewrite, so only a file that is plainly gone counts.
    Doubtful,
    Program,
}

struct Step {
    content: ContentId,
    when: Micros,
    by: Author,
}

pub struct Search<'a> {
    since: &'a Since<'a>,
    now: HashMap<&'a str, &'a Listed>,
    /// The contents that have come to a path, with the path.
    arrived: HashMap<ContentId, &'a str>,
    pub git: Elsewhere<'a>,
    owners: Ledgers<'a>,
    saved: OnceCell<HashSet<(String, ContentId)>>,
    new_files: OnceCell<Lines>,
    siblings: RefCell<HashMap<PathBuf, bool>>,
}

impl<'a> Search<'a> {
    pub fn new(since: &'a Since<'a>, earlier: &'a Listing, now: &'a Listing) -> Self {
        let held: HashSet<(&str, ContentId)> =
            earlier.files.iter().map(|it| (&*it.item.path, it.item.content)).collect();
        let listed = now.files.iter().map(|it| (it.item.path.as_str(), it.item.content));
        let changed = since
            .work
            .files
            .iter()
            .filter(|(_, file)| file.versions.last().is_some_and(|it| it.position > since.position));
        let arrived =
            listed.chain(changed.map(|(path, file)| (path.as_str(), file.now()))).filter(|it| !held.contains(it));
        Self {
            since,
            now: now.files.iter().map(|file| (file.item.path.as_str(), file)).collect(),
            arrived: arrived.map(|(path, content)| (content, path)).collect(),
            git: Elsewhere::new(&since.project.root, since.at, since.head_moved),
            owners: Ledgers::new(since.project, Some(since.ledger)),
            saved: OnceCell::new(),
            new_files: OnceCell::new(),
            siblings: RefCell::default(),
        }
    }

    /// What is at a path now.
    pub fn content(&self, path: &str) -> ContentId {
        let known = self.now.get(path).map(|file| file.item.content).or_else(|| self.since.tree.id(path));
        known.unwrap_or_else(|| ContentId::of_file(&paths::on_disk(&self.since.project.root, path)))
    }

    pub fn examine(&self, file: &Listed) -> Option<Finding> {
        let path = file.item.path.as_str();
        let now = self.content(path);
        if now == file.item.content || now == ContentId::UNKNOWN || file.item.bytes == 0 {
            return None;
        }
        let mut content = file.item.content;
        for step in self.steps(path, file.item.content, now) {
            let (cause, window) = self.cause(path, content, &step);
            let before = std::mem::replace(&mut content, step.content);
            if cause == Cause::Explained || !before.exists() || before == now {
                continue;
            }
            if let Some(verdict) = self.judge(file, [before, step.content, now], cause, window) {
                // The agent's edits since the listing come back too, where there is a copy with them.
                let latest =
                    self.bytes(path, before).filter(|bytes| copies::put(self.since.project, before, bytes).is_ok());
                let item = match &latest {
                    Some(bytes) => Item { content: before, bytes: bytes.len() as u64, ..file.item.clone() },
                    None => file.item.clone(),
                };
                let call = window.map(|window| window.id.clone());
                return Some(Finding { item, has_copy: file.copied || latest.is_some(), verdict, call });
            }
        }
        None
    }

    /// The versions on record since the listing, and then the present one if it is not among them.
    fn steps(&self, path: &str, listed: ContentId, now: ContentId) -> Vec<Step> {
        let versions = self.since.work.files.get(path).into_iter().flat_map(|file| &file.versions);
        let recent = versions.filter(|version| version.position > self.since.position);
        let mut steps: Vec<Step> = recent.map(|it| Step { content: it.id, when: it.when, by: it.by }).collect();
        if steps.last().map_or(listed, |step| step.content) != now {
            let when = self.time_of(path);
            let by = self.since.calls.author(path, when);
            steps.push(Step { content: now, when, by });
        }
        steps
    }

    /// A deleted file has no time of its own, and takes its folder's.
    pub fn time_of(&self, path: &str) -> Micros {
        paths::on_disk(&self.since.project.root, path).ancestors().find_map(tree::changed_at).unwrap_or_default()
    }

    fn cause(&self, path: &str, before: ContentId, step: &Step) -> (Cause, Option<&'a Window>) {
        let calls = &self.since.calls;
        let open = || calls.windows.iter().rev().filter(|window| window.holds(step.when));
        // A server is there all day, while the person works too.
        let holding = || open().filter(|window| !window.detached || window.writes.anything || window.until.is_some());
        let program = holding().find(|window| !window.writes.is_none());
        let naming = holding().find(|window| window.names(path));
        let is_absent = !step.content.exists();
        // Whatever changes in a folder later hides when a file left it.
        let earlier = calls.latest_unchecked_program(step.when).filter(|_| is_absent);
        let is_hidden = |earlier: &Window| {
            holding().next().is_some() || earlier.writes.anything && self.has_sibling_from(path, step.when)
        };
        let names_it = naming.is_some_and(|window| window.paths.iter().any(|named| named == path));
        let cause = match (naming, program) {
            // The guard has ruled on a deletion that a call spells out, but naming a folder is not deleting it.
            (Some(naming), _) if is_absent => {
                let unseen = if calls.moves_files(naming) {
                    let later = calls.latest_unknown_program(naming.from..=Micros::MAX);
                    later.filter(|_| !moves::took_away(self.since, self, naming, path, before))
                } else {
                    let span = naming.from..=self.time_of(path);
                    // The guard may have counted on a stash or a commit that failed.
                    let is_unsure = |it: &Window| it.writes.anything || it.writes.stash || it.writes.commits;
                    calls.windows.iter().rfind(|it| is_unsure(it) && span.contains(&it.from))
                };
                return (if unseen.is_some() { Cause::Doubtful } else { Cause::Explained }, unseen);
            }
            (Some(_), None) if names_it && !is_empty(step.content) => Cause::Explained,
            (Some(_), _) if names_it && !program.is_some_and(|window| window.writes.anything) => Cause::Doubtful,
            (None, Some(_)) if matches!(step.by, Author::Formatter | Author::Other) => Cause::Doubtful,
            (Some(_), _) | (_, Some(_)) => Cause::Program,
            _ if self.since.is_blind || earlier.is_some_and(is_hidden) => Cause::Doubtful,
            _ if self.since.is_unknown || earlier.is_some() || open().next().is_some() => Cause::Unattributed,
            _ => Cause::Explained,
        };
        (cause, program.or(naming).or(earlier))
    }

    /// Whether another file's arrival accounts for the time of a deleted file's folder.
    fn has_sibling_from(&self, path: &str, time: Micros) -> bool {
        let full = paths::on_disk(&self.since.project.root, path);
        let Some(folder) = full.ancestors().find(|folder| folder.is_dir()) else { return false };
        let look = || {
            let mut times =
                std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|it| tree::changed_at(&it.path()));
            times.any(|changed| changed.abs_diff(time) < SAME_MOMENT)
        };
        *self.siblings.borrow_mut().entry(folder.to_owned()).or_insert_with(look)
    }

    /// `contents`: before the step, after it, and now.
    fn judge(&self, file: &Listed, contents: [ContentId; 3], cause: Cause, window: Option<&Window>) -> Option<Verdict> {
        let path = file.item.path.as_str();
        let [before, after, now] = contents;
        if self.has_moved(path, before) {
            return None;
        }
        let was_wiped = !after.exists() || is_empty(after) || !file.ignored && self.git.is_old_version(path, after);
        let may_be_rewritten = cause == Cause::Program && !policy::is_generated(path) && !policy::is_lockfile(path);
        if !was_wiped && (!may_be_rewritten || file.ignored && !redact::is_secret_file(path))
            || self.was_saved(path, before)
        {
            return None;
        }
        let gone = self.gone(file, before, [after, now], was_wiped)?;
        if cause == Cause::Unattributed {
            return Some(Verdict::Unattributed);
        }
        let owner = if file.made_by_agent { Owner::Mine } else { self.owner(path, before) };
        let is_cache = || paths::upward(path).any(|above| places::is_generated(Path::new(above)));
        let is_output =
            file.ignored && !is_precious(path) || is_cache() || policy::is_generated(path) || policy::is_lockfile(path);
        let by_a_check = window.is_some_and(|window| window.writes.creates && !window.writes.anything);
        let how = match owner {
            Owner::Mine => return was_wiped.then_some(Verdict::Own),
            _ if was_wiped && self.git.is_stashed(path, before) => How::Stashed,
            // Checks clear their own output before they write it again.
            _ if was_wiped && is_output && cause == Cause::Doubtful => return Some(Verdict::Unattributed),
            _ if was_wiped && is_output => How::Replaced,
            _ if file.ignored && by_a_check && !redact::is_secret_file(path) => How::Replaced,
            _ if was_wiped => How::Destroyed,
            // Rewriting what another agent wrote is an agent's job, and so is editing a file that its command names.
            Owner::Settled | Owner::Peer { .. } => return None,
            Owner::Person if self.is_mentioned(path, window) => {
                self.is_replaced(path, before, now).then_some(How::Replaced)?
            }
            Owner::Person if gone == Gone::Most && is_precious(path) && self.is_replaced(path, before, now) => {
                How::Destroyed
            }
            Owner::Person | Owner::Copied => How::Replaced,
        };
        // A call that was refused, or went on in the background, leaves the person time to have done it themselves.
        let is_sure = window.is_none_or(|window| self.since.calls.was_waited_for(window));
        Some(Verdict::Lost(if is_sure { how } else { How::Replaced }))
    }

    /// How much of the uncommitted part of `before` each of the later contents lacks. `None` if one of them has it.
    fn gone(&self, file: &Listed, before: ContentId, later: [ContentId; 2], was_wiped: bool) -> Option<Gone> {
        let path = file.item.path.as_str();
        if !file.ignored && self.git.is_committed(path, before) {
            return None;
        }
        let text = |content| Lines::of_text(&self.bytes(path, content)?);
        let Some(old) = text(before) else { return (was_wiped || file.copied).then_some(Gone::Most) };
        let base = Lines::of(&self.git.base_version(path).unwrap_or_default());
        let mut theirs = old.without(&base);
        if theirs.count() == 0 {
            // Their change only removed or moved lines. That is lost with the file's state, not with any line.
            return (was_wiped && later[1] == later[0] && !self.has_committed_since()).then_some(Gone::Most);
        }
        for committed in self.git.later_versions(path).iter().map(|bytes| Lines::of(bytes)) {
            // A commit may have taken their lines along in another layout.
            if theirs.gone(&theirs.within(&old.without(&committed)), &committed.without(&base).without(&old))
                == Gone::Nothing
            {
                return None;
            }
            theirs = theirs.within(&old.without(&committed));
        }
        if let Some(foundation) = self.foundation(path).filter(|_| !was_wiped).and_then(text) {
            theirs = theirs.within(&foundation);
        }
        let mut gone = Gone::Nothing;
        for content in later {
            let new = text(content).unwrap_or_default();
            let mut missing = theirs.within(&old.without(&new));
            let arrived = new.without(&base).within(&new.without(&old));
            if theirs.gone(&missing, &arrived) != Gone::Nothing && !file.ignored {
                // They may have moved to another file, or nearly all of them.
                let left = missing.without(self.new_files());
                missing = if 2 * left.count() < missing.count() { Lines::default() } else { missing };
            }
            gone = Some(theirs.gone(&missing, &arrived)).filter(|gone| *gone != Gone::Nothing)?;
        }
        Some(gone)
    }

    pub fn is_own(&self, path: &str, content: ContentId) -> bool {
        self.owner(path, content) == Owner::Mine
    }

    fn owner(&self, path: &str, content: ContentId) -> Owner {
        self.owners.of(&paths::on_disk(&self.since.project.root, path), content)
    }

    pub fn has_moved(&self, path: &str, content: ContentId) -> bool {
        content != ContentId::UNKNOWN && self.arrived.get(&content).is_some_and(|other| *other != path)
    }

    fn has_committed_since(&self) -> bool {
        self.since.calls.windows.iter().any(|window| window.writes.commits)
    }

    /// Whether little of the whole file is left.
    fn is_replaced(&self, path: &str, before: ContentId, now: ContentId) -> bool {
        let [old, new] = [before, now].map(|content| Lines::of(&self.bytes(path, content).unwrap_or_default()));
        redact::is_secret_file(path) || old.gone(&old.without(&new), &new.without(&old)) == Gone::Most
    }

    /// The latest content that the session did not write itself.
    fn foundation(&self, path: &str) -> Option<ContentId> {
        let file = self.since.work.files.get(path)?;
        let earlier = file.versions.iter().filter(|version| version.position <= self.since.position);
        Some(earlier.rev().find(|version| !version.by.is_own()).map_or(file.start, |version| version.id))
    }

    pub fn bytes(&self, path: &str, content: ContentId) -> Option<Vec<u8>> {
        copies::read(self.since.project, &self.git.objects, path, content)
    }

    /// The guard, an undo or another session's net has made an entry for it.
    pub fn was_saved(&self, path: &str, content: ContentId) -> bool {
        let read = || {
            let entries = undo::since(self.since.project, self.since.at).unwrap_or_default().into_iter();
            let items = entries.filter(|entry| !entry.by_id_only).flat_map(|entry| entry.items);
            items.map(|item| (item.path, item.content)).collect()
        };
        self.saved.get_or_init(read).contains(&(path.to_owned(), content))
    }

    /// The lines of the files that the session has created since the listing.
    fn new_files(&self) -> &Lines {
        self.new_files.get_or_init(|| {
            let mut lines = Lines::default();
            for (content, path) in &self.arrived {
                let file = self.since.work.files.get(*path);
                let first = file.and_then(|file| file.versions.iter().position(|it| it.position > self.since.position));
                if file.zip(first).is_some_and(|(file, first)| !file.before(first).exists()) {
                    lines.add(Lines::of(&self.bytes(path, *content).unwrap_or_default()));
                }
            }
            lines
        })
    }

    fn is_mentioned(&self, path: &str, window: Option<&Window>) -> bool {
        window.and_then(|window| self.command(&window.id)).is_some_and(|line| line.contains(paths::name(path)))
    }

    pub fn command(&self, call: &str) -> Option<&str> {
        self.since.calls.commands.get(call).map(String::as_str)
    }
}

fn is_empty(content: ContentId) -> bool {
    content == ContentId::of_bytes(b"")
}

/// People write or fill such files. One of another kind may be a program's output.
fn is_precious(path: &str) -> bool {
    let is_written = words! {md txt rst yml yaml toml ini cfg conf tfvars db sqlite sqlite3 ipynb};
    redact::is_secret_file(path)
        || is_written(paths::extension(path))
        || paths::name(path).contains("local")
        || Language::of_source(path).is_some()
}
