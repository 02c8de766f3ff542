//! What a run found, and its forms: text, Markdown, JSON and JUnit.

mod junit;
mod markdown;
mod reading;
mod terminal;
#[cfg(test)]
mod tests;

pub use reading::{Diagnosis, Fault, Reading, Row, Status};

use anyhow::{Context, Result};
use serde::Serialize;
use smtw_base::files;
use smtw_base::redact::redact;
use std::path::Path;
use std::time::Instant;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub schema_version: u32,
    pub smtw_version: &'static str,
    /// These three are `None` for the self-test, which starts no host.
    pub host: Option<&'static str>,
    pub host_version: Option<String>,
    pub mode: Option<Mode>,
    pub trials: usize,
    pub seconds: f64,
    /// By the host's own count, in a live run.
    pub cost_usd: Option<f64>,
    pub counts: Counts,
    pub scenarios: Vec<Section>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Scripted,
    Live,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub pass: usize,
    pub fail: usize,
    pub manual: usize,
    pub not_applicable: usize,
    /// Scenarios, where the others count signals.
    pub could_not_run: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub id: String,
    pub title: String,
    pub mode: Option<Mode>,
    /// Why a trial could not run.
    pub error: Option<String>,
    pub signals: Vec<Row>,
    /// Sandboxes that were left on disk.
    pub kept: Vec<String>,
}

impl Section {
    pub fn new(id: &str, title: &str, signals: Vec<Row>) -> Self {
        Self { id: id.into(), title: title.into(), mode: None, error: None, signals, kept: Vec::new() }
    }
}

impl Counts {
    fn of(sections: &[Section]) -> Self {
        let count =
            |status| sections.iter().flat_map(|section| &section.signals).filter(|row| row.status == status).count();
        Self {
            pass: count(Status::Pass),
            fail: count(Status::Fail),
            manual: count(Status::Manual),
            not_applicable: count(Status::NotApplicable),
            could_not_run: sections.iter().filter(|section| section.error.is_some()).count(),
        }
    }
}

impl Report {
    pub(super) fn new(mut scenarios: Vec<Section>, started: Instant) -> Self {
        for error in scenarios.iter_mut().filter_map(|section| section.error.as_mut()) {
            *error = redact(error).into_owned();
        }
        Self {
            schema_version: 1,
            smtw_version: env!("CARGO_PKG_VERSION"),
            host: None,
            host_version: None,
            mode: None,
            trials: 1,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            cost_usd: None,
            counts: Counts::of(&scenarios),
            scenarios,
        }
    }

    pub(super) fn on_host(self, host: &'static str, version: &str, mode: Mode) -> Self {
        Self { host: Some(host), host_version: Some(version.into()), mode: Some(mode), ..self }
    }

    /// A run in which nothing passed has shown nothing.
    pub fn exit_code(&self) -> u8 {
        match self.counts {
            Counts { fail: 1.., .. } => 1,
            Counts { could_not_run: 1.., .. } | Counts { pass: 0, .. } => 2,
            _ => 0,
        }
    }

    pub fn write_files(&self, folder: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(self)? + "\n";
        for (name, text) in [("report.md", self.markdown()), ("report.json", json), ("junit.xml", self.junit()?)] {
            let file = folder.join(name);
            files::write_project_file(&file, text.as_bytes())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }

    fn heading(&self) -> String {
        let host = format!("{} {}", self.host.unwrap_or_default(), self.host_version.as_deref().unwrap_or_default());
        match self.mode {
            Some(Mode::Scripted) => {
                format!("{host}, scripted model: this proves the wiring, not what a model would choose")
            }
            Some(Mode::Live) => format!("{host}, live model"),
            None => "No host was started".to_owned(),
        }
    }

    /// With its mode, where that is not the run's.
    fn title(&self, section: &Section) -> String {
        let stayed_scripted = self.mode == Some(Mode::Live) && section.mode == Some(Mode::Scripted);
        format!("{}: {}{}", section.id, section.title, if stayed_scripted { " (scripted)" } else { "" })
    }

    fn totals(&self) -> String {
        let Counts { pass, fail, manual, not_applicable, could_not_run } = self.counts;
        let rest = [(manual, "manual"), (not_applicable, "not applicable"), (could_not_run, "could not run")];
        let rest: String =
            rest.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        let cost = self.cost_usd.map(|cost| format!(", for ${cost:.2}")).unwrap_or_default();
        let nothing = if pass + fail == 0 { ": nothing was shown" } else { "" };
        format!("{pass} passed, {fail} failed{rest}, in {:.1} s{cost}{nothing}", self.seconds)
    }
}
