//! Whether the code that a test exercises changed. It follows names from one definition to the next, over an outline
//! read from indentation, since parsing a whole project would cost more than the rest of an audit. Two definitions with
//! one name count as one, so a mistake makes a finding likely rather than sure.

use super::cuts::{code_lines, is_comment};
use super::pairing::Located;
use super::words::identifiers;
use super::{Change, Present, paths, runner};
use foldhash::{HashMap, HashSet};
use smtw_project::policy;
use smtw_syntax::testmodel::{self, language_of};
use std::cell::OnceCell;

const MOST_NAMESAKES: usize = 4;

pub struct Reach<'a> {
    changes: &'a [Change],
    present: &'a Present<'a>,
    /// The changes to anything that code is made of or may read, comments and layout aside.
    edits: OnceCell<Vec<&'a Change>>,
    graph: OnceCell<Graph>,
}

struct Graph {
    /// How many files define each name.
    defined: HashMap<String, usize>,
    /// The definitions that changed, and those that lead to one.
    touched: HashSet<String>,
}

impl<'a> Reach<'a> {
    pub fn new(changes: &'a [Change], present: &'a Present<'a>) -> Self {
        Self { changes, present, edits: OnceCell::new(), graph: OnceCell::new() }
    }

    fn edits(&self) -> &[&'a Change] {
        let is_edit = |change: &&Change| {
            let path = &change.path;
            let [old, new] = [&change.old, &change.new].map(|text| text.as_deref().unwrap_or(""));
            let is_code = !paths::is_test_side(path) && !policy::is_never_owed(path) && !runner::is_configuration(path);
            let only_inline_tests = || path.ends_with(".rs") && code_lines(Some(old)) == code_lines(Some(new));
            is_code && !path.starts_with('.') && !only_inline_tests() && !testmodel::same_code(path, old, new)
        };
        self.edits.get_or_init(|| self.changes.iter().filter(is_edit).collect())
    }

    pub fn changed_under(&self, at: Located) -> bool {
        if self.edits().is_empty() {
            return false;
        }
        let Graph { defined, touched } = self.graph.get_or_init(|| self.graph());
        let test = at.test;
        let claims = test.assertions.iter().flat_map(|found| [&found.claim.subject, &found.claim.expected]);
        let code = [&test.body, &test.setup].into_iter().chain(test.rows.iter().map(|row| &row.code)).chain(claims);
        let text: Vec<String> =
            code.map(|code| code.tokens().collect::<Vec<_>>().join(" ").replace(" (", "(")).collect();
        let used: HashSet<&str> = text.iter().flat_map(|text| references(text)).collect();
        // A test that starts a program or calls a server may reach anything.
        let is_opaque = !used.iter().any(|word| defined.contains_key(*word))
            || text
                .iter()
                .flat_map(|text| identifiers(text))
                .any(words!(subprocess exec execFile execSync execFileSync
                spawn spawnSync Command ProcessBuilder invoke fetch request client page));
        is_opaque && !touched.is_empty() || used.iter().any(|word| touched.contains(*word))
    }

    fn graph(&self) -> Graph {
        let mut pending: Vec<String> = Vec::new();
        for change in self.edits() {
            let name = paths::file_name(&change.path);
            if language_of(name).is_none() {
                // Code names a data file, or the folder that it is in.
                let folder = paths::file_name(paths::parent(&change.path));
                pending.extend(identifiers(name).take(1).chain(identifiers(folder)).map(str::to_owned));
                continue;
            }
            let [old, new] = [&change.old, &change.new].map(|text| outline(text.as_deref()));
            let differs = |name: &&str| {
                let [was, is] =
                    [&old, &new].map(|all| all.get(name).into_iter().flatten().flat_map(|line| line.chars()));
                let matters = |c: &char| !c.is_whitespace() && !matches!(c, '(' | ')' | ',' | ';' | '"' | '\'');
                !was.filter(matters).eq(is.filter(matters))
            };
            // What runs when the file is loaded may bear on all that it defines.
            let everything = differs(&"");
            let names = old.keys().chain(new.keys()).filter(|name| everything || differs(name));
            pending.extend(names.map(|name| (*name).to_owned()));
        }
        let is_read = |path: &&String| language_of(path).is_some() && !paths::is_test_file(path);
        let texts: Vec<String> =
            self.present.files().iter().filter(is_read).filter_map(|path| self.present.text(path)).collect();
        let olds = self
            .edits()
            .iter()
            .filter(|change| language_of(&change.path).is_some())
            .map(|change| change.old.as_deref());
        let mut users: HashMap<&str, HashSet<&str>> = HashMap::default();
        let mut defined: HashMap<String, usize> = HashMap::default();
        for (name, lines) in texts.iter().map(|text| Some(text.as_str())).chain(olds).flat_map(outline) {
            lines.into_iter().flat_map(references).for_each(|word| _ = users.entry(word).or_default().insert(name));
            *defined.entry(name.to_owned()).or_default() += 1;
        }
        let mut touched = HashSet::default();
        while let Some(name) = pending.pop() {
            if !name.is_empty() && !touched.contains(&name) {
                // A name such as `close` or `run` leads everywhere, and so tells nothing of its callers.
                let is_common = defined.get(&name).is_some_and(|&files| files > MOST_NAMESAKES);
                pending.extend(
                    users
                        .get(name.as_str())
                        .filter(|_| !is_common)
                        .into_iter()
                        .flatten()
                        .map(|user| (*user).to_owned()),
                );
                touched.insert(name);
            }
        }
        Graph { defined, touched }
    }
}

