//! The safety net. It keeps a copy of all uncommitted content, and notices when a session's calls destroy some of it,
//! whichever program did that.

mod blobs;
mod calls;
mod elsewhere;
mod held;
mod losses;
mod moves;
mod peers;
mod present;
mod staged;
mod stashes;

use crate::scanning::scan_and_attribute;
use crate::session::Session;
use anyhow::{Context, Result};
use calls::Calls;
use held::Held;
use losses::{Finding, Search, Since, Verdict};
use peers::taken_from;
use present::Present;
use smtw_base::clock::{self, Micros};
use smtw_base::paths;
use smtw_base::text::few;
use smtw_gates::stop::{LOSSES_TOLD, RECORD_LOST};
use smtw_project::Project;
use smtw_project::ledger::{Author, Ledger, Record, Turn, Work};
use smtw_project::stores;
use smtw_project::stores::inventory::{self, Inventory, Listing, Loss, Summary};
use smtw_project::stores::undo::{self, Entry};
use smtw_project::tree::{ContentId, Tree, copies};
use std::collections::HashSet;

/// The note that lists `[path, before, after]` for ignored files that the session's programs changed.
pub(crate) const IGNORED_CHANGED: &str = "net.ignored_changed";

/// One session in one checkout.
struct Watch<'a> {
    project: &'a Project,
    ledger: &'a Ledger,
    turn: &'a Turn,
    tree: &'a Tree,
}

#[derive(Default)]
struct Update {
    /// Not yet told.
    losses: Vec<Loss>,
    without_copy: Vec<String>,
    setback: Option<std::io::Error>,
    /// The ledger is shorter than it was.
    ledger_shrank: bool,
}

/// At a session's start, it also looks after what earlier sessions left.
pub fn at_start(session: &mut Session, tree: &Tree) {
    // If this fails, so does keeping the copies, which says so.
    let _ = stores::open(&session.project);
    let left = sweep(&session.project, tree, Some(&session.ledger));
    if let Some(text) = smtw_gates::stop::lost_earlier(&left, session.lang()) {
        session.notice(text.clone());
        session.advise(text);
    }
    keep(session, tree, None);
    stores::prune_if_due(&session.project);
}

/// Brings the copies up to date, and gives the losses that have not been told. `work` is known only at a stop.
pub fn keep(session: &mut Session, tree: &Tree, work: Option<&Work>) -> Vec<Loss> {
    let lang = session.lang();
    let watch = Watch { project: &session.project, ledger: &session.ledger, turn: &session.turn, tree };
    let (update, error) = match watch.update(work) {
        Ok(mut update) => {
            let setback = update.setback.take().map(|error| error.to_string());
            (update, setback)
        }
        Err(error) => (Update::default(), Some(format!("{error:#}"))),
    };
    if update.ledger_shrank && !session.turn.notes.contains_key(RECORD_LOST) {
        session.note_lost_record();
    }
    if let Some(error) = error {
        let store = session.project.store.display().to_string();
        let text = say!(
            lang,
            "Not all uncommitted work could be copied to {store} ({error}), so `smtw undo` may not bring it back.",
            "커밋되지 않은 작업을 {store}에 모두 복사하지 못해({error}) `smtw undo`로 되돌리지 못할 수 있습니다."
        );
        session.notice_once("net.setback", text);
    }
    let unnamed = inventory::not_yet_named(&session.project, update.without_copy);
    if !unnamed.is_empty() {
        let files = few(&unnamed, 8);
        session.notice(say!(
            lang,
            "No copy is kept of {files} (too large, or not readable), so `smtw undo` could not bring it back.",
            "{files}은(는) 너무 크거나 읽을 수 없어 사본을 두지 않으므로 `smtw undo`로 되돌릴 수 없습니다."
        ));
    }
    update.losses
}

/// Turns the mark that a failed write left in the store into a record, now that one may succeed.
pub fn record_any_gap(session: &mut Session) {
    let inventory = session.inventory();
    if inventory.has_gap() {
        session.note_lost_record();
        // If this fails too, it leaves the mark again.
        inventory.clear_gap();
        let _ = session.flush();
    }
}

/// For a session that shows up with a call, as in a worktree that it has just entered.
pub fn at_first_call(session: &mut Session) {
    if !Inventory::of(&session.project, &session.ledger).exists()
        && let Ok(tree) = scan_and_attribute(&session.project, &[])
    {
        keep(session, &tree, None);
    }
}

/// For commands: makes entries for the losses that no hook has looked for yet, as after an interrupted turn.
pub fn catch_up(project: &Project) -> Result<()> {
    stores::open(project)?;
    // Without a scan there is nothing to add, and what is already saved can still be restored.
    if !Inventory::all(project).is_empty()
        && let Ok(tree) = scan_and_attribute(project, &[])
    {
        sweep(project, &tree, None);
    }
    Ok(())
}

