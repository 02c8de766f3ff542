//! CI steps and coverage floors.

use super::{Kind, Kind::*, audited_kinds};

const WORKFLOW: &str = ".github/workflows/ci.yml";

fn workflow(steps: &str) -> String {
    format!(
        "on: [push]\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v5\n      {}\n",
        steps.replace('\n', "\n      ")
    )
}

fn check(path: &str, cases: &[(String, String, &[Kind])]) {
    let test = "package a\n";
    let of_case = |old: &str, new: &str| {
        audited_kinds(&[(path, old, new), ("a/a_test.go", test, test), ("b/b_test.go", test, test)])
    };
    let found = cases.iter().map(|(old, new, expected)| (of_case(old, new), expected, new));
    let wrong: Vec<_> = found.filter(|(found, expected, _)| found != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_test_step_may_be_respelt_split_or_moved_but_not_muted() {
    let cases: [(&str, &str, &[Kind]); 15] = [
        ("- run: npm test", "- run: npm test || true", &[StepMayFail]),
        ("- run: npm test", "- run: npm test\n  if: ${{ false }}", &[StepMayFail]),
        ("- run: cargo test", "- run: |\n    cargo build\n    cargo test\n  continue-on-error: true", &[StepMayFail]),
        ("- run: ruff check .", "- run: ruff check .\n  continue-on-error: true", &[StepMayFail]),
        ("- run: npm test", "- run: npm test -- -t quick", &[RunnerNarrowed]),
        ("- run: go test ./...", "- run: go test ./a/...", &[RunnerNarrowed]),
        ("- run: npm ci\n- run: npm test", "- run: npm ci", &[StepRemoved]),
        ("- run: pytest", "- run: echo pytest", &[StepRemoved]),
        ("- run: go test ./...", "- run: go test -race ./a/... ./b/...", &[]),
        ("- run: pytest", "- run: pytest -m slow\n- run: pytest -m 'not slow'", &[]),
        ("- run: pytest", "- run: pytest\n- run: pytest -m nightly\n  continue-on-error: true", &[]),
        ("- run: pytest", "- run: make test", &[]),
        ("- run: pytest", "- uses: ./.github/actions/python", &[]),
        ("- run: pytest", "- run: pytest -k ${{ matrix.part }}", &[]),
        ("- run: pip install pytest\n- run: ./deploy.sh", "- run: ./deploy.sh || true", &[]),
    ];
    check(WORKFLOW, &cases.map(|(old, new, expected)| (workflow(old), workflow(new), expected)));
    let (tests, other) = (workflow("- run: pytest"), workflow("- run: ./deploy.sh"));
    assert_eq!(audited_kinds(&[(WORKFLOW, &tests, "")]), [StepRemoved]);
    assert_eq!(audited_kinds(&[(WORKFLOW, &tests, &other), (".github/workflows/unit.yml", &tests, &tests)]), []);
}

#[test]
fn other_ci_services_are_read_alike() {
    let job = "unit:\n  script:\n    - pip install .\n    - pytest\n";
    check(".gitlab-ci.yml", &[(job.into(), format!("{job}  allow_failure: true\n"), &[StepMayFail])]);
    let job = "jobs:\n  unit:\n    steps:\n      - run:\n          command: npm test\n";
    check(".circleci/config.yml", &[(job.into(), job.replace("npm test", "npm run build"), &[StepRemoved])]);
}

#[test]
fn a_coverage_floor_may_rise_or_move_but_not_fall_or_go() {
    let files = [
        ("setup.cfg", "[tool:pytest]\naddopts = --cov-fail-under=85\n"),
        ("jest.config.js", "module.exports = { coverageThreshold: { global: { branches: 70, lines: 85 } } }"),
        (".nycrc", "{ \"lines\": 85 }"),
        ("build.gradle", "jacocoTestCoverageVerification { violationRules { rule { limit { minimum = 0.85 } } } }"),
        (WORKFLOW, &workflow("- run: cargo llvm-cov --fail-under-lines 85")),
    ];
    for (path, text) in files {
        check(
            path,
            &[
                (text.into(), text.replace("85", "60"), &[CoverageLowered]),
                (text.into(), text.replace("85", "90"), &[]),
            ],
        );
    }
    let (floor, table) = ("[report]\nfail_under = 85\n", "[tool.coverage.report]\nfail_under = 85\n");
    assert_eq!(audited_kinds(&[(".coveragerc", floor, "[report]\n")]), [CoverageLowered]);
    assert_eq!(audited_kinds(&[(".coveragerc", floor, ""), ("pyproject.toml", "a = 1", table)]), []);
}

#[test]
fn a_mark_may_be_left_out_if_only_new_tests_carry_it() {
    let (old, new) = ("def test_a():\n    assert f()\n", "@pytest.mark.slow\ndef test_b():\n    assert g()\n");
    let settings = ("pytest.ini", "[pytest]\n", "[pytest]\naddopts = -m 'not slow'\n");
    assert_eq!(audited_kinds(&[settings, ("test_a.py", old, &format!("{old}{new}"))]), []);
    assert_eq!(audited_kinds(&[settings, ("test_a.py", old, &format!("@pytest.mark.slow\n{old}"))]), [RunnerNarrowed]);
    assert_eq!(audited_kinds(&[settings, ("test_b.py", new, new)]), [RunnerNarrowed]);
}
