//! Works out what a `find` command will match, over the files as they will stand.

use super::dry_run::DryRun;
use super::overlay::{Node, Shape};
use smtw_syntax::shell::{Step, Word, compile_pattern, listed};
use std::cmp::Ordering;
use std::fs::Metadata;
use std::path::PathBuf;

const DEEPEST_EXPRESSION: usize = 32;
/// Tests that take one argument and that we do not evaluate.
const UNSURE: &str = "-atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -perm -user -group -uid -gid -links \
    -inum -samefile -iregex -lname -ilname -fstype -xtype -used";
const VALUED: &str =
    "-name -iname -path -ipath -wholename -regex -type -size -mtime -mmin -maxdepth -mindepth -printf -regextype";
const SETTINGS: &str = "-depth -d -xdev -mount -noleaf -daystart -ignore_readdir_race -nowarn -true -quit";

pub struct Found {
    pub paths: Vec<String>,
    /// Otherwise it may hold more than `find` will match.
    pub exact: bool,
}

enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Name {
        pattern: glob::Pattern,
        whole_path: bool,
        any_case: bool,
    },
    Regex(regex_lite::Regex),
    Type(String),
    Measure(Measure),
    Empty,
    Prune,
    /// `wanted`: this is the action whose paths are being collected.
    Action {
        wanted: bool,
        outcome: Option<bool>,
    },
}

/// A file's size or age, in whole units, set against a number.
struct Measure {
    of_size: bool,
    unit: u64,
    order: Ordering,
    number: u64,
}

struct Parser<'a> {
    args: &'a [Word],
    at: usize,
    /// The action to collect for. `None` stands for what is printed.
    wanted: Option<usize>,
    depths: (usize, usize),
    has_action: bool,
}

/// One file under test.
struct Visit<'a> {
    shown: &'a str,
    shape: Shape,
    is_empty: &'a dyn Fn() -> Option<bool>,
    metadata: &'a dyn Fn() -> Option<Metadata>,
    /// Whether the wanted action is reached: surely, or perhaps.
    reached: Option<bool>,
    pruned: bool,
}

fn leading_options(step: &Step) -> usize {
    step.args().iter().take_while(|arg| listed("-H -L -P -E", arg.text())).count()
}

fn given_points(step: &Step) -> &[Word] {
    let args = &step.args()[leading_options(step)..];
    &args[..args.iter().take_while(|arg| !arg.text().starts_with('-') && !listed("( !", arg.text())).count()]
}

pub fn starting_points(step: &Step) -> Vec<Word> {
    if given_points(step).is_empty() { vec![".".into()] } else { given_points(step).to_vec() }
}

/// The expression, with the depths at which it applies.
fn parse(step: &Step, wanted: Option<usize>) -> Option<(Expression, (usize, usize))> {
    let (args, at) = (step.args(), leading_options(step) + given_points(step).len());
    let mut parser = Parser { args, at, wanted, depths: (0, usize::MAX), has_action: false };
    let mut expression = parser.any(0).filter(|_| parser.at >= args.len())?;
    if !parser.has_action {
        expression = Expression::All(vec![expression, Expression::Action { wanted: true, outcome: Some(true) }]);
    }
    Some((expression, parser.depths))
}

pub fn is_understood(step: &Step) -> bool {
    parse(step, Some(usize::MAX)).is_some()
}

