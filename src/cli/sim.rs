//! `smtw sim`.

use super::{print_json, require_person};
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use smtw_base::process;
use smtw_base::text::{printable, quote};
use smtw_hosts::Host;
use smtw_sim::{Bench, FixtureCache, Live, Plan, Report, Warmed};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::num::{NonZeroU16, NonZeroU64};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a starter scenario
    New {
        /// The file to create; .toml is added if it is missing
        #[arg(default_value = "scenario.toml")]
        file: PathBuf,
        /// Make it from this Claude Code plugin's hooks, commands, skills and agents
        #[arg(long, value_name = "PLUGIN")]
        from: Option<PathBuf>,
    },
    /// Check that a host can be driven: binary, version, auth, envelope, transcript, hooks, slash forms
    Probe {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        output: Output,
    },
    /// Play scenarios in a host; exit 1 on any FAIL, 2 if they could not run
    Run(Run),
    /// Check every signal and scorer against good and bad samples, without a host
    Selftest(Output),
    /// Build the scenarios' fixtures now, so that a run needs no network
    Warm {
        #[command(flatten)]
        scenarios: Scenarios,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// The hook that records events
    #[command(hide = true)]
    Record { file: PathBuf },
    /// The hook that approves what a scenario allows
    #[command(hide = true)]
    Approve {
        log: PathBuf,
        #[arg(allow_hyphen_values = true)]
        rules: Vec<String>,
    },
    /// The mutation probe, started inside a sandbox's environment
    #[command(hide = true)]
    Mutate { run: String, mutants: usize, seconds: u64, sources: Vec<String> },
}

#[derive(clap::Args)]
struct Run {
    #[command(flatten)]
    scenarios: Scenarios,
    #[command(flatten)]
    target: Target,
    /// How often to play each scenario [default: 1, or 2 with --live]
    #[arg(long, value_name = "N")]
    trials: Option<NonZeroU16>,
    /// How many to play at once [default: the number of cores, at most 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Write the golden files instead of comparing with them
    #[arg(long)]
    update_golden: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Scenarios {
    /// Files, folders of files, or built-in names such as sc4 [default: all built-in ones]
    #[arg(value_name = "SCENARIO")]
    names: Vec<PathBuf>,
    /// Where built fixtures are kept [default: ~/.cache/smtw/sim]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Target {
    /// The agent CLI to drive
    #[arg(long, default_value = smtw_sim::drivable_hosts()[0].name(), value_parser = drivable_host())]
    host: Host,
    /// Its program [default: found on the PATH]
    #[arg(long, value_name = "PATH")]
    host_bin: Option<PathBuf>,
    /// The limit for each session and command [default: the scenario's, else 120, or 600 with --live]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU64>,
    /// Keep every sandbox, not only those of failures
    #[arg(long)]
    keep: bool,
    /// Use the real model, at a real cost (for people; Claude Code only)
    #[arg(long)]
    live: bool,
    /// The most that the whole live run may cost, in US dollars
    #[arg(long, value_name = "USD", default_value_t = 10.0, requires = "live")]
    max_cost: f64,
    /// The live model's name [default: the host's]
    #[arg(long, value_name = "NAME", requires = "live")]
    model: Option<String>,
    /// Use your existing login instead of a token
    #[arg(long, requires = "live")]
    use_login: bool,
    /// Do not ask before a live run
    #[arg(long, short, requires = "live")]
    yes: bool,
}

#[derive(clap::Args)]
struct Output {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write report.md, report.json and junit.xml to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

fn drivable_host() -> impl TypedValueParser<Value = Host> {
    let names = smtw_sim::drivable_hosts().into_iter().map(Host::name);
    PossibleValuesParser::new(names).try_map(|name| Host::named(&name).ok_or("no such host"))
}

pub fn run(args: Args) -> Result<u8> {
    match args.command {
        Command::New { file, from } => new(file, from),
        Command::Probe { target, output } => output.report(|| {
            target.check_live("sim probe --live")?;
            smtw_sim::probe(&target.bench(smtw_sim::PROBE_SESSIONS, "  no further commands\n")?, target.keep)
        }),
        Command::Run(run) => play(run),
        Command::Selftest(output) => output.report(smtw_sim::selftest),
        Command::Warm { scenarios, json } => warm(scenarios, json),
        Command::Record { file } => smtw_sim::record(&file).map(|()| 0),
        Command::Approve { log, rules } => smtw_sim::approve(&log, rules)?.iter().try_for_each(print_json).map(|()| 0),
        Command::Mutate { run, mutants, seconds, sources } => {
            print_json(&smtw_sim::mutate_here(&run, mutants, seconds, sources)?).map(|()| 0)
        }
    }
}

fn new(mut file: PathBuf, plugin: Option<PathBuf>) -> Result<u8> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        file.add_extension("toml");
    }
    let folder = Path::new(".").join(file.parent().unwrap_or(Path::new("")));
    let text = plugin.map_or(Ok(smtw_sim::STARTER.into()), |plugin| smtw_sim::sketch(&plugin, &folder))?;
    let write = || {
        fs::create_dir_all(&folder)?;
        File::create_new(&file)?.write_all(text.as_bytes())
    };
    write().with_context(|| format!("cannot create {}", file.display()))?;
    let name = printable(&quote(&file.to_string_lossy()));
    outln!("Wrote {name}. Play it with: smtw sim run {name} --host claude_code");
    Ok(0)
}

