//! The two languages that messages are written in.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    En,
    Ko,
}

/// `say!(lang, "English {name}", "한국어 {name}")` formats the one that `lang` selects.
#[macro_export]
macro_rules! say {
    ($lang:expr, $en:literal, $ko:literal) => {
        match $lang {
            $crate::lang::Lang::En => format!($en),
            $crate::lang::Lang::Ko => format!($ko),
        }
    };
}
