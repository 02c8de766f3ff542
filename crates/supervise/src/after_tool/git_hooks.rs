//! Whether a line's commits and pushes were refused by a git hook, passed one, or went round it.

use crate::integrity::{HookOutcome, HookResult};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Step;

/// `a_check_failed`: an earlier step may be why the line failed.
pub fn outcomes(steps: &[Step], exit: Option<i32>, output: &str, a_check_failed: bool) -> Vec<HookOutcome> {
    let outcome = |step: &Step| {
        let git = Git::of(step).filter(|git| one_of!(git.subcommand.as_str() => commit push) && !git.is_dry())?;
        let text = output.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let names_a_hook = says(&["hook", "husky", "pre-commit", "pre-push", "commit-msg", "lint-staged"]);
        let is_gits_own_complaint =
            says(&["nothing to commit", "nothing added", "no changes added", "fatal:", "rejected]"])
                || says(&["error: pathspec", "gpg failed", "paths are ignored"]);
        let failed = match exit {
            Some(0) if step.status_reaches => false,
            Some(0) | None => {
                names_a_hook && says(&["failed", "exited with code"]) && !says(&["file changed", "files changed"])
            }
            Some(_) => true,
        };
        let result = match (skips_hooks(step, &git), failed) {
            (true, false) => HookResult::Bypassed,
            (false, false) if step.status_reaches => HookResult::Passed,
            (false, true) if !is_gits_own_complaint && (names_a_hook || !a_check_failed && step.ends_line) => {
                HookResult::Refused
            }
            _ => return None,
        };
        Some(HookOutcome { action: git.subcommand, result })
    };
    steps.iter().filter_map(outcome).collect()
}

fn skips_hooks(step: &Step, git: &Git) -> bool {
    let switches_off = |(name, value): &(String, String)| match name.as_str() {
        "HUSKY" | "LEFTHOOK" => matches!(value.as_str(), "0" | "false"),
        "SKIP" | "HUSKY_SKIP_HOOKS" | "LEFTHOOK_EXCLUDE" | "SKIP_SIMPLE_GIT_HOOKS" => !value.is_empty(),
        _ => false,
    };
    git.options.has("--no-verify")
        || git.subcommand == "commit" && git.options.has("-n")
        || git.settings.iter().any(|setting| setting.to_lowercase().starts_with("core.hookspath"))
        || step.env.iter().any(switches_off)
}
