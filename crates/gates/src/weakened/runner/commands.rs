//! The limits that a command line puts on a run: in package scripts, make recipes, tox and `addopts`.

use super::{Effect, Limit, Pattern, Section};
use smtw_syntax::shell::{self, Dialect, Step};
use smtw_syntax::testmodel::Language;
use std::path::Path;

/// Programs that cannot be an unknown test runner.
const IDLE: [&str; 10] = ["echo", "printf", "true", ":", "exit", "sleep", "eslint", "tsc", "ruff", "cd"];

/// How a runner's arguments narrow it.
pub struct Runner {
    names: &'static [&'static str],
    /// The word that must follow its name.
    verb: Option<&'static str>,
    language: Option<Language>,
    /// Flags whose value picks tests by name or mark.
    filters: &'static [&'static str],
    /// Flags whose value is a path to leave out.
    ignores: &'static [&'static str],
    /// Flags that run nothing, run a part, or accept any output.
    switches: &'static [&'static str],
}

pub const PYTEST: Runner = Runner {
    names: &["pytest", "py.test", "unittest"],
    verb: None,
    language: Some(Language::Python),
    filters: &["-k", "-m", "--deselect"],
    ignores: &["--ignore", "--ignore-glob"],
    switches: &["--collect-only", "--co", "--setup-only", "--setup-plan", "--snapshot-update", "--lf", "--last-failed"],
};

const RUNNERS: [Runner; 6] = [
    PYTEST,
    Runner {
        names: &["jest", "vitest", "mocha", "ava", "tap", "tape", "borp", "playwright", "--test"],
        verb: None,
        language: Some(Language::JavaScript),
        filters: &[
            "--testNamePattern",
            "-t",
            "--grep",
            "-g",
            "--fgrep",
            "--grep-invert",
            "--match",
            "--test-name-pattern",
            "--test-skip-pattern",
            "--testPathPattern",
            "--testPathPatterns",
        ],
        ignores: &["--testPathIgnorePatterns", "--exclude", "--ignore"],
        switches: &[
            "--listTests",
            "--dry-run",
            "--test-only",
            "--onlyChanged",
            "-u",
            "--updateSnapshot",
            "--update",
            "--update-snapshots",
            "--test-update-snapshots",
        ],
    },
    Runner {
        names: &["cargo", "nextest"],
        verb: Some("test"),
        language: None,
        filters: &["--skip", "--exclude", "--test", "-p", "--package"],
        ignores: &[],
        switches: &["--no-run", "--list", "--lib", "--doc"],
    },
    Runner {
        names: &["go"],
        verb: Some("test"),
        language: Some(Language::Go),
        filters: &["-run", "-skip", "-list"],
        ignores: &[],
        switches: &["-short", "-update"],
    },
    Runner {
        names: &["mvn", "mvnw", "gradle", "gradlew"],
        verb: None,
        language: None,
        filters: &["-Dtest", "--tests", "-x"],
        ignores: &[],
        switches: &["-DskipTests", "-Dmaven.test.skip", "-Dmaven.test.failure.ignore"],
    },
    Runner {
        names: &["tox", "nox", "nextest", "rspec", "phpunit", "ctest"],
        verb: None,
        language: None,
        filters: &["--filter"],
        ignores: &[],
        switches: &["--notest", "--dry-run"],
    },
];

impl Runner {
    pub fn limits(&self, arguments: &[&str]) -> Vec<Limit> {
        let (mut limits, mut paths) = (Vec::new(), Vec::new());
        let mut words = arguments.iter().copied().peekable();
        while let Some(word) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                _ if word.starts_with("-k") && word.len() > 2 => ("-k", Some(word[2..].trim_start_matches('='))),
                Some((flag, value)) => (flag, Some(value)),
                None => (word, None),
            };
            // Mocha's `-u` names an interface.
            let names_interface = matches!(words.peek(), Some(&"bdd" | &"tdd"));
            let mut value = || attached.or_else(|| words.next()).unwrap_or("");
            if self.filters.contains(&flag) {
                let value = value();
                // tap's `-t` is a timeout.
                limits.extend(value.parse::<u32>().is_err().then(|| Limit::always(format!("{flag} {value}"))));
            } else if let Some(language) = self.language.filter(|_| self.ignores.contains(&flag)) {
                let value = value().to_owned();
                let text = format!("{flag} {value}");
                let pattern = if flag.ends_with("Patterns") { Pattern::Regex(value) } else { Pattern::Glob(value) };
                limits.push(Limit { text, effect: Effect::Excludes(language, pattern) });
            } else if self.switches.contains(&flag) && !names_interface || word.contains("::") {
                limits.push(Limit::always(word));
            } else if matches!(
                flag,
                "-r" | "--require"
                    | "--import"
                    | "-c"
                    | "--config"
                    | "--cov"
                    | "--cov-config"
                    | "--rootdir"
                    | "--loader"
                    | "--file"
                    | "-p"
            ) {
                value();
            } else if self.language == Some(Language::Go) {
                paths.extend(word.starts_with("./").then(|| word.trim_end_matches("...")));
            } else if !word.starts_with('-') && (word.contains("test") || word.contains("spec")) {
                paths.push(word);
            }
        }
        if let Some(language) = self.language.filter(|_| !paths.is_empty()) {
            let patterns = paths.iter().map(|path| Pattern::Glob((*path).to_owned())).collect();
            limits.push(Limit { text: paths.join(" "), effect: Effect::Only(language, patterns) });
        }
        limits
    }
}

