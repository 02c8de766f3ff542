//! What a change cut out of one source file, as opposed to what it edited or moved.

use super::words::{identifiers, stems};
use super::{Change, LONGEST_DIFF};
use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, TextDiff};

#[derive(Default)]
pub struct Cuts<'a> {
    /// The old lines with no line of the same build in their place, by each of their words.
    lines: HashMap<&'a str, Vec<&'a str>>,
    /// What stands between quotes in those lines, cut at its placeholders.
    pub phrases: Vec<&'a str>,
    /// The stems of their words, comments included, that the file no longer has.
    pub topics: HashSet<String>,
}

/// The lines before any inline tests, which come last and take their own lines with them when they go.
pub fn code_lines(text: Option<&str>) -> Vec<&str> {
    let mut lines: Vec<&str> = text.unwrap_or("").lines().map(str::trim).collect();
    let opens_tests = |pair: &[&str]| {
        pair[0] == "#[test]" || pair[0] == "#[cfg(test)]" && pair[1].starts_with("mod ") && pair[1].ends_with('{')
    };
    let end = lines.windows(2).position(opens_tests).unwrap_or(lines.len());
    lines.truncate(end);
    lines
}

pub fn is_comment(line: &str) -> bool {
    ["//", "# ", "/*", "* ", "*/"].iter().any(|start| line.starts_with(start)) || matches!(line, "#" | "*")
}

/// A line's punctuation outside its strings, which another name, value or wording leaves as it was.
fn build(line: &str) -> String {
    let outside = line.split(['"', '\'', '`']).step_by(2).collect::<Vec<_>>().join("\"");
    outside.chars().filter(|c| c.is_ascii_punctuation() && *c != '_').collect()
}

impl<'a> Cuts<'a> {
    pub fn of(change: &'a Change) -> Self {
        let old = code_lines(change.old.as_deref());
        let new = code_lines(change.new.as_deref());
        let diff = TextDiff::configure().algorithm(Algorithm::Patience).timeout(LONGEST_DIFF).diff_slices(&old, &new);
        let mut cuts = Self::default();
        for op in diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal) {
            let mut put: HashMap<String, Vec<&str>> = HashMap::default();
            new[op.new_range()].iter().rev().for_each(|line| put.entry(build(line)).or_default().push(line));
            for line in &old[op.old_range()] {
                // A message that only lost some of its words was cut too.
                let is_shortened = |now: &str| {
                    identifiers(now).count() < identifiers(line).count()
                        && identifiers(now).all(|word| line.contains(word))
                };
                if put.get_mut(&build(line)).and_then(Vec::pop).is_none_or(is_shortened) {
                    cuts.add(line);
                }
            }
        }
        if !cuts.topics.is_empty() {
            let remaining: HashSet<&str> = new.iter().flat_map(|line| identifiers(line)).collect();
            remaining.into_iter().flat_map(stems).for_each(|stem| _ = cuts.topics.remove(&stem));
        }
        cuts
    }

    fn add(&mut self, line: &'a str) {
        self.topics.extend(stems(line).filter(|stem| stem.len() >= 5));
        if is_comment(line) {
            return;
        }
        identifiers(line).for_each(|word| self.lines.entry(word).or_default().push(line));
        let quoted = line.split(['"', '\'', '`']).skip(1).step_by(2);
        let pieces = quoted.flat_map(|text| text.split(['{', '}']).step_by(2)).flat_map(|text| text.split('%'));
        let is_phrase = |piece: &&str| piece.len() >= 12 && piece.contains(' ');
        self.phrases
            .extend(pieces.map(|piece| piece.get(1..).unwrap_or("").trim_end_matches('$').trim()).filter(is_phrase));
    }

    pub fn lines_with(&self, word: &str) -> &[&'a str] {
        self.lines.get(word).map_or(&[], Vec::as_slice)
    }
}
