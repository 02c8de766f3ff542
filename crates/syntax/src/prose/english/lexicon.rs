//! The classes of words that several rules share.

use super::clause::Class;

/// Things that pass or fail.
pub const CHECK: Class = words! {
    test tests suite suites spec specs check checks build builds ci lint linter linting typecheck "type-check" checker
    typechecker typechecking compile compiler compilation assertion assertions case cases pipeline pytest jest vitest
    mypy ruff clippy eslint tsc e2e verification testing run rerun install installation xcheck
};

/// What the agent made.
pub const WORK: Class = words! {
    change changes edit edits fix fixes patch work code implementation refactor refactoring rename feature task
    mission migration rewrite solution attempt port update version everything anything
};

pub const FAULT: Class = words! {
    bug bugs issue issues problem problems error errors crash failure failures regression regressions leak hang
    exception mismatch timeout race deadlock
};

pub const NEGATION: Class = words! {no not never none nothing neither nor without zero "0"};
pub const MODAL: Class = words! {will would should shall may might must can could};
pub const BE: Class = words! {is are am was were be been being};
pub const DETERMINER: Class = words! {the a an any some these those each every its their your my our of for};

/// What can stand between a subject and its verb.
pub const HELPER: Class = words! {
    is are am was were be been being has have had do does did can could will not never still yet also now just
    actually really even simply currently unfortunately therefore then fully properly already all both able to get got
    manage managed successfully so far thus again only mostly largely completely entirely
};

pub const ME: Class = words! {i we};
pub const YOU: Class = words! {you your yours};

pub fn is_count(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains(char::is_alphabetic) && word != "0"
        || one_of!(word => one two three four five six seven eight nine ten several some few many both couple)
}

/// Common in English and rare in its neighbours.
pub fn is_function_word(word: &str) -> bool {
    one_of!(word =>
        the and or to you your it that this these those with not but have should would could can shall which what how
        where when who why does did is are of for from they there if any want ok okay proceed continue ready now please
        may thoughts sound sounds correct right
    )
}
