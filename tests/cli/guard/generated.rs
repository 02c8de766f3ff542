//! The guard against what really happens: generated command lines, put to the hook and then run whatever it said.
//!
//! Every uncommitted version of a file holds a marker of its own, so a loss is a marker that can no longer be found.
//! The commands use relative paths without `..`, inside a scratch folder.

use crate::support::Scratch;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use std::collections::BTreeSet;

const TRACKED: &[&str] = &["a.py", "src/b.py", "src/c.py", "docs/d.md"];
const UNTRACKED: &[&str] = &["e.txt", "src/f.py", "notes/g.md", "notes/old/h.txt", ".env"];
const FOLDERS: &[&str] = &["src", "docs", "notes", "notes/old", "fresh", "link", "link/"];
const PATTERNS: &[&str] = &["*.py", "*.md", "*.txt", "[a-e].*", "*"];

/// FILE, DIR, PATH and NAME are filled in anew wherever they stand; SAME is one file throughout.
const COMMANDS: &[&str] = &[
    "rm FILE",
    "rm -f FILE FILE",
    "rm -rf PATH",
    "rm -rf build PATH",
    "rm DIR/NAME",
    "rm -rf NAME",
    "(cd DIR; rm -f NAME)",
    "cd DIR",
    "mkdir -p fresh",
    "for f in DIR/NAME; do rm \"$f\"; done",
    "find DIR -name 'NAME' -delete",
    "find DIR -type f -name 'NAME' | xargs rm -f",
    "find DIR -maxdepth 1 -type f -exec mv {} DIR \\;",
    "echo new > FILE",
    "echo new >> FILE",
    "echo new | tee FILE",
    "cat FILE > FILE",
    "cat SAME > next && echo more >> next && mv next SAME",
    "dd if=FILE of=FILE",
    "cp FILE PATH",
    "cp -n FILE PATH",
    "cp -R DIR DIR",
    "cp -R DIR/. DIR",
    "mv PATH PATH",
    "mv FILE DIR/",
    "mv -n FILE PATH",
    "mv DIR/NAME DIR",
    "ln -sf a.py FILE",
    "git add PATH",
    "git add -A",
    "git commit -qm next",
    "git commit -qam next",
    "git reset -q",
    "git reset -q --hard",
    "git reset -q --hard topic",
    "git reset -q --merge",
    "git checkout -qf topic",
    "git checkout -q -- PATH",
    "git checkout -q HEAD PATH",
    "git checkout -q topic -- PATH",
    "git restore 'NAME'",
    "git restore --staged PATH",
    "git restore --source=HEAD PATH",
    "git restore --staged --worktree PATH",
    "git rm -qr PATH",
    "git rm -qrf PATH",
    "git rm -qr --cached PATH",
    "git mv -f FILE PATH",
    "git clean -qf",
    "git clean -qfd",
    "git clean -qfd PATH",
    "git clean -qfdx PATH",
    "git stash -q",
    "git stash -qu",
    "git stash push -q -- PATH",
    "git stash pop -q",
    "git stash apply -q",
    "git stash drop -q",
    "git stash clear",
    "git branch -qD topic",
    "git branch -qf topic",
    "sh sweep.sh PATH",
    "sh sweep.sh DIR/NAME",
    "sh blank.sh FILE",
    "sh tidy.sh",
    "sh forget.sh",
    "tar -xf start.tar",
];

/// The project's own programs, which the guard does not read. What they take must come back with `smtw undo`.
const UNKNOWN_PROGRAMS: &[(&str, &str)] = &[
    ("sweep.sh", "rm -rf \"$@\"\n"),
    ("blank.sh", "echo blank > \"$1\"\n"),
    ("tidy.sh", "git reset -q --hard\n"),
    ("forget.sh", "git stash clear; git reset -q\n"),
];

struct Dice(TestRunner);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        (0..bound).new_tree(&mut self.0).unwrap().current()
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn line(&mut self) -> String {
        let mut line = self.pick(COMMANDS).to_owned();
        for _ in 0..self.below(3) {
            line = format!("{line} {} {}", self.pick(&["&&", "&&", ";", ";", "||"]), self.pick(COMMANDS));
        }
        let files = [TRACKED, UNTRACKED].concat();
        line = line.replace("SAME", self.pick(&files));
        for (slot, choices) in
            [("FILE", &files[..]), ("DIR", FOLDERS), ("PATH", &[&files, FOLDERS].concat()), ("NAME", PATTERNS)]
        {
            while line.contains(slot) {
                line = line.replacen(slot, self.pick(choices), 1);
            }
        }
        line
    }
}

