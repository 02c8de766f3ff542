//! The summary as a page for a reviewer.

use super::Summary;
use crate::name_of;
use smtw_base::markdown::{code, text};

pub fn render(summary: &Summary) -> String {
    let mut page = format!("# {}\n", text(&summary.title));
    let mut section = |heading: &str, bullets: Vec<String>| {
        if !bullets.is_empty() {
            page += &format!("\n## {heading}\n\n- {}\n", bullets.join("\n- "));
        }
    };
    for group in summary.caveats().chunk_by(|a, b| a.0 == b.0) {
        section(group[0].0, group.iter().map(|(_, caveat)| text(caveat)).collect());
    }
    section("Criteria", criteria(summary));
    section(
        "Tasks",
        summary.tasks.iter().map(|it| format!("{} ({}): {}", it.id, name_of(&it.status), text(&it.text))).collect(),
    );
    section("Commands", commands(summary));
    section("Gates", gates(summary));
    section("Earlier refusals", refusals(summary));
    section("Record", record(summary));
    page
}

fn criteria(summary: &Summary) -> Vec<String> {
    let bullets = summary.criteria.iter().map(|criterion| {
        let mut lines =
            vec![format!("**{}**: {}", criterion.id, text(&criterion.text)), format!("Proof: {}", criterion.proof())];
        lines.extend(criterion.tests.iter().map(|test| format!("Test: {}", code(&test.name))));
        lines.extend(criterion.checks.iter().map(|check| format!("Check: {}", code(&check.name))));
        lines.extend(criterion.verdict.iter().map(|it| text(format!("Judged by {}. {}", it.stamp.by, it.note).trim())));
        lines.extend(criterion.verifier.iter().map(|reason| format!("Verifier: {}", text(reason))));
        lines.join("\n  - ")
    });
    bullets.collect()
}

fn commands(summary: &Summary) -> Vec<String> {
    let bullets = summary.commands.iter().map(|it| match (it.reused, it.passed) {
        (true, _) => format!("{}: a recorded pass of the same content", code(&it.command)),
        (_, passed) => format!(
            "{}: {} in {}",
            code(&it.command),
            if passed { "passed" } else { "did not pass" },
            seconds(it.milliseconds)
        ),
    });
    bullets.collect()
}

fn gates(summary: &Summary) -> Vec<String> {
    let ran: Vec<String> = summary.gates.iter().filter(|it| it.ran).map(|it| code(it.gate.name())).collect();
    let mut bullets = vec![format!("Ran: {}", ran.join(", "))];
    bullets.extend(
        summary.gates.iter().filter(|it| !it.ran).map(|it| format!("Skipped `{}`: {}", it.gate, text(&it.reason))),
    );
    bullets.extend(summary.mutation.iter().map(|it| {
        format!(
            "Mutants: {} killed, {} survived, {} did not build, {} not tried in the time",
            it.killed,
            it.survivors.len(),
            it.unviable,
            it.untried
        )
    }));
    bullets.extend(summary.verifier.iter().map(|it| {
        let model = text(it.model.as_deref().unwrap_or("its default model"));
        format!("Verifier: {}, {model}, on a diff of {} bytes", code(&name_of(&it.provider)), it.diff_bytes)
    }));
    bullets
}

fn refusals(summary: &Summary) -> Vec<String> {
    let bullets = summary.refusals.iter().map(|refusal| {
        let causes =
            refusal.findings.iter().map(|it| format!("\n  - {}", text(&format!("{}: {}", it.label(), it.cause))));
        text(&refusal.at) + &causes.collect::<String>()
    });
    bullets.collect()
}

fn record(summary: &Summary) -> Vec<String> {
    let (approved, settled) = (&summary.approved, &summary.settled);
    vec![
        text(&format!("Approved {} by {}; settled {} by {}", approved.at, approved.by, settled.at, settled.by)),
        format!(
            "Profile {}, tier {} ({})",
            name_of(&summary.profile),
            name_of(&summary.tier),
            text(&summary.tier_reason)
        ),
        format!(
            "Base {}, content fingerprint {}",
            code(summary.base.as_deref().unwrap_or("none")),
            code(&summary.fingerprint)
        ),
        format!("Settling took {} and {} tokens", seconds(summary.milliseconds), summary.tokens),
    ]
}

fn seconds(milliseconds: u64) -> String {
    format!("{:.1} s", milliseconds as f64 / 1000.0)
}
