//! Running against the real model: the credential, and the limit on what it may cost.

use anyhow::{Context, Result, bail, ensure};
use smtw_base::files;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use walkdir::WalkDir;

const TOKEN_VARIABLES: [&str; 2] = ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"];
const TOKEN_FILE: &str = ".claude-sim-oauth-token";
/// What the host needs to reach the model from this machine.
const ROUTE: [&str; 7] = [
    "ANTHROPIC_BASE_URL",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
];
const HIDDEN: &str = "[token]";

pub struct Live {
    credential: Credential,
    /// In US dollars, for each session.
    pub session_cap: f64,
    pub model: Option<String>,
}

enum Credential {
    Token {
        variable: &'static str,
        secret: String,
        source: String,
    },
    /// The host keeps its own login under the real home.
    Login {
        home: PathBuf,
    },
}

impl Live {
    pub fn new(use_login: bool, session_cap: f64, model: Option<String>) -> Result<Self> {
        let home = || env::home_dir().context("there is no home folder");
        let credential = match token_in_environment() {
            _ if use_login => Credential::Login { home: home()? },
            Some(token) => token,
            None => token_in_file(&home()?.join(TOKEN_FILE))?,
        };
        Ok(Self { credential, session_cap, model })
    }

    pub fn describe(&self) -> String {
        match &self.credential {
            Credential::Token { source, .. } => format!("the token in {source}"),
            Credential::Login { .. } => "your existing login; the host gets your real home folder".to_owned(),
        }
    }

    pub fn uses_login(&self) -> bool {
        matches!(self.credential, Credential::Login { .. })
    }

    /// The host's own folder, if it is not in the sandbox.
    pub fn login_folder(&self) -> Option<PathBuf> {
        let Credential::Login { home } = &self.credential else { return None };
        Some(env::var_os("CLAUDE_CONFIG_DIR").map_or_else(|| home.join(".claude"), PathBuf::from))
    }

    /// Only the host's process gets this: no set-up line, signal or replay does.
    pub fn authorise(&self, host: &mut Command) {
        let inherited = |name: &'static str| Some((name, env::var_os(name)?));
        host.envs(ROUTE.into_iter().filter_map(inherited));
        match &self.credential {
            Credential::Token { variable, secret, .. } => host.env(variable, secret),
            // The macOS keychain entry is found by the user's name.
            Credential::Login { home } => {
                host.env("HOME", home).envs(["CLAUDE_CONFIG_DIR", "USER"].into_iter().filter_map(inherited))
            }
        };
    }

    pub fn scrub(&self, text: &str) -> String {
        match &self.credential {
            Credential::Token { secret, .. } => text.replace(secret, HIDDEN),
            Credential::Login { .. } => text.to_owned(),
        }
    }

    /// The agent's shell can print its environment into any file, from where it would reach evidence and goldens.
    pub fn scrub_folder(&self, folder: &Path) -> Result<()> {
        let Credential::Token { secret, .. } = &self.credential else { return Ok(()) };
        let finder = memchr::memmem::Finder::new(secret);
        for entry in WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let Ok(bytes) = fs::read(entry.path()) else { continue };
            if finder.find(&bytes).is_some() {
                files::write_project_file(entry.path(), self.scrub(&String::from_utf8_lossy(&bytes)).as_bytes())?;
            }
        }
        Ok(())
    }
}

/// For the few children that get the person's own environment.
pub fn withhold_tokens(command: &mut Command) {
    for name in TOKEN_VARIABLES {
        command.env_remove(name);
    }
}

fn token_in_environment() -> Option<Credential> {
    TOKEN_VARIABLES.into_iter().find_map(|variable| {
        let secret = env::var(variable).ok()?.trim().to_owned();
        (!secret.is_empty()).then(|| Credential::Token { variable, secret, source: format!("${variable}") })
    })
}

fn token_in_file(file: &Path) -> Result<Credential> {
    let source = format!("~/{TOKEN_FILE}");
    if !file.exists() {
        let variables = TOKEN_VARIABLES.join(" or ");
        bail!("--live needs a token: set {variables}, put one in {source}, or pass --use-login");
    }
    #[cfg(unix)]
    {
        let mode = std::os::unix::fs::MetadataExt::mode(&fs::metadata(file)?) & 0o777;
        ensure!(mode & 0o077 == 0, "{source} has mode {mode:o}, so others can reach it. Run: chmod 600 {source}");
    }
    let secret = files::read_text(file).with_context(|| format!("cannot read {source}"))?.trim().to_owned();
    ensure!(
        !secret.is_empty() && !secret.contains(char::is_whitespace),
        "{source} must hold the token and nothing else"
    );
    Ok(Credential::Token { variable: TOKEN_VARIABLES[0], secret, source })
}
