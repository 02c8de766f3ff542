//! May this call run?

use super::activity::Activity;
use super::guard_answer::{self, Decision, GuardAnswer};
use super::session::stored;
use super::{Session, working_rules};
use crate::discipline::contract::{Check, Signer, WANTED};
use crate::guard::{Finding, Row};
use smtw_base::text::few;
use smtw_gates::{GateId, Objection};
use smtw_hosts::{Call, Event, Tool};
use smtw_project::config::Mode;
use smtw_project::ledger::{Record, Step};
use smtw_project::stores::{quarantine, undo};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{self, Dialect};
use std::path::{Path, PathBuf};

/// How many of a refusal's findings the ledger keeps, the strictest first.
const STEPS_KEPT: usize = 30;

/// It cannot fail: the guard rules even when nothing can be recorded.
pub fn judge(session: &mut Session, event: &Event, call: &Call) {
    if matches!(call.tool, Tool::Harmless) {
        if session.turn.after_edit {
            session.record(Record::Looked);
        }
        return;
    }
    let activity = Activity::of(&session.project, &call.tool);
    if is_stale(session, event) && activity.may_write() {
        let text = say!(
            session.lang(),
            "This call belongs to a turn that has ended, so it may not change anything. Read the latest prompt and \
             act on that.",
            "이 호출은 이미 끝난 턴의 것이므로 아무것도 바꿀 수 없습니다. 가장 최근 프롬프트를 읽고 그에 따르세요."
        );
        return session.refuse(Objection::block(GateId::StaleMutation, text));
    }

    let command = if let Tool::Shell { line, cwd, .. } = &call.tool { Some((&line[..], &**cwd)) } else { None };
    let mut answer = guard_answer::answer(&session.project, Some(session), &activity, event.can_ask);
    let Some(contracts) = answer.contracts.take() else { return deny(session, answer, command) };
    use_contracts(session, &contracts, &answer, command);
    if session.answer.refusal.is_none() {
        working_rules::before_tool(session, &activity);
    }
    if session.answer.refusal.is_some() {
        return;
    }
    let is_approved = answer.findings.iter().any(|finding| finding.row == Row::Approved);
    if command.is_some_and(|(line, cwd)| is_approved && !quarantine::take_approval(&session.project, line, cwd)) {
        // Another call has used it meanwhile.
        answer = guard_answer::answer(&session.project, Some(session), &activity, false);
        if answer.decision == Decision::Deny {
            return deny(session, answer, command);
        }
    }
    keep_copies(session, command.map_or("a whole-file write", |(line, _)| line), &answer.save);
    if answer.saves_a_part {
        session.notice(say!(
            session.lang(),
            "Not all that this command destroys was saved for `smtw undo`.",
            "이 명령이 없애는 것 중 일부는 `smtw undo`용으로 저장되지 않았습니다."
        ));
    }
    if answer.decision == Decision::Ask {
        deny(session, answer, command);
    }
    let opening = activity.opening(&session.project, &call.id);
    session.record(Record::CallOpened(opening));
}

impl Session {
    /// Most hosts give a subagent's shell the main agent's identity, so its contracts count too.
    pub(crate) fn signer(&self) -> Signer {
        let main = self.turn.who.clone().filter(|main| *main != self.who);
        let wanted = self.turn.notes.get(WANTED).and_then(|note| serde_json::from_value(note.clone()).ok());
        Signer { identities: [self.who.clone()].into_iter().chain(main).collect(), wanted: wanted.unwrap_or_default() }
    }
}

fn use_contracts(session: &mut Session, contracts: &Check, answer: &GuardAnswer, command: Option<(&str, &Path)>) {
    if contracts.covered.is_empty() && contracts.missing.is_empty() {
        return;
    }
    if let Err(error) = contracts.bind(&session.project.state) {
        session.notice(format!("{error:#}"));
    }
    if session.signer().wanted != contracts.wanted {
        session.record(Record::Note {
            topic: WANTED.into(),
            value: serde_json::json!(contracts.wanted),
            for_turn: true,
        });
    }
    if contracts.missing.is_empty() {
        return session.met(GateId::Contract);
    }
    let mut objection = Objection::block(GateId::Contract, answer.message.clone());
    objection.steps = steps(session, &answer.findings, command);
    session.refuse(objection);
}

