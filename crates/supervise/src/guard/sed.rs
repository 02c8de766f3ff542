//! What a plain `sed -i` makes of a text, so that an edit to a settings file can be judged by its result.

use regex_lite::Regex;
use smtw_syntax::shell::{Options, Step, Word};

/// `None` for anything but `s/old/new/[g]` and `/pattern/d`.
pub fn apply(step: &Step, text: &str) -> Option<String> {
    let is_suffix = |arg: &&Word| arg.text().is_empty() || arg.text().starts_with("-i");
    let args: Vec<Word> = step.args().iter().filter(|arg| !is_suffix(arg)).cloned().collect();
    let options = Options::parse(&args, "-e --expression");
    if step.program() != "sed" || !options.only("-e --expression -E -r -i --in-place") {
        return None;
    }
    let mut scripts: Vec<&Word> = options.values("-e --expression").collect();
    scripts.extend(options.operands.first().filter(|_| scripts.is_empty()));
    scripts.into_iter().try_fold(text.to_owned(), |text, script| run(script.known()?, options.has("-E -r"), &text))
}

fn run(script: &str, extended: bool, text: &str) -> Option<String> {
    let lines = text.split_inclusive('\n').map(|line| line.split_at(line.trim_end_matches('\n').len()));
    if let Some(pattern) =
        script.strip_prefix('/').and_then(|rest| rest.strip_suffix("/d")).filter(|rest| !rest.contains('/'))
    {
        let pattern = regex(pattern, extended)?;
        return Some(lines.filter(|(line, _)| !pattern.is_match(line)).flat_map(|(line, end)| [line, end]).collect());
    }
    let mut rest = script.strip_prefix('s')?.chars();
    let delimiter = rest.next()?;
    let [old, new, flags @ ("" | "g")] = rest.as_str().split(delimiter).collect::<Vec<_>>()[..] else { return None };
    let old = regex(old, extended).filter(|_| !new.contains(['&', '\\']))?;
    let replace = |line| old.replacen(line, usize::from(flags.is_empty()), regex_lite::NoExpand(new));
    Some(lines.map(|(line, end)| format!("{}{end}", replace(line))).collect())
}

/// A pattern of `sed` or `grep`. In the basic syntax, a backslash turns these signs on and not off.
pub fn regex(pattern: &str, extended: bool) -> Option<Regex> {
    let (mut translated, mut chars) = (String::new(), pattern.chars());
    let is_swapped = |c: char| !extended && "(){}+?|".contains(c);
    while let Some(c) = chars.next() {
        match if c == '\\' { (true, chars.next()?) } else { (false, c) } {
            (escaped, c) if escaped != is_swapped(c) => translated.extend(['\\', c]),
            (_, c) => translated.push(c),
        }
    }
    Regex::new(&translated).ok()
}
