//! Where a command's input comes from and its output goes.

use super::expand::Field;
use super::route::Route;
use super::simple::Call;
use super::{Context, Followed, Follower, Sink};
use crate::shell::syntax::{Part, Redirection, Text};
use crate::shell::{Place, Redirect, UNKNOWN, Word};
use smtw_base::files;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl Follower<'_> {
    /// The context that these redirections give a command, and the files that they open for writing.
    pub(super) fn redirect(
        &mut self,
        redirections: &[Redirection],
        route: &mut Route,
        outer: &Context,
    ) -> Followed<(Context, Vec<Redirect>)> {
        let (mut context, mut opened) = (outer.clone(), Vec::new());
        for redirection in redirections {
            match redirection {
                Redirection::Feed(body) => {
                    let parts = body.get().map_or(&[][..], |body| &body.parts);
                    context.input = Some(self.string(parts, route, outer)?.into());
                }
                Redirection::Read(Text { parts, .. }) if let [Part::Process(script)] = &parts[..] => {
                    context.input = Some((*self.substitute(script, route, outer)?).into());
                }
                Redirection::Read(file) => {
                    let file = self.target(file, route, outer)?;
                    let path = Self::locate(route, &file.text).filter(|_| outer.place == Place::Here);
                    self.world.reach(&route.successes.surely);
                    context.input = path.as_deref().and_then(|path| self.world.text(path)).map(Arc::from);
                    context.input_files = path.iter().map(|path| files::normalize(path)).collect();
                }
                Redirection::ToStderr => context.stdout = Sink::Host,
                Redirection::Write { stdout, keeps, target } => {
                    let (file, here) = (self.target(target, route, outer)?, outer.place == Place::Here);
                    let path = Self::locate(route, &file.text);
                    if *stdout {
                        context.stdout = match path.as_deref() {
                            Some(path) if is_stream(path) => context.stdout,
                            Some(path) if here => Sink::File(files::normalize(path)),
                            _ => Sink::Lost,
                        };
                    }
                    if !path.as_deref().is_some_and(|path| is_stream(path) || path == Path::new("/dev/null")) {
                        opened.push(opening(&file, path, *keeps, here));
                    }
                }
            }
        }
        Ok((context, opened))
    }

    fn target(&mut self, word: &Text, route: &mut Route, context: &Context) -> Followed<Field> {
        let mut fields = self.fields(std::slice::from_ref(word), route, context, true)?;
        let only = fields.pop().filter(|_| fields.is_empty());
        Ok(only.unwrap_or_else(|| Field { text: UNKNOWN.into(), source: word.source.clone(), pattern: None }))
    }

    /// Notes the files that are opened for a whole group, function or nested shell.
    pub(super) fn open(
        &mut self,
        redirects: Vec<Redirect>,
        source: &Arc<str>,
        route: &mut Route,
        context: &Context,
    ) -> Followed<()> {
        if !redirects.is_empty() {
            let call = Call { fields: vec![Field::new(":")], redirects, ..Call::new(source, context.clone()) };
            let (index, _) = self.note(call, route)?;
            route.successes.add(index);
        }
        Ok(())
    }
}

fn opening(file: &Field, path: Option<PathBuf>, keeps: bool, here: bool) -> Redirect {
    let target = match path {
        Some(path) => Word::Known(path.to_string_lossy().into_owned()),
        None => Word::Unknown(file.word().text().into()),
    };
    Redirect { target, outline: file.outline(), keeps, here }
}

fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
}
