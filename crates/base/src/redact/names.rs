//! Which names announce a secret: of a variable, a flag, a header or a file.

use crate::paths;

/// How much a value must look like a secret before its name gives it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// `sort_key` as well as `stripe_key`: only a random value is one.
    Possible,
    /// A lexer has tokens too, but its are short.
    Likely,
    Certain,
}

const CERTAIN: [&str; 9] =
    ["password", "passwd", "passphrase", "secret", "apikey", "secretkey", "accesskey", "privatekey", "accountkey"];
const LIKELY: [&str; 5] = ["token", "credential", "credentials", "authorization", "cookie"];
const KINDS_OF_KEY: [&str; 13] = [
    "api",
    "access",
    "account",
    "app",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "private",
    "secret",
    "signing",
    "subscription",
];
/// A name that ends in one of these is of something about a secret.
const ABOUT: &str = "file path dir url uri endpoint name names id type kind count length len size limit min max field \
    label header prefix pattern regex ttl timeout expiry expires lifetime enabled required policy error message \
    prompt placeholder hint reset input form stdin env var";

pub fn naming(word: &str) -> Option<Naming> {
    // Most words end here, before anything is allocated.
    let has = |part: &str| word.as_bytes().windows(3).any(|three| three.eq_ignore_ascii_case(part.as_bytes()));
    if !["pas", "pwd", "key", "tok", "sec", "cre", "aut", "coo"].into_iter().any(has) {
        return None;
    }
    // In `secrets.choice` and `token.py` it is the last part that is named.
    let own = word.rsplit('.').next().filter(|last| !last.eq_ignore_ascii_case("key")).unwrap_or(word);
    let parts = parts(own);
    let last = parts.last()?;
    if ABOUT.split_whitespace().any(|about| about == last) {
        return None;
    }
    let is_shouted = !own.contains(|c: char| c.is_ascii_lowercase());
    let of_part = |(index, part): (usize, &String)| match part.as_str() {
        _ if CERTAIN.iter().any(|name| part.ends_with(name)) => Some(Naming::Certain),
        _ if LIKELY.iter().any(|name| part.ends_with(name)) => Some(Naming::Likely),
        // The shell's `PWD` is a folder.
        "pwd" if index > 0 || !is_shouted => Some(Naming::Certain),
        "pass" if index > 0 && part == last => Some(Naming::Likely),
        "key" if index > 0 && KINDS_OF_KEY.contains(&parts[index - 1].as_str()) => Some(Naming::Certain),
        "key" if index > 0 && is_shouted && part == last => Some(Naming::Likely),
        "key" if index > 0 => Some(Naming::Possible),
        _ => None,
    };
    parts.iter().enumerate().filter_map(of_part).max()
}

/// `dbPassword`, `DB_PASSWORD` and `--db-password` all give `db` and `password`.
fn parts(word: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut previous = ' ';
    for c in word.chars() {
        if !c.is_ascii_alphabetic() || c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            parts.push(String::new());
        }
        parts
            .last_mut()
            .into_iter()
            .for_each(|part| part.extend(c.is_ascii_alphabetic().then_some(c.to_ascii_lowercase())));
        previous = c;
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// Whether a file's name says that it holds secrets: `.env.local` or `server.key`, and not `.env.example`.
pub fn is_secret_file(path: &str) -> bool {
    let name = paths::name(path).to_lowercase();
    let parts = || name.split(['.', '-', '_']);
    if parts().any(|part| matches!(part, "example" | "sample" | "template" | "dist" | "defaults" | "pub" | "tpl")) {
        return false;
    }
    let extension = paths::extension(&name);
    let is_data = matches!(extension, "" | "json" | "yml" | "yaml" | "toml" | "ini" | "txt" | "xml" | "properties");
    name.starts_with(".env.")
        || matches!(extension, "env" | "envrc" | "netrc" | "pgpass" | "pypirc" | "htpasswd" | "git-credentials")
        || matches!(extension, "pem" | "key" | "p8" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "kdbx" | "tfstate")
        || matches!(name.as_str(), "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519" | ".dev.vars" | "kubeconfig")
        || is_data && parts().any(|part| matches!(part, "secret" | "secrets" | "credentials" | "serviceaccount"))
        || is_data && ["service-account", "service_account"].iter().any(|words| name.contains(words))
}
