//! Reading LCOV, Cobertura XML and Go's cover profile.

use serde::{Deserialize, Serialize};
use smtw_syntax::formats::xml;
use std::collections::{BTreeMap, BTreeSet};

/// No source file has a block this long, so a profile that says so is damaged.
const LONGEST_BLOCK: usize = 1_000_000;

/// What a report says of one file's lines. It says nothing of the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub hit: BTreeSet<usize>,
    pub missed: BTreeSet<usize>,
}

#[derive(Debug, Default)]
pub struct Parsed {
    /// By the name that the report gives each.
    pub files: BTreeMap<String, Lines>,
    /// Folders that those names may start from.
    pub sources: Vec<String>,
}

impl Lines {
    fn count(&mut self, line: usize, was_hit: bool) {
        if was_hit {
            self.missed.remove(&line);
            self.hit.insert(line);
        } else if !self.hit.contains(&line) {
            self.missed.insert(line);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.hit.iter().for_each(|&line| self.count(line, true));
        other.missed.iter().for_each(|&line| self.count(line, false));
    }
}

/// `None` for another format, or a report that was cut short.
pub fn parse(text: &str) -> Option<Parsed> {
    let text = text.trim_start();
    let parsed = match text {
        _ if text.starts_with("mode:") => go_profile(text),
        _ if text.starts_with('<') => cobertura(text),
        _ => lcov(text),
    };
    parsed.filter(|parsed| !parsed.files.is_empty())
}

/// Counts can be too large for an integer, or written as `1.0e6`.
fn is_positive(count: &str) -> Option<bool> {
    Some(count.trim().parse::<f64>().ok()? > 0.0)
}

fn lcov(text: &str) -> Option<Parsed> {
    let mut parsed = Parsed::default();
    let mut record: Option<(&str, LcovRecord)> = None;
    for line in text.lines().map(str::trim) {
        match (line.split_once(':'), &mut record) {
            (Some(("SF", name)), _) => record = Some((name, LcovRecord::default())),
            (Some((key, value)), Some((_, open))) => open.read(key, value)?,
            _ if line == "end_of_record" => {
                let (name, closed) = record.take()?;
                parsed.files.entry(name.to_owned()).or_default().merge(&closed.into_lines());
            }
            _ => {}
        }
    }
    record.is_none().then_some(parsed)
}

#[derive(Default)]
struct LcovRecord<'t> {
    lines: Lines,
    /// The first and, if given, the last line of each function of a name.
    functions: BTreeMap<&'t str, Vec<(usize, Option<usize>)>>,
    called: BTreeSet<&'t str>,
    uncalled: BTreeSet<&'t str>,
}

impl<'t> LcovRecord<'t> {
    fn read(&mut self, key: &str, value: &'t str) -> Option<()> {
        match (key, value.split_once(',')) {
            ("DA", Some((line, rest))) => self.lines.count(line.parse().ok()?, is_positive(rest.split(',').next()?)?),
            ("FN", Some((first, rest))) => {
                let bounded = rest.split_once(',').and_then(|(last, name)| Some((Some(last.parse().ok()?), name)));
                let (last, name) = bounded.unwrap_or((None, rest));
                self.functions.entry(name).or_default().push((first.parse().ok()?, last));
            }
            ("FNDA", Some((count, name))) => {
                let names = if is_positive(count)? { &mut self.called } else { &mut self.uncalled };
                names.insert(name);
            }
            ("DA", None) => return None,
            _ => {}
        }
        Some(())
    }

    /// Loading a file counts as running the line of `const f = () => 1`. Only its calls tell whether `f` ran.
    fn into_lines(mut self) -> Lines {
        let places = |name: &&'t str| self.functions.get(name).into_iter().flatten();
        let shared: BTreeSet<usize> = self.called.iter().flat_map(places).map(|(first, _)| *first).collect();
        for &(first, last) in self.uncalled.difference(&self.called).flat_map(places) {
            let end = last.unwrap_or(first.saturating_add(1)).max(first);
            if !shared.contains(&first) && self.lines.missed.range(first..=end).next().is_none() {
                self.lines.hit.remove(&first);
                self.lines.missed.insert(first);
            }
        }
        self.lines
    }
}