/// How a refusal came about, for `smtw why`. The `rule` is the `command` of a `[[rule]]` that would allow it.
fn steps(session: &Session, findings: &[Finding], command: Option<(&str, &Path)>) -> Vec<Step> {
    let mut steps = Vec::new();
    if let Some((line, cwd)) = command {
        steps.push(Step::new("command", stored(line, 600)));
        steps.push(Step::new("folder", session.project.relative(cwd)));
    }
    for Finding { row, target, .. } in findings.iter().take(STEPS_KEPT) {
        let topic = if row.allows() { "allowed" } else { "denied" };
        steps.push(Step::new(topic, stored(&format!("{target}: {}", row.reason(session.lang())), 600)));
    }
    let worst = findings.first().filter(|worst| worst.row.yields_to_a_rule() && !worst.command.is_empty());
    steps.extend(worst.and_then(first_words).map(|words| Step::new("rule", stored(&words, 600))));
    steps
}

fn first_words(finding: &Finding) -> Option<String> {
    if matches!(finding.row, Row::NoContract(_) | Row::Wipe | Row::AskRule(_) | Row::DenyRule(_)) {
        return Some(finding.target.clone());
    }
    let step = shell::read(&finding.command, Dialect::Posix, Path::new("/dev/null")).ok()?.pop()?;
    let known: Vec<&str> = step.argv.iter().map_while(shell::Word::known).collect();
    // A rule does not reach a redirection, and one for all of git or of `rm` would allow far too much.
    let is_enough = known.len() > 1 + usize::from(Git::of(&step).is_some() && known.len() < step.argv.len());
    (step.redirects.is_empty() && is_enough).then(|| known.join(" "))
}

/// Subagents and background work outlive their prompt, but not their session.
fn is_stale(session: &Session, event: &Event) -> bool {
    let turn = &session.turn;
    let superseded = event.turn.as_ref().is_some_and(|id| turn.past_ids.contains(id) && turn.id.as_ref() != Some(id));
    superseded && !event.is_subagent || turn.ended && (superseded || event.turn == turn.id)
}

/// Refuses the call, or puts it to the person.
fn deny(session: &mut Session, answer: GuardAnswer, command: Option<(&str, &Path)>) {
    let GuardAnswer { decision, mut message, findings, .. } = answer;
    let (Finding { row, target, .. }, asked) = (&findings[0], decision == Decision::Ask);
    let add = |(line, cwd)| quarantine::add(&session.project, &session.who, row.code(), target, line, cwd).ok();
    let quarantine = command.filter(|_| !asked && session.project.config.mode == Mode::Enforce).and_then(add);
    if let Some(id) = quarantine.as_deref().map(quarantine::short_id) {
        message += &say!(
            session.lang(),
            " A person can let it through once: smtw quarantine allow {id}",
            " 사람이 한 번 허용할 수 있습니다: smtw quarantine allow {id}"
        );
    }
    session.record(Record::Denied {
        code: row.code().into(),
        command: stored(command.map_or("edit", |(line, _)| line), 400),
        target: stored(target, 400),
        peer: row.peer().map(String::from),
        quarantine,
        asked,
        steps: steps(session, &findings, command),
    });
    session.answer.refusal = Some(message);
    session.answer.ask = asked;
}

fn keep_copies(session: &mut Session, command: &str, paths: &[PathBuf]) {
    if paths.is_empty() {
        return;
    }
    let lang = session.lang();
    match undo::save(&session.project, &session.who, command, paths) {
        Ok(saved) if saved.too_large.is_empty() => {}
        Ok(saved) => {
            let files = few(&saved.too_large, 4);
            session.notice(say!(
                lang,
                "Too large to save for `smtw undo`: {files}.",
                "너무 커서 `smtw undo`용으로 저장하지 못했습니다: {files}."
            ));
        }
        Err(error) => session.notice(say!(
            lang,
            "No copy was saved for `smtw undo`: {error:#}.",
            "`smtw undo`용 사본을 저장하지 못했습니다: {error:#}."
        )),
    }
}
