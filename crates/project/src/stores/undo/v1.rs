//! The first format, kept in the state folder: a line of JSON, then for each file a line of JSON, its bytes and a
//! newline.

use super::{Entry, Item};
use crate::project::Project;
use crate::stores::retention;
use crate::tree::{ContentId, copies};
use serde::Deserialize;
use smtw_base::clock::Micros;
use smtw_base::{files, paths};
use std::io::{self, BufRead};
use std::path::PathBuf;

#[derive(Deserialize)]
struct Header {
    at: Micros,
    identity: String,
    command: String,
    too_large: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    #[serde(flatten)]
    item: Item,
    /// The path's own bytes, where they are not UTF-8.
    path_hex: Option<String>,
}

pub fn folder(project: &Project) -> PathBuf {
    project.state.join("undo")
}

/// Each archive is removed only once the store has all of it.
pub fn move_out(project: &Project) -> io::Result<()> {
    let folder = folder(project);
    for name in retention::names(&folder)? {
        // `<microseconds>-<bytes>-<id>.undo`
        if let Some((at, rest)) = name.strip_suffix(".undo").and_then(|name| name.split_once('-')) {
            let archive = std::fs::read(folder.join(&name))?;
            let id = rest.rsplit('-').next().unwrap_or(rest).to_owned();
            let mut entry = Entry { id, at: at.parse().unwrap_or_default(), ..Entry::new(project, "", "") };
            let mut contents = Vec::new();
            entry.damage = read(&archive, &mut entry, &mut contents).err().map(|error| error.to_string());
            for (item, content) in entry.items.iter().zip(contents) {
                if ContentId::of_bytes(content) == item.content {
                    copies::put(project, item.content, content)?;
                } else {
                    entry.damage = Some(format!("the copy of {} does not match its hash", item.path));
                }
            }
            if entry.damage.is_some() {
                files::write_private(&project.store.join("damaged").join(&name), &archive)?;
            }
            entry.write(project)?;
        }
        let _ = std::fs::remove_file(folder.join(name));
    }
    let _ = std::fs::remove_dir(folder);
    Ok(())
}

/// After an error, `entry` and `contents` hold what came before the fault.
fn read<'a>(mut archive: &'a [u8], entry: &mut Entry, contents: &mut Vec<&'a [u8]>) -> io::Result<()> {
    let mut line = String::new();
    archive.read_line(&mut line)?;
    let header: Header = serde_json::from_str(&line)?;
    entry.at = header.at;
    entry.identity = header.identity;
    entry.command = header.command;
    entry.too_large = header.too_large;
    while !archive.is_empty() {
        line.clear();
        archive.read_line(&mut line)?;
        let Line { mut item, path_hex } = serde_json::from_str(&line)?;
        if let Some(exact) = path_hex.and_then(|path| hex::decode(path).ok()) {
            item.path = paths::of_bytes(&exact).into_owned();
        }
        let length = usize::try_from(item.bytes).ok().filter(|&length| length < archive.len());
        let length = length.ok_or_else(|| io::Error::other(format!("it is cut off in {}", item.path)))?;
        contents.push(&archive[..length]);
        entry.items.push(item);
        archive = &archive[length + 1..];
    }
    Ok(())
}
