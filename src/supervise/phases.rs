//! An open phase, at a session's start and at a stop.

use super::Session;
use super::stop::Review;
use crate::gates::Objection;

pub fn at_start(session: &mut Session) {}

pub fn at_stop(session: &mut Session, review: &Review) -> Vec<Objection> {
    Vec::new()
}
