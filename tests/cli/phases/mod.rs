//! Draft, build, settle.

mod commit;
mod coverage;
mod identity;
mod lifecycle;
mod overrides;
mod proof;
mod sessions;
mod verifier;

use crate::support::{CONFIG, Scratch};
use serde_json::Value;

const PHASE: &str = ".phases/01-greeting";
const GREETS: &str = "# Greeting\n\n### AC-1: it says hello\ncheck: sh greet.sh | grep -qx hello\n";

/// A project that needs only `sh`. Its suite fails on the word `bug`, and counts its runs outside the project.
fn project(config: &str) -> Scratch {
    let config = format!("{CONFIG}{config}\n[[check]]\nname = \"unit\"\nrun = \"sh suite.sh\"\n");
    Scratch::repo(&[
        (".smtw.toml", &config),
        ("suite.sh", "echo run >> \"$HOME/runs\"\n! grep -q bug greet.sh\n"),
        ("greet.sh", "echo nothing\n"),
        ("other.sh", "echo other\n"),
    ])
}

/// That project, with the draft approved and the feature built.
fn built(config: &str, draft: &str) -> Scratch {
    let world = project(config);
    world.approve(draft);
    world.put("greet.sh", "echo hello\n");
    world
}

fn tiered(tier: &str, draft: &str) -> String {
    format!("---\ntier: {tier}\n---\n{draft}")
}

impl Scratch {
    fn put_draft(&self, draft: &str) {
        self.put(&format!("{PHASE}/DRAFT.md"), draft);
    }

    #[track_caller]
    fn approve(&self, draft: &str) {
        self.put_draft(draft);
        self.ok("smtw draft approve");
    }

    /// Gives `SUMMARY.json`.
    #[track_caller]
    fn settles(&self, flags: &str) -> Value {
        self.ok(&format!("smtw settle {flags}"));
        serde_json::from_str(&self.read(&format!("{PHASE}/SUMMARY.json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, flags: &str, says: &[&str]) -> String {
        let output = self.exits(1, &format!("smtw settle {flags}"));
        assert!(says.iter().all(|text| output.contains(text)), "expected {says:?} in:\n{output}");
        assert_eq!(self.ok("find .phases -name 'SUMMARY*'"), "");
        output
    }

    fn summary_page(&self) -> String {
        self.read(&format!("{PHASE}/SUMMARY.md"))
    }
}
