//! Paths as records hold them: from the project's root, with `/`, and empty for the root itself.
//!
//! A byte that is not UTF-8 is kept as a private-use character, so the name still opens its file.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const RAW_BYTES: u32 = 0x10_FE00;

pub fn of_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let raw = |&byte: &u8| char::from_u32(RAW_BYTES + u32::from(byte));
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(raw))).collect()
}

pub fn of_os(name: OsString) -> String {
    name.into_string().unwrap_or_else(|raw| of_bytes(raw.as_encoded_bytes()).into())
}

#[cfg(unix)]
pub fn to_os(name: &str) -> Cow<'_, OsStr> {
    if name.is_ascii() {
        return OsStr::new(name).into();
    }
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match u32::from(c).checked_sub(RAW_BYTES).and_then(|byte| u8::try_from(byte).ok()) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(std::os::unix::ffi::OsStringExt::from_vec(bytes))
}

#[cfg(not(unix))]
pub fn to_os(name: &str) -> Cow<'_, OsStr> {
    OsStr::new(name).into()
}

/// The file on disk that a recorded path names.
pub fn on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(to_os(path))
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { [folder, "/", path].concat() }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The name up to its last dot.
pub fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

/// What follows the name's last dot, or nothing.
pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A folder and those above it, ending with the root.
pub fn upward(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Whether any folder above the path has one of these names.
pub fn is_under(path: &str, folders: &[&str]) -> bool {
    parent(path).split('/').any(|part| folders.contains(&part))
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    match folder {
        "" => !is_outside(path),
        _ => path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

pub fn is_outside(path: &str) -> bool {
    path == ".." || path.starts_with("../") || Path::new(path).is_absolute()
}
