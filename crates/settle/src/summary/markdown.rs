//! The summary as a page for a reviewer: what to distrust, what changed and how it was proven, and then the record.

use super::{Evidence, FileChange, SettledCriterion, Summary};
use crate::gates::Weakening;
use crate::proof::Without;
use crate::words::name_of;
use smtw_base::markdown::{code, text};

/// `SUMMARY.json` has them all.
const MOST_FILES: usize = 100;
const MOST_ASSERTIONS: usize = 6;

pub fn render(summary: &Summary) -> String {
    let mut page = format!("# {}\n", text(&summary.title));
    for group in summary.caveats().chunk_by(|a, b| a.0 == b.0) {
        page += &section(group[0].0, group.iter().map(|(_, caveat)| text(caveat)).collect());
    }
    if !summary.objective.is_empty() {
        page += &format!("\n## Objective\n\n{}\n", text(&summary.objective));
    }
    let tasks = summary.tasks.iter().map(|it| format!("{} ({}): {}", it.id, name_of(&it.status), text(&it.text)));
    let sections = [
        section("What changed", first(summary.changed.iter().map(file_change).collect(), MOST_FILES)),
        section("Criteria", summary.criteria.iter().map(criterion).collect()),
        section("Weakened checks", weakened(summary)),
        section("Changed code that no test ran", untested(summary)),
        section("Tasks", tasks.collect()),
        section("Commands", commands(summary)),
        section("Gates", gates(summary)),
        section("Earlier refusals", refusals(summary)),
        section("Record", record(summary)),
    ];
    page + &sections.concat()
}

fn section(heading: &str, bullets: Vec<String>) -> String {
    if bullets.is_empty() { String::new() } else { format!("\n## {heading}\n\n- {}\n", bullets.join("\n- ")) }
}

fn first(mut bullets: Vec<String>, most: usize) -> Vec<String> {
    let more = bullets.len().saturating_sub(most);
    bullets.truncate(most);
    bullets.extend((more > 0).then(|| format!("and {more} more, in the JSON summary")));
    bullets
}

/// A bullet with others under it, at any depth.
fn nested(bullet: String, under: impl IntoIterator<Item = String>) -> String {
    under.into_iter().fold(bullet, |all, next| all + "\n  - " + &next.replace('\n', "\n  "))
}

fn file_change(file: &FileChange) -> String {
    let size =
        if file.added + file.removed > 0 { format!(", +{} -{}", file.added, file.removed) } else { String::new() };
    format!("{}: {}{size}", code(&file.path), name_of(&file.kind))
}

fn criterion(criterion: &SettledCriterion) -> String {
    let mut lines = vec![format!("Proof: {}", criterion.proof())];
    lines.extend(criterion.tests.iter().map(|test| evidence("Test", test)));
    lines.extend(criterion.checks.iter().map(|check| evidence("Check", check)));
    lines.extend(criterion.verdict.iter().map(|it| text(format!("Judged by {}. {}", it.stamp.by, it.note).trim())));
    lines.extend(criterion.verifier.iter().map(|reason| format!("Verifier: {}", text(reason))));
    nested(format!("**{}**: {}", criterion.id, text(&criterion.text)), lines)
}

fn evidence(kind: &str, evidence: &Evidence) -> String {
    let assertions = evidence.assertions.iter().map(|assertion| format!("Asserts: {}", code(assertion)));
    let without = evidence.without_change.map(|without| {
        let outcome = match without {
            Without::Fails => "fails",
            Without::DoesNotLoad => "does not load",
            Without::Passes => "passes too",
        };
        nested(format!("Without the change it {outcome}"), evidence.failure.iter().map(|line| code(line)))
    });
    let lines = first(assertions.collect(), MOST_ASSERTIONS).into_iter().chain(without);
    nested(format!("{kind}: {}", code(&evidence.name)), lines)
}

fn weakened(summary: &Summary) -> Vec<String> {
    let bullet = |it: &Weakening| {
        let sides = [("Was", &it.old), ("Now", &it.new)].into_iter().filter(|(_, side)| !side.is_empty());
        let allowed = it.allowed.iter().map(|reason| format!("Allowed: {}", text(reason)));
        let lines = sides.map(|(label, side)| format!("{label}: {}", code(side))).chain(allowed);
        nested(format!("{}: {}", code(&format!("{}:{}", it.file, it.line)), text(&it.what)), lines)
    };
    match (&summary.weakened[..], &summary.base) {
        ([], Some(_)) => vec!["None found.".into()],
        ([], None) => vec!["Not known: there is no base commit to compare with.".into()],
        (found, _) => found.iter().map(bullet).collect(),
    }
}

fn untested(summary: &Summary) -> Vec<String> {
    let coverage = &summary.coverage;
    let lines = coverage.untested.iter().map(|it| code(&it.place()) + &text(&it.remark()));
    let files =
        summary.unreached.iter().map(|path| format!("{}: no test imports it, even through other files", code(path)));
    let mut bullets = first(lines.chain(files).collect(), MOST_FILES);
    let unknown = coverage.unknown.iter().filter(|path| !summary.unreached.contains(path));
    let unknown = first(unknown.map(|path| code(path)).collect(), 20).join(", ");
    if !unknown.is_empty() {
        let how = "`smtw verify --coverage` before settling would name the lines";
        bullets.push(format!("Not known for {unknown}: there was no coverage report of this content. {how}."));
    } else if bullets.is_empty() && coverage.is_measured() {
        bullets.push("None: the tests executed every changed line.".into());
    } else if bullets.is_empty() {
        bullets.push("Not known: apart from tests, no file changed whose lines can be measured.".into());
    }
    bullets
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
        let read = match it.usage.input_tokens {
            0 => "it did not say how much of that it read".into(),
            tokens => format!("it read {tokens} tokens"),
        };
        format!("Verifier: {}, {model}, on a diff of {} bytes; {read}", code(&name_of(&it.provider)), it.diff_bytes)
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
