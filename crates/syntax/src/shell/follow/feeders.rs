//! `xargs` and `find -exec`, which run a command on a list of items.

use super::expand::Field;
use super::route::{Route, is_known, merge};
use super::simple::Call;
use super::{Followed, Follower};
use crate::shell::step::{locate, program_name};
use crate::shell::{Options, Place, UNKNOWN, Word, limits, listed};
use std::path::Path;

/// A command, and how items are put into it.
struct Template {
    call: Call,
    /// The text that each item replaces. Without one, items are added at the end.
    marker: Option<String>,
    /// How many items one run takes.
    batch: usize,
    /// It runs in each item's own folder.
    in_folder: bool,
}

impl Follower<'_> {
    pub(super) fn xargs(&mut self, mut call: Call, mut route: Route) -> Followed {
        const VALUED: &str = "-I -J -n -L -P -d -a -s -E --max-args --max-procs --max-lines --delimiter --arg-file";
        let options = Options::leading(&call.words()[1..], VALUED);
        let marker = options.value("-I -J --replace").map(|marker| marker.text().to_owned());
        let marker =
            marker.or_else(|| options.has("-i --replace").then(|| "{}".into())).filter(|marker| !marker.is_empty());
        let input = match options.value("-a --arg-file") {
            Some(file) => {
                file.known().and_then(|file| Self::locate(&route, file)).and_then(|file| self.world.text(&file))
            }
            None => call.context.input.as_deref().map(String::from),
        };
        let delimiter = match options.value("-d --delimiter") {
            _ if options.has("-0 --null") => Some("\0".into()),
            Some(delimiter) => Some(crate::shell::bash::unescape(delimiter.text())),
            None => marker.as_ref().map(|_| "\n".into()),
        };
        let items = input.filter(|input| is_known(input)).and_then(|input| match &delimiter {
            Some(delimiter) => Some(input.split(delimiter).filter(|item| !item.is_empty()).map(String::from).collect()),
            None => shlex::split(&input.replace('#', "\\#")),
        });
        self.open(std::mem::take(&mut call.redirects), &call.source, &mut route, &call.context)?;
        call.fields.drain(..call.fields.len() - options.operands.len());
        if call.fields.is_empty() {
            call.fields.push(Field::new("echo"));
        }
        let batch = options.value("-n --max-args -L --max-lines").and_then(|count| count.text().parse().ok());
        let batch = if marker.is_some() { 1 } else { batch.unwrap_or(usize::MAX).max(1) };
        let may_skip = marker.is_some() || options.has("-r --no-run-if-empty");
        call.context.wrappers.push("xargs".into());
        let template = Template { call, marker, batch, in_folder: false };
        let skipped = (may_skip && items.is_none()).then(|| route.clone().ending(true));
        let mut routes = match items {
            Some(items) if items.is_empty() && !may_skip => self.deeper(|this| this.run(template.call, route))?,
            items => self.feed(&template, items, route)?,
        };
        routes.extend(skipped);
        Ok(routes)
    }

    pub(super) fn find(&mut self, call: Call, route: Route) -> Followed {
        let find = self.describe(call.clone(), &route);
        let mut commands = Vec::new();
        let mut fields = call.fields.iter().enumerate().skip(1);
        while let Some((at, action)) = fields.find(|(_, field)| listed("-exec -execdir -ok -okdir", &field.text)) {
            let mut template = Template {
                call: Call { fields: Vec::new(), redirects: Vec::new(), ..call.clone() },
                marker: Some("{}".into()),
                batch: 1,
                in_folder: action.text.ends_with("dir"),
            };
            template.call.context.wrappers.push("find".into());
            for (_, field) in fields.by_ref().take_while(|(_, field)| field.text != ";") {
                if field.text == "+" && template.call.fields.last().is_some_and(|last| last.text == "{}") {
                    template.batch = usize::MAX;
                    break;
                }
                template.call.fields.push(field.clone());
            }
            self.spend(call.fields.len() * 64)?;
            self.world.reach(&route.successes.surely);
            let wanted = find.place == Place::Here && !crate::shell::only_reads(template.call.program());
            commands.push((wanted.then(|| self.world.found(&find, at - 1)).flatten(), template));
        }
        let mut routes = self.step(call, route.clone())?;
        for (items, template) in commands.into_iter().filter(|(_, template)| !template.call.fields.is_empty()) {
            // Whatever the command does, `find` may have matched nothing.
            for after in self.feed(&template, items, route.clone())? {
                for route in &mut routes {
                    let mut either = after.successes.clone();
                    either.or(&route.successes);
                    route.successes.and(&either);
                    if after.printed != route.printed {
                        route.printed = super::route::unknown();
                    }
                }
            }
        }
        Ok(routes)
    }

    /// Runs the template on the items. It succeeds if every run does.
    fn feed(&mut self, template: &Template, items: Option<Vec<String>>, route: Route) -> Followed {
        let Template { call, marker, in_folder, .. } = template;
        let is_marker = |field: &Field| marker.as_ref().is_some_and(|marker| field.text == *marker);
        let embeds =
            |field: &Field| marker.as_ref().is_some_and(|marker| field.text.contains(marker)) && !is_marker(field);
        let treats_each_alike = listed("rm unlink rmdir shred", program_name(&call.fields[0].text));
        let batch = match () {
            _ if *in_folder || call.fields.iter().any(embeds) => 1,
            _ if treats_each_alike => usize::MAX,
            _ => template.batch,
        };
        let turns = self.world.turns().min(limits::STEPS.saturating_sub(self.steps.len()) / 4);
        let items = items.filter(|items| items.len().div_ceil(batch) <= turns).unwrap_or_else(|| vec![UNKNOWN.into()]);
        let mut routes = vec![route.ending(true)];
        for items in items.chunks(batch) {
            let mut run = Call { fields: Vec::new(), ..call.clone() };
            run.context.input = None;
            let mut items: Vec<Field> = items.iter().map(|item| Field::new(item)).collect();
            if *in_folder {
                let path = Word::from(&items[0].text[..])
                    .known()
                    .and_then(|item| locate(call.cwd(&routes[0]).as_deref(), item));
                run.folder = Some(path.as_deref().and_then(Path::parent).map(smtw_base::files::normalize));
                items[0].text = format!("./{}", items[0].text.rsplit('/').next().unwrap_or(""));
            }
            for field in &call.fields {
                match marker {
                    Some(_) if is_marker(field) => run.fields.extend(items.iter().cloned()),
                    Some(marker) => {
                        self.spend(field.text.matches(marker).count() * items[0].text.len())?;
                        run.fields.push(Field { text: field.text.replace(marker, &items[0].text), ..field.clone() });
                    }
                    None => run.fields.push(field.clone()),
                }
            }
            if marker.is_none() {
                run.fields.extend(items);
            }
            routes = self.on_each(merge(routes), &|this, route| {
                let (all_ok, shell) = (route.ok, route.shell.clone());
                let after = this.deeper(|this| this.run(run.clone(), route))?;
                let outside =
                    |route: Route| Route { ok: all_ok && route.ok, shell: shell.clone(), leaving: None, ..route };
                Ok(after.into_iter().map(outside).collect())
            })?;
            if routes.is_empty() {
                break;
            }
        }
        Ok(routes)
    }
}
