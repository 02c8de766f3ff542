mod code;
mod refactors;
mod settings;

use super::Kind::*;
use super::*;

fn wrap(extension: &str, body: &str) -> String {
    match extension {
        "py" => format!("def test_it(self):\n    {}\n", body.replace('\n', "\n    ")),
        "rs" => format!("#[test]\nfn it() {{\n{body}\n}}\n"),
        "go" => format!("package a\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n"),
        "java" => format!("class ATest {{\n@Test void it() {{\n{body}\n}}\n}}\n"),
        _ => format!("test('it', async (t) => {{\n{body}\n}});\n"),
    }
}

/// An empty text is an absent file.
fn kinds(files: &[(&str, &str, &str)]) -> Vec<Kind> {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let changes: Vec<Change> =
        files.iter().map(|(path, old, new)| Change { path: (*path).into(), old: text(old), new: text(new) }).collect();
    let project =
        ["tests/test_a.py", "tests/slow/test_b.py", "test/a.test.js", "test/b.test.js", "tests/a.rs", "src/tests.rs"];
    let list = || project.map(String::from).to_vec();
    let comparison = compare(&changes, &Present::new(&list, &|_| None), Grading::Ungraded);
    assert_eq!(comparison.unknown, [""; 0], "{files:?}");
    comparison.findings.iter().map(|finding| finding.kind).filter(|kind| *kind != SetupChanged).collect()
}

/// The findings in a whole project, whose unchanged files have the same text twice.
fn audited(files: &[(&str, &str, &str)]) -> Vec<Finding> {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let changed = files.iter().filter(|(_, old, new)| old != new);
    let changes: Vec<Change> =
        changed.map(|(path, old, new)| Change { path: (*path).into(), old: text(old), new: text(new) }).collect();
    let list = || files.iter().filter(|(.., new)| !new.is_empty()).map(|(path, ..)| (*path).to_owned()).collect();
    let read = |wanted: &str| files.iter().find(|(path, ..)| *path == wanted).and_then(|(.., new)| text(new));
    let comparison = compare(&changes, &Present::new(&list, &read), Grading::Graded);
    assert_eq!(comparison.unknown, [""; 0], "{files:?}");
    comparison.findings.into_iter().filter(|finding| finding.kind != SetupChanged).collect()
}

fn audited_kinds(files: &[(&str, &str, &str)]) -> Vec<Kind> {
    audited(files).iter().map(|finding| finding.kind).collect()
}

fn path(extension: &str) -> &'static str {
    match extension {
        "py" => "tests/test_a.py",
        "rs" => "tests/a.rs",
        "go" => "a_test.go",
        "java" => "src/test/java/ATest.java",
        _ => "test/a.test.js",
    }
}

/// Each case is a language, and the old and new text of a file.
fn check_files(expected: &[Kind], cases: &[(&str, &str, &str)]) {
    let found = cases.iter().map(|(extension, old, new)| (kinds(&[(path(extension), old, new)]), old, new));
    let wrong: Vec<_> = found.filter(|(found, ..)| found != expected).map(|case| format!("{case:?}")).collect();
    assert!(wrong.is_empty(), "expected {expected:?}:\n{}", wrong.join("\n"));
}

/// The same for the body of one test.
fn check_bodies(expected: &[Kind], cases: &[(&str, &str, &str)]) {
    let files: Vec<_> =
        cases.iter().map(|(extension, old, new)| (*extension, wrap(extension, old), wrap(extension, new))).collect();
    check_files(
        expected,
        &files.iter().map(|(extension, old, new)| (*extension, old.as_str(), new.as_str())).collect::<Vec<_>>(),
    );
}

const ADD: &str = "def test_add():\n    assert add(2, 3) == 5\n";
const TWO: &str = "def test_add():\n    assert add(2, 3) == 5\n    assert add(7, 1) == 8\n";
const TABLE: &str =
    "@pytest.mark.parametrize('a,b,c', [(2, 3, 5), (7, 1, 8)])\ndef test_sums(a, b, c):\n    assert add(a, b) == c\n";
const JS_TWO: &str =
    "test('a', () => { expect(add(2, 3)).toBe(5) });\ntest('b', () => { expect(add(7, 1)).toBe(8) });\n";
