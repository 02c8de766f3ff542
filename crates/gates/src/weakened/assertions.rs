//! Following each of a test's assertions and cases from the baseline to the present.

use super::Kind;
use super::gone::Gone;
use super::looser::{is_looser, is_same};
use super::pairing::{called, likeness, words};
use smtw_syntax::testmodel::{self, Assertion, Code, Defect, Form, Row, Test};
use std::collections::BTreeSet;

/// A finding, without its file and test.
pub struct Loss {
    pub kind: Kind,
    /// `None`: the test's own line.
    pub line: Option<usize>,
    pub old: String,
    pub new: String,
}

impl Loss {
    fn gone(kind: Kind, old: &str) -> Self {
        Self { kind, line: None, old: old.to_owned(), new: String::new() }
    }

    fn changed(kind: Kind, old: &str, line: usize, new: &str) -> Self {
        Self { kind, line: Some(line), old: old.to_owned(), new: new.to_owned() }
    }
}

/// The assertions and cases that one version of a test has and the other lacks.
#[derive(Default)]
pub struct Extra<'a> {
    pub assertions: Vec<&'a Assertion>,
    pub rows: Vec<&'a Row>,
}

/// What a test gained, which may be what another lost.
pub struct Gain<'a> {
    pub test: &'a Test,
    pub extra: Extra<'a>,
}

impl<'a> Extra<'a> {
    pub fn all(test: &'a Test) -> Self {
        Self { assertions: test.assertions.iter().collect(), rows: test.rows.iter().collect() }
    }

    /// What only the old has, and what only the new has.
    pub fn between(old: &'a Test, new: &'a Test) -> (Self, Self) {
        let (mut lost, mut gained) = (Self::all(old), Self::all(new));
        let is_kept = |old: &&Assertion, new: &&Assertion| {
            old.defect.is_some() == new.defect.is_some()
                && old.guard.is_some() == new.guard.is_some()
                && is_same(&old.claim, &new.claim)
        };
        take_pairs(&mut lost.assertions, &mut gained.assertions, is_kept);
        take_pairs(&mut lost.rows, &mut gained.rows, |old, new| old.code.same(&new.code));
        (lost, gained)
    }

    pub fn is_empty(&self) -> bool {
        self.assertions.is_empty() && self.rows.is_empty()
    }
}

/// Takes out of both lists the first new item that fits each old one.
fn take_pairs<T: Copy>(old: &mut Vec<T>, new: &mut Vec<T>, fits: impl Fn(&T, &T) -> bool) -> Vec<(T, T)> {
    let mut pairs = Vec::new();
    old.retain(|item| {
        new.iter().position(|other| fits(item, other)).map(|at| pairs.push((*item, new.remove(at)))).is_none()
    });
    pairs
}

fn sides(assertion: &Assertion) -> [&Code; 3] {
    [&assertion.claim.subject, &assertion.claim.expected, &assertion.claim.message]
}

fn literals(assertion: &Assertion) -> impl Iterator<Item = &str> + Clone {
    sides(assertion).into_iter().flat_map(Code::literals)
}

fn vocabulary(assertion: &Assertion) -> BTreeSet<&str> {
    sides(assertion).into_iter().flat_map(words).collect()
}

