//! Telling from output alone which runners printed it.

use super::{ALL, Report, Request, Runner};

/// Each runner whose own closing summary is in the output, with what it shows.
pub fn sniff(output: &str) -> Vec<(&'static Runner, Report)> {
    let mut bare = None;
    let mut found = Vec::new();
    for runner in ALL.into_iter().filter(|runner| runner.marks.iter().any(|mark| output.contains(mark))) {
        let summary = |text: &str| {
            let report = (runner.read)(text, &Request::default());
            (report.closed && (report.counts.is_some() || !report.packages.is_empty())).then_some(report)
        };
        let prefixed = || summary(bare.get_or_insert_with(|| without_prefixes(output)).as_deref()?);
        found.extend(summary(output).or_else(prefixed).map(|report| (runner, report)));
    }
    let inner: Vec<&str> = found.iter().flat_map(|(runner, _)| runner.contains).copied().collect();
    found.retain(|(runner, _)| !inner.contains(&runner.name));
    found
}

/// The output without the labels that task runners put before each line, if it has any.
pub fn without_prefixes(output: &str) -> Option<String> {
    output
        .lines()
        .any(|line| after_label(line).is_some())
        .then(|| output.lines().flat_map(|line| [after_label(line).unwrap_or(line), "\n"]).collect())
}

/// What follows `[test] `, `app-1  | `, `web:test: `, `web test: ` or a container build's `#8 1.23 `.
fn after_label(line: &str) -> Option<&str> {
    let (label, rest) = line.split_once(' ').unwrap_or((line, ""));
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "@/:._-".contains(c));
    if let Some(step) = label.strip_prefix('#') {
        let (time, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        return (step.parse::<u32>().is_ok() && time.parse::<f64>().is_ok()).then_some(rest);
    }
    let in_brackets = label.strip_prefix('[').and_then(|name| name.strip_suffix(']')).is_some_and(is_name);
    let is_target = label
        .strip_suffix(':')
        .and_then(|target| target.split_once(':'))
        .is_some_and(|(package, task)| is_name(package) && is_name(task) && task.starts_with(char::is_alphabetic));
    if in_brackets || is_target {
        return Some(rest);
    }
    let task = rest.split_once(": ").or_else(|| Some((rest.strip_suffix(':')?, "")));
    if let Some((_, rest)) = task.filter(|(task, _)| is_name(label) && is_name(task) && task.starts_with("test")) {
        return Some(rest);
    }
    let piped = rest.trim_start().strip_prefix('|').filter(|_| is_name(label))?;
    Some(piped.strip_prefix(' ').unwrap_or(piped))
}
