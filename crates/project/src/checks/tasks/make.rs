//! As much of a Makefile as a test target needs: variables, prerequisites and recipes.

use super::{Purpose, ScriptLine, Task};
use crate::checks::call::Call;
use crate::checks::packages;
use crate::project::Project;
use smtw_base::paths::join;
use smtw_syntax::runners::Args;
use smtw_syntax::shell::listed;
use std::collections::HashMap;

/// A shell variable that nothing sets, so that the shell model reads it as unknown.
const UNKNOWN: &str = "${MAKE_FUNCTION}";
const LONGEST_EXPANSION: usize = 16 * 1024;

#[derive(Default)]
struct Rule {
    prerequisites: Vec<String>,
    /// Each line, and whether it stands in a conditional.
    recipe: Vec<(String, bool)>,
}

#[derive(Default)]
struct Makefile {
    variables: HashMap<String, String>,
    /// Set on the command line, so the file cannot change them.
    overridden: Vec<String>,
    exported: Vec<String>,
    rules: HashMap<String, Rule>,
    first: Option<String>,
}

impl Makefile {
    fn read(&mut self, text: &str, include: &dyn Fn(&str) -> Option<String>, depth: usize) {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let (mut targets, mut conditionals, mut in_define) = (Vec::<String>::new(), 0u32, false);
        for line in text.lines() {
            let statement = line.split('#').next().unwrap_or(line).trim();
            let keyword = statement.split([' ', '(']).next().unwrap_or(statement);
            if in_define || keyword == "define" {
                in_define = keyword != "endef";
            } else if let Some(command) = line.strip_prefix('\t').filter(|_| !targets.is_empty()) {
                self.add_line(&targets, command, conditionals > 0);
            } else if listed("ifeq ifneq ifdef ifndef", keyword) {
                conditionals += 1;
            } else if keyword == "endif" {
                conditionals = conditionals.saturating_sub(1);
            } else if listed("include -include sinclude", keyword) && depth < 3 {
                for text in self.expand(&statement[keyword.len()..], "").split_whitespace().filter_map(include) {
                    self.read(&text, include, depth + 1);
                }
            } else if let Some((name, value)) =
                statement.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').contains(':'))
            {
                self.assign(name, value.trim());
            } else if let Some((names, rest)) = statement.split_once(':') {
                let (prerequisites, command) = rest.trim_start_matches(':').split_once(';').unwrap_or((rest, ""));
                if let Some((name, value)) = prerequisites.split_once('=') {
                    self.assign(name, value.trim());
                    continue;
                }
                let words = |text| self.expand(text, "").split_whitespace().map(String::from).collect::<Vec<_>>();
                let prerequisites = words(prerequisites);
                targets = words(names);
                for target in &targets {
                    self.rules.entry(target.clone()).or_default().prerequisites.extend(prerequisites.iter().cloned());
                }
                self.first =
                    self.first.take().or_else(|| targets.iter().find(|name| !name.starts_with(['.', '%'])).cloned());
                self.add_line(&targets, command, conditionals > 0);
            }
        }
    }

    fn add_line(&mut self, targets: &[String], command: &str, is_conditional: bool) {
        for target in targets.iter().filter(|_| !command.trim().is_empty()) {
            self.rules.entry(target.clone()).or_default().recipe.push((command.trim().into(), is_conditional));
        }
    }

    /// `left` is what stands before the `=`, such as `export PYTHON ?`.
    fn assign(&mut self, left: &str, value: &str) {
        let Some(name) = left.trim_end_matches([':', '?', '+', '!']).split_whitespace().last() else { return };
        if left.trim_start().starts_with("export ") {
            self.exported.push(name.into());
        }
        let old = self.variables.get(name);
        let value = match (left.chars().last(), old) {
            (Some('?'), Some(_)) => return,
            _ if self.overridden.iter().any(|fixed| fixed == name) => return,
            (Some('+'), Some(old)) => format!("{old} {value}"),
            (Some('!'), _) => UNKNOWN.replace('$', "$$"),
            (Some(':'), _) => self.expand(value, "").replace('$', "$$"),
            _ => value.into(),
        };
        self.variables.insert(name.into(), value);
    }

    fn expand(&self, text: &str, target: &str) -> String {
        let (mut done, mut rest, mut budget) = (String::new(), text.to_owned(), 0..1_000);
        while let Some(at) = rest.find('$') {
            done.push_str(&rest[..at]);
            let reference = &rest[at + 1..];
            let (name, length) = match reference.chars().next() {
                Some('(' | '{') => {
                    let mut depth = 0;
                    let end = reference.find(|c| {
                        depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
                        depth == 0
                    });
                    end.map_or(("(", reference.len()), |end| (&reference[1..end], end + 1))
                }
                Some(letter) => (&reference[..letter.len_utf8()], letter.len_utf8()),
                None => ("$", 0),
            };
            let is_computed = name.contains([' ', ':', '$', '(', '<', '^']);
            let within_limits = budget.next().is_some() && rest.len() < LONGEST_EXPANSION;
            let (literal, value) = match name {
                "$" => ("$", ""),
                "@" => (target, ""),
                _ if is_computed || !within_limits => (UNKNOWN, ""),
                _ => ("", self.variables.get(name).map_or("", String::as_str)),
            };
            done.push_str(literal);
            rest = format!("{value}{}", &reference[length..]);
        }
        done + &rest
    }

