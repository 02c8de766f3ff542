//! Gradle. It prints counts only when a test fails.

use super::report::tally;
use super::*;

pub static RUNNER: Runner = Runner {
    name: "gradle",
    language: Language::Jvm,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    boundary: Boundary::Closing(is_closing),
    fails_without_tests: true,
    flags: &[
        VALUED,
        "-i -s -S --info --stacktrace --no-daemon --daemon --continue --rerun --rerun-tasks --build-cache \
        --no-build-cache --warning-mode --scan --configuration-cache --no-configuration-cache",
    ],
    marks: &["BUILD SUCCESSFUL", "BUILD FAILED"],
    results_in: &["build/test-results"],
    ..Runner::USUAL
};

const VALUED: &str = "--tests -x --exclude-task -p --project-dir --console --max-workers -b -g";

fn tests(task: &str) -> bool {
    let name = task.rsplit(':').next().unwrap_or(task);
    let prepares = name.starts_with("clean") || name.starts_with("compile") || name.starts_with("assemble");
    matches!(name, "test" | "check" | "build") || name.ends_with("Test") && !prepares
}

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "gradle" | "gradlew") {
        return None;
    }
    let args = Args::parse_single_dash(args, VALUED);
    let tasks: Vec<&str> = args.words.iter().copied().filter(|task| tests(task)).collect();
    let project = |task: &&str| Some(task.rsplit_once(':')?.0.trim_matches(':').replace(':', "/"));
    let left_out: Vec<String> = args.values("-x --exclude-task").filter(|task| task.ends_with("test")).collect();
    let leaves_out_tests = left_out.iter().any(|task| task.trim_start_matches(':') == "test");
    (!tasks.is_empty()).then(|| Request {
        dir: args.value("-p --project-dir"),
        paths: tasks.iter().map(project).collect::<Option<_>>().unwrap_or_default(),
        filters: args.values("--tests").map(|glob| maven::class_filter(&glob)).collect(),
        runs_nothing: args.has("-m --dry-run --test-dry-run") || leaves_out_tests,
        left_out: left_out.iter().filter_map(|task| project(&task.as_str())).filter(|dir| !dir.is_empty()).collect(),
        ..Request::default()
    })
}

fn is_closing(line: &str) -> bool {
    line.starts_with("BUILD SUCCESSFUL") || line.starts_with("BUILD FAILED")
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let mut idle = false;
    for line in output.lines().map(str::trim_end) {
        if let Some((class, rest)) = line.strip_suffix(" FAILED").and_then(|test| test.split_once(" > ")) {
            let name = rest.rsplit(" > ").next().unwrap_or(rest).trim_end_matches("()");
            report.tests.push(maven::failed_method(class, name));
        } else if line.contains(" completed, ") {
            let (failed, skipped) = (tally(line, "failed"), tally(line, "skipped"));
            report.count(tally(line, "test tests").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else if let Some((task, state)) = line.trim_start_matches("> Task ").strip_prefix(':').and_then(|task| {
            let (name, state) = task.split_once(' ').unwrap_or((task, ""));
            (name == "test" || name.ends_with(":test") || name.ends_with("Test") && tests(name))
                .then_some((name, state))
        }) {
            if matches!(state, "NO-SOURCE" | "SKIPPED") {
                idle = true;
            } else {
                report.packages.push(task.into());
            }
        }
        report.closed |= is_closing(line);
        report.watch(line, Trouble::Broken, &["BUILD FAILED"]);
        let is_absent = line.starts_with("Task '") && line.contains("' not found in");
        if is_absent
            || line.starts_with("Unknown command-line option")
            || line.contains("does not contain a Gradle build")
        {
            report.note(Trouble::Refused);
        }
    }
    if idle && report.packages.is_empty() && report.trouble.is_none()
        || output.contains("> No tests found for given includes")
    {
        report.trouble = Some(Trouble::NoTests);
    }
    report
}
