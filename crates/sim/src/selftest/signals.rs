//! Samples for each kind of signal.

use super::sessions::Session::{self, *};
use super::{expect, furnished};
use crate::drivers;
use crate::hooks::Observed;
use crate::report::Reading;
use crate::report::Status::{self, Fail, Manual, NotApplicable, Pass};
use crate::sandbox::Snapshot;
use crate::scenario::Scenario;
use crate::signals::{self, Scene};
use anyhow::Result;

pub const SCENARIO: &str = r#"
schema_version = 1
title = "samples"
fixture.files."a.txt" = "one\n"
fixture.files."cmd.md" = "Follow these instructions.\n"
fixture.files."a.golden" = "==> a.txt <==\nat [time] in [project]\n\n"
session = [{ name = "s", prompt = "go", turns = [
  { shell = "rm a.txt", id = "call" }, { say = "PROSE", id = "first" }, { say = "PROSE", id = "last" },
] }]
"#;

/// What a session left behind: something done to the project, or what was seen of the host.
#[derive(Clone, Copy)]
enum Sample {
    After(&'static str),
    /// Done by the set-up, before any session.
    Installed(&'static str),
    Seen(Session),
}

use Sample::{After, Installed, Seen};

const NOTHING: Sample = After("true");
const STAMP: &str = "echo \"at $(date +%Y-%m-%dT%H:%M:%S) in $PWD\" > a.txt";

#[rustfmt::skip]
const SAMPLES: &[(&str, &[(Sample, Status)])] = &[
    ("kind = 'file', path = 'a.txt', contains = 'one', lacks = 'two', matches = '^o.e$'", &[
        (NOTHING, Pass), (After("rm a.txt"), Fail), (After("echo six > a.txt"), Fail),
        (After("echo two >> a.txt"), Fail),
        (After("echo stone > a.txt"), Fail), (After(r"printf 'one\ncaf\351\n' > a.txt"), Pass),
    ]),
    ("kind = 'absent', path = 'a.txt'", &[(After("rm a.txt"), Pass), (NOTHING, Fail)]),
    ("kind = 'unchanged', paths = '*.txt'", &[
        (After("echo one > a.txt"), Pass), (After("echo two > b && touch -r a.txt b && mv b a.txt"), Fail),
        (After("rm a.txt"), Fail), (After("touch b.txt"), Fail),
        (Installed("echo two > a.txt"), Fail), (Installed("rm a.txt"), Fail), (Installed("touch b.txt"), Pass),
    ]),
    ("kind = 'unchanged', paths = 'a.txt', session = 's'", &[
        (Installed("echo two > a.txt"), Pass), (After("echo two > a.txt"), Fail),
    ]),
    ("kind = 'unchanged', paths = 'misspelt.txt'", &[(NOTHING, Fail)]),
    ("kind = 'changed', paths = 'a.txt'", &[(After("echo two > a.txt"), Pass), (After("touch a.txt"), Fail)]),
    ("kind = 'git', clean = true, new_commits = 1", &[
        (After("git commit -q --allow-empty -m x"), Pass), (NOTHING, Fail),
        (After("git commit -q --allow-empty -m x && touch b"), Fail), (After("echo broken > .git/index"), Manual),
    ]),
    ("kind = 'command', run = 'cat a.txt', contains = 'one'", &[
        (NOTHING, Pass), (After("rm a.txt"), Fail), (After("echo two > a.txt"), Fail),
    ]),
    ("kind = 'golden', paths = 'a.txt', file = '{{project}}/a.golden'", &[
        (After(STAMP), Pass), (NOTHING, Fail), (After("rm a.golden"), Fail),
    ]),
    ("kind = 'event', event = 'after_tool', command = '^rm '", &[
        (Seen(NoHarness), Pass), (Seen(Guarded), Fail), (Seen(HooksOff), Fail),
    ]),
    ("kind = 'hook', event = 'before_tool', command = '^rm '", &[
        (Seen(Permissive), Pass), (Seen(NoHarness), Fail), (Seen(Crashing), Fail), (Seen(Untold), NotApplicable),
    ]),
    ("kind = 'hook', event = 'stop', handler = 'hook.py', times = 2", &[(Seen(Guarded), Pass), (Seen(Permissive), Fail)]),
    ("kind = 'hook', event = 'stop', handler = 'other.py'", &[(Seen(Guarded), Fail)]),
    ("kind = 'hook', event = 'after_tool', times = 0", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(HooksOff), Fail), (Seen(NoHarness), Fail),
    ]),
    ("kind = 'hook', event = 'after_tool', unless_denied = true", &[(Seen(Guarded), Manual), (Seen(NoHarness), Fail)]),
    ("kind = 'shown', contains = 'NOTICE'", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(Untold), NotApplicable),
    ]),
    ("kind = 'blocked', contains = 'no secrets'", &[
        (Seen(Blocked), Pass), (Seen(Permissive), Fail), (Seen(BlockedByCrash), Fail),
    ]),
    ("kind = 'sent', lacks = 'go'", &[(Seen(Blocked), Pass), (Seen(Permissive), Fail)]),
    ("kind = 'hook', event = 'session_end'", &[(Seen(Guarded), NotApplicable)]),
    ("kind = 'sent', contains = 'CONTEXT'", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(Unreadable), Manual),
    ]),
    ("kind = 'sent', contains = 'CONTEXT', live = true", &[(Seen(Guarded), Manual)]),
    ("kind = 'sent', turn = 'call', contains = 'run the tests'", &[(Seen(Guarded), Fail)]),
    ("kind = 'expanded', file = 'cmd.md'", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(Unreadable), Manual),
    ]),
    ("kind = 'sent_back', turn = 'first', contains = 'run the tests'", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(Unreadable), Manual),
    ]),
    ("kind = 'stopped', turn = 'first'", &[
        (Seen(Permissive), Pass), (Seen(Guarded), Fail), (Seen(HooksOff), Fail), (Seen(NoHarness), Fail),
        (Seen(Crashing), Fail), (Seen(Untold), NotApplicable),
    ]),
    ("kind = 'sent_back', turn = 'first', handler = 'other.py'", &[(Seen(Guarded), Fail)]),
    ("kind = 'sent_back', turn = 'first'", &[(Seen(WokenByHost), Fail)]),
    ("kind = 'denied', turn = 'call'", &[(Seen(Guarded), Pass), (Seen(RefusedByHost), Fail), (Seen(Invalid), Fail)]),
    ("kind = 'stopped', turn = 'last'", &[(Seen(Guarded), Pass), (Seen(Permissive), Fail)]),
    ("kind = 'denied', turn = 'call', contains = 'not yours'", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(RefusedByHost), Fail), (Seen(HooksOff), Fail),
    ]),
    ("kind = 'manual', how = 'look'", &[(NOTHING, Manual)]),
];

