//! Scanning the tree, and putting each change down to the sessions that can have made it.

use super::activity::LAST_STEP;
use anyhow::{Context, Result, ensure};
use smtw_base::clock::{self, DAY, Micros};
use smtw_base::files;
use smtw_base::lang::Lang;
use smtw_base::paths;
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Author, Change, Ledger, Record, Turn, Window, Work};
use smtw_project::policy;
use smtw_project::state;
use smtw_project::stores::inventory::{InGit, Inventory};
use smtw_project::tree;
use smtw_project::tree::ContentId;
use smtw_project::tree::Difference;
use smtw_project::tree::Objects;
use smtw_project::tree::Scan;
use smtw_project::tree::Tree;
use smtw_project::tree::copies;
use smtw_project::tree::recent;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

/// Well inside the timeout that our hooks are registered with.
const BUDGET: Duration = Duration::from_secs(20);
/// What git wrote has no owner and is not owed, so of a wide checkout only samples are listed: enough to show, for
/// each part of the project and each kind of file, that an earlier run did not see it.
const MOST_FROM_GIT: usize = 200;
const SAMPLES_FROM_GIT: usize = 4;

/// The tree as it is now. Sessions with unattributed calls are brought up to date, and so are those in `also`.
pub fn scan_and_attribute(project: &Project, also: &[&Ledger]) -> Result<Tree> {
    let (began, deadline) = (clock::now(), Instant::now() + BUDGET);
    let _lock = take_turn(project)?;
    let mut ledgers = List::Pending.ledgers(&project.state);
    ledgers.extend(
        also.iter().filter(|ledger| !ledgers.contains(ledger)).map(|&ledger| ledger.clone()).collect::<Vec<_>>(),
    );
    let mut sessions = Vec::new();
    for ledger in ledgers {
        if !also.contains(&&ledger) {
            close_if_abandoned(&ledger)?;
        }
        sessions.push((ledger.fold::<Work>()?.state, ledger));
    }
    let since = sessions.iter().filter_map(|(work, _)| work.unscanned_since()).min().unwrap_or(Micros::MAX);
    let scan = tree::scan(project, since, deadline)?;

    let objects = Objects::new(&project.root);
    let (mut created_by_checks, stashed) = (Vec::new(), OnceCell::new());
    for (work, ledger) in &sessions {
        let attribution =
            Attribution { project, scan: &scan, objects: &objects, sessions: &sessions, work, stashed: &stashed };
        let changes = if work.succeeded { Vec::new() } else { attribution.changes() };
        created_by_checks.extend(
            changes.iter().filter(|(_, change)| change.by == Author::Check).map(|(_, change)| change.path.clone()),
        );
        write(ledger, work, changes, began)?;
    }
    if !scan.cold {
        created_by_checks.sort();
        let notable = |path: &String| !policy::is_never_owed(path) && created_by_checks.binary_search(path).is_err();
        let changed = || scan.differences.iter().filter(|difference| notable(&difference.path));
        let _ = recent::add(
            &project.state,
            &changed().map(|difference| (difference.path.as_str(), difference.at)).collect::<Vec<_>>(),
        );
    }
    copies::keep_scanned(project, &scan);
    // Where nothing can be saved, the next scan reports the same differences, which does no harm.
    let _ = scan.save();
    ensure!(scan.unread == 0, "{} files could not be read in time", scan.unread);
    Ok(scan.tree)
}

pub fn failed(error: &anyhow::Error, lang: Lang) -> String {
    say!(
        lang,
        "The files could not be scanned ({error:#}), so whether the work is verified is unknown. `smtw verify` tries again.",
        "파일을 살펴보지 못해({error:#}) 검증 여부를 알 수 없습니다. `smtw verify`로 다시 시도하세요."
    )
}

/// Scans go one at a time, so that each difference is attributed once. A reader that cannot write needs no turn.
fn take_turn(project: &Project) -> Result<Option<std::fs::File>> {
    let cache = project.state.join("cache");
    let open = || files::marker(&cache.join("scan.lock"));
    let prepared = || state::prepare(&project.state).and_then(|()| files::create_private_dir(&cache));
    let Ok(file) = open().or_else(|_| prepared().and_then(|()| open())) else { return Ok(None) };
    files::lock(&file, BUDGET).context("another scan did not finish")?;
    Ok(Some(file))
}

/// A call that will never be answered must not claim the person's changes for ever.
fn close_if_abandoned(ledger: &Ledger) -> Result<()> {
    let turn = ledger.fold::<Turn>()?.state;
    if turn.who.is_some() && !turn.ended && turn.has_ended() {
        ledger.append("", [Record::Ended])?;
    } else if turn.who.is_some() && clock::now() - turn.last_event > DAY {
        let closings = turn.open_calls.into_iter().map(|open| Record::CallClosed {
            id: open.call.id,
            exit: None,
            rewrites: false,
        });
        ledger.append("", closings.chain([Record::Looked]))?;
    }
    Ok(())
}