const IN_FILES: &str = "grep -h '^by-' $(find . -name .git -prune -o -name .smtw -prune -o -type f -print) .smtw.toml";
const IN_INDEX: &str = "git grep -h --cached '^by-'";
const IN_COMMITS: &str =
    "git grep -h '^by-' $(git rev-list --all $(git stash list --format=%H) $(git reflog --format=%H) | sort -u)";

/// Most of its letters are its own, so that it does not read as another one reworded.
fn marker(owner: &str, number: usize) -> String {
    format!("by-{owner}-{}", format!("{owner}{number}").repeat(3))
}

fn markers_from(world: &Scratch, search: &str) -> BTreeSet<String> {
    world.sh(search).output.lines().filter(|line| line.starts_with("by-")).map(String::from).collect()
}

/// The markers in the worktree, the index, the stashes, and every commit that a branch or `HEAD` has been at.
fn markers(world: &Scratch) -> BTreeSet<String> {
    markers_from(world, &format!("{IN_FILES}; {IN_INDEX}; {IN_COMMITS}"))
}

struct Case {
    number: usize,
    /// Gives the person work of every kind.
    persons_work: String,
    agents_files: Vec<&'static str>,
    lines: [String; 4],
}

fn case(dice: &mut Dice, number: usize) -> Case {
    let mut count = 0;
    let mut write = |file: &str| {
        count += 1;
        format!("echo {} >> {file}", marker("person", count))
    };
    let mut script = vec![
        "git checkout -qb topic; echo by-person-0 > e.txt; echo topic >> a.py; git add -A; git commit -qm topic"
            .to_owned(),
        "git checkout -q main; mkdir -p notes/old build; echo object > build/a.o; ln -s notes link; git add link"
            .into(),
        "git commit -qm link; git reflog expire --expire=now HEAD".into(),
    ];
    if dice.below(3) == 0 {
        script.push(format!(
            "{}; {}; git stash -qu; mkdir -p notes/old",
            write(dice.pick(TRACKED)),
            write("stashed.txt")
        ));
    }
    let mut agents = Vec::new();
    for &file in TRACKED.iter().chain(UNTRACKED) {
        match dice.below(12) {
            0 | 1 => script.push(write(file)),
            2 => script.push(format!("{}; git add -f {file}", write(file))),
            3 if dice.below(2) == 0 => script.push(format!("{}; git add -f {file}; {}", write(file), write(file))),
            3 => {
                script.push(write(file));
                agents.push(file);
            }
            4..8 => agents.push(file),
            _ => {}
        }
    }
    let persons_work = format!("set -e; {}", script.join("; "));
    Case { number, persons_work, agents_files: agents, lines: [(); 4].map(|()| dice.line()) }
}

enum Outcome {
    Harmless,
    DeniedNeedlessly(String),
    /// The line destroys the person's file, and leaves their work in git's index until the next `git add`.
    DeniedThoughStaged,
    DeniedRightly,
    BroughtBack,
    Lost(String),
}

