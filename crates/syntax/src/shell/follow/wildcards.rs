//! Matching wildcards against the files that the world shows.

use super::expand::Field;
use super::route::{Route, is_known, unknown};
use super::{Context, Followed, Follower};
use crate::shell::world::compile_pattern;
use crate::shell::{Entry, Place};

impl Follower<'_> {
    pub(super) fn match_wildcards(
        &mut self,
        fields: Vec<Field>,
        route: &Route,
        context: &Context,
    ) -> Followed<Vec<Field>> {
        let mut all = Vec::with_capacity(fields.len());
        for field in fields {
            let live = context.place == Place::Here && !route.shell.noglob && is_known(&field.text);
            let Some(pattern) = field.pattern.as_ref().filter(|pattern| live && has_wildcard(pattern)) else {
                all.push(field);
                continue;
            };
            self.world.reach(&route.successes.surely);
            match self.matches(pattern, route) {
                None => all.push(Field { text: unknown().to_string(), ..field }),
                Some(paths) if paths.is_empty() && !route.shell.nullglob => all.push(Field { pattern: None, ..field }),
                Some(paths) => {
                    self.spend(paths.iter().map(String::len).sum())?;
                    all.extend(paths.iter().map(|path| Field::new(path)));
                }
            }
        }
        Ok(all)
    }

    /// `**` is taken to cross folders, as it does in zsh and under `globstar`.
    fn matches(&mut self, pattern: &str, route: &Route) -> Option<Vec<String>> {
        let names: Vec<&str> = pattern.split('/').collect();
        let (mut paths, mut past_wildcard) = (vec![String::new()], false);
        for (at, name) in names.iter().enumerate() {
            let is_last = at + 1 == names.len();
            let slash = if is_last { "" } else { "/" };
            if matches!(*name, "" | "." | "..") || !past_wildcard && !name.contains(['*', '?', '[']) {
                paths.iter_mut().for_each(|path| path.extend([*name, slash]));
                continue;
            }
            past_wildcard = true;
            let (wanted, descends) = (compile_pattern(name)?, *name == "**" && !is_last);
            let mut todo = if descends { paths.clone() } else { std::mem::take(&mut paths) };
            while let Some(folder) = todo.pop() {
                for Entry { name: found, is_folder } in self.world.list(&Self::locate(route, &folder)?)? {
                    let visible = !found.starts_with('.') || name.starts_with('.') || route.shell.dotglob;
                    if visible && (is_folder || is_last) && wanted.matches(&found) {
                        paths.push(format!("{folder}{found}{slash}"));
                        todo.extend(paths.last().filter(|_| descends).cloned());
                    }
                }
            }
        }
        paths.sort();
        Some(paths)
    }
}

fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?']) || pattern.split_once('[').is_some_and(|(_, rest)| rest.contains(']'))
}
