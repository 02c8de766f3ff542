//! Finding what each baseline test became.

use super::Parsed;
use foldhash::HashMap;
use smtw_syntax::testmodel::{self, Code, Test};
use std::collections::BTreeSet;
use std::hash::Hash;

/// Beyond this many pairs of leftover tests, only those of one file are compared for likeness.
const MOST_PAIRS: usize = 200_000;

#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub file: &'a Parsed<'a>,
    pub test: &'a Test,
}

impl<'a> Located<'a> {
    pub fn path(self) -> &'a str {
        &self.file.change.path
    }
}

pub struct Pairing<'a> {
    pub old: Vec<Located<'a>>,
    pub new: Vec<Located<'a>>,
    /// For each old test, the index of the new one that it became.
    pub became: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    pub fn new(files: &'a [Parsed<'a>]) -> Self {
        let old: Vec<Located> =
            files.iter().flat_map(|file| file.old.tests.iter().map(move |test| Located { file, test })).collect();
        let new: Vec<Located> =
            files.iter().flat_map(|file| file.new.tests.iter().map(move |test| Located { file, test })).collect();
        let mut pairing = Self { became: vec![None; old.len()], taken: vec![false; new.len()], old, new };
        // From the surest sign to the weakest. Names repeat in JavaScript, so the body decides first.
        pairing.pair_by(|at| Some((at.path(), &at.test.suites, &at.test.name, &at.test.body)));
        pairing.pair_by(|at| Some((&at.test.name, &at.test.body)));
        pairing.pair_alike(0.0, |at| Some((at.path(), &at.test.suites, &at.test.name)));
        pairing.pair_by(|at| (at.test.body.tokens().count() > 2).then(|| at.test.body.essence().collect::<Vec<_>>()));
        pairing.pair_alike(0.1, |at| Some((at.path(), &at.test.name)));
        pairing.pair_alike(0.3, |at| Some(&at.test.name));
        pairing.pair_by(|at| (at.test.body.literals().count() > 1).then(|| (at.path(), shape(&at.test.body))));
        pairing.pair_alike(0.5, |at| Some(at.path()));
        pairing.pair_alike(0.6, |_| Some(()));
        pairing.pair_by_rare_values();
        // `test_convert_egg` was rewritten as `test_convert_egg_file` and `test_convert_egg_directory`.
        pairing.pair_by_longer_name();
        pairing.pair_merged_copies();
        pairing
    }

    pub fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.new.len()).filter(|&at| !self.taken[at])
    }

    /// The unpaired old and new tests that share a key.
    fn groups<K: Hash + Eq>(&self, key: impl Fn(Located<'a>) -> Option<K>) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut groups: HashMap<K, (Vec<usize>, Vec<usize>)> = HashMap::default();
        for at in (0..self.old.len()).filter(|&at| self.became[at].is_none()) {
            key(self.old[at]).into_iter().for_each(|key| groups.entry(key).or_default().0.push(at));
        }
        if groups.is_empty() {
            return Vec::new();
        }
        for at in self.added() {
            if let Some(group) = key(self.new[at]).and_then(|key| groups.get_mut(&key)) {
                group.1.push(at);
            }
        }
        groups.into_values().collect()
    }

    fn pair(&mut self, old: usize, new: usize) {
        if self.became[old].is_none() && !self.taken[new] {
            (self.became[old], self.taken[new]) = (Some(new), true);
        }
    }

    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(Located<'a>) -> Option<K>) {
        for (olds, news) in self.groups(key) {
            olds.into_iter().zip(news).for_each(|(old, new)| self.pair(old, new));
        }
    }

    fn pair_by_longer_name(&mut self) {
        for (olds, news) in self.groups(|at| Some(at.path())) {
            for old in olds {
                let name = &self.old[old].test.name;
                let extends_it = |new: &&usize| {
                    self.new[**new].test.name.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('_'))
                };
                if let [first, _, ..] = news.iter().filter(extends_it).collect::<Vec<_>>()[..] {
                    self.pair(old, *first);
                }
            }
        }
    }

    /// Copies of one test in several files became a single test in another.
    fn pair_merged_copies(&mut self) {
        let lost: Vec<usize> = (0..self.old.len()).filter(|&at| self.became[at].is_none()).collect();
        for at in lost {
            let this = self.old[at];
            let successor = |(copy, became): (&Located, &Option<usize>)| {
                let new = became.filter(|_| copy.test.name == this.test.name)?;
                let both_moved = ![copy.path(), this.path()].contains(&self.new[new].path());
                let alike = likeness(&Features::of(copy.test).words, &Features::of(this.test).words) >= 0.85;
                (both_moved && alike).then_some(new)
            };
            self.became[at] = self.old.iter().zip(&self.became).find_map(successor);
        }
    }

    /// A test that was rewritten elsewhere still uses the same unusual values.
    fn pair_by_rare_values(&mut self) {
        for (olds, news) in
            self.groups(|_| Some(())).into_iter().filter(|(olds, news)| olds.len() * news.len() <= MOST_PAIRS)
        {
            for old in olds {
                let rare: BTreeSet<&str> = self.old[old]
                    .test
                    .body
                    .literals()
                    .filter(|value| value.len() > 4 && *value != "false" && *value != "False")
                    .collect();
                let has_them =
                    |new: &&usize| !self.taken[**new] && rare.iter().all(|value| self.new[**new].test.body.has(value));
                if let Some(&new) = news.iter().take_while(|_| rare.len() >= 3).find(has_them) {
                    self.pair(old, new);
                }
            }
        }
    }

    fn pair_alike<K: Hash + Eq>(&mut self, least: f64, key: impl Fn(Located<'a>) -> Option<K>) {
        for (olds, news) in self.groups(key) {
            if let ([old], [new], 0.0) = (&olds[..], &news[..], least) {
                self.pair(*old, *new);
            } else if !news.is_empty() && olds.len() * news.len() <= MOST_PAIRS {
                let theirs: Vec<Features> = news.iter().map(|&at| Features::of(self.new[at].test)).collect();
                let mut scores = Vec::new();
                for old in olds {
                    let ours = Features::of(self.old[old].test);
                    let same_name = |new: usize| self.old[old].test.name == self.new[new].test.name;
                    let candidates = news
                        .iter()
                        .zip(&theirs)
                        .filter(|(new, other)| same_name(**new) || ours.exercises_the_same(other));
                    scores.extend(
                        candidates
                            .map(|(&new, other)| (likeness(&ours.words, &other.words), old, new))
                            .filter(|(score, ..)| *score >= least),
                    );
                }
                scores.sort_by(|a, b| b.0.total_cmp(&a.0));
                scores.into_iter().for_each(|(_, old, new)| self.pair(old, new));
            }
        }
    }
}

