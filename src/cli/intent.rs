//! `smtw intent`. It always prints JSON.

use super::{Root, print_json};
use anyhow::Result;
use smtw_base::clock;
use smtw_base::redact;
use smtw_supervise::discipline::from_root;
use smtw_supervise::discipline::intent::{self, Intent};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    root: Root,
    /// Accepted for uniformity: the output is always JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Record what this turn's request means
    Set {
        /// The request, in your own words
        #[arg(long, value_parser = redact::argument)]
        goal: String,
        /// The files, folders or globs that the work stays inside
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        scope: Vec<String>,
        /// Something that will not be done (repeatable)
        #[arg(long, value_name = "TEXT", value_parser = redact::argument)]
        non_goal: Vec<String>,
        /// The person has not confirmed this reading
        #[arg(long)]
        assumed: bool,
        /// The words with which the person confirmed it
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true, value_parser = redact::argument)]
        confirmed_at_prompt: String,
        /// How unclear the request was, from 0 to 4
        #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=4))]
        ambiguity_score: u8,
    },
    /// Show the intent
    Show,
    /// Remove the intent
    Clear,
}

pub fn run(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let store = intent::store(&project.state);
    let shown = match args.action {
        Action::Show => store.read::<Intent>()?.map(|stored| stored.value),
        Action::Clear => store.remove().map(|()| None)?,
        Action::Set { goal, scope, non_goal, assumed, confirmed_at_prompt, ambiguity_score } => {
            let paths = scope.iter().map(|path| path.trim()).filter(|path| !path.is_empty());
            let intent = Intent {
                goal,
                scope: paths.map(|path| from_root(&project, path)).collect(),
                non_goals: non_goal,
                assumed,
                confirmed_at_prompt,
                ambiguity_score,
                session: smtw_supervise::session_of_command(&project)?.map(|session| intent::session_key(&session.who)),
                set_at: Some(clock::now()),
                ..Intent::default()
            };
            intent.check()?;
            store.write(&intent).map(|()| Some(intent))?
        }
    };
    print_json(&shown.map_or(Ok(serde_json::json!({})), serde_json::to_value)?).map(|()| 0)
}
