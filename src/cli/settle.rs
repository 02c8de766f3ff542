//! `smtw settle`.

use super::draft::{Which, ignored_records};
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
    /// Prove a settled phase, or all of them, on today's code, and write nothing
    #[arg(long, conflicts_with_all = ["dry_run", "verifier", "commit", "waive", "verdict"])]
    again: bool,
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
    if args.again {
        return again(&mut caller, args.which.name(), args.json);
    }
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
        Err(error) => return interrupted(error),
    };
    if args.json {
        print_json(&json!({"phase": phase.name, "settled": true, "summary": summary, "commits": commits}))?;
        return Ok(0);
    }
    let mut lines: Vec<String> = summary.caveats().iter().map(|(kind, caveat)| format!("{kind}: {caveat}")).collect();
    lines.push(format!("Settled {}. The record is {}.", phase.name, phase.summary_file("md")));
    lines.extend(summary.criteria.iter().map(|criterion| format!("  {}: {}", criterion.id, criterion.proof())));
    lines.extend(summary.weakened.iter().map(|it| format!("For the reviewer: {}:{} {}", it.file, it.line, it.what)));
    lines.extend(summary.coverage.untested.iter().map(|it| format!("No test executed {it}")));
    lines.extend(commits.made.iter().map(|commit| format!("Committed {commit}")));
    if !commits.left_out.is_empty() {
        lines.push(format!("Left uncommitted, as they were before the phase: {}", few(&commits.left_out, 8)));
    }
    if !commits.in_submodules.is_empty() {
        let files = few(&commits.in_submodules, 8);
        lines.push(format!("Not committed here, as they are in a submodule: {files}. Commit them there, and then it."));
    }
    if !commits.secrets.is_empty() {
        let files = few(&commits.secrets, 8);
        lines.push(format!(
            "Left uncommitted, as they may hold secrets: {files}. Ignore them, or `git add` them yourself."
        ));
    }
    lines.extend(ignored_records(&phase));
    outln!("{}", printable(&lines.join("\n")));
    Ok(0)
}

fn interrupted(error: anyhow::Error) -> Result<u8> {
    if !process::interrupted() {
        return Err(error);
    }
    eprintln!("smtw: {}", printable(&error.to_string()));
    Ok(130)
}

fn again(caller: &mut Caller, named: Option<&str>, as_json: bool) -> Result<u8> {
    let project = caller.project.clone();
    let mut phases = named.map_or_else(|| Phase::all(&project), |named| Phase::named(&project, named));
    phases.retain(Phase::is_settled);
    anyhow::ensure!(!phases.is_empty(), "no such phase has settled. `smtw draft list` names them all.");
    let reproved = match smtw_settle::prove_again(&project, &phases, caller, !as_json) {
        Ok(reproved) => reproved,
        Err(error) => return interrupted(error),
    };
    let holds = reproved.iter().all(|it| it.findings.is_empty());
    let mut lines = Vec::new();
    for it in &reproved {
        lines.push(format!("{} {}.", it.phase, if it.findings.is_empty() { "still holds" } else { "no longer holds" }));
        lines.extend(it.findings.iter().map(Finding::to_string));
        if !it.not_repeated.is_empty() {
            lines.push(format!("  Waived or judged by a person, and not repeated: {}", few(&it.not_repeated, 8)));
        }
    }
    if as_json {
        print_json(&json!({"holds": holds, "phases": reproved}))?;
    } else {
        outln!("{}", printable(&lines.join("\n")));
    }
    Ok(u8::from(!holds))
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
