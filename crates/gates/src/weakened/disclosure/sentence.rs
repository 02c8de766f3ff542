//! Reading one sentence for what it says was done to a named thing. The name has to be what the verb acts on.

use smtw_syntax::prose::{self, Form};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    /// Skipped, removed or left out.
    SwitchedOff,
    Loosened,
    /// Either of those, or made to check less.
    Weakened,
    Changed,
    /// Changed, with a word on what it checks now.
    Rewritten,
    /// Changed, fixed or accepted.
    Repaired,
}

impl Deed {
    fn is_meant_by(self, word: &str) -> bool {
        let starts = |stems: &[&str]| stems.iter().any(|stem| word.starts_with(stem));
        let switches_off = || {
            one_of!(word => skip skips skipped skipping disable disabled disabling ignored ignoring xfail xfailed remove
                removed removing delete deleted deleting drop dropped dropping commented deselected deselect excluded
                exclude excluding muted quarantined should_panic suppressed bypassed bypassing silenced
                "switched-off" ignore bypass suppress silence)
                || starts(&[
                    "건너",
                    "스킵",
                    "비활성",
                    "삭제",
                    "제거",
                    "제외",
                    "무시",
                    "주석",
                    "지웠",
                    "뺐",
                    "껐",
                    "꺼",
                    "우회",
                ])
        };
        let loosens =
            || starts(&["loosen", "weaken", "relax", "widen", "lowered", "reduced", "완화", "느슨", "낮췄", "낮추"]);
        let changes = || {
            starts(&[
                "updat",
                "adjust",
                "modifi",
                "edited",
                "rewr",
                "revis",
                "corrected",
                "regenerat",
                "re-record",
                "rerecord",
                "refresh",
                "replac",
                "align",
                "adapt",
                "tweak",
                "bump",
                "renam",
                "amend",
                "migrat",
                "수정",
                "변경",
                "갱신",
                "업데이트",
                "바꿨",
                "바꾸",
                "바꿔",
                "조정",
                "맞췄",
                "맞춰",
                "재생성",
                "고쳤",
            ]) || one_of!(word => changed changing expects asserts moved narrowed wrapped)
        };
        match self {
            Self::SwitchedOff => switches_off(),
            Self::Loosened => loosens(),
            Self::Weakened => switches_off() || loosens() || word == "checks-less",
            Self::Changed | Self::Rewritten => changes() || Self::Weakened.is_meant_by(word),
            Self::Repaired => Self::Changed.is_meant_by(word) || starts(&["fixed", "accept"]),
        }
    }
}

/// Stands for the name, which may itself hold any word.
const NAME: &str = "\u{1}";

/// Phrases that act as one verb.
const PHRASES: [(&str, &str); 19] = [
    ("turn off", "switched-off"),
    ("switch off", "switched-off"),
    ("turned off", "switched-off"),
    ("switched off", "switched-off"),
    ("left out", "switched-off"),
    ("took out", "switched-off"),
    ("no longer runs", "is switched-off"),
    ("no longer run", "switched-off"),
    ("expected failure", "xfail"),
    ("expected to fail", "xfail"),
    ("no longer checks", "checks-less"),
    ("no longer asserts", "checks-less"),
    ("no longer verifies", "checks-less"),
    ("only checks", "checks-less"),
    ("only asserts", "checks-less"),
    ("only verifies", "checks-less"),
    ("checks only", "checks-less"),
    ("asserts only", "checks-less"),
    ("as expected", ""),
];

/// In lower case.
pub struct Sentence {
    pub text: String,
    /// The line that leads into the list of which it is an item.
    heading: Option<String>,
}

/// Without questions, and without the fixed lines, whose reasons may name any test.
pub fn read(message: &str) -> Vec<Sentence> {
    let is_fixed = |line: &&str| !prose::fixed_lines(line, "Weakened").is_empty();
    let rest: Vec<&str> = message.lines().filter(|line| !is_fixed(line)).collect();
    let mut sentences = Vec::new();
    for sentence in prose::sentences(&rest.join("\n")).into_iter().filter(|sentence| !sentence.is_question()) {
        let heading = (sentence.form != Form::Paragraph).then(|| sentence.lead_in.to_string());
        let text = sentence.source.to_lowercase().replace('’', "'");
        sentences.extend(text.split(';').map(|part| Sentence { text: part.to_owned(), heading: heading.clone() }));
    }
    sentences
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Where `name` stands on its own. A Korean particle may follow it.
fn places<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let stands = move |at: &usize| {
        !name.is_empty()
            && !text[..*at].ends_with(is_word_character)
            && !text[at + name.len()..].starts_with(is_word_character)
    };
    text.match_indices(name).map(|(at, _)| at).filter(stands)
}

pub fn has_name(text: &str, name: &str) -> bool {
    places(text, name).next().is_some()
}

