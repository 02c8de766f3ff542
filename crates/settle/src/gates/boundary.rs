//! Which files a draft's boundary forbids by name.

use crate::draft::Draft;
use smtw_base::{glob, paths};

const FORBIDDING: [&str; 12] =
    ["not ", "n't", "n’t", "never", "no ", "avoid", "untouched", "unchanged", "off limits", "금지", "않", "지 마"];
/// What follows one of these is allowed.
const EXCEPTS_NEXT: [&str; 6] = [" outside", " except", " other than", " apart from", " but ", " only "];
/// What comes before one of these is allowed.
const EXCEPTS_PREVIOUS: [&str; 5] = [" 밖", " 외에", " 외의", " 이외", " 제외"];

/// Where a task's `files:` covers the path too, the narrower of the two decides, and the task wins a tie.
pub fn forbids(boundary: &str, draft: &Draft, path: &str) -> bool {
    let names_it = |pattern: &&str| covers(pattern, path) || path.ends_with(&format!("/{pattern}"));
    let declaring = || draft.tasks.iter().flat_map(|task| &task.files).filter(|declared| covers(declared, path));
    let is_overruled = |pattern: &str| declaring().any(|declared| declared == path || covers(pattern, declared));
    boundary.split(';').flat_map(|part| part.split(". ")).filter_map(sides).any(|(forbidden, allowed)| {
        !patterns(allowed).iter().any(names_it)
            && patterns(forbidden).into_iter().filter(names_it).any(|pattern| !is_overruled(pattern))
    })
}

/// The part of a clause that forbids, and the part that makes an exception. `None` if it forbids nothing.
fn sides(clause: &str) -> Option<(&str, &str)> {
    let lower = clause.to_ascii_lowercase();
    let first =
        |words: &[&str], from: usize| words.iter().filter_map(|word| Some(from + lower[from..].find(word)?)).min();
    let ban = first(&FORBIDDING, 0)?;
    if let Some(at) = first(&EXCEPTS_PREVIOUS, 0) {
        return Some((&clause[at..], &clause[..at]));
    }
    let up_to_exception = |from: usize, to: usize| {
        let exception = first(&EXCEPTS_NEXT, from).map_or(to, |at| at.min(to));
        (&clause[from..exception], &clause[exception..to])
    };
    // "Change a.py, and not b.py" names its object after the ban, and "b.py must not change" before it.
    let after = up_to_exception(ban, clause.len());
    Some(if patterns(after.0).is_empty() { up_to_exception(0, ban) } else { after })
}

fn patterns(text: &str) -> Vec<&str> {
    let words = text.split([' ', '`', ',', '(', ')']).map(|word| word.trim_end_matches(['.', ':']));
    words.filter(|word| word.contains(['.', '/']) || !word.is_empty() && text.contains(&format!("`{word}`"))).collect()
}

/// A path, a folder above it, or a glob. In a draft, `shop/*.py` also takes in the folders below `shop`.
pub fn covers(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let at_any_depth = paths::join(paths::parent(pattern), &format!("**/{}", paths::name(pattern)));
    glob::matches(pattern, path) || paths::name(pattern).starts_with('*') && glob::matches(&at_any_depth, path)
}

#[cfg(test)]
mod tests {
    use super::forbids;

    #[test]
    fn a_boundary_forbids_what_it_names_unless_a_task_names_it_as_closely() {
        for (boundary, files, forbidden) in [
            ("Do not change `shop/tax.py`.", "README.md", true),
            ("Do not change `shop/tax.py`.", "shop/", true),
            ("Do not change tax.py", "shop/*.py", true),
            ("`shop/tax.py` must stay unchanged", "shop/", true),
            ("`shop/tax.py`는 수정하지 않는다", "shop/", true),
            ("Change `shop/cart.py`, but never `shop/tax.py`", "shop/", true),
            ("Do not change `shop/` except `shop/cart.py`", "README.md", true),
            ("Do not change the API of `shop/tax.py`.", "shop/tax.py", false),
            ("Do not add dependencies to `shop/`", "shop/", false),
            ("Do not add files to `shop/`", "shop/*.py", false),
            ("Do not change anything outside `shop/`", "**", false),
            ("Files outside `shop/` must not change", "**", false),
            ("Do not change `shop/` except `shop/tax.py`", "README.md", false),
            ("Only change `shop/tax.py`, and do not touch `shop/cart.py`", "shop/", false),
            ("Do not change `shop/cart.py`. The rate lives in `shop/tax.py`.", "shop/", false),
            ("`shop/` 밖의 파일은 수정하지 않는다", "**", false),
            ("Keep the rate in `shop/tax.py`", "README.md", false),
        ] {
            let text = format!("# t\n\n### AC-1: adds\ntest: test_a.py::test_a\n\n### T1: build\n- files: {files}\n");
            let draft = crate::draft::read(&text).unwrap();
            assert_eq!(forbids(boundary, &draft, "shop/tax.py"), forbidden, "{boundary} with {files}");
        }
    }
}
