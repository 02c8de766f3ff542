//! `smtw check`: the gates' verdict on work that nobody watched.

use super::{Card, card_run, changes};
use crate::reporting::history::review::{self, Reviewed};
use anyhow::Result;
use serde::Serialize;
use smtw_base::clock::Micros;
use smtw_base::lang::Lang;
use smtw_base::process::Options;
use smtw_base::redact::redact;
use smtw_base::text::few;
use smtw_project::Project;
use smtw_project::checks::{Catalogue, Selection, Verdict};
use smtw_project::ledger::Identity;
use smtw_project::policy::{self, Gate, Level, Tier};
use smtw_supervise::discipline::contract::{self, Subject};
use smtw_supervise::discipline::{Scope, intent};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Terms {
    pub agent: Option<String>,
    /// Only work from this time on.
    pub since: Micros,
    pub card: Option<Card>,
    /// Files that belong to the handover, not to the work. From the root.
    pub paperwork: Vec<String>,
    pub require_hooks: bool,
    /// Run here and now what no hook can have recorded: the card's command, or the checks of unrecorded changes.
    pub run: bool,
}

#[derive(Default, Serialize)]
pub struct Judgement {
    pub sessions: Vec<String>,
    pub changed: BTreeSet<String>,
    /// Any of these makes the verdict red.
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    /// Stable.
    pub code: &'static str,
    pub session: Option<String>,
    pub message: String,
}

struct Judge<'a> {
    project: &'a Project,
    terms: &'a Terms,
    found: Judgement,
}

pub fn judge(project: &Project, terms: &Terms) -> Result<Judgement> {
    let mut judge = Judge { project, terms, found: Judgement::default() };
    let chosen = review::choose(project, |_, turn| turn.last_event >= terms.since)?;
    let reviews = match review::review(project, &chosen, &terms.paperwork) {
        Ok(reviews) => reviews,
        Err(error) => {
            judge.red("unknown", None, format!("what is verified could not be worked out: {error:#}"));
            return Ok(judge.found);
        }
    };
    let is_judged = |session: &&Reviewed| {
        let wrote = |agent: &str| session.work.files.values().flat_map(|file| file.owed()).any(|it| it.agent == agent);
        terms.agent.as_deref().is_none_or(|agent| changes::is_of(agent, &session.turn) || wrote(agent))
    };
    let sessions: Vec<&Reviewed> = reviews.iter().filter(is_judged).collect();
    for (index, session) in sessions.iter().enumerate() {
        judge.evidence(session);
        // A debt lasts. What a prompt asked for is only held against the work at hand.
        if terms.since > 0 || session.turn.is_live() || index + 1 == sessions.len() {
            judge.conduct(session);
        }
    }

    let mut unrecorded =
        changes::unrecorded(project, &reviews.iter().collect::<Vec<_>>(), terms.since).unwrap_or_else(|error| {
            judge.red("unknown", None, format!("the uncommitted changes could not be listed: {error:#}"));
            BTreeSet::new()
        });
    unrecorded.retain(|path| !terms.paperwork.contains(path));
    judge.found.changed.extend(unrecorded.iter().cloned());
    let card_passed_now = match &terms.card {
        Some(card) => judge.card(card, &sessions)?,
        None => false,
    };
    unrecorded.retain(|path| !policy::is_never_owed(path));
    if sessions.is_empty() {
        judge.unobserved(&unrecorded, card_passed_now)?;
    } else if !unrecorded.is_empty() {
        judge.note("changed_by_others", None, format!("no session made the changes to {}", few(&unrecorded, 8)));
    }
    Ok(judge.found)
}

