//! What the commands that list and filter names will print, for when a later command destroys what they name.
//!
//! In a pipe, a list that holds too many names is safe: more is judged than will be destroyed. In a substitution the
//! text may be used as one word, so it has to be exact.

use super::dry_run::DryRun;
use super::overlay::{Node, Shape};
use super::{find, sed};
use smtw_base::git;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::{Options, Step, UNKNOWN, Word, matches_name};
use std::path::Path;

const SEARCH_BUDGET: usize = 8_000_000;
const GREP_VALUED: &str = "-e --include --exclude --exclude-dir";

impl DryRun<'_> {
    pub fn listing(&self, step: &Step) -> Option<String> {
        if step.argv.iter().any(|word| word.known().is_none()) {
            return None;
        }
        let (text, exact) = match step.program() {
            "find" => {
                let found = find::search(self, step, None)?;
                let end = if step.args().iter().any(|arg| arg.text() == "-print0") { "\0" } else { "\n" };
                (found.paths.iter().flat_map(|path| [path, end]).collect(), found.exact)
            }
            "ls" => self.ls(step)?,
            "git" => (self.git_listing(step)?, true),
            "cat" => {
                let text = |file: &Word| self.files.text(&self.path(step, file, true)?);
                (step.args().iter().map(text).collect::<Option<_>>().filter(|_| !step.args().is_empty())?, true)
            }
            "realpath" | "readlink" => match step.args() {
                [path] if step.program() == "realpath" => {
                    (format!("{}\n", self.path(step, path, true)?.to_str()?), true)
                }
                [flag, path] if flag.text() == "-f" => (format!("{}\n", self.path(step, path, true)?.to_str()?), true),
                _ => return None,
            },
            "date" => {
                let [format] = step.args() else { return None };
                (
                    jiff::fmt::strtime::format(format.text().strip_prefix('+')?, &jiff::ZonedDateTime::now()).ok()?
                        + "\n",
                    true,
                )
            }
            "grep" | "egrep" if Options::parse(step.args(), GREP_VALUED).has("-l --files-with-matches") => {
                (self.grep_files(step)?, false)
            }
            _ => filter(step)?,
        };
        (exact || !step.captured).then_some(text)
    }

    fn ls(&self, step: &Step) -> Option<(String, bool)> {
        let options = Options::parse(step.args(), "");
        let operands = if options.operands.is_empty() { vec![".".into()] } else { options.operands.clone() };
        let mut text = String::new();
        for operand in operands.iter().filter(|_| options.only("-1 -d -A -a -t -r -S")) {
            let path = self.path(step, operand, true)?;
            match self.files.shape(&path)? {
                Shape::Absent => {}
                Shape::Folder if !options.has("-d") => {
                    let entries = self.entries(&path).filter(|_| operands.len() == 1)?;
                    let names = entries.iter().filter_map(|(path, _)| path.file_name()?.to_str());
                    text.extend(
                        names
                            .filter(|name| options.has("-a -A") || !name.starts_with('.'))
                            .flat_map(|name| [name, "\n"]),
                    );
                }
                _ => text.extend([operand.text(), "\n"]),
            }
        }
        options.only("-1 -d -A -a -t -r -S").then_some((text, true))
    }

    /// Every file that `grep -l` could name: those that it searches, less those that surely do not fit.
    fn grep_files(&self, step: &Step) -> Option<String> {
        const UNDERSTOOD: &str = "-l --files-with-matches -r -R --recursive -E -F -i -I -w -s -Z --null";
        let options = Options::parse(step.args(), GREP_VALUED);
        let mut words = options.values("-e").chain(&options.operands);
        let is_plain = options.only(&format!("{UNDERSTOOD} {GREP_VALUED}")) && options.count("-e") < 2;
        let pattern = grep_pattern(step, &options, words.next().filter(|_| is_plain)?)?;
        let search = ["find".into()].into_iter().chain(words.cloned()).chain(["-type".into(), "f".into()]);
        let mut paths = find::search(self, &Step { argv: search.collect(), ..step.clone() }, None)?.paths;
        let fits = |flag, name: &str| options.values(flag).any(|it| matches_name(it.text(), name) == Some(true));
        paths.retain(|file| {
            let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
            let is_included = !options.has("--include") || fits("--include", name);
            is_included
                && !fits("--exclude", name)
                && !folders.split('/').any(|it| it != "." && fits("--exclude-dir", it))
        });
        paths.retain(|file| {
            let text = self.path(step, &file[..].into(), true).and_then(|path| self.searchable_text(&path));
            text.is_none_or(|text| text.lines().any(|line| pattern.is_match(line)))
        });
        let end = if options.has("-Z --null") { "\0" } else { "\n" };
        Some(paths.iter().flat_map(|path| [path, end]).collect())
    }

    fn searchable_text(&self, path: &Path) -> Option<String> {
        let [Node::Disk { path, .. }] = &self.files.at(path)[..] else { return self.files.text(path) };
        // Searching must not use up the budget: a file that is not searched is taken to match.
        let cost = usize::try_from(path.metadata().ok()?.len() / 16).ok()?;
        (self.files.spend(0) + cost < SEARCH_BUDGET).then(|| self.files.spend(cost))?;
        smtw_base::files::read_text(path).ok()
    }

    /// Asks git itself, but only with options that are known to read and to start no other program.
    fn git_listing(&self, step: &Step) -> Option<String> {
        let git = Git::of(step)?;
        let allowed = match &git.subcommand[..] {
            "ls-files" => {
                "-o --others -m --modified -d --deleted -c --cached -i --ignored --exclude-standard --directory -z \
                 --full-name"
            }
            "diff" if git.options.has("--name-only") => "--name-only --cached --staged --diff-filter --relative -z",
            "rev-parse" => "--show-toplevel --abbrev-ref --short --git-dir --verify",
            "branch" if git.options.has("--merged --show-current --list") || git.options.operands.is_empty() => {
                "--merged --show-current --list"
            }
            _ => return None,
        };
        let lists_files = matches!(&git.subcommand[..], "ls-files" | "diff");
        if !git.options.only(allowed) || lists_files && self.git_would_see_other_files() {
            return None;
        }
        let args = step.args().iter().map(Word::text).skip_while(|arg| *arg != git.subcommand);
        let cwd = git.cwd.as_deref()?;
        let plain = if lists_files { super::git::query::without_filters(cwd).ok()? } else { Vec::new() };
        String::from_utf8(git::bytes(cwd, plain.iter().map(String::as_str).chain(args)).ok()?).ok()
    }
}

