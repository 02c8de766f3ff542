//! INI files as Python's tools read them: `=` or `:` after a key, and indented lines that continue its value.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub section: &'a str,
    pub key: &'a str,
    /// The value's lines, trimmed, without the empty ones.
    pub lines: Vec<&'a str>,
}

impl<'a> Entry<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| line.split_whitespace())
    }
}

pub fn read(text: &str) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut section = "";
    let mut key_indent = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if let Some(entry) = entries.last_mut().filter(|_| key_indent.is_some_and(|key| indent > key)) {
            entry.lines.push(content);
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            section = name.trim();
            key_indent = None;
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            let lines = Some(value.trim()).filter(|value| !value.is_empty()).into_iter().collect();
            entries.push(Entry { section, key: key.trim(), lines });
            key_indent = Some(indent);
        }
    }
    entries
}

/// The entry with this key in one of these sections.
pub fn find<'a>(text: &'a str, sections: &[&str], key: &str) -> Option<Entry<'a>> {
    read(text).into_iter().rfind(|entry| entry.key == key && sections.contains(&entry.section))
}

#[cfg(test)]
mod tests {
    #[test]
    fn indented_lines_continue_a_value() {
        let text = "\u{feff}[tool:pytest]\r\ntestpaths =\r\n    a b\r\n    # c\r\n\r\n    d\r\n\
            [other]\r\n  x: 1\r\n  y = 2\r\n";
        let words = |section, key| super::find(text, &[section], key).map(|entry| entry.words().collect::<Vec<_>>());
        assert_eq!(words("tool:pytest", "testpaths"), Some(vec!["a", "b", "d"]));
        assert_eq!(words("other", "y"), Some(vec!["2"]));
        assert_eq!(words("other", "testpaths"), None);
    }
}
