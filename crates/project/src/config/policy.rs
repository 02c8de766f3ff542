//! The config's `[policy]` table. A slip here would switch a gate off unseen, so nothing unknown is accepted.

use super::{Gate, Level, Tier};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use smtw_base::glob::PathPattern;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// Risk paths besides the built-in ones.
    pub risk_paths: Vec<PathPattern>,
    /// Paths that the built-in list must leave alone.
    pub safe_paths: Vec<PathPattern>,
    pub tiers: BTreeMap<Tier, Vec<PathPattern>>,
    #[serde(deserialize_with = "meaningful_levels")]
    gates: BTreeMap<Gate, Row>,
}

/// Written as one level for every tier, or as a table of tiers.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Row(BTreeMap<Tier, Level>);

impl PolicySettings {
    /// The level that the config puts in this cell.
    pub fn overridden(&self, gate: Gate, tier: Tier) -> Option<Level> {
        self.gates.get(&gate)?.0.get(&tier).copied()
    }
}

fn meaningful_levels<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<Gate, Row>, D::Error> {
    let gates = BTreeMap::<Gate, Row>::deserialize(deserializer)?;
    for (gate, row) in &gates {
        if let Some(level) = row.0.values().find(|level| !gate.levels().contains(level)) {
            let levels: Vec<_> = gate.levels().iter().map(|level| level.name()).collect();
            let (gate, level, levels) = (gate.name(), level.name(), levels.join(", "));
            return Err(de::Error::custom(format!("the gate `{gate}` cannot be `{level}`, only one of: {levels}")));
        }
    }
    Ok(gates)
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Row;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a level such as \"off\", or a table such as { quick-fix = \"off\" }")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Row, E> {
                Level::deserialize(text.into_deserializer()).map(|level| Row(Tier::ALL.map(|t| (t, level)).into()))
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Row, M::Error> {
                BTreeMap::deserialize(de::value::MapAccessDeserializer::new(map)).map(Row)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
