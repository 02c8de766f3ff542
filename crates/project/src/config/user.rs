//! The user's config, which lies under every project's own.

use super::{Found, Source, load};
use anyhow::{Result, anyhow};
use serde_json::Value;
use smtw_base::files;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Where the user's config is, or would be. `None` without a home folder.
pub fn user_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("smtw/config.toml"))
}

pub fn load_user() -> Result<Option<Found>> {
    let Some(file) = user_file() else { return Ok(None) };
    match files::read_text(&file) {
        Ok(text) => Source::User.parse(&text),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        // A home that belongs to someone else, as in a container, holds no config of this user's.
        Err(_) if !file.exists() => Ok(None),
        Err(error) => Err(anyhow!("{}: {error}. Save it as text that you can read.", file.display())),
    }
}

/// The project's config over the user's, or whichever of them exists. Either being invalid is an error.
pub fn in_force(root: &Path) -> Result<Option<Found>> {
    match (load(root)?, load_user()?) {
        (Some(mut own), Some(user)) => {
            // A project's rules are added to the user's. Any other list replaces it.
            if let (Some(Value::Array(rules)), Some(Value::Array(users))) =
                (own.raw.get_mut("rule"), user.raw.get("rule"))
            {
                rules.extend(users.iter().cloned());
            }
            // Half of one verifier's settings and half of another's would send a key to the wrong address.
            let verifier = own.raw.get("verifier").cloned();
            fill_in(&mut own.raw, user.raw);
            if let Some(verifier) = verifier {
                own.raw["verifier"] = verifier;
            }
            own.config = serde_json::from_value(own.raw.clone())?;
            Ok(Some(own))
        }
        (own, user) => Ok(own.or(user)),
    }
}

/// Adds the keys that `over` leaves out, at every depth.
fn fill_in(over: &mut Value, under: Value) {
    let (Value::Object(over), Value::Object(under)) = (over, under) else { return };
    for (key, value) in under {
        match over.get_mut(&key) {
            Some(present) => fill_in(present, value),
            None => drop(over.insert(key, value)),
        }
    }
}
