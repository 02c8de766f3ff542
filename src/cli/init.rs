//! `smtw init`.

use super::print_json;
use anyhow::{Error, anyhow};
use serde::Serialize;
use smtw_base::files;
use smtw_base::text::printable;
use smtw_hosts::install::{self, Registration, Scope};
use smtw_hosts::{Host, Survey, settings};
use smtw_project::config::{self, Source};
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
    /// Leave .gitignore alone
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
    gitignore: &'static str,
    detail: String,
    next_step: String,
    exit_code: u8,
    hosts: Vec<HostReport>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct HostReport {
    host: Host,
    file: &'static str,
    changed: bool,
    python_hooks_replaced: usize,
    skills: Vec<String>,
    /// What only the person can do before the hooks run.
    steps: Vec<String>,
}

/// The result, its exit code and what went wrong.
type Refusal = (&'static str, u8, Error);

pub fn run(args: Args) -> anyhow::Result<u8> {
    let root = files::resolve(&std::path::absolute(args.root.as_deref().unwrap_or(Path::new(".")))?);
    let enclosing =
        find_root(&root).filter(|found| args.root.is_none() && config::is_present(found) && !is_home(found));
    let root = enclosing.unwrap_or(root);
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
        out!("{}", printable(&describe(&report)));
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
    if is_home(root) {
        return Err(("exact_home_refused", 2, anyhow!("the home folder is not a project. Run this inside one")));
    }
    let existing = config::load(root).map_err(|error| ("invalid_existing_config", 1, error))?;
    if let Some(found) = &existing {
        report.config = found.source.name().into();
    }
    if report.config == Source::Legacy.name() && args.host.is_empty() {
        let error =
            anyhow!("{} is in use. To keep it and register hooks: smtw init --host HOST", Source::Legacy.file());
        return Err(("legacy_config_detected", 2, error));
    }
    let plans: anyhow::Result<Vec<_>> =
        hosts(root, args).into_iter().map(|host| Registration::plan(root, host, args.scope)).collect();
    let plans = plans.map_err(|error| ("invalid_host_settings", 1, error))?;

    let unwritten = |error| ("write_failed", 1, error);
    let source = match (&existing, args.config) {
        (Some(found), _) => found.source,
        (None, ConfigFile::Dedicated) => Source::Dedicated,
        (None, ConfigFile::Pyproject) => Source::Pyproject,
    };
    if existing.is_none() {
        install::add_config(root, source).map_err(unwritten)?;
        report.config = root.join(source.file()).to_string_lossy().into();
    }
    (report.result, report.detail) = match &existing {
        Some(_) => ("already_configured", format!("kept {}", source.file())),
        None => ("initialized", format!("wrote {}", source.file())),
    };
    if args.no_gitignore {
        report.gitignore = "skipped";
    } else {
        let local = format!("/{}", settings::LOCAL_FILE);
        let more: &[&str] = if args.scope == Scope::Local { &[&local] } else { &[] };
        let added = install::add_ignore_lines(root, more).map_err(|error| ("gitignore_failed", 1, error))?;
        report.gitignore = if added { "updated" } else { "unchanged" };
    }
    for plan in plans {
        plan.write(root).map_err(unwritten)?;
        let skills =
            if args.no_skills { Vec::new() } else { install::add_skills(root, plan.host).map_err(unwritten)? };
        let survey = Survey::of(root, plan.host);
        report.warnings.extend(survey.problems.into_iter().chain(survey.warnings));
        if plan.host.tested_version().is_none() {
            report.warnings.push(format!("These hooks are untested on a live {}.", plan.host.title()));
        }
        report.hosts.push(HostReport {
            host: plan.host,
            file: plan.file,
            changed: plan.changes_anything(),
            python_hooks_replaced: plan.replaces,
            skills,
            steps: survey.trust_steps,
        });
    }
    if existing.is_some_and(|found| !found.config.supervision) {
        report.warnings.push(format!("{} says `supervision = false`, so the hooks do nothing.", source.file()));
    }
    if args.scope == Scope::Project && !report.hosts.is_empty() && which::which("smtw").is_err() {
        report.warnings.push("The hooks do nothing until smtw is on PATH.".into());
    }
    report.next_step = if report.hosts.is_empty() {
        "No agent CLI was found, so no hook is registered. Name yours: smtw init --host claude_code".into()
    } else {
        "Run `smtw doctor`, then start a new agent session in this folder.".into()
    };
    Ok(())
}

fn hosts(root: &Path, args: &Args) -> Vec<Host> {
    match (&args.host[..], args.scope) {
        ([], Scope::Local) => vec![Host::ClaudeCode],
        ([], Scope::Project) => install::found_hosts(root),
        (named, _) => Host::ALL.into_iter().filter(|host| named.contains(host)).collect(),
    }
}

fn describe(report: &Report) -> String {
    let mut text = format!("{}: {}; .gitignore {}\n", report.project_root, report.detail, report.gitignore);
    for host in &report.hosts {
        let done = if host.changed { "registered" } else { "already" };
        text += &format!("{}: hooks {done} in {}", host.host.title(), host.file);
        text += if host.python_hooks_replaced > 0 { ", in place of the Python tool's\n" } else { "\n" };
        if !host.skills.is_empty() {
            text += &format!("  skills: {}\n", host.skills.join(", "));
        }
        text.extend(host.steps.iter().map(|step| format!("  still to do: {step}\n")));
    }
    text.extend(report.warnings.iter().map(|warning| format!("warning: {warning}\n")));
    text + &report.next_step + "\n"
}
