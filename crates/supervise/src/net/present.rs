//! What there is to keep: the uncommitted files, and the ignored ones that no tool can make again.

use crate::guard::places;
use smtw_base::clock::{self, SECOND};
use smtw_base::{paths, redact};
use smtw_project::Project;
use smtw_project::ledger::Work;
use smtw_project::stores::inventory::{Listed, Listing};
use smtw_project::stores::undo::{Item, note_folders};
use smtw_project::tree::{self, ContentId, Tree, copies};
use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::path::Path;

const LARGEST_IGNORED: u64 = 8 << 20;
/// Each ignored file costs every prompt a look, so a folder with more of them is named instead.
const MOST_IGNORED: usize = 200;
/// What one checkout's files may come to.
const BUDGET: u64 = 512 << 20;
/// Well inside a hook's timeout. The next prompt or stop goes on with the rest.
const PATIENCE: clock::Micros = 8 * SECOND;

pub struct Present<'t> {
    tree: &'t Tree,
    ignored: Vec<(String, tree::Look)>,
    pub crowded: BTreeSet<String>,
}

pub struct Taken {
    pub listing: Listing,
    /// Files that are not the agent's own, and are too large or cannot be read.
    pub without_copy: Vec<String>,
    /// Why some files were not copied, though they may be next time.
    pub setback: Option<io::Error>,
}

struct Found<'a> {
    path: &'a str,
    /// Unknown for an ignored file, which no scan reads.
    content: ContentId,
    stamp: u64,
    ignored: bool,
}

impl<'t> Present<'t> {
    /// The folders in `crowded` are not counted again.
    pub fn of(project: &Project, tree: &'t Tree, crowded: &BTreeSet<String>) -> Self {
        let mut present = Self { tree, ignored: Vec::new(), crowded: crowded.clone() };
        for (folder, names) in tree.left_out() {
            let mut files = Vec::new();
            for (name, is_folder) in names.filter(|&(name, is_folder)| !is_output(name, is_folder)) {
                let path = paths::join(folder, name);
                if !is_folder {
                    files.push(path);
                } else if !crowded.contains(&path) {
                    let inside = files_under(project, &path);
                    if !present.is_crowded(&path, &inside) {
                        present.add(project, inside);
                    }
                }
            }
            if present.is_crowded(folder, &files) {
                files.retain(|path| redact::is_secret_file(path));
            }
            present.add(project, files);
        }
        present
    }

    fn is_crowded(&mut self, folder: &str, files: &[String]) -> bool {
        self.crowded.extend((files.len() > MOST_IGNORED).then(|| folder.to_owned()));
        files.len() > MOST_IGNORED
    }

    fn add(&mut self, project: &Project, files: Vec<String>) {
        let look = |path: String| Some((tree::look(&paths::on_disk(&project.root, &path))?, path));
        self.ignored.extend(files.into_iter().filter_map(look).map(|(look, path)| (path, look)));
    }

    fn files(&self) -> impl Iterator<Item = Found<'_>> {
        let watched =
            self.tree.uncommitted().map(|(path, content, stamp)| Found { path, content, stamp, ignored: false });
        let ignored = self.ignored.iter();
        watched.chain(ignored.map(|(path, look)| Found {
            path,
            content: ContentId::UNKNOWN,
            stamp: look.stamp,
            ignored: true,
        }))
    }

    /// The same as long as no file has come, gone or changed, and `HEAD` has not moved. 0 if one is too new to tell.
    pub fn digest(&self) -> u64 {
        let of = |file: Found| {
            let (words, rest) = file.path.as_bytes().as_chunks();
            let path = words.iter().map(|word| u64::from_le_bytes(*word)).chain(rest.iter().map(|&byte| byte.into()));
            (file.stamp != 0).then(|| tree::mix(path.chain([file.stamp])))
        };
        self.files().try_fold(self.tree.head_stamp() | 1, |sum, file| Some(sum.wrapping_add(of(file)?))).unwrap_or(0)
    }

    /// Copies what `earlier` does not already hold.
    pub fn take(&self, project: &Project, earlier: &Listing, work: &Work) -> Taken {
        let known: HashMap<&str, &Listed> = earlier.files.iter().map(|file| (file.item.path.as_str(), file)).collect();
        let mut listed = Vec::new();
        for file in self.files() {
            let earlier = known.get(file.path).copied();
            let is_same =
                earlier.is_some_and(|it| it.stamp == file.stamp && it.stamp != 0 && it.ignored == file.ignored);
            let now = if is_same { earlier.cloned() } else { describe(project, &file, earlier, work) };
            listed.extend(now.map(|now| (is_agents(&now, work), now)));
        }
        // The agent's own come last and small before large, so that neither crowds out the person's sources.
        listed.sort_by_key(|(is_agents, file)| (*is_agents, file.item.bytes));

        let mut taken = Taken { listing: Listing::default(), without_copy: Vec::new(), setback: None };
        let deadline = clock::now() + PATIENCE;
        let mut total = 0;
        for (is_agents, mut file) in listed {
            let fits = file.item.bytes <= if file.ignored { LARGEST_IGNORED } else { copies::LARGEST };
            total += if fits { file.item.bytes } else { 0 };
            let tried = match fits && total <= BUDGET && !file.copied {
                true if clock::now() > deadline => Err(io::ErrorKind::TimedOut.into()),
                true => copy(project, &mut file),
                false => Ok(()),
            };
            match tried {
                Err(error) => taken.setback = Some(error),
                Ok(()) if !file.copied && !is_agents => taken.without_copy.push(file.item.path.clone()),
                Ok(()) => {}
            }
            note_folders(&project.root, &file.item.path, &mut taken.listing.folders);
            taken.listing.files.push(file);
        }
        taken
    }
}

