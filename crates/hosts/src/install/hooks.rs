//! Adding our entries to a host's settings file, and removing them.

use super::original::Original;
use super::project_files::read;
use crate::caller::calling_host;
use crate::environment::Environment;
use crate::hook_file::{self, Entry};
use crate::host::{Host, Scope, Wanted};
use crate::json::list;
use crate::launch::{self, Launcher, Program, copy};
use crate::settings;
use anyhow::{Context, Result, bail, ensure};
use smtw_base::files;
use std::fs;
use std::path::{Path, PathBuf};

/// The hosts that have this scope, and that the project or this machine shows signs of. None is started.
pub fn found_hosts(root: &Path, scope: Scope) -> Vec<Host> {
    let env = Environment::current();
    let caller = calling_host();
    let is_found = |&host: &Host| {
        let profile = host.profile();
        let Some(file) = host.file(scope, root, &env) else { return false };
        let has_sign = match scope {
            Scope::User => profile.program.and(host.user_folder(&env)).is_some_and(|folder| folder.is_dir()),
            Scope::Project | Scope::Local => root.join(profile.files.sign).exists(),
        };
        let is_installed = profile.program.is_some_and(|program| which::which(program).is_ok());
        has_sign || file.exists() || is_installed || caller == Some(host)
    };
    let found: Vec<Host> = Host::ALL.into_iter().filter(is_found).collect();
    // Until 3.1 one host had local settings, and `--scope local` needed no sign of it.
    if found.is_empty() && scope == Scope::Local { Host::ALL[..1].into() } else { found }
}

/// One settings file as it is and as it will be. Nothing is written until every host's is known to be good.
pub struct Registration {
    pub host: Host,
    /// From the root if it is in the project.
    pub file: String,
    /// How many of the Python tool's hooks ours take the place of.
    pub replaces: usize,
    /// Lines of ours that the person has edited, which stay as they are.
    pub edited: Vec<Entry>,
    pub added_rules: Vec<String>,
    path: PathBuf,
    note: Option<Original>,
    had_ours: bool,
    old: Option<String>,
    new: String,
}

impl Registration {
    pub fn plan(root: &Path, host: Host, scope: Scope) -> Result<Self> {
        let env = Environment::current();
        let no_scope =
            || format!("{} has no settings of that scope. Leave out --scope, or use `--scope user`", host.title());
        let path = host.file(scope, root, &env).with_context(no_scope)?;
        let file = shown(root, &path);
        refuse_if_shared(root, host, scope, &path, &env)?;
        let layout = host.profile().files.layout;
        let old = read(&path)?;
        let text = old.as_deref().unwrap_or(layout.blank);
        let launcher = Launcher::new(program(scope, text, &env), host.name(), scope.flag());
        let unusable = || format!("{file} was left as it is, and needs fixing");
        let rules = settings::allow_rules(host);
        let (new, before) = match host.wanted(&launcher) {
            Wanted::Entries(wanted) => {
                let before = hook_file::parse(text).with_context(unusable)?;
                (hook_file::with_hooks(layout, text, &wanted, &rules).with_context(unusable)?, before)
            }
            Wanted::Script(script) => {
                let is_ours = old.as_deref().is_none_or(|old| Launcher::of_script(old).is_some());
                ensure!(is_ours, "{file} is not smtw's plugin, and was left as it is. Give it another name");
                (if text.lines().eq(script.lines()) { text.into() } else { script }, Default::default())
            }
        };
        let entries = hook_file::entries(layout, &before);
        let allowed = list(&before["permissions"]["allow"]);
        Ok(Self {
            replaces: entries.iter().filter(|entry| entry.is_python_tools()).count(),
            had_ours: entries.iter().any(Entry::is_ours),
            edited: entries.into_iter().filter(Entry::is_edited).collect(),
            added_rules: rules.into_iter().filter(|rule| !allowed.iter().any(|allowed| allowed == rule)).collect(),
            note: Original::of(root, host, scope, &env).filter(|_| !settings::is_script(&path)),
            host,
            file,
            path,
            old,
            new,
        })
    }

    pub fn changes_anything(&self) -> bool {
        self.old.as_ref() != Some(&self.new)
    }

