//! The report as it is printed.

use super::{Report, Row, Status};
use smtw_base::text::{one_line, printable};

const INDENT: &str = "          ";

impl Report {
    pub fn text(&self) -> String {
        let mut lines = vec![self.heading()];
        for section in &self.scenarios {
            lines.push(format!("\n{}", one_line(&self.title(section), 200)));
            lines.extend(section.signals.iter().flat_map(row));
            lines.extend(section.error.iter().map(|error| format!("  could not run: {}", one_line(error, 1_000))));
            lines.extend(section.kept.iter().map(|folder| format!("  kept {folder}")));
        }
        lines.push(format!("\n{}\n", self.totals()));
        printable(&lines.join("\n"))
    }
}

fn row(row: &Row) -> Vec<String> {
    let (reading, failed) = (row.telling(), row.status == Status::Fail);
    let rate = row.rate().map(|rate| format!(" ({rate})")).unwrap_or_default();
    let mut lines = vec![
        format!("  {:<7} {}{rate}", row.status, one_line(&row.name, 200)),
        format!("{INDENT}{}", one_line(&reading.evidence, if row.status == Status::Pass { 110 } else { 2_000 })),
    ];
    let attached =
        reading.attachments.iter().filter(|_| failed).flat_map(|attachment| attachment.text.lines().take(30));
    lines.extend(attached.map(|line| format!("{INDENT}  {line}")));
    lines.extend(
        reading.diagnosis.iter().map(|diagnosis| format!("{INDENT}{}", one_line(&diagnosis.to_string(), 1_000))),
    );
    lines
}
