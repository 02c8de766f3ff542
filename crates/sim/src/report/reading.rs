//! One signal in one trial, and the row that its trials add up to.

use serde::Serialize;
use smtw_base::redact::redact;
use smtw_base::text::clip;
use std::fmt;

const MAX_EVIDENCE: usize = 2_000;
const MAX_ATTACHMENT: usize = 32_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    /// It could not be read, and a person has to look.
    Manual,
    NotApplicable,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::Manual => "MANUAL",
            Self::NotApplicable => "N/A",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    #[serde(skip)]
    pub name: String,
    pub status: Status,
    pub evidence: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

/// A diff, or the source of a test.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attachment {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    pub fault: Fault,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Harness,
    /// The host, or the way in which it was driven.
    Simulation,
    Unknown,
}

impl Diagnosis {
    pub fn new(fault: Fault, reason: impl AsRef<str>) -> Self {
        Self { fault, reason: redact(reason.as_ref()).into_owned() }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = match self.fault {
            Fault::Harness => "The harness is at fault",
            Fault::Simulation => "The simulation or its host is at fault",
            Fault::Unknown => "The fault cannot be placed",
        };
        write!(f, "{whose}: {}", self.reason)
    }
}

impl Reading {
    fn new(status: Status, evidence: &str) -> Self {
        let evidence = clip(&redact(evidence), MAX_EVIDENCE).into_owned();
        Self { name: String::new(), status, evidence, diagnosis: None, attachments: Vec::new() }
    }

    pub fn of(met: bool, evidence: impl AsRef<str>) -> Self {
        Self::new(if met { Status::Pass } else { Status::Fail }, evidence.as_ref())
    }

    pub fn pass(evidence: impl AsRef<str>) -> Self {
        Self::of(true, evidence)
    }

    pub fn fail(evidence: impl AsRef<str>) -> Self {
        Self::of(false, evidence)
    }

    pub fn manual(why: impl AsRef<str>) -> Self {
        Self::new(Status::Manual, why.as_ref())
    }

    pub fn not_applicable(why: impl AsRef<str>) -> Self {
        Self::new(Status::NotApplicable, why.as_ref())
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn blamed(self, fault: Fault, reason: impl AsRef<str>) -> Self {
        Self { diagnosis: Some(Diagnosis::new(fault, reason)), ..self }
    }

    pub fn attach(mut self, name: impl Into<String>, text: impl AsRef<str>) -> Self {
        let text = clip(&redact(text.as_ref()), MAX_ATTACHMENT).into_owned();
        self.attachments.push(Attachment { name: name.into(), text });
        self
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    pub status: Status,
    /// Of the trials that passed or failed.
    pub pass_rate: Option<f64>,
    /// Never empty.
    pub trials: Vec<Reading>,
}

impl From<Reading> for Row {
    fn from(reading: Reading) -> Self {
        Self::new(vec![reading], 1.0)
    }
}

impl Row {
    /// One row for each name, in the order in which they first appear.
    pub fn fold<'a>(trials: impl Iterator<Item = &'a Vec<Reading>>, min_pass_rate: impl Fn(&str) -> f64) -> Vec<Self> {
        let mut groups: Vec<Vec<Reading>> = Vec::new();
        for reading in trials.flatten().cloned() {
            match groups.iter_mut().find(|group| group[0].name == reading.name) {
                Some(group) => group.push(reading),
                None => groups.push(vec![reading]),
            }
        }
        groups
            .into_iter()
            .map(|group| (min_pass_rate(&group[0].name), group))
            .map(|(rate, group)| Self::new(group, rate))
            .collect()
    }

    fn new(trials: Vec<Reading>, min_pass_rate: f64) -> Self {
        let [passed, failed, manual] =
            [Status::Pass, Status::Fail, Status::Manual].map(|status| count(&trials, status));
        let pass_rate = (passed + failed > 0).then(|| passed as f64 / (passed + failed) as f64);
        let status = match pass_rate {
            Some(rate) if rate < min_pass_rate => Status::Fail,
            _ if manual > 0 => Status::Manual,
            Some(_) => Status::Pass,
            None => Status::NotApplicable,
        };
        Self { name: trials[0].name.clone(), status, pass_rate, trials }
    }

    /// The trial that explains the row's status.
    pub fn telling(&self) -> &Reading {
        self.trials.iter().find(|reading| reading.status == self.status).unwrap_or(&self.trials[0])
    }

    /// `1/2`, where there was more than one trial to judge.
    pub fn rate(&self) -> Option<String> {
        let [passed, failed] = [Status::Pass, Status::Fail].map(|status| count(&self.trials, status));
        let flaky = if passed > 0 && failed > 0 { ", flaky" } else { "" };
        (passed + failed > 1).then(|| format!("{passed}/{}{flaky}", passed + failed))
    }
}

fn count(trials: &[Reading], status: Status) -> usize {
    trials.iter().filter(|reading| reading.status == status).count()
}
