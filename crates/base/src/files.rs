//! Reading text, and writing files whole.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

/// Linux refuses a longer one.
pub const LONGEST_PATH: usize = 4_096;

/// Reads a file that a person may have saved with a byte-order mark, as UTF-16 or in an old code page. Code that
/// writes the file back must keep its bytes instead.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode(&fs::read(path)?))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Options that create a file which only its owner can read.
pub fn private() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces a state file by rename, so that a reader or a crash sees the old bytes or the new.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(temporary_beside(path, bytes)?.persist(path).map(drop)?)
}

/// The same for a cache, which may be absent for a moment. Renaming over a file makes ext4 start writing it out at once.
pub fn write_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = temporary_beside(path, bytes)?;
    let _ = fs::remove_file(path);
    Ok(file.persist(path).map(drop)?)
}

fn temporary_beside(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_private_dir(folder)?;
    let mut file = tempfile::Builder::new().suffix(".tmp").tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file)
}

/// Replaces one of the user's files by rename, keeping its permissions and any link to it.
pub fn write_project_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(real) = dunce::canonicalize(path) else {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        return fs::write(path, bytes);
    };
    let mut file = tempfile::Builder::new().suffix(".tmp").tempfile_in(real.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
    file.persist(real)?;
    Ok(())
}

/// Resolves `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            Component::ParentDir if clean.has_root() => {}
            part => clean.push(part),
        }
    }
    clean
}

/// Follows the links in as much of an absolute path as exists.
pub fn resolve(path: &Path) -> PathBuf {
    let could_exist = path.ancestors().filter(|above| above.as_os_str().len() <= LONGEST_PATH);
    let mut existing = could_exist.filter_map(|above| Some((dunce::canonicalize(above).ok()?, above)));
    match existing.next() {
        Some((real, above)) => normalize(&real.join(path.strip_prefix(above).unwrap_or(path))),
        None => normalize(path),
    }
}

/// Opens a private file whose being there, or whose lock, is all that it says. Windows will not lock one that was
/// opened only to append.
pub fn marker(path: &Path) -> io::Result<File> {
    private().read(true).write(true).create(true).truncate(false).open(path)
}

/// Takes the lock of a [`marker`], until the result is dropped.
pub fn hold(path: &Path, patience: Duration) -> io::Result<File> {
    let file = marker(path)?;
    lock(&file, patience).map(|()| file)
}

/// Takes a file's lock, which the system frees when its holder dies. Gives up after `patience`.
pub fn lock(file: &File, patience: Duration) -> io::Result<()> {
    let (began, mut pause) = (Instant::now(), Duration::from_micros(50));
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() > patience => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another smtw process holds the lock"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(5));
    }
}

/// The names in a folder. None, if it cannot be read.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    #[test]
    fn the_lock_is_opened_with_the_access_that_windows_needs() {
        let state = tempfile::tempdir().unwrap();
        let mut lock = super::marker(&state.path().join("lock")).unwrap();
        assert_eq!(lock.read(&mut [0]).unwrap(), 0);
        lock.try_lock().unwrap();
    }
}
