//! `smtw init`.

use super::{print_json, require_person};
use anyhow::{Context, Error, anyhow};
use serde::Serialize;
use smtw_base::files;
use smtw_base::text::printable;
use smtw_hosts::install::{self, Registration};
use smtw_hosts::launch::copy;
use smtw_hosts::{Environment, Host, Scope, Survey};
use smtw_project::config::{self, Found, Mode, Source};
use smtw_project::find_root;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder [default: the supervised project that you are in, or else this folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Where a new config goes
    #[arg(long, value_enum, default_value = "dedicated")]
    config: ConfigFile,
    /// Register the hooks of this host; can be repeated [default: the hosts found in the project or on PATH]
    #[arg(long, value_enum, value_delimiter = ',')]
    host: Vec<Host>,
    /// Which settings file gets the hooks
    #[arg(long, value_enum, default_value = "project")]
    scope: Scope,
    /// Block nothing, and only record what would have been blocked
    #[arg(long)]
    observe: bool,
    /// Leave git's ignore rules alone
    #[arg(long)]
    no_gitignore: bool,
    /// Do not add our two skills to the project
    #[arg(long)]
    no_skills: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ConfigFile {
    /// .smtw.toml
    Dedicated,
    /// The table [tool.smtw] in pyproject.toml
    Pyproject,
}

#[derive(Default, Serialize)]
struct Report {
    project_root: String,
    result: &'static str,
    /// The path of a config that was written, the kind of one that was there, or `none`.
    config: String,
    observing: bool,
    gitignore: &'static str,
    /// The copy of this program that the hooks start, if one was made.
    copied_to: Option<String>,
    detail: String,
    next_step: String,
    exit_code: u8,
    hosts: Vec<HostReport>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct HostReport {
    host: Host,
    file: String,
    changed: bool,
    python_hooks_replaced: usize,
    allow_rules_added: Vec<String>,
    skills: Vec<String>,
    /// What only the person can do before the hooks run.
    steps: Vec<String>,
}

/// The result, its exit code and what went wrong.
type Refusal = (&'static str, u8, Error);

fn unwritten(error: Error) -> Refusal {
    ("write_failed", 1, error)
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let root = files::resolve(&std::path::absolute(args.root.as_deref().unwrap_or(Path::new(".")))?);
    let enclosing =
        find_root(&root).filter(|found| args.root.is_none() && config::is_present(found) && !is_home(found));
    let root = enclosing.unwrap_or(root);
    let is_held = |found: Found| found.config.supervision && found.config.mode == Mode::Enforce;
    if args.observe && config::in_force(&root).ok().flatten().is_some_and(is_held) {
        require_person("init --observe")?;
    }
    let mut report = Report {
        project_root: root.to_string_lossy().into(),
        config: "none".into(),
        gitignore: "unchanged",
        ..Report::default()
    };
    if let Err((result, exit_code, error)) = switch_on(&root, &args, &mut report) {
        let next_step = "Put that right, then run `smtw init` again.".into();
        report = Report { result, exit_code, detail: format!("{error:#}"), next_step, ..report };
    }
    if args.json {
        print_json(&report)?;
    } else if report.exit_code == 0 {
        out!("{}", printable(&describe(&report, args.scope)));
    } else {
        eprintln!("smtw: {}: {}", report.result, printable(&report.detail));
    }
    Ok(report.exit_code)
}

fn is_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| files::resolve(&home) == folder)
}

fn switch_on(root: &Path, args: &Args, report: &mut Report) -> Result<(), Refusal> {
    if !root.is_dir() {
        return Err(("invalid_root", 1, anyhow!("{} is not a folder", root.display())));
    }
    if is_home(root) && args.scope != Scope::User {
        let error = anyhow!("the home folder is not a project. Run this inside one, or add `--scope user`");
        return Err(("exact_home_refused", 2, error));
    }
    let existing = if args.scope == Scope::User { config::load_user() } else { config::load(root) };
    let existing = existing.map_err(|error| ("invalid_existing_config", 1, error))?;
    if let Some(found) = &existing {
        report.config = found.source.name().into();
    }
    if report.config == Source::Legacy.name() && args.host.is_empty() {
        let error =
            anyhow!("{} is in use. To keep it and register hooks: smtw init --host HOST", Source::Legacy.file());
        return Err(("legacy_config_detected", 2, error));
    }
    let hosts = if args.host.is_empty() { install::found_hosts(root, args.scope) } else { args.host.clone() };
    let hosts = Host::ALL.into_iter().filter(|host| hosts.contains(host));
    let plans: anyhow::Result<Vec<_>> = hosts.map(|host| Registration::plan(root, host, args.scope)).collect();
    let plans = plans.map_err(|error| ("invalid_host_settings", 1, error))?;

    let source = write_config(root, args, existing.as_ref(), report).map_err(unwritten)?;
    let new_config = (existing.is_none() && source == Source::Dedicated).then_some(source.file());
    report.gitignore = ignore(root, args, new_config, &plans).map_err(|error| ("gitignore_failed", 1, error))?;
    if !plans.is_empty() {
        let copied = copy::make(&Environment::current()).map_err(unwritten)?;
        report.copied_to = copied.map(|copy| copy.to_string_lossy().into());
        report.warnings.extend(path_warning(args.scope));
    }
    for plan in plans {
        register(root, args, plan, report).map_err(unwritten)?;
    }
    if existing.is_some_and(|found| !found.config.supervision) {
        report.warnings.push(format!("{} says `supervision = false`, so the hooks do nothing.", source.file()));
    }
    report.next_step = match args.scope {
        _ if report.hosts.is_empty() => {
            "No agent CLI was found, so no hook is registered. Name yours: smtw init --host HOST"
        }
        Scope::User => "Run `smtw doctor` in a repository, then start a new agent session there.",
        Scope::Project | Scope::Local => "Run `smtw doctor`, then start a new agent session in this folder.",
    }
    .into();
    Ok(())
}

fn write_config(root: &Path, args: &Args, existing: Option<&Found>, report: &mut Report) -> anyhow::Result<Source> {
    let source = match (existing, args.scope, args.config) {
        (Some(found), ..) => found.source,
        (None, Scope::User, _) => Source::User,
        (None, _, ConfigFile::Dedicated) => Source::Dedicated,
        (None, _, ConfigFile::Pyproject) => Source::Pyproject,
    };
    let path = match source {
        Source::User => config::user_file().context("there is no home folder")?,
        _ => root.join(source.file()),
    };
    let name = path.strip_prefix(root).ok().filter(|_| source != Source::User).unwrap_or(&path).display();
    let was_observing = existing.is_some_and(|found| found.config.mode == Mode::Observe);
    report.observing = args.observe || was_observing;
    if existing.is_none() {
        install::add_config(&path, source, args.observe)?;
        report.config = path.to_string_lossy().into();
        report.result = "initialized";
        report.detail = format!("wrote {name}");
    } else {
        let starts_observing = args.observe && !was_observing;
        if starts_observing {
            install::start_observing(&path, source)?;
        }
        report.result = "already_configured";
        report.detail = format!("{} {name}", if starts_observing { "changed" } else { "kept" });
    }
    Ok(source)
}

/// Only the project's own scope may leave anything in `git status`.
fn ignore(root: &Path, args: &Args, new_config: Option<&str>, plans: &[Registration]) -> anyhow::Result<&'static str> {
    let added = match args.scope {
        _ if args.no_gitignore => return Ok("skipped"),
        Scope::User => false,
        Scope::Project => {
            install::share(root, &[Source::Dedicated.file()])?;
            install::add_ignore_lines(root)?
        }
        Scope::Local => {
            let files: Vec<&str> = plans.iter().map(|plan| plan.file.as_str()).chain(new_config).collect();
            install::exclude(root, &files)?
        }
    };
    Ok(if added { "updated" } else { "unchanged" })
}