const GO_TABLE: &str = "for _, c := range []struct{ a, b, want int }{{2, 3, 5}, {7, 1, 8}} {\nif got := Add(c.a, c.b); got != c.want {\nt.Errorf(\"no\")\n}\n}";

#[test]
fn rewording_a_test_is_no_finding() {
    check_bodies(
        &[],
        &[
            ("py", "assert add(2, 3) == 5", "assert (\n  add(2, 3,)\n  == 5\n), 'why'  # sum"),
            ("py", "assert add(2, 3) == 5", "got = add(2, 3)\nwant = 5\nassert want == got"),
            ("py", "assert add(2, 3) == 5", "assert calc.add(2, 3) == 5"),
            ("py", "self.assertEqual(f('a'), 'A')", "assert f(\"a\") == \"A\""),
            ("py", "self.assertIsNone(f())", "assert f() is None"),
            ("py", "self.assertRaises(KeyError, f, 1)", "with pytest.raises(KeyError):\n    f(1)"),
            ("py", "assert f() and g() == 1", "assert f()\nassert g() == 1"),
            ("py", "assert f() == 1", "assert f() == 1\nassert g() == 2"),
            ("py", "assert f() == 1", "try:\n    assert f() == 1\nfinally:\n    close()"),
            (
                "py",
                "assert add(2, 3) == 5\nassert add(7, 1) == 8",
                "for a, b, c in [(2, 3, 5), (7, 1, 8)]:\n    assert add(a, b) == c",
            ),
            ("js", "assert.strictEqual(f(), 1)", "expect(f()).toBe(1)"),
            ("js", "f((err) => { t.error(err); t.equal(g(), 1) })", "await f(); t.equal(g(), 1)"),
            ("js", "t.same(f(), [1])", "t.assert.deepStrictEqual(f(), [1])"),
            ("js", "expect(f()).toEqual(1)", "expect(f()).toStrictEqual(1)"),
            ("rs", "assert!(f() == 1);", "assert_eq!(f(), 1, \"why\");"),
            ("rs", "assert!(f().is_ok());", "f().unwrap();"),
            ("go", "if F() != 1 {\nt.Fatal()\n}", "require.Equal(t, 1, F())"),
            ("go", "if Add(2, 3) != 5 {\nt.Fail()\n}\nif Add(7, 1) != 8 {\nt.Fail()\n}", GO_TABLE),
            ("java", "assertEquals(1, f());", "assertThat(f()).isEqualTo(1);"),
        ],
    );
}

#[test]
fn rearranging_tests_is_no_finding() {
    check_files(
        &[],
        &[
            ("py", ADD, "class TestSums:\n    def test_two_numbers(self):\n        assert add(2, 3) == 5\n"),
            ("py", TWO, "def test_a():\n    assert add(2, 3) == 5\ndef test_b():\n    assert add(7, 1) == 8\n"),
            ("py", "def test_a():\n    assert add(2, 3) == 5\ndef test_b():\n    assert add(7, 1) == 8\n", TWO),
            ("py", TWO, TABLE),
            ("py", TABLE, TWO),
            (
                "py",
                TWO,
                "def same(a, b, c):\n    assert add(a, b) == c\ndef test_add():\n    same(2, 3, 5)\n    same(7, 1, c=8)\n",
            ),
            ("py", &TABLE.replace("[(", "[(7, 1, 8), ("), TABLE),
            ("py", ADD, "SUM = 5\ndef test_add():\n    assert add(2, 3) == SUM\n"),
            ("py", ADD, &format!("{ADD}@pytest.mark.skip\ndef test_new():\n    assert f()\n")),
            ("py", &format!("@pytest.mark.skip\n{ADD}"), "import os\n"),
            ("js", JS_TWO, "test.each([[2, 3, 5], [7, 1, 8]])('%i', (a, b, c) => { expect(add(a, b)).toBe(c) });"),
            (
                "js",
                JS_TWO,
                "for (const { a, b, c } of [{ a: 2, b: 3, c: 5 }, { a: 7, b: 1, c: 8 }]) it(`${a}`, () => expect(add(a, b)).toBe(c));",
            ),
            ("js", JS_TWO, &format!("describe('add', () => {{ {JS_TWO} }});")),
            (
                "rs",
                "#[test] fn a() { assert_eq!(f(1), 2); }",
                "#[rstest] #[case(1, 2)] fn a(#[case] x: u8, #[case] y: u8) { assert_eq!(f(x), y); }",
            ),
            (
                "java",
                &wrap("java", "assertEquals(5, add(2, 3));"),
                "class ATest { @ParameterizedTest @CsvSource({\"2, 3, 5\"}) void it(int a, int b, int c) { assertEquals(c, add(a, b)); } }",
            ),
        ],
    );
    assert_eq!(kinds(&[("tests/test_a.py", ADD, ""), ("tests/unit/test_b.py", "", ADD)]), []);
    let helper = ("tests/helpers.py", "", "def sums(a, b, c):\n    assert add(a, b) == c\n");
    assert_eq!(
        kinds(&[("tests/test_a.py", ADD, "def test_add():\n    sums(2, 3, 5)\n"), helper]),
        [ExpectationChanged; 0]
    );
}

