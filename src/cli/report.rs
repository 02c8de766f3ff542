//! `smtw report`.

use super::scorecard::PeriodArgs;
use super::{Root, print_json};
use crate::reporting::branch::Branch;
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
    /// A page on past sessions, or a note on this branch for a pull request
    #[arg(long, value_enum, default_value = "html", conflicts_with = "json")]
    format: Format,
    /// For Markdown, the branch that this one will be merged into [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Where to write it, or `-` for standard output [default: report.html in the state folder; Markdown is printed]
    #[arg(long, short, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the page's content as JSON, and write no page
    #[arg(long, conflicts_with = "out")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Html,
    Markdown,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let (text, out) = if args.format == Format::Markdown {
        (Branch::of(&project, args.base.as_deref())?.markdown(), args.out.or(Some("-".into())))
    } else {
        let page = report::gather(&project, &args.period.period())?;
        if args.json {
            print_json(&page)?;
            return Ok(0);
        }
        (page.html()?, args.out)
    };
    let (path, written) = match out {
        Some(path) if path.as_os_str() == "-" => {
            smtw_base::output::print(text);
            return Ok(0);
        }
        Some(path) => (path.clone(), files::write_project_file(&std::path::absolute(path)?, text.as_bytes())),
        None => {
            let path = project.state.join("report.html");
            (path.clone(), state::prepare(&project.state).and_then(|()| files::write_private(&path, text.as_bytes())))
        }
    };
    written.with_context(|| format!("could not write {}", path.display()))?;
    outln!("{}", printable(&path.to_string_lossy()));
    Ok(0)
}
