//! What a host would do with our hooks in one project, worked out from its files. It never starts the host.

mod version;

pub use version::installed_version;

use crate::environment::Environment;
use crate::hook_file::Entry;
use crate::host::{Host, Layer, Survey, Wanted};
use crate::json::list;
use crate::launch::{self, Launcher, Program};
use crate::settings;
use serde_json::Value;
use smtw_base::files;
use std::path::{Path, PathBuf};

/// Whether any host's settings, the project's or the person's, name our hooks or our plugin. It only reads those files.
pub fn is_registered(root: &Path) -> bool {
    let env = Environment::current();
    Host::ALL.into_iter().any(|host| {
        own_files(root, host, &env).into_iter().chain(host.policy_files(&env)).any(|path| {
            let Ok(text) = files::read_text(&path) else { return false };
            let parsed = settings::parse(&path, &text);
            host.enables_our_plugin(&parsed) || settings::entries(host, &text, &parsed).iter().any(Entry::is_ours)
        })
    })
}

/// In rising order of precedence.
fn own_files(root: &Path, host: Host, env: &Environment) -> Vec<PathBuf> {
    let in_project = settings::project_files(host).map(|file| root.join(file));
    settings::user_files(host, env).into_iter().chain(in_project).collect()
}

impl Survey {
    pub fn of(root: &Path, host: Host) -> Self {
        let mut survey = Self::of_own_files(root, host);
        if survey.hooks.is_empty() {
            survey.borrow_hooks(host);
        }
        if let Some(why) = host.why_off(&survey.merged) {
            let layer = survey.layers.iter().rfind(|layer| host.why_off(&layer.settings).is_some());
            let file = layer.map_or("the settings", |layer| &layer.name);
            let is_policy = layer.is_some_and(|layer| layer.is_policy);
            let remedy = if is_policy { "Your organisation set that: ask it." } else { "Remove that setting." };
            survey.problems.push(format!("Hooks are off, because {why} in {file}. {remedy}"));
        }
        let problems = std::mem::take(&mut survey.problems);
        host.inspect(&mut survey);
        survey.problems.splice(0..0, problems);
        if survey.hooks.is_empty() {
            survey.trust_steps.clear();
        } else if survey.borrowed_from.is_none() {
            survey.check_entries(host);
            survey.check_allow_rules(host);
        }
        survey
    }

    fn of_own_files(root: &Path, host: Host) -> Self {
        let mut survey = Self { root: root.into(), env: Environment::current(), ..Self::default() };
        let own = own_files(root, host, &survey.env).into_iter().map(|path| (path, false));
        for (path, is_policy) in own.chain(host.policy_files(&survey.env).into_iter().map(|path| (path, true))) {
            if let Some(layer) = survey.read_layer(host, path, is_policy) {
                survey.take_hooks(host, &layer);
                survey.merged = overlay(survey.merged.take(), &layer.settings);
                survey.layers.push(layer);
            }
        }
        survey.is_in_use = !survey.hooks.is_empty() || !survey.problems.is_empty();
        survey
    }

    /// Those in the project that were registered for another host, and that this one runs too.
    fn borrow_hooks(&mut self, host: Host) {
        for lender in Host::ALL.into_iter().filter(|&lender| host.runs_hooks_of(lender)) {
            let mut hooks = Self::of_own_files(&self.root, lender).hooks;
            hooks.retain(|(file, _)| Path::new(file).is_relative());
            if self.hooks.is_empty() && !hooks.is_empty() {
                self.hooks = hooks;
                self.borrowed_from = Some(lender);
                self.loads_in_subfolders = host.profile().files.found_from_below;
            }
        }
    }

    fn read_layer(&mut self, host: Host, path: PathBuf, is_policy: bool) -> Option<Layer> {
        let bytes = std::fs::read(&path).ok()?;
        let name = path.strip_prefix(&self.root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let Some(text) = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
            self.problems.push(format!("{name} is not UTF-8, so {} cannot read it. Save it as UTF-8.", host.title()));
            return None;
        };
        Some(Layer { settings: settings::parse(&path, &text), name, path, text, is_policy })
    }

