//! JUnit XML, which many runners can write.

use super::{Outcome, Report};
use crate::formats::xml::{self, Event, Tag};

/// Counts `<testcase>` at any depth, since the totals in attributes are often wrong. Closed once the root element is.
pub fn read(text: &str) -> Report {
    let mut report = Report::default();
    let Some(start) = text.find("<testsuite") else { return report };
    let mut depth = 0u32;
    let mut in_case = false;
    for event in xml::events(&text[start..]) {
        match event {
            Event::Open(tag) => {
                depth += 1;
                match (tag.name(), report.tests.last_mut().filter(|_| in_case)) {
                    ("testcase", _) => {
                        in_case = true;
                        add_case(&mut report, &tag);
                    }
                    ("failure" | "error", Some(test)) => test.outcome = Outcome::Failed,
                    ("skipped", Some(test)) => test.outcome = Outcome::Skipped,
                    _ => {}
                }
            }
            Event::Close { name, .. } => {
                in_case &= name != "testcase";
                depth = depth.saturating_sub(1);
            }
        }
        if depth == 0 {
            report.closed = true;
            report.count_named();
            break;
        }
    }
    report
}

fn add_case(report: &mut Report, tag: &Tag) {
    let title = tag.attribute("name").unwrap_or_default();
    let name = title.split('[').next().unwrap_or(&title).trim_end_matches("()");
    let id = tag.attribute("classname").map_or_else(|| title.clone(), |class| format!("{class}.{title}"));
    let is_skipped =
        tag.attribute("status").is_some_and(|status| matches!(&*status, "notrun" | "disabled" | "skipped"));
    let outcome = if is_skipped { Outcome::Skipped } else { Outcome::Passed };
    report.test(&id, name, tag.attribute("file").as_deref(), outcome);
}

/// The tests of a Maven or Gradle report, whose class names lead to their files.
pub fn read_classes(text: &str) -> Report {
    let mut report = read(text);
    for test in &mut report.tests {
        let method = test.id.rfind(&format!(".{}", test.name));
        let class = &test.id[..method.unwrap_or(0)];
        test.files = super::maven::failed_method(class, &test.name).files;
        test.name.truncate(test.name.find('(').filter(|&at| at > 0).unwrap_or(test.name.len()));
        test.id = test.id.trim_end_matches("()").into();
    }
    report
}
