//! Minitest and test-unit, through `rake test`, `rails test` or a test file run by `ruby`.

use super::args::after;
use super::report::{numbered, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "minitest",
    language: Language::Ruby,
    claims,
    read,
    narrow: |_, _| Vec::new(),
    boundary: Boundary::Closing(is_summary),
    finds: Finds::InPackage,
    flags: &["-I -r -n --name -s --seed -b -f --backtrace --trace"],
    marks: &[" assertions, "],
    contains: &["rspec"],
    ..Runner::USUAL
};

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let own = match program {
        "rake" | "rails" => after("test spec", args)?,
        "ruby" => args,
        _ => return None,
    };
    let args = Args::parse(own, "-I -r -e -n --name -s --seed");
    let mut request = Request { run_as_script: program == "ruby", ..Request::default() };
    let by_name = |name: &str| Filter::Pattern(name.trim_matches('/').into());
    for word in args.operands() {
        match word.split_once('=') {
            Some(("TEST", path)) => request.paths.push(path.into()),
            Some(("TESTOPTS", options)) => {
                request.filters.extend(options.split_once("--name=").map(|(_, name)| by_name(name)))
            }
            Some(_) => {}
            None => request.paths.push(word),
        }
    }
    request.filters.extend(args.values("-n --name").map(|name| by_name(&name)));
    let runs_a_test = !args.has("-c") && request.paths.first().is_some_and(|file| is_test_file(file));
    (!request.run_as_script || runs_a_test).then_some(request)
}

fn is_summary(line: &str) -> bool {
    numbered(line).is_some() && line.contains(" assertions, ") && line.contains(" failures, ")
}

fn read(output: &str, request: &Request) -> Report {
    let mut report = Report::default();
    let mut previous = "";
    for line in output.lines().map(str::trim_end) {
        let is_failure = previous.ends_with("Failure:") || previous.ends_with("Error:");
        let outcome = match line.rsplit_once(" s = ").map(|(_, mark)| mark) {
            Some(".") => Some(Outcome::Passed),
            Some("S") => Some(Outcome::Skipped),
            _ => is_failure.then_some(Outcome::Failed),
        };
        let id = line.split(' ').next().unwrap_or(line).trim_end_matches(':');
        if let Some((outcome, (_, name))) = outcome.zip(id.split_once('#')) {
            report.test(id, name, line.split_once(" [").and_then(|(_, place)| place.split(':').next()), outcome);
        } else if is_summary(line) {
            let (failed, skipped) = (tally(line, "failures errors"), tally(line, "skips pendings omissions"));
            report.close(tally(line, "runs tests").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else if line.ends_with("Interrupted. Exiting...") {
            report.note(Trouble::Interrupted);
        }
        report.watch(line, Trouble::Broken, &["rake aborted!"]);
        report.watch(line, Trouble::Refused, &["Don't know how to build task", "No Rakefile found"]);
        previous = line;
    }
    // A rake task may well run RSpec.
    if report.counts.is_none() && report.trouble.is_none() { (rspec::RUNNER.read)(output, request) } else { report }
}
