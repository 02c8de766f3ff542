//! Whose bytes a file holds. Ownership follows content, back through every edit to what was there first.

use smtw_project::ledger::{Author, FileHistory, Work};
use smtw_project::tree::ContentId;

/// Moves and hand-overs between sessions that are followed before the bytes are taken to be the person's.
const DEPTH: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The calling session wrote it, over nothing that was anyone else's.
    Mine,
    /// Another session wrote it, and it is settled.
    Settled,
    Person,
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
}

pub trait OwnerFacts {
    fn is_committed(&self, path: &str, content: ContentId) -> bool;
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
        let (first, source) = foundation(file, index, knowledge, path);
        let beneath = source.map(|(path, content)| match depth {
            0 => Owner::Person,
            _ => trace(holders, knowledge, path, content, depth - 1).unwrap_or(Owner::Person),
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
        Owner::Person => 2,
        Owner::Peer { .. } => 3,
    })
}

/// Where the session's unbroken series of versions up to `index` begins, and the uncommitted content that it was built on.
fn foundation<'a>(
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
    let (path, beneath) = match &file.versions[first].from {
        Some(from) => (from.as_str(), file.versions[first].id),
        None => (path, file.before(first)),
    };
    let committed_since =
        || file.versions[first..index].iter().rev().any(|version| knowledge.is_committed(path, version.id));
    let is_safe = !beneath.exists() || knowledge.is_committed(path, beneath) || committed_since();
    (first, (!is_safe).then_some((path, beneath)))
}