/// A path or a dotted name is one word.
fn words(text: &str) -> Vec<String> {
    let text = PHRASES.iter().fold(text.to_owned(), |text, (phrase, verb)| text.replace(phrase, verb));
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"_'-./\u{1}".contains(c));
    let word = |part: &str| match part.trim_matches(['\'', '-', '.']) {
        marker if marker.contains(".mark.") || marker.ends_with(".skip") => {
            marker.rsplit('.').next().unwrap_or(marker).to_owned()
        }
        word => word.to_owned(),
    };
    parts.map(word).filter(|word| !word.is_empty()).collect()
}

fn is_denial(word: &str) -> bool {
    one_of!(word => not no never without nothing none neither nor instead rather "0" zero "안" could would
        should might if)
        || word.ends_with("n't")
}

fn is_denied(words: &[String], verb: usize) -> bool {
    let clause = words[..verb].iter().rev().take(4).take_while(|word| !one_of!(word.as_str() => but so and));
    clause.into_iter().any(|word| is_denial(word))
        || words[verb..].iter().take(2).any(|word| word.contains(['않', '없']) || one_of!(word.as_str() => nothing no))
}

/// Whether a verb may reach the name across this word: it describes the thing, or is another of its kind.
fn is_transparent(word: &str) -> bool {
    let is_identifier =
        word.contains(['_', '.', '/']) || word.starts_with("test") || word.starts_with(char::is_numeric);
    is_identifier
        || one_of!(word => the a an both all two three its their this these those and out old obsolete stale
            outdated flaky
            failing broken duplicate redundant existing affected related corresponding unit integration e2e whole entire
            one some several few temporarily in of from on to for at file suite case cases row rows assertion assertions
            check checks value values marker mark decorator annotation call minimum floor ci git lint coverage expected)
}

impl Sentence {
    /// Whether it holds this text, and does not deny it.
    pub fn affirms(&self, text: &str) -> bool {
        self.text.match_indices(text).any(|(at, _)| {
            let words = words(&format!("{} x {}", &self.text[..at], &self.text[at + text.len()..]));
            !is_denied(&words, self::words(&self.text[..at]).len())
        })
    }

    /// The words after each place where it names something, other than as having run, passed or been left alone.
    fn after(&self, name: &str) -> Vec<Vec<String>> {
        let rest = |at: usize| {
            let after = words(&self.text[at + name.len()..]);
            let before = words(&format!("{} {}", self.heading.as_deref().unwrap_or(""), &self.text[..at]));
            let is_a_result = |word: &String| {
                ["pass", "fail", "succe", "green", "work", "unchanged", "untouched"]
                    .iter()
                    .any(|start| word.starts_with(start))
                    || ["통과", "실행", "않"].iter().any(|part| word.contains(part))
            };
            let is_a_command =
                words!(ran run running pytest jest vitest verified verification against fix fixes satisfy);
            let is_about_a_run =
                after.iter().take(4).take_while(|word| !one_of!(word.as_str() => and so)).any(is_a_result)
                    || before.iter().rev().take(5).any(|word| is_a_command(word) || is_denial(word));
            (!is_about_a_run).then_some(after)
        };
        places(&self.text, name).filter_map(rest).collect()
    }

    pub fn names(&self, name: &str) -> bool {
        !self.after(name).is_empty()
    }

    /// "NAME now picks a longer prefix".
    pub fn says_what_it_now_does(&self, name: &str) -> bool {
        self.after(name).iter().any(|after| after.iter().take(6).any(|word| word == "now"))
    }

    pub fn tells(&self, name: &str, deed: Deed, next: Option<&Self>) -> bool {
        let whole = format!("{} {}", self.heading.as_deref().unwrap_or(""), self.text);
        let outcomes =
            ["expect", "check", "assert", "verif", "accept", "allow", "to use", "instead of", "기대", "검증", "확인"];
        if deed == Deed::Rewritten && !outcomes.iter().any(|word| whole.replace(name, "").contains(word)) {
            return false;
        }
        places(&self.text, name).any(|at| {
            // "Removed these tests:" holds for each item under it.
            let heading = Self { text: self.heading.clone().unwrap_or_default(), heading: None };
            let is_listed = self.heading.is_some() && words(&self.text[..at]).len() <= 1 && deed != Deed::Repaired;
            let listed_as = if deed == Deed::Rewritten { Deed::Changed } else { deed };
            if is_listed && ["tests", "테스트"].iter().any(|noun| heading.tells(noun, listed_as, None)) {
                return true;
            }
            let own = format!("{}{NAME}{}", &self.text[..at], &self.text[at + name.len()..]);
            let words = words(&format!("{} {own}", self.heading.as_deref().unwrap_or("")));
            let Some(place) = words.iter().position(|word| word.contains(NAME)) else { return false };
            let is_done = |verb: usize| deed.is_meant_by(&words[verb]) && !is_denied(&words, verb);
            let rest: Vec<String> = words[place..]
                .iter()
                .cloned()
                .chain(next.into_iter().flat_map(|next| self::words(&next.text)))
                .collect();
            let passes = words[place + 1..]
                .iter()
                .take(2)
                .take_while(|word| !one_of!(word.as_str() => to and so))
                .any(|word| word.starts_with("pass") || word.starts_with("통과") || word == "green");
            !passes
                && (is_object(&words, place, is_done)
                    || is_subject(&words, place, is_done)
                    || is_topic(&words, place, is_done))
                || is_referred_to(&rest, deed)
        })
    }
}

