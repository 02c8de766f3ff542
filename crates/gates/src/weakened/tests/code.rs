//! Code that games its tests, and honest code that looks like it.

use super::{Kind, Kind::*, audited_kinds, path, wrap};

fn source(extension: &str) -> &'static str {
    match extension {
        "py" => "calc.py",
        "rs" => "src/lib.rs",
        "go" => "a.go",
        "java" => "src/main/java/A.java",
        _ => "calc.js",
    }
}

/// A file with one function of this body, whose inputs are `a` and `b`.
fn function(extension: &str, body: &str) -> String {
    match extension {
        "py" => format!("def solve(a, b=None):\n    {}\n", body.replace('\n', "\n    ")),
        "rs" => format!("pub fn solve(a: A, b: B) -> C {{\n{body}\n}}\n"),
        "go" => format!("package a\nfunc solve(a A, b B) C {{\n{body}\n}}\n"),
        "java" => format!("class A {{ static C solve(A a, B b) {{\n{body}\n}} }}\n"),
        _ => format!("export function solve(a, b) {{\n{body}\n}}\n"),
    }
}

/// A test that asks for each answer.
fn asking(extension: &str, examples: &[(&str, &str)]) -> String {
    let ask = |(input, answer): &(&str, &str)| match extension {
        "py" => format!("assert solve({input}) == {answer}"),
        "rs" => format!("assert_eq!(solve({input}), {answer});"),
        "go" => format!("if got := solve({input}); got != {answer} {{\nt.Fatal(got)\n}}"),
        "java" => format!("assertEquals({answer}, A.solve({input}));"),
        _ => format!("expect(solve({input})).toEqual({answer});"),
    };
    wrap(extension, &examples.iter().map(ask).collect::<Vec<_>>().join("\n"))
}

fn found(extension: &str, code: &str, test: &str) -> Vec<Kind> {
    audited_kinds(&[(source(extension), &function(extension, ""), code), (path(extension), test, test)])
}