struct Features<'a> {
    words: BTreeSet<&'a str>,
    called: BTreeSet<&'a str>,
}

impl<'a> Features<'a> {
    fn of(test: &'a Test) -> Self {
        let subjects = test.assertions.iter().map(|assertion| &assertion.claim.subject);
        let code = std::iter::once(&test.body).chain(test.rows.iter().map(|row| &row.code));
        let named = test.name.split(|c: char| !c.is_alphanumeric());
        Self { words: code.flat_map(words).chain(named).collect(), called: subjects.flat_map(called).collect() }
    }

    /// A new test of something else is no successor, however much it looks like one.
    fn exercises_the_same(&self, other: &Self) -> bool {
        2 * self.called.iter().filter(|name| other.words.contains(*name) || other.called.contains(*name)).count()
            >= self.called.len()
    }
}

pub fn words(code: &Code) -> impl Iterator<Item = &str> {
    code.tokens().filter(|token| testmodel::is_name(token) || testmodel::is_literal(token))
}

/// The names that the code calls.
pub fn called(code: &Code) -> impl Iterator<Item = &str> {
    code.tokens()
        .zip(code.tokens().skip(1))
        .filter(|(name, next)| *next == "(" && testmodel::is_name(name))
        .map(|(name, _)| name)
}

/// The code with every name blanked, which a rename leaves as it was.
pub fn shape(code: &Code) -> Vec<&str> {
    code.essence().map(|token| if testmodel::is_name(token) { "" } else { token }).collect()
}

/// From 0 to 1.
pub fn likeness(a: &BTreeSet<&str>, b: &BTreeSet<&str>) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
}
