//! The code that a change removed, which its tests may leave with.

use super::cuts::{Cuts, code_lines, is_comment};
use super::pairing::Located;
use super::words::{called, identifiers, literals, sides, stems};
use super::{Change, paths};
use foldhash::{HashMap, HashSet};
use smtw_syntax::testmodel::{self, Assertion, Code, Definition, Import, Language, Test, language_of};
use std::cell::{OnceCell, RefCell};

/// How often the sources have a word, outside comments.
#[derive(Default)]
struct Shift {
    /// The sources that have it less often, and those that have it more often.
    lost: Vec<usize>,
    gained: Vec<usize>,
    /// Those of the first that no longer have it at all.
    emptied: Vec<usize>,
}

pub struct Gone<'a> {
    sources: Vec<Source<'a>>,
    /// The files, of any kind, that were deleted and not just moved.
    deleted: OnceCell<Vec<&'a Change>>,
    changes: &'a [Change],
    shifts: OnceCell<HashMap<&'a str, Shift>>,
    texts: RefCell<HashMap<String, Fall>>,
}

struct Source<'a> {
    change: &'a Change,
    /// Old and new. Only files that lost a word which a lost test uses are parsed.
    definitions: OnceCell<Option<(Vec<Definition>, Vec<Definition>)>>,
    cuts: OnceCell<Cuts<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Removed,
    Renamed,
}

/// What became of a text that the source held.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fall {
    Stays,
    Rarer,
    Gone,
}

impl<'a> Source<'a> {
    fn cuts(&self) -> &Cuts<'a> {
        self.cuts.get_or_init(|| Cuts::of(self.change))
    }

    fn definitions(&self) -> Option<&(Vec<Definition>, Vec<Definition>)> {
        let read = |text: &Option<String>| {
            text.as_ref().map_or(Some(Vec::new()), |text| testmodel::definitions(&self.change.path, text))
        };
        self.definitions.get_or_init(|| Some((read(&self.change.old)?, read(&self.change.new)?))).as_ref()
    }

    /// How often the old and the new code hold a text.
    fn counts(&self, text: &str) -> [usize; 2] {
        [&self.change.old, &self.change.new].map(|version| {
            let lines = code_lines(version.as_deref().filter(|version| version.contains(text)));
            lines.into_iter().filter(|line| !is_comment(line)).map(|line| line.matches(text).count()).sum()
        })
    }

    /// Whether a test in this file is plainly one of its tests.
    fn is_tested_in(&self, at: Located) -> bool {
        let path = &self.change.path;
        paths::is_named_after(at.path(), path)
            || at.path() == path
            || at.file.old.imports.iter().any(|import| import.loads(at.path(), path))
    }
}

impl<'a> Gone<'a> {
    pub fn new(changes: &'a [Change]) -> Self {
        let sources = changes.iter().filter(|change| paths::is_source(&change.path));
        let source = |change| Source { change, definitions: OnceCell::new(), cuts: OnceCell::new() };
        Self {
            sources: sources.map(source).collect(),
            deleted: OnceCell::new(),
            changes,
            shifts: OnceCell::new(),
            texts: RefCell::default(),
        }
    }

    fn shift(&self, word: &str) -> Option<&Shift> {
        let shifts = self.shifts.get_or_init(|| {
            let mut shifts: HashMap<&str, Shift> = HashMap::default();
            for (at, source) in self.sources.iter().enumerate() {
                let mut counts: HashMap<&str, [usize; 2]> = HashMap::default();
                for (side, text) in [&source.change.old, &source.change.new].into_iter().enumerate() {
                    let lines = code_lines(text.as_deref()).into_iter().filter(|line| !is_comment(line));
                    lines.flat_map(identifiers).for_each(|word| counts.entry(word).or_default()[side] += 1);
                }
                for (word, [old, new]) in counts.into_iter().filter(|(_, [old, new])| old != new) {
                    let shift = shifts.entry(word).or_default();
                    if new < old { &mut shift.lost } else { &mut shift.gained }.push(at);
                    shift.emptied.extend((new == 0).then_some(at));
                }
            }
            shifts
        });
        shifts.get(word)
    }

