//! Running tree-sitter until the first syntax error. Recovering is the slow part of parsing, can take quadratic time,
//! and gives a tree that we would throw away.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// The clock decides only how soon an error is noticed, never the result. The tree may still hold one.
pub(super) fn parse_until_error(language: &Language, source: &str, earlier: Option<&Tree>) -> Option<Tree> {
    let began = Instant::now();
    parse(language, source, earlier, |bytes| began.elapsed() > Duration::from_micros(20_000 + 5 * bytes as u64))
}

fn parse(language: &Language, source: &str, earlier: Option<&Tree>, is_slow: impl Fn(usize) -> bool) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let has_error = Arc::new(AtomicBool::new(false));
    let run = |parser: &mut Parser, pauses: &dyn Fn(usize) -> bool| {
        let mut progress = |state: &ParseState| {
            has_error.fetch_or(state.has_error(), Relaxed);
            let stops = has_error.load(Relaxed) || pauses(state.current_byte_offset());
            if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut rest = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut rest, earlier, Some(ParseOptions::new().progress_callback(&mut progress)))
    };
    let tree = run(&mut parser, &is_slow);
    if tree.is_some() || has_error.load(Relaxed) {
        return tree;
    }
    // An error that is mended at once shows only in the log, which costs too much to keep for every file.
    let (found, mut is_mending) = (has_error.clone(), false);
    parser.set_logger(Some(Box::new(move |_, line| {
        is_mending |= line.starts_with("resume version");
        // It is a dead end, and no error, if the parse ends there.
        found.fetch_or(is_mending && line.starts_with("process version"), Relaxed);
    })));
    run(&mut parser, &|_| false)
}

#[cfg(test)]
mod tests {
    use super::super::grammars::{GRAMMARS, grammar_of};
    use super::parse;

    #[test]
    fn a_slow_parse_ends_at_a_mended_error_and_changes_no_sound_tree() {
        let language = (GRAMMARS[grammar_of("a.js").unwrap()].load)();
        let shape =
            |source: &str, slow| parse(&language, source, None, |_| slow).map(|tree| tree.root_node().to_sexp());
        let sound = "const { a } = b; (c, d) => [c] = d\n".repeat(200);
        assert!(shape(&sound, true).is_some());
        assert_eq!(shape(&sound, true), shape(&sound, false));
        assert_eq!(shape(&format!("const {{{}", " solve } = re".repeat(200)), true), None);
    }
}
