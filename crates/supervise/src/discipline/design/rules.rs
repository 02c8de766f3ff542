//! The three rules, on one line of CSS, mark-up or script.

use regex_lite::Regex;
use std::sync::LazyLock;

const COLOR: &str = "design/raw-color";
const SPACING: &str = "design/raw-spacing";
const ARBITRARY: &str = "design/tailwind-arbitrary";
pub const IDS: [&str; 3] = [COLOR, SPACING, ARBITRARY];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

/// The text with its comments blanked and its lines kept.
pub fn without_comments(text: &str) -> String {
    // A comment starts a word, which leaves alone `https://` and the glob `src/*`.
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)(?:^|[\s;{])(?:/\*(?s:.*?)\*/|//.*)|<!--(?s:.*?)-->"));
    let blank = |found: &regex_lite::Captures| {
        let kept = found[0].chars().enumerate().filter(|&(at, c)| c == '\n' || at == 0 && matches!(c, ';' | '{'));
        kept.map(|(_, c)| c).chain([' ']).collect::<String>()
    };
    COMMENT.replace_all(text, blank).into_owned()
}

/// Each rule that the line breaks, with a message.
pub fn broken_by(line: &str, is_stylesheet: bool) -> impl Iterator<Item = (&'static str, String)> + use<> {
    static UTILITY: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\b[a-z][a-z-]*-\[(?:#|-?\.?\d|rgb|hsl|oklch)[^\]\s]*\]:?"));
    // With a colon after it, it is a variant such as `min-[600px]:`, not a value.
    let utility = UTILITY.find_iter(line).map(|found| found.as_str()).find(|class| !class.ends_with(':'));
    let rest = UTILITY.replace_all(line, "");
    let found = [
        raw_color(&rest, is_stylesheet).map(|value| (COLOR, format!("raw colour {value}: use a colour token"))),
        raw_spacing(&rest, is_stylesheet).map(|value| (SPACING, format!("raw spacing {value}: use a spacing token"))),
        utility.map(|class| (ARBITRARY, format!("arbitrary value {class}: use a class from the theme"))),
    ];
    found.into_iter().flatten()
}

fn raw_color(line: &str, is_stylesheet: bool) -> Option<&str> {
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i)\b(?:rgba?|hsla?|hwb|oklch|oklab)\(\s*[\d.][^)]*\)"));
    static HEX: LazyLock<Regex> = LazyLock::new(|| regex(r"#[0-9a-fA-F]{3,8}\b-?"));
    static PAINTS: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i)colou?r|background|bg|border|fill|stroke|shadow|outline|gradient"));
    static POINTS: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"(?i)(?:(?:href|\bto)\s*[=:]\s*\{?|url\(|selector(?:all)?\(|\$\(|locator\()\s*["'`]?$|[&.\w/]$"#)
    });
    let is_color = |found: &regex_lite::Match| {
        let (before, digits, after) = (&line[..found.start()], &found.as_str()[1..], &line[found.end()..]);
        if !matches!(digits.len(), 3 | 4 | 6 | 8) || digits.ends_with('-') || POINTS.is_match(before) {
            return false;
        }
        if is_stylesheet {
            let is_selector = after.split([';', '}']).next().is_some_and(|rest| rest.contains('{'));
            return !is_selector && (before.contains([':', '(']) || after.contains([';', '%', ')']));
        }
        let quoted = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`']);
        let could_be_a_number = digits.len() < 6 && digits.bytes().all(|byte| byte.is_ascii_digit());
        PAINTS.is_match(before) || quoted && !could_be_a_number
    };
    HEX.find_iter(line).find(is_color).or_else(|| FUNCTION.find(line)).map(|found| found.as_str())
}

fn raw_spacing(line: &str, is_stylesheet: bool) -> Option<&str> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?:^|[^\w$@-])(?:margin|padding|(?:row-?|column-?|grid-)?[gG]ap)",
            r#"(?:-[a-z-]+|[A-Z][A-Za-z]*)?["']?\s*:\s*([^;,}]*)"#,
        ))
    });
    static PIXELS: LazyLock<Regex> = LazyLock::new(|| regex(r"(\d*\.?\d+)px\b"));
    let is_large = |number: &str| number.parse::<f64>().is_ok_and(|number| number.abs() > 1.0);
    DECLARATION.captures_iter(line).filter_map(|found| found.get(1)).find_map(|value| {
        let value = value.as_str().trim();
        let pixels = PIXELS.captures_iter(value).find(|found| is_large(&found[1])).and_then(|found| found.get(0));
        // In a style object, a bare number means pixels.
        pixels.map(|found| found.as_str()).or((!is_stylesheet && is_large(value)).then_some(value))
    })
}