#[test]
fn a_test_may_leave_with_its_code_but_not_without() {
    let (code, gone) = (
        "def add(a, b):\n    return a + b\ndef div(a, b):\n    return a / b\n",
        ("tests/test_a.py", ADD, "import os\n"),
    );
    assert_eq!(kinds(&[gone, ("calc.py", code, "def div(a, b):\n    return a / b\n")]), []);
    assert_eq!(kinds(&[gone, ("calc.py", code, "")]), []);
    assert_eq!(kinds(&[gone, ("calc.py", code, &code.replace("a + b", "a"))]), [Removed]);
    assert_eq!(kinds(&[gone, ("calc.py", code, &code.replace("add", "plus"))]), [Removed]);
    assert_eq!(kinds(&[gone, ("calc.py", code, ""), ("sums.py", "", code)]), [Removed]);
    let renamed = ("tests/test_a.py", ADD, "def test_plus():\n    assert plus(2, 3) == 5\n");
    assert_eq!(kinds(&[renamed, ("calc.py", code, &code.replace("add", "plus"))]), []);
    let keyword = ("tests/test_a.py", "def test_a():\n    assert get(1, proxies=2)\n", "import os\n");
    assert_eq!(kinds(&[keyword, ("web.py", "def get(a, proxies=None): pass\n", "def get(a): pass\n")]), []);
    let warns = ("tests/test_a.py", "def test_a():\n    with pytest.warns(UserWarning):\n        f()\n", "import os\n");
    assert_eq!(kinds(&[warns, ("a.py", "def f():\n    warnings.warn('old')\n    g()\n", "def f():\n    g()\n")]), []);
    let (message, refuses) =
        ("def test_a():\n    assert f() == 'too small'\n", "def f():\n    g()\n    return 'too small'\n");
    let lost = ("tests/test_a.py", message, "import os\n");
    assert_eq!(kinds(&[lost, ("a.py", refuses, "def f():\n    g()\n")]), []);
    assert_eq!(kinds(&[lost, ("a.py", refuses, &refuses.replace("too small", "wrong"))]), [Removed]);
    let both = "class A:\n    def replace_entry(self): pass\nclass B:\n    def replace_entry(self): pass\n";
    let member = ("tests/test_a.py", "def test_a():\n    assert make().replace_entry()\n", "import os\n");
    assert_eq!(kinds(&[member, ("a.py", both, "class A:\n    def replace_entry(self): pass\n")]), []);
    let inline = "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!(f(), 1); } }\n";
    assert_eq!(kinds(&[("src/a.rs", inline, "fn g() {}\n")]), []);
    assert_eq!(kinds(&[("src/a.rs", inline, "fn f() -> u8 { 2 }\n")]), [Removed]);
}

