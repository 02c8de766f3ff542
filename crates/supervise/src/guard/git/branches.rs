//! Deleting a branch loses the commits that nothing else holds.

use super::Repository;
use super::stash::changed_blobs;
use crate::guard::fault::{Bytes, How, Kind};
use crate::guard::rehearsal::Rehearsal;
use smtw_base::git;
use smtw_syntax::shell::Word;

impl Rehearsal<'_> {
    pub(super) fn delete_branches(&mut self, names: &[Word], repository: &Repository) {
        let top = &repository.status.top;
        let excluded = names.iter().map(|name| format!("--exclude={}", name.text()));
        let kept: Vec<String> =
            excluded.chain(["--branches", "--remotes", "--tags", "HEAD"].map(String::from)).collect();
        let list = |before: &[&str], after: &[&str]| {
            let args = ["rev-list"].iter().chain(before).copied().chain(kept.iter().map(String::as_str));
            git::text(top, args.chain(after.iter().copied())).unwrap_or_default()
        };
        for name in names {
            let Some(name) = name.known() else { return self.fault(Kind::UnknownTarget, name.text().into()) };
            if self.git.kept_branches.iter().any(|(kept, step)| kept == name && self.files.holds(*step)) {
                continue;
            }
            let branch = format!("refs/heads/{name}");
            let commits = list(&[&branch, "--not"], &[]);
            let Some(oldest) = commits.lines().next_back() else { continue };
            let base = format!("{oldest}^");
            let blobs = changed_blobs(top, &[&base, &branch]);
            if blobs.is_empty() {
                self.fault(Kind::Person, format!("branch {name}"));
            }
            // A squash or a cherry-pick carries the content over without the commits.
            let carried_over = list(&["--objects", "--max-count=500"], &["--not", &base]);
            for (path, id) in blobs.into_iter().filter(|(_, id)| !carried_over.contains(&id.to_string())) {
                self.lose_bytes(Bytes::Blob { path, id, held_in: format!("branch {name}") }, How::Dropped, top);
            }
        }
    }
}
