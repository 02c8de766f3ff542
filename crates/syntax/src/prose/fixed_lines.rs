//! The lines that mean the same in every language, such as `Unverified: WHY`.

use crate::markdown::{self, Shape};

/// What follows `label:` wherever it opens one of the writer's own lines or sentences, whatever mark-up is round it.
pub fn fixed_lines(text: &str, label: &str) -> Vec<String> {
    const MARKS: [char; 4] = ['*', '_', '`', ' '];
    let after_label = |line: &str| {
        line.match_indices(label).find_map(|(at, _)| {
            let before = line[..at].trim_end_matches(MARKS);
            let opens = !before.contains(char::is_alphanumeric) && !before.ends_with(['"', '“'])
                || before.ends_with(['.', '!', '。']);
            let rest = line[at + label.len()..].trim_start_matches(MARKS).strip_prefix([':', '：'])?;
            let rest = rest.trim_start_matches(['*', ' ']).trim_end_matches(['*', ' ']);
            (opens && rest.contains(char::is_alphanumeric)).then(|| rest.to_owned())
        })
    };
    if !text.contains(label) {
        return Vec::new();
    }
    let lines = markdown::lines(text).into_iter().filter(|line| line.shape != Shape::Code && !line.is_quoted);
    lines.filter_map(|line| after_label(&line.text)).collect()
}
