//! What the tests of a change check now and did not before, which may be what one of them lost.

use super::looser::{claim_key, is_looser, is_membership, is_same};
use super::pairing::take_keyed;
use super::paths;
use super::words::{called, is_telling, literals, sides, stems, subject_calls, words};
use foldhash::{HashMap, HashSet};
use smtw_syntax::testmodel::{Assertion, Form, Row, Test};
use std::cell::{Cell, OnceCell, RefCell};

/// The assertions and cases that one version of a test has and the other lacks.
#[derive(Clone, Default)]
pub struct Extra<'a> {
    pub assertions: Vec<&'a Assertion>,
    pub rows: Vec<&'a Row>,
}

impl<'a> Extra<'a> {
    pub fn all(test: &'a Test) -> Self {
        Self { assertions: test.assertions.iter().collect(), rows: test.rows.iter().collect() }
    }

    /// What only the old has, and what only the new has.
    pub fn between(old: &'a Test, new: &'a Test) -> (Self, Self) {
        let mut lost = Self::all(old);
        let mut gained = Self::all(new);
        let key = |found: &&Assertion| (claim_key(&found.claim), found.defect.is_some(), found.guard.is_some());
        take_keyed(&mut lost.assertions, &mut gained.assertions, key, |old, new| is_same(&old.claim, &new.claim));
        take_keyed(&mut lost.rows, &mut gained.rows, |row| row.code.essence().collect::<Vec<_>>(), |_, _| true);
        (lost, gained)
    }

    pub fn is_empty(&self) -> bool {
        self.assertions.is_empty() && self.rows.is_empty()
    }
}

/// What one test gained.
pub struct Gain<'a> {
    pub path: &'a str,
    pub test: &'a Test,
    pub extra: Extra<'a>,
    /// The words of its set-up and rows.
    prepared: HashSet<&'a str>,
    /// How many more lost tests it can stand in for.
    room: Cell<usize>,
}

impl<'a> Gain<'a> {
    /// `room`: how many tests it amounts to that were not there before.
    pub fn new(path: &'a str, test: &'a Test, extra: Extra<'a>, room: usize) -> Self {
        let prepared = words(&test.setup).chain(test.rows.iter().flat_map(|row| words(&row.code))).collect();
        Self { path, test, extra, prepared, room: Cell::new(room) }
    }

    pub fn live(&self) -> impl Iterator<Item = &'a Assertion> {
        self.extra.assertions.iter().copied().filter(|new| new.counts())
    }

    /// The assertions that its rows are fed to, if they could stand for this one.
    pub fn templates(&self, old: &Assertion) -> impl Iterator<Item = &'a Assertion> {
        let candidates = if self.test.rows.is_empty() { &[][..] } else { &self.test.assertions };
        candidates.iter().filter(move |new| {
            let calls_it = |name: &str| self.prepared.contains(name) || sides(new).iter().any(|side| side.has(name));
            let builds_input =
                |name: &str| name.starts_with(char::is_uppercase) && called(&old.claim.subject).last() != Some(name);
            (new.guard.is_none() || old.guard.is_some() || !self.extra.rows.is_empty())
                && new.counts()
                && (old.claim.form == Form::Raises) == (new.claim.form == Form::Raises)
                && called(&old.claim.subject).all(|name| calls_it(name) || builds_input(name))
                && !is_looser(&old.claim, &new.claim)
        })
    }

    pub fn row_for(&self, old: &Assertion) -> Option<&'a Row> {
        self.templates(old).find_map(|template| {
            let is_new = self.extra.assertions.iter().any(|new| std::ptr::eq(*new, template));
            let is_fixed = |literal: &str| literals(template).any(|own| own == literal) || self.test.setup.has(literal);
            let needed: Vec<&str> = literals(old).filter(|literal| !is_fixed(literal)).collect();
            let has_values = |row: &&Row| {
                needed.iter().all(|literal| row.code.has(literal))
                    && (!old.claim.expected.has("-") || row.code.has("-") || template.claim.expected.has("-"))
            };
            match is_new {
                true => self.test.rows.iter().find(has_values),
                false => self.extra.rows.iter().copied().find(has_values),
            }
        })
    }

    fn has(&self, word: &str) -> bool {
        self.prepared.contains(word) || self.live().any(|new| sides(new).iter().any(|side| side.has(word)))
    }

    /// Whether it now covers a case with these values, in a row or written out.
    fn holds_row(&self, old: &Row, values: &[&str]) -> bool {
        let in_row =
            |row: &&Row| values.iter().all(|value| row.code.has(value)) && row.code.has("-") == old.code.has("-");
        let is_written_out = || self.live().next().is_some() && values.iter().all(|value| self.has(value));
        self.extra.rows.iter().any(in_row) || self.test.rows.is_empty() && is_written_out()
    }
}

