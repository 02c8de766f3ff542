//! Contracts, goals, intent, investigation, design and scope, on the events that concern them.

use super::Session;
use super::activity::Activity;
use super::stop::Review;
use crate::gates::Objection;

/// The prompt's request is in `session.turn.request`.
pub fn at_prompt(session: &mut Session) {}

/// The guard has allowed the call. `session.refuse` or `session.refuse_up_to_cap` denies it.
pub fn before_tool(session: &mut Session, activity: &Activity) {}

/// A call has changed these files, which it named.
pub fn after_change(session: &mut Session, paths: &[String]) {}

pub fn at_stop(session: &mut Session, review: &Review) -> Vec<Objection> {
    Vec::new()
}