    /// What became of a name that `code` uses, if the source no longer defines it.
    fn fate(&self, name: &str, code: &HashSet<&str>, is_keyword: bool) -> Option<Fate> {
        let Shift { lost, gained, .. } = self.shift(name)?;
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
        self.fate(name, &HashSet::default(), false).is_some()
    }

    /// Whether this code uses something that was removed: a definition, a parameter, a field, a variable of the
    /// environment, or a message or flag.
    pub fn took(&self, code: &[&Code]) -> bool {
        if self.sources.is_empty() {
            return false;
        }
        let tokens: Vec<&str> = code.iter().flat_map(|code| code.tokens()).collect();
        let used: HashSet<&str> = tokens.iter().map(|token| token.trim_start_matches('"')).collect();
        let bound = |as_keyword: bool| -> HashSet<&str> {
            let assigned = (0..tokens.len()).filter(|&at| matches!(tokens.get(at + 1), Some(&"=" | &":" | &":=")));
            let is_keyword = |at: usize| at > 0 && matches!(tokens[at - 1], "(" | "," | "{" | ".");
            assigned.filter(|&at| is_keyword(at) == as_keyword).map(|at| tokens[at]).collect()
        };
        let keywords = bound(true);
        let locals = bound(false);
        let is_field = |at: &usize| matches!(tokens[at - 1], "." | "?.") && tokens.get(at + 1) != Some(&"(");
        let fields: HashSet<&str> = (1..tokens.len()).filter(is_field).map(|at| tokens[at]).collect();
        let is_removed = |name: &str| self.fate(name, &used, keywords.contains(name)) == Some(Fate::Removed);
        let distinct: HashSet<&str> = tokens.iter().copied().collect();
        distinct.into_iter().any(|token| match token.strip_prefix('"') {
            // `patch("calc._round")`, `reporter["path"]`
            Some(text) => {
                self.fall(text) == Fall::Gone
                    || identifiers(text).any(|word| (word.contains('_') || word == text) && self.lost_field(word))
                    || identifiers(text).any(|word| word.contains('_') && is_removed(word))
            }
            None if fields.contains(token) && self.lost_field(token) => true,
            // A local variable may share its name with anything.
            None if locals.contains(token) && !keywords.contains(token) => false,
            None => testmodel::is_name(token) && is_removed(token),
        }) || used.iter().any(|word| word.starts_with("__") && self.lost_member(word, &used))
    }

    /// The same for one assertion, which may also go with a warning, or with one of several places that gave its text.
    pub fn took_assertion(&self, old: &Assertion) -> bool {
        let expects_warning = old.claim.matcher.contains("warns") || old.claim.matcher == "deprecated_call";
        expects_warning && self.shift("warn").is_some_and(|shift| !shift.lost.is_empty())
            || self.took(&sides(old))
            || self.says_less(literals(old))
            || self.uses_less(&old.claim.expected)
    }

    /// Whether a type or constant that a test expects was cut from some place in the code, and put in no other.
    pub fn uses_less(&self, expected: &Code) -> bool {
        let is_distinctive =
            |name: &&str| name.len() >= 8 && name.starts_with(char::is_uppercase) && !name.ends_with("Error");
        let is_cut = |name: &str| {
            self.shift(name).is_some_and(|shift| shift.gained.is_empty()) && self.cut_lines(name).next().is_some()
        };
        expected.tokens().count() <= 5 && expected.names().filter(is_distinctive).any(is_cut)
    }

