//! Mutation fuzzing of the parsers that we wrote. The test run is short and seeded; `CONTRIBUTING.md` has the command
//! for a long one. The command lines are only read, never run.

use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::{files, git};
use smtw_gates::weakened::{Change, Grading, Present, compare};
use smtw_hosts::{Host, Payload};
use smtw_project::Project;
use smtw_project::checks;
use smtw_supervise::guard;
use smtw_syntax::programs;
use smtw_syntax::prose;
use smtw_syntax::shell::{self, Dialect};
use smtw_syntax::testmodel;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

const SHORT_RUN: u64 = 300;
const LONGEST_INPUT: usize = 20_000;
/// Only a long run looks at the time, to find inputs that blow up. It needs an optimised build.
const SLOWEST_PARSE: Duration = Duration::from_millis(500);
/// The guard stats files and asks git, on a budget of about 5 s. Much past that, some step is not counting its work.
const SLOWEST_RULING: Duration = Duration::from_secs(7);

const PIECES: &[&str] = &[
    "\"",
    "'",
    "`",
    "\\",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<<",
    "<",
    ">",
    "|",
    "&",
    ";",
    "#",
    "*",
    "..",
    ":",
    "::",
    "=",
    "-",
    "--",
    "/",
    ".",
    ",",
    "?",
    "\n",
    "\r\n",
    " ",
    "\t",
    "\0",
    "한",
    "é",
    "İ",
    "✓",
    "\u{feff}",
    "’",
    "\x1b[31m",
    "0",
    "-1",
    "4294967295",
    "99999999999999999999",
    "null",
    "[]",
    "{}",
    "```",
    "### ",
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    fn span(&mut self, text: &str) -> std::ops::Range<usize> {
        let start = text.floor_char_boundary(self.below(text.len() + 1));
        let longest = [2, 12, 80, text.len()][self.below(4)];
        start..text.floor_char_boundary(start + self.below(longest + 1))
    }

    fn mutate(&mut self, corpus: &[String]) -> String {
        let mut text = corpus[self.below(corpus.len())].clone();
        for _ in 0..=self.below(4) {
            let (span, other) = (self.span(&text), &corpus[self.below(corpus.len())]);
            let replacement = match self.below(6) {
                0 => String::new(),
                1 => other[self.span(other)].to_owned(),
                2 => text[span.clone()].repeat((2 + self.below(300)).min(1 + LONGEST_INPUT / (span.len() + 1))),
                3 => format!("{}{}", PIECES[self.below(PIECES.len())], &text[span.clone()]),
                _ => PIECES[self.below(PIECES.len())].to_owned(),
            };
            text.replace_range(span, &replacement);
            text.truncate(text.floor_char_boundary(LONGEST_INPUT));
        }
        text
    }
}

fn fuzz<Shape: Hash>(name: &str, corpus: Vec<String>, parse: impl Fn(&str) -> Shape) {
    fuzz_within(SLOWEST_PARSE, name, corpus, parse);
}

/// An input whose result has a new shape joins the corpus, which leads later ones deeper.
fn fuzz_within<Shape: Hash>(slowest: Duration, name: &str, mut corpus: Vec<String>, parse: impl Fn(&str) -> Shape) {
    assert!(!corpus.is_empty());
    let limit = std::env::var("SMTW_FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (began, mut random, mut shapes, mut faults) = (Instant::now(), Random(7), HashSet::new(), Vec::new());
    let mut runs = 0;
    while faults.len() < 10 && limit.map_or(runs < SHORT_RUN, |limit| began.elapsed() < limit) {
        let (input, started) = (random.mutate(&corpus), Instant::now());
        let mut shape = DefaultHasher::new();
        let finished = catch_unwind(AssertUnwindSafe(|| parse(&input).hash(&mut shape))).is_ok();
        if !finished || limit.is_some() && started.elapsed() > slowest {
            faults.push(format!("after {:?}: {input:?}", started.elapsed()));
        } else if input.len() < 4000 && corpus.len() < 5000 && shapes.insert(shape.finish()) {
            corpus.push(input);
        }
        runs += 1;
    }
    println!("{name}: {runs} inputs in {:.0?}, {} shapes", began.elapsed(), shapes.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn fixtures(folder: &str) -> Vec<String> {
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder))
        .sort_by_file_name();
    files.into_iter().flatten().filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect()
}

fn scratch_project() -> (tempfile::TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join(".git")).unwrap();
    let project = Project::open(folder.path()).unwrap();
    (folder, project)
}

#[test]
fn shell_lines() {
    let (_folder, project) = scratch_project();
    let lines = fixtures("fuzz/lines.txt").concat().split("\n----\n").map(str::to_owned).collect();
    fuzz("shell lines", lines, |line| {
        redact(line);
        [Dialect::Posix, Dialect::PowerShell, Dialect::Cmd].map(|dialect| {
            let steps = shell::read(line, dialect, &project.root).unwrap_or_default();
            let each = steps.iter().take(50).map(|step| {
                (
                    programs::effect(step).reach as u8,
                    programs::risks(step).len(),
                    checks::recognise(&project, step).len(),
                )
            });
            (each.collect::<std::collections::BTreeSet<_>>(), steps.len().min(20))
        })
    });
}

/// Every file is the person's, so the guard has most to say.
struct Person;

impl guard::Sessions for Person {
    fn held_by_open_call(&self, _: &Path) -> Option<String> {
        None
    }

