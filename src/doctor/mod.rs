//! Is this project really supervised? Looks at its config, its state and each host's hooks.

mod hooks;
mod project;
mod records;
mod show;
mod status;

pub use show::describe;
pub use status::Status;

use hooks::HostReport;
use project::ProjectReport;
use serde::Serialize;
use smtw_hosts::Host;
use smtw_project::find_root;
use std::path::Path;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Its keys are the Python tool's, and `actions` and `hosts`.
#[derive(Serialize)]
pub struct Diagnosis {
    tool_version: &'static str,
    module_version: &'static str,
    distribution_version: &'static str,
    module_path: String,
    distribution_path: String,
    /// A hook starts another release than this one.
    version_mismatch: bool,
    /// Always `null`: no Python runs.
    python_version: (),
    python_path: (),
    project_root: String,
    host: &'static str,
    plugin_registration: &'static str,
    host_support_status: &'static str,
    last_probe_receipt: &'static str,
    #[serde(flatten)]
    project: ProjectReport,
    hosts: Vec<HostReport>,
    #[serde(flatten)]
    findings: Findings,
    status: &'static str,
    pub exit_code: u8,
}

#[derive(Default, Serialize)]
struct Findings {
    /// Verdicts cannot be relied on.
    errors: Vec<String>,
    /// Something is off or pending until the person acts.
    actions: Vec<String>,
    warnings: Vec<String>,
}

impl Findings {
    fn verdict(&self, project: &ProjectReport) -> (&'static str, u8) {
        if !self.errors.is_empty() {
            ("unsafe", 1)
        } else if project.activation_status != "active" {
            ("inactive", 2)
        } else if !self.actions.is_empty() {
            ("action_required", 2)
        } else {
            ("healthy", 0)
        }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let kinds = [("error", &self.errors), ("to do", &self.actions), ("warning", &self.warnings)];
        kinds.into_iter().flat_map(|(label, found)| found.iter().map(move |finding| format!("{label}: {finding}")))
    }
}

/// `start` is where the person would start the host. Without `named`, every host that the project uses is examined.
pub fn examine(start: &Path, named: Option<Host>) -> Diagnosis {
    let root = find_root(start).unwrap_or_else(|| start.to_owned());
    let mut findings = Findings::default();
    let project = ProjectReport::of(&root, &mut findings);
    let reports = hooks::examine(&root, start, named, &mut findings);

    let only = reports.first().filter(|_| reports.len() == 1).map(|report| report.host);
    let host = named.or_else(smtw_hosts::calling_host).or(only);
    let probes = || reports.iter().flat_map(|report| &report.hooks);
    let program = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
    let (status, exit_code) = findings.verdict(&project);
    Diagnosis {
        tool_version: VERSION,
        module_version: VERSION,
        distribution_version: VERSION,
        module_path: program.clone(),
        distribution_path: program,
        version_mismatch: probes().any(|hook| hook.version.as_ref().is_some_and(|version| version != VERSION)),
        python_version: (),
        python_path: (),
        project_root: root.to_string_lossy().into(),
        host: host.map_or("unknown", Host::name),
        plugin_registration: if probes().next().is_some() { "registered" } else { "not_detected" },
        host_support_status: host.map_or("unknown", hooks::support),
        last_probe_receipt: match probes().map(|hook| hook.started).min() {
            Some(true) => "passed",
            Some(false) => "failed",
            None => "not_found",
        },
        project,
        hosts: reports,
        findings,
        status,
        exit_code,
    }
}
