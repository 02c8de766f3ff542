//! `smtw task`.

use super::{Root, print_json};
use serde_json::json;
use smtw_base::text::printable;
use smtw_settle::lifecycle::{self, TaskReport};
use smtw_settle::{Phase, Position, Status, TaskState, name_of};
use smtw_supervise::phases::{Caller, Part};

#[derive(clap::Args)]
pub struct Args {
    /// The task, such as T1
    task: String,
    /// Either kind of `done` runs the task's `verify:` command first
    #[arg(value_enum, ignore_case = true)]
    status: Status,
    /// What it waits for, or anything else worth recording
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    note: String,
    /// The phase's number, name or path, if several are open
    #[arg(long)]
    phase: Option<String>,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let mut caller = Caller::of(args.root.open()?)?;
    let project = caller.project.clone();
    let phase = Phase::find_open(&project, args.phase.as_deref())?;
    let state = TaskState { status: args.status, note: args.note };
    let TaskReport { id, status, findings } =
        lifecycle::report_task(&project, &phase, &args.task, state, &mut caller, !args.json)?;
    caller.takes_part(&phase, Part::Building)?;
    let next = Position::of(&project, &phase).next;
    if args.json {
        print_json(&json!({"phase": phase.name, "task": id, "status": status, "findings": findings, "next": next}))?;
    } else {
        findings.iter().for_each(|finding| outln!("{}", printable(&finding.to_string())));
        outln!("{id} is {}. Next: `{}`.", name_of(&status), printable(&next));
    }
    Ok(u8::from(status != args.status))
}
