//! `smtw report`.

use super::scorecard::PeriodArgs;
use super::{Root, print_json};
use crate::reporting::report;
use anyhow::{Context, Result};
use smtw_base::files;
use smtw_base::text::printable;
use smtw_project::state;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    period: PeriodArgs,
    /// Where to write the page, or `-` for standard output [default: report.html in the state folder]
    #[arg(long, short, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the page's content as JSON, and write no page
    #[arg(long, conflicts_with = "out")]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let page = report::gather(&project, &args.period.period())?;
    if args.json {
        print_json(&page)?;
        return Ok(0);
    }
    let html = page.html()?;
    let (path, written) = match args.out {
        Some(path) if path.as_os_str() == "-" => {
            smtw_base::output::print(html);
            return Ok(0);
        }
        Some(path) => (path.clone(), files::write_project_file(&std::path::absolute(path)?, html.as_bytes())),
        None => {
            let path = project.state.join("report.html");
            (path.clone(), state::prepare(&project.state).and_then(|()| files::write_private(&path, html.as_bytes())))
        }
    };
    written.with_context(|| format!("could not write {}", path.display()))?;
    outln!("{}", printable(&path.to_string_lossy()));
    Ok(0)
}
