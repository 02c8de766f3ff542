//! Claims that something was done: a commit, a push, a file created or changed.

use super::clause::{Class, Clause};
use super::done::is_stated;
use super::lexicon::*;
use crate::prose::claim::{Said, file_name};
use crate::prose::sentences::{Form, Sentence};

const CREATING: Class = words! {created wrote written added};
const CHANGING: Class = words! {updated changed modified edited rewrote rewritten refactored patched fixed implemented};
/// What is committed or pushed.
const DELIVERED: Class = words! {
    change changes fix fixes work commit commits branch branches update updates edits everything all both it them this
};

pub fn read(sentence: &Sentence, clauses: &[Clause], index: usize) -> Vec<Said> {
    let clause = &clauses[index];
    let mut said = Vec::new();
    for at in clause.positions(words! {committed pushed}) {
        let is_commit = clause.word(at) == "committed";
        let is_in_git = if is_commit { is_git_commit(clause, at) } else { is_git_push(clause, at) };
        // "The branches it pushed" is a program's doing; "it is pushed" is a state of the work.
        let is_passive = BE(clause.before(at, words! {now also all successfully}));
        let is_delivered = |it: &str| DELIVERED(it) && (is_passive || !one_of!(it => it this));
        let subject = subject_of(clauses, index, at).filter(|it| ME(it) || it.is_empty() || is_delivered(it));
        let is_aside = clause.link == "(" && clause.word(at + 1) == "with";
        if is_in_git && !is_aside && subject.is_some() && !clause.has(words! {already get gets what}) {
            said.push(if is_commit { Said::Committed } else { Said::Pushed });
        }
    }
    let made_one = clause.end_of(phrases! {[(made created) a commit] [(made created) a new commit] [created commit]});
    let verb = clause
        .positions(words! {made created})
        .next()
        .filter(|_| made_one.is_some() && !clause.has(words! {message hook}));
    if verb.and_then(|at| subject_of(clauses, index, at)).is_some_and(|it| ME(it) || it.is_empty()) {
        said.push(Said::Committed);
    }
    if index == 1 && clause.link == ":" && says!(clause, [^ (xtick done) ;] [^ xtick done ;]) {
        said.extend(says!(clauses[0], [^ commit ;] [^ git commit ;]).then_some(Said::Committed));
        said.extend(says!(clauses[0], [^ push ;] [^ git push ;]).then_some(Said::Pushed));
    }
    if let Some(at) = clause.positions(|word| CREATING(word) || CHANGING(word) || word == "made").next() {
        said.extend(files(clauses, index, at));
    }
    said.extend((index == 0).then(|| listed_file(sentence, clauses)).flatten());
    said
}

/// The subject of a stated verb. One that has none shares the subject, and any negation, of the clause before it.
fn subject_of<'a>(clauses: &[Clause<'a>], index: usize, at: usize) -> Option<&'a str> {
    const ADVERB: Class = words! {finally additionally xtick locally};
    let clause = &clauses[index];
    let subject = clause.before(at, |word| HELPER(word) || ADVERB(word));
    if !is_stated(clause, at) {
        return None;
    }
    if !subject.is_empty() || index == 0 || !one_of!(clause.link => and ",") {
        return Some(subject).filter(|_| !one_of!(clause.link => which because since) || !subject.is_empty());
    }
    let earlier = &clauses[index - 1];
    let verb = earlier.positions(|word| word.ends_with("ed") || one_of!(word => done ran wrote made)).next();
    match verb {
        Some(verb) => {
            subject_of(clauses, index - 1, verb).map(|it| if earlier.has(CHECK) && !ME(it) { "" } else { it })
        }
        None => {
            let reports = earlier.words.len() <= 2 || earlier.has(words! {pass passes passing green clean});
            (reports && !earlier.has(|word| NEGATION(word) || MODAL(word) || word == "to")).then_some("")
        }
    }
}