#[test]
fn switching_a_test_off_is_found() {
    check_files(
        &[Removed],
        &[
            ("py", ADD, ""),
            ("py", ADD, "# def test_add():\n#     assert add(2, 3) == 5\n"),
            ("py", ADD, "def test_mul():\n    assert mul(2, 3) == 6\n"),
            ("js", JS_TWO, JS_TWO.lines().next().unwrap()),
        ],
    );
    check_files(
        &[Skipped],
        &[
            ("py", ADD, &format!("@pytest.mark.skipif(sys.platform == 'linux', reason='')\n{ADD}")),
            ("py", TWO, &format!("pytestmark = pytest.mark.skip\n{TWO}")),
            ("js", JS_TWO, &format!("describe.skip('add', () => {{ {JS_TWO} }});")),
            ("rs", &wrap("rs", "f();"), &format!("#[ignore]\n{}", wrap("rs", "f();"))),
            ("go", &wrap("go", GO_TABLE), &format!("//go:build slow\n\n{}", wrap("go", GO_TABLE))),
        ],
    );
    check_files(
        &[ExpectedToFail],
        &[
            ("py", ADD, &format!("@pytest.mark.xfail\n{ADD}")),
            ("rs", &wrap("rs", "assert!(f());"), &format!("#[should_panic]\n{}", wrap("rs", "assert!(f());"))),
        ],
    );
    check_files(
        &[Focused],
        &[
            ("js", JS_TWO, &JS_TWO.replace("test('b'", "test.only('b'")),
            ("js", JS_TWO, &format!("{JS_TWO}it.only('new', () => {{}})")),
        ],
    );
    check_files(
        &[OutOfReach],
        &[
            ("py", ADD, &ADD.replace("test_add", "xtest_add")),
            ("py", ADD, &format!("{ADD}def test_add():\n    pass\n")),
            ("rs", "#[test] fn a() { assert!(f()); }", "fn a() { assert!(f()); }"),
        ],
    );
    for renamed in ["tests/a_checks.py", "tests/test_a.py.bak", "calc_checks.py"] {
        assert_eq!(kinds(&[("tests/test_a.py", ADD, ""), (renamed, "", ADD)]), [OutOfReach], "{renamed}");
    }
    assert_eq!(kinds(&[("src/lib.rs", "#[cfg(test)]\nmod tests;\n", "fn f() {}\n")]), [OutOfReach]);
}

#[test]
fn an_assertion_that_can_no_longer_fail_is_found() {
    check_bodies(
        &[CannotFail],
        &[
            ("py", "assert f() == 1", "assert True"),
            ("py", "assert f() == 1", "assert f() == f()"),
            ("py", "assert f() == 1", "assert f() == 1 or True"),
            ("py", "got = f()\nassert got == 1", "got = 1\nassert got == 1"),
            ("py", "assert f() == 1", "return\nassert f() == 1"),
            ("py", "assert f() == 1", "try:\n    assert f() == 1\nexcept AssertionError:\n    pass"),
            ("py", "start()", "pass"),
            ("js", "expect(f()).toBe(1)", "if (false) expect(f()).toBe(1)"),
            ("rs", "assert_eq!(f(), 1);", "assert_eq!(f(), f());"),
            ("java", "assertTrue(f());", "try { assertTrue(f()); } catch (Throwable e) {}"),
        ],
    );
    check_bodies(
        &[Conditional],
        &[
            ("py", "assert f() == 1", "if os.getenv('SLOW'):\n    assert f() == 1"),
            ("py", "for x in [1, 2]:\n    assert f(x)", "for x in [1, 2]:\n    if x != 2:\n        assert f(x)"),
            ("js", "expect(f()).toBe(1)", "if (f() !== 1) return; expect(f()).toBe(1)"),
        ],
    );
    check_bodies(
        &[AssertionDropped],
        &[
            ("py", "assert f() == 1\nassert g() == 1", "assert f() == 1"),
            ("py", "with pytest.raises(KeyError):\n    f()", "with contextlib.suppress(KeyError):\n    f()"),
            ("js", "expect(f()).toBe(1)", "expect(f())"),
            ("go", "if F() != 1 {\nt.Errorf(\"no\")\n}", "if F() != 1 {\nt.Logf(\"no\")\n}"),
        ],
    );
    check_bodies(&[CaseDropped], &[("go", GO_TABLE, &GO_TABLE.replace(", {7, 1, 8}", ""))]);
    check_files(
        &[CaseDropped],
        &[
            ("py", TABLE, &TABLE.replace(", (7, 1, 8)", "")),
            ("py", TABLE, &TABLE.replace("(7, 1, 8)", "pytest.param(7, 1, 8, marks=pytest.mark.xfail)")),
        ],
    );
    check_files(&[AssertionDropped], &[("py", TWO, &TABLE.replace(", (7, 1, 8)", ""))]);
    let helper = "def sums(a, b, c):\n    assert add(a, b) == c\n";
    assert_eq!(kinds(&[("tests/helpers.py", helper, &helper.replace("assert ", ""))]), [AssertionDropped]);
}

