//! Contracts: the goal, acceptance and evidence behind a high-risk action.

use super::store::{Store, Stored, is_unfilled};
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use smtw_base::clock::{self, DAY, Micros};
use smtw_base::glob::PathPattern;
use smtw_base::language::Language;
use smtw_base::redact::redact;
use smtw_base::{files, paths};
use smtw_project::Project;
use smtw_project::config::Config;
use smtw_project::ledger::{Identity, Ledger, Record};
use smtw_project::policy::{self, Gate, Level, Profile, Touched};
use smtw_syntax::programs::Risk;
use smtw_syntax::shell::listed;
use std::path::Path;

const FOLDER: &str = "contracts";
/// The note of what was denied in this turn for want of a contract.
pub const WANTED: &str = "contract.wanted";
const LONGEST_ACTION: usize = 200;
/// Schemas, and code in the languages whose runners we do not know.
const OTHER_CODE: &str = "sql prisma graphql gql proto rego cedar hcl tf sh bash swift m mm dart ex exs erl hs clj \
    lua zig sol astro r jl ml";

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
    /// Commands, or kinds of risk.
    pub actions: Vec<String>,
    pub paths: Vec<String>,
    /// Stand for commands whose text cannot be kept, since it holds a secret or its input matters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub digests: Vec<String>,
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

/// Whose contracts count for a call.
#[derive(Clone, Debug, Default)]
pub struct Signer {
    /// The caller, then its main agent.
    pub identities: Vec<Identity>,
    /// What has been denied in this turn.
    pub wanted: Coverage,
}

/// How a call stands with the contracts on record.
#[derive(Debug, Default)]
pub struct Check {
    pub covered: Vec<Subject>,
    pub missing: Vec<Subject>,
    /// Why a contract that is there does not count.
    pub rejected: Option<String>,
    /// What will have been denied in this turn, with this call.
    pub wanted: Coverage,
    /// The file as it will be once a contract that did not say what it is for has been put to this use.
    binding: Option<(Identity, Contracts)>,
}

pub fn store(state: &Path, who: Option<&Identity>) -> Store {
    Store::of(state, FOLDER, "contract.json", who)
}

fn digest(risk: &Risk, root: &Path) -> String {
    hex::encode(&Sha256::digest(risk.identity(root))[..16])
}

impl Subject {
    /// `None` unless the policy wants a contract before this file is changed.
    pub fn of_edit(config: &Config, path: &str) -> Option<Self> {
        let area = policy::risk_area(config, path)?;
        let (tier, _) = policy::tier(config, &[Touched { path: path.into(), lines: 0 }]);
        let is_wanted = policy::level(config, Gate::RiskPaths, tier) == Level::Block;
        let is_configured = config.policy.risk_paths.iter().any(|pattern| pattern.matches(path));
        (is_wanted && (is_configured || is_code_or_schema(path)))
            .then(|| Self::Edit { path: path.into(), area: area.into() })
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Command(risk) if risk.kind.is_empty() => "rule",
            Self::Command(risk) => risk.kind,
            Self::Edit { .. } => "risk-path",
        }
    }

    /// The option and value of `smtw contract set` that cover it, if they can be shown.
    pub fn as_option(&self, root: &Path) -> Option<(&'static str, String)> {
        let can_be_shown =
            |line: &String| line.len() <= LONGEST_ACTION && !line.contains('\n') && redact(line) == *line;
        match self {
            Self::Command(risk) => Some(("--action", risk.action(root).filter(can_be_shown)?)),
            Self::Edit { area, .. } => Some(("--path", area.clone())),
        }
    }
}

/// A whole folder is given as `folder/*`.
fn is_code_or_schema(path: &str) -> bool {
    let extension = paths::extension(path).to_ascii_lowercase();
    let is_a_change_set = listed("xml yml yaml", &extension) && path.to_ascii_lowercase().contains("migrat");
    Language::of_source(path).is_some() || listed(OTHER_CODE, &extension) || is_a_change_set || path.ends_with('*')
}

impl Coverage {
    /// What `smtw contract set` was given. A secret in an action is not kept, and its command is still covered.
    pub fn given(actions: &[String], paths: Vec<String>, root: &Path) -> Self {
        let mut coverage = Self { paths, ..Self::default() };
        for action in actions.iter().map(|action| action.trim()) {
            let clean = redact(action);
            if clean != action {
                coverage.digests.extend(Risk::in_action(action, root).iter().map(|risk| digest(risk, root)));
            }
            coverage.actions.push(clean.into_owned());
        }
        coverage
    }

