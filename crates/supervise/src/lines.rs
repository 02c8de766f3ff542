//! Whether a rewrite kept someone's lines. Reformatting, rewording and moving them all keep them.

use std::collections::HashMap;

/// How often each line occurs, layout aside.
#[derive(Clone, Debug, Default)]
pub struct Lines(HashMap<String, usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gone {
    Nothing,
    Some,
    Most,
}

impl Lines {
    pub fn of(bytes: &[u8]) -> Self {
        let mut lines = Self::default();
        for line in smtw_base::files::decode(bytes).lines().filter(|line| !line.trim().is_empty()) {
            *lines.0.entry(line.split_whitespace().collect::<Vec<_>>().join(" ")).or_default() += 1;
        }
        lines
    }

    /// `None` for a binary file.
    pub fn of_text(bytes: &[u8]) -> Option<Self> {
        (!bytes.contains(&0)).then(|| Self::of(bytes))
    }

    /// Whether `file` has what these lines added to `base`. `None` if they added none, and so nothing would show.
    pub fn live_on_in(&self, file: &Self, base: &Self) -> Option<bool> {
        let added = self.without(base);
        let gone = added.gone(&added.within(&self.without(file)), &file.without(self).within(&file.without(base)));
        (added.count() > 0).then_some(gone == Gone::Nothing)
    }

    pub fn count(&self) -> usize {
        self.0.values().sum()
    }

    fn times(&self, line: &str) -> usize {
        self.0.get(line).copied().unwrap_or(0)
    }

    fn with_counts(&self, count: impl Fn(&str, usize) -> usize) -> Self {
        let counted = self.0.iter().map(|(line, &times)| (line, count(line, times)));
        Self(counted.filter(|&(_, times)| times > 0).map(|(line, times)| (line.clone(), times)).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        self.with_counts(|line, times| times.saturating_sub(other.times(line)))
    }

    pub fn within(&self, other: &Self) -> Self {
        self.with_counts(|line, times| times.min(other.times(line)))
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(line, times)| *self.0.entry(line).or_default() += times);
    }

    fn words(&self) -> HashMap<&str, usize> {
        let mut words = HashMap::new();
        for (line, times) in &self.0 {
            for word in line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                *words.entry(word).or_default() += times;
            }
        }
        words
    }

    /// How much of these lines is gone, when `missing` of them gave way to `arrived`.
    pub fn gone(&self, missing: &Self, arrived: &Self) -> Gone {
        let new_words = arrived.words();
        let mut letters = 0;
        let mut kept = 0;
        for (word, times) in missing.words() {
            letters += word.len() * times;
            kept += word.len() * times.min(new_words.get(word).copied().unwrap_or(0));
        }
        match 2 * kept >= letters {
            true => Gone::Nothing,
            false if 2 * missing.count() >= self.count() => Gone::Most,
            false => Gone::Some,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_whose_words_went_too_are_gone() {
        let gone = |old: &str, new: &str| {
            let [old, new] = [old, new].map(|text| Lines::of(text.as_bytes()));
            old.gone(&old.without(&new), &new.without(&old))
        };
        assert_eq!(gone("call(first,second)\n", "call(\n    first,\n    second,\n)\r\n"), Gone::Nothing);
        assert_eq!(gone("retries = 5\nwait = 1\n", "wait = 1\nretries = 7\n"), Gone::Nothing);
        assert_eq!(gone("one\ntwo\nthree\n", "one\nthree\n"), Gone::Some);
        assert_eq!(gone("PORT=1\nKEY=a-long-value\n", "PORT=1\nKEY=\n"), Gone::Most);
    }
}
