//! Judging each baseline test by what it became.

use super::assertions::{Loss, Surroundings, is_error_check};
use super::gains::{Extra, Gain, Gains};
use super::gone::Gone;
use super::pairing::{Located, Pairing};
use super::present::family;
use super::reach::Reach;
use super::respelling::Respelling;
use super::{Certainty, Change, Comparison, Finding, Grading, Kind, Parsed, Present, TestName, paths};
use foldhash::{HashMap, HashSet};
use smtw_project::tree::ContentId;
use smtw_syntax::testmodel::{Assertion, Claim, Code, Defect, Form, Mark, MarkKind, Test};

struct Judge<'a> {
    around: Surroundings<'a>,
    changes: &'a [Change],
    /// The present texts of the changed test files that could not be read.
    unread: Vec<&'a str>,
    /// The tests of the changed files, as they are now, by their bodies.
    standing: HashMap<&'a Code, Vec<Located<'a>>>,
    /// The assertions of new tests that are skipped from the start, each with the mark that does it.
    parked: HashMap<&'a str, &'a Mark>,
    reach: Option<Reach<'a>>,
}

pub fn judge(files: &[Parsed], changes: &[Change], present: &Present, grading: Grading, comparison: &mut Comparison) {
    let pairing = Pairing::new(files);
    let pairs = || pairing.old.iter().zip(&pairing.became).map(|(old, new)| (*old, new.map(|at| pairing.new[at])));
    let named = |at: Located| (at.path().to_owned(), TestName::of(at.test));
    let unread = changes.iter().filter(|change| comparison.unknown.contains(&change.path));
    let mut judge = Judge {
        around: surroundings(files, changes, &pairing),
        changes,
        unread: unread.filter_map(|change| change.new.as_deref()).collect(),
        standing: HashMap::default(),
        parked: HashMap::default(),
        reach: (grading == Grading::Graded).then(|| Reach::new(changes, present)),
    };
    if pairing.became.contains(&None) {
        pairing.new.iter().for_each(|new| judge.standing.entry(&new.test.body).or_default().push(*new));
    }

    for new in pairing.added().map(|at| pairing.new[at].test) {
        let skip = new.marks.iter().find(|mark| mark.kind == MarkKind::Skip);
        judge
            .parked
            .extend(skip.into_iter().flat_map(|mark| new.assertions.iter().map(move |is| (is.text.as_str(), mark))));
    }

    let mut removed = Vec::new();
    let went = suites_that_went(&pairing, &judge.around.gone);
    for (old, new) in pairs().filter(|(old, _)| !has(old.test, MarkKind::Skip)) {
        let Some(new) = new else {
            match judge.removed(old).filter(|_| !went.contains(&(old.path(), &old.test.suites[..]))) {
                Some(finding) => removed.push((old, finding)),
                None => comparison.departed.push(named(old)),
            }
            continue;
        };
        let found = judge.changed(old, new);
        if found.is_empty() && named(old) != named(new) {
            comparison.departed.push(named(old));
        }
        comparison.findings.extend(found);
    }
    let copies = copies_elsewhere(&removed, present);
    for (at, (old, finding)) in removed.into_iter().enumerate() {
        if copies.contains(&at) { comparison.departed.push(named(old)) } else { comparison.findings.push(finding) }
    }
    for file in files {
        comparison.findings.extend(focused(file).into_iter().chain(judge.helpers(file)));
    }
    comparison.added = pairing.added().map(|at| named(pairing.new[at])).collect();
}

/// The suites that were removed whole, with at least half of their tests plainly because their code was.
fn suites_that_went<'a>(pairing: &Pairing<'a>, gone: &Gone) -> HashSet<(&'a str, &'a [String])> {
    let mut suites: HashMap<(&str, &[String]), Vec<usize>> = HashMap::default();
    for (at, old) in pairing.old.iter().enumerate().filter(|(_, old)| !old.test.suites.is_empty()) {
        suites.entry((old.path(), &old.test.suites)).or_default().push(at);
    }
    suites.retain(|_, tests| {
        tests.iter().all(|&at| pairing.became[at].is_none())
            && 2 * tests.iter().filter(|&&at| gone.took_test(pairing.old[at])).count() >= tests.len()
    });
    suites.into_keys().collect()
}

