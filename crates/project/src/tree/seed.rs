//! The hashes that git's index already holds, which spare a first scan from reading clean files.

use super::settings::Settings;
use super::stat::{self, Stat};
use super::{ContentId, index};
use foldhash::HashMap;
use smtw_base::clock::Micros;
use smtw_base::git;
use smtw_base::paths;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Indexed {
    pub id: ContentId,
    /// Git takes the file on disk to be this blob.
    clean: bool,
}

#[derive(Default)]
pub struct Seed {
    tracked: HashMap<Box<str>, Indexed>,
    /// Of each blob, if filters or line-ending conversion may make a clean file differ from it.
    sizes: Option<HashMap<ContentId, u64>>,
}

impl Seed {
    /// Empty if git is absent.
    pub fn read(root: &Path, count: usize, settings: &Settings) -> Self {
        let listing = index::listing(root, &["ls-files", "-z", "--stage", "-v"]).unwrap_or_default();
        let entries = || listing.split_terminator('\0').filter_map(entry);
        let mut tracked: HashMap<Box<str>, Indexed> =
            HashMap::with_capacity_and_hasher(count.min(listing.len()), Default::default());
        tracked.extend(entries().map(|(path, entry)| (path.into(), entry)));
        let attributes = tracked.keys().filter(|path| path.ends_with(".gitattributes"));
        let converts = may_convert(root, attributes.map(|path| paths::on_disk(root, path)));
        let sizes = converts.then(|| blob_sizes(root, entries().map(|(_, entry)| entry.id)).unwrap_or_default());
        drop(listing);
        let dirty = ["diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"];
        let Some(dirty) = index::listing(root, &settings.without_filters(&dirty)) else { return Self::default() };
        for path in dirty.split_terminator('\0') {
            tracked.get_mut(path).into_iter().for_each(|entry| entry.clean = false);
        }
        Self { tracked, sizes }
    }

    pub fn get(&self, path: &str) -> Option<Indexed> {
        self.tracked.get(path).copied()
    }

    /// Whether the file holds exactly the bytes of its entry.
    pub fn vouches(&self, entry: Indexed, stat: &Stat, began: Micros) -> bool {
        entry.clean
            && stat.stamp_to_keep(began) != stat::UNTRUSTED
            && self.sizes.as_ref().is_none_or(|sizes| sizes.get(&entry.id) == Some(&stat.size))
    }

    /// The tracked files that have been changed or deleted, with what git holds for each.
    pub fn unclean(&self) -> impl Iterator<Item = (String, ContentId)> {
        self.tracked.iter().filter(|(_, entry)| !entry.clean).map(|(path, entry)| (path.to_string(), entry.id))
    }
}

/// `H 100644 <id> 0\t<path>`. Another tag means that git does not look at the file.
fn entry(line: &str) -> Option<(&str, Indexed)> {
    let (fields, path) = line.split_once('\t')?;
    let (tag, mode, id, stage) = (fields.get(..1)?, fields.get(2..8)?, fields.get(9..49)?, fields.get(49..)?);
    let is_on_disk = mode != "160000" && tag != "S" && stage.starts_with(' ');
    Some((path, Indexed { id: id.parse().ok().filter(|_| is_on_disk)?, clean: tag == "H" && stage == " 0" }))
}

fn may_convert(root: &Path, tracked_attributes: impl Iterator<Item = PathBuf>) -> bool {
    let own = index::git_dir(root).map(|dir| dir.join("info/attributes"));
    let global = std::env::home_dir().map(|home| home.join(".config/git/attributes"));
    let above = root.ancestors().map(|dir| dir.join(".gitattributes"));
    let mut files = above.chain(own).chain(global).chain(tracked_attributes);
    let converts = |text: String| {
        let mut attributes = text.split_whitespace().map(|word| word.split('=').next().unwrap_or(word));
        attributes.any(words! {text eol crlf filter ident "working-tree-encoding"})
    };
    let configured = || git::text(root, ["config", "--get-regexp", r"^core\.(autocrlf|attributesfile)$"]);
    files.any(|file| file.is_file() && std::fs::read_to_string(file).map_or(true, converts))
        || configured().is_ok_and(|lines| lines.lines().any(|line| !line.ends_with(" false")))
}

/// Asked in the order of their paths, which is roughly that of the pack.
fn blob_sizes(root: &Path, ids: impl Iterator<Item = ContentId>) -> anyhow::Result<HashMap<ContentId, u64>> {
    let headers = git::CatFile::headers(root)?.many_headers(&ids.collect::<Vec<_>>())?;
    Ok(headers.into_iter().filter_map(|header| Some((header.id.parse().ok()?, header.size))).collect())
}