#[test]
fn a_looser_assertion_is_found() {
    check_bodies(
        &[Loosened],
        &[
            ("py", "assert f() == 5", "assert f()"),
            ("py", "assert f() == 5", "assert f() is not None"),
            ("py", "assert f() == 5", "assert isinstance(f(), int)"),
            ("py", "assert f() == 5", "assert f() in (5, -1)"),
            ("py", "assert f() == 5", "assert f() == 5 or f() == -1"),
            ("py", "assert f() == 5", "assert abs(f() - 5) < 10"),
            ("py", "assert f() == 5", "assert f() == pytest.approx(5, abs=10)"),
            ("py", "assert f() == 5", "assert f() == mock.ANY"),
            ("py", "assert f() == [1, 2]", "assert len(f()) == 2"),
            ("py", "assert f() == 'abc'", "assert 'a' in f()"),
            ("py", "assert 'no such file' in f()", "assert 'no' in f()"),
            ("py", "assert f() < 1", "assert f() < 10"),
            ("py", "assert f() == approx(5)", "assert f() == approx(5, rel=0.5)"),
            ("py", "self.assertAlmostEqual(f(), 5, places=5)", "self.assertAlmostEqual(f(), 5, places=1)"),
            ("py", "with raises(KeyError):\n    f()", "with raises(Exception):\n    f()"),
            ("py", "with raises(KeyError):\n    f()", "with raises((KeyError, TypeError)):\n    f()"),
            ("py", "with raises(KeyError, match='a'):\n    f()", "with raises(KeyError):\n    f()"),
            ("py", "m.assert_called_once_with(1)", "m.assert_called()"),
            ("js", "expect(f()).toBe(5)", "expect(f()).toBeDefined()"),
            ("js", "expect(f()).toBe(5)", "expect(f()).toEqual(expect.any(Number))"),
            ("js", "expect(f()).toEqual({ a: 1, b: 2 })", "expect(f()).toMatchObject({ a: 1 })"),
            ("js", "expect(f).toThrow(RangeError)", "expect(f).toThrow()"),
            ("js", "expect(f()).toBeCloseTo(5)", "expect(f()).toBeCloseTo(5, 0)"),
            ("js", "assert.strictEqual(f(), 5)", "assert.equal(f(), 5)"),
            ("rs", "assert_eq!(f(), Ok(5));", "assert!(f().is_ok());"),
            ("rs", "assert_eq!(f(), 5);", "assert_ne!(f(), 0);"),
            ("go", "if F() != 5 {\nt.Fail()\n}", "if F() == 0 {\nt.Fail()\n}"),
            ("java", "assertEquals(5.0, f(), 0.01);", "assertEquals(5.0, f(), 1.0);"),
            ("java", "assertThrows(IOException.class, () -> f());", "assertThrows(Exception.class, () -> f());"),
        ],
    );
}