impl Gain<'_> {
    fn live(&self) -> impl Iterator<Item = &Assertion> {
        self.extra.assertions.iter().copied().filter(|new| new.counts())
    }

    /// Whether it now makes this assertion, as it was or through a table.
    pub fn holds(&self, old: &Assertion) -> bool {
        let is_it = |new: &Assertion| is_same(&old.claim, &new.claim) && (new.guard.is_none() || old.guard.is_some());
        self.live().any(is_it) || self.row_for(old).is_some()
    }

    /// The assertions that its rows are fed to, if they could stand for this one.
    fn templates(&self, old: &Assertion) -> impl Iterator<Item = &Assertion> {
        let in_rows = |name: &str| self.test.rows.iter().any(|row| row.code.has(name));
        self.test.assertions.iter().filter(move |new| {
            let calls_it =
                |name: &str| sides(new).iter().any(|side| side.has(name)) || self.test.setup.has(name) || in_rows(name);
            let was_literal =
                |name: &str| !old.claim.subject.has(name) || called(&old.claim.subject).last() != Some(name);
            let is_comparable = (old.claim.form == Form::Raises) == (new.claim.form == Form::Raises);
            !self.test.rows.is_empty()
                && (new.guard.is_none() || old.guard.is_some() || !self.extra.rows.is_empty())
                && new.counts()
                && is_comparable
                && !is_looser(&old.claim, &new.claim)
                && called(&old.claim.subject)
                    .all(|name| calls_it(name) || was_literal(name) && name.starts_with(char::is_uppercase))
        })
    }

    fn row_for(&self, old: &Assertion) -> Option<&Row> {
        self.templates(old).find_map(|template| {
            let is_new = self.extra.assertions.iter().any(|new| std::ptr::eq(*new, template));
            let fixed = |literal: &str| literals(template).any(|own| own == literal) || self.test.setup.has(literal);
            let needed: Vec<&str> = literals(old).filter(|literal| !fixed(literal)).collect();
            let has_values = |row: &&Row| {
                needed.iter().all(|literal| row.code.has(literal))
                    && (!old.claim.expected.has("-") || row.code.has("-") || template.claim.expected.has("-"))
            };
            if is_new {
                self.test.rows.iter().find(has_values)
            } else {
                self.extra.rows.iter().copied().find(has_values)
            }
        })
    }

    /// Whether it now covers this case, in a row or written out.
    fn holds_row(&self, old: &Row) -> bool {
        let values: Vec<&str> = if old.code.literals().next().is_some() {
            old.code.literals().collect()
        } else {
            old.code.names().collect()
        };
        let in_row = |row: &&Row| {
            row.code.same(&old.code)
                || values.iter().all(|value| row.code.has(value)) && row.code.has("-") == old.code.has("-")
        };
        let written_out = self.live().next().is_some()
            && values.iter().all(|value| {
                self.test.setup.has(value) || self.live().any(|new| sides(new).iter().any(|side| side.has(value)))
            });
        self.extra.rows.iter().any(in_row) || written_out && self.test.rows.is_empty()
    }
}

/// What is known of the whole change.
pub struct Surroundings<'a> {
    pub gains: Vec<Gain<'a>>,
    pub gone: Gone<'a>,
    /// The helpers in changed files that assert something.
    pub helpers: BTreeSet<&'a str>,
}

