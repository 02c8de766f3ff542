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
        let changed = git::changed_since(&project.root, base)?;
        let mut old: BTreeMap<String, Option<(u32, String)>> = untracked.into_iter().map(|path| (path, None)).collect();
        // A submodule's old files are not in this repository.
        let is_submodule =
            |file: &git::Changed| file.new_mode == SUBMODULE || file.old.as_ref().is_some_and(|old| old.0 == SUBMODULE);
        old.extend(changed.into_iter().filter(|file| !is_submodule(file)).map(|file| (file.path, file.old)));
        old.retain(|path, _| !is_record(path));

        let mut blobs = read_blobs(project, old.values().flatten().map(|(_, blob)| blob.as_str()))?.into_iter();
        let files = old.into_iter().map(|(path, entry)| {
            let old = entry.and_then(|(mode, _)| Some(Blob { mode, bytes: blobs.next()? }));
            ChangedFile::read(project, path, old)
        });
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

fn read_blobs<'a>(project: &Project, ids: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<u8>>> {
    let ids: Vec<&str> = ids.collect();
    let blobs = git::blobs(&project.root, &ids, u64::MAX);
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

/// The commit that a phase approved now starts from. `None` outside git.
pub fn head(project: &Project) -> Option<String> {
    let ask = |arguments: &[&str]| git::text(&project.root, arguments).ok();
    ask(&["rev-parse", "--verify", "-q", "HEAD"]).or_else(|| empty_tree(project))
}

fn empty_tree(project: &Project) -> Option<String> {
    git::text(&project.root, ["rev-parse", "--git-dir"]).ok()?;
    git::text(&project.root, ["hash-object", "-t", "tree", "--stdin"]).ok()
}

/// What stands for a recorded base today: itself or, once history has been rewritten, the last commit that it shares.
pub fn surviving_base(project: &Project, recorded: &str) -> Option<String> {
    if !recorded.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let shared = git::text(&project.root, ["merge-base", recorded, "HEAD"]).ok();
    shared.or_else(|| empty_tree(project).filter(|empty| empty == recorded))
}

/// The main branch's name, if another branch is checked out.
pub fn trunk(project: &Project) -> Option<String> {
    let ask = |arguments: &[&str]| git::text(&project.root, arguments).ok();
    let remote = ask(&["symbolic-ref", "-q", "refs/remotes/origin/HEAD"]);
    let local = || ["main", "master"].into_iter().find(|name| ask(&["rev-parse", "--verify", "-q", name]).is_some());
    let trunk = remote.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")).or_else(local)?;
    (ask(&["symbolic-ref", "-q", "--short", "HEAD"])? != trunk).then(|| trunk.to_owned())
}

/// The base, moved past what a merge or a rebase has since brought from the main branch: that is other people's work.
/// It stays where the main branch has this phase's `record`, or all of this branch, since then it has the work too.
pub fn base_after_trunk(project: &Project, base: String, trunk: &str, record: &str) -> String {
    let ask = |arguments: &[&str]| git::text(&project.root, arguments).ok();
    let head = head(project);
    [format!("refs/heads/{trunk}"), format!("refs/remotes/origin/{trunk}")].iter().fold(base, |base, trunk| {
        let shared = ask(&["merge-base", trunk, "HEAD"]).filter(|shared| {
            Some(shared) != head.as_ref()
                && ask(&["merge-base", "--is-ancestor", &base, shared]).is_some()
                && ask(&["cat-file", "-e", &format!("{shared}:./{record}")]).is_none()
        });
        shared.unwrap_or(base)
    })
}

/// Drafts, summaries and state are about the change, and no part of it.
pub fn is_record(path: &str) -> bool {
    [".phases/", ".cadence/", ".smtw/", ".fable-lite/"].iter().any(|folder| path.starts_with(folder))
}
