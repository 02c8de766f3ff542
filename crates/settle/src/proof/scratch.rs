//! A throwaway copy of the project, in which files can be taken back or broken.

use crate::change;
use crate::words::words;
use anyhow::{Context, Result, ensure};
use smtw_base::process::{self, DeferredInterrupts, Ending, Finished};
use smtw_base::{files, git, paths};
use smtw_project::Project;
use smtw_project::checks::{self, Run};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, io};

/// Installed dependencies, which git ignores and the copy borrows by a link.
const BORROWED: [&str; 4] = [".venv", "venv", "vendor", ".yarn"];

pub struct ScratchCopy<'a> {
    real: &'a Project,
    project: Project,
    env: Vec<(String, String)>,
    /// What differs from the real tree just now.
    altered: BTreeSet<String>,
    _folder: tempfile::TempDir,
    _interrupts: DeferredInterrupts,
}

impl<'a> ScratchCopy<'a> {
    /// Copies these files, and borrows the dependencies that are installed beside them.
    pub fn new(real: &'a Project, paths: &[String]) -> Result<Self> {
        let interrupts = process::defer_interrupts();
        let folder = tempfile::Builder::new().prefix("smtw-copy-").tempdir().context("no temporary folder")?;
        let root = dunce::canonicalize(folder.path())?.join(real.root.file_name().unwrap_or("project".as_ref()));
        fs::create_dir(&root)?;
        let project = Project {
            state: folder.path().join("state"),
            store: folder.path().join("store"),
            root,
            config: real.config.clone(),
        };
        let mut copy =
            Self { real, project, env: Vec::new(), altered: BTreeSet::new(), _folder: folder, _interrupts: interrupts };

        let extras = real.config.settle.copy.iter().flat_map(|path| change::files_under(real, path, false));
        for path in paths.iter().cloned().chain(extras) {
            ensure!(!process::interrupted(), "interrupted");
            copy.fetch(&path).with_context(|| format!("could not copy {path}"))?;
        }
        let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        // Where links cannot be made the tests fail in the untouched copy, which is reported as an unfair trial.
        folders.into_iter().for_each(|folder| drop(copy.borrow_dependencies(folder)));
        copy.env = copy.environment(paths);
        Ok(copy)
    }

    pub fn execute(&self, line: &str, timeout: Duration) -> Result<(Vec<Run>, Finished)> {
        let options = process::Options { timeout: Some(timeout), ..Default::default() };
        let (runs, mut finished) = checks::execute(&self.project, line, &self.env, &options)?;
        ensure!(finished.ending != Ending::Interrupted, "interrupted");
        // Parts of it go into the records, which hold no absolute path.
        let home = env::home_dir().filter(|home| home.parent().is_some()).map(|home| (home, "~"));
        for (folder, short) in [(self.project.root.clone(), "."), (self.real.root.clone(), ".")].into_iter().chain(home)
        {
            finished.output = finished.output.replace(&*folder.to_string_lossy(), short);
        }
        Ok((runs, finished))
    }

    /// The ignored files and folders of the real tree that the copy lacks, and that an error in this output names.
    pub fn missing_files_named_in(&self, output: &str) -> Vec<String> {
        let is_error =
            |line: &&str| ["error", "cannot", "no such", "not found"].iter().any(|it| line.to_lowercase().contains(it));
        let named: BTreeSet<&str> = output.lines().filter(is_error).flat_map(words).collect();
        let listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let mut ignored = git::list(&self.real.root, listing).unwrap_or_default();
        ignored.retain(|path| {
            let name = words(paths::name(path.trim_end_matches('/')));
            name.first().is_some_and(|word| named.contains(word)) && !self.project.root.join(path).exists()
        });
        ignored
    }

