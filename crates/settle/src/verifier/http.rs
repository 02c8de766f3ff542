//! One JSON request, retried by the rules that both vendors' own clients follow.

use super::{NoVerdict, Remedy, route};
use anyhow::{Context, Result};
use serde_json::Value;
use smtw_base::text::clip;
use std::sync::Arc;
use std::time::{Duration, Instant};
use ureq::http::{HeaderMap, Uri};

const ATTEMPTS: u32 = 3;
/// These come as 429s, but waiting does not help.
const OUT_OF_MONEY: [&str; 3] = ["insufficient_quota", "credit_balance_exhausted", "spend_limit"];

const TOO_LONG: [&str; 4] = ["prompt is too long", "context_length_exceeded", "context length", "context size"];

pub struct Request {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
    /// Struck from all that is sent in the body or comes back.
    pub keys: Vec<String>,
    /// For all the attempts together.
    pub timeout: Duration,
}

struct Failure {
    why: String,
    remedy: Remedy,
    wait: Option<Duration>,
}

impl Request {
    pub fn send(&self) -> Result<Value> {
        let uri: Uri =
            self.url.parse().ok().filter(|uri: &Uri| uri.scheme().is_some()).context("`base_url` is not a URL")?;
        let agent = agent(&uri)?;
        let started = Instant::now();
        let mut attempt = 1;
        loop {
            let failure = match self.attempt(&agent, &uri, self.timeout.saturating_sub(started.elapsed())) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let wait = failure.wait.unwrap_or(Duration::from_millis(250 << attempt));
            if failure.remedy != Remedy::Retry
                || attempt == ATTEMPTS
                || wait >= self.timeout.saturating_sub(started.elapsed())
            {
                return Err(NoVerdict::new(failure.remedy, format!("{} (attempt {attempt})", failure.why)).into());
            }
            std::thread::sleep(wait);
            attempt += 1;
        }
    }

    fn without_key(&self, text: &str) -> String {
        // Local servers are given a word for a key, which may be any word of the diff.
        let keys = self.keys.iter().filter(|key| key.len() >= 12);
        keys.fold(text.to_owned(), |text, key| text.replace(key, "[redacted]"))
    }

    fn attempt(&self, agent: &ureq::Agent, uri: &Uri, timeout: Duration) -> Result<Value, Failure> {
        let mut request =
            agent.post(uri).config().timeout_global(Some(timeout)).build().content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let mut response = request.send(self.without_key(&self.body.to_string())).map_err(lost)?;
        let text = self.without_key(&response.body_mut().read_to_string().map_err(lost)?);
        let (status, body) = (response.status().as_u16(), serde_json::from_str::<Value>(&text).unwrap_or_default());
        if response.status().is_success() && body.is_object() && body["error"].is_null() {
            return Ok(body);
        }
        let message = body["error"]["message"].as_str().or(body["error"].as_str()).unwrap_or(&text);
        let retry = match response.headers().get("x-should-retry") {
            Some(told) => told == "true",
            None => matches!(status, 408 | 409 | 429 | 500..) && !OUT_OF_MONEY.iter().any(|code| text.contains(code)),
        };
        let is_too_long = status == 413 || TOO_LONG.iter().any(|phrase| text.contains(phrase));
        let remedy = match (is_too_long, retry) {
            (true, _) => Remedy::LessInput,
            (_, true) => Remedy::Retry,
            _ => Remedy::AskPerson,
        };
        Err(Failure {
            why: format!("HTTP {status}: {}", clip(message.trim(), 200)).trim_end_matches(": ").into(),
            remedy,
            wait: asked_wait(response.headers()),
        })
    }
}

fn lost(error: ureq::Error) -> Failure {
    let why = format!("no reply: {error}");
    let (why, remedy) = match error {
        ureq::Error::Timeout(_) => (why, Remedy::MoreTime),
        _ if why.contains("certificate") => (why + "; SSL_CERT_FILE can name a company's authority", Remedy::AskPerson),
        _ => (why, Remedy::Retry),
    };
    Failure { why, remedy, wait: None }
}

fn agent(uri: &Uri) -> Result<ureq::Agent> {
    #[allow(deprecated, reason = "ring builds without cmake; it lacks only post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let tls = tls.root_certs(route::authorities(&route::variable)?).build();
    // A redirect would carry the key to a server that nobody configured.
    let config = ureq::Agent::config_builder().tls_config(tls).max_redirects(0).http_status_as_error(false);
    let config = config.proxy(route::proxy(uri, &route::variable)?);
    Ok(config.user_agent(concat!("smtw/", env!("CARGO_PKG_VERSION"))).build().into())
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str| header(name)?.parse::<f64>().ok();
    let date = || jiff::fmt::rfc2822::parse(header("retry-after")?).ok();
    let until_date = || Some(date()?.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64());
    let seconds = number("retry-after-ms").map(|wait| wait / 1000.0).or(number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_can_say_how_long_to_wait_in_three_ways() {
        let wait = |name: &'static str, value: &str| {
            asked_wait(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(wait("retry-after", "2"), Some(Duration::from_secs(2)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert!(wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_secs(86_400));
        assert_eq!([wait("retry-after", "-1"), wait("retry-after", "soon"), wait("retry-after", "inf")], [None; 3]);
    }
}
