//! Maven, with Surefire and Failsafe.

use super::report::labelled;
use super::*;
use smtw_base::paths;

pub static RUNNER: Runner = Runner {
    name: "maven",
    language: Language::Jvm,
    claims,
    read,
    narrow: |selection, _| match classes(selection) {
        classes if classes.is_empty() => classes,
        classes => vec![format!("-Dtest={}", classes.join(",")), "-Dsurefire.failIfNoSpecifiedTests=false".into()],
    },
    boundary: Boundary::Closing(|line| line.ends_with("] BUILD SUCCESS") || line.ends_with("] BUILD FAILURE")),
    flags: &[
        VALUED,
        "-B -o -e -U -X -am -ntp -fae --batch-mode --no-transfer-progress --also-make -Dtest \
        -Dmaven.repo.local -DfailIfNoTests -Dsurefire.failIfNoSpecifiedTests",
    ],
    choosing: "-P",
    marks: &["Tests run: "],
    results_in: &["target/surefire-reports", "target/failsafe-reports"],
    ..Runner::USUAL
};

/// The classes that the selected files hold.
pub(super) fn classes(selection: &Selection) -> Vec<String> {
    selection.files.iter().filter_map(|file| file.rsplit('/').next()?.split('.').next()).map(String::from).collect()
}

/// `calc.Calc*Test#adds`, as a pattern over ids such as `calc.CalcTest.adds`.
pub(super) fn class_filter(glob: &str) -> Filter {
    let tail = paths::name(glob).trim_end_matches(".java");
    let short: Vec<&str> = tail.split(['.', '#']).skip_while(|part| part.starts_with(char::is_lowercase)).collect();
    Filter::Pattern(
        regex_lite::escape(&if short.is_empty() { tail.into() } else { short.join(".") }).replace(r"\*", ".*"),
    )
}

const VALUED: &str = "-pl --projects -f --file -P -s --settings -T -rf";

fn claims(program: &str, args: &[String]) -> Option<Request> {
    if !matches!(program, "mvn" | "mvnw" | "mvnd") {
        return None;
    }
    // A property may be written apart from its flag.
    let mut joined: Vec<String> = Vec::new();
    for arg in args {
        match joined.last_mut().filter(|flag| listed("-D --define", flag)) {
            Some(flag) => *flag = format!("-D{arg}"),
            None => joined.push(arg.strip_prefix("--define=").map_or_else(|| arg.clone(), |it| format!("-D{it}"))),
        }
    }
    let args = Args::parse_single_dash(&joined, VALUED);
    let phases = ["test", "verify", "package", "install", "integration-test", "surefire:test"];
    args.words.iter().any(|word| phases.contains(word)).then_some(())?;
    let listed = |names| args.value(names).map_or(Vec::new(), |list| list.split(',').map(String::from).collect());
    Some(Request {
        dir: args.value("-f --file").map(|file| if file.ends_with(".xml") { format!("{file}/..") } else { file }),
        paths: listed("-pl --projects").iter().map(|module| module.trim_start_matches(':').into()).collect(),
        filters: listed("-Dtest").iter().map(|glob| class_filter(glob)).collect(),
        runs_nothing: args.has("-DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec"),
        status_says_nothing: args.has("-Dmaven.test.failure.ignore -fn --fail-never"),
        skips_build: args.words.iter().all(|word| word.starts_with("surefire:")),
        ..Request::default()
    })
}

/// `adds(calc.CalcTest)  Time elapsed: 0 s  <<< FAILURE!`, or in later versions `calc.CalcTest.adds -- Time ...`.
fn add_failure(report: &mut Report, line: &str) {
    let first = line.split(' ').next().unwrap_or(line);
    let old = first
        .split_once('(')
        .map(|(name, class)| (class.trim_end_matches(')'), name))
        .filter(|(_, name)| !name.contains('.'));
    if let Some((class, name)) = old.or_else(|| first.split('(').next()?.rsplit_once('.')) {
        report.tests.push(failed_method(class, name));
    }
}

pub(super) fn failed_method(class: &str, name: &str) -> Named {
    let path = class.split('$').next().unwrap_or(class).replace('.', "/");
    let files = vec![format!("src/test/java/{path}.java"), format!("src/test/kotlin/{path}.kt")];
    Named { id: format!("{class}.{name}"), name: name.into(), outcome: Outcome::Failed, files, package: None }
}

fn read(output: &str, _: &Request) -> Report {
    let mut report = Report { in_parts: true, ..Report::default() };
    let mut from_start = false;
    for line in output.lines().map(str::trim_end) {
        let text = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(line, |(_, text)| text);
        if text.starts_with("Tests run: ") {
            if !text.contains("Time elapsed") {
                let (failed, skipped) = (labelled(text, "Failures Errors"), labelled(text, "Skipped"));
                report.count(labelled(text, "run").saturating_sub(failed).saturating_sub(skipped), failed, skipped);
            }
            report.parts.push(labelled(text, "run").saturating_sub(labelled(text, "Failures Errors Skipped")));
        } else if text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!") {
            add_failure(&mut report, text);
        }
        from_start |= text.starts_with("Scanning for projects");
        report.closed |= line.ends_with("] BUILD SUCCESS") || line.ends_with("] BUILD FAILURE");
        report.watch(text, Trouble::Broken, &["BUILD FAILURE", "Failed to execute goal"]);
        let refusals =
            ["Unknown lifecycle phase", "The goal you specified requires a project", "Could not find the selected"];
        report.watch(text, Trouble::Refused, &refusals);
    }
    let idle = output.contains("] Tests are skipped.") || output.contains("] No tests to run.");
    if report.counts.is_none() && report.closed && idle && from_start {
        report.note(Trouble::NoTests);
    }
    report
}
