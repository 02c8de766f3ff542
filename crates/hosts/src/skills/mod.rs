//! Our skills, written once, and the forms of them that several hosts take.

use serde_json::json;

/// In every file that `smtw init` writes. One without it is the person's.
pub const MARK: &str = "Written by smtw init. Delete this line to keep your own edits.";

pub struct Skill {
    pub name: &'static str,
    title: &'static str,
    /// Tells the model when to use it.
    pub description: &'static str,
    /// `$HOST` stands for the host's name.
    text: &'static str,
}

pub const SKILLS: [Skill; 2] = [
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

    fn folder(&self) -> String {
        format!(".agents/skills/smtw-{}", self.name)
    }

    /// As a slash command that takes the rest of the line.
    pub fn as_prompt(&self, host: &str) -> String {
        format!("{}\n{{{{args}}}}\n", self.text_for(host))
    }

    pub fn as_skill_file(&self, host: &str, comment: Option<&str>) -> String {
        let fields = [("name", &*format!("smtw-{}", self.name)), ("description", self.description)];
        with_front_matter(comment, &fields, &format!("# {}\n\n{}", self.title, self.text_for(host)))
    }
}

/// In the folder that several hosts read, so the text cannot name one.
pub fn in_shared_folder() -> Vec<(String, String)> {
    let file = |skill: &Skill| (format!("{}/SKILL.md", skill.folder()), skill.as_skill_file("HOST", Some(MARK)));
    SKILLS.iter().map(file).collect()
}

/// What OpenAI's apps show of each skill in that folder.
pub fn openai_interfaces() -> Vec<(String, String)> {
    let file = |skill: &Skill| {
        let title = json!(skill.title);
        let prompt = json!(format!("Use $smtw-{} for this task.", skill.name));
        let fields = format!("  display_name: {title}\n  short_description: {title}\n  default_prompt: {prompt}\n");
        (format!("{}/agents/openai.yaml", skill.folder()), format!("# {MARK}\ninterface:\n{fields}"))
    };
    SKILLS.iter().map(file).collect()
}

/// A JSON string is a YAML string too.
pub fn with_front_matter(comment: Option<&str>, fields: &[(&str, &str)], body: &str) -> String {
    let comment = comment.map(|comment| format!("# {comment}\n"));
    let fields = fields.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| match *value {
        "true" => format!("{key}: true\n"),
        _ => format!("{key}: {}\n", json!(value)),
    });
    format!("---\n{}---\n\n{body}", comment.into_iter().chain(fields).collect::<String>())
}
