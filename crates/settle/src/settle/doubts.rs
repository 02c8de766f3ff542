//! The gates that doubt a green run: the trial without the change, the mutation probe and the verifier.

use super::hearing::Hearing;
use crate::finding::{Finding, Gate, Weight};
use crate::proof::{self, Proof, Strength, Trials};
use crate::verifier::{self, Brief, Opinion};
use anyhow::Result;
use smtw_base::text::few;

impl Hearing<'_> {
    pub(super) fn without_change(&mut self, trials: &mut Trials) -> Result<()> {
        let (case, lang, gate) = (self.case, self.case.lang, Gate::FailsWithoutChange);
        let mut tried = self.standing(gate);
        tried.retain(|&index| !case.draft.criteria[index].keeps);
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
        let doubts = trials.without_change(&mut proofs)?;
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
                None if case.change.files.is_empty() => Finding::unmet(
                    gate,
                    say!(lang, "nothing has changed since the base commit", "기준 커밋 이후 바뀐 것이 없습니다"),
                )
                .next({
                    let approve = case.command("draft approve --base COMMIT");
                    say!(
                        lang,
                        "build it or, if it was committed before approval, run `{approve}`",
                        "구현하거나, 승인 전에 커밋했다면 `{approve}`를 실행하세요"
                    )
                }),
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
            self.enter(gate, [finding.about(&case.draft.criteria[index].id)]);
        }
        Ok(())
    }

    fn unfair(&self, gate: Gate, why: &str) -> Finding {
        let lang = self.case.lang;
        Finding::new(gate, Weight::Unproven, say!(lang, "no fair trial: {why}", "공정하게 시험할 수 없습니다: {why}")).next(say!(
            lang,
            "let the tests run from a copy of the project; the config's `[settle] copy` can list ignored files for it",
            "프로젝트 사본에서도 테스트가 돌게 하세요. 무시된 파일은 설정의 `[settle] copy`에 적을 수 있습니다"
        ))
    }

    pub(super) fn mutation(&mut self, trials: &mut Trials) -> Result<()> {
        let (lang, gate) = (self.case.lang, Gate::Mutation);
        let proofs: Vec<&Proof> = self.standing(gate).into_iter().map(|index| &self.proofs[index]).collect();
        if proofs.is_empty() {
            self.skipped.push((gate, "no criterion has a test or command".into()));
            return Ok(());
        }
        let _step = self.runner.step("trying the bound tests against mutants of the change");
        let Some(probe) = trials.mutate(&proofs, &self.unrelated)? else {
            self.skipped.push((gate, "the changed lines offer no mutant".into()));
            return Ok(());
        };
        let survivor = |it: &proof::Survivor| {
            let place = format!("{}:{}", it.file, it.line);
            Finding::unmet(
                gate,
                say!(
                    lang,
                    "a mutant survived: no bound test notices this fault at {place}",
                    "변이가 살아남았습니다: {place}의 이 결함을 잡는 테스트가 없습니다"
                ),
            )
            .next(say!(
                lang,
                "add a case that fails on it to a criterion's test; if it is no fault, a person can waive `mutation`",
                "이 결함에서 실패하는 사례를 기준의 테스트에 추가하세요. 결함이 아니라면 사용자가 `mutation`을 면제할 수 있습니다"
            ))
            .detail(&it.diff)
        };
        let findings = match &probe.unfair {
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
        self.enter(gate, findings);
        self.probe = Some(probe).filter(|probe| probe.unfair.is_none());
        Ok(())
    }

    pub(super) fn verifier(&mut self) {
        let (case, lang, gate) = (self.case, self.case.lang, Gate::Verifier);
        let Some(settings) = &case.project.config.verifier else {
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
        let criteria: Vec<_> =
            self.standing(gate).into_iter().map(|index| (&case.draft.criteria[index], &self.bindings[index])).collect();
        if criteria.is_empty() {
            return self.skipped.push((gate, "no criterion has a test or command".into()));
        }
        let files = case.change.files.iter().filter(|file| !self.unrelated.contains(&file.path));
        let brief = Brief::new(&case.draft, &criteria, files);
        let (size, limit) = (brief.diff_bytes, settings.max_diff_bytes());
        let opinions = if size == 0 {
            vec![Opinion::Unverified("there is no diff to read".into()); criteria.len()]
        } else if size > limit {
            // A pass on part of a diff would be no pass.
            vec![
                Opinion::Unverified(format!("the diff has {size} bytes, and `max_diff_bytes` is {limit}"));
                criteria.len()
            ]
        } else {
            let _step = self.runner.step("asking the verifier");
            let (opinions, consulted) = verifier::consult(settings, &brief);
            self.consulted = Some(consulted);
            opinions
        };
        for (id, opinion) in brief.criteria.into_iter().zip(opinions) {
            let finding = match opinion {
                Opinion::Met(reason) => {
                    self.endorsements.insert(id, reason);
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
                Opinion::Unverified(why) => {
                    Finding::unmet(gate, say!(lang, "unverified: {why}", "검증되지 않음: {why}")).next(say!(
                        lang,
                        "try again, or tell the person that the verifier gave no verdict",
                        "다시 시도하거나, 검증자가 판정하지 못했다고 사용자에게 알리세요"
                    ))
                }
            };
            self.enter(gate, [finding.about(&id)]);
        }
    }
}
