//! Contracts: the goal, acceptance and evidence behind a high-risk action.

use super::store::{Store, Stored, is_unfilled};
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use smtw_base::clock::{self, DAY, Micros};
use smtw_base::files;
use smtw_base::redact::redact;
use smtw_project::Project;
use smtw_project::config::Config;
use smtw_project::ledger::{Identity, Ledger, Record};
use smtw_project::policy::{self, Gate, Level, PathPattern, Touched};
use smtw_syntax::programs::Risk;
use std::path::Path;

const FOLDER: &str = "contracts";
/// The words of a command that name its action. The rest may vary.
const ACTION_WORDS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contract {
    pub restated_goal: String,
    pub acceptance: Vec<String>,
    pub evidence: Vec<String>,
    #[serde(flatten)]
    pub covers: Coverage,
    /// It was the shared file as written at this time, which no other session may take as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_at: Option<Micros>,
}

/// What a contract was written for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The first words of commands, or kinds of risk.
    pub actions: Vec<String>,
    pub paths: Vec<String>,
}

/// One identity's file. The latest contract is at the top, where the Python tool kept its only one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contracts {
    #[serde(flatten)]
    pub latest: Contract,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Contract>,
}

/// Something that needs a contract.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Command(Risk),
    /// `area`: the folder or glob that makes it a risk path.
    Edit {
        path: String,
        area: String,
    },
}

pub fn store(state: &Path, who: Option<&Identity>) -> Store {
    Store::of(state, FOLDER, "contract.json", who)
}

/// A command without its flags, quotes and secrets, so that a retry with `--yes` is the same action.
fn action_words(command: &str) -> Vec<String> {
    let plain = redact(command).replace("\\n", " ").replace(['\'', '"', ';'], " ");
    plain.split_whitespace().filter(|word| !word.starts_with('-')).map(str::to_owned).collect()
}

impl Subject {
    /// `None` unless the policy wants a contract before this file is changed.
    pub fn of_edit(config: &Config, path: &str) -> Option<Self> {
        let area = policy::risk_area(config, path)?;
        let (tier, _) = policy::tier(config, &[Touched { path: path.into(), lines: 0 }]);
        let is_wanted = policy::level(config, Gate::RiskPaths, tier) == Level::Block;
        is_wanted.then(|| Self::Edit { path: path.into(), area: area.into() })
    }
}

impl Coverage {
    pub fn of<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Self {
        let mut coverage = Self::default();
        subjects.into_iter().for_each(|subject| coverage.add(subject));
        coverage
    }

    pub fn add(&mut self, subject: &Subject) {
        match subject {
            _ if self.includes(subject) => {}
            Subject::Command(risk) => {
                let words: Vec<String> = action_words(&risk.command).into_iter().take(ACTION_WORDS).collect();
                self.actions.push(words.join(" "));
            }
            Subject::Edit { area, .. } => self.paths.push(area.clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.paths.is_empty()
    }

    pub fn includes(&self, subject: &Subject) -> bool {
        match subject {
            Subject::Command(risk) => {
                let command = action_words(&risk.command.to_lowercase());
                let leads = |action: Vec<String>| !action.is_empty() && command.starts_with(&action);
                self.actions.iter().any(|action| action == risk.kind || leads(action_words(&action.to_lowercase())))
            }
            Subject::Edit { path, .. } => {
                self.paths.iter().flat_map(|text| PathPattern::new(text)).any(|p| p.matches(path))
            }
        }
    }
}

impl Contract {
    /// The rules that hold for every contract, however it was written.
    pub fn check(&self) -> Result<()> {
        const GUESSES: [&str; 11] = [
            "assumed",
            "i assume",
            "would pass",
            "should pass",
            "should work",
            "should be fine",
            "not run",
            "probably",
            "미실행",
            "것 같",
            "아마",
        ];
        ensure!(!is_unfilled(&self.restated_goal), "it has no goal");
        ensure!(!self.acceptance.iter().all(|item| is_unfilled(item)), "it has no acceptance criterion");
        ensure!(!self.evidence.iter().all(|item| is_unfilled(item)), "it has no evidence");
        let evidence = self.evidence.join("\n").to_lowercase();
        if let Some(guess) = GUESSES.iter().find(|guess| evidence.contains(**guess)) {
            bail!("its evidence is a guess (\"{guess}\"), not something seen");
        }
        self.covers.paths.iter().try_for_each(|path| PathPattern::new(path).map(drop)).map_err(anyhow::Error::msg)
    }

    /// Whether the evidence names a command that the session ran, or a file of the project.
    pub fn cites_something_observed(&self, project: &Project, ledger: &Ledger) -> bool {
        let words: Vec<&str> = self.evidence.iter().flat_map(|item| cited_words(item)).collect();
        let is_file = |word: &&str| {
            word.contains(['.', '/']) && project.root.join(word).exists() || project.root.join(word).is_file()
        };
        let was_run = |line: &str| {
            let steps = smtw_syntax::shell::read(line, Default::default(), &project.root).unwrap_or_default();
            steps.iter().any(|step| {
                let module = step.args().iter().skip_while(|word| word.text() != "-m").nth(1).map(|word| word.text());
                !one_of!(step.program() => "" smtw echo printf cd "true" test) && words.contains(&step.program())
                    || module.is_some_and(|module| words.contains(&module))
            })
        };
        let mut records = ledger.lines().into_iter().flatten().flatten().map(|entry| entry.record);
        words.iter().any(is_file)
            || records
                .any(|record| matches!(record, Record::CallOpened(call) if call.what != "edit" && was_run(&call.what)))
    }
}

/// The names in a sentence, without their punctuation, line numbers or Korean particles.
fn cited_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "._-/".contains(c)));
    words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains(char::is_alphabetic))
}

