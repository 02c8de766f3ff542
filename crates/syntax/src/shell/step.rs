//! The model of a command line that the rest of the program sees.

use super::limits;
use super::syntax::Script;
use super::world::{Glance, World};
use smtw_base::files;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Stands for a stretch of text that cannot be worked out.
pub const UNKNOWN: char = '\u{fffd}';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Posix,
    PowerShell,
    Cmd,
}

/// A command line, and all that we know of the shell that will run it.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub text: String,
    pub dialect: Dialect,
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    /// `$TMPDIR`, if it is set.
    pub tmpdir: Option<PathBuf>,
    /// Kept from the first reading, for the guard's closer one.
    pub(super) parsed: OnceLock<Script>,
}

/// One simple command, with wrappers and nested shells seen through.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The program and its arguments, expanded. Never empty: a redirection on its own belongs to `:`.
    /// Wildcards are left as they are for a program that only reads.
    pub argv: Vec<Word>,
    /// For each unknown word, its source and what it expands to, with [`UNKNOWN`] for the parts that are not known.
    pub outlines: Vec<(String, String)>,
    /// The wrappers that were taken off the front, such as `["uv", "run"]`.
    pub wrappers: Vec<String>,
    /// Variables set for this command, by a prefix, `env` or an earlier `export`.
    pub env: Vec<(String, String)>,
    /// Absolute. `None` after a `cd` to somewhere unknown. In a container or on another host, where the launcher ran.
    pub cwd: Option<PathBuf>,
    /// Where `cd` has led in a container or on another host, from where the command started there.
    pub inner_cwd: Option<PathBuf>,
    /// If the whole line exits 0, then this step ran and exited 0.
    pub status_reaches: bool,
    /// Nothing that could fail runs after it, so the line's non-zero status is this step's if the step ran at all.
    pub ends_line: bool,
    /// The later commands of its pipeline, which may filter its output.
    pub piped_to: Vec<Vec<String>>,
    /// The file that its standard output goes to, instead of the host.
    pub stdout_to: Option<PathBuf>,
    /// Its standard output goes into a substitution, or to a file that cannot be worked out.
    pub captured: bool,
    /// The files that the shell opens for it to write.
    pub redirects: Vec<Redirect>,
    /// Its standard input, where the line spells it out. It may hold [`UNKNOWN`].
    pub input: Option<Arc<str>>,
    /// What its input may have been made from: the file after `<`, and the operands of the commands that feed it.
    pub input_files: Vec<PathBuf>,
    /// Started with `&`, and never waited for.
    pub background: bool,
    pub place: Place,
    /// The command as it was typed.
    pub source: Arc<str>,
    /// The script that it was read from, if it is not in the line itself.
    pub script: Option<PathBuf>,
    pub line: Arc<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    Known(String),
    /// Its value cannot be worked out. Holds the source text.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    /// An absolute path, if it is known.
    pub target: Word,
    /// What the target expands to, with [`UNKNOWN`] for the parts that are not known.
    pub outline: String,
    /// What the file held stays there.
    pub keeps: bool,
    /// It is opened on this machine, and not in a container or on another host.
    pub here: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Here,
    /// `launcher` is the whole `docker` or `podman` command up to the program.
    Container {
        launcher: Vec<String>,
    },
    Remote {
        host: String,
    },
}

/// A line that cannot be parsed, or is past a limit.
#[derive(Clone, Debug)]
pub struct Unreadable(pub String);

impl Line {
    pub fn new(text: &str, dialect: Dialect, cwd: &Path) -> Self {
        let tmpdir = env::var_os("TMPDIR").filter(|dir| !dir.is_empty());
        // Windows always has a temp folder.
        let tmpdir = tmpdir.or_else(|| (cfg!(windows) || dialect != Dialect::Posix).then(|| env::temp_dir().into()));
        let tmpdir = tmpdir.map(PathBuf::from);
        Self { text: text.into(), dialect, cwd: cwd.into(), home: env::home_dir(), tmpdir, parsed: OnceLock::new() }
    }

