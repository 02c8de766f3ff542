//! The command line: one file per command, each a thin layer over the library.

mod audit;
mod brief;
mod check;
mod contract;
mod demo;
mod diff;
mod doctor;
mod draft;
mod goals;
mod help;
mod hook;
mod init;
mod intent;
mod log;
mod migrate;
mod owners;
mod pause;
mod policy;
mod quarantine;
mod replay;
mod report;
mod scorecard;
mod settle;
mod sim;
mod status;
mod task;
mod undo;
mod uninstall;
mod verify;
mod waive;
mod why;

use clap::{FromArgMatches, Parser};
use smtw_base::text::printable;
use smtw_project::Project;
use std::path::PathBuf;

/// Show me the work: makes AI coding agents prove what they call done.
#[derive(Parser)]
#[command(name = "smtw", version)]
enum Command {
    /// List what your agents got away with in past sessions
    Replay(replay::Args),
    /// Explain the latest block, a file's check, or the guard's answer
    Why(why::Args),
    /// Send no stop back for a while (for people)
    Pause(pause::Args),
    /// End a pause
    Resume(Root),
    /// Switch supervision on and register the hooks
    Init(init::Args),
    /// Remove our hooks, and leave everything else as it was
    Uninstall(uninstall::Args),
    /// Start each registered hook and look for ways in which hooks are off
    Doctor(doctor::Args),
    /// Show what is owed, by whom, and the last evidence
    Status(status::Args),
    /// Run the owed checks and record the result
    Verify(verify::Args),
    /// Write off a debt (for people)
    Waive(waive::Args),
    /// Show the timeline of a session
    Log(log::Args),
    /// Write a page on past sessions, or a note for a pull request
    Report(report::Args),
    /// Watch the done gate work in a scratch project
    Demo(demo::Args),
    /// Show who holds uncommitted work, or release it
    Owners(owners::Args),
    /// Show what the latest turn changed
    Diff(diff::Args),
    /// Bring back destroyed work, or take back a turn
    Undo(undo::Args),
    /// Look at denied commands, or let one through
    Quarantine(quarantine::Args),
    /// State the goal and evidence behind a risky action
    Contract(contract::Args),
    /// Show the gates in force and this change's tier
    Policy(policy::Args),
    /// Plan stories and verify them by running them
    Goals(goals::Args),
    /// Record what a vague request means
    Intent(intent::Args),
    /// Write, check, approve or discard a phase's draft
    Draft(draft::Args),
    /// Record the status of a draft's task
    Task(task::Args),
    /// Prove each acceptance criterion, or refuse with reasons
    Settle(settle::Args),
    /// Judge a branch: weakened tests and settled phases
    Audit(audit::Args),
    /// Judge delegated or unattended work
    Check(check::Args),
    /// Print the instructions for a delegated task
    Brief(brief::Args),
    /// Count blocks, recoveries and runs
    Scorecard(scorecard::Args),
    /// Move the Python tool's state from .fable-lite to .smtw
    Migrate(migrate::Args),
    /// Test hooks and skills in a real agent CLI
    Sim(sim::Args),
    /// Answer one hook event on standard input (for hosts)
    Hook { host: smtw_hosts::Host },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the version
    Version,
}

// The `--root` flag that most commands take.
#[derive(clap::Args, Clone)]
pub struct Root {
    /// The project, or a folder inside it
    #[arg(long, default_value = ".", global = true, value_name = "DIR")]
    pub root: PathBuf,
}

impl Root {
    pub fn open(&self) -> anyhow::Result<Project> {
        Project::open(&self.root)
    }
}

/// 0 yes, 1 no, 2 could not run.
pub fn run() -> u8 {
    let args: Vec<_> = std::env::args_os().collect();
    // Hooks skip the argument parser: it costs time, and its usage errors exit 2.
    if args.get(1).is_some_and(|first| first == "hook") && !args.iter().any(|arg| arg == "--help") {
        hook::run(&args[2..]);
        return 0;
    }
    let command = Command::from_arg_matches(&help::command().get_matches_from(args));
    dispatch(command.unwrap_or_else(|error| error.exit())).unwrap_or_else(|error| {
        eprintln!("smtw: {}", printable(&format!("{error:#}")));
        2
    })
}

fn dispatch(command: Command) -> anyhow::Result<u8> {
    match command {
        Command::Replay(args) => replay::run(args),
        Command::Why(args) => why::run(args),
        Command::Pause(args) => pause::pause(args),
        Command::Resume(root) => pause::resume(root),
        Command::Init(args) => init::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Status(args) => status::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Waive(args) => waive::run(args),
        Command::Log(args) => log::run(args),
        Command::Report(args) => report::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Owners(args) => owners::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Undo(args) => undo::run(args),
        Command::Quarantine(args) => quarantine::run(args),
        Command::Contract(args) => contract::run(args),
        Command::Policy(args) => policy::run(args),
        Command::Goals(args) => goals::run(args),
        Command::Intent(args) => intent::run(args),
        Command::Draft(args) => draft::run(args),
        Command::Task(args) => task::run(args),
        Command::Settle(args) => settle::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Check(args) => check::run(args),
        Command::Brief(args) => brief::run(args),
        Command::Scorecard(args) => scorecard::run(args),
        Command::Migrate(args) => migrate::run(args),
        Command::Sim(args) => sim::run(args),
        Command::Hook { host } => {
            hook::run(&[host.name().into()]);
            Ok(0)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut help::command(), "smtw", &mut script);
            smtw_base::output::print(script);
            Ok(0)
        }
        Command::Version => {
            outln!("{}", env!("CARGO_PKG_VERSION"));
            Ok(0)
        }
    }
}

/// Ours if it lies in the project, and otherwise the root.
fn working_folder(project: &Project) -> anyhow::Result<PathBuf> {
    let here = smtw_base::files::resolve(&std::env::current_dir()?);
    Ok(if here.starts_with(&project.root) { here } else { project.root.clone() })
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    outln!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Refuses a command that only a person may run, when an agent's shell started it.
pub fn require_person(command: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        !smtw_hosts::called_by_agent(),
        "`smtw {command}` is for people. Ask the person to run it in their own terminal."
    );
    Ok(())
}