/// Updates the other sessions' inventories. A `newcomer` takes over from those that have ended, and gets their losses.
fn sweep(project: &Project, tree: &Tree, newcomer: Option<&Ledger>) -> Vec<Loss> {
    let here = undo::checkout_of(project);
    let mut left = Vec::new();
    for inventory in Inventory::all(project) {
        let Some(summary) = inventory.summary() else { continue };
        if summary.checkout != here {
            if undo::root_of(project, &summary.checkout).is_none()
                && keep_removed_worktree(project, &inventory, &summary)
            {
                inventory.remove();
            }
            continue;
        }
        let ledger = Ledger::named(&project.state, &summary.ledger);
        let Ok(turn) = ledger.fold::<Turn>().map(|folded| folded.state) else { continue };
        if newcomer.is_some_and(|newcomer| *newcomer == ledger || !turn.has_ended()) {
            continue;
        }
        let update = Watch { project, ledger: &ledger, turn: &turn, tree }.update(None);
        if let Some(update) = update.ok().filter(|_| newcomer.is_some()) {
            left.extend(update.losses);
            inventory.remove();
        }
    }
    left
}

fn keep_removed_worktree(project: &Project, inventory: &Inventory, summary: &Summary) -> bool {
    let Some(Listing { files, folders, .. }) = inventory.listing() else { return true };
    let (copied, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.copied);
    let entry = Entry {
        checkout: summary.checkout.clone(),
        items: copied.into_iter().map(|file| file.item).collect(),
        too_large: others.into_iter().map(|file| file.item.path).collect(),
        folders,
        by_id_only: true,
        ..Entry::new(project, "", &format!("the removal of the worktree {}", summary.checkout))
    };
    entry.items.is_empty() || entry.write(project).is_ok()
}

