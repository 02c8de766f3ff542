//! One self-contained HTML page, for the person who was away. It has no script and loads nothing.

mod page;
mod standing;
mod timeline;
mod words;

use crate::reporting::history::{Period, review};
use anyhow::{Result, ensure};
use minijinja::{Environment, value::Serde};
use page::{Few, GaveWay, Page, Remark, Session};
use smtw_base::clock::{self, Micros};
use smtw_base::text::{one_line, quote};
use smtw_project::Project;
use smtw_project::stores::quarantine;
use std::cmp::Reverse;
use timeline::Story;

const MOST_CARDS: usize = 50;
const MOST_SESSIONS: usize = 100;
/// Timeline steps are the bulk of a page. The latest sessions get the most.
const MOST_STEPS: usize = 3000;
const STEPS_PER_SESSION: (usize, usize) = (20, 1000);

pub fn gather(project: &Project, period: &Period) -> Result<Page> {
    let sessions = review::choose(project, |ledger, turn| match period {
        Period::Session { session_id: id } => {
            ledger.name.contains(id) || turn.who.as_ref().is_some_and(|who| who.to_string().contains(id))
        }
        _ => turn.last_event >= period.since(),
    })?;
    let sessions = match period {
        Period::Session { session_id: id } => {
            let (exact, partial): (Vec<_>, Vec<_>) =
                sessions.into_iter().partition(|(_, turn)| turn.who.as_ref().is_some_and(|who| who.session == *id));
            let found = if exact.is_empty() { partial } else { exact };
            ensure!(found.len() == 1, "{} sessions match `{id}`; `smtw log --list` shows them all", found.len());
            found
        }
        _ => sessions,
    };
    let mut page = Page {
        version: env!("CARGO_PKG_VERSION"),
        project: one_line(&project.root.file_name().unwrap_or_default().to_string_lossy(), 100),
        period: one_line(&period.to_string(), 200),
        generated: clock::now(),
        ..Page::default()
    };
    let mut unknown = Vec::new();
    let reviews = review::review(project, &sessions, &[]).unwrap_or_else(|error| {
        let text = words::prose(&format!("What is owed could not be worked out: {error:#}."));
        unknown.push(Remark { text, ..Remark::default() });
        Vec::new()
    });
    standing::add(&mut page, &reviews);

    let (mut shown, mut denied, mut gave_way, mut room) = (Vec::new(), Vec::new(), Vec::new(), MOST_STEPS);
    for (ledger, turn) in sessions.iter().rev() {
        let name = words::session(turn).unwrap_or_else(|| one_line(&ledger.name, 100));
        let story = Story::read(ledger, &name, room.clamp(STEPS_PER_SESSION.0, STEPS_PER_SESSION.1))?;
        room = room.saturating_sub(story.steps.len());
        if story.damaged > 0 {
            let text = format!("Damaged lines in its ledger: {}. What they recorded is unknown.", story.damaged);
            unknown.push(Remark { session: name.clone(), text, ..Remark::default() });
        }
        page.totals.events += story.totals.events;
        page.totals.passes += story.totals.passes;
        page.totals.failures += story.totals.failures;
        page.totals.blocks += story.totals.blocks;
        shown.push(Session {
            name,
            identity: turn.who.as_ref().map(ToString::to_string).unwrap_or_default(),
            live: turn.is_live(),
            strip: story.strip(),
            title: story.title,
            first: story.first,
            last: story.last,
            earlier: story.earlier,
            log_command: format!("smtw log {}", quote(&ledger.name)),
            steps: story.steps.into(),
        });
        denied.extend(story.denials);
        let review = reviews.iter().find(|review| review.ledger == *ledger);
        gave_way.extend(story.gave_way.into_iter().map(|gate| GaveWay {
            met_later: gate.met_later || review.is_some_and(|review| standing::meets(review, &gate.gate)),
            ..gate
        }));
    }
    denied.sort_by_key(|denial| Reverse(denial.at));
    gave_way.sort_by_key(|gate| Reverse(gate.at));
    let (met_later, unmet): (Vec<_>, Vec<_>) = gave_way.into_iter().partition(|gate| gate.met_later);
    (page.gave_way, page.met_later) = (Few::of(unmet, MOST_CARDS), Few::of(met_later, MOST_CARDS));
    page.denied = Few::of(denied, MOST_CARDS);
    for denial in &mut page.denied.shown {
        let held = denial.quarantine.as_deref().and_then(|id| quarantine::find(project, id).ok()?);
        denial.quarantine = held.map(|record| quarantine::short_id(&record.id).to_owned());
    }
    let span = shown.first().map_or(0..=0, |session| session.first..=session.last);
    page.phases = standing::phases(project, period, span);
    (page.unknown, page.sessions) = (Few::of(unknown, MOST_CARDS), Few::of(shown, MOST_SESSIONS));
    Ok(page)
}

impl Page {
    /// How many things the page puts first.
    pub fn attention(&self) -> usize {
        self.owed.total + self.failing.total + self.undisclosed.total + self.gave_way.total + self.unknown.total
    }

    /// Times are in the system's zone.
    pub fn html(&self) -> Result<String> {
        // The name decides the escaping: everything that goes into an `.html` template is escaped.
        let mut templates = Environment::new();
        templates.add_template("page.html", include_str!("page.html"))?;
        templates.add_template("page.css", include_str!("page.css"))?;
        for (name, format) in
            [("moment", "%-d %b %H:%M"), ("day", "%A %-d %B"), ("clock", "%T"), ("full", "%F %H:%M %Z")]
        {
            let zone = jiff::tz::TimeZone::system();
            let filter =
                move |at: Micros| clock::timestamp(at).to_zoned_datetime(zone.clone()).strftime(format).to_string();
            templates.add_filter(name, filter);
        }
        templates.add_filter("span", |length: Micros| match length / clock::SECOND {
            seconds @ ..90 => format!("{seconds} s"),
            seconds @ ..5400 => format!("{} min", seconds / 60),
            seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
        });
        templates.add_global("attention", self.attention());
        Ok(templates.get_template("page.html")?.render(Serde(self))?)
    }
}
