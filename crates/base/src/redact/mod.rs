//! Removing secrets from text before it is stored or sent. It runs on every tool hook, so it uses no regex.

mod names;
#[cfg(test)]
mod tests;
mod values;

pub use names::is_secret_file;

use crate::language::Language;
use names::Naming;
use std::borrow::Cow;
use std::ops::Range;
use values::{Kind, Name, looks_random, span};

const MASK: &str = "[redacted]";
/// How much of the line before a word can bear on it.
const LOOK_BACK: usize = 200;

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
    "GOCSPX-",
    "dckr_pat_",
    "shpat_",
    "sb_secret_",
    "gsk_",
    "hvs.",
];

const KOREAN_NAMES: [&str; 7] = ["비밀번호", "패스워드", "비번", "암호", "토큰", "시크릿", "키"];

/// For command lines, prompts, messages and output.
pub fn redact(text: &str) -> Cow<'_, str> {
    hide(text, Kind::Text)
}

/// A parser for a command's argument that is going to be stored.
pub fn argument(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(redact(text).into_owned())
}

/// For the text of a file. It hides literals alone, so code stays whole and keeps its lines.
pub fn file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    hide(text, kind_of(path))
}

/// The same for a unified diff, which names its files, or for a piece of a file of unknown kind.
pub fn source(text: &str) -> Cow<'_, str> {
    let starts = text.match_indices("\n+++ ").map(|(at, _)| at + 1);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    let part = |bounds: &[usize]| {
        let part = &text[bounds[0]..bounds[1]];
        let path = part.strip_prefix("+++ ").and_then(|rest| rest.split(['\n', '\t']).next());
        hide(part, path.map_or(Kind::Settings, kind_of))
    };
    bounds.windows(2).map(part).collect::<String>().into()
}

fn kind_of(path: &str) -> Kind {
    let extension = crate::paths::extension(path);
    let is_script = matches!(extension, "sh" | "bash" | "zsh" | "ps1" | "bat" | "cmd");
    if Language::of_source(path).is_some() && !is_script { Kind::Code } else { Kind::Settings }
}

fn hide(text: &str, kind: Kind) -> Cow<'_, str> {
    let mut clean = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(start) = text[at..].find(is_word).map(|offset| at + offset) {
        at = start + span(&text[start..], is_word);
        let secret = secret_at(text, start..at, kind).filter(|secret| !secret.is_empty() && secret.start >= copied);
        if let Some(secret) = secret {
            clean.push_str(&text[copied..secret.start]);
            clean.push_str(MASK);
            // A key of many lines leaves their ends, and the marks that a diff puts before them.
            for line in text[secret.clone()].split('\n').skip(1).filter(|_| kind != Kind::Text) {
                clean.push('\n');
                clean.extend(line.chars().next().filter(|c| matches!(c, '+' | '-' | ' ')));
            }
            copied = secret.end;
            at = secret.end;
        }
    }
    if copied == 0 { text.into() } else { (clean + &text[copied..]).into() }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// The secret that this word is, or that it announces.
