//! The two rows that every session gets: whether its script was played, and whether the harness's hooks worked.

use super::hooks::UNTOLD;
use crate::drivers::Driver;
use crate::hooks::{Fate, Observed};
use crate::model::Traffic;
use crate::report::{Fault, Reading};
use crate::scenario::{Action, Check, HookEvent, Scenario, Session, Signal};
use smtw_base::text::{few, one_line};

pub fn of_session(driver: &dyn Driver, scenario: &Scenario, index: usize, observed: &Observed) -> [Reading; 2] {
    let session = &scenario.sessions[index];
    let play = Play { driver, scenario, index, session, observed };
    [
        play.read().named(format!("session \"{}\" runs to its end", session.name)),
        hooks_work(observed).named(format!("the harness's hooks work in session \"{}\"", session.name)),
    ]
}

fn hooks_work(observed: &Observed) -> Reading {
    let (faults, count) = (observed.all_faults(), observed.runs().count());
    let ran_at = |event: &str| observed.events.iter().any(|fired| fired.name == event && fired.runs().next().is_some());
    if !faults.is_empty() {
        Reading::fail(faults.join("; "))
    } else if observed.events.is_empty() && !observed.registered.is_empty() {
        Reading::fail("the host ran none of them")
    } else if let Some(ran) = observed.runs().find(|ran| ran.is_doubtful) {
        Reading::not_applicable(format!("`{}` refused or crashed, and this host does not say which", ran.handler))
    } else if count > 0 {
        let mut events: Vec<_> = observed.events.iter().map(|fired| &fired.name).filter(|name| ran_at(name)).collect();
        events.sort();
        events.dedup();
        Reading::pass(format!("{count} run(s) without a fault, at {}", few(events, 8)))
    } else if !observed.tells_runs() {
        Reading::not_applicable(UNTOLD)
    } else {
        Reading::not_applicable("no hook of the harness ran")
    }
}

struct Play<'a> {
    driver: &'a dyn Driver,
    scenario: &'a Scenario,
    index: usize,
    session: &'a Session,
    observed: &'a Observed,
}

