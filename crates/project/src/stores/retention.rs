//! Keeping a folder of entries within its limits.

use smtw_base::clock::{self, Micros};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

pub struct Limits {
    pub entries: usize,
    pub bytes: u64,
    pub age: Micros,
}

pub struct Stored {
    pub name: String,
    pub at: Micros,
    pub bytes: u64,
}

/// The names in a store's folder, sorted. A store that was never written has none.
pub fn names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error),
    };
    names.sort_unstable();
    Ok(names)
}

/// Removes the oldest entries until the rest fit, but never `newest`, which was just written. `describe` gives `None`
/// for a file that is not an entry.
pub fn prune(folder: &Path, limits: &Limits, newest: &str, describe: impl Fn(&str) -> Option<Stored>) {
    let names = names(folder).unwrap_or_default();
    let entries = names.iter().filter_map(|name| describe(name)).collect();
    let now = clock::now();
    let abandoned = names.iter().filter(|name| name.ends_with(".tmp")).filter(|name| {
        let modified = fs::symlink_metadata(folder.join(name)).and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| now - clock::micros(time) > clock::DAY)
    });
    for name in surplus(entries, limits, newest, now).iter().chain(abandoned) {
        // Another hook may be pruning too, and what is left over goes at the next write.
        let _ = fs::remove_file(folder.join(name));
    }
}

fn surplus(mut entries: Vec<Stored>, limits: &Limits, newest: &str, now: Micros) -> Vec<String> {
    entries.sort_by_key(|entry| (entry.name == newest, entry.at));
    let mut bytes = 0;
    let over = entries.into_iter().rev().enumerate().filter(|(newer, entry)| {
        bytes = entry.bytes.saturating_add(bytes);
        entry.name != newest && (*newer >= limits.entries || bytes > limits.bytes || now - entry.at > limits.age)
    });
    over.map(|(_, entry)| entry.name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_first_and_the_new_entry_stays() {
        let limits = Limits { entries: 3, bytes: 100, age: 50 };
        let gone = |entries: &[(&str, Micros, u64)]| {
            let entries = entries.iter().map(|&(name, at, bytes)| Stored { name: name.into(), at, bytes });
            surplus(entries.collect(), &limits, "new", 100).join(" ")
        };
        assert_eq!(gone(&[("a", 90, 50), ("new", 100, 50)]), "");
        assert_eq!(gone(&[("a", 90, 1), ("b", 91, 1), ("c", 92, 1), ("new", 100, 1)]), "a");
        assert_eq!(gone(&[("a", 90, 1), ("b", 91, 60), ("new", 100, 50)]), "b a");
        assert_eq!(gone(&[("a", 49, 1), ("b", 50, 1), ("new", 100, 1)]), "a");
        // The clock was put back.
        assert_eq!(gone(&[("a", 200, 1), ("b", 201, 1), ("c", 202, 1), ("new", 100, 1)]), "a");
    }
}
