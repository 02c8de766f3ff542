//! A runner's arguments as flags and words. Lists of flags are written as one string, with spaces.

use crate::shell::{Options, listed};

#[derive(Debug, Default)]
pub struct Args<'a> {
    pub flags: Vec<(String, Option<&'a str>)>,
    pub words: Vec<&'a str>,
    /// What follows `--`.
    pub rest: &'a [String],
}

impl<'a> Args<'a> {
    /// `valued` names the flags that take a value. `-abc` is three flags.
    pub fn parse(args: &'a [String], valued: &str) -> Self {
        Self::read(args, valued, false)
    }

    /// For programs whose long flags have one dash.
    pub fn parse_single_dash(args: &'a [String], valued: &str) -> Self {
        Self::read(args, valued, true)
    }

    fn read(args: &'a [String], valued: &str, single_dash: bool) -> Self {
        let split = Options::split_loosely(args, valued, single_dash);
        // Runners take `-k=word` for `-k word`.
        let text = |(_, text): (usize, &'a str)| text.strip_prefix('=').unwrap_or(text);
        Self {
            flags: split.options.into_iter().map(|(name, value)| (name, value.map(text))).collect(),
            words: split.operands.into_iter().map(|index| args[index].as_str()).collect(),
            rest: &args[split.rest..],
        }
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(name, value)| listed(names, name) && *value != Some("false"))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = String> {
        self.flags.iter().filter(move |(name, _)| listed(names, name)).filter_map(|(_, value)| value.map(String::from))
    }

    pub fn value(&self, names: &str) -> Option<String> {
        self.values(names).last()
    }

    /// The flags among these that are present, as they would be typed.
    pub fn typed(&self, names: &str) -> impl Iterator<Item = String> {
        let present = self.flags.iter().filter(move |(name, _)| listed(names, name));
        present.map(|(name, value)| value.map_or_else(|| name.clone(), |value| format!("{name}={value}")))
    }

    /// The words on both sides of `--`. A number is the value of a flag that we do not know, never a path.
    pub fn operands(&self) -> Vec<String> {
        let words = self.words.iter().copied().chain(self.rest.iter().map(String::as_str));
        words.filter(|word| !word.starts_with('-') && word.parse::<f64>().is_err()).map(String::from).collect()
    }
}

/// The arguments after a subcommand, if they start with it.
pub fn after<'a>(subcommand: &str, args: &'a [String]) -> Option<&'a [String]> {
    args.split_first().filter(|(first, _)| listed(subcommand, first)).map(|(_, rest)| rest)
}
