//! Holding a text against `contains`, `lacks` and `matches`.

use crate::report::Reading;
use crate::scenario::Expect;
use regex_lite::RegexBuilder;
use smtw_base::text::one_line;

const SHOWN: usize = 160;

/// `subject` names the text in the evidence.
pub fn judge(subject: &str, text: &str, expect: &Expect) -> Reading {
    let text = text.replace("\r\n", "\n");
    let by_pattern =
        |pattern: &String| Some(RegexBuilder::new(pattern).multi_line(true).build().ok()?.find(&text)?.start());
    let wanted = expect.contains.iter().map(|part| (part, text.find(part)));
    let wanted: Vec<_> = wanted.chain(expect.matches.iter().map(|pattern| (pattern, by_pattern(pattern)))).collect();
    if let Some((missing, _)) = wanted.iter().find(|(_, found)| found.is_none()) {
        let seen = if text.len() <= 4 * SHOWN {
            format!("it is: {}", one_line(&text, 4 * SHOWN))
        } else {
            format!("it has {} bytes", text.len())
        };
        return Reading::fail(format!("{subject} lacks {missing:?}; {seen}"));
    }
    if let Some((unwanted, at)) = expect.lacks.iter().find_map(|part| Some((part, text.find(part)?))) {
        return Reading::fail(format!("{subject} holds {unwanted:?}: {}", line_at(&text, at)));
    }
    match (wanted.first(), expect.lacks.first()) {
        (Some((_, Some(at))), _) => Reading::pass(format!("{subject} holds: {}", line_at(&text, *at))),
        (_, Some(unwanted)) => Reading::pass(format!("{subject} does not hold {unwanted:?}")),
        _ => Reading::pass(format!("{subject} is: {}", one_line(&text, SHOWN))),
    }
}

fn line_at(text: &str, at: usize) -> String {
    let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let start = text.ceil_char_boundary(line_start.max(at.saturating_sub(SHOWN / 2)));
    one_line(text[start..].lines().next().unwrap_or_default(), SHOWN)
}
