//! What a host would do with our hooks in one project, worked out from its files. It never starts the host.

mod plugin;
mod trust;
mod version;

pub use trust::codex_trust;
pub use version::installed_version;

use super::Host;
use super::settings::{self, Entry};
use serde_json::Value;
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use std::path::{Path, PathBuf};

/// Claude Code's settings from an administrator.
const MANAGED: &str = "managed-settings.json";

#[derive(Debug, Default)]
pub struct Survey {
    /// Some file names our hooks or the Python tool's, whether or not they would run.
    pub is_in_use: bool,
    /// Each of our hooks, with the file that registers it.
    pub hooks: Vec<(String, Entry)>,
    /// What only the person can do before the host runs them.
    pub trust_steps: Vec<String>,
    /// Why they are off or not alone, each with its remedy.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// Some of them load wherever in the project the host is started.
    pub loads_in_subfolders: bool,
    /// When the host last began a session here under the present settings, where its own records tell.
    pub last_session: Option<Micros>,
}

/// One settings file that exists.
struct Layer {
    /// From the root if it is in the project.
    name: String,
    path: PathBuf,
    text: String,
    settings: Value,
}

impl Survey {
    pub fn of(root: &Path, host: Host) -> Self {
        let mut survey = Self::default();
        let layers = survey.read_layers(root, host);
        for layer in &layers {
            survey.take_hooks(host, layer);
        }

        let merged = layers.iter().fold(Value::Null, |merged, layer| overlay(merged, &layer.settings));
        if host == Host::ClaudeCode {
            plugin::survey(root, &merged, &mut survey);
            survey.last_session = last_claude_session(root, &layers);
        }
        survey.is_in_use = !survey.hooks.is_empty() || !survey.problems.is_empty() || !survey.warnings.is_empty();
        if let Some(why) = settings::why_off(host, &merged) {
            let layer = layers.iter().rfind(|layer| settings::why_off(host, &layer.settings).is_some());
            let file = layer.map_or("the settings", |layer| &layer.name);
            survey.problems.push(format!("Hooks are off, because {why} in {file}. Remove that setting."));
        }

        if let Some(managed) =
            layers.iter().find(|layer| layer.path.ends_with(MANAGED) && layer.settings["allowManagedHooksOnly"] == true)
            && survey.hooks.iter().all(|(file, _)| *file != managed.name)
        {
            survey
                .problems
                .push(format!("{} allows managed hooks only. Ask its owner to register ours there.", managed.name));
        }
        if !survey.hooks.is_empty() {
            survey.check_entries(host);
            survey.trust_steps = trust::steps(root, host, &layers, &merged);
        }
        survey
    }

    /// In rising order of precedence.
    fn read_layers(&mut self, root: &Path, host: Host) -> Vec<Layer> {
        let mut paths: Vec<PathBuf> = settings::user_file(host).into_iter().collect();
        paths.extend(settings::project_files(host).map(|file| root.join(file)));
        match host {
            Host::ClaudeCode => paths.extend(
                ["/etc/claude-code", "/Library/Application Support/ClaudeCode"]
                    .map(|folder| Path::new(folder).join(MANAGED)),
            ),
            Host::CodexCli => {
                paths = paths.into_iter().flat_map(|file| [file.with_file_name("config.toml"), file]).collect()
            }
            _ => {}
        }
        let read = |path: PathBuf| {
            let bytes = std::fs::read(&path).ok()?;
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            let Some(text) = text else {
                self.problems
                    .push(format!("{name} is not UTF-8, so {} cannot read it. Save it as UTF-8.", host.title()));
                return None;
            };
            let settings =
                if name.ends_with(".toml") { toml::from_str(&text).ok() } else { settings::parse(&text).ok() };
            Some(Layer { name, path, text, settings: settings.unwrap_or_default() })
        };
        paths.into_iter().filter_map(read).collect()
    }

