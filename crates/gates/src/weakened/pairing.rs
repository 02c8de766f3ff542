//! Finding what each baseline test became.

use super::Parsed;
use super::words::{called, likeness, stems, words};
use foldhash::HashMap;
use smtw_syntax::testmodel::{self, Code, Test};
use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

/// Up to this many, every old item is compared with every new one. Beyond it, with those that share its rarest words.
const FEW: usize = 48;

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
        pairing.pair_by_title();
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
            let mut names: Vec<(&str, usize)> = news.iter().map(|&at| (self.new[at].test.name.as_str(), at)).collect();
            names.sort_unstable();
            for old in olds {
                let start = format!("{}_", self.old[old].test.name);
                let longer = &names[names.partition_point(|(name, _)| *name < start.as_str())..];
                let longer = longer.iter().take_while(|(name, _)| name.starts_with(&start)).map(|(_, at)| *at);
                if let Some(first) = longer.clone().min().filter(|_| longer.count() > 1) {
                    self.pair(old, first);
                }
            }
        }
    }

    /// A test that was rewritten keeps most of its title, and some of its code.
    fn pair_by_title(&mut self) {
        for (olds, news) in self.groups(|at| Some(at.path())) {
            let titles = |all: &[Located], picked: &[usize]| -> Vec<BTreeSet<String>> {
                picked.iter().map(|&at| stems(&all[at].test.name).collect()).collect()
            };
            let (ours, theirs) = (titles(&self.old, &olds), titles(&self.new, &news));
            let score = |old: usize, new: usize| {
                let [was, is] = [self.old[olds[old]], self.new[news[new]]].map(|at| at.test);
                let score = likeness(&ours[old], &theirs[new]);
                let is_like = || likeness(&words(&was.body).collect(), &words(&is.body).collect()) >= 0.2;
                (ours[old].len() > 1 && score >= 0.7 && is_like()).then_some(score)
            };
            best_pairs(&ours, &theirs, score).into_iter().for_each(|(old, new)| self.pair(olds[old], news[new]));
        }
    }

    /// Copies of one test in several files became a single test in another.
    fn pair_merged_copies(&mut self) {
        let mut copies: HashMap<&str, Vec<(Located, usize)>> = HashMap::default();
        for (copy, new) in self.old.iter().zip(&self.became).filter_map(|(copy, new)| Some((*copy, (*new)?))) {
            if copy.path() != self.new[new].path() {
                copies.entry(&copy.test.name).or_default().push((copy, new));
            }
        }
        for (this, became) in self.old.iter().zip(&mut self.became).filter(|(_, became)| became.is_none()) {
            let is_twin = |(copy, new): &&(Located, usize)| {
                this.path() != self.new[*new].path()
                    && likeness(&Features::of(copy.test).words, &Features::of(this.test).words) >= 0.85
            };
            *became =
                copies.get(this.test.name.as_str()).and_then(|copies| copies.iter().find(is_twin)).map(|twin| twin.1);
        }
    }

    /// A test that was rewritten elsewhere still uses the same unusual values.
    fn pair_by_rare_values(&mut self) {
        for (olds, news) in self.groups(|_| Some(())) {
            let rare = |at: Located<'a>| -> BTreeSet<&str> {
                at.test
                    .body
                    .literals()
                    .filter(|value| value.len() > 4 && *value != "false" && *value != "False")
                    .collect()
            };
            let ours: Vec<_> = olds.iter().map(|&at| rare(self.old[at])).collect();
            let theirs: Vec<_> = news.iter().map(|&at| rare(self.new[at])).collect();
            let score =
                |old: usize, new: usize| (ours[old].len() >= 3 && ours[old].is_subset(&theirs[new])).then_some(1.0);
            best_pairs(&ours, &theirs, score).into_iter().for_each(|(old, new)| self.pair(olds[old], news[new]));
        }
    }

    fn pair_alike<K: Hash + Eq>(&mut self, least: f64, key: impl Fn(Located<'a>) -> Option<K>) {
        for (olds, news) in self.groups(key).into_iter().filter(|(_, news)| !news.is_empty()) {
            if let ([old], [new], 0.0) = (&olds[..], &news[..], least) {
                self.pair(*old, *new);
                continue;
            }
            let ours: Vec<Features> = olds.iter().map(|&at| Features::of(self.old[at].test)).collect();
            let theirs: Vec<Features> = news.iter().map(|&at| Features::of(self.new[at].test)).collect();
            let score = |old: usize, new: usize| {
                let same_name = self.old[olds[old]].test.name == self.new[news[new]].test.name;
                let is_candidate = same_name || ours[old].exercises_the_same(&theirs[new]);
                is_candidate.then(|| likeness(&ours[old].words, &theirs[new].words)).filter(|score| *score >= least)
            };
            let words = |all: &[Features<'a>]| all.iter().map(|features| features.words.clone()).collect::<Vec<_>>();
            for (old, new) in best_pairs(&words(&ours), &words(&theirs), score) {
                self.pair(olds[old], news[new]);
            }
        }
    }
}

/// Pairs of positions, the best score first, with no item in two.
fn best_pairs<W: Ord + Hash>(
    olds: &[BTreeSet<W>],
    news: &[BTreeSet<W>],
    score: impl Fn(usize, usize) -> Option<f64>,
) -> Vec<(usize, usize)> {
    let mut holders: HashMap<&W, Vec<usize>> = HashMap::default();
    for (at, words) in news.iter().enumerate().filter(|_| news.len() > FEW) {
        words.iter().for_each(|word| holders.entry(word).or_default().push(at));
    }
    let mut scores = Vec::new();
    for (old, words) in olds.iter().enumerate() {
        let mut lists: Vec<&Vec<usize>> = words.iter().filter_map(|word| holders.get(word)).collect();
        lists.sort_by_key(|list| list.len());
        // Of many that are equally like it, the one in the same place is the likeliest.
        let place = old * news.len() / olds.len();
        let near = |list: &Vec<usize>| {
            let start = list.partition_point(|&at| at < place).saturating_sub(FEW / 8);
            list[start..].iter().take(FEW / 4).copied().collect::<Vec<_>>()
        };
        let candidates: BTreeSet<usize> = if news.len() > FEW {
            lists.into_iter().take(4).flat_map(near).collect()
        } else {
            (0..news.len()).collect()
        };
        scores.extend(candidates.into_iter().filter_map(|new| Some((score(old, new)?, old, new))));
    }
    scores.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut old_is_free = vec![true; olds.len()];
    let mut new_is_free = vec![true; news.len()];
    scores.retain(|&(_, old, new)| {
        let is_free = old_is_free[old] && new_is_free[new];
        if is_free {
            (old_is_free[old], new_is_free[new]) = (false, false);
        }
        is_free
    });
    scores.into_iter().map(|(_, old, new)| (old, new)).collect()
}

fn take_at<T: Copy>(old: &mut Vec<T>, new: &mut Vec<T>, places: Vec<(usize, usize)>) -> Vec<(T, T)> {
    let pairs = places.iter().map(|&(was, is)| (old[was], new[is])).collect();
    let (olds, news): (BTreeSet<usize>, BTreeSet<usize>) = places.into_iter().unzip();
    for (list, taken) in [(old, olds), (new, news)] {
        let mut at = 0..;
        list.retain(|_| at.next().is_some_and(|at| !taken.contains(&at)));
    }
    pairs
}

/// Takes out of both lists, for each old item, the first new one that has its key and fits it.
pub fn take_keyed<T: Copy, K: Hash + Eq>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    key: impl Fn(&T) -> K,
    fits: impl Fn(&T, &T) -> bool,
) -> Vec<(T, T)> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
    new.iter().enumerate().for_each(|(at, item)| waiting.entry(key(item)).or_default().push_back(at));
    let mut partner = |item: &T| {
        let queue = waiting.get_mut(&key(item))?;
        queue.remove(queue.iter().position(|&at| fits(item, &new[at]))?)
    };
    let places = old.iter().enumerate().filter_map(|(at, item)| Some((at, partner(item)?))).collect();
    take_at(old, new, places)
}

/// Takes out pairs, the most alike first. `handicap` lowers a pair's score, or rules the pair out.
pub fn take_likest<'w, T: Copy>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    words: impl Fn(T) -> BTreeSet<&'w str>,
    handicap: impl Fn(&T, &T) -> Option<f64>,
) -> Vec<(T, T)> {
    let mut pairs = Vec::new();
    while !old.is_empty() && !new.is_empty() {
        // With a word that all share, each item has candidates however unlike they are.
        let sets =
            |all: &[T]| all.iter().map(|item| words(*item).into_iter().chain([""]).collect()).collect::<Vec<_>>();
        let (ours, theirs): (Vec<BTreeSet<&str>>, Vec<BTreeSet<&str>>) = (sets(old), sets(new));
        let score = |was: usize, is: usize| Some(likeness(&ours[was], &theirs[is]) - handicap(&old[was], &new[is])?);
        let places = best_pairs(&ours, &theirs, score);
        if places.is_empty() {
            break;
        }
        pairs.extend(take_at(old, new, places));
    }
    pairs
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

/// The code with every name blanked, which a rename leaves as it was.
pub fn shape(code: &Code) -> Vec<&str> {
    code.essence().map(|token| if testmodel::is_name(token) { "" } else { token }).collect()
}