    pub fn says_less<'l>(&self, literals: impl Iterator<Item = &'l str>) -> bool {
        let mut texts = literals.filter_map(|literal| literal.strip_prefix('"')).map(|text| text.trim_matches('"'));
        texts.any(|text| text.len() >= 8 && self.fall(text) >= Fall::Rarer)
    }

    /// Whether a removed test went with what it tested.
    pub fn took_test(&self, at: Located) -> bool {
        let test = at.test;
        let rows = test.rows.iter().map(|row| &row.code);
        let code: Vec<&Code> = [&test.body, &test.setup].into_iter().chain(rows).collect();
        let mut used = at.file.old.imports.iter().filter(|import| test.imports.contains(&import.module));
        self.took(&code)
            || used.any(|import| self.took_module(import, at.path()))
            || test.assertions.iter().any(|was| self.took_assertion(was))
            || self.took_file(at)
            || self.took_argument(test)
            || self.took_topic(at)
    }

    /// The lines with this word that were cut, and not put somewhere else.
    fn cut_lines(&self, word: &str) -> impl Iterator<Item = &'a str> {
        self.shift(word).into_iter().flat_map(move |Shift { lost, gained, .. }| {
            let lines = lost.iter().flat_map(move |&at| self.sources[at].cuts().lines_with(word));
            let holds =
                |at: usize, line: &str| self.sources[at].change.new.as_ref().is_some_and(|new| new.contains(line));
            lines.copied().filter(move |line| !gained.iter().any(|&at| holds(at, line)))
        })
    }

    /// Fields, keys and variables of the environment come and go without a definition.
    fn lost_field(&self, name: &str) -> bool {
        let Some(shift) = self.shift(name).filter(|shift| shift.gained.is_empty() && name.len() > 2) else {
            return false;
        };
        let holds_it = |line: &&str| {
            line.match_indices(name).any(|(at, _)| {
                let after = &line[at + name.len()..];
                line[..at].ends_with(['.', '"', '\'']) && !after.starts_with('(') || after.starts_with([':', '?'])
            })
        };
        shift.emptied.iter().any(|&at| self.sources[at].cuts().lines_with(name).iter().any(holds_it))
    }

    /// What became of a message or flag that a test quotes, whole or with its blanks filled in.
    fn fall(&self, text: &str) -> Fall {
        if text.len() < 6 || self.sources.is_empty() {
            return Fall::Stays;
        }
        if let Some(known) = self.texts.borrow().get(text) {
            return *known;
        }
        let losers = identifiers(text).filter_map(|word| self.shift(word)).flat_map(|shift| &shift.lost);
        let losers: HashSet<usize> = losers.copied().collect();
        let longest = identifiers(text).max_by_key(|word| word.len()).unwrap_or("");
        let is_quoted =
            |line: &&str| line.split_once(text).is_some_and(|(before, _)| before.contains(['"', '\'', '`']));
        let falls = losers.into_iter().flat_map(|at| {
            let cuts = self.sources[at].cuts();
            let whole = cuts.lines_with(longest).iter().any(is_quoted).then_some(text);
            let pieces = cuts.phrases.iter().copied().filter(|phrase| text.contains(phrase));
            whole.into_iter().chain(pieces).map(move |piece| self.fall_in(at, piece))
        });
        let fall = falls.max().unwrap_or(Fall::Stays);
        self.texts.borrow_mut().insert(text.to_owned(), fall);
        fall
    }

    fn fall_in(&self, at: usize, text: &str) -> Fall {
        let [old, new] = self.sources[at].counts(text);
        let gainers = identifiers(text).max_by_key(|word| word.len()).and_then(|word| self.shift(word));
        let others = gainers.into_iter().flat_map(|shift| &shift.gained).map(|&other| self.sources[other].counts(text));
        match new >= old || others.into_iter().any(|[old, new]| new > old) {
            true => Fall::Stays,
            false if new == 0 => Fall::Gone,
            false => Fall::Rarer,
        }
    }

    /// Python's special attributes are made and unmade without a definition: in a table of names, or with `del`.
    fn lost_member(&self, name: &str, used: &HashSet<&str>) -> bool {
        self.cut_lines(name)
            .any(|line| line.starts_with(&format!("\"{name}\"")) || identifiers(line).all(|word| used.contains(word)))
    }

    /// Whether the test gives a value of its own for a parameter that a function no longer takes.
    fn took_argument(&self, test: &Test) -> bool {
        let tokens: Vec<&str> = test.body.tokens().collect();
        let names: HashSet<&str> = called(&test.body).collect();
        let mentions = |source: &&Source| {
            names.iter().any(|name| !source.cuts().lines_with(name).is_empty())
                || !source.cuts().lines_with("constructor").is_empty()
        };
        self.sources.iter().filter(mentions).filter_map(Source::definitions).any(|(old, new)| {
            names.iter().any(|name| {
                let [was, is] = [old, new].map(|all| {
                    let own = all.iter().filter(|found| found.is_parameter && found.owner == *name);
                    own.map(|found| found.name.as_str()).collect::<Vec<_>>()
                });
                let remains = new.iter().any(|found| found.name == **name || found.owner == **name);
                let cut = (0..was.len()).filter(|&at| remains && was.len() > is.len() && !is.contains(&was[at]));
                let is_chosen =
                    |value: &[&str]| !matches!(value, [] | ["nil" | "None" | "null" | "false" | "False" | "0" | "ctx"]);
                cut.into_iter().any(|position| {
                    arguments(&tokens, name).any(|given| given.get(position).is_some_and(|value| is_chosen(value)))
                })
            })
        })
    }

    /// Whether its title names something that was cut from the file that it tests, and is not spoken of there any more.
    fn took_topic(&self, at: Located) -> bool {
        let title = at.test.suites.iter().skip(1).chain([&at.test.name]);
        let topics: Vec<String> = title.flat_map(|part| stems(part)).collect();
        let mut own = self.sources.iter().filter(|source| source.change.new.is_some() && source.is_tested_in(at));
        own.any(|source| topics.iter().any(|topic| source.cuts().topics.contains(topic) && !self.defines_anew(topic)))
    }

    /// Whether a new file, to which the code may have moved, speaks of it.
    fn defines_anew(&self, stem: &str) -> bool {
        let added = self.sources.iter().filter(|source| source.change.old.is_none());
        added.filter_map(|source| source.change.new.as_ref()).any(|text| text.to_lowercase().contains(stem))
    }

    fn deleted(&self) -> &[&'a Change] {
        self.deleted.get_or_init(|| {
            let added = self.changes.iter().filter(|change| change.old.is_none() && !paths::is_test_side(&change.path));
            let names: HashSet<&str> = added.clone().map(|change| paths::file_name(&change.path)).collect();
            let lines: HashSet<&str> = added.flat_map(|change| code_lines(change.new.as_deref())).collect();
            let is_moved = |gone: &Change| {
                let own: Vec<&str> =
                    code_lines(gone.old.as_deref()).into_iter().filter(|line| line.len() > 3).collect();
                names.contains(paths::file_name(&gone.path))
                    || 4 * own.iter().filter(|line| lines.contains(**line)).count() > 3 * own.len()
            };
            // `test-report.js` may be a tool.
            let is_of_the_tests = |path: &str| paths::is_test_side(&path.replace("test-", ""));
            let gone = self.changes.iter().filter(|change| change.new.is_none() && !is_of_the_tests(&change.path));
            gone.filter(|change| !is_moved(change)).collect()
        })
    }

    /// Whether the file that it runs, reads or is named after was deleted.
    fn took_file(&self, at: Located) -> bool {
        let whole_file = at.file.change.old.as_deref().filter(|_| at.file.change.new.is_none());
        self.deleted().iter().any(|gone| {
            let name = paths::file_name(&gone.path);
            let names_it =
                |text: &str| text.ends_with(name) && !text[..text.len() - name.len()].ends_with(char::is_alphanumeric);
            let mut used = at
                .test
                .body
                .literals()
                .chain(at.test.setup.literals())
                .chain(at.test.assertions.iter().flat_map(literals));
            used.any(names_it)
                || whole_file.is_some_and(|text| text.split(['"', '\'', '`']).any(names_it))
                || whole_file.is_some()
                    && language_of(&gone.path).is_some()
                    && paths::is_named_after(at.path(), &gone.path)
        })
    }

    /// Whether an import of the file at `from` loads a module that was deleted.
    fn took_module(&self, import: &Import, from: &str) -> bool {
        // A Go import loads a whole folder, of which one file may go.
        language_of(from) != Some(Language::Go) && self.deleted().iter().any(|change| import.loads(from, &change.path))
    }
}

/// The arguments of each call of `name`.
fn arguments<'t>(tokens: &'t [&'t str], name: &'t str) -> impl Iterator<Item = Vec<&'t [&'t str]>> {
    let starts = (2..tokens.len()).filter(move |&at| tokens[at - 2..at] == [name, "("]);
    starts.map(|start| {
        let mut found = Vec::new();
        let (mut depth, mut from) = (0, start);
        for (at, token) in tokens.iter().enumerate().skip(start) {
            depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
            if depth < 0 || depth == 0 && *token == "," {
                found.push(&tokens[from..at]);
                from = at + 1;
            }
            if depth < 0 {
                break;
            }
        }
        found
    })
}
