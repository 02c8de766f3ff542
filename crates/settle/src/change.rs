//! Everything that differs from a phase's base commit: committed, staged, unstaged and untracked.

use anyhow::{Context, Result, ensure};
use similar::{DiffOp, TextDiff};
pub use smtw_base::test_files::is_test_material;
use smtw_base::{files, git, process, redact};
use smtw_project::Project;
use smtw_project::policy::Touched;
use smtw_project::tree::ContentId;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// A larger file is compared, but not read as text.
const TEXT_LIMIT: u64 = 2 << 20;
const SUBMODULE: u32 = 0o160_000;

pub struct Change {
    /// A commit, or the empty tree. `None` outside git, or when the commit is gone: then nothing is known to differ.
    pub base: Option<String>,
    pub files: Vec<ChangedFile>,
    /// Every file of the project that git does not ignore.
    pub paths: Vec<String>,
}

pub struct ChangedFile {
    pub path: String,
    pub old: Option<Blob>,
    pub id: ContentId,
    /// Old and new, with LF line ends; an absent file is empty. `None` for a binary or very large file.
    pub texts: Option<(String, String)>,
}

pub struct Blob {
    pub mode: u32,
    pub bytes: Vec<u8>,
}

impl Blob {
    pub fn is_link(&self) -> bool {
        self.mode == 0o120_000
    }
}

impl Change {
    pub fn since(project: &Project, base: Option<&str>) -> Result<Self> {
        let (paths, untracked) = list_files(project);
        let Some(base) = base else { return Ok(Self { base: None, files: Vec::new(), paths }) };
        let mut old = old_files(&project.root, base, untracked)?;
        old.retain(|path, _| !is_record(path));
        let files = old.into_iter().map(|(path, old)| ChangedFile::read(project, path, old));
        let files = files.filter(|file| file.old.is_some() || file.id.exists()).collect();
        Ok(Self { base: Some(base.to_owned()), files, paths })
    }

    /// Names the project's content: the base commit and whatever differs from it.
    pub fn fingerprint(&self, project: &Project) -> String {
        let entries: String = match &self.base {
            Some(base) => {
                self.files.iter().fold(base.clone(), |all, file| all + &format!("\0{} {}", file.id, file.path))
            }
            None => {
                let entry = |path: &String| format!("\0{} {path}", ContentId::of_file(&project.root.join(path)));
                self.paths.iter().filter(|path| !is_record(path)).map(entry).collect()
            }
        };
        ContentId::of_bytes(entries.as_bytes()).to_string()
    }

    pub fn touched(&self) -> Vec<Touched> {
        let touched = |file: &ChangedFile| {
            let lines = file.texts.as_ref().map_or(0, |(old, new)| smtw_gates::debt::changed_lines(old, new));
            Touched { path: file.path.clone(), lines }
        };
        self.files.iter().map(touched).collect()
    }

    /// Empty for a file that is new, or is not text.
    pub fn old_text(&self, path: &str) -> String {
        self.file(path).and_then(|file| Some(file.texts.as_ref()?.0.clone())).unwrap_or_default()
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}

impl ChangedFile {
    fn read(project: &Project, path: String, old: Option<Blob>) -> Self {
        let full = project.root.join(&path);
        let new = match fs::symlink_metadata(&full) {
            Ok(metadata) if metadata.is_file() && metadata.len() <= TEXT_LIMIT => fs::read(&full).ok(),
            Ok(metadata) if !metadata.is_dir() => None,
            _ => Some(Vec::new()),
        };
        let text = |bytes: &[u8]| {
            let text = files::decode(bytes);
            (!text.contains('\0')).then(|| text.replace("\r\n", "\n"))
        };
        let texts = new.and_then(|new| Some((text(old.as_ref().map_or(&[], |old| &old.bytes))?, text(&new)?)));
        Self { id: ContentId::of_file(&full), path, old, texts }
    }

    /// How many lines were added, and how many removed.
    pub fn size(&self) -> (usize, usize) {
        let edits = self.texts.as_ref().map(|(old, new)| edits(old, new)).unwrap_or_default();
        (edits.iter().map(|op| op.new_range().len()).sum(), edits.iter().map(|op| op.old_range().len()).sum())
    }

    /// By its name, or because it is a private key under another.
    pub fn holds_secrets(&self) -> bool {
        let is_key =
            |text: &str| text.lines().any(|line| line.starts_with("-----BEGIN") && line.contains("PRIVATE KEY"));
        let is_account = |text: &str| self.path.ends_with(".json") && text.contains("PRIVATE KEY-----");
        let is_source = smtw_base::language::Language::of_source(&self.path).is_some();
        redact::is_secret_file(&self.path)
            || !is_source && self.texts.as_ref().is_some_and(|(_, new)| is_key(new) || is_account(new))
    }

