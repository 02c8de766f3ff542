//! All that the guard can tell about a call before it knows who owns what, and the verdict once it does.

use super::dry_run::DryRun;
use super::losses::{Classified, How, classify_losses};
use super::message::{self, Alternative};
use super::verdict::{Finding, Row, Verdict};
use super::{Owner, Sessions, edits, fast_path, rules};
use smtw_base::lang::Lang;
use smtw_base::text::{printable, quote};
use smtw_hosts::FileEdit;
use smtw_project::Project;
use smtw_project::tree::ContentId;
use smtw_syntax::programs::Risk;
use smtw_syntax::shell::{Line, Step, Unreadable};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LONGEST_SUGGESTION: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// The effects outside the files, which a contract or the person has to cover.
    pub risks: Vec<Risk>,
    findings: Vec<Finding>,
    save: Vec<PathBuf>,
    /// The line, while it still needs its dry run.
    unexamined: Option<Arc<Line>>,
    /// The scripts whose command a rule allows, with its reason.
    allowed_scripts: Vec<(PathBuf, String)>,
    losses: Vec<Classified>,
    cwd: PathBuf,
}

/// Whose are these bytes?
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub path: PathBuf,
    /// `None` for what the file holds now. Otherwise a version in git's index, a stash or a branch.
    pub content: Option<ContentId>,
}

/// A loss, once its owners are known.
struct Judged<'a> {
    loss: &'a Classified,
    is_denied: bool,
    own: Vec<&'a PathBuf>,
}

impl Assessment {
    /// The quick look that every line gets. It starts no program and walks no folder.
    pub fn of_line(project: &Project, line: &Result<Vec<Step>, Unreadable>, sessions: &dyn Sessions) -> Self {
        let steps = match line {
            Ok(steps) => steps,
            Err(Unreadable(why)) => return Self::of_unreadable(why),
        };
        let mut all = Self::default();
        steps.iter().for_each(|step| rules::examine(&project.config, step, &mut all.findings, &mut all.risks));
        if fast_path::needs_a_dry_run(project, steps, sessions) {
            all.unexamined = steps.first().map(|step| step.line.clone());
            let allowed = |step| {
                let reason = rules::allowing(&project.config, step)?;
                Some((smtw_base::files::normalize(&fast_path::script_of(step)?), reason))
            };
            all.allowed_scripts = steps.iter().filter_map(allowed).collect();
        }
        all
    }

    pub fn of_unreadable(why: &str) -> Self {
        let finding = Finding { row: Row::Unreadable(why.into()), target: String::new(), command: "".into() };
        Self { findings: vec![finding], ..Self::default() }
    }

    pub fn of_edits(project: &Project, edits: &[FileEdit], sessions: &dyn Sessions) -> Self {
        let (save, dry_run) = edits::play(project, edits, sessions);
        let mut all = Self { save, ..Self::default() };
        dry_run.into_iter().for_each(|dry_run| all.absorb(dry_run));
        all
    }

    /// SQL that a tool other than a shell is given.
    pub fn of_query(tool: &str, sql: &str) -> Self {
        Self { risks: Risk::of_query(tool, sql).into_iter().collect(), ..Self::default() }
    }

    pub fn needs_a_dry_run(&self) -> bool {
        self.unexamined.is_some()
    }

    pub fn dry_run(&mut self, project: &Project, sessions: &dyn Sessions) {
        if let Some(line) = self.unexamined.take() {
            let mut dry_run = DryRun::new(project, &line, sessions);
            dry_run.allowed_scripts = std::mem::take(&mut self.allowed_scripts);
            dry_run.follow(&line);
            self.absorb(dry_run);
        }
    }

    fn absorb(&mut self, mut dry_run: DryRun) {
        // When the answer is no whoever owns the files, a whole disk need not be walked.
        if dry_run.findings.iter().all(|finding| finding.row < Row::Repository) {
            self.losses = classify_losses(&dry_run);
        }
        if dry_run.is_over_budget() {
            let target = dry_run.losses.first().map_or_else(|| ".".into(), |loss| dry_run.shown(&loss.operand));
            dry_run.note(Row::TooMuch, target);
        }
        self.findings.append(&mut dry_run.findings);
        self.save.append(&mut dry_run.save);
        dry_run.risks.retain(|risk| !self.risks.contains(risk));
        self.risks.append(&mut dry_run.risks);
        self.cwd = dry_run.cwd;
    }

