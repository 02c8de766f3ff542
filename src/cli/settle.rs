//! `smtw settle`.

use super::draft::Which;
use super::{Root, print_json, require_person};
use anyhow::Result;
use serde_json::json;
use smtw_base::process;
use smtw_base::text::{few, printable};
use smtw_project::Project;
use smtw_settle::settle::{self, Outcome, Request, Verdict};
use smtw_settle::{Finding, Phase};
use smtw_supervise::phases::{Caller, Part};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Show what would run, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Ask the verifier, whatever the policy says
    #[arg(long)]
    verifier: bool,
    /// Once settled, commit the feature and then its record
    #[arg(long)]
    commit: bool,
    /// Set aside a gate, criterion or task (for people)
    #[arg(long, value_name = "GATE-or-AC", requires = "reason", value_delimiter = ',')]
    waive: Vec<String>,
    /// Why it is waived
    #[arg(long, value_name = "TEXT", requires = "waive")]
    reason: Option<String>,
    /// Answer a criterion marked `human: true` (for people)
    #[arg(long, value_name = "AC=pass|fail[:NOTE]")]
    verdict: Vec<Verdict>,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    if !args.waive.is_empty() {
        require_person("settle --waive")?;
    }
    if !args.verdict.is_empty() {
        require_person("settle --verdict")?;
    }
    let mut caller = Caller::of(args.root.open()?)?;
    let project = caller.project.clone();
    let phase = Phase::find_open(&project, args.which.name())?;
    let request = Request {
        waive: args.waive,
        reason: args.reason.unwrap_or_default(),
        verdicts: args.verdict,
        force_verifier: args.verifier,
        commit: args.commit,
        shows_progress: !args.json,
    };
    if args.dry_run {
        match settle::plan(&project, &phase, &request)? {
            Ok(plan) if args.json => print_json(&plan)?,
            Ok(plan) => out!("{}", printable(&plan.to_string())),
            Err(findings) => return refuse(&project, &phase, &findings, args.json),
        }
        return Ok(0);
    }
    caller.takes_part(&phase, Part::Building)?;
    let (summary, commits) = match settle::settle(&project, &phase, &request, &mut caller) {
        Ok(Outcome::Settled { summary, commits }) => (summary, commits),
        Ok(Outcome::Refused(findings)) => return refuse(&project, &phase, &findings, args.json),
        Err(error) if process::interrupted() => {
            eprintln!("smtw: {}", printable(&error.to_string()));
            return Ok(130);
        }
        Err(error) => return Err(error),
    };
    if args.json {
        print_json(&json!({"phase": phase.name, "settled": true, "summary": summary, "commits": commits}))?;
        return Ok(0);
    }
    let mut lines: Vec<String> = summary.caveats().iter().map(|(kind, caveat)| format!("{kind}: {caveat}")).collect();
    lines.push(format!("Settled {}. The record is {}.", phase.name, phase.summary_file("md")));
    lines.extend(summary.criteria.iter().map(|criterion| format!("  {}: {}", criterion.id, criterion.proof())));
    lines.extend(commits.made.iter().map(|commit| format!("Committed {commit}")));
    if !commits.left_out.is_empty() {
        lines.push(format!("Left uncommitted, as they were before the phase: {}", few(&commits.left_out, 8)));
    }
    outln!("{}", printable(&lines.join("\n")));
    Ok(0)
}

fn refuse(project: &Project, phase: &Phase, findings: &[Finding], as_json: bool) -> Result<u8> {
    if as_json {
        print_json(&json!({"phase": phase.name, "settled": false, "findings": findings}))?;
        return Ok(1);
    }
    let (lang, name, again) =
        (project.config.language.unwrap_or_default(), &phase.name, phase.command(project, "settle"));
    let mut lines = vec![say!(lang, "{name} is not settled.", "{name}을(를) 확정할 수 없습니다.")];
    lines.extend(findings.iter().map(Finding::to_string));
    lines.push(say!(lang, "Then run `{again}` again.", "그런 다음 `{again}`을 다시 실행하세요."));
    outln!("{}", printable(&lines.join("\n")));
    Ok(1)
}
