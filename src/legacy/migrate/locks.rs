//! Keeping other migrations, and the Python tool's hooks, out while the copy is made.

use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_project::state::{LEGACY, MIGRATION_LOCK};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a file that names a process is believed, where we cannot ask whether that process lives.
const BELIEVED_FOR: Micros = 300 * clock::SECOND;

/// The system releases these when the process dies, so a killed migration leaves nothing to wait for.
pub struct Locks {
    path: PathBuf,
    _migration: File,
    legacy: Vec<File>,
}

impl Locks {
    /// The inner error is the reason code of the lock that stayed busy.
    pub fn take(root: &Path, wait: Duration) -> io::Result<Result<Self, &'static str>> {
        let started = Instant::now();
        let until = |free: &dyn Fn() -> io::Result<bool>| loop {
            match free()? {
                false if started.elapsed() < wait => std::thread::sleep(Duration::from_millis(20)),
                free => return io::Result::Ok(free),
            }
        };
        let path = root.join(MIGRATION_LOCK);
        let migration = files::private().write(true).create(true).open(&path)?;
        if !until(&|| Ok(!names_a_live_owner(&path) && try_lock(&migration)?))? {
            return Ok(Err("layout_lock_busy"));
        }
        let mut locks = Self { path, _migration: migration, legacy: Vec::new() };
        for path in ["ledger.guard", "ledger.lock"].map(|name| root.join(LEGACY).join(name)) {
            // The source is only ever read, so a lock file that is not there is not made.
            let Some(file) = path.is_file().then(|| File::open(&path).ok()).flatten() else { continue };
            if !until(&|| Ok(!names_a_live_owner(&path) && try_lock(&file)?))? {
                return Ok(Err("legacy_lock_busy"));
            }
            locks.legacy.push(file);
        }
        Ok(Ok(locks))
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        // A waiter then holds a lock that has no name. That is safe: only one rename to `.smtw` can succeed.
        let _ = fs::remove_file(&self.path);
    }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// The Python tool also locks by writing its process id into a file.
fn names_a_live_owner(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    let pid = text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
    pid.is_some_and(|pid| is_in_use(path, pid))
}

/// Whether the process that made `path` may still be using it.
pub fn is_in_use(path: &Path, pid: &str) -> bool {
    let Ok(pid) = pid.parse::<u32>() else { return false };
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    let recent = modified.is_ok_and(|time| clock::now() - clock::micros(time) < BELIEVED_FOR);
    recent && pid != std::process::id() && !smtw_base::process::is_gone(pid)
}
