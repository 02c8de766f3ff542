//! What every scenario relies on.

use super::furnished;
use crate::report::Reading;
use crate::sandbox::{FixtureCache, Sandbox, Warmed, how_it_went};
use crate::scenario::Scenario;
use anyhow::Result;
use smtw_base::process::{self, Ending};
use std::time::Duration;
use std::{fs, thread};

pub fn check() -> Result<Vec<Reading>> {
    let sandbox = furnished(&Scenario::default())?;
    Ok(vec![
        timeout(&sandbox)?.named("a timeout kills the whole process group"),
        fingerprint(&sandbox)?.named("a fixture is rebuilt when, and only when, its fingerprint changes"),
        isolation(&sandbox)?.named("a child gets the throwaway home and the running smtw"),
    ])
}

fn timeout(sandbox: &Sandbox) -> Result<Reading> {
    // The grandchild ignores TERM. It ends by itself once the sandbox is gone.
    let line = "trap '' TERM; (while echo >> beats; do sleep 0.1; done) & wait";
    let options = process::Options { timeout: Some(Duration::from_millis(500)), ..Default::default() };
    let finished = sandbox.run(sandbox.shell(line), options)?;
    let beats = || {
        thread::sleep(Duration::from_millis(400));
        fs::read(sandbox.project.join("beats")).unwrap_or_default().len()
    };
    let (first, second) = (beats(), beats());
    let evidence = format!("it {}; its child had beaten {first} times, and later {second}", how_it_went(&finished));
    Ok(Reading::of(finished.ending == Ending::TimedOut && first > 0 && first == second, evidence))
}

fn fingerprint(sandbox: &Sandbox) -> Result<Reading> {
    let cache = FixtureCache::at(Some(sandbox.tmp.join("cache")));
    let mut scenario = Scenario { id: "sample".into(), here: Some(sandbox.project.clone()), ..Scenario::default() };
    scenario.fixture.from = Some("source".into());
    scenario.fixture.build.push("cp input output".into());
    let steps = [
        ("mkdir source && echo one > source/input", Warmed::Built),
        ("touch source/input", Warmed::UpToDate),
        ("echo two > source/input", Warmed::Built),
        ("rm \"$TMPDIR\"/cache/*/project/output", Warmed::Built),
        ("true", Warmed::UpToDate),
    ];
    for (line, wanted) in steps {
        sandbox.must(line)?;
        let got = cache.warm(&scenario)?;
        if got != wanted {
            return Ok(Reading::fail(format!("{got:?} after `{line}`")));
        }
    }
    Ok(Reading::pass("built at first, after an edit and after damage to the cache; not after a touch"))
}

fn isolation(sandbox: &Sandbox) -> Result<Reading> {
    let seen = sandbox.sh("echo \"$HOME\"; command -v smtw")?.output;
    let wanted = format!("{}\n{}\n", sandbox.home.display(), sandbox.program("smtw").display());
    Ok(Reading::of(seen == wanted, seen))
}
