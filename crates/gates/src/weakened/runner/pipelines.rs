//! CI settings: a step that ran tests, and is now narrowed, removed or allowed to fail.

use super::commands::{self, Check};
use super::{Effect, Limit, OldTests, line_of};
use crate::weakened::paths::file_name;
use crate::weakened::{Change, Finding, Kind, Present};
use serde_json::Value;

pub fn is_pipeline(path: &str) -> bool {
    let name = file_name(path).trim_start_matches('.');
    let homes = [
        ".github/workflows/",
        ".github/actions/",
        ".gitea/workflows/",
        ".forgejo/workflows/",
        ".circleci/",
        ".buildkite/",
        ".woodpecker/",
        ".gitlab/",
    ];
    let names =
        ["gitlab-ci", "azure-pipelines", "bitbucket-pipelines", "travis", "drone", "woodpecker", "cirrus", "appveyor"];
    (name.ends_with(".yml") || name.ends_with(".yaml"))
        && (homes.iter().any(|home| path.contains(home)) || names.iter().any(|start| name.starts_with(start)))
}

/// One command of a pipeline that checks something, or may.
struct Step<'a> {
    file: &'a str,
    folder: String,
    /// The setting that keeps it from running or failing.
    muted: Option<String>,
    check: Check,
}

impl Step<'_> {
    fn is_live(&self) -> bool {
        self.muted.is_none() && !self.check.is_masked
    }

    fn is(&self, other: &Self) -> bool {
        self.check.command == other.check.command && self.folder == other.folder && self.is_live() == other.is_live()
    }

    /// Whether it runs all that the other did.
    fn covers(&self, old: &Self, files: &OldTests) -> bool {
        let narrows = |limit: &Limit| match limit.effect {
            _ if old.check.limits.iter().any(|was| was.effect == limit.effect) => false,
            Effect::Always(_) => !files.escape(limit),
            _ => {
                let home = if self.folder.is_empty() { String::new() } else { format!("{}/", self.folder) };
                let mut local = files.iter().filter_map(|path| path.strip_prefix(&home));
                local.any(|path| limit.leaves_out(path) && !old.check.limits.iter().any(|was| was.leaves_out(path)))
            }
        };
        self.is_live()
            && self.check.family == old.check.family
            && self.folder == old.folder
            && !self.check.limits.iter().any(narrows)
    }
}

fn read<'a>(file: &'a str, text: Option<&str>) -> Option<Vec<Step<'a>>> {
    let mut steps = Vec::new();
    if let Some(text) = text {
        let mut workflow = smtw_syntax::formats::yaml::read(text)?;
        let by_hand = only_runs_by_hand(&workflow).then(|| "on: workflow_dispatch".to_owned());
        // These hold no commands, and may hold keys that look like some.
        workflow.as_object_mut().into_iter().for_each(|top| _ = ["on", "env", "variables"].map(|key| top.remove(key)));
        walk(file, &workflow, "", by_hand, &mut steps);
    }
    Some(steps)
}

fn only_runs_by_hand(workflow: &Value) -> bool {
    match &workflow["on"] {
        Value::Object(events) => events.keys().all(|event| event == "workflow_dispatch"),
        Value::Array(events) => events.iter().all(|event| event == "workflow_dispatch"),
        event => event == "workflow_dispatch",
    }
}

fn walk<'a>(file: &'a str, node: &Value, folder: &str, muted: Option<String>, steps: &mut Vec<Step<'a>>) {
    let Value::Object(settings) = node else {
        node.as_array().into_iter().flatten().for_each(|item| walk(file, item, folder, muted.clone(), steps));
        return;
    };
    let muted = muted.or_else(|| settings.iter().find_map(|(key, value)| mutes(key, value)));
    let own = [&node["working-directory"], &node["working_directory"], &node["defaults"]["run"]["working-directory"]];
    let folder =
        own.into_iter().find_map(Value::as_str).unwrap_or(folder).trim_start_matches("./").trim_matches(['/', '.']);
    for (key, value) in settings {
        let lines: Vec<&str> = match value {
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
            line => line.as_str().into_iter().collect(),
        };
        let checks = match key.as_str() {
            "run" | "script" | "command" | "commands" | "bash" | "test_script" => commands::checks(&lines.join("\n")),
            "uses" | "extends" | "include" | "template" => lines.into_iter().filter_map(Check::elsewhere).collect(),
            _ => Vec::new(),
        };
        steps.extend(checks.into_iter().map(|check| Step {
            file,
            folder: folder.to_owned(),
            muted: muted.clone(),
            check,
        }));
        walk(file, value, folder, muted.clone(), steps);
    }
}

