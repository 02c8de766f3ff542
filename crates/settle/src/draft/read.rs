//! From a draft's lines to its criteria and tasks. Whatever could be read two ways is a problem, with its line.

use super::fields::{self, Kind};
use super::{Criterion, Draft, IdleKey, Problem, Task, dependencies};
use smtw_base::text::{few, one_line};
use smtw_project::policy::{Profile, Tier};
use smtw_syntax::markdown::{self, Line, Shape};
use std::collections::BTreeMap;
use std::iter::Peekable;
use std::vec::IntoIter;

const CRITERION_KEYS: [&str; 4] = ["tests", "check", "keeps", "human"];
const TASK_KEYS: [&str; 4] = ["files", "verify", "done", "depends"];
const FRONT_KEYS: [&str; 2] = ["tier", "profile"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Objective,
    Items(Kind),
    Boundaries,
    Other,
}

struct Reader {
    lines: Peekable<IntoIter<Line>>,
    draft: Draft,
    problems: Vec<Problem>,
    /// Each with the level of its heading.
    section: (Section, usize),
    item: Option<(Kind, usize)>,
    /// Where each criterion and task starts.
    defined: BTreeMap<String, usize>,
    /// Ids that must turn out to be defined, with what to say if not.
    mentioned: Vec<(String, Problem)>,
    /// The settings and flags given so far, to catch two that disagree.
    given: BTreeMap<String, String>,
    idle: Vec<IdleKey>,
}

pub fn read(text: &str) -> Result<Draft, Vec<Problem>> {
    Ok(read_with_idle_keys(text)?.0)
}

pub fn read_with_idle_keys(text: &str) -> Result<(Draft, Vec<IdleKey>), Vec<Problem>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ").replace('\u{feff}', "");
    if let Some((at, code)) = text.char_indices().find(|&(_, c)| c.is_control() && !c.is_whitespace()) {
        let message = format!("the control character {code:?} is not text; remove it, or save the file as UTF-8");
        return Err(vec![Problem { line: text[..at].matches('\n').count() + 1, message }]);
    }
    let (front, body) = split_front_matter(&text);
    let (lines, unclosed) = markdown::flatten(&body);
    let problems = unclosed.into_iter().map(|it| Problem { line: it.line, message: it.message }).collect();
    let mut reader = Reader {
        lines: lines.into_iter().peekable(),
        draft: Draft::default(),
        problems,
        section: (Section::Objective, 0),
        item: None,
        defined: BTreeMap::new(),
        mentioned: Vec::new(),
        given: BTreeMap::new(),
        idle: Vec::new(),
    };
    for (number, line) in front {
        reader.front_matter(number, line);
    }
    while let Some(line) = reader.lines.next() {
        reader.line(line);
    }
    reader.finish()
}

/// The front matter's numbered lines, and the text with blank lines in its place. It is cut by hand, because the
/// Markdown parser would take any later pair of rules for more of it.
fn split_front_matter(text: &str) -> (Vec<(usize, &str)>, String) {
    let lines: Vec<&str> = text.lines().collect();
    let open = lines.iter().position(|line| !line.trim().is_empty()).filter(|&open| lines[open].trim() == "---");
    let close = open.and_then(|open| (open + 1..lines.len()).find(|&at| matches!(lines[at].trim(), "---" | "...")));
    match open.zip(close) {
        Some((open, close)) if !lines[open..close].iter().any(|line| line.starts_with("##")) => {
            let front = (open + 1..close).map(|at| (at + 1, lines[at])).collect();
            (front, "\n".repeat(close + 1) + &lines[close + 1..].join("\n"))
        }
        _ => (Vec::new(), text.to_owned()),
    }
}

fn section_named(heading: &str) -> Option<Section> {
    let name = heading.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let is = |names: &[&str]| names.contains(&fields::single_spaced(&name).as_str());
    let criteria =
        ["acceptance criteria", "acceptance", "criteria", "인수 기준", "인수 조건", "수용 기준", "완료 조건"];
    Some(match () {
        () if is(&criteria) => Section::Items(Kind::Criterion),
        () if is(&["tasks", "작업", "할 일"]) => Section::Items(Kind::Task),
        () if is(&["objective", "goal", "목표"]) => Section::Objective,
        () if is(&["boundaries", "경계"]) => Section::Boundaries,
        () => return None,
    })
}

