//! Whether one claim says the same as another, or less.

use smtw_syntax::testmodel::{Claim, Code, Form};
use std::hash::{BuildHasher, Hash, Hasher};

/// Errors that stand for a whole family.
const BROAD_ERRORS: [&str; 10] = [
    "Exception",
    "BaseException",
    "Error",
    "Throwable",
    "RuntimeException",
    "ArithmeticError",
    "LookupError",
    "OSError",
    "Warning",
    "StandardError",
];
/// The libraries' default tolerances differ, and all lie at or below this.
const NOISE: f64 = 1e-6;
/// Calls that throw away part of a value.
const LOSSY: [&str; 14] = [
    "len",
    "length",
    "size",
    "type",
    "typeof",
    "bool",
    "Boolean",
    "abs",
    "round",
    "set",
    "sorted",
    "keys",
    "lower",
    "toLowerCase",
];

/// Equal for claims that are the same.
pub fn claim_key(claim: &Claim) -> u64 {
    let side = |code: &Code| {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        code.essence().for_each(|token| token.hash(&mut hasher));
        hasher.finish()
    };
    side(&claim.subject).wrapping_add(side(&claim.expected)).wrapping_add(claim.form as u64)
}

pub fn is_same(old: &Claim, new: &Claim) -> bool {
    let sides = old.subject.same(&new.subject) && old.expected.same(&new.expected)
        || old.form == Form::Equal && old.subject.same(&new.expected) && old.expected.same(&new.subject);
    old.form == new.form
        && sides
        && old.message.same(&new.message)
        && old.tolerance == new.tolerance
        && (old.matcher == new.matcher || old.form != Form::Other && !is_looser(old, new))
}

/// Whether `new` lets through more than `old` did.
pub fn is_looser(old: &Claim, new: &Claim) -> bool {
    match (old.form, new.form) {
        // A call that had to work and now has to fail is another expectation, and no weaker.
        (Form::Equal, Form::Vague) if is_turned_round(old, new) => false,
        (Form::Lacks, Form::Either)
            if new.subject.literals().any(|text| old.expected.has(text)) && !new.subject.has("!") =>
        {
            false
        }
        (Form::Equal, Form::Partial) if is_same_in_other_words(old, new) => false,
        (Form::Raises, Form::Raises) => catches_more(old, new),
        (Form::Close, Form::Close) => {
            new.tolerance.zip(old.tolerance).is_some_and(|(new, old)| new > old * 1.001 && new > NOISE)
        }
        (Form::Below, Form::Below) | (Form::Above, Form::Above) => has_wider_bound(old, new),
        (Form::Equal, Form::Equal) => is_less_strict(old, new) || compares_less(old, new),
        (Form::Partial, Form::Partial) => {
            let needle_shrank =
                is_membership(old) && old.expected.same(&new.expected) && is_part(&new.subject, &old.subject);
            needle_shrank
                || !is_membership(old) && old.subject.same(&new.subject) && is_part(&new.expected, &old.expected)
        }
        (Form::Equal, Form::Truthy | Form::Falsy) if says_yes_or_no(&old.expected) => {
            matches!(new.matcher.as_str(), "tobetruthy" | "tobefalsy")
        }
        (Form::Equal, Form::Partial) if is_exact_in_other_words(old, new) => false,
        (Form::Equal, Form::Falsy) if new.matcher.contains("empty") && names_emptiness(old) => false,
        // `isinstance(x, T)` and `x != 0` are respelled as predicates, and the other way round.
        (Form::Truthy | Form::Falsy, Form::Vague) => {
            old.subject.same(&new.subject) && old.subject.tokens().last() == Some(")")
        }
        (old, new) => old.strength().zip(new.strength()).is_some_and(|(old, new)| new < old),
    }
}

/// `needle in haystack`, whose sides stand the other way round from every other claim's.
pub fn is_membership(claim: &Claim) -> bool {
    matches!(claim.matcher.as_str(), "in" | "assertin" | "assertnotin")
}

fn is_turned_round(old: &Claim, new: &Claim) -> bool {
    let is_nothing = |claim: &Claim| claim.expected.values() == ["null"] && claim.expected.tokens().count() == 1;
    is_nothing(old) && is_nothing(new) || old.subject.same(&new.subject) && old.expected.same(&new.expected)
}

/// `expect(a).toMatchObject({ b: 1 })` or `toHaveProperty("b", 1)` for `expect(a.b).toBe(1)`.
pub fn is_same_in_other_words(old: &Claim, new: &Claim) -> bool {
    let whole: Vec<&str> = old.subject.essence().collect();
    let part: Vec<&str> = new.subject.essence().collect();
    let path = whole.strip_prefix(&part[..]).unwrap_or_default();
    let is_named =
        |name: &&str| new.expected.tokens().any(|token| token.trim_start_matches('"') == name.trim_start_matches('"'));
    let mut keys = path.iter().filter(|token| !matches!(**token, "." | "?." | "!" | "[" | "]"));
    (old.form, new.form) == (Form::Equal, Form::Partial)
        && !path.is_empty()
        && !old.expected.has("{")
        && keys.all(is_named)
        && is_subsequence(&old.expected, &new.expected)
}