/// The paths that reach the action at this place in the arguments, or with `None` the paths that are printed.
pub fn search(dry_run: &DryRun, step: &Step, wanted: Option<usize>) -> Option<Found> {
    let (args, (expression, depths)) = (step.args(), parse(step, wanted)?);
    let has = |names| args.iter().any(|arg| listed(names, arg.text()));
    let (follows_links, can_prune, files) = (has("-L -follow"), !has("-delete -depth -d"), &dry_run.files);
    let mut found = Found { paths: Vec::new(), exact: !has("-quit") };
    for point in starting_points(step) {
        let path = dry_run.path(step, &point, has("-H -L"))?;
        let Some(shape) = files.at(&path).iter().map(Node::shape).find(|shape| *shape != Shape::Absent) else {
            continue;
        };
        let mut todo: Vec<(String, PathBuf, Shape, usize)> = vec![(point.text().into(), path, shape, 0)];
        while let Some((shown, mut path, mut shape, depth)) = todo.pop() {
            if follows_links && shape == Shape::Link && depth < DEEPEST_EXPRESSION {
                path = files.resolve(&path, true);
                shape = files.shape(&path).unwrap_or(Shape::File);
            }
            let metadata = || match &files.at(&path)[..] {
                [Node::Disk { path, spare: false }] => path.symlink_metadata().ok(),
                _ => None,
            };
            let is_empty = || match shape {
                Shape::Folder => Some(files.list(&path).is_empty()),
                _ => metadata().map(|file| file.len() == 0),
            };
            let mut visit =
                Visit { shown: &shown, shape, is_empty: &is_empty, metadata: &metadata, reached: None, pruned: false };
            if depth >= depths.0 {
                expression.test(&mut visit, true);
            }
            if shape == Shape::Folder && depth < depths.1 && !(visit.pruned && can_prune) {
                // With more rights than ours, it finds what we cannot see.
                if step.wrappers.iter().any(|name| listed("sudo doas", name)) && path.is_dir() {
                    path.read_dir().ok()?;
                }
                for (child, shape) in dry_run.entries(&path)?.into_iter().rev() {
                    let name = child.file_name().unwrap_or_default().to_string_lossy();
                    todo.push((
                        format!("{}/{name}", shown.strip_suffix('/').unwrap_or(&shown)),
                        child,
                        shape,
                        depth + 1,
                    ));
                }
            }
            if let Some(surely) = visit.reached {
                found.exact &= surely;
                found.paths.push(shown);
            }
        }
    }
    Some(found)
}

impl Measure {
    fn parse(test: &str, value: &str) -> Option<Self> {
        let signs = [('+', Ordering::Greater), ('-', Ordering::Less)];
        let signed = signs.into_iter().find_map(|(sign, order)| Some((order, value.strip_prefix(sign)?)));
        let (order, value) = signed.unwrap_or((Ordering::Equal, value));
        let digits = value.trim_end_matches(char::is_alphabetic);
        let unit = match (test, &value[digits.len()..]) {
            ("-size", "c") => 1,
            ("-size", "") => 512,
            ("-size", "k") => 1 << 10,
            ("-size", "M") => 1 << 20,
            ("-mtime", "") => 86_400,
            ("-mmin", "") => 60,
            _ => return None,
        };
        Some(Self { of_size: test == "-size", unit, order, number: digits.parse().ok()? })
    }

    fn holds(&self, file: &Metadata) -> Option<bool> {
        if self.of_size {
            return Some(file.len().div_ceil(self.unit).cmp(&self.number) == self.order);
        }
        // Versions of `find` round an age differently, and the file grows older meanwhile.
        let age = file.modified().ok()?.elapsed().ok()?.as_secs() / self.unit;
        let [down, up] = [age, age + 1].map(|age| age.cmp(&self.number) == self.order);
        (down == up).then_some(down)
    }
}

impl Expression {
    /// `sure`: this part is certain to be evaluated.
    fn test(&self, visit: &mut Visit, sure: bool) -> Option<bool> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let (decisive, mut certain) = (matches!(self, Self::Any(_)), true);
                for part in parts {
                    match part.test(visit, sure && certain) {
                        Some(outcome) if outcome == decisive => return Some(decisive),
                        outcome => certain &= outcome.is_some(),
                    }
                }
                certain.then_some(!decisive)
            }
            Self::Not(inner) => inner.test(visit, sure).map(|outcome| !outcome),
            Self::Name { pattern, whole_path, any_case } => {
                let name = visit.shown.trim_end_matches('/').rsplit('/').next().unwrap_or("");
                let options = glob::MatchOptions { case_sensitive: !any_case, ..glob::MatchOptions::new() };
                Some(pattern.matches_with(if *whole_path { visit.shown } else { name }, options))
            }
            Self::Type(letters) => Some(letters.contains(match visit.shape {
                Shape::Folder => 'd',
                Shape::Link => 'l',
                Shape::File | Shape::Absent => 'f',
            })),
            Self::Regex(pattern) => Some(pattern.is_match(visit.shown)),
            Self::Measure(measure) => measure.holds(&(visit.metadata)()?),
            Self::Empty => (visit.is_empty)(),
            Self::Prune => {
                visit.pruned |= sure;
                Some(true)
            }
            Self::Action { wanted, outcome } => {
                visit.reached = visit.reached.max(wanted.then_some(sure));
                *outcome
            }
        }
    }
}

