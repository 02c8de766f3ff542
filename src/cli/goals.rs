//! `smtw goals`. It always prints JSON.

mod stories;

use super::{Root, print_json};
use anyhow::{Result, ensure};
use serde_json::json;
use smtw_base::clock::Micros;
use smtw_base::redact;
use smtw_project::Project;
use smtw_project::ledger::Identity;
use smtw_project::stores::sealed;
use smtw_supervise::discipline::caller::{self, IdentityError};
use smtw_supervise::discipline::goals::{self, Freshness, Goals, Story};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    who: caller::Flags,
    /// Accepted for uniformity: the output is always JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a story, or change its command
    Plan {
        /// What all the stories are for
        #[arg(long, value_parser = redact::argument)]
        goal: String,
        /// One change that can be proven by itself
        #[arg(long, value_name = "NAME", value_parser = redact::argument)]
        story: String,
        /// The command that proves the story, run at the root
        #[arg(long, value_name = "COMMAND")]
        verify_cmd: String,
    },
    /// Run a story's command and record the result
    Verify {
        /// Only this story [default: every story that is not fresh]
        #[arg(long, value_name = "NAME", value_parser = redact::argument)]
        story: Option<String>,
        /// A note to keep with the result
        #[arg(long, value_name = "TEXT", value_parser = redact::argument)]
        evidence: Option<String>,
        /// For each command
        #[arg(long, value_name = "SECONDS", default_value_t = 600)]
        timeout: u64,
    },
    /// Show the stories and how fresh each is
    Status,
    /// Give up a story. An agent can only once the person has spoken since it was planned
    Drop {
        /// As it was planned
        #[arg(long, value_name = "NAME", value_parser = redact::argument)]
        story: String,
    },
}

/// 2 for an identity error and 1 for any other, as the Python tool had it.
pub fn run(args: Args) -> Result<u8> {
    act(args).or_else(|error| match error.downcast::<IdentityError>() {
        Ok(refusal) => print_json(&refusal).map(|()| 2),
        Err(error) => print_json(&json!({"error": "goals_failed", "message": format!("{error:#}")})).map(|()| 1),
    })
}

fn act(args: Args) -> Result<u8> {
    let project = args.root.open()?;
    let read = |who: Option<&Identity>| {
        goals::store(&project.state, who).read::<Goals>().map(|file| file.map(|file| file.value))
    };
    let who = match args.who.explicit()? {
        // The goals of a session that has ended can still be looked at.
        Some(who) if matches!(args.action, Action::Status) && read(Some(&who))?.is_some() => Some(who),
        _ => args.who.resolve(&project)?,
    };
    let uses_shared = |who: &Identity| -> Result<bool> {
        Ok(args.who.explicit()?.is_none() && read(Some(who))?.is_none() && caller::is_alone(&project, who))
    };
    let who = match who {
        Some(who) if !matches!(args.action, Action::Plan { .. }) && uses_shared(&who)? => None,
        who => who,
    };
    let (store, current) = (goals::store(&project.state, who.as_ref()), read(who.as_ref())?.unwrap_or_default());
    let goals = match args.action {
        Action::Status => current,
        Action::Plan { goal, story, verify_cmd } => {
            let turn_began = turn_began(&project)?;
            let verify_cmd = sealed::seal_line(&project, &verify_cmd)?;
            store.update(|goals: &mut Goals| goals.plan(&goal, &story, &verify_cmd, turn_began))?
        }
        Action::Drop { story } => {
            let story = current.story(&story)?;
            may_drop(&project, story)?;
            store.update(|goals: &mut Goals| {
                goals.stories.retain(|kept| kept.name != story.name);
                Ok(())
            })?
        }
        Action::Verify { story, evidence, timeout } => {
            return verify(&project, who.as_ref(), current, story, evidence, Duration::from_secs(timeout));
        }
    };
    print_json(&stories::status(&project, &goals)?).map(|()| 0)
}

fn turn_began(project: &Project) -> Result<Option<Micros>> {
    Ok(smtw_supervise::session_of_command(project)?.map(|session| session.turn.began))
}

fn may_drop(project: &Project, story: &Story) -> Result<()> {
    ensure!(
        story.may_be_dropped(turn_began(project)?),
        "this story was planned in this turn. Finish it, or tell the person that it is not done."
    );
    Ok(())
}

fn verify(
    project: &Project,
    who: Option<&Identity>,
    mut goals: Goals,
    name: Option<String>,
    note: Option<String>,
    timeout: Duration,
) -> Result<u8> {
    ensure!(name.is_some() || !goals.stories.is_empty(), "no story is planned. Add one with `smtw goals plan`.");
    let due: Vec<Story> = match name {
        Some(name) => vec![goals.story(&name)?.clone()],
        None => {
            let tree = smtw_supervise::scan_and_attribute(project, &[])?;
            goals.stories.iter().filter(|story| story.freshness(&tree) != Freshness::Fresh).cloned().collect()
        }
    };
    let mut failures = Vec::new();
    for story in due {
        let (run, output) = stories::run(project, &story, timeout)?;
        failures.extend(run.failure.as_ref().map(|why| json!({"story": story.name, "why": why, "output": output})));
        goals = goals::store(&project.state, who).update(|goals: &mut Goals| {
            let is_same = |stored: &&mut Story| stored.name == story.name && stored.verify_cmd == story.verify_cmd;
            if let Some(stored) = goals.stories.iter_mut().find(is_same) {
                stored.verified = run.failure.is_none();
                stored.evidence = note.clone().unwrap_or(story.evidence.clone());
                stored.run = Some(run);
            }
            Ok(())
        })?;
    }
    let (mut report, failed) = (stories::status(project, &goals)?, !failures.is_empty());
    if failed {
        report["failures"] = failures.into();
    }
    print_json(&report).map(|()| failed.into())
}
