//! Which tests are the skill's: those that it added or changed.

use crate::sandbox::Snapshot;
use smtw_syntax::testmodel::{self, Test, TestFile};
use std::ops::Range;

pub struct Written {
    pub path: String,
    pub source: String,
    /// Without the tests that were there before. `None`: another language, or it does not parse.
    pub model: Option<TestFile>,
    /// The lines of those tests.
    old: Vec<Range<usize>>,
}

impl Written {
    pub fn new(path: &str, source: &str, earlier: &[TestFile]) -> Self {
        let (mut model, mut old) = (testmodel::read(path, source), Vec::new());
        if let Some(model) = &mut model {
            let was_there = |test: &Test| earlier.iter().flat_map(|file| &file.tests).any(|old| is_same(old, test));
            let lines = |test: Test| test.first_line..test.first_line + test.text.lines().count();
            old = model.tests.extract_if(.., |test| was_there(test)).map(lines).collect();
            model.calls.retain(|call| !old.iter().any(|lines| lines.contains(&call.line)));
        }
        Self { path: path.into(), source: source.into(), model, old }
    }

    /// `None` if all its tests are the skill's.
    pub fn without_old_tests(&self) -> Option<String> {
        let lines = self.source.split_inclusive('\n').zip(1..);
        let kept = lines.filter(|(_, number)| !self.old.iter().any(|lines| lines.contains(number)));
        (!self.old.is_empty()).then(|| kept.map(|(line, _)| line).collect())
    }
}

/// Its name, place and layout aside.
fn is_same(old: &Test, new: &Test) -> bool {
    let rows = |test: &Test| test.rows.iter().map(|row| row.code.clone()).collect::<Vec<_>>();
    old.body == new.body && old.skipped == new.skipped && old.can_fail == new.can_fail && rows(old) == rows(new)
}

pub struct Work {
    pub written: Vec<Written>,
    /// `path: name` of each test that is gone.
    pub removed: Vec<String>,
}

pub fn between(before: &Snapshot, now: &Snapshot) -> Work {
    let changes = before.changes(now);
    let changed = |snapshot: &Snapshot| -> Vec<(String, String)> {
        snapshot.tests.iter().filter(|(path, _)| changes.contains(path)).map(|(a, b)| (a.clone(), b.clone())).collect()
    };
    let parse = |(path, text): &(String, String)| (path.clone(), testmodel::read(path, text));
    let [earlier, later] = [before, now].map(|snapshot| changed(snapshot).iter().map(parse).collect::<Vec<_>>());

    let mut present: Vec<_> = later.iter().flat_map(|(_, file)| file).flat_map(|file| &file.tests).collect();
    let mut gone = Vec::new();
    for (path, file) in &earlier {
        // What became of the tests in a file that no longer parses cannot be told.
        let is_unread = later.iter().any(|(other, file)| other == path && file.is_none());
        gone.extend(file.iter().filter(|_| !is_unread).flat_map(|file| &file.tests).map(|test| (path, test)));
    }
    // Each present test stands for one earlier one: by its name, or else by its code.
    let likenesses: [fn(&Test, &Test) -> bool; 2] = [|old, new| old.name == new.name, is_same];
    for is_it in likenesses {
        gone.retain(|(_, old)| present.iter().position(|new| is_it(old, new)).map(|at| present.remove(at)).is_none());
    }
    let removed = gone.iter().map(|(path, test)| format!("{path}: {}", test.name)).collect();

    let earlier: Vec<_> = earlier.into_iter().filter_map(|(_, file)| file).collect();
    let written = changed(now).into_iter().map(|(path, text)| Written::new(&path, &text, &earlier));
    // A file of helpers is no test.
    let written = written.filter(|file| file.model.as_ref().is_none_or(|model| !model.tests.is_empty()));
    Work { written: written.collect(), removed }
}
