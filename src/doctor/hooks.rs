//! Starting each registered hook as its host would, and finding what keeps the host from doing so.

use super::{Findings, VERSION};
use serde::Serialize;
use smtw_base::text::one_line;
use smtw_base::{clock, process};
use smtw_hosts::settings::{self, Entry};
use smtw_hosts::traces::Traces;
use smtw_hosts::{Host, Payload, Survey};
use std::path::Path;
use std::time::Duration;

const NO_HOST: &str = "No host has our hooks registered. Run `smtw init --host HOST`.";
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct HostReport {
    pub host: Host,
    pub support: &'static str,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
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
    if host.tested_version().is_some() { "supported" } else { "untested_on_live_host" }
}

pub fn examine(root: &Path, start: &Path, named: Option<Host>, findings: &mut Findings) -> Vec<HostReport> {
    let mut reports = Vec::new();
    for host in Host::ALL.into_iter().filter(|&host| named.is_none_or(|named| named == host)) {
        let survey = Survey::of(root, host);
        if named.is_some() || survey.is_in_use || smtw_hosts::calling_host() == Some(host) {
            reports.push(examine_host(root, start, host, survey, named.is_some(), findings));
        } else if root.join(settings::shared_file(host)).exists() {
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
    let Survey { hooks, trust_steps, problems: mut actions, mut warnings, loads_in_subfolders, last_session, .. } =
        survey;
    if hooks.is_empty() {
        actions.push(unregistered(host));
    } else if start != root && !loads_in_subfolders {
        let or_else = if host == Host::ClaudeCode { ", or run `smtw init --scope local`" } else { "" };
        actions.push(format!(
            "Started in this subfolder, it skips the project's hooks. Start it in {}{or_else}.",
            root.display()
        ));
    }
    actions.extend(trust_steps);

    let traces = Traces::at(root, host);
    let report = |(file, entry): (String, Entry)| {
        let version = probe(root, host, &entry).map_err(|why| actions.push(format!("A hook in {file} {why}"))).ok();
        if let Some(other) = version.as_ref().filter(|version| *version != VERSION) {
            warnings.push(format!("The hooks start smtw {other}, but this is {VERSION}. Remove one from PATH."));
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
    let hooks: Vec<HookReport> = hooks.into_iter().map(report).collect();
    let fired_since =
        |began| hooks.iter().filter_map(|hook| hook.idle).any(|idle| clock::now() - idle > began - 60 * clock::SECOND);
    if !hooks.is_empty() && last_session.is_some_and(|began| !fired_since(began)) {
        warnings.push("Its last session here fired none of our hooks. Look for an invalid setting, or a flag that turns hooks off.".into());
    }

    // A host is started only when the person has named it.
    let installed = smtw_hosts::installed_version(host, is_named);
    match (&installed, host.tested_version()) {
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
    let version = installed.map(|installed| installed.version);
    HostReport { host, support: support(host), version, tested_version: host.tested_version(), hooks }
}

/// The version of the smtw that answers a made-up event, or what went wrong.
fn probe(root: &Path, host: Host, entry: &Entry) -> Result<String, String> {
    let mut command = process::shell(&entry.command());
    command.current_dir(root).env("CLAUDE_PROJECT_DIR", root);
    let options = process::Options {
        timeout: Some(PATIENCE),
        split_stderr: true,
        stdin: Some(Payload::probe(host, &entry.event, root).to_string().into_bytes()),
        ..Default::default()
    };
    let finished = process::run(command, &options).map_err(|error| format!("could not be started: {error}."))?;
    let mend = format!("Run `smtw init --host {}`.", host.name());
    let version = Payload::read_probe_reply(host, &finished.output);
    match (finished.ending, version) {
        (process::Ending::Exited(0), Some(version)) => Ok(version),
        (process::Ending::TimedOut, _) => Err(format!("gave no answer in {} s. {mend}", PATIENCE.as_secs())),
        _ => Err(match which::which("smtw") {
            Err(_) => "does nothing, because smtw is not on PATH. Add the folder that holds it.".into(),
            Ok(found) if !entry.command().starts_with("smtw ") || finished.output.contains("\"smtw\"") => {
                let said = one_line(&(finished.stderr + &finished.output), 120);
                format!("does not answer as {} does (it printed {said:?}). {mend}", found.display())
            }
            Ok(found) => format!(
                "starts {}, which does not answer as smtw 3. If that is the Python tool, upgrade or remove it. Otherwise: {mend}",
                found.display()
            ),
        }),
    }
}