impl Watch<'_> {
    fn noted_time(&self, topic: &str) -> Micros {
        self.turn.notes.get(topic).and_then(|time| time.as_i64()).unwrap_or(0)
    }

    fn update(&self, known_work: Option<&Work>) -> Result<Update> {
        let inventory = Inventory::of(self.project, self.ledger);
        let ledger_size = self.ledger.size();
        let mut stored = inventory.summary();
        if stored.is_none() {
            stores::open(self.project)?;
            stored = inventory.summary();
        }
        let earlier = stored.unwrap_or_else(|| Summary { at: clock::now(), ledger_size, ..Summary::default() });
        let present = Present::of(self.project, self.tree, &earlier.crowded);
        let digest = present.digest();
        let may_be_taken = |work: &Work| work.files.values().any(|file| taken_from(file, earlier.position).is_some());
        let ledger_shrank = ledger_size < earlier.ledger_size;
        let mut held = Held::look(self.project);
        let is_same = digest != 0 && digest == earlier.digest && held.is_as_in(&earlier);
        if is_same && !ledger_shrank && !known_work.is_some_and(may_be_taken) {
            return Ok(Update { losses: self.still_untold(earlier.losses), ..Update::default() });
        }

        let folded;
        let work = match known_work {
            Some(work) => work,
            None => {
                folded = self.ledger.fold::<Work>().map(|folded| folded.state).unwrap_or_default();
                &folded
            }
        };
        let at = clock::now();
        let before = inventory.listing().unwrap_or_default();
        let mut taken = present.take(self.project, &before, work);
        held.keep(self.project, self.tree, &earlier, &before, &mut taken);
        let is_blind = self.noted_time(RECORD_LOST) > earlier.at || ledger_shrank && self.turn.who.is_some();
        let main_agent = self.turn.who.as_ref().map_or("", |who| who.agent.as_str());
        let offset = if is_blind { 0 } else { earlier.ledger_size };
        let since = Since {
            project: self.project,
            ledger: self.ledger,
            work,
            tree: self.tree,
            calls: Calls::read(self.ledger, work, main_agent, earlier.at, offset),
            at: earlier.at,
            position: if is_blind && earlier.position > work.position { 0 } else { earlier.position },
            head_moved: earlier.head_stamp != self.tree.head_stamp(),
            is_blind,
            is_unknown: self.turn.who.is_none(),
        };
        let search = Search::new(&since, &before, &taken.listing);
        let mut findings: Vec<Finding> = before.files.iter().filter_map(|file| search.examine(file)).collect();
        if earlier.version != 0 {
            findings.extend(peers::findings(&since, &search, &before));
        }
        let mut losses = self.still_untold(earlier.losses);
        // A plain `undo` restores the latest entry, so a file's own content is saved after its staged one.
        let in_order = [held.unstaged(&since, &search, &before), findings].into_iter();
        for findings in in_order.chain(held.dropped(&since, &search, &before, &taken.listing)) {
            losses.extend(self.save(findings, &before, &search).context("could not save what was lost")?);
        }
        if earlier.version != 0 {
            self.note_ignored_changes(&before, &taken.listing, &since, &search);
        }
        drop(search);
        retire(self.project, before, &mut taken.listing);

        let summary = Summary {
            ledger: self.ledger.name.clone(),
            checkout: undo::checkout_of(self.project),
            digest: if taken.setback.is_some() { 0 } else { digest },
            head_stamp: self.tree.head_stamp(),
            stash_stamp: held.stash_stamp,
            index_stamp: held.index_stamp,
            at,
            position: work.position,
            ledger_size,
            crowded: present.crowded.clone(),
            losses: losses.clone(),
            ..Summary::default()
        };
        inventory.write(self.project, &summary, &taken.listing)?;
        stores::prune_if_due(self.project);
        let folders = present.crowded.iter().map(|folder| format!("{}/", if folder.is_empty() { "." } else { folder }));
        taken.without_copy.extend(folders);
        Ok(Update { losses, without_copy: taken.without_copy, setback: taken.setback, ledger_shrank })
    }

    /// Leaves out what has been told, and what is back.
    fn still_untold(&self, mut losses: Vec<Loss>) -> Vec<Loss> {
        let is_back = |loss: &Loss| ContentId::of_file(&paths::on_disk(&self.project.root, &loss.path)) == loss.content;
        losses.retain(|loss| loss.at > self.noted_time(LOSSES_TOLD) && !is_back(loss));
        losses
    }

    /// Makes the entries that bring the findings back, and gives those of them that must be told.
    fn save(&self, findings: Vec<Finding>, before: &Listing, search: &Search) -> std::io::Result<Vec<Loss>> {
        let identity = self.turn.who.as_ref().map(ToString::to_string).unwrap_or_default();
        let (unattributed, attributed): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|it| it.verdict == Verdict::Unattributed);
        let mut losses = Vec::new();
        for (findings, by_id_only) in [(unattributed, true), (attributed, false)] {
            let command = |finding: &Finding| search.command(finding.call.as_ref().filter(|_| !by_id_only)?);
            let Some(first) = findings.iter().min_by_key(|it| it.verdict == Verdict::Own) else { continue };
            let mut entry =
                Entry::new(self.project, &identity, command(first).unwrap_or("a change from outside the session"));
            entry.by_id_only = by_id_only;
            entry.agent_output = findings.iter().all(|it| it.verdict == Verdict::Own);
            for finding in &findings {
                let path = &finding.item.path;
                if finding.has_copy {
                    let above = paths::upward(path).filter_map(|folder| before.folders.get_key_value(folder));
                    entry.folders.extend(above.map(|(folder, mode)| (folder.clone(), *mode)));
                    entry.items.push(finding.item.clone());
                } else {
                    entry.too_large.push(path.clone());
                }
                if let Verdict::Lost(how) = finding.verdict {
                    losses.push(Loss {
                        at: entry.at,
                        path: path.clone(),
                        content: finding.item.content,
                        how,
                        was_deleted: !search.content(path).exists(),
                        command: command(finding).map(|line| smtw_base::text::one_line(line, 80)),
                        entry: finding.has_copy.then(|| entry.id.clone()),
                    });
                }
            }
            if !entry.items.is_empty() {
                entry.write(self.project)?;
            }
        }
        Ok(losses)
    }

    /// No scan sees ignored files, so `diff` and `undo --turn` learn from here what a program did to them.
    fn note_ignored_changes(&self, before: &Listing, now: &Listing, since: &Since, search: &Search) {
        let listed: HashSet<&str> = before.files.iter().map(|file| file.item.path.as_str()).collect();
        let old = before.files.iter().filter(|file| file.ignored).map(|file| (&file.item.path, file.item.content));
        let new = now.files.iter().filter(|file| file.made_by_agent && !listed.contains(file.item.path.as_str()));
        let by_a_program = |path: &str| since.calls.author(path, search.time_of(path)) == Author::Window;
        let changes: Vec<_> = (old.chain(new.map(|file| (&file.item.path, ContentId::ABSENT))))
            .map(|(path, content)| (path, content, search.content(path)))
            .filter(|(path, before, after)| {
                before != after && !since.work.files.contains_key(*path) && by_a_program(path)
            })
            .collect();
        if !changes.is_empty() {
            let note =
                Record::Note { topic: IGNORED_CHANGED.into(), value: serde_json::json!(changes), for_turn: true };
            let _ = self.ledger.append("", [note]);
        }
    }
}

/// A content that is no longer listed starts to age now, and a file that is gone leaves its mode behind.
fn retire(project: &Project, before: Listing, now: &mut Listing) {
    let contents: HashSet<ContentId> = now.files.iter().map(|file| file.item.content).collect();
    let paths: HashSet<&str> = now.files.iter().map(|file| file.item.path.as_str()).collect();
    now.former = before.former;
    for file in before.files {
        if file.copied && !contents.contains(&file.item.content) {
            copies::renew(project, file.item.content);
        }
        if !paths.contains(file.item.path.as_str()) && (file.item.link || file.item.mode != Some(0o644)) {
            now.former.insert(file.item.path.clone(), file.item);
        }
    }
}