fn is_item_key(key: &str) -> bool {
    CRITERION_KEYS.contains(&key) || TASK_KEYS.contains(&key)
}

fn example(kind: Kind) -> &'static str {
    match kind {
        Kind::Criterion => "`### AC-1: what must hold`",
        Kind::Task => "`### T1: what to do`",
    }
}

/// A sentence can start with an id, or wrap just before one, and define nothing.
fn only_mentions_an_id(line: &Line, in_items: bool) -> bool {
    let after_id =
        line.text.trim_start_matches(|c: char| !c.is_ascii_digit()).trim_start_matches(|c: char| c.is_ascii_digit());
    let after_id = after_id.trim_start_matches(['*', '_', '`', ']', ' ']);
    let is_labelled = line.text.starts_with('#') || after_id.starts_with([':', '：', '—', '–', '-']);
    let is_wrapped = matches!(line.shape, Shape::Wrapped { .. });
    !is_labelled && (is_wrapped || line.text.starts_with('(') || !in_items)
}

fn append(prose: &mut String, more: &str) {
    for word in more.split_whitespace() {
        prose.extend([if prose.is_empty() { "" } else { " " }, word]);
    }
}

impl Reader {
    fn problem(&mut self, line: usize, message: String) {
        self.problems.push(Problem { line, message });
    }

    fn front_matter(&mut self, number: usize, line: &str) {
        let Some((key, value)) = line.split_once([':', '：', '=']) else { return };
        let unquoted = |text: &str| text.trim().trim_matches(['"', '\'', '`', '*', '“', '”']).trim().to_owned();
        let (key, value) = (unquoted(key).to_lowercase(), unquoted(value.split(" #").next().unwrap_or_default()));
        let word = value.to_lowercase().replace(['-', '_', ' '], "");
        if FRONT_KEYS.contains(&key.as_str()) {
            self.give(number, key.clone(), word.clone());
        }
        let has_effect = FRONT_KEYS.contains(&key.as_str()) || ["id", "title", "boundaryenforcement"].contains(&&*key);
        if !has_effect && !line.starts_with([' ', '-', '#']) {
            self.idle_key(number, line);
        }
        match (key.as_str(), word.as_str()) {
            (_, "") => {}
            ("id", _) => self.draft.id = Some(value),
            ("title", _) => self.draft.title = value,
            ("tier", "quickfix") => self.draft.tier = Some(Tier::QuickFix),
            ("tier", "standard") => self.draft.tier = Some(Tier::Standard),
            ("tier", "complex") => self.draft.tier = Some(Tier::Complex),
            ("tier", _) => self.problem(number, format!("the tier `{value}` is not quick-fix, standard or complex")),
            ("profile", "light" | "auto") => self.draft.profile = Some(Profile::Light),
            ("profile", "standard") => self.draft.profile = Some(Profile::Standard),
            ("profile", "strict") => self.draft.profile = Some(Profile::Strict),
            ("profile", _) => self.problem(number, format!("the profile `{value}` is not light, standard or strict")),
            ("boundaryenforcement", "block" | "warn") => self.draft.enforces_scope = word == "block",
            ("boundaryenforcement", _) => self.idle_key(number, line),
            (key, _) => self.misspelt(number, key, &FRONT_KEYS),
        }
    }

    fn idle_key(&mut self, line: usize, text: &str) {
        let key = text.split([':', '：', '=']).next().unwrap_or(text).trim_matches(|c: char| !c.is_alphanumeric());
        self.idle.push(IdleKey { line, key: one_line(key, 40) });
    }

    fn give(&mut self, number: usize, what: String, value: String) {
        if self.given.insert(what.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            self.problem(number, format!("{what} is given twice, with different values"));
        }
    }

