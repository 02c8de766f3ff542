//! `smtw policy`.

use super::{Root, print_json};
use anyhow::Result;
use serde_json::{Map, Value, json};
use smtw_base::text::printable;
use smtw_project::Project;
use smtw_project::config::Config;
use smtw_project::policy::{self, Gate, Tier};
use smtw_supervise::ProjectFacts;
use smtw_supervise::discipline;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What no profile or override switches off.
const ALWAYS: [&str; 3] = ["guard", "contract for risky commands", "criteria ran and passed"];

pub fn run(args: Args) -> Result<u8> {
    let mut project = args.root.open()?;
    let (tier, why) = match smtw_supervise::session_of_command(&project)? {
        Some(mut session) => {
            project = session.project.clone();
            let tree = smtw_supervise::scan_and_attribute(&project, &[&session.ledger])?;
            ProjectFacts::new(&project, &tree, &[]).tier(&session.work()?)
        }
        None => uncommitted_tier(&project)?,
    };
    let (config, design_enabled) = (&project.config, discipline::design::Settings::load(&project.root)?.enabled);
    if args.json {
        let row = |gate| Tier::ALL.map(|tier| (tier.name().to_owned(), json!(policy::level(config, gate, tier))));
        let gates: Map<String, Value> =
            Gate::ALL.map(|gate| (gate.name().to_owned(), Value::from_iter(row(gate)))).into_iter().collect();
        print_json(&json!({
            "profile": config.profile, "tier": tier, "why": why, "gates": gates, "always": ALWAYS,
            "design_enabled": design_enabled, "settings": config.policy,
        }))?;
    } else {
        outln!("Profile: {}\nThis change: {} ({})\n", config.profile.name(), tier.name(), printable(&why));
        print_table(config, design_enabled);
    }
    Ok(0)
}

fn uncommitted_tier(project: &Project) -> Result<(Tier, String)> {
    let change = smtw_settle::Change::since(project, smtw_settle::head(project).as_deref())?;
    Ok(policy::tier(&project.config, &change.touched()))
}

fn print_table(config: &Config, design_enabled: bool) {
    let print_row = |name: &str, [quick, standard, complex]: [String; 3], note: &str| {
        outln!("{}", format!("{name:<22}{quick:<11}{standard:<11}{complex:<11}{note}").trim_end());
    };
    print_row("gate", Tier::ALL.map(|tier| tier.name().into()), "");
    let mut any_overridden = false;
    for gate in Gate::ALL {
        let cells = Tier::ALL.map(|tier| {
            let overridden = config.policy.overridden(gate, tier).is_some();
            any_overridden |= overridden;
            format!("{}{}", policy::level(config, gate, tier).name(), if overridden { "*" } else { "" })
        });
        let note = match gate {
            Gate::Design if !design_enabled => "not enabled",
            Gate::Verifier if config.verifier.is_none() => "none configured",
            _ => "",
        };
        print_row(gate.name(), cells, note);
    }
    outln!("\nAlways on: {}.", ALWAYS.join(", "));
    if any_overridden {
        outln!("* set by [policy.gates]");
    }
}
