//! Python's unittest, and Django's `manage.py test`, which is built on it.

use super::args::after;
use super::report::{labelled, tally};
use super::*;

pub static RUNNER: Runner = Runner {
    name: "unittest",
    language: Language::Python,
    claims,
    read,
    narrow,
    boundary: Boundary::Block(is_total, is_verdict),
    finds: Finds::BelowHere,
    reports_on_stderr: true,
    flags: &[
        VALUED,
        "-b -f -c --buffer --failfast --locals --keepdb --noinput --no-input --shuffle --reverse --timing",
    ],
    marks: &["Ran "],
    summary: Summary::Unless { settings: &["manage.py"], words: &["django"] },
    dotted_ids: true,
    ..Runner::USUAL
};

const VALUED: &str = "-k -s -p -t --start-directory --pattern --top-level-directory --durations --verbosity --settings \
    --parallel --tag --exclude-tag --testrunner --pythonpath";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    let (args, mut request) = match program {
        "unittest" => (after("discover", args).unwrap_or(args), Request::default()),
        "manage.py" | "django" | "django-admin" => {
            (after("test", args)?, Request { takes_verbosity: true, ..Request::default() })
        }
        file if file.ends_with(".py") && is_test_file(file) => {
            (args, Request { run_as_script: true, ..Request::default() })
        }
        _ => return None,
    };
    let args = Args::parse(args, VALUED);
    if request.run_as_script {
        request.filters.extend(args.operands().into_iter().map(Filter::Contains));
    } else {
        request.paths =
            args.values("-s --start-directory").chain(args.operands().iter().map(|label| path_of(label))).collect();
    }
    request
        .filters
        .extend(args.values("-k").map(|glob| Filter::Pattern(regex_lite::escape(&glob).replace(r"\*", ".*"))));
    request.filters.extend(args.typed("--tag").map(Filter::Opaque));
    if let Some(pattern) = args.value("-p --pattern") {
        request.paths = vec![format!("{}/**/{pattern}", request.paths.first().map_or(".", String::as_str))];
    }
    Some(request)
}

/// `pkg.test_a.Case.test_b` becomes `pkg/test_a::Case.test_b`. Whether that is a folder or a module is settled later.
fn path_of(label: &str) -> String {
    if label.contains('/') || label.ends_with(".py") || label == "." {
        return label.into();
    }
    let parts: Vec<&str> = label.split('.').collect();
    let class = parts.iter().position(|part| part.starts_with(char::is_uppercase)).unwrap_or(parts.len());
    match (parts[..class].join("/"), parts[class..].join(".")) {
        (module, within) if within.is_empty() => module,
        (module, within) => format!("{module}::{within}"),
    }
}

fn is_total(line: &str) -> bool {
    line.starts_with("Ran ") && (line.contains(" test in ") || line.contains(" tests in "))
}

fn is_verdict(line: &str) -> bool {
    line == "OK" || ["OK (", "FAILED (", "NO TESTS RAN"].iter().any(|start| line.starts_with(start))
}

/// `test_a (pkg.test_x.Case.test_a)`. Before Python 3.11 the brackets end at the class.
fn heading(text: &str, outcome: Outcome) -> Option<Named> {
    let (name, rest) = text.split_once(" (")?;
    let place = rest.split_once(')')?.0;
    if name.contains(' ') || place.contains(' ') {
        return None;
    }
    let (id, module) = match place.strip_prefix("unittest.loader._FailedTest") {
        Some(module) => {
            let module = module.strip_prefix('.').unwrap_or(name);
            (module.to_owned(), module)
        }
        None => {
            let class = place.strip_suffix(name).and_then(|class| class.strip_suffix('.')).unwrap_or(place);
            (format!("{class}.{name}"), class.rsplit_once('.')?.0)
        }
    };
    let file = format!("{}.py", module.replace('.', "/"));
    let files = vec![file.clone(), format!("tests/{file}"), format!("test/{file}")];
    Some(Named { id, name: name.into(), outcome, files, package: None })
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report::default();
    let (mut running, mut total) = (None, None);
    for line in output.lines().map(str::trim_end) {
        if let Some(failure) = line.strip_prefix("FAIL: ").or_else(|| line.strip_prefix("ERROR: ")) {
            report.tests.extend(heading(failure, Outcome::Failed));
        } else if is_total(line) {
            total = Some(tally(line, "test tests"));
        } else if let Some(total) = total.take_if(|_| is_verdict(line)) {
            let line = line.replace("expected failures", "skipped");
            let failed = labelled(&line, "failures errors successes").max(line.starts_with("FAILED").into());
            let skipped = labelled(&line, "skipped");
            report.close(total.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
        } else {
            running = heading(line, Outcome::Passed).or(running);
            let outcome = match line.rsplit(" ... ").next().unwrap_or(line) {
                "ok" => Outcome::Passed,
                "FAIL" | "ERROR" | "unexpected success" => Outcome::Failed,
                word if word.starts_with("skipped ") || word == "expected failure" => Outcome::Skipped,
                "KeyboardInterrupt" => {
                    report.note(Trouble::Interrupted);
                    continue;
                }
                _ => continue,
            };
            report.tests.extend(running.take().map(|test| Named { outcome, ..test }));
        }
    }
    report.without_repeats()
}

fn narrow(selection: &Selection, request: &Request) -> Vec<String> {
    // Discovery takes no files, and a label must be importable from here: names narrow every way of calling it.
    let names = selection.names.iter().flat_map(|name| ["-k".into(), name.clone()]);
    let listing = if request.takes_verbosity { "--verbosity=2" } else { "-v" };
    selection.per_test.then(|| listing.into()).into_iter().chain(names).collect()
}
