//! Finding the hooks of any tool, in the places where a host looks for them.

use crate::environment::Environment;
use crate::hook_file::{self, Entry, Layout};
use crate::host::{Host, Payload};
use crate::json::{any_text, text};
use crate::settings;
use regex_lite::Regex;
use serde_json::{Value, json};
use smtw_base::files;
use std::path::{Path, PathBuf};

/// A hook as it is registered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handler {
    /// The host's name for it.
    pub event: String,
    pub matcher: Option<String>,
    /// Its command, prompt or address.
    pub line: String,
    /// What some hosts call it instead.
    pub name: Option<String>,
    pub kind: HandlerKind,
    /// The host also holds the call against a rule, which we do not read.
    pub is_conditional: bool,
    pub env: Vec<(&'static str, PathBuf)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HandlerKind {
    #[default]
    Command,
    /// A model answers it.
    Prompt,
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Registry {
    pub handlers: Vec<Handler>,
    /// Why the host will run none of some file's hooks.
    pub dropped: Vec<String>,
}

impl Registry {
    /// Those of a home, a project, the plugins that are installed there, and some more plugins.
    pub fn find(host: Host, home: &Path, project: &Path, plugins: &[PathBuf]) -> Self {
        let env = Environment { home: Some(home.into()), ..Environment::default() };
        let variables: Vec<_> = host.profile().project_variables.iter().map(|&name| (name, project.into())).collect();
        let in_project = settings::project_files(host).chain(host.profile().files.borrowed.iter().copied());
        let own = settings::user_files(host, &env).into_iter().chain(in_project.map(|file| project.join(file)));
        let (mut found, mut layers) = (Self::default(), Vec::new());
        for file in own.flat_map(with_neighbours) {
            let Ok(text) = files::read_text(&file) else { continue };
            let layer = settings::parse(&file, &text);
            let dropped = settings::why_dropped(host, &file, &text).filter(|_| text.contains("\"hooks\""));
            let name = file.strip_prefix(project).unwrap_or(&file).display();
            found.dropped.extend(dropped.or(host.why_off(&layer)).map(|why| format!("{name}: {why}")));
            found.add(settings::entries(host, &text, &layer), &variables);
            layers.push(layer);
        }
        for root in plugins.iter().chain(&host.installed_plugins(&env, &layers)) {
            found.add(in_plugin(root), &[&variables[..], &[("CLAUDE_PLUGIN_ROOT", root.clone())]].concat());
        }
        found
    }

    pub fn of_plugin(root: &Path) -> Self {
        let mut found = Self::default();
        found.add(in_plugin(root), &[]);
        found
    }

    fn add(&mut self, entries: Vec<Entry>, env: &[(&'static str, PathBuf)]) {
        for entry in entries {
            let kind = match text(&entry.handler, "type") {
                None | Some("command") => HandlerKind::Command,
                Some("prompt" | "agent") => HandlerKind::Prompt,
                Some(_) => HandlerKind::Other,
            };
            let handler = Handler {
                line: any_text(&entry.handler, &["prompt", "url", "tool"]).map_or_else(|| entry.command(), Into::into),
                name: any_text(&entry.handler, &["name", "statusMessage"]).map(Into::into),
                kind,
                is_conditional: entry.handler.get("if").is_some(),
                event: entry.event,
                matcher: entry.matcher,
                env: env.into(),
            };
            if !handler.line.is_empty() && !self.handlers.contains(&handler) {
                self.handlers.push(handler);
            }
        }
    }

    /// Those that the host would run, each once.
    pub fn for_event(&self, payload: &Payload) -> Vec<&Handler> {
        let subject = ["tool_name", "source", "trigger", "reason"].into_iter().find_map(|key| payload[key].as_str());
        let subject = subject.or(payload["agent_type"].as_str().filter(|_| payload.name.starts_with("Subagent")));
        let mut found: Vec<&Handler> = Vec::new();
        for handler in &self.handlers {
            let applies = handler.event == payload.name && subject.is_none_or(|subject| handler.selects(subject));
            if applies && !found.iter().any(|other| (&other.line, &other.env) == (&handler.line, &handler.env)) {
                found.push(handler);
            }
        }
        found
    }
}

impl Handler {
    /// Whether a host may call it this: by its name, or by its line with variables filled in and quotes left out.
    pub fn is_called(&self, words: &str) -> bool {
        let bare = |text: &str| text.replace(['"', '\''], "");
        let line = bare(&self.line);
        let parts = line.split("${").enumerate();
        let fixed = parts.map(|(at, part)| part.split_once('}').filter(|_| at > 0).map_or(part, |(_, rest)| rest));
        let pattern = format!("(?s)^{}$", fixed.map(regex_lite::escape).collect::<Vec<_>>().join(".*"));
        self.name.as_deref() == Some(words) || Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(&bare(words)))
    }

    /// Whether its matcher takes this tool, source or agent. A pattern that only JavaScript can read takes any.
    pub fn selects(&self, subject: &str) -> bool {
        let Some(matcher) = self.matcher.as_deref() else { return true };
        let subjects = if subject == "apply_patch" { vec![subject, "Edit", "Write"] } else { vec![subject] };
        if matcher.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '|') {
            return matcher.is_empty() || matcher.split('|').any(|name| subjects.contains(&name));
        }
        Regex::new(matcher).ok().is_none_or(|pattern| subjects.iter().any(|subject| pattern.is_match(subject)))
    }
}

/// Where our file has our own name, the host reads the whole folder.
fn with_neighbours(file: PathBuf) -> Vec<PathBuf> {
    let Some(folder) = file.parent().filter(|_| file.file_stem().is_some_and(|stem| stem == "smtw")) else {
        return vec![file];
    };
    let mut found: Vec<_> = files::names_in(folder).iter().map(|name| folder.join(name)).collect();
    found.retain(|other| other.extension() == file.extension());
    found.sort();
    found
}

/// The manifest's `hooks` adds to the usual file: a path, the hooks themselves, or a list of either.
fn in_plugin(root: &Path) -> Vec<Entry> {
    let manifest = hook_file::read(&root.join(".claude-plugin/plugin.json"));
    let declared = manifest["hooks"].as_array().map_or(std::slice::from_ref(&manifest["hooks"]), Vec::as_slice);
    let settings = |source: &Value| match source.as_str() {
        Some(file) => hook_file::read(&root.join(file)),
        None if source["hooks"].is_object() => source.clone(),
        None => json!({"hooks": source}),
    };
    let usual = Value::from("hooks/hooks.json");
    [&usual]
        .into_iter()
        .chain(declared)
        .flat_map(|source| hook_file::entries(Layout::HOOKS, &settings(source)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::claude;

    #[test]
    fn a_matcher_selects_tools() {
        for (matcher, tool, selected) in [
            ("Edit|Write", "Write", true),
            ("Edit", "NotebookEdit", false),
            ("Edit|Write", "apply_patch", true),
            ("mcp__.*", "Bash", false),
            ("*", "Bash", true),
            ("", "Bash", true),
        ] {
            let handler = Handler { matcher: Some(matcher.into()), ..Handler::default() };
            assert_eq!(handler.selects(tool), selected, "{matcher} {tool}");
        }
    }

    #[test]
    fn a_hook_is_known_by_its_line_as_the_host_fills_it_in() {
        let handler =
            Handler { line: "sh \"${ROOT}/a.sh\" 'b c'".into(), name: Some("n".into()), ..Handler::default() };
        let known = ["sh /p/a.sh b c", "n", "sh /p/b.sh b c", "sh /p/a.sh"].map(|words| handler.is_called(words));
        assert_eq!(known, [true, true, false, false]);
    }

    #[test]
    fn hooks_are_found_in_settings_manifests_and_installed_plugins() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        let stop = |line: &str| json!({"Stop": [{"hooks": [{"type": "command", "command": line}]}]});
        let installed = json!({"on@m": [{"installPath": at("on")}], "off@m": [{"installPath": at("off")}]});
        for (path, content) in [
            ("home/.claude/settings.json", json!({"hooks": stop("user"), "enabledPlugins": {"off@m": true}})),
            ("home/.claude/plugins/installed_plugins.json", json!({"plugins": installed})),
            ("project/.claude/settings.json", json!({"enabledPlugins": {"on@m": true, "off@m": false}})),
            ("project/.claude/settings.local.json", json!({"hooks": stop("local"), "permissions": []})),
            ("given/hooks/hooks.json", json!({"hooks": stop("usual")})),
            ("given/more.json", json!({"hooks": stop("named")})),
            ("given/.claude-plugin/plugin.json", json!({"hooks": ["./more.json", stop("inline")]})),
            ("on/hooks/hooks.json", json!({"hooks": stop("installed")})),
            ("off/hooks/hooks.json", json!({"hooks": stop("disabled")})),
        ] {
            files::write_project_file(&at(path), content.to_string().as_bytes()).unwrap();
        }
        let found = Registry::find(claude::HOST, &at("home"), &at("project"), &[at("given")]);
        let lines: Vec<_> = found.handlers.iter().map(|handler| &handler.line).collect();
        assert_eq!(lines, ["user", "local", "usual", "named", "inline", "installed"]);
        assert!(matches!(&found.dropped[..], [why] if why.ends_with("`permissions` is not an object")), "{found:?}");
    }
}
