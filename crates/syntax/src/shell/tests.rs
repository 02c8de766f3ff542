use super::*;
use proptest::prelude::*;
use std::path::PathBuf;

pub fn read_as(line: &str, dialect: Dialect) -> Result<Vec<Step>, Unreadable> {
    Line { home: Some("/h".into()), tmpdir: Some("/t".into()), ..Line::new(line, dialect, Path::new("/p")) }.read()
}

fn steps(line: &str) -> Vec<Step> {
    read_as(line, Dialect::Posix).unwrap_or_else(|why| panic!("{line}: {why:?}"))
}

fn step(line: &str, program: &str) -> Step {
    steps(line).into_iter().find(|step| step.program() == program).unwrap_or_else(|| panic!("no {program} in {line}"))
}

/// The commands joined by `; `, with `?` for an unknown word.
pub fn shown(steps: &[Step]) -> String {
    let command = |step: &Step| step.argv.iter().map(|word| word.known().unwrap_or("?")).collect::<Vec<_>>().join(" ");
    steps.iter().map(command).collect::<Vec<_>>().join("; ")
}

#[test]
fn lines_become_their_commands() {
    let rows = [
        ("a 'b c' \"d\"e\\ f # g", "a b c de f"),
        ("git 2>/dev/null reset --hard", "git reset --hard"),
        ("python3 - <<'PY' 2>&1 | tail\nprint(`x`)\nPY", "python3 -; tail"),
        ("cat <<EOF > f; pytest\n$(a)\nEOF\nb", "a; cat; pytest; b"),
        ("cat <<-A <<B\n\tx\n\tA\ny\nB\nc", "cat; c"),
        ("sed s/a$// \\\n  f", "sed s/a$// f"),
        ("a \"$(cat <<'EOF'\n1) `git reset --hard` 5\"\nEOF\n)\"", "cat; a 1) `git reset --hard` 5\""),
        ("a $(cat <<EOF\nx\nEOF)", "cat; a x"),
        ("( ( pytest ) ); ((a) && b)", "pytest; a; b"),
        ("a $(case $x in y) b;; (z|w) c;; esac)", "b; c; a ?"),
        ("select x in 1; do a; done", "a"),
        ("a `b \\`c\\``", "c; b ?; a ?"),
        ("a\r\nb \\\r\n c\r\n", "a; b c"),
        ("a $'x\\ty\\'' $\"z\" $", "a x\ty' z $"),
        ("a {b,c{1,2}}.py {1..3} {} {x} '{y,z}'", "a b.py c1.py c2.py 1 2 3 {} {x} {y,z}"),
        ("a {1..99999999}", "a ?"),
        ("x='b  c'; a $x \"$x\" ${x%c}d ${y:-e} ~/f $TMPDIR $PWD", "a b c b  c b d e /h/f /t /p"),
        ("x=(b 'c d'); x+=(e); a \"${x[@]}\" ${x[2]}", "a b c d e e"),
        ("x=1; (x=2); x=3 b; a $x", "b; a 1"),
        ("x=1; b && x=2; a $x", "b; a 2; a 1"),
        ("x=1; while b; do a $x; x=2; done", "b; a 1; a ?"),
        ("for x in b c; do a $x; done", "a b; a c"),
        ("for ((i = 0; i < 3; i++)); do a $i; done", "a ?"),
        ("printf '%s\\n' b c | while read -r x; do a \"$x\"; done", "printf %s\\n b c; a b; a c"),
        ("f() { local x=$1; a $x \"$@\"; }; x=1; f b c; a $x", "a b b c; a 1"),
        ("function f { a; }", ""),
        ("if a; then b; elif c; then d; else e; fi", "a; b; c; d; e"),
        ("case b in a) x;; b|c) y;; *) z;; esac", "y"),
        ("[[ -f x && ( $y =~ ^(a|b)$ ) ]] && a", "[[ -f x && ( ? =~ ^ ( a | b ) $ ) ]]; a"),
        ("diff <(a) <(b) $((1 + $(c)))", "a; b; c; diff /dev/fd/63 /dev/fd/63 ?"),
        ("bash -lc 'a \"$1\"' sh b; eval c d; sh <<< e; echo f | sh", "a b; c d; e; echo f; f"),
        ("x=1; export y=2; sh -c 'a $x $y'", "a ? 2"),
        ("trap 'a $x' EXIT; x=1; b", "trap a $x EXIT; b; a 1"),
        ("echo b c | xargs -n1 a; d | xargs -I{} e {}/f", "echo b c; a b; a c; d; e ?"),
        ("find . -exec a {} \\;", "find . -exec a {} ;; a ?"),
        ("rm !(a|b)", "rm ?"),
        ("time ! { a; } 2>&1", "a"),
    ];
    for (line, expected) in rows {
        assert_eq!(shown(&steps(line)), expected, "{line}");
    }
}

