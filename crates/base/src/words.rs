//! Word lists that cost nothing to set up.

/// `words! {test tests "test-data"}` is a `fn(&str) -> bool` that tells whether a word is one of these.
#[macro_export]
macro_rules! words {
    (@text $word:ident) => { stringify!($word) };
    (@text $word:literal) => { $word };
    ($($word:tt)+) => {{
        fn is_listed(word: &str) -> bool {
            matches!(word, $($crate::words!(@text $word))|+)
        }
        is_listed
    }};
}

/// `one_of!(word => test tests)` asks the same of one word.
#[macro_export]
macro_rules! one_of {
    ($text:expr => $($word:tt)+) => { matches!($text, $($crate::words!(@text $word))|+) };
}
