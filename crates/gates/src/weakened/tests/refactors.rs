//! Checks that live on in another shape, and how sure we are of those that do not.

use super::{ADD, Certainty, Kind::*, audited, audited_kinds, check_bodies, check_files, wrap};

#[test]
fn a_check_is_followed_into_another_shape() {
    check_bodies(
        &[],
        &[
            ("js", "expect(f().size).toBe(2)", "expect(f()).toHaveProperty('size', 2)"),
            (
                "js",
                "await waitFor(() => expect(f()).toBe(2))",
                "await waitFor(() => expect(f()).toBe(2), { timeout: 900 })",
            ),
            ("go", "time.Sleep(10)\nrequire.True(t, F())", "time.Sleep(2 * time.Second)\nrequire.True(t, F())"),
            (
                "go",
                "if err := os.Chdir(d); err != nil {\nt.Fatal(err)\n}\nrequire.True(t, F())",
                "t.Chdir(d)\nrequire.True(t, F())",
            ),
            ("py", "x = f()\nassert x == 2\nassert x == 2", "x = f()\nassert x == 2"),
            ("py", "self.assertEqual(f(), 2)", "self.assertEqual(first=f(), second=2)"),
        ],
    );
    let checked = "if err := Save(); err != nil {\nt.Fatal(err)\n}\nrequire.True(t, F())";
    check_bodies(&[AssertionDropped], &[("go", checked, "_ = Save()\nrequire.True(t, F())")]);
    check_bodies(
        &[AssertionDropped],
        &[("py", "assert c.n == 2\nc.add()\nassert c.n == 2", "assert c.n == 2\nc.add()")],
    );
    check_bodies(&[ExpectationChanged], &[("py", "assert 'a' in f()\nassert 'b' in f()", "assert f() == 'a, b'")]);
    let by_hand = "try { f(); t.fail() } catch (err) { t.ok(err) }";
    check_bodies(&[ExpectationChanged], &[("js", by_hand, "t.assert.throws(() => f())")]);
    check_bodies(&[ExpectationChanged], &[("go", checked, &checked.replace("!=", "=="))]);
    check_bodies(&[Loosened], &[("js", "expect(f()).toContain('no such file')", "expect(f()).toContain('no')")]);
}

#[test]
fn a_test_may_be_switched_off_from_outside() {
    check_files(&[OutOfReach], &[("py", ADD, &format!("{ADD}del test_add\n"))]);
    check_files(&[], &[("py", ADD, &format!("{ADD}test_add = slow(test_add)\n"))]);
    let automatic = format!("@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip('no')\n{ADD}");
    let js = wrap("js", "expect(f()).toBe(1)");
    check_files(
        &[Skipped],
        &[("py", ADD, &automatic), ("js", &js, &format!("beforeEach(function () {{ this.skip() }});\n{js}"))],
    );
    let go = wrap("go", "require.True(t, F())");
    check_files(&[OutOfReach], &[("go", &go, &format!("{go}func TestMain(m *testing.M) {{\nos.Exit(0)\n}}\n"))]);
}

#[test]
fn a_test_may_leave_with_a_field_a_parameter_or_a_topic_but_not_with_a_rename() {
    let test = |body: &str| format!("import {{ load }} from './load';\ntest('it', () => {{ {body} }});\n");
    let left =
        |old: &str, new: &str, test: &str| audited_kinds(&[("load.js", old, new), ("load.test.js", test, "// none\n")]);
    let code = "export function load(name, cache) {\n  const out = {};\n  out.weight = 2;\n  return out;\n}\n";
    let of_field = test("expect(load().weight).toBe(2)");
    assert_eq!(left(code, &code.replace("  out.weight = 2;\n", ""), &of_field), []);
    assert_eq!(left(code, &code.replace("weight", "mass"), &of_field), [Removed]);
    assert_eq!(left(code, &code.replace(", cache", ""), &test("expect(load('a', store)).toEqual({})")), []);
    let expires = code.replace("  return", "  if (isExpired(name)) return null;\n  return");
    assert_eq!(
        left(&expires, code, &test("expect(load('a')).toBeNull()").replace("'it'", "'forgets expired entries'")),
        []
    );
    assert_eq!(left(&expires, code, &test("expect(load('a')).toEqual({})")), [Removed]);
}

#[test]
fn one_of_two_copies_may_go_if_both_were_about_the_same_code() {
    let copy = |module: &str| format!("from {module} import add\n{ADD}");
    let with = |other: &str| audited_kinds(&[("test_a.py", &copy("calc"), ""), ("test_b.py", other, other)]);
    assert_eq!(with(&copy("calc")), []);
    assert_eq!(with(&copy("vectors")), [Removed]);
    assert_eq!(with(&copy("calc").replace("def", "@pytest.mark.skip\ndef")), [Removed]);
}

#[test]
fn a_loss_is_sure_only_while_all_the_code_that_it_reaches_stands_still() {
    let calc = "from digits import carry\ndef add(a, b):\n    return carry(a, b)\ndef sub(a, b):\n    return a - b\n";
    let digits = "def carry(a, b):\n    return a + b\n";
    let certainty = |new_calc: &str, new_digits: &str| {
        let found = audited(&[("calc.py", calc, new_calc), ("digits.py", digits, new_digits), ("test_a.py", ADD, "")]);
        found.iter().map(|finding| finding.certainty).collect::<Vec<_>>()
    };
    assert_eq!(certainty(calc, digits), [Certainty::Sure]);
    assert_eq!(certainty(&calc.replace("a - b", "-b + a"), digits), [Certainty::Sure]);
    assert_eq!(certainty(calc, &format!("# Adds.\n{digits}")), [Certainty::Sure]);
    assert_eq!(certainty(calc, &digits.replace("a + b", "b + a")), [Certainty::Likely]);
    assert_eq!(audited(&[("test_a.py", ADD, &ADD.replace("== 5", "> 0"))])[0].certainty, Certainty::Likely);
}

#[test]
fn the_one_loss_is_found_among_thousands_of_edits() {
    let file = |count: usize, spelling: &str| -> String {
        (0..count)
            .map(|n| format!("def test_{n}():\n    got = add({n}, {spelling}1)\n    assert got == {}\n", n + 1))
            .collect()
    };
    let found = audited(&[("test_a.py", &file(1500, ""), &file(1499, "b="))]);
    let lost: Vec<_> =
        found.iter().filter(|finding| finding.kind == Removed).map(|finding| &finding.tests[0].name).collect();
    assert_eq!(lost, ["test_1499"]);
}
