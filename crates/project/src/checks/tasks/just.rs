//! As much of a justfile as a test recipe needs: variables, parameters, dependencies and bodies.

use super::{Purpose, ScriptLine, Task};
use crate::checks::call::Call;
use crate::checks::packages;
use crate::project::Project;
use smtw_base::paths::{join, upward};
use smtw_syntax::runners::Args;
use std::collections::HashMap;

#[derive(Default)]
struct Recipe {
    parameters: Vec<String>,
    dependencies: Vec<String>,
    body: Vec<String>,
    folder: Option<String>,
}

#[derive(Default)]
struct Justfile {
    variables: HashMap<String, String>,
    aliases: HashMap<String, String>,
    recipes: Vec<(String, Recipe)>,
}

fn literal(text: &str) -> Option<String> {
    let text = text.trim();
    text.starts_with(['"', '\'']).then(|| shlex::split(text).filter(|words| words.len() == 1)?.pop())?
}

impl Justfile {
    fn read(text: &str) -> Self {
        let (mut file, mut folder) = (Self::default(), None);
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with([' ', '\t']) {
                file.recipes.last_mut().into_iter().for_each(|(_, recipe)| recipe.body.push(line.trim().into()));
            } else if let Some(attribute) = line.strip_prefix("[working-directory") {
                folder = literal(attribute.trim_matches([':', '(', ')', ']', ' ']));
            } else if line.starts_with(['#', '[']) {
                continue;
            } else if let Some((name, value)) = line.split_once(":=") {
                match name.split_whitespace().collect::<Vec<_>>()[..] {
                    ["alias", name] => drop(file.aliases.insert(name.into(), value.trim().into())),
                    [.., name] => file.variables.extend(literal(value).map(|value| (name.into(), value))),
                    [] => {}
                }
            } else if let Some((head, dependencies)) = line.split(" #").next().and_then(|line| line.rsplit_once(':')) {
                let mut words = shlex::split(head).unwrap_or_default().into_iter();
                let name = words.next().unwrap_or_default().trim_start_matches('@').to_owned();
                let dependencies =
                    dependencies.split_whitespace().map(|name| name.trim_matches(['(', ')']).into()).collect();
                file.recipes.push((
                    name,
                    Recipe { parameters: words.collect(), dependencies, body: Vec::new(), folder: folder.take() },
                ));
            }
        }
        file
    }

    fn recipe(&self, name: &str) -> Option<&(String, Recipe)> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.recipes.iter().find(|(own, _)| own == name)
    }

    /// Adds the recipe's lines, after those of its dependencies. It takes its arguments from `words`.
    fn lines(&self, recipe: &Recipe, words: &mut dyn Iterator<Item = &str>, made: &mut Vec<String>, into: &mut Task) {
        const MOST_RECIPES: usize = 200;
        if made.len() >= MOST_RECIPES {
            // What is left unread is judged by its output.
            into.lines.push(ScriptLine::new("${JUST_RECIPES}"));
        }
        for name in &recipe.dependencies {
            if let Some((_, dependency)) =
                self.recipe(name).filter(|_| !made.contains(name) && made.len() < MOST_RECIPES)
            {
                made.push(name.clone());
                self.lines(dependency, &mut std::iter::empty(), made, into);
            }
        }
        let mut values = self.variables.clone();
        for parameter in &recipe.parameters {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let given: Vec<&str> = words.take(if name.starts_with(['*', '+']) { usize::MAX } else { 1 }).collect();
            into.has_arguments |= !given.is_empty();
            values.insert(
                name.trim_start_matches(['*', '+', '$']).into(),
                if given.is_empty() { default.into() } else { given.join(" ") },
            );
        }
        let fill = |line: &str| {
            let mut pieces = line.split("{{");
            let start = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(start, |done, piece| {
                let (name, rest) = piece.split_once("}}").unwrap_or((piece, ""));
                format!("{done}{}{rest}", values.get(name.trim()).map_or("${JUST_EXPRESSION}", String::as_str))
            })
        };
        into.definition.extend(recipe.body.iter().flat_map(|line| line.split_whitespace()).map(String::from));
        let enter =
            recipe.folder.as_ref().map_or(String::new(), |folder| format!("cd {}\n", smtw_base::text::quote(folder)));
        if let Some(interpreter) = recipe.body.first().filter(|line| line.starts_with("#!")) {
            let script =
                if interpreter.contains("sh") { fill(&recipe.body.join("\n")) } else { "${JUST_SCRIPT}".into() };
            return into.lines.push(ScriptLine::new(format!("{enter}{script}")));
        }
        for line in &recipe.body {
            let command = line.trim_start_matches(['@', '-']);
            let is_masked = line[..line.len() - command.len()].contains('-');
            into.lines.push(ScriptLine { text: format!("{enter}{}", fill(command)), is_masked });
        }
    }
}

pub fn expand(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    // Everything after the first recipe's name is an argument, even if it looks like a flag.
    let is_value = |index: usize| index > 0 && matches!(call.args[index - 1].as_str(), "-f" | "--justfile");
    let first_word = (0..call.args.len()).find(|&index| !call.args[index].starts_with('-') && !is_value(index));
    let (own, words) = call.args.split_at(first_word.unwrap_or(call.args.len()));
    let own = Args::parse(own, "-f --justfile");
    if own.has("-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt -V --version -h --help") {
        return None;
    }
    let candidates: Vec<String> = match own.value("-f --justfile") {
        Some(file) => vec![project.relative(&project.root.join(dir).join(file))],
        None => upward(dir).flat_map(|dir| ["justfile", "Justfile", ".justfile"].map(|name| join(dir, name))).collect(),
    };
    let (manifest, text) = candidates.iter().find_map(|path| Some((path, packages::text(project, "", path)?)))?;
    let mut file = Justfile::read(&text);
    let settings =
        words.iter().map_while(|word| word.split_once('=')).map(|(name, value)| (name.to_owned(), value.to_owned()));
    let settings: Vec<_> = settings.collect();
    let mut words = words[settings.len()..].iter().map(String::as_str);
    file.variables.extend(settings);

    let (mut tasks, mut made) = (Vec::new(), Vec::new());
    let mut next = words.next().map_or(file.recipes.first(), |name| file.recipe(name));
    while let Some((name, recipe)) = next {
        let dir = smtw_base::paths::parent(manifest).into();
        let mut task = Task { dir, manifest: manifest.clone(), purpose: Purpose::of(name), ..Task::default() };
        task.lines.push(ScriptLine::new(":"));
        file.lines(recipe, &mut words, &mut made, &mut task);
        tasks.push(task);
        next = words.next().and_then(|name| file.recipe(name));
    }
    (!tasks.is_empty()).then_some(tasks)
}
