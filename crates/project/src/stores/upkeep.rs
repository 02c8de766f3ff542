//! Finding a project's copies again after it has moved or been upgraded, and deleting them.

use super::undo::v1;
use crate::project::Project;
use crate::state;
use crate::tree::{ContentId, copies};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use smtw_base::{files, paths};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// In the state folder and in the store, which must agree.
const LINK: &str = "store.json";

/// A store is named after its project's path. This lets a project that has moved find the one that it had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Link {
    store: String,
    /// Random, so that a cloned repository cannot lay claim to another project's copies.
    token: String,
    /// Only in the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    root: Option<String>,
}

impl Link {
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(LINK)).ok()?).ok()
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        state::prepare(folder)?;
        files::write_private(&folder.join(LINK), &serde_json::to_vec(self)?)
    }
}

/// Gathers in the store what belongs there. It is for a session's start and for commands, not for tool hooks.
pub fn open(project: &Project) -> Result<()> {
    let gather = || {
        follow_move(project)?;
        v1::move_out(project)?;
        move_out_baselines(project)
    };
    gather().with_context(|| format!("could not keep copies in {}", project.store.display()))
}

fn follow_move(project: &Project) -> io::Result<()> {
    let name = project.store.file_name().unwrap_or_default().to_string_lossy();
    let claimed = Link::read(&project.state);
    let own = Link::read(&project.store);
    if !project.state.exists() || claimed.as_ref().zip(own.as_ref()).is_some_and(|(a, b)| a.token == b.token) {
        return Ok(());
    }
    if let Some(claimed) = claimed.filter(|claimed| claimed.store != name) {
        let earlier = project.store.with_file_name(&claimed.store);
        if let Some(link) = Link::read(&earlier).filter(|link| link.token == claimed.token) {
            adopt(&earlier, &project.store)?;
            // If it is still there, the project was copied, and both keep what they had.
            if link.root.is_some_and(|root| !paths::on_disk(Path::new(""), &root).exists()) {
                fs::remove_dir_all(earlier)?;
            }
        }
    }
    let token = own.map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), |own| own.token);
    let link = Link { store: name.into_owned(), token, root: None };
    let root = paths::of_os(state::main_checkout(&project.root).into_os_string());
    Link { root: Some(root), ..link.clone() }.write(&project.store)?;
    // A state folder that cannot be written is reported by the ledger.
    let _ = link.write(&project.state);
    Ok(())
}

fn adopt(earlier: &Path, store: &Path) -> io::Result<()> {
    for folder in ["contents", "undo", "inventories", "damaged"] {
        let (from, to) = (earlier.join(folder), store.join(folder));
        for name in super::retention::names(&from)?.iter().filter(|name| !to.join(name).exists()) {
            files::create_private_dir(&to)?;
            fs::hard_link(from.join(name), to.join(name))
                .or_else(|_| fs::copy(from.join(name), to.join(name)).map(drop))?;
        }
    }
    Ok(())
}

fn old_baselines(project: &Project) -> PathBuf {
    project.state.join("cache/copies")
}

fn move_out_baselines(project: &Project) -> io::Result<()> {
    let folder = old_baselines(project);
    for file in files::names_in(&folder).iter().map(|name| folder.join(name)) {
        if let Ok(Some(bytes)) = copies::read_live(&file) {
            copies::put(project, ContentId::of_bytes(&bytes), &bytes)?;
        }
        let _ = fs::remove_file(file);
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// Deletes every copy of this project's files, from all its worktrees. Gives whether there were any.
pub fn purge(project: &Project) -> Result<bool> {
    // What cannot be followed was not this project's.
    let _ = follow_move(project);
    let mut found = copies::folder(project).exists();
    for folder in [v1::folder(project), old_baselines(project), project.store.clone()] {
        found |= folder != project.store && folder.exists();
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("could not delete {}", folder.display()));
            }
            _ => {}
        }
    }
    Ok(found)
}
