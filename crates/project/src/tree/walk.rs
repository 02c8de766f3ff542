//! Listing again the folders that have changed, and keeping the rest as they were.

use super::ContentId;
use super::path_list::PathList;
use super::rules::Rules;
use super::snapshot::Folder;
use super::stat::{self, Kind, Stat};
use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use smtw_base::clock::Micros;
use smtw_base::git;
use smtw_base::paths;
use std::borrow::Cow;
use std::path::Path;
use std::time::Instant;

pub struct Walk<'a> {
    pub root: &'a Path,
    pub rules: Rules<'a>,
    pub tracked_ignored: &'a PathList,
    pub began: Micros,
    pub deadline: Instant,
}

/// A file whose content is not known yet.
pub struct Unread {
    pub folder: usize,
    pub file: usize,
    pub before: ContentId,
    pub stat: Stat,
    /// When its folder appeared, if that is new. A folder's move leaves the times of its files alone.
    pub arrived: Option<Micros>,
}

#[derive(Default)]
pub struct Walked {
    pub folders: Vec<Folder>,
    pub unread: Vec<Unread>,
    /// Files that have left the tree, with their last content.
    pub left: Vec<(String, ContentId)>,
}

struct Visit {
    path: String,
    ignored: bool,
    /// The rules have changed, so earlier rulings on names no longer hold.
    afresh: bool,
    arrived: Option<Micros>,
}

impl Walk<'_> {
    /// `old`: the folders of the last scan, each with whether it is unchanged.
    pub fn run(&mut self, old: impl Iterator<Item = (Folder, bool)>, afresh: bool) -> Result<Walked> {
        let mut old: HashMap<String, (Folder, bool)> = old.map(|entry| (entry.0.path.clone(), entry)).collect();
        let mut walked = Walked::default();
        let mut pending = vec![Visit { path: String::new(), ignored: false, afresh, arrived: None }];
        while let Some(visit) = pending.pop() {
            let folder = match old.remove(&visit.path) {
                Some((folder, true)) if !visit.afresh => {
                    pending.extend(folder.subfolders.split_terminator('/').map(|name| {
                        let path = paths::join(&folder.path, name);
                        let ignored = old.get(&path).is_some_and(|(child, _)| child.ignored);
                        Visit { path, ignored, afresh: false, arrived: None }
                    }));
                    folder
                }
                earlier => {
                    ensure!(Instant::now() < self.deadline, "listing the files took too long");
                    self.list(visit, earlier.map(|(folder, _)| folder), &mut walked, &mut pending)
                }
            };
            walked.folders.push(folder);
        }
        for (folder, _) in old.values() {
            walked.left.extend(folder.files.iter().map(|file| (folder.path_of(file).to_owned(), file.id)));
        }
        Ok(walked)
    }

    fn list(&mut self, visit: Visit, earlier: Option<Folder>, walked: &mut Walked, pending: &mut Vec<Visit>) -> Folder {
        let full = paths::on_disk(self.root, &visit.path);
        let mut folder = Folder { path: visit.path, ignored: visit.ignored, ..Folder::default() };
        let is_new = earlier.is_none();
        let earlier = earlier.unwrap_or_default();
        // Through `.`, so that it also fails where names can be read and files cannot.
        let entries = std::fs::read_dir(full.join("."));
        if entries.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied) {
            // A folder that is closed to us is not empty, so it stays as it was last seen.
            pending.extend(earlier.subfolders.split_terminator('/').map(|name| Visit {
                path: paths::join(&folder.path, name),
                ignored: folder.ignored,
                afresh: false,
                arrived: None,
            }));
            let stamp = stat::of_path(&full).map_or(stat::UNTRUSTED, |stat| stat.stamp_to_keep(self.began));
            return Folder { path: folder.path, ignored: folder.ignored, stamp, ..earlier };
        }
        if let Some(open) = stat::Folder::open(&full) {
            // The stamps are taken before the listing, so that a change during it shows next time.
            let itself = open.itself();
            folder.stamp = itself.map_or(stat::UNTRUSTED, |stat| stat.stamp_to_keep(self.began));
            folder.ignore_stamp = open.stat(".gitignore").map(|stat| stat.stamp_to_keep(self.began));
            let afresh = visit.afresh
                || folder.ignore_stamp != earlier.ignore_stamp
                || earlier.ignore_stamp == Some(stat::UNTRUSTED);
            let arrived = visit.arrived.or(itself.filter(|_| is_new).map(|stat| stat.changed));
            let left_out: HashSet<&str> = earlier.left_out.split_terminator('/').filter(|_| !afresh).collect();
            let subfolders: HashSet<&str> = earlier.subfolders.split_terminator('/').filter(|_| !afresh).collect();

            let entries = entries.into_iter().flatten().flatten();
            let mut listed: Vec<String> = entries.map(|entry| paths::of_os(entry.file_name())).collect();
            listed.sort_unstable();
            // Another worktree inside this one has its own tree and its own state.
            let is_other_worktree =
                !folder.path.is_empty() && listed.iter().any(|name| name == ".git") && git::is_linked_worktree(&full);
            for name in listed.iter().filter(|name| !is_other_worktree && !Rules::is_private(name)) {
                let Some(stat) = open.stat(name).filter(|stat| stat.kind != Kind::Special) else { continue };
                let path = paths::join(&folder.path, name);
                let known = earlier.file(&path);
                // A rule may cover a folder and not a file of the same name.
                let ruled_as: Cow<str> =
                    if stat.kind == Kind::Folder { format!("\0{name}").into() } else { name.into() };
                let kept = if left_out.contains(&*ruled_as) {
                    false
                } else if stat.kind == Kind::Folder {
                    let plain = subfolders.contains(name.as_str()) && !self.holds_exceptions(&path);
                    let ignored = folder.ignored || !plain && self.rules.ignores(&path, true);
                    let kept = !ignored || self.holds_exceptions(&path);
                    if kept {
                        folder.subfolders.extend([name, "/"]);
                        pending.push(Visit { path, ignored, afresh, arrived });
                    }
                    kept
                } else if known.is_some() && !afresh || self.keeps_file(&path, folder.ignored) {
                    let before = known.map_or(ContentId::ABSENT, |file| file.id);
                    if known.is_none_or(|file| file.stamp != stat.stamp) {
                        let arrived = arrived.filter(|_| known.is_none());
                        walked.unread.push(Unread {
                            folder: walked.folders.len(),
                            file: folder.files.len(),
                            before,
                            stat,
                            arrived,
                        });
                    }
                    folder.push(
                        &path,
                        stat.stamp_to_keep(self.began),
                        before,
                        known.is_some_and(|file| file.committed),
                    );
                    true
                } else {
                    false
                };
                if !kept {
                    folder.left_out.extend([&*ruled_as, "/"]);
                }
            }
        }
        let gone = earlier.files.iter().filter(|file| folder.file(earlier.path_of(file)).is_none());
        walked.left.extend(gone.map(|file| (earlier.path_of(file).to_owned(), file.id)));
        folder
    }

    fn keeps_file(&mut self, path: &str, in_ignored_folder: bool) -> bool {
        self.rules.own_ruling(path).unwrap_or_else(|| {
            self.tracked_ignored.contains(path) || !in_ignored_folder && !self.rules.ignores(path, false)
        })
    }

    /// Whether tracked or included files can lie under a folder, should it be ignored.
    fn holds_exceptions(&self, folder: &str) -> bool {
        self.tracked_ignored.has_any_under(folder) || self.rules.may_include_under(folder)
    }
}