fn surroundings<'a>(files: &'a [Parsed], changes: &'a [Change], pairing: &Pairing<'a>) -> Surroundings<'a> {
    let added =
        pairing.added().map(|at| pairing.new[at]).map(|new| (new, Extra::all(new.test), new.test.rows.len().max(1)));
    let rewritten = pairing.old.iter().zip(&pairing.became).filter_map(|(old, new)| {
        let new = Some(pairing.new[(*new)?]).filter(|new| !is_untouched(old.test, new.test))?;
        Some((
            new,
            Extra::between(old.test, new.test).1,
            new.test.rows.len().saturating_sub(old.test.rows.len().max(1)),
        ))
    });
    let gains = added.chain(rewritten).filter(|(new, extra, _)| runs(*new) && !extra.is_empty());
    let helpers = files.iter().flat_map(|file| &file.new.helpers).filter(|helper| helper.can_fail);
    Surroundings {
        gains: Gains::new(gains.map(|(new, extra, room)| Gain::new(new.path(), new.test, extra, room)).collect()),
        gone: Gone::new(changes),
        helpers: helpers.map(|helper| helper.name.as_str()).collect(),
    }
}

fn has(test: &Test, kind: MarkKind) -> bool {
    test.marks.iter().any(|mark| mark.kind == kind)
}

fn runs(at: Located) -> bool {
    at.test.skipped.is_none() && (paths::is_collected(at.path()) || at.file.change.old.is_some() || is_shared(at))
}

/// A base class or a function that declares tests, which the collected files use.
fn is_shared(at: Located) -> bool {
    at.test
        .suites
        .first()
        .is_some_and(|suite| suite.contains("Mixin") || suite.contains("Base") || suite.contains("Abstract"))
}

fn is_untouched(old: &Test, new: &Test) -> bool {
    fn claims(test: &Test) -> impl Iterator<Item = (&Claim, bool, bool)> {
        test.assertions
            .iter()
            .map(|assertion| (&assertion.claim, assertion.defect.is_some(), assertion.guard.is_some()))
    }
    old.body == new.body
        && old.setup == new.setup
        && claims(old).eq(claims(new))
        && old.rows.iter().map(|row| &row.code).eq(new.rows.iter().map(|row| &row.code))
}

/// Stands for a test's code, marks and rows.
fn version(test: &Test) -> String {
    let marks = test.marks.iter().map(|mark| mark.text.as_str());
    let rows = test.rows.iter().flat_map(|row| row.code.essence());
    let code: String = test.body.essence().chain(marks).chain(rows).collect();
    ContentId::of_bytes(code.as_bytes()).to_string()
}

fn findings(losses: Vec<Loss>, old: &Test, new: Located, code_stood: impl Fn() -> bool) -> Vec<Finding> {
    if losses.is_empty() {
        return Vec::new();
    }
    let test = new.test;
    let span = test.first_line..=test.first_line + test.text.matches('\n').count();
    let version = version(test);
    let code_stood = std::cell::LazyCell::new(code_stood);
    let finding = |loss: Loss| {
        let found = Finding::new(loss.kind, new.path(), loss.line.unwrap_or(test.line), &loss.old, &loss.new);
        let certainty = match loss.has_rival {
            true => Certainty::Likely,
            false if loss.kind.is_a_loss() && *code_stood => Certainty::Sure,
            false => found.certainty,
        };
        Finding {
            certainty,
            is_unsure: loss.has_rival && !loss.kind.is_a_loss(),
            tests: vec![TestName::of(old)],
            span: Some(span.clone()),
            version: version.clone(),
            ..found
        }
    };
    losses.into_iter().map(finding).collect()
}

