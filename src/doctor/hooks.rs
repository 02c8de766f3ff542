//! Starting each registered hook as its host would, and finding what keeps the host from doing so.

use super::{Findings, VERSION};
use serde::Serialize;
use smtw_base::text::one_line;
use smtw_base::{clock, process};
use smtw_hosts::hook_file::Entry;
use smtw_hosts::traces::Traces;
use smtw_hosts::{Host, Payload, Profile, Survey, Tells, launch};
use smtw_syntax::shell::Dialect;
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const NO_HOST: &str = "No host has our hooks registered. Run `smtw init --host HOST`.";
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct HostReport {
    pub host: Host,
    pub support: &'static str,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
    pub tells: Tells,
    pub hooks: Vec<HookReport>,
}

#[derive(Serialize)]
pub struct HookReport {
    pub event: String,
    pub file: String,
    command: String,
    /// Its line led to an smtw that read the event and answered.
    pub started: bool,
    /// That smtw's.
    pub version: Option<String>,
    /// When the host itself last ran it in this project.
    pub last_fired: Option<String>,
    #[serde(skip)]
    pub idle: Option<clock::Micros>,
}

pub fn support(host: Host) -> &'static str {
    if host.profile().tested_version.is_some() { "supported" } else { "untested_on_live_host" }
}

pub fn examine(root: &Path, start: &Path, named: Option<Host>, findings: &mut Findings) -> Vec<HostReport> {
    let mut reports = Vec::new();
    for host in Host::ALL.into_iter().filter(|&host| named.is_none_or(|named| named == host)) {
        let survey = Survey::of(root, host);
        if named.is_some() || survey.is_in_use || smtw_hosts::calling_host() == Some(host) {
            reports.push(examine_host(root, start, host, survey, named.is_some(), findings));
        } else if survey.hooks.is_empty() && root.join(host.profile().files.project).exists() {
            findings.warnings.push(format!("{}: {}", host.title(), unregistered(host)));
        }
    }
    if reports.is_empty() {
        findings.actions.push(NO_HOST.into());
    }
    reports
}

/// What the files alone show. A project may be worked on by hand, so only a named host has to have hooks.
pub fn glance(root: &Path, named: Option<Host>, findings: &mut Findings) {
    let mut any = false;
    for host in Host::ALL.into_iter().filter(|&host| named.is_none_or(|named| named == host)) {
        let survey = Survey::of(root, host);
        if named.is_some() || survey.is_in_use {
            any = true;
            let missing = survey.hooks.is_empty().then(|| unregistered(host));
            let found = survey.problems.into_iter().chain(survey.trust_steps).chain(missing);
            findings.actions.extend(found.map(|finding| format!("{}: {finding}", host.title())));
        }
    }
    findings.warnings.extend((!any).then(|| NO_HOST.into()));
}

fn unregistered(host: Host) -> String {
    format!("No hook of ours is registered. Run `smtw init --host {}`.", host.name())
}

