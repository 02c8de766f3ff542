//! A throwaway project, home and environment.

mod fixture;
mod snapshot;

pub use fixture::{FixtureCache, Warmed};
pub use snapshot::{Snapshot, selected};

use super::scenario::{OWN_PLUGIN, Scenario};
use anyhow::{Context, Result, ensure};
use smtw_base::process::{self, Ending, Finished, Input};
use smtw_base::{files, text};
use smtw_hosts::Host;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

/// All that a child inherits, besides `PATH`. Windows programs do not start without these.
const INHERITED: [&str; 4] = ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT"];
const GIT_CONFIG: &str = "[user]\nname = smtw sim\nemail = sim@example.invalid\n\
    [init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    pub plugins: Vec<PathBuf>,
    pub host: Host,
    pub timeout: Duration,
    here: PathBuf,
    env: BTreeMap<String, OsString>,
    /// Ctrl-C must not skip the folder's removal.
    _interrupts: process::DeferredInterrupts,
}

impl Sandbox {
    /// Empty folders, and the running binary first on the `PATH`.
    pub fn new(scenario: &Scenario, host: Host, timeout: Duration) -> Result<Self> {
        let _interrupts = process::defer_interrupts();
        let folder = tempfile::Builder::new().prefix("smtw-sim-").tempdir().context("no temporary folder")?;
        let root = dunce::canonicalize(folder.path())?;
        files::create_private_dir(&root.join("bin"))?;
        let [project, home, tmp] = ["project", "home", "tmp"].map(|name| root.join(name));
        [&project, &home, &tmp].into_iter().try_for_each(|path| files::create_private_dir(path))?;
        let (here, plugins, env) = (scenario.beside("."), Vec::new(), BTreeMap::new());
        let mut sandbox = Self { folder, root, project, home, tmp, plugins, host, timeout, here, env, _interrupts };
        sandbox.offer("smtw", &env::current_exe()?)?;
        for plugin in &scenario.plugins {
            let folder = if plugin == OWN_PLUGIN { sandbox.unpack_own_plugin()? } else { scenario.beside(plugin) };
            sandbox.plugins.push(folder);
        }
        sandbox.set_environment(scenario)?;
        Ok(sandbox)
    }

    fn set_environment(&mut self, scenario: &Scenario) -> Result<()> {
        let path = env::join_paths([self.root.join("bin")].into_iter().chain(search_path(scenario)))?;
        // Codex runs a login shell, whose system profile replaces the PATH.
        fs::write(self.home.join(".profile"), format!("export PATH={}\n", text::quote(&path.to_string_lossy())))?;
        fs::write(self.home.join(".gitconfig"), GIT_CONFIG)?;
        let mut env: BTreeMap<String, OsString> = [
            ("PATH", path),
            ("HOME", self.home.clone().into()),
            ("TMPDIR", self.tmp.clone().into()),
            ("SHELL", which::which("bash").unwrap_or_else(|_| "/bin/sh".into()).into()),
            ("GIT_CONFIG_GLOBAL", self.home.join(".gitconfig").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "dumb".into()),
            ("NO_COLOR", "1".into()),
        ]
        .map(|(name, value)| (name.to_owned(), value))
        .into();
        if cfg!(windows) {
            env.extend(INHERITED.into_iter().filter_map(|name| Some((name.to_owned(), env::var_os(name)?))));
            let folders = [("USERPROFILE", &self.home), ("TEMP", &self.tmp), ("TMP", &self.tmp)];
            env.extend(folders.map(|(name, folder)| (name.to_owned(), folder.into())));
        }
        env.extend(scenario.env.iter().map(|(name, value)| (name.clone(), self.fill(value).into())));
        self.env = env;
        Ok(())
    }

    fn unpack_own_plugin(&self) -> Result<PathBuf> {
        let folder = self.root.join("plugin");
        for (path, content) in smtw_hosts::plugin_files() {
            files::write_project_file(&folder.join(path), content.as_bytes())?;
        }
        Ok(folder)
    }

