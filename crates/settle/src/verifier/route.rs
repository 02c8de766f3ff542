//! How a request reaches the verifier, read from the environment as the vendors' clients and curl read it.

use anyhow::{Context, Result};
use smtw_project::config::settle::VerifierSettings;
use std::net::IpAddr;
use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts};

/// Looks up a variable that is set and not blank.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub struct Vendor {
    address: &'static str,
    address_variable: &'static str,
    key_variable: &'static str,
    token_variable: Option<&'static str>,
}

pub const ANTHROPIC: Vendor = Vendor {
    address: "https://api.anthropic.com",
    address_variable: "ANTHROPIC_BASE_URL",
    key_variable: "ANTHROPIC_API_KEY",
    token_variable: Some("ANTHROPIC_AUTH_TOKEN"),
};

pub const OPENAI: Vendor = Vendor {
    address: "https://api.openai.com/v1",
    address_variable: "OPENAI_BASE_URL",
    key_variable: "OPENAI_API_KEY",
    token_variable: None,
};

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    pub base: String,
    pub key: Option<String>,
    /// Sent as a bearer token, as gateways want it.
    pub token: Option<String>,
}

impl Vendor {
    pub fn endpoint(&self, settings: &VerifierSettings, env: Environment) -> Result<Endpoint> {
        let plain = |url: &str| url.trim_end_matches('/').to_owned();
        let gateway = env(self.address_variable).map(|url| plain(&url));
        let own = settings.base_url.as_deref().map(plain).or(gateway.clone());
        let base = own.clone().unwrap_or(self.address.into());
        if let Some(name) = &settings.api_key_env {
            return Ok(Endpoint {
                base,
                key: Some(env(name).with_context(|| format!("{name} is not set"))?),
                token: None,
            });
        }
        // Where the shell points at a gateway, the usual variables hold that gateway's secrets and no other server's.
        let is_theirs = gateway.as_ref().is_none_or(|gateway| *gateway == base);
        let key = env(self.key_variable).filter(|_| is_theirs);
        let token = self.token_variable.and_then(env).filter(|_| is_theirs && (gateway.is_some() || own.is_none()));
        // A server of one's own may need no key.
        anyhow::ensure!(key.is_some() || token.is_some() || own.is_some(), "{} is not set", self.key_variable);
        Ok(Endpoint { base, key, token })
    }
}

/// The proxy for this address's scheme. One that is set and unusable is an error, never a direct connection.
pub fn proxy(uri: &Uri, env: Environment) -> Result<Option<ureq::Proxy>> {
    let either = |name: &str| env(name).or_else(|| env(&name.to_uppercase())).map(|value| (name.to_owned(), value));
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let exempt = either("no_proxy").unwrap_or_default().1.to_lowercase();
    let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("http") { 80 } else { 443 });
    if is_local || exempt.split([',', ' ']).any(|entry| exempts(entry, &host, port)) {
        return Ok(None);
    }
    let chosen = either(&format!("{}_proxy", uri.scheme_str().unwrap_or("https"))).or_else(|| either("all_proxy"));
    let parse = |(name, url): (String, String)| {
        ureq::Proxy::new(&url).ok().with_context(|| format!("{name} is not a proxy's URL"))
    };
    chosen.map(parse).transpose()
}

fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        let wide = |address: &str| match address.parse().ok()? {
            IpAddr::V4(address) => Some(u128::from(address.to_bits()) << 96),
            IpAddr::V6(address) => Some(address.to_bits()),
        };
        let shared = wide(network).zip(wide(host)).map(|(network, host)| (network ^ host).leading_zeros());
        return shared.zip(bits.parse::<u32>().ok()).is_some_and(|(shared, bits)| shared >= bits);
    }
    let domain = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry).trim_start_matches(['*', '.']);
    entry == "*" || !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}")))
}

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, with any in `NODE_EXTRA_CA_CERTS`.
/// A bare container has none, and gets Mozilla's.
pub fn authorities(env: Environment) -> Result<RootCerts> {
    let native = rustls_native_certs::load_native_certs().certs;
    let mut roots: Vec<Certificate> = native.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    if let Some(file) = env("NODE_EXTRA_CA_CERTS") {
        let pem = std::fs::read(&file).context("could not read the file that NODE_EXTRA_CA_CERTS names")?;
        for item in ureq::tls::parse_pem(&pem) {
            roots.extend(if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None });
        }
    }
    Ok(if roots.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&roots) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(variables: &str) -> impl Fn(&str) -> Option<String> {
        move |name| variables.split(' ').find_map(|it| it.strip_prefix(name)?.strip_prefix('=')).map(Into::into)
    }

    #[test]
    fn a_gateways_secrets_go_to_that_gateway_alone() {
        let gateway = "ANTHROPIC_BASE_URL=https://gate.test/ ANTHROPIC_API_KEY=k ANTHROPIC_AUTH_TOKEN=t";
        for (base_url, variables, base, key, token) in [
            (None, "ANTHROPIC_API_KEY=k", "https://api.anthropic.com", Some("k"), None),
            (None, gateway, "https://gate.test", Some("k"), Some("t")),
            (Some("https://gate.test"), gateway, "https://gate.test", Some("k"), Some("t")),
            (Some("https://other.test"), gateway, "https://other.test", None, None),
            (Some("https://other.test"), "ANTHROPIC_AUTH_TOKEN=t", "https://other.test", None, None),
        ] {
            let settings = serde_json::json!({"provider": "anthropic", "base_url": base_url});
            let found = ANTHROPIC.endpoint(&serde_json::from_value(settings).unwrap(), &set(variables)).unwrap();
            assert_eq!(found, Endpoint { base: base.into(), key: key.map(Into::into), token: token.map(Into::into) });
        }
    }

    #[test]
    fn the_proxy_is_the_one_for_the_scheme() {
        let both = "all_proxy=socks5://socks.test HTTPS_PROXY=http://web.test";
        for (url, variables, through) in [
            ("https://api.test", both, Some("web.test")),
            ("http://api.test", both, Some("socks.test")),
            ("http://api.test", "https_proxy=http://web.test", None),
            ("https://127.0.0.2:1", both, None),
            ("https://llm.corp.test", "https_proxy=web.test NO_PROXY=a,corp.test", None),
            ("https://notcorp.test", "https_proxy=web.test no_proxy=.corp.test", Some("web.test")),
            ("https://10.2.3.4", "https_proxy=web.test no_proxy=10.0.0.0/8", None),
            ("https://11.2.3.4", "https_proxy=web.test no_proxy=10.0.0.0/8", Some("web.test")),
        ] {
            let chosen = proxy(&url.parse().unwrap(), &set(variables)).unwrap();
            assert_eq!(chosen.as_ref().map(ureq::Proxy::host), through, "{url} with {variables}");
        }
        assert!(proxy(&"https://api.test".parse().unwrap(), &set("https_proxy=gopher://web.test")).is_err());
    }
}
