//! Finding phases and their files.

use super::draft::{self, Draft, IdleKey, Problem};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use smtw_base::files::{self, names_in};
use smtw_base::text::{few, one_line, quote};
use smtw_base::{git, paths};
use smtw_project::Project;

use std::path::PathBuf;

/// New phases go to the first of these that exists, else to the last.
pub const HOMES: [&str; 2] = [".cadence/phases", ".phases"];

/// What a draft says, or what is wrong with it.
type Read<T> = Result<T, Vec<Problem>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phase {
    /// `01-discounts`, or `01-discounts/01-02` for a later draft in a Cadence folder.
    pub name: String,
    /// From the root.
    pub folder: String,
    root: PathBuf,
    draft_name: String,
    /// What sets a later draft's records apart from the first's, and both from Cadence's own.
    suffix: String,
}

impl Phase {
    pub fn all(project: &Project) -> Vec<Self> {
        let in_home = |home: &str| {
            let mut names = names_in(&project.root.join(home));
            names.sort();
            names.iter().flat_map(|name| Self::in_folder(project, &format!("{home}/{name}"))).collect::<Vec<_>>()
        };
        HOMES.into_iter().flat_map(in_home).collect()
    }

    pub fn in_folder(project: &Project, folder: &str) -> Vec<Self> {
        let is_draft = |name: &String| name.eq_ignore_ascii_case("DRAFT.md") || name.ends_with("-DRAFT.md");
        let mut drafts: Vec<String> = names_in(&project.root.join(folder)).into_iter().filter(is_draft).collect();
        drafts.sort();
        // Deleting an approved draft does not close its phase.
        if drafts.is_empty() && project.root.join(folder).join("PROGRESS.json").exists() {
            drafts.push("DRAFT.md".into());
        }
        let name = paths::name(folder);
        let phase = |(index, draft_name): (usize, String)| {
            let id = draft_name.split("-DRAFT").next().filter(|_| index > 0);
            Self {
                name: id.map_or(name.to_owned(), |id| format!("{name}/{id}")),
                suffix: id.map(|id| format!("-{id}")).unwrap_or_default(),
                folder: folder.to_owned(),
                root: project.root.clone(),
                draft_name,
            }
        };
        drafts.into_iter().enumerate().map(phase).collect()
    }

    pub fn unsettled(project: &Project) -> Vec<Self> {
        Self::all(project).into_iter().filter(|phase| !phase.is_settled()).collect()
    }

    pub fn named(project: &Project, named: &str) -> Vec<Self> {
        Self::all(project).into_iter().filter(|phase| phase.answers_to(named)).collect()
    }

    /// The phase with this number, slug, name or path; without one, the only unsettled phase.
    pub fn find(project: &Project, named: Option<&str>) -> Result<Self> {
        let mut found = match named {
            Some(named) => Self::named(project, named),
            None => Self::unsettled(project),
        };
        if found.len() > 1 && found.iter().any(|phase| !phase.is_settled()) {
            found.retain(|phase| !phase.is_settled());
        }
        match (&found[..], named) {
            ([only], _) => Ok(only.clone()),
            ([], Some(named)) => {
                bail!("there is no phase `{}`. `smtw draft list` names them all.", one_line(named, 80))
            }
            ([], None) => bail!("no phase is open. Start one with `smtw draft new TITLE`."),
            ([first, ..], _) => {
                let names = few(found.iter().map(|phase| &phase.name), 8);
                bail!("which phase: {names}? Name one, as in `--phase {}`.", quote(&first.name))
            }
        }
    }

    /// As `find`, for commands that would change it.
    pub fn find_open(project: &Project, named: Option<&str>) -> Result<Self> {
        let phase = Self::find(project, named)?;
        if phase.is_settled() {
            let again = format!("smtw settle --again {}", quote(&phase.name));
            bail!(
                "{} has settled. `{again}` proves it on today's code; `smtw draft new TITLE` starts another.",
                phase.name
            );
        }
        Ok(phase)
    }

    fn answers_to(&self, named: &str) -> bool {
        let named = named.trim().trim_end_matches('/').to_lowercase();
        let folder_name = self.name.split('/').next().unwrap_or_default().to_lowercase();
        let names = [Some(&*folder_name), folder_name.split_once('-').map(|(_, slug)| slug), self.cadence_id()];
        let by_path = [self.folder.clone(), self.draft_file()].iter().any(|path| named.ends_with(&path.to_lowercase()));
        let by_number = !self.number().is_empty()
            && named.trim_start_matches('0') == self.number().to_lowercase().trim_start_matches('0');
        by_path || by_number || named == self.name.to_lowercase() || names.contains(&Some(&named))
    }

    /// What its name starts with: `01`, or `01.1` or `01a` for a phase that was put in after that one.
    pub fn number(&self) -> &str {
        let end = self.name.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(self.name.len());
        let word = self.name[..end].trim_end_matches(|c: char| !c.is_ascii_digit());
        let has_letter = end == word.len() + 1 && !self.name[..end].ends_with('.');
        match self.name.starts_with(|c: char| c.is_ascii_digit()) {
            true => &self.name[..word.len() + usize::from(has_letter)],
            false => "",
        }
    }

