//! From text to the flat list. Two versions of a file are nearly always parsed in turn, and the second reuses most of
//! the first: both tree-sitter's nodes and our copies of them.

use super::Entry;
use super::grammars::{GRAMMARS, Names, names};
use super::strict::parse_until_error;
use std::cell::Cell;
use std::rc::Rc;

/// Deeper trees are "unknown", which bounds every recursive walk.
const MAX_DEPTH: usize = 250;

thread_local! {
    static LAST_PARSED: Cell<Option<Parsed>> = const { Cell::new(None) };
}

struct Parsed {
    grammar: usize,
    source: Vec<u8>,
    tree: tree_sitter::Tree,
    entries: Rc<Vec<Entry>>,
}

/// An earlier parse whose tree has been told of an edit. Its entries stand where they stood before that.
struct Edited {
    parsed: Parsed,
    edit: tree_sitter::InputEdit,
}

pub(super) fn entries(grammar: usize, source: &str) -> Option<Rc<Vec<Entry>>> {
    let language = (GRAMMARS[grammar].load)();
    let earlier = LAST_PARSED.take().filter(|last| last.grammar == grammar).and_then(|last| last.edited_into(source));
    let tree = parse_until_error(&language, source, earlier.as_ref().map(|last| &last.parsed.tree))?;
    let entries = Rc::new(flatten(&tree, names(grammar, &language), earlier.as_ref())?);
    LAST_PARSED.set(Some(Parsed { grammar, source: source.as_bytes().to_vec(), tree, entries: entries.clone() }));
    Some(entries)
}

impl Parsed {
    /// Itself, told of the one edit that gives `source`, if that leaves most of the text alone.
    fn edited_into(mut self, source: &str) -> Option<Edited> {
        let (old, new) = (&self.source[..], source.as_bytes());
        let start = source.floor_char_boundary(old.iter().zip(new).take_while(|(a, b)| a == b).count());
        let same_tail = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let new_end = source.ceil_char_boundary(new.len() - same_tail);
        let old_end = old.len() - (new.len() - new_end);
        let point = |text: &[u8]| tree_sitter::Point {
            row: memchr::memchr_iter(b'\n', text).count(),
            column: text.len() - memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1),
        };
        if 2 * (new_end - start) >= new.len() {
            return None;
        }
        let edit = tree_sitter::InputEdit {
            start_byte: start,
            old_end_byte: old_end,
            new_end_byte: new_end,
            start_position: point(&new[..start]),
            old_end_position: point(&old[..old_end]),
            new_end_position: point(&new[..new_end]),
        };
        self.tree.edit(&edit);
        Some(Edited { parsed: self, edit })
    }
}

impl Edited {
    /// The earlier entry of a node that tree-sitter kept whole, at the same depth.
    fn kept(&self, node: &Entry, depth: usize) -> Option<usize> {
        let (entries, edit) = (&self.parsed.entries, &self.edit);
        let start = match node.bytes.start as usize {
            start if node.bytes.end as usize <= edit.start_byte => start,
            start => start.checked_sub(edit.new_end_byte)? + edit.old_end_byte,
        };
        let first = entries.partition_point(|entry| (entry.bytes.start as usize) < start);
        let mut there = (first..entries.len()).take_while(|&at| entries[at].bytes.start as usize == start);
        // An id is an address, which no other node can have while the earlier tree lives.
        let found = there.find(|&at| entries[at].id == node.id && std::ptr::eq(entries[at].kind, node.kind))?;
        let line = std::iter::successors(Some(found), |&at| (at > 0).then(|| entries[at].parent as usize));
        (line.count() == depth + 1).then_some(found)
    }

    /// Adds the descendants of the last entry, if they were kept.
    fn copy_inside(&self, entries: &mut Vec<Entry>, depth: usize) -> Option<()> {
        let (index, node) = (entries.len() - 1, entries.last_mut()?);
        let from = self.kept(node, depth)?;
        let was = &self.parsed.entries[from];
        let shift = |old: u32, new: u32| move |value: u32| value - old + new;
        let (byte, line) = (shift(was.bytes.start, node.bytes.start), shift(was.line, node.line));
        let place = shift(from as u32, index as u32);
        node.after = place(was.after);
        entries.extend(self.parsed.entries[from + 1..was.after as usize].iter().map(|old| Entry {
            bytes: byte(old.bytes.start)..byte(old.bytes.end),
            line: line(old.line),
            parent: place(old.parent),
            after: place(old.after),
            ..*old
        }));
        Some(())
    }
}

