//! Whether a line's commits, pushes and merges succeeded.

use smtw_gates::stop::{GitAction, GitOutcome};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Step;

pub fn outcomes(steps: &[Step], exit: Option<i32>, output: &str) -> Vec<GitOutcome> {
    let outcome = |step: &Step| {
        let git = Git::of(step).filter(|git| !git.is_dry())?;
        let action = match git.subcommand.as_str() {
            "commit" | "cherry-pick" | "revert" => GitAction::Commit,
            "push" => GitAction::Push,
            "merge" | "pull" | "rebase" => GitAction::Merge,
            _ => return None,
        };
        let succeeded = match exit {
            Some(0) if step.status_reaches => Some(true),
            Some(code) if code != 0 && step.ends_line => Some(false),
            _ => shown(action, output).or(exit.filter(|&code| code != 0 && step.status_reaches).map(|_| false)),
        };
        Some(GitOutcome { action, succeeded })
    };
    steps.iter().filter_map(outcome).collect()
}

/// What git printed, where the line's status does not tell.
fn shown(action: GitAction, output: &str) -> Option<bool> {
    let any = |test: fn(&str) -> bool| output.lines().any(test);
    // Git announces a commit as `[main 1a2b3c4] Subject`.
    let is_commit = |line: &str| {
        let hash = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")?.0.rsplit(' ').next());
        hash.is_some_and(|hash| hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let is_refused_push = |line: &str| line.starts_with("error: failed to push") || line.starts_with("fatal: ");
    match action {
        GitAction::Commit if any(is_commit) => Some(true),
        GitAction::Commit => any(|line| line.starts_with("no changes added to commit")).then_some(false),
        GitAction::Push if any(|line| line.contains(" -> ") && !line.contains("rejected")) => Some(true),
        GitAction::Push => any(is_refused_push).then_some(false),
        GitAction::Merge => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use smtw_syntax::shell::{self, Dialect};

    #[test]
    fn the_status_decides_and_the_output_stands_in_for_one_that_is_hidden() {
        for (line, exit, output, expected) in [
            ("git commit -qm a && git push -q", 0, "", vec![Some(true), Some(true)]),
            ("git commit -m a && git push", 1, "[main 1a2b3c4] a\nfatal: no remote", vec![Some(true), Some(false)]),
            ("git commit -m a && git push", 1, "the hook refused", vec![Some(false), Some(false)]),
            ("git push 2>&1 | tail -1", 0, "error: failed to push some refs", vec![Some(false)]),
            ("git push 2>&1 | tail -1", 0, "   1a2b3c4..5d6e7f8  main -> main", vec![Some(true)]),
            ("git commit -qm a; echo done", 0, "done", vec![None]),
            ("git push --dry-run && git status", 0, "", vec![]),
        ] {
            let steps = shell::read(line, Dialect::Posix, &std::env::temp_dir()).unwrap();
            let found: Vec<_> = outcomes(&steps, Some(exit), output).iter().map(|it| it.succeeded).collect();
            assert_eq!(found, expected, "{line}");
        }
    }
}