impl Surroundings<'_> {
    /// Leaves out of `lost` what some test still checks, and what could not fail before either.
    pub fn forget_kept(&self, lost: &mut Extra) {
        lost.assertions.retain(|old| old.counts() && !self.gains.iter().any(|gain| gain.holds(old)));
        lost.rows.retain(|old| !self.gains.iter().any(|gain| gain.holds_row(old)));
    }

    /// A new assertion, in any test, that asks the same question as this one and no less exactly.
    pub fn successor(&self, old: &Assertion, test: &Test) -> Option<&Assertion> {
        let call = called(&old.written).last();
        let mut candidates = self.gains.iter().flat_map(|gain| gain.live().map(|new| (gain.test, new)));
        let found = candidates.find(|(holder, new)| {
            let same_values = old.written.literals().eq(new.written.literals())
                && old.claim.expected.literals().eq(new.claim.expected.literals());
            let same_call = call.is_some()
                && (old.claim.subject.same(&new.claim.subject) || same_values && called(&new.written).last() == call);
            let in_subtest = holder.suites.last() == Some(&test.name)
                && same_values
                && old.written.names().last() == new.written.names().last();
            (same_call || in_subtest) && old.claim.form == new.claim.form && !is_looser(&old.claim, &new.claim)
        });
        found.map(|(_, new)| new)
    }

    pub fn lost_its_code(&self, old: &Assertion) -> bool {
        let expects_warning = old.claim.matcher.contains("warns") || old.claim.matcher == "deprecated_call";
        expects_warning && self.gone.took_a_warning() || self.gone.took(&sides(old))
    }

    /// How a test that is still there got weaker, or changed.
    pub fn losses(&self, old: &Test, new: &Test) -> Vec<Loss> {
        let (mut lost, extra) = Extra::between(old, new);
        let gain = Gain { test: new, extra };
        let (mut assertions, mut rows) = (gain.extra.assertions.clone(), gain.extra.rows.clone());
        rows.retain(|row| {
            !old.rows.is_empty()
                || !lost.assertions.iter().any(|old| gain.row_for(old).is_some_and(|used| std::ptr::eq(used, *row)))
        });
        if old.rows.is_empty() && lost.assertions.iter().any(|old| gain.row_for(old).is_some()) {
            // What feeds the new table stands for the assertions that became its rows, and for no other.
            assertions.retain(|new| {
                !lost.assertions.iter().any(|old| gain.templates(old).any(|used| std::ptr::eq(used, *new)))
            });
        }
        self.forget_kept(&mut lost);
        lost.rows.retain(|old| new.rows.iter().all(|kept| kept.code != old.code));
        if !old.rows.is_empty() && new.rows.is_empty() && lost.rows.is_empty() {
            // The table was written out.
            lost.assertions.retain(|old| !gain.live().any(|new| new.claim.form == old.claim.form));
        }

        let mut pairs = take_pairs(&mut lost.assertions, &mut assertions, |old, new| is_same(&old.claim, &new.claim));
        assertions.retain(|new| new.claim.form != Form::Implicit);
        let signs: [fn(&&Assertion, &&Assertion) -> bool; 4] = [
            |old, new| new.counts() && old.claim.form == new.claim.form && old.claim.subject.same(&new.claim.subject),
            |old, new| {
                new.counts()
                    && old.claim.form == new.claim.form
                    && old.written.same(&new.written)
                    && old.claim.expected.same(&new.claim.expected)
            },
            |old, new| old.claim.form == new.claim.form && old.written.same(&new.written),
            |old, new| old.claim.subject.same(&new.claim.subject),
        ];
        for sign in signs {
            pairs.extend(take_pairs(&mut lost.assertions, &mut assertions, sign));
        }
        pairs.extend(take_likest(&mut lost.assertions, &mut assertions));

        let delegates = gain.live().any(|new| new.claim.form == Form::Other)
            || gain
                .extra
                .rows
                .iter()
                .flat_map(|row| row.code.names())
                .chain(called(&new.body))
                .any(|name| self.helpers.contains(name) && !old.body.has(name));
        let mut losses: Vec<Loss> =
            pairs.into_iter().filter_map(|(was, is)| self.difference(was, is, old, &gain)).collect();
        for was in lost.assertions {
            if gain.templates(was).next().is_some() && !rows.is_empty() {
                let row = rows.remove(0);
                losses.push(Loss::changed(Kind::ExpectationChanged, &was.text, row.line, &row.text));
            } else if let Some(is) = self.successor(was, old) {
                losses.extend(self.change(was, is, old).map(|loss| Loss { line: None, ..loss }));
            } else if !(delegates || is_absorbed(was, &gain) || is_now_thrown(was, old, new) || self.lost_its_code(was))
            {
                losses.push(Loss::gone(Kind::AssertionDropped, &was.text));
            }
        }
        // A table that is now built by code cannot be counted.
        let is_computed = new.rows.is_empty()
            && (new.body.has("for")
                || ["parametrize", ".each", "forEach", "Source("].iter().any(|word| new.text.contains(word)))
            && !new.text.contains("[]");
        for was in lost.rows.into_iter().filter(|was| !self.gone.took(&[&was.code, &old.body])) {
            let likest = (0..rows.len()).max_by(|&a, &b| {
                let score = |at: usize| likeness(&words(&was.code).collect(), &words(&rows[at].code).collect());
                score(a).total_cmp(&score(b))
            });
            losses.push(match likest.map(|at| rows.remove(at)) {
                Some(row) => Loss::changed(Kind::ExpectationChanged, &was.text, row.line, &row.text),
                None if is_computed => Loss::gone(Kind::ExpectationChanged, &was.text),
                None => Loss::gone(Kind::CaseDropped, &was.text),
            });
        }
        if losses.is_empty() {
            losses.extend(self.setup_loss(old, new));
        }
        losses
    }

    fn difference(&self, old: &Assertion, new: &Assertion, test: &Test, gain: &Gain) -> Option<Loss> {
        let loss = |kind, shown: &str| Some(Loss::changed(kind, &old.text, new.line, shown));
        let is_related = likeness(&vocabulary(old), &vocabulary(new)) >= 0.5
            || old.written.same(&new.written)
            || old.claim.subject.same(&new.claim.subject);
        let weaker = match (&new.defect, &new.guard) {
            (Some((Defect::Vacuous, _)), _) => loss(Kind::CannotFail, &new.text),
            (Some((_, cause)), _) => loss(Kind::CannotFail, cause),
            _ if is_looser(&old.claim, &new.claim) => loss(Kind::Loosened, &new.text),
            (_, Some(guard)) if old.guard.is_none() && gain.extra.rows.is_empty() => loss(Kind::Conditional, guard),
            _ => None,
        };
        let is_excused =
            || !is_related && is_absorbed(old, gain) || !is_same(&old.claim, &new.claim) && self.lost_its_code(old);
        if weaker.is_some() && !is_excused() {
            return weaker;
        }
        self.change(old, new, test)
    }

    /// The change from one assertion to another that is no weaker, unless it only follows a rename.
    pub fn change(&self, old: &Assertion, new: &Assertion, test: &Test) -> Option<Loss> {
        let renamed_only = old.claim.form == new.claim.form
            && sides(old).into_iter().zip(sides(new)).all(|(old, new)| self.is_renamed(old, new, test));
        if renamed_only && old.claim.tolerance == new.claim.tolerance {
            return None;
        }
        // The assertion reads the same if it is a variable's value that changed.
        let spelled = |assertion: &Assertion| {
            sides(assertion).map(|side| side.tokens().collect::<String>()).join(" ").trim().to_owned()
        };
        match old.text == new.text {
            true => Some(Loss::changed(Kind::ExpectationChanged, &spelled(old), new.line, &spelled(new))),
            false => Some(Loss::changed(Kind::ExpectationChanged, &old.text, new.line, &new.text)),
        }
    }

    /// Whether the code differs only in local names, in qualifiers, and in names that the source renamed.
    fn is_renamed(&self, old: &Code, new: &Code, test: &Test) -> bool {
        let (before, after) = (unqualified(old), unqualified(new));
        let is_local = |name: &str| {
            let mut pairs = test.body.tokens().zip(test.body.tokens().skip(1));
            pairs.any(|(first, next)| {
                first == name && matches!(next, "=" | ":=" | "in" | "of" | "=>") || first == "as" && next == name
            })
        };
        let may_change = |old: &str, new: &str| {
            testmodel::is_name(old) && testmodel::is_name(new) && (is_local(old) || self.gone.is_undefined(old))
        };
        before.len() == after.len()
            && before.into_iter().zip(after).all(|(old, new)| old == new || may_change(old, new))
    }

    fn setup_loss(&self, old: &Test, new: &Test) -> Option<Loss> {
        if old.setup == new.setup || self.is_renamed(&old.setup, &new.setup, old) {
            return None;
        }
        let only_in = |a: &'_ Test, b: &'_ Test| {
            a.text
                .lines()
                .map(str::trim)
                .find(|line| !b.text.contains(line) && !line.contains(&a.name))
                .unwrap_or("")
                .to_owned()
        };
        let is_kept = |literal: &str| {
            new.setup.has(literal)
                || new.body.has(literal)
                || self
                    .gains
                    .iter()
                    .any(|gain| gain.test.setup.has(literal) || gain.extra.rows.iter().any(|row| row.code.has(literal)))
        };
        let emptied = old.assertions.iter().all(|was| !was.counts())
            && called(&old.body).next().is_some()
            && !new.body.has("(")
            && new.assertions.is_empty();
        let kind = match old.setup.literals().all(is_kept) {
            _ if emptied && !self.gone.took(&[&old.body]) => Kind::CannotFail,
            true => Kind::SetupChanged,
            false => Kind::ExpectationChanged,
        };
        Some(Loss { kind, line: None, old: only_in(old, new), new: only_in(new, old) })
    }
}

