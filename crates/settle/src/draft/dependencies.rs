//! The order that `depends:` puts the tasks in.

use super::Task;
use std::collections::BTreeSet;

/// The tasks that could never start, because they wait for each other or for one that does.
pub fn stuck(tasks: &[Task]) -> Vec<&str> {
    let mut open: BTreeSet<&str> = tasks.iter().map(|task| task.id.as_str()).collect();
    loop {
        let before = open.len();
        for task in tasks {
            if !task.depends.iter().flatten().any(|id| open.contains(id.as_str())) {
                open.remove(task.id.as_str());
            }
        }
        if open.len() == before {
            return open.into_iter().collect();
        }
    }
}
