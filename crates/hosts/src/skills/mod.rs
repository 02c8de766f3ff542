//! Our skills and slash commands, written once and put into each host's own form.

mod commands;
mod plugin;

pub use plugin::plugin_files;

use super::Host;
use serde_json::json;

/// In every file that `smtw init` writes. One without it is the person's.
pub const MARK: &str = "Written by smtw init. Delete this line to keep your own edits.";

struct Skill {
    name: &'static str,
    title: &'static str,
    /// Tells the model when to use it.
    description: &'static str,
    /// `$HOST` stands for the host's name.
    text: &'static str,
}

const SKILLS: [Skill; 2] = [
    Skill {
        name: "loop",
        title: "Prove work with smtw",
        description: "Finish work under smtw: verify a change, or draft, build and settle acceptance criteria. Use it \
                      when smtw sends a stop back or denies a command, or when asked to plan or prove a feature.",
        text: include_str!("text/loop.md"),
    },
    Skill {
        name: "simulate",
        title: "Simulate hooks and skills",
        description: "Run smtw sim and triage its report. Use it when asked whether installed hooks, slash commands \
                      or skills really work in the agent CLI.",
        text: include_str!("text/simulate.md"),
    },
];

impl Skill {
    fn text_for(&self, host: &str) -> String {
        self.text.replace("\r\n", "\n").replace("$HOST", host)
    }

    fn as_skill_file(&self, host: &str, comment: Option<&str>) -> String {
        let fields = [("name", &*format!("smtw-{}", self.name)), ("description", self.description)];
        with_front_matter(comment, &fields, &format!("# {}\n\n{}", self.title, self.text_for(host)))
    }
}

/// The files that give a host our skills, from the project's root. Claude Code gets them from the plugin.
pub fn project_files(host: Host) -> Vec<(String, String)> {
    let files = |skill: &Skill| {
        let Skill { name, title, description, .. } = skill;
        let prompt = format!("{}\n{{{{args}}}}\n", skill.text_for(host.name()));
        match host {
            Host::ClaudeCode => vec![],
            // The two read one folder, and only Codex can be simulated.
            Host::CodexCli | Host::Antigravity => {
                let folder = format!(".agents/skills/smtw-{name}");
                let (title, default_prompt) = (json!(title), json!(format!("Use $smtw-{name} for this task.")));
                let interface = format!(
                    "# {MARK}\ninterface:\n  display_name: {title}\n  short_description: {title}\n  default_prompt: \
                     {default_prompt}\n"
                );
                vec![
                    (format!("{folder}/SKILL.md"), skill.as_skill_file(Host::CodexCli.name(), Some(MARK))),
                    (format!("{folder}/agents/openai.yaml"), interface),
                ]
            }
            Host::GeminiCli => {
                let [description, prompt] = [*description, &prompt].map(toml::Value::from);
                let text = format!("# {MARK}\ndescription = {description}\nprompt = {prompt}\n");
                vec![(format!(".gemini/commands/smtw/{name}.toml"), text)]
            }
            Host::QwenCode => {
                let text = with_front_matter(Some(MARK), &[("description", description)], &prompt);
                vec![(format!(".qwen/commands/smtw/{name}.md"), text)]
            }
        }
    };
    SKILLS.iter().flat_map(files).collect()
}

/// A JSON string is a YAML string too.
fn with_front_matter(comment: Option<&str>, fields: &[(&str, &str)], body: &str) -> String {
    let comment = comment.map(|comment| format!("# {comment}\n"));
    let fields = fields.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| match *value {
        "true" => format!("{key}: true\n"),
        _ => format!("{key}: {}\n", json!(value)),
    });
    format!("---\n{}---\n\n{body}", comment.into_iter().chain(fields).collect::<String>())
}