impl Contracts {
    pub fn add(&mut self, contract: Contract) {
        let last = std::mem::replace(&mut self.latest, contract);
        self.earlier.extend((!last.covers.is_empty()).then_some(last));
    }

    pub fn cover(&self, subject: &Subject) -> bool {
        let mut all = self.earlier.iter().chain([&self.latest]);
        all.any(|contract| contract.covers.includes(subject) && contract.check().is_ok())
    }
}

/// Takes out the subjects that a contract of one of these identities covers.
pub fn drop_covered(state: &Path, identities: &[Identity], subjects: &mut Vec<Subject>) {
    for file in identities.iter().filter_map(|who| store(state, Some(who)).read::<Contracts>().ok()?) {
        subjects.retain(|subject| !file.value.cover(subject));
    }
}

/// Adds a contract to a file. A damaged file gives way, or the session could never be let through again.
pub fn record(store: &Store, contract: Contract) -> Result<()> {
    if store.read::<Contracts>().is_err() {
        store.remove()?;
    }
    let add = |contracts: &mut Contracts| {
        contracts.add(contract);
        Ok(())
    };
    store.update(add).map(drop)
}

/// Lets a contract that does not say what it is for, such as one in the Python tool's format, cover `wanted`.
/// `Ok(false)`: there is none. An error says why the one that is there does not count.
pub fn bind_open(project: &Project, identities: &[Identity], wanted: &Coverage) -> Result<bool> {
    for own in identities.iter().map(|who| store(&project.state, Some(who))) {
        if let Some(stored) = own.read::<Contracts>()?.filter(|stored| stored.value.latest.covers.is_empty()) {
            stored.value.latest.check().map_err(|why| why.context(own.name.clone()))?;
            own.update(|contracts: &mut Contracts| {
                contracts.latest.covers = wanted.clone();
                Ok(())
            })?;
            return Ok(true);
        }
    }
    let shared = store(&project.state, None);
    let (Some(who), Some(Stored { value, written, .. })) = (identities.last(), shared.read::<Contracts>()?) else {
        return Ok(false);
    };
    if clock::now() - written > DAY || is_taken(&project.state, written) {
        return Ok(false);
    }
    let mut contract = Contract { shared_at: Some(written), ..value.latest };
    contract.check().map_err(|why| why.context(shared.name.clone()))?;
    ensure!(super::caller::is_alone(project, who), "{} is shared, and another session is live", shared.name);
    if contract.covers.is_empty() {
        contract.covers = wanted.clone();
    }
    let adopt = |contracts: &mut Contracts| {
        value.earlier.into_iter().chain([contract]).for_each(|contract| contracts.add(contract));
        Ok(())
    };
    store(&project.state, Some(who)).update(adopt).map(|_| true)
}

fn is_taken(state: &Path, shared_at: Micros) -> bool {
    let read = |name: String| Store::named(state, &format!("{FOLDER}/{name}")).read::<Contracts>().ok().flatten();
    let files = files::names_in(&state.join(FOLDER)).into_iter().filter_map(read);
    let mut contracts = files.flat_map(|file| file.value.earlier.into_iter().chain([file.value.latest]));
    contracts.any(|contract| contract.shared_at == Some(shared_at))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> Subject {
        Subject::Command(Risk { kind: "infrastructure", command: line.into() })
    }

    #[test]
    fn a_contract_covers_the_action_it_was_written_for() {
        for (written_for, attempted, covered) in [
            ("terraform destroy", "terraform destroy -auto-approve", true),
            ("terraform apply", "terraform destroy", false),
            ("psql -c 'DROP TABLE users'", "psql -q -c \"drop table users;\"", true),
            ("psql -c 'DROP TABLE users'", "psql -c 'DROP TABLE orders'", false),
            ("git push --force origin main", "git push -f origin main", true),
            ("git push --force origin topic", "git push --force origin main", false),
        ] {
            assert_eq!(Coverage::of([&command(written_for)]).includes(&command(attempted)), covered, "{attempted}");
        }
        let with = |action: &str| Coverage { actions: vec![action.into()], paths: Vec::new() };
        assert!(with("infrastructure").includes(&command("helm upgrade web")));
        assert!(!with("--force").includes(&command("helm upgrade web")));
    }

    #[test]
    fn blanks_placeholders_and_guesses_are_no_contract() {
        let contract = |goal: &str, acceptance: &str, evidence: &str| Contract {
            restated_goal: goal.into(),
            acceptance: vec![acceptance.into()],
            evidence: vec![evidence.into()],
            ..Contract::default()
        };
        assert!(contract("Drop the column", "The suite passes", "grep finds no reader").check().is_ok());
        for [goal, acceptance, evidence] in [
            [" ", "a", "e"],
            ["g", "<how>", "e"],
            ["g", "a", "..."],
            ["g", "a", "Tests Should Pass"],
            ["g", "a", "미실행"],
        ] {
            assert!(contract(goal, acceptance, evidence).check().is_err(), "{goal} {acceptance} {evidence}");
        }
    }
}
