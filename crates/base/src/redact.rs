//! Removing secrets from text before it is stored or sent. It runs on every tool hook, so it uses no regex.

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "[redacted]";

/// How the keys of well-known services begin.
const PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-",
    "hf_",
    "SG.",
    "eyJ",
];

/// How the names of secret values end.
const NAMES: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "_pass",
    "_pwd",
    "apikey",
    "_key",
    "-key",
    "secretkey",
    "accesskey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
    "cookie",
];

pub fn redact(text: &str) -> Cow<'_, str> {
    let (mut clean, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(start) = text[at..].find(is_word).map(|offset| at + offset) {
        at = start + span(&text[start..], is_word);
        if let Some(secret) = secret_at(text, start..at).filter(|secret| !secret.is_empty()) {
            clean.push_str(&text[copied..secret.start]);
            clean.push_str(MASK);
            (copied, at) = (secret.end, secret.end);
        }
    }
    if copied == 0 { text.into() } else { (clean + &text[copied..]).into() }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// The secret that this word is, or that it announces.
fn secret_at(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let (word, rest) = (&text[range.clone()], &text[range.end..]);
    let shifted = |found: Range<usize>| range.end + found.start..range.end + found.end;
    let random = || word.len() >= 16 && word.chars().any(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
    if PREFIXES.iter().any(|prefix| word.starts_with(prefix)) && (random() || word.len() >= 32) {
        return Some(range);
    }
    if word == "KEY-----" && text[..range.start].ends_with("PRIVATE ") && !rest.trim_start().is_empty() {
        let opens = text[..range.start].rsplit("-----").next().is_some_and(|label| label.starts_with("BEGIN"));
        return opens.then(|| shifted(0..rest.find("-----END").unwrap_or(rest.len())));
    }
    if let Some(address) = rest.strip_prefix("://") {
        let user = &address[..span(address, |c| !c.is_whitespace() && c != '/')];
        let (colon, end) = (user.find(':')?, user.rfind('@')?);
        return (colon < end).then(|| shifted(4 + colon..3 + end));
    }
    if matches!(word, "-u" | "--user") {
        let login = value(rest, span(rest, |c| c == ' ' || c == '='))?;
        let colon = rest[login.clone()].find(':')?;
        return Some(shifted(login.start + colon + 1..login.end));
    }
    let line_so_far = || &text[text.floor_char_boundary(range.start.saturating_sub(200))..range.start];
    if word.len() > 2 && word.starts_with("-p") && line_so_far().contains("mysql") {
        return Some(range.start + 2..range.end + span(rest, |c| !c.is_whitespace()));
    }
    if word == "Bearer"
        || word == "Basic" && line_so_far().ends_with(": ")
        || word == "-p" && line_so_far().ends_with("sshpass ")
    {
        return value(rest.starts_with(' ').then_some(rest)?, 1).map(shifted);
    }
    named_value(word, rest).map(shifted)
}

/// The value in `API_TOKEN=x`, `"password": "x"`, `--token x` or `the password is x`.
fn named_value(word: &str, rest: &str) -> Option<Range<usize>> {
    let ends_with =
        |name: &&str| word.len() >= name.len() && word[word.len() - name.len()..].eq_ignore_ascii_case(name);
    if !NAMES.iter().any(ends_with) {
        return None;
    }
    let after_name = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
    let sign = after_name.trim_start_matches(' ');
    let assigned = sign.strip_prefix(['=', ':']).filter(|value| !value.starts_with(['=', ':', '>']));
    let spoken = sign.strip_prefix("is ");
    let start = assigned.or(spoken).or(word.starts_with("--").then_some(sign))?.trim_start_matches(' ');
    let start = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| start.strip_prefix(scheme)).unwrap_or(start);
    let found = value(rest, rest.len() - start.len())?;
    let secret = &rest[found.clone()];
    let quoted = rest[..found.start].ends_with(['"', '\'']);
    // After a colon or a spaced `=`, a bare word is more often prose, a type or a variable than a secret.
    let certain = quoted || rest.starts_with('=') || word.starts_with("--");
    let is_code = !quoted && secret.contains(['(', '[', '<']);
    (!is_code && (certain || secret.len() >= 6 && secret.contains(|c: char| c.is_ascii_digit()))).then_some(found)
}

/// The quoted or bare value that begins at `start`, unless it only refers to a variable or is another flag.
fn value(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let found = match rest.chars().next()? {
        quote @ ('"' | '\'') => start + 1..start + 1 + span(&rest[1..], |c| c != quote && c != '\n'),
        _ => start..start + span(rest, |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | ';' | '&' | ',' | '`')),
    };
    (!text[found.start..].starts_with(['$', '-'])).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_are_masked() {
        for text in [
            "API_TOKEN=s3cr3t make deploy",
            "export DB_PASSWORD='two s3cr3t words'",
            "curl -H 'Authorization: Bearer s3cr3t' localhost",
            "curl -H \"x-api-key: s3cr3t\" localhost",
            "curl -u me:s3cr3t localhost",
            "psql postgres://me:s3cr3t@localhost/db",
            "mysql -u root -ps3cr3t",
            "tool --password s3cr3t",
            "{\"client_secret\": \"s3cr3t\"}",
            "my password is s3cr3t, 그걸 써 주세요",
            "키는 ghp_s3cr3tAAAABBBBCCCCDDDD 입니다",
            "-----BEGIN RSA PRIVATE KEY-----\ns3cr3t\n-----END RSA PRIVATE KEY-----",
        ] {
            let clean = redact(text);
            assert!(!clean.contains("s3cr3t") && clean.contains("[redacted]"), "{clean}");
        }
    }

    #[test]
    fn ordinary_text_is_kept() {
        for text in [
            "pytest tests/test_token.py::test_password -k token",
            "fn refresh(token: Token) { let token = read_token(); if token == other {} }",
            "TOKEN=$TOKEN git push -u origin main",
            "the token is expired; see https://example.invalid:8080/a@b",
            "pip install sk-learn",
            "tests::token::parses",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