impl Judge<'_> {
    fn code_stood(&self, at: Located) -> bool {
        self.reach.as_ref().is_some_and(|reach| !reach.changed_under(at))
    }

    fn changed(&self, old: Located, new: Located) -> Vec<Finding> {
        let is_out_of_reach = paths::is_collected(old.path()) && !paths::is_collected(new.path()) && !is_shared(new);
        // The `cfg` of a Rust file's module stands in its parent file, so a test that moves may have been under one.
        let may_have_had = |mark: &Mark| {
            let is_on_module = mark.kind == MarkKind::SkipIf && mark.line < new.test.first_line;
            is_on_module && new.path().ends_with(".rs") && old.path() != new.path()
        };
        let losses = if is_out_of_reach {
            vec![Loss::changed(Kind::OutOfReach, old.path(), 1, new.path())]
        } else if let Some((kind, mark)) = new_mark(old.test, new.test).filter(|(_, mark)| !may_have_had(mark)) {
            // A test that has another name and another body may be another test.
            let has_rival =
                old.test.name != new.test.name && old.test.body != new.test.body && mark.kind == MarkKind::SkipIf;
            vec![Loss { has_rival, ..Loss::changed(kind, "", mark.line, &mark.text) }]
        } else if is_untouched(old.test, new.test) {
            Vec::new()
        } else {
            let park =
                |loss: Loss| match self.parked.get(loss.old.as_str()).filter(|_| loss.kind == Kind::AssertionDropped) {
                    Some(mark) => {
                        Loss::changed(Kind::Skipped, &loss.old, loss.line.unwrap_or(new.test.line), &mark.text)
                    }
                    None => loss,
                };
            self.around.losses(old, new.test).into_iter().map(park).collect()
        };
        findings(losses, old.test, new, || self.code_stood(old))
    }

    /// The helpers that other files call, which are checks of their own.
    fn helpers(&self, file: &Parsed) -> Vec<Finding> {
        let mut by_name: HashMap<&str, Vec<&Test>> = HashMap::default();
        file.new.helpers.iter().for_each(|new| by_name.entry(&new.name).or_default().push(new));
        let mut found = Vec::new();
        for old in file.old.helpers.iter().filter(|helper| helper.can_fail) {
            let Some([new]) = by_name.get(old.name.as_str()).map(Vec::as_slice) else { continue };
            // A helper's `panic!` is how it gives up, and may become an error that it returns.
            let is_bail_out = |text: &str| {
                let gives_up = |was: &Assertion| was.claim.form == Form::Fail || is_error_check(was);
                old.assertions.iter().any(|was| gives_up(was) && was.text == text)
            };
            let was = Located { file, test: old };
            let mut losses = if is_untouched(old, new) { Vec::new() } else { self.around.losses(was, new) };
            losses.retain(|loss| !loss.kind.needs_a_failure() && !is_bail_out(&loss.old));
            found.extend(findings(losses, old, Located { file, test: new }, || self.code_stood(was)));
        }
        found
    }

    fn is_missed(&self, old: Located, lost: &Extra) -> bool {
        let (test, file) = (old.test, old.file);
        let had_checks = test.assertions.iter().any(Assertion::counts);
        // A row moves with its table, and is kept if the assertion that it feeds is.
        let lives_on = had_checks && (lost.is_empty() || !test.rows.is_empty() && lost.rows.is_empty());
        let is_duplicate = || {
            self.standing
                .get(&test.body)
                .is_some_and(|alike| alike.iter().any(|new| is_copy(old, new.path(), new.test)))
        };
        let holds_tests =
            || file.old.tests.iter().any(|inner| inner.suites.split_last() == Some((&test.name, &test.suites[..])));
        let is_hollow = |was: &Assertion| {
            matches!(was.defect, Some((Defect::Vacuous, _))) && was.claim.subject.names().next().is_none()
        };
        let tested_nothing = || match test.assertions.is_empty() {
            true => !test.body.has("(") && test.body.tokens().count() <= 3,
            false => test.assertions.iter().all(is_hollow) && test.setup.is_empty(),
        };
        !(lives_on
            || is_duplicate()
            || !had_checks && (tested_nothing() || holds_tests())
            || self.unread.iter().any(|text| text.contains(&test.name))
            || has(test, MarkKind::OutOfReach))
    }

    fn removed(&self, old: Located) -> Option<Finding> {
        let (test, file) = (old.test, old.file);
        let Surroundings { gains, gone, .. } = &self.around;
        let mut lost = Extra::all(test);
        gains.forget_kept(&mut lost);
        if !self.is_missed(old, &lost) || gone.took_test(old) {
            return None;
        }
        let named = |finding| Some(Finding { tests: vec![TestName::of(test)], ..finding });
        if let Some(helper) = file.new.helpers.iter().find(|helper| helper.body == test.body) {
            let heading =
                |test: &Test| test.text.lines().find(|line| line.contains(&test.name)).unwrap_or("").trim().to_owned();
            return named(Finding::new(Kind::OutOfReach, old.path(), helper.line, &heading(test), &heading(helper)));
        }
        let is_same_file =
            |other: &&Change| file.change.new.is_none() && other.old.is_none() && other.new == file.change.old;
        if let Some(renamed) = self.changes.iter().find(is_same_file) {
            return named(Finding::new(Kind::OutOfReach, &renamed.path, 1, old.path(), &renamed.path));
        }
        // What only guards its set-up is not what a test is for.
        let is_its_point = |was: &&Assertion| !is_error_check(was) && !was.claim.matcher.starts_with("ensure");
        if lost.assertions.iter().any(is_its_point) {
            lost.assertions.retain(is_its_point);
        }
        let heir = |was: &Assertion| gains.successor(was, test).or_else(|| gains.restatement(was));
        let heirs: Option<Vec<_>> = lost.assertions.iter().map(|was| Some((*was, heir(was)?))).collect();
        let rewritten = || {
            let heir = gains.take_rewrite(old.path(), test, &lost.assertions)?;
            Some(vec![(lost.assertions[0], heir)])
        };
        if let Some(heirs) = heirs.or_else(rewritten).filter(|all| !all.is_empty() && lost.rows.is_empty()) {
            let respelling = Respelling::new(test, gone);
            let loss = heirs.into_iter().find_map(|(was, is)| respelling.change(was, is))?;
            return named(Finding::new(loss.kind, old.path(), test.line, &loss.old, &loss.new));
        }
        let has_rivals =
            !lost.assertions.is_empty() && lost.assertions.iter().all(|was| gains.has_rival(old.path(), was));
        let may_live_on =
            || gains.retitles(old.path(), test) || file.change.new.is_none() && gains.has_namesake(old.path());
        let certainty =
            if !has_rivals && !may_live_on() && self.code_stood(old) { Certainty::Sure } else { Certainty::Likely };
        let (line, shown) = match lost.assertions.first() {
            _ if file.change.new.is_none() => (1, ""),
            first => (test.line, first.map_or("", |assertion| &assertion.text)),
        };
        named(Finding { certainty, is_unsure: has_rivals, ..Finding::new(Kind::Removed, old.path(), line, shown, "") })
    }
}

