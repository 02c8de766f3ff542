//! The report for CI servers: a suite for each scenario, a case for each signal.

use super::{Counts, Report, Row, Section};
use anyhow::Result;
use minijinja::{Environment, Value, context};
use smtw_base::text::printable;

const TEMPLATE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="{{ name }}" time="{{ seconds }}">
{%- for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.tests }}" failures="{{ suite.failures }}" errors="{{ suite.errors }}" skipped="{{ suite.skipped }}">
  {%- if suite.error %}
    <testcase classname="{{ suite.name }}" name="the scenario runs"><error message="{{ suite.error }}"/></testcase>
  {%- endif %}
  {%- for case in suite.cases %}
    <testcase classname="{{ suite.name }}" name="{{ case.name }}">
    {%- if case.status == "FAIL" %}<failure message="{{ case.evidence }}">{{ case.diagnosis }}</failure>
    {%- elif case.status == "PASS" %}<system-out>{{ case.evidence }}</system-out>
    {%- else %}<skipped message="{{ case.status }}: {{ case.evidence }}"/>
    {%- endif %}</testcase>
  {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
"#;

impl Report {
    pub fn junit(&self) -> Result<String> {
        let suites: Vec<Value> = self.scenarios.iter().map(suite).collect();
        let page = context! { name => legal(&self.heading()), seconds => self.seconds, suites => suites };
        // The name's ending switches escaping on.
        Ok(Environment::new().render_named_str("junit.xml", TEMPLATE, page)? + "\n")
    }
}

fn suite(section: &Section) -> Value {
    let counts = Counts::of(std::slice::from_ref(section));
    context! {
        name => legal(&section.id),
        tests => section.signals.len() + counts.could_not_run,
        failures => counts.fail,
        errors => counts.could_not_run,
        skipped => counts.manual + counts.not_applicable,
        error => section.error.as_deref().map(legal),
        cases => section.signals.iter().map(case).collect::<Vec<_>>(),
    }
}

fn case(row: &Row) -> Value {
    let reading = row.telling();
    context! {
        name => legal(&row.name),
        status => row.status.to_string(),
        evidence => legal(&reading.evidence),
        diagnosis => legal(&reading.diagnosis.as_ref().map(ToString::to_string).unwrap_or_default()),
    }
}

/// XML has no way to write most control characters.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
