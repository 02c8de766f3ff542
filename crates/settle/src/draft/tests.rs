use super::*;
use proptest::prelude::*;

const PLAIN: &str = "---\ntier: complex\n---\n# Discounts\n\n## Acceptance Criteria\n\n\
    ### AC-1: 10% off 200 is 180\ntests: test_discount, test_zero\n\n\
    ### AC-2: the price list still loads\ncheck: python3 -m shop.prices --all\nkeeps: true\n";

fn criterion(body: &str) -> Criterion {
    read(&format!("# T\n\n### AC-1: holds\n{body}\n"))
        .unwrap_or_else(|problems| panic!("{body}: {problems:?}"))
        .criteria
        .remove(0)
}

#[test]
fn the_plain_draft_reads_whole() {
    let draft = read(PLAIN).unwrap();
    assert_eq!((&*draft.title, draft.tier), ("Discounts", Some(Tier::Complex)));
    assert_eq!(
        serde_json::to_value(draft.criteria).unwrap(),
        serde_json::json!([
            {"id": "AC-1", "text": "10% off 200 is 180", "tests": ["test_discount", "test_zero"]},
            {"id": "AC-2", "text": "the price list still loads",
             "checks": ["python3 -m shop.prices --all"], "keeps": true},
        ])
    );
}

#[test]
fn other_ways_of_typing_it_read_the_same() {
    for (old, new) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("\n", "\n\n"),
        ("---\ntier", "\u{feff}\n---\nTier"),
        ("tier: complex", "tier: \"Complex\" # it moves money"),
        ("---\ntier: complex\n---\n# Discounts", "# Discounts\ntier: complex"),
        ("# Discounts", "Discounts\n========="),
        ("# Discounts", "# 01-02 — Discounts"),
        ("## Acceptance Criteria", "## ACCEPTANCE CRITERIA:"),
        ("## Acceptance Criteria", "## 인수 기준"),
        ("## Acceptance Criteria", "## What must hold"),
        ("## Acceptance Criteria", ""),
        ("### ", "## "),
        ("### ", "##### "),
        ("### AC-", "### ac-"),
        ("### AC-", "### AC"),
        ("### AC-", "### AC 0"),
        ("### AC-", "### AC–"),
        ("AC-1:", "**AC-1:**"),
        ("AC-1:", "AC-1 —"),
        ("AC-1:", "AC-1."),
        (": ", "："),
        (": ", " :\u{a0}"),
        ("tests:", "- Tests:"),
        ("tests:", "- [ ] test:"),
        ("tests:", "**Tests:**"),
        ("tests:", "**tests**:"),
        ("tests:", "테스트:"),
        ("tests:", "    tests:"),
        ("tests:", "> tests:"),
        ("test_discount, test_zero", "`test_discount` and `test_zero`"),
        ("test_discount, test_zero", "[\"test_discount\", 'test_zero']"),
        ("test_discount, test_zero", "test\\_discount; test\\_zero"),
        ("test_discount, test_zero", "test_discount,\ntest_zero"),
        ("test_discount, test_zero", "test_discount\ntests: test_zero"),
        (" test_discount, test_zero", "\n- test_discount\n- `test_zero`"),
        ("test_zero\n", "test_zero <!-- new -->\n"),
        ("test_zero\n", "test_zero\n---\n"),
        ("test_zero\n", "test_zero\n\n---\n\n<!--\n### AC-9: later\n-->\n"),
        ("python3 -m shop.prices --all", "`python3 -m shop.prices --all` exits `0`"),
        ("python3 -m shop.prices --all", "`python3 -m\n  shop.prices --all`"),
        ("shop.prices --all", "shop.prices \\\n  --all"),
        ("-m shop.prices", "-m\nshop.prices"),
        (" python3 -m shop.prices --all", "\n```sh\npython3 -m shop.prices --all\n```"),
        ("keeps: true", "Keeps: Yes."),
    ] {
        assert_eq!(read(&PLAIN.replace(old, new)), read(PLAIN), "{old:?} as {new:?}");
    }
}