fn secret_at(text: &str, range: Range<usize>, kind: Kind) -> Option<Range<usize>> {
    let word = &text[range.clone()];
    let rest = &text[range.end..];
    let before = || {
        let recent = &text[text.floor_char_boundary(range.start.saturating_sub(LOOK_BACK))..range.start];
        recent.rsplit('\n').next().unwrap_or(recent)
    };
    // In a diff, a removed line begins with a dash.
    let unmarked =
        word.strip_prefix('-').filter(|rest| kind != Kind::Text && !rest.starts_with('-') && before().is_empty());
    let word = unmarked.unwrap_or(word);
    let start = range.end - word.len();
    if is_known_key(word) {
        return Some(start..range.end);
    }
    if text[..start].trim_end_matches([' ', ':', '=', '"', '\'']).ends_with(|c: char| !c.is_ascii()) {
        let lead = before()
            .trim_end_matches([' ', ':', '=', '"', '\''])
            .trim_end_matches(['는', '은', '가', '이', '를', '을']);
        let value = start..start + span(&text[start..], |c| c.is_ascii_graphic() && !matches!(c, '"' | '\''));
        if KOREAN_NAMES.iter().any(|name| lead.ends_with(name)) && looks_random(&text[value.clone()], 6) {
            return Some(value);
        }
    }
    if kind != Kind::Text && text[..start].trim_end_matches([' ', '+', '-']).ends_with('\n') {
        let line = start..start + span(&text[start..], |c| c.is_ascii_alphanumeric() || "+/=".contains(c));
        let mixed = |line: &str| {
            looks_random(line, 60) && line.contains(char::is_uppercase) && line.contains(char::is_lowercase)
        };
        // A hunk can begin in the middle of a key.
        if mixed(&text[line.clone()]) && text[line.end..].starts_with(['\n', '\r']) {
            return Some(line);
        }
    }
    if let Some(dashes) = ["KEY-----", "BLOCK-----"].into_iter().find(|end| word.starts_with(end)) {
        let label = before().rsplit("-----").next()?;
        let body = &text[start + dashes.len()..];
        let opens = label.starts_with("BEGIN") && label.contains("PRIVATE") && !body.trim_start().is_empty();
        let length = || body.find("-----END").unwrap_or_else(|| span(body, |c| !matches!(c, '"' | '\'' | '`')));
        return opens.then(|| start + dashes.len()..start + dashes.len() + length());
    }
    if word.len() > 2 && word.starts_with("-p") && before().contains("mysql") {
        return Some(start + 2..range.end + span(rest, |c| !c.is_whitespace()));
    }
    let named = || {
        let is_api_key = word.eq_ignore_ascii_case("key")
            && names::naming(&format!("{}_key", last_word(before()))) > Some(Naming::Likely);
        let naming = if is_api_key { Naming::Certain } else { names::naming(word)? };
        values::after_name(&Name { word, naming, before: before(), kind }, rest)
    };
    let found = announced(word, &before, rest).or_else(named)?;
    Some(range.end + found.start..range.end + found.end)
}

fn is_known_key(word: &str) -> bool {
    let is_random = || word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()) || word.len() >= 32;
    word.len() >= 16 && PREFIXES.iter().any(|prefix| word.starts_with(prefix)) && is_random()
}

fn last_word(line: &str) -> &str {
    line.trim_end().rsplit(|c| !is_word(c)).next().unwrap_or_default()
}

/// Secrets that have a syntax of their own, as a range of `rest`.
fn announced<'a>(word: &str, before: &dyn Fn() -> &'a str, rest: &str) -> Option<Range<usize>> {
    let argument = || {
        let start = Some(span(rest, |c| c == ' ' || c == '=')).filter(|&start| start > 0)?;
        let value = values::quoted(rest, start).or_else(|| values::word(rest, start))?;
        (!rest[value.start..].starts_with('$')).then_some(value)
    };
    if let Some(address) = rest.strip_prefix("://") {
        let user = &address[..span(address, |c| !c.is_whitespace() && !matches!(c, '"' | '\'' | '`'))];
        let colon = user.find([':', '/', '@']).filter(|&at| user[at..].starts_with(':'))?;
        let password = &user[colon + 1..];
        let first_at = password.find('@')?;
        let end = password[..first_at + span(&password[first_at..], |c| c != '/')].rfind('@')?;
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        return (!is_port && !password.starts_with(['$', '{'])).then_some(4 + colon..4 + colon + end);
    }
    match word {
        "-u" | "--user" => {
            let login = argument()?;
            Some(login.start + rest[login.clone()].find(':')? + 1..login.end)
        }
        "-p" | "-P" if ["login ", "sshpass ", "sqlcmd ", "mongo"].iter().any(|tool| before().contains(tool)) => {
            argument()
        }
        "-a" if before().contains("redis-cli") => argument(),
        "BY" | "by" if last_word(before()).eq_ignore_ascii_case("identified") => argument(),
        "Bearer" | "bearer" => argument().filter(|value| looks_random(&rest[value.clone()], 6) || value.len() >= 16),
        _ => None,
    }
}
