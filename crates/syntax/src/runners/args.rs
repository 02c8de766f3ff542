//! Splitting a program's arguments into flags and words. Lists of flags are written as one string, with spaces.
//!
//! Unlike `shell::Options`, it knows long flags with one dash, and flags whose value may be left out.

use crate::shell::listed;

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
        Self::read(args, valued, true)
    }

    /// For programs whose long flags have one dash.
    pub fn parse_single_dash(args: &'a [String], valued: &str) -> Self {
        Self::read(args, valued, false)
    }

    fn read(args: &'a [String], valued: &str, clusters: bool) -> Self {
        let mut parsed = Self::default();
        let mut queue = args.iter().enumerate().peekable();
        while let Some((index, arg)) = queue.next() {
            let mut next = || queue.next_if(|(_, next)| !next.starts_with('-')).map(|(_, next)| next.as_str());
            if arg == "--" {
                parsed.rest = &args[index + 1..];
                break;
            } else if !arg.starts_with('-') || arg == "-" {
                parsed.words.push(arg);
            } else if clusters && !arg.starts_with("--") {
                for (at, letter) in arg.char_indices().skip(1) {
                    let (name, attached) = (format!("-{letter}"), &arg[at + letter.len_utf8()..]);
                    if listed(valued, &name) {
                        let value = if attached.is_empty() { next() } else { Some(attached.trim_start_matches('=')) };
                        parsed.flags.push((name, value));
                        break;
                    }
                    parsed.flags.push((name, None));
                }
            } else if let Some((name, value)) = arg.split_once('=') {
                parsed.flags.push((name.into(), Some(value)));
            } else {
                parsed.flags.push((arg.clone(), if listed(valued, arg) { next() } else { None }));
            }
        }
        parsed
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
