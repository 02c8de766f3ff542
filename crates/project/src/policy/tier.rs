//! How much ceremony a change has earned.

use super::{is_incidental, is_risk_path};
use crate::config::{Config, Tier};
use smtw_base::text::one_line;

/// One file of a change.
#[derive(Clone, Debug)]
pub struct Touched {
    pub path: String,
    /// Lines added and removed.
    pub lines: usize,
}

const QUICK_FIX_FILES: usize = 2;
const QUICK_FIX_LINES: usize = 20;
const STANDARD_FILES: usize = 10;
const STANDARD_LINES: usize = 400;

/// A change's tier, and why.
pub fn tier(config: &Config, change: &[Touched]) -> (Tier, String) {
    let (mut files, mut lines, mut floor) = (0, 0, None);
    for file in change {
        let mut tiers = config.policy.tiers.iter().rev();
        let mapped = tiers.find(|(_, paths)| paths.iter().any(|path| path.matches(&file.path))).map(|(tier, _)| *tier);
        let name = || one_line(&file.path, 100);
        match mapped {
            Some(Tier::Complex) => return (Tier::Complex, format!("the config maps {} to complex", name())),
            Some(Tier::Standard) => floor = Some(format!("the config maps {} to standard", name())),
            Some(Tier::QuickFix) => continue,
            None if is_risk_path(config, &file.path) => return (Tier::Complex, format!("{} is a risk path", name())),
            None if is_incidental(&file.path) => continue,
            None => {}
        }
        files += 1;
        lines += file.lines;
    }
    let count = |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
    let size = format!("{} changed in {}", count(lines, "line"), count(files, "source file"));
    if files > STANDARD_FILES || lines > STANDARD_LINES {
        (Tier::Complex, format!("{size}; standard ends at {STANDARD_LINES} lines or {STANDARD_FILES} files"))
    } else if files > QUICK_FIX_FILES || lines > QUICK_FIX_LINES {
        (Tier::Standard, format!("{size}; quick-fix ends at {QUICK_FIX_LINES} lines or {QUICK_FIX_FILES} files"))
    } else {
        floor.map_or((Tier::QuickFix, size), |why| (Tier::Standard, why))
    }
}
