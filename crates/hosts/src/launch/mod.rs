//! The lines that start our hook, one form for each set of shells that a host may use.
//!
//! The shell must outlive the program and exit 0. A teammate may have no `smtw` (status 127) or the Python tool's
//! (status 2), and hosts read those as a block, some for ever.

pub mod copy;

use regex_lite::Regex;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const ABSENT: &str = "smtw 3 is not on PATH, so this session is not supervised. Install it, then run: smtw doctor";
/// Death by a signal becomes status 1, which the host shows to the person. In PowerShell it is always 0.
const EXIT: &str = "exit $(($? / 128))";
/// How release 3.0 did the same. PowerShell cannot parse it.
const OLD_EXIT: &str = "[ $? -lt 128 ]";
/// The line of a script that says what it starts.
const SCRIPT_LAUNCH: &str = "const launch = ";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Program {
    /// Shared settings never hold one machine's path.
    #[default]
    OnPath,
    /// Our copy of an npm package's binary, or else the one on `PATH`.
    CopyFirst,
    At(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Launcher {
    pub program: Program,
    /// What follows the program: `hook`, the host's name, and any flag.
    pub arguments: Vec<String>,
}

impl Launcher {
    pub fn new(program: Program, host: &str, flag: Option<&str>) -> Self {
        Self { program, arguments: ["hook", host].into_iter().chain(flag).map(Into::into).collect() }
    }

    pub fn is_plugins(&self) -> bool {
        self.arguments.iter().any(|argument| argument == "--plugin")
    }

    /// The program by its name or path, with the arguments.
    fn call(&self) -> String {
        let program = match &self.program {
            Program::At(path) => path_word(path),
            Program::OnPath | Program::CopyFirst => "smtw".into(),
        };
        format!("{program} {}", self.arguments.join(" "))
    }

    fn prefix(&self, for_copy: String) -> String {
        if self.program == Program::CopyFirst { for_copy } else { String::new() }
    }

    /// For sh, bash, zsh and fish. At a session's `start`, a missing program is told to the person.
    pub fn posix(&self, start: bool) -> String {
        let call = self.prefix(env_prefix()) + &self.call();
        if start { format!("{call} 2>/dev/null || {}", echo_absent()) } else { format!("{call} || exit 0") }
    }

    /// For a POSIX shell and for `cmd`, which has no `env` and no `/dev/null`.
    pub fn posix_or_cmd(&self, otherwise: Otherwise) -> String {
        let call = self.call();
        let first = self.prefix(format!("{}{call} || ", env_prefix()));
        match otherwise {
            Otherwise::Nothing => format!("{first}{call} || exit 0"),
            Otherwise::EmptyReply => format!("{first}{call} || echo {{}}"),
            Otherwise::Notice => format!("{first}{call} || {}", echo_absent()),
        }
    }

    /// For PowerShell alone, from 5.1 on.
    pub fn powershell(&self, start: bool) -> String {
        let notice = if start { format!(" {} ", echo_absent()) } else { String::new() };
        format!("{}try {{ {} }} catch {{{notice}}}; exit 0", self.prefix(powershell_prefix()), self.call())
    }

    /// For a POSIX shell and for PowerShell, from 5.1 on. `quiet` keeps the shell's own complaint off standard error.
    pub fn posix_or_powershell(&self, start: bool, quiet: bool) -> String {
        let end = if start { notice_unless("") } else { EXIT.into() };
        let redirect = if quiet { format!(" 2>{}", posix_only("/dev/null")) } else { String::new() };
        format!("{}{}{redirect}; {end}", self.prefix(export_prefix()), self.call())
    }

    /// The same at a session's start, with no notice if the POSIX command `given_elsewhere` succeeds.
    pub fn start_unless(&self, given_elsewhere: &str) -> String {
        format!("{}; {}", self.call(), notice_unless(&format!("{given_elsewhere} || ")))
    }

    /// A JavaScript plugin: how it starts the program, then `body`.
    pub fn script(&self, body: &str) -> String {
        let programs = match &self.program {
            Program::OnPath => vec!["smtw".into()],
            Program::CopyFirst => vec![format!("~/{}/smtw", copy::FOLDER), "smtw".into()],
            Program::At(path) => vec![path.to_string_lossy().into_owned()],
        };
        let launch = json!({"programs": programs, "args": self.arguments, "absent": ABSENT});
        let head = include_str!("ask.js").replace("LAUNCH", &launch.to_string());
        format!("{head}\n{body}").replace("\r\n", "\n")
    }

    /// What a script of ours starts. `None` for any other text.
    pub fn of_script(text: &str) -> Option<Self> {
        let line = text.lines().find_map(|line| line.strip_prefix(SCRIPT_LAUNCH))?;
        let launch: Value = serde_json::from_str(line.trim_end().trim_end_matches(';')).ok()?;
        let strings = |key: &str| serde_json::from_value::<Vec<String>>(launch[key].clone()).ok();
        let program = match &strings("programs")?[..] {
            [only] if only == "smtw" => Program::OnPath,
            [only] => Program::At(only.into()),
            _ => Program::CopyFirst,
        };
        Some(Self { program, arguments: strings("args")? })
    }
}

/// What a line does when no smtw 3 answers.
pub enum Otherwise {
    Nothing,
    /// For a host that shows standard error when there is no other output.
    EmptyReply,
    Notice,
}

/// A POSIX shell puts `words` here. To PowerShell this is a variable that is not set, so it puts nothing.
fn posix_only(words: &str) -> String {
    format!("${{PWD:+{words}}}")
}

fn env_prefix() -> String {
    format!("env \"PATH=$HOME/{}:$PATH\" ", copy::FOLDER)
}

fn export_prefix() -> String {
    posix_only(&format!("export \"PATH=$HOME/{}:$PATH\"", copy::FOLDER)) + "; "
}

fn powershell_prefix() -> String {
    format!("$env:PATH = \"$HOME/{}\" + [IO.Path]::PathSeparator + $env:PATH; ", copy::FOLDER)
}

fn echo_absent() -> String {
    format!("echo '{}'", json!({"systemMessage": ABSENT}))
}

/// The braces are in octal, since one would end PowerShell's variable.
fn notice_unless(other_test: &str) -> String {
    let print = format!(r#"printf "\173\"systemMessage\":\"{ABSENT}\"\175""#);
    posix_only(&format!("eval '[ $? = 0 ] || {other_test}{print}'")) + "; exit 0"
}

/// Only the parts that need it are quoted, because PowerShell takes a word that starts with a quote for a string.
fn path_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.into_owned() };
    let quoted = |part: &str| match part.chars().all(|c| c.is_alphanumeric() || "._-:@+".contains(c)) {
        true => part.to_owned(),
        false if cfg!(windows) => format!("\"{part}\""),
        false => format!("'{}'", part.replace('\'', r"'\''")),
    };
    path.split('/').map(quoted).collect::<Vec<_>>().join("/")
}

/// Whether a line holds nothing but what some release of `smtw init` writes. Any other is the person's to change.
pub fn is_unedited(line: &str) -> bool {
    let long = [export_prefix(), env_prefix(), notice_unless(""), echo_absent(), posix_only("/dev/null")];
    let rest = long.iter().fold(line.to_owned(), |rest, part| rest.replace(part, " "));
    let call = r#"(?:'[^']*'|"[^"]*"|\\.|[^\s;|&'"\\])*?(?:'[^']*)?smtw(?:\.exe)?['"]? hook \w+(?: --\w+| [A-Z]\w+)*"#;
    let rest = Regex::new(call).map_or_else(|_| rest.clone(), |call| call.replace_all(&rest, " ").into_owned());
    let short = [EXIT, OLD_EXIT, "exit 0", "echo {}", "2>/dev/null", "2>", "||", ";"];
    short.iter().fold(rest, |rest, part| rest.replace(part, " ")).trim().is_empty()
}

pub fn needs_posix_shell(line: &str) -> bool {
    line.contains(OLD_EXIT)
}

/// Whether the hooks in a file of this text already look for our copy first.
pub fn prefers_copy(text: &str) -> bool {
    [format!("$HOME/{}", copy::FOLDER), format!("~/{}", copy::FOLDER)].iter().any(|path| text.contains(path))
}