/// Whether a test that runs is the same as the old one, and about the same code.
fn is_copy(old: Located, path: &str, test: &Test) -> bool {
    let is_neighbour = paths::parent(path) == paths::parent(old.path());
    let is_relative = old.test.imports.is_empty() || old.test.imports.iter().any(|module| module.starts_with('.'));
    let shares_imports = || {
        // `import shop.cart` also binds `shop`.
        let loads = |own: &String, module: &String| own == module || own.starts_with(&format!("{module}."));
        let is_within = |a: &Test, b: &Test| {
            !a.imports.is_empty() && a.imports.iter().all(|module| b.imports.iter().any(|own| loads(own, module)))
        };
        old.test.imports == test.imports || is_within(test, old.test) || is_within(old.test, test)
    };
    let says_the_same = match test.text.is_empty() {
        true => old.test.rows.is_empty(),
        false => is_untouched(old.test, test) && (path == old.path() || shares_imports()),
    };
    // Each Rust file is a module, in which the same names mean other things.
    let is_in_scope = path == old.path() || (is_neighbour || !is_relative) && !path.ends_with(".rs");
    test.skipped.is_none() && test.body == old.test.body && says_the_same && is_in_scope
}

/// The positions of the removed tests that have a copy in a file which did not change.
fn copies_elsewhere(removed: &[(Located, Finding)], present: &Present) -> HashSet<usize> {
    let mut by_line: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, (old, _)) in removed.iter().enumerate().filter(|(_, (_, finding))| finding.kind == Kind::Removed) {
        let longest = old
            .test
            .text
            .lines()
            .skip(1)
            .map(str::trim)
            .filter(|line| !line.contains(&old.test.name))
            .max_by_key(|line| line.len());
        by_line.entry(longest.unwrap_or(old.test.text.trim())).or_default().push(at);
    }
    let mut found = HashSet::default();
    let families: HashMap<_, &str> = removed.iter().map(|(old, _)| (family(old.path()), old.path())).collect();
    let files = families.into_values().filter(|_| !by_line.is_empty()).flat_map(|path| present.tests_beside(path));
    for file in files.filter(|file| paths::is_collected(&file.path)) {
        let suspects: HashSet<usize> =
            file.text.lines().filter_map(|line| by_line.get(line.trim())).flatten().copied().collect();
        let others = suspects.into_iter().filter(|&at| removed[at].0.path() != file.path);
        found.extend(
            others.filter(|&at| file.model().tests.iter().any(|test| is_copy(removed[at].0, &file.path, test))),
        );
    }
    found
}

