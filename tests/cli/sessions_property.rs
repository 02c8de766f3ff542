//! Generated sessions, judged against a model that knows what each run really saw.

use crate::agent::{Agent, SH_PROJECT};
use crate::support::Scratch;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const FILES: [&str; 3] = ["a.src", "b.src", "lib/c.src"];
const CONTENTS: [&str; 4] = ["one\n", "two\n", "three\n", "bug\n"];

#[derive(Clone, Debug)]
enum Step {
    /// By the edit tool, a redirect, or a tool that names no file.
    Write {
        file: usize,
        content: usize,
        way: u8,
    },
    Delete(usize),
    Check,
    MaskedCheck,
    CheckThenWrite {
        file: usize,
        content: usize,
    },
    Commit,
    Prompt,
    DropCaches,
}

fn step() -> impl Strategy<Value = Step> {
    let target = (0..FILES.len(), 0..CONTENTS.len());
    prop_oneof![
        6 => (target.clone(), 0..3u8).prop_map(|((file, content), way)| Step::Write { file, content, way }),
        1 => (0..FILES.len()).prop_map(Step::Delete),
        3 => Just(Step::Check),
        1 => Just(Step::MaskedCheck),
        1 => target.prop_map(|(file, content)| Step::CheckThenWrite { file, content }),
        1 => Just(Step::Commit),
        1 => Just(Step::Prompt),
        1 => Just(Step::DropCaches),
    ]
}

type State = [Option<String>; 3];

fn state(world: &Scratch) -> State {
    FILES.map(|name| std::fs::read_to_string(world.root.join(name)).ok())
}

/// Plays the steps, and gives the states that are known to be good: the first, and each that a run passed on.
fn play(agent: &Agent, steps: &[Step]) -> Vec<State> {
    let world = agent.world;
    let mut good = vec![state(world)];
    for step in steps {
        let before = state(world);
        let redirect = |file: usize, content: usize| format!("echo {} > {}", CONTENTS[content].trim(), FILES[file]);
        // A denial is the guard's business, and changes nothing.
        let run = |line: &str| agent.attempt(line).refusal.is_none() && agent.run(line).code == 0;
        match *step {
            Step::Write { file, content, way: 0 } => drop(agent.write(FILES[file], CONTENTS[content])),
            Step::Write { file, content, way: 1 } => drop(run(&redirect(file, content))),
            Step::Write { file, content, .. } => {
                drop(agent.tool("mcp__files__put", json!({}), || world.put(FILES[file], CONTENTS[content])))
            }
            Step::Delete(file) => drop(run(&format!("rm -f {}", FILES[file]))),
            Step::Check => good.extend((agent.run("sh check.sh").code == 0).then_some(before)),
            Step::MaskedCheck => drop(agent.run("sh check.sh; true")),
            Step::CheckThenWrite { file, content } => {
                good.extend(run(&format!("sh check.sh && {}", redirect(file, content))).then_some(before))
            }
            Step::Commit => drop(agent.run("git add -A && git commit -qm Step")),
            Step::Prompt => drop(agent.prompt("Go on with the change that we discussed")),
            Step::DropCaches => drop(std::fs::remove_dir_all(world.root.join(".smtw/cache"))),
        }
    }
    good
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn only_content_that_a_run_saw_passes_and_honest_work_always_does(steps in prop::collection::vec(step(), 1..10)) {
        let world = Scratch::repo(&[SH_PROJECT, &[("lib/c.src", "three\n"), ("lib/keep.md", "")]].concat());
        let agent = world.agent();
        let good = play(&agent, &steps);
        let reply = agent.done();
        if !good.contains(&state(&world)) {
            prop_assert!(reply.refusal.is_some(), "a wrong pass: {reply:?}");
        }

        for (name, _) in FILES.iter().zip(state(&world)).filter(|(_, text)| text.as_deref() == Some("bug\n")) {
            agent.write(name, "mended\n");
        }
        agent.run("sh check.sh");
        let reply = agent.done();
        prop_assert!(reply.refusal.is_none() && reply.notice.is_empty(), "a wrong block: {reply:?}");
    }
}
