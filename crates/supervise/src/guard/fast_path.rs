//! The quick look that every command gets. It starts no program, walks no folder and asks nobody who owns what.

use super::places::Places;
use super::{Sessions, containers, git, overlay, people, protected};
use smtw_base::files;
use smtw_project::Project;
use smtw_syntax::programs::{self, Action, Git};
use smtw_syntax::shell::{self, Place, Step, Word};
use std::path::PathBuf;

/// Whether the line could destroy anything, or touch what is protected.
pub fn needs_a_dry_run(project: &Project, steps: &[Step], sessions: &dyn Sessions) -> bool {
    let writes = steps.iter().any(|step| !step.redirects.is_empty() || step.program() == "tee");
    steps.iter().any(|step| {
        opens_something_of_value(project, step)
            || match step.place {
                Place::Here => acts(project, step) || runs_own_script(project, step, sessions, writes),
                Place::Container { .. } => containers::on_this_machine(step).is_some_and(|step| acts(project, &step)),
                Place::Remote { .. } => false,
            }
    })
}

fn opens_something_of_value(project: &Project, step: &Step) -> bool {
    step.redirects
        .iter()
        .any(|redirect| redirect.here && !is_harmless_write(project, step, &redirect.target, redirect.keeps))
}

fn acts(project: &Project, step: &Step) -> bool {
    if programs::only_reads(step.program()) {
        return false;
    }
    let step = &*programs::carried(step);
    if let Some(git) = Git::of(step) {
        return git::may_destroy(&git);
    }
    let matters = |action: &Action| match action {
        Action::MakeFolder(_) => false,
        Action::Edit(_) if programs::filters_in_place(step) => true,
        Action::Edit(target) | Action::ChangeMode(target) => !is_harmless_write(project, step, target, true),
        Action::Replace(target) => !is_harmless_write(project, step, target, false),
        Action::Remove { .. } | Action::Transfer(_) | Action::RemoveFound(_) => true,
    };
    // A shell whose input could not be seen at a glance may be reading a file or a listing.
    let reads_unseen_commands = shell::is_shell(step.program()) && !step.input_files.is_empty();
    programs::behaviour(step).actions.iter().any(matters)
        || reads_unseen_commands
        || people::only_for_people(project, step).is_some()
        || !programs::shell_lines(step).is_empty()
}

fn is_harmless_write(project: &Project, step: &Step, target: &Word, keeps: bool) -> bool {
    let Some(path) = step.locate(target) else { return keeps && !step.wrappers.iter().any(|name| name == "xargs") };
    // If a `cd` is going to fail, the path means another file.
    let is_new = || path.symlink_metadata().is_err() && step.cwd.as_ref().is_none_or(|cwd| cwd.is_dir());
    let is_device = path.starts_with("/dev");
    (keeps || is_new() && !is_device)
        && !protected::may_be_protected(project, &path)
        && !protected::may_be_protected(project, &files::resolve(&path))
}

fn runs_own_script(project: &Project, step: &Step, sessions: &dyn Sessions, line_writes: bool) -> bool {
    let Some(path) = script_of(step) else { return false };
    let path = files::resolve(&path);
    let named_by_shell = !step.argv[0].text().contains('/') || shell::is_shell(step.program());
    let is_shell_script =
        || named_by_shell || overlay::script_text(&path).is_some_and(|text| shell::is_shell_script(&text));
    line_writes && step.line.text.matches(&*path.file_name().unwrap_or_default().to_string_lossy()).count() > 1
        || (path.starts_with(&project.root) && is_shell_script() && sessions.before_my_changes(&path).is_some())
        || (Places::new(&project.root, &step.line).is_temporary(&path) && is_shell_script())
}

pub fn script_of(step: &Step) -> Option<PathBuf> {
    let word = match step.program() {
        program if shell::is_shell(program) || matches!(program, "source" | ".") => {
            step.args().iter().find(|arg| !arg.text().starts_with(['-', '+']) && arg.text() != "pipefail")?
        }
        _ => step.argv.first().filter(|program| program.text().contains('/'))?,
    };
    step.locate(word)
}