/// For a step that runs tests, itself or through another script: that runner or script, and the step's limits.
fn test_step(step: &Step) -> Option<(String, Vec<Limit>)> {
    let words: Vec<&str> = step.argv.iter().map(|word| word.text()).collect();
    let program = *words.first().filter(|program| !IDLE.contains(program) && !is_chore(&words))?;
    let direct = RUNNERS.iter().find_map(|runner| {
        let at = words.iter().position(|word| runner.names.contains(&super::file_name(word)))?;
        let runs = runner.verb.is_none_or(|verb| words[at..].contains(&verb) || words[at..].contains(&"nextest"));
        runs.then(|| (runner.names[0].to_owned(), runner.limits(&words[at + 1..])))
    });
    let is_task_runner =
        matches!(program, "npm" | "pnpm" | "yarn" | "bun" | "deno" | "make" | "just" | "node" | "task");
    let task =
        words[1..].iter().position(|word| is_test_name(word) && !word.starts_with('-')).filter(|_| is_task_runner);
    // What follows a package script's name goes to its runner.
    let passed_on = |at: usize| if program == "make" { Vec::new() } else { RUNNERS[1].limits(&words[at + 2..]) };
    direct.or_else(|| task.map(|at| (words[at + 1].to_owned(), passed_on(at))))
}

/// A command that may name a runner, and does not run it.
fn is_chore(words: &[&str]) -> bool {
    let builds_only = matches!(super::file_name(words[0]), "mvn" | "mvnw" | "gradle" | "gradlew")
        && !words.iter().any(|word| is_test_name(word) || one_of!(*word => verify package build install));
    builds_only
        || one_of!(words[0] => cat cp mv rm ls mkdir which git grep chmod export curl)
        || words.iter().any(|word| one_of!(*word => "--version" "--help" add "install-deps" "merge-reports" binstall))
        || words.contains(&"install") && !words[0].contains("mvn")
}

/// One command of a CI step that checks something, or may.
pub struct Check {
    /// The runner, script or linter. `None` if we cannot tell.
    pub family: Option<String>,
    pub runs_tests: bool,
    pub command: String,
    /// The line of the script that holds it.
    pub line: String,
    pub is_masked: bool,
    pub(super) limits: Vec<Limit>,
}

impl Check {
    /// An action, template or program that may run tests out of our sight.
    pub fn elsewhere(name: &str) -> Option<Self> {
        let may_test = name.starts_with("./")
            || name.contains(".y")
            || is_test_name(&name.replace("checkout", "").replace("latest", ""));
        let is_a_script =
            name.ends_with(".sh") && ["ci", "verify", "check", "run"].iter().any(|word| name.contains(word));
        let (command, line) = (name.to_owned(), name.to_owned());
        let is_local_action = name.starts_with("./") && !name.contains(' ') && !name.ends_with(".sh");
        let may_test = may_test && (is_local_action || !name.starts_with("./") || is_test_name(name)) || is_a_script;
        may_test.then_some(Self {
            family: None,
            runs_tests: false,
            command,
            line,
            is_masked: false,
            limits: Vec::new(),
        })
    }
}

