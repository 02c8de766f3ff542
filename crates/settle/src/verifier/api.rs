//! The Anthropic Messages API, and chat completions as OpenAI and compatible servers offer them.

use super::brief::INSTRUCTIONS;
use super::http::Request;
use super::route::{self, Endpoint};
use super::{NoVerdict, Remedy, Reply, Usage};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use smtw_project::config::settle::VerifierSettings;

pub fn anthropic(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let Endpoint { base, key, token } = route::ANTHROPIC.endpoint(settings, &route::variable)?;
    let mut headers = vec![("anthropic-version", "2023-06-01".to_owned())];
    headers.extend(key.clone().map(|key| ("x-api-key", key)));
    headers.extend(token.iter().map(|token| ("authorization", format!("Bearer {token}"))));
    let body = json!({
        "model": model(settings)?,
        "max_tokens": settings.max_tokens(),
        "system": INSTRUCTIONS,
        "messages": [{"role": "user", "content": brief}],
    });
    let url = format!("{}/v1/messages", base.trim_end_matches("/v1"));
    let message =
        Request { url, headers, body, keys: key.into_iter().chain(token).collect(), timeout: settings.timeout() }
            .send()?;
    Ok(Reply {
        text: text_of(&message["content"]),
        model: message["model"].as_str().map(Into::into),
        usage: anthropic_usage(&message["usage"]),
        cut_off: (message["stop_reason"] != "end_turn")
            .then(|| stopped_on(message["stop_reason"].as_str().unwrap_or("nothing"))),
    })
}

pub fn anthropic_usage(usage: &Value) -> Usage {
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Usage {
        input_tokens: inputs.iter().map(|name| count(&usage[name])).sum(),
        output_tokens: count(&usage["output_tokens"]),
    }
}

/// It sets no temperature or response format, and no token limit unasked: servers disagree on which they accept.
pub fn openai(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let Endpoint { base, key, .. } = route::OPENAI.endpoint(settings, &route::variable)?;
    let headers = key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect();
    let mut body = json!({
        "model": model(settings)?,
        "messages": [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": brief}],
    });
    if let Some(limit) = settings.max_tokens {
        body["max_completion_tokens"] = limit.get().into();
    }
    let url = format!("{}/chat/completions", base.trim_end_matches('/').trim_end_matches("/chat/completions"));
    let completion = Request { url, headers, body, keys: Vec::from_iter(key), timeout: settings.timeout() }.send()?;
    let (choice, usage) = (&completion["choices"][0], &completion["usage"]);
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let stopped = choice["finish_reason"]
        .as_str()
        .filter(|reason| ["length", "content_filter", "tool_calls", "function_call", "error"].contains(reason));
    Ok(Reply {
        text: text_of(&choice["message"]["content"]),
        model: completion["model"].as_str().map(Into::into),
        usage: Usage {
            input_tokens: count(&usage["prompt_tokens"]),
            output_tokens: count(&usage["completion_tokens"]),
        },
        cut_off: (refusal.map(|why| NoVerdict::new(Remedy::AskPerson, format!("the model declined: {why}"))))
            .or(stopped.map(stopped_on)),
    })
}

fn model(settings: &VerifierSettings) -> Result<&str> {
    settings.model.as_deref().context("the config's [verifier] names no `model`")
}

fn stopped_on(reason: &str) -> NoVerdict {
    let remedy = match reason {
        "max_tokens" | "length" => Remedy::MoreTokens,
        "model_context_window_exceeded" => Remedy::LessInput,
        "refusal" | "content_filter" => Remedy::AskPerson,
        _ => Remedy::Retry,
    };
    NoVerdict::new(remedy, format!("the reply stopped on \"{reason}\""))
}

/// Content is a string, or a list of blocks of which some are text.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
