//! `smtw audit`.

use super::{Root, print_json};
use crate::reporting::audit::{FailOn, Report};
use smtw_gates::weakened::audit;

use anyhow::Context;
use smtw_base::{files, git};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The branch or commit that this work started from [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Which findings fail the audit. The others are still listed
    #[arg(long, value_enum, default_value_t = FailOn::Any)]
    fail_on: FailOn,
    /// Ignore `smtw: allow` comments and trailers, so that a branch cannot excuse itself
    #[arg(long)]
    no_allow: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also write a SARIF report to this file
    #[arg(long, value_name = "FILE")]
    sarif_file: Option<PathBuf>,
    #[command(flatten)]
    root: Root,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0
    Sarif,
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    let project = args.root.open()?;
    let audit = audit::run(&project.root, args.base.as_deref())?;
    let audit = if args.no_allow { audit.without_allowances() } else { audit };
    let unproven = smtw_settle::audit(&project, &audit.merge_base)?;
    let unsettled = smtw_settle::unsettled_on_branch(&project, &audit.merge_base)?;
    let report = Report { unsettled, ..Report::new(audit, unproven, args.fail_on) };
    let lang = project.config.language.unwrap_or_default();
    let prefix = || git::text(&project.root, ["rev-parse", "--show-prefix"]);
    if let Some(path) = &args.sarif_file {
        let sarif = serde_json::to_vec_pretty(&report.sarif(lang, &prefix()?))?;
        files::write_project_file(path, &sarif).with_context(|| format!("could not write {}", path.display()))?;
    }
    match if args.json { Format::Json } else { args.format } {
        Format::Text => outln!("{}", report.text(lang)),
        Format::Json => print_json(&report)?,
        Format::Github => outln!("{}", report.github(lang, &prefix()?)),
        Format::Sarif => print_json(&report.sarif(lang, &prefix()?))?,
    }
    Ok(u8::from(!report.ok))
}