fn new_mark<'a>(old: &Test, new: &'a Test) -> Option<(Kind, &'a Mark)> {
    // An `if` around the whole body may become a proper skip.
    let was_guarded = old.can_fail
        && old.assertions.iter().all(|was| was.guard.is_some())
        && new.assertions.iter().any(|is| is.guard.is_none());
    new.marks.iter().find_map(|mark| {
        let count = |test: &Test| test.marks.iter().filter(|other| other.kind == mark.kind).count();
        let is_new = count(new) > count(old)
            && !old.marks.iter().any(|other| other.text == mark.text && other.kind == mark.kind);
        // A helper that already skipped on some condition may be rearranged.
        let skips_in_helper = |test: &Test| {
            test.marks.iter().any(|other| other.text.starts_with("pytest.skip(") && !test.text.contains(&other.text))
        };
        let is_new = is_new
            && !(mark.kind == MarkKind::SkipIf
                && mark.text.starts_with("pytest.skip(")
                && !new.text.contains(&mark.text)
                && skips_in_helper(old));
        let kind = match mark.kind {
            MarkKind::Skip => Kind::Skipped,
            MarkKind::SkipIf if !has(old, MarkKind::MayFail) && !was_guarded => Kind::Skipped,
            MarkKind::MayFail | MarkKind::ShouldPanic => Kind::ExpectedToFail,
            MarkKind::OutOfReach => Kind::OutOfReach,
            MarkKind::SkipIf | MarkKind::Only => return None,
        };
        is_new.then_some((kind, mark))
    })
}

/// A new `.only`, even on a new test, mutes those that were there.
fn focused(file: &Parsed) -> Option<Finding> {
    if file.old.tests.iter().any(|test| has(test, MarkKind::Only)) {
        return None;
    }
    let (test, mark) = file
        .new
        .tests
        .iter()
        .find_map(|test| Some((test, test.marks.iter().find(|mark| mark.kind == MarkKind::Only)?)))?;
    let known: HashSet<&str> = file.old.tests.iter().map(|old| old.name.as_str()).collect();
    let was_there = |test: &&Test| known.contains(test.name.as_str());
    let muted = file.new.tests.iter().filter(|test| !has(test, MarkKind::Only)).filter(was_there);
    let tests: Vec<TestName> = muted.map(TestName::of).collect();
    // Mocha and Playwright mute the other files too.
    let loss = Loss::changed(Kind::Focused, "", mark.line, &mark.text);
    let finding = findings(vec![loss], test, Located { file, test }, || true).pop()?;
    (!tests.is_empty() || was_there(&test)).then_some(Finding { tests, ..finding })
}