fn register(root: &Path, args: &Args, plan: Registration, report: &mut Report) -> anyhow::Result<()> {
    plan.write()?;
    let has_skills = args.scope == Scope::Project && !args.no_skills;
    let skills = if has_skills { install::add_skills(root, plan.host)? } else { Vec::new() };
    let survey = Survey::of(root, plan.host);
    let title = plan.host.title();
    report.warnings.extend(survey.problems.into_iter().chain(survey.warnings).map(|found| format!("{title}: {found}")));
    report.warnings.extend(plan.edited.iter().map(|entry| {
        let (event, file, line) = (&entry.event, &plan.file, entry.command());
        format!("Kept the {event} line that you edited in {file}: `{line}`. For ours, delete it and run this again.")
    }));
    if plan.host.profile().tested_version.is_none() {
        report.warnings.push(format!("These hooks are untested on a live {title}."));
    }
    report.hosts.push(HostReport {
        host: plan.host,
        changed: plan.changes_anything(),
        file: plan.file,
        python_hooks_replaced: plan.replaces,
        allow_rules_added: plan.added_rules,
        skills,
        steps: survey.trust_steps,
    });
    Ok(())
}

fn path_warning(scope: Scope) -> Option<String> {
    // `npx` and `npm run` put a package's `.bin` on the PATH for this one command.
    let lasts = |found: PathBuf| !copy::is_in_a_package(&found);
    if which::which_all("smtw").is_ok_and(|mut found| found.any(lasts)) {
        None
    } else if copy::is_needed(&Environment::current()) {
        Some(format!("Agents are told to run commands such as `smtw verify`. Add ~/{} to your PATH.", copy::FOLDER))
    } else if scope == Scope::Project {
        Some("The hooks do nothing until smtw is on PATH.".into())
    } else {
        Some("Agents are told to run commands such as `smtw verify`. Put smtw on your PATH.".into())
    }
}

fn describe(report: &Report, scope: Scope) -> String {
    let Report { project_root, detail, gitignore, .. } = report;
    let mut lines = vec![match scope {
        Scope::Project => format!("{project_root}: {detail}; .gitignore {gitignore}"),
        Scope::Local => format!("{project_root}: {detail}; .git/info/exclude {gitignore}"),
        Scope::User => format!("For all your repositories: {detail}"),
    }];
    if report.observing {
        lines.push("Observing: nothing is blocked. To enforce, delete `mode = \"observe\"` from that file.".into());
    }
    lines.extend(report.copied_to.iter().map(|copy| format!("Copied this program to {copy}, for the hooks to start.")));
    for host in &report.hosts {
        let done = if host.changed { "registered" } else { "already" };
        let replaced = if host.python_hooks_replaced > 0 { ", in place of the Python tool's" } else { "" };
        lines.push(format!("{}: hooks {done} in {}{replaced}", host.host.title(), host.file));
        if !host.allow_rules_added.is_empty() {
            lines.push(format!("  allowed, since they run no project code: {}", host.allow_rules_added.join(", ")));
        }
        if !host.skills.is_empty() {
            lines.push(format!("  skills: {}", host.skills.join(", ")));
        }
        lines.extend(host.steps.iter().map(|step| format!("  still to do: {step}")));
    }
    lines.extend(report.warnings.iter().map(|warning| format!("warning: {warning}")));
    format!("{}\n{}\n", lines.join("\n"), report.next_step)
}