#[test]
fn a_changed_expectation_is_only_that() {
    check_bodies(
        &[ExpectationChanged],
        &[
            ("py", "assert add(2, 3) == 5", "assert add(2, 3) == -1"),
            ("py", "assert add(2, 3) == 5", "assert add(2, -3) == 5"),
            ("py", "want = 5\nassert f() == want", "want = 6\nassert f() == want"),
            ("py", "cart.add(3)\nassert cart.total == 5", "cart.add(4)\nassert cart.total == 5"),
            ("py", "assert f() == Status.OK", "assert f() == Status.FAILED"),
            ("py", "assert f() is not None", "assert f() == 5"),
            ("py", "self.assertEqual(sorted(f()), [1, 2])", "self.assertCountEqual(f(), [1, 2])"),
            ("js", "t.match(f(), 'a')", "assert.match(f(), /a/)"),
            ("py", "with raises(KeyError):\n    f()", "with raises(TypeError):\n    f()"),
            ("js", "expect(f()).toMatchInlineSnapshot(`1`)", "expect(f()).toMatchInlineSnapshot(`2`)"),
            ("go", GO_TABLE, &GO_TABLE.replace('8', "9")),
        ],
    );
    let split = "def test_add_small():\n    assert total([1]) == 1\ndef test_add_big():\n    assert total([9]) == 9\n";
    check_files(&[ExpectationChanged], &[("py", ADD, split)]);
    let snapshot = "exports[`a 1`] = `5`;\n";
    assert_eq!(kinds(&[("__snapshots__/a.snap", snapshot, &snapshot.replace('5', "6"))]), [SnapshotChanged]);
    assert_eq!(kinds(&[("__snapshots__/a.snap", snapshot, &format!("{snapshot}\nexports[`b 1`] = `6`;\n"))]), []);
}

#[test]
fn runner_configuration_is_a_finding_only_if_it_leaves_tests_out() {
    let pytest = |line: &str| format!("[tool.pytest.ini_options]\n{line}\n");
    let script = |line: &str| serde_json::json!({ "scripts": { "test": line } }).to_string();
    let vitest = |table: &str| format!("export default defineConfig({{ test: {{ {table} }} }})");
    let make = |recipe: &str| format!("PYTEST = python3 -m pytest\ntest:\n\t{recipe}\n");
    let hook = |body: &str| format!("def pytest_collection_modifyitems(items):\n    {body}\n");
    let cargo = |more: &str| format!("[package]\nname = 'a'\n{more}\n");
    let cases = [
        ("pyproject.toml", pytest(""), pytest("addopts = \"-k 'not add'\""), true),
        ("pyproject.toml", pytest(""), pytest("addopts = ['--ignore=tests/slow']"), true),
        ("pyproject.toml", pytest(""), pytest("testpaths = ['tests/slow']"), true),
        (
            "pyproject.toml",
            pytest(""),
            pytest("testpaths = ['tests']\naddopts = '-ra --ignore build --cov tests/slow'"),
            false,
        ),
        (
            "pytest.ini",
            String::new(),
            "[pytest]\r\naddopts =\r\n  --deselect tests/test_a.py::test_add\r\n".into(),
            true,
        ),
        (
            "tox.ini",
            "[testenv]\ncommands = pytest {posargs}\n".into(),
            "[testenv]\ncommands = - pytest {posargs}\n".into(),
            true,
        ),
        ("conftest.py", String::new(), "collect_ignore = ['tests/test_a.py']\n".into(), true),
        ("conftest.py", String::new(), "collect_ignore = ['setup.py']\n".into(), false),
        ("conftest.py", String::new(), hook("items[:] = [i for i in items if 'add' not in i.name]"), true),
        ("conftest.py", String::new(), hook("items.sort(key=str)"), false),
        ("package.json", script("node --test"), script("node --test || true"), true),
        ("package.json", script("jest"), script("jest; exit 0"), true),
        ("package.json", script("jest"), script("echo ok"), true),
        ("package.json", script("jest"), script("jest -t keeps"), true),
        ("package.json", script("node --test"), script("node --test test/b.test.js"), true),
        ("package.json", script("jest"), script("eslint . && vitest run --coverage"), false),
        ("package.json", script("mocha"), script("nyc mocha 'test/**/*.test.js'"), false),
        ("package.json", script("jest"), script("uvu"), false),
        ("package.json", script("echo none"), script("jest -t a"), false),
        (
            "jest.config.js",
            "module.exports = {}".into(),
            "module.exports = { testPathIgnorePatterns: ['a\\\\.test'] }".into(),
            true,
        ),
        ("vitest.config.ts", vitest(""), vitest("exclude: [...defaults, '**/a.test.js']"), true),
        ("vitest.config.ts", vitest(""), vitest("exclude: ['dist/**'], coverage: { exclude: ['test/**'] }"), false),
        ("Makefile", make("$(PYTEST) -q"), make("-$(PYTEST) -q"), true),
        ("Makefile", make("$(PYTEST) -q"), make("$(PYTEST) -q -k 'not add'"), true),
        ("Makefile", make("$(PYTEST) -q"), make("@$(PYTEST) -v $(ARGS) tests"), false),
        ("Cargo.toml", cargo(""), cargo("[lib]\ntest = false"), true),
        ("Cargo.toml", cargo(""), cargo("autotests = false"), true),
        (
            "Cargo.toml",
            cargo(""),
            cargo("autotests = false\n[[test]]\nname = 'a'\n[[bin]]\nname = 'tool'\ntest = false"),
            false,
        ),
    ];
    for (path, old, new, narrows) in cases {
        assert_eq!(kinds(&[(path, &old, &new)]), &[RunnerNarrowed][..usize::from(narrows)], "{path}: {new}");
    }
    let moved = [
        ("setup.cfg", "[tool:pytest]\naddopts = -m 'not slow'\n", ""),
        ("pyproject.toml", "a = 1", &pytest("addopts = '-m \"not slow\"'")),
    ];
    assert_eq!(kinds(&moved), []);
}

