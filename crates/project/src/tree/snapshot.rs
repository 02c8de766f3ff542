//! What the last scan saw, and the cache file that holds it.

use super::ContentId;
use super::path_list::PathList;
use super::settings::Settings;
use sha1::{Digest, Sha1};
use smtw_base::paths;

const MAGIC: &[u8] = b"smtw tree 2\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    /// Of the ignore rules that live outside the tree.
    pub(super) rules_stamp: u64,
    pub(super) settings: Settings,
    /// Of the commit that the files were last compared with.
    pub(super) head_stamp: u64,
    /// When this changes, `tracked_ignored` may have too.
    pub(super) index_entries: u64,
    /// Files that git tracks in spite of an ignore rule.
    pub(super) tracked_ignored: PathList,
    /// Sorted by path.
    pub(super) folders: Vec<Folder>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Folder {
    pub path: String,
    pub stamp: u64,
    /// Of its `.gitignore`, if it has one.
    pub ignore_stamp: Option<u64>,
    /// An ignore rule covers it, and it is listed only for the tracked or included files inside.
    pub ignored: bool,
    /// The names of its folders, each ended by `/`.
    pub subfolders: String,
    /// The names that rules left out, each between `/`s, so that listing it again needs no rules.
    pub left_out: String,
    /// The paths of its files, end to end: one allocation, however many there are.
    pub paths: String,
    /// Sorted by path.
    pub files: Vec<File>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct File {
    pub start: u32,
    pub end: u32,
    pub stamp: u64,
    pub id: ContentId,
    /// The last commit is known to hold it as it is.
    pub committed: bool,
}

impl Folder {
    pub fn path_of(&self, file: &File) -> &str {
        &self.paths[file.start as usize..file.end as usize]
    }

    pub fn name_of(&self, file: &File) -> &str {
        &self.path_of(file)[self.path.len() + usize::from(!self.path.is_empty())..]
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| self.path_of(file).cmp(path)).ok().map(|index| &self.files[index])
    }

    pub fn push(&mut self, path: &str, stamp: u64, id: ContentId, committed: bool) {
        let start = self.paths.len() as u32;
        self.paths.push_str(path);
        self.files.push(File { start, end: self.paths.len() as u32, stamp, id, committed });
    }
}

impl Tree {
    /// `None` if the file is absent or ignored.
    pub fn id(&self, path: &str) -> Option<ContentId> {
        self.file(path).map(|file| file.id)
    }

    fn folder_of(&self, path: &str) -> Option<usize> {
        let parent = paths::parent(path);
        self.folders.binary_search_by(|folder| folder.path.as_str().cmp(parent)).ok()
    }

    fn file(&self, path: &str) -> Option<&File> {
        self.folders[self.folder_of(path)?].file(path)
    }

    pub(super) fn file_mut(&mut self, path: &str) -> Option<&mut File> {
        let folder = self.folder_of(path)?;
        let folder = &mut self.folders[folder];
        let index = folder.files.binary_search_by(|file| folder.path_of(file).cmp(path)).ok()?;
        Some(&mut folder.files[index])
    }

    /// Changes when `HEAD` moves.
    pub fn head_stamp(&self) -> u64 {
        self.head_stamp
    }

    /// Whether the last commit is known to hold the file as it is. A file that was edited and put back may not be.
    pub fn is_committed(&self, path: &str) -> bool {
        self.file(path).is_some_and(|file| file.committed)
    }

    /// The other files, each with a stamp that changes when its content or mode does.
    pub fn uncommitted(&self) -> impl Iterator<Item = (&str, ContentId, u64)> {
        self.folders.iter().flat_map(|folder| {
            let files = folder.files.iter().filter(|file| !file.committed);
            files.map(|file| (folder.path_of(file), file.id, file.stamp))
        })
    }

