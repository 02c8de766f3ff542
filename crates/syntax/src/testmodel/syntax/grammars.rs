//! The languages that we read, and what their nodes are called.

use smtw_base::language::Language;
use std::sync::OnceLock;

pub(super) struct Grammar {
    pub language: Language,
    extensions: &'static [&'static str],
    pub load: fn() -> tree_sitter::Language,
}

pub(super) const GRAMMARS: [Grammar; 7] = [
    Grammar { language: Language::Python, extensions: &["py", "pyi"], load: || tree_sitter_python::LANGUAGE.into() },
    Grammar {
        language: Language::JavaScript,
        extensions: &["js", "jsx", "mjs", "cjs"],
        load: || tree_sitter_javascript::LANGUAGE.into(),
    },
    Grammar {
        language: Language::JavaScript,
        extensions: &["ts", "mts", "cts"],
        load: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    },
    Grammar {
        language: Language::JavaScript,
        extensions: &["tsx"],
        load: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    },
    Grammar { language: Language::Rust, extensions: &["rs"], load: || tree_sitter_rust::LANGUAGE.into() },
    Grammar { language: Language::Go, extensions: &["go"], load: || tree_sitter_go::LANGUAGE.into() },
    Grammar { language: Language::Jvm, extensions: &["java"], load: || tree_sitter_java::LANGUAGE.into() },
];

pub(super) fn grammar_of(path: &str) -> Option<usize> {
    let extension = path.rsplit_once('.')?.1;
    GRAMMARS.iter().position(|grammar| grammar.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)))
}

/// The language of a file that we have a grammar for. Of the JVM's, that is only Java.
pub fn language_of(path: &str) -> Option<Language> {
    grammar_of(path).map(|index| GRAMMARS[index].language)
}

/// A grammar's names for its kinds and fields, by id.
pub(super) struct Names {
    pub kinds: Vec<Kind>,
    pub fields: Vec<String>,
}

/// The questions that are asked of every node are answered once for its kind.
pub(super) struct Kind {
    pub name: String,
    pub is_named: bool,
    pub is_comment: bool,
    pub is_string: bool,
    pub is_function: bool,
    pub is_list: bool,
}

impl Kind {
    fn new(name: &str, is_named: bool) -> Self {
        Self {
            name: name.into(),
            is_named,
            is_comment: one_of!(name => comment line_comment block_comment line_continuation),
            is_list: one_of!(name => block statement_block statement_list class_body declaration_list list array object
                dictionary literal_value array_expression token_tree),
            is_string: is_named
                && one_of!(name => string template_string regex string_literal raw_string_literal
                    interpreted_string_literal char_literal character_literal rune_literal),
            is_function: is_named
                && one_of!(name => function_definition lambda function_declaration function_expression
                    generator_function generator_function_declaration arrow_function method_definition function_item
                    closure_expression func_literal method_declaration lambda_expression),
        }
    }
}

pub(super) fn names(index: usize, grammar: &tree_sitter::Language) -> &'static Names {
    static NAMES: [OnceLock<Names>; GRAMMARS.len()] = [const { OnceLock::new() }; GRAMMARS.len()];
    NAMES[index].get_or_init(|| Names {
        kinds: (0..grammar.node_kind_count() as u16)
            .map(|id| Kind::new(grammar.node_kind_for_id(id).unwrap_or(""), grammar.node_kind_is_named(id)))
            .collect(),
        fields: (0..=grammar.field_count() as u16)
            .map(|id| grammar.field_name_for_id(id).unwrap_or("").into())
            .collect(),
    })
}
