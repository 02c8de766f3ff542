//! A diagnosis for a person to read.

use super::Diagnosis;
use smtw_base::clock::{Micros, SECOND};
use smtw_base::text::printable;

pub fn describe(diagnosis: &Diagnosis) -> String {
    let Diagnosis { tool_version, project_root, project, findings, status, .. } = diagnosis;
    let mut lines = vec![
        format!("smtw {tool_version} in {project_root}"),
        format!("config: {} ({})", project.config_source, project.activation_status),
        format!(
            "state: {}, ledger {}, {} live turn(s), {} in quarantine",
            project.state_layout, project.records.ledger_health, project.records.active_turns, project.quarantine_count
        ),
    ];
    for report in diagnosis.hosts.iter().filter(|report| !report.hooks.is_empty()) {
        let version = report.version.as_deref().unwrap_or("(version unknown)");
        let tested = report.tested_version.map_or("untested".into(), |tested| format!("tested with {tested}"));
        lines.push(format!("\n{} {version}, {tested}", report.host.title()));
        lines.extend(report.hooks.iter().map(|hook| {
            let probe = if hook.started { "starts" } else { "FAILS" };
            let fired = hook.idle.map_or("never fired".into(), |idle| format!("last fired {} ago", span(idle)));
            format!("  {:<19} {probe:<7} {fired:<24} {}", hook.event, hook.file)
        }));
    }
    lines.push(String::new());
    lines.extend(findings.lines());
    lines.push(format!("status: {status}\n"));
    printable(&lines.join("\n"))
}

fn span(time: Micros) -> String {
    match (time / SECOND).max(0) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}