    pub fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let target = self.remove(path)?;
        fs::write(&target, bytes)?;
        if let Ok(metadata) = fs::metadata(self.real.root.join(path)).and_then(only_file) {
            fs::set_permissions(target, metadata.permissions())?;
        }
        Ok(())
    }

    /// Makes a file what it was in the base commit.
    pub fn take_back(&mut self, file: &change::ChangedFile) -> Result<()> {
        let target = self.remove(&file.path)?;
        let Some(old) = &file.old else {
            // An empty folder would still import as a Python package.
            let inside = target.ancestors().skip(1).take_while(|folder| *folder != self.project.root);
            let _ = inside.into_iter().try_for_each(fs::remove_dir);
            return Ok(());
        };
        if old.is_link() {
            return Ok(link(&self.redirect(Path::new(&*String::from_utf8_lossy(&old.bytes))), &target)?);
        }
        fs::write(&target, &old.bytes)?;
        #[cfg(unix)]
        fs::set_permissions(&target, std::os::unix::fs::PermissionsExt::from_mode(old.mode & 0o777))?;
        Ok(())
    }

    /// Makes the copy like the real tree again.
    pub fn reset(&mut self) -> Result<()> {
        for path in std::mem::take(&mut self.altered) {
            self.clear(&path)?;
            self.fetch(&path)?;
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<PathBuf> {
        self.altered.insert(path.to_owned());
        self.clear(path)
    }

    /// Frees a path for writing. Nothing is ever written through a link: it could lead to the person's files.
    fn clear(&self, path: &str) -> Result<PathBuf> {
        let target = files::normalize(&self.project.root.join(path));
        let parent = target.parent().unwrap_or(&target);
        ensure!(files::resolve(parent).starts_with(&self.project.root), "{path} leads out of the scratch copy");
        match fs::symlink_metadata(&target) {
            Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(&target)?,
            Ok(_) => fs::remove_file(&target)?,
            Err(_) => drop(fs::create_dir_all(parent)),
        }
        Ok(target)
    }

    fn fetch(&self, path: &str) -> Result<()> {
        let source = self.real.root.join(path);
        let Ok(metadata) = fs::symlink_metadata(&source) else { return Ok(()) };
        if metadata.is_symlink() {
            link(&self.redirect(&fs::read_link(&source)?), &self.clear(path)?)?;
        } else if metadata.is_file() {
            let target = self.clear(path)?;
            fs::copy(&source, &target)?;
            // Some systems copy the time too, and a build tool would take a restored file for one that it has built.
            let _ = fs::File::options().write(true).open(target).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(())
    }

    /// The copy's counterpart of an absolute path into the real tree. Any other path stays as it is.
    fn redirect(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.real.root).map_or_else(|_| path.to_owned(), |inside| self.project.root.join(inside))
    }

    fn borrow_dependencies(&self, folder: &Path) -> io::Result<()> {
        let (real, copy) = (self.real.root.join(folder), self.project.root.join(folder));
        let missing = |name: &str| real.join(name).is_dir() && fs::symlink_metadata(copy.join(name)).is_err();
        for name in BORROWED.into_iter().filter(|name| missing(name)) {
            link(&real.join(name), &copy.join(name))?;
        }
        if missing("node_modules") {
            self.borrow_packages(&real.join("node_modules"), &copy.join("node_modules"))?;
        }
        Ok(())
    }

    /// Links packages one by one, so that a workspace's own packages lead into the copy, and caches stay in it.
    fn borrow_packages(&self, real: &Path, copy: &Path) -> io::Result<()> {
        fs::create_dir(copy)?;
        for entry in fs::read_dir(real)? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            let text = name.to_string_lossy();
            if text.starts_with('@') {
                self.borrow_packages(&path, &copy.join(&name))?;
            } else if text != ".cache" && !text.starts_with(".vite") {
                let package = files::resolve(&path);
                let installed = package.components().any(|part| part.as_os_str() == "node_modules");
                link(&if installed { package } else { self.redirect(&package) }, &copy.join(&name))?;
            }
        }
        Ok(())
    }

    /// Turns every search path that leads into the real tree towards the copy, and keeps builds out of the real tree.
    fn environment(&self, paths: &[String]) -> Vec<(String, String)> {
        let target = self.project.root.join("target").to_string_lossy().into_owned();
        let mut variables = vec![
            ("CARGO_TARGET_DIR", target.clone()),
            ("CARGO_BUILD_BUILD_DIR", target),
            // A mutant of the same size, written in the same second, would be served from the bytecode cache.
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // `uv run` would point the person's environment at the copy.
            ("UV_NO_SYNC", "1".into()),
        ];
        for name in ["PATH", "NODE_PATH", "PYTHONPATH"] {
            let inherited = env::var_os(name).unwrap_or_default();
            let entries = env::split_paths(&inherited).filter(|entry| !entry.as_os_str().is_empty());
            let mut entries: Vec<PathBuf> = entries
                .map(|entry| Some(self.redirect(&entry)).filter(|copied| copied.exists()).unwrap_or(entry))
                .collect();
            if name == "PYTHONPATH" {
                entries.extend(python_roots(paths).into_iter().map(|root| self.project.root.join(root)));
            }
            if let Some(joined) = env::join_paths(entries).ok().filter(|joined| !joined.is_empty()) {
                variables.push((name, joined.to_string_lossy().into_owned()));
            }
        }
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// The folders that an editable install puts on Python's path: each package's `src`, or else its own folder.
fn python_roots(paths: &[String]) -> BTreeSet<PathBuf> {
    let is_manifest =
        |path: &&Path| ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| path.ends_with(name));
    let packages = paths.iter().map(Path::new).filter(is_manifest).filter_map(Path::parent);
    let roots = packages.filter(|folder| !change::is_test_material(&format!("{}/", folder.display()))).map(|folder| {
        let src = folder.join("src");
        let modules = || paths.iter().filter(|path| path.ends_with(".py")).map(Path::new);
        let is_root =
            modules().any(|path| path.starts_with(&src)) && !modules().any(|path| path == src.join("__init__.py"));
        if is_root { src } else { folder.to_owned() }
    });
    roots.collect()
}

fn only_file(metadata: fs::Metadata) -> io::Result<fs::Metadata> {
    if metadata.is_file() { Ok(metadata) } else { Err(io::ErrorKind::IsADirectory.into()) }
}

#[cfg(unix)]
fn link(to: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(to, at)
}

#[cfg(windows)]
fn link(to: &Path, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if at.with_file_name(to).is_dir() { symlink_dir(to, at) } else { symlink_file(to, at) }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn project(folder: &tempfile::TempDir, files: &[&str]) -> Project {
        let root = dunce::canonicalize(folder.path()).unwrap();
        files.iter().for_each(|path| files::write_project_file(&root.join(path), b"real").unwrap());
        Project::scratch(root)
    }

    #[test]
    fn a_workspace_package_leads_into_the_copy_and_an_installed_one_is_borrowed() {
        let folder = tempfile::tempdir().unwrap();
        let real = project(&folder, &["lib/index.js", "node_modules/left/index.js", "node_modules/@shop/x/index.js"]);
        link(Path::new("../../lib"), &real.root.join("node_modules/@shop/lib")).unwrap();
        let mut copy = ScratchCopy::new(&real, &["lib/index.js".into()]).unwrap();
        copy.write("lib/index.js", b"mutant").unwrap();
        let root = copy.project.root.clone();
        let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
        assert_eq!([read("node_modules/@shop/lib/index.js"), read("node_modules/left/index.js")], ["mutant", "real"]);
        copy.reset().unwrap();
        assert_eq!(read("lib/index.js"), "real");
        drop(copy);
        assert!(!root.exists() && real.root.join("node_modules/left/index.js").exists());
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let real = project(&folder, &["a.py", "vendor/b.py"]);
        link(&real.root.join("a.py"), &real.root.join("alias.py")).unwrap();
        let mut copy = ScratchCopy::new(&real, &["a.py".into(), "alias.py".into()]).unwrap();
        copy.write("alias.py", b"mutant").unwrap();
        assert!(copy.write("vendor/b.py", b"mutant").is_err());
        assert_eq!(["a.py", "vendor/b.py"].map(|path| fs::read(real.root.join(path)).unwrap()), [b"real"; 2]);
    }

    #[test]
    fn python_roots_follow_the_layout() {
        for (paths, roots) in [
            ("pyproject.toml src/shop/__init__.py", vec!["src"]),
            ("pyproject.toml src/__init__.py src/a.py", vec![""]),
            ("api/setup.py api/shop/a.py tests/data/pyproject.toml", vec!["api"]),
            ("a.py", vec![]),
        ] {
            let paths: Vec<String> = paths.split(' ').map(Into::into).collect();
            assert_eq!(python_roots(&paths), roots.into_iter().map(PathBuf::from).collect(), "{paths:?}");
        }
    }
}
