//! One cheap look at a file, reduced to a stamp that changes whenever its content can have.

use smtw_base::clock::{self, Micros, SECOND};
use smtw_base::paths;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file or a link.
    File,
    Folder,
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    /// Of mtime, ctime, size and inode. Never [`UNTRUSTED`].
    pub stamp: u64,
    pub changed: Micros,
    pub size: u64,
}

/// A stamp that matches nothing, so the next scan looks again.
pub const UNTRUSTED: u64 = 0;

impl Stat {
    /// A file as new as the scan can be written again within the same tick, with no change to its stamp.
    pub fn stamp_to_keep(&self, scan_began: Micros) -> u64 {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { 0 };
        let racy = self.changed + tick >= scan_began && self.changed <= clock::now() + 2 * SECOND;
        if racy { UNTRUSTED } else { self.stamp }
    }
}

pub fn mix(parts: impl IntoIterator<Item = u64>) -> u64 {
    let step = |hash: u64, part: u64| (hash ^ part).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    parts.into_iter().fold(1, step).max(1)
}

/// When a file or folder last changed. Unlike mtime, no program can set it.
pub fn changed_at(path: &Path) -> Option<Micros> {
    of_path(path).map(|stat| stat.changed)
}

/// The same look at what a link leads to.
pub fn of_target(path: &Path) -> Option<Stat> {
    let stat = of_path(path)?;
    if path.is_symlink() { of_path(&dunce::canonicalize(path).ok()?) } else { Some(stat) }
}

/// A file that the tree does not hold.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// 0 if it is too new to be trusted.
    pub stamp: u64,
    pub size: u64,
}

/// `None` unless it is a file or a link.
pub fn look(path: &Path) -> Option<Look> {
    let began = clock::file_now();
    let stat = of_path(path).filter(|stat| stat.kind == Kind::File)?;
    Some(Look { stamp: stat.stamp_to_keep(began), size: stat.size })
}

/// Whether an error means that nothing is there, as opposed to our not being allowed to look.
pub fn means_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory)
}

pub use platform::{Folder, of_path};

#[cfg(unix)]
mod platform {
    use super::*;
    use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
    use std::os::fd::OwnedFd;

    /// An open folder: looking up one name in it is cheaper than resolving a whole path.
    pub struct Folder(OwnedFd);

    #[cfg(target_os = "linux")]
    const ACCESS: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const ACCESS: OFlags = OFlags::RDONLY;
    const FLAGS: OFlags = ACCESS.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

    impl Folder {
        pub fn open(path: &Path) -> Option<Self> {
            fs::open(path, FLAGS, Mode::empty()).ok().map(Self)
        }

        pub fn child(&self, path: &str) -> Option<Self> {
            let path = paths::to_os(if path.is_empty() { "." } else { path });
            fs::openat(&self.0, &*path, FLAGS, Mode::empty()).ok().map(Self)
        }

        pub fn itself(&self) -> Option<Stat> {
            fs::fstat(&self.0).ok().map(reduce)
        }

        pub fn stat(&self, name: &str) -> Option<Stat> {
            fs::statat(&self.0, &*paths::to_os(name), AtFlags::SYMLINK_NOFOLLOW).ok().map(reduce)
        }
    }

    pub fn of_path(path: &Path) -> Option<Stat> {
        fs::lstat(path).ok().map(reduce)
    }

    // The widths of these fields differ between platforms.
    #[allow(clippy::unnecessary_cast)]
    fn reduce(stat: fs::Stat) -> Stat {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile | FileType::Symlink => Kind::File,
            FileType::Directory => Kind::Folder,
            _ => Kind::Special,
        };
        let times = [stat.st_mtime as u64, stat.st_mtime_nsec as u64, stat.st_ctime as u64, stat.st_ctime_nsec as u64];
        Stat {
            kind,
            stamp: mix(times.into_iter().chain([stat.st_size as u64, stat.st_ino as u64])),
            changed: stat.st_ctime as Micros * SECOND + stat.st_ctime_nsec as Micros / 1000,
            size: stat.st_size as u64,
        }
    }
}

#[cfg(windows)]
mod platform {
    use super::*;
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FileBasicInfo,
        GetFileInformationByHandleEx,
    };

    /// Windows counts tenths of a microsecond from 1601.
    const BEFORE_1970: Micros = 11_644_473_600 * SECOND;

    pub struct Folder(std::path::PathBuf);

    impl Folder {
        pub fn open(path: &Path) -> Option<Self> {
            of_path(path).filter(|stat| stat.kind == Kind::Folder).map(|_| Self(path.to_owned()))
        }

        pub fn child(&self, path: &str) -> Option<Self> {
            Self::open(&paths::on_disk(&self.0, path))
        }

        pub fn itself(&self) -> Option<Stat> {
            of_path(&self.0)
        }

        pub fn stat(&self, name: &str) -> Option<Stat> {
            of_path(&paths::on_disk(&self.0, name))
        }
    }

    /// NTFS keeps a time of change, which the standard library does not give.
    fn look_closely(path: &Path) -> Option<(std::fs::Metadata, Micros)> {
        let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
        let file = std::fs::File::options().access_mode(0).custom_flags(flags).open(path).ok()?;
        let mut info = FILE_BASIC_INFO::default();
        let size = size_of::<FILE_BASIC_INFO>() as u32;
        // SAFETY: the handle is open, and the buffer has the type and size that `FileBasicInfo` asks for.
        let done =
            unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut info).cast(), size) };
        Some((file.metadata().ok()?, if done == 0 { 0 } else { info.ChangeTime / 10 - BEFORE_1970 }))
    }

    /// Without a time of change, the later of the write and creation times stands in for it.
    pub fn of_path(path: &Path) -> Option<Stat> {
        let (metadata, changed) = look_closely(path).or_else(|| Some((path.symlink_metadata().ok()?, 0)))?;
        let [written, made] = [metadata.modified(), metadata.created()].map(|time| time.map_or(0, clock::micros));
        Some(Stat {
            kind: if metadata.is_dir() { Kind::Folder } else { Kind::File },
            stamp: mix([written as u64, made as u64, changed as u64, metadata.len()]),
            changed: if changed > 0 { changed } else { written.max(made) },
            size: metadata.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_of_the_same_size_with_its_time_put_back_gets_a_new_stamp() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let write = |text: &str| {
            std::fs::write(&path, text).unwrap();
            std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            of_path(&path).unwrap().stamp
        };
        let first = write("one");
        // Longer than any tick of the file system's clock.
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert_ne!(first, write("two"));
    }
}
