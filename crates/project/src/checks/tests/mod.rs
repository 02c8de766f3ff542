//! Lines are judged against output captured from the real runners, in scratch projects.

mod by_output;
mod captures;
mod catalogue;
mod declared;
mod lines;
mod narrowing;
mod real;
mod scripts;
mod tools;

use super::*;
use crate::project::Project;
use smtw_syntax::shell::{self, Dialect};
use std::fs;
use std::path::PathBuf;

const PYTHON: &[(&str, &str)] = &[
    ("pyproject.toml", "[project]\nname = 'calc'\n"),
    ("calc.py", ""),
    ("text.py", ""),
    (
        "tests/test_calc.py",
        "import pytest\ndef test_adds(): ...\n\
         class TestMore:\n    @pytest.mark.slow\n    def test_doubles(self): ...\n",
    ),
    ("tests/test_text.py", "def test_shout(): ...\n"),
];
const RUST: &[(&str, &str)] = &[
    ("Cargo.toml", "[package]\nname = 'calc'\n"),
    ("src/lib.rs", "mod tests {\n#[test]\nfn adds() {}\n}\n"),
    ("tests/more.rs", "#[test]\nfn doubles() {}\n"),
];
const NODE: &[(&str, &str)] = &[
    ("package.json", r#"{"name": "calc", "scripts": {"test": "node --test"}}"#),
    ("calc.js", ""),
    (
        "test/calc.test.js",
        "require('node:test');\ndescribe('calc', () => { it('adds', () => {}); it('doubles', () => {}); });\n",
    ),
];
const WORKSPACE: &[(&str, &str)] = &[
    ("package.json", r#"{"workspaces": ["packages/*"]}"#),
    ("packages/api/package.json", r#"{"name": "@calc/api", "scripts": {"test": "node --test"}}"#),
    ("packages/api/test/calc.test.js", ""),
    (
        "packages/web/package.json",
        r#"{"name": "@calc/web", "scripts": {"test": "node --test"}, "dependencies": {"@calc/ui": "*"}}"#,
    ),
    ("packages/web/test/calc.test.js", ""),
    ("packages/ui/package.json", r#"{"name": "@calc/ui"}"#),
];

fn captures() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/runners")
}

struct Capture {
    line: String,
    exit: i32,
    output: String,
}

fn capture(name: &str) -> Capture {
    let text = fs::read_to_string(captures().join(format!("{name}.txt"))).unwrap();
    let [line, exit, output] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else { panic!("{name} has no header") };
    Capture { line: line[2..].into(), exit: exit[5..].parse().unwrap(), output: output.into() }
}

fn printed(name: &str) -> String {
    capture(name).output
}

struct World {
    _folder: tempfile::TempDir,
    project: Project,
    files: Vec<String>,
}

impl World {
    fn new(sets: &[&[(&str, &str)]]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let project = Project::scratch(root);
        let mut world = Self { _folder: folder, project, files: Vec::new() };
        sets.concat().into_iter().for_each(|(name, text)| world.put(name, text));
        world
    }

    fn put(&mut self, name: &str, text: &str) {
        let path = self.project.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self.files.retain(|file| file != name);
        self.files.push(name.into());
    }

    fn under(mut self, dir: &str, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(name, text)| self.put(&format!("{dir}/{name}"), text));
        self
    }

    fn declaring(mut self, tables: &str) -> Self {
        self.project.config = toml::from_str(&format!("schema_version = 1\nsupervision = true\n{tables}")).unwrap();
        self
    }

    fn sh(&self, line: &str) -> (i32, String) {
        let mut command = std::process::Command::new("sh");
        let done =
            command.args(["-c", &format!("exec 2>&1\n{line}")]).current_dir(&self.project.root).output().unwrap();
        (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap())
    }

    fn judge(&self, line: &str, shown: Shown) -> Vec<Run> {
        let steps = shell::read(line, Dialect::Posix, &self.project.root).unwrap();
        let found = steps.iter().enumerate().map(|(index, step)| (index, recognise(&self.project, step)));
        let invocations: Vec<_> = found.flat_map(|(index, all)| all.into_iter().map(move |one| (index, one))).collect();
        let output = shown.output.replace("/project", &self.project.root.to_string_lossy());
        let runs = judge(&self.project, &steps, &invocations, Shown { output: &output, ..shown });
        // Through the ledger's format, as every run goes.
        let stored = |(_, run): (usize, Run)| {
            let json = serde_json::to_string(&run).unwrap();
            assert!(!json.contains(&*self.project.root.to_string_lossy()), "an absolute path in {json}");
            serde_json::from_str(&json).unwrap()
        };
        runs.into_iter().map(stored).collect()
    }

    /// An empty `output` stands for one that the host did not pass on.
    fn runs(&self, line: &str, exit: i32, output: &str) -> Vec<Run> {
        let output = if output.is_empty() { "(truncated)" } else { output };
        self.judge(line, Shown { exit: Some(exit), output, began: None })
    }

    #[track_caller]
    fn run(&self, line: &str, exit: i32, output: &str) -> Run {
        self.runs(line, exit, output).into_iter().next().unwrap_or_else(|| panic!("`{line}` made no run"))
    }

    fn ask<T>(&self, question: impl FnOnce(&Catalogue) -> T) -> T {
        let files: Vec<&str> = self.files.iter().map(String::as_str).collect();
        question(&Catalogue::new(&self.project, &files))
    }

    fn owed(&self, path: &str) -> Vec<Check> {
        self.ask(|catalogue| catalogue.owed_by(path))
    }

    /// Whether passing runs of the line serve every check that the file owes.
    #[track_caller]
    fn covers(&self, line: &str, exit: i32, output: &str, path: &str) -> bool {
        let (runs, owed) = (self.runs(line, exit, output), self.owed(path));
        assert!(!owed.is_empty(), "{path} owes nothing");
        owed.iter().all(|check| runs.iter().any(|run| run.verdict == Verdict::Passed && run.serves(check, path)))
    }
}

/// Collects every wrong row of a table, so that one failure does not hide the next.
#[derive(Default)]
struct Table(Vec<String>);

impl Table {
    fn expect<T: PartialEq + std::fmt::Debug>(&mut self, row: impl std::fmt::Display, got: T, wanted: T) {
        if got != wanted {
            self.0.push(format!("{row}: got {got:?}, wanted {wanted:?}"));
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.0.is_empty(), "\n{}", self.0.join("\n"));
    }
}
