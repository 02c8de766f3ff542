//! `smtw quarantine`.

use super::{Root, print_json, require_person};
use anyhow::Result;
use serde_json::json;
use smtw_base::text::{one_line, printable};
use smtw_project::Project;
use smtw_project::stores::quarantine::{self, Record, Status};
use std::io::IsTerminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    root: Root,
    /// Print JSON (`list` and `clear` always do)
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the denied commands, oldest first
    List,
    /// Print one entry
    Show {
        /// An entry's id, or a unique start or end of it
        id: String,
    },
    /// Let an entry's exact command through once (for people)
    Allow {
        /// An entry's id, or a unique start or end of it
        id: String,
    },
    /// Remove entries (for people)
    Clear {
        /// An entry's id, or a unique start or end of it
        id: Option<String>,
        /// Remove every entry
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    record: &'a Record,
    short_id: &'a str,
    approved: bool,
    command: String,
}

impl<'a> Listed<'a> {
    fn new(project: &Project, record: &'a Record, command: String) -> Self {
        let approved = quarantine::is_approved(project, record);
        Self { record, short_id: quarantine::short_id(&record.id), approved, command }
    }
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    match &args.action {
        Action::List => {
            let records = quarantine::list(&project)?;
            let listed = records.iter().map(|record| Listed::new(&project, record, one_line(&record.command, 200)));
            print_json(&listed.collect::<Vec<_>>())?;
        }
        Action::Show { id } => {
            let Some(record) = quarantine::find(&project, id)? else { return Ok(not_found(id)) };
            if args.json {
                print_json(&Listed::new(&project, &record, record.command.clone()))?;
            } else {
                show(&record);
            }
        }
        Action::Allow { id } => {
            require_person("quarantine allow")?;
            let Some(record) = quarantine::find(&project, id)? else { return Ok(not_found(id)) };
            quarantine::approve(&project, &record)?;
            if args.json {
                print_json(&Listed::new(&project, &record, record.command.clone()))?;
            } else {
                warn_if_partial(&record);
                let folder = if record.folder.is_empty() { "the project's root" } else { &record.folder };
                let command = one_line(&record.command, 2000);
                outln!("Allowed once, in {}, within the next 24 hours:\n  {command}", printable(folder));
                outln!("Nothing has run. Tell the agent to try exactly that command again.");
            }
        }
        Action::Clear { id, all } => {
            let doomed = match id {
                Some(id) => quarantine::find(&project, id)?.into_iter().collect(),
                None if *all => quarantine::list(&project)?,
                None => {
                    eprintln!("{}", json!({"error": "id_or_all_required"}));
                    return Ok(2);
                }
            };
            require_person("quarantine clear")?;
            let mut removed = 0;
            for record in &doomed {
                removed += usize::from(quarantine::remove(&project, record)?);
            }
            outln!("{}", json!({"removed": removed}));
        }
    }
    Ok(0)
}

fn not_found(id: &str) -> u8 {
    eprintln!("{}", json!({"error": "not_found", "id": id}));
    1
}

fn show(record: &Record) {
    warn_if_partial(record);
    // A pipe gets the exact text, so that it can be saved. A terminal must not be driven by it.
    if std::io::stdout().is_terminal() {
        outln!("{}", printable(&record.text));
    } else {
        out!("{}", record.text);
    }
}

fn warn_if_partial(record: &Record) {
    match record.record_status {
        Status::Complete => {}
        Status::Incomplete => outln!(
            "WARNING: only the first {} of this command's {} bytes were kept.",
            record.stored_bytes,
            record.original_bytes
        ),
        Status::Corrupt => outln!("WARNING: this entry is corrupt, and may not be the command that was denied."),
        Status::Unknown => outln!("WARNING: this entry has no hash, so it may be partial."),
    }
}