fn names_emptiness(claim: &Claim) -> bool {
    claim.subject.names().chain(claim.expected.names()).any(|name| name.starts_with("empty"))
}

fn says_yes_or_no(expected: &Code) -> bool {
    let text: String = expected.essence().collect();
    matches!(text.to_lowercase().as_str(), "true" | "false" | "0" | "\"" | "[]" | "{}")
}

/// `toHaveLength(3)` for `length === 3`, `matches!(x, Err(E))` for `x == Err(E)`.
fn is_exact_in_other_words(old: &Claim, new: &Claim) -> bool {
    let keeps_values = old.expected.literals().all(|literal| new.expected.has(literal));
    let measures = ["len", "size", "times", "once", "property"].iter().any(|word| new.matcher.contains(word));
    let was_measured = old.subject.names().any(|name| !new.subject.has(name));
    let was_unordered = ["sorted", "set", "Counter", "sort"].iter().any(|name| old.subject.has(name));
    let is_unordered =
        new.matcher.contains("countequal") || new.matcher.contains("elementsmatch") || new.matcher.contains("anyorder");
    let was_a_slice = old.subject.names().any(words!(substring substr slice)) || old.subject.has(":");
    was_unordered && is_unordered
        || was_a_slice && new.matcher.ends_with("with") && new.expected.same(&old.expected)
        || keeps_values && measures && was_measured
        || new.matcher.ends_with("matches") && new.expected.same(&old.expected)
}

/// `strictEqual` to `equal`, `toStrictEqual` to `toEqual`, `===` to `==`.
fn is_less_strict(old: &Claim, new: &Claim) -> bool {
    old.matcher == "===" && new.matcher == "=="
        || old.matcher != new.matcher && old.matcher.replace("strict", "") == new.matcher
}

/// `x == [1, 2]` to `len(x) == 2`.
fn compares_less(old: &Claim, new: &Claim) -> bool {
    let loses = new.subject.names().any(|name| LOSSY.contains(&name) && !old.subject.has(name));
    let (inner, outer): (Vec<&str>, Vec<&str>) = (old.subject.essence().collect(), new.subject.essence().collect());
    loses && !inner.is_empty() && outer.len() <= inner.len() + 6 && outer.windows(inner.len()).any(|part| part == inner)
}

fn is_subsequence(part: &Code, whole: &Code) -> bool {
    let mut whole = whole.essence();
    part.essence().all(|token| whole.any(|other| other == token))
}

/// A shorter piece of the same text, or the same list with less in it.
fn is_part(part: &Code, whole: &Code) -> bool {
    match (&part.essence().collect::<Vec<_>>()[..], &whole.essence().collect::<Vec<_>>()[..]) {
        ([part], [whole]) => {
            let [part, whole] = [part, whole].map(|token| token.strip_prefix('"').map(|text| text.trim_matches('/')));
            part.zip(whole).is_some_and(|(part, whole)| part != whole && whole.contains(part))
        }
        (tokens, all) => {
            tokens.len() < all.len()
                && tokens.iter().any(|token| matches!(*token, "{" | "["))
                && is_subsequence(part, whole)
        }
    }
}

fn catches_more(old: &Claim, new: &Claim) -> bool {
    let breadth = |claim: &Claim| match claim.expected.names().filter(|name| *name != "class").collect::<Vec<_>>()[..] {
        _ if claim.expected.is_empty() => 4,
        ["BaseException" | "Throwable"] => 3,
        ["Exception" | "Error"] => 2,
        [only] if BROAD_ERRORS.contains(&only) => 1,
        _ => 0,
    };
    let lists_more = new.expected.has(",")
        && !new.expected.has("{")
        && new.expected.names().count() > old.expected.names().count()
        && is_subsequence(&old.expected, &new.expected);
    let says_less = |old: &Code, new: &Code| !old.is_empty() && (new.is_empty() || is_part(new, old));
    breadth(new) > breadth(old)
        || lists_more
        || says_less(&old.message, &new.message)
        || says_less(&old.expected, &new.expected)
}

fn has_wider_bound(old: &Claim, new: &Claim) -> bool {
    let inclusive = |claim: &Claim| ["=", "equal", "least", "most"].iter().any(|sign| claim.matcher.contains(sign));
    let slack = match (old.expected.number(), new.expected.number()) {
        (Some(old_bound), Some(new_bound)) if old.form == Form::Below => new_bound - old_bound,
        (Some(old_bound), Some(new_bound)) => old_bound - new_bound,
        _ if old.expected.same(&new.expected) => 0.0,
        _ => return false,
    };
    // `< 3` for `<= 2` is the same bound.
    let respelled = slack == 1.0 && inclusive(old) && !inclusive(new);
    old.subject.same(&new.subject) && (slack > 0.0 && !respelled || slack == 0.0 && inclusive(new) && !inclusive(old))
}