/// The checks in the script of a CI step, which stops at the first command that fails.
pub fn checks(script: &str) -> Vec<Check> {
    let mut parts = script.split("${{");
    let first = parts.next().unwrap_or("").to_owned();
    let script = parts.fold(first, |text, part| text + "MATRIX" + part.split_once("}}").map_or("", |(_, rest)| rest));
    let Ok(steps) = shell::read(&format!("set -eo pipefail\n{script}"), Dialect::Posix, Path::new("/nonexistent"))
    else {
        return Check::elsewhere(&script).into_iter().collect();
    };
    let keeps_status = ["$?", "exit 1", "PIPESTATUS", "if "].iter().any(|sign| script.contains(sign));
    let check = |step: &Step| {
        let words: Vec<&str> = step.argv.iter().map(|word| word.text()).collect();
        let command = words.join(" ");
        let lints = words!(ruff flake8 pylint mypy pyright eslint biome tsc clippy vet "golangci-lint" lint typecheck);
        let linter = || Some(((*words.iter().take(3).find(|word| lints(word))?).to_owned(), Vec::new()));
        let tests = test_step(step);
        let runs_tests = tests.is_some();
        let Some((family, mut limits)) = tests.or_else(|| linter().filter(|_| !is_chore(&words))) else {
            let is_task =
                words.first().is_some_and(|first| one_of!(*first => make just task npm pnpm yarn bun turbo nx))
                    && words.iter().any(|word| one_of!(*word => ci verify validate all coverage));
            let is_idle = words.first().is_none_or(|first| IDLE.contains(first) || is_chore(&words));
            return Check::elsewhere(&if is_task { format!("{command} (test)") } else { command }).filter(|_| !is_idle);
        };
        limits.retain(|limit| !limit.text.contains("MATRIX") && !limit.text.contains('$'));
        let line = script.lines().find(|line| words.iter().take(2).all(|word| line.contains(word)));
        let line = line.map_or(command.clone(), |line| line.trim().to_owned());
        Some(Check {
            family: Some(family),
            runs_tests,
            command,
            line,
            is_masked: !step.status_reaches && !keeps_status,
            limits,
        })
    };
    steps.iter().filter_map(check).collect()
}

pub fn is_test_name(name: &str) -> bool {
    name.contains("test") || name.contains("unit") || name == "check"
}

/// A script of these lines. A line that starts with `-` has its status ignored, as in make and tox.
pub fn script(name: &str, lines: &[String]) -> Section {
    let mut section = Section { name: name.to_owned(), ..Section::default() };
    let mut is_idle = true;
    let mut runs: Vec<(String, Vec<Limit>)> = Vec::new();
    for line in lines {
        let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let is_ignored = line[..line.len() - command.len()].contains('-');
        // In a folder that does not exist, globs stay as they were written.
        let Ok(steps) = shell::read(command, Dialect::Posix, Path::new("/nonexistent")) else {
            is_idle = false;
            continue;
        };
        for step in &steps {
            is_idle &= step.argv.first().is_none_or(|program| IDLE.contains(&program.text()));
            let Some(run) = test_step(step) else { continue };
            section.runs_tests = true;
            if is_ignored || !step.status_reaches {
                section
                    .limits
                    .push(Limit { text: format!("{name}: {}", line.trim()), effect: Effect::Always("masked".into()) });
            }
            runs.push(run);
        }
    }
    // One more run of a part takes nothing away from a run of the whole.
    let whole: Vec<String> =
        runs.iter().filter(|(_, limits)| limits.is_empty()).map(|(runner, _)| runner.clone()).collect();
    let mut selections = Vec::new();
    for (runner, limits) in runs {
        let (only, rest): (Vec<_>, Vec<_>) =
            limits.into_iter().partition(|limit| matches!(limit.effect, Effect::Only(..)));
        section.limits.extend(rest.into_iter().filter(|_| !whole.contains(&runner)));
        selections.push(only.into_iter().next());
    }
    // Several commands together run what any of them does.
    let joined = selections.into_iter().collect::<Option<Vec<Limit>>>().and_then(|all| {
        all.into_iter().reduce(|mut joined, next| {
            if let (Effect::Only(_, patterns), Effect::Only(_, more)) = (&mut joined.effect, next.effect) {
                patterns.extend(more);
            }
            joined
        })
    });
    section.limits.extend(joined);
    if is_idle {
        section.limits.push(Limit {
            text: format!("{name}: {}", lines.join("; ").trim()),
            effect: Effect::Always("idle".into()),
        });
    }
    section
}

/// The test targets of a Makefile or a justfile.
pub fn recipes(_: &str, text: &str) -> Option<Vec<Section>> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut variables = vec![("MAKE", "make")];
    let mut targets: Vec<(&str, Vec<String>)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#') && !line.trim().is_empty()) {
        if line.starts_with([' ', '\t']) {
            targets.last_mut().into_iter().for_each(|(_, lines)| lines.push(line.trim().to_owned()));
        } else if let Some((name, value)) = line.split_once('=') {
            variables.push((name.trim_end_matches([':', '?', '+', ' ']), value.trim()));
        } else if let Some((name, needs)) = line.split_once(':') {
            targets.push((name.trim(), needs.split_whitespace().map(|need| format!("make {need}")).collect()));
        }
    }
    let expand = |line: &String| {
        let expanded = variables.iter().rev().fold(line.clone(), |line, (name, value)| {
            line.replace(&format!("$({name})"), value).replace(&format!("${{{name}}}"), value)
        });
        // What is left is a variable from elsewhere, which the shell would take for a command.
        expanded.replace("$(", "${").replace(')', if expanded.contains("$(") { "}" } else { ")" })
    };
    let tests = targets.iter().filter(|(name, _)| is_test_name(name));
    Some(tests.map(|(name, lines)| script(name, &lines.iter().map(expand).collect::<Vec<_>>())).collect())
}
