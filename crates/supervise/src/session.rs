//! One session, as one hook or command sees it: what is known, what is to be recorded, and the answer so far.

use anyhow::{Context, Result};
use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::{clock, text};
use smtw_gates::stop::RECORD_LOST;
use smtw_gates::{CAP, GateId, Objection};
use smtw_hosts::Answer;
use smtw_project::Project;
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Entry, Fold, Identity, Ledger, Record, Step, Turn, Work};
use smtw_project::stores::inventory::Inventory;
use smtw_project::stores::sealed;
use smtw_project::tree::ContentId;

pub struct Session {
    pub project: Project,
    pub who: Identity,
    pub ledger: Ledger,
    /// Includes what has been recorded and not yet written.
    pub turn: Turn,
    /// Lines of the ledger that could not be read.
    pub damaged: u32,
    /// Nothing was on record before this process.
    pub is_new: bool,
    pub answer: Answer,
    unwritten: Vec<Record>,
}

impl Session {
    pub fn new(project: Project, who: Identity) -> Result<Self> {
        let ledger = Ledger::of(&project.state, &who.host, &who.session);
        let folded = ledger.fold::<Turn>();
        // The guard must still rule when the ledger cannot be read. Writing to it will fail too, and say so.
        let (mut turn, damaged) = folded.map_or_else(|_| (Turn::default(), 1), |folded| (folded.state, folded.damaged));
        turn.config.iter_mut().chain(&mut turn.refused_config).for_each(|config| sealed::open(&project, config));
        Ok(Self {
            project,
            who,
            ledger,
            is_new: turn.who.is_none(),
            turn,
            damaged,
            answer: Answer::default(),
            unwritten: Vec::new(),
        })
    }

    pub(super) fn inventory(&self) -> Inventory {
        Inventory::of(&self.project, &self.ledger)
    }

    /// The next stop says so.
    pub(super) fn note_lost_record(&mut self) {
        self.record(Record::Note { topic: RECORD_LOST.into(), value: clock::now().into(), for_turn: false });
    }

    pub fn lang(&self) -> Lang {
        self.project.config.language.unwrap_or(self.turn.lang)
    }

    /// It is written by the next `flush`, or when the hook ends.
    pub fn record(&mut self, record: Record) {
        let entry = Entry { v: 0, at: clock::now(), agent: self.who.agent.clone(), record };
        self.turn.apply(&entry);
        let mut record = entry.record;
        if let Record::Policy { config } | Record::PolicyRefused { config } = &mut record {
            sealed::seal(&self.project, config);
        }
        self.unwritten.push(record);
    }

    pub fn flush(&mut self) -> Result<()> {
        let opens =
            self.unwritten.iter().any(|record| matches!(record, Record::CallOpened(_) | Record::Continues { .. }));
        let changes = self.unwritten.iter().any(|record| {
            matches!(record, Record::Changed(_) | Record::RemoteChanged { .. } | Record::Continues { .. })
        });
        if let Err(error) = self.ledger.append(&self.who.agent, self.unwritten.clone()) {
            // If the store cannot be written either, this event's own warning is all that is left.
            let _ = self.inventory().mark_gap();
            let folder = self.project.relative(&self.project.state);
            return Err(error).with_context(|| format!("could not write the ledger in {folder}"));
        }
        self.unwritten.clear();
        // After the write, because a scan strikes a session off first and then reads its ledger again.
        [(opens, List::Pending), (changes, List::Owing)]
            .into_iter()
            .filter(|(due, _)| *due)
            .for_each(|(_, list)| list.add(&self.ledger));
        Ok(())
    }

    /// Not for ordinary tool hooks: its size grows with the session's changes.
    pub fn work(&mut self) -> Result<Work> {
        self.flush()?;
        Ok(self.ledger.fold::<Work>().context("could not read the ledger")?.state)
    }

    /// Tells the person, once for the same words.
    pub fn notice(&mut self, text: String) {
        self.notice_of("", text);
    }

    /// The same, but again whenever `facts` differ.
    pub fn notice_of(&mut self, facts: &str, text: String) {
        self.notice_once(&format!("{facts}{text}"), text);
    }

    /// Tells the person, once for the same key whatever the words.
    pub fn notice_once(&mut self, key: &str, text: String) {
        let facts = format!("{:?}", ContentId::of_bytes(key.as_bytes()));
        if !self.turn.noticed.contains(&facts) {
            self.record(Record::Noticed { facts, text: stored(&text, 1500) });
            self.answer.notice = joined(self.answer.notice.take(), Some(text));
        }
    }

    /// Gives an objection to the person as a notice.
    pub fn tell(&mut self, objection: Objection) {
        match objection.key {
            Some(key) => self.notice_once(&key, objection.text),
            None => self.notice(objection.text),
        }
    }

    pub fn advise(&mut self, text: String) {
        self.answer.advice = joined(self.answer.advice.take(), Some(text));
    }

    pub fn refuse(&mut self, objection: Objection) {
        let (gate, reason, steps) = stored_parts(&objection);
        self.record(Record::Blocked { gate, reason, steps });
        self.answer.refusal = joined(self.answer.refusal.take(), Some(objection.text));
    }

    /// Denies a call twice in a turn, and then gives way once and for all, visibly.
    pub fn refuse_up_to_cap(&mut self, objection: Objection) {
        let topic = format!("gave_way.{}", objection.gate.code());
        if self.turn.blocks.get(objection.gate.code()).is_none_or(|&count| count < CAP) {
            self.refuse(objection);
        } else if !self.turn.notes.contains_key(&topic) {
            self.record(Record::Note { topic, value: true.into(), for_turn: true });
            self.give_way(objection);
        }
    }

    pub(super) fn give_way(&mut self, objection: Objection) {
        let (gate, reason, steps) = stored_parts(&objection);
        self.record(Record::GaveWay { gate, reason, steps });
        let text = smtw_gates::stop::gave_way(&objection.text, self.lang());
        self.answer.notice = joined(self.answer.notice.take(), Some(text));
    }

    /// Notes that a gate is met, if it had blocked.
    pub fn met(&mut self, gate: GateId) {
        if self.turn.unmet.contains(gate.code()) {
            self.record(Record::Recovered { gate: gate.code().into() });
        }
    }

    /// A stop is not sent back unless the block is on record, or the cap could never be reached.
    pub(super) fn close(mut self, at_stop: bool) -> Answer {
        if let Err(error) = self.flush() {
            let warning = say!(
                self.lang(),
                "{error:#}. This event is not on record, so what is verified is unknown.",
                "{error:#}. 이 이벤트가 기록되지 않아 검증 여부를 알 수 없습니다."
            );
            let unsent = if at_stop { self.answer.refusal.take() } else { None };
            self.answer.notice = joined(joined(self.answer.notice.take(), Some(warning)), unsent);
        }
        self.answer
    }
}

/// Its gate, reason and steps, as the ledger keeps them.
fn stored_parts(objection: &Objection) -> (String, String, Vec<Step>) {
    let steps = objection.steps.iter().map(|step| Step::new(&step.topic, stored(&step.detail, 600)));
    (objection.gate.code().into(), stored(&objection.text, 1500), steps.collect())
}

/// Text as the ledger keeps it: short, and without secrets.
pub fn stored(text: &str, limit: usize) -> String {
    // Cutting after the redaction leaves no half of a secret that would no longer be recognised.
    text::clip(&redact(&text::clip(text, limit + 4096)), limit).into_owned()
}

pub fn joined(first: Option<String>, second: Option<String>) -> Option<String> {
    [first, second].into_iter().flatten().reduce(|first, second| format!("{first}\n{second}"))
}
