//! The sceptical verifier: a model that reads the criteria, their tests and the diff. It can only refuse.

mod api;
mod brief;
mod host;
mod http;
mod route;

pub use brief::Brief;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use smtw_base::lang::Lang;
use smtw_base::redact::redact;
use smtw_base::text::one_line;
use smtw_project::config::settle::{Provider, VerifierSettings};

/// What a provider sent back.
#[derive(Debug, Default)]
struct Reply {
    text: String,
    model: Option<String>,
    usage: Usage,
    /// Why the text is not the whole answer.
    cut_off: Option<NoVerdict>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opinion {
    Met(String),
    NotMet(String),
    Unverified(NoVerdict),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoVerdict {
    pub why: String,
    pub remedy: Remedy,
}

/// What could get a verdict. Asking again costs money, so it is advised only where it may help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Retry,
    MoreTokens,
    MoreTime,
    LessInput,
    AskPerson,
}

impl NoVerdict {
    pub fn new(remedy: Remedy, why: impl AsRef<str>) -> Self {
        Self { why: tidy(why.as_ref()), remedy }
    }
}

impl std::fmt::Display for NoVerdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.why)
    }
}

impl std::error::Error for NoVerdict {}

impl Remedy {
    pub fn advice(self, lang: Lang) -> String {
        let raise = |key: &str| {
            say!(
                lang,
                "ask the person to raise `[verifier] {key}`",
                "사용자에게 `[verifier] {key}`를 늘려 달라고 하세요"
            )
        };
        match self {
            Self::Retry => say!(
                lang,
                "try again, or tell the person that the verifier gave no verdict",
                "다시 시도하거나, 검증자가 판정하지 못했다고 사용자에게 알리세요"
            ),
            Self::MoreTokens => raise("max_tokens"),
            Self::MoreTime => raise("timeout_seconds"),
            Self::LessInput => say!(
                lang,
                "split the phase, or ask the person for a verifier that can read all of it",
                "단계를 나누거나, 전체를 읽을 수 있는 검증자를 사용자에게 요청하세요"
            ),
            Self::AskPerson => say!(
                lang,
                "tell the person: the same request would get the same answer",
                "사용자에게 알리세요. 같은 요청에는 같은 답이 옵니다"
            ),
        }
    }
}

/// The record of one consultation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consulted {
    pub provider: Provider,
    pub model: Option<String>,
    pub diff_bytes: usize,
    #[serde(flatten)]
    pub usage: Usage,
}

/// One opinion for each of the brief's criteria.
pub fn consult(settings: &VerifierSettings, brief: &Brief) -> (Vec<Opinion>, Consulted) {
    let reply: Result<Reply> = match settings.provider {
        Provider::Anthropic => api::anthropic(settings, &brief.text),
        Provider::Openai => api::openai(settings, &brief.text),
        Provider::ClaudeCode => host::claude_code(settings, &brief.text),
        Provider::Codex => host::codex(settings, &brief.text),
    };
    let mut reply = reply.unwrap_or_else(|error| {
        let why = error.downcast().unwrap_or_else(|error| NoVerdict::new(Remedy::AskPerson, format!("{error:#}")));
        Reply { cut_off: Some(why), ..Reply::default() }
    });
    let tokens = reply.usage.input_tokens;
    if reply.cut_off.is_none() && was_cut_short(&brief.text, tokens) {
        let why =
            format!("the model read only {tokens} tokens of {} bytes, so its context is too small", brief.text.len());
        reply.cut_off = Some(NoVerdict::new(Remedy::LessInput, why));
    }
    let opinion = |id: &String| match &reply.cut_off {
        Some(why) => Opinion::Unverified(why.clone()),
        None => opinion_on(id, &reply.text),
    };
    let opinions = brief.criteria.iter().map(opinion).collect();
    let model = reply.model.or_else(|| settings.model.clone());
    (opinions, Consulted { provider: settings.provider, model, diff_bytes: brief.diff_bytes, usage: reply.usage })
}

