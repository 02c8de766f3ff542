//! The size of a change, for its tier.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::HashMap;

/// A diff takes time in the square of what differs. A stretch longer than this is compared without regard to order.
const MOST_ALIGNED: usize = 2000;

/// Lines added and removed. It depends on the two texts alone, and not on how busy the machine is.
pub fn changed_lines(old: &str, new: &str) -> usize {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    if old.len().max(new.len()) <= MOST_ALIGNED {
        let edits = capture_diff_slices(Algorithm::Myers, old, new).into_iter().filter(|op| op.tag() != DiffTag::Equal);
        return edits.map(|op| op.old_range().len() + op.new_range().len()).sum();
    }
    let mut balance: HashMap<&str, isize> = HashMap::new();
    old.iter().for_each(|line| *balance.entry(line).or_default() -= 1);
    new.iter().for_each(|line| *balance.entry(line).or_default() += 1);
    balance.values().map(|count| count.unsigned_abs()).sum()
}

#[cfg(test)]
mod tests {
    use super::changed_lines;

    #[test]
    fn added_and_removed_lines_are_counted_at_any_size() {
        assert_eq!(changed_lines("a\nb\nc\n", "a\nB\nc\nd\n"), 3);
        assert_eq!(changed_lines("a\r\nb\r\n", "a\nb\n"), 0);
        let long: String = (0..50_000).map(|number| format!("line {number}\n")).collect();
        assert_eq!(changed_lines(&long, &format!("first\n{long}last\n")), 2);
    }
}
