//! Literal deletes and overwrites in code given on the command line: `python -c`, `node -e` and their like.
//!
//! This reads tokens and no grammar. A call counts if its name is a known one and its path is spelled out.

use super::table::is_python;
use super::{Action, Transfer, TransferKind};
use crate::shell::{Options, Step, Word, listed};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    /// `None` if values are put into it.
    Text(Option<&'a str>),
    Sign(char),
}

/// The home folder is kept among the variables, under a name that none can have.
const HOME: &str = "~";
const MOST_CALLS: usize = 10_000;

/// A call, with those of its arguments that are spelled out.
struct Call<'a> {
    /// The name before the dot, as in `os.remove`.
    owner: &'a str,
    name: &'a str,
    /// The path that it is a method of, as in `Path("x").unlink()`.
    receiver: Option<String>,
    /// The leading arguments that are known, with a list flattened.
    args: Vec<String>,
}

pub fn actions(step: &Step) -> Vec<Action> {
    let Some(code) = code(step) else { return Vec::new() };
    let calls = calls(&code, step);
    // After a change of folder, relative paths mean something else.
    let moved = calls.iter().position(|call| call.name == "chdir").unwrap_or(calls.len());
    let reads = calls.iter().any(|call| call.name.starts_with("read") || listed("load safe_load input", call.name))
        || calls.iter().any(|call| call.name == "open" && call.args.len() < 2 && call.receiver.is_none());
    let write = |path: &String| if reads { Action::Edit(path[..].into()) } else { Action::Replace(path[..].into()) };
    let action = |call: &Call| {
        let path = call.receiver.as_ref().or(call.args.first())?;
        let remove = |recursive| Some(Action::Remove { target: path[..].into(), recursive });
        let transfer = |kind| {
            let (sources, destination) = (vec![Word::from(&path[..])], call.args.get(1)?[..].into());
            let (recursive, excludes) = (kind == TransferKind::Move, Vec::new());
            let transfer = Transfer {
                kind,
                sources,
                destination,
                inside: None,
                recursive,
                overwrites: true,
                prunes: false,
                excludes,
            };
            // Code that reads files may have made the source from the destination.
            Some(Action::Transfer(transfer)).filter(|_| !reads)
        };
        match (call.owner, call.name) {
            ("os", "rename" | "replace") | ("shutil", "move") | (_, "renameSync") => transfer(TransferKind::Move),
            ("shutil", "copy" | "copy2" | "copyfile") | (_, "copyFileSync") => transfer(TransferKind::Copy),
            (_, "rmtree" | "rmSync" | "removeSync" | "emptyDirSync" | "rm_rf" | "rm_r" | "remove_tree") => remove(true),
            ("fs" | "promises" | "fsp" | "FileUtils" | "", "rm") | ("Deno", "remove") => remove(true),
            (_, "rmdirSync") => remove(code.contains("recursive")),
            (_, "unlink" | "unlinkSync" | "rm_f") | ("os", "remove") | ("File", "delete") => remove(false),
            (_, "writeFileSync" | "writeFile" | "truncateSync") | ("File", "write") => Some(write(path)),
            (_, "write_text" | "write_bytes") => call.receiver.as_ref().map(write),
            (_, "appendFileSync") => Some(Action::Edit(path[..].into())),
            ("" | "io", "open") if call.receiver.is_none() => match call.args.get(1)?.chars().next()? {
                'w' => Some(write(path)),
                'a' => Some(Action::Edit(path[..].into())),
                _ => None,
            },
            _ => None,
        }
    };
    calls[..moved].iter().filter_map(action).collect()
}

/// The command lines that the code hands to a shell, or starts from a list of words.
pub fn shell_lines(step: &Step) -> Vec<String> {
    let Some(code) = code(step) else { return Vec::new() };
    let starts = |call: &Call| {
        listed("system execSync check_call check_output", call.name)
            || call.owner == "subprocess" && listed("run call Popen", call.name)
    };
    let line = |call: Call| match &call.args[..] {
        [line] => line.clone(),
        words => Step { argv: words.iter().map(|word| word[..].into()).collect(), ..Step::default() }.command(),
    };
    calls(&code, step).into_iter().filter(starts).map(line).collect()
}

