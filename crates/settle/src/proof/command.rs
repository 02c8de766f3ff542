//! What can be told of a draft's command without running it.

use crate::draft::{code_spans, leading_code};
use smtw_syntax::shell::{self, Dialect};
use std::path::Path;

const BUILT_IN: [&str; 14] =
    ["cd", "!", "[", "[[", "(", "{", ".", ":", "exit", "export", "for", "if", "set", "command"];

/// The commands of a task's `verify:`. Cadence never ran the field, so it may be prose, which gives none.
pub fn task_commands(verify: &str, root: &Path) -> Vec<String> {
    let is_runnable = |text: &str| {
        let first = text.split_whitespace().next().unwrap_or_default();
        let is_found = which::which_in(first, std::env::var_os("PATH"), root).is_ok();
        is_found
            || BUILT_IN.contains(&first)
            || first.starts_with("./")
            || first.starts_with('(')
            || first.contains('=')
    };
    let spans = code_spans(verify);
    let quoted = leading_code(&spans);
    let opens_with_code = spans.first().is_some_and(|(is_code, _)| *is_code);
    let looks_typed = |text: &str| {
        !text.trim().contains(' ') && text.is_ascii() || [" -", "&&", " | "].iter().any(|mark| text.contains(mark))
    };
    match quoted.first() {
        Some(first) if is_runnable(first) || opens_with_code && (spans.len() == 1 || first.contains(" -")) => {
            quoted.into_iter().map(Into::into).collect()
        }
        None if is_runnable(verify) || looks_typed(verify) => vec![verify.to_owned()],
        _ => Vec::new(),
    }
}

/// Whether the line exits 0 whatever the project holds: `true`, `echo ok`, `pytest || true`.
pub fn cannot_fail(line: &str, root: &Path) -> bool {
    let Ok(steps) = shell::read(line, Dialect::Posix, root) else { return false };
    let is_trivial = |step: &shell::Step| {
        let argv: Vec<&str> = step.argv.iter().map(shell::Word::text).collect();
        matches!(
            argv[..],
            ["true" | "/bin/true" | "/usr/bin/true" | ":" | "echo" | "printf" | "pwd" | "sleep", ..] | ["exit", "0"]
        )
    };
    let swallows =
        ["|| true", "|| :", "|| exit 0", "; true", "; exit 0"].iter().any(|ending| line.trim_end().ends_with(ending));
    !steps.is_empty() && steps.iter().all(is_trivial)
        || swallows && !line.contains("exit 1") && !line.contains("set -e")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_verified_by_its_commands_and_not_by_its_prose() {
        for (verify, commands) in [
            ("`grep -q a b`", &["grep -q a b"][..]),
            ("false", &["false"]),
            ("Run `git status` and `git diff`, expect `ok`", &["git status", "git diff"]),
            ("`no-such-runner tests`", &["no-such-runner tests"]),
            ("no-such-runner -q", &["no-such-runner -q"]),
            ("`mul(3, 4)` returns 12", &[]),
            ("the page renders", &[]),
        ] {
            assert_eq!(task_commands(verify, Path::new("/")), commands, "{verify}");
        }
    }

    #[test]
    fn some_commands_cannot_fail() {
        for line in ["true", "echo ok && exit 0", "pytest || true", "make; exit 0"] {
            assert!(cannot_fail(line, Path::new("/")), "{line}");
        }
        for line in ["false", "echo a | grep b", "test -f a && echo ok", "grep x a && exit 1 || true"] {
            assert!(!cannot_fail(line, Path::new("/")), "{line}");
        }
    }
}
