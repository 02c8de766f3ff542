//! Finding and reading scenarios.

use super::Scenario;
use anyhow::{Context, Result, bail, ensure};
use smtw_base::files;
use std::fs;
use std::path::{Path, PathBuf};

pub const STARTER: &str = include_str!("starter.toml");

const BUILT_IN: [(&str, &str); 5] = [
    ("sc1-init", include_str!("builtin/sc1-init.toml")),
    ("sc2-reapply", include_str!("builtin/sc2-reapply.toml")),
    ("sc3-phase", include_str!("builtin/sc3-phase.toml")),
    ("sc4-hooks", include_str!("builtin/sc4-hooks.toml")),
    ("sc5-triggers", include_str!("builtin/sc5-triggers.toml")),
];

/// Each name is a file, a folder of files, or a built-in scenario. No names means all the built-in ones.
pub fn load_all(names: &[PathBuf]) -> Result<Vec<Scenario>> {
    if names.is_empty() {
        return BUILT_IN.iter().map(|(id, text)| Scenario::parse(id, None, text)).collect();
    }
    let mut scenarios = Vec::new();
    for name in names {
        if name.is_dir() {
            for file in files_in(name)? {
                scenarios.push(read(&file)?);
            }
        } else if name.exists() {
            scenarios.push(read(name)?);
        } else {
            scenarios.push(built_in(name)?);
        }
    }
    Ok(scenarios)
}

fn built_in(name: &Path) -> Result<Scenario> {
    let wanted = name.to_string_lossy().to_lowercase();
    match BUILT_IN.iter().find(|(id, _)| *id == wanted || id.split('-').next() == Some(&wanted)) {
        Some((id, text)) => Scenario::parse(id, None, text),
        None => {
            let ids = BUILT_IN.map(|(id, _)| id).join(", ");
            bail!("{} is no file, no folder and none of the built-in scenarios ({ids})", name.display())
        }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut found = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    found.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
    found.sort();
    ensure!(!found.is_empty(), "there is no .toml file in {}", folder.display());
    Ok(found)
}

fn read(file: &Path) -> Result<Scenario> {
    let load = || {
        let here = dunce::canonicalize(file)?.parent().map(Path::to_owned);
        Scenario::parse(&file.file_stem().unwrap_or_default().to_string_lossy(), here, &files::read_text(file)?)
    };
    load().with_context(|| file.display().to_string())
}

impl Scenario {
    pub fn parse(id: &str, here: Option<PathBuf>, text: &str) -> Result<Self> {
        // Scripts are written inside the file, and `sh` chokes on a carriage return.
        let scenario = Self { id: id.to_owned(), here, ..toml::from_str(&text.replace("\r\n", "\n"))? };
        scenario.validate()?;
        Ok(scenario)
    }
}