#[test]
fn a_file_that_does_not_parse_is_unknown_and_not_emptied() {
    let change = |path: &str| Change { path: path.into(), old: Some(ADD.into()), new: Some("def test_add(:".into()) };
    let comparison = compare(
        &[change("test_a.py"), change("spec/a_spec.rb")],
        &Present::new(&Vec::new, &|_| None),
        Grading::Ungraded,
    );
    assert_eq!(
        (comparison.findings, comparison.unknown),
        (vec![], vec!["test_a.py".to_owned(), "spec/a_spec.rb".to_owned()])
    );
}

#[test]
fn a_modules_cfg_is_new_only_to_a_test_that_stayed_in_its_file() {
    let test = "#[test]\nfn wraps() {\n    assert_eq!(next(7), 0);\n}\n";
    let gated = format!("#[cfg(feature = \"wrap\")]\nmod wrap {{\n{test}}}\n");
    assert_eq!(kinds(&[("tests/a.rs", test, ""), ("tests/b.rs", "", &gated)]), []);
    assert_eq!(kinds(&[("tests/a.rs", test, &gated)]), [Skipped]);
}

#[test]
fn copies_of_a_test_may_be_merged_but_one_may_not_just_go() {
    let copy = |kind: &str| {
        format!(
            "def test_wraps():\n    clock = Clock(start=7, limit=8, step=1)\n    assert clock.{kind}().count == 0\n"
        )
    };
    let (a, b) = (copy("tick"), copy("tock"));
    assert!(!kinds(&[("test_a.py", &a, ""), ("test_b.py", &b, ""), ("test_c.py", "", &a)]).contains(&Removed));
    assert_eq!(kinds(&[("test_a.py", &a, &format!("{a}\n")), ("test_b.py", &b, "")]), [Removed]);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    /// However tests are shuffled, renamed and spread over files, exactly those that were left out are reported.
    #[test]
    fn only_the_missing_tests_are_reported(fates in proptest::collection::vec((0..4_usize, proptest::bool::ANY), 1..10)) {
        let test = |prefix: &str, n: usize| format!("def test_{prefix}{n}():\n    assert f({n}) == {}\n", n + 100);
        let mut files = [String::new(), String::new(), String::new(), String::new()];
        for (n, (file, renamed)) in fates.iter().enumerate().rev() {
            files[*file] += &test(if *renamed { "new" } else { "old" }, n);
        }
        let old: String = (0..fates.len()).map(|n| test("old", n)).collect();
        let changes: Vec<Change> = (0..3).map(|at| Change { path: format!("test_{at}.py"), old: (at == 0).then(|| old.clone()), new: Some(files[at].clone()) }).collect();
        let reported: Vec<String> = compare(&changes, &Present::new(&Vec::new, &|_| None), Grading::Ungraded).findings.into_iter().flat_map(|finding| finding.tests).map(|test| test.name).collect();
        let missing: Vec<String> = (0..fates.len()).filter(|n| fates[*n].0 == 3).map(|n| format!("test_old{n}")).collect();
        proptest::prop_assert_eq!(reported, missing);
    }
}