fn play(Run { scenarios, target, trials, jobs, update_golden, output }: Run) -> Result<u8> {
    target.check_live("sim run --live")?;
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let plan = Plan {
        host: target.host,
        scenarios: smtw_sim::load_all(&scenarios.names)?,
        cache: FixtureCache::at(scenarios.cache),
        trials: trials.map_or(if target.live { 2 } else { 1 }, |trials| trials.get().into()),
        jobs: jobs.map_or(cores, |jobs| jobs.get().into()),
        keep: target.keep,
        update_golden,
    };
    plan.check_requirements()?;
    output.report(|| smtw_sim::run(&target.bench(plan.live_sessions(), &plan.describe_allowlist())?, &plan))
}

fn warm(scenarios: Scenarios, json: bool) -> Result<u8> {
    let (cache, mut results) = (FixtureCache::at(scenarios.cache), Vec::new());
    for scenario in smtw_sim::load_all(&scenarios.names)? {
        smtw_sim::check_requirements(&scenario)?;
        let warmed = cache.warm(&scenario).with_context(|| scenario.id.clone())?;
        let said = match warmed {
            Warmed::NothingToBuild => "nothing to build",
            Warmed::Built => "built",
            Warmed::UpToDate => "up to date",
        };
        if !json {
            outln!("{}: {said}", printable(&scenario.id));
        }
        results.push(serde_json::json!({"id": scenario.id, "fixture": warmed}));
    }
    if json {
        print_json(&serde_json::json!({"schema_version": 1, "scenarios": results}))?;
    }
    Ok(0)
}

impl Target {
    fn check_live(&self, command: &str) -> Result<()> {
        if self.live {
            require_person(command)?;
            let able: Vec<_> = smtw_sim::live_hosts().into_iter().map(Host::name).collect();
            let names = able.join(", ");
            ensure!(able.contains(&self.host.name()), "--live drives only {names}, which can be given a cost cap");
            ensure!(self.max_cost.is_finite() && self.max_cost > 0.0, "--max-cost must be above 0");
        }
        Ok(())
    }

    fn bench(&self, live_sessions: usize, allowlist: &str) -> Result<Bench> {
        let live = self.live.then(|| self.agree(live_sessions, allowlist)).transpose()?;
        Bench::new(self.host, self.host_bin.as_deref(), live, self.timeout.map(NonZeroU64::get))
    }

    /// Shows what a live run may do and cost, before anything starts.
    fn agree(&self, sessions: usize, allowlist: &str) -> Result<Live> {
        let (cap, each) = (self.max_cost, self.max_cost / sessions.max(1) as f64);
        let live = Live::new(self.use_login, each, self.model.clone())?;
        eprintln!("Live run of {sessions} session(s), with {}.", live.describe());
        eprintln!("Cost cap: ${cap:.2} in all, ${each:.2} a session.");
        eprint!("Allowlist: skills, read-only commands, files in a throwaway project, and\n{allowlist}");
        if !self.yes && io::stdin().is_terminal() {
            eprint!("Go on? [y/N] ");
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was started");
        }
        Ok(live)
    }
}

impl Output {
    fn report(&self, make: impl FnOnce() -> Result<Report>) -> Result<u8> {
        // First, so that a long run does not end with nowhere to write.
        for folder in self.out.iter() {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let report = make()?;
        ensure!(!process::interrupted(), "interrupted");
        self.out.iter().try_for_each(|folder| report.write_files(folder))?;
        if self.json {
            print_json(&report)?;
        } else {
            out!("{}", report.text());
        }
        Ok(report.exit_code())
    }
}
