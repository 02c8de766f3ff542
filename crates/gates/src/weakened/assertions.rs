//! Following each of a test's assertions and cases from the baseline to the present.

use super::Kind;
use super::gains::{Extra, Gain, Gains};
use super::gone::Gone;
use super::looser::{claim_key, is_looser, is_membership, is_same};
use super::pairing::{Located, take_keyed, take_likest};
use super::respelling::Respelling;
use super::words::{called, likeness, literals, vocabulary, words};
use foldhash::HashSet;
use smtw_syntax::testmodel::{Assertion, Defect, Form, Row, Test};

/// A finding, without its file and test.
pub struct Loss {
    pub kind: Kind,
    /// `None`: the test's own line.
    pub line: Option<usize>,
    pub old: String,
    pub new: String,
    /// Something new may have taken its place.
    pub has_rival: bool,
}

impl Loss {
    pub fn gone(kind: Kind, old: &str) -> Self {
        Self { kind, line: None, old: old.to_owned(), new: String::new(), has_rival: false }
    }

    pub fn changed(kind: Kind, old: &str, line: usize, new: &str) -> Self {
        Self { line: Some(line), new: new.to_owned(), ..Self::gone(kind, old) }
    }
}

/// What is known of the whole change.
pub struct Surroundings<'a> {
    pub gains: Gains<'a>,
    pub gone: Gone<'a>,
    /// The helpers in changed files that assert something.
    pub helpers: HashSet<&'a str>,
}

impl Surroundings<'_> {
    /// How a test that is still there got weaker, or changed.
    pub fn losses(&self, old: Located, new: &Test) -> Vec<Loss> {
        let (lost, extra) = Extra::between(old.test, new);
        let gain = Gain::new(old.path(), new, extra, 0);
        let respelling = Respelling::new(old.test, &self.gone);
        Edit { around: self, path: old.path(), old: old.test, gain, respelling }.losses(lost)
    }
}

/// One test, before and after.
struct Edit<'a, 'c> {
    around: &'a Surroundings<'c>,
    path: &'a str,
    old: &'a Test,
    gain: Gain<'a>,
    respelling: Respelling<'a, 'c>,
}

