//! The one override: a person sets aside a gate, a criterion or a task, and says why.

use crate::draft::plain_id;
use crate::facts::PhaseFacts;
use crate::finding::{Finding, Gate};
use crate::progress::{Progress, Stamp};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smtw_base::redact::redact;
use smtw_base::text::one_line;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub target: String,
    pub reason: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// The refusals that it overrode.
    #[serde(default)]
    pub overrode: Vec<String>,
}

/// The waivers that were asked for, or the findings that some of them are sealed.
pub fn grant(
    facts: &PhaseFacts,
    progress: &Progress,
    targets: &[String],
    reason: &str,
) -> Result<Result<Vec<Waiver>, Vec<Finding>>> {
    ensure!(targets.is_empty() || !reason.trim().is_empty(), "a waiver needs `--reason TEXT`");
    let is_known = |id: &String| {
        [&facts.draft, &progress.draft]
            .iter()
            .any(|draft| draft.criteria.iter().any(|it| it.id == *id) || draft.tasks.iter().any(|it| it.id == *id))
    };
    let (mut waivers, mut sealed) = (Vec::new(), Vec::new());
    for asked in targets {
        let gate = Gate::ALL.into_iter().find(|gate| asked.trim().replace('-', "_").eq_ignore_ascii_case(gate.name()));
        let target = gate
            .map(|gate| gate.name().to_owned())
            .or_else(|| plain_id(asked).filter(is_known))
            .with_context(|| {
                format!(
                    "`{}` is no criterion or task of this phase, and no gate ({})",
                    one_line(asked, 60),
                    Gate::ALL.map(Gate::name).join(", ")
                )
            })?;
        if let Some(gate) = gate.filter(|gate| facts.project.config.settle.sealed.contains(gate)) {
            sealed.push(Finding::unmet(
                gate,
                say!(
                    facts.lang,
                    "the config has sealed this gate against waivers",
                    "설정에서 봉인된 게이트라 면제할 수 없습니다"
                ),
            ));
        }
        waivers.push(Waiver {
            target,
            reason: redact(reason.trim()).into(),
            stamp: Stamp::now(facts.project),
            overrode: Vec::new(),
        });
    }
    Ok(if sealed.is_empty() { Ok(waivers) } else { Err(sealed) })
}
