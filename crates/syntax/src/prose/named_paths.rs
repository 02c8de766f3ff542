//! The files and folders that a prompt restricts the work to, or says to leave alone.

use super::claim::file_name;
use super::sentences::Sentence;

const MOST_PATHS: usize = 12;
const SPARING: [&str; 14] = [
    "not touch",
    "n't touch",
    "not change",
    "n't change",
    "not edit",
    "n't edit",
    "not modify",
    "n't modify",
    "without touching",
    "without changing",
    " alone",
    "지 마",
    "지 말",
    "그대로 두",
];
const EXCEPTING: [&str; 6] = ["outside", "except", "other than", "anything but", "외에", "말고는"];

#[derive(Default)]
pub struct NamedPaths {
    /// Some path is named, for whatever purpose.
    pub any: bool,
    pub only: Vec<String>,
    pub spared: Vec<String>,
}

impl NamedPaths {
    pub fn of<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Self {
        let mut named = Self::default();
        for sentence in sentences {
            let parts = sentence.source.split([';', ',']).flat_map(|part| {
                let turn = [" but ", " and do", " and leave", " without "].iter().find_map(|turn| part.find(turn));
                let turn = turn.filter(|&at| !part[..at].ends_with("thing"));
                let turn = turn.or_else(|| part.find("고 ").map(|at| at + "고".len()));
                <[&str; 2]>::from(part.split_at(turn.unwrap_or(0)))
            });
            // "Only touch a.py, b.py and c.py" goes on past its commas.
            let mut role = Role::Mentioned;
            for part in parts.filter(|part| !part.is_empty()) {
                let words: Vec<&str> = part.split_whitespace().collect();
                let goes_on = words.iter().all(|word| as_path(word).is_some() || one_of!(*word => and or));
                role = if goes_on { role } else { Role::of(part, &words) };
                words.iter().filter_map(|word| as_path(word)).for_each(|path| named.add(path, role));
            }
        }
        named
    }

    fn add(&mut self, path: String, role: Role) {
        self.any = true;
        let list = match role {
            Role::Mentioned => return,
            Role::Only => &mut self.only,
            Role::Spared => &mut self.spared,
        };
        if list.len() < MOST_PATHS && !list.contains(&path) {
            list.push(path);
        }
    }
}

#[derive(Clone, Copy)]
enum Role {
    Mentioned,
    Only,
    Spared,
}

impl Role {
    fn of(part: &str, words: &[&str]) -> Self {
        let lower = part.to_lowercase().replace('’', "'");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let word = |at: usize| words.get(at).map_or(String::new(), |word| word.trim_end_matches('.').to_lowercase());
        let is_path = |at: usize| words.get(at).is_some_and(|word| as_path(word).is_some());
        let edits = |at: usize| one_of!(word(at).as_str() => touch change edit modify work in within inside under);
        let restricts = (0..words.len()).any(|at| match word(at).as_str() {
            "only" => edits(at + 1) || at > 0 && (is_path(at - 1) && at + 1 == words.len() || edits(at - 1)),
            "stay" | "confine" | "limit" | "restrict" => {
                at <= 1 && says(&["change", "edit", "work", "yourself", "stay"])
            }
            other => is_path(at) && other.ends_with('만') || one_of!(other => 파일만 안에서만 폴더만),
        });
        match says(&SPARING) {
            true if says(&EXCEPTING) => Self::Only,
            true => Self::Spared,
            false if restricts => Self::Only,
            false => Self::Mentioned,
        }
    }
}

fn as_path(word: &str) -> Option<String> {
    let word = word.trim_start_matches(['`', '"', '\'', '(', '@']).trim_start_matches("./");
    let end = word.find(|c: char| !(c.is_ascii_alphanumeric() || "._-/*\\".contains(c))).unwrap_or(word.len());
    let path = word[..end].trim_end_matches('.').replace('\\', "/");
    if word[end..].starts_with("://") || word[end..].starts_with('(') || path.len() > 200 || path.starts_with('/') {
        return None;
    }
    let is_folder = path.split_once('/').is_some_and(|(top, _)| {
        path.ends_with(['/', '*']) || one_of!(top => src lib app apps packages crates tests test docs pkg cmd internal)
    });
    let is_file = file_name(&path.replace('*', "x")).is_some();
    ((is_file || is_folder) && path.contains(char::is_alphabetic)).then_some(path)
}