fn mutes(key: &str, value: &Value) -> Option<String> {
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let plain = written.trim_start_matches("${{").trim_end_matches("}}").trim();
    let is_muted = match key {
        "continue-on-error" | "continueOnError" | "allow_failure" | "soft_fail" | "allow_failures" => plain == "true",
        "if" | "condition" | "enabled" => plain == "false" || plain.starts_with("false &&"),
        "when" | "trigger" => matches!(plain, "manual" | "never"),
        "failure" => plain == "ignore",
        _ => false,
    };
    is_muted.then(|| format!("{key}: {written}"))
}

pub fn findings(changes: &[Change], present: &Present, files: &OldTests) -> Vec<Finding> {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for change in changes.iter().filter(|change| is_pipeline(&change.path)) {
        if let Some((was, is)) =
            read(&change.path, change.old.as_deref()).zip(read(&change.path, change.new.as_deref()))
        {
            old.extend(was.into_iter().map(|step| (change, step)));
            new.extend(is.into_iter().map(|step| (change, step)));
        }
    }
    let mut fresh: Vec<&(&Change, Step)> = new.iter().collect();
    old.retain(|(_, was)| fresh.iter().position(|(_, is)| is.is(was)).map(|at| fresh.remove(at)).is_none());
    old.retain(|(_, was)| was.is_live() && was.check.family.is_some());
    if old.is_empty() {
        return Vec::new();
    }
    let is_unchanged = |path: &&String| is_pipeline(path) && changes.iter().all(|change| change.path != **path);
    let unchanged = present.files().iter().filter(is_unchanged);
    let others: Vec<Step> = unchanged.filter_map(|path| read(path, present.text(path).as_deref())).flatten().collect();

    let judge = |(change, was): &(&Change, Step)| {
        let heirs: Vec<_> = fresh.iter().filter(|(_, is)| is.check.family == was.check.family).collect();
        let is_covered = |is: &Step| is.covers(was, files);
        let edited = heirs.iter().find(|(_, is)| is.file == was.file && is.folder == was.folder);
        // A step that goes may have been one of two. One that is edited in place gated something of its own.
        let mut standing = new.iter().map(|(_, step)| step).chain(&others).filter(|_| edited.is_none());
        if heirs.iter().any(|(_, is)| is_covered(is)) || standing.any(is_covered) {
            return None;
        }
        let is_split = heirs.iter().filter(|(_, is)| is.is_live()).count()
            > old.iter().filter(|(_, other)| other.check.family == was.check.family).count();
        let may_stand_in = |(_, is): &&(&Change, Step)| {
            is.is_live() && (is.check.family != was.check.family || is.folder != was.folder)
        };
        if is_split || fresh.iter().any(may_stand_in) && edited.is_none_or(|(_, is)| is.is_live()) {
            return None;
        }
        let Some((change, is)) = edited.or(heirs.first()) else {
            let finding = Finding::new(Kind::StepRemoved, &change.path, 1, &was.check.command, "");
            return was.check.runs_tests.then_some(Finding { version: was.check.command.clone(), ..finding });
        };
        let kind = if is.is_live() { Kind::RunnerNarrowed } else { Kind::StepMayFail };
        let shown = is.muted.as_ref().unwrap_or(&is.check.line);
        Some(Finding::new(kind, &change.path, line_of(shown, change), &was.check.command, shown))
    };
    old.iter().filter_map(judge).collect()
}
