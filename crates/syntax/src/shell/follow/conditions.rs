//! The outcome of `test`, `[[ ]]` and `(( ))`, where it is sure.

use super::Follower;
use super::route::{NONZERO, Route, ZERO, is_known};
use crate::shell::syntax::is_name;
use crate::shell::{Place, Presence, listed};

impl Follower<'_> {
    pub(super) fn test(&mut self, args: &[&str], route: &Route, place: &Place) -> Option<bool> {
        match *args {
            ["!", ref rest @ ..] if rest.len() < 4 => self.test(rest, route, place).map(|ok| !ok),
            [text] | ["-n", text] => is_known(text).then_some(!text.is_empty()),
            ["-z", text] => is_known(text).then_some(text.is_empty()),
            [kind @ ("-e" | "-f" | "-d"), path] if *place == Place::Here => {
                match self.presence(route, &Self::locate(route, path)?) {
                    Presence::File => Some(kind != "-d"),
                    Presence::Folder => Some(kind != "-f"),
                    Presence::Absent => Some(false),
                    Presence::Doubtful | Presence::Unseen => None,
                }
            }
            [left, operator, right] => compare(left, operator, right),
            _ => None,
        }
    }
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let [left, right] = [left, right].map(|side| side.replace(ZERO, "0"));
    let order = match (left.parse::<i64>(), right.parse::<i64>()) {
        (Ok(a), Ok(b)) if operator.starts_with('-') || a.to_string() == left && b.to_string() == right => a.cmp(&b),
        (_, Ok(0)) if left.chars().eq([NONZERO]) => std::cmp::Ordering::Greater,
        (Ok(0), _) if right.chars().eq([NONZERO]) => std::cmp::Ordering::Less,
        _ if listed("= == !=", operator) && is_known(&left) && is_known(&right) && !right.contains(['*', '?', '[']) => {
            left.cmp(&right)
        }
        _ => return None,
    };
    match operator {
        "=" | "==" | "-eq" => Some(order.is_eq()),
        "!=" | "-ne" => Some(order.is_ne()),
        "-gt" => Some(order.is_gt()),
        "-ge" => Some(order.is_ge()),
        "-lt" => Some(order.is_lt()),
        "-le" => Some(order.is_le()),
        _ => None,
    }
}

/// Decides a plain comparison. In any other expression, the variables that it names may change.
pub fn arithmetic(expression: &str, route: &mut Route) -> Option<bool> {
    let value = |side: &str| match route.shell.variables.get(side.trim()).map(|variable| &variable.values[..]) {
        Some([value]) => value.to_string(),
        _ => side.trim().to_owned(),
    };
    let operators = [("==", "-eq"), ("!=", "-ne"), (">", "-gt")];
    let comparison = operators.iter().find_map(|(sign, operator)| Some((expression.split_once(sign)?, *operator)));
    let ((left, right), operator) = comparison.unwrap_or(((expression, "0"), "-ne"));
    let outcome = compare(&value(left), operator, &value(right));
    if outcome.is_none() {
        let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| is_name(name));
        names.take(16).for_each(|name| route.shell_mut().forget(name));
    }
    outcome
}

/// Whether a word that is given to `exit` or `return` means success.
pub fn exit_status(word: &str) -> Option<bool> {
    compare(word, "-eq", "0")
}
