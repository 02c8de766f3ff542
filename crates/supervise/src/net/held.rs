//! Keeping up with the work that git holds outside its commits: stashes, and staged versions.

use super::losses::{Finding, Search, Since};
use super::present::Taken;
use super::{staged, stashes};
use smtw_base::clock::Micros;
use smtw_base::git;
use smtw_project::Project;
use smtw_project::stores::inventory::{Listing, Summary};
use smtw_project::tree::{self, Tree};
use std::io;
use std::path::PathBuf;

/// A stamp that matches no time.
const FAILED: Micros = -1;

/// When each last changed. 0 where there is none.
#[derive(Default)]
pub struct Held {
    pub stash_stamp: Micros,
    pub index_stamp: Micros,
    stash_list: Option<PathBuf>,
}

impl Held {
    pub fn look(project: &Project) -> Self {
        let Some(own) = git::top_of(&project.root).map(git::own_dir) else { return Self::default() };
        let stash_list = git::stash_list(&own);
        let [stash_stamp, index_stamp] = [&stash_list, &own.join("index")].map(|it| tree::changed_at(it).unwrap_or(0));
        Self { stash_stamp, index_stamp, stash_list: Some(stash_list) }
    }

    pub fn is_as_in(&self, earlier: &Summary) -> bool {
        (self.stash_stamp, self.index_stamp) == (earlier.stash_stamp, earlier.index_stamp)
    }

    /// Adds them to what was `taken`. Where git fails, the earlier list stands until the next try.
    pub fn keep(&mut self, project: &Project, tree: &Tree, earlier: &Summary, before: &Listing, taken: &mut Taken) {
        taken.listing.stashed.clone_from(&before.stashed);
        taken.listing.staged.clone_from(&before.staged);
        if self.stash_stamp != earlier.stash_stamp {
            match stashes::keep(project) {
                Ok(kept) => taken.listing.stashed = kept.into_items("in a stash", &mut taken.without_copy),
                Err(error) => (taken.setback, self.stash_stamp) = (Some(io::Error::other(error)), FAILED),
            }
        }
        let has_moved = (self.index_stamp, tree.head_stamp()) != (earlier.index_stamp, earlier.head_stamp);
        if before.staged.is_some() || has_moved && self.index_stamp != 0 {
            match staged::keep(project, tree) {
                Ok(kept) => taken.listing.staged = kept.map(|it| it.into_items("as staged", &mut taken.without_copy)),
                Err(error) => (taken.setback, self.index_stamp) = (Some(io::Error::other(error)), FAILED),
            }
        }
    }

    pub fn unstaged(&self, since: &Since, search: &Search, before: &Listing) -> Vec<Finding> {
        staged::findings(since, search, before, self.index_stamp)
    }

    pub fn dropped(&self, since: &Since, search: &Search, before: &Listing, now: &Listing) -> Vec<Vec<Finding>> {
        // The list goes with the last stash, and leaves its time on the folder.
        let changed = self.stash_list.iter().flat_map(|list| list.ancestors()).find_map(tree::changed_at);
        stashes::findings(since, search, &before.stashed, &now.stashed, changed.unwrap_or(0))
    }
}
