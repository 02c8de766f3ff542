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
    switches: &["--collect-only", "--co", "--setup-only", "--setup-plan", "--snapshot-update"],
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
        filters: &["--skip", "--exclude", "--test"],
        ignores: &[],
        switches: &["--no-run", "--list", "--lib", "--doc"],
    },
    Runner {
        names: &["go"],
        verb: Some("test"),
        language: None,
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

/// The limits of a step that runs tests, itself or through another script.
fn test_step(step: &Step) -> Option<Vec<Limit>> {
    let words: Vec<&str> = step.argv.iter().map(|word| word.text()).collect();
    let program = *words.first().filter(|program| !IDLE.contains(program))?;
    let direct = RUNNERS.iter().find_map(|runner| {
        let at = words.iter().position(|word| runner.names.contains(&super::file_name(word)))?;
        let runs = runner.verb.is_none_or(|verb| words[at..].contains(&verb)) && !words.contains(&"install");
        runs.then(|| runner.limits(&words[at + 1..]))
    });
    let delegates = matches!(program, "npm" | "pnpm" | "yarn" | "bun" | "deno" | "make" | "just" | "node")
        && words[1..].iter().any(|word| is_test_name(word));
    direct.or_else(|| delegates.then(Vec::new))
}

pub fn is_test_name(name: &str) -> bool {
    name.contains("test") || name.contains("unit") || name == "check"
}

/// A script of these lines. A line that starts with `-` has its status ignored, as in make and tox.
pub fn script(name: &str, lines: &[String]) -> Section {
    let mut section = Section { name: name.to_owned(), ..Section::default() };
    let (mut is_idle, mut selections) = (true, Vec::new());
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
            let Some(limits) = test_step(step) else { continue };
            section.runs_tests = true;
            if is_ignored || !step.status_reaches {
                section
                    .limits
                    .push(Limit { text: format!("{name}: {}", line.trim()), effect: Effect::Always("masked".into()) });
            }
            let (only, rest): (Vec<_>, Vec<_>) =
                limits.into_iter().partition(|limit| matches!(limit.effect, Effect::Only(..)));
            section.limits.extend(rest);
            selections.push(only.into_iter().next());
        }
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
