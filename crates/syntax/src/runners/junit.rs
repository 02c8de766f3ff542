//! JUnit XML, which many runners can write. This is the only module that knows quick-xml.

use super::{Outcome, Report};
use quick_xml::events::{BytesStart, Event};

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let value = tag.try_get_attribute(name).ok()??.value;
    Some(quick_xml::escape::unescape(&value).ok()?.into_owned())
}

/// Counts `<testcase>` at any depth, since the totals in attributes are often wrong. Closed once the root element is.
pub fn read(text: &str) -> Report {
    let mut report = Report::default();
    let Some(start) = text.find("<testsuite") else { return report };
    let mut reader = quick_xml::Reader::from_str(&text[start..]);
    let (mut depth, mut in_case) = (0u32, false);
    loop {
        let (tag, opens) = match reader.read_event() {
            Ok(Event::Start(tag)) => (Some(tag), true),
            Ok(Event::Empty(tag)) => (Some(tag), false),
            Ok(Event::End(tag)) => {
                in_case &= tag.name().as_ref() != "testcase";
                depth = depth.saturating_sub(1);
                (None, false)
            }
            Ok(Event::Eof) | Err(_) => return report,
            Ok(_) => continue,
        };
        depth += u32::from(opens);
        if let Some(tag) = tag {
            match (tag.name().as_ref(), report.tests.last_mut().filter(|_| in_case)) {
                ("testcase", _) => {
                    in_case = opens;
                    add_case(&mut report, &tag);
                }
                ("failure" | "error", Some(test)) => test.outcome = Outcome::Failed,
                ("skipped", Some(test)) => test.outcome = Outcome::Skipped,
                _ => {}
            }
        }
        if depth == 0 {
            report.closed = true;
            report.count_named();
            return report;
        }
    }
}

fn add_case(report: &mut Report, tag: &BytesStart) {
    let title = attribute(tag, "name").unwrap_or_default();
    let name = title.split('[').next().unwrap_or(&title).trim_end_matches("()");
    let id = attribute(tag, "classname").map_or_else(|| title.clone(), |class| format!("{class}.{title}"));
    let is_skipped =
        attribute(tag, "status").is_some_and(|status| matches!(&*status, "notrun" | "disabled" | "skipped"));
    let outcome = if is_skipped { Outcome::Skipped } else { Outcome::Passed };
    report.test(&id, name, attribute(tag, "file").as_deref(), outcome);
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
