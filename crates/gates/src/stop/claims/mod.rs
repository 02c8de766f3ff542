//! The final message, held against the record. Only a contradiction sends it back; `docs/claims.md` has the table.

mod checks;
mod deeds;
mod history;
mod tests_run;

pub use history::{GitAction, GitOutcome, History, SUBAGENT_RUNNING};

use super::{GateId, Objection, StopFacts};
use smtw_base::clock::Micros;
use smtw_base::lang::Lang;
use smtw_base::text::one_line;
use smtw_syntax::prose::{Claim, Said};

const MOST_IN_A_BLOCK: usize = 4;

/// What a claim is held against.
struct Evidence<'a> {
    facts: &'a StopFacts<'a>,
    history: &'a History,
    lang: Lang,
}

/// What the message said, what the record has, and what would make it true.
#[derive(PartialEq)]
struct Contradiction {
    said: String,
    seen: String,
    remedy: Option<String>,
}

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    if facts.message.claims.is_empty() {
        return Vec::new();
    }
    let Some(history) = facts.lookups.history() else { return Vec::new() };
    let evidence = Evidence { facts, history: &history, lang: facts.lang };
    let mut found: Vec<(&Claim, Contradiction)> = Vec::new();
    let mut weighed = std::collections::BTreeSet::new();
    for claim in facts.message.claims.iter().filter(|claim| weighed.insert(&claim.said)) {
        let is_news = |new: &Contradiction| found.iter().take(MOST_IN_A_BLOCK).all(|(_, old)| old.seen != new.seen);
        if let Some(contradiction) = evidence.against(&claim.said).filter(is_news) {
            found.push((claim, contradiction));
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    let objection = describe(&found[..found.len().min(MOST_IN_A_BLOCK)], facts.lang);
    // Turn after turn with no call on record may mean that the tool hooks do not fire. Then the record proves nothing.
    vec![if history.has_calls || facts.turn.number <= 1 { objection } else { objection.lowered() }]
}

fn describe(found: &[(&Claim, Contradiction)], lang: Lang) -> Objection {
    let mut for_agent = Vec::new();
    let mut for_person = Vec::new();
    for (_, Contradiction { said, seen, remedy }) in found {
        let remedy = remedy.as_ref().map(|it| say!(lang, " Run: {it}", " 실행하세요: {it}")).unwrap_or_default();
        for_agent.push(say!(lang, "You said that {said}, but {seen}.{remedy}", "{said}고 했지만 {seen}.{remedy}"));
        for_person.push(say!(lang, "The agent said that {said}, but {seen}.", "에이전트는 {said}고 했지만 {seen}."));
    }
    for_agent.push(say!(
        lang,
        "Make it true, or correct your message.",
        "실제로 그렇게 하거나, 메시지를 바로잡으세요."
    ));
    let objection = Objection::block(GateId::Claims, for_agent.join("\n")).or_notice(for_person.join("\n"));
    found.iter().fold(objection, |objection, (claim, contradiction)| {
        objection.step("claim", one_line(&claim.sentence, 200)).step("record", contradiction.seen.clone())
    })
}

impl Evidence<'_> {
    fn against(&self, said: &Said) -> Option<Contradiction> {
        match said {
            Said::RanTests => self.against_a_run(false),
            Said::TestsPass { .. } => self.against_a_run(true),
            Said::WholeSuitePasses => self.against_the_whole_suite(),
            Said::TestCount { passed, of_some } => self.against_a_count(*passed, *of_some),
            Said::FailedBefore { context } => self.against_an_old_failure(context),
            Said::Clean { tool, name } => self.against_a_clean_tool(*tool, name.as_deref()),
            Said::AllChecksPass => self.against_all_checks(),
            Said::Committed => self.against_a_commit(),
            Said::Pushed => self.against_a_push(),
            Said::ChangedFile { path, created, by_me } => self.against_a_change(path, *created, *by_me),
        }
    }

    /// When the session last changed anything but prose. 0 if it has not.
    fn last_change(&self) -> Micros {
        let StopFacts { work, knowledge, debt, .. } = self.facts;
        let is_seen = |path: &str| !knowledge.is_exempt(path) && !debt.uncheckable.contains(&path);
        let files = work.files.iter().filter_map(|(path, file)| Some((file.owed().next_back()?.when, path)));
        files.filter(|(_, path)| is_seen(path)).map(|(when, _)| when).max().unwrap_or(0)
    }

    /// Whether, since then, a check may have run where we could not see it: in an unknown program, or in a git hook.
    fn may_have_run_since(&self, time: Micros) -> bool {
        let history = self.history;
        let in_git = history.commit.latest.max(history.push.latest);
        history.unread_call >= Some(time)
            || self.facts.awaits_results
            || in_git >= Some(time) && self.facts.lookups.has_git_hooks()
    }
}
