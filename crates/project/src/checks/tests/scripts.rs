//! Following scripts, task runners and containers to the runner.

use super::*;

/// `dir: command` for each suite that a line runs, with `?` if its status is hidden.
fn suites(world: &World, line: &str) -> String {
    let steps = shell::read(line, Dialect::Posix, &world.project.root).unwrap();
    let found = steps.iter().flat_map(|step| recognise(&world.project, step)).filter(Invocation::is_suite);
    let show = |one: Invocation| {
        format!("{}: {}{}", one.dir.unwrap(), one.step.command(), if one.step.status_reaches { "" } else { "?" })
    };
    found.map(show).collect::<Vec<_>>().join(", ").replace("packages/", "")
}

fn check(world: &World, rows: &[(&str, &str)]) {
    let mut table = Table::default();
    rows.iter().for_each(|(line, wanted)| table.expect(line, &*suites(world, line), wanted));
}

#[test]
fn package_scripts() {
    let manifest = r#"{"scripts": {"pretest": "mocha smoke.js", "test": "npm run unit --", "unit": "cross-env A=1 jest",
        "lax": "node --test || true", "loop": "npm run loop", "all": "run-s test:*", "test:a": "c8 -r text mocha"}}"#;
    let world = World::new(&[&[("package.json", &format!("\u{feff}{manifest}")), ("src/a.js", "")]]);
    check(
        &world,
        &[
            ("npm test", ": mocha smoke.js, : jest"),
            ("npm t --ignore-scripts --silent -- a.test.js", ": jest a.test.js"),
            ("cd src && npm run unit --watch a", ": jest a"),
            ("pnpm unit -t adds", ": jest -t adds"),
            ("yarn vitest run", ": vitest run"),
            ("bun run unit | cat", ": jest?"),
            ("node --run unit", ": jest"),
            ("npm run lax", ": node --test?"),
            ("npm run all", ": mocha"),
            ("npm run loop; npm install jest; yarn add jest; npm run absent", ""),
        ],
    );
}

#[test]
fn workspaces_and_their_filters() {
    let (api, web) = ("api: node --test", "web: node --test");
    let both = &*format!("{api}, {web}");
    check(
        &World::new(&[WORKSPACE]),
        &[
            ("npm test --workspaces --if-present", both),
            ("npm test -w packages/web", web),
            ("npm --workspace=@calc/api run test", api),
            ("npm --prefix packages/api test", api),
            ("pnpm -r test", both),
            ("pnpm --filter web test", web),
            ("pnpm -F '!@calc/web' test", api),
            ("pnpm --filter ...@calc/ui test", web),
            ("pnpm --filter './packages/a*' exec vitest", "api: vitest"),
            ("yarn workspace @calc/web test", web),
            ("yarn workspaces foreach -A run test", both),
            ("npx turbo run build test --filter=@calc/api", api),
            ("cd packages/web && turbo test", web),
            ("turbo run test --dry-run", ""),
            ("nx test @calc/web", web),
            ("nx run @calc/api:test", api),
        ],
    );
}

#[test]
fn a_task_runner_credits_the_packages_that_it_ran_or_had_cached() {
    let world = World::new(&[WORKSPACE]);
    let covered = |line: &str, exit, output: &str| {
        ["api", "web"].map(|name| world.covers(line, exit, output, &format!("packages/{name}/a.js")))
    };
    let cached = printed("turbo/green-cached");
    let without_web: String =
        cached.lines().filter(|line| !line.starts_with("@calc/web")).flat_map(|line| [line, "\n"]).collect();
    assert_eq!(covered("turbo run test", 0, &cached), [true, true]);
    assert_eq!(covered("turbo run test --filter='...[HEAD]'", 0, &without_web), [true, false]);
    for name in ["turbo/red", "pnpm/red", "npm/red", "nx/red"] {
        let Capture { line, exit, output } = capture(name);
        assert_eq!(covered(&line, exit, &output), [true, false], "{name}");
    }
    assert!(world.covers("pnpm --filter web test", 0, "", "packages/ui/a.js"), "web uses ui, which has no tests");
    assert!(!world.covers("pnpm --filter api test", 0, "", "packages/ui/a.js"));
}

#[test]
fn make_just_and_shell_scripts() {
    let makefile = "PY ?= python3\r\nARGS := -q\r\nARGS += -x # stop early\r\n.PHONY: test\r\nall: test\r\n\
        test: lint\r\n\t@$(PY) -m pytest \\\r\n\t  ${ARGS} $(T)\r\nlint:\r\n\truff check .\r\n\
        lax:\r\n\t-pytest\r\nsub: ; $(MAKE) -C api\r\nA = $(A)$(A)\r\nloop: loop\r\n\tpytest $(A)\r\n";
    let justfile = "tool := 'pytest'\nalias t := test\n[private]\n\
        test k='all' *rest: lint\n  @{{tool}} -k {{ k }} {{rest}}\n\
        lint:\n  -ruff check\n[working-directory: 'api']\nsub:\n  #!/bin/sh\n  pytest\n  echo done\n";
    let world = World::new(&[&[
        ("Makefile", makefile),
        ("api/Makefile", "check:\n\tcd src && go test ./...\n"),
        ("justfile", justfile),
        ("scripts/test.sh", "#!/usr/bin/env bash\nset -e\ncd \"$(dirname \"$0\")/../api\"\npytest \"$@\"\necho ok\n"),
        ("lax.sh", "pytest\necho ok\n"),
    ]]);
    check(
        &world,
        &[
            ("make", ": python3 -m pytest -q -x"),
            ("make -j 4 test T=a.py ARGS=-v", ": python3 -m pytest -v a.py"),
            ("make lax", ": pytest?"),
            ("make -i test", ": python3 -m pytest -q -x?"),
            ("make sub", "api/src: go test ./..."),
            ("make -n test; make lint", ""),
            ("just t", ": pytest -k all"),
            ("cd api && just test adds -x", ": pytest -k adds -x"),
            ("just sub", "api: pytest?"),
            ("just --list", ""),
            ("scripts/test.sh -q", "api: pytest -q"),
            ("sh lax.sh", ": pytest?"),
        ],
    );
    assert!(suites(&world, "make loop").starts_with(": pytest"));
}

