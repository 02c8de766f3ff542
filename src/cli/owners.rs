//! `smtw owners`.

use super::waive::Chosen;
use super::{Root, print_json, require_person};
use anyhow::{Result, ensure};
use serde::Serialize;
use smtw_base::git;
use smtw_base::text::{few, one_line};
use smtw_project::Project;
use smtw_project::ledger::{Ledger, Record, Turn, Work};
use smtw_project::tree::ContentId;
use smtw_supervise::Ledgers;
use smtw_supervise::guard::Owner;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only these files or folders
    paths: Vec<PathBuf>,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Settle a session's work, so that other agents may discard it (for people)
    Release {
        /// Files or folders
        paths: Vec<PathBuf>,
        /// The work of the session whose id holds this text
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Every session's work
        #[arg(long)]
        all: bool,
    },
}

#[derive(Serialize)]
struct Held {
    path: String,
    /// An identity, `person` or `settled`.
    owner: String,
    why: &'static str,
    /// The file also holds uncommitted lines of the person's, so not even that session may discard it.
    holds_persons_lines: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    match args.action {
        None => list(&project, &Chosen::new(&project, &args.paths)?, args.json),
        Some(Action::Release { paths, session, all }) => {
            require_person("owners release")?;
            ensure!(
                all || session.is_some() || !paths.is_empty(),
                "name the files to release, or a --session, or --all"
            );
            release(&project, &Chosen::new(&project, &paths)?, session.as_deref(), args.json)
        }
    }
}

fn list(project: &Project, chosen: &Chosen, json: bool) -> Result<u8> {
    let mut held = holders(project, "", chosen);
    for (place, worktree) in smtw_supervise::other_worktrees(project) {
        held.extend(holders(&worktree, &place, chosen));
    }
    if json {
        print_json(&held)?;
    } else if held.is_empty() {
        outln!("No uncommitted work.");
    }
    for held in held.iter().filter(|_| !json) {
        let owner = one_line(&smtw_supervise::label(&held.owner), 200);
        let beneath = if held.holds_persons_lines { "; it also holds uncommitted lines of yours" } else { "" };
        outln!("{}\t{owner}\t{}{beneath}", one_line(&held.path, 500), held.why);
    }
    Ok(0)
}

/// Who holds each uncommitted file of one checkout, which lies at `place`.
fn holders(project: &Project, place: &str, chosen: &Chosen) -> Vec<Held> {
    let for_a_stranger = Ledgers::new(project, None);
    let sessions: Vec<(Ledger, Turn)> = (Ledger::all(&project.state).into_iter())
        .filter_map(|ledger| ledger.fold::<Turn>().ok().map(|turn| (ledger, turn.state)))
        .collect();
    // What the guard would tell each session. Nothing is read until one of them is asked.
    let views: HashMap<String, (&Turn, Ledgers)> = (sessions.iter())
        .filter_map(|(ledger, turn)| {
            Some((turn.who.as_ref()?.to_string(), (turn, Ledgers::new(project, Some(ledger)))))
        })
        .collect();
    let describe = |name: String| {
        let path = Some(smtw_base::paths::join(place, &name)).filter(|path| chosen.holds(path))?;
        let file = smtw_base::paths::on_disk(&project.root, &name);
        let content = Some(ContentId::of_file(&file)).filter(|content| content.exists())?;
        let (owner, why) = match (for_a_stranger.held_by_open_call(&file), for_a_stranger.of(&file, content)) {
            (Some(identity), _) => (identity, "it is changing this now"),
            (_, Owner::Peer { identity, .. }) if views.get(&identity).is_some_and(|(turn, _)| turn.has_ended()) => {
                (identity, "it changed this, and ended without verifying it")
            }
            (_, Owner::Peer { identity, .. }) => (identity, "it changed this, and is still running"),
            (_, Owner::Person | Owner::Copied) => ("person".into(), "it holds uncommitted lines that no session wrote"),
            (_, Owner::Settled | Owner::Mine) => ("settled".into(), "verified by a session that ended, or released"),
        };
        let holds_persons_lines = views.get(&owner).is_some_and(|(_, view)| view.of(&file, content) == Owner::Person);
        Some(Held { path, owner, why, holds_persons_lines })
    };
    uncommitted(project).into_iter().filter_map(describe).collect()
}

/// Outside git nothing is committed, so there it is the files that sessions have touched.
fn uncommitted(project: &Project) -> BTreeSet<String> {
    git::uncommitted(&project.root).map(BTreeSet::from_iter).unwrap_or_else(|_| {
        let works = Ledger::all(&project.state).into_iter().filter_map(|ledger| ledger.fold::<Work>().ok());
        works.flat_map(|work| work.state.files.into_keys()).collect()
    })
}

fn release(project: &Project, chosen: &Chosen, session: Option<&str>, json: bool) -> Result<u8> {
    smtw_supervise::scan_and_attribute(project, &[])?;
    let mut released = BTreeSet::new();
    for ledger in Ledger::all(&project.state) {
        let turn = ledger.fold::<Turn>()?.state;
        if session.is_some_and(|id| !turn.who.as_ref().is_some_and(|who| who.to_string().contains(id))) {
            continue;
        }
        let paths: Vec<String> =
            ledger.fold::<Work>()?.state.files.into_keys().filter(|path| chosen.holds(path)).collect();
        let holding =
            turn.open_calls.into_iter().filter(|open| open.call.named.iter().any(|named| chosen.holds(&named.0)));
        let closings = holding.map(|open| Record::CallClosed { id: open.call.id, exit: None, rewrites: false });
        released.extend(paths.iter().cloned());
        ledger.append("", closings.chain((!paths.is_empty()).then_some(Record::Released { paths })))?;
    }
    if json {
        print_json(&serde_json::json!({"released": released}))?;
    } else if released.is_empty() {
        outln!("No session holds that. `smtw owners` shows who holds what.");
    } else {
        outln!("Released: {}", few(&released, 20));
    }
    Ok(u8::from(released.is_empty()))
}
