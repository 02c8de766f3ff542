//! The commit that a phase's change is measured from.

use smtw_base::git;
use smtw_project::Project;

/// The commit that a phase approved now starts from. `None` outside git.
pub fn head(project: &Project) -> Option<String> {
    let ask = |arguments: &[&str]| git::text(&project.root, arguments).ok();
    ask(&["rev-parse", "--verify", "-q", "HEAD"]).or_else(|| empty_tree(project))
}

fn empty_tree(project: &Project) -> Option<String> {
    git::text(&project.root, ["rev-parse", "--git-dir"]).ok()?;
    git::text(&project.root, ["hash-object", "-t", "tree", "--stdin"]).ok()
}

/// What stands for a recorded base today: itself or, once history has been rewritten, the last commit that it shares.
pub fn surviving_base(project: &Project, recorded: &str) -> Option<String> {
    if !recorded.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let shared = git::text(&project.root, ["merge-base", recorded, "HEAD"]).ok();
    shared.or_else(|| empty_tree(project).filter(|empty| empty == recorded))
}

/// The main branch's name, if another branch is checked out.
pub fn trunk(project: &Project) -> Option<String> {
    let ask = |arguments: &[&str]| git::text(&project.root, arguments).ok();
    let remote = ask(&["symbolic-ref", "-q", "refs/remotes/origin/HEAD"]);
    let local = || ["main", "master"].into_iter().find(|name| ask(&["rev-parse", "--verify", "-q", name]).is_some());
    let trunk = remote.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")).or_else(local)?;
    (ask(&["symbolic-ref", "-q", "--short", "HEAD"])? != trunk).then(|| trunk.to_owned())
}

fn is_within(project: &Project, commit: &str, later: &str) -> bool {
    git::bytes(&project.root, ["merge-base", "--is-ancestor", commit, later]).is_ok()
}

/// Whether a commit follows the base and lacks this phase's `record`, so that it cannot hold the phase's work.
fn can_be_the_base(project: &Project, commit: &str, base: &str, record: &str) -> bool {
    is_within(project, base, commit)
        && git::bytes(&project.root, ["cat-file", "-e", &format!("{commit}:./{record}")]).is_err()
}

/// The base, moved past what a merge or a rebase has since brought from the main branch: that is other people's work.
/// It stays where the main branch has this phase's `record`, or all of this branch, since then it has the work too.
pub fn base_after_trunk(project: &Project, base: String, trunk: &str, record: &str) -> String {
    let head = head(project);
    [format!("refs/heads/{trunk}"), format!("refs/remotes/origin/{trunk}")].iter().fold(base, |base, trunk| {
        let shared = git::text(&project.root, ["merge-base", trunk, "HEAD"]).ok();
        let is_others =
            |shared: &String| Some(shared) != head.as_ref() && can_be_the_base(project, shared, &base, record);
        shared.filter(is_others).unwrap_or(base)
    })
}

/// On the main branch itself: the base, moved past what was pulled before this clone pushed anything newer than it.
pub fn base_after_pulls(project: &Project, base: String, record: &str) -> String {
    let log =
        git::text(&project.root, ["log", "--walk-reflogs", "--format=%H %gs", "@{upstream}", "--"]).unwrap_or_default();
    let moves = log.lines().filter_map(|line| line.split_once(' '));
    let newest_first: Vec<_> = moves.take_while(|(commit, _)| !is_within(project, commit, &base)).collect();
    let pulled = newest_first.iter().rev().take_while(|(_, why)| !why.contains("by push")).map(|(commit, _)| *commit);
    let is_others =
        |commit: &&str| is_within(project, commit, "HEAD") && can_be_the_base(project, commit, &base, record);
    pulled.filter(is_others).last().map(str::to_owned).unwrap_or(base)
}
