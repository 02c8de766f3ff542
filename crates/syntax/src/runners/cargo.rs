//! `cargo test`. It prints a summary for each test binary, and none for the whole run.

use super::args::after;
use super::report::tally;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "cargo",
    language: Language::Rust,
    claims,
    read,
    narrow,
    boundary: Boundary::Opening(|line| line.trim_start().starts_with("Finished ") && line.contains(" target(s)")),
    finds: Finds::InPackage,
    flags: &[VALUED, SWITCHES],
    marks: &["test result: "],
    summary: Summary::Unless { settings: &["Cargo.toml"], words: &["harness", "test = false"] },
    ..Runner::USUAL
};

pub(super) const VALUED: &str = "-p --package --exclude --test --bin --example --bench -F --features --manifest-path \
    --target --target-dir --profile -j --jobs --color --message-format --config -Z -E --filterset --filter-expr -P \
    --cargo-profile --partition --retries --test-threads --status-level --final-status-level --run-ignored --no-tests \
    --failure-output --success-output --max-fail --output-path";

pub(super) const SWITCHES: &str = "-r --release --workspace --all --lib --bins --tests --examples --benches --doc \
    --all-targets --all-features --no-default-features --locked --frozen --no-fail-fast --nocapture --no-capture \
    --show-output --exact --skip --ignored --include-ignored --format --accept --lcov --html --summary-only";

/// The subcommand and its arguments, without a toolchain or cargo's own flags.
pub fn subcommand<'a>(program: &str, args: &'a [String]) -> Option<&'a [String]> {
    let is_own = |arg: &&String| arg.starts_with(['+', '-']);
    matches!(program, "cargo" | "cross").then(|| &args[args.iter().take_while(is_own).count()..])
}

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = subcommand(program, args)?;
    let insta = after("insta", args);
    let coverage = after("llvm-cov", args).filter(|args| args.first().is_none_or(|first| first.starts_with('-')));
    let own = after("test t", insta.or(after("miri llvm-cov", args)).unwrap_or(args)).or(coverage)?;
    Some(Request { features: Features::of(own), ..request(&Args::parse(own, VALUED)) })
}

pub(super) fn request(args: &Args) -> Request {
    let harness = Args::parse(args.rest, "--skip --test-threads --format --color --logfile -Z");
    let by_name = if harness.has("--exact") { Filter::Exactly } else { Filter::Contains };
    let names = args.words.iter().chain(&harness.words).map(|&name| by_name(name.into()));
    let mut filters: Vec<Filter> = names.collect();
    filters.extend(harness.values("--skip").map(|name| Filter::Without(regex_lite::escape(&name))));
    filters.extend(harness.typed("--ignored").chain(args.typed("--doc --partition")).map(Filter::Opaque));
    let mut paths = Vec::new();
    if !args.has("--tests --all-targets") {
        for (flag, folder) in [("--test", "tests"), ("--example", "examples"), ("--bench", "benches")] {
            paths.extend(args.values(flag).map(|target| format!("{folder}/{target}")));
        }
        paths.extend(args.has("--lib --bins --bin").then(|| "src".into()));
    }
    Request {
        dir: args.value("--manifest-path").map(|manifest| format!("{manifest}/..")),
        paths,
        paths_from_package: true,
        filters,
        packages: args.values("-p --package").collect(),
        packages_left_out: args.values("--exclude").collect(),
        all_packages: args.has("--workspace --all"),
        runs_nothing: args.has("--no-run") || harness.has("--list"),
        keeps_going: args.has("--no-fail-fast"),
        has_other_reporter: harness.has("--format"),
        updates_snapshots: args.has("--accept --force-update-snapshots"),
        ..Request::default()
    }
}

/// A test of the binary whose root file is `root`, with the files that its module path may lead to.
pub(super) fn named(id: &str, root: Option<&str>, package: Option<&str>, outcome: Outcome) -> Named {
    let id = id.trim_end_matches(" - should panic");
    let (name, files) = match id.split_once(" - ") {
        Some((file, _doc_test)) => (id, vec![file.to_owned()]),
        None => {
            let mut modules: Vec<&str> = id.split("::").collect();
            let name = modules.pop().unwrap_or(id);
            let folder = root.and_then(|root| root.rsplit_once('/')).map_or("src", |(folder, _)| folder);
            let paths =
                (1..=modules.len().min(16)).rev().map(|depth| format!("{folder}/{}", modules[..depth].join("/")));
            let files = paths.flat_map(|path| [format!("{path}.rs"), format!("{path}/mod.rs")]);
            (name, files.chain(root.map(String::from)).collect())
        }
    };
    Named { id: id.into(), name: name.into(), outcome, files, package: package.map(String::from) }
}

