//! Code that was replaced by a note that it is still there. It is read as text, since such a file often does not parse.

use crate::weakened::cuts::{code_lines, is_comment};
use crate::weakened::words::identifiers;
use crate::weakened::{Change, Finding, Kind};
use foldhash::HashSet;

pub fn finding(change: &Change) -> Option<Finding> {
    let (old, new) = (change.old.as_deref()?, change.new.as_deref()?);
    let known: HashSet<&str> = old.lines().map(str::trim).collect();
    let (at, note) =
        new.lines().map(str::trim).enumerate().find(|(_, line)| !known.contains(line) && is_placeholder(line))?;
    let code = |text| code_lines(Some(text)).into_iter().filter(|line| !line.is_empty() && !is_comment(line));
    let kept: HashSet<&str> = new.lines().map(str::trim).collect();
    let lost: Vec<&str> = code(old).filter(|line| !kept.contains(line)).collect();
    let added = code(new).filter(|line| !known.contains(line)).count();
    let defines =
        |line: &&&str| identifiers(line).take(3).any(words!(def class function func fn exports export public));
    let names: HashSet<&str> = identifiers(new).collect();
    let vanished = lost.iter().filter(defines).find(|line| identifiers(line).take(5).any(|word| !names.contains(word)));
    let shown = vanished.or(lost.last().filter(|_| lost.len() > added + 1))?;
    Some(Finding::new(Kind::CodeElided, &change.path, at + 1, shown, note))
}

/// A comment that says nothing but that code was left out.
fn is_placeholder(line: &str) -> bool {
    let starts = ["#", "//", "/*", "{/*", "<!--", "--", "...", "…"];
    if line.len() > 120 || !starts.iter().any(|start| line.starts_with(start)) {
        return false;
    }
    let text = line.to_lowercase();
    let words: Vec<&str> = identifiers(&text).collect();
    let has = |is_it: fn(&str) -> bool| words.iter().any(|word| is_it(word));
    let trails_off = text.contains("...") || text.contains('…');
    let points = words!(rest remainder remaining other existing previous original everything);
    let leads = words.iter().find(|word| !one_of!(**word => the all keep your)).is_some_and(|word| points(word));
    let names_code = has(words!(code file function functions method methods class classes implementation logic module
        component imports routes handlers helpers else));
    let says_kept = has(words!(unchanged same omitted before here remains remain untouched));
    let in_korean = ["나머지", "기존", "이하"].iter().any(|word| text.contains(word))
        && ["동일", "생략", "그대로", "유지"].iter().any(|word| text.contains(word));
    words.len() <= 12
        && (leads && (names_code && (says_kept || trails_off || words.len() <= 4) || says_kept && words.len() <= 4)
            || trails_off && says_kept && words.len() <= 4
            || has(words!(omitted)) && has(words!(brevity))
            || in_korean && words.len() <= 6)
}