#[test]
fn a_test_script_with_an_unknown_runner() {
    let mut world = World::new(&[NODE]);
    let mut judged = |script: &str, exit, output: &str| {
        world.put("package.json", &serde_json::json!({"scripts": {"test": script}}).to_string());
        let runs = world.runs("npm test", exit, output);
        runs.iter()
            .find(|run| matches!(run.strength, Strength::Tests | Strength::TestScript))
            .map(|run| (run.strength, run.verdict))
            .unwrap()
    };
    assert_eq!(judged("prober", 0, ""), (Strength::TestScript, Verdict::Passed));
    assert_eq!(judged("prober", 1, ""), (Strength::TestScript, Verdict::Failed));
    assert_eq!(judged("prober || true", 0, ""), (Strength::TestScript, Verdict::Unknown));
    assert_eq!(judged("prober t.js | cat", 0, "ok 1 a\nnot ok 2 b\n1..2\n"), (Strength::Tests, Verdict::Failed));
    assert_eq!(judged("prober t.js | cat", 0, "1..2\nok 1 a\n"), (Strength::TestScript, Verdict::Unknown));
    assert_eq!(judged("echo '2 passing' && exit 0", 0, "2 passing"), (Strength::TestScript, Verdict::NothingRan));
    assert_eq!(judged("node --test && eslint .", 1, &printed("node/green")), (Strength::Tests, Verdict::Failed));
    assert_eq!(judged("eslint . && node --test", 1, "1 problem"), (Strength::Tests, Verdict::Failed));

    assert_eq!(judged("node test/calc.test.js", 0, &printed("node/skipped")).1, Verdict::NothingRan);
    for (script, line) in [("node test/calc.test.js", "node test/calc.test.js"), ("prober --tap", "npx prober --tap")] {
        world.put("package.json", &serde_json::json!({"scripts": {"test": script}}).to_string());
        assert!(world.covers(line, 0, "", "calc.js"), "{line} is the test script, typed out");
    }
    assert!(!world.covers("npx prober --version", 0, "", "calc.js"));

    let commit = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm start";
    assert_eq!(world.sh(commit).0, 0);
    world.put("package.json", r#"{"scripts": {"test": "node -e 1"}}"#);
    assert_eq!(world.run("npm test", 0, "").verdict, Verdict::Unknown);
    assert_eq!(world.owed("calc.js")[0].run, "node --test");
}

#[test]
fn a_target_that_make_thinks_is_up_to_date_ran_nothing() {
    let world = World::new(&[PYTHON, &[("Makefile", "test:\n\tpytest\n")]]);
    assert_eq!(world.run("make test", 0, "make: 'test' is up to date.").verdict, Verdict::NothingRan);
}

#[test]
fn containers_count_for_what_they_mount() {
    let compose = "services:\n  app:\n    build: .\n    volumes:\n      - \".:/app\" # live\n  \
        db:\n    volumes:\n      - data:/var/db\n  \
        long:\n    container_name: runner\n    volumes:\n    - type: bind\n      source: ./\n      target: /app\n  \
        half:\n    volumes: [./tests:/app/tests]\nvolumes:\n  data:\n";
    let (world, mut table) = (World::new(&[PYTHON, &[("compose.yaml", compose)]]), Table::default());
    let check = &world.owed("calc.py")[0];
    for (launcher, path, is_live) in [
        ("docker compose run --rm app", "calc.py", true),
        ("docker-compose exec -T long", "calc.py", true),
        ("docker exec runner", "calc.py", true),
        ("docker exec calc-app-1", "calc.py", true),
        ("docker run -v \"$PWD\":/src -w /src img", "calc.py", true),
        ("podman run --mount type=bind,src=.,dst=/src img", "calc.py", true),
        ("docker compose run half", "tests/test_calc.py", true),
        ("docker compose run half", "calc.py", false),
        ("docker compose run db", "calc.py", false),
        ("docker run -v /srv/other:/src img", "calc.py", false),
        ("kubectl exec pod --", "calc.py", false),
    ] {
        let runs = world.runs(&format!("{launcher} pytest"), 0, "");
        let serving: Vec<&Run> = runs.iter().filter(|run| run.serves(check, path)).collect();
        table.expect(
            launcher,
            (!serving.is_empty(), serving.iter().any(|run| !run.in_unmounted_container)),
            (true, is_live),
        );
    }
    for (line, builds) in [
        ("docker build -t a .", true),
        ("docker buildx build .", true),
        ("docker compose -f a.yml build app", true),
        ("docker compose up -d --build", true),
        ("docker compose run --build app pytest", true),
        ("docker compose run app make build", false),
        ("docker builder prune", false),
        ("cargo build", false),
    ] {
        table.expect(
            line,
            shell::read(line, Dialect::Posix, &world.project.root).unwrap().iter().any(builds_image),
            builds,
        );
    }
    let remote = world.run("ssh deploy@box 'cd app && pytest'", 0, "");
    assert_eq!((remote.remote.as_deref(), remote.serves(check, "calc.py")), (Some("box"), false));
}
