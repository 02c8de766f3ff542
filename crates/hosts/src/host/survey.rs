//! What a host would do with our hooks in one project.

use super::Host;
use crate::environment::Environment;
use crate::hook_file::Entry;
use serde_json::Value;
use smtw_base::clock::Micros;
use std::path::PathBuf;

#[derive(Debug, Default)]
pub struct Survey {
    pub root: PathBuf,
    pub env: Environment,
    /// In rising order of precedence.
    pub layers: Vec<Layer>,
    /// The settings in force.
    pub merged: Value,
    /// Some file of this host names our hooks or the Python tool's, whether or not they would run.
    pub is_in_use: bool,
    /// Each of our hooks, with the file that registers it.
    pub hooks: Vec<(String, Entry)>,
    /// The host for which they were registered, if this one has none of its own.
    pub borrowed_from: Option<Host>,
    /// What only the person can do before the host runs them.
    pub trust_steps: Vec<String>,
    /// Why they are off or not alone, each with its remedy.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// Some of them load wherever in the project the host is started.
    pub loads_in_subfolders: bool,
    /// When the host last began a session here under the present settings, where its own records tell.
    pub last_session: Option<Micros>,
}

/// One settings file that exists.
#[derive(Debug)]
pub struct Layer {
    /// From the root if it is in the project.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub settings: Value,
    /// An organisation imposes it.
    pub is_policy: bool,
}

impl Survey {
    /// Whether all of our hooks come from the project, and so wait for the folder to be trusted.
    pub fn needs_folder_trust(&self) -> bool {
        !self.hooks.is_empty() && self.hooks.iter().all(|(file, _)| std::path::Path::new(file).is_relative())
    }

    /// Notes that an organisation allows only its own hooks, unless ours are among them.
    pub fn check_policy(&mut self, key: &str) {
        let policies = || self.layers.iter().filter(|layer| layer.is_policy);
        let is_managed = policies().any(|layer| self.hooks.iter().any(|(file, _)| *file == layer.name));
        if let Some(policy) = policies().find(|layer| layer.settings[key] == true).filter(|_| !is_managed) {
            self.problems.push(format!(
                "Your organisation allows only its own hooks (`{key}` in {}). Ask it to register smtw's there.",
                policy.name
            ));
        }
    }
}