pub fn comment_sign(step: &Step) -> &'static str {
    if listed("node bun tsx deno", step.program()) { "//" } else { "#" }
}

/// The methods that some code calls, each after the name of what it is called on.
pub fn methods<'a>(code: &'a str, comment: &str) -> Vec<(&'a str, &'a str)> {
    use Token::{Name, Sign};
    let tokens = tokens(code, comment);
    let method = |at: usize| match &tokens[at..] {
        [Name(owner), Sign('.'), Name(name), ..]
        | [Name(owner), Sign(':'), Sign(':'), Name(name), ..]
        | [Token::Text(Some(owner)), Sign(')' | ']'), Sign('.'), Name(name), ..]
        | [Token::Text(Some(owner)), Sign(')'), Sign('-'), Sign('>'), Name(name), ..]
        | [Name(owner), Sign('('), Sign(')'), Sign('.'), Name(name), ..] => Some((*owner, *name)),
        _ => None,
    };
    (0..tokens.len()).filter_map(method).collect()
}

/// The strings that some code spells out.
pub fn strings(code: &str) -> impl Iterator<Item = &str> {
    tokens(code, "#").into_iter().filter_map(|token| if let Token::Text(text) = token { text } else { None })
}

/// The program that the step hands to an interpreter.
pub fn code(step: &Step) -> Option<String> {
    let flags = match step.program() {
        program if is_python(program) => "-c",
        "node" | "bun" | "tsx" => "-e --eval -p --print",
        "ruby" | "perl" => "-e -E",
        "deno" if step.args().first()?.text() == "eval" => return step.args().last()?.known().map(String::from),
        _ => return None,
    };
    let options = Options::leading(step.args(), &format!("{flags} -m -W -X -r --input-type"));
    match options.values(flags).next() {
        Some(Word::Known(code)) => Some(code.clone()),
        Some(Word::Unknown(_)) => None,
        None if !options.has("-m") && matches!(options.operand(0), "" | "-") => step.input.as_deref().map(String::from),
        None => None,
    }
}

fn tokens<'a>(code: &'a str, comment: &str) -> Vec<Token<'a>> {
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(c) = rest.chars().next() {
        let length = if rest.starts_with(comment) {
            rest.find('\n').unwrap_or(rest.len())
        } else if c.is_alphanumeric() || c == '_' {
            let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
            length
        } else if matches!(c, '\'' | '"' | '`') {
            let quote = if rest.starts_with("'''") || rest.starts_with("\"\"\"") { &rest[..3] } else { &rest[..1] };
            let inside = &rest[quote.len()..];
            let end = inside.match_indices(quote).map(|(at, _)| at).find(|at| !inside[..*at].ends_with('\\'));
            let text = &inside[..end.unwrap_or(inside.len())];
            let prefix = tokens.pop_if(|last| matches!(last, Token::Name("f" | "r" | "b" | "rb")));
            let formatted = (prefix == Some(Token::Name("f")) || c == '`') && text.contains('{');
            tokens.push(Token::Text((!formatted && !text.contains('\\')).then_some(text)));
            (text.len() + 2 * quote.len()).min(rest.len())
        } else {
            tokens.extend((c == '\n' || !c.is_whitespace()).then_some(Token::Sign(c)));
            c.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

fn calls<'a>(code: &'a str, step: &Step) -> Vec<Call<'a>> {
    use Token::{Name, Sign};
    let tokens = tokens(code, comment_sign(step));
    let mut calls = Vec::new();
    let mut variables = HashMap::<&str, Option<String>>::new();
    variables.insert(HOME, step.line.home.as_ref().map(|home| home.to_string_lossy().into_owned()));
    let lists = lists(&tokens);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Name(name), Sign('='), rest @ ..] => {
                let ends = |(_, rest): &(String, &[Token])| matches!(rest, [] | [Sign('\n' | ';'), ..]);
                let value = value(rest, &variables).filter(ends).map(|(value, _)| value);
                variables.insert(name, value);
            }
            [Name("for" | "as"), Name(name), ..] => drop(variables.remove(name)),
            [Name(name), next, ..] if matches!(next, Sign('(') | Token::Text(_)) => {
                let (owner, receiver) = match &tokens[..at] {
                    [.., Name("Path"), Sign('('), path, Sign(')'), Sign('.')] => {
                        ("Path", value(std::slice::from_ref(path), &variables).map(|(path, _)| path))
                    }
                    [.., Name(owner), Sign('.')] => (*owner, variables.get(owner).cloned().flatten()),
                    _ => ("", None),
                };
                let given = &tokens[at + 1 + usize::from(*next == Sign('('))..];
                let items = match given {
                    [Name(item), Sign(',' | ')'), ..] => lists.get(item).filter(|_| calls.len() < MOST_CALLS),
                    _ => None,
                };
                match items {
                    Some(items) => {
                        calls.extend(items.iter().map(|item| Call {
                            owner,
                            name,
                            receiver: None,
                            args: vec![item.clone()],
                        }));
                    }
                    None => calls.push(Call { owner, name, receiver, args: arguments(given, &variables) }),
                }
            }
            _ => {}
        }
    }
    calls
}