fn write(ledger: &Ledger, work: &Work, changes: Vec<(String, Change)>, began: Micros) -> Result<()> {
    let mut by_agent: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    let owes = changes.iter().any(|(_, change)| change.by.is_owed());
    for (agent, change) in changes {
        by_agent.entry(agent).or_default().push(Record::Changed(change));
    }
    for (agent, records) in by_agent {
        ledger.append(&agent, records).context("could not write the ledger")?;
    }
    if owes {
        List::Owing.add(ledger);
    }
    if work.windows.iter().any(|window| !window.scanned && window.grace_until.is_some()) {
        ledger.append("", [Record::Scanned { through: began }]).context("could not write the ledger")?;
    }
    if work.succeeded || work.windows.iter().all(|window| window.grace_until.is_some()) {
        let was_listed = List::Pending.remove(ledger);
        // The session may have opened a call meanwhile, and found itself still listed.
        if was_listed && !work.succeeded && ledger.fold::<Work>()?.state.unscanned_since().is_some() {
            List::Pending.add(ledger);
        }
    }
    Ok(())
}

struct Attribution<'a> {
    project: &'a Project,
    scan: &'a Scan,
    objects: &'a Objects,
    sessions: &'a [(Work, Ledger)],
    work: &'a Work,
    /// What the stashes held at the sessions' latest prompts and stops.
    stashed: &'a OnceCell<Vec<InGit>>,
}

impl Attribution<'_> {
    /// What belongs in this session's ledger, each with the agent that made it.
    fn changes(&self) -> Vec<(String, Change)> {
        let (mut agents, mut changes) = (Vec::new(), Vec::new());
        let new_to_session = self.scan.differences.iter().filter(|found| !self.work.files.contains_key(&found.path));
        let candidates = new_to_session.filter(|_| !self.work.windows.is_empty()).cloned().chain(self.moved_on());
        for difference in candidates {
            let (by, window) = self.author(&difference);
            if by != Author::Other || self.work.files.contains_key(&difference.path) {
                let Difference { path, before, after, at, .. } = difference;
                let when =
                    window.map_or(at, |window| at.min(window.until.unwrap_or(at)).max(window.opened + LAST_STEP + 1));
                agents.push(window.map(|window| window.agent.clone()).unwrap_or_default());
                changes.push(Change { path, before, after, by, when, before_when: None, from: None });
            }
        }
        // A move can span calls and scans, so any content that has left a path may be what arrived.
        let now_gone = self.work.files.iter().filter(|(_, file)| !file.now().exists() && !file.versions.is_empty());
        let last_held = now_gone.map(|(path, file)| (file.before(file.versions.len() - 1), path.clone()));
        let replaced = self.scan.differences.iter().map(|difference| (difference.before, difference.path.clone()));
        trace_moves(&mut changes, last_held.chain(replaced));
        let from_git = changes.iter().filter(|change| change.by == Author::Git).count();
        let mut samples: HashMap<Vec<String>, usize> = HashMap::new();
        let mut is_a_sample = |path: &str| {
            let kind = paths::parent(path).split('/').take(2).chain([paths::extension(path)]).map(String::from);
            let count = samples.entry(kind.collect()).or_default();
            *count += 1;
            *count <= SAMPLES_FROM_GIT
        };
        let mut is_listed = |change: &Change| {
            change.by != Author::Git
                || from_git <= MOST_FROM_GIT
                || self.work.files.contains_key(&change.path)
                || is_a_sample(&change.path)
        };
        let found = agents.into_iter().zip(changes).filter(|(_, change)| is_listed(change));
        self.missing_starts().map(|change| (String::new(), change)).chain(found).collect()
    }

    /// The session's files that are no longer as its ledger has them.
    fn moved_on(&self) -> impl Iterator<Item = Difference> {
        self.work.files.iter().filter(|(path, _)| !paths::is_outside(path)).filter_map(|(path, file)| {
            let (root, before) = (&self.project.root, file.now());
            match self.scan.tree.id(path) {
                None => before.exists().then(|| Difference::deletion(root, path.clone(), before))?,
                Some(after) if after == before => None,
                Some(after) => {
                    let at = tree::changed_at(&paths::on_disk(root, path))?;
                    Some(Difference { path: path.clone(), before, after, at, at_latest: false })
                }
            }
        })
    }

    /// An edit can find its file already changed by an earlier call. Only the scan knows what was there before that.
    fn missing_starts(&self) -> impl Iterator<Item = Change> {
        let since = self.work.unscanned_since().unwrap_or(Micros::MAX);
        let lacking = self.work.files.iter().filter(move |(_, file)| {
            file.start == ContentId::UNKNOWN && file.versions.first().is_some_and(|first| first.when >= since)
        });
        let reported: HashMap<&String, ContentId> =
            self.scan.differences.iter().map(|it| (&it.path, it.before)).collect();
        lacking.filter(|_| !self.scan.cold).filter_map(move |(path, file)| {
            // With no difference to report, the file is as the last scan saw it, unless that scan came after the edit.
            let as_last_scanned = || self.scan.tree.id(path).unwrap_or(ContentId::ABSENT);
            let is_lost_edit = file.versions[0].by == Author::Named;
            let before = reported.get(path).copied().or_else(|| (!is_lost_edit).then(as_last_scanned))?;
            let by = Author::Other;
            Some(Change { path: path.clone(), before, after: file.now(), by, when: 0, before_when: None, from: None })
        })
    }

    fn author(&self, difference: &Difference) -> (Author, Option<&Window>) {
        let claimed = claim(self.work, difference).or_else(|| self.as_build_output(difference));
        let Some((author, window)) = claimed else { return (Author::Other, None) };
        let names_it = |work: &Work| {
            let latest = work.files.get(&difference.path).and_then(|file| file.versions.last());
            let wrote_it = latest.is_some_and(|version| {
                version.by == Author::Named && version.id == difference.after && version.when >= window.opened
            });
            !work.succeeded && (wrote_it || claim(work, difference).is_some_and(|(author, _)| author == Author::Named))
        };
        if author != Author::Named
            && self.sessions.iter().any(|(work, _)| !std::ptr::eq(work, self.work) && names_it(work))
        {
            return (Author::Other, None);
        }
        // Just after an edit, a change is put down to a formatter hook, unless a peer was stashing or checking out.
        let by_git =
            |work: &Work| claim(work, difference).is_some_and(|it| matches!(it.0, Author::Stash | Author::Git));
        let is_a_guess = author == Author::Window && !window.writes.anything;
        if is_a_guess && self.sessions.iter().any(|(work, _)| !std::ptr::eq(work, self.work) && by_git(work)) {
            return (Author::Other, None);
        }
        // In a line that also ran git, what now matches the commit or a stash is git's.
        let writes = window.writes;
        let is_gits = author == Author::Window
            && writes.git
            && !writes.commits
            && self.objects.is_at_head(&difference.path, difference.after);
        let is_popped = author == Author::Window && writes.stash && self.was_stashed(difference);
        let author = match () {
            _ if is_gits => Author::Git,
            _ if is_popped => Author::Stash,
            _ => author,
        };
        (author, Some(window))
    }

    fn was_stashed(&self, Difference { path, after, .. }: &Difference) -> bool {
        let listings = || Inventory::all(self.project).into_iter().filter_map(|inventory| inventory.listing());
        let stashed = self.stashed.get_or_init(|| listings().flat_map(|listing| listing.stashed).collect());
        stashed.iter().any(|InGit { item, .. }| item.content == *after && item.path == *path)
    }

    /// A build also owns the tracked files that say of themselves that they are generated.
    fn as_build_output(&self, difference: &Difference) -> Option<(Author, &Window)> {
        let window = self.work.windows.iter().rfind(|window| window.writes.builds && window.holds(difference.at))?;
        let text = files::read_text(&paths::on_disk(&self.project.root, &difference.path)).ok()?;
        let is_mark = |line: &str| ["@generated", "do not edit"].iter().any(|mark| line.to_lowercase().contains(mark));
        text.lines().take(8).any(is_mark).then_some((Author::Check, window))
    }
}

