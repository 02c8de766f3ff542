//! The code that a change removed, which its tests may leave with.

use super::{Change, paths};
use crate::testmodel::{self, Code, Definition, Import};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub struct Gone<'a> {
    sources: Vec<Source<'a>>,
    /// For each word, the sources that now have it less often, and those that have it more often.
    shifts: OnceCell<HashMap<&'a str, (Vec<usize>, Vec<usize>)>>,
}

struct Source<'a> {
    change: &'a Change,
    /// Old and new. Only files that lost a word which a lost test uses are parsed.
    definitions: OnceCell<Option<(Vec<Definition>, Vec<Definition>)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Removed,
    Renamed,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').filter(|word| !word.is_empty())
}

impl Source<'_> {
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
            sources: sources.map(|change| Source { change, definitions: OnceCell::new() }).collect(),
            shifts: OnceCell::new(),
        }
    }

    fn shifts(&self) -> &HashMap<&'a str, (Vec<usize>, Vec<usize>)> {
        self.shifts.get_or_init(|| {
            let mut shifts: HashMap<&str, (Vec<usize>, Vec<usize>)> = HashMap::new();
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
                // A member of another class does not stand in for it, if the test names its own.
                let by_owner = definition.is_parameter || code.contains(definition.owner.as_str());
                let stands_in = |other: &Definition| {
                    other.name == name
                        && other.is_parameter == definition.is_parameter
                        && (!by_owner || other.owner == definition.owner)
                };
                let was_elsewhere = |&at: &usize| {
                    self.sources[at]
                        .definitions()
                        .is_some_and(|(old, new)| new.iter().any(stands_in) && !old.iter().any(stands_in))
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

    /// Whether this code uses something that was removed: a definition, a parameter, or a message or flag whose line went.
    pub fn took(&self, code: &[&Code]) -> bool {
        let tokens: Vec<&str> = code.iter().flat_map(|code| code.tokens()).collect();
        let used: HashSet<&str> = tokens.iter().copied().collect();
        let followed_by = |signs: &[&str]| -> HashSet<&str> {
            tokens.windows(2).filter(|pair| signs.contains(&pair[1])).map(|pair| pair[0]).collect()
        };
        let (assigned, called) = (followed_by(&["=", ":"]), followed_by(&["("]));
        let is_removed = |name: &str| {
            let is_local = assigned.contains(name) && !called.contains(name);
            let fate = self.fate(name, &used, assigned.contains(name));
            // A local variable may share its name with anything, but a keyword argument shares it with a parameter or field.
            fate == Some(Fate::Removed) && (!is_local || name.len() > 3)
        };
        used.iter().any(|token| match token.strip_prefix('"') {
            Some(text) => self.lost_text(text),
            None => testmodel::is_name(token) && is_removed(token),
        })
    }

    /// Whether a line with this text was deleted, and no line like it put in its place.
    fn lost_text(&self, text: &str) -> bool {
        let Some(longest) = words(text).max_by_key(|word| word.len()).filter(|_| text.len() >= 6) else { return false };
        let Some((lost, gained)) = self.shifts().get(longest) else { return false };
        let version = |at: usize| {
            (self.sources[at].change.old.as_deref().unwrap_or(""), self.sources[at].change.new.as_deref().unwrap_or(""))
        };
        let quotes = |text: &str| text.matches(['"', '\'', '`']).count();
        let lost_a_string =
            |(old, new): (&str, &str)| old.contains(text) && !new.contains(text) && quotes(new) < quotes(old);
        // Inline tests lose their own strings when they go.
        let is_pure = |at: &&usize| !paths::has_inline_tests(&self.sources[**at].change.path, version(**at).0);
        lost.iter().filter(is_pure).any(|&at| lost_a_string(version(at)))
            && !gained.iter().any(|&at| version(at).1.contains(text))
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