    /// Another line, for a POSIX shell that this one starts.
    pub fn started(&self, text: &str, cwd: &Path) -> Self {
        Self { home: self.home.clone(), tmpdir: self.tmpdir.clone(), ..Self::new(text, Dialect::Posix, cwd) }
    }

    pub fn read(self) -> Result<Vec<Step>, Unreadable> {
        Arc::new(self).follow(&mut Glance::default())
    }

    /// Reads the line, asking `world` about files and telling it of each step.
    pub fn follow(self: &Arc<Self>, world: &mut dyn World) -> Result<Vec<Step>, Unreadable> {
        super::follow::line(self, world)
    }

    pub fn temp_folder(&self) -> PathBuf {
        self.tmpdir.clone().unwrap_or_else(|| "/tmp".into())
    }
}

impl Step {
    /// The program's name, without its folder or `.exe`. Empty if it is unknown.
    pub fn program(&self) -> &str {
        self.argv.first().and_then(Word::known).map_or("", program_name)
    }

    pub fn args(&self) -> &[Word] {
        self.argv.get(1..).unwrap_or_default()
    }

    /// The absolute path that a word names, with `..` left for the file system to resolve.
    pub fn locate(&self, word: &Word) -> Option<PathBuf> {
        locate(self.cwd.as_deref(), word.known()?)
    }

    /// The same with `.` and `..` taken out.
    pub fn path(&self, word: &Word) -> Option<PathBuf> {
        self.locate(word).map(|path| files::normalize(&path))
    }

    /// As much of a word's text as is known, with [`UNKNOWN`] for the rest.
    pub fn outline(&self, word: &Word) -> String {
        let Word::Unknown(source) = word else { return word.text().into() };
        let redirected = self.redirects.iter().find(|redirect| redirect.target == *word);
        let given = || self.outlines.iter().find(|(known, _)| known == source).map(|(_, outline)| outline);
        redirected.map(|redirect| &redirect.outline).or_else(given).cloned().unwrap_or_else(|| UNKNOWN.into())
    }

    /// The program and its arguments on one line, for messages.
    pub fn command(&self) -> String {
        let shown = self.argv.iter().map(|word| match word {
            Word::Known(text) => smtw_base::text::quote(text),
            Word::Unknown(source) => source.into(),
        });
        shown.collect::<Vec<_>>().join(" ")
    }
}

impl Word {
    pub fn text(&self) -> &str {
        match self {
            Self::Known(text) | Self::Unknown(text) => text,
        }
    }

    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Unknown(_) => None,
        }
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        if text.contains(UNKNOWN) { Self::Unknown(text.replace(UNKNOWN, "…")) } else { Self::Known(text.into()) }
    }
}

pub(super) fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    [".exe", ".cmd", ".EXE"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub(super) fn locate(cwd: Option<&Path>, path: &str) -> Option<PathBuf> {
    let full = match path {
        _ if cfg!(windows) && path.starts_with('/') => from_git_bash(path, &env::temp_dir())?,
        _ if Path::new(path).is_absolute() => path.into(),
        _ => cwd?.join(path),
    };
    (full.as_os_str().len() <= limits::PATH && full.iter().count() <= limits::PATH_DEPTH).then_some(full)
}

/// What Git Bash makes of a path that starts with `/`. `None` for one inside its own installation.
pub(super) fn from_git_bash(path: &str, temp: &Path) -> Option<PathBuf> {
    let inside = path.strip_prefix("/cygdrive").unwrap_or(path).strip_prefix('/')?;
    let (first, rest) = inside.split_once('/').unwrap_or((inside, ""));
    match first.as_bytes() {
        [drive] if drive.is_ascii_alphabetic() => Some(format!("{}:/{rest}", first.to_uppercase()).into()),
        b"tmp" => Some(temp.join(rest)),
        // A device, the top of everything, or a share on the network.
        b"dev" | b"" => Some(path.into()),
        _ => None,
    }
}
