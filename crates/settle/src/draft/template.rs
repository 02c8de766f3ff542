//! What `smtw draft new` writes. The hints are comments, and a criterion left blank cannot be approved.

use smtw_project::policy::Tier;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Template {
    #[default]
    Feature,
    Bugfix,
    Refactor,
}

const HINTS: &str = "\
<!-- Under each criterion: `tests:` (names or ids), `check:` (a command) or `human: true`.
     `keeps: true` marks behaviour that must not change.
     Optional: `## Tasks`, with `### T1: text` and the bullets `files:`, `verify:`, `done: AC-1`
     and `depends: T2`. -->";

impl Template {
    pub fn render(self, title: &str, tier: Option<Tier>) -> String {
        let criteria = match self {
            Self::Feature => "### AC-1: <!-- something that holds once this is built -->\ntests:\n",
            Self::Bugfix => {
                "### AC-1: <!-- the input that shows the bug, and the right result -->\ntests:\n\n\
                 ### AC-2: <!-- what worked nearby, and still must -->\ntests:\nkeeps: true\n"
            }
            Self::Refactor => "### AC-1: <!-- behaviour that stays as it is -->\ntests:\nkeeps: true\n",
        };
        let front = tier.map(|tier| format!("---\ntier: {}\n---\n", crate::words::name_of(&tier))).unwrap_or_default();
        format!("{front}# {title}\n\n## Acceptance Criteria\n\n{criteria}\n{HINTS}\n")
    }
}
