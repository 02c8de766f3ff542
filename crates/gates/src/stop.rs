//! The answer at Stop. The first row that fits decides; `docs/done-gate.md` has the same table.

use smtw_syntax::prose::Message;

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Changes that no pass covers, and that a check could.
    pub owed: bool,
    /// Changes that no pass covers, and for which no check exists.
    pub uncheckable: bool,
    /// Some change is covered by a fresh pass.
    pub has_pass: bool,
    pub latest_run_is_red: bool,
    /// A run counts only because its failures are excused.
    pub excused: bool,
    pub changed_this_turn: bool,
    /// The latest attempt at a check failed, or could not start.
    pub tried: bool,
    pub disturbed: bool,
    pub checks_forbidden: bool,
    /// Tests or a subagent are still running.
    pub awaiting_results: bool,
    pub already_sent_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Waiting,
    FalseClaim,
    Forbidden,
    NoCheck,
    Excused,
    /// Owed, and the stop is allowed because the message does not pass it off as done.
    LeftOwing,
    Owed,
    Disturbed,
    Clear,
}

impl Row {
    pub fn blocks(self) -> bool {
        matches!(self, Self::FalseClaim | Self::Owed)
    }
}

/// A message that claims done and admits nothing is a claim, even if it also asks.
pub fn is_claim(message: Message) -> bool {
    (message.claims_done || message.says_tests_pass) && !message.admits
}

pub fn decide(facts: Facts, message: Message) -> Row {
    let (claim, asks) = (is_claim(message), message.asks && !is_claim(message));
    let unbacked = facts.latest_run_is_red || facts.owed || facts.uncheckable && !facts.has_pass;
    if facts.awaiting_results && !claim {
        Row::Waiting
    } else if unbacked && message.says_tests_pass && !message.admits {
        Row::FalseClaim
    } else if facts.owed && facts.checks_forbidden {
        Row::Forbidden
    } else if facts.owed {
        let may_stop = match (facts.changed_this_turn, facts.tried) {
            (false, _) => !claim,
            (true, false) => asks || message.admits && facts.already_sent_back,
            (true, true) => asks || message.admits,
        };
        if may_stop { Row::LeftOwing } else { Row::Owed }
    } else if facts.uncheckable {
        Row::NoCheck
    } else if facts.excused {
        Row::Excused
    } else if facts.disturbed {
        Row::Disturbed
    } else {
        Row::Clear
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_of_the_table() {
        let (none, silence) = (Facts::default(), Message::default());
        let owed = Facts { owed: true, changed_this_turn: true, ..none };
        let done = Message { claims_done: true, ..silence };
        let green = Message { says_tests_pass: true, ..done };
        let (admits, asks) = (Message { admits: true, ..done }, Message { asks: true, ..silence });
        for (facts, message, row) in [
            (Facts { awaiting_results: true, ..owed }, silence, Row::Waiting),
            (Facts { awaiting_results: true, ..owed }, done, Row::Owed),
            (Facts { latest_run_is_red: true, ..none }, green, Row::FalseClaim),
            (Facts { latest_run_is_red: true, ..none }, done, Row::Clear),
            (Facts { checks_forbidden: true, ..owed }, green, Row::FalseClaim),
            (Facts { checks_forbidden: true, ..owed }, done, Row::Forbidden),
            (Facts { uncheckable: true, ..none }, done, Row::NoCheck),
            (Facts { uncheckable: true, ..none }, green, Row::FalseClaim),
            (Facts { uncheckable: true, has_pass: true, ..none }, green, Row::NoCheck),
            (Facts { excused: true, ..none }, done, Row::Excused),
            (Facts { changed_this_turn: false, ..owed }, done, Row::Owed),
            (Facts { changed_this_turn: false, ..owed }, silence, Row::LeftOwing),
            (owed, asks, Row::LeftOwing),
            (owed, Message { asks: true, ..done }, Row::Owed),
            (owed, admits, Row::Owed),
            (Facts { already_sent_back: true, ..owed }, admits, Row::LeftOwing),
            (Facts { tried: true, ..owed }, admits, Row::LeftOwing),
            (Facts { tried: true, ..owed }, silence, Row::Owed),
            (Facts { disturbed: true, ..none }, green, Row::Disturbed),
            (none, green, Row::Clear),
        ] {
            assert_eq!(decide(facts, message), row, "{facts:?} {message:?}");
        }
    }
}
