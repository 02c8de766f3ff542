//! What the programs after a runner in its pipeline may have hidden.

use regex_lite::RegexBuilder;
use smtw_base::paths;
use smtw_syntax::runners::{Args, Side};
use smtw_syntax::shell::listed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pipe {
    /// Keeps at most this many lines, if the number is known.
    Head(Option<usize>),
    Tail(Option<usize>),
    Grep {
        pattern: String,
        ignores_case: bool,
        inverts: bool,
    },
    /// It may keep only part of a line, so that even a summary proves nothing.
    Rewrite,
    /// It may drop any line.
    Unknown,
}

/// A basic regular expression in the usual syntax: there, `\|` is the operator and `|` the character.
fn from_basic(pattern: &str) -> String {
    let (mut usual, mut escaped) = (String::new(), false);
    for c in pattern.chars() {
        if c == '\\' && !escaped {
            escaped = true;
            continue;
        }
        if std::mem::take(&mut escaped) != "|+?(){}".contains(c) {
            usual.push('\\');
        }
        usual.push(c);
    }
    usual
}

impl Pipe {
    /// `None` for a program that passes every line on.
    pub fn of(argv: &[String]) -> Option<Self> {
        let (program, args) = argv.split_first()?;
        let program = paths::name(program);
        let lines = || {
            let attached = args.iter().find_map(|arg| arg.strip_prefix('-')?.parse().ok());
            let parsed = Args::parse(args, "-n --lines -c --bytes");
            match parsed.value("-n --lines") {
                Some(count) => count.parse().ok().filter(|_| !count.starts_with('+')),
                None if parsed.has("-c --bytes") || parsed.has("-n") => None,
                None => attached.or(Some(10)),
            }
        };
        match program {
            _ if listed("cat tee less more tr cut uniq ts stdbuf Out-String Out-Host Tee-Object", program) => None,
            "sed" if args.iter().any(|arg| arg.starts_with("s/\\x1") || arg.starts_with("s/\\e")) => None,
            "sed" if args.iter().any(|arg| arg.starts_with("s/") && !arg.starts_with("s/^/")) => Some(Self::Rewrite),
            "head" => Some(Self::Head(lines())),
            "tail" => Some(Self::Tail(lines())),
            "Select-Object" | "select" if args.iter().any(|arg| arg.eq_ignore_ascii_case("-Last")) => {
                Some(Self::Tail(None))
            }
            _ if listed("grep egrep fgrep rg", program) => Some(Self::grep(program, args).unwrap_or(Self::Unknown)),
            _ => Some(Self::Unknown),
        }
    }

    fn grep(program: &str, args: &[String]) -> Option<Self> {
        let args = Args::parse(args, "-e --regexp -A -B -C -m --max-count");
        if args.has("-o --only-matching") {
            return Some(Self::Rewrite);
        } else if args.has("-m --max-count -f") {
            return None;
        }
        let given: Vec<String> = args.values("-e --regexp").collect();
        let patterns = if given.is_empty() { vec![args.words.first()?.to_string()] } else { given };
        let translate = |pattern: &String| match program {
            _ if program == "fgrep" || args.has("-F --fixed-strings") => regex_lite::escape(pattern),
            "grep" if !args.has("-E -P --extended-regexp") => from_basic(pattern),
            _ => pattern.clone(),
        };
        let pattern = patterns.iter().map(translate).collect::<Vec<_>>().join("|");
        Some(Self::Grep { pattern, ignores_case: args.has("-i --ignore-case"), inverts: args.has("-v --invert-match") })
    }
}

/// The pipes between a runner and what we read of it.
#[derive(Clone, Debug, Default)]
pub struct Pipes(Vec<Pipe>);

impl Pipes {
    /// Leaves out a `head` or `tail` that had room for more than the `lines` which came out.
    pub fn new(mut pipes: Vec<Pipe>, lines: usize) -> Self {
        // Hosts trim blank lines at either end, which no `grep` for a word lets through.
        let is_dense = pipes.iter().any(|pipe| matches!(pipe, Pipe::Grep { inverts: false, .. }));
        let lines = if is_dense { lines } else { lines + 3 };
        pipes.pop_if(|pipe| matches!(pipe, Pipe::Head(Some(room)) | Pipe::Tail(Some(room)) if lines < *room));
        Self(pipes)
    }

    /// Whether some of the output was cut off, as opposed to sifted.
    pub fn cut(&self) -> bool {
        self.0.iter().any(|pipe| !matches!(pipe, Pipe::Grep { .. }))
    }

    pub fn sift(&self) -> bool {
        self.0.iter().any(|pipe| matches!(pipe, Pipe::Grep { .. }))
    }

    /// Whether they drop this line, and nothing that they were not told to drop.
    pub fn only_drop(&self, line: &str) -> bool {
        let keeps_the_rest =
            |pipe: &Pipe| matches!(pipe, Pipe::Grep { inverts: true, .. } | Pipe::Head(_) | Pipe::Tail(_));
        !line.is_empty() && self.0.iter().all(keeps_the_rest) && !self.show_any(line)
    }

    /// Whether the output would show something if such a line were printed.
    pub fn show_any(&self, line: &str) -> bool {
        let sifting = self.0.iter().filter(|pipe| !matches!(pipe, Pipe::Head(_) | Pipe::Tail(_)));
        Self(sifting.cloned().collect()).let_through(Side::Anywhere, line)
    }

    pub fn rewrite(&self) -> bool {
        self.0.contains(&Pipe::Rewrite)
    }

    pub fn are_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether such a line would be shown.
    pub fn let_through(&self, side: Side, line: &str) -> bool {
        self.0.iter().all(|pipe| match pipe {
            Pipe::Head(_) => side == Side::Before,
            Pipe::Tail(_) => side == Side::End,
            Pipe::Grep { pattern, ignores_case, inverts } => {
                let regex = RegexBuilder::new(pattern).case_insensitive(*ignores_case).build();
                regex.is_ok_and(|regex| regex.is_match(line) != *inverts)
            }
            Pipe::Rewrite | Pipe::Unknown => false,
        })
    }
}