fn examine_host(
    root: &Path,
    start: &Path,
    host: Host,
    survey: Survey,
    is_named: bool,
    findings: &mut Findings,
) -> HostReport {
    let registered_for = survey.borrowed_from.unwrap_or(host);
    let remedies: Vec<String> =
        survey.hooks.iter().map(|(file, entry)| remedy(&survey, registered_for, file, entry)).collect();
    let Survey { hooks, trust_steps, problems: mut actions, mut warnings, loads_in_subfolders, last_session, .. } =
        survey;
    if hooks.is_empty() {
        actions.push(unregistered(host));
    } else if start != root && !loads_in_subfolders {
        let or_else = if host.profile().files.local.is_some() { ", or run `smtw init --scope local`" } else { "" };
        actions.push(format!(
            "Started in this subfolder, it skips the project's hooks. Start it in {}{or_else}.",
            root.display()
        ));
    }
    actions.extend(trust_steps);

    let traces = Traces::at(root, host.name());
    let mut probed = HashMap::new();
    let report = |((file, entry), remedy): ((String, Entry), String)| {
        // Most events share one line, and a shell can be slow to start.
        let answer = probed.entry(entry.command()).or_insert_with(|| probe(root, registered_for, &entry, &remedy));
        let version = answer.clone().map_err(|why| actions.push(format!("A hook in {file} {why}"))).ok();
        if let Some(other) = version.as_ref().filter(|version| *version != VERSION) {
            let fix =
                if entry.command().contains(launch::copy::FOLDER) { remedy.as_str() } else { "Remove one from PATH." };
            warnings.push(format!("The hooks start smtw {other}, but this is {VERSION}. {fix}"));
        }
        let fired = traces.as_ref().and_then(|traces| traces.last_fired(&entry.event));
        HookReport {
            command: entry.command(),
            event: entry.event,
            file,
            started: version.is_some(),
            version,
            last_fired: fired.map(|time| format!("{:.0}", clock::timestamp(time))),
            idle: fired.map(|time| clock::now() - time),
        }
    };
    let hooks: Vec<HookReport> = hooks.into_iter().zip(remedies).map(report).collect();
    let fired_since =
        |began| hooks.iter().filter_map(|hook| hook.idle).any(|idle| clock::now() - idle > began - 60 * clock::SECOND);
    if !hooks.is_empty() && last_session.is_some_and(|began| !fired_since(began)) {
        let causes = "Look for an invalid setting, or a flag that turns hooks off.";
        warnings.push(format!("Its last session here fired none of our hooks. {causes}"));
    }

    // A host is started only when the person has named it.
    let installed = smtw_hosts::installed_version(host, is_named);
    match (&installed, host.profile().tested_version) {
        (Some(installed), Some(tested)) if installed.is_older_than_tested => warnings.push(format!(
            "Version {} is older than {tested}, the one tested, and its hooks may differ. Update it.",
            installed.version
        )),
        (_, None) => warnings.push("Our hooks are untested on a live host: they follow its documentation.".into()),
        _ => {}
    }
    for (found, all) in [(actions, &mut findings.actions), (warnings, &mut findings.warnings)] {
        for finding in found.into_iter().map(|finding| format!("{}: {finding}", host.title())) {
            if !all.contains(&finding) {
                all.push(finding);
            }
        }
    }
    let Profile { tested_version, tells, .. } = *host.profile();
    let version = installed.map(|installed| installed.version);
    HostReport { host, support: support(host), version, tested_version, tells, hooks }
}

fn remedy(survey: &Survey, host: Host, file: &str, entry: &Entry) -> String {
    let first = if entry.is_edited() { "Delete that entry, then run" } else { "Run" };
    format!("{first} `{}`.", survey.init_command(host, file))
}

/// The entry's line in the shell that the host gives it to.
fn hook_command(host: Host, entry: &Entry) -> Command {
    let line = if cfg!(windows) { entry.windows_command() } else { entry.command() };
    let (shell, flags): (_, &[&str]) = match host.profile().windows_hook_shell {
        Dialect::PowerShell if cfg!(windows) => ("powershell", &["-NoProfile", "-NonInteractive", "-Command"]),
        Dialect::Cmd if cfg!(windows) => ("cmd", &["/d", "/c"]),
        _ => ("sh", &["-c"]),
    };
    let mut command = Command::new(if cfg!(windows) { shell } else { "/bin/sh" });
    command.args(flags).arg(line);
    command
}

/// The version of the smtw that answers a made-up event, or what went wrong.
fn probe(root: &Path, host: Host, entry: &Entry, mend: &str) -> Result<String, String> {
    let mut command = hook_command(host, entry);
    command.current_dir(root).envs(host.profile().project_variables.iter().map(|name| (name, root)));
    let options = process::Options {
        timeout: Some(PATIENCE),
        split_stderr: true,
        stdin: Some(Payload::probe(host, &entry.event, root).to_string().into_bytes()),
        ..Default::default()
    };
    let finished = process::run(command, &options).map_err(|error| format!("could not be started: {error}."))?;
    let version = Payload::read_probe_reply(host, &finished.output);
    match (finished.ending, version) {
        (process::Ending::Exited(0), Some(version)) => Ok(version),
        (process::Ending::TimedOut, _) => Err(format!("gave no answer in {} s. {mend}", PATIENCE.as_secs())),
        _ => Err(match which::which("smtw") {
            Err(_) if entry.command().contains(launch::copy::FOLDER) => format!("finds no smtw to start. {mend}"),
            Err(_) => "does nothing, because smtw is not on PATH. Add the folder that holds it.".into(),
            Ok(found) if !entry.command().starts_with("smtw ") || finished.output.contains("\"smtw\"") => {
                let said = one_line(&(finished.stderr + &finished.output), 120);
                format!("does not answer as {} does (it printed {said:?}). {mend}", found.display())
            }
            Ok(found) => format!(
                "starts {}, which does not answer as smtw 3. If that is the Python tool, upgrade or remove it. \
                 Otherwise: {mend}",
                found.display()
            ),
        }),
    }
}