fn cobertura(text: &str) -> Option<Parsed> {
    let mut parsed = Parsed::default();
    let mut file = None;
    for event in xml::events(text) {
        match event {
            xml::Event::Open(tag) => match tag.name() {
                "class" => file = tag.attribute("filename"),
                "line" => {
                    let lines = parsed.files.entry(file.clone()?).or_default();
                    lines.count(tag.attribute("number")?.parse().ok()?, is_positive(&tag.attribute("hits")?)?);
                }
                _ => {}
            },
            xml::Event::Close { name, text } => match name.as_str() {
                "source" => parsed.sources.push(text.trim().to_owned()),
                "coverage" => return Some(parsed),
                _ => {}
            },
        }
    }
    None
}

/// Each row is `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`.
fn go_profile(text: &str) -> Option<Parsed> {
    let mut parsed = Parsed::default();
    for row in text.lines().map(str::trim).filter(|row| !row.is_empty() && !row.starts_with("mode:")) {
        let (name, block) = row.rsplit_once(':')?;
        let numbers: Vec<&str> = block.split(['.', ',', ' ']).collect();
        let [first, _, last, _, statements, count] = numbers[..] else { return None };
        let first: usize = first.parse().ok()?;
        let last = last.parse().ok().filter(|last: &usize| last.saturating_sub(first) < LONGEST_BLOCK)?;
        let was_hit = is_positive(count)?;
        let lines = parsed.files.entry(name.to_owned()).or_default();
        if statements != "0" {
            (first..=last).for_each(|line| lines.count(line, was_hit));
        }
    }
    Some(parsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missed(text: &str) -> Option<Vec<usize>> {
        Some(parse(text)?.files.into_values().flat_map(|lines| lines.missed).collect())
    }

    #[test]
    fn a_line_is_missed_only_if_no_part_of_the_report_hit_it() {
        let lcov =
            "TN:\r\nSF:a.py\r\nDA:1,1\r\nDA:2,0,abc\r\nDA:3,0\r\nend_of_record\r\nSF:a.py\nDA:3,7\nend_of_record\n";
        assert_eq!(missed(lcov), Some(vec![2]));
        let go = "mode: set\nm/a.go:3.10,4.9 1 1\nm/a.go:4.9,6.2 1 0\nm/a.go:8.1,8.9 1 0\nm/a.go:8.1,8.9 1 1\n";
        assert_eq!(missed(go), Some(vec![5, 6]));
        let xml = r#"<?xml version="1.0"?><coverage><sources><source>/a&amp;b</source></sources>
            <class filename="a.py"><lines><line number="4" hits="0"/><line number="5" hits="2"/></lines></class>
            </coverage>"#;
        assert_eq!(missed(xml), Some(vec![4]));
        assert_eq!(parse(xml).unwrap().sources, ["/a&b"]);
    }

    #[test]
    fn a_function_on_one_line_is_missed_until_it_is_called() {
        let report = |calls: u8| format!("SF:a.js\nFN:2,half\nFNDA:{calls},half\nDA:1,1\nDA:2,1\nend_of_record\n");
        assert_eq!([missed(&report(0)), missed(&report(1))], [Some(vec![2]), Some(vec![])]);
        assert_eq!(missed("SF:a.py\nFN:1,3,f\nFNDA:0,f\nDA:1,1\nDA:3,0\nend_of_record\n"), Some(vec![3]));
    }

    #[test]
    fn a_report_that_is_cut_short_or_of_another_kind_says_nothing() {
        for text in [
            "",
            "SF:a.py\nDA:1,1\n",
            "SF:a.py\nDA:one,1\nend_of_record\n",
            "mode: set\nm/a.go:3.10,4",
            "mode: set\nm/a.go:1.1,99999999999.1 1 0",
            r#"<coverage><class filename="a.py"><line number="4" hits="0"/>"#,
            r#"<coverage><file name="a.php"><line num="4" count="0"/></file></coverage>"#,
        ] {
            assert_eq!(missed(text), None, "{text}");
        }
    }
}
