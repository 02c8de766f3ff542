//! Looks a command up in `commands.txt`.

use crate::shell::{Word, listed};

const TABLE: &str = include_str!("commands.txt");
/// Options that take no value in any of the table's programs.
const SWITCHES: &str = "-q --quiet --silent --verbose --debug -y --yes --force --global";

pub struct Found {
    pub kind: &'static str,
    /// Which of the arguments are the words of the subcommand.
    pub verbs: Vec<usize>,
}

/// An argument that is no option.
struct Operand<'a> {
    at: usize,
    text: &'a str,
    /// It follows an option, so it may be that option's value.
    may_be_a_value: bool,
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter_map(heading).filter(|kind| *kind != "harmless")
}

pub fn knows(program: &str) -> bool {
    rows(program).next().is_some()
}

pub fn find(program: &str, args: &[Word]) -> Option<Found> {
    let operands = operands(args);
    let fitting = |pattern: &str| {
        let (options, words): (Vec<&str>, Vec<&str>) = pattern.split(' ').partition(|word| word.starts_with('-'));
        let has_options = options.iter().all(|names| names.split('|').any(|name| has_option(args, name)));
        has_options.then(|| place(&words, &operands)).flatten()
    };
    let found = rows(program)
        .find_map(|(kind, patterns)| Some(Found { kind, verbs: patterns.split(", ").find_map(fitting)? }))?;
    (found.kind != "harmless").then_some(found)
}

fn heading(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']')
}

/// The kind and the patterns of each row for this program.
fn rows(program: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut kind = "";
    let lines = if TABLE.contains(program) { TABLE } else { "" }.lines();
    lines.filter(|line| !line.starts_with('#')).filter_map(move |line| {
        kind = heading(line).unwrap_or(kind);
        let (programs, patterns) = line.split_once(": ")?;
        listed(programs, program).then_some((kind, patterns))
    })
}

fn operands(args: &[Word]) -> Vec<Operand<'_>> {
    let takes_a_value = |option: &str| option.starts_with('-') && !option.contains('=') && !listed(SWITCHES, option);
    let operand = |(at, word): (usize, &'_ Word)| {
        (!word.text().starts_with(['-', '+'])).then(|| Operand {
            at,
            text: args[at].text(),
            may_be_a_value: at > 0 && takes_a_value(args[at - 1].text()),
        })
    };
    args.iter().enumerate().filter_map(operand).collect()
}

pub fn has_option(args: &[Word], name: &str) -> bool {
    let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
    let is_given = |arg: &str| {
        let cluster = arg.strip_prefix('-').filter(|all| all.len() < 5 && all.chars().all(|c| c.is_ascii_alphabetic()));
        arg == name
            || arg.split_once('=').is_some_and(|(given, value)| given == name && value != "false")
            || letter.zip(cluster).is_some_and(|(letter, cluster)| cluster.contains(letter))
    };
    let is_spaced = |pair: &[Word]| name.split_once('=') == Some((pair[0].text(), pair[1].text()));
    args.iter().map(Word::text).any(is_given) || args.windows(2).any(is_spaced)
}

/// Where the pattern's words stand among the arguments, if they all do.
fn place(pattern: &[&str], operands: &[Operand]) -> Option<Vec<usize>> {
    let (skips_any, pattern) = match pattern {
        ["..", rest @ ..] => (true, rest),
        _ => (false, pattern),
    };
    let Some((wanted, rest)) = pattern.split_first() else { return Some(Vec::new()) };
    let fits =
        |choice: &str, text: &str| choice.strip_suffix('*').map_or(choice == text, |start| text.starts_with(start));
    for (index, operand) in operands.iter().enumerate() {
        if wanted.split('|').any(|choice| operand.text.split(',').any(|part| fits(choice, part)))
            && let Some(mut later) = place(rest, &operands[index + 1..])
        {
            later.insert(0, operand.at);
            return Some(later);
        }
        if !skips_any && !operand.may_be_a_value {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A pattern that an earlier one shadows, or that is mistyped, would be dead without a sign.
    #[test]
    fn every_pattern_gives_its_own_kind() {
        let mut kind = "";
        for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(name) = heading(line) {
                kind = name;
                continue;
            }
            let (programs, patterns) = line.split_once(": ").expect(line);
            for pattern in patterns.split(", ") {
                let words = pattern.split(' ').filter(|word| *word != "..");
                let example = |word: &str| Word::Known(word.split('|').next().unwrap().replace('*', "x"));
                let args: Vec<Word> = words.map(example).collect();
                let found = find(programs.split(' ').next().unwrap(), &args);
                assert_eq!(found.map_or("harmless", |found| found.kind), kind, "{programs}: {pattern}");
            }
        }
    }
}