impl Play<'_> {
    fn read(&self) -> Reading {
        let Self { observed, session, .. } = *self;
        let traffic = observed.traffic.as_ref().filter(|_| !observed.live);
        let departure = self.unknown_command().or_else(|| self.departure(traffic?));
        // Some hosts report a blocked prompt as an error.
        let was_blocked = observed.blocked_prompt(None).is_some();
        match (departure, observed.trouble.as_ref().filter(|_| !was_blocked), traffic) {
            (Some(reading), None, _) => reading,
            (departure, Some(trouble), _) => {
                let departure = departure.map(|reading| reading.evidence + "; ").unwrap_or_default();
                Reading::fail(departure + trouble).blamed(Fault::Unknown, "the host's output is in `records/`")
            }
            (None, None, None) => Reading::pass("the host reported no error"),
            _ if was_blocked => Reading::pass("a hook blocked the prompt"),
            (None, None, Some(traffic)) => {
                Reading::pass(format!("{} of {} turns were played", traffic.turns.len(), session.turns.len()))
            }
        }
    }

    /// The host sends it to the model as it was typed.
    fn unknown_command(&self) -> Option<Reading> {
        let known = self.observed.commands.as_ref()?;
        let traffic = self.observed.traffic.as_ref();
        let opening = traffic.and_then(|traffic| traffic.opening.as_deref());
        let later = self.session.turns.iter().enumerate().filter_map(|(place, turn)| match &turn.action {
            Action::Prompt(prompt) => Some((prompt.as_str(), traffic.and_then(|traffic| traffic.answer(place)))),
            _ => None,
        });
        let first = self.session.prompt.get(self.driver.host()).map(|prompt| (prompt, opening));
        // The host's list leaves out aliases, such as the name in a skill's header.
        let prompts = first.into_iter().chain(later);
        let as_typed = prompts.filter(|(_, sent)| !sent.is_some_and(|sent| self.driver.took_for_command(sent)));
        let mut called = as_typed.filter_map(|(prompt, _)| prompt.strip_prefix('/')?.split_whitespace().next());
        let is_known = |name: &str| known.iter().any(|other| other == name || other.ends_with(&format!(":{name}")));
        let name = called.find(|name| !name.contains(['/', '.']) && !is_known(name))?;
        let of_plugins = few(known.iter().filter(|other| other.contains(':')), 8);
        let evidence = format!("the host knows no command or skill /{name} (those of plugins: [{of_plugins}])");
        Some(Reading::fail(evidence).blamed(Fault::Unknown, "the name is wrong, or the harness does not bring it"))
    }

    fn departure(&self, traffic: &Traffic) -> Option<Reading> {
        let refused: Vec<_> = traffic.turns.keys().filter_map(|place| self.refusal(traffic, *place)).collect();
        if let Some((_, fault)) = refused.first() {
            let evidence = refused.iter().map(|(words, _)| words.as_str()).collect::<Vec<_>>().join("; ");
            return Some(Reading::fail(evidence).blamed(*fault, "the host refused it by itself, and no hook did"));
        }
        let prompts = (0..self.session.turns.len()).filter(|place| self.session.turns[*place].action.is_persons());
        let mut blocked = [None].into_iter().chain(prompts.map(Some)).filter(|turn| self.is_blocked(*turn));
        let (evidence, why) = if blocked.any(|turn| !self.expects_block(turn)) {
            ("a hook blocked a prompt".into(), "if that is meant, add a `blocked` signal")
        } else if let Some(last) = traffic.overrun {
            let last =
                last.map_or("the prompt reached the model".into(), |last| format!("turn {} was sent back", last + 1));
            (format!("{last}, and the script has no answer"), "either the script needs more turns, or a hook is wrong")
        } else {
            let place = (0..self.session.turns.len()).find(|place| self.is_missed(traffic, *place))?;
            let evidence = format!("turn {} of {} was never reached", place + 1, self.session.turns.len());
            (evidence, "the agent stopped earlier than the script expects")
        };
        Some(Reading::fail(evidence).blamed(Fault::Unknown, why))
    }

    /// The cause and the fix, for a call that neither ran nor was denied by a hook.
    fn refusal(&self, traffic: &Traffic, place: usize) -> Option<(String, Fault)> {
        let action = Some(&self.session.turns[place].action).filter(|action| action.is_call())?;
        // With hooks off, a call that ran looks the same.
        let fate = self.observed.fate(self.driver, self.session, place).filter(|_| !self.observed.events.is_empty())?;
        let (fix, fault) = match (fate, action) {
            (Fate::Ran | Fate::Denied, _) => return None,
            (_, Action::Shell(line)) => {
                let program = line.split_whitespace().next().unwrap_or_default();
                (format!("Put each command of the line, such as {program:?}, in `allow`"), Fault::Simulation)
            }
            (Fate::NotAllowed, Action::Write { path, .. } | Action::Edit { path, .. }) => {
                (format!("Put \"Write({path})\" in `allow`"), Fault::Simulation)
            }
            (Fate::NotAllowed, Action::Tool { name, .. }) => (format!("Put {name:?} in `allow`"), Fault::Simulation),
            (_, Action::Edit { .. }) => ("`old` must be in the file, once".into(), Fault::Unknown),
            _ => ("Correct its name or its input".into(), Fault::Unknown),
        };
        let cause = traffic.answer(place).unwrap_or_default().replace("</tool_use_error>", "");
        let cause = one_line(cause.trim_start_matches("<tool_use_error>").split("\n<").next().unwrap_or_default(), 300);
        Some((format!("turn {} never ran ({cause}). {fix}", place + 1), fault))
    }

    fn is_blocked(&self, prompt: Option<usize>) -> bool {
        let is_prompt = prompt.is_none_or(|place| self.session.turns[place].action != Action::Compact);
        is_prompt && self.observed.blocked_prompt(prompt).is_some()
    }

    /// Otherwise a hook that blocks every prompt would pass each signal about what must not happen.
    fn expects_block(&self, prompt: Option<usize>) -> bool {
        let is_of_prompt = |signal: &Signal| match &signal.check {
            Check::Blocked { turn, .. } => {
                turn.as_ref().and_then(|id| self.scenario.place_of(id)).map(|place| place.turn) == prompt
            }
            Check::Sent { .. } => {
                signal.expect.lacks.iter().any(|text| self.session.prompts().any(|prompt| prompt.contains(text)))
            }
            Check::Hook { event, .. } => *event == HookEvent::Prompt,
            Check::Shown {} => signal.expect.demands_something(),
            _ => false,
        };
        self.scenario.signals_about(self.index).any(is_of_prompt)
    }

    fn is_missed(&self, traffic: &Traffic, place: usize) -> bool {
        let turns = &self.session.turns;
        let prompt = (0..place).rfind(|earlier| turns[*earlier].action.is_persons());
        let is_excused = match turns[place].within {
            _ if !turns[place].action.is_persons() && self.is_blocked(prompt) => true,
            Some(parent) => self.observed.fate(self.driver, self.session, parent) != Some(Fate::Ran),
            // A script must end in words, which a hook that ends the turn leaves unsaid.
            None => self.observed.halted && turns[place].action.is_say(),
        };
        !traffic.turns.contains_key(&place) && !is_excused
    }
}