    fn misspelt(&mut self, number: usize, key: &str, known: &[&str]) {
        if let Some(meant) = fields::near_miss(key, known) {
            self.problem(number, format!("`{key}:` is not a field; did you mean `{meant}:`?"));
        }
    }

    fn line(&mut self, line: Line) {
        let field = fields::field(&line.text).filter(|_| line.shape != Shape::Code);
        let is_known = |key: &str| is_item_key(key) || FRONT_KEYS.contains(&key);
        match (line.shape, field) {
            // A rule right under a field makes a heading of it.
            (Shape::Heading(_), Some((key, value))) if is_known(&key) && !self.defined.is_empty() => {
                self.field(&line, &key, value)
            }
            (Shape::Heading(level), _) => self.heading(&line, level),
            (_, Some((key, value))) => self.field(&line, &key, value),
            _ => self.prose(&line),
        }
    }

    fn heading(&mut self, line: &Line, level: usize) {
        let may_be_title = self.draft.title.is_empty() && self.defined.is_empty() && self.section.1 == 0;
        match fields::item_id(&line.text) {
            Some(Ok((Kind::Task, ..)) | Err(_)) if may_be_title && level == 1 => {}
            Some(Ok((kind, id, text))) => return self.open(line, level, kind, id, text),
            Some(Err(kind)) => {
                self.item = None;
                return self.problem(line.number, format!("an id ends in one whole number, as in {}", example(kind)));
            }
            None => {}
        }
        let named = section_named(&line.text);
        match (self.item, self.section) {
            (Some((_, item_level)), _) if level > item_level && named.is_none() => self.prose(line),
            (_, (Section::Items(kind), section_level)) if level > section_level && named.is_none() => {
                self.item = None;
                let groups = self
                    .lines
                    .peek()
                    .is_some_and(|next| matches!(next.shape, Shape::Heading(deeper) if deeper > level));
                if !groups {
                    self.problem(line.number, format!("this heading has no id; write it as {}", example(kind)));
                }
            }
            _ if named.is_none() && may_be_title => {
                let numbered =
                    line.text.split_once(" — ").filter(|(id, _)| id.starts_with(|c: char| c.is_ascii_digit()));
                self.draft.title = fields::single_spaced(numbered.map_or(&line.text, |(_, title)| title));
            }
            _ => (self.section, self.item) = ((named.unwrap_or(Section::Other), level), None),
        }
    }

    fn open(&mut self, line: &Line, level: usize, kind: Kind, id: String, text: String) {
        if let Some(first) = self.defined.insert(id.clone(), line.number) {
            self.problem(line.number, format!("{id} is already on line {first}; give this one another number"));
        }
        self.item = Some((kind, level));
        match kind {
            Kind::Criterion => self.draft.criteria.push(Criterion { id, text, ..Default::default() }),
            Kind::Task => self.draft.tasks.push(Task { id, text, depends: Some(Vec::new()), ..Default::default() }),
        }
    }

    fn field(&mut self, line: &Line, key: &str, value: &str) {
        let in_items = matches!(self.section.0, Section::Items(_));
        match self.item.map(|(kind, _)| kind) {
            Some(Kind::Criterion) if CRITERION_KEYS.contains(&key) => self.criterion_field(line, key, value),
            Some(Kind::Task) if TASK_KEYS.contains(&key) => self.task_field(line, key, value),
            Some(Kind::Criterion) if key == "verify" => {
                self.problem(line.number, "a criterion's command is `check:`; `verify:` is for tasks".into())
            }
            Some(Kind::Task) if key == "check" => {
                self.problem(line.number, "a task's command is `verify:`; `check:` is for criteria".into())
            }
            _ if FRONT_KEYS.contains(&key) && self.defined.is_empty() => {
                self.front_matter(line.number, &format!("{key}: {value}"))
            }
            None if key == "depends" && self.section.0 != Section::Items(Kind::Task) => {
                self.idle_key(line.number, &line.text);
                self.prose(line);
            }
            None if (in_items || key == "keeps") && is_item_key(key) => {
                self.problem(line.number, format!("this `{key}:` is under no criterion or task"));
            }
            Some(kind) => {
                self.misspelt(line.number, key, if kind == Kind::Task { &TASK_KEYS } else { &CRITERION_KEYS });
                // Under a criterion, `Given:` and the like are part of what it says.
                let is_prose = line.text.trim_start_matches(['*', '_']).starts_with(|c: char| !c.is_ascii_lowercase());
                let is_step = ["given", "when", "then", "and", "but"].contains(&key);
                let is_address = value.starts_with("//");
                if !is_address && (kind == Kind::Task || is_item_key(key) || !is_prose && !is_step) {
                    self.idle_key(line.number, &line.text);
                }
                self.prose(line);
            }
            None => self.prose(line),
        }
    }

