//! `smtw waive`.

use super::{Root, print_json, require_person};
use anyhow::Result;
use smtw_base::paths;
use smtw_base::redact::redact;
use smtw_base::text::few;
use smtw_project::Project;
use smtw_project::ledger::Record;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Only the debt on these files or folders [default: all of it]
    paths: Vec<PathBuf>,
    /// Why, for the record
    #[arg(long, default_value = "")]
    reason: String,
    /// Only the debt of the session whose id holds this text
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    require_person("waive")?;
    let project = args.root.open()?;
    let chosen = Chosen::new(&project, &args.paths)?;
    let mut waived = BTreeSet::new();
    for standing in smtw_supervise::overview(&project)? {
        let debts = standing.owed.iter().flat_map(|owed| owed.files.clone()).chain(standing.unverifiable());
        let paths: BTreeSet<String> = debts.filter(|path| chosen.holds(path)).collect();
        if !paths.is_empty() && args.session.as_ref().is_none_or(|id| standing.identity.contains(id)) {
            let record = Record::Waived { paths: paths.iter().cloned().collect(), reason: redact(&args.reason).into() };
            standing.ledger.append("", [record])?;
            waived.extend(paths);
        }
    }
    if args.json {
        print_json(&serde_json::json!({"waived": waived}))?;
    } else if waived.is_empty() {
        outln!("Nothing is owed there. `smtw status` shows what is.");
    } else {
        outln!("Waived: {}", few(&waived, 20));
    }
    Ok(u8::from(waived.is_empty() && (!args.paths.is_empty() || args.session.is_some())))
}

/// The files and folders named on a command line. None at all stands for the whole project.
pub struct Chosen(Vec<String>);

impl Chosen {
    pub fn new(project: &Project, paths: &[PathBuf]) -> Result<Self> {
        paths.iter().map(|path| from_root(project, path)).collect::<Result<_>>().map(Self)
    }

    pub fn holds(&self, path: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|chosen| paths::is_within(path, chosen))
    }
}

/// A path on the command line.
pub fn from_root(project: &Project, path: &std::path::Path) -> Result<String> {
    Ok(project.relative(&super::working_folder(project)?.join(path)))
}
