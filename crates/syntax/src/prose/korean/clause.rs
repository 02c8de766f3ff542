//! Korean sentences as clauses, parted at their connective endings.

pub type Pieces = &'static [&'static str];

/// Things that pass or fail.
pub const CHECK: Pieces = pieces! {테스트 검사 빌드 린트 컴파일 체크 검증 케이스 스위트 설치 ci xcheck test jest e2e};
pub const STILL: Pieces = pieces! {아직 여전히 계속 그대로};

#[derive(Debug, Default)]
pub struct Clause<'a> {
    pub words: Vec<&'a str>,
    /// The words run together, because writers disagree about the spaces.
    pub text: String,
    /// It ends in "if", "when" or "whether", so it states no fact.
    pub supposed: bool,
    /// One bit for each of its characters, which rules most pieces out without a search.
    bits: u128,
}

fn bit(c: char) -> u128 {
    1 << (c as u32 % 127)
}

impl Clause<'_> {
    fn holds(&self, piece: &str) -> bool {
        piece.chars().all(|c| self.bits & bit(c) != 0) && self.text.contains(piece)
    }

    pub fn has(&self, pieces: Pieces) -> bool {
        pieces.iter().any(|piece| self.holds(piece))
    }

    pub fn ends(&self, pieces: Pieces) -> bool {
        ends(&self.text, pieces)
    }

    /// The text before and after each occurrence of any of the pieces.
    pub fn around(&self, pieces: Pieces) -> impl Iterator<Item = (&str, &str)> {
        let found = pieces.iter().filter(|piece| self.holds(piece));
        let places = found.flat_map(|piece| self.text.match_indices(piece));
        places.map(|(at, piece)| (&self.text[..at], &self.text[at + piece.len()..]))
    }

    /// Whether one of the stems has one of the endings. The ending `""` is the end of the clause.
    pub fn inflects(&self, stems: Pieces, endings: Pieces) -> bool {
        self.around(stems).any(|(_, after)| starts(after, endings))
    }
}

pub fn has(text: &str, pieces: Pieces) -> bool {
    pieces.iter().any(|piece| text.contains(piece))
}

pub fn starts(text: &str, pieces: Pieces) -> bool {
    pieces.iter().any(|piece| if piece.is_empty() { text.is_empty() } else { text.starts_with(piece) })
}

pub fn ends(text: &str, pieces: Pieces) -> bool {
    pieces.iter().any(|piece| text.ends_with(piece))
}

/// Whether the last syllable closes with ㄹ, the mark of the future.
pub fn ends_in_rieul(text: &str) -> bool {
    text.chars().next_back().is_some_and(|c| ('가'..='힣').contains(&c) && (c as u32 - '가' as u32) % 28 == 8)
}

pub fn clauses(sentence: &str) -> Vec<Clause<'_>> {
    let chunks: Vec<&str> = sentence.split([' ', '(']).filter(|chunk| !chunk.is_empty()).collect();
    let mut clauses = Vec::new();
    let mut open = Clause::default();
    for (at, chunk) in chunks.iter().enumerate() {
        let word = chunk.trim_matches(|c: char| !c.is_alphanumeric());
        if !word.is_empty() {
            open.words.push(word);
            open.text.push_str(word);
            open.bits = word.chars().fold(open.bits, |bits, c| bits | bit(c));
        }
        let next = chunks.get(at + 1).copied().unwrap_or_default();
        open.supposed = ends(word, pieces! {면 경우 경우에 경우에는 때 때는 도록 면요})
            && !ends(word, pieces! {화면 측면 반면 표면 전면 장면 왜냐하면})
            && !starts(next, pieces! {됩 돼 좋 감사 합니 했})
            || word == "시";
        let joins = ends(
            word,
            pieces! {지만 는데 은데 인데 으나 으며 하며 되며 어서 아서 해서 돼서 라서 니까 므로 되어 없어 때문에},
        ) || word.ends_with('고')
            && !ends(word, pieces! {다고 라고 려고 참고 경고 보고})
            && !starts(next, pieces! {있 싶 계});
        if (open.supposed || joins || chunk.ends_with([',', ';', ')', '—', '→'])) && !open.words.is_empty() {
            clauses.push(std::mem::take(&mut open));
        }
    }
    clauses.extend((!open.words.is_empty()).then_some(open));
    clauses
}
