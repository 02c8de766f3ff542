//! Task runners whose tasks are a table in a settings file: mise, Task, poe, PDM, Hatch, Composer and their like.

use super::{Purpose, ScriptLine, Task, with_arguments};
use crate::checks::call::Call;
use crate::checks::packages;
use crate::project::Project;
use serde_json::Value;
use smtw_base::paths::{join, upward};
use smtw_base::text::quote;
use smtw_syntax::formats::yaml;
use smtw_syntax::shell::{Step, listed};

struct Table {
    program: &'static str,
    /// The words that run a task, up to its name.
    runs: &'static str,
    files: &'static [&'static str],
    /// Where the tasks are, as a JSON pointer.
    at: &'static str,
    /// Folders in which each file is a task.
    folders: &'static [&'static str],
}

const fn table(program: &'static str, runs: &'static str, files: &'static [&'static str], at: &'static str) -> Table {
    Table { program, runs, files, at, folders: &[] }
}

const PYPROJECT: &[&str] = &["pyproject.toml"];
const TABLES: &[Table] = &[
    Table {
        folders: &["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"],
        ..table("mise", "mise run", &["mise.local.toml", "mise.toml", ".mise.toml", ".config/mise.toml"], "/tasks")
    },
    table("task", "task", &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"], "/tasks"),
    table("task", "task", PYPROJECT, "/tool/taskipy/tasks"),
    table("poe", "poe", PYPROJECT, "/tool/poe/tasks"),
    table("pdm", "pdm run", PYPROJECT, "/tool/pdm/scripts"),
    table("rye", "rye run", PYPROJECT, "/tool/rye/scripts"),
    table("hatch", "hatch run", PYPROJECT, "/tool/hatch/envs/default/scripts"),
    table("pixi", "pixi run", &["pixi.toml"], "/tasks"),
    table("pixi", "pixi run", PYPROJECT, "/tool/pixi/tasks"),
    table("pipenv", "pipenv run", &["Pipfile"], "/scripts"),
    table("composer", "composer run", &["composer.json"], "/scripts"),
    table("deno", "deno task", &["deno.json"], "/tasks"),
];

fn parse(file: &str, text: &str) -> Option<Value> {
    match file.rsplit('.').next() {
        Some("yml" | "yaml") => yaml::read(text),
        Some("json") => serde_json::from_str(text).ok(),
        _ => toml::from_str(text).ok(),
    }
}

pub fn expand(project: &Project, step: &Step, call: &Call, dir: &str) -> Option<Vec<Task>> {
    // `pdm run lint` comes as the program `lint`, with the wrapper taken off.
    let unwrapped = match &step.wrappers[..] {
        [.., program, verb] if verb == "run" && step.program() == call.program => Some(program.as_str()),
        _ => None,
    };
    TABLES.iter().find_map(|table| {
        if table.program == call.program {
            let is_own = |word: &&String| word.starts_with('-') || listed("run r run-script task", word);
            let (own, words) = call.args.split_at(call.args.iter().take_while(is_own).count());
            let only_shows = own.iter().any(|flag| listed("-n --dry --dry-run -l --list --summary -h --help", flag));
            let (name, args) = words.split_first().filter(|_| !only_shows)?;
            table.task(project, dir, name, args)
        } else {
            (unwrapped == Some(table.program)).then(|| table.task(project, dir, &call.program, &call.args))?
        }
    })
}

impl Table {
    fn task(&self, project: &Project, dir: &str, name: &str, args: &[String]) -> Option<Vec<Task>> {
        // Task takes several names, and mise does with `:::` between them.
        let names_more =
            self.program == "task" && args.first().is_some_and(|arg| !arg.starts_with('-') && !arg.contains('='));
        let more = if names_more { Some(0) } else { args.iter().position(|arg| arg == ":::") };
        let (args, rest) = args.split_at(more.unwrap_or(args.len()));
        let args = args.strip_prefix(&["--".to_owned()]).unwrap_or(args);
        let task = upward(dir).find_map(|dir| {
            self.in_table(project, dir, name, args).or_else(|| self.in_folder(project, dir, name, args))
        })?;
        let next = rest.strip_prefix(&[":::".to_owned()]).unwrap_or(rest).split_first();
        let others = next.and_then(|(name, args)| self.task(project, dir, name, args)).unwrap_or_default();
        Some(
            [Task { purpose: Purpose::of(name), has_arguments: !args.is_empty(), ..task }]
                .into_iter()
                .chain(others)
                .collect(),
        )
    }

    fn in_folder(&self, project: &Project, dir: &str, name: &str, args: &[String]) -> Option<Task> {
        let path = name.replace(':', "/");
        let mut files =
            self.folders.iter().flat_map(|folder| ["", "/_default"].map(|end| format!("{folder}/{path}{end}")));
        let file = files.find(|file| project.root.join(dir).join(file).is_file())?;
        let text = packages::text(project, dir, &file).unwrap_or_default();
        let header =
            text.lines().filter_map(|line| line.strip_prefix("#MISE ").or_else(|| line.strip_prefix("# [MISE] ")));
        let settings = toml::from_str(&header.collect::<Vec<_>>().join("\n")).unwrap_or_default();
        let mut script = Script { table: self, tasks: &Value::Null, name, lines: Vec::new(), words: Vec::new() };
        script.add(&settings, false);
        let mut lines = script.lines;
        lines.push(ScriptLine::new(with_arguments(&quote(&format!("./{file}")), args)));
        Some(Task { dir: dir.into(), lines, manifest: join(dir, &file), ..Task::default() })
    }

    fn in_table(&self, project: &Project, dir: &str, name: &str, args: &[String]) -> Option<Task> {
        self.files.iter().find_map(|file| {
            let settings = parse(file, &packages::text(project, dir, file)?)?;
            let tasks = settings.pointer(self.at)?;
            let definition = tasks.get(name)?;
            let mut script = Script { table: self, tasks, name, lines: Vec::new(), words: Vec::new() };
            script.add(definition, false);
            let folder = ["dir", "cwd", "working_dir"].iter().find_map(|key| definition[key].as_str()).unwrap_or("");
            let folder = folder.replace("{{config_root}}", ".").replace("{{.ROOT_DIR}}", ".").replace("{{cwd}}", ".");
            // Its prerequisites are found by name from there, and run in their own folders.
            Some(Task {
                dir: project.relative(&project.root.join(dir).join(folder)),
                lines: script.with(args),
                manifest: join(dir, file),
                definition: script.words,
                ..Task::default()
            })
        })
    }
}

/// The lines of one task, as they are gathered.
struct Script<'a> {
    table: &'a Table,
    tasks: &'a Value,
    name: &'a str,
    lines: Vec<ScriptLine>,
    words: Vec<String>,
}

