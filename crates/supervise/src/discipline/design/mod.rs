//! The design lint: changed lines use the project's tokens, not raw values.

mod rules;
mod settings;

pub use settings::Settings;

use crate::ProjectFacts;
use anyhow::Result;
use serde::Serialize;
use smtw_base::paths;
use smtw_base::{files, git};
use smtw_project::Project;
use smtw_project::ledger;
use smtw_project::policy;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Violation {
    pub file: String,
    /// One-based.
    pub line: usize,
    pub rule_id: &'static str,
    pub message: String,
}

/// Whether the lint reads this file. Token files are where raw values belong, and tests may expect them.
pub fn applies_to(path: &str) -> bool {
    let name = paths::name(path).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    one_of!(extension => css scss sass less html htm js jsx ts tsx vue svelte svg)
        && !name.trim_start_matches('_').starts_with("tokens.")
        && !name.starts_with("tailwind.config.")
        && !policy::is_generated(path)
        && !smtw_project::checks::is_test_file(path)
}

/// The violations on the lines of `new` that `old` did not have. A line that was only moved or indented is not new.
pub fn lint(settings: &Settings, path: &str, old: &str, new: &str) -> Vec<Violation> {
    let mut unchanged: HashMap<&str, usize> = HashMap::new();
    old.lines().for_each(|line| *unchanged.entry(line.trim()).or_default() += 1);
    let code = rules::without_comments(new);
    let changed =
        new.lines().zip(code.lines()).enumerate().filter(|(_, (line, _))| match unchanged.get_mut(line.trim()) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
    let is_stylesheet = one_of!(path.rsplit('.').next().unwrap_or_default() => css scss sass less);
    let found =
        changed.flat_map(|(index, (_, code))| rules::broken_by(code, is_stylesheet).map(move |found| (index, found)));
    found
        .filter(|(_, (rule_id, _))| !settings.allows(path, rule_id))
        .map(|(index, (rule_id, message))| Violation { file: path.into(), line: index + 1, rule_id, message })
        .collect()
}

/// The files of a session's change that the lint reads, each with its text before and now.
pub fn session_texts(knowledge: &ProjectFacts, work: &ledger::Work) -> Vec<(String, [String; 2])> {
    let changed = work.changed().filter(|(path, file)| applies_to(path) && file.now().exists());
    let texts = changed.filter_map(|(path, file)| {
        let old = if file.baseline().exists() { knowledge.text(path, file.baseline()) } else { Some(String::new()) };
        let old = old.or_else(|| at_head(knowledge, path)).unwrap_or_default();
        Some((path.to_owned(), [old, knowledge.text(path, file.now())?]))
    });
    texts.collect()
}

fn at_head(knowledge: &ProjectFacts, path: &str) -> Option<String> {
    Some(files::decode(&knowledge.objects.bytes(&format!("HEAD:./{path}"))?))
}

#[derive(Serialize)]
pub struct Linted {
    pub passed: bool,
    pub checked_files: Vec<String>,
    pub violations: Vec<Violation>,
}

/// `smtw check --design`: lints what live sessions changed (only `agent`'s, if given) and what is uncommitted.
pub fn check_design(project: &Project, agent: Option<&str>) -> Result<Linted> {
    let settings = Settings::load(&project.root)?;
    let mut sessions = crate::live_sessions(project);
    sessions.retain(|(_, turn)| {
        agent.is_none_or(|agent| turn.who.as_ref().is_some_and(|who| who.agent == agent || who.to_string() == agent))
    });
    let tree = crate::scan_and_attribute(project, &sessions.iter().map(|(ledger, _)| ledger).collect::<Vec<_>>())?;
    let knowledge = ProjectFacts::new(project, &tree, &[]);

    let mut texts = BTreeMap::new();
    let in_git = git::top_of(&project.root).is_some();
    let uncommitted = if in_git { git::uncommitted(&project.root)? } else { Vec::new() };
    for path in uncommitted.into_iter().filter(|path| applies_to(path)) {
        if let Ok(new) = files::read_text(&project.root.join(&path)) {
            texts.insert(path.clone(), [at_head(&knowledge, &path).unwrap_or_default(), new]);
        }
    }
    for (ledger, _) in &sessions {
        texts.extend(session_texts(&knowledge, &ledger.fold::<ledger::Work>()?.state));
    }
    let violations: Vec<Violation> =
        texts.iter().flat_map(|(path, [old, new])| lint(&settings, path, old, new)).collect();
    Ok(Linted { passed: violations.is_empty(), checked_files: texts.into_keys().collect(), violations })
}

#[cfg(test)]
mod tests;