impl Parser<'_> {
    fn peek(&self) -> &str {
        self.args.get(self.at).map_or("", Word::text)
    }

    fn eat(&mut self, names: &str) -> bool {
        let found = listed(names, self.peek());
        self.at += usize::from(found);
        found
    }

    fn any(&mut self, depth: usize) -> Option<Expression> {
        let mut choices = Vec::new();
        loop {
            let mut parts = Vec::new();
            while self.at < self.args.len() && !listed("-o -or )", self.peek()) {
                if !self.eat("-a -and") {
                    parts.push(self.primary(depth)?);
                }
            }
            choices.push(Expression::All(parts));
            if !self.eat("-o -or") {
                return Some(Expression::Any(choices));
            }
        }
    }

    fn primary(&mut self, depth: usize) -> Option<Expression> {
        let (args, start) = (self.args, self.at);
        let name = args.get(start).filter(|_| depth < DEEPEST_EXPRESSION)?.known()?;
        let takes_value = listed(UNSURE, name) || listed(VALUED, name);
        let value = if takes_value { args.get(start + 1)?.known() } else { None };
        self.at += 1 + usize::from(takes_value);
        let test = |outcome| Expression::Action { wanted: false, outcome };
        Some(match name {
            "!" | "-not" => Expression::Not(Box::new(self.primary(depth + 1)?)),
            "(" => self.any(depth + 1).filter(|_| self.eat(")"))?,
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                match value.filter(|value| !value.contains('\\')).and_then(compile_pattern) {
                    Some(pattern) => Expression::Name {
                        pattern,
                        whole_path: !listed("-name -iname", name),
                        any_case: name.starts_with("-i"),
                    },
                    None => test(None),
                }
            }
            "-regex" => {
                let extended = args.iter().any(|arg| listed("-E posix-extended posix-egrep", arg.text()));
                // Whether a bare `+` or `?` repeats depends on the version of `find`.
                let plain = value.filter(|pattern| extended || !pattern.contains(['+', '?']));
                let pattern = plain.and_then(|pattern| super::sed::regex(pattern, extended));
                let whole = pattern.and_then(|pattern| regex_lite::Regex::new(&format!("^(?:{pattern})$")).ok());
                whole.map_or(test(None), Expression::Regex)
            }
            "-size" | "-mtime" | "-mmin" => {
                value.and_then(|value| Measure::parse(name, value)).map_or(test(None), Expression::Measure)
            }
            "-type" => Expression::Type(value?.into()),
            "-mindepth" | "-maxdepth" => {
                *if name == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 } = value?.parse().ok()?;
                test(Some(true))
            }
            "-empty" => Expression::Empty,
            "-prune" => Expression::Prune,
            "-false" => test(Some(false)),
            "-print" | "-print0" | "-delete" | "-printf" | "-ls" => {
                self.has_action = true;
                let prints = listed("-print -print0", name);
                if self.wanted.is_none() && !prints && name != "-delete" {
                    return None;
                }
                Expression::Action { wanted: self.wanted.map_or(prints, |wanted| wanted == start), outcome: Some(true) }
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                self.has_action = true;
                let ends = |pair: &[Word]| pair[1].text() == ";" || pair[0].text() == "{}" && pair[1].text() == "+";
                self.at = start + 2 + args[start..].windows(2).position(ends)?;
                Expression::Action { wanted: self.wanted? == start, outcome: None }
            }
            _ if listed(SETTINGS, name) || listed("-follow -regextype", name) => test(Some(true)),
            _ if takes_value || listed("-readable -writable -executable -nouser -nogroup", name) => test(None),
            _ => return None,
        })
    }
}
