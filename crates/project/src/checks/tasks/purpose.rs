//! What the name of a task or a script says that it is for.

use crate::checks::RunKind;
use smtw_syntax::shell::listed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The project's `test` task.
    Test,
    /// It may run tests: `test:unit`, `check`, `ci`, `verify`.
    Check,
    Tool(RunKind),
    #[default]
    Other,
}

const TESTS: &str = "test tests spec specs e2e unittest unittests runtests";
const CHECKS: &str = "check checks ci verify validate coverage";
/// They say how much of a check to run, and not what it is.
const EXTENTS: &str = "run all full local quick fast unit integration pre";
/// A name that holds one of these does something around a check.
const CHORES: &str = "watch dev setup install clean db seed update generate gen server serve deploy prepare init \
    publish release docs image docker";

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty())
}

impl Purpose {
    pub fn of(name: &str) -> Self {
        let has = |words: &str| parts(name).any(|part| listed(words, part));
        let is_only_a_check = has(CHECKS) && parts(name).all(|part| listed(CHECKS, part) || listed(EXTENTS, part));
        match name {
            "test" | "tests" => Self::Test,
            "all" => Self::Tool(RunKind::Build),
            _ if has(CHORES) && !name.starts_with("test:docker") => Self::Other,
            _ if has("lint eslint clippy vet") => Self::Tool(RunKind::Lint),
            _ if has("fmt format prettier") && has("check") => Self::Tool(RunKind::Format),
            _ if has("typecheck tsc mypy") || has("type types") && (has("check test") || name == "types") => {
                Self::Tool(RunKind::Types)
            }
            _ if has("build compile") => Self::Tool(RunKind::Build),
            _ if has(TESTS) || is_only_a_check => Self::Check,
            _ => Self::Other,
        }
    }

    /// A file's name has to say it plainly: `run_tests.py` does, and `test-upload-by-hand.sh` does not.
    pub fn of_script(path: &str) -> Self {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let stem = name.split('.').next().unwrap_or(name);
        let is_plain = |part| [TESTS, CHECKS, EXTENTS, "lint build typecheck"].iter().any(|words| listed(words, part));
        match Self::of(stem) {
            _ if listed("all coverage", stem) || !parts(stem).all(is_plain) => Self::Other,
            Self::Test => Self::Check,
            purpose => purpose,
        }
    }
}
