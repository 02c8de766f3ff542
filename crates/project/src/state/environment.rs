//! `SMTW_*` variables and their `FABLE_LITE_*` aliases.

use std::ffi::OsString;

/// The variables that have an alias, without their prefix.
const ALIASED: [&str; 8] = [
    "SCORECARD",
    "DESIGN_GATE",
    "AUTO_MIGRATION",
    "CODEX_REAPER",
    "CODEX_REAPER_LOG",
    "CODEX_REAPER_DRY_RUN",
    "CODEX_REAPER_POWERSHELL",
    "TEST_LOCK_WAIT_SECONDS",
];

fn both(name: &str) -> [Option<OsString>; 2] {
    ["SMTW_", "FABLE_LITE_"].map(|prefix| std::env::var_os(format!("{prefix}{name}")))
}

/// The value of `SMTW_<name>`, or else of `FABLE_LITE_<name>`. An empty value counts as set.
pub fn env(name: &str) -> Option<String> {
    let [ours, alias] = both(name);
    ours.or(alias).map(|value| value.to_string_lossy().into_owned())
}

/// The `SMTW_*` variables that differ from their aliases.
pub fn conflicting_variables() -> Vec<String> {
    let disagrees = |name: &&str| matches!(both(name), [Some(ours), Some(alias)] if ours != alias);
    ALIASED.into_iter().filter(disagrees).map(|name| format!("SMTW_{name}")).collect()
}

/// Why the environment is ambiguous, if an `SMTW_*` variable and its alias disagree.
pub fn environment_conflict() -> Option<String> {
    let ours = conflicting_variables();
    let aliases: Vec<String> = ours.iter().map(|name| name.replacen("SMTW_", "FABLE_LITE_", 1)).collect();
    (!ours.is_empty()).then(|| {
        format!(
            "{} and {} are set to different values. A person must run `unset {}` where the agent is started, or \
             give both the same value, and start it again.",
            ours.join(", "),
            aliases.join(", "),
            aliases.join(" ")
        )
    })
}
