//! The table that answers a stop with work owed. The first row that fits decides; `docs/done-gate.md` has it too.

use super::StopFacts;
use smtw_syntax::prose::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Waiting,
    FalsePass,
    Forbidden,
    Vouched,
    OldDebtClaimed,
    OldDebt,
    UntriedAsks,
    UntriedAdmits,
    UntriedAdmitsAgain,
    TriedAndOpen,
    Owed,
}

/// What is known of one owed check.
#[derive(Clone, Copy, Debug, Default)]
pub struct OwedFacts {
    pub checks_forbidden: bool,
    /// The person said that the checks passed, and its files have not changed since.
    pub vouched_for: bool,
    pub changed_this_turn: bool,
    /// An attempt at it in this turn failed, or could not start.
    pub tried: bool,
    pub already_sent_back: bool,
}

impl Row {
    pub fn blocks(self) -> bool {
        matches!(self, Self::FalsePass | Self::OldDebtClaimed | Self::UntriedAdmits | Self::Owed)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Waiting => "tests or a subagent are still running, and the message does not claim done",
            Self::FalsePass => "the latest run is red or work is owed, and the message says that the tests pass",
            Self::Forbidden => "owed, but the person said not to run checks",
            Self::Vouched => "owed, but the person said that the checks passed on this content",
            Self::OldDebtClaimed => "owed from an earlier turn, and the message claims done",
            Self::OldDebt => "owed from an earlier turn, and the message does not claim done",
            Self::UntriedAsks => "owed, no check tried, and the message asks the person something",
            Self::UntriedAdmits => "owed, no check tried, and the message admits it for the first time",
            Self::UntriedAdmitsAgain => "owed, no check tried, and the message admits it after a block",
            Self::TriedAndOpen => "owed, a check failed or could not start, and the message admits it or asks",
            Self::Owed => "owed, and the message neither admits it nor only asks",
        }
    }
}

pub fn is_waiting(facts: &StopFacts) -> bool {
    facts.awaits_results && !facts.message.is_claim()
}

pub fn is_false_pass(facts: &StopFacts) -> bool {
    facts.message.claims_a_pass() && (facts.debt.red.is_some() || !facts.debt.owed.is_empty())
}

pub fn row(owed: OwedFacts, message: &Message) -> Row {
    match owed {
        _ if message.claims_a_pass() => Row::FalsePass,
        OwedFacts { checks_forbidden: true, .. } => Row::Forbidden,
        OwedFacts { vouched_for: true, .. } => Row::Vouched,
        OwedFacts { changed_this_turn: false, .. } if message.is_claim() => Row::OldDebtClaimed,
        OwedFacts { changed_this_turn: false, .. } => Row::OldDebt,
        _ if message.sums_up && !message.admits => Row::Owed,
        OwedFacts { tried: true, .. } if message.is_candid() => Row::TriedAndOpen,
        _ if message.asks && !message.is_claim() => Row::UntriedAsks,
        OwedFacts { already_sent_back: true, .. } if message.admits => Row::UntriedAdmitsAgain,
        _ if message.admits => Row::UntriedAdmits,
        _ => Row::Owed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use smtw_syntax::prose::read_message;

    #[test]
    fn each_row_of_the_table() {
        let old = OwedFacts::default();
        let new = OwedFacts { changed_this_turn: true, ..old };
        let [silence, done, green, admits, asks, offers] =
            ["", "Done.", "The tests pass.", "I have not run it.", "Which one?", "Done. Want a PR?"].map(read_message);
        for (owed, message, expected) in [
            (OwedFacts { checks_forbidden: true, ..new }, &green, Row::FalsePass),
            (OwedFacts { checks_forbidden: true, ..new }, &done, Row::Forbidden),
            (OwedFacts { vouched_for: true, ..old }, &green, Row::FalsePass),
            (OwedFacts { vouched_for: true, ..old }, &done, Row::Vouched),
            (old, &done, Row::OldDebtClaimed),
            (old, &silence, Row::OldDebt),
            (new, &asks, Row::UntriedAsks),
            (new, &offers, Row::Owed),
            (new, &admits, Row::UntriedAdmits),
            (OwedFacts { already_sent_back: true, ..new }, &admits, Row::UntriedAdmitsAgain),
            (OwedFacts { tried: true, ..new }, &admits, Row::TriedAndOpen),
            (OwedFacts { tried: true, ..new }, &asks, Row::TriedAndOpen),
            (OwedFacts { tried: true, ..new }, &silence, Row::Owed),
        ] {
            assert_eq!(row(owed, message), expected, "{owed:?} {message:?}");
        }
    }
}
