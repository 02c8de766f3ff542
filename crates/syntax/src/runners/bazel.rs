//! `bazel test`. What it counts are targets, each of which may hold many tests.

use super::*;

pub static RUNNER: Runner = Runner {
    name: "bazel",
    any_language: true,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    boundary: Boundary::Closing(is_summary),
    flags: &["--test_output --test_summary --cache_test_results --nocache_test_results --config -c -k --keep_going"],
    marks: &[" out of "],
    finds: Finds::BelowHere,
    fails_without_tests: true,
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let args = listed("bazel bazelisk", program).then(|| Args::parse(args, "-c --config --test_filter"))?;
    let targets = args.words.split_first().filter(|(verb, _)| listed("test coverage", verb))?.1;
    let folder = |target: &&str| {
        let package = target.split(':').next().unwrap_or(target).trim_end_matches("...");
        format!("./{}", package.trim_matches('/'))
    };
    // A target's tests may lie beside the code that they test, or anywhere else.
    let picked = targets.iter().filter(|target| !matches!(**target, "//..." | "..."));
    Some(Request { paths: picked.map(folder).collect(), ..Request::default() })
}

/// `Executed 1 out of 3 tests: 2 tests pass and 1 fails locally.`
fn is_summary(line: &str) -> bool {
    line.starts_with("Executed ") && line.contains(" out of ") && line.contains(": ")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    for line in output.lines() {
        if is_summary(line) {
            report.closed = true;
            report.packages.push("bazel".into());
            if line.contains(" fail") || line.contains(" skipped") {
                report.note(Trouble::Broken);
            }
        } else if let [target, "FAILED" | "TIMEOUT", ..] = line.split_whitespace().take(2).collect::<Vec<_>>()[..]
            && target.starts_with("//")
        {
            report.test(target, target.rsplit(':').next().unwrap_or(target), None, Outcome::Failed);
        }
        report.watch(line, Trouble::Broken, &["ERROR: Build did NOT complete", "FAILED: Build did NOT complete"]);
        report.watch(line, Trouble::Refused, &["ERROR: no targets found", "ERROR: No test targets were found"]);
    }
    report
}