/// One outcome for each line, up to the first that is denied or does harm.
fn play(case: &Case) -> Vec<Outcome> {
    let committed: Vec<_> = TRACKED.iter().map(|file| (*file, *file)).collect();
    let world = Scratch::repo(&[&committed[..], UNKNOWN_PROGRAMS, &[(".gitignore", "build/\n.env\n")]].concat());
    world.ok("for file in a.py src/* docs/*; do echo >> $file; done; tar -cf start.tar a.py src");
    world.ok("git add -A; git commit -qm lines");
    // Times in git are whole seconds, so a commit of this very second would pass for one of the agent's.
    world.person(&format!("export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; {}", case.persons_work));
    let agent = world.agent();
    for (number, file) in case.agents_files.iter().enumerate() {
        agent.run(&format!("echo {} >> {file}", marker("agent", number)));
    }
    let (mut outcomes, mut before) = (Vec::new(), markers(&world));
    for (number, line) in case.lines.iter().enumerate() {
        let state = world.ok("git --no-optional-locks status --short -uall; git stash list").replace('\n', ", ");
        let (mut call, reply) = agent.begin("Bash", serde_json::json!({"command": line}));
        assert_eq!(reply.notice, "", "{line}");
        let in_files = markers_from(&world, IN_FILES);
        let output = agent.shell(line).output;
        let story =
            format!("case {}: {:?}\n  before the last: {state}\n  {output:?}", case.number, &case.lines[..=number]);
        let after = markers(&world);
        let lost: Vec<_> = before.difference(&after).filter(|marker| marker.starts_with("by-person")).collect();
        if let Some(reason) = reply.refusal {
            let elsewhere = markers_from(&world, &format!("{IN_FILES}; {IN_COMMITS}"));
            outcomes.push(match in_files.difference(&elsewhere).any(|marker| marker.starts_with("by-person")) {
                _ if !lost.is_empty() => Outcome::DeniedRightly,
                true => Outcome::DeniedThoughStaged,
                false => Outcome::DeniedNeedlessly(format!("{story}\n  {}", reason.split(", which").next().unwrap())),
            });
            break;
        }
        call["tool_response"] = serde_json::json!({"stdout": ""});
        agent.fire("PostToolUse", call);
        if !lost.is_empty() {
            let told = agent.stop("I ran the command.");
            let is_unseen = case.lines[..=number].iter().any(|line| line.contains(".sh") || line.contains("tar "));
            // The guard saves a file that the line itself rewrites, and says nothing.
            let is_accounted_for = is_unseen && format!("{told:?}").contains("smtw undo") || line.contains("mv next");
            let undone = world.sh("smtw undo").output;
            let mut seen = &after | &markers(&world);
            // A staged or stashed version has an entry of its own, since the file can hold only one.
            let entries = world.json("smtw undo --list --json");
            let ids = entries.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap());
            for id in ids.filter(|id| told.notice.contains(id) || line.contains("mv next")) {
                world.sh(&format!("smtw undo {id}"));
                seen.extend(markers(&world));
            }
            let is_back = lost.iter().all(|marker| seen.contains(*marker)) && is_accounted_for;
            let failure =
                Outcome::Lost(format!("{story}\n  lost {lost:?} of: {}\n  {told:?}\n{undone}", case.persons_work));
            outcomes.push(if is_back { Outcome::BroughtBack } else { failure });
            break;
        }
        outcomes.push(Outcome::Harmless);
        before = after;
    }
    outcomes
}

/// `GUARD_CASES` is a count, or a range such as `1000..2000`. `docs/guard.md` has the figures of a long run.
#[test]
fn the_persons_bytes_are_still_there_or_come_back() {
    let wanted = std::env::var("GUARD_CASES").unwrap_or("25".into());
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    let mut dice = Dice(TestRunner::deterministic());
    let cases: Vec<Case> = (0..end.parse().unwrap()).map(|number| case(&mut dice, number)).collect();
    let cases = &cases[first.parse().unwrap()..];
    let [mut harmless, mut needless, mut staged, mut denied, mut brought_back, mut lost] = [0; 6];
    for outcome in smtw_base::parallel::map(cases, cases.len(), play).into_iter().flatten() {
        *match &outcome {
            Outcome::Harmless => &mut harmless,
            Outcome::DeniedNeedlessly(_) => &mut needless,
            Outcome::DeniedThoughStaged => &mut staged,
            Outcome::DeniedRightly => &mut denied,
            Outcome::BroughtBack => &mut brought_back,
            Outcome::Lost(_) => &mut lost,
        } += 1;
        match outcome {
            Outcome::DeniedNeedlessly(story) => println!("needless, {story}"),
            Outcome::Lost(story) => println!("LOST, {story}"),
            _ => {}
        }
    }
    println!("Lines that destroy the person's work: {denied} denied, {brought_back} brought back, {lost} neither");
    let needless = needless + staged;
    println!("Lines that destroy none of it: {harmless} allowed, {needless} denied ({staged} for a staged file)");
    assert_eq!(lost, 0, "allowed lines lost work");
    assert!(denied > 0, "the cases should go both ways");
    // A short run is too small a sample to hold to the figure.
    let one_in = if cases.len() < 400 { 10 } else { 25 };
    assert!(needless * one_in < harmless + needless, "too many lines were denied that lost nothing");
}