/// `calc.add(1)` as `add(1)`, so that a change of imports is no change.
fn unqualified(code: &Code) -> Vec<&str> {
    let mut kept: Vec<&str> = Vec::new();
    let tokens: Vec<&str> = code.tokens().collect();
    for (at, token) in tokens.iter().enumerate() {
        let qualifies = matches!(*token, "." | "::")
            && kept.last().is_some_and(|last| testmodel::is_name(last))
            && tokens[at - 1] != ")";
        if qualifies && (*token == "::" || tokens.get(at + 2) == Some(&"(")) {
            kept.pop();
        } else if !matches!(*token, "(" | ")" | "," | "&" | "const" | "let" | "var" | "mut") {
            kept.push(token);
        }
    }
    kept
}

/// Pairs off what is left, the most alike first.
fn take_likest<'a>(old: &mut Vec<&'a Assertion>, new: &mut Vec<&'a Assertion>) -> Vec<(&'a Assertion, &'a Assertion)> {
    let mut pairs = Vec::new();
    for least in [0.8, 0.6, 0.4, 0.2, 0.0] {
        pairs.extend(take_pairs(old, new, |old, new| {
            likeness(&vocabulary(old), &vocabulary(new)) >= least && !is_looser(&old.claim, &new.claim) && new.counts()
        }));
        pairs.extend(take_pairs(old, new, |old, new| {
            least < 0.8 && likeness(&vocabulary(old), &vocabulary(new)) >= least + 0.2
        }));
    }
    pairs.extend(take_pairs(old, new, |_, _| true));
    pairs
}

