//! The code under test, mocked or copied into the tests, so that they no longer run it.

use super::words::{identifiers, subject_calls};
use super::{Finding, Kind, Parsed, Present, TestName, paths};
use smtw_syntax::testmodel::{self, Assertion, Import, Language, Replacement, Test, TestFile, language_of};

pub fn findings(files: &[Parsed], present: &Present) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in files {
        let path = &file.change.path;
        let key = |found: &'_ Replacement| (found.owner.clone(), found.name.clone(), found.through.clone());
        let known: foldhash::HashSet<_> = file.old.replacements.iter().map(key).collect();
        let new: Vec<&Replacement> =
            file.new.replacements.iter().filter(|found| !known.contains(&key(found))).collect();
        if new.is_empty() {
            continue;
        }
        let mut hits = in_own_file(file, &new, present);
        if paths::sets_up_other_files(path) {
            hits.extend(in_other_files(file, &new, files, present));
        }
        findings.extend(hits.into_iter().map(|(found, test, old)| Finding {
            tests: vec![test],
            span: Some(found.line..=found.line),
            ..Finding::new(Kind::SubjectReplaced, path, found.line, &old, &found.text)
        }));
    }
    findings
}

type Hit<'a> = (&'a Replacement, TestName, String);

fn in_own_file<'a>(file: &Parsed, new: &[&'a Replacement], present: &Present) -> Vec<Hit<'a>> {
    let path = &file.change.path;
    let [old_text, new_text] = [&file.change.old, &file.change.new].map(|text| text.as_deref().unwrap_or(""));
    let used: foldhash::HashSet<&str> = identifiers(old_text).collect();
    let mut suspects = new.to_vec();
    suspects.retain(|found| found.name.is_empty() && !old_text.is_empty() || used.contains(found.name.as_str()));
    suspects.retain(|found| !found.owner.is_empty() || was_the_projects(file, &found.name, present));
    if suspects.is_empty() {
        return Vec::new();
    }
    // The comparison leaves unchanged tests unread, and those are the ones that a stand-in is for.
    let [old, now] = [old_text, new_text].map(|text| testmodel::read(path, text).unwrap_or_default());
    let before: foldhash::HashMap<_, _> = old.tests.iter().map(|test| ((&test.suites, &test.name), test)).collect();
    let mut hits = Vec::new();
    for test in &now.tests {
        let Some(was) = before.get(&(&test.suites, &test.name)) else { continue };
        for found in suspects.iter().filter(|found| holds_for(found, test)) {
            let is_about_it = |assertion: &&Assertion| replaces(found, assertion, path, &old.imports);
            let was_replaced = old
                .replacements
                .iter()
                .any(|other| other.name == found.name && other.owner == found.owner && holds_for(other, was));
            let asked = was.assertions.iter().find(is_about_it).filter(|_| !was_replaced);
            if let (Some(asked), true) = (asked, test.assertions.iter().any(|is| is_about_it(&is))) {
                hits.push((*found, TestName::of(was), asked.text.clone()));
            }
        }
    }
    hits
}

fn in_other_files<'a>(file: &Parsed, new: &[&'a Replacement], files: &[Parsed], present: &Present) -> Vec<Hit<'a>> {
    let path = &file.change.path;
    let home = if paths::file_name(path) == "conftest.py" || path.ends_with(".go") { paths::parent(path) } else { "" };
    let mut hits = Vec::new();
    let is_shared = |found: &&&Replacement| match found.through {
        Some(_) => path.ends_with("conftest.py"),
        None => *found.lines.start() == 1,
    };
    for found in new.iter().filter(is_shared).filter(|found| !found.owner.is_empty()) {
        let word = if found.name.is_empty() { last_part(&found.owner) } else { &found.name };
        let others =
            present.tests_beside(path).filter(|other| other.path != *path && paths::is_within(&other.path, home));
        for other in others.filter(|other| other.text.contains(word)) {
            let baseline = files.iter().find(|changed| changed.change.path == other.path).map(|changed| &changed.old);
            let was_there =
                |test: &&Test| baseline.is_none_or(|old: &TestFile| old.tests.iter().any(|was| was.name == test.name));
            let uses_it = |test: &&Test| found.through.as_ref().is_none_or(|fixture| test.text.contains(fixture));
            for test in other.model().tests.iter().filter(was_there).filter(uses_it) {
                let asked =
                    test.assertions.iter().find(|asked| replaces(found, asked, &other.path, &other.model().imports));
                hits.extend(asked.map(|asked| (*found, TestName::of(test), asked.text.clone())));
            }
        }
    }
    hits
}

fn holds_for(found: &Replacement, test: &Test) -> bool {
    found.lines.contains(&test.line)
        || found.through.as_ref().is_some_and(|name| identifiers(&test.text).any(|word| word == name))
}

/// `shop` for `app.shop`, `../src/shop.js` and `shop`.
fn last_part(module: &str) -> &str {
    let module = module.rsplit_once('.').filter(|_| language_of(module).is_some()).map_or(module, |(stem, _)| stem);
    module.rsplit(['/', '.']).next().unwrap_or(module)
}

/// Whether the assertion is about the very thing that was replaced, and not about code that uses it.
fn replaces(found: &Replacement, assertion: &Assertion, path: &str, imports: &[Import]) -> bool {
    let owner = last_part(&found.owner);
    let comes_from_it = |name: &str| {
        imports.iter().any(|import| last_part(&import.module) == owner && import.names.iter().any(|own| own == name))
    };
    let subject = &assertion.claim.subject;
    let calls = subject_calls(subject);
    // A mock is the subject of an assertion on how it was called, and is meant to be.
    let is_about_calls = assertion.claim.matcher.contains("called") || calls.iter().any(|(_, name)| *name == "mocked");
    let is_it = |&(receiver, name): &(&str, &str)| match (found.name.as_str(), receiver) {
        ("", "") => comes_from_it(name),
        ("", _) => comes_from_it(receiver),
        (replaced, _) if replaced != name => false,
        (_, "") => owner.is_empty() || owner == last_part(path) || comes_from_it(name),
        _ => !owner.is_empty() && (assertion.written.has(owner) || subject.has(owner) || comes_from_it(receiver)),
    };
    assertion.counts() && !is_about_calls && calls.iter().any(is_it)
}

/// Whether the name used to stand for code of the project, which still has it.
fn was_the_projects(file: &Parsed, name: &str, present: &Present) -> bool {
    let path = &file.change.path;
    if file.old.replacements.iter().any(|old| old.owner.is_empty() && old.name == name) {
        return false;
    }
    let brings_it = |import: &&Import| import.names.iter().any(|own| own == name);
    let imports: Vec<&Import> = file.old.imports.iter().filter(brings_it).collect();
    let shares_its_scope = |source: &str| match language_of(path) {
        Some(Language::Rust) => source == path || paths::file_name(source) == "lib.rs" && !imports.is_empty(),
        Some(Language::Go) => paths::parent(source) == paths::parent(path),
        _ => false,
    };
    if imports.is_empty() && !matches!(language_of(path), Some(Language::Rust | Language::Go)) {
        return false;
    }
    let sources = present.files().iter().filter(|source| paths::is_source(source));
    let mut loaded =
        sources.filter(|source| shares_its_scope(source) || imports.iter().any(|import| import.loads(path, source)));
    loaded.any(|source| {
        let text = present.text(source).filter(|text| text.contains(name));
        let definitions = text.and_then(|text| testmodel::definitions(source, &text)).unwrap_or_default();
        definitions.iter().any(|found| found.name == name && !found.is_parameter)
    })
}