#[test]
fn commands_and_names_keep_their_punctuation() {
    for command in
        [r#"python3 -c "import a; assert a.__all__ == 2*3*4""#, r"grep -q 'a\.b\*' <in >out", "test `cat n` = 1"]
    {
        assert_eq!(criterion(&format!("check: {command}")).checks, [command]);
    }
    assert_eq!(criterion("check:\n```\nfalse\ntrue\n```").checks, ["set -e\nfalse\ntrue"]);
    assert_eq!(criterion("check: `make a` and `make b`").checks, ["make a", "make b"]);
    assert_eq!(
        criterion("tests: a.py::t[1,2], \"adds, then rounds\", doesn't wrap").tests,
        ["a.py::t[1,2]", "adds, then rounds", "doesn't wrap"]
    );
    assert_eq!(criterion("tests:\n  tests::adds").tests, ["tests::adds"]);
}

#[test]
fn prose_beside_a_field_is_not_part_of_it() {
    let read = criterion(
        "Given a cart\n  of two\ntests: test_a\nThen it costs 4.\ncheck: make a\n합계는 4원이다\n\n```\n\
         tests: x\n### AC-2: y\n```",
    );
    assert_eq!((read.tests, read.checks), (vec!["test_a".into()], vec!["make a".into()]));
    assert_eq!(read.detail, "Given a cart of two Then it costs 4. 합계는 4원이다 tests: x ### AC-2: y");
}

#[test]
fn what_is_ambiguous_is_named_with_its_line() {
    for (old, new, line, says) in [
        ("complex", "huge", 2, "tier `huge`"),
        ("tier:", "teir:", 2, "did you mean `tier:`"),
        ("AC-2", "AC-1", 11, "already on line 8"),
        ("AC-2", "AC-two", 11, "whole number"),
        ("AC-2", "AC-1.1", 11, "whole number"),
        ("AC-2", "AC-2b", 11, "whole number"),
        ("AC-2: ", "", 11, "no id"),
        ("### AC-2", "\u{1b}[32m### AC-2", 11, "control character"),
        ("### AC-2", "###AC-2", 11, "not a heading"),
        ("### AC-2", "- AC-2", 11, "not a heading"),
        ("### AC-2:", "**AC-2:**", 11, "not a heading"),
        ("\n### AC-2", "AC-2", 10, "not a heading"),
        ("### AC-2", "```\n### AC-2", 11, "never closed"),
        ("### AC-2", "<!--\n### AC-2", 11, "never closed"),
        ("Criteria\n", "Criteria\n- it is fast", 7, "left out"),
        ("Criteria\n", "Criteria\ntests: test_a", 7, "under no criterion"),
        ("10% off 200 is 180", "", 8, "does not say"),
        (" test_discount, test_zero", "", 9, "is empty"),
        ("tests:", "tets:", 9, "did you mean `tests:`"),
        ("tests:", "tests =", 9, "colon"),
        ("check:", "verify:", 12, "`check:`"),
        ("keeps: true", "keeps: maybe", 13, "true or false"),
        ("keeps: true", "keeps: true\nkeeps: false", 14, "twice"),
        ("keeps: true", "\n### T1: x\n- done: AC-3", 15, "AC-3"),
    ] {
        let problems = read(&PLAIN.replace(old, new)).expect_err(new);
        assert!(problems.iter().any(|it| it.line == line && it.message.contains(says)), "{new:?}: {problems:?}");
    }
    assert!(read("# Nothing\n").unwrap_err()[0].message.contains("no acceptance criterion"));
}

#[test]
fn a_cadence_draft_reads_as_it_is() {
    let draft = read(
        "---\nphase: 03-cart\nid: 03-01\ntier: quick-fix\nstatus: PENDING\nprofile: auto\n\
         boundaryEnforcement: block\n---\n\n\
         # 03-01 — Cart totals\n\n## Objective\n\nAdd up\na cart.\n\n## Acceptance Criteria\n\n\
         ### AC-1: totals\nGiven two items\nWhen summed\nThen it is 4\n\n## Tasks\n\n\
         ### T1: sum\n- files: `src/cart.ts`, `src/cart.test.ts` (new)\n- action: write it,\n  with care\n\
         - verify: `npm test` passes\n- done: AC-1\n- class: mechanical\n\n## Boundaries\n\n- DO \
         NOT change\n  `src/tax.ts`\n",
    );
    assert_eq!(
        serde_json::to_value(draft.unwrap()).unwrap(),
        serde_json::json!({
            "title": "Cart totals", "id": "03-01", "tier": "quick-fix", "profile": "light", "enforces_scope": true,
            "objective": "Add up a cart.",
            "criteria": [{"id": "AC-1", "text": "totals", "detail": "Given two items When summed Then it is 4"}],
            "tasks": [{
                "id": "T1", "text": "sum", "files": ["src/cart.ts", "src/cart.test.ts"],
                "verify": ["`npm test` passes"], "done": ["AC-1"], "depends": [],
            }],
            "boundaries": ["DO NOT change `src/tax.ts`"],
        })
    );
}

#[test]
fn a_template_reads_once_it_is_filled_in_and_not_before() {
    for template in [Template::Feature, Template::Bugfix, Template::Refactor] {
        let blank = template.render("Title", Some(Tier::QuickFix));
        assert!(read(&blank).unwrap_err().iter().any(|problem| problem.message.contains("does not say")));
        let draft = read(&blank.replace(": <!--", ": holds <!--").replace("tests:\n", "tests: t\n")).unwrap();
        assert!(draft.criteria.iter().all(|criterion| criterion.statement() == "holds" && criterion.tests == ["t"]));
        assert_eq!(draft.criteria.last().unwrap().keeps, template != Template::Feature);
    }
}

#[test]
fn amendments_are_changes_of_meaning() {
    let amended = |old, new| {
        let amendments = read(&PLAIN.replace(old, new)).unwrap().amendments_since(&read(PLAIN).unwrap());
        amendments.iter().map(|it| format!("{} {}", it.id, it.kind.name())).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(amended("# Discounts", "# Sale\n\nWhy we do it."), "");
    assert_eq!(amended("180", "190"), "AC-1 changed");
    assert_eq!(amended("test_zero", "test_zero\nkeeps: true"), "AC-1 changed");
    assert_eq!(amended("AC-2", "AC-3"), "AC-2 removed, AC-3 added");
    assert_eq!(amended("complex", "standard"), "front matter changed");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn any_text_gives_a_draft_or_a_problem_on_one_of_its_lines(pieces in prop::collection::vec(
        prop::sample::select(vec![
        "\n", "\n\n", "### ", "AC-1", "T1", ": ", "tests", "check", "`", "```", "<!--", "-->", "- ",
        "    ", "**", "---", "한", "\\", "[", "]", "(x)", "\t", "> ", "<a>", "İ=",
    ]), 0..30)) {
        let text = pieces.concat();
        match read(&text) {
            Ok(draft) => prop_assert!(!draft.criteria.is_empty()),
            Err(problems) => {
                prop_assert!(problems.iter().all(|it| (1..=text.lines().count().max(1)).contains(&it.line)))
            }
        }
    }
}

#[test]
fn depends_names_tasks_that_exist_and_can_start() {
    let tasks = |first: &str, second: &str| {
        read(&format!("{PLAIN}\n## Tasks\n\n### T1: a\n- depends: {first}\n\n### T2: b\n- Depends on: {second}\n"))
    };
    let depends: Vec<_> = tasks("none", "`t1`").unwrap().tasks.into_iter().filter_map(|task| task.depends).collect();
    assert_eq!(depends, [vec![], vec!["T1"]]);
    for (first, second, says) in [
        ("T3", "T1", "T1 depends on T3, which is not in the draft"),
        ("T2", "T1", "T1, T2 could never start"),
        ("none", "T2", "so T2 could never start"),
        ("the schema", "T1", "takes tasks such as T1"),
    ] {
        let problems = tasks(first, second).unwrap_err();
        assert!(problems[0].message.contains(says), "{problems:?}");
    }
}

#[test]
fn an_approval_from_before_depends_was_read_is_not_amended_by_it() {
    let draft = read(&format!("{PLAIN}\n### T1: a\n\n### T2: b\n- depends: T1\n")).unwrap();
    let mut approved = draft.clone();
    approved.tasks[1].depends = Some(Vec::new());
    assert_eq!(draft.amendments_since(&approved)[0].id, "T2");
    approved.tasks.iter_mut().for_each(|task| task.depends = None);
    assert_eq!(draft.amendments_since(&approved), []);
}

#[test]
fn keys_that_do_nothing_are_named() {
    let text = "---\nid: 01-01\nrequiredSkills:\n  - tdd: yes\n---\n# T\n\n### AC-1: holds\nGiven: \
        a cart\ntimeout: 5\n\n\
        ### T1: a\n- class: mechanical\n- files: a.py\n";
    let (_, idle) = read_with_idle_keys(text).unwrap();
    let idle: Vec<String> = idle.iter().map(|it| format!("{}:{}", it.line, it.key)).collect();
    assert_eq!(idle, ["3:requiredSkills", "10:timeout", "13:class"]);
}

#[test]
fn a_sentence_about_a_criterion_does_not_define_one() {
    for notes in ["We dropped the export\nAC-7 asked for.", "AC-7 was dropped.", "- (AC-7) waits for the release"] {
        assert_eq!(read(&format!("{PLAIN}\n## Notes\n\n{notes}\n")), read(PLAIN), "{notes}");
    }
    assert!(read(&format!("{PLAIN}\n## Notes\n\n- AC-7: it exports\n")).is_err());
}