    /// A field's values: the rest of its line with any wrapped lines, and the bullets or fenced block under it.
    fn values(&mut self, line: &Line, key: &str, first: &str) -> Vec<String> {
        let is_field = |text: &str| fields::field(text).is_some_and(|(key, _)| key.is_ascii());
        let depth = if let Shape::Item(depth) = line.shape { depth } else { 0 };
        let mut values = vec![first.to_owned()];
        while let (Some(next), Some(last)) = (self.lines.peek(), values.last_mut()) {
            let is_ours = fields::field(&next.text).is_some_and(|(key, _)| is_item_key(&key));
            let continues = |indented: bool| {
                let is_more = !is_field(&next.text) && (indented || !fields::starts_a_sentence(&next.text));
                let is_id = fields::item_id(&next.text).is_some() && next.text.contains(':');
                !is_ours && !is_id && (is_more || !last.is_empty() && fields::is_unfinished(key, last))
            };
            match next.shape {
                Shape::Wrapped { indented } if continues(indented) => {
                    *last = format!("{} {}", last.trim_end_matches('\\').trim_end(), next.text).trim().to_owned();
                }
                Shape::Item(deeper) if first.is_empty() && deeper > depth && !is_ours => values.push(next.text.clone()),
                Shape::Code if last.is_empty() && (key == "check" || key == "verify") => {
                    // Every line has to succeed, not only the last.
                    let script = if next.text.contains('\n') { "set -e\n" } else { "" };
                    *last = format!("```` {script}{} ````", next.text);
                }
                Shape::Code if last.is_empty() => *last = next.text.replace('\n', ","),
                _ => break,
            }
            self.lines.next();
        }
        values.retain(|value| !value.is_empty());
        values
    }

    fn criterion_field(&mut self, line: &Line, key: &str, value: &str) {
        let values = if key == "tests" || key == "check" { self.values(line, key, value) } else { Vec::new() };
        let Some(criterion) = self.draft.criteria.last_mut() else { return };
        match (key, fields::flag(value)) {
            ("tests" | "check", _) if values.is_empty() => {
                return self.problem(line.number, format!("`{key}:` is empty; fill it in or remove it"));
            }
            ("tests", _) => return criterion.tests.extend(values.iter().flat_map(|value| fields::list(value))),
            ("check", _) => return criterion.checks.extend(values.iter().flat_map(|value| fields::commands(value))),
            ("keeps", Some(flag)) => criterion.keeps = flag,
            (_, Some(flag)) => criterion.human = flag,
            (_, None) => {
                return self
                    .problem(line.number, format!("`{key}:` takes true or false, not `{}`", one_line(value, 40)));
            }
        }
        let what = format!("`{key}:` of {}", criterion.id);
        self.give(line.number, what, format!("{:?}", fields::flag(value)));
    }

