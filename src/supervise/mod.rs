//! What happens on each event.

use crate::hosts::{Answer, Event};

/// Observes the event, records it and asks the gates. An error means that the event could not be judged.
pub fn handle(event: &Event) -> anyhow::Result<Answer> {
    todo!()
}