/// The lines of code under each definition's name. Those outside any are under the empty name, imports aside.
fn outline(text: Option<&str>) -> HashMap<&str, Vec<&str>> {
    let mut pieces: HashMap<&str, Vec<&str>> = HashMap::default();
    let mut open: Vec<(usize, &str, bool)> = Vec::new();
    let mut previous = "";
    let (mut in_docstring, mut in_text) = (false, false);
    for line in text.unwrap_or("").lines().take(code_lines(text).len()) {
        let code = line.trim();
        let is_docstring =
            in_docstring || code.starts_with("\"\"\"") && (previous.is_empty() || previous.ends_with(':'));
        previous = if code.is_empty() { previous } else { code };
        in_docstring ^= is_docstring && code.matches("\"\"\"").count() % 2 == 1;
        if code.is_empty() || is_comment(code) || is_docstring {
            continue;
        }
        let depth = if in_text { usize::MAX } else { line.len() - line.trim_start().len() };
        let was_in_text = in_text;
        in_text ^= (code.split('"').step_by(2).flat_map(|bare| bare.matches('`')).count()
            + code.matches("\"\"\"").count())
            % 2
            == 1
            || in_text && code.contains('`') && code.matches('`').count() % 2 == 1;
        let closes = code.starts_with([')', ']', '}']);
        open.retain(|(outer, ..)| *outer < depth || closes && *outer == depth);
        if open.last().is_none_or(|(.., holds_members)| *holds_members) && !closes && !was_in_text {
            let holder = open.last().map(|(_, name, _)| *name);
            open.extend(definition(code, holder).map(|(name, holds_members)| (depth, name, holds_members)));
        }
        let name = open.last().map_or("", |(_, name, _)| name);
        pieces.entry(name).or_default().push(code);
    }
    pieces.remove("import");
    pieces
}

/// The name that a line outside any function defines, and whether more definitions stand inside it.
fn definition<'t>(code: &'t str, holder: Option<&'t str>) -> Option<(&'t str, bool)> {
    let first = identifiers(code).next()?;
    if one_of!(first => import from use package mod) || code.contains("require(") {
        return Some(("import", false));
    }
    if code.starts_with(['@', '#', '"', '\'']) || one_of!(first => if for while try with) {
        return None;
    }
    // A Go method's receiver comes before its name.
    let code = code.strip_prefix("func (").and_then(|rest| rest.split_once(')')).map_or(code, |(_, rest)| rest);
    let heading = code.split(['(', '=', '{']).next().unwrap_or(code);
    let is_type = words!(class struct interface trait impl enum record type);
    let mut after_keyword =
        identifiers(heading).skip_while(|word| !is_type(word) && !one_of!(*word => const let var fn));
    let (keyword, declared) = (after_keyword.next(), after_keyword.next());
    let name = declared.or_else(|| identifiers(heading.split(": ").next()?).last())?;
    let is_group = keyword.is_some() && declared.is_none();
    let is_implied = name.starts_with("__") || one_of!(name => constructor new);
    Some((
        holder.filter(|_| is_implied).unwrap_or(name),
        is_group || keyword.is_some_and(words!(class trait impl record)),
    ))
}

/// The words that can only be names of definitions: those that are called, and those built like no local variable's.
fn references(code: &str) -> impl Iterator<Item = &str> {
    code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').filter_map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let is_built = word.len() > 3 && word.contains(|c: char| c == '_' || c.is_uppercase());
        (is_built || piece.ends_with('(') && !word.is_empty() && !one_of!(word => func function if for while))
            .then_some(word)
    })
}
