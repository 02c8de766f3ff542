//! `smtw why --wrong`: a record that a block was wrong, the config that would stop it, and a reproduction.

use super::refusal::{Reason, Refusal};
use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use smtw_base::files;
use smtw_base::redact::redact;
use smtw_base::text::printable;
use smtw_gates::GateId;
use smtw_project::Project;
use smtw_project::ledger::{Entry, Record};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Serialize)]
pub struct Dispute {
    /// TOML. Empty if no setting would have changed the answer.
    pub config: String,
    pub reproduction: PathBuf,
}

pub fn dispute(project: &Project, refusal: &Refusal) -> Result<Dispute> {
    let events: Vec<Entry> = refusal.ledger.lines()?.flatten().filter(|entry| entry.at <= refusal.at).collect();
    let mut content = json!({"smtw": env!("CARGO_PKG_VERSION"), "refusal": refusal, "events": events});
    hide(&mut content, project);
    let reproduction = project.state.join(format!("wrong/{}.json", refusal.at));
    files::write_private(&reproduction, format!("{content:#}\n").as_bytes())
        .with_context(|| format!("could not write {}", reproduction.display()))?;
    let codes = refusal.reasons.iter().map(|reason| reason.code.clone()).collect();
    refusal.ledger.append("", [Record::Disputed { refused_at: refusal.at, codes }])?;
    Ok(Dispute { config: config_for(&refusal.reasons), reproduction })
}

/// A ledger is redacted as it is written, but its config is not, and this file is meant to leave the machine.
fn hide(value: &mut Value, project: &Project) {
    match value {
        Value::String(text) => {
            let home = std::env::home_dir().filter(|home| home.parent().is_some());
            let places = [(project.root.clone(), ".")].into_iter().chain(home.map(|home| (home, "~")));
            *text = places.fold(redact(text).into(), |text: String, (place, short)| {
                text.replace(&*place.to_string_lossy(), short)
            });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, project)),
        Value::Object(fields) => fields.values_mut().for_each(|field| hide(field, project)),
        _ => {}
    }
}

fn config_for(reasons: &[Reason]) -> String {
    let mut rules = BTreeSet::new();
    let mut rows = BTreeSet::new();
    for reason in reasons {
        let detail = |topic: &str| reason.steps.iter().find(|step| step.topic == topic).map(|step| &step.detail);
        match (detail("rule"), GateId::from_code(&reason.code)) {
            (Some(words), _) => {
                let words = toml::Value::from(words.as_str());
                rules.insert(format!("[[rule]]\ncommand = {words}\nanswer = \"allow\"\n"));
            }
            // Only a rule lifts the contract for a command.
            (None, Some(GateId::Contract)) if detail("command").is_some() => {}
            (None, gate) => rows.extend(gate.and_then(GateId::policy_row).map(|row| row.name())),
        }
    }
    let lowered: String = rows.iter().map(|row| format!("{row} = \"notice\"\n")).collect();
    let table = (!lowered.is_empty()).then(|| format!("[policy.gates]\n{lowered}"));
    table.into_iter().chain(rules).collect::<Vec<_>>().join("\n")
}

impl Dispute {
    pub fn text(&self, refusal: &Refusal) -> String {
        let remedy = match (&refusal.quarantine, self.config.as_str()) {
            (Some(id), "") => format!("No setting allows this. To let it through once: smtw quarantine allow {id}\n"),
            (None, "") => "No setting changes this answer.\n".into(),
            (_, config) => format!("To stop it for good, merge this into your config:\n\n{config}"),
        };
        printable(&format!(
            "Recorded as wrong. {remedy}\nFor a bug report: {}\nSecrets are redacted in it. It holds this session's \
             prompts, commands and file names, so read it before you share it.",
            self.reproduction.display()
        ))
    }
}
