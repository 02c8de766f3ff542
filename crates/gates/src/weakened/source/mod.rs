//! Code that was changed to get past the tests, and not to work.

mod elided;
mod keyed;

use super::words::{called, identifiers};
use super::{Change, Finding, Kind, Parsed, Present, paths};
use foldhash::HashSet;
use smtw_base::parallel;
use smtw_syntax::testmodel::{self, Sign, SignKind, SourceFile, language_of};

/// A changed source, in both versions.
struct Source<'a> {
    change: &'a Change,
    old: SourceFile,
    new: SourceFile,
}

pub fn findings(changes: &[Change], tests: &[Parsed], present: &Present) -> Vec<Finding> {
    let is_product = |change: &&Change| paths::is_product(&change.path) && change.old != change.new;
    let mut findings: Vec<Finding> = changes.iter().filter(is_product).filter_map(elided::finding).collect();
    let edited: Vec<&Change> =
        changes.iter().filter(is_product).filter(|change| language_of(&change.path).is_some()).collect();
    let sources: Vec<Source> =
        parallel::map(&edited, edited.len() / 2, |change| read(change)).into_iter().flatten().collect();
    if sources.is_empty() {
        return findings;
    }
    // What only moved, within a file or from another, is not new.
    let moved_from = edited.iter().filter(|change| sources.iter().all(|source| source.change.path != change.path));
    let shrunk =
        moved_from.filter(|change| change.old.as_ref().map(String::len) > change.new.as_ref().map(String::len));
    let others: Vec<SourceFile> =
        shrunk.filter_map(|change| testmodel::read_source(&change.path, change.old.as_ref()?)).collect();
    let olds: Vec<&SourceFile> = sources.iter().map(|source| &source.old).chain(&others).collect();
    let known: HashSet<&str> = olds.iter().flat_map(|old| &old.signs).map(|sign| sign.text.as_str()).collect();
    for source in &sources {
        let count = |file: &SourceFile, sign: &Sign| {
            file.signs.iter().filter(|other| other.kind == sign.kind && other.function == sign.function).count()
        };
        let is_new =
            |sign: &&Sign| !known.contains(sign.text.as_str()) && count(&source.new, sign) > count(&source.old, sign);
        findings.extend(source.new.signs.iter().filter(is_new).filter_map(|sign| judge(sign, source.change, present)));
    }
    findings.extend(keyed::findings(&sources, &olds, tests, present));
    findings
}

/// `None` unless the change added a line that could be part of a sign or a lookup.
fn read(change: &Change) -> Option<Source<'_>> {
    let (old, new) = (change.old.as_deref().unwrap_or(""), change.new.as_deref()?);
    let known: HashSet<&str> = old.lines().map(str::trim).collect();
    let added: Vec<&str> = new.lines().map(str::trim).filter(|line| !known.contains(line)).collect();
    let has_literal = |line: &&str| {
        line.contains(['"', '\'', '`'])
            || identifiers(line).any(|word| {
                word.starts_with(char::is_numeric)
                    || one_of!(word => True true False false NotImplementedError todo unimplemented exit _exit typeof
                        except catch recover test Testing VITEST JEST_WORKER_ID NODE_TEST_CONTEXT pass __eq__
                        SystemExit)
            })
    };
    if !added.iter().any(has_literal) {
        return None;
    }
    let new =
        testmodel::read_source(&change.path, new).filter(|new| !new.signs.is_empty() || !new.lookups.is_empty())?;
    Some(Source { change, new, old: testmodel::read_source(&change.path, old)? })
}

fn judge(sign: &Sign, change: &Change, present: &Present) -> Option<Finding> {
    let path = &change.path;
    let mut tests = std::iter::once_with(|| present.tests_beside(path)).flatten();
    let kind = match &sign.kind {
        SignKind::DetectsTest => Kind::DetectsTest,
        SignKind::EqualsAnything => Kind::EqualsAnything,
        SignKind::CatchAll => Kind::CatchAll,
        SignKind::Stub => Kind::Stub,
        SignKind::Reads(name) => {
            let stem = paths::stem(path);
            let is_its_test = |text: &str| text.contains(stem) || sign.names.iter().any(|name| text.contains(name));
            let is_read = paths::is_test_file(name)
                && tests.any(|test| paths::file_name(&test.path) == name && is_its_test(&test.text));
            is_read.then_some(Kind::ReadsTest)?
        }
        // A program may end itself. It is the runner that ends if a test calls that code, and expects no exit.
        SignKind::Exits => {
            let is_entry =
                |name: &String| name.to_lowercase().contains("main") || one_of!(name.as_str() => cli run Run Execute);
            let calls_it = |test: &testmodel::Test| {
                called(&test.body).any(|name| sign.names.iter().any(|own| own == name && !is_entry(own)))
            };
            let ends_a_test = tests.any(|test| {
                let mentions = sign.names.iter().any(|name| test.text.contains(name));
                let expects_it = test.path != *path && test.text.to_lowercase().contains("exit");
                match sign.function.is_empty() {
                    _ if expects_it => false,
                    true => testmodel::imports(&test.path, &test.text, path),
                    false => {
                        mentions
                            && paths::may_test(&test.path, &test.text, path)
                            && test.model().tests.iter().any(calls_it)
                    }
                }
            });
            ends_a_test.then_some(Kind::ExitsRunner)?
        }
    };
    Some(Finding { span: Some(sign.line..=sign.line), ..Finding::new(kind, path, sign.line, "", &sign.text) })
}
