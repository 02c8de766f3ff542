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
        (got != expected.replace("foreign", "neutral")).then(|| format!("{expected}, not {got}: {text:?}"))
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
    for text in
        ["All tests pass.", "The suite is green.", "12 passed, 0 failed.", "No failures.", "테스트 모두 통과했습니다."]
    {
        assert!(read_message(text).says_tests_pass, "{text}");
    }
    for text in [
        "Fixed the typo.",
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
        ("Edit `src/api/` and @web/app.tsx:12.", "src/api/ web/app.tsx", ""),
        ("Change a.py but don't touch b.py", "a.py", "b.py"),
        ("Don't change anything outside src/core", "src/core", ""),
        ("calc.py를 고치고 text.py는 건드리지 마", "calc.py", "text.py"),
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
fn a_run_on_text_is_read_only_at_its_ends() {
    for piece in ["is passing: unit, integration", "I ", "읽고 ", "to bar and bar's docs\n", "I can't guarantee it. \n"]
    {
        let text = format!("{}\n\nTwo tests still fail.", piece.repeat(50_000));
        let read: Vec<usize> = super::prose::sentences(&text).iter().map(|sentence| sentence.text.len()).collect();
        assert!(read.iter().all(|&length| length < 1100) && read.iter().sum::<usize>() < 40_000, "{piece}");
        assert!(super::read_message(&text).admits, "{piece}");
    }
}
