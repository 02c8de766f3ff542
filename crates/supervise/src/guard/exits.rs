//! When a file command is sure to fail, or to succeed. That decides which parts of the line run after it.

use super::dry_run::DryRun;
use super::find;
use super::overlay::Shape;
use smtw_syntax::programs::{Action, TransferKind};
use smtw_syntax::shell::{Dialect, Step, Word, listed};
use std::path::Path;

pub fn is_forced(step: &Step) -> bool {
    step.args().iter().any(|arg| arg.text().starts_with('-') && arg.text().contains('f'))
}

impl DryRun<'_> {
    /// `Some(true)` holds only if each of the actions is then sure to succeed too.
    pub fn foresee(&self, actions: &[Action], step: &Step, printed: Option<&str>) -> Option<bool> {
        let is = |shape: Shape| move |word: &Word| self.shape_of(step, word) == Some(shape);
        let is_missing = |word: &Word| {
            step.line.dialect == Dialect::Posix && !word.text().starts_with('-') && is(Shape::Absent)(word)
        };
        let succeeds = match step.program() {
            "echo" | "printf" | ":" => true,
            "cat" if !self.anything_may_exist && step.args().iter().any(is_missing) => return Some(false),
            "cat" => printed.is_some() || !self.anything_may_exist && step.args().iter().all(is(Shape::File)),
            "find" => {
                let passes_on_a_failure = step.args().iter().any(|arg| arg.text() == "+");
                let is_there = |word: &Word| self.shape_of(step, word).is_some_and(|shape| shape != Shape::Absent);
                !self.anything_may_exist
                    && !passes_on_a_failure
                    && find::starting_points(step).iter().all(is_there)
                    && find::is_understood(step)
            }
            program if listed("rm cp mv mkdir touch ln tee", program) => {
                if !self.anything_may_exist && actions.iter().any(|action| self.must_fail(action, step)) {
                    return Some(false);
                }
                !actions.is_empty() || program == "rm" && is_forced(step)
            }
            _ => false,
        };
        succeeds.then_some(true)
    }

    /// Whether it fails before it has written anything, because what it reads will surely not be there.
    pub fn lacks_its_input(&self, step: &Step) -> bool {
        let is_absent = |word: &Word| self.shape_of(step, word) == Some(Shape::Absent);
        let mut inputs = step.args().iter().filter_map(|arg| arg.known()?.strip_prefix("if="));
        !self.anything_may_exist
            && match step.program() {
                "dd" => inputs.next_back().is_some_and(|file| !file.starts_with('~') && is_absent(&file.into())),
                "find" => step.line.dialect == Dialect::Posix && find::starting_points(step).iter().all(is_absent),
                _ => false,
            }
    }

    pub fn is_absent(&self, path: &Path) -> bool {
        self.files.shape(&self.files.resolve(path, false)) == Some(Shape::Absent)
    }

    fn shape_of(&self, step: &Step, word: &Word) -> Option<Shape> {
        // What is under these depends on the process that looks.
        let is_of_a_process = |path: &Path| path.starts_with("/dev") || path.starts_with("/proc");
        let given = step.locate(word).filter(|path| !is_of_a_process(path));
        self.files.shape(&given.and(self.path(step, word, false))?)
    }

    fn must_fail(&self, action: &Action, step: &Step) -> bool {
        let is = |word: &Word, shape: Shape| self.shape_of(step, word) == Some(shape);
        let is_plain_posix =
            step.line.dialect == Dialect::Posix && step.args().iter().all(|arg| !arg.text().starts_with('-'));
        match action {
            Action::Remove { target, .. } => is_plain_posix && (is(target, Shape::Absent) || is(target, Shape::Folder)),
            Action::Transfer(transfer) if transfer.kind != TransferKind::Link => {
                let lacks_its_folder = transfer.destination.text().ends_with('/')
                    && is_plain_posix
                    && is(&transfer.destination, Shape::Absent);
                let lands_on_itself = |source: &Word| {
                    let landing = transfer.landing(source, is(&transfer.destination, Shape::Folder));
                    let [from, to] = [source, &landing].map(|word| self.path(step, word, false));
                    is_plain_posix && is(source, Shape::File) && from == to
                };
                let fails = |source: &Word| {
                    is(source, Shape::Absent) || lacks_its_folder && is(source, Shape::File) || lands_on_itself(source)
                };
                transfer.sources.iter().any(fails)
            }
            _ => false,
        }
    }
}
