//! `design/gate.config`: the switch, and the exceptions with their expiry.

use super::rules;
use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use serde::Deserialize;
use smtw_base::{clock, files};
use smtw_project::policy::PathPattern;
use std::io::ErrorKind;
use std::path::Path;

const FILE: &str = smtw_gates::stop::DESIGN_SETTINGS;

#[derive(Debug, Default)]
pub struct Settings {
    pub enabled: bool,
    /// The exceptions that have not expired: a path, and a rule or `*`.
    allowed: Vec<(PathPattern, String)>,
}

#[derive(Deserialize)]
struct Written {
    enabled: bool,
    #[serde(default)]
    allowlist: Vec<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    path: PathPattern,
    rule_id: String,
    reason: String,
    expires: String,
}

impl Settings {
    /// The file overrides `SMTW_DESIGN_GATE`.
    pub fn load(root: &Path) -> Result<Self> {
        match files::read_text(&root.join(FILE)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Self {
                enabled: smtw_project::state::env("DESIGN_GATE").is_some_and(|value| value == "1"),
                ..Self::default()
            }),
            text => text.map_err(Into::into).and_then(|text| Self::parse(&text, today())).context(FILE),
        }
    }

    pub(super) fn parse(text: &str, today: Date) -> Result<Self> {
        let written: Written = serde_json::from_str(text)?;
        let mut allowed = Vec::new();
        for Exception { path, rule_id, reason, expires } in written.allowlist {
            let last_day: Date =
                expires.trim().parse().with_context(|| format!("{expires:?} is not a date like 2027-01-31"))?;
            let rules = rules::IDS.join(", ");
            ensure!(rule_id == "*" || rules::IDS.contains(&rule_id.as_str()), "{rule_id:?} is not one of {rules}");
            if today <= last_day && !reason.trim().is_empty() {
                allowed.push((path, rule_id));
            }
        }
        Ok(Self { enabled: written.enabled, allowed })
    }

    pub fn allows(&self, path: &str, rule_id: &str) -> bool {
        self.allowed.iter().any(|(pattern, rule)| (rule == rule_id || rule == "*") && pattern.matches(path))
    }
}

fn today() -> Date {
    clock::timestamp(clock::now()).to_zoned_datetime(jiff::tz::TimeZone::system()).date()
}
