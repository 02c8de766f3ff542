use super::*;

fn rules_broken(path: &str, old: &str, new: &str) -> String {
    let found = lint(&Settings::default(), path, old, new);
    found
        .iter()
        .map(|found| format!("{}:{}", found.line, &found.rule_id["design/".len()..]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn raw_values_are_found_and_their_lookalikes_are_not() {
    for (path, line, expected) in [
        ("a.css", "a { color: #FF0000; }", "1:raw-color"),
        ("a.css", "  background: rgba(0, 0, 0, .5);", "1:raw-color"),
        ("a.scss", "  border: 1px solid #ccc", "1:raw-color"),
        ("a.css", "a { margin: 0 12px; color: #333 }", "1:raw-color 1:raw-spacing"),
        ("a.css", "  padding-inline-start: -1.5px;", "1:raw-spacing"),
        ("a.tsx", "<p style={{ marginTop: 16, color: '#123' }} />", "1:raw-color 1:raw-spacing"),
        ("a.ts", "const brand = '#0a84ff';", "1:raw-color"),
        ("a.svg", "<path fill=\"#000\"/>", "1:raw-color"),
        ("a.html", "<p class=\"md:p-[13px] bg-[#fff]\">", "1:tailwind-arbitrary"),
        ("a.css", "a:hover #add, #face { color: var(--text); margin: 1px 0; gap: var(--gap); width: 300px }", ""),
        ("a.css", "a { color: rgb(var(--ink) / 50%); fill: url(#fade); }", ""),
        ("a.css", "/* was color: #fff;\n   margin: 8px */", ""),
        ("a.html", "<a href=\"#feed\">Issue #123 &#169;</a><!-- color: #fff -->", ""),
        ("a.js", "document.querySelector('#add'); this.#fee = items[0]; // color: #fff", ""),
        ("a.jsx", "<p className=\"min-[600px]:flex data-[open]:block w-[var(--w)]\" />", ""),
    ] {
        assert_eq!(rules_broken(path, "", line), expected, "{line}");
    }
}

#[test]
fn only_new_lines_are_linted() {
    let old = "a {\n  color: #111;\n}\n";
    assert_eq!(
        rules_broken("a.css", old, "/* x\n y */\na {\r\n    color: #111;\r\n  gap: 4px;\r\n}\r\n"),
        "5:raw-spacing"
    );
    assert_eq!(rules_broken("a.css", old, &old.repeat(2)), "5:raw-color");
}

#[test]
fn token_files_tests_and_bundles_are_exempt() {
    assert!(applies_to("src/App.TSX") && applies_to("logo.svg"));
    assert!(
        !["ui/tokens.css", "_tokens.scss", "a.py", "dist/a.css", "a.min.js", "a.test.tsx"].into_iter().any(applies_to)
    );
}

#[test]
fn an_exception_lasts_through_its_last_day() {
    let parse = |rule: &str, expires: &str| {
        let exception = serde_json::json!({"path": "old/**", "rule_id": rule, "reason": "rebrand", "expires": expires});
        let text = serde_json::json!({"enabled": true, "allowlist": [exception]}).to_string();
        Settings::parse(&text, jiff::civil::date(2027, 3, 1))
    };
    let current = parse("design/raw-color", "2027-03-01").unwrap();
    assert!(current.allows("old/a.css", "design/raw-color"));
    assert!(!current.allows("old/a.css", "design/raw-spacing") && !current.allows("new/a.css", "design/raw-color"));
    assert!(!parse("design/raw-color", "2027-02-28").unwrap().allows("old/a.css", "design/raw-color"));
    assert!(parse("design/raw-colour", "2027-03-01").is_err() && parse("*", "next year").is_err());
}
