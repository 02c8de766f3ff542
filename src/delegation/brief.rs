//! The instructions that go to the agent who is given a task.

use super::Card;
use serde::Serialize;
use smtw_base::lang::Lang;
use smtw_base::text::printable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Codex,
    Claude,
    Agy,
}

#[derive(Debug, Default, Serialize)]
pub struct Brief {
    pub target: Target,
    pub slug: Option<String>,
    pub allowed_paths: Vec<String>,
    pub forbidden_paths: Vec<String>,
    pub verify: String,
    pub done_artifact: Option<String>,
    pub sentinel: String,
}

impl Target {
    pub fn of_owner(owner: &str) -> Self {
        match owner.to_lowercase().as_str() {
            "antigravity" => Self::Agy,
            "claude" | "claude-ultracode" => Self::Claude,
            _ => Self::Codex,
        }
    }
}

impl From<Card> for Brief {
    fn from(card: Card) -> Self {
        Self {
            target: Target::of_owner(&card.owner),
            slug: Some(card.slug),
            allowed_paths: card.allowed.patterns,
            forbidden_paths: card.forbidden.patterns,
            verify: card.verify,
            sentinel: if card.sentinel.is_empty() { card.done_artifact.clone() } else { card.sentinel },
            done_artifact: Some(card.done_artifact),
        }
    }
}

impl Brief {
    pub fn text(&self, lang: Lang) -> String {
        let Self { verify, sentinel, .. } = self;
        let target = format!("{:?}", self.target).to_lowercase();
        let slug = self.slug.as_ref().map(|slug| format!(": {slug}")).unwrap_or_default();
        let listed = |paths: &[String]| paths.iter().map(|path| format!("\n   - {path}")).collect::<String>();
        let (allowed, forbidden) = (listed(&self.allowed_paths), listed(&self.forbidden_paths));

        let mut steps = vec![say!(lang, "Change only these paths:{allowed}", "다음 경로만 수정하세요:{allowed}")];
        if !forbidden.is_empty() {
            steps.push(say!(lang, "Leave these alone:{forbidden}", "다음 경로는 건드리지 마세요:{forbidden}"));
        }
        if let Some(artifact) = self.done_artifact.as_ref().filter(|artifact| *artifact != sentinel) {
            steps.push(say!(lang, "Deliver this file: {artifact}", "이 파일을 결과물로 남기세요: {artifact}"));
        }
        steps.push(say!(
            lang,
            "After your last edit, run exactly this and see it pass. If you edit again, run it again.\n   {verify}",
            "마지막 수정 뒤에 이 명령을 그대로 실행해 통과를 확인하세요. 다시 수정했다면 다시 실행하세요.\n   {verify}"
        ));
        steps.push(say!(
            lang,
            "Last, and only if that run passed, create this file: {sentinel}",
            "그 실행이 통과했을 때만, 마지막으로 이 파일을 만드세요: {sentinel}"
        ));

        let steps: String = steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n")).collect();
        printable(&say!(
            lang,
            "Task for {target}{slug}\n\n{steps}\nIf you cannot finish, or must skip or loosen a test, say so and name it. \
             `smtw check` judges the work by what was recorded, not by your report.",
            "{target} 작업 지시{slug}\n\n{steps}\n끝내지 못했거나 테스트를 건너뛰거나 완화해야 한다면 그 이름과 함께 밝히세요. \
             `smtw check`는 보고가 아니라 기록으로 작업을 판정합니다."
        ))
    }
}