    /// For each watched folder with any: its path, and the names that rules left out, with whether each is a folder.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = (&str, bool)>)> {
        self.folders.iter().filter(|folder| !folder.left_out.is_empty()).map(|folder| {
            let names = folder.left_out.split_terminator('/');
            (folder.path.as_str(), names.map(|name| (name.trim_start_matches('\0'), name.starts_with('\0'))))
        })
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, ContentId)> {
        self.folders.iter().flat_map(|folder| folder.files.iter().map(|file| (folder.path_of(file), file.id)))
    }

    pub fn paths(&self) -> Vec<&str> {
        self.files().map(|(path, _)| path).collect()
    }

    /// One id for the content of all the files that `counts` accepts.
    pub fn fingerprint(&self, counts: impl Fn(&str) -> bool) -> ContentId {
        let files = self.files().filter(|(path, _)| counts(path));
        let add = |hasher: Sha1, (path, id): (&str, ContentId)| {
            hasher.chain_update(path).chain_update([0]).chain_update(id.0)
        };
        ContentId(files.fold(Sha1::new(), add).finalize().into())
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let size = |folder: &Folder| 128 + 2 * folder.path.len() + folder.paths.len() + 33 * folder.files.len();
        let mut out = Writer(Vec::with_capacity(
            self.folders.iter().map(size).sum::<usize>() + self.tracked_ignored.text().len(),
        ));
        out.0.extend_from_slice(MAGIC);
        out.number(self.rules_stamp);
        out.number(self.index_entries);
        out.number(self.head_stamp);
        out.number(self.settings.stamp);
        out.number(self.settings.ignore_case.into());
        out.text(&self.settings.excludes_file);
        out.text(&self.settings.filters);
        out.text(self.tracked_ignored.text());
        out.number(self.folders.len() as u64);
        for folder in &self.folders {
            [&folder.path, &folder.subfolders, &folder.left_out, &folder.paths]
                .into_iter()
                .for_each(|text| out.text(text));
            out.number(folder.stamp);
            out.0.extend([u8::from(folder.ignored), u8::from(folder.ignore_stamp.is_some())]);
            out.number(folder.ignore_stamp.unwrap_or_default());
            out.number(folder.files.len() as u64);
            for file in &folder.files {
                out.0.extend_from_slice(&file.end.to_le_bytes());
                out.number(file.stamp);
                out.0.extend_from_slice(&file.id.0);
                out.0.push(file.committed.into());
            }
        }
        out.0
    }

    /// `None` if the bytes are cut short, damaged or of another version.
    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Reader(bytes.strip_prefix(MAGIC)?);
        let mut tree = Self { rules_stamp: input.number()?, index_entries: input.number()?, ..Self::default() };
        tree.head_stamp = input.number()?;
        tree.settings = Settings {
            stamp: input.number()?,
            ignore_case: input.number()? == 1,
            excludes_file: input.text()?,
            filters: input.text()?,
        };
        tree.tracked_ignored = PathList::new(input.text()?);
        for _ in 0..input.number()? {
            let (path, subfolders, left_out, paths) = (input.text()?, input.text()?, input.text()?, input.text()?);
            let (stamp, [ignored, has_rules], ignore_stamp) = (input.number()?, input.take()?, input.number()?);
            let count = usize::try_from(input.number()?).ok().filter(|&count| count <= paths.len())?;
            let (mut files, mut start) = (Vec::with_capacity(count), 0);
            for _ in 0..count {
                let end = u32::from_le_bytes(input.take()?);
                paths.get(start as usize + path.len() + usize::from(!path.is_empty())..end as usize)?;
                let (stamp, id) = (input.number()?, ContentId(input.take()?));
                files.push(File { start, end, stamp, id, committed: input.take()? == [1] });
                start = end;
            }
            let ignore_stamp = (has_rules == 1).then_some(ignore_stamp);
            tree.folders.push(Folder {
                path,
                stamp,
                ignore_stamp,
                ignored: ignored == 1,
                subfolders,
                left_out,
                paths,
                files,
            });
        }
        input.0.is_empty().then_some(tree)
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*head)
    }

    fn number(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Option<String> {
        let length = usize::try_from(self.number()?).ok()?;
        str::from_utf8(self.0.split_off(..length)?).ok().map(str::to_owned)
    }
}
