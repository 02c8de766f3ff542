//! The parts of a scenario that differ between hosts.

use serde::Deserialize;
use smtw_hosts::Host;
use std::collections::BTreeMap;

const DEFAULT: &str = "default";

/// One string for every host, or a table of them by host name with an optional `default`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct ByHost(BTreeMap<String, String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a table of strings by host name")]
enum Written {
    Same(String),
    Each(BTreeMap<String, String>),
}

impl TryFrom<Written> for ByHost {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Same(text) => Ok(text.as_str().into()),
            Written::Each(table) => {
                table.keys().filter(|name| *name != DEFAULT).try_for_each(|name| known_host(name))?;
                Ok(Self(table))
            }
        }
    }
}

impl From<&str> for ByHost {
    fn from(text: &str) -> Self {
        Self([(DEFAULT.to_owned(), text.to_owned())].into())
    }
}

impl ByHost {
    pub fn get(&self, host: Host) -> Option<&str> {
        self.0.get(host.name()).or_else(|| self.0.get(DEFAULT)).map(String::as_str)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }
}

/// Keeps a scenario or a signal to some hosts. On the others it is reported as not applicable.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Only {
    pub hosts: Vec<String>,
    pub because: String,
}

impl Only {
    /// Why this host is left out, if it is.
    pub fn excludes(&self, host: Host) -> Option<&str> {
        (!self.hosts.iter().any(|name| name == host.name())).then_some(&self.because)
    }
}

pub fn known_host(name: &str) -> Result<(), String> {
    let names = Host::ALL.map(Host::name);
    if names.contains(&name) { Ok(()) } else { Err(format!("unknown host `{name}`; use {}", names.join(", "))) }
}
