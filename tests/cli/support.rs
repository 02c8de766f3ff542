//! A scratch project with its own home and temp folder, and an emptied environment.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub const SMTW: &str = env!("CARGO_BIN_EXE_smtw");
pub const CONFIG: &str = "schema_version = 1\nsupervision = true\n";

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    /// Both streams.
    pub output: String,
}

impl Scratch {
    /// These files, outside git.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [root, home, tmp] = ["project", "home", "tmp"].map(|name| {
            let path = dunce::canonicalize(folder.path()).unwrap().join(name);
            fs::create_dir(&path).unwrap();
            path
        });
        let scratch = Self { _folder: folder, root, home, tmp };
        files.iter().for_each(|(name, text)| scratch.put(name, text));
        scratch
    }

    /// These files and a config, committed on `main`.
    pub fn repo(files: &[(&str, &str)]) -> Self {
        let scratch = Self::with(&[&[(".smtw.toml", CONFIG)], files].concat());
        scratch.ok("git init -q -b main && git config gc.auto 0 && git add -A && git commit -qm start");
        scratch
    }

    pub fn put(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let path = [Path::new(SMTW).parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&inherited));
        let rustup = env::var_os("RUSTUP_HOME").unwrap_or_else(|| env::home_dir().unwrap().join(".rustup").into());
        let mut command = Command::new(program);
        command.current_dir(&self.root).stdin(Stdio::null()).env_clear().env("PATH", env::join_paths(path).unwrap());
        command.env("HOME", &self.home).env("TMPDIR", &self.tmp).env("RUSTUP_HOME", rustup).env("LANG", "C.UTF-8");
        command.env("PYTHONDONTWRITEBYTECODE", "1").env("CARGO_NET_OFFLINE", "true");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    /// Runs a line in the person's own terminal.
    pub fn sh(&self, line: &str) -> Ran {
        self.sh_with(line, &[])
    }

    pub fn sh_with(&self, line: &str, env: &[(&str, &str)]) -> Ran {
        let mut command = self.command("bash");
        let output = command.args(["-c", &format!("exec 2>&1\n{line}")]).envs(env.iter().copied()).output().unwrap();
        Ran { code: output.status.code().unwrap_or(-1), output: String::from_utf8_lossy(&output.stdout).into_owned() }
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> String {
        let ran = self.sh(line);
        assert_eq!(ran.code, code, "`{line}` printed:\n{}", ran.output);
        ran.output
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        let output = self.sh(line).output;
        serde_json::from_str(&output).unwrap_or_else(|error| panic!("`{line}`: {error}:\n{output}"))
    }
}