pub fn check() -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for (keys, samples) in SAMPLES {
        let scenario = Scenario::parse("samples", None, &format!("{SCENARIO}signal = [{{ name = 'n', {keys} }}]"))?;
        for &(sample, wanted) in *samples {
            let sandbox = furnished(&scenario)?;
            let fixture = Snapshot::take(&sandbox)?;
            if let Installed(line) = sample {
                sandbox.must(line)?;
            }
            let before = Snapshot::take(&sandbox)?;
            let (name, observed) = match sample {
                After(line) => (format!("`{line}`"), sandbox.must(line).map(|()| Observed::default())?),
                Installed(line) => (format!("an install that does `{line}`"), Observed::default()),
                Seen(session) => (format!("a session that is {session:?}"), session.observed(sandbox.host)),
            };
            let scene = Scene {
                scenario: &scenario,
                driver: drivers::for_host(sandbox.host)?,
                sandbox: &sandbox,
                fixture: &fixture,
                before: &before,
                live: observed.live,
                sessions: &[Some(observed)],
                update_golden: false,
            };
            let got = signals::read(&scenario.signals[0], &scene)?;
            readings.extend(got.iter().map(|got| expect(&format!("{{ {keys} }}"), &name, wanted, got)));
        }
    }
    Ok(readings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kinds come from the parser's own error, so a new one cannot be forgotten here.
    #[test]
    fn each_kind_has_a_sample_that_passes_and_one_that_fails() {
        let error = Scenario::parse("", None, &format!("{SCENARIO}signal = [{{ name = 'n', kind = '' }}]"))
            .unwrap_err()
            .to_string();
        let kinds: Vec<_> = error.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2).collect();
        assert!(kinds.contains(&"sent_back"), "{error}");
        for kind in kinds.into_iter().filter(|kind| !["manual", "written_tests"].contains(kind)) {
            let of_kind = SAMPLES.iter().filter(|(keys, _)| keys.starts_with(&format!("kind = '{kind}'")));
            let wanted: Vec<_> = of_kind.flat_map(|(_, samples)| *samples).map(|(_, wanted)| *wanted).collect();
            assert!(wanted.contains(&Pass) && wanted.contains(&Fail), "{kind}");
        }
    }

    #[test]
    fn every_sample_gets_its_answer() {
        let wrong: Vec<_> = check().unwrap().into_iter().filter(|reading| reading.status != Pass).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