    /// What a test may put before `/AC-n` to bind itself, the shortest first.
    pub fn tags<'a>(&'a self, draft_id: Option<&'a str>) -> Vec<&'a str> {
        // A Cadence folder can hold several drafts, each with its own AC-1.
        let number = Some(self.number()).filter(|number| !number.is_empty() && !self.name.contains('/'));
        [draft_id, self.cadence_id(), number, Some(&self.name)].into_iter().flatten().collect()
    }

    /// The other phases that go by this tag, as when two branches each took the next free number.
    pub fn others_tagged(&self, project: &Project, tag: &str) -> Vec<Self> {
        let shares = |other: &Self| other != self && tag != self.name && other.tags(None).contains(&tag);
        Self::all(project).into_iter().filter(shares).collect()
    }

    /// The shortest tag that means this phase alone.
    pub fn own_tag<'a>(&'a self, project: &Project, draft_id: Option<&'a str>) -> &'a str {
        self.tags(draft_id).into_iter().find(|tag| self.others_tagged(project, tag).is_empty()).unwrap_or(&self.name)
    }

    /// The ids of the tests that its summary rests on. `None` if it has no summary of ours.
    pub fn proving_tests(&self) -> Option<Vec<String>> {
        let text = files::read_text(&self.path(&self.summary_file("json"))).ok()?;
        let summary: serde_json::Value = serde_json::from_str(&text).ok()?;
        let tests = summary["criteria"].as_array()?.iter().filter_map(|it| it["tests"].as_array()).flatten();
        Some(tests.filter_map(|test| Some(test["name"].as_str()?.to_owned())).collect())
    }

    /// The files that a fresh clone needs, whether or not they exist yet.
    pub fn records(&self) -> [String; 4] {
        [self.draft_file(), self.progress_file(), self.summary_file("json"), self.summary_file("md")]
    }

    /// Those of them that exist, and that git ignores.
    pub fn ignored_records(&self) -> Vec<String> {
        let is_ignored = |file: &String| git::bytes(&self.root, ["check-ignore", "-q", "--", file]).is_ok();
        self.records().into_iter().filter(|file| self.path(file).exists() && is_ignored(file)).collect()
    }

    pub fn cadence_id(&self) -> Option<&str> {
        self.draft_name.strip_suffix("-DRAFT.md")
    }

    pub fn draft_file(&self) -> String {
        format!("{}/{}", self.folder, self.draft_name)
    }

    pub fn progress_file(&self) -> String {
        format!("{}/PROGRESS{}.json", self.folder, self.suffix)
    }

    /// `extension` is `md` or `json`.
    pub fn summary_file(&self, extension: &str) -> String {
        format!("{}/SUMMARY{}.{extension}", self.folder, self.suffix)
    }

    pub fn cadence_summary_file(&self) -> Option<String> {
        self.cadence_id().map(|id| format!("{}/{id}-SUMMARY.json", self.folder))
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub fn is_settled(&self) -> bool {
        #[derive(Deserialize)]
        struct Ours {
            #[serde(rename = "fingerprint")]
            _fingerprint: String,
        }
        let ours = files::read_text(&self.path(&self.summary_file("json")));
        ours.is_ok_and(|text| serde_json::from_str::<Ours>(&text).is_ok()) || self.was_settled_by_cadence()
    }

    /// Cadence writes a summary when it refuses, too.
    pub fn was_settled_by_cadence(&self) -> bool {
        let summary = self.cadence_summary_file().and_then(|file| files::read_text(&self.path(&file)).ok());
        summary.and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok()).is_some_and(|summary| {
            !summary["gates"].as_array().is_some_and(|gates| gates.iter().any(|gate| gate["status"] == "refused"))
        })
    }

    pub fn read_draft(&self) -> Result<Read<Draft>> {
        Ok(self.read_draft_with_idle_keys()?.map(|(draft, _)| draft))
    }

    pub fn read_draft_with_idle_keys(&self) -> Result<Read<(Draft, Vec<IdleKey>)>> {
        let file = self.draft_file();
        let problem = |line, message: &str| Ok(Err(vec![Problem { line, message: message.into() }]));
        let text = match files::read_text(&self.path(&file)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return problem(1, "it is gone; restore it, or run `smtw draft discard`");
            }
            read => read.with_context(|| format!("could not read {file}"))?,
        };
        // A test's name or a command that was decoded wrongly would bind or run something else.
        if let Some(index) = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)) {
            return problem(index + 1, "this is not UTF-8 text; save it as UTF-8");
        }
        Ok(draft::read_with_idle_keys(&text).map(|(mut draft, idle)| {
            if draft.title.is_empty() {
                draft.title = self.name.clone();
            }
            (draft, idle)
        }))
    }

    /// One of our commands, as it must be typed for this phase.
    pub fn command(&self, project: &Project, words: &str) -> String {
        if Self::unsettled(project).len() > 1 {
            format!("smtw {words} --phase {}", quote(&self.name))
        } else {
            format!("smtw {words}")
        }
    }

    pub fn describe(&self, problem: &Problem) -> String {
        format!("{}:{}: {}", self.draft_file(), problem.line, problem.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phase_put_in_later_has_a_number_of_its_own() {
        for (name, number) in
            [("07-tax", "07"), ("07.2-tax", "07.2"), ("07b_tax", "07b"), ("07.tax", "07"), ("tax", "")]
        {
            let [folder, draft_name, suffix] = Default::default();
            let phase = Phase { name: name.into(), folder, root: PathBuf::new(), draft_name, suffix };
            assert_eq!(phase.number(), number);
        }
    }
}
