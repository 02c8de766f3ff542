use super::*;

fn reading(letter: char) -> Reading {
    let reading = match letter {
        'P' => Reading::pass("seen"),
        'F' => Reading::fail("missed"),
        'M' => Reading::manual("look"),
        _ => Reading::not_applicable("no such thing"),
    };
    reading.named("signal")
}

fn row(trials: &str, min_pass_rate: f64) -> Row {
    let trials: Vec<_> = trials.chars().map(|letter| vec![reading(letter)]).collect();
    Row::fold(trials.iter(), |_| min_pass_rate).remove(0)
}

fn report(rows: Vec<Row>, error: Option<&str>) -> Report {
    Report::new(vec![Section { error: error.map(Into::into), ..Section::new("id", "title", rows) }], Instant::now())
}

#[test]
fn trials_fold_into_a_pass_rate() {
    for (trials, min_pass_rate, status, rate) in [
        ("PP", 1.0, Status::Pass, Some("2/2")),
        ("PF", 1.0, Status::Fail, Some("1/2, flaky")),
        ("PF", 0.5, Status::Pass, Some("1/2, flaky")),
        ("PFF", 0.5, Status::Fail, Some("1/3, flaky")),
        ("PM", 1.0, Status::Manual, None),
        ("FM", 1.0, Status::Fail, None),
        ("NN", 1.0, Status::NotApplicable, None),
    ] {
        let row = row(trials, min_pass_rate);
        assert_eq!((row.status, row.rate().as_deref(), row.telling().status), (status, rate, status), "{trials}");
    }
}

#[test]
fn the_exit_code_is_never_a_false_pass() {
    for (rows, error, code) in
        [("PMN", None, 0), ("PF", None, 1), ("F", Some("no"), 1), ("P", Some("no"), 2), ("MN", None, 2), ("", None, 2)]
    {
        assert_eq!(
            report(rows.chars().map(|letter| reading(letter).into()).collect(), error).exit_code(),
            code,
            "{rows}"
        );
    }
}

#[test]
fn the_matrix_has_a_column_for_each_trial() {
    let page = report(vec![row("PF", 1.0)], None).markdown();
    assert!(page.contains("| Signal | Trial 1 | Trial 2 | Result | Evidence |"), "{page}");
    assert!(page.contains("| signal | PASS | FAIL | **FAIL** 1/2, flaky | missed |"), "{page}");
}

#[test]
fn junit_counts_each_outcome() {
    let xml = report("PFMN".chars().map(|letter| reading(letter).into()).collect(), Some("no git")).junit().unwrap();
    assert!(xml.contains(r#"tests="5" failures="1" errors="1" skipped="2""#), "{xml}");
    let count = |tag: &str| xml.matches(tag).count();
    assert_eq!(["<testcase ", "<failure ", "<error ", "<skipped "].map(count), [5, 1, 1, 2]);
}

#[test]
fn hostile_text_stays_text_in_every_form() {
    let hostile = "a|b <script> ![x](y) \"q\" \x1b[2J\0\n# heading";
    let report = report(vec![Reading::fail(hostile).named(hostile).attach("t.js", "```\n<b>").into()], None);
    let (page, xml) = (report.markdown(), report.junit().unwrap());
    assert!(page.contains(r"a\|b &lt;script&gt; !\[x\](y)") && !page.contains("\n# heading"), "{page}");
    assert!(page.contains("````\n```\n<b>\n````"), "{page}");
    assert!(xml.contains("&lt;script&gt;") && xml.contains("&quot;q&quot;"), "{xml}");
    assert!([page, xml, report.text()].iter().all(|form| !form.contains(['\x1b', '\0'])));
}