#[test]
fn wrappers_come_off() {
    let rows = [
        ("env -i A=1 timeout -k 1 60 nice -n 5 pytest -x", "env timeout nice"),
        ("sudo -u me nohup command pytest -x", "sudo nohup command"),
        ("uv run --with x --frozen -- pytest -x", "uv run"),
        ("uvx pytest@8 -x", "uvx"),
        ("/usr/bin/time -f %e xvfb-run -a poetry run pytest -x", "time xvfb-run poetry run"),
        ("conda run -n e pytest -x", "conda run"),
        ("npx -y pytest -x", "npx"),
        ("npm exec -- pytest -x", "npm exec"),
        ("pnpm dlx pytest -x", "pnpm dlx"),
        ("bundle exec pytest -x", "bundle exec"),
        ("docker compose -f x run --rm -e A=1 web sh -c 'pytest -x'", "docker compose run"),
        ("ssh -p 22 me@box 'pytest -x'", "ssh"),
    ];
    for (line, wrappers) in rows {
        let steps = steps(line);
        assert_eq!((&shown(&steps)[..], &steps[0].wrappers.join(" ")[..]), ("pytest -x", wrappers), "{line}");
    }
    for line in ["command -v rm", "hatch run test", "docker run img", "env", "uv sync", "pnpm -r exec jest"] {
        assert_eq!(shown(&steps(line)), line);
    }
}

#[test]
fn a_status_reaches_the_host_only_if_success_proves_the_step() {
    let reaches = [
        "t",
        "a; t",
        "cd x && t && echo ok",
        "set -e; t; a",
        "set -euo pipefail\nt | tail\na",
        "bash -o pipefail -c 't | tee log'",
        "t | tail; exit ${PIPESTATUS[0]}",
        "t | tee log; test ${PIPESTATUS[0]} -eq 0",
        "t; rc=$?; a; echo $rc; exit $rc",
        "t || exit 1; a",
        "t || { echo failed; exit 1; }",
        "t; if [ $? -ne 0 ]; then exit 1; fi",
        "if ! t; then exit 2; fi; a",
        "failed=0; t || failed=1; a; exit $failed",
        "t; rc=$?; (( rc == 0 ))",
        "(cd x; t)",
        "f() { t; }; f",
        "out=$(t) && echo \"$out\"",
        "t & wait $!",
        "trap a EXIT; t",
        "for x in 1 2; do t || exit; done",
    ];
    let masked = [
        "t | tail",
        "t || true",
        "t; echo $?",
        "t; a",
        "a || t",
        "! t",
        "t &",
        "t & wait",
        "set -e; t && a; b",
        "set -e; set +e; t; a",
        "set -e; f() { t; a; }; f && b",
        "set -o pipefail; bash -c 't | tail'",
        "t | tail; a; exit ${PIPESTATUS[0]}",
        "t | tail; rc=$?; exit $rc",
        "t; rc=$?; [ $rc -eq 5 ] && exit 0; exit $rc",
        "if t; then a; fi",
        "echo $(t)",
        "export x=$(t)",
        "while a; do t; done",
        "trap 'exit 0' EXIT; t",
        "a | xargs -r t",
        "find . -exec t \\;",
        "docker run -d img t",
    ];
    reaches.iter().for_each(|line| assert!(step(line, "t").status_reaches, "{line}"));
    masked.iter().for_each(|line| assert!(!step(line, "t").status_reaches, "{line}"));
}

#[test]
fn a_failure_is_a_steps_own_only_if_nothing_later_can_fail() {
    for line in ["t", "a && t", "t && echo ok", "t; rc=$?; a; exit $rc", "set -o pipefail; t | tail -5"] {
        assert!(step(line, "t").ends_line, "{line}");
    }
    for line in ["t && a", "t; a", "t | tail", "set -o pipefail; t | grep x"] {
        assert!(!step(line, "t").ends_line, "{line}");
    }
}

#[test]
fn steps_know_their_surroundings() {
    let rows = [
        ("cd a/b && cd .. && t", Some("/p/a")),
        ("(cd a); cd b | c; t", Some("/p")),
        ("pushd a; popd; cd b; cd -; t", Some("/p")),
        ("cd; t", Some(if cfg!(windows) { "H:/" } else { "/h" })),
        ("uv run --directory api t", Some("/p/api")),
        ("cd \"$X\"; t", None),
    ];
    rows.iter().for_each(|(line, cwd)| assert_eq!(step(line, "t").cwd, cwd.map(PathBuf::from), "{line}"));

    let piped = step("export A=1; cd a && B=2 t 2>&1 | grep x | tail -5", "t");
    assert_eq!(piped.env, [("A".into(), "1".into()), ("B".into(), "2".into())]);
    assert_eq!(piped.piped_to, [["grep", "x"], ["tail", "-5"]]);
    assert_eq!(step("{ t; } > log", "t").stdout_to, Some("/p/log".into()));
    assert_eq!(step("t 2> log", "t").stdout_to, None);
    assert!(step("x=$(t | tail)", "t").captured);
    assert!(step("t & a", "t").background && !step("t & wait", "t").background);

    let remote = step("ssh me@box 'cd app && t'", "t");
    assert_eq!((remote.place, remote.inner_cwd), (Place::Remote { host: "box".into() }, Some("app".into())));
    let launcher = ["docker", "run", "-v", "/p:/app", "img"].map(String::from).into();
    assert_eq!(step("docker run -v $PWD:/app img t", "t").place, Place::Container { launcher });
}

