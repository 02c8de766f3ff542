//! `smtw contract`.

use super::{Root, print_json};
use anyhow::{Result, ensure};
use smtw_base::redact::redact;
use smtw_base::text::printable;
use smtw_project::ledger::Ledger;
use smtw_supervise::discipline::caller;
use smtw_supervise::discipline::contract::{self, Contract, Contracts, Coverage};
use smtw_supervise::discipline::from_root;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    who: caller::Flags,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a contract. Without --action or --path, it is for what was just denied, or else for its first use
    Set {
        /// The request, in your own words
        #[arg(long, visible_alias = "restated-goal", value_name = "TEXT")]
        goal: String,
        /// How you will know that it worked (repeatable)
        #[arg(long, required = true, value_name = "TEXT")]
        acceptance: Vec<String>,
        /// A command that you ran or a file that you read, and what it showed (repeatable)
        #[arg(long, required = true, value_name = "TEXT")]
        evidence: Vec<String>,
        /// A command that it covers, with its target, or a kind of risk (repeatable)
        #[arg(long, value_name = "COMMAND")]
        action: Vec<String>,
        /// A file, folder or glob that it covers (repeatable)
        #[arg(long, value_name = "PATH")]
        path: Vec<String>,
    },
    /// Show the session's contracts
    Show,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let who = match args.who.explicit()? {
        Some(who) if matches!(args.action, Action::Show) => Some(who),
        _ => args.who.resolve(&project)?,
    };
    let store = contract::store(&project.state, who.as_ref());
    let Action::Set { goal, acceptance, evidence, action, path } = args.action else {
        let own = store.read::<Contracts>()?;
        let stored = if own.is_some() { own } else { contract::store(&project.state, None).read()? };
        if stored.as_ref().is_some_and(|stored| stored.is_old_format) {
            eprintln!(
                "smtw: this contract was written by hand, so it does not count. Record it with `smtw contract set`."
            );
        }
        return show(stored.map(|stored| stored.value), args.json);
    };
    let clean = |texts: Vec<String>| texts.iter().map(|text| redact(text.trim()).into_owned()).collect();
    let contract = Contract {
        restated_goal: redact(goal.trim()).into_owned(),
        acceptance: clean(acceptance),
        evidence: clean(evidence),
        covers: Coverage::given(&action, path.iter().map(|path| from_root(&project, path)).collect(), &project.root),
        shared_at: None,
    };
    // A person is taken at their word.
    let ledger =
        who.filter(|_| smtw_hosts::called_by_agent()).map(|who| Ledger::of(&project.state, &who.host, &who.session));
    let accepted = contract.check().and_then(|()| {
        ensure!(
            ledger.is_none_or(|ledger| contract.cites_something_observed(&project, &ledger)),
            "its evidence names no command that this session ran and no file of the project. Look at what the action \
             will affect, then cite the command or file and what it showed"
        );
        Ok(())
    });
    if let Err(why) = accepted {
        eprintln!("smtw: the contract was not recorded: {}.", printable(&why.to_string()));
        return Ok(1);
    }
    contract::record(&store, contract.clone())?;
    show(Some(Contracts { latest: contract, earlier: Vec::new() }), args.json)
}

fn show(contracts: Option<Contracts>, json: bool) -> Result<u8> {
    match contracts {
        Some(contracts) if json => print_json(&contracts)?,
        None if json => outln!("{{}}"),
        None => outln!("No contract."),
        Some(Contracts { latest, earlier }) => {
            for contract in earlier.iter().chain([&latest]) {
                let covers = [&contract.covers.actions[..], &contract.covers.paths].concat().join(", ");
                let covers = match &covers[..] {
                    "" if contract.covers.is_empty() => "the next high-risk action",
                    "" => "a command that was denied",
                    named => named,
                };
                outln!("Contract for {}\n  goal: {}", printable(covers), printable(&contract.restated_goal));
                contract.acceptance.iter().for_each(|item| outln!("  acceptance: {}", printable(item)));
                contract.evidence.iter().for_each(|item| outln!("  evidence: {}", printable(item)));
            }
        }
    }
    Ok(0)
}
