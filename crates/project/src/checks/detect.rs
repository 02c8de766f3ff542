//! The suite or build of one package, and the project's own way of starting it.

use super::Strength;
use super::catalogue::{Check, Kind};
use super::command::{Ending, ending};
use super::packages::{self, Package};
use super::recognise::{self, Follower};
use crate::project::Project;
use smtw_base::paths::{self, parent, upward};
use smtw_base::text;
use smtw_syntax::runners::Language;
use smtw_syntax::shell::{self, Dialect};

/// One package in one language.
pub struct Folder<'a> {
    pub project: &'a Project,
    pub dir: &'a str,
    pub language: Language,
    pub tests: &'a [&'a str],
    /// Those of the packages below it.
    pub nested_tests: Vec<&'a str>,
    /// It has a Makefile or a justfile.
    pub is_scripted: bool,
    pub is_end_to_end: Box<dyn Fn(&str) -> bool + 'a>,
}

/// Whether a file has a test in it, and is not just named or placed like one.
pub fn holds_tests(project: &Project, file: &str) -> bool {
    let signs: &[&str] = match Language::of_source(file) {
        Some(Language::Rust) => &["#[test", "::test]", "::test(", "#[rstest"],
        Some(Language::Python) => &["def test"],
        Some(Language::Go) => &["func Test", "func Example", "func Fuzz"],
        _ => &[""],
    };
    packages::text(project, "", file).is_some_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

fn follow<'a>(project: &'a Project, dir: &str, line: &str) -> Option<Follower<'a>> {
    let steps = shell::read(line, Dialect::Posix, &project.root.join(dir)).ok()?;
    Some(Follower::follow(project, steps.first()?, false))
}

/// Whether a run of this script could ever count. One with a known runner needs tests for it to find.
fn can_pass(project: &Project, followed: &Follower, has_tests: bool) -> bool {
    followed.found.iter().filter(|found| found.is_suite()).any(|found| match &found.kind {
        recognise::Kind::TestScript { task, is_idle } => !is_idle && !task.was_changed(project),
        _ => has_tests || found.runner().is_some_and(|(_, request)| !request.paths.is_empty()),
    })
}

fn check(dir: &str, run: String, kind: Kind) -> Check {
    let words = run
        .split(' ')
        .skip_while(|word| word.contains("python") || matches!(*word, "-m" | "uv" | "run" | "poetry" | "npx"));
    let name = words.take_while(|word| word.starts_with(char::is_alphabetic)).collect::<Vec<_>>().join(" ");
    Check { name: if name.is_empty() { run.clone() } else { name }, run, dir: dir.into(), declared: false, kind }
}

/// The files that a check's own command lines name, such as the script that it starts or a config that it is given.
pub fn inputs(project: &Project, check: &Check) -> Vec<String> {
    let found = follow(project, &check.dir, &check.run).map_or(Vec::new(), |followed| followed.found);
    let place =
        |dir: &str, word: &str| project.relative(&project.root.join(dir).join(word.rsplit('=').next().unwrap_or(word)));
    let named = found.iter().flat_map(|found| {
        let dir = found.dir.as_deref().unwrap_or(&check.dir);
        found.call.file.iter().chain(&found.call.args).map(move |word| place(dir, word))
    });
    named.collect()
}

/// The `test` target of a Makefile or justfile, for a folder in which no language has a suite.
pub fn scripted(project: &Project, dir: &str) -> Option<Check> {
    let has_justfile =
        ["justfile", "Justfile", ".justfile"].iter().any(|name| project.root.join(dir).join(name).is_file());
    let mut lines =
        ["make test", "make check", "just test"].into_iter().filter(|line| has_justfile || !line.starts_with("just"));
    // A known runner here would have had a suite of its own, unless its tests are in the packages below.
    let leads_down = |followed: &Follower| followed.found.iter().any(|found| found.dir.as_deref() != Some(dir));
    let line = lines.find(|line| {
        follow(project, dir, line).is_some_and(|followed| can_pass(project, &followed, leads_down(&followed)))
    })?;
    Some(check(dir, line.into(), Kind::Suite(None)))
}

/// Whether such a target may load a language. One that only starts known runners loads theirs, and C.
pub fn may_load(project: &Project, check: &Check, language: Option<Language>) -> bool {
    let found = follow(project, &check.dir, &check.run).map_or(Vec::new(), |followed| followed.found);
    let mut languages = found.iter().filter(|found| found.is_suite()).map(|found| found.language());
    language == Some(Language::C) || languages.any(|its| its.is_none() || its == language)
}

