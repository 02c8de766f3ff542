//! The code that a change removed, which its tests may leave with.

use super::pairing::likeness;
use super::{Change, LONGEST_DIFF, paths};
use similar::{DiffTag, TextDiff};
use smtw_syntax::testmodel::{self, Code, Definition, Import};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

/// The sources that now have a word less often, and those that have it more often.
type Shift = (Vec<usize>, Vec<usize>);

pub struct Gone<'a> {
    sources: Vec<Source<'a>>,
    shifts: OnceCell<HashMap<&'a str, Shift>>,
}

struct Source<'a> {
    change: &'a Change,
    /// Old and new. Only files that lost a word which a lost test uses are parsed.
    definitions: OnceCell<Option<(Vec<Definition>, Vec<Definition>)>>,
    deleted_lines: OnceCell<Vec<&'a str>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Removed,
    Renamed,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

impl<'a> Source<'a> {
    fn deleted_lines(&self) -> &[&'a str] {
        self.deleted_lines.get_or_init(|| {
            // Inline tests come last, and take their own lines with them when they go.
            let lines = |text: &'a Option<String>| -> Vec<&'a str> {
                text.as_deref()
                    .unwrap_or("")
                    .lines()
                    .map(str::trim)
                    .take_while(|line| *line != "#[cfg(test)]" && *line != "#[test]")
                    .collect()
            };
            let (old, new) = (lines(&self.change.old), lines(&self.change.new));
            let diff = TextDiff::configure().timeout(LONGEST_DIFF).diff_slices(&old, &new);
            let mut deleted = Vec::new();
            for op in diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal) {
                let (lost, put) = (&old[op.old_range()], &new[op.new_range()]);
                let is_edit = |line: &str| {
                    put.iter().take(200).any(|other| likeness(&words(line).collect(), &words(other).collect()) >= 0.5)
                };
                deleted.extend(lost.iter().filter(|line| lost.len() > put.len() && !is_edit(line)));
            }
            deleted
        })
    }

    fn definitions(&self) -> Option<&(Vec<Definition>, Vec<Definition>)> {
        let read = |text: &Option<String>| {
            text.as_ref().map_or(Some(Vec::new()), |text| testmodel::definitions(&self.change.path, text))
        };
        self.definitions.get_or_init(|| Some((read(&self.change.old)?, read(&self.change.new)?))).as_ref()
    }
}

impl<'a> Gone<'a> {
    pub fn new(changes: &'a [Change]) -> Self {
        let sources = changes
            .iter()
            .filter(|change| !paths::is_test_code(&change.path) && testmodel::Language::of(&change.path).is_some());
        Self {
            sources: sources
                .map(|change| Source { change, definitions: OnceCell::new(), deleted_lines: OnceCell::new() })
                .collect(),
            shifts: OnceCell::new(),
        }
    }

