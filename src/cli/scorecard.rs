//! `smtw scorecard`.

use super::{Root, print_json};
use crate::reporting::history::{self, Counters, Period, Tally};
use anyhow::Result;
use serde_json::json;
use smtw_base::text::one_line;
use std::collections::BTreeSet;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    period: PeriodArgs,
    /// What each row stands for
    #[arg(long, value_enum, default_value = "sessions")]
    view: View,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The flags that choose a period, which `report` takes too.
#[derive(clap::Args)]
#[group(multiple = false)]
pub struct PeriodArgs {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Sessions that were active in the last N days [default: 7]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Every session on record
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    Sessions,
    Agents,
    Coordination,
}

impl PeriodArgs {
    pub fn period(self) -> Period {
        match self.session {
            Some(id) => Period::Session { session_id: id.trim().to_owned() },
            None if self.all => Period::All,
            None => Period::Days { days: self.days.unwrap_or(7) },
        }
    }
}

pub fn run(args: Args) -> Result<u8> {
    let (tally, mut period) = (history::tally(&args.root.open()?.state), args.period.period());
    if let Period::Session { session_id } = &mut period {
        let rows = tally.session_rows(&Period::All);
        let holding = rows.iter().map(|row| row.session_id).filter(|id| id.contains(session_id.as_str()));
        let holding: BTreeSet<&str> = holding.collect();
        if let Some(&only) = holding.first().filter(|_| holding.len() == 1) {
            *session_id = only.into();
        }
    }
    if args.json {
        let mut out = match args.view {
            View::Sessions => {
                let rows = tally.session_rows(&period);
                let (ok, fail) =
                    rows.iter().fold((0, 0), |n, row| (n.0 + row.verification_ok, n.1 + row.verification_fail));
                json!({"verification": {"ok": ok, "fail": fail}, "sessions": rows})
            }
            View::Agents => json!({"view": "agents", "agents": tally.agent_rows(&period)}),
            View::Coordination => json!({"view": "coordination", "coordination": tally.coordination_rows(&period)}),
        };
        (out["complete"], out["period"]) = (json!(!tally.damaged), json!(period));
        print_json(&out)?;
        return Ok(0);
    }
    outln!("Scorecard for {}", one_line(&period.to_string(), 200));
    match args.view {
        View::Sessions => print_table(
            &["session", "blocks", "recovered", "resolved", "gave way", "green", "red"],
            sessions(&tally, &period),
        ),
        View::Agents => {
            print_table(&["agent", "sessions", "blocks", "recovered", "gave way", "denied"], agents(&tally, &period))
        }
        View::Coordination => print_table(&["event", "count"], coordination(&tally, &period)),
    }
    if tally.damaged {
        outln!("Some records could not be read, so these counts may be too low.");
    }
    Ok(0)
}

/// A name, and its figures. `None` was not recorded.
type Row = (String, Vec<Option<u64>>);

fn sessions(tally: &Tally, period: &Period) -> Vec<Row> {
    let figures = |c: &Counters| [c.blocked_attempts, c.recovered_scopes, c.resolved_attempts, c.cap_allows];
    let mut rows = Vec::new();
    for row in tally.session_rows(period) {
        let gates = figures(&row.counters).map(|count| row.observed.then_some(count));
        let runs = [row.verification_ok, row.verification_fail].map(Some);
        rows.push((format!("{}:{}:{}", row.host, row.session_id, row.agent), [&gates[..], &runs].concat()));
        rows.extend(
            row.by_reason.iter().map(|(code, counters)| (format!("- {code}"), figures(counters).map(Some).into())),
        );
    }
    rows
}

fn agents(tally: &Tally, period: &Period) -> Vec<Row> {
    let rows = tally.agent_rows(period).into_iter().map(|row| {
        let figures = [row.sessions as u64, row.blocked_attempts, row.recovered_scopes, row.cap_allows, row.r2_denies];
        (format!("{}:{}", row.host, row.agent), figures.map(Some).into())
    });
    rows.collect()
}

fn coordination(tally: &Tally, period: &Period) -> Vec<Row> {
    let rows = tally.coordination_rows(period).into_iter().map(|row| {
        let who = format!("{}:{}:{}", row.host, row.session_id, row.agent);
        let about = row.subject_agent_key.map(|peer| format!(", about {peer}")).unwrap_or_default();
        (format!("{who} {} {} ({}{about})", row.category, row.outcome, row.reason_code), vec![Some(row.count as u64)])
    });
    rows.collect()
}

fn print_table(headings: &[&str], rows: Vec<Row>) {
    let rows: Vec<Row> = rows.into_iter().map(|(name, figures)| (one_line(&name, 200), figures)).collect();
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count().max(headings[0].len())).max() else {
        return outln!("Nothing was recorded.");
    };
    outln!("{:width$}  {}", headings[0], headings[1..].join("  "));
    for (name, figures) in rows {
        let cells = figures.iter().zip(&headings[1..]).map(|(figure, heading)| {
            format!("{:>1$}", figure.map_or("-".into(), |figure| figure.to_string()), heading.len())
        });
        outln!("{name:width$}  {}", cells.collect::<Vec<_>>().join("  "));
    }
}
