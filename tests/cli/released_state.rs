//! What each released format stored still opens whole. A fixture is never edited; a new format gets a new one:
//! `SMTW_RECORD_STATE=v2 cargo test released_state`.

use crate::agent::{Agent, SH_PROJECT};
use crate::support::Scratch;
use serde_json::Value;
use std::path::{Path, PathBuf};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/state");
const DRAFT: &str = "# Spanish\n\n## Acceptance Criteria\n\n### AC-1: b says dos\ncheck: grep -q dos b.src\n";
const IDENTITY: &str = "--identity claude_code:stored:claude";

fn record(folder: &Path) {
    let world = Scratch::repo(SH_PROJECT);
    world.put(".phases/01-spanish/DRAFT.md", DRAFT);
    world.person("smtw draft approve && echo dos > b.src && smtw settle");
    world.put(".phases/02-more/DRAFT.md", DRAFT);
    world.person("smtw draft approve");
    let agent = Agent { id: "stored".into(), ..world.agent_unstarted() };
    agent.prompt("Translate a.src");
    agent.write("draft.src", "a first try\n");
    agent.run("rm draft.src");
    agent.attempt("git restore b.src").blocked("b.src");
    agent.run("sh check.sh");
    agent.run("smtw intent set --goal 'Translate a.src' --scope a.src");
    agent.run("smtw goals plan --goal Spanish --story uno --verify-cmd 'grep -q uno a.src'");
    agent.run("smtw contract set --path migrations --goal Translate --acceptance 'It reads uno' --evidence 'sh check.sh passed'");
    agent.edit("a.src", "one", "uno");
    agent.done().blocked("a.src");
    agent.end();
    let folder = folder.display();
    world.ok(&format!("rm -r .smtw/cache .smtw/.gitignore .smtw/*.lock && mkdir -p '{folder}' && cp -r .smtw '{folder}/state' && cp -r .phases '{folder}/phases'"));
}

#[test]
fn every_released_format_opens_whole() {
    if let Ok(name) = std::env::var("SMTW_RECORD_STATE") {
        record(&Path::new(FIXTURES).join(name));
    }
    let releases: Vec<PathBuf> = std::fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let world = Scratch::repo(SH_PROJECT);
        let from = release.display();
        world.ok(&format!(
            "cp -r '{from}/state' .smtw && cp -r '{from}/phases' .phases && echo uno > a.src && echo dos > b.src"
        ));

        let stored = world.read(".smtw/sessions/claude_code-stored.jsonl");
        let events = |entries: &[Value]| entries.iter().map(|entry| entry["event"].clone()).collect::<Vec<_>>();
        let written: Vec<Value> = stored.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(events(world.json("smtw log --json stored").as_array().unwrap()), events(&written));

        let status = world.json("smtw status --json");
        assert_eq!(status["sessions"][0]["owed"][0]["files"], serde_json::json!(["a.src"]));
        assert_eq!(status["sessions"][0]["last_run"]["verdict"], "passed");
        assert!(status["phase"].to_string().contains("02-more"), "{status}");
        assert_eq!(world.json("smtw quarantine list")[0]["record_status"], "complete");
        assert_eq!(world.json(&format!("smtw goals status {IDENTITY}"))["stories"][0]["name"], "uno");
        assert_eq!(world.json("smtw intent show")["goal"], "Translate a.src");
        assert!(world.ok(&format!("smtw contract show {IDENTITY}")).contains("It reads uno"));
        assert!(world.ok("smtw report --all --out $TMPDIR/page.html && cat $TMPDIR/page.html").contains("b says dos"));
        world.ok("smtw undo");
        assert_eq!(world.read("draft.src"), "a first try\n");
    }
}