/// `make`, if all that it does is to compile.
pub fn compiling_makefile(project: &Project, dir: &str) -> Option<Check> {
    let followed = follow(project, dir, "make")?;
    let compilers = followed.found.iter().filter(|found| found.language() == Some(Language::C)).count();
    (compilers > 0 && compilers == followed.leaves.len())
        .then(|| check(dir, "make".into(), Kind::Build(Some(Language::C))))
}

pub fn suite(folder: &Folder) -> Option<Check> {
    let has_tests = folder.tests.iter().any(|file| holds_tests(folder.project, file) && !(folder.is_end_to_end)(file));
    let run = match folder.language {
        Language::JavaScript => folder.javascript(),
        Language::Rust => folder.rust(has_tests),
        _ if !has_tests && folder.language != Language::C => None,
        Language::Python => folder.own_target().or_else(|| folder.python()),
        Language::Go => folder.has("go.mod").then(|| "go test ./...".into()),
        Language::Ruby => {
            let bundle = if folder.has("Gemfile") { "bundle exec " } else { "" };
            match folder.tests.iter().any(|file| file.ends_with("_spec.rb")) {
                true => Some(format!("{bundle}rspec")),
                false if folder.has("bin/rails") => Some("bin/rails test".into()),
                false => folder.has("Rakefile").then(|| format!("{bundle}rake test")),
            }
        }
        Language::Php => Some(if folder.has("vendor/bin/phpunit") { "vendor/bin/phpunit" } else { "phpunit" }.into()),
        Language::Jvm => folder.jvm().map(|tool| format!("{tool} test")),
        Language::Dotnet => Some("dotnet test".into()),
        Language::C => (folder.mentions("CMakeLists.txt", "enable_testing")
            || folder.mentions("CMakeLists.txt", "include(CTest)"))
        .then(|| "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure".into()),
        Language::PowerShell => Some("pwsh -Command Invoke-Pester".into()),
        Language::Perl => Some("prove -l".into()),
        Language::Elixir => folder.has("mix.exs").then(|| "mix test".into()),
        Language::Swift => folder.has("Package.swift").then(|| "swift test".into()),
        Language::Dart if folder.mentions("pubspec.yaml", "flutter:") => Some("flutter test".into()),
        Language::Dart => folder.has("pubspec.yaml").then(|| "dart test".into()),
    };
    Some(check(folder.dir, run?, Kind::Suite(Some(folder.language))))
}

/// The type check or build of a package that has no suite.
pub fn build(folder: &Folder) -> Option<Check> {
    let run = match folder.language {
        Language::Rust => Some("cargo check".into()),
        Language::Python => {
            let is_set_up = folder.mentions("pyproject.toml", "[tool.mypy") || folder.has("mypy.ini");
            (is_set_up && which::which("mypy").is_ok()).then(|| "mypy .".into())
        }
        Language::Go => Some("go vet ./...".into()),
        Language::JavaScript => folder.javascript_build(),
        Language::Jvm => {
            folder.jvm().map(|tool| format!("{tool} {}", if tool.contains("mvn") { "compile" } else { "classes" }))
        }
        Language::Dotnet => Some("dotnet build".into()),
        Language::C => Some("cmake -B build && cmake --build build".into()),
        _ => None,
    };
    Some(check(folder.dir, run?, Kind::Build(Some(folder.language))))
}

