//! `smtw draft`.

use super::{Root, print_json, require_person};
use anyhow::Result;
use serde_json::{Value, json};
use smtw_base::text::{few, printable};
use smtw_project::Project;
use smtw_project::policy::Tier;
use smtw_settle::{Draft, Phase, Position, Template, lifecycle};
use smtw_supervise::phases::{Caller, Part};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    root: Root,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a phase from a template
    New {
        /// What the change is called
        #[arg(required = true)]
        title: Vec<String>,
        /// The kind of change
        #[arg(long, value_enum, default_value_t)]
        template: Template,
        /// The least tier to judge it by: quick-fix, standard or complex
        #[arg(long, value_parser = tier)]
        tier: Option<Tier>,
    },
    /// List every phase, and where it stands
    List,
    /// Show how the draft reads, or what is wrong with it
    Check(Which),
    /// Fix the criteria and the base commit
    Approve {
        #[command(flatten)]
        which: Which,
        /// The commit before the change, if that is not HEAD
        #[arg(long, value_name = "COMMIT")]
        base: Option<String>,
    },
    /// Drop an unsettled phase, keeping a copy of its draft
    Discard(Which),
}

/// The phase that a command acts on.
#[derive(clap::Args)]
pub struct Which {
    /// Its number, name or path, if several are open
    #[arg(value_name = "PHASE")]
    named: Option<String>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "named")]
    phase: Option<String>,
}

impl Which {
    pub fn name(&self) -> Option<&str> {
        self.named.as_deref().or(self.phase.as_deref())
    }
}

fn tier(text: &str) -> serde_json::Result<Tier> {
    serde_json::from_value(text.into())
}

/// An exit code, and the same news as JSON and as text.
type Told = (u8, Value, String);

pub fn run(args: Args) -> Result<u8> {
    let mut caller = Caller::of(args.root.open()?)?;
    let project = caller.project.clone();
    let (code, json, text) = match args.action {
        Action::New { title, template, tier } => {
            let phase = lifecycle::start(&project, &title.join(" "), template, tier)?;
            caller.takes_part(&phase, Part::Drafting)?;
            let (draft, next) = (phase.draft_file(), phase.command(&project, "draft approve"));
            (
                0,
                json!({"phase": phase.name, "draft": draft, "next": next}),
                format!("Wrote {draft}. Fill in its criteria, then run `{next}`."),
            )
        }
        Action::List => list(&project),
        Action::Check(which) => {
            let phase = Phase::find(&project, which.name())?;
            with_draft(&phase, |draft| {
                let text = outline(&project, &phase, &draft);
                Ok((0, json!({"phase": phase.name, "draft": draft, "problems": []}), text))
            })?
        }
        Action::Approve { which, base } => {
            let phase = Phase::find_open(&project, which.name())?;
            caller.takes_part(&phase, Part::Drafting)?;
            with_draft(&phase, |draft| approve(&project, &phase, draft, base.as_deref()))?
        }
        Action::Discard(which) => {
            let phase = Phase::find_open(&project, which.name())?;
            if phase.path(&phase.progress_file()).exists() && lifecycle::needs_person(&project, &phase, None) {
                require_person("draft discard")?;
            }
            let kept = lifecycle::discard(&project, &phase)?;
            (0, json!({"phase": phase.name, "kept": kept}), format!("Discarded {}. A copy is in {kept}.", phase.name))
        }
    };
    if args.json {
        print_json(&json)?
    } else {
        outln!("{}", printable(&text))
    }
    Ok(code)
}

fn list(project: &Project) -> Told {
    let listed = smtw_settle::list(project);
    let width = listed.iter().map(|it| it.phase.chars().count()).max().unwrap_or(0);
    let mut lines: Vec<String> = listed.iter().map(|it| format!("{:width$}  {}", it.phase, it.standing())).collect();
    if lines.is_empty() {
        lines.push("There is no phase. Start one with `smtw draft new TITLE`.".into());
    }
    (0, json!({"phases": listed}), lines.join("\n"))
}

fn with_draft(phase: &Phase, then: impl FnOnce(Draft) -> Result<Told>) -> Result<Told> {
    let (draft, idle) = match phase.read_draft_with_idle_keys()? {
        Ok(read) => read,
        Err(problems) => {
            let lines: Vec<String> = problems.iter().map(|problem| phase.describe(problem)).collect();
            return Ok((1, json!({"phase": phase.name, "problems": problems}), lines.join("\n")));
        }
    };
    let (code, mut json, mut text) = then(draft)?;
    let mut named = std::collections::BTreeSet::new();
    let keys = idle.iter().filter(|it| named.insert(&it.key)).map(|it| format!("`{}:` (line {})", it.key, it.line));
    if !idle.is_empty() {
        text += &format!("\nThese have no effect in smtw: {}.", keys.collect::<Vec<_>>().join(", "));
    }
    text.extend(ignored_records(phase).map(|warning| format!("\n{warning}")));
    json["no_effect"] = json!(idle);
    json["ignored_by_git"] = json!(phase.ignored_records());
    Ok((code, json, text))
}

/// A fresh clone would find the phase unapproved or unsettled.
pub fn ignored_records(phase: &Phase) -> Option<String> {
    let files = few(phase.ignored_records(), 4);
    (!files.is_empty()).then(|| format!("Git ignores {files}, which a fresh clone needs: use `git add --force`."))
}

fn approve(project: &Project, phase: &Phase, draft: Draft, base: Option<&str>) -> Result<Told> {
    if lifecycle::needs_person(project, phase, Some(&draft)) {
        require_person("draft approve")?;
    }
    let mut text = format!("Approved {}", outline(project, phase, &draft));
    let amendments = lifecycle::approve(project, phase, draft, base)?;
    for amendment in &amendments {
        text += &format!("\nOn record: {} was {} after approval.", amendment.id, amendment.kind.name());
    }
    let next = Position::of(project, phase).next;
    Ok((
        0,
        json!({"phase": phase.name, "amendments": amendments, "next": next}),
        format!("{text}\nBuild it, then run `{next}`."),
    ))
}

/// Shows what was read, so that a line which was meant as a field and read as prose is noticed.
fn outline(project: &Project, phase: &Phase, draft: &Draft) -> String {
    let tier = draft.tier.map(|tier| format!(" (at least {})", smtw_settle::name_of(&tier))).unwrap_or_default();
    let mut lines = vec![format!("{}: {}{tier}", phase.name, draft.title)];
    for criterion in &draft.criteria {
        let mut bindings: Vec<String> = criterion.tests.iter().map(|name| format!("test `{name}`")).collect();
        bindings.extend(criterion.checks.iter().map(|command| format!("check `{command}`")));
        bindings.extend(criterion.human.then(|| "a person's verdict".into()));
        if bindings.is_empty() {
            let tag = phase.own_tag(project, draft.id.as_deref());
            bindings.push(format!("needs a test with `{tag}/{}` in its name or comment", criterion.id));
        }
        lines.push(format!(
            "  {}{}: {}",
            criterion.id,
            if criterion.keeps { " (keeps)" } else { "" },
            bindings.join(", ")
        ));
    }
    lines.extend(draft.tasks.iter().map(|task| match task.depends.as_deref().unwrap_or_default() {
        [] => format!("  {}: {}", task.id, task.text),
        depends => format!("  {} (after {}): {}", task.id, depends.join(", "), task.text),
    }));
    lines.join("\n")
}
