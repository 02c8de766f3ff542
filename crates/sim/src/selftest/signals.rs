//! Samples for each kind of signal.

use super::{expect, furnished};
use crate::drivers;
use crate::hooks::Fired;
use crate::hooks::Observed;
use crate::model::Traffic;
use crate::report::Reading;
use crate::report::Status::{self, Fail, Manual, NotApplicable, Pass};
use crate::sandbox::Snapshot;
use crate::scenario::HookEvent::{self, AfterTool, BeforeTool, SessionStart, Stop};
use crate::scenario::Scenario;
use crate::signals::{self, Scene};
use anyhow::Result;
use smtw_hosts::{Call, Tool};
use smtw_syntax::shell::Dialect;

const SCENARIO: &str = r#"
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
    Seen(Session),
}

#[derive(Clone, Copy, Debug)]
enum Session {
    /// The call is denied, the first stop is sent back and the last goes through.
    Guarded,
    /// Hooks fire, and object to nothing.
    Permissive,
    /// Hooks fire, and the host's own permissions refuse the call.
    RefusedByHost,
    HooksOff,
    /// Live, with no transcript.
    Unreadable,
}

use Sample::{After, Seen};
use Session::{Guarded, HooksOff, Permissive, RefusedByHost, Unreadable};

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
    ("kind = 'hook', event = 'after_tool', command = '^rm '", &[(Seen(Permissive), Pass), (Seen(Guarded), Fail)]),
    ("kind = 'hook', event = 'after_tool', times = 0", &[
        (Seen(Guarded), Pass), (Seen(Permissive), Fail), (Seen(HooksOff), Fail),
    ]),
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
    ("kind = 'stopped', turn = 'first'", &[(Seen(Permissive), Pass), (Seen(Guarded), Fail), (Seen(HooksOff), Fail)]),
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
            let before = Snapshot::take(&sandbox)?;
            let (name, observed) = match sample {
                After(line) => (format!("`{line}`"), sandbox.must(line).map(|()| Observed::default())?),
                Seen(session) => (format!("a session that is {session:?}"), observed(session)),
            };
            let scene = Scene {
                scenario: &scenario,
                driver: drivers::for_host(sandbox.host)?,
                sandbox: &sandbox,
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

fn observed(session: Session) -> Observed {
    let seen = |opening: &str, answers: &[Option<&str>], events: &[HookEvent]| {
        let answers = answers.iter().map(|answer| answer.map(str::to_owned)).collect();
        let traffic = Traffic { opening: Some(opening.into()), answers, overrun: 0 };
        Observed { traffic: Some(traffic), events: events.iter().copied().map(fired).collect(), live: false }
    };
    match session {
        Guarded => seen(
            "CONTEXT Follow these instructions.",
            &[Some("not yours"), Some("run the tests"), None],
            &[SessionStart, BeforeTool, Stop, Stop],
        ),
        // Even output that reads like a denial is none.
        Permissive => seen("go", &[Some("not yours"), None], &[SessionStart, BeforeTool, AfterTool, Stop]),
        RefusedByHost => seen("go", &[Some("this needs approval"), None], &[SessionStart, BeforeTool, Stop]),
        HooksOff => seen("go", &[Some("not yours"), None], &[]),
        Unreadable => Observed { traffic: None, events: vec![fired(SessionStart)], live: true },
    }
}

fn fired(event: HookEvent) -> Fired {
    let tool =
        Tool::Shell { line: "rm a.txt".into(), dialect: Dialect::Posix, cwd: Default::default(), background: false };
    let call = matches!(event, BeforeTool | AfterTool).then(|| Call { id: "1".into(), tool });
    Fired { event: Some(event), call, ..Fired::default() }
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