fn is_agents(file: &Listed, work: &Work) -> bool {
    let history = work.files.get(&file.item.path).filter(|history| !history.start.exists());
    file.made_by_agent || history.is_some_and(|history| history.versions.iter().all(|version| version.by.is_own()))
}

/// `None` if it has gone since the scan, or is a program that a build left.
fn describe(project: &Project, file: &Found, earlier: Option<&Listed>, work: &Work) -> Option<Listed> {
    let full = paths::on_disk(&project.root, file.path);
    let metadata = full.symlink_metadata().ok().filter(|it| !(file.ignored && it.is_file() && is_executable(&full)))?;
    let during_a_call = |time| work.could_have_made(file.path, time) || work.claim(file.path, time, true).is_some();
    let was_made =
        earlier.map_or_else(|| metadata.created().map(clock::micros).is_ok_and(during_a_call), |it| it.made_by_agent);
    Some(Listed {
        item: Item::of(file.path, &metadata, file.content),
        stamp: file.stamp,
        ignored: file.ignored,
        copied: false,
        made_by_agent: file.ignored && was_made && tree::changed_at(&full).is_some_and(during_a_call),
    })
}

/// A file that cannot be read is left without a copy. An error is the store's.
fn copy(project: &Project, file: &mut Listed) -> io::Result<()> {
    if file.item.content != ContentId::UNKNOWN && copies::renew(project, file.item.content) == Some(file.item.bytes) {
        file.copied = true;
    } else if let Ok(Some(bytes)) = copies::read_live(&paths::on_disk(&project.root, &file.item.path)) {
        file.item.content = ContentId::of_bytes(&bytes);
        copies::put(project, file.item.content, &bytes)?;
        file.copied = true;
    }
    Ok(())
}

/// The files of an ignored folder, up to one more than are kept. Other checkouts in it keep their own copies.
fn files_under(project: &Project, folder: &str) -> Vec<String> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_folder = entry.file_type().is_dir();
        let is_apart =
            |dir: &Path| places::is_tagged_as_cache(dir) || [".git", ".jj"].iter().any(|it| dir.join(it).exists());
        !(is_output(&entry.file_name().to_string_lossy(), is_folder) || is_folder && is_apart(entry.path()))
    };
    let walk = walkdir::WalkDir::new(paths::on_disk(&project.root, folder)).into_iter().filter_entry(is_wanted);
    let files = walk.flatten().filter(|entry| !entry.file_type().is_dir());
    files.take(MOST_IGNORED + 1).map(|entry| project.relative(entry.path())).collect()
}

/// By its name, given that git ignores it.
fn is_output(name: &str, is_folder: bool) -> bool {
    let path = Path::new(name);
    let by_kind = if is_folder {
        let is_scratch = words! {log logs tmp temp ".tmp" ".temp" __MACOSX ".yarn" ".serverless" ".wrangler" ".vercel"};
        is_scratch(name) || name.ends_with("cache") || places::is_build_output(path)
    } else {
        let is_leftover = words! {log pid tmp swp swo map d aux toc fls out prof lcov cache orig rej stamp jar whl};
        is_leftover(paths::extension(name))
            || name.ends_with(['~', '#'])
            || ["-wal", "-shm", "-journal", "-env.d.ts"].iter().any(|ending| name.ends_with(ending))
            || ["coverage.", ".coverage.", "junit", "Thumbs.db"].iter().any(|start| name.starts_with(start))
            || name.contains(".log.")
            || places::is_compiled_file(path)
    };
    by_kind || places::is_generated(path)
}

/// ELF or Mach-O. Windows names its programs.
fn is_executable(file: &Path) -> bool {
    let mut magic = [0; 4];
    std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}