    /// The lines that making `target` runs, after those of its prerequisites.
    fn lines(&self, target: &str, made: &mut Vec<String>, into: &mut Task) {
        const MOST_TARGETS: usize = 200;
        let Some(rule) = self.rules.get(target) else { return };
        if made.iter().any(|done| done == target) {
            return;
        } else if made.len() > MOST_TARGETS {
            // What is left unread is judged by its output.
            return into.lines.push(ScriptLine::new(UNKNOWN));
        }
        made.push(target.into());
        rule.prerequisites.iter().for_each(|prerequisite| self.lines(prerequisite, made, into));
        let mut lines = Vec::new();
        for (line, is_conditional) in &rule.recipe {
            into.definition.extend(line.split_whitespace().map(String::from));
            let line = self.expand(line, target);
            let command = line.trim_start_matches(['@', '-', '+', ' ']);
            let is_masked = *is_conditional || line[..line.len() - command.len()].contains('-');
            lines.push(ScriptLine { text: command.into(), is_masked });
        }
        if self.rules.contains_key(".ONESHELL") && !lines.is_empty() {
            let stops = self.variables.get(".SHELLFLAGS").is_some_and(|flags| flags.contains('e'));
            let script: Vec<&str> =
                stops.then_some("set -e").into_iter().chain(lines.iter().map(|line| &*line.text)).collect();
            lines = vec![ScriptLine::new(script.join("\n"))];
        }
        let export = |name: &String| {
            format!("export {name}={}; ", smtw_base::text::quote(&self.expand(&format!("$({name})"), "")))
        };
        let exports: String = self.exported.iter().map(export).collect();
        into.lines.extend(lines.into_iter().map(|line| ScriptLine { text: format!("{exports}{}", line.text), ..line }));
    }
}

pub fn expand(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    let args = Args::parse(&call.args, "-C --directory -f --file --makefile -I -o -W");
    if args.has("-n --dry-run --just-print --recon -q --question -t --touch -v --version -h --help") {
        return None;
    }
    let folder = args.values("-C --directory").fold(project.root.join(dir), |folder, next| folder.join(next));
    let dir = project.relative(&folder);
    let names = args
        .value("-f --file --makefile")
        .map_or_else(|| ["GNUmakefile", "makefile", "Makefile"].map(String::from).into(), |name| vec![name]);
    let (name, text) = names.iter().find_map(|name| Some((name, packages::text(project, &dir, name)?)))?;

    let mut makefile = Makefile::default();
    let built_in =
        [("MAKE", "make"), ("CC", "cc"), ("CXX", "c++"), ("RM", "rm -f"), ("CURDIR", &folder.to_string_lossy())];
    makefile.variables.extend(built_in.map(|(name, value)| (name.into(), value.into())));
    let (settings, mut goals): (Vec<&str>, Vec<&str>) = args.words.iter().partition(|word| word.contains('='));
    for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        makefile.assign(name, value);
        makefile.overridden.push(name.into());
    }
    makefile.read(&text, &|file| packages::text(project, &dir, file), 0);
    goals.retain(|goal| goal.parse::<u32>().is_err());
    let by_default = goals.is_empty();
    if by_default {
        goals.push(makefile.variables.get(".DEFAULT_GOAL").or(makefile.first.as_ref())?);
    }

    let mut made = Vec::new();
    let task = |goal: &str| {
        let mut task = Task {
            dir: dir.clone(),
            manifest: join(&dir, name),
            has_arguments: !settings.is_empty(),
            ..Task::default()
        };
        // GNU projects call their tests `check`.
        let is_test = goal == "check" && !makefile.rules.contains_key("test");
        task.purpose = if is_test { Purpose::Test } else { Purpose::of(goal) };
        makefile.lines(goal, &mut made, &mut task);
        if task.lines.is_empty() {
            task.lines.push(ScriptLine::new(":"));
        }
        let ignores_errors = args.has("-i --ignore-errors") || makefile.rules.contains_key(".IGNORE");
        task.lines.iter_mut().for_each(|line| line.is_masked |= ignores_errors);
        task
    };
    let tasks: Vec<Task> = goals.into_iter().filter(|goal| makefile.rules.contains_key(*goal)).map(task).collect();
    (!tasks.is_empty()).then_some(tasks)
}
