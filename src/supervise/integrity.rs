//! Weakened tests, at a stop.

use super::Session;
use super::stop::Review;
use crate::gates::Objection;

pub fn at_stop(session: &mut Session, review: &Review) -> Vec<Objection> {
    Vec::new()
}