    fn take_hooks(&mut self, host: Host, layer: &Layer) {
        let Layer { name, text, .. } = layer;
        let entries = settings::entries(host, &layer.settings);
        let is_in_project = settings::project_files(host).any(|file| file == name);
        if entries.iter().any(Entry::is_python_tools) {
            let remedy = if name == settings::shared_file(host) {
                format!("`smtw init --host {}` replaces them.", host.name())
            } else {
                "Remove its entries from that file.".into()
            };
            self.problems
                .push(format!("{name} runs the Python tool's hooks, and only one supervisor may run. {remedy}"));
        }
        if !name.ends_with(".toml")
            && (text.contains("smtw") || text.contains(settings::PLUGIN_ID))
            && let Some(why) = settings::why_dropped(host, text)
        {
            self.problems.push(format!("{} ignores the hooks in {name}, because {why}. Mend that.", host.title()));
        }
        let before = self.hooks.len();
        self.hooks.extend(entries.into_iter().filter(Entry::is_ours).map(|entry| (name.clone(), entry)));
        let is_found_from_below =
            !is_in_project || name == settings::LOCAL_FILE || matches!(host, Host::CodexCli | Host::Antigravity);
        self.loads_in_subfolders |= self.hooks.len() > before && is_found_from_below;
    }

    fn check_entries(&mut self, host: Host) {
        let mend = format!("Run `smtw init --host {}`.", host.name());
        let mut missing = Vec::new();
        for (event, wanted) in settings::wanted(host, "smtw", false) {
            let flaws: Vec<_> = self
                .hooks
                .iter()
                .filter(|(_, entry)| entry.event == event)
                .map(|(file, entry)| {
                    Some(format!(
                        "The {event} hook in {file} {}. {mend}",
                        flaw(host, entry, wanted["matcher"].as_str())?
                    ))
                })
                .collect();
            if flaws.is_empty() {
                missing.push(event);
            } else if flaws.iter().all(Option::is_some) {
                self.problems.extend(flaws.into_iter().flatten());
            }
        }
        if !missing.is_empty() {
            self.problems.push(format!("No hook of ours is registered for {}. {mend}", missing.join(", ")));
        }
    }
}

/// How an edit by hand has kept a hook from doing its job.
fn flaw(host: Host, entry: &Entry, our_matcher: Option<&str>) -> Option<&'static str> {
    let matcher = entry.matcher.as_deref();
    let least_timeout = if host == Host::GeminiCli { 1000.0 } else { 1.0 };
    if matcher != our_matcher && !matches!(matcher, None | Some("" | "*" | ".*")) {
        Some("has a matcher that is not ours, so it can miss events")
    } else if entry.handler["async"] == true {
        Some("is `async`, so its answer comes too late")
    } else if entry.handler["timeout"].as_f64().is_some_and(|timeout| timeout < least_timeout) {
        Some("has a timeout of under a second")
    } else {
        None
    }
}

fn last_claude_session(root: &Path, layers: &[Layer]) -> Option<Micros> {
    let name = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let transcripts = std::fs::read_dir(settings::user_folder(Host::ClaudeCode)?.join("projects").join(name)).ok()?;
    let transcripts = transcripts.flatten().filter(|file| file.path().extension().is_some_and(|kind| kind == "jsonl"));
    let began = transcripts
        .filter_map(|file| file.metadata().and_then(|file| file.created().or(file.modified())).ok())
        .max()?;
    let edited = layers.iter().filter_map(|layer| layer.path.metadata().ok()?.modified().ok()).max()?;
    (began > edited).then(|| clock::micros(began))
}

fn overlay(below: Value, above: &Value) -> Value {
    match (below, above) {
        (Value::Object(mut below), Value::Object(above)) => {
            for (key, value) in above {
                let slot = below.entry(key).or_insert(Value::Null);
                *slot = overlay(slot.take(), value);
            }
            Value::Object(below)
        }
        (Value::Array(below), Value::Array(above)) => below.into_iter().chain(above.iter().cloned()).collect(),
        (below, Value::Null) => below,
        (_, above) => above.clone(),
    }
}

fn read_json(path: &Path) -> Value {
    files::read_text(path).ok().and_then(|text| settings::parse(&text).ok()).unwrap_or_default()
}
