//! The command that runs each runner under its language's usual coverage tool.

use smtw_base::language::Language;
use smtw_base::text::quote;
use smtw_syntax::runners::Runner;
use std::path::Path;

/// Every recipe writes this in the folder that it is given, though Go's holds its own format.
pub const REPORT: &str = "lcov.info";

/// The lines that make a report, and what they need if they do not.
pub struct Recipe {
    pub lines: Vec<String>,
    pub needs: &'static str,
}

/// `runner` is `None` for a package's test script that leads to none that we know.
pub fn recipe(runner: Option<&Runner>, line: &str, out: &Path, has_pytest_cov: bool) -> Option<Recipe> {
    let shown = |path: &Path| quote(&path.to_string_lossy()).into_owned();
    let dir = shown(out);
    let file = shown(&out.join(REPORT));
    let data = shown(&out.join("data"));
    let one = |line: String, needs| Some(Recipe { lines: vec![line], needs });
    let istanbul = format!("--reporter=lcovonly --report-dir={dir} --temp-directory={data}");
    // A second tool around the project's own would measure that tool, and not the tests.
    if let Some((tool, at)) = ["nyc", "c8"].into_iter().find_map(|tool| Some((tool, word_at(line, tool)?))) {
        let (head, tail) = line.split_at(at + tool.len());
        return one(format!("{head} {istanbul}{tail}"), tool);
    }
    match runner.map_or("", |runner| runner.name) {
        "pytest" if has_pytest_cov && word_at(line, "coverage run").is_none() => {
            one(format!("{line} --cov=. --cov-report=lcov:{file} --cov-fail-under=0"), "pytest-cov 4 or later")
        }
        "pytest" | "unittest" => coverage_py(line, &file),
        "jest" => one(format!("{line} --coverage --coverageReporters=lcovonly --coverageDirectory={dir}"), "Jest"),
        "vitest" => {
            let line = line.split(' ').filter(|word| *word != "--coverage").collect::<Vec<_>>().join(" ");
            let flags = "--coverage.enabled --coverage.reportOnFailure --coverage.reporter=lcovonly";
            one(format!("{line} {flags} --coverage.reportsDirectory={dir}"), "@vitest/coverage-v8")
        }
        "bun" => one(format!("{line} --coverage --coverage-reporter=lcov --coverage-dir={dir}"), "a newer Bun"),
        "node" if word_at(line, "--test").is_some() => node(line, &file),
        "deno" | "playwright" => None,
        _ if runner.is_none_or(|runner| runner.language == Language::JavaScript) => {
            one(format!("c8 {istanbul} {}", without_assignments(line)), "c8")
        }
        "go" => one(format!("{line} -coverprofile={file} -coverpkg=./..."), "`go test`"),
        "cargo" | "nextest" => llvm_cov(line, &file),
        _ => None,
    }
}

/// Where a whole word starts in a line.
fn word_at(line: &str, word: &str) -> Option<usize> {
    let is_whole = |&at: &usize| {
        let after = &line[at + word.len()..];
        (at == 0 || line[..at].ends_with([' ', '/'])) && (after.is_empty() || after.starts_with(' '))
    };
    line.match_indices(word).map(|(at, _)| at).find(is_whole)
}

/// The variables of a step are passed apart from its line.
fn without_assignments(line: &str) -> &str {
    match line.split_once(' ') {
        Some((first, rest)) if first.contains('=') && !first.contains(['"', '\'']) => without_assignments(rest),
        _ => line,
    }
}

/// Runs coverage.py from the same environment as the tests.
fn coverage_py(line: &str, file: &str) -> Option<Recipe> {
    let (coverage, tests) = if let Some(at) = word_at(line, "coverage run") {
        (format!("{}coverage", &line[..at]), line[at..].trim_start_matches("coverage run ").to_owned())
    } else if let Some(at) = word_at(line, "-m pytest").or(word_at(line, "-m unittest")) {
        (format!("{}-m coverage", &line[..at]), line[at..].to_owned())
    } else if let Some(at) = word_at(line, "pytest") {
        (format!("{}coverage", &line[..at]), format!("-m {}", &line[at..]))
    } else {
        let script = line.split(' ').find(|word| word.ends_with(".py"))?;
        let at = word_at(line, script).filter(|&at| at > 0)?;
        (format!("{}-m coverage", &line[..at]), line[at..].to_owned())
    };
    let lines = vec![
        format!("{coverage} run --source=. --parallel-mode {tests}"),
        format!("{coverage} combine"),
        format!("{coverage} lcov --ignore-errors -o {file}"),
    ];
    Some(Recipe { lines, needs: "pytest-cov, or coverage 6.3 or later, beside the tests' Python" })
}

/// Node pairs reporters with destinations in order, and reads no flag after the first file.
fn node(line: &str, file: &str) -> Option<Recipe> {
    let (head, tail) = line.split_at(word_at(line, "--test")?);
    let lacks_destination = line.contains("--test-reporter") && !line.contains("--test-reporter-destination");
    let ours = format!("--test-reporter=lcov --test-reporter-destination={file}");
    let theirs = "--test-reporter-destination=stdout";
    let reporters = match (lacks_destination, head.contains("--test-reporter")) {
        (true, true) => format!("{theirs} {ours}"),
        (true, false) => format!("{ours} {theirs}"),
        (false, _) => ours,
    };
    let line = format!("{head}--experimental-test-coverage {reporters} {tail}");
    Some(Recipe { lines: vec![line], needs: "Node 20.11 or later" })
}

fn llvm_cov(line: &str, file: &str) -> Option<Recipe> {
    let (runner, subcommand) =
        if word_at(line, "nextest run").is_some() { ("nextest run", " nextest") } else { ("test", "") };
    let at = word_at(line, runner)?;
    let flags = format!("--lcov --output-path {file} --ignore-run-fail");
    let line = format!("{}llvm-cov{subcommand} {flags}{}", &line[..at], &line[at + runner.len()..]);
    Some(Recipe { lines: vec![line], needs: "cargo-llvm-cov and the llvm-tools component" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tool_is_put_where_the_runner_was() {
        let first = |recipe: Option<Recipe>| recipe.unwrap().lines.remove(0);
        for (line, start) in [
            ("uv run python -m pytest -q", "uv run python -m coverage run --source=. --parallel-mode -m pytest -q"),
            (".venv/bin/pytest tests", ".venv/bin/coverage run --source=. --parallel-mode -m pytest tests"),
            ("python -m coverage run -m pytest", "python -m coverage run --source=. --parallel-mode -m pytest"),
            ("python3 manage.py test", "python3 -m coverage run --source=. --parallel-mode manage.py test"),
        ] {
            assert_eq!(first(coverage_py(line, "F")), start);
        }
        assert_eq!(
            first(recipe(None, "nyc --all tape t.js", Path::new("o"), false)).replace(r"\\", "/").replace('"', ""),
            "nyc --reporter=lcovonly --report-dir=o --temp-directory=o/data --all tape t.js"
        );
        assert_eq!(
            first(llvm_cov("cargo test -p a -- b", "F")),
            "cargo llvm-cov --lcov --output-path F --ignore-run-fail -p a -- b"
        );
        assert_eq!(
            first(node("node --test --test-reporter=dot a", "F")),
            "node --experimental-test-coverage --test-reporter=lcov --test-reporter-destination=F \
             --test-reporter-destination=stdout --test --test-reporter=dot a"
        );
    }
}
