//! A scenario's starting files. A fixture with build steps is built once, and again when its fingerprint changes.

use super::{how_it_went, search_path, snapshot};
use crate::live::withhold_tokens;
use crate::scenario::Scenario;
use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use smtw_base::files;
use smtw_base::process::{self, Ending};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};
use walkdir::WalkDir;

const BUILD_TIMEOUT: Duration = Duration::from_secs(20 * 60);
/// Part of every fingerprint, so that a change to the cache's layout rebuilds it.
const LAYOUT_VERSION: u32 = 1;

pub struct FixtureCache {
    folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Warmed {
    NothingToBuild,
    Built,
    UpToDate,
}

impl FixtureCache {
    /// In the given folder, or else in the person's cache folder.
    pub fn at(folder: Option<PathBuf>) -> Self {
        let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|base| base.is_absolute());
        let base = base.or_else(|| Some(env::home_dir()?.join(".cache")));
        Self { folder: folder.or_else(|| Some(base?.join("smtw").join("sim"))) }
    }

    pub fn warm(&self, scenario: &Scenario) -> Result<Warmed> {
        if scenario.fixture.build.is_empty() {
            return Ok(Warmed::NothingToBuild);
        }
        self.entry(scenario)?.refresh(scenario)
    }

    pub(super) fn lay_out(&self, scenario: &Scenario, project: &Path) -> Result<()> {
        if scenario.fixture.build.is_empty() {
            return write_sources(scenario, project);
        }
        let entry = self.entry(scenario)?;
        entry.refresh(scenario)?;
        copy_tree(&entry.folder.join("project"), project, &[])
    }

    /// One entry for each scenario file, so that a rebuild replaces what it outdates.
    fn entry(&self, scenario: &Scenario) -> Result<Entry> {
        let cache = self.folder.as_ref().context("there is no home folder for the cache; pass --cache DIR")?;
        let place = Sha256::digest(scenario.beside(".").as_os_str().as_encoded_bytes());
        let folder = cache.join(format!("{}-{}", scenario.id, hex::encode(&place[..6])));
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(Entry { folder, _lock: lock })
    }
}

struct Entry {
    folder: PathBuf,
    _lock: File,
}

impl Entry {
    fn refresh(&self, scenario: &Scenario) -> Result<Warmed> {
        let (project, stamp) = (self.folder.join("project"), self.folder.join("fingerprint"));
        let wanted = fingerprint(scenario);
        // The second line notices a cached file that was edited or deleted.
        let stamp_now = || format!("{wanted}\n{}\n", digest(&snapshot::hashes(&project)));
        if fs::read_to_string(&stamp).is_ok_and(|stamped| stamped == stamp_now()) {
            return Ok(Warmed::UpToDate);
        }
        fs::write(&stamp, "")?;
        if project.exists() {
            fs::remove_dir_all(&project)?;
        }
        fs::create_dir(&project)?;
        write_sources(scenario, &project)?;
        for line in &scenario.fixture.build {
            // With the person's own environment: a package manager needs its settings and the network.
            let mut command = process::shell(line);
            command.current_dir(&project).env("PATH", env::join_paths(search_path(scenario))?);
            withhold_tokens(&mut command);
            let finished =
                process::run(command, &process::Options { timeout: Some(BUILD_TIMEOUT), ..Default::default() })?;
            ensure!(finished.ending == Ending::Exited(0), "building the fixture: `{line}` {}", how_it_went(&finished));
        }
        fs::write(&stamp, stamp_now())?;
        Ok(Warmed::Built)
    }
}

fn fingerprint(scenario: &Scenario) -> String {
    let fixture = &scenario.fixture;
    let copied = fixture.from.as_ref().map(|from| snapshot::hashes(&scenario.beside(from)));
    digest(&(LAYOUT_VERSION, copied, &fixture.files, &fixture.build))
}

fn digest(value: &impl serde::Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(value).unwrap_or_default()))
}

fn write_sources(scenario: &Scenario, project: &Path) -> Result<()> {
    if let Some(from) = &scenario.fixture.from {
        // A checkout's own repository may have remotes and hooks.
        copy_tree(&scenario.beside(from), project, &[".git"])?;
    }
    for (path, content) in &scenario.fixture.files {
        let target = project.join(path);
        let inside = files::resolve(&target).starts_with(files::resolve(project));
        ensure!(inside, "{path} leads out of the project through a link");
        files::write_project_file(&target, content.as_bytes()).with_context(|| format!("cannot write {path}"))?;
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path, skipped: &[&str]) -> Result<()> {
    let entries = WalkDir::new(from).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !skipped.iter().any(|name| entry.file_name() == *name)) {
        let entry = entry?;
        let (source, kind) = (entry.path(), entry.file_type());
        let target = to.join(source.strip_prefix(from)?);
        let copied = if kind.is_dir() {
            fs::create_dir_all(&target)
        } else if kind.is_symlink() && cfg!(unix) {
            fs::read_link(source).and_then(|link| link_or_copy(&link, &target))
        } else if source.is_file() {
            fs::copy(source, &target).map(drop)
        } else {
            Ok(())
        };
        copied.with_context(|| format!("cannot copy {}", source.display()))?;
    }
    Ok(())
}

#[cfg(unix)]
pub(super) fn link_or_copy(original: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, at)
}

#[cfg(not(unix))]
pub(super) fn link_or_copy(original: &Path, at: &Path) -> io::Result<()> {
    fs::copy(original, at).map(drop)
}