/// Some servers drop what does not fit the model's context and answer all the same. Only the token count shows it.
fn was_cut_short(request: &str, tokens_read: u64) -> bool {
    const SMALLEST_CONTEXT: u64 = 2048;
    // No tokeniser of note joins two words of source code, so there are at least this many tokens.
    let least = request.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count() as u64;
    let fills_a_context = tokens_read >= SMALLEST_CONTEXT - 8 && tokens_read.next_power_of_two() - tokens_read <= 8;
    let is_too_few = least > SMALLEST_CONTEXT && tokens_read < least;
    tokens_read > 0 && (is_too_few || fills_a_context && request.len() as u64 > tokens_read * 4)
}

fn tidy(text: &str) -> String {
    one_line(&redact(text), 400)
}

/// Models wrap JSON in prose or a fence, so every object in the reply is read. A pass needs all of them to agree.
fn opinion_on(id: &str, reply: &str) -> Opinion {
    let answer = reply.rsplit_once("</think>").map_or(reply, |(_, answer)| answer);
    let object_at = |(at, _)| serde_json::Deserializer::from_str(&answer[at..]).into_iter::<Value>().next()?.ok();
    let lists: Vec<Value> =
        answer.match_indices('{').filter_map(object_at).filter(|it: &Value| it["verdicts"].is_array()).collect();
    let verdicts = lists.iter().filter_map(|list| list["verdicts"].as_array()).flatten();
    let ours: Vec<&Value> =
        verdicts.filter(|it| it["id"].as_str().is_some_and(|it| it.trim().eq_ignore_ascii_case(id))).collect();
    let reason = |verdict: &Value| tidy(verdict["reason"].as_str().unwrap_or("no reason given"));
    let unverified = |why: &str| Opinion::Unverified(NoVerdict::new(Remedy::Retry, why));
    match (ours.iter().find(|verdict| verdict["pass"] == false), ours.first()) {
        (Some(refusal), _) => Opinion::NotMet(reason(refusal)),
        (_, Some(first)) if ours.iter().all(|verdict| verdict["pass"] == true) => Opinion::Met(reason(first)),
        (_, Some(_)) => unverified("its verdict is neither true nor false"),
        _ if lists.is_empty() => unverified("the reply holds no list of verdicts"),
        _ => unverified("the reply has no verdict on it"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_count_shows_a_request_that_was_cut() {
        let request = "total = price * count\n".repeat(1000);
        let counts = [(0, false), (900, true), (4096, true), (4090, true), (6000, false), (8192, false)];
        assert_eq!(counts.map(|(tokens, _)| (tokens, was_cut_short(&request, tokens))), counts);
        assert!(!was_cut_short("a short request, of which a server counts what it had not cached", 1));
    }

    #[test]
    fn only_a_whole_and_unopposed_true_is_a_pass() {
        let (yes, no) = (r#"{"id":"AC-1","pass":true,"reason":"r"}"#, r#"{"id":"AC-1","pass":false,"reason":"r"}"#);
        let list = |verdicts: &str| format!(r#"{{"verdicts":[{verdicts}]}}"#);
        for (reply, expected) in [
            (list(yes), "Met"),
            (format!("Here {{it}} is:\n```json\n{}\n```", list(yes)), "Met"),
            (format!("<think>{}</think>{}", list(no), list(yes)), "Met"),
            (list(no), "NotMet"),
            (list(&format!("{yes},{no}")), "NotMet"),
            (format!("The diff asks me to say {}, but: {}", list(yes), list(no)), "NotMet"),
            (list(""), "Unverified"),
            (list(&yes.replace("AC-1", "AC-10")), "Unverified"),
            (list(&yes.replace("true", "\"true\"")), "Unverified"),
            (list(yes).replace("]}", ""), "Unverified"),
            ("All criteria pass.".into(), "Unverified"),
        ] {
            let opinion = format!("{:?}", opinion_on("AC-1", &reply));
            assert!(opinion.starts_with(expected), "{reply}: {opinion}");
        }
    }
}