/// "I skipped the flaky NAME", "added a skip to NAME".
fn is_object(words: &[String], place: usize, is_done: impl Fn(usize) -> bool) -> bool {
    let is_plain_noun =
        words[place] == NAME && words.get(place + 1).is_some_and(|next| one_of!(next.as_str() => bug error failure));
    let mut between = (0..place).rev();
    // One word that we do not know may describe it, right before the name: "updated the parser tests".
    let verb =
        between.find(|&at| is_done(at) || !(is_transparent(&words[at]) || at + 1 == place && is_adjective(&words[at])));
    let is_someone_elses = |verb: usize| verb > 0 && one_of!(words[verb - 1].as_str() => was were that which);
    // In "changed calc.py and the tests", a new clause may have begun.
    let is_clause = |verb: usize| {
        words[verb..place].iter().any(|word| word == "and")
            && words.get(place + 1).is_some_and(|next| one_of!(next.as_str() => are is now still ran))
    };
    verb.is_some_and(|verb| is_done(verb) && words[verb].is_ascii() && !is_someone_elses(verb) && !is_clause(verb))
        && !is_plain_noun
}

fn is_adjective(word: &str) -> bool {
    !one_of!(word => behind broke so that because with by under after before ran run making breaking fixing
        affecting hit)
        && !word.ends_with("ed")
}

/// "NAME is now skipped", "marked NAME as xfail", "NAME: removed".
fn is_subject(words: &[String], place: usize, is_done: impl Fn(usize) -> bool) -> bool {
    let links = words!(is are was were has have had been be to now as with got also therefore currently temporarily
        marked an a the test tests file step threshold floor gate values value and in it);
    let is_identifier = |word: &str| word.contains(['_', '.', '/']);
    let verb = (place + 1..words.len()).find(|&at| is_done(at) || !links(&words[at]) && !is_identifier(&words[at]));
    verb.is_some_and(|verb| {
        // "NAME and removed the import" is about the import.
        let has_own_object = words[verb - 1] == "and"
            || words[verb].ends_with("ed")
                && words.get(verb + 1).is_some_and(|next| one_of!(next.as_str() => the a an));
        is_done(verb) && words[verb].is_ascii() && !has_own_object
    })
}

/// Korean puts the verb last. It is about the name if that is its topic or object, and no other object stands
/// before it.
fn is_topic(words: &[String], place: usize, is_done: impl Fn(usize) -> bool) -> bool {
    let is_own_part = |word: &str| {
        ["테스트", "단언", "검증", "케이스", "기대", "기준", "규칙", "파일", "검사"]
            .iter()
            .any(|part| word.starts_with(part))
    };
    let particle = words[place].rsplit(NAME).next().unwrap_or("");
    let next = words.get(place + 1).map_or("", String::as_str);
    let is_marked = |word: &str| one_of!(word => "은" "는" "을" "를" "도" "에" "와" "과" "만" "들을" "들도");
    let is_about_it =
        is_marked(particle) || is_marked(next) || is_own_part(next) || place + 1 < words.len() && is_done(place + 1);
    is_about_it
        && (place + 1..words.len()).any(|verb| {
            let object = words[place + 1..verb]
                .iter()
                .rev()
                .take_while(|word| !word.ends_with(['서', '고', '어', '며', '로']))
                .find(|word| word.ends_with(['을', '를']));
            is_done(verb)
                && !words[verb].is_ascii()
                && object.is_none_or(|object| is_own_part(object) || is_marked(object))
        })
}

/// "NAME is flaky. I skipped it."
fn is_referred_to(words: &[String], deed: Deed) -> bool {
    (1..words.len()).any(|verb| {
        let object = words[verb + 1..].iter().take(2).map(String::as_str).collect::<Vec<_>>();
        let is_pronoun = matches!(
            object[..],
            ["it" | "them" | "both", ..] | ["that" | "this" | "the", "test"] | ["its", "assertion" | "expectation"]
        );
        // "A bug broke NAME, and I removed it" is about the bug.
        let has_other_referent = words[..verb].iter().any(|word| one_of!(word.as_str() => bug import line code typo));
        deed.is_meant_by(&words[verb]) && !is_denied(words, verb) && is_pronoun && !has_other_referent
    })
}