    pub fn write(&self) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        files::write_project_file(&self.path, self.new.as_bytes())
            .with_context(|| format!("could not write {}", self.file))?;
        let (Some(note), Some(old)) = (&self.note, &self.old) else { return Ok(()) };
        let is_first = !self.had_ours && self.replaces == 0;
        let original = if is_first { Some(old.clone()) } else { note.load(old) };
        if let Some(original) = original
            && removed(self.host, &self.new)?.as_ref() != Some(&original)
        {
            note.save(original, &self.new);
        }
        Ok(())
    }
}

fn shown(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

/// Through a link, one file can be the settings of two hosts. Each would run the other's lines, with its own JSON.
fn refuse_if_shared(root: &Path, host: Host, scope: Scope, path: &Path, env: &Environment) -> Result<()> {
    let real = files::resolve(path);
    let mut others =
        Host::ALL.into_iter().filter(|&other| other != host).filter_map(|other| other.file(scope, root, env));
    match others.find(|theirs| theirs.exists() && files::resolve(theirs) == real) {
        Some(theirs) => bail!(
            "{} and {} are one file, which cannot hold the hooks of two agents. Make one of them a copy",
            shown(root, path),
            shown(root, &theirs)
        ),
        None => Ok(()),
    }
}

fn program(scope: Scope, old: &str, env: &Environment) -> Program {
    let needs_copy = copy::is_needed(env);
    match scope {
        // A teammate who installed from npm may have written the file.
        Scope::Project if needs_copy || launch::prefers_copy(old) => Program::CopyFirst,
        Scope::Project => Program::OnPath,
        Scope::Local | Scope::User => {
            if needs_copy { copy::path(env) } else { path_if_not_found() }.map_or(Program::OnPath, Program::At)
        }
    }
}

/// Settings that stay on this machine can name the binary that `PATH` does not lead to.
fn path_if_not_found() -> Option<PathBuf> {
    let this = dunce::canonicalize(std::env::current_exe().ok()?).ok()?;
    let is_found = which::which("smtw").is_ok_and(|found| files::resolve(&found) == this);
    let is_named = this.file_stem().is_some_and(|name| name == "smtw");
    (is_named && !is_found).then_some(this)
}

pub struct Removal {
    pub file: String,
    /// Lines that went too, although the person had put something of their own in them.
    pub edited: Vec<Entry>,
}

/// Takes our entries and allow rules out of one file. `None` if it had none.
pub fn unregister(root: &Path, host: Host, scope: Scope) -> Result<Option<Removal>> {
    let env = Environment::current();
    let Some(path) = host.file(scope, root, &env) else { return Ok(None) };
    let Some(text) = read(&path)?.filter(|text| text.contains("smtw")) else { return Ok(None) };
    let file = shown(root, &path);
    let layout = host.profile().files.layout;
    let note = Original::of(root, host, scope, &env);
    let (rest, mut edited) = if settings::is_script(&path) {
        if Launcher::of_script(&text).is_none() {
            return Ok(None);
        }
        (None, Vec::new())
    } else {
        let before = hook_file::parse(&text).with_context(|| format!("{file} was left as it is, and needs fixing"))?;
        let entries = hook_file::entries(layout, &before);
        if !entries.iter().any(Entry::is_ours) {
            return Ok(None);
        }
        (note.as_ref().and_then(|note| note.load(&text)).or(removed(host, &text)?), entries)
    };
    edited.retain(Entry::is_edited);
    let top = if scope == Scope::User { host.user_folder(&env) } else { None };
    let written = match rest {
        Some(rest) => files::write_project_file(&path, rest.as_bytes()),
        None if path.is_symlink() && !settings::is_script(&path) => {
            files::write_project_file(&path, layout.blank.as_bytes())
        }
        None => remove_with_empty_folders(top.as_deref().unwrap_or(root), &path),
    };
    written.with_context(|| format!("could not write {file}"))?;
    note.iter().for_each(Original::forget);
    Ok(Some(Removal { file, edited }))
}

/// The text without our entries. `None` if they were all that it held.
fn removed(host: Host, text: &str) -> Result<Option<String>> {
    let layout = host.profile().files.layout;
    let rest = hook_file::without_hooks(layout, text, &settings::allow_rules(host))?;
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    Ok(Some(rest).filter(|rest| squeezed(rest) != squeezed(layout.blank)))
}

pub(super) fn remove_with_empty_folders(root: &Path, file: &Path) -> std::io::Result<()> {
    fs::remove_file(file)?;
    let _ = file.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    Ok(())
}