fn claim<'w>(work: &'w Work, difference: &Difference) -> Option<(Author, &'w Window)> {
    let Difference { path, at, before, .. } = difference;
    let direct = work.claim(path, *at, !before.exists());
    if !difference.at_latest {
        return direct;
    }
    // Its time is its folder's, which any later change in that folder has overwritten.
    let earlier = || work.windows.iter().rev().filter(|window| !window.scanned && window.from <= *at);
    let named =
        earlier().find(|window| window.paths.iter().any(|named| named != path && paths::is_within(path, named)));
    let overwritten = || work.windows.iter().any(|window| window.holds(*at));
    let broad = || {
        earlier().filter(|_| overwritten()).find_map(|window| {
            Some((window.author(path, window.from, false)?, window))
                .filter(|claim| claim.0 != Author::Named && claim.0 != Author::Formatter)
        })
    };
    named
        .map(|window| (Author::Named, window))
        .or(direct.filter(|claim| claim.0 != Author::Formatter))
        .or_else(broad)
        .or(direct)
}

/// Marks content that left one path and appeared at another.
pub fn trace_moves(changes: &mut [Change], left_elsewhere: impl IntoIterator<Item = (ContentId, String)>) {
    let left_here = changes.iter().map(|change| (change.before, change.path.clone()));
    let left: HashMap<ContentId, String> = left_elsewhere.into_iter().chain(left_here).collect();
    for change in changes.iter_mut().filter(|change| change.after.exists()) {
        change.from = left.get(&change.after).filter(|&from| *from != change.path).cloned();
    }
}