impl<'a> Edit<'a, '_> {
    fn losses(&self, mut lost: Extra<'a>) -> Vec<Loss> {
        let (old, new) = (self.old, self.gain.test);
        let mut spare = self.beside_new_table(&lost);
        self.around.gains.forget_kept(&mut lost);
        let kept_rows: HashSet<_> = new.rows.iter().map(|row| &row.code).collect();
        lost.rows.retain(|old| !kept_rows.contains(&old.code));
        if !old.rows.is_empty() && new.rows.is_empty() && lost.rows.is_empty() {
            // The table was written out.
            lost.assertions.retain(|old| !self.gain.live().any(|new| new.claim.form == old.claim.form));
        }
        let pairs = pair_off(&mut lost.assertions, &mut spare.assertions);
        let mut losses: Vec<Loss> = pairs.into_iter().filter_map(|(was, is)| self.difference(was, is)).collect();
        if !lost.assertions.is_empty() {
            let delegates = self.delegates();
            let went = lost.assertions.iter().filter(|was| self.around.gone.took_assertion(was)).count();
            // The checks around one that went with its code were there for its sake.
            if 2 * went < lost.assertions.len() {
                losses.extend(
                    lost.assertions.into_iter().filter_map(|was| self.dropped(was, &mut spare.rows, delegates)),
                );
            }
        }
        losses.extend(self.lost_cases(lost.rows, spare.rows));
        if losses.is_empty() {
            losses.extend(self.setup_loss());
        }
        losses
    }

    /// What it gained, less a new table's stand-ins for the assertions that became its rows.
    fn beside_new_table(&self, lost: &Extra<'a>) -> Extra<'a> {
        let mut spare = self.gain.extra.clone();
        if self.old.rows.is_empty() && !self.gain.test.rows.is_empty() {
            let used: HashSet<*const Row> =
                lost.assertions.iter().filter_map(|old| self.gain.row_for(old)).map(std::ptr::from_ref).collect();
            if !used.is_empty() {
                let templates = lost.assertions.iter().flat_map(|old| self.gain.templates(old));
                let templates: HashSet<*const Assertion> = templates.map(std::ptr::from_ref).collect();
                spare.rows.retain(|row| !used.contains(&std::ptr::from_ref(*row)));
                spare.assertions.retain(|new| !templates.contains(&std::ptr::from_ref(*new)));
            }
        }
        spare
    }

    /// Whether it now calls a helper whose assertions we cannot see from here.
    fn delegates(&self) -> bool {
        let known: HashSet<&str> = self.old.body.names().collect();
        let in_rows = self.gain.extra.rows.iter().flat_map(|row| row.code.names());
        let is_named_for_it =
            |name: &str| ["validate", "require_", "Validate"].iter().any(|start| name.starts_with(start));
        let mut used = in_rows.chain(called(&self.gain.test.body));
        self.gain.live().any(|new| new.claim.form == Form::Other)
            || used.any(|name| (self.around.helpers.contains(name) || is_named_for_it(name)) && !known.contains(name))
    }

    fn dropped(&self, was: &Assertion, rows: &mut Vec<&Row>, delegates: bool) -> Option<Loss> {
        let gains = &self.around.gains;
        if !rows.is_empty() && self.gain.templates(was).next().is_some() {
            let row = rows.remove(0);
            return Some(Loss::changed(Kind::ExpectationChanged, &was.text, row.line, &row.text));
        }
        if let Some(is) = gains.successor(was, self.old) {
            return self.respelling.change(was, is).map(|loss| Loss { line: None, ..loss });
        }
        if delegates || self.is_preparation(was) || self.is_absorbed(was) || self.is_now_thrown(was) {
            return None;
        }
        if self.around.gone.took_assertion(was) || self.was_said_twice(was) {
            return None;
        }
        match gains.restatement(was) {
            Some(is) => self.respelling.change(was, is).map(|loss| Loss { line: None, ..loss }),
            None => Some(Loss {
                has_rival: gains.has_rival(self.path, was) || self.gain.live().next().is_some(),
                ..Loss::gone(Kind::AssertionDropped, &was.text)
            }),
        }
    }

    /// Whether the same assertion stood just above it, with nothing between them that could change the answer.
    fn was_said_twice(&self, was: &Assertion) -> bool {
        let old = self.old;
        let Some(at) = old.assertions.iter().position(|other| std::ptr::eq(other, was)) else { return false };
        let follows = |pair: &&[Assertion]| pair[0].through.is_none() && pair[0].line + 1 == pair[1].line;
        let mut above = old.assertions[..=at].windows(2).rev().take_while(follows).map(|pair| &pair[0]);
        // A call may answer differently the second time.
        called(&was.written).next().is_none()
            && above.any(|twin| twin.text == was.text)
            && self.gain.test.assertions.iter().any(|kept| kept.text == was.text && kept.counts())
    }

    fn lost_cases(&self, mut lost: Vec<&'a Row>, mut spare: Vec<&'a Row>) -> Vec<Loss> {
        let (new, gone) = (self.gain.test, &self.around.gone);
        if lost.is_empty() || gone.took(&[&self.old.body]) {
            return Vec::new();
        }
        // A table that is now built by code cannot be counted.
        let is_computed = new.rows.is_empty()
            && (new.body.has("for")
                || ["parametrize", ".each", "forEach", "Source("].iter().any(|word| new.text.contains(word)))
            && !new.text.contains("[]");
        lost.retain(|was| {
            !gone.took(&[&was.code]) && !gone.says_less(was.code.literals()) && !gone.uses_less(&was.code)
        });
        let pairs = take_likest(&mut lost, &mut spare, |row| words(&row.code).collect(), |_, _| Some(0.0));
        let changed =
            pairs.into_iter().map(|(was, is)| Loss::changed(Kind::ExpectationChanged, &was.text, is.line, &is.text));
        let kind = |was: &Row| {
            let is_its_own = |literal: &&str| literal.len() > 16 && new.rows.iter().all(|kept| !kept.code.has(literal));
            let is_a_test_now = was.code.literals().filter(is_its_own).any(|literal| self.around.gains.uses(literal));
            if is_computed || is_a_test_now { Kind::ExpectationChanged } else { Kind::CaseDropped }
        };
        let has_rival = self.gain.live().next().is_some();
        changed.chain(lost.into_iter().map(|was| Loss { has_rival, ..Loss::gone(kind(was), &was.text) })).collect()
    }

    fn difference(&self, old: &Assertion, new: &Assertion) -> Option<Loss> {
        let loss = |kind, shown: &str| Some(Loss::changed(kind, &old.text, new.line, shown));
        let is_itself = is_same(&old.claim, &new.claim);
        let same_subject = old.written.same(&new.written) || old.claim.subject.same(&new.claim.subject);
        let same_subject = match is_error_check(old) {
            // Every error is called `err`.
            true => old.claim.subject.same(&new.claim.subject),
            false if is_membership(&new.claim) => {
                [&old.claim.subject, &old.claim.expected].iter().any(|side| side.same(&new.claim.expected))
            }
            false => same_subject,
        };
        let is_related = same_subject || !is_error_check(old) && likeness(&vocabulary(old), &vocabulary(new)) >= 0.5;
        let weaker = match (&new.defect, &new.guard) {
            (Some((Defect::Vacuous, _)), _) => loss(Kind::CannotFail, &new.text),
            (Some((_, cause)), _) => loss(Kind::CannotFail, cause),
            _ if is_looser(&old.claim, &new.claim) => loss(Kind::Loosened, &new.text),
            (_, Some(guard)) if old.guard.is_none() && self.gain.extra.rows.is_empty() && is_related => {
                loss(Kind::Conditional, guard)
            }
            _ => None,
        };
        let lives_on =
            || self.is_absorbed(old) || self.is_preparation(old) || self.around.gains.restatement(old).is_some();
        let is_excused = || {
            let gone = &self.around.gone;
            // A comparison of the same value may lose a field or an error with the code, and no more.
            let lost_a_part =
                || old.claim.form == new.claim.form && (old.claim.expected.has("{") || old.claim.form == Form::Raises);
            // The error may be caught broadly and then looked at.
            let names_the_error = |other: &Assertion| {
                !std::ptr::eq(other, new) && old.claim.expected.names().all(|name| other.claim.expected.has(name))
            };
            let is_named_after = old.claim.form == Form::Raises && new.counts() && old.claim.message.is_empty();
            !is_related && lives_on()
                || is_named_after && !old.claim.expected.is_empty() && self.gain.live().any(names_the_error)
                || !is_itself && (!same_subject || lost_a_part() || !new.counts()) && gone.took_assertion(old)
        };
        // An assertion about something else may have been paired with it by chance.
        let has_rival = !is_itself && !same_subject && !matches!(new.defect, Some((Defect::Vacuous, _)));
        weaker
            .filter(|_| !is_excused())
            .map(|loss| Loss { has_rival, ..loss })
            .or_else(|| self.respelling.change(old, new))
    }

    /// A check that a step of the set-up worked may go with that step, while the test goes on to check something else.
    fn is_preparation(&self, old: &Assertion) -> bool {
        let prepares = |name: &str| {
            let starts =
                ["wait", "setup", "new", "make", "create", "start", "seed", "init", "build", "open", "write", "with"];
            starts.iter().any(|start| name.trim_start_matches('_').to_lowercase().starts_with(start))
        };
        let new = self.gain.test;
        let helper = old.through.as_deref().or((old.claim.form == Form::Other).then_some(&old.claim.matcher));
        let is_library = old.claim.subject.tokens().next().is_some_and(words!(os io ioutil json filepath exec sql fs
            time strconv net http url yaml cmd));
        let is_replaced = || self.gain.live().next().is_some();
        let is_still_called = || old.through.as_ref().is_some_and(|helper| new.body.has(helper));
        let was_a_step = match is_error_check(old) {
            true => is_library || helper.is_some() || is_replaced() || called(&old.claim.subject).any(prepares),
            false if old.claim.form == Form::Vague && helper.is_none() => {
                is_replaced() && called(&old.claim.subject).next().is_some_and(prepares)
            }
            false if old.claim.form == Form::Vague && old.through.is_some() && is_still_called() => is_replaced(),
            false => helper.is_some_and(prepares) && !is_still_called(),
        };
        was_a_step && new.assertions.iter().any(Assertion::counts)
    }

    /// `t.error(err)` in a callback has no place once the call is awaited, and throws by itself.
    fn is_now_thrown(&self, assertion: &Assertion) -> bool {
        let (old, new) = (self.old, self.gain.test);
        let Some(name) = assertion.written.tokens().last().filter(|name| name.starts_with("err")) else { return false };
        let uses = |test: &Test| test.body.tokens().filter(|token| *token == name).count();
        (assertion.claim.expected.has("null") || assertion.claim.form == Form::Falsy)
            && new.text.matches("await").count() > old.text.matches("await").count()
            && uses(new) + 2 <= uses(old)
    }

    /// Whether another of the test's assertions now says this too.
    fn is_absorbed(&self, old: &Assertion) -> bool {
        let by_wider_comparison = |new: &Assertion| {
            let has = |literal: &str| {
                literals(new).any(|own| {
                    own == literal || literal.len() > 1 && new.claim.form != Form::Equal && own.contains(&literal[1..])
                })
            };
            let shares_a_name = || new.claim.subject.names().any(|name| old.claim.subject.has(name));
            let quotes_it = || old.written.literals().next().is_some() && old.written.literals().all(has);
            let holds_it = match new.claim.form {
                Form::Snapshot => return true,
                Form::Raises if is_membership(&old.claim) => return quotes_it(),
                // An error that was caught by hand is now the matcher's business.
                Form::Raises
                    if old.written.tokens().next().is_some_and(words!(e err error ex exc)) && !old.written.has(".") =>
                {
                    return true;
                }
                // What the call gave back is gone, now that it is expected to raise.
                Form::Raises
                    if shares_a_name() && self.old.assertions.iter().all(|was| was.claim.form != Form::Raises) =>
                {
                    return true;
                }
                Form::Raises => old.written.has(".") || old.claim.form == Form::Fail || shares_a_name(),
                Form::Equal => old.claim.form == Form::Fail || shares_a_name(),
                Form::Partial => {
                    new.claim.expected.has("{") && new.claim.expected.literals().next().is_some() && shares_a_name()
                }
                _ => false,
            };
            holds_it
                && old.claim.expected.literals().all(has)
                && !is_same(&old.claim, &new.claim)
                && !old.claim.subject.same(&new.claim.subject)
        };
        // One longer text may hold several that were looked for one by one.
        let quotes_more = |new: &Assertion| {
            let is_inside = |literal: &str| {
                literal.len() > 6 && literals(new).any(|own| own != literal && own.contains(&literal[1..]))
            };
            literals(old).any(is_inside)
                && literals(old).all(|literal| is_inside(literal) || literals(new).any(|own| own == literal))
        };
        // An exact comparison of the whole says all that a look at its parts did.
        let pins_it_down = |new: &Assertion| {
            let (whole, part) = match is_membership(&old.claim) {
                true => (&old.claim.expected, &old.claim.subject),
                false => (&old.claim.subject, &old.claim.expected),
            };
            let is_quoted = |literal: &str| literals(new).any(|own| own.contains(literal.trim_start_matches('"')));
            let own: Vec<&str> = part.literals().chain(old.written.literals()).collect();
            let is_of_the_same =
                whole.same(&new.claim.subject) || new.claim.subject.names().any(|name| whole.has(name));
            let was_partial = matches!(old.claim.form, Form::Partial | Form::Truthy) && !own.is_empty();
            new.claim.form == Form::Equal && was_partial && is_of_the_same && own.into_iter().all(is_quoted)
        };
        let asks_if_ok =
            old.claim.subject.has("is_ok") || old.claim.subject.has("is_err") || old.claim.matcher == "is_some";
        let unwraps = |new: &&Assertion| new.claim.form == Form::Implicit && new.defect.is_none();
        old.claim.form != Form::Raises
            && self.gain.live().any(|new| by_wider_comparison(new) || quotes_more(new) || pins_it_down(new))
            || asks_if_ok && self.gain.extra.assertions.iter().any(unwraps)
    }

    fn setup_loss(&self) -> Option<Loss> {
        let (old, new) = (self.old, self.gain.test);
        if old.setup == new.setup || self.respelling.is_same_input(&old.setup, &new.setup) {
            return None;
        }
        let only_in = |a: &'_ Test, b: &'_ Test| {
            let known: HashSet<&str> = b.text.lines().map(str::trim).collect();
            let mut lines = a.text.lines().map(str::trim);
            lines.find(|line| !known.contains(line) && !line.contains(&a.name)).unwrap_or("").to_owned()
        };
        let kept: HashSet<&str> = new.setup.literals().chain(new.body.literals()).collect();
        let is_kept = |literal: &str| kept.contains(literal) || self.around.gains.prepares(literal);
        let emptied = old.assertions.iter().all(|was| !was.counts())
            && called(&old.body).next().is_some()
            && !new.body.has("(")
            && new.assertions.is_empty();
        let kind = match old.setup.literals().all(is_kept) {
            _ if emptied && !self.around.gone.took(&[&old.body]) => Kind::CannotFail,
            true => Kind::SetupChanged,
            false => Kind::ExpectationChanged,
        };
        Some(Loss { new: only_in(new, old), ..Loss::gone(kind, &only_in(old, new)) })
    }
}

