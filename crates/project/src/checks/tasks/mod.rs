//! Programs that run the project's own scripts: what they would run, read from the manifests.

mod just;
mod make;
mod monorepo;
mod npm;
mod purpose;
mod script;
mod tables;

use super::call::Call;
use crate::project::Project;
use smtw_base::git;
use smtw_syntax::shell::{self, Dialect, Step};

pub use monorepo::Section;
pub use npm::test_script_that_is;
pub use purpose::Purpose;

/// One script, target or recipe.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// From the root.
    pub dir: String,
    /// Empty if we cannot see what it runs.
    pub lines: Vec<ScriptLine>,
    pub purpose: Purpose,
    /// The caller passed it arguments, which may narrow it.
    pub has_arguments: bool,
    /// The file that defines it, from the root, and the text of the definition there.
    pub manifest: String,
    pub definition: Vec<String>,
    pub section: Option<Section>,
    /// Its lines name a shell script, whose commands are what it runs.
    pub is_shell_script: bool,
}

#[derive(Clone, Debug)]
pub struct ScriptLine {
    pub text: String,
    /// The task goes on, and succeeds, even if this line fails or is left out.
    pub is_masked: bool,
}

/// The scripts that a call in `dir` runs, in order. `None` if it runs none, or none that can be read.
pub fn expand(project: &Project, step: &Step, call: &Call, dir: &str) -> Option<Vec<Task>> {
    match call.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "node" => npm::expand(project, call, dir),
        "run-s" | "run-p" | "npm-run-all" => npm::expand_several(project, call, dir),
        "turbo" | "nx" | "lerna" => monorepo::expand(project, call, dir),
        "make" | "gmake" => make::expand(project, call, dir),
        "just" => just::expand(project, call, dir),
        _ => tables::expand(project, step, call, dir).or_else(|| script::expand(project, call, dir)),
    }
}

/// Whether a task runner says in this line that a script failed.
pub fn reports_failure(line: &str) -> bool {
    const STARTS: [&str; 7] = [
        "error: Recipe `",
        "error: script \"",
        "npm error Lifecycle script",
        "npm ERR! Lifecycle script",
        "error Command failed with exit code",
        "task: Failed to run task",
        "Error: Sequence aborted",
    ];
    line.starts_with("make") && line.contains(": *** [")
        || line.starts_with('[') && line.ends_with("] ERROR task failed")
        || line.starts_with("Script ") && line.contains(" returned with error code ")
        || STARTS.iter().any(|start| line.starts_with(start))
        || line.trim_start_matches([' ', '\u{2009}', '[']).starts_with("ELIFECYCLE")
}

/// Whether a program says in this line that it has no such task, flag or project.
pub fn reports_absence(line: &str) -> bool {
    const PHRASES: [&str; 28] = [
        "no rule to make target",
        "no makefile found",
        "no justfile found",
        "does not contain recipe",
        "missing script",
        "script not found",
        "could not read package.json",
        "err_pnpm_no_",
        "no task ",
        "no tasks defined",
        "unrecognized subcommand",
        "unrecognized arguments",
        "unrecognized option",
        "unknown command",
        "unknown option",
        "unknown flag",
        "no such command",
        "does not contain main module",
        "cannot find main module",
        "go.mod file not found",
        "matched no packages",
        "no go files",
        "cannot write multiple packages",
        "could not find `cargo.toml`",
        "error ts5023",
        "error ts5058",
        "unexpected argument",
        "could not determine executable",
    ];
    let line = line.to_ascii_lowercase();
    PHRASES.iter().any(|phrase| line.contains(phrase))
        || line.starts_with("task: ") && line.ends_with(" does not exist")
        || (line.contains("cd:") || line.starts_with("pattern ")) && line.contains("no such file or directory")
}

/// Whether a task runner says in this line that it ran nothing, as make does when a folder is named like the target.
pub fn reports_idleness(line: &str) -> bool {
    (line.starts_with("make: ") || line.starts_with("task: "))
        && (line.contains(" is up to date") || line.contains("Nothing to be done for"))
}

impl ScriptLine {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_masked: false }
    }
}

impl Task {
    pub fn steps(&self, project: &Project) -> Vec<Step> {
        let cwd = project.root.join(&self.dir);
        let read = |line: &ScriptLine| {
            let steps = if self.is_shell_script {
                script::read(&line.text, &cwd)
            } else {
                shell::read(&line.text, Dialect::Posix, &cwd)
            };
            let mut steps = steps.unwrap_or_else(|_| {
                vec![Step {
                    argv: vec![shell::Word::Unknown(line.text.clone())],
                    status_reaches: true,
                    ..Step::default()
                }]
            });
            steps.iter_mut().for_each(|step| step.status_reaches &= !line.is_masked);
            steps
        };
        self.lines.iter().flat_map(read).collect()
    }

    /// Whether the last commit defines the project's tests differently. This asks git.
    pub fn was_changed(&self, project: &Project) -> bool {
        let committed = (!self.definition.is_empty())
            .then(|| git::text(&project.root, ["show", &format!("HEAD:./{}", self.manifest)]).ok());
        committed
            .flatten()
            .is_some_and(|old| old.contains("test") && !self.definition.iter().all(|text| old.contains(text)))
    }
}

fn with_arguments(script: &str, args: &[String]) -> String {
    args.iter().fold(script.to_owned(), |line, arg| format!("{line} {}", smtw_base::text::quote(arg)))
}
