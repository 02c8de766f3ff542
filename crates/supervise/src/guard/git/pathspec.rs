//! Which files git's pathspecs select. Where one cannot be worked out, it selects everything.

use smtw_base::files;
use smtw_syntax::shell::{Word, compile_pattern};
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Pathspecs {
    included: Vec<Pathspec>,
    excluded: Vec<Pathspec>,
    /// It selects exactly what git will.
    pub exact: bool,
}

#[derive(Clone)]
struct Pathspec {
    path: PathBuf,
    pattern: Option<glob::Pattern>,
}

impl Pathspecs {
    pub fn under(folder: &Path) -> Self {
        Self { included: vec![Pathspec { path: folder.to_owned(), pattern: None }], excluded: Vec::new(), exact: true }
    }

    /// No words select the whole worktree.
    pub fn new(words: &[Word], cwd: &Path, top: &Path) -> Self {
        let mut all = Self { exact: true, ..Self::default() };
        for word in words {
            let Some((magic, text)) = word.known().and_then(split_magic) else {
                return Self { exact: false, ..Self::under(top) };
            };
            let base = if magic.contains("top") || magic.contains('/') { top } else { cwd };
            let path = files::normalize(&base.join(text));
            let path = if path.starts_with(top) { path } else { files::resolve(&path) };
            let inside = path.strip_prefix(top).unwrap_or(&path).to_string_lossy().replace("**/", "*");
            let is_pattern = text.contains(['*', '?', '[']) && !magic.contains("literal");
            let pattern = compile_pattern(&format!("{}/{inside}", glob::Pattern::escape(&top.to_string_lossy())));
            if is_pattern && pattern.is_none() {
                return Self { exact: false, ..Self::under(top) };
            }
            let list = if magic.contains(['!', '^']) || magic.contains("exclude") {
                &mut all.excluded
            } else {
                &mut all.included
            };
            list.push(Pathspec { path, pattern: pattern.filter(|_| is_pattern) });
        }
        if all.included.is_empty() {
            all.included = Self::under(if words.is_empty() { top } else { cwd }).included;
        }
        all
    }

    pub fn select(&self, path: &Path) -> bool {
        let fits = |spec: &Pathspec| {
            path.starts_with(&spec.path) || spec.pattern.as_ref().is_some_and(|pattern| pattern.matches_path(path))
        };
        self.included.iter().any(fits) && !self.excluded.iter().any(fits)
    }

    /// The files and folders that it names outright.
    pub fn named(&self) -> impl Iterator<Item = &Path> {
        self.included.iter().map(|spec| &*spec.path)
    }
}

/// `None` for magic that we do not know.
fn split_magic(text: &str) -> Option<(&str, &str)> {
    let Some(rest) = text.strip_prefix(':') else { return Some(("", text)) };
    match rest.strip_prefix('(') {
        Some(rest) => rest.split_once(')').filter(|(magic, _)| !magic.contains("icase") && !magic.contains("attr")),
        None => {
            let (magic, path) = rest.split_at(rest.len() - rest.trim_start_matches(['/', '!', '^']).len());
            Some((magic, path.trim_start_matches(':')))
        }
    }
}
