//! Two versions of a file, read for comparing. Most tests of a changed file are as they were, and need no walk.

use super::reader::{Outline, parse};
use super::syntax::Node;
use super::{Code, TestFile};
use foldhash::{HashMap, HashSet};

/// The old and new model, without calls. A test that cannot differ between them has only its name, suites and body.
pub fn read_versions(path: &str, old: &str, new: &str) -> Option<(TestFile, TestFile)> {
    let trees = (parse(path, old)?, parse(path, new)?);
    let (old, new) = (Outline::new(&trees.0, path), Outline::new(&trees.1, path));
    let now = standalone(&new);
    let (was_same, is_same): (HashSet<usize>, HashSet<usize>) =
        standalone(&old).into_iter().filter_map(|(test, at)| Some((at, *now.get(&test)?))).unzip();
    Some((old.read(|at| !was_same.contains(&at)), new.read(|at| !is_same.contains(&at))))
}

/// The tests whose own text decides their whole model, by suites, name and that text, with their positions.
fn standalone<'a>(file: &'a Outline) -> HashMap<(&'a [String], &'a str, &'a str), usize> {
    let nodes: Vec<Node> = file.tests.iter().map(|(test, _)| test.node).collect();
    let mut outermost: Vec<Node> = nodes.clone();
    outermost.dedup_by(|inner, outer| outer.contains(*inner));
    let shared = file.scope.shared_names(&outermost);
    let mut copies: HashMap<&Code, usize> = HashMap::default();
    file.tests.iter().for_each(|(_, body)| *copies.entry(body).or_default() += 1);

    let (mut found, mut outer) = (HashMap::default(), outermost.iter().peekable());
    for (at, (test, body)) in file.tests.iter().enumerate() {
        let is_alone =
            outer.next_if_eq(&&test.node).is_some() && nodes.get(at + 1).is_none_or(|next| !test.node.contains(*next));
        let is_bare =
            test.marks.is_empty() && test.rows.is_empty() && test.assertions.is_empty() && test.fixtures.is_empty();
        let Some(function) = test.function.filter(|function| test.node.contains(*function)) else { continue };
        let mut parts = function.field("body").into_iter().flat_map(Node::descendants);
        // A copy's model shows that its removed twin is not missed.
        if is_alone && is_bare && copies[body] == 1 && !parts.any(|part| part.is_leaf() && shared.contains(part.text()))
        {
            found.insert((&test.suites[..], test.name.as_str(), function.text()), at);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::read_versions;
    use crate::testmodel::{Test, read};

    /// Each line holds the forms that one part of a file may take.
    const FILES: [(&str, &[&[&str]]); 3] = [
        (
            "test_a.py",
            &[
                &["", "LIMIT = 3\n", "LIMIT = 9\n", "pytestmark = pytest.mark.skip\n"],
                &["", "def check(x):\n    assert x == 1\n", "def check(x):\n    pass\n"],
                &["", "@pytest.fixture\ndef cart():\n    return 1\n", "@pytest.fixture\ndef cart():\n    return 2\n"],
                &["def test_a():\n    assert f(1) < LIMIT\n", "def test_a():\n    check(f(1))\n"],
                &[
                    "def test_b(cart):\n    n = 2\n    assert f(cart) == n\n",
                    "def test_b():\n    LIMIT = 1\n    assert f(2)\n",
                ],
                &["class TestC:\n    def test_c(self):\n        self.check(f(3))\n", "def test_c():\n    test_a()\n"],
            ],
        ),
        (
            "a.test.js",
            &[
                &["", "const ROWS = [1, 2];\n", "const ROWS = [1];\n", "beforeEach(() => { reset() });\n"],
                &["", "const body = () => { expect(f()).toBe(1) };\n", "const body = () => {};\n"],
                &["test('a', () => { for (const n of ROWS) expect(f(n)).toBe(1) });\n", "test('a', body);\n"],
                &["test('b', (t) => { t.test('c', () => { t.equal(f(), 2) }) });\n", "test('b', () => { body() });\n"],
                &[
                    "test('d', () => { const n = 4; expect(f()).toBe(n) });\n",
                    "test.skip('d', () => { const n = 4; expect(f()).toBe(n) });\n",
                ],
            ],
        ),
        (
            "src/a.rs",
            &[
                &["", "#[cfg(test)]\nconst N: u8 = 1;\n", "#[cfg(test)]\nconst N: u8 = 2;\n", "const N: u8 = 2;\n"],
                &[
                    "",
                    "#[cfg(test)]\nmacro_rules! same { () => { assert!(f()) } }\n",
                    "#[cfg(test)]\nmacro_rules! same { () => {} }\n",
                ],
                &["#[test]\nfn a() { assert_eq!(f(), N); }\n", "#[test]\nfn a() { same!(); }\n"],
                &["#[test]\nfn b() { assert!(g()); }\n", "#[test]\n#[should_panic]\nfn b() { assert!(g()); }\n"],
            ],
        ),
    ];

    fn meaning(test: &Test) -> String {
        let claims: Vec<_> = test.assertions.iter().map(|found| (&found.claim, &found.defect, &found.guard)).collect();
        let rows: Vec<_> = test.rows.iter().map(|row| &row.code).collect();
        format!("{:?}", (claims, rows, &test.body, &test.setup, &test.skipped, test.can_fail))
    }

    #[test]
    fn only_tests_that_stand_alone_and_unchanged_are_left_unwalked() {
        let file = |n| format!("def test_a():\n    assert f(1)\ndef test_b():\n    assert f({n})\n");
        let (old, new) = read_versions("test_a.py", &file(2), &file(3)).unwrap();
        assert_eq!(
            [old, new].map(|file| file.tests.iter().map(|test| test.can_fail).collect::<Vec<_>>()),
            [[false, true]; 2]
        );
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 600, rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_test_that_is_left_unwalked_means_the_same_in_both_versions(file in 0..FILES.len(), picks: [[u8; 6]; 2]) {
            let (path, parts) = FILES[file];
            let [old, new]: [String; 2] = picks.map(|picks| parts.iter().zip(picks).map(|(forms, n)| forms[usize::from(n) % forms.len()]).collect());
            let quick = read_versions(path, &old, &new).unwrap().0;
            let (was, is) = (read(path, &old).unwrap(), read(path, &new).unwrap());
            for (_, was) in quick.tests.iter().zip(&was.tests).filter(|(quick, _)| quick.text.is_empty()) {
                let is = is.tests.iter().find(|is| is.name == was.name);
                proptest::prop_assert_eq!(Some(meaning(was)), is.map(meaning), "{}\n{}", old, new);
            }
        }
    }
}
