//! PowerShell and `cmd`. Their file commands are rewritten as the POSIX ones that do the same, so that one model and
//! one table of programs serve every dialect. A backslash in a word becomes `/`, which Windows takes as well.

pub mod cmd;
mod cmdlets;
pub mod powershell;
#[cfg(test)]
mod tests;

use super::syntax::{Command, Kind, List, Part, Pipeline, Redirection, Text};

/// A command that starts with these fixed words.
fn command(fixed: &str, rest: impl IntoIterator<Item = Text>, source: &str) -> Command {
    let words = fixed.split_whitespace().map(Text::quoted).chain(rest).collect();
    Command::new(Kind::Simple { assignments: Vec::new(), words }, source)
}

fn pipeline(commands: Vec<Command>) -> List {
    List { first: Pipeline { negated: false, commands }, rest: Vec::new(), background: false }
}

/// A word whose value is unknown, though the commands in these still run.
fn opaque(words: impl IntoIterator<Item = Text>) -> Text {
    Text { parts: vec![Part::Opaque(words.into_iter().flat_map(|word| word.parts).collect())], source: "…".into() }
}

/// Windows commands match wildcards themselves, so quotes do not switch them off. Brackets are taken literally.
fn with_wildcards(word: Text) -> Text {
    let live = |part| match part {
        Part::Quoted(text) if text.contains(['*', '?']) => Part::Bare(text),
        part => part,
    };
    Text { parts: word.parts.into_iter().map(live).collect(), ..word }
}

fn without_wildcards(word: Text) -> Text {
    let literal = |part| if let Part::Bare(text) = part { Part::Quoted(text) } else { part };
    Text { parts: word.parts.into_iter().map(literal).collect(), ..word }
}

fn joined(folder: Text, name: Text) -> Text {
    let parts = folder.parts.into_iter().chain([Part::Quoted("/".into())]).chain(name.parts).collect();
    Text { parts, source: format!("{}/{}", folder.source, name.source).into() }
}

/// An environment variable, under the name that the model knows it by.
fn environment_variable(name: &str) -> Part {
    let name = name.to_uppercase();
    Part::variable(
        match &name[..] {
            "TEMP" | "TMP" => "TMPDIR",
            "USERPROFILE" => "HOME",
            "CD" => "PWD",
            "ERRORLEVEL" | "LASTEXITCODE" => "?",
            name => name,
        },
        true,
    )
}

/// `descriptor`: what stood before the `>`.
fn write_to(descriptor: &str, keeps: bool, target: Text) -> Redirection {
    let discards = ["nul", "$null"].iter().any(|sink| target.source.eq_ignore_ascii_case(sink));
    let target = if discards { Text::quoted("/dev/null") } else { target };
    Redirection::Write { stdout: matches!(descriptor, "" | "1" | "*"), keeps, target }
}
