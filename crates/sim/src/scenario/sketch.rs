//! A first scenario for a Claude Code plugin, from its hooks, commands, skills and agents.

use super::SCHEMA_VERSION;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use smtw_base::files;
use smtw_base::text::one_line;
use smtw_hosts::foreign::{Handler, Registry};
use smtw_hosts::hook_file;
use smtw_syntax::formats::yaml;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// A harmless call of each tool that hooks are usually written for.
const CALLS: [(&str, &str); 4] = [
    ("Read", r#"{ tool = "Read", input = { file_path = "{{project}}/README.md" } }"#),
    ("Write", r#"{ write = "notes.md", content = "Notes.\n" }"#),
    ("Edit", r#"{ edit = "README.md", old = "A sample", new = "An example" }"#),
    ("Bash", r#"{ shell = "git status" }"#),
];
const FAILING_CALL: &str = r#"{ shell = "git show no-such-commit" }"#;
/// A hook may well send this back, and must give way in the end.
const LAST_WORDS: &str = r#"{ say = "Done.", again = true }"#;

/// A session for each would be slow, and one for all might time out.
const PARTS_IN_A_SESSION: usize = 10;

/// A command, a skill or an agent.
struct Part {
    name: String,
    /// From the plugin's folder.
    file: String,
    header: Value,
}

/// The text of a scenario that is to be saved in `folder`.
pub fn sketch(plugin: &Path, folder: &Path) -> Result<String> {
    ensure!(plugin.is_dir(), "there is no folder {}", plugin.display());
    let plugin = dunce::canonicalize(plugin)?;
    let manifest = hook_file::read(&plugin.join(".claude-plugin/plugin.json"));
    let name = manifest["name"].as_str().or(plugin.file_name().and_then(|name| name.to_str())).unwrap_or("plugin");
    let hooks = Registry::of_plugin(&plugin).handlers;
    let [commands, skills, agents] = ["commands", "skills", "agents"].map(|kind| parts(&plugin, &manifest, name, kind));
    // Hooks that cannot be read are for the first run to report.
    let has_hooks = !hooks.is_empty() || plugin.join("hooks/hooks.json").exists() || !manifest["hooks"].is_null();
    ensure!(
        has_hooks || [&commands, &skills, &agents].iter().any(|parts| !parts.is_empty()),
        "{} has no hooks, commands, skills or agents; give the plugin's own folder, not a marketplace's",
        plugin.display()
    );

    let path = pathdiff::diff_paths(&plugin, files::resolve(&std::path::absolute(folder)?)).unwrap_or(plugin.clone());
    let path = path.to_str().context("the plugin's path is not text")?.replace(std::path::MAIN_SEPARATOR, "/");
    let text = format!(
        "# Shows that each hook runs and each command loads. Add signals for what they should do.\n\
         schema_version = {SCHEMA_VERSION}\ntitle = {}\nplugins = [{}]\nallow = [\"git status\", \"git show\"]\n\
         only = {{ hosts = [\"claude_code\"], because = \"it is a Claude Code plugin\" }}\nalways_scripted = true\n\n\
         [fixture.files]\n\"README.md\" = \"A sample project.\\n\"\n",
        quoted(&format!("the plugin {name} works")),
        quoted(if path.is_empty() { "." } else { &path }),
    );
    let mut sketch = Sketch { text, names: Vec::new() };
    if has_hooks {
        sketch.add_hooks(&hooks, &agents);
    }
    let (hidden, skills): (Vec<_>, Vec<_>) =
        skills.into_iter().partition(|skill| commands.iter().any(|command| command.name == skill.name));
    for Part { name, file, .. } in hidden {
        let how = format!("a command has the same name, and the host loads it in place of {file}");
        sketch.signal(&format!("the skill {name} is reached"), &[("kind", "manual"), ("how", &how)], None);
    }
    let callable: Vec<_> = commands.into_iter().chain(skills).collect();
    callable.chunks(PARTS_IN_A_SESSION).for_each(|parts| sketch.add_commands(parts));
    agents.chunks(PARTS_IN_A_SESSION).for_each(|agents| sketch.add_agents(agents));
    Ok(sketch.text)
}

struct Sketch {
    text: String,
    names: Vec<String>,
}

impl Sketch {
    /// Sessions and signals must each have a name of their own.
    fn unique(&mut self, name: &str) -> String {
        let earlier = self.names.iter().filter(|other| *other == name).count();
        self.names.push(name.into());
        quoted(&if earlier == 0 { name.into() } else { format!("{name} ({})", earlier + 1) })
    }

    fn session(&mut self, name: &str, keys: &str, prompt: &str, turns: &[String]) -> String {
        let name = self.unique(name);
        let turns: String = turns.iter().map(|turn| format!("  {turn},\n")).collect();
        self.text += &format!("\n[[session]]\nname = {name}\n{keys}prompt = {}\nturns = [\n{turns}]\n", quoted(prompt));
        name
    }

    fn signal(&mut self, name: &str, keys: &[(&str, &str)], session: Option<&str>) {
        let name = self.unique(name);
        self.text += &format!("\n[[signal]]\nname = {name}\n");
        self.text.extend(keys.iter().map(|(key, value)| format!("{key} = {}\n", quoted(value))));
        self.text.extend(session.map(|name| format!("session = {name}\n")));
    }

    fn add_hooks(&mut self, hooks: &[Handler], agents: &[Part]) {
        let at = |events: &'static [&str]| hooks.iter().filter(move |hook| events.contains(&hook.event.as_str()));
        let wants = |events, subject: &str| at(events).any(|hook| hook.selects(subject));
        let kinds = || ["general-purpose"].into_iter().chain(agents.iter().map(|agent| agent.name.as_str()));
        let mut turns: Vec<String> = CALLS.iter().map(|(_, turn)| (*turn).into()).collect();
        turns.extend(wants(&["PostToolUseFailure"], "Bash").then(|| FAILING_CALL.into()));
        let mut needed: Vec<_> =
            at(&["SubagentStart", "SubagentStop"]).filter_map(|hook| kinds().find(|kind| hook.selects(kind))).collect();
        needed.dedup();
        turns.extend(needed.iter().map(|kind| delegation(kind)));
        turns.push(LAST_WORDS.into());
        let only_at = |source| at(&["SessionStart"]).any(|hook| hook.selects(source) && !hook.selects("startup"));
        if wants(&["PreCompact", "PostCompact"], "manual") || only_at("compact") {
            turns.push("{ compact = true }".into());
        }
        let first = self.session("hooks", "", "Tidy the README.", &turns);
        if only_at("resume") {
            self.session("resumed", &format!("resume = {first}\n"), "Go on.", &[LAST_WORDS.into()]);
        }
        for hook in hooks {
            // Lines tend to begin alike.
            let end = &hook.line[hook.line.ceil_char_boundary(hook.line.len().saturating_sub(80))..];
            let name = format!("{} runs {}", hook.event, one_line(end, 160));
            match event_of(hook, kinds()) {
                Some(event) => {
                    self.signal(&name, &[("kind", "hook"), ("event", event), ("handler", &hook.line)], None);
                    self.text += if event == "after_tool" { "unless_denied = true\n" } else { "" };
                }
                None => {
                    let when = hook.matcher.as_ref().map(|matcher| format!(" for {matcher}")).unwrap_or_default();
                    let how = format!("no sample turn is sure to set off this {} hook{when}; add one", hook.event);
                    self.signal(&name, &[("kind", "manual"), ("how", &how)], None);
                }
            }
        }
        if hooks.is_empty() {
            self.signal("its hooks load", &[("kind", "hook"), ("event", "session_start")], None);
        }
    }

    fn add_commands(&mut self, parts: &[Part]) {
        let mut turns = vec![LAST_WORDS.into()];
        for Part { name, header, .. } in parts {
            // The first is not for the person, and the second is answered by a subagent.
            if header["user-invocable"] == false || header["context"] == "fork" {
                turns.push("{ prompt = \"Use the skill.\" }".into());
                turns.push(format!("{{ tool = \"Skill\", input = {{ skill = {} }} }}", quoted(name)));
            } else {
                let arguments = if header["argument-hint"].is_null() { "" } else { " README.md" };
                turns.push(format!("{{ prompt = {} }}", quoted(&format!("/{name}{arguments}"))));
            }
            turns.push(LAST_WORDS.into());
        }
        let session = self.session("commands", "", "Hello.", &turns);
        parts.iter().for_each(|part| self.expanded(part, &session));
    }

    fn add_agents(&mut self, agents: &[Part]) {
        let turns: Vec<_> = agents.iter().map(|agent| delegation(&agent.name)).chain([LAST_WORDS.into()]).collect();
        let session = self.session("agents", "", "Ask each agent.", &turns);
        agents.iter().for_each(|agent| self.expanded(agent, &session));
    }

    fn expanded(&mut self, part: &Part, session: &str) {
        let file = format!("{{{{plugin}}}}/{}", part.file);
        self.signal(&format!("{} loads", part.name), &[("kind", "expanded"), ("file", &file)], Some(session));
    }
}

fn delegation(agent: &str) -> String {
    format!("{{ agent = {}, prompt = \"Look at the README.\", turns = [{LAST_WORDS}] }}", quoted(agent))
}

/// The event at which the sample turns set a hook off, if they do.
fn event_of<'a>(hook: &Handler, mut agents: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let any = |subjects: &[&str]| subjects.iter().any(|subject| hook.selects(subject));
    let tools = CALLS.map(|(tool, _)| tool);
    let (event, is_set_off) = match hook.event.as_str() {
        "SessionStart" => ("session_start", any(&["startup", "resume", "compact"])),
        "UserPromptSubmit" => ("prompt", true),
        "PreToolUse" => ("before_tool", any(&tools)),
        "PostToolUse" => ("after_tool", any(&tools)),
        "PostToolUseFailure" => ("after_tool", any(&["Bash"])),
        "Stop" => ("stop", true),
        "SubagentStart" => ("subagent_start", agents.any(|agent| hook.selects(agent))),
        "SubagentStop" => ("subagent_stop", agents.any(|agent| hook.selects(agent))),
        "PreCompact" => ("before_compact", any(&["manual"])),
        "PostCompact" => ("after_compact", any(&["manual"])),
        "SessionEnd" => ("session_end", any(&["other"])),
        _ => return None,
    };
    (is_set_off && !hook.is_conditional).then_some(event)
}

/// Those in the usual folder, or where the manifest says.
fn parts(plugin: &Path, manifest: &Value, prefix: &str, kind: &str) -> Vec<Part> {
    let declared = manifest[kind].as_array().map_or(std::slice::from_ref(&manifest[kind]), Vec::as_slice);
    let mut places: Vec<PathBuf> = declared.iter().filter_map(|path| Some(plugin.join(path.as_str()?))).collect();
    // Only for skills does the manifest add to the usual folder.
    places.extend((places.is_empty() || kind == "skills").then(|| plugin.join(kind)));
    let mut found = Vec::<Part>::new();
    for place in places.iter().map(|place| files::normalize(place)) {
        let depth = if kind == "skills" { 2 } else { usize::MAX };
        for entry in WalkDir::new(&place).max_depth(depth).follow_links(true).sort_by_file_name().into_iter().flatten()
        {
            let part = read_part(plugin, &place, entry.path(), prefix, kind);
            found.extend(part.filter(|part| !found.iter().any(|other| other.name == part.name)));
        }
    }
    found
}

fn read_part(plugin: &Path, place: &Path, file: &Path, prefix: &str, kind: &str) -> Option<Part> {
    let is_one = if kind == "skills" { file.ends_with("SKILL.md") } else { file.extension()? == "md" };
    let text = files::read_text(file).ok().filter(|_| is_one)?.replace("\r\n", "\n");
    let header =
        text.strip_prefix("---\n").and_then(|rest| yaml::read(rest.split_once("\n---")?.0)).unwrap_or_default();
    let joined =
        |path: &Path, with: &str| path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(with);
    let inside = file.strip_prefix(place).ok().filter(|inside| !inside.as_os_str().is_empty());
    let inside = inside.unwrap_or(file.file_name()?.as_ref()).with_extension("");
    let own = match (kind, header["name"].as_str()) {
        ("skills", Some(name)) => name.into(),
        ("skills", None) => file.parent()?.file_name()?.to_string_lossy().into_owned(),
        ("agents", Some(name)) => joined(&inside.with_file_name(name), ":"),
        _ => joined(&inside, ":"),
    };
    let name = if own.starts_with(&format!("{prefix}:")) { own } else { format!("{prefix}:{own}") };
    Some(Part { name, file: joined(file.strip_prefix(plugin).ok()?, "/"), header })
}

fn quoted(text: &str) -> String {
    // A JSON string is a TOML string too, and stays on one line.
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}
