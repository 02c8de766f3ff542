//! Claude Code's plugin of our name, which before 3.0 was the Python tool.

use super::{Survey, read_json, version};
use crate::Host;
use crate::settings::{self, Entry, PLUGIN_ID};
use serde_json::Value;
use smtw_base::files;
use std::path::Path;

/// The Python tool's first name.
const OLDEST_ID: &str = "fable-lite@fable-lite";

pub fn survey(root: &Path, merged_settings: &Value, survey: &mut Survey) {
    let record = settings::user_folder(Host::ClaudeCode).map(|folder| folder.join("plugins/installed_plugins.json"));
    let installed = record.map(|record| read_json(&record)).unwrap_or_default();
    let enabled = merged_settings["enabledPlugins"].as_object().into_iter().flatten().filter(|(_, on)| **on == true);
    let name = PLUGIN_ID.split_inclusive('@').next().unwrap_or_default();
    for id in enabled.map(|(id, _)| id).filter(|id| id.starts_with(name) || *id == OLDEST_ID) {
        let copies = &installed["plugins"][id];
        let is_here =
            |copy: &&Value| copy["projectPath"].as_str().is_none_or(|path| files::resolve(path.as_ref()) == root);
        let copies = copies.as_array().map_or(std::slice::from_ref(copies), Vec::as_slice);
        let copy =
            copies.iter().filter(is_here).max_by_key(|copy| copy["projectPath"].is_string()).unwrap_or(&Value::Null);
        let number = copy["version"].as_str().and_then(version::find);
        if id == OLDEST_ID || number.is_some_and(|number| number[0] < 3) {
            survey.problems.push(format!(
                "The plugin {id} is the Python tool, and only one supervisor may run. Run `claude plugin uninstall {id}`."
            ));
        } else if let Some(folder) = copy["installPath"].as_str() {
            let hooks = settings::entries(Host::ClaudeCode, &read_json(&Path::new(folder).join("hooks/hooks.json")));
            survey.hooks.extend(hooks.into_iter().filter(Entry::is_ours).map(|entry| ("the plugin".into(), entry)));
            survey.loads_in_subfolders |= copy["scope"] != "project";
        } else {
            survey.warnings.push(format!(
                "The plugin {id} is enabled but not installed here. Before 3.0 it is the Python tool: anyone who has \
                 that must run `claude plugin update {id}`, or uninstall it."
            ));
        }
    }
}
