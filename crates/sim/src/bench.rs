//! The host under test, found and ready to start.

use super::drivers::{self, Driver};
use super::live::{Live, withhold_tokens};
use super::report::{Mode, Report, Section};
use super::sandbox::{Sandbox, how_it_went, search_path};
use super::scenario::Scenario;
use anyhow::{Context, Result, ensure};
use smtw_base::process::{self, Ending};
use smtw_base::text::one_line;
use smtw_hosts::Host;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const SCRIPTED_TIMEOUT: u64 = 120;
const LIVE_TIMEOUT: u64 = 600;

pub struct Bench {
    pub(super) driver: &'static dyn Driver,
    pub(super) program: PathBuf,
    pub(super) version: String,
    pub(super) live: Option<Live>,
    /// Overrides every scenario's own.
    timeout: Option<u64>,
    node: Option<PathBuf>,
    /// Holds what the sessions of one run share.
    shared: Sandbox,
}

impl Bench {
    pub fn new(host: Host, program: Option<&Path>, live: Option<Live>, timeout: Option<u64>) -> Result<Self> {
        let driver = drivers::for_host(host)?;
        let wanted = program.unwrap_or(host.profile().program.unwrap_or(host.name()).as_ref());
        // A bare name may also mean a file in this folder.
        let found = which::which(wanted)
            .or_else(|error| program.and_then(|name| which::which(Path::new(".").join(name)).ok()).ok_or(error));
        let found = found
            .ok()
            .with_context(|| format!("cannot find a program {}; give its path with --host-bin", wanted.display()))?;
        let program = std::path::absolute(found)?;
        let shared =
            Sandbox::new(&Scenario::default(), host, Duration::from_secs(timeout.unwrap_or(SCRIPTED_TIMEOUT)))?;
        let mut bench =
            Self { driver, node: real_node(&program), program, version: String::new(), live, timeout, shared };
        bench.offer_node(&bench.shared)?;
        bench.version = bench.ask_version()?;
        Ok(bench)
    }

    fn ask_version(&self) -> Result<String> {
        let mut command = self.command(&self.shared);
        command.arg("--version");
        let finished = self.shared.run(command, process::Options { split_stderr: true, ..Default::default() })?;
        ensure!(
            finished.ending == Ending::Exited(0),
            "`{} --version` {}",
            self.program.display(),
            how_it_went(&finished)
        );
        let number = finished.output.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        Ok(one_line(number.unwrap_or("unknown").trim_end_matches('.'), 40))
    }

    pub(super) fn host(&self) -> Host {
        self.driver.host()
    }

    pub(super) fn report(&self, sections: Vec<Section>, started: Instant) -> Report {
        let mode = if self.live.is_some() { Mode::Live } else { Mode::Scripted };
        Report::new(sections, started).on_host(self.host().name(), &self.version, mode)
    }

    /// The live model, if this scenario is played against it.
    pub(super) fn live_for(&self, scenario: &Scenario) -> Option<&Live> {
        self.live.as_ref().filter(|_| !scenario.always_scripted)
    }

    pub(super) fn sandbox(&self, scenario: &Scenario) -> Result<Sandbox> {
        let usual = if self.live_for(scenario).is_some() { LIVE_TIMEOUT } else { SCRIPTED_TIMEOUT };
        let timeout = Duration::from_secs(self.timeout.or(scenario.timeout).unwrap_or(usual));
        let sandbox = Sandbox::new(scenario, self.host(), timeout)?;
        self.offer_node(&sandbox)?;
        // For a set-up that installs through the host.
        self.host().profile().program.iter().try_for_each(|name| sandbox.offer(name, &self.program))?;
        Ok(sandbox)
    }

    fn offer_node(&self, sandbox: &Sandbox) -> Result<()> {
        self.node.iter().try_for_each(|node| sandbox.offer("node", node))
    }

    pub(super) fn command(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command(&self.program);
        // Hosts on Node spend most of their start compiling themselves.
        command.env("NODE_COMPILE_CACHE", &self.shared.tmp);
        // Others unpack themselves on their first start.
        command.env("XDG_CACHE_HOME", self.shared.tmp.join("cache"));
        command
    }
}

/// The `node` on the `PATH` may be a version manager's shim, which stops working once the home is a throwaway.
fn real_node(host: &Path) -> Option<PathBuf> {
    let mut command = Command::new(which::which("node").or_else(|_| which::which(host.with_file_name("node"))).ok()?);
    withhold_tokens(command.args(["-p", "process.execPath"]));
    let options = process::Options { timeout: Some(Duration::from_secs(20)), split_stderr: true, ..Default::default() };
    let path = PathBuf::from(process::run(command, &options).ok()?.output.trim());
    (cfg!(unix) && path.is_file()).then_some(path)
}

pub fn check_requirements(scenario: &Scenario) -> Result<()> {
    let path = env::join_paths(search_path(scenario))?;
    let needed = ["git"].into_iter().chain(scenario.requires.iter().map(String::as_str));
    let mut missing: Vec<_> =
        needed.filter(|name| *name != "smtw" && which::which_in(name, Some(&path), ".").is_err()).collect();
    missing.dedup();
    ensure!(missing.is_empty(), "{} needs programs that are not on the PATH: {}", scenario.id, missing.join(", "));
    Ok(())
}
