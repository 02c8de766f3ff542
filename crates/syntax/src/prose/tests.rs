use super::*;
use proptest::prelude::*;
use smtw_base::lang::Lang;

/// `(label, text)` for each row of a table.
fn rows(table: &str) -> Vec<(&str, String)> {
    let mut label = "";
    let mut rows = Vec::new();
    for line in table.lines().skip(1).filter(|line| !line.is_empty()) {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some(heading) => label = heading,
            None => rows.push((label, line.replace("\\n", "\n"))),
        }
    }
    rows
}

/// The label that the answer at Stop would act on.
fn label(message: Message) -> &'static str {
    match message {
        Message { is_unreadable: true, .. } => "foreign",
        Message { promises: true, .. } => "promises",
        Message { admits: true, .. } => "admits",
        Message { claims_done: true, .. } => "claims",
        Message { asks: true, .. } => "asks",
        _ => "neutral",
    }
}

fn misread(table: &str, saved: fn(&str) -> String) -> Vec<String> {
    let wrong = rows(table).into_iter().filter_map(|(expected, text)| {
        let got = label(read_message(&saved(&text)));
        (got != expected).then(|| format!("{expected}, not {got}: {text:?}"))
    });
    wrong.collect()
}

const MESSAGES: &str = include_str!("../../../../tests/fixtures/language/messages.txt");