    fn take_hooks(&mut self, host: Host, layer: &Layer) {
        let Layer { name, path, text, .. } = layer;
        let files = &host.profile().files;
        let entries = settings::entries(host, text, &layer.settings);
        if entries.iter().any(Entry::is_python_tools) {
            let remedy = if name == files.project {
                format!("`smtw init --host {}` replaces them.", host.name())
            } else {
                "Remove its entries from that file.".into()
            };
            self.problems
                .push(format!("{name} runs the Python tool's hooks, and only one supervisor may run. {remedy}"));
        }
        if (text.contains("smtw") || text.contains("show-me-the-work"))
            && let Some(why) = settings::why_dropped(host, path, text)
        {
            self.problems.push(format!("{} ignores the hooks in {name}, because {why}. Fix that.", host.title()));
        }
        if let Some(Wanted::Script(wanted)) = Launcher::of_script(text).map(|launcher| host.wanted(&launcher))
            && !wanted.lines().eq(text.lines())
        {
            let init = self.init_command(host, name);
            self.warnings.push(format!("{name} was edited, or written by another release. Run `{init}`."));
        }
        let before = self.hooks.len();
        self.hooks.extend(entries.into_iter().filter(Entry::is_ours).map(|entry| (name.clone(), entry)));
        self.loads_in_subfolders |= self.hooks.len() > before && (files.found_from_below || name != files.project);
    }

    /// The command that writes this file of hooks anew.
    pub fn init_command(&self, host: Host, file: &str) -> String {
        let scope = if host.profile().files.local == Some(file) {
            " --scope local"
        } else if Path::new(file).is_absolute() {
            " --scope user"
        } else {
            ""
        };
        format!("smtw init --host {}{scope}", host.name())
    }

    fn check_entries(&mut self, host: Host) {
        let Wanted::Entries(wanted) = host.wanted(&Launcher::new(Program::OnPath, host.name(), None)) else { return };
        let mut missing = Vec::new();
        for (event, wanted) in wanted {
            let describe = |(file, entry): &(String, Entry)| {
                let flaw = flaw(host, entry, wanted["matcher"].as_str())?;
                Some(format!("The {event} hook in {file} {flaw}. Run `{}`.", self.init_command(host, file)))
            };
            let flaws: Vec<_> = self.hooks.iter().filter(|(_, entry)| entry.event == event).map(describe).collect();
            if flaws.is_empty() {
                missing.push(event);
            } else if flaws.iter().all(Option::is_some) {
                self.problems.extend(flaws.into_iter().flatten());
            }
        }
        if let Some((file, _)) = self.hooks.first().filter(|_| !missing.is_empty()) {
            let init = self.init_command(host, file);
            self.problems.push(format!("No hook of ours is registered for {}. Run `{init}`.", missing.join(", ")));
        }
        let is_old = |entry: &Entry| launch::needs_posix_shell(&entry.command()) && !entry.is_edited();
        if let Some((file, _)) = self.hooks.iter().find(|(_, entry)| is_old(entry)) {
            let init = self.init_command(host, file);
            self.warnings.push(format!("The hook lines in {file} are from 3.0, and fail on Windows. Run `{init}`."));
        }
    }

    fn check_allow_rules(&mut self, host: Host) {
        let allowed = list(&self.merged["permissions"]["allow"]);
        let has = |rule: &str| allowed.iter().any(|allowed| allowed == rule);
        let mut missing = settings::allow_rules(host);
        missing.retain(|rule| !has(rule) && !host.allow_rule("smtw").is_some_and(|all| has(&all)));
        if let Some((file, _)) = self.hooks.first().filter(|_| !missing.is_empty()) {
            self.warnings.push(format!(
                "An agent needs approval for smtw's own commands without these allow rules: {}. Run `{}`.",
                missing.join(", "),
                self.init_command(host, file)
            ));
        }
    }
}

/// How an edit by hand has kept a hook from doing its job.
fn flaw(host: Host, entry: &Entry, our_matcher: Option<&str>) -> Option<&'static str> {
    let matcher = entry.matcher.as_deref();
    let second = f64::from(host.profile().files.layout.units_per_second);
    let timeout = entry.handler["timeout"].as_f64().or(entry.handler["timeoutSec"].as_f64());
    if matcher != our_matcher && !matches!(matcher, None | Some("" | "*" | ".*")) {
        Some("has a matcher that is not ours, so it can miss events")
    } else if entry.handler["async"] == true {
        Some("is `async`, so its answer comes too late")
    } else if timeout.is_some_and(|timeout| timeout < second) {
        Some("has a timeout of under a second")
    } else {
        None
    }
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
