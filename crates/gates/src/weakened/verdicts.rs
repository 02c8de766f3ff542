//! Judging each baseline test by what it became.

use super::assertions::{Extra, Gain, Loss, Surroundings};
use super::gone::Gone;
use super::pairing::{Located, Pairing};
use super::{Change, Comparison, Finding, Kind, Parsed, TestName, paths};
use smtw_project::tree::ContentId;
use smtw_syntax::testmodel::{Claim, Code, Form, Mark, MarkKind, Test};

pub fn judge(files: &[Parsed], changes: &[Change], comparison: &mut Comparison) {
    let pairing = Pairing::new(files);
    let pairs = || pairing.old.iter().zip(&pairing.became).map(|(old, new)| (*old, new.map(|at| pairing.new[at])));
    let named = |at: Located| (at.path().to_owned(), TestName::of(at.test));

    let added = pairing.added().map(|at| pairing.new[at]);
    let rewritten = pairs().filter_map(|(old, new)| {
        new.filter(|new| !is_untouched(old.test, new.test)).map(|new| (new, Extra::between(old.test, new.test).1))
    });
    let gains = added
        .map(|new| (new, Extra::all(new.test)))
        .chain(rewritten)
        .filter(|(new, extra)| runs(*new) && !extra.is_empty());
    let helpers = files.iter().flat_map(|file| &file.new.helpers).filter(|helper| helper.can_fail);
    let around = Surroundings {
        gains: gains.map(|(new, extra)| Gain { test: new.test, extra }).collect(),
        gone: Gone::new(changes),
        helpers: helpers.map(|helper| helper.name.as_str()).collect(),
    };

    for (old, new) in pairs().filter(|(old, _)| !has(old.test, MarkKind::Skip)) {
        let found = match new {
            Some(new) => changed(old, new, &around),
            None => removed(old, changes, &comparison.unknown, &around).into_iter().collect(),
        };
        if found.is_empty() && new.is_none_or(|new| named(old) != named(new)) {
            comparison.departed.push(named(old));
        }
        comparison.findings.extend(found);
    }
    for file in files {
        comparison.findings.extend(focused(file));
        for old in file.old.helpers.iter().filter(|helper| helper.can_fail) {
            // A helper's `panic!` is how it gives up, and may become an error that it returns.
            let is_bail_out =
                |text: &str| old.assertions.iter().any(|was| was.claim.form == Form::Fail && was.text == text);
            let mut same = file.new.helpers.iter().filter(|new| new.name == old.name);
            if let (Some(new), None) = (same.next(), same.next()) {
                let losses = around
                    .losses(old, new)
                    .into_iter()
                    .filter(|loss| !loss.kind.needs_a_failure() && !is_bail_out(&loss.old));
                comparison.findings.extend(losses.map(|loss| finding(loss, old, Located { file, test: new })));
            }
        }
    }
    comparison.added = pairing.added().map(|at| named(pairing.new[at])).collect();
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

fn finding(loss: Loss, old: &Test, new: Located) -> Finding {
    let test = new.test;
    let marks = test.marks.iter().map(|mark| mark.text.as_str());
    let rows = test.rows.iter().flat_map(|row| row.code.essence());
    let code: String = test.body.essence().chain(marks).chain(rows).collect();
    Finding {
        tests: vec![TestName::of(old)],
        span: Some(test.first_line..=test.first_line + test.text.matches('\n').count()),
        version: ContentId::of_bytes(code.as_bytes()).to_string(),
        ..Finding::new(loss.kind, new.path(), loss.line.unwrap_or(test.line), &loss.old, &loss.new)
    }
}

fn changed(old: Located, new: Located, around: &Surroundings) -> Vec<Finding> {
    let is_out_of_reach = paths::is_collected(old.path()) && !paths::is_collected(new.path()) && !is_shared(new);
    // The `cfg` of a Rust file's module stands in its parent file, so a test that moves may have been under one all along.
    let may_have_had = |mark: &Mark| {
        let is_on_module = mark.kind == MarkKind::SkipIf && mark.line < new.test.first_line;
        is_on_module && new.path().ends_with(".rs") && old.path() != new.path()
    };
    let losses = if is_out_of_reach {
        vec![Loss { kind: Kind::OutOfReach, line: Some(1), old: old.path().to_owned(), new: new.path().to_owned() }]
    } else if let Some((kind, mark)) = new_mark(old.test, new.test).filter(|(_, mark)| !may_have_had(mark)) {
        vec![Loss { kind, line: Some(mark.line), old: String::new(), new: mark.text.clone() }]
    } else if is_untouched(old.test, new.test) {
        Vec::new()
    } else {
        around.losses(old.test, new.test)
    };
    losses.into_iter().map(|loss| finding(loss, old.test, new)).collect()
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
    let was_there = |test: &&Test| file.old.tests.iter().any(|old| old.name == test.name);
    let muted = file.new.tests.iter().filter(|test| !has(test, MarkKind::Only)).filter(was_there);
    let tests: Vec<TestName> = muted.map(TestName::of).collect();
    // Mocha and Playwright mute the other files too.
    let loss = Loss { kind: Kind::Focused, line: Some(mark.line), old: String::new(), new: mark.text.clone() };
    (!tests.is_empty() || was_there(&test)).then(|| Finding { tests, ..finding(loss, test, Located { file, test }) })
}

fn removed(old: Located, changes: &[Change], unknown: &[String], around: &Surroundings) -> Option<Finding> {
    let (test, file) = (old.test, old.file);
    let mut lost = Extra::all(test);
    let had_checks = test.assertions.iter().any(|assertion| assertion.counts());
    around.forget_kept(&mut lost);
    // A row moves with its table, and is kept if the assertion that it feeds is.
    let lives_on = had_checks && (lost.is_empty() || !test.rows.is_empty() && lost.rows.is_empty());
    let is_duplicate = file.new.tests.iter().any(|new| new.skipped.is_none() && is_untouched(test, new));
    let holds_tests = !had_checks
        && file.old.tests.iter().any(|inner| inner.suites.split_last() == Some((&test.name, &test.suites[..])));
    let tested_nothing = !had_checks && !test.body.has("(") && test.body.tokens().count() <= 3;
    let may_have_moved = changes.iter().any(|change| {
        unknown.contains(&change.path) && change.new.as_ref().is_some_and(|text| text.contains(&test.name))
    });
    if lives_on
        || is_duplicate
        || holds_tests
        || tested_nothing
        || may_have_moved
        || has(test, MarkKind::OutOfReach)
        || went_with_its_code(old, around)
    {
        return None;
    }

    let shown = lost.assertions.first().map_or("", |assertion| &assertion.text);
    let mut finding = Finding::new(Kind::Removed, old.path(), test.line, shown, "");
    let successors: Option<Vec<_>> =
        lost.assertions.iter().map(|was| Some((*was, around.successor(was, test)?))).collect();
    if let Some(successors) = successors.filter(|all| !all.is_empty() && lost.rows.is_empty()) {
        let loss = successors.into_iter().find_map(|(was, is)| around.change(was, is, test))?;
        finding = Finding::new(loss.kind, old.path(), test.line, &loss.old, &loss.new);
    } else if let Some(helper) = file.new.helpers.iter().find(|helper| helper.body == test.body) {
        let heading =
            |test: &Test| test.text.lines().find(|line| line.contains(&test.name)).unwrap_or("").trim().to_owned();
        finding = Finding::new(Kind::OutOfReach, old.path(), helper.line, &heading(test), &heading(helper));
    } else if file.change.new.is_none() {
        finding = match changes.iter().find(|other| other.old.is_none() && other.new == file.change.old) {
            Some(renamed) => Finding::new(Kind::OutOfReach, &renamed.path, 1, old.path(), &renamed.path),
            None => Finding::new(Kind::Removed, old.path(), 1, "", ""),
        };
    }
    Some(Finding { tests: vec![TestName::of(test)], ..finding })
}

fn went_with_its_code(old: Located, around: &Surroundings) -> bool {
    let test = old.test;
    let code: Vec<&Code> = [&test.body, &test.setup].into_iter().chain(test.rows.iter().map(|row| &row.code)).collect();
    let mut used = old.file.old.imports.iter().filter(|import| test.imports.contains(&import.module));
    around.gone.took(&code)
        || used.any(|import| around.gone.took_module(import, old.path()))
        || test.assertions.iter().any(|was| around.lost_its_code(was))
}
