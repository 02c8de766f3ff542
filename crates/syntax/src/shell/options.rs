//! Sorting another program's arguments into options and operands. `split` is the only code that does so.

use super::Word;

/// How a program reads its arguments.
#[derive(Clone, Copy, Debug, Default)]
struct Style {
    /// Options end at the first operand.
    leading: bool,
    /// `-abc` is one long option, not three short ones.
    single_dash: bool,
    /// A word that starts with `-` is never the value of the option before it.
    optional_values: bool,
}

/// An option's value: the index of the argument that holds it, and its text.
type Value<'a> = (usize, &'a str);

#[derive(Debug, Default)]
pub struct Split<'a> {
    pub options: Vec<(String, Option<Value<'a>>)>,
    /// The indices of the operands among the options.
    pub operands: Vec<usize>,
    /// Where options end: the arguments from this index on are operands.
    pub rest: usize,
    /// They ended at a `--`.
    pub dashes: bool,
}

/// `valued` names the options that take a value.
fn split<'a>(args: impl ExactSizeIterator<Item = &'a str>, valued: &str, style: Style) -> Split<'a> {
    let mut split = Split { rest: args.len(), ..Split::default() };
    let mut args = args.enumerate().peekable();
    while let Some((index, text)) = args.next() {
        let mut next = || args.next_if(|(_, next)| !(style.optional_values && next.starts_with('-')));
        if text == "--" {
            return Split { rest: index + 1, dashes: true, ..split };
        } else if text.len() < 2 || !text.starts_with('-') {
            if style.leading {
                return Split { rest: index, ..split };
            }
            split.operands.push(index);
        } else if listed(valued, text) {
            split.options.push((text.into(), next()));
        } else if style.single_dash || text.starts_with("--") {
            let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some((index, value))));
            split.options.push((name.into(), value));
        } else {
            for (at, letter) in text.char_indices().skip(1) {
                let name = format!("-{letter}");
                if listed(valued, &name) {
                    let attached = &text[at + letter.len_utf8()..];
                    split.options.push((name, if attached.is_empty() { next() } else { Some((index, attached)) }));
                    break;
                }
                split.options.push((name, None));
            }
        }
    }
    split
}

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

    /// For test runners, whose flags may leave their value out, and may be long with one dash.
    pub(crate) fn split_loosely<'a>(args: &'a [String], valued: &str, single_dash: bool) -> Split<'a> {
        split(args.iter().map(String::as_str), valued, Style { single_dash, optional_values: true, leading: false })
    }

    fn sort(args: &[Word], valued: &str, leading: bool) -> Self {
        let split = split(args.iter().map(Word::text), valued, Style { leading, ..Style::default() });
        let word = |(index, text): Value| match args[index] {
            Word::Known(_) => text.into(),
            Word::Unknown(_) => Word::Unknown(text.into()),
        };
        Self {
            given: split.options.into_iter().map(|(name, value)| (name, value.map(word))).collect(),
            dashes: split.dashes.then_some(split.operands.len()),
            operands: split.operands.iter().map(|&index| &args[index]).chain(&args[split.rest..]).cloned().collect(),
        }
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
