//! The gate `weakened`: the checks are green because the code is right, and not because they ask less.

use super::GateRun;
use crate::finding::{Finding, Gate};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use smtw_base::lang::Lang;
use smtw_gates::weakened::{self, audit};

/// A change to the tests, or to what they test, that a reviewer should see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Weakening {
    pub file: String,
    pub line: usize,
    pub what: String,
    pub old: String,
    pub new: String,
    /// The reason that its `smtw: allow` gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed: Option<String>,
}

impl Weakening {
    fn of(finding: &weakened::Finding, allowed: Option<&str>) -> Self {
        let [old, new] = finding.sides(300);
        Self {
            file: finding.file.clone(),
            line: finding.line,
            what: finding.headline(Lang::En),
            old,
            new,
            allowed: allowed.map(Into::into),
        }
    }
}

impl GateRun<'_> {
    /// It refuses what `smtw audit` would fail, and keeps for the summary what that would only list.
    pub fn weakened_checks(&mut self) -> Result<()> {
        let facts = self.facts;
        let gate = Gate::Weakened;
        let Some(base) = &facts.change.base else {
            self.skipped
                .extend([Gate::Change, gate].map(|gate| (gate, "there is no base commit to compare with".into())));
            return Ok(());
        };
        let mut audit = audit::run(&facts.project.root, Some(base))?;
        let is_sealed = facts.project.config.settle.sealed.contains(&gate);
        if is_sealed {
            audit = audit.without_allowances();
        }
        audit.findings.retain(|finding| !self.unrelated.contains(&finding.file));

        let shown = audit.findings.iter().chain(&audit.doubts).chain(&audit.changed_expectations);
        self.weakened = shown.map(|finding| Weakening::of(finding, None)).collect();
        self.weakened.extend(audit.allowed.iter().map(|it| Weakening::of(&it.finding, Some(&it.reason))));
        self.weakened.extend(audit.unknown.iter().map(|file| Weakening {
            file: file.clone(),
            line: 1,
            what: "not compared: it is in another language, or does not parse".into(),
            ..Weakening::default()
        }));
        self.weakened.retain(|it| !self.unrelated.contains(&it.file));

        let next = match is_sealed {
            true => say!(facts.lang, "undo it, and fix the code", "되돌리고 코드를 고치세요"),
            false => say!(
                facts.lang,
                "undo it and fix the code or, if it is meant, say why in a comment there: `smtw: allow REASON`",
                "되돌리고 코드를 고치거나, 의도한 것이라면 그 자리에 `smtw: allow 이유` 주석을 남기세요"
            ),
        };
        self.enter(gate, audit.findings.iter().map(|it| Finding::unmet(gate, it.summary(facts.lang, 100)).next(&next)));
        Ok(())
    }
}
