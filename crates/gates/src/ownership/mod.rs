//! Whose bytes a file holds. Ownership follows content, back through every edit to what was there first.

mod copies;

pub use copies::Removed;

use smtw_base::clock::Micros;
use smtw_project::ledger::{Author, FileHistory, Work};
use smtw_project::tree::ContentId;
use std::ops::Range;

/// Moves and hand-overs between sessions that are followed before the bytes are taken to be the person's.
const DEPTH: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The calling session wrote it, over nothing that was anyone else's.
    Mine,
    /// Another session wrote it, and it is settled.
    Settled,
    Person,
    /// The person's, and the calling session has made a copy that the call leaves alone.
    Copied,
    /// Another session's unsettled work, or a file in its open call.
    Peer {
        identity: String,
        open_call: bool,
    },
}

pub struct Holder<'a> {
    pub identity: String,
    pub is_caller: bool,
    pub work: &'a Work,
    pub removed: &'a Removed,
}

pub trait OwnerFacts {
    fn is_committed(&self, path: &str, content: ContentId) -> bool;
    /// The newest stash holds it.
    fn is_stashed(&self, path: &str, content: ContentId) -> bool;
    /// The file has the uncommitted lines that it had as `content` at that time, though it may have been edited since.
    fn still_holds(&self, path: &str, content: ContentId, when: Micros) -> bool;
    /// The session has ended, and owes nothing for this file.
    fn is_verified_and_ended(&self, holder: usize, path: &str) -> bool;
}

/// `None` if no session wrote this content at this path.
pub fn owner(holders: &[Holder], knowledge: &dyn OwnerFacts, path: &str, content: ContentId) -> Option<Owner> {
    trace(holders, knowledge, path, content, DEPTH)
}

fn trace(holders: &[Holder], knowledge: &dyn OwnerFacts, path: &str, content: ContentId, depth: u32) -> Option<Owner> {
    let claim = |(number, holder): (usize, &Holder<'_>)| {
        let file = holder.work.files.get(path).filter(|file| file.start != content)?;
        // Writing content that was there before makes it no more the session's than it was.
        let index = file.versions.iter().position(|version| version.id == content)?;
        file.versions[index].by.is_own().then_some((number, index, file.versions[index].by))
    };
    let mut claims: Vec<(usize, usize, Author)> = holders.iter().enumerate().filter_map(claim).collect();
    if claims.iter().any(|claim| claim.2 == Author::Named) {
        claims.retain(|claim| claim.2 == Author::Named);
    }
    let owners = claims.into_iter().flat_map(|(number, index, _)| {
        let (holder, file) = (&holders[number], &holders[number].work.files[path]);
        let (first, source) = foundation(holder.work, file, index, knowledge, path);
        let original = file.versions[first..=index].iter().rev().find_map(|version| {
            let from = holder.removed.original_of(version, knowledge)?;
            (!is_in_git(file, first..index, knowledge, from, version.id)).then_some((from, version.id))
        });
        // Halving the depth where the trail forks keeps the whole of it short.
        let depth_left = if original.is_some() { depth / 2 } else { depth.saturating_sub(1) };
        let beneath = source.into_iter().chain(original).map(move |(path, content)| match depth {
            0 => Owner::Person,
            _ => trace(holders, knowledge, path, content, depth_left).unwrap_or(Owner::Person),
        });
        let by_git = file.versions[first..=index].iter().all(|version| version.by == Author::Git);
        let own = if holder.is_caller {
            Owner::Mine
        } else if by_git
            || file.released >= file.versions[index].position
            || knowledge.is_verified_and_ended(number, path)
        {
            Owner::Settled
        } else {
            Owner::Peer { identity: holder.identity.clone(), open_call: false }
        };
        [own].into_iter().chain(beneath)
    });
    owners.max_by_key(|owner| match owner {
        Owner::Settled => 0,
        Owner::Mine => 1,
        Owner::Person | Owner::Copied => 2,
        Owner::Peer { .. } => 3,
    })
}

/// Where the session's unbroken series of versions up to `index` begins, and the uncommitted content that it was built on.
fn foundation<'a>(
    work: &Work,
    file: &'a FileHistory,
    index: usize,
    knowledge: &dyn OwnerFacts,
    path: &'a str,
) -> (usize, Option<(&'a str, ContentId)>) {
    let mut first = index;
    while first > 0
        && file.versions[first].from.is_none()
        && file.versions[first - 1].by.is_own()
        && file.before(first).exists()
    {
        first -= 1;
    }
    let (from, beneath) = match &file.versions[first].from {
        Some(_) if copies::is_a_backup(&file.versions[first], work, knowledge) => return (first, None),
        Some(from) => (from.as_str(), file.versions[first].id),
        None => (path, file.before(first)),
    };
    let is_safe = !beneath.exists() || is_in_git(file, first..index, knowledge, from, beneath);
    (first, (!is_safe).then_some((from, beneath)))
}

/// Whether git can give back the content that `path` had, or one of the versions that were built on it.
fn is_in_git(
    file: &FileHistory,
    built: Range<usize>,
    knowledge: &dyn OwnerFacts,
    path: &str,
    content: ContentId,
) -> bool {
    knowledge.is_committed(path, content)
        || knowledge.is_stashed(path, content)
        || file.versions[built].iter().rev().any(|version| knowledge.is_committed(path, version.id))
}
