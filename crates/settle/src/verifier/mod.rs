//! The sceptical verifier: a model that reads the criteria, their tests and the diff. It can only refuse.

mod api;
mod brief;
mod host;
mod http;

pub use brief::Brief;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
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
    cut_off: Option<String>,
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
    /// With the reason why there is no verdict.
    Unverified(String),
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
    let reply = reply.unwrap_or_else(|error| Reply { cut_off: Some(format!("{error:#}")), ..Reply::default() });
    let opinion = |id: &String| match &reply.cut_off {
        Some(why) => Opinion::Unverified(tidy(why)),
        None => opinion_on(id, &reply.text),
    };
    let opinions = brief.criteria.iter().map(opinion).collect();
    let model = reply.model.or_else(|| settings.model.clone());
    (opinions, Consulted { provider: settings.provider, model, diff_bytes: brief.diff_bytes, usage: reply.usage })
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
    match (ours.iter().find(|verdict| verdict["pass"] == false), ours.first()) {
        (Some(refusal), _) => Opinion::NotMet(reason(refusal)),
        (_, Some(first)) if ours.iter().all(|verdict| verdict["pass"] == true) => Opinion::Met(reason(first)),
        (_, Some(_)) => Opinion::Unverified("its verdict is neither true nor false".into()),
        _ if lists.is_empty() => Opinion::Unverified("the reply holds no list of verdicts".into()),
        _ => Opinion::Unverified("the reply has no verdict on it".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
