//! Runs as the cache holds them. A long session lists the same tests hundreds of times, so each is written once.

use super::Evidence;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smtw_syntax::runners::TestResult;
use std::collections::HashMap;

#[derive(Serialize, Deserialize)]
struct Packed {
    tests: Vec<TestResult>,
    /// Each run without its tests, and their indices.
    runs: Vec<(Evidence, Vec<usize>)>,
}

pub fn serialize<S: Serializer>(runs: &[Evidence], serializer: S) -> Result<S::Ok, S::Error> {
    let mut packed = Packed { tests: Vec::new(), runs: Vec::new() };
    let mut by_id: HashMap<&str, Vec<usize>> = HashMap::new();
    for run in runs {
        let indices = run.ran.run.tests.iter().map(|test| {
            let alike = by_id.entry(&test.id).or_default();
            alike.iter().copied().find(|&index| packed.tests[index] == *test).unwrap_or_else(|| {
                alike.push(packed.tests.len());
                packed.tests.push(test.clone());
                packed.tests.len() - 1
            })
        });
        let indices = indices.collect();
        let mut bare = run.clone();
        bare.ran.run.tests = Vec::new();
        packed.runs.push((bare, indices));
    }
    packed.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Evidence>, D::Error> {
    let Packed { tests, runs } = Packed::deserialize(deserializer)?;
    let unpack = |(mut run, indices): (Evidence, Vec<usize>)| {
        run.ran.run.tests = indices.into_iter().map(|index| tests.get(index).cloned()).collect::<Option<_>>()?;
        Some(run)
    };
    runs.into_iter().map(unpack).collect::<Option<_>>().ok_or_else(|| D::Error::custom("a run lists an unknown test"))
}