#[test]
fn broken_lines_are_unreadable() {
    for line in
        ["a 'b", "a \"b", "a $(b", "a `b", "(a", "a)", "if a; then b", "a &&", "a | | b", "a >", "{ a }", "a ${b", ";"]
    {
        assert!(read_as(line, Dialect::Posix).is_err(), "{line}");
    }
}

#[test]
fn absurd_lines_are_refused_with_the_limit() {
    let lines = [
        "( ".repeat(20_000) + "a" + &" )".repeat(20_000),
        "(".repeat(20_000),
        "{ ".repeat(20_000),
        "a $(".repeat(20_000),
        "a \"${x:-".repeat(20_000),
        "x=(".repeat(20_000) + &"$(x=(".repeat(100),
        "case a in a) ".repeat(20_000),
        "f() ".repeat(20_000),
        "eval ".repeat(200),
        "env ".repeat(200) + "a",
        "a;".repeat(20_000),
        "a ".repeat(600_000),
        "f() { f; f; }; f".into(),
        format!("x=aaaaaaaa; {}", "x=$x$x; ".repeat(60)),
        (1..40).fold("f0() { a; }".to_owned(), |line, n| format!("{line}; f{n}() {{ f{0}; f{0}; }}", n - 1)) + "; f39",
    ];
    for line in &lines {
        let why = read_as(line, Dialect::Posix).expect_err(&line[..16]).0;
        assert!(why.contains("limit") || line.starts_with("x=("), "{}: {why}", &line[..16]);
    }
}

#[test]
fn large_honest_lines_are_read() {
    let body = "a long and ordinary line, with (brackets) and 'quotes'\n".repeat(8_000);
    for quote in ["", "'"] {
        assert_eq!(step(&format!("cat > f <<{quote}EOF{quote}\n{body}EOF"), "cat").input.as_deref(), Some(&body[..]));
    }
    assert_eq!(shown(&steps(&format!("a {}", "{b,c}".repeat(40)))), "a ?");
    let nested_loops = "for a in {1..30}; do for b in {1..30}; do for c in {1..30}; do t $a $b $c; done; done; done";
    assert!(steps(nested_loops).len() < limits::STEPS);
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "\n", ";", "&&", "||", "|", "&", "(", ")", "{ ", " }", "$(", "`", "'", "\"", "\\", "$", "${", "}", "((", "))",
    "<<", "E", "<", ">", "a", "é", "x=", "$x", "$?", "*", "[", "]", "{", ",", "..", "1", "-", "~", "/", "#", "%", "if ",
    "then ", "fi", "for x in ", "do ", "done", "while ", "case ", " in ", ";;", "esac", "f()", "f", "eval ", "sh -c ",
    "xargs ", "find -exec ", "printf ", "cd ", "exit ", "set -e", "shift ", "env ", "ssh ", "wait ", "read ", "[[ ", " ]]",
    "$'", "trap ", " EXIT", "@", "^", "rm ", "del ", "-I", "git ", "checkout ", "push ", "python -c ", "psql -c ", "open(",
    "sed -i ", "mv ", "docker run ", "foreach ", "@(", "-- ",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Set `PROPTEST_CASES` for a long run.
    #[test]
    fn any_text_gives_steps_or_a_reason(fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24)) {
        for dialect in [Dialect::Posix, Dialect::PowerShell, Dialect::Cmd] {
            match read_as(&fragments.concat(), dialect) {
                Ok(steps) => {
                    for step in &steps {
                        prop_assert!(!step.argv.is_empty() && (step.status_reaches || !step.ends_line));
                        prop_assert!(crate::programs::effect(step).named.iter().all(|path| path.has_root()));
                        prop_assert!(crate::programs::risks(step).iter().all(|risk| !risk.command.is_empty()));
                    }
                }
                Err(why) => prop_assert!(!why.0.is_empty()),
            }
        }
    }
}

#[test]
fn git_bash_paths_name_drives_and_devices() {
    for (path, native) in [
        ("/c/Users/me/src", Some("C:/Users/me/src")),
        ("/cygdrive/d", Some("D:/")),
        ("/tmp/out.log", Some("T:/temp/out.log")),
        ("/dev/null", Some("/dev/null")),
        ("//server/share", Some("//server/share")),
        ("/usr/bin", None),
    ] {
        assert_eq!(super::step::from_git_bash(path, Path::new("T:/temp")).as_deref(), native.map(Path::new), "{path}");
    }
}
