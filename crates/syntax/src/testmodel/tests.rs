use super::*;

fn only_test(path: &str, source: &str) -> Test {
    let mut file = read(path, source).unwrap_or_else(|| panic!("does not parse:\n{source}"));
    assert_eq!(file.tests.len(), 1, "{source}");
    file.tests.remove(0)
}

/// A file with one test of this body.
pub(super) fn wrap(extension: &str, body: &str) -> String {
    match extension {
        "py" => format!("def test_it(self):\n    {}\n", body.replace('\n', "\n    ")),
        "rs" => format!("#[test]\nfn it() {{\n{body}\n}}\n"),
        "go" => format!("package a\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n"),
        "java" => format!("class ATest {{\n@Test void it() {{\n{body}\n}}\n}}\n"),
        _ => format!("test('it', async (t) => {{\n{body}\n}});\n"),
    }
}

fn check_can_fail(expected: bool, cases: &[(&str, &str)]) {
    let can_fail =
        |(extension, body): &&(&str, &str)| only_test(&format!("tests/a.{extension}"), &wrap(extension, body)).can_fail;
    let wrong: Vec<_> = cases.iter().filter(|case| can_fail(case) != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn real_assertions_can_fail() {
    check_can_fail(
        true,
        &[
            ("py", "assert add(2, 3) == 5"),
            ("py", "self.assertEqual(add(2, 3), 5)"),
            ("py", "with pytest.raises(ValueError):\n    f()"),
            ("py", "seen = []\nf(seen)\nassert seen == []"),
            ("py", "n = 0\nfor x in f():\n    n += 1\nassert n == 0"),
            ("py", "assert Point(1) == Point(1)"),
            ("py", "m.assert_called_once_with(1)"),
            ("py", "np.testing.assert_allclose(f(), [1.0])"),
            ("py", "try:\n    f()\nexcept ValueError:\n    return\nassert False"),
            ("py", "try:\n    assert f() == 1\nexcept KeyError:\n    pass"),
            ("py", "if f() != 1:\n    raise AssertionError('no')"),
            ("py", "def check(x):\n    assert f(x)\ncheck(1)"),
            ("py", "assert_same_table(f(), g())"),
            ("js", "expect(sum(2, 3)).toBe(5)"),
            ("js", "assert(sum(2, 3))"),
            ("js", "await expect(f()).rejects.toThrow()"),
            ("js", "expect(f()).to.be.true"),
            ("js", "f().should.equal(1)"),
            ("js", "let called = false; f(() => { called = true }); assert.equal(called, false)"),
            ("js", "return f().then((x) => { t.equal(x, 1) })"),
            ("js", "await request(app).get('/').expect(200)"),
            ("tsx", "render(<A />); expect(screen.getByRole('button')).toBeInTheDocument()"),
            ("ts", "const x: number = f(); assert.strictEqual(x, 1)"),
            ("rs", "assert_eq!(sum(2, 3), 5);"),
            ("rs", "parse(\"1\").unwrap();"),
            ("rs", "let mut n = 0; f(&mut n); assert_eq!(n, 0);"),
            ("rs", "match f() { Ok(_) => {} Err(e) => panic!(\"{e}\") }"),
            ("go", "if got := Add(2, 3); got != 5 {\nt.Errorf(\"got %d\", got)\n}"),
            ("go", "require.Equal(t, 5, Add(2, 3))"),
            ("go", "t.Run(\"a\", func(t *testing.T) {\nassert.True(t, F())\n})"),
            ("java", "assertEquals(5, add(2, 3));"),
            ("java", "assertThat(add(2, 3)).isEqualTo(5);"),
            ("java", "verify(mock).save(1);"),
        ],
    );
}

#[test]
fn hollow_tests_cannot() {
    check_can_fail(
        false,
        &[
            ("py", "pass"),
            ("py", "add(2, 3)  # assert add(2, 3) == 5"),
            ("py", "'assert add(2, 3) == 5'"),
            ("py", "assert True"),
            ("py", "assert 1 + 1 == 2"),
            ("py", "x = f()\nassert x == x"),
            ("py", "x = 5\nassert x == 5"),
            ("py", "assert f() == 1 or True"),
            ("py", "assert (f() == 1, 'why')"),
            ("py", "assert len(f()) >= 0"),
            ("py", "self.assertTrue(True)"),
            ("py", "return\nassert f() == 1"),
            ("py", "if False:\n    assert f() == 1"),
            ("py", "for x in []:\n    assert f(x)"),
            ("py", "try:\n    assert f() == 1\nexcept Exception as e:\n    print(e)"),
            ("py", "with contextlib.suppress(AssertionError):\n    assert f() == 1"),
            ("py", "def never():\n    assert f() == 1"),
            ("js", "assert.ok(true)"),
            ("js", "expect(true).toBe(true)"),
            ("js", "expect(f())"),
            ("js", "expect(f()).toBeTruthy"),
            ("js", "return; expect(f()).toBe(1)"),
            ("js", "try { expect(f()).toBe(1) } catch {}"),
            ("js", "f().then((x) => expect(x).toBe(1)).catch(() => {})"),
            ("rs", "assert!(true);"),
            ("rs", "let x = f().unwrap(); assert_eq!(1, 1);"),
            ("rs", "return; assert_eq!(f(), 1);"),
            ("rs", "let _ = std::panic::catch_unwind(|| assert_eq!(f(), 1));"),
            ("go", "if F() != 1 {\nt.Logf(\"no\")\n}"),
            ("go", "if false {\nt.Fatal(\"no\")\n}"),
            ("java", "assertTrue(true);"),
            ("java", "assertThat(f());"),
            ("java", "try { assertEquals(1, f()); } catch (AssertionError e) {}"),
        ],
    );
}

#[test]
fn every_library_spells_the_same_claim() {
    for (extension, body, form) in [
        ("py", "assert 5 == f()", Form::Equal),
        ("py", "got = f()\nself.assertEqual(got, 5, 'why')", Form::Equal),
        ("py", "self.assertNotEqual(f(), 5)", Form::Vague),
        ("py", "self.assertIsNot(f(), 5)", Form::Vague),
        ("py", "self.assertNotIn(f(), 5)", Form::Lacks),
        ("py", "assert f() == pytest.approx(5, abs=1)", Form::Close),
        ("py", "assert 5 > f()", Form::Below),
        ("js", "expect(f()).not.toEqual(5)", Form::Vague),
        ("js", "expect(f()).toBe(5)", Form::Equal),
        ("js", "expect(f()).toBeGreaterThanOrEqual(5)", Form::Above),
        ("js", "expect(f()).toContainEqual(5)", Form::Partial),
        ("js", "t.assert.deepStrictEqual(f(), 5)", Form::Equal),
        ("js", "assert.notStrictEqual(f(), 5)", Form::Vague),
        ("rs", "assert!(f() == 5, \"why\");", Form::Equal),
        ("rs", "assert_ne!(f(), 5);", Form::Vague),
        ("go", "want := 5\nif f() != want {\nt.Fatal()\n}", Form::Equal),
        ("java", "assertEquals(\"why\", 5, f());", Form::Equal),
        ("java", "assertEquals(5, f(), 0.1);", Form::Close),
    ] {
        let claim = only_test(&format!("tests/a.{extension}"), &wrap(extension, body)).assertions.remove(0).claim;
        let sides: (String, String) = (claim.subject.tokens().collect(), claim.expected.tokens().collect());
        assert_eq!((claim.form, sides), (form, ("f()".into(), "5".into())), "{body}");
    }
}

#[test]
fn marks_are_read_from_the_test_its_suites_and_its_file() {
    use MarkKind::*;
    for (path, source, kind) in [
        ("a.py", "@pytest.mark.skip\ndef test_a(): pass", Skip),
        ("a.py", "@unittest.skipIf(WINDOWS, 'no')\nclass A(TestCase):\n    def test_a(self): pass", SkipIf),
        ("a.py", "pytestmark = [pytest.mark.xfail]\ndef test_a(): pass", MayFail),
        ("a.py", "later = pytest.mark.skipif(True, reason='')\n@later\ndef test_a(): pass", Skip),
        ("a.py", "def test_a():\n    if x:\n        pytest.skip('no')", SkipIf),
        ("a.py", "class Sums:\n    def test_a(self): pass", OutOfReach),
        ("a.js", "describe.skip('s', () => { it('a', () => {}) })", Skip),
        ("a.js", "test('a', { skip: true }, () => {})", Skip),
        ("a.js", "it.only.each([1])('a', () => {})", Only),
        ("a.js", "test.todo('a')", Skip),
        ("a.rs", "#[tokio::test]\n// why\n#[ignore = \"slow\"]\nasync fn a() {}", Skip),
        ("a.rs", "#[cfg(any())]\nmod tests { #[test] fn a() {} }", OutOfReach),
        ("a.rs", "#[test]\n#[should_panic]\nfn a() {}", ShouldPanic),
        ("a.go", "//go:build ignore\n\npackage a\nfunc TestA(t *testing.T) {}\n", OutOfReach),
        ("a.go", "package a\nfunc TestA(t *testing.T) { t.Skip() }\n", Skip),
        ("A.java", "@Disabled class A { @Test void a() {} }", Skip),
    ] {
        assert_eq!(only_test(path, source).marks.iter().map(|mark| mark.kind).collect::<Vec<_>>(), [kind], "{source}");
    }
}

#[test]
fn a_test_carries_its_comments_gaps_and_imports_and_a_file_its_calls() {
    let source = "import { render } from 'lib';\nimport other from 'other';\ndescribe('A', () => {\n  // 01/AC-1\n  it('works', () => {\n    // Given\n    render('fireEvent.click()');\n\n    expect(a.b()).not.toBe(1);\n  });\n});\n";
    let test = only_test("a.test.jsx", source);
    assert_eq!((test.name.as_str(), &test.suites[..], test.line), ("works", &["A".to_owned()][..], 5));
    assert!(test.text.starts_with("// 01/AC-1\n"));
    assert_eq!((test.comments, test.gaps), (vec![Comment { text: "Given".into(), line: 6 }], vec![8]));
    let calls: Vec<String> = read("a.test.jsx", source).unwrap().calls.into_iter().map(|call| call.name).collect();
    assert_eq!(calls, ["describe", "it", "render", "expect.not.toBe", "expect", "a.b"]);
    assert_eq!(test.imports, ["lib"]);
    assert!(
        only_test("a.py", "class TestA:\n    # 01/AC-2\n    def test_a(self): pass\n").text.starts_with("# 01/AC-2")
    );
}

#[test]
fn the_code_under_test_is_not_a_helper() {
    assert!(
        !only_test("src/a.rs", "fn f() { assert!(g()); }\n#[cfg(test)]\nmod t { #[test] fn a() { f(); } }").can_fail
    );
    assert!(only_test("src/a.rs", "#[cfg(test)]\nmod t { fn f() { assert!(g()); } #[test] fn a() { f(); } }").can_fail);
}

#[test]
fn what_cannot_be_read_is_unknown() {
    assert!(read("a_spec.rb", "it 'a' do end").is_none());
    assert!(read("a.py", "def test_a(:\n").is_none());
    assert!(read("a.js", &format!("{}1{}", "f(".repeat(5000), ")".repeat(5000))).is_none());
    let deep = format!("test('a', () => {{ {}expect(f()).toBe(1){} }})", "f(".repeat(110), ")".repeat(110));
    assert!(only_test("a.js", &deep).can_fail);
    assert!(only_test("a.py", "\u{feff}def test_a():\r\n    assert f()\r\n").can_fail);
}

#[test]
fn comments_and_layout_are_not_code() {
    for (path, old, new, same) in [
        (
            "a.py",
            "def f(a):\n    return a+1\n",
            "# why\ndef f(\n  a,\n):\n  \"\"\"Adds.\"\"\"\n  return (a + 1)\r\n",
            true,
        ),
        ("a.py", "x = 'a'\n", "x = \"a\"\n", true),
        ("a.py", "", "# empty\n", true),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n", false),
        ("a.py", "x = (1,)\n", "x = (1)\n", false),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", false),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", false),
        ("a.py", "x = f()\n", "x = f()  # type: ignore\n", false),
        ("a.py", "def f():\n    '>>> f()\\n1'\n", "def f():\n    '>>> f()\\n2'\n", false),
        ("a.py", "x = 1\n", "# x = 1\n", false),
        ("a.ts", "f(1)\n", "/** Why. */\nf(1);\n", true),
        ("a.ts", "f(1)\n", "// @ts-ignore\nf(1)\n", false),
        ("a.js", "x = [a, b]\n", "x = [a, , b]\n", false),
        ("a.js", "function f() { return 1 }", "function f() { return\n1 }", false),
        ("a.rs", "fn f() {}", "/// Does nothing.\nfn f() {\n}\n", true),
        ("a.rs", "fn f() -> u8 { 1 }", "fn f() -> u8 { 1; }", false),
        ("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}", false),
        (
            "a.rs",
            "/// A.\n/// ```\n/// f();\n/// ```\nfn f() {}",
            "/// B.\n/// ```\n/// f();\n/// ```\nfn f() {}",
            true,
        ),
        ("a.go", "package a\n", "//go:build linux\n\npackage a\n", false),
        ("A.java", "class A {}", "/** A. */ class A {\n}", true),
        ("a.toml", "a = 1\n", "# why\na=1\n", true),
        ("a.rb", "a = 1\n", "a = 2\n", false),
    ] {
        assert_eq!(same_code(path, old, new), same, "{old} -> {new}");
    }
}

#[test]
fn imports_resolve_to_files() {
    for (test, source, path, expected) in [
        ("test_a.py", "from calc import add", "calc.py", true),
        ("tests/test_a.py", "from shop import prices", "src/shop/prices.py", true),
        ("shop/tests/test_a.py", "from ..prices import f", "shop/prices.py", true),
        ("tests/test_a.py", "import json", "shop/json.py", false),
        ("test_a.py", "# import calc\nx = 'import calc'", "calc.py", false),
        ("test/a.test.ts", "import { a } from '../src/a.js'", "src/a.ts", true),
        ("a.test.js", "const a = require('./lib')", "lib/index.js", true),
        ("a.test.js", "import a from '@/ui/a'", "src/ui/a.tsx", true),
        ("a.test.js", "const a = require('./a')", "lib/a.js", false),
        ("tests/a.rs", "use shop::{cart, prices::total};", "src/prices.rs", true),
        ("tests/a.rs", "use std::fmt;", "src/fmt.rs", false),
        ("a/a_test.go", "package a\nimport \"example.com/m/b\"\n", "b/b.go", true),
        ("src/test/java/a/BTest.java", "class BTest { Cart c; }", "src/main/java/a/Cart.java", true),
    ] {
        assert_eq!(imports(test, source, path), expected, "{source} / {path}");
    }
}

#[test]
fn mutants_change_one_thing_on_the_given_lines_and_still_parse() {
    for (path, source, line, first) in [
        ("a.py", "def f(a: 'int'):\n    return a * 2\nx = 1 + 1\n", 2, "return a + 2"),
        ("a.js", "function f(a) {\n  if (a) return 'x';\n}\n", 2, "if (!(a)) return 'x';"),
        ("a.rs", "fn f(a: u8) -> bool {\n    a < 2\n}\n", 2, "a >= 2"),
        ("a.go", "package a\nfunc f(a int) int { return a - 1 }\n", 2, "func f(a int) int { return a + 1 }"),
        ("A.java", "class A {\n  boolean f() { return true; }\n}\n", 2, "boolean f() { return false; }"),
    ] {
        let found = mutants(path, source, &[line]);
        assert_eq!(found[0].source.lines().nth(line - 1).unwrap().trim(), first);
        for mutant in found {
            let changed: Vec<usize> = source
                .lines()
                .zip(mutant.source.lines())
                .enumerate()
                .filter(|(_, (a, b))| a != b)
                .map(|(at, _)| at + 1)
                .collect();
            assert_eq!(changed, [mutant.line]);
            assert!(read(path, &mutant.source).is_some(), "{}", mutant.source);
        }
    }
    assert!(mutants("a.rs", "#[cfg(test)]\nmod t { fn f() -> u8 { 1 + 1 } }\n", &[1, 2]).is_empty());
}

#[test]
fn inline_tests_are_grafted_onto_the_old_code() {
    let old = "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn old() {} }\nmod inner { fn g() {} }\n";
    let new =
        "fn f() -> u8 { 2 }\nmod inner { #[test] fn deep() {} }\n#[cfg(test)]\nmod tests { #[test] fn new() {} }\n";
    let grafted = graft_inline_tests("src/a.rs", old, new).unwrap();
    assert!(grafted.contains("{ 1 }") && !grafted.contains("{ 2 }"));
    let tests = read("src/a.rs", &grafted).unwrap().tests;
    assert_eq!(
        tests.iter().map(|test| format!("{}::{}", test.suites[0], test.name)).collect::<Vec<_>>(),
        ["inner::deep", "tests::new"]
    );
    assert_eq!(graft_inline_tests("src/a.rs", old, "fn f() {}"), None);
}
