//! The Claude Code plugin. `plugin/` in the repository is a copy of what this makes.

mod commands;

use crate::adapters::claude::HOST;
use crate::host::Wanted;
use crate::launch::{Launcher, Program};
use crate::skills::{SKILLS, with_front_matter};
use commands::{COMMANDS, Command};
use serde_json::{Map, Value, json};

const NAME: &str = "show-me-the-work";
const DESCRIPTION: &str = "Sends back a \"done\" that no passing run backs, and denies commands that destroy someone \
                           else's work. Needs the smtw program on PATH.";

/// Each file's path within the plugin's folder, and its text.
pub fn plugin_files() -> Vec<(String, String)> {
    let manifest = json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": DESCRIPTION,
        "author": {"name": "The smtw project"},
        "license": env!("CARGO_PKG_LICENSE"),
    });
    let wanted = match HOST.wanted(&Launcher::new(Program::OnPath, HOST.name(), Some("--plugin"))) {
        Wanted::Entries(entries) => entries,
        Wanted::Script(_) => Vec::new(),
    };
    let hooks: Map<String, Value> = wanted.into_iter().map(|(event, item)| (event.into(), json!([item]))).collect();
    let mut files = vec![
        (".claude-plugin/plugin.json".into(), format!("{manifest:#}\n")),
        ("hooks/hooks.json".into(), format!("{:#}\n", json!({"hooks": hooks}))),
    ];
    files.extend(COMMANDS.iter().map(|command| (format!("commands/{}.md", command.name), command_file(command))));
    files.extend(
        SKILLS
            .iter()
            .map(|skill| (format!("skills/smtw-{}/SKILL.md", skill.name), skill.as_skill_file(HOST.name(), None))),
    );
    files
}

fn command_file(command: &Command) -> String {
    let allowed = command.runs.map(|_| format!("Bash(smtw {}:*), Bash(true)", command.name)).unwrap_or_default();
    let fields = [
        ("description", command.description),
        ("argument-hint", command.arguments),
        ("allowed-tools", &allowed),
        // Whether a project is supervised is the person's choice.
        ("disable-model-invocation", if command.name == "init" { "true" } else { "" }),
    ];
    // The host drops the whole command if the line fails, and a "no" from smtw is a failure to it.
    let output = command.runs.map(|line| {
        format!("smtw printed: !`{line} 2>&1 || true`\n\nIf smtw was not found, say that smtw 3 must be installed.\n")
    });
    with_front_matter(None, &fields, &format!("{}{}\n", output.unwrap_or_default(), command.text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;
    use std::path::Path;

    /// `SMTW_UPDATE_PLUGIN=1 cargo test -p smtw-hosts plugin` writes the copy anew.
    #[test]
    fn the_committed_plugin_is_what_the_source_makes() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin");
        let made: BTreeMap<_, _> = plugin_files().into_iter().map(|(path, text)| (folder.join(path), text)).collect();
        if std::env::var_os("SMTW_UPDATE_PLUGIN").is_some() {
            made.iter().for_each(|(path, text)| smtw_base::files::write_project_file(path, text.as_bytes()).unwrap());
        }
        let files = walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap).filter(|file| file.path().is_file());
        let read = |path: &Path| std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let committed: BTreeMap<_, _> = files.map(|file| (file.path().to_owned(), read(file.path()))).collect();
        assert_eq!(committed, made, "run: SMTW_UPDATE_PLUGIN=1 cargo test -p smtw-hosts plugin");
    }

    #[test]
    fn the_marketplace_offers_the_plugin_under_its_id() {
        let market: Value = serde_json::from_str(include_str!("../../../../.claude-plugin/marketplace.json")).unwrap();
        assert_eq!(market["plugins"][0]["source"], "./plugin");
        assert_eq!(market["plugins"][0]["name"], NAME);
        assert_eq!(format!("{NAME}@{}", market["name"].as_str().unwrap()), crate::adapters::claude::PLUGIN_ID);
    }
}
