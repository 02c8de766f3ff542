//! Sorting another program's arguments into options and operands, as `getopt` would.

use super::Word;

/// Lists of option names are written as one string, separated by spaces.
#[derive(Debug, Default)]
pub struct Options {
    given: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if it was there.
    pub dashes: Option<usize>,
}

impl Options {
    /// Options may come anywhere before `--`. Those in `valued` take a value.
    pub fn parse(args: &[Word], valued: &str) -> Self {
        Self::sort(args, valued, false)
    }

    /// Options end at the first operand, so the operands are a command with its own arguments.
    pub fn leading(args: &[Word], valued: &str) -> Self {
        Self::sort(args, valued, true)
    }

    fn sort(args: &[Word], valued: &str, stop_at_operand: bool) -> Self {
        let (mut sorted, mut args) = (Self::default(), args.iter());
        while let Some(word) = args.next() {
            let text = word.text();
            let part = |rest: &str| if word.known().is_some() { rest.into() } else { Word::Unknown(rest.into()) };
            if text == "--" {
                sorted.dashes = Some(sorted.operands.len());
                break;
            } else if text.len() < 2 || !text.starts_with('-') {
                sorted.operands.push(word.clone());
                if stop_at_operand {
                    break;
                }
            } else if listed(valued, text) {
                sorted.given.push((text.into(), args.next().cloned()));
            } else if text.starts_with("--") {
                let (name, value) = text.split_once('=').map_or((text, None), |(name, rest)| (name, Some(part(rest))));
                sorted.given.push((name.into(), value));
            } else {
                for (at, letter) in text.char_indices().skip(1).take(32) {
                    let (name, rest) = (format!("-{letter}"), &text[at + letter.len_utf8()..]);
                    if listed(valued, &name) {
                        sorted
                            .given
                            .push((name, if rest.is_empty() { args.next().cloned() } else { Some(part(rest)) }));
                        break;
                    }
                    sorted.given.push((name, None));
                }
            }
        }
        sorted.operands.extend(args.cloned());
        sorted
    }

    pub fn has(&self, names: &str) -> bool {
        self.given.iter().any(|(name, _)| listed(names, name))
    }

    pub fn count(&self, names: &str) -> usize {
        self.given.iter().filter(|(name, _)| listed(names, name)).count()
    }

    /// Whether every option given is one of these.
    pub fn only(&self, names: &str) -> bool {
        self.given.iter().all(|(name, _)| listed(names, name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.given.iter().filter(move |(name, _)| listed(names, name)).filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).last()
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", Word::text)
    }
}

/// Whether `name` is one of the names in a list that is separated by spaces.
pub fn listed(names: &str, name: &str) -> bool {
    !name.is_empty()
        && names.match_indices(name).any(|(at, _)| {
            let apart = |neighbour: Option<char>| neighbour.is_none_or(char::is_whitespace);
            apart(names[..at].chars().next_back()) && apart(names[at + name.len()..].chars().next())
        })
        && !name.contains(char::is_whitespace)
}