/// Every gain, indexed so that a large change costs no more per test than a small one.
pub struct Gains<'a> {
    all: Vec<Gain<'a>>,
    by_claim: HashMap<u64, Vec<&'a Assertion>>,
    by_file: HashMap<&'a str, Vec<usize>>,
    titles: RefCell<HashMap<String, HashSet<String>>>,
    has_tables: bool,
    by_word: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Gains<'a> {
    pub fn new(all: Vec<Gain<'a>>) -> Self {
        let mut by_claim: HashMap<u64, Vec<&Assertion>> = HashMap::default();
        for new in all.iter().flat_map(Gain::live) {
            by_claim.entry(claim_key(&new.claim)).or_default().push(new);
        }
        let mut by_file: HashMap<&str, Vec<usize>> = HashMap::default();
        all.iter().enumerate().for_each(|(at, gain)| by_file.entry(gain.path).or_default().push(at));
        let has_tables = all.iter().any(|gain| !gain.test.rows.is_empty());
        Self { all, by_claim, by_file, titles: RefCell::default(), has_tables, by_word: OnceCell::new() }
    }

    /// The gains that have all these words.
    fn having<'w>(&self, wanted: impl IntoIterator<Item = &'w str>) -> impl Iterator<Item = &Gain<'a>> {
        let index = self.by_word.get_or_init(|| {
            let mut index: HashMap<&str, Vec<usize>> = HashMap::default();
            for (at, gain) in self.all.iter().enumerate() {
                let used =
                    if gain.extra.rows.is_empty() { gain.live().collect() } else { Extra::all(gain.test).assertions };
                for word in used.into_iter().flat_map(sides).flat_map(words).chain(gain.prepared.iter().copied()) {
                    let holders = index.entry(word).or_default();
                    holders.extend((holders.last() != Some(&at)).then_some(at));
                }
            }
            index
        });
        let mut lists: Vec<&[usize]> =
            wanted.into_iter().map(|word| index.get(word).map_or(&[][..], Vec::as_slice)).collect();
        lists.sort_by_key(|list| list.len());
        let rarest = lists.first().copied().unwrap_or_default();
        rarest.iter().filter(move |at| lists.iter().all(|list| list.binary_search(at).is_ok())).map(|&at| &self.all[at])
    }

    /// Leaves out of `lost` what some test still checks, and what could not fail before either.
    pub fn forget_kept(&self, lost: &mut Extra) {
        lost.assertions.retain(|old| old.counts() && !self.holds(old));
        lost.rows.retain(|old| {
            let mut values: Vec<&str> = old.code.literals().collect();
            if values.is_empty() {
                values.extend(old.code.names());
            }
            !self.having(values.iter().copied()).any(|gain| gain.holds_row(old, &values))
        });
    }

    /// Whether some test now makes this assertion, as it was or through a table.
    fn holds(&self, old: &Assertion) -> bool {
        let is_it = |new: &&Assertion| is_same(&old.claim, &new.claim) && (new.guard.is_none() || old.guard.is_some());
        let wanted = literals(old).chain(called(&old.claim.subject).last());
        let wanted = wanted.chain(old.claim.subject.names().take(usize::from(vocabulary_is_bare(old))));
        self.by_claim.get(&claim_key(&old.claim)).is_some_and(|alike| alike.iter().any(is_it))
            || self.has_tables && self.having(wanted).any(|gain| gain.row_for(old).is_some())
    }

    /// A new assertion, in any test, that asks the same question as this one and no less exactly.
    pub fn successor(&self, old: &Assertion, test: &Test) -> Option<&'a Assertion> {
        let call = called(&old.written).last();
        let wanted = old.written.literals().chain(call.or_else(|| old.claim.subject.names().last()));
        let mut candidates = self.having(wanted).flat_map(|gain| gain.live().map(|new| (gain.test, new)));
        let found = candidates.find(|(holder, new)| {
            let same_values = || {
                old.written.literals().eq(new.written.literals())
                    && old.claim.expected.literals().eq(new.claim.expected.literals())
            };
            let same_call = || {
                call.is_some()
                    && (old.claim.subject.same(&new.claim.subject)
                        || called(&new.written).last() == call && same_values())
            };
            let in_subtest = || {
                holder.suites.last() == Some(&test.name)
                    && old.written.names().last() == new.written.names().last()
                    && same_values()
            };
            old.claim.form == new.claim.form && (same_call() || in_subtest()) && !is_looser(&old.claim, &new.claim)
        });
        found.map(|(_, new)| new)
    }

    /// A new assertion, however it is put, in a test that still has the values which this one was about.
    pub fn restatement(&self, old: &Assertion) -> Option<&'a Assertion> {
        let expected = if is_membership(&old.claim) { &old.claim.subject } else { &old.claim.expected };
        let answers: Vec<&str> = expected.literals().filter(|literal| is_telling(literal)).collect();
        let wanted =
            if answers.is_empty() { literals(old).filter(|literal| is_telling(literal)).collect() } else { answers };
        // A short value says little by itself.
        let is_rare = wanted.iter().map(|literal| literal.len()).sum::<usize>() >= 10;
        let call = subject_calls(&old.claim.subject).first().map(|(_, name)| *name).filter(|_| !is_rare);
        let holders = self.having(wanted.iter().copied().chain(call)).filter(|_| !wanted.is_empty());
        holders.into_iter().find_map(|gain| {
            let mut fit = gain.live().filter(|new| !is_looser(&old.claim, &new.claim));
            let in_rows = || gain.extra.rows.iter().any(|row| row.code.has(wanted[0]));
            let stated = fit.find(|new| literals(new).any(|own| own == wanted[0]));
            stated.or_else(|| gain.test.assertions.iter().find(|new| new.counts()).filter(|_| in_rows()))
        })
    }

    /// New tests that put the same questions to the same code as these assertions did.
    fn rivals(&self, path: &str, lost: &[&Assertion]) -> Vec<&Gain<'a>> {
        let topics: Vec<&str> = lost.iter().filter_map(|old| topic(old)).collect();
        let is_near = |gain: &&Gain| gain.path == path || topics.iter().all(|topic| topic.len() > 7);
        self.having(topics.iter().copied()).filter(is_near).collect()
    }

    /// Takes a new test that was written in place of one with these assertions.
    pub fn take_rewrite(&self, path: &str, test: &Test, lost: &[&Assertion]) -> Option<&'a Assertion> {
        // In one suite, the same answer to another question will do.
        let answers = lost.iter().flat_map(|old| words(&old.claim.expected)).filter(|word| word.len() > 7);
        let neighbours = self
            .having(answers)
            .filter(|gain| gain.path == path && test.suites.len() > 1 && gain.test.suites == test.suites);
        self.rivals(path, lost).into_iter().chain(neighbours).filter(|gain| gain.room.get() > 0).find_map(|gain| {
            let answer = |old: &&Assertion| {
                let is_like = |new: &&Assertion| {
                    new.counts()
                        && (old.claim.form == Form::Raises) == (new.claim.form == Form::Raises)
                        && !is_looser(&old.claim, &new.claim)
                        && (topic(old) == topic(new)
                            || old.claim.expected == new.claim.expected && !new.claim.expected.is_empty()
                            || !gain.test.rows.is_empty())
                };
                gain.test.assertions.iter().find(is_like)
            };
            let answers: Vec<&Assertion> = lost.iter().map(answer).collect::<Option<_>>()?;
            gain.room.set(gain.room.get() - 1);
            answers.first().copied()
        })
    }

    /// Whether a test that gained something is set up with this value.
    pub fn prepares(&self, literal: &str) -> bool {
        self.having([literal]).any(|gain| gain.prepared.contains(literal))
    }

    pub fn uses(&self, literal: &str) -> bool {
        self.having([literal]).next().is_some()
    }

    /// Whether the new tests of a file speak of most of what this title did.
    pub fn retitles(&self, path: &str, test: &Test) -> bool {
        let mut titles = self.titles.borrow_mut();
        let new = titles.entry(path.to_owned()).or_insert_with(|| {
            let added = self.in_file(path);
            added
                .flat_map(|gain| gain.test.suites.iter().skip(1).chain([&gain.test.name]))
                .flat_map(|part| stems(part))
                .collect()
        });
        let old: Vec<String> = stems(&test.name).collect();
        old.len() > 1 && 2 * old.iter().filter(|stem| new.contains(*stem)).count() >= old.len()
    }

    /// Whether a file with a like name has new tests, and so may have taken the place of this one.
    pub fn has_namesake(&self, path: &str) -> bool {
        let own: Vec<String> = stems(paths::stem(path)).filter(|stem| stem.len() > 1 && stem != "spec").collect();
        self.by_file
            .keys()
            .any(|other| stems(paths::stem(other)).any(|stem| own.iter().any(|own| stem.starts_with(own))))
    }

    fn in_file(&self, path: &str) -> impl Iterator<Item = &Gain<'a>> {
        self.by_file.get(path).into_iter().flatten().map(|&at| &self.all[at])
    }

    /// Whether something new is asked of the code that this assertion was about, so that it may live on unrecognised.
    pub fn has_rival(&self, path: &str, old: &Assertion) -> bool {
        !self.rivals(path, &[old]).is_empty()
    }
}

fn vocabulary_is_bare(assertion: &Assertion) -> bool {
    literals(assertion).next().is_none() && called(&assertion.claim.subject).next().is_none()
}

/// The function that an assertion is about, or else the value.
fn topic(assertion: &Assertion) -> Option<&str> {
    let subject = &assertion.claim.subject;
    let about = if subject.names().next().is_some() { subject } else { &assertion.claim.expected };
    subject_calls(about).first().map(|(_, name)| *name).or_else(|| about.names().last())
}
