//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::shell::limits::BRACE_WORDS;
use crate::shell::syntax::{Part, Text, push_literal};
use std::cell::Cell;

/// A word of more pieces than this counts as several against the limit.
const PIECES_PER_WORD: usize = 64;

#[derive(Clone, Copy)]
enum Piece<'a> {
    Char(char),
    Whole(&'a Part),
}

/// The words that `word` stands for, or one unknown word once `spent` passes the line's limit.
pub fn expand(word: Text, spent: &Cell<usize>) -> Vec<Text> {
    let has = |sign: &str| word.parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(sign)));
    if !has("{") || !has(",") && !has("..") {
        return vec![word];
    }
    let unknown = || vec![Text { parts: vec![Part::Opaque(word.parts.clone())], source: word.source.clone() }];
    if spent.get() > BRACE_WORDS {
        return unknown();
    }
    let mut pieces = Vec::new();
    for part in &word.parts {
        match part {
            Part::Bare(text) => pieces.extend(text.chars().map(Piece::Char)),
            part => pieces.push(Piece::Whole(part)),
        }
    }
    let literal = word.parts.iter().map(|part| if let Part::Quoted(text) = part { text.len() } else { 0 });
    let cost = 1 + (pieces.len() + literal.sum::<usize>()) / PIECES_PER_WORD;
    let (mut todo, mut words) = (vec![pieces], Vec::new());
    while let Some(pieces) = todo.pop() {
        let Some((open, close, choices)) = first_braces(&pieces) else {
            words.push(Text { parts: join(&pieces), source: word.source.clone() });
            continue;
        };
        spent.set(spent.get() + choices.len() * cost);
        if spent.get() > BRACE_WORDS {
            return unknown();
        }
        todo.extend(choices.iter().rev().map(|choice| [&pieces[..open], choice, &pieces[close + 1..]].concat()));
    }
    words
}

/// The leftmost pair of braces that expands, and its choices.
fn first_braces<'a>(pieces: &[Piece<'a>]) -> Option<(usize, usize, Vec<Vec<Piece<'a>>>)> {
    let (mut open, mut best) = (Vec::<Vec<usize>>::new(), None::<Vec<usize>>);
    for (at, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Char('{') => open.push(vec![at]),
            Piece::Char(',') => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            Piece::Char('}') => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(at);
                let leftmost = best.as_ref().is_none_or(|best| marks[0] < best[0]);
                if leftmost && (marks.len() > 2 || sequence(&pieces[marks[0] + 1..at]).is_some()) {
                    best = Some(marks);
                }
            }
            _ => {}
        }
    }
    let marks = best?;
    let (open, close) = (marks[0], marks[marks.len() - 1]);
    let choices = match marks.len() {
        2 => sequence(&pieces[open + 1..close])?.map(|text| text.chars().map(Piece::Char).collect()).collect(),
        _ => marks.windows(2).map(|pair| pieces[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    Some((open, close, choices))
}

fn sequence(pieces: &[Piece]) -> Option<impl Iterator<Item = String> + use<>> {
    let chars = pieces.iter().map(|piece| if let Piece::Char(c) = piece { Some(*c) } else { None });
    let text: String = if pieces.len() < 32 { chars.collect::<Option<_>>()? } else { return None };
    let (from, rest) = text.split_once("..")?;
    let (to, stride) = rest.split_once("..").unwrap_or((rest, "1"));
    let stride = i64::from(stride.parse::<i32>().ok()?).abs().max(1);
    let letters = [from, to].iter().all(|end| matches!(end.as_bytes(), [byte] if byte.is_ascii_alphabetic()));
    let number = |end: &str| if letters { Some(end.as_bytes()[0].into()) } else { end.parse::<i32>().ok() };
    let padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if padded { from.len().max(to.len()) } else { 0 };
    let (from, to) = (i64::from(number(from)?), i64::from(number(to)?));
    let values = (0..=(to - from).abs() / stride).map(move |turn| from + turn * stride * (to - from).signum());
    let show = move |value: i64| if letters { char::from(value as u8).into() } else { format!("{value:0width$}") };
    Some(values.take(BRACE_WORDS + 1).map(show))
}

fn join(pieces: &[Piece]) -> Vec<Part> {
    let mut parts = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Char(c) => push_literal(&mut parts, c.encode_utf8(&mut [0; 4]), false),
            Piece::Whole(part) => parts.push((*part).clone()),
        }
    }
    parts
}
