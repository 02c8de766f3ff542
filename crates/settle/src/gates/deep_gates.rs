//! The gates that doubt a green run: the trial without the change, the mutation probe and the verifier.

use super::GateRun;
use crate::finding::{Finding, Gate, Weight};
use crate::proof::{self, Proof, ScratchRuns, Strength, Suite};
use crate::verifier::{self, Brief, NoVerdict, Opinion, Remedy};
use anyhow::Result;
use smtw_base::text::few;

impl GateRun<'_> {
    pub(super) fn without_change(&mut self, scratch: &mut ScratchRuns) -> Result<()> {
        let (facts, lang, gate) = (self.facts, self.facts.lang, Gate::FailsWithoutChange);
        // With nothing built every test passes without it, and the gate `change` has said so once.
        if self.findings.iter().any(|finding| finding.gate == Gate::Change) {
            return Ok(());
        }
        let mut tried = self.standing(gate);
        tried.retain(|&index| !facts.draft.criteria[index].keeps);
        if tried.is_empty() {
            self.skipped.push((gate, "no criterion claims new behaviour by a test or command".into()));
            return Ok(());
        }
        let _step = self.runner.step("trying the bound tests without the change, in a scratch copy");
        let mut proofs: Vec<&mut Proof> = self
            .proofs
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| tried.contains(index))
            .map(|(_, proof)| proof)
            .collect();
        let doubts = scratch.without_change(&mut proofs)?;
        for (index, doubt) in tried.into_iter().zip(doubts) {
            let proof = &self.proofs[index];
            let names = few(
                proof
                    .tests
                    .iter()
                    .map(|test| test.subject.id())
                    .chain(proof.checks.iter().map(|(command, _)| format!("`{command}`"))),
                3,
            );
            let finding = match doubt {
                _ if proof.strength() > Strength::Passed => continue,
                Some(doubt) => self.unfair(gate, &doubt),
                None => Finding::unmet(
                    gate,
                    say!(
                        lang,
                        "{names} passes without the change too, so it shows nothing about it",
                        "{names}는 변경 없이도 통과하므로 변경을 증명하지 못합니다"
                    ),
                )
                .next(say!(
                    lang,
                    "test the new behaviour; if the criterion is that old behaviour stays, it needs `keeps: true`",
                    "새 동작을 테스트하세요. 기존 동작 유지가 기준이라면 `keeps: true`가 필요합니다"
                )),
            };
            self.enter(gate, [finding.about(&facts.draft.criteria[index].id)]);
        }
        Ok(())
    }

    fn unfair(&self, gate: Gate, why: &str) -> Finding {
        let lang = self.facts.lang;
        Finding::new(gate, Weight::Unproven, say!(lang, "no fair trial: {why}", "공정하게 시험할 수 없습니다: {why}")).next(say!(
            lang,
            "let the tests run from a copy of the project; the config's `[settle] copy` can list ignored files for it",
            "프로젝트 사본에서도 테스트가 돌게 하세요. 무시된 파일은 설정의 `[settle] copy`에 적을 수 있습니다"
        ))
    }

    pub(super) fn mutation(&mut self, scratch: &mut ScratchRuns, suite: &Suite) -> Result<()> {
        let (lang, gate) = (self.facts.lang, Gate::Mutation);
        let proofs: Vec<&Proof> = self.standing(gate).into_iter().map(|index| &self.proofs[index]).collect();
        if proofs.is_empty() {
            self.skipped.push((gate, "no criterion has a test or command".into()));
            return Ok(());
        }
        let _step = self.runner.step("trying the tests against mutants of the change");
        let Some(probe) = scratch.mutate(&proofs, suite, &self.unrelated)? else {
            self.skipped.push((gate, "the changed lines offer no mutant".into()));
            return Ok(());
        };
        let survivor = |it: &proof::Survivor| {
            let place = format!("{}:{}", it.file, it.line);
            Finding::unmet(
                gate,
                say!(
                    lang,
                    "a mutant survived: no test notices this fault at {place}",
                    "변이가 살아남았습니다: {place}의 이 결함을 잡는 테스트가 없습니다"
                ),
            )
            .next(say!(
                lang,
                "add a test that fails on it; if it is no fault, a person can waive `mutation`",
                "이 결함에서 실패하는 테스트를 추가하세요. 결함이 아니라면 사용자가 `mutation`을 면제할 수 있습니다"
            ))
            .detail(&it.diff)
        };
        let mut findings = match &probe.unfair {
            Some(why) => vec![self.unfair(gate, why)],
            None if probe.killed == 0 && probe.survivors.is_empty() => {
                vec![Finding::new(
                    gate,
                    Weight::Note,
                    say!(lang, "no mutant could be built and tried", "빌드해서 시험할 수 있는 변이가 없었습니다"),
                )]
            }
            None => probe.survivors.iter().map(survivor).collect(),
        };
        if probe.untried > 0 {
            let count = probe.untried;
            let cause = say!(
                lang,
                "the time ran out with {count} mutants not tried",
                "시간이 다 되어 변이 {count}개를 시험하지 못했습니다"
            );
            let next = say!(
                lang,
                "ask the person to raise `[settle] mutation_seconds`",
                "사용자에게 `[settle] mutation_seconds`를 늘려 달라고 하세요"
            );
            findings.push(Finding::new(gate, Weight::Unproven, cause).next(next));
        }
        self.enter(gate, findings);
        self.probe = Some(probe).filter(|probe| probe.unfair.is_none());
        Ok(())
    }

    pub(super) fn verifier(&mut self) {
        let (facts, lang, gate) = (self.facts, self.facts.lang, Gate::Verifier);
        let Some(settings) = &facts.project.config.verifier else {
            let finding = Finding::unmet(
                gate,
                say!(
                    lang,
                    "a verifier is required, and none is configured",
                    "검증자가 필요하지만 설정되어 있지 않습니다"
                ),
            );
            return self.enter(
                gate,
                [finding.next(say!(
                    lang,
                    "ask the person to add `[verifier]` to the config",
                    "사용자에게 설정에 `[verifier]`를 추가해 달라고 하세요"
                ))],
            );
        };
        let criteria: Vec<_> = self
            .standing(gate)
            .into_iter()
            .map(|index| (&facts.draft.criteria[index], &self.bindings[index]))
            .collect();
        if criteria.is_empty() {
            return self.skipped.push((gate, "no criterion has a test or command".into()));
        }
        let files = facts.change.files.iter().filter(|file| !self.unrelated.contains(&file.path));
        let brief = Brief::new(&facts.draft, &criteria, files);
        let (size, limit) = (brief.diff_bytes, settings.max_diff_bytes());
        let opinions = if size == 0 {
            vec![Opinion::Unverified(NoVerdict::new(Remedy::AskPerson, "there is no diff to read")); criteria.len()]
        } else if size > limit {
            // A pass on part of a diff would be no pass.
            let why = format!("the diff has {size} bytes, and `max_diff_bytes` is {limit}");
            vec![Opinion::Unverified(NoVerdict::new(Remedy::LessInput, why)); criteria.len()]
        } else {
            let _step = self.runner.step("asking the verifier");
            let (opinions, consulted) = verifier::consult(settings, &brief);
            self.consulted = Some(consulted);
            opinions
        };
        for (id, opinion) in brief.criteria.into_iter().zip(opinions) {
            let finding = match opinion {
                Opinion::Met(reason) => {
                    self.verifier_reasons.insert(id, reason);
                    continue;
                }
                Opinion::NotMet(reason) => Finding::unmet(
                    gate,
                    say!(lang, "the verifier refuses it: {reason}", "검증자가 거부했습니다: {reason}"),
                )
                .next(say!(
                    lang,
                    "answer that in the code or its tests",
                    "코드나 테스트로 이를 해결하세요"
                )),
                Opinion::Unverified(NoVerdict { why, remedy }) => {
                    Finding::unmet(gate, say!(lang, "unverified: {why}", "검증되지 않음: {why}"))
                        .next(remedy.advice(lang))
                }
            };
            self.enter(gate, [finding.about(&id)]);
        }
    }
}
