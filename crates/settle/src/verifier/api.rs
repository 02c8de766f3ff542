//! The Anthropic Messages API, and chat completions as OpenAI and compatible servers offer them.

use super::brief::INSTRUCTIONS;
use super::http::Request;
use super::{Reply, Usage};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use smtw_project::config::settle::VerifierSettings;

/// Room for a model that thinks before it answers.
const MAX_TOKENS: u32 = 16_000;

pub fn anthropic(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let base = settings.base_url.as_deref().unwrap_or("https://api.anthropic.com");
    let key = key(settings, "ANTHROPIC_API_KEY")?;
    let mut headers = vec![("anthropic-version", "2023-06-01".to_owned())];
    headers.extend(key.clone().map(|key| ("x-api-key", key)));
    let body = json!({
        "model": model(settings)?,
        "max_tokens": MAX_TOKENS,
        "system": INSTRUCTIONS,
        "messages": [{"role": "user", "content": brief}],
    });
    let url = format!("{}/v1/messages", base.trim_end_matches('/').trim_end_matches("/v1"));
    let message = Request { url, headers, body, key, timeout: settings.timeout() }.send()?;
    Ok(Reply {
        text: text_of(&message["content"]),
        model: message["model"].as_str().map(Into::into),
        usage: anthropic_usage(&message["usage"]),
        cut_off: (message["stop_reason"] != "end_turn")
            .then(|| format!("the reply stopped on {}", message["stop_reason"])),
    })
}

pub fn anthropic_usage(usage: &Value) -> Usage {
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Usage {
        input_tokens: inputs.iter().map(|name| count(&usage[name])).sum(),
        output_tokens: count(&usage["output_tokens"]),
    }
}

/// It sets no token limit, temperature or response format: servers and models disagree on which they accept.
pub fn openai(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let base = settings.base_url.as_deref().unwrap_or("https://api.openai.com/v1");
    let key = key(settings, "OPENAI_API_KEY")?;
    let headers = key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect();
    let body = json!({
        "model": model(settings)?,
        "messages": [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": brief}],
    });
    let url = format!("{}/chat/completions", base.trim_end_matches('/').trim_end_matches("/chat/completions"));
    let completion = Request { url, headers, body, key, timeout: settings.timeout() }.send()?;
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
        cut_off: (refusal.map(|why| format!("the model declined: {why}")))
            .or(stopped.map(|reason| format!("the reply stopped on \"{reason}\""))),
    })
}

fn model(settings: &VerifierSettings) -> Result<&str> {
    settings.model.as_deref().context("the config's [verifier] names no `model`")
}

/// A server of one's own may need no key.
fn key(settings: &VerifierSettings, usual: &str) -> Result<Option<String>> {
    let name = settings.api_key_env.as_deref().unwrap_or(usual);
    let key = std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    if settings.base_url.is_some() && settings.api_key_env.is_none() {
        return Ok(key);
    }
    key.map(Some).with_context(|| format!("{name} is not set"))
}

/// Content is a string, or a list of blocks of which some are text.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