    /// The lines that were added or rewritten, counted from one.
    pub fn new_lines(&self) -> Vec<usize> {
        self.texts.as_ref().map(|(old, new)| new_lines(old, new)).unwrap_or_default()
    }
}

fn edits(old: &str, new: &str) -> Vec<DiffOp> {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.ops().iter().filter(|op| !matches!(op, DiffOp::Equal { .. })).copied().collect()
}

pub fn new_lines(old: &str, new: &str) -> Vec<usize> {
    edits(old, new).iter().flat_map(DiffOp::new_range).map(|index| index + 1).collect()
}

pub fn unified_diff(path: &str, old: &str, new: &str, context: usize) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    diff.unified_diff().context_radius(context).header(&format!("a/{path}"), &format!("b/{path}")).to_string()
}

/// What each file that differs from a commit was there, in this checkout and in its submodules.
fn old_files(dir: &Path, base: &str, untracked: Vec<String>) -> Result<BTreeMap<String, Option<Blob>>> {
    let is_submodule =
        |file: &git::Changed| file.new_mode == SUBMODULE || file.old.as_ref().is_some_and(|old| old.0 == SUBMODULE);
    let changed = git::changed_since(dir, base)?.into_iter().filter(|file| !is_submodule(file));
    let mut entries: BTreeMap<_, _> = untracked.into_iter().map(|path| (path, None)).collect();
    entries.extend(changed.map(|file| (file.path, file.old)));
    let mut blobs = read_blobs(dir, entries.values().flatten().map(|(_, blob)| blob.as_str()))?.into_iter();
    let mut read = |(mode, _)| Some(Blob { mode, bytes: blobs.next()? });
    let mut old: BTreeMap<_, _> = entries.into_iter().map(|(path, entry)| (path, entry.and_then(&mut read))).collect();
    for (path, commit) in submodules(dir, base)? {
        let inner = dir.join(&path);
        // Git lists no file of a submodule that is not checked out, and a shallow one may lack the commit.
        if inner.join(".git").exists() && git::bytes(&inner, ["cat-file", "-e", &commit]).is_ok() {
            let files = old_files(&inner, &commit, git::untracked(&inner)?)?;
            old.extend(files.into_iter().map(|(file, blob)| (format!("{path}/{file}"), blob)));
        }
    }
    Ok(old)
}

/// Each with the commit that `base` has for it.
fn submodules(dir: &Path, base: &str) -> Result<Vec<(String, String)>> {
    if !dir.join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let read = |line: &String| {
        let (commit, path) = line.strip_prefix("160000 commit ")?.split_once('\t')?;
        Some((path.to_owned(), commit.to_owned()))
    };
    Ok(git::list(dir, ["ls-tree", "-r", "-z", base])?.iter().filter_map(read).collect())
}

fn read_blobs<'a>(dir: &Path, ids: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<u8>>> {
    let ids: Vec<&str> = ids.collect();
    let blobs = git::blobs(dir, &ids, u64::MAX);
    ensure!(!process::interrupted(), "interrupted");
    blobs?
        .into_iter()
        .zip(ids)
        .map(|(blob, id)| blob.with_context(|| format!("git cannot read the object {id}")))
        .collect()
}

/// Every file that git does not ignore, sorted, and the untracked ones among them.
pub fn list_files(project: &Project) -> (Vec<String>, Vec<String>) {
    let Ok(entries) = git::list(&project.root, ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"])
    else {
        return (files_under(project, "", true), Vec::new());
    };
    let (mut paths, mut untracked) = (Vec::new(), Vec::new());
    for (tag, path) in entries.iter().filter_map(|entry| entry.split_once(' ')) {
        match fs::symlink_metadata(project.root.join(path)) {
            Ok(metadata) if metadata.is_dir() => paths.extend(files_under(project, path, true)),
            Ok(_) => {
                paths.push(path.to_owned());
                untracked.extend((tag == "?").then(|| path.to_owned()));
            }
            Err(_) => {}
        }
    }
    paths.sort();
    paths.dedup();
    (paths, untracked)
}

/// The files at or below a path, which git does not list for us.
pub fn files_under(project: &Project, path: &str, honour_ignores: bool) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(project.root.join(path));
    walk.standard_filters(honour_ignores).hidden(false).require_git(false).sort_by_file_name(Ord::cmp);
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    files.map(|entry| project.relative(entry.path())).collect()
}

/// Drafts, summaries and state are about the change, and no part of it.
pub fn is_record(path: &str) -> bool {
    [".phases/", ".cadence/", ".smtw/", ".fable-lite/"].iter().any(|folder| path.starts_with(folder))
}
