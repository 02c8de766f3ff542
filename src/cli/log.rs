//! `smtw log`.

use super::{Root, print_json};
use crate::reporting::timeline;
use anyhow::{Context, Result, ensure};
use smtw_base::clock;
use smtw_base::text::one_line;
use smtw_project::ledger::{Entry, Ledger};
use std::io::Write;

#[derive(clap::Args)]
pub struct Args {
    /// Part of a session's id [default: the calling session, or else the latest]
    session: Option<String>,
    /// The same, as a flag
    #[arg(long = "session", value_name = "ID", conflicts_with = "session")]
    named: Option<String>,
    /// List the sessions instead
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    root: Root,
    /// Print the ledger's records as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let mut ledgers = Ledger::all(&project.state);
    if args.list {
        let names: Vec<&str> = ledgers.iter().map(|ledger| ledger.name.as_str()).collect();
        if args.json {
            print_json(&names)?
        } else {
            names.iter().for_each(|name| outln!("{name}"))
        }
        return Ok(0);
    }
    if let Some(id) = args.session.or(args.named) {
        // An identity is `host:session:agent`.
        let id = id.split(':').nth(1).unwrap_or(&id);
        ledgers.retain(|ledger| ledger.name.contains(id));
        ensure!(ledgers.len() == 1, "{} sessions match `{id}`; `smtw log --list` shows them all", ledgers.len());
    } else if let Some(session) = smtw_supervise::session_of_command(&project)? {
        ledgers.push(session.ledger);
    }
    let Some(ledger) = ledgers.pop() else {
        outln!("{}", if args.json { "[]" } else { "No session is on record yet." });
        return Ok(0);
    };
    let lines = crate::reporting::history::events(&ledger)
        .with_context(|| format!("could not read {}", ledger.path().display()))?;
    if args.json {
        print_json(&ledger.lines()?.flatten().collect::<Vec<_>>())?;
    } else {
        smtw_base::output::unless_closed(show(&ledger.name, lines))?;
    }
    Ok(0)
}

fn show(name: &str, lines: impl Iterator<Item = Option<Entry>>) -> std::io::Result<()> {
    let (mut out, zone) = (std::io::BufWriter::new(std::io::stdout().lock()), jiff::tz::TimeZone::system());
    let (mut main_agent, mut day) = (None, None);
    writeln!(out, "{name}")?;
    for line in lines {
        let Some(entry) = line else {
            writeln!(out, "          (a damaged line)")?;
            continue;
        };
        let Some((kind, text)) = timeline::describe(&entry.record) else { continue };
        let time = clock::timestamp(entry.at).to_zoned_datetime(zone.clone());
        if day.replace(time.date()) != Some(time.date()) {
            writeln!(out, "{}", time.date())?;
        }
        let is_subagent =
            *main_agent.get_or_insert_with(|| entry.agent.clone()) != entry.agent && !entry.agent.is_empty();
        let agent = if is_subagent { format!("[{}] ", one_line(&entry.agent, 40)) } else { String::new() };
        writeln!(out, "{}  {kind:<9} {agent}{}", time.strftime("%H:%M:%S"), one_line(&text, 200))?;
    }
    out.flush()
}
