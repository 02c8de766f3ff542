//! Files that Git LFS holds. Its store is read directly, since a hook starts no filter.

use smtw_base::git;
use std::path::{Path, PathBuf};

/// The folder of contents, if the checkout around `root` has one.
pub fn store(root: &Path) -> Option<PathBuf> {
    Some(git::common_dir(&git::own_dir(git::top_of(root)?)).join("lfs/objects")).filter(|store| store.is_dir())
}

/// Where the content lies, if this blob is a pointer to one that is here.
pub fn pointed_to(root: &Path, blob: &[u8]) -> Option<PathBuf> {
    let pointer = str::from_utf8(blob.strip_prefix(b"version https://git-lfs.github.com/spec/v1\n")?).ok()?;
    let hash = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_hash = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    let file = store(root).filter(|_| is_hash)?.join(&hash[..2]).join(&hash[2..4]).join(hash);
    file.is_file().then_some(file)
}
