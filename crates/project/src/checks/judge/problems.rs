//! What became of a type check, a build or a linter, and which files it found problems in.

use super::output::{Seen, is_missing};
use super::verdict::Case;
use crate::checks::recognise::Invocation;
use crate::checks::run::Cause;
use crate::checks::tasks;
use crate::checks::tools::{Status, Tool};
use crate::project::Project;
use smtw_base::paths::is_outside;
use smtw_syntax::runners::{self, Language, Side};
use std::collections::BTreeSet;

/// The lines with which a task runner says what it is about to run.
fn is_banner(line: &str) -> bool {
    const STARTS: [&str; 9] =
        ["> ", "$ ", "+ ", "task: [", "npm warn", "npm notice", "go: downloading", "Done in ", "yarn run "];
    STARTS.iter().any(|start| line.starts_with(start)) || line.starts_with('[') && line.contains("] $ ")
}

fn looks_like_trouble(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["error", "fail", "not found", "cannot", "no such", "killed", "panic", "usage:", "does not"]
        .iter()
        .any(|word| line.contains(word))
}

/// The text with and without the labels that a task runner put before its lines.
fn both_ways(seen: &Seen) -> String {
    runners::without_prefixes(&seen.text).map_or_else(|| seen.text.to_string(), |bare| bare + &seen.text)
}

pub(super) fn cause(case: &Case, tool: &Tool) -> Option<Cause> {
    let Case { invocation, seen, .. } = *case;
    if case.exited_0() && tool.status != Status::Nothing {
        return None;
    }
    let text = both_ways(seen);
    let lines = || text.lines().filter(|line| !line.trim().is_empty() && !is_banner(line));
    let others = || case.all.iter().map(|(_, other)| other).filter(|other| !std::ptr::eq(*other, invocation));
    let is_alone = others().all(|other| other.via.section != invocation.via.section);
    // Tools word their problems alike. The last that could have printed a line fails whenever an earlier one does.
    let later =
        || case.all[case.position + 1..].iter().filter(|(_, other)| other.via.section == invocation.via.section);
    let is_own = |line: &&str| !later().filter_map(|(_, other)| other.tool()).any(|other| other.is_red(line));
    let red: Vec<&str> = lines().filter(|line| tool.is_red(line)).collect();
    let is_clean = lines().any(|line| tool.is_clean(line));
    // After `cargo build && cargo test`, the error beside a finished build is the tests'.
    let is_anothers = is_clean && others().any(|other| other.call.program == invocation.call.program);
    if !red.is_empty() && red.iter().all(|line| tasks::reports_absence(line)) {
        return Some(Cause::Refused);
    } else if red.iter().any(is_own) && !is_anothers {
        return Some(Cause::Problems);
    } else if is_missing(&case.output.text, &invocation.call) {
        return Some(Cause::Missing);
    } else if case.exited_0() && red.is_empty() {
        return None;
    }
    let hidden = if seen.pipes.are_empty() { Cause::Masked } else { Cause::Filtered };
    if !red.is_empty() {
        return Some(Cause::Masked);
    } else if is_clean {
        let may_hide = seen.pipes.rewrite() || !seen.pipes.let_through(Side::End, tool.sample_problem());
        return may_hide.then_some(Cause::Filtered);
    } else if invocation.via.is_wrapped {
        return Some(Cause::Unreadable);
    }

    // Silence is a pass if the tool surely ran to its end, and a problem would have been shown.
    let is_timed = invocation.step.wrappers.iter().any(|wrapper| wrapper.ends_with("timeout"));
    let would_show = !seen.is_lost && !invocation.via.loses_errors && seen.pipes.show_any(tool.sample_problem());
    let is_silent =
        !is_alone || if seen.pipes.cut() { lines().next().is_none() } else { !lines().any(looks_like_trouble) };
    (!(tool.is_quiet && case.surely_ran() && !is_timed && would_show && is_silent)).then_some(hidden)
}

/// The source files that the report names, unless some of it is missing or names a file that is not there.
pub(super) fn files(project: &Project, invocation: &Invocation, seen: &Seen) -> Vec<String> {
    let Some(dir) = invocation.dir.as_deref().filter(|_| seen.is_whole()) else { return Vec::new() };
    let in_project = |word: &str| {
        let path = project.root.join(dir).join(word);
        Some(project.relative(&path)).filter(|file| !is_outside(file) && path.is_file())
    };
    let mut files = BTreeSet::new();
    for line in both_ways(seen).lines().filter(|line| !is_banner(line)) {
        let words = line.split(|c: char| c.is_whitespace() || ":()[]\"',".contains(c));
        let mut words = words.filter(|word| word.contains(char::is_alphanumeric)).peekable();
        words.next_if(|word| matches!(*word, "File" | "warn" | "ERROR" | "error" | "e" | "vet"));
        let is_source = |word: &&str| Language::of_source(word).is_some();
        let Some(first) = words.next().filter(is_source) else { continue };
        match in_project(first) {
            Some(file) => files.extend(words.filter(is_source).filter_map(in_project).chain([file])),
            None if line.starts_with(first) => return Vec::new(),
            None => {}
        }
    }
    files.into_iter().collect()
}