fn flatten(parsed: &tree_sitter::Tree, names: &'static Names, earlier: Option<&Edited>) -> Option<Vec<Entry>> {
    if parsed.root_node().has_error() {
        return None;
    }
    let mut entries: Vec<Entry> = Vec::with_capacity(parsed.root_node().descendant_count());
    let (mut cursor, mut open) = (parsed.walk(), Vec::new());
    loop {
        let (node, index) = (cursor.node(), entries.len() as u32);
        entries.push(Entry {
            id: node.id(),
            kind: names.kinds.get(usize::from(node.kind_id()))?,
            field: names.fields.get(cursor.field_id().map_or(0, |id| usize::from(id.get())))?,
            bytes: node.start_byte() as u32..node.end_byte() as u32,
            line: node.start_position().row as u32 + 1,
            parent: open.last().copied().unwrap_or(0),
            after: index + 1,
        });
        let mut is_copied = || earlier.and_then(|earlier| earlier.copy_inside(&mut entries, open.len())).is_some();
        if node.child_count() > 0 && !is_copied() && cursor.goto_first_child() {
            open.push(index);
            if open.len() > MAX_DEPTH {
                return None;
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(closed) = open.pop() else { return Some(entries) };
            entries[closed as usize].after = entries.len() as u32;
            cursor.goto_parent();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::grammars::grammar_of;
    use super::{LAST_PARSED, entries};
    use crate::testmodel::tests::wrap;

    const BODIES: [(&str, [&str; 4]); 5] = [
        ("py", ["assert f(1) == '값'", "if a:\n    b()\nc()", "if a:\n    b()\n    c()", "# note\nx = [1,\n2]"]),
        ("ts", ["expect(f(1)).toBe('값')", "if (a) { b() } c()", "if (a) { b(); c() }", "// note\nlet x = `a${1}\n`"]),
        ("rs", ["assert_eq!(f(1), \"값\");", "if a { b(); } c();", "if a { b(); c(); }", "// note\nlet x = [1,\n2];"]),
        ("go", ["t.Error(f(1), \"값\")", "if a { b() }\nc()", "if a { b()\nc() }", "// note\nx := []int{1,\n2}"]),
        (
            "java",
            ["check(f(1), \"값\");", "if (a) { b(); } c();", "if (a) { b(); c(); }", "// note\nint[] x = {1,\n2};"],
        ),
    ];

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 100, rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_earlier_parse_changes_nothing(
            language in 0..BODIES.len(),
            mut parts in proptest::collection::vec(0..4_usize, 6..12),
            edits in proptest::collection::vec((0..6_usize, 0..2_usize, proptest::option::of(0..4_usize)), 2..6),
        ) {
            let (extension, bodies) = BODIES[language];
            let shape = |source: &str| {
                let found = entries(grammar_of(&format!("a.{extension}")).unwrap(), source).unwrap();
                found.iter().map(|e| (&e.kind.name, e.field, e.bytes.clone(), e.line, e.parent, e.after)).collect::<Vec<_>>()
            };
            let versions: Vec<String> = edits.into_iter().map(|(at, removed, added)| {
                let at = at % parts.len();
                parts.splice(at..at + removed, added);
                parts.chunks(2).map(|pair| wrap(extension, &pair.iter().map(|n| bodies[*n]).collect::<Vec<_>>().join("\n"))).collect()
            }).collect();
            let in_turn: Vec<_> = versions.iter().map(|source| shape(source)).collect();
            for (source, reused) in versions.iter().zip(in_turn) {
                LAST_PARSED.take();
                proptest::prop_assert_eq!(reused, shape(source), "{}", source);
            }
        }
    }
}