/// The items of each loop variable that runs over a literal list.
fn lists<'a>(tokens: &[Token<'a>]) -> HashMap<&'a str, Vec<String>> {
    use Token::{Name, Sign};
    let list = |at: usize| match &tokens[at..] {
        [Name("for" | "const" | "let"), Name(name), Name("in" | "of"), Sign('[' | '('), rest @ ..] => {
            Some((*name, arguments(rest, &HashMap::new())))
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(list).collect()
}

fn arguments(mut tokens: &[Token], variables: &HashMap<&str, Option<String>>) -> Vec<String> {
    let mut args = Vec::new();
    let is_list = tokens.first() == Some(&Token::Sign('['));
    tokens = &tokens[usize::from(is_list)..];
    while let Some((value, rest)) = value(tokens, variables) {
        match rest {
            [Token::Sign(','), more @ ..] => tokens = more,
            [] | [Token::Sign(')' | ']' | ';' | '\n'), ..] => tokens = &[],
            _ => break,
        }
        args.push(value);
    }
    if is_list && !tokens.is_empty() { Vec::new() } else { args }
}

/// The path that the tokens start with, and the tokens after it.
fn value<'t, 'a>(
    tokens: &'t [Token<'a>],
    variables: &HashMap<&str, Option<String>>,
) -> Option<(String, &'t [Token<'a>])> {
    use Token::{Name, Sign, Text};
    match tokens {
        [Text(text), rest @ ..]
        | [Name("Path"), Sign('('), Text(text), Sign(')'), rest @ ..]
        | [Name("pathlib"), Sign('.'), Name("Path"), Sign('('), Text(text), Sign(')'), rest @ ..] => {
            Some((text.filter(|text| text.len() < 4096)?.into(), rest))
        }
        [
            Name("os"),
            Sign('.'),
            Name("path"),
            Sign('.'),
            Name("expanduser"),
            Sign('('),
            Text(text),
            Sign(')'),
            rest @ ..,
        ] => Some((variables.get(HOME)?.clone()? + (*text)?.strip_prefix('~')?, rest)),
        [Name("os"), Sign('.'), Name("path"), Sign('.'), Name("join"), Sign('('), parts @ ..]
        | [Name("path"), Sign('.'), Name("join"), Sign('('), parts @ ..] => {
            let end = parts.iter().take(16).position(|token| *token == Sign(')'))?;
            let part =
                |part: &[Token]| value(part, variables).filter(|(_, rest)| rest.is_empty()).map(|(text, _)| text);
            let path: Option<std::path::PathBuf> = parts[..end].split(|token| *token == Sign(',')).map(part).collect();
            Some((path?.to_str().filter(|path| path.len() < 4096)?.into(), &parts[end + 1..]))
        }
        [Name(name), rest @ ..] => Some((variables.get(name)?.clone()?, rest)),
        _ => None,
    }
}
