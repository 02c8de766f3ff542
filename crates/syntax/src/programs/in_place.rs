//! `sed -i`, `perl -pi` and their like, which write a file anew from its own content.

use super::{Action, Behaviour};
use crate::shell::{Options, Step, Word, listed};

/// Whether it edits in place and keeps only the lines that it prints or does not delete, which may be none.
pub fn filters_in_place(step: &Step) -> bool {
    let has = |letter: char| {
        let clusters = step.args().iter().filter_map(|arg| arg.text().strip_prefix('-'));
        clusters.filter(|letters| letters.len() < 5).any(|letters| letters.contains(letter))
    };
    let drops = |arg: &Word| {
        let address = arg.text().strip_suffix(['d', 'q', 'Q']);
        address.is_some_and(|address| address.is_empty() || address.ends_with(['/', '$', '!']) || address.contains(','))
            || listed("--quiet --silent", arg.text())
    };
    match step.program() {
        "sed" | "gsed" => has('n') || step.args().iter().any(drops),
        "perl" | "ruby" => has('n'),
        program => listed("awk gawk yq", program),
    }
}

pub(super) fn sed(args: &[Word]) -> Behaviour {
    let suffix_in = |arg: &Word| {
        let letters = arg.text().strip_prefix('-')?.trim_start_matches(['n', 'E', 'r', 's', 'z', 'u']);
        let long = || Some(letters.strip_prefix("-in-place")?.trim_start_matches('='));
        letters.strip_prefix(['i', 'I']).or_else(long).map(str::to_owned)
    };
    let Some((at, suffix)) = args.iter().enumerate().find_map(|(at, arg)| Some((at, suffix_in(arg)?))) else {
        return Behaviour::default();
    };
    // BSD sed takes the backup suffix as a word of its own.
    let apart = args.get(at + 1).map(Word::text).filter(|next| next.is_empty() || listed(".bak .orig", next));
    let rest = [&args[..at], &args[at + 1 + usize::from(apart.is_some())..]].concat();
    let options = Options::parse(&rest, "-e -f -l --expression --file");
    let scripts = usize::from(!options.has("-e -f --expression --file"));
    edits(options.operands.into_iter().skip(scripts).collect(), apart.unwrap_or(&suffix))
}

/// `perl -pi -e` and `ruby -pi -e`. `None` for any other use of them.
pub(super) fn one_liner(args: &[Word]) -> Option<Behaviour> {
    fn letters(arg: &Word) -> Option<&str> {
        Some(arg.text().strip_prefix('-')?.trim_start_matches(['p', 'n', 'l', 'a', 'w', '0', '7']))
    }
    let suffix = args.iter().find_map(|arg| letters(arg)?.strip_prefix('i'))?;
    let code = args.iter().rposition(|arg| letters(arg).is_some_and(|letters| listed("e E ie", letters)))?;
    Some(edits(args.iter().skip(code + 2).filter(|arg| !arg.text().starts_with('-')).cloned().collect(), suffix))
}

fn edits(files: Vec<Word>, suffix: &str) -> Behaviour {
    let backed_up = files.iter().filter_map(Word::known).filter(|_| !suffix.is_empty() && !suffix.contains('*'));
    let backups = backed_up.map(|file| (file.into(), Word::Known(format!("{file}{suffix}")))).collect();
    Behaviour { actions: files.into_iter().map(Action::Edit).collect(), backups, ..Behaviour::default() }
}