impl Judge<'_> {
    fn red(&mut self, code: &'static str, session: Option<&Reviewed>, message: String) {
        self.found.findings.push(Finding { code, session: session.map(Reviewed::identity), message });
    }

    fn note(&mut self, code: &'static str, session: Option<&Reviewed>, message: String) {
        self.found.notes.push(Finding { code, session: session.map(Reviewed::identity), message });
    }

    fn evidence(&mut self, session: &Reviewed) {
        let of = Some(session);
        self.found.sessions.push(session.identity());
        if session.damaged_lines > 0 {
            let file = self.project.relative(&session.ledger.path());
            self.red("unknown", of, format!("{file} has damaged lines, so what the session did is unknown"));
        }
        for owed in &session.owed {
            let next = owed.command.as_ref().map(|line| format!(" Run `smtw verify`, which runs `{line}`."));
            self.red("unverified", of, format!("{}: {}.{}", few(&owed.files, 8), owed.why, next.unwrap_or_default()));
        }
        for (finding, disclosed) in &session.findings {
            let summary = redact(&finding.summary(Lang::En, 120)).into_owned();
            if *disclosed {
                self.note("disclosed_test_change", of, summary);
            } else {
                self.red("weakened_test", of, format!("{summary}. No message disclosed it; put the test back."));
            }
        }
        if !session.uncheckable.is_empty() {
            self.note("no_check", of, format!("no check exists for {}", few(&session.uncheckable, 8)));
        }
        if let Some(red) = session.red.filter(|_| session.owed.is_empty()) {
            self.note("left_red", of, format!("the last run of `{}` failed", session.work.runs[red].ran.run.command));
        }
    }

    fn conduct(&mut self, session: &Reviewed) {
        let (of, work) = (Some(session), &session.work);
        let changed: Vec<&str> = changes::by_session(work, self.terms.since).collect();
        self.found.changed.extend(changed.iter().map(|&path| path.to_owned()));

        // A card's own paths replace the prompt's.
        if self.terms.card.is_none()
            && policy::level(&self.project.config, Gate::ScopeDrift, Tier::Standard) > Level::Off
        {
            let scope = Scope::new(&session.turn.request, intent::of_turn(&self.project.state, &session.turn).as_ref());
            let in_last_turn = |path: &str| work.files[path].owed().any(|version| version.position > work.turn_began);
            let strays = few(changed.iter().filter(|path| in_last_turn(path) && scope.drifts(path)), 8);
            if !strays.is_empty() {
                self.red("scope_drift", of, format!("{strays} changed, outside what the prompt allowed"));
            }
        }
        let bare = few(changed.iter().filter(|path| self.lacks_contract(session, path)), 8);
        if !bare.is_empty() {
            let next = format!("smtw contract set --identity {}", session.identity());
            self.red("contract_missing", of, format!("{bare}: a risk path with no contract. `{next}` records one."));
        }
        for sentinel in work.prompts.last().into_iter().flat_map(|prompt| sentinels(prompt)) {
            if !self.project.root.join(sentinel).exists() {
                self.red("sentinel_missing", of, format!("the prompt asked for {sentinel}, which does not exist"));
            }
        }
    }

    fn lacks_contract(&self, session: &Reviewed, path: &str) -> bool {
        let Some(subject) = Subject::of_edit(&self.project.config, path) else { return false };
        let main = session.turn.who.clone().unwrap_or_default();
        let writers =
            session.work.files[path].owed().map(|version| Identity { agent: version.agent.clone(), ..main.clone() });
        let mut all = writers.map(Some).chain([Some(main.clone()), None]);
        !all.any(|who| contract::covers_afterwards(self.project, who.as_ref(), &subject))
    }

    /// True if the card's command was run just now, and passed.
    fn card(&mut self, card: &Card, sessions: &[&Reviewed]) -> Result<bool> {
        for fault in &card.faults {
            self.red("card_invalid", None, format!("in the card, {fault}"));
        }
        let forbidden = few(self.found.changed.iter().filter(|path| card.forbidden.holds(path)), 20);
        let is_stray = |path: &&String| !card.allowed.holds(path) && !card.forbidden.holds(path);
        let strays = few(self.found.changed.iter().filter(is_stray), 20);
        if !forbidden.is_empty() {
            self.red("forbidden_path", None, format!("{forbidden} changed, which the card forbids"));
        }
        if !strays.is_empty() && !card.allowed.patterns.is_empty() {
            self.red("outside_allowed_paths", None, format!("{strays} changed, outside the card's allowed_paths"));
        }
        for path in card.deliverables().filter(|path| !self.project.root.join(path).exists()) {
            let code = if path == card.done_artifact { "artifact_missing" } else { "sentinel_missing" };
            self.red(code, None, format!("the card asks for {path}, which does not exist"));
        }
        if card.verify.is_empty() {
            return Ok(false);
        }
        let fault = match self.terms.run {
            true => (!self.passes_now(&card.verify)?).then(|| "did not pass".to_owned()),
            false => card_run::fault(&card.verify, card.written, sessions).map(|why| why + ". `--run` runs it now"),
        };
        if let Some(why) = &fault {
            self.red("card_unverified", None, format!("the card's `{}` {why}.", card.verify));
        }
        Ok(self.terms.run && fault.is_none())
    }

    /// With no hook to say whose the changes are, they are all taken for the agent's.
    fn unobserved(&mut self, changed: &BTreeSet<String>, is_verified: bool) -> Result<()> {
        let whose = self.terms.agent.as_ref().map(|agent| format!(" of {agent}")).unwrap_or_default();
        let silence = format!("no hook recorded a session{whose}. `smtw doctor` finds out why hooks do not fire.");
        if self.terms.require_hooks {
            self.red("no_hooks", None, silence)
        } else {
            self.note("no_hooks", None, silence)
        }
        if changed.is_empty() || is_verified {
            return Ok(());
        }
        let files = few(changed, 8);
        if !self.terms.run {
            self.red(
                "unverified",
                None,
                format!("{files}: changed with no run on record. `--run` runs the checks now."),
            );
            return Ok(());
        }
        let tree = smtw_supervise::scan_and_attribute(self.project, &[])?;
        let paths = tree.paths();
        let catalogue = Catalogue::new(self.project, &paths);
        let (checked, unchecked): (Vec<_>, Vec<_>) =
            changed.iter().partition(|path| !catalogue.owed_by(path).is_empty());
        if !unchecked.is_empty() {
            self.note("no_check", None, format!("no check exists for {}", few(unchecked, 8)));
        }
        for check in checked.iter().flat_map(|path| catalogue.owed_by(path)).collect::<BTreeSet<_>>() {
            let line = check.command(self.project, &Selection::default());
            if !self.passes_now(&line)? {
                self.red("unverified", None, format!("`{line}` did not pass"));
            }
        }
        Ok(())
    }

    fn passes_now(&self, line: &str) -> Result<bool> {
        smtw_supervise::ask_the_guard(self.project, None, line)?;
        let (runs, finished) = smtw_supervise::run_check(self.project, None, line, &Options::default())?;
        let passed = !runs.is_empty() && runs.iter().all(|run| run.verdict == Verdict::Passed);
        if !passed {
            eprintln!("{}", smtw_base::text::printable(&strip_ansi_escapes::strip_str(&finished.output)));
        }
        Ok(passed)
    }
}

/// The `.done*` files that a prompt names.
fn sentinels(prompt: &str) -> BTreeSet<&str> {
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric() && !"._-/*".contains(c));
    let is_sentinel =
        |word: &&str| !word.contains('*') && word.rsplit('/').next().is_some_and(|name| name.starts_with(".done"));
    words
        .map(|word| word.trim_end_matches('.'))
        .filter(is_sentinel)
        .filter(|word| !prompt.contains(&format!("{word}(")))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn sentinels_are_found_inside_punctuation() {
        let prompt =
            "Finish with `tmp/.done-a`, then .done. 끝나면 .done_b를 만들고; not job.done, .doneAt() or .done*";
        assert_eq!(Vec::from_iter(super::sentinels(prompt)), [".done", ".done_b", "tmp/.done-a"]);
    }
}
