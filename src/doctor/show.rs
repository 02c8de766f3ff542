//! A diagnosis for a person to read.

use super::Diagnosis;
use smtw_base::clock::{Micros, SECOND};
use smtw_base::text::printable;
use smtw_hosts::{Source as Fact, Tells};
use smtw_project::config::{Mode, Source};

pub fn describe(diagnosis: &Diagnosis) -> String {
    let Diagnosis { tool_version, project_root, project, findings, status, .. } = diagnosis;
    let source = Source::ALL.into_iter().chain([Source::User]).find(|source| source.name() == project.config_source);
    let mode = match project.activation_status {
        "active" if project.opened.config.mode == Mode::Observe => "observing, so nothing is blocked",
        "active" => "supervision is on",
        "inactive" => "supervision is off",
        _ => "invalid",
    };
    let records = match project.records.ledger_health {
        "absent" => "none yet",
        "healthy" => "readable",
        _ => "damaged",
    };
    let mut lines = vec![
        format!("smtw {tool_version} in {project_root}"),
        format!("config: {} ({mode})", source.map_or("none", Source::file)),
        format!(
            "records: {records}; sessions running: {}; denied commands kept: {}",
            project.records.active_turns, project.quarantine_count
        ),
    ];
    for report in diagnosis.hosts.iter().filter(|report| !report.hooks.is_empty()) {
        let version = report.version.as_deref().unwrap_or("(version unknown)");
        let tested = report.tested_version.map_or("never run live".into(), |tested| format!("tested with {tested}"));
        lines.push(format!("\n{} {version}, {tested}", report.host.title()));
        lines.extend(report.hooks.iter().map(|hook| {
            let probe = if hook.started { "starts" } else { "FAILS" };
            let fired = hook.idle.map_or("never fired".into(), |idle| format!("last fired {} ago", span(idle)));
            format!("  {:<19} {probe:<7} {fired:<24} {}", hook.event, hook.file)
        }));
        lines.extend(limits(report.tells).into_iter().map(|limit| format!("  note: {limit}")));
    }
    lines.push(String::new());
    lines.extend(findings.lines());
    lines.push(format!("status: {status}\n"));
    printable(&lines.join("\n"))
}

/// What the person may notice because the host cannot tell us something.
fn limits(tells: Tells) -> Vec<&'static str> {
    let in_transcript = [tells.final_message, tells.exit_status].contains(&Fact::Transcript);
    let limits = [
        (in_transcript, "smtw reads part of each turn from its transcript, so that must not be switched off."),
        (tells.exit_status == Fact::Unknown, "It gives no exit status, so a run counts only by its runner's summary."),
        (!tells.session_end, "It may not say when a session ends, so its unfinished work stays its own."),
        (!tells.shows_notices, "It may not show smtw's notices. `smtw log` has them."),
    ];
    limits.into_iter().filter(|(applies, _)| *applies).map(|(_, limit)| limit).collect()
}

fn span(time: Micros) -> String {
    match (time / SECOND).max(0) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}