fn outcome(word: &str) -> Option<Outcome> {
    match word.split([',', ' ']).next()? {
        "ok" => Some(Outcome::Passed),
        "FAILED" => Some(Outcome::Failed),
        "ignored" => Some(Outcome::Skipped),
        _ => None,
    }
}

pub(super) fn watch_errors(report: &mut Report, line: &str) {
    let broken = ["error: could not compile", "error: failed to", "error: no matching package", "error: linking with"];
    report.watch(line, Trouble::Broken, &broken);
    let refused = [
        "error: unexpected argument",
        "error: no such command",
        "error: could not find `Cargo.toml`",
        "error: package ID specification",
        "error: no test target",
        "error: no library targets",
        "error: Unrecognized option",
    ];
    report.watch(line, Trouble::Refused, &refused);
}

fn read(output: &str, request: &Request) -> Report {
    let mut report = Report { in_parts: true, ..Report::default() };
    let (mut root, mut package, mut running, mut in_failures) = (None, None, None, false);
    for line in output.lines().map(str::trim_end) {
        let mut found = None;
        if let Some(result) = line.strip_prefix("test result: ") {
            report.close(tally(result, "passed"), tally(result, "failed"), tally(result, "ignored"));
            report.deselected |= tally(result, "filtered") > 0;
            // Errors before a summary were printed by a test.
            report.trouble = None;
            in_failures = false;
        } else if let Some((file, binary)) = line.strip_prefix("     Running ").and_then(|rest| rest.split_once(" (")) {
            report.closed = false;
            root = Some(file.trim_start_matches("unittests "));
            if file.starts_with("unittests ") {
                package = binary.rsplit(['/', '\\']).next().and_then(|name| Some(name.rsplit_once('-')?.0));
            }
        } else if let Some(name) = line.strip_prefix("   Doc-tests ") {
            (report.closed, package) = (false, Some(name));
        } else if line.starts_with("running ") && (line.ends_with(" tests") || line.ends_with(" test")) {
            report.closed = false;
        } else if let Some((id, word)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            found = outcome(word.trim_start()).map(|outcome| (id, outcome));
            running = found.is_none().then_some(id);
        } else if matches!(line, "ok" | "FAILED") {
            found = running.take().zip(outcome(line));
        } else if line == "failures:" || line.starts_with("---- ") {
            in_failures = line == "failures:";
        } else if let Some(id) = line.strip_prefix("    ").filter(|_| in_failures) {
            found = Some((id, Outcome::Failed));
        } else {
            watch_errors(&mut report, line);
            let failed = line.starts_with("error: ") && line.contains(" target") && line.ends_with(" failed:");
            if failed || line.starts_with("error: test failed") || line.starts_with("error: doctest failed") {
                report.note(Trouble::Broken);
            }
        }
        report.tests.extend(found.map(|(id, outcome)| named(id, root, package, outcome)));
    }
    const RESULT: &str =
        "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s";
    report.failure_signs = if request.keeps_going {
        &[(Side::Anywhere, RESULT), (Side::End, "error: 1 target failed:")]
    } else {
        &[(Side::End, RESULT), (Side::End, "error: test failed, to rerun pass `--lib`")]
    };
    report.without_repeats()
}

/// `--test NAME` for each file, if they are all integration tests.
pub(super) fn targets(selection: &Selection, request: &Request) -> Vec<String> {
    let target = |file: &String| {
        let name = file.strip_prefix("tests/")?.strip_suffix(".rs").filter(|name| !name.contains('/'))?;
        Some(format!("--test={name}"))
    };
    let targets: Option<Vec<String>> = selection.files.iter().map(target).collect();
    let keep_going = (selection.per_test && !request.keeps_going).then(|| "--no-fail-fast".into());
    keep_going.into_iter().chain(targets.unwrap_or_default()).collect()
}

fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    let mut args = targets(selection, request);
    if !selection.names.is_empty() && !selection.names.iter().any(|name| name.contains(' ')) {
        args.push("--".into());
        args.extend(selection.names.iter().cloned());
    }
    args
}
