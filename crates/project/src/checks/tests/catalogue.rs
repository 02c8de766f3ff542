//! Which check a file owes, and which runs serve it.

use super::*;

const CRATES: &[(&str, &str)] = &[
    ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\nexclude = ['crates/apart']\n"),
    ("crates/app/Cargo.toml", "[package]\nname = 'app'\n[dependencies]\nbare = { path = '../bare' }\n"),
    ("crates/app/src/lib.rs", "#[test]"),
    ("crates/other/Cargo.toml", "[package]\nname = 'other'\n"),
    ("crates/other/src/lib.rs", "#[tokio::test]"),
    ("crates/bare/Cargo.toml", "[package]\nname = 'bare'\n"),
    ("crates/bare/src/lib.rs", ""),
    ("crates/apart/Cargo.toml", "[package]\nname = 'apart'\n"),
    ("crates/apart/src/lib.rs", "#[test]"),
];

#[test]
fn detection() {
    const CASE: &str = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n";
    type Files<'a> = &'a [(&'a str, &'a str)];
    let rows: &[(&[Files], &str, &str)] = &[
        (&[PYTHON], "calc.py", "python3 -m pytest -q"),
        (&[PYTHON], "static/app.js", ""),
        (&[PYTHON, &[(".venv/bin/python", "")]], "text.py", ".venv/bin/python -m pytest -q"),
        (
            &[PYTHON, &[("tests/fixtures/a/package.json", r#"{"scripts": {"test": "ava"}}"#)]],
            "tests/fixtures/a/b.js",
            "python3 -m pytest -q",
        ),
        (
            &[PYTHON, &[("Cargo.toml", "[package]\nname = 'ext'"), ("src/lib.rs", "")]],
            "src/lib.rs",
            "python3 -m pytest -q",
        ),
        (&[&[("test_a.py", CASE)]], "a.py", "python3 -m unittest"),
        (&[&[("tests/test_a.py", CASE)]], "a.py", "python3 -m unittest discover -s tests"),
        (
            &[&[("site/manage.py", ""), ("site/shop/tests.py", CASE)]],
            "site/shop/views.py",
            "cd site && python3 manage.py test",
        ),
        (&[&[("pyproject.toml", ""), ("test_by_hand.py", "print(1)")]], "a.py", ""),
        (&[&[("tests.py", "def test_a(): ...")]], "a.py", "python3 -m pytest -q tests.py"),
        (&[&[("Makefile", "app: a.c\n\t$(CC) -o $@ a.c\n"), ("a.c", "")]], "a.h", "make"),
        (&[&[("main.tf", "")]], "main.tf", ""),
        (&[PYTHON, NODE], "calc.js", "npm test"),
        (&[NODE, &[("package.json", "{}")]], "calc.js", "node --test"),
        (
            &[&[("package.json", r#"{"devDependencies": {"vitest": "1"}}"#), ("a.test.ts", "")]],
            "a.ts",
            "npx vitest run",
        ),
        (
            &[&[("package.json", r#"{"scripts": {"test": "echo \"Error\" && exit 1", "build": "tsc"}}"#)]],
            "a.ts",
            "npm run build",
        ),
        (&[&[("package.json", r#"{"scripts": {"test": "jest"}}"#)]], "a.js", ""),
        (&[WORKSPACE], "packages/web/a.js", "cd packages/web && npm test"),
        (&[WORKSPACE], "packages/ui/a.js", "npm test --workspaces --if-present"),
        (&[RUST], "Cargo.lock", "cargo test"),
        (&[&[("Cargo.toml", "[package]"), ("src/main.rs", "")]], "src/main.rs", "cargo check"),
        (&[CRATES], "crates/app/src/lib.rs", "cd crates/app && cargo test"),
        (&[CRATES], "crates/bare/src/lib.rs", "cd crates/bare && cargo check"),
        (&[&[("go.mod", ""), ("a/a_test.go", "func TestA")]], "b/b.go", "go test ./..."),
        (&[&[("Gemfile", ""), ("spec/a_spec.rb", "")]], "lib/a.rb", "bundle exec rspec"),
        (
            &[&[("pom.xml", ""), ("a/pom.xml", ""), ("a/src/test/java/ATest.java", "")]],
            "a/src/main/java/A.java",
            "mvn test",
        ),
        (&[&[("Makefile", "test: app\n\t./app --self-test\n")]], "app.c", "make test"),
        (&[&[("Makefile", "deploy:\n\t./deploy\n")]], "app.c", ""),
    ];
    let mut table = Table::default();
    for (files, path, wanted) in rows {
        let world = World::new(files);
        let lines: Vec<String> =
            world.owed(path).iter().map(|check| check.command(&world.project, &Selection::default())).collect();
        table.expect(
            path,
            lines.join("; ").replace("python3 -m pytest", "pytest"),
            wanted.replace("python3 -m pytest", "pytest"),
        );
        // A block must be one that its own command clears.
        for line in &lines {
            table.expect(format!("`{line}` for {path}"), world.covers(line, 0, "", path), true);
        }
    }
}

fn check(world: &World, rows: &[(&str, &str, bool)]) {
    let mut table = Table::default();
    for (line, path, wanted) in rows {
        table.expect(format!("`{line}` for {path}"), world.covers(line, 0, "", path), *wanted);
    }
}

#[test]
fn a_run_serves_its_own_language_and_folder() {
    let world = World::new(&[]).under("api", PYTHON).under("jobs", PYTHON).under("web", NODE);
    check(
        &world,
        &[
            ("cd api && uv run pytest", "api/calc.py", true),
            ("cd api/tests && python -m unittest", "api/calc.py", true),
            ("pytest", "api/calc.py", true),
            ("pytest api/tests", "api/tests/schema.sql", true),
            ("pytest api/tests", "jobs/calc.py", false),
            ("pytest --ignore=jobs", "jobs/calc.py", false),
            ("pytest", "web/calc.js", false),
            ("cd api && pytest", "jobs/calc.py", false),
            ("cd api && pytest /elsewhere/test_scratch.py", "api/calc.py", false),
            ("cd api && python calc.py", "api/calc.py", false),
            ("cd api && python tests/test_calc.py", "api/calc.py", false),
            ("cd api && mypy . && ruff check", "api/calc.py", false),
            ("npm test --prefix web", "web/calc.js", true),
        ],
    );
    let run = world.run("pytest api/tests", 0, "");
    assert_eq!(
        ["api/a.py", "api/a.json", "api/a.js", "jobs/a.py"].map(|path| run.reaches(path)),
        [true, true, false, false]
    );
}

#[test]
fn cargo_runs_only_the_crates_that_it_selects() {
    let world = World::new(&[CRATES]);
    check(
        &world,
        &[
            ("cargo test", "crates/other/src/lib.rs", true),
            ("cargo test", "Cargo.toml", true),
            ("cargo test", "crates/apart/src/lib.rs", false),
            ("cargo test -p app", "crates/app/src/lib.rs", true),
            ("cargo test -p app", "crates/bare/src/lib.rs", true),
            ("cargo test -p app", "crates/other/src/lib.rs", false),
            ("cargo test -p other", "crates/bare/src/lib.rs", false),
            ("cargo test --workspace --exclude other", "crates/other/src/lib.rs", false),
            ("cargo +stable nextest run --manifest-path crates/other/Cargo.toml", "crates/other/src/lib.rs", true),
            ("cargo build --workspace", "crates/app/src/lib.rs", false),
        ],
    );
    let run = world.run("cargo test -p app", 0, "");
    assert_eq!(
        ["crates/bare/src/a.rs", "Cargo.lock", "crates/other/src/a.rs"].map(|path| run.reaches(path)),
        [true, true, false]
    );

    let with_root = World::new(&[
        CRATES,
        &[("Cargo.toml", "[package]\nname = 'top'\n[workspace]\nmembers = ['crates/app']"), ("src/lib.rs", "#[test]")],
    ]);
    check(
        &with_root,
        &[("cargo test", "crates/app/src/lib.rs", false), ("cargo test --workspace", "crates/app/src/lib.rs", true)],
    );
}

#[test]
fn weaker_evidence_counts_where_there_is_nothing_better() {
    let world = World::new(&[&[("Cargo.toml", "[package]"), ("src/main.rs", ""), ("tools/report.py", "")]]);
    check(
        &world,
        &[
            ("cargo build", "src/main.rs", true),
            ("cargo clippy", "src/main.rs", true),
            ("ruff check", "src/main.rs", false),
        ],
    );
    assert!(
        world.covers("cargo test", 0, &printed("cargo/zero"), "src/main.rs"),
        "it compiled, though it found no tests"
    );

    let built = World::new(&[&[("package.json", r#"{"scripts": {"build": "tsc"}}"#), ("a.js", ""), ("b.js", "")]]);
    check(&built, &[("node a.js", "a.js", true), ("node b.js", "a.js", false), ("npx tsc", "a.js", true)]);

    let script = world.run("cd tools && python3 -u report.py --all", 0, "");
    assert_eq!(
        (script.strength, script.reaches("tools/report.py"), script.reaches("tools/other.py")),
        (Strength::Script, true, false)
    );
    assert!(!world.run("python3 -m py_compile tools/report.py", 0, "").reaches("tools/other.py"));
    assert!(world.runs("python3 -c 'print(1)'; python3 /elsewhere/a.py; ls; git status", 0, "").is_empty());
}

#[test]
fn tests_are_found_by_name() {
    let more = [
        ("src/list/index.ts", ""),
        ("src/list/__tests__/List.test.tsx", "it('lists', () => {});"),
        ("test/shared.js", "exports.a = 1;"),
        ("tests/test_empty.py", ""),
        ("src/more.rs", ""),
    ];
    let (world, mut table) = (World::new(&[PYTHON, RUST, NODE, &more]).under("other", PYTHON), Table::default());
    for (path, wanted) in [
        ("calc.py", "tests/test_calc.py"),
        ("calc.js", "test/calc.test.js"),
        ("tests/test_text.py", "tests/test_text.py"),
        ("src/list/index.ts", "src/list/__tests__/List.test.tsx"),
        ("src/lib.rs", "src/lib.rs"),
        ("src/more.rs", "tests/more.rs"),
        ("empty.py", ""),
        ("test/shared.js", ""),
        ("calc.json", ""),
    ] {
        table.expect(path, &*world.ask(|catalogue| catalogue.tests_named_after(path)).join(" "), wanted);
    }
}
