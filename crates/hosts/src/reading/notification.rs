//! The `<task-notification>` text in which a host tells the model that background work has ended.

const OPEN: &str = "<task-notification>";

pub struct Notification<'a>(&'a str);

/// The notifications that a prompt consists of. `None` if a person wrote it.
pub fn all_in(prompt: &str) -> Option<impl Iterator<Item = Notification<'_>>> {
    let mut rest = prompt.trim_start();
    while let Some(reminder) = rest.strip_prefix("<system-reminder>") {
        let (inside, after) = reminder.split_once("</system-reminder>")?;
        rest = inside.find(OPEN).map_or(after.trim_start(), |at| &reminder[at..]);
    }
    Some(rest.strip_prefix(OPEN)?.split(OPEN).map(Notification))
}

impl Notification<'_> {
    /// It only looks like XML: a task's own words can leave it ill-formed.
    pub fn field(&self, tag: &str) -> Option<String> {
        let (_, rest) = self.0.split_once(&format!("<{tag}>"))?;
        let (escaped, _) = rest.split_once(&format!("</{tag}>"))?;
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
        Some(entities.iter().fold(escaped.to_owned(), |text, (entity, plain)| text.replace(entity, plain)))
    }
}