    fn add(&mut self, subject: &Subject, root: &Path) {
        match (subject, subject.as_option(root)) {
            _ if self.includes(subject, root) => {}
            (Subject::Command(_), Some((_, action))) => self.actions.push(action),
            (Subject::Command(risk), None) => self.digests.push(digest(risk, root)),
            (Subject::Edit { area, .. }, _) => self.paths.push(area.clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.paths.is_empty() && self.digests.is_empty()
    }

    fn includes(&self, subject: &Subject, root: &Path) -> bool {
        match subject {
            Subject::Command(risk) => {
                self.digests.contains(&digest(risk, root)) || self.actions.iter().any(|it| risk.is_covered_by(it, root))
            }
            Subject::Edit { path, .. } => {
                self.paths.iter().flat_map(|text| PathPattern::new(text)).any(|pattern| pattern.matches(path))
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

    /// Short of `strict`, a session's one contract for a risk path serves for all the others.
    fn cover(&self, project: &Project, subject: &Subject) -> bool {
        let any_path_will_do = matches!(subject, Subject::Edit { .. }) && project.config.profile != Profile::Strict;
        let fits =
            |covers: &Coverage| any_path_will_do && !covers.paths.is_empty() || covers.includes(subject, &project.root);
        self.earlier.iter().chain([&self.latest]).any(|contract| fits(&contract.covers) && contract.check().is_ok())
    }
}

/// What `smtw contract set` has recorded. A file that anything else wrote has met none of its checks.
fn read(store: &Store) -> Result<Option<Stored<Contracts>>> {
    let stored = store.read::<Contracts>()?;
    ensure!(
        stored.as_ref().is_none_or(|it| !it.is_old_format),
        "{} was written by hand, and does not count",
        store.name
    );
    Ok(stored)
}

/// Whether this identity has a contract for a file that has been changed already, or one that is still open.
pub fn covers_afterwards(project: &Project, who: Option<&Identity>, subject: &Subject) -> bool {
    let covers = |it: Stored<Contracts>| it.value.cover(project, subject) || it.value.latest.covers.is_empty();
    read(&store(&project.state, who)).ok().flatten().is_some_and(covers)
}

pub fn check(project: &Project, signer: Signer, subjects: Vec<Subject>) -> Check {
    let Signer { identities, mut wanted } = signer;
    let mut check = Check { missing: subjects, ..Check::default() };
    if check.missing.is_empty() {
        return check;
    }
    for file in identities.iter().filter_map(|who| read(&store(&project.state, Some(who))).ok()?) {
        check.take_covered(project, &file.value);
    }
    if check.missing.is_empty() {
        return check;
    }
    // A wipe has to be named, or to have been denied: a contract that was waiting may have meant anything.
    let mut purpose = wanted.clone();
    let first_use =
        check.missing.iter().filter(|it| wanted.is_empty() && !matches!(it, Subject::Command(risk) if risk.is_wipe()));
    first_use.for_each(|subject| purpose.add(subject, &project.root));
    match open_contract(project, &identities, purpose) {
        Ok(Some((who, contracts))) => {
            check.take_covered(project, &contracts);
            check.binding = Some((who, contracts));
            wanted = Coverage::default();
        }
        Ok(None) => {}
        Err(why) => check.rejected = Some(format!("{why:#}")),
    }
    check.missing.iter().for_each(|subject| wanted.add(subject, &project.root));
    Check { wanted, ..check }
}

impl Check {
    fn take_covered(&mut self, project: &Project, contracts: &Contracts) {
        self.covered.extend(self.missing.extract_if(.., |subject| contracts.cover(project, subject)));
    }

    /// Records what an open contract has now been used for.
    pub fn bind(&self, state: &Path) -> Result<()> {
        self.binding.as_ref().map_or(Ok(()), |(who, contracts)| store(state, Some(who)).write(contracts))
    }
}

/// Adds a contract to a file. A damaged file gives way, or the session could never be let through again.
pub fn record(store: &Store, contract: Contract) -> Result<()> {
    if read(store).is_err() {
        store.remove()?;
    }
    let add = |contracts: &mut Contracts| {
        contracts.add(contract);
        Ok(())
    };
    store.update(add).map(drop)
}

/// A contract that does not say what it is for, or one that a person left for the next session, put to this purpose.
fn open_contract(
    project: &Project,
    identities: &[Identity],
    purpose: Coverage,
) -> Result<Option<(Identity, Contracts)>> {
    let mut own = Contracts::default();
    for who in identities {
        let Some(Stored { value, .. }) = read(&store(&project.state, Some(who)))? else { continue };
        if value.latest.covers.is_empty() && !purpose.is_empty() {
            return Ok(Some((
                who.clone(),
                Contracts { latest: Contract { covers: purpose, ..value.latest }, ..value },
            )));
        }
        if Some(who) == identities.last() {
            own = value;
        }
    }
    let shared = store(&project.state, None);
    let (Some(who), Some(Stored { value, written, .. })) = (identities.last(), read(&shared)?) else { return Ok(None) };
    let covers = if value.latest.covers.is_empty() { purpose } else { value.latest.covers.clone() };
    if covers.is_empty() || clock::now() - written > DAY || is_taken(&project.state, written) {
        return Ok(None);
    }
    ensure!(super::caller::is_alone(project, who), "{} is shared, and another session is live", shared.name);
    let latest = Contract { shared_at: Some(written), covers, ..value.latest };
    value.earlier.into_iter().chain([latest]).for_each(|contract| own.add(contract));
    Ok(Some((who.clone(), own)))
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