    /// Puts a program first on the children's `PATH`.
    pub fn offer(&self, name: &str, program: &Path) -> Result<()> {
        fixture::link_or_copy(program, &self.program(name))
            .with_context(|| format!("cannot link {}", program.display()))
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Lays out the fixture, commits it, and runs the set-up. Gives the fixture as it was.
    pub fn furnish(&self, scenario: &Scenario, cache: &FixtureCache) -> Result<Snapshot> {
        cache.lay_out(scenario, &self.project)?;
        let fixture = Snapshot { files: snapshot::hashes(&self.project), ..Snapshot::default() };
        // Even an empty project is a repository, so that no tool looks above it for its root.
        self.must("git init -q && git add -A && git commit -q --allow-empty -m fixture")?;
        scenario.setup.iter().try_for_each(|line| self.must(line))?;
        Ok(fixture)
    }

    /// Fills in `{{host}}`, `{{project}}`, `{{here}}` and `{{plugin}}`.
    pub fn fill(&self, template: &str) -> String {
        self.fill_with(template, str::to_owned)
    }

    /// The same for a shell line, where each becomes one word.
    pub fn fill_line(&self, template: &str) -> String {
        self.fill_with(template, |value| text::quote(value).into_owned())
    }

    fn fill_with(&self, template: &str, escape: impl Fn(&str) -> String) -> String {
        let values = [
            ("{{host}}", Path::new(self.host.name())),
            ("{{project}}", &self.project),
            ("{{here}}", &self.here),
            ("{{plugin}}", self.plugins.first().unwrap_or(&self.here)),
        ];
        let fill = |text: String, (name, value): (&str, &Path)| text.replace(name, &escape(&value.to_string_lossy()));
        values.into_iter().fold(template.to_owned(), fill)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.confine(Command::new(program))
    }

    pub fn shell(&self, line: &str) -> Command {
        self.confine(process::shell(line))
    }

    /// A line that was written for a host's shell tool, which is bash where there is one.
    pub fn agent_shell(&self, line: &str) -> Command {
        let mut command = self.command(&self.env["SHELL"]);
        command.args(["-c", line]);
        command
    }

    fn confine(&self, mut command: Command) -> Command {
        command.current_dir(&self.project).env_clear().envs(&self.env);
        command
    }

    pub fn run(&self, command: Command, options: process::Options) -> Result<Finished> {
        self.converse(command, options, &mut |_| Input::Close)
    }

    pub fn converse(
        &self,
        command: Command,
        options: process::Options,
        next: &mut dyn FnMut(&[u8]) -> Input,
    ) -> Result<Finished> {
        let program = command.get_program().to_string_lossy().into_owned();
        let options = process::Options { timeout: options.timeout.or(Some(self.timeout)), ..options };
        let finished =
            process::converse(command, &options, next).with_context(|| format!("could not start {program}"))?;
        ensure!(finished.ending != Ending::Interrupted, "interrupted");
        Ok(finished)
    }

    /// Runs one of the scenario's lines, as the person would.
    pub fn sh(&self, template: &str) -> Result<Finished> {
        self.run(self.shell(&self.fill_line(template)), process::Options::default())
    }

    pub fn must(&self, template: &str) -> Result<()> {
        let finished = self.sh(template)?;
        ensure!(finished.ending == Ending::Exited(0), "`{template}` {}", how_it_went(&finished));
        Ok(())
    }

    /// Leaves the folder on disk.
    pub fn keep(self) -> PathBuf {
        let _ = self.folder.keep();
        self.root
    }
}

/// The scenario's own folders, then the person's `PATH`, through which a host's interpreter is found too.
pub fn search_path(scenario: &Scenario) -> Vec<PathBuf> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter_map(|entry| std::path::absolute(entry).ok());
    scenario.path.iter().map(|folder| scenario.beside(folder)).chain(inherited).collect()
}

/// `exited 1: the end of its output`.
pub fn how_it_went(finished: &Finished) -> String {
    let ending = match finished.ending {
        Ending::Exited(code) => format!("exited {code}"),
        Ending::TimedOut => format!("was killed after {} s", finished.took.as_secs()),
        Ending::Signalled | Ending::Interrupted => "was ended by a signal".to_owned(),
    };
    let output = if finished.stderr.trim().is_empty() { &finished.output } else { &finished.stderr };
    let output = strip_ansi_escapes::strip_str(output);
    let output = output.trim();
    match output.ceil_char_boundary(output.len().saturating_sub(400)) {
        _ if output.is_empty() => ending,
        0 => format!("{ending}: {output}"),
        start => format!("{ending}: …{}", &output[start..]),
    }
}
