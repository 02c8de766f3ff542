//! The report as a page, with a matrix of signals by trial for each scenario.

use super::{Report, Row, Section};
use smtw_base::markdown::{self, fenced};
use smtw_base::text::one_line;

impl Report {
    pub fn markdown(&self) -> String {
        let head = format!("# smtw sim\n\n{}.\n\n{}.\n", text(&self.heading()), text(&self.totals()));
        self.scenarios.iter().fold(head, |page, section| page + &self.section(section))
    }

    fn section(&self, section: &Section) -> String {
        let mut parts = vec![format!("## {}", text(&self.title(section)))];
        parts.extend(section.error.iter().map(|error| format!("**Could not run:** {}", text(error))));
        parts.extend(matrix(&section.signals));
        let mut shown = Vec::new();
        for row in &section.signals {
            parts.extend(
                row.telling().diagnosis.iter().map(|why| format!("- {}. {}", text(&row.name), text(&why.to_string()))),
            );
        }
        for attachment in section.signals.iter().flat_map(|row| &row.trials).flat_map(|reading| &reading.attachments) {
            if !shown.contains(&attachment) {
                shown.push(attachment);
                parts.push(format!("### {}\n\n{}", text(&attachment.name), fenced(&attachment.text)));
            }
        }
        parts.extend(section.kept.iter().map(|folder| format!("Kept: {}", text(folder))));
        parts.iter().map(|part| format!("\n{part}\n")).collect()
    }
}

fn matrix(rows: &[Row]) -> Option<String> {
    let trials = rows.iter().map(|row| row.trials.len()).max()?;
    let columns = if trials > 1 { 0..trials } else { 0..0 };
    let line = |signal: String, by_trial: &dyn Fn(usize) -> String, result: String, evidence: String| {
        let cells: Vec<String> =
            [signal].into_iter().chain(columns.clone().map(by_trial)).chain([result, evidence]).collect();
        format!("| {} |", cells.join(" | "))
    };
    let rule = || "---".to_owned();
    let mut lines = vec![
        line("Signal".into(), &|trial| format!("Trial {}", trial + 1), "Result".into(), "Evidence".into()),
        line(rule(), &|_| rule(), rule(), rule()),
    ];
    for row in rows {
        let status = |trial: usize| row.trials.get(trial).map(|reading| reading.status.to_string()).unwrap_or_default();
        let result = format!("**{}**{}", row.status, row.rate().map(|rate| format!(" {rate}")).unwrap_or_default());
        lines.push(line(text(&row.name), &status, result, text(&row.telling().evidence)));
    }
    Some(lines.join("\n"))
}

fn text(raw: &str) -> String {
    markdown::text(&one_line(raw, 2_000))
}