    fn shifts(&self) -> &HashMap<&'a str, Shift> {
        self.shifts.get_or_init(|| {
            let mut shifts: HashMap<&str, Shift> = HashMap::new();
            for (at, source) in self.sources.iter().enumerate() {
                let mut counts: HashMap<&str, i32> = HashMap::new();
                for (text, step) in [(&source.change.old, -1), (&source.change.new, 1)] {
                    words(text.as_deref().unwrap_or("")).for_each(|word| *counts.entry(word).or_default() += step);
                }
                for (word, count) in counts.into_iter().filter(|(_, count)| *count != 0) {
                    let (lost, gained) = shifts.entry(word).or_default();
                    if count < 0 { lost } else { gained }.push(at);
                }
            }
            shifts
        })
    }

    /// What became of a name that `code` uses, if the source no longer defines it.
    fn fate(&self, name: &str, code: &HashSet<&str>, is_keyword: bool) -> Option<Fate> {
        let (lost, gained) = self.shifts().get(name)?;
        for (old, new) in lost.iter().filter_map(|&at| self.sources[at].definitions()) {
            let is_meant = |found: &&Definition| {
                found.name == name && (!found.is_parameter || is_keyword && code.contains(found.owner.as_str()))
            };
            for definition in old.iter().filter(is_meant) {
                // A member that another class always had does not stand in for it, unless that may be the one in use.
                let is_distinctive = name.len() >= 8 && name.trim_matches('_').contains('_');
                let by_owner = definition.is_parameter || is_distinctive || code.contains(definition.owner.as_str());
                let stands_in = |other: &Definition| {
                    let is_heir = || {
                        !other.is_parameter && !old.iter().any(|known| known.name == name && known.owner == other.owner)
                    };
                    other.name == name
                        && other.is_parameter == definition.is_parameter
                        && (!by_owner || other.owner == definition.owner || is_heir())
                };
                let was_elsewhere = |&at: &usize| {
                    self.sources[at].definitions().is_some_and(|(old, new)| {
                        let count = |all: &[Definition]| all.iter().filter(|other| stands_in(other)).count();
                        count(new) > count(old)
                    })
                };
                if new.iter().any(stands_in) || gained.iter().any(was_elsewhere) {
                    continue;
                }
                let has_its_body = |other: &Definition| {
                    other.body == definition.body && !old.iter().any(|known| known.name == other.name)
                };
                let is_renamed = definition.body.tokens().count() > 3 && new.iter().any(has_its_body);
                return Some(if is_renamed { Fate::Renamed } else { Fate::Removed });
            }
        }
        None
    }

    /// Whether the source no longer defines this name, so that a test must stop using it.
    pub fn is_undefined(&self, name: &str) -> bool {
        self.fate(name, &HashSet::new(), false).is_some()
    }

    /// Whether this code uses something that was removed: a definition, a parameter, a warning, or a message or flag.
    pub fn took(&self, code: &[&Code]) -> bool {
        let tokens: Vec<&str> = code.iter().flat_map(|code| code.tokens()).collect();
        let used: HashSet<&str> = tokens.iter().map(|token| token.trim_start_matches('"')).collect();
        let bound = |as_keyword: bool| -> HashSet<&str> {
            let assigned = (0..tokens.len()).filter(|&at| matches!(tokens.get(at + 1), Some(&"=" | &":")));
            let is_keyword = |at: usize| at > 0 && matches!(tokens[at - 1], "(" | "," | "{" | ".");
            assigned.filter(|&at| is_keyword(at) == as_keyword).map(|at| tokens[at]).collect()
        };
        let (keywords, locals) = (bound(true), bound(false));
        let is_removed = |name: &str| self.fate(name, &used, keywords.contains(name)) == Some(Fate::Removed);
        let distinct: HashSet<&str> = tokens.iter().copied().collect();
        distinct.into_iter().any(|token| match token.strip_prefix('"') {
            // `patch("calc._round")`
            Some(text) => self.lost_text(text) || words(text).any(|word| word.contains('_') && is_removed(word)),
            // A local variable may share its name with anything.
            None if locals.contains(token) && !keywords.contains(token) => false,
            None => testmodel::is_name(token) && is_removed(token),
        }) || used.iter().any(|word| word.starts_with("__") && self.lost_member(word, &used))
    }

    /// The lines with this word that were deleted, with no line like them put in their place.
    fn deleted_lines(&self, word: &str) -> Vec<&'a str> {
        let Some((lost, gained)) = self.shifts().get(word) else { return Vec::new() };
        let lines = lost.iter().flat_map(|&at| self.sources[at].deleted_lines()).filter(|line| line.contains(word));
        let has_moved = |line: &str| {
            gained.iter().any(|&at| self.sources[at].change.new.as_ref().is_some_and(|new| new.contains(line)))
        };
        lines.copied().filter(|line| !has_moved(line)).collect()
    }

    /// Whether the line that held this message or flag is gone.
    fn lost_text(&self, text: &str) -> bool {
        let Some(longest) = words(text).max_by_key(|word| word.len()).filter(|_| text.len() >= 6) else { return false };
        let is_quoted =
            |line: &&str| line.split_once(text).is_some_and(|(before, _)| before.contains(['"', '\'', '`']));
        let remains =
            || self.sources.iter().any(|source| source.change.new.as_ref().is_some_and(|new| new.contains(text)));
        self.deleted_lines(longest).iter().any(is_quoted) && !remains()
    }

    /// Python's special attributes are made and unmade without a definition: in a table of names, or with `del`.
    fn lost_member(&self, name: &str, used: &HashSet<&str>) -> bool {
        let is_about_it =
            |line: &&str| line.starts_with(&format!("\"{name}\"")) || words(line).all(|word| used.contains(word));
        self.deleted_lines(name).iter().any(is_about_it)
    }

    /// Whether the source gives fewer warnings than it did.
    pub fn took_a_warning(&self) -> bool {
        !self.deleted_lines("warn").is_empty()
    }

    /// Whether an import of the file at `from` loads a module that was deleted, and not just moved.
    pub fn took_module(&self, import: &Import, from: &str) -> bool {
        let is_moved = |gone: &Change| {
            self.sources.iter().any(|other| {
                other.change.old.is_none()
                    && (other.change.new == gone.old
                        || paths::file_name(&other.change.path) == paths::file_name(&gone.path))
            })
        };
        let mut deleted = self.sources.iter().map(|source| source.change).filter(|change| change.new.is_none());
        deleted.any(|change| import.loads(from, &change.path) && !is_moved(change))
    }
}