    pub fn questions(&self) -> BTreeSet<Question> {
        let stakes = self.losses.iter().flat_map(|loss| &loss.stakes).map(|stake| &stake.question);
        stakes.chain(self.losses.iter().filter_map(|loss| loss.draft.as_ref())).cloned().collect()
    }

    /// Bytes whose owner is not given are the person's.
    pub fn verdict(&self, owners: &BTreeMap<Question, Owner>, lang: Lang) -> Verdict {
        let mut verdict = Verdict { findings: self.findings.clone(), save: self.save.clone(), denial: None };
        let judged: Vec<Judged> = self.losses.iter().map(|loss| judge(loss, owners, &mut verdict)).collect();
        verdict.save.sort_unstable();
        verdict.save.dedup();
        verdict.findings.sort_by(|a, b| b.row.cmp(&a.row).then_with(|| a.target.cmp(&b.target)));
        verdict.findings.dedup();
        if let Some(worst) = verdict.objection() {
            let same_command: Vec<&Judged> = judged.iter().filter(|it| it.loss.command == worst.command).collect();
            let is_about_owners = matches!(worst.row, Row::Outside | Row::Ignored | Row::Person | Row::Peer(_));
            let alternative = alternative(&same_command, &self.cwd);
            let alternative = alternative.filter(|other| is_about_owners || other.narrower.is_some());
            verdict.denial = Some(message::with_alternative(&verdict.findings, alternative, lang));
        }
        verdict
    }
}

fn judge<'a>(loss: &'a Classified, owners: &BTreeMap<Question, Owner>, verdict: &mut Verdict) -> Judged<'a> {
    let mut judged = Judged { loss, is_denied: false, own: Vec::new() };
    let is_an_edit = loss.draft.as_ref().is_some_and(|draft| owners.get(draft) == Some(&Owner::Mine));
    let mut rows = loss.settled.clone();
    for stake in &loss.stakes {
        let row = match owners.get(&stake.question).unwrap_or(&Owner::Person) {
            _ if is_an_edit => Row::Edited,
            Owner::Mine => Row::OwnWork,
            Owner::Settled => Row::SettledWork,
            // After a rewrite, nothing would show that the copy is the only one.
            Owner::Copied if loss.how != How::Replaced => Row::CopyKept,
            Owner::Person | Owner::Copied => stake.if_the_persons.clone(),
            Owner::Peer { identity, open_call: true } => Row::OpenCall(identity.clone()),
            Owner::Peer { identity, open_call: false } => Row::Peer(identity.clone()),
        };
        if stake.is_a_file {
            verdict.save.push(stake.question.path.clone());
            judged.own.extend((row.allows() && !stake.is_held).then_some(&stake.question.path));
        }
        rows.push((row, stake.shown.clone()));
    }
    for (row, target) in rows {
        let row = loss.rule.clone().filter(|_| row.yields_to_a_rule()).map_or(row, Row::AllowRule);
        judged.is_denied |= !row.allows();
        verdict.findings.push(Finding { row, target, command: loss.command.clone() });
    }
    judged
}

/// The part of a command that touches nobody else's work.
fn alternative(losses: &[&Judged], cwd: &Path) -> Option<Alternative> {
    let how = losses.iter().find(|judged| judged.is_denied).or(losses.first())?.loss.how;
    let denied = losses.iter().filter(|judged| judged.is_denied || judged.loss.is_held);
    let denied: HashSet<&PathBuf> = denied.map(|judged| &judged.loss.operand).collect();
    let mut words: Vec<String> = Vec::new();
    for Judged { loss, own, .. } in losses.iter().filter(|judged| judged.loss.how == how) {
        let paths = if denied.contains(&loss.operand) { own.clone() } else { vec![&loss.operand] };
        for path in paths {
            let word = quote(&pathdiff::diff_paths(path, cwd)?.to_string_lossy()).into_owned();
            let length = words.iter().map(String::len).sum::<usize>() + word.len();
            if length < LONGEST_SUGGESTION && !words.contains(&word) && printable(&word) == word {
                words.push(word);
            }
        }
    }
    words.sort();
    let program = match how {
        How::Removed => Some("rm -r"),
        How::Discarded => Some("git restore --staged --worktree"),
        How::Replaced | How::Dropped | How::InSubmodule => None,
    };
    let narrower = program.filter(|_| !words.is_empty()).map(|program| format!("{program} -- {}", words.join(" ")));
    Some(Alternative { how, narrower })
}