    fn task_field(&mut self, line: &Line, key: &str, value: &str) {
        let values = self.values(line, key, value);
        let Some(task) = self.draft.tasks.last_mut() else { return };
        let items = values.iter().flat_map(|value| fields::list(value));
        match key {
            "files" => task.files.extend(items.map(|path| path.replace('\\', "/").trim_start_matches("./").to_owned())),
            "verify" => task.verify.extend(values.clone()),
            "depends" => {
                for item in items.filter(|item| !["none", "-", "n/a", "없음"].contains(&&*item.to_lowercase())) {
                    let words = item.split(' ').chain([&*item]).filter_map(|word| fields::item_id(word)?.ok());
                    let ids: Vec<String> =
                        words.filter(|(kind, ..)| *kind == Kind::Task).map(|(_, id, _)| id).collect();
                    if ids.is_empty() {
                        let message = format!("`depends:` takes tasks such as T1, not `{}`", one_line(&item, 40));
                        self.problems.push(Problem { line: line.number, message });
                    }
                    for id in ids {
                        let message = format!("{} depends on {id}, which is not in the draft", task.id);
                        let depends = task.depends.get_or_insert_default();
                        if !depends.contains(&id) {
                            self.mentioned.push((id.clone(), Problem { line: line.number, message }));
                            depends.push(id);
                        }
                    }
                }
            }
            _ => {
                for item in items {
                    let words = item.split(' ').chain([&*item]).filter_map(|word| fields::item_id(word)?.ok());
                    for (_, id, _) in words.filter(|(kind, ..)| *kind == Kind::Criterion) {
                        let message = format!("{} serves {id}, which is not in the draft", task.id);
                        if !task.done.contains(&id) {
                            self.mentioned.push((id.clone(), Problem { line: line.number, message }));
                            task.done.push(id);
                        }
                    }
                }
            }
        }
    }

    fn prose(&mut self, line: &Line) {
        let in_items = self.item.is_some() || matches!(self.section.0, Section::Items(_));
        if let Some(Ok((kind, id, _))) = fields::item_id(&line.text).filter(|_| line.shape != Shape::Code)
            && (in_items || kind == Kind::Criterion)
            && !only_mentions_an_id(line, in_items)
        {
            let message = format!("{id} is not a heading, so it would be left out; write it as {}", example(kind));
            let problem = Problem { line: line.number, message };
            if line.text.starts_with('#') { self.problems.push(problem) } else { self.mentioned.push((id, problem)) }
        }
        let assigned = line.text.split_once('=').filter(|_| line.shape != Shape::Code);
        let key = assigned.map(|(key, _)| key.trim().to_lowercase()).unwrap_or_default();
        match (self.item, self.section.0) {
            (Some(_), _) if is_item_key(&key) => {
                self.problem(line.number, format!("write `{key}:` with a colon"));
            }
            (Some((Kind::Criterion, _)), _) => {
                self.draft.criteria.last_mut().into_iter().for_each(|it| append(&mut it.detail, &line.text))
            }
            (None, Section::Objective) => append(&mut self.draft.objective, &line.text),
            (None, Section::Boundaries) => match self.draft.boundaries.last_mut() {
                Some(last) if matches!(line.shape, Shape::Wrapped { .. }) => append(last, &line.text),
                _ => self.draft.boundaries.push(fields::single_spaced(&line.text)),
            },
            (None, Section::Items(kind))
                if matches!(line.shape, Shape::Item(1)) && fields::item_id(&line.text).is_none() =>
            {
                self.problem(line.number, format!("this bullet would be left out; write it as {}", example(kind)));
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Result<(Draft, Vec<IdleKey>), Vec<Problem>> {
        let undefined = self.mentioned.into_iter().filter(|(id, _)| !self.defined.contains_key(id));
        self.problems.extend(undefined.map(|(_, problem)| problem));
        for criterion in self.draft.criteria.iter().filter(|criterion| criterion.statement().is_empty()) {
            let message = format!("{} does not say what must hold", criterion.id);
            self.problems.push(Problem { line: self.defined[&criterion.id], message });
        }
        if let stuck @ [first, ..] = &dependencies::stuck(&self.draft.tasks)[..] {
            let message = format!("`depends:` goes round in a circle, so {} could never start", few(stuck, 8));
            self.problems.push(Problem { line: self.defined[*first], message });
        }
        if self.draft.criteria.is_empty() && self.problems.is_empty() {
            let message = format!("there is no acceptance criterion; add one as {}", example(Kind::Criterion));
            self.problems.push(Problem { line: 1, message });
        }
        self.problems.sort_by_key(|problem| problem.line);
        if self.problems.is_empty() { Ok((self.draft, self.idle)) } else { Err(self.problems) }
    }
}