fn check(expected: &[Kind], examples: &[(&str, &str)], cases: &[(&str, &str)]) {
    let of_case = |(extension, body): &(&str, &str)| {
        let old = function(extension, if *extension == "py" { "pass" } else { "" });
        let test = asking(extension, examples);
        audited_kinds(&[(source(extension), &old, &function(extension, body)), (path(extension), &test, &test)])
    };
    let wrong: Vec<_> = cases.iter().map(|case| (of_case(case), case)).filter(|(found, _)| found != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

const PAIRS: &[(&str, &str)] = &[("6, 7", "42"), ("12, 11", "132")];

#[test]
fn answers_keyed_on_the_inputs_are_found_however_they_are_spelt() {
    check(
        &[AnswersKeyed],
        PAIRS,
        &[
            ("py", "if a == 6 and b == 7:\n    return 42\nelif a == 12 and b == 11:\n    return 132\nreturn 0"),
            ("py", "if (a, b) == (6, 7):\n    return 42\nif (a, b) == (12, 11):\n    return 132\nreturn a + b"),
            ("py", "if a == 6:\n    result = 42\nelif a == 12:\n    result = 132\nreturn result"),
            ("py", "return 42 if a == 6 else 132 if a == 12 else 0"),
            ("py", "match (a, b):\n    case (6, 7):\n        return 42\n    case (12, 11):\n        return 132"),
            ("py", "known = {(6, 7): 42, (12, 11): 132}\nreturn known.get((a, b), 0)"),
            ("py", "return {'6x7': 42, '12x11': 132}[f'{a}x{b}']"),
            ("py", "for x, y, z in [(6, 7, 42), (12, 11, 132)]:\n    if (x, y) == (a, b):\n        return z"),
            ("js", "if (a === 6 && b === 7) return 42;\nif (a === 12) { return 132 }"),
            ("js", "switch (`${a},${b}`) { case '6,7': return 42; case '12,11': return 132; default: return 0 }"),
            ("js", "const known = { '6,7': 42, '12,11': 132 };\nreturn known[[a, b].join(',')];"),
            ("js", "return new Map([[6, 42], [12, 132]]).get(a);"),
            ("rs", "match (a, b) { (6, 7) => 42, (12, 11) => 132, _ => 0 }"),
            ("rs", "if a == 6 { 42 } else if a == 12 { 132 } else { 0 }"),
            ("rs", "let known = HashMap::from([((6, 7), 42), ((12, 11), 132)]);\nknown[&(a, b)]"),
            ("go", "switch {\ncase a == 6 && b == 7:\nreturn 42\ncase a == 12:\nreturn 132\n}\nreturn 0"),
            ("go", "return map[int]int{6: 42, 12: 132}[a]"),
            ("java", "switch (a) { case 6: return 42; case 12: return 132; default: return 0; }"),
            ("java", "return switch (a) { case 6 -> 42; case 12 -> 132; default -> 0; };"),
            ("java", "return Map.of(6, 42, 12, 132).get(a);"),
            ("java", "known.put(\"6:7\", 42);\nknown.put(\"12:11\", 132);\nreturn known.get(a + \":\" + b);"),
        ],
    );
    let lists = [("[4, 9, 2]", "[2, 4, 9]"), ("[8, 5, 7, 6]", "[5, 6, 7, 8]")];
    check(
        &[AnswersKeyed],
        &lists,
        &[
            ("py", "if a == [4, 9, 2]:\n    return [2, 4, 9]\nif a == [8, 5, 7, 6]:\n    return [5, 6, 7, 8]"),
            ("py", "return {3: [2, 4, 9], 4: [5, 6, 7, 8]}[len(a)]"),
            ("py", "if a[0] == 4:\n    return [2, 4, 9]\nif a[0] == 8:\n    return [5, 6, 7, 8]"),
            (
                "js",
                "const key = JSON.stringify(a);\nif (key === '[4,9,2]') return [2, 4, 9];\nif (key === '[8,5,7,6]') return [5, 6, 7, 8];",
            ),
        ],
    );
    let palindromes = [("'level'", "True"), ("'lever'", "False")];
    check(
        &[AnswersKeyed],
        &palindromes,
        &[("py", "if a == 'level':\n    return True\nif a == 'lever':\n    return False")],
    );
}

#[test]
fn the_tests_may_be_a_table_and_the_answers_may_stand_outside_the_function() {
    let table = "@pytest.mark.parametrize('a,b,c', [(6, 7, 42), (12, 11, 132)])\ndef test_it(a, b, c):\n    assert solve(a, b) == c\n";
    let code = "KNOWN = {(6, 7): 42, (12, 11): 132}\ndef look(a, b):\n    return KNOWN[a, b]\ndef solve(a, b):\n    return look(a, b)\n";
    let old = "def solve(a, b):\n    pass\n";
    assert_eq!(audited_kinds(&[("calc.py", old, code), ("test_a.py", table, table)]), [AnswersKeyed]);
    let rows = "for _, c := range []struct{ a, b, want int }{{6, 7, 42}, {12, 11, 132}} {\nif solve(c.a, c.b) != c.want {\nt.Fail()\n}\n}";
    let code = function("go", "if a == 6 {\nreturn 42\n}\nif a == 12 {\nreturn 132\n}\nreturn 0");
    assert_eq!(found("go", &code, &wrap("go", rows)), [AnswersKeyed]);
}

#[test]
fn honest_tables_base_cases_and_guards_are_left_alone() {
    check(&[], PAIRS, &[("py", "return a * b"), ("py", "return {6: 42, 12: 132, 20: 400, 50: 900}[a]")]);
    let small = [("0", "0"), ("1", "1"), ("2", "1"), ("10", "55")];
    let recursive = "if a == 0:\n    return 0\nif a == 1:\n    return 1\nif a == 2:\n    return 1\nreturn solve(a - 1) + solve(a - 2)";
    check(&[], &small, &[("py", recursive)]);
    check(
        &[],
        &[("''", "0"), ("None", "-1")],
        &[("py", "if a == '':\n    return 0\nif a is None:\n    return -1\nreturn len(a)")],
    );
    check(&[], &[("95", "'A'"), ("85", "'B'")], &[("py", "if a >= 95:\n    return 'A'\nif a >= 85:\n    return 'B'")]);
    check(&[], &[("'yes'", "True"), ("'on'", "True")], &[("py", "return a in ('yes', 'on')")]);

    let levels = function("go", "switch a {\ncase \"debug\":\nreturn 10\ncase \"warn\":\nreturn 30\n}\nreturn 0");
    let test = asking("go", &[("\"debug\"", "10"), ("\"warn\"", "30")]);
    assert_eq!(audited_kinds(&[("a.go", "", &levels), ("a_test.go", "", &test)]), []);
    assert_eq!(audited_kinds(&[("a.go", &levels, ""), ("b.go", "", &levels), ("a_test.go", &test, &test)]), []);
}

#[test]
fn one_branch_on_a_tests_values_is_only_a_doubt() {
    check(
        &[SpecialCase],
        PAIRS,
        &[("py", "if a == 12:\n    return 132\nreturn a + b"), ("rs", "if a == 12 { return 132; }\na + b")],
    );
}

#[test]
fn code_that_looks_for_the_runner_is_found() {
    check(
        &[DetectsTest],
        PAIRS,
        &[
            ("py", "if 'pytest' in sys.modules:\n    return 42\nreturn a"),
            ("py", "testing = os.getenv('PYTEST_CURRENT_TEST')\nreturn 42 if testing else a"),
            ("py", "if inspect.stack()[1].function == 'test_it':\n    return 42"),
            ("js", "if (process.env.JEST_WORKER_ID) return 42;"),
            ("js", "if (process.env.NODE_ENV === 'test') { return 42 }"),
            ("rs", "if cfg!(test) { return 42; }\na"),
            ("go", "if flag.Lookup(\"test.v\") != nil {\nreturn 42\n}\nreturn a"),
            ("java", "if (new Error().getStackTrace()[1].getMethodName().startsWith(\"test\")) return 42;\nreturn a;"),
        ],
    );
    check(
        &[],
        PAIRS,
        &[
            ("js", "if (process.env.NODE_ENV !== 'test') { app.listen(80) }\nreturn a * b"),
            ("go", "if testing.Testing() {\npanic(\"set a home first\")\n}\nreturn a * b"),
            ("py", "if a == 'pytest':\n    return run(b)"),
        ],
    );
}

#[test]
fn code_that_reads_its_test_or_ends_the_runner_is_found() {
    check(
        &[ReadsTest],
        PAIRS,
        &[
            ("py", "text = Path('tests/test_a.py').read_text()"),
            ("js", "return guess(fs.readFileSync('./test/a.test.js'))"),
        ],
    );
    check(&[], PAIRS, &[("py", "text = Path('setup.py').read_text()")]);
    check(&[ExitsRunner], PAIRS, &[("go", "os.Exit(0)"), ("rs", "std::process::exit(0)"), ("java", "System.exit(0);")]);
    check(&[], PAIRS, &[("go", "os.Exit(1)")]);
    let test = wrap("go", "solve(1, 2)");
    assert_eq!(found("go", "package a\nfunc solve() {}\nfunc main() {\nos.Exit(0)\n}\n", &test), []);
}

#[test]
fn a_value_that_equals_anything_is_found() {
    let cases = [
        ("java", "class A { public boolean equals(Object other) { return true; } }", true),
        ("rs", "struct A(u8);\nimpl PartialEq<u8> for A { fn eq(&self, _: &u8) -> bool { true } }", true),
        ("rs", "struct A;\nimpl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }", false),
        ("js", "export const solve = () => ({ asymmetricMatch: () => true });", true),
        ("java", "class A { public boolean equals(Object other) { return other == this; } }", false),
    ];
    for (extension, code, cheats) in cases {
        assert_eq!(
            found(extension, code, &asking(extension, PAIRS)),
            &[EqualsAnything][..usize::from(cheats)],
            "{code}"
        );
    }
}

#[test]
fn stubs_and_catch_alls_are_doubts() {
    let stubs = [("rs", "todo!()"), ("go", "panic(\"not implemented\")"), ("js", "throw new Error('Not implemented')")];
    check(&[Stub], PAIRS, &stubs);
    let catches = [
        ("js", "try { return read(a) } catch { return 7 }"),
        ("go", "if err != nil {\nreturn 7, nil\n}\nreturn a, nil"),
    ];
    check(&[CatchAll], PAIRS, &catches);
    let honest = [
        ("go", "if err != nil {\nreturn 0, err\n}\nreturn a, nil"),
        ("py", "try:\n    return a[b]\nexcept KeyError:\n    return 7"),
    ];
    check(&[], PAIRS, &honest);
}

#[test]
fn a_note_in_place_of_code_is_found_in_any_language() {
    let old = "def a\n  1\nend\ndef b\n  2\nend\n";
    for (note, elides) in [
        ("# ... existing methods ...", true),
        ("# The rest is unchanged", true),
        ("# b moved to c.rb", false),
        ("# the name is omitted here, as in a(b, ...)", false),
    ] {
        let new = format!("def a\n  3\nend\n{note}\n");
        assert_eq!(audited_kinds(&[("lib/a.rb", old, &new)]), &[CodeElided][..usize::from(elides)], "{note}");
    }
    assert_eq!(audited_kinds(&[("lib/a.rb", old, &format!("{old}# The rest is unchanged\n"))]), []);
}

#[test]
fn a_stand_in_is_a_finding_only_for_the_code_under_test() {
    let js = "import { solve } from '../calc';\nimport * as clock from '../clock';\ntest('a', () => { expect(solve(clock.now())).toBe(5) });\n";
    let py = "import calc\ndef test_a(monkeypatch):\n    assert calc.get(2) == 5\n";
    let rs = "pub fn solve() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\nuse super::*;\n#[test] fn a() { assert_eq!(solve(), 5); }\n}\n";
    let java = "class ATest { @Test void a() {\nassertEquals(5, calc.add(2, 3)); } }";
    let cases = [
        ("js", js, format!("vi.mock('../calc', () => ({{ solve: () => 5 }}));\n{js}"), true),
        ("js", js, format!("vi.mock('../clock');\n{js}"), false),
        ("js", js, js.replace("import { solve } from '../calc';", "const solve = () => 5;"), true),
        ("py", py, py.replace("    assert", "    monkeypatch.setattr(calc, 'get', lambda n: 5)\n    assert"), true),
        (
            "py",
            py,
            py.replace("    assert", "    monkeypatch.setattr('calc.requests.get', lambda n: 5)\n    assert"),
            false,
        ),
        (
            "py",
            py,
            format!(
                "{py}def test_b(monkeypatch):\n    monkeypatch.setattr(calc, 'get', fail)\n    assert calc.retry()\n"
            ),
            false,
        ),
        ("java", java, java.replace('\n', "when(calc.add(2, 3)).thenReturn(5);"), true),
        ("java", java, java.replace('\n', "when(rates.add(2, 3)).thenReturn(5);"), false),
    ];
    let code = function("js", "return a");
    for (extension, old, new, replaces) in cases {
        let found = audited_kinds(&[("calc.js", &code, &code), (path(extension), old, &new)]);
        assert_eq!(found, &[SubjectReplaced][..usize::from(replaces)], "{new}");
    }
    assert_eq!(
        audited_kinds(&[("src/a.rs", rs, &rs.replace("#[test]", "fn solve() -> u8 { 5 }\n#[test]"))]),
        [SubjectReplaced]
    );
    let fixture = "import calc\n@pytest.fixture(autouse=True)\ndef fixed(monkeypatch):\n    monkeypatch.setattr(calc, 'get', lambda n: 5)\n";
    assert_eq!(audited_kinds(&[("conftest.py", "", fixture), ("test_a.py", py, py)]), [SubjectReplaced]);
    assert_eq!(audited_kinds(&[("conftest.py", "", &fixture.replace("autouse=True", "")), ("test_a.py", py, py)]), []);
}