impl Folder<'_> {
    fn has(&self, file: &str) -> bool {
        self.project.root.join(self.dir).join(file).exists()
    }

    /// The same, here or in a folder above, as the path from here.
    fn above(&self, file: &str) -> Option<String> {
        let level = upward(self.dir).position(|dir| self.project.root.join(dir).join(file).exists())?;
        Some("../".repeat(level) + file)
    }

    fn mentions(&self, file: &str, word: &str) -> bool {
        packages::text(self.project, self.dir, file).is_some_and(|text| text.contains(word))
    }

    /// The first few test files are enough to tell their framework.
    fn tests_mention(&self, word: &str) -> bool {
        self.tests
            .iter()
            .take(20)
            .any(|file| packages::text(self.project, "", file).is_some_and(|text| text.contains(word)))
    }

    /// `make test`, where it does nothing but start this language's runner in the way that the project wants.
    fn own_target(&self) -> Option<String> {
        let is_plain = |followed: Follower| {
            let is_ours = |found: &recognise::Invocation| {
                found.language() == Some(self.language) && found.is_suite() && found.dir.as_deref() == Some(self.dir)
            };
            followed.leaves == [true] && followed.found.iter().any(|found| is_ours(found) && found.runner().is_some())
        };
        let is_phony = !self.has("test") || self.mentions("Makefile", ".PHONY");
        let mut lines =
            [("make", is_phony), ("just", true)].into_iter().filter(|(_, usable)| self.is_scripted && *usable);
        let works = |(tool, _): &(&str, bool)| {
            follow(self.project, self.dir, &format!("{tool} test")).is_some_and(is_plain) && which::which(tool).is_ok()
        };
        lines.find(works).map(|(tool, _)| format!("{tool} test"))
    }

    fn python(&self) -> Option<String> {
        let managers = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile.lock", "pipenv")];
        let interpreters = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe"];
        let environment = interpreters.iter().find_map(|file| self.above(file));
        let is_usable = |tool: &str| environment.is_none() || which::which(tool).is_ok();
        let manager = managers.iter().find(|(lock, tool)| self.above(lock).is_some() && is_usable(tool));
        let python = (manager.map(|(_, tool)| format!("{tool} run python")))
            .or(environment)
            .unwrap_or_else(|| if cfg!(windows) { "python" } else { "python3" }.into());
        let configs = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt", "Pipfile"];
        let is_configured = self.has("pytest.ini") || self.has("conftest.py") || self.has("tests/conftest.py");
        let wants_pytest = is_configured || configs.iter().any(|file| self.mentions(file, "pytest"));
        if wants_pytest
            || !self.tests_mention("TestCase")
            || self.tests_mention("import pytest")
            || self.tests_mention("\ndef test")
        {
            // pipx and its like install pytest where no Python on the PATH can import it.
            let stands_apart = python == "python3"
                && which::which("pytest").is_ok_and(|path| !path.with_file_name("python3").exists());
            let pytest = if stands_apart { "pytest -q".into() } else { format!("{python} -m pytest -q") };
            // It does not look for `tests.py` unless told to.
            let is_sought =
                wants_pytest || self.tests.iter().any(|file| !matches!(paths::name(file), "test.py" | "tests.py"));
            let named =
                self.tests.iter().filter(|_| !is_sought).map(|file| file[self.dir.len()..].trim_start_matches('/'));
            return Some(named.fold(pytest, |line, file| format!("{line} {}", text::quote(file))));
        } else if self.has("manage.py") {
            return Some(format!("{python} manage.py test"));
        }
        // Discovery enters only folders that are packages.
        let folder = self.tests.iter().map(|file| parent(file)).min_by_key(|folder| folder.len())?;
        let below = folder[self.dir.len()..].trim_start_matches('/');
        let is_found = upward(below).all(|dir| dir.is_empty() || self.has(&format!("{dir}/__init__.py")));
        Some(if is_found {
            format!("{python} -m unittest")
        } else {
            format!("{python} -m unittest discover -s {}", text::quote(below))
        })
    }

    fn rust(&self, has_tests: bool) -> Option<String> {
        let manifest = packages::cargo_manifest(self.project, self.dir)?;
        let has_members = manifest["workspace"].get("members").is_some();
        let has_example =
            |text: String| text.lines().any(|line| matches!(line.trim(), "/// ```" | "//! ```" | "/// ```rust"));
        let has_doc_tests = || {
            self.has("src/lib.rs")
                && self.tests.iter().filter_map(|file| packages::text(self.project, "", file)).any(has_example)
        };
        if has_tests && manifest.get("package").is_some() || has_doc_tests() {
            Some(
                if manifest["workspace"].get("default-members").is_some() {
                    "cargo test --workspace"
                } else {
                    "cargo test"
                }
                .into(),
            )
        } else {
            (has_members && self.nested_tests.iter().any(|file| holds_tests(self.project, file)))
                .then(|| "cargo test --workspace".into())
        }
    }

    fn package(&self) -> Option<Package> {
        packages::npm_package(self.project, self.dir, "package.json")
    }

    fn package_manager(&self) -> &'static str {
        let locks = [
            ("pnpm-lock.yaml", "pnpm"),
            ("pnpm-workspace.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun"),
            ("bun.lockb", "bun"),
        ];
        let declared = upward(self.dir).find_map(|dir| {
            packages::json(self.project, dir, "package.json")?["packageManager"].as_str().map(String::from)
        });
        let is_used = |(lock, tool): &(&str, &str)| {
            declared.as_ref().map_or_else(|| self.above(lock).is_some(), |name| name.starts_with(tool))
        };
        locks.into_iter().find(is_used).map_or("npm", |(_, tool)| tool)
    }

    /// The line that runs one of the package's scripts, so that it ends by itself. `None` if it cannot be made to.
    fn script_line(&self, package: &Package, name: &str) -> Option<String> {
        let manager = self.package_manager();
        let line = if name == "test" && manager != "bun" {
            format!("{manager} test")
        } else {
            format!("{manager} run {name}")
        };
        let called = |name: &str| -> Vec<String> {
            let words: Vec<&str> = package.script(name).unwrap_or_default().split(' ').collect();
            let starts_a_script = words! {run npm pnpm yarn "run-s" "run-p" "npm-run-all"};
            let named = words.iter().skip_while(|word| !starts_a_script(word));
            named.filter(|word| package.script(word).is_some()).map(|&word| word.into()).collect()
        };
        let own = package.script(name)?;
        let scripts = packages::closure(&[name.into()], called);
        let commands = scripts.iter().flat_map(|name| package.script(name).unwrap_or_default().split(['&', ';']));
        let mut waiting =
            commands.map(|command| (command, ending(command))).filter(|(_, end)| *end != Ending::ByItself);
        match waiting.next() {
            None => Some(line),
            Some((_, Ending::ByItself | Ending::Never)) => None,
            Some((command, Ending::With(flag))) if own.ends_with(command) && waiting.next().is_none() => {
                Some(format!("{line}{} {flag}", if manager == "npm" { " --" } else { "" }))
            }
            Some((_, Ending::With(_))) => Some(format!("CI=true {line}")),
        }
    }

    /// How the package's manager starts a program that the package has installed.
    fn launcher(&self) -> &'static str {
        match self.package_manager() {
            "pnpm" => "pnpm exec",
            "yarn" => "yarn",
            "bun" => "bunx",
            _ => "npx",
        }
    }

    fn javascript_build(&self) -> Option<String> {
        let package = self.package()?;
        let builds = |line: &String| {
            let found = follow(self.project, self.dir, line).map_or(Vec::new(), |followed| followed.found);
            found.iter().any(|found| found.strength == Strength::Build)
        };
        let names =
            ["typecheck", "type-check", "check-types", "check:types", "types", "tsc", "tsc:check", "build", "compile"];
        let has_compiler = || self.has("tsconfig.json") && self.uses("typescript");
        (names.iter().filter_map(|name| self.script_line(&package, name)).find(builds))
            .or_else(|| has_compiler().then(|| format!("{} tsc --noEmit", self.launcher())))
    }

    fn uses(&self, dependency: &str) -> bool {
        let mut above = upward(self.dir).filter_map(|dir| packages::npm_package(self.project, dir, "package.json"));
        above.any(|package| package.depends_on(dependency))
    }

    fn javascript(&self) -> Option<String> {
        let (manager, package) = (self.package_manager(), self.package());
        let has_own_tests = self.tests.iter().any(|file| !(self.is_end_to_end)(file));
        let has_tests = has_own_tests || self.nested_tests.iter().any(|file| !(self.is_end_to_end)(file));
        let drives_a_browser = |found: &recognise::Invocation| {
            let definition =
                if let recognise::Kind::TestScript { task, .. } = &found.kind { &task.definition[..] } else { &[] };
            let mut words = [&found.call.program].into_iter().chain(definition).flat_map(|text| text.split([' ', '"']));
            words.any(words! {playwright cypress wdio nightwatch testcafe})
        };
        let passes = |line: &String| {
            follow(self.project, self.dir, line).is_some_and(|followed| {
                can_pass(self.project, &followed, has_tests) && !followed.found.iter().any(drives_a_browser)
            })
        };
        let names = ["test", "test:unit", "test:run", "test:once", "unit"];
        let mut lines = names.iter().filter_map(|name| self.script_line(package.as_ref()?, name));
        if let Some(line) = lines.find(passes) {
            return Some(line);
        }
        if !has_own_tests {
            let is_workspace = self.has("pnpm-workspace.yaml")
                || package.is_some_and(|package| package.manifest.get("workspaces").is_some());
            let all = if manager == "pnpm" { "pnpm -r test" } else { "npm test --workspaces --if-present" };
            return Some(all.to_owned()).filter(|line| is_workspace && passes(line));
        }
        let by_import = [("node:test", "node --test"), ("bun:test", "bun test"), ("Deno.test", "deno test")];
        let by_package = [("vitest", "vitest run"), ("jest", "jest"), ("mocha", "mocha")];
        let imported =
            by_import.into_iter().find(|(module, _)| self.tests_mention(module)).map(|(_, line)| line.into());
        let installed = || by_package.into_iter().find(|(name, _)| self.uses(name));
        imported.or_else(|| installed().map(|(_, line)| format!("{} {line}", self.launcher())))
    }

    fn jvm(&self) -> Option<&'static str> {
        let tools = [("mvnw", "./mvnw"), ("gradlew", "./gradlew"), ("pom.xml", "mvn")];
        let is_gradle = Language::Jvm.manifests().iter().any(|file| self.has(file));
        tools.into_iter().find(|(file, _)| self.has(file)).map(|(_, tool)| tool).or(is_gradle.then_some("gradle"))
    }
}