/// `if err != nil { t.Fatal(err) }`, `require.NoError(t, err)`.
pub fn is_error_check(assertion: &Assertion) -> bool {
    let names_error = assertion.written.tokens().last().is_some_and(|name| name.to_lowercase().ends_with("err"));
    assertion.claim.form == Form::Equal
        && (assertion.claim.matcher == "noerror" || names_error && assertion.claim.expected.tokens().eq(["nil"]))
}

/// What each lost assertion became within its test, from the surest sign to the weakest.
fn pair_off<'a>(old: &mut Vec<&'a Assertion>, new: &mut Vec<&'a Assertion>) -> Vec<(&'a Assertion, &'a Assertion)> {
    let subject = |found: &&'a Assertion| found.claim.subject.essence().collect::<Vec<_>>();
    let written = |found: &&'a Assertion| (found.claim.form, found.written.essence().collect::<Vec<_>>());
    let mut pairs = take_keyed(old, new, |found| claim_key(&found.claim), |old, new| is_same(&old.claim, &new.claim));
    new.retain(|new| new.claim.form != Form::Implicit);
    pairs.extend(take_keyed(old, new, subject, |old, new| new.counts() && old.claim.form == new.claim.form));
    pairs
        .extend(take_keyed(old, new, written, |old, new| new.counts() && old.claim.expected.same(&new.claim.expected)));
    pairs.extend(take_keyed(old, new, written, |_, _| true));
    pairs.extend(take_keyed(old, new, subject, |_, _| true));
    let handicap = |old: &&Assertion, new: &&Assertion| {
        let is_weaker = !new.counts() || is_looser(&old.claim, &new.claim);
        (is_error_check(old) == is_error_check(new) || !new.counts()).then_some(if is_weaker { 0.3 } else { 0.0 })
    };
    pairs.extend(take_likest(old, new, vocabulary, handicap));
    pairs
}