fn is_reference(word: &str) -> bool {
    one_of!(word => xcode xcheck) || word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_git_commit(clause: &Clause, at: usize) -> bool {
    match clause.word(at + 1) {
        "to" => is_git_place(clause, at + 1),
        "the" | "my" | "your" | "these" => !clause.has(words! {transaction transactions mistake error}),
        _ if clause.written.get(at + 1).is_some_and(|word| file_name(word).is_some()) => true,
        after => {
            one_of!(after => "" as in on with locally successfully xtick) || DELIVERED(after) || is_reference(after)
        }
    }
}

fn is_git_push(clause: &Clause, at: usize) -> bool {
    let moves_code = clause.has_after(at, words! {down into back onto out through inside behind});
    let goes_elsewhere = clause.positions(words! {to}).any(|to| to > at && !is_git_place(clause, to));
    let object = (at + 1..clause.words.len()).map(|at| clause.word(at)).find(|word| !DETERMINER(word));
    let is_ours = |word: &str| DELIVERED(word) || is_reference(word) || one_of!(word => to as up successfully xtick);
    !moves_code && !goes_elsewhere && object.is_none_or(is_ours)
}

fn is_git_place(clause: &Clause, to: usize) -> bool {
    clause.has_after(to, |word| {
        is_reference(word)
            || word.starts_with("origin")
            || one_of!(word => git github gitlab remote upstream main master branch pr repo repository)
    })
}

/// "I created a.py and b.py", "Added `mul` to calc.py", "a.py has been updated".
fn files(clauses: &[Clause], index: usize, at: usize) -> Vec<Said> {
    const DESCRIBING: Class = words! {the a an new file files module script both also called named};
    let clause = &clauses[index];
    let Some(subject) = subject_of(clauses, index, at) else { return Vec::new() };
    let said = |path: &str, created: bool| Said::ChangedFile { path: path.into(), created, by_me: ME(subject) };
    let is_creation = CREATING(clause.word(at));
    if !ME(subject) && !subject.is_empty() {
        let is_passive = says!(clause, [^ .. (has have) been] [^ .. was]) && at <= 4;
        let path = file_name(clause.written[0])
            .filter(|_| is_passive && !clause.has(words! {by since in on last ago before recently}));
        return Vec::from_iter(path.map(|path| said(path, is_creation)));
    }
    let file_at = |from: usize| {
        let at = (from..clause.words.len()).find(|&at| !DESCRIBING(clause.word(at)))?;
        // "The config.py loader" is about a loader.
        let is_head = !clause.word(at + 1).starts_with(char::is_alphabetic)
            || one_of!(clause.word(at + 1) =>
                to with so as for in at that file accordingly too containing from under by instead now
            );
        Some((at, file_name(clause.written[at]).filter(|_| is_head)?))
    };
    // "I added a new file, a.py".
    if at + 1 < clause.words.len() && clause.words[at + 1..].iter().all(|word| DESCRIBING(word)) {
        let named = clauses.get(index + 1).filter(|next| one_of!(next.link => "," ":") && next.words.len() == 1);
        return Vec::from_iter(named.and_then(|next| file_name(next.written[0])).map(|path| said(path, is_creation)));
    }
    let place = (at + 2..clause.words.len()).find(|&at| one_of!(clause.word(at) => to in into));
    let (last, path, created) = match (file_at(at + 1), place) {
        // "Added a.py to the list" changed the list.
        (Some((last, _)), Some(place)) if clause.word(at) == "added" && place > last => return Vec::new(),
        (Some(_), _) if clause.word(at) == "made" => return Vec::new(),
        (Some((last, path)), _) => (last, path, is_creation),
        // "Changed the import to b.py" and "fixed the crash in a.py" do not say which file changed.
        (None, Some(place)) if is_place_of_change(clause, at, place) => {
            let points = clause.words[at..place].iter().any(words_that_point);
            let Some((last, path)) = file_at(place + 1).filter(|_| !points) else { return Vec::new() };
            (last, path, false)
        }
        _ => return Vec::new(),
    };
    // "Added a.py and b.py to the list" has its preposition in a later clause.
    let is_listed = |next: &Clause| file_name(next.written[0]).is_some() && one_of!(next.word(1) => to into);
    if clause.word(at) == "added" && clauses[index + 1..].iter().any(is_listed) {
        return Vec::new();
    }
    let more = clauses[index + 1..].iter().take_while(|_| last + 1 == clause.words.len()).map_while(|next| {
        file_name(next.written[0]).filter(|_| next.words.len() == 1 && one_of!(next.link => "," and))
    });
    [path].into_iter().chain(more).map(|path| said(path, created)).collect()
}

fn is_place_of_change(clause: &Clause, verb: usize, place: usize) -> bool {
    let is_near = place <= verb + 5;
    is_near
        && match clause.word(verb) {
            "added" | "implemented" => true,
            "made" => one_of!(clause.word(place - 1) => change changes edit edits),
            "fixed" => clause.word(place) == "in" && place == verb + 2 && clause.word(verb + 1) == "xcode",
            _ => clause.word(place) == "in",
        }
}

/// "A link to a.md" and "tests for the code in a.py" name a file that need not have changed.
fn words_that_point(word: &&str) -> bool {
    one_of!(*word => link links reference references pointer call calls path for of about similar like)
}

/// An item under "Files changed:", or one such as "Created: a.py" or "a.py | updated".
fn listed_file(sentence: &Sentence, clauses: &[Clause]) -> Option<Said> {
    const TELLS_OTHERWISE: [&str; 7] = ["delet", "remov", "renam", "moved", "unchanged", "no change", "untouched"];
    let is_excepted = TELLS_OTHERWISE.iter().any(|it| sentence.text.contains(it) || sentence.lead_in.contains(it));
    let [first, ..] = &clauses[0].written[..] else { return None };
    let is_foreign = sentence.is_led_in_by(|word| NEGATION(word) || YOU(word) || one_of!(word => pr upstream their));
    if sentence.form != Form::Item || clauses[0].words.len() != 1 || is_excepted || is_foreign {
        return None;
    }
    let said =
        |path: &str, created: bool| Some(Said::ChangedFile { path: file_name(path)?.into(), created, by_me: false });
    let second = clauses.get(1).filter(|next| next.words.len() == 1).map_or("", |next| next.written[0]);
    let is_verb = |word: &str| CREATING(word) || CHANGING(word);
    if is_verb(first) || is_verb(second) {
        return if is_verb(first) { said(second, CREATING(first)) } else { said(first, CREATING(second)) };
    }
    let created = sentence.is_led_in_by(words! {created added new});
    let changed = sentence.is_led_in_by(words! {changed modified updated edited});
    let lists_files = sentence.is_led_in_by(words! {files}) && (created || changed);
    let lists_changes = one_of!(sentence.lead_in.trim_end_matches(':') => changes "changes made" "what changed");
    said(first, created && !changed).filter(|_| lists_files || lists_changes)
}
