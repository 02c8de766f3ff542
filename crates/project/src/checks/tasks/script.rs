//! The project's own shell scripts, such as `scripts/test.sh`.

use super::{Purpose, ScriptLine, Task, with_arguments};
use crate::checks::call::Call;
use crate::project::Project;
use smtw_base::paths::is_outside;
use smtw_base::{files, text};
use smtw_syntax::shell::{Dialect, Entry, Line, Step, Unreadable, World, listed};
use std::path::Path;
use std::sync::Arc;

const LARGEST: u64 = 64 * 1024;

fn shell_script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
    let text = files::read_text(path).ok()?;
    let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    let is_shell = interpreter.map_or_else(
        || path.extension().is_some_and(|extension| extension == "sh"),
        |line| line.split([' ', '/']).any(|word| listed("sh bash dash zsh", word)),
    );
    is_shell.then_some(text)
}

pub fn expand(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    let (program, file) = match listed("sh bash dash zsh", &call.program) {
        true => (&call.program, call.args.iter().find(|arg| !arg.starts_with('-'))?),
        false => call.file.as_ref().map(|file| (file, file))?,
    };
    let path = project.root.join(dir).join(file);
    (!is_outside(&project.relative(&path))).then(|| shell_script(&path))??;
    let line = ScriptLine::new(with_arguments(&text::quote(program), &call.args));
    Some(vec![Task {
        dir: dir.into(),
        lines: vec![line],
        purpose: Purpose::of_script(file),
        manifest: project.relative(&path),
        is_shell_script: true,
        ..Task::default()
    }])
}

struct WithScripts;

impl World for WithScripts {
    fn list(&mut self, _: &Path) -> Option<Vec<Entry>> {
        None
    }

    fn script(&mut self, path: &Path) -> Option<String> {
        shell_script(path)
    }
}

/// The steps inside the script that this line starts.
pub fn read(line: &str, cwd: &Path) -> Result<Vec<Step>, Unreadable> {
    let steps = Arc::new(Line::new(line, Dialect::Posix, cwd)).follow(&mut WithScripts)?;
    Ok(steps.into_iter().filter(|step| step.script.is_some()).collect())
}