impl Script<'_> {
    fn add(&mut self, definition: &Value, is_masked: bool) {
        match definition {
            Value::String(line) => self.add_line(line, is_masked),
            Value::Array(items) => items.iter().for_each(|item| self.add(item, is_masked)),
            Value::Object(keys) => {
                let is_masked = is_masked || ["ignore_error", "ignore_fail"].iter().any(|key| definition[key] == true);
                for key in ["depends", "deps", "depends-on", "dependencies", "task", "ref"] {
                    let items = keys
                        .get(key)
                        .map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
                    for name in items.iter().filter_map(|item| item.as_str().or(item["task"].as_str())) {
                        self.lines.push(ScriptLine { text: format!("{} {name}", self.table.runs), is_masked });
                    }
                }
                let bodies = ["run", "cmds", "cmd", "command", "shell", "composite", "sequence", "chain"];
                match bodies.iter().find_map(|key| keys.get(*key).map(|body| (*key, body))) {
                    Some(("cmd", Value::Array(words))) => {
                        let words: Vec<String> = words.iter().filter_map(Value::as_str).map(String::from).collect();
                        self.add_line(&with_arguments("", &words), is_masked);
                    }
                    Some((_, body)) => self.add(body, is_masked),
                    None if ["script", "call", "file"].iter().any(|key| keys.contains_key(*key)) => {
                        self.add_line(UNKNOWN, is_masked);
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn add_line(&mut self, line: &str, is_masked: bool) {
        self.words
            .extend(line.split_whitespace().filter(|word| !word.contains(['"', '\'', '\\', '$'])).map(String::from));
        let line = line.trim().trim_start_matches('@');
        let first = line.split(' ').next().unwrap_or(line);
        let has_plain_references = !listed("mise task deno", self.table.program);
        let text = if has_plain_references && first != self.name && self.tasks.get(first).is_some() {
            format!("{} {line}", self.table.runs)
        } else if line.contains('\n') {
            format!("set -e\n{line}")
        } else {
            line.into()
        };
        self.lines.push(ScriptLine { text, is_masked });
    }

    /// The lines with the caller's arguments in place: where the task asks for them, or else at its end.
    fn with(&self, args: &[String]) -> Vec<ScriptLine> {
        let mut is_placed = false;
        let fill = |line: &ScriptLine| ScriptLine { text: fill(&line.text, args, &mut is_placed), ..*line };
        let mut lines: Vec<ScriptLine> = self.lines.iter().map(fill).collect();
        if let Some(last) = lines.last_mut().filter(|_| !is_placed) {
            last.text = with_arguments(&last.text, args);
        }
        lines
    }
}

/// A shell variable that nothing sets, so that the shell model reads it as unknown.
const UNKNOWN: &str = "${TASK_EXPRESSION}";

/// Fills in `{args}`, `{args:default}` and `{{.CLI_ARGS}}`. Any other template is unknown.
fn fill(line: &str, args: &[String], is_placed: &mut bool) -> String {
    let mut done = String::new();
    let mut rest = line;
    while let Some(start) = [rest.find("{{"), rest.find("{args")].into_iter().flatten().min() {
        let closing = if rest[start..].starts_with("{{") { "}}" } else { "}" };
        let Some((inside, after)) = rest[start..].split_once(closing) else { break };
        done.push_str(&rest[..start]);
        if inside.starts_with("{args") || inside.contains("CLI_ARGS") {
            let default = inside.strip_prefix("{args:").filter(|_| args.is_empty()).unwrap_or("");
            done.push_str(with_arguments(default, args).trim_start());
            *is_placed = true;
        } else {
            done.push_str(UNKNOWN);
        }
        rest = after;
    }
    done + rest
}
