//! A sorted list of paths in two allocations, since there can be one path for every file of the tree.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct PathList {
    text: String,
    spans: Vec<Range<u32>>,
}

impl PathList {
    /// `text`: paths in any order, each followed or parted by a NUL.
    pub fn new(text: String) -> Self {
        let mut start = 0;
        let ends = memchr::memchr_iter(0, text.as_bytes()).chain([text.len()]).map(|end| end as u32);
        let mut spans: Vec<_> = ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect();
        spans.retain(|span| !span.is_empty());
        spans.sort_unstable_by_key(|span| &text.as_bytes()[span.start as usize..span.end as usize]);
        Self { text, spans }
    }

    /// What `new` makes this list from.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn contains(&self, path: &str) -> bool {
        self.first_from(path) == Some(path)
    }

    pub fn has_any_under(&self, folder: &str) -> bool {
        if self.spans.is_empty() {
            return false;
        }
        let prefix = format!("{folder}/");
        self.first_from(&prefix).is_some_and(|path| path.starts_with(&prefix))
    }

    fn first_from(&self, path: &str) -> Option<&str> {
        self.spans.get(self.spans.partition_point(|span| self.path(span) < path)).map(|span| self.path(span))
    }

    fn path(&self, span: &Range<u32>) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }
}

impl PartialEq for PathList {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

#[cfg(test)]
mod tests {
    use super::PathList;

    #[test]
    fn it_finds_whole_paths_and_folders_in_any_order() {
        let list = PathList::new("b/c\0a.b\0한/글\0ab/c".into());
        assert_eq!(
            ["b/c", "한/글", "ab/c", "b", "a", ""].map(|path| list.contains(path)),
            [true, true, true, false, false, false]
        );
        assert_eq!(
            ["b", "한", "ab", "a", "b/c"].map(|path| list.has_any_under(path)),
            [true, true, true, false, false]
        );
    }
}