/// A program that passes on some of its input's lines.
fn filter(step: &Step) -> Option<(String, bool)> {
    let input = step.input.as_deref().filter(|input| !input.contains(UNKNOWN))?;
    let options = Options::parse(step.args(), "-n -e");
    match (step.program(), &options.operands[..]) {
        ("sort" | "uniq", []) if options.only("-u -r -z") => Some((input.into(), true)),
        ("head" | "tail", []) if !options.has("-c") => Some((input.into(), input.lines().count() < 2)),
        ("tr", [from, to]) if from.text() == "\\n" && to.text() == "\\0" => Some((input.replace('\n', "\0"), true)),
        ("grep" | "egrep", [pattern]) if options.only("-v -E -F -i") => {
            let pattern = grep_pattern(step, &options, pattern)?;
            let kept = input.lines().filter(|line| pattern.is_match(line) != options.has("-v"));
            Some((kept.flat_map(|line| [line, "\n"]).collect(), true))
        }
        _ => None,
    }
}

fn grep_pattern(step: &Step, options: &Options, pattern: &Word) -> Option<regex_lite::Regex> {
    let literal = regex_lite::escape(pattern.text());
    let pattern = if options.has("-F") { &literal } else { pattern.text() };
    let pattern = sed::regex(pattern, options.has("-E -F") || step.program() == "egrep")?;
    regex_lite::RegexBuilder::new(pattern.as_str()).case_insensitive(options.has("-i")).build().ok()
}