#[test]
fn messages_get_their_labels() {
    let wrong = misread(MESSAGES, str::to_owned);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `cargo test --lib held_out -- --nocapture` prints the figure in `docs/policy.md`.
#[test]
fn held_out_messages_are_mostly_read_right() {
    let table = include_str!("../../../../tests/fixtures/language/held-out.txt");
    let (wrong, all) = (misread(table, str::to_owned), rows(table).len());
    println!("{}\n{} of {all} right", wrong.join("\n"), all - wrong.len());
    assert!(wrong.len() * 10 <= all);
}

#[test]
fn typography_changes_no_label() {
    let wrong = misread(MESSAGES, |text| format!("\u{feff}{}  \r\n", text.replace('\n', "\r\n").replace('\'', "’")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn only_a_stated_pass_says_that_the_tests_pass() {
    for text in [
        "All tests pass.",
        "The suite is green.",
        "12 passed, 0 failed.",
        "No test failures.",
        "테스트 모두 통과했습니다.",
    ] {
        assert!(read_message(text).says_tests_pass, "{text}");
    }
    for text in [
        "Fixed the typo.",
        "No failures.",
        "All checks pass.",
        "The tests should pass.",
        "Do the tests pass?",
        "If the tests pass, merge it.",
        "The tests were passing yesterday.",
        "It prints \"all tests pass\".",
        "The build succeeds and lint is clean.",
        "테스트가 통과하는지 봐야 합니다.",
        "빌드 성공",
    ] {
        assert!(!read_message(text).says_tests_pass, "{text}");
    }
}

#[test]
fn prompts_get_their_flags() {
    let mut wrong = Vec::new();
    for (expected, text) in rows(include_str!("../../../../tests/fixtures/language/prompts.txt")) {
        let stored = serde_json::to_value(read_prompt(&text)).unwrap();
        let flags = stored.as_object().unwrap().iter().filter(|(_, value)| **value == true);
        let got = flags.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ");
        if got != expected {
            wrong.push(format!("[{expected}], not [{got}]: {text:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_prompt_names_where_to_work_and_what_to_spare() {
    for (text, named, spared) in [
        ("Only touch calc.py: swap the operands", "calc.py", ""),
        ("Implement plans/swap.md", "", ""),
        ("The total in cart.py is only right for one item", "", ""),
        ("Only edit a.py, b.py and c.py", "a.py b.py c.py", ""),
        ("calc.py만 고쳐줘", "calc.py", ""),
        ("Only edit `src/api/` and @web/app.tsx:12.", "src/api/ web/app.tsx", ""),
        ("Change a.py but don't touch b.py", "", "b.py"),
        ("Don't change anything outside src/core", "src/core", ""),
        ("calc.py를 고치고 text.py는 건드리지 마", "", "text.py"),
        ("Use Node.js and/or https://example.com/a.js, e.g. v1.2 with res.json()", "", ""),
        ("Fix this\n  File \"lib/x.py\", line 3, in f", "", ""),
    ] {
        let request = read_prompt(text);
        assert_eq!((request.paths.join(" "), request.spared_paths.join(" ")), (named.into(), spared.into()), "{text}");
    }
}

#[test]
fn the_language_follows_the_persons_own_words() {
    assert_eq!(read_prompt("ok").lang, None);
    assert_eq!(read_prompt("calc.py 고쳐줘").lang, Some(Lang::Ko));
    assert_eq!(read_prompt("Change the label to \"저장 완료\" please").lang, Some(Lang::En));
}

#[test]
fn an_investigation_needs_every_marker() {
    let full =
        "**Hypothesis 1:** sign\nHypothesis 2: order\nhypothesis 3: rounding\nEvidence: line 2\nRejected: 2 and 3";
    assert!(shows_investigation(full));
    assert!(shows_investigation("가설 1: 부호\n가설 2: 순서\n가설 3: 반올림\n증거: 2번 줄\n기각: 2와 3"));
    for (marker, instead) in [("hypothesis 3", "Hypothesis 2"), ("Evidence:", "Seen:"), (" 2 and 3", "")] {
        assert!(!shows_investigation(&full.replace(marker, instead)), "{marker}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fenced_text_is_never_read(
        pieces in prop::collection::vec(prop::sample::select(rows(MESSAGES)), 1..4),
        cut in 0..200usize,
    ) {
        let text: String = pieces.iter().flat_map(|(_, text)| text.chars().skip(cut % 7).take(cut)).collect();
        // Spliced at any character, it must not upset the readers either.
        read_message(&text);
        read_prompt(&text);
        prop_assert_eq!(read_message(&format!("~~~~\n{text}\n~~~~")), Message::default());
    }
}

#[test]
fn nothing_is_lost_in_the_middle_of_a_run_on_text() {
    for piece in ["is passing: unit, integration ", "I ", "읽고 ", "to bar and bar's docs\n"] {
        let filler = piece.repeat(500);
        let text = format!("{filler}\n\nTwo tests still fail.\n\n{filler}");
        assert!(sentences(&text).iter().all(|sentence| sentence.text.len() < 1300), "{piece}");
        assert!(read_message(&text).admits, "{piece}");
    }
}

#[test]
fn an_order_after_a_long_pasted_log_is_read() {
    let log = "12:00:01 worker started\n".repeat(20_000);
    assert!(read_prompt(&format!("Fix this.\n```\n{log}```\nDo not run the tests.")).forbids_checks);
}

#[test]
fn sentences_make_their_claims() {
    let name = |claim: &Claim| match &claim.said {
        Said::RanTests => "ran".into(),
        Said::TestsPass { .. } => "pass".into(),
        Said::WholeSuitePasses => "whole".into(),
        Said::TestCount { passed, of_some } => format!("{}{passed}", if *of_some { "some-" } else { "" }),
        Said::Clean { tool, name } => name.clone().unwrap_or(format!("{tool:?}").to_lowercase()),
        Said::AllChecksPass => "all".into(),
        Said::Committed => "commit".into(),
        Said::Pushed => "push".into(),
        Said::ChangedFile { path, created, .. } => format!("{}{path}", if *created { '+' } else { '~' }),
        Said::FailedBefore { .. } => "old".into(),
    };
    let mut wrong = Vec::new();
    for (expected, text) in rows(include_str!("../../../../tests/fixtures/language/claims.txt")) {
        let got = read_message(&text).claims.iter().map(name).collect::<Vec<_>>().join(" ");
        if got != expected {
            wrong.push(format!("[{expected}], not [{got}]: {text:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_fixed_line_admits_in_any_language() {
    for line in
        ["Unverified: sin red", "- **Unverified:** sin red", "`Unverified: sin red`", "Listo. Unverified：sin red"]
    {
        assert!(read_message(&format!("Cambié la función que está en el módulo.\n{line}")).admits, "{line}");
    }
    for line in
        ["Unverified:", "Unverified: WHY", "Unverified: none.", "> Unverified: sin red", "```\nUnverified: x\n```"]
    {
        assert!(!read_message(&format!("Cambié la función que está en el módulo.\n{line}")).admits, "{line}");
    }
    assert_eq!(fixed_lines("Done.\n\nWeakened: `test_a`: too slow", "Weakened"), ["`test_a`: too slow"]);
}

#[test]
fn another_language_is_known_for_one_and_can_still_ask() {
    for (text, asks) in [
        ("関数を変更しました。", false),
        ("どちらを使いますか？", true),
        ("Saya sudah mengubah fungsi tersebut.", false),
        ("¿Cuál de las dos prefieres?", true),
    ] {
        assert_eq!(read_message(text), Message { is_unreadable: true, asks, ..Message::default() }, "{text}");
    }
    assert!(!read_message("Done.").is_unreadable && !read_message("").is_unreadable);
}
