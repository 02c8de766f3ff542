//! Finding and reading the one file that holds the config.

use super::Config;
use anyhow::{Result, anyhow};
use smtw_base::files;
use std::io::ErrorKind;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Dedicated,
    Pyproject,
    Legacy,
    /// The user's own, in a project that has none.
    User,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub source: Source,
    pub config: Config,
    /// The keys as they were written, unknown ones included.
    pub raw: serde_json::Value,
}

const FIX: &str = "A complete config is the two lines `schema_version = 1` and `supervision = true`.";

impl Source {
    /// Those in a project, in order of precedence.
    pub const ALL: [Self; 3] = [Self::Dedicated, Self::Pyproject, Self::Legacy];

    pub fn file(self) -> &'static str {
        match self {
            Self::Dedicated => ".smtw.toml",
            Self::Pyproject => "pyproject.toml",
            Self::Legacy => ".fable-lite/config.json",
            Self::User => "~/.config/smtw/config.toml",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dedicated => "dedicated",
            Self::Pyproject => "pyproject",
            Self::Legacy => "legacy",
            Self::User => "user",
        }
    }

    pub fn is_in(self, dir: &Path) -> bool {
        match self {
            Self::Pyproject => files::read_text(&dir.join(self.file())).is_ok_and(|text| declares_our_table(&text)),
            _ => dir.join(self.file()).exists(),
        }
    }

    /// The config in the text of this source's file. `None`: a `pyproject.toml` without our table.
    pub fn parse(self, text: &str) -> Result<Option<Found>> {
        #[derive(serde::Deserialize)]
        struct Pyproject<T> {
            tool: Tool<T>,
        }
        #[derive(serde::Deserialize)]
        struct Tool<T> {
            smtw: T,
        }
        fn read<T: serde::de::DeserializeOwned>(source: Source, text: &str) -> Result<T, (usize, String)> {
            let located = |error: toml::de::Error| {
                let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or("");
                (before.matches('\n').count() + 1, error.message().to_owned())
            };
            match source {
                Source::Dedicated | Source::User => toml::from_str(text).map_err(located),
                Source::Pyproject => toml::from_str(text).map(|file: Pyproject<T>| file.tool.smtw).map_err(located),
                Source::Legacy => serde_json::from_str(text).map_err(|error| (error.line(), error.to_string())),
            }
        }

        if self == Self::Pyproject && !declares_our_table(text) {
            return Ok(None);
        }
        let invalid = |(line, why): (usize, String)| anyhow!("{}:{line}: {why}. {FIX}", self.file());
        let config: Config = read(self, text).map_err(invalid)?;
        if config.schema_version != 1 {
            let line = text.lines().position(|line| line.contains("schema_version")).unwrap_or(0) + 1;
            return Err(invalid((
                line,
                format!("schema_version {} is not one that this smtw reads", config.schema_version),
            )));
        }
        Ok(Some(Found { source: self, config, raw: read(self, text).map_err(invalid)? }))
    }
}

fn declares_our_table(pyproject: &str) -> bool {
    pyproject.contains("smtw")
        && match pyproject.parse::<toml::Table>() {
            Ok(table) => table.get("tool").is_some_and(|tool| tool.get("smtw").is_some()),
            Err(_) => pyproject.contains("tool.smtw"),
        }
}

pub fn is_present(dir: &Path) -> bool {
    Source::ALL.into_iter().any(|source| source.is_in(dir))
}

/// The first of the project's own configs. An invalid one is an error, and never falls through to the next.
pub fn load(root: &Path) -> Result<Option<Found>> {
    for source in Source::ALL {
        match files::read_text(&root.join(source.file())) {
            Ok(text) => {
                if let Some(found) = source.parse(&text)? {
                    return Ok(Some(found));
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) if source == Source::Pyproject => {}
            Err(error) => return Err(anyhow!("{}: {error}. Save it as UTF-8 text that you can read.", source.file())),
        }
    }
    Ok(None)
}