    fn before_my_changes(&self, _: &Path) -> Option<Vec<u8>> {
        None
    }
}

#[test]
fn guarded_lines() {
    let (_folder, project) = scratch_project();
    for path in ["a", "src/a1.py", "src/b/c.py", "build/x.o"].map(|path| project.root.join(path)) {
        files::write_project_file(&path, b"text\n").unwrap();
    }
    git::bytes(&project.root, ["init", "-q"]).and_then(|_| git::bytes(&project.root, ["add", "src"])).unwrap();
    let lines = [fixtures("fuzz/lines.txt").concat(), fixtures("fuzz/destructive.txt").concat()].join("\n----\n");
    fuzz_within(SLOWEST_RULING, "guarded lines", lines.split("\n----\n").map(str::to_owned).collect(), |text| {
        let beside = Some(project.root.join("build"));
        let mut line = shell::Line::new(text, Dialect::Posix, &project.root);
        line.home.clone_from(&beside);
        line.tmpdir = beside;
        let steps = line.read();
        // Weighing the rest of the disk would take all the time.
        let leaves = |step: &shell::Step| {
            step.argv.iter().any(|word| step.path(word).is_some_and(|path| !path.starts_with(&project.root)))
        };
        let mut assessment = guard::Assessment::of_line(&project, &steps, &Person);
        if !steps.iter().flatten().any(leaves) {
            assessment.dry_run(&project, &Person);
        }
        let code = assessment.verdict(&Default::default(), Lang::En).objection().map(|finding| finding.row.code());
        (code, steps.iter().flatten().take(6).map(|step| step.args().len().min(5)).collect::<Vec<_>>())
    });
}

#[test]
fn runner_output() {
    const LINES: &str = "pytest|python -m unittest|tox|nox|cargo test|cargo nextest run|node --test|jest|vitest run|mocha|\
                         playwright test|go test ./...|rspec|phpunit|mvn test|gradle test|dotnet test|ctest|prove|bun test|deno test";
    let (_folder, project) = scratch_project();
    let read = |line: &str| {
        let steps = shell::read(line, Dialect::Posix, &project.root).unwrap();
        let found: Vec<_> =
            checks::recognise(&project, &steps[0]).into_iter().map(|invocation| (0, invocation)).collect();
        assert!(!found.is_empty(), "{line}");
        (steps, found)
    };
    let lines: Vec<_> = LINES.split('|').map(read).collect();
    fuzz("runner output", fixtures("runners"), |output| {
        let shown = checks::Shown { exit: [None, Some(0), Some(1)][output.len() % 3], output, began: None };
        let runs = lines.iter().flat_map(|(steps, found)| checks::judge(&project, steps, found, shown));
        runs.map(|(_, run)| (run.verdict as u8, run.tests.len().min(3))).collect::<Vec<_>>()
    });
}

#[test]
fn messages_and_prompts() {
    let texts = fixtures("language").concat().lines().map(|line| line.replace("\\n", "\n")).collect();
    fuzz("messages and prompts", texts, |text| {
        let request = prose::read_prompt(text);
        format!(
            "{:?}{:?}{}{}",
            prose::read_message(text),
            request.lang,
            request.forbids_checks,
            text.len().min(400) / 40
        )
    });
}

#[test]
fn drafts() {
    fuzz("drafts", fixtures("fuzz/draft.md"), |text| match smtw_settle::draft::read(text) {
        Ok(draft) => (draft.criteria.len().min(9), draft.tasks.len().min(9), text.len() / 100),
        Err(problems) => (99, problems.len().min(9), text.len() / 100),
    });
}

/// Each sample starts with its path, and there is one for each grammar.
#[test]
fn source_files() {
    for sample in fixtures("fuzz/code.txt").concat().split("\n----\n") {
        let (path, original) = sample.split_once('\n').unwrap();
        assert!(testmodel::read(path, original).is_some_and(|file| !file.tests.is_empty()), "{path}");
        // The same text is also read as the code under test.
        let source = format!("a.{}", smtw_base::paths::extension(path));
        fuzz(path, vec![original.to_owned()], |text| {
            let file = testmodel::read(path, text)?;
            let change = |path: &str| Change { path: path.into(), old: Some(original.into()), new: Some(text.into()) };
            let (list, read) = (|| vec![path.to_owned(), source.clone()], |_: &str| Some(text.to_owned()));
            let found =
                compare(&[change(path), change(&source)], &Present::new(&list, &read), Grading::Graded).findings;
            found.iter().for_each(|finding| _ = finding.summary(Lang::En, 20));
            let assertions: usize = file.tests.iter().map(|test| test.assertions.len()).sum();
            let code = testmodel::read_source(&source, text).map(|code| (code.lookups.len(), code.signs.len()));
            let kinds: Vec<u8> = found.iter().map(|finding| finding.kind as u8).take(6).collect();
            testmodel::graft_inline_tests(path, original, text);
            Some((assertions.min(20), code, kinds, testmodel::same_code(path, original, text), text.len() / 200))
        });
    }
}

#[test]
fn host_payloads() {
    fuzz("host payloads", fixtures("hosts"), |text| {
        Host::ALL.map(|host| {
            let event = Payload::parse(host, None, text.as_bytes()).and_then(|payload| payload.event());
            event.ok().map(|event| (std::mem::discriminant(&event.kind), text.len() / 100))
        })
    });
}
