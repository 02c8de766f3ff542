//! Finding phases and their files.

use super::draft::{self, Draft, Problem};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use smtw_base::files::{self, names_in};
use smtw_base::paths;
use smtw_base::text::{few, one_line, quote};
use smtw_project::Project;

use std::path::PathBuf;

/// New phases go to the first of these that exists, else to the last.
pub const HOMES: [&str; 2] = [".cadence/phases", ".phases"];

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

    /// The phase with this number, slug, name or path; without one, the only unsettled phase.
    pub fn find(project: &Project, named: Option<&str>) -> Result<Self> {
        let mut found = match named {
            Some(named) => Self::all(project).into_iter().filter(|phase| phase.answers_to(named)).collect(),
            None => Self::unsettled(project),
        };
        if found.len() > 1 && found.iter().any(|phase| !phase.is_settled()) {
            found.retain(|phase| !phase.is_settled());
        }
        match (&found[..], named) {
            ([only], _) => Ok(only.clone()),
            ([], Some(named)) => {
                bail!("there is no phase `{}`. `smtw status` names the open one.", one_line(named, 80))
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
            bail!("{} has settled. Start another phase with `smtw draft new TITLE`.", phase.name);
        }
        Ok(phase)
    }

    fn answers_to(&self, named: &str) -> bool {
        let named = named.trim().trim_end_matches('/').to_lowercase();
        let folder_name = self.name.split('/').next().unwrap_or_default().to_lowercase();
        let names = [Some(&*folder_name), folder_name.split_once('-').map(|(_, slug)| slug), self.cadence_id()];
        let by_path = [self.folder.clone(), self.draft_file()].iter().any(|path| named.ends_with(&path.to_lowercase()));
        let by_number = named.parse::<u32>().is_ok_and(|number| self.number().parse() == Ok(number));
        by_path || by_number || named == self.name.to_lowercase() || names.contains(&Some(&named))
    }

    /// The digits that its name starts with.
    pub fn number(&self) -> &str {
        &self.name[..self.name.bytes().take_while(u8::is_ascii_digit).count()]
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

    pub fn read_draft(&self) -> Result<Result<Draft, Vec<Problem>>> {
        let file = self.draft_file();
        let text = match files::read_text(&self.path(&file)) {
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                return Ok(Err(vec![Problem { line: 1, message: "this is not UTF-8 text; save it as UTF-8".into() }]));
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Err(vec![Problem {
                    line: 1,
                    message: "it is gone; restore it, or run `smtw draft discard`".into(),
                }]));
            }
            read => read.with_context(|| format!("could not read {file}"))?,
        };
        let named =
            |draft: Draft| if draft.title.is_empty() { Draft { title: self.name.clone(), ..draft } } else { draft };
        Ok(draft::read(&text).map(named))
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