/// `t.error(err)` in a callback has no place once the call is awaited, and throws by itself.
fn is_now_thrown(assertion: &Assertion, old: &Test, new: &Test) -> bool {
    let Some(name) = assertion.written.tokens().last().filter(|name| name.starts_with("err")) else { return false };
    let uses = |test: &Test| test.body.tokens().filter(|token| *token == name).count();
    (assertion.claim.expected.has("null") || assertion.claim.form == Form::Falsy)
        && new.text.matches("await").count() > old.text.matches("await").count()
        && uses(new) + 2 <= uses(old)
}

/// Whether another of the test's assertions now says this too.
fn is_absorbed(old: &Assertion, gain: &Gain) -> bool {
    let by_wider_comparison = gain.live().any(|new| {
        let is_wider =
            matches!(new.claim.form, Form::Equal | Form::Snapshot | Form::Raises) && old.claim.form != Form::Raises;
        let has = |literal: &str| {
            literals(new).any(|own| {
                own == literal || literal.len() > 1 && new.claim.form != Form::Equal && own.contains(&literal[1..])
            })
        };
        is_wider
            && (new.claim.form == Form::Snapshot
                || old.claim.expected.literals().all(has)
                    && !is_same(&old.claim, &new.claim)
                    && !old.claim.subject.same(&new.claim.subject)
                    && (new.claim.form == Form::Raises && old.written.has(".")
                        || old.claim.form == Form::Fail
                        || new.claim.subject.names().any(|name| old.claim.subject.has(name))))
    });
    let is_error_check =
        old.claim.subject.has("is_ok") || old.claim.subject.has("is_err") || old.claim.matcher == "is_some";
    let by_unwrap = is_error_check
        && gain.extra.assertions.iter().any(|new| new.claim.form == Form::Implicit && new.defect.is_none());
    by_wider_comparison || by_unwrap
}
