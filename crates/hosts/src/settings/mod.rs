//! Which files hosts read hooks from, and which changes to them take ours away.

#[cfg(test)]
mod tests;

use crate::environment::Environment;
use crate::hook_file::{self, Entry};
use crate::host::Host;
use crate::launch::Launcher;
use serde_json::{Value, json};
use smtw_base::files;
use smtw_project::find_root;
use std::path::{Path, PathBuf};

/// The first words of our commands that run no project code, and neither show nor change a project file's content.
const HARMLESS_COMMANDS: [&str; 10] = [
    "smtw status",
    "smtw why",
    "smtw contract",
    "smtw intent",
    "smtw goals plan",
    "smtw goals status",
    "smtw policy",
    "smtw owners",
    "smtw log",
    "smtw scorecard",
];

/// The host's rules that let an agent run those without asking. None, where a project's settings cannot hold any.
pub fn allow_rules(host: Host) -> Vec<String> {
    HARMLESS_COMMANDS.iter().filter_map(|words| host.allow_rule(words)).collect()
}

/// Every file in a project that can hold the host's hooks or switch them off, from the root.
pub fn project_files(host: Host) -> impl Iterator<Item = &'static str> {
    let files = &host.profile().files;
    files.switches.iter().copied().chain([files.project]).chain(files.local)
}

/// The same for all of the person's projects.
pub(crate) fn user_files(host: Host, env: &Environment) -> Vec<PathBuf> {
    let files = &host.profile().files;
    let names = files.switches.iter().filter_map(|file| file.rsplit('/').next()).chain([files.user]);
    host.user_folder(env).map(|folder| names.map(|name| folder.join(name)).collect()).unwrap_or_default()
}

/// Whether a host reads hooks from this file, in a project or a home folder, perhaps through a link.
pub fn is_settings_file(path: &Path) -> bool {
    identify(path).is_some()
}

/// The project or home folder for which a settings file speaks.
pub fn owner(path: &Path) -> Option<PathBuf> {
    identify(path).map(|(_, folder)| folder)
}

fn identify(path: &Path) -> Option<(Host, PathBuf)> {
    let is_settings = path.extension().is_some_and(|kind| kind == "json" || kind == "jsonc" || kind == "toml");
    if !is_settings && !path.ends_with("smtw.js") {
        return None;
    }
    let in_projects = || Host::ALL.into_iter().flat_map(|host| project_files(host).map(move |file| (host, file)));
    if let Some((host, file)) = in_projects().find(|(_, file)| path.ends_with(file)) {
        return Some((host, path.ancestors().nth(file.split('/').count())?.into()));
    }
    let env = Environment::current();
    let real = files::resolve(path);
    let is_it = |file: &Path| file == path || file.exists() && files::resolve(file) == real;
    let mut roots: Vec<_> = [Some(path), env.folder.as_deref()].into_iter().flatten().filter_map(find_root).collect();
    roots.dedup();
    let linked = |root: PathBuf| in_projects().find(|(_, file)| is_it(&root.join(file))).map(|(host, _)| (host, root));
    roots.into_iter().find_map(linked).or_else(|| {
        let host = Host::ALL.into_iter().find(|&host| user_files(host, &env).iter().any(|file| is_it(file)))?;
        Some((host, env.home.clone()?))
    })
}

/// The settings in a file of either format. `null` if they cannot be parsed.
pub(crate) fn parse(path: &Path, text: &str) -> Value {
    let is_toml = path.extension().is_some_and(|kind| kind == "toml");
    if is_toml { toml::from_str(text).ok() } else { hook_file::parse(text).ok() }.unwrap_or_default()
}

pub(crate) fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|kind| kind == "js")
}

/// Each hook in a file. A script of ours has one for each event, as the line that starts the same program.
pub(crate) fn entries(host: Host, text: &str, settings: &Value) -> Vec<Entry> {
    let Some(launcher) = Launcher::of_script(text) else {
        return hook_file::entries(host.profile().files.layout, settings);
    };
    let handler = json!({"command": launcher.posix(false), "powershell": launcher.powershell(false)});
    let entry =
        |event: &&str| Entry { event: (*event).into(), matcher: None, position: (0, 0), handler: handler.clone() };
    host.profile().events.iter().map(entry).collect()
}

/// Why the host would ignore all the hooks in a file with this text.
pub(crate) fn why_dropped(host: Host, path: &Path, text: &str) -> Option<String> {
    if path.extension().is_some_and(|kind| kind == "toml" || kind == "js") {
        return None;
    }
    match hook_file::parse(text) {
        Ok(Value::Null) => None,
        Ok(settings) => host.why_dropped(text, &settings),
        Err(error) => Some(format!("it is not valid JSON ({error})")),
    }
}

/// Whether going from `old` to `new` text of a settings file removes, alters or switches off our hooks.
pub fn disturbs_our_hooks(path: &Path, old: &str, new: &str) -> bool {
    let Some((host, _)) = identify(path) else { return false };
    if is_script(path) {
        return Launcher::of_script(old).is_some() && !old.lines().eq(new.lines());
    }
    let layout = host.profile().files.layout;
    let [before, after] = [old, new].map(|text| parse(path, text));
    let [ours_before, ours_after] = [&before, &after].map(|settings| {
        let ours = hook_file::entries(layout, settings).into_iter().filter(Entry::is_ours);
        let placed = |entry: Entry| if layout.keeps_places { entry } else { Entry { position: (0, 0), ..entry } };
        ours.map(placed).collect::<Vec<_>>()
    });
    let switches_us_on = !ours_before.is_empty() || host.enables_our_plugin(&before);

    ours_before.iter().any(|entry| !ours_after.contains(entry))
        || host.withdraws_hooks(&before, &after)
        || host.why_off(&before).is_none() && host.why_off(&after).is_some()
        || switches_us_on && why_dropped(host, path, old).is_none() && why_dropped(host, path, new).is_some()
}
