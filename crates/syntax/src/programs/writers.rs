//! The programs that write, move or remove the files named in their arguments.

use super::{Behaviour, Reach, in_place};
use crate::shell::{Options, Step, Word, listed};
use std::borrow::Cow;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Without `recursive`, a folder that holds anything stays.
    Remove {
        target: Word,
        recursive: bool,
    },
    /// Discards the file's content, through any link to it.
    Replace(Word),
    /// Adds to the file, or writes it anew from its own content.
    Edit(Word),
    MakeFolder(Word),
    /// Changes its permissions or its owner.
    ChangeMode(Word),
    Transfer(Transfer),
    /// Removes what the step's `find` expression hands to the `-delete` at this place in the arguments.
    RemoveFound(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TransferKind {
    #[default]
    Copy,
    Move,
    Link,
    /// As `rsync` copies: a source that ends in `/` stands for its contents.
    Sync,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub kind: TransferKind,
    pub sources: Vec<Word>,
    pub destination: Word,
    /// Whether the sources go inside the destination, where an option settles that.
    pub inside: Option<bool>,
    pub recursive: bool,
    /// A file that is in the way is replaced, and no backup is made.
    pub overwrites: bool,
    /// What the destination holds and the source lacks is removed.
    pub prunes: bool,
    /// Patterns of names that are left alone.
    pub excludes: Vec<String>,
}

impl Action {
    /// The paths whose content it changes.
    pub(super) fn changes(&self, step: &Step) -> Vec<Word> {
        match self {
            Self::Remove { target, .. } | Self::Replace(target) | Self::Edit(target) => vec![target.clone()],
            Self::MakeFolder(_) | Self::ChangeMode(_) => Vec::new(),
            Self::RemoveFound(_) => vec![Word::Unknown("find".into())],
            Self::Transfer(transfer) => {
                let is_folder = step.locate(&transfer.destination).is_some_and(|path| path.is_dir());
                let mut changed: Vec<_> =
                    transfer.sources.iter().map(|source| transfer.landing(source, is_folder)).collect();
                if transfer.kind == TransferKind::Move {
                    changed.extend(transfer.sources.iter().cloned());
                }
                changed
            }
        }
    }
}

impl Transfer {
    /// Where a source ends up, given whether the destination is a folder already.
    pub fn landing(&self, source: &Word, into_folder: bool) -> Word {
        let inside = self.inside.unwrap_or(into_folder || self.sources.len() > 1);
        let contents = source.text().ends_with("/.")
            || listed(". ..", source.text())
            || self.kind == TransferKind::Sync && source.text().ends_with('/');
        match (&self.destination, source.known().map(|source| Path::new(source).file_name())) {
            (Word::Known(folder), Some(Some(name))) if inside && !contents => {
                Word::Known(Path::new(folder).join(name).to_string_lossy().into_owned())
            }
            (Word::Known(folder), None) if inside => Word::Unknown(format!("{folder}/{}", source.text())),
            (destination, _) => destination.clone(),
        }
    }
}

pub fn behaviour(step: &Step) -> Option<Behaviour> {
    const LONG_OPTIONS: &str = "recursive force append size archive no-clobber backup interactive target-directory \
        no-target-directory";
    let program = step.program();
    let args = &*spelled_out(step.args(), if listed("rm cp mv ln tee truncate", program) { LONG_OPTIONS } else { "" });
    let options = |valued| Options::parse(args, valued);
    let each = |targets: &[Word], action: fn(Word) -> Action| targets.iter().cloned().map(action).collect::<Vec<_>>();
    let remove =
        |targets: Vec<Word>, recursive| targets.into_iter().map(move |target| Action::Remove { target, recursive });
    if matches!(args, [first, ..] if listed("--help --version", first.text())) {
        return Some(Reach::Nothing.into());
    }
    let actions = match program {
        "rm" | "unlink" | "grm" => {
            let options = options("");
            let recursive = options.has("-r -R --recursive");
            remove(options.operands, recursive).collect()
        }
        "rimraf" | "del-cli" | "premove" => remove(options("").operands, true).collect(),
        "shred" => each(&options("-n -s --iterations --size --random-source").operands, Action::Replace),
        "truncate" => {
            let options = options("-s --size -r --reference");
            let grows = options.value("-s --size").is_some_and(|size| size.text().starts_with(['+', '>', '%']));
            each(&options.operands, if grows { Action::Edit } else { Action::Replace })
        }
        "tee" | "sponge" => {
            let options = options("");
            each(&options.operands, if options.has("-a --append") { Action::Edit } else { Action::Replace })
        }
        "dd" => {
            let keeps = args.iter().any(|arg| arg.text().contains("notrunc"))
                && args.iter().any(|arg| arg.text().contains("append"));
            let output = |arg: &Word| {
                let file = arg.text().strip_prefix("of=")?;
                Some(if arg.known().is_some() { expand_home(file, step) } else { Word::Unknown(file.into()) })
            };
            each(
                &args.iter().filter_map(output).collect::<Vec<_>>(),
                if keeps { Action::Edit } else { Action::Replace },
            )
        }
        "touch" => each(&options("-d -t -r --date --reference").operands, Action::Edit),
        "trash" | "trash-put" | "dos2unix" | "unix2dos" => each(&options("").operands, Action::Edit),
        "mkdir" => each(&options("-m --mode").operands, Action::MakeFolder),
        "chmod" | "chown" | "chgrp" => each(&options("").operands, Action::ChangeMode),
        "cp" | "mv" | "ln" | "install" => return Some(transfer(program, args)),
        "rsync" | "scp" => return Some(sync(program, args)),
        "sed" | "gsed" => return Some(in_place::sed(args)),
        "perl" | "ruby" => return in_place::one_liner(args),
        "awk" | "gawk" | "mawk" => return Some(awk(args)),
        "sd" => each(options("-f --flags -n").operands.get(2..).unwrap_or_default(), Action::Edit),
        "yq" => {
            let options = options("-o -p -I --output-format --input-format --indent");
            let files = options.operands.iter().skip_while(|word| listed("e eval ea eval-all", word.text())).skip(1);
            files.filter(|_| options.has("-i --inplace --in-place")).cloned().map(Action::Edit).collect()
        }
        "sort" => {
            let options = options("-o --output -k -t -S -T");
            let action = |file: &Word| {
                if options.operands.contains(file) { Action::Edit(file.clone()) } else { Action::Replace(file.clone()) }
            };
            options.values("-o --output").map(action).collect()
        }
        "uniq" => each(options("-f -s -w").operands.get(1..).unwrap_or_default(), Action::Replace),
        "xxd" => each(options("-l -s -c -g").operands.get(1..).unwrap_or_default(), Action::Replace),
        "curl" | "wget" => return Some(download(program, args)),
        "tar" | "gtar" => return tar(args),
        "find" => {
            let action = |(at, arg): (usize, &Word)| match arg.text() {
                "-delete" => Some(Action::RemoveFound(at)),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => args.get(at + 1).cloned().map(Action::Replace),
                _ => None,
            };
            args.iter().enumerate().filter_map(action).collect()
        }
        "fd" | "fdfind" if !options("").has("-x -X --exec --exec-batch") => Vec::new(),
        _ => return None,
    };
    Some(Behaviour { actions, ..Behaviour::default() })
}

/// The arguments, with each that is the start of one of these long options written in full.
pub(super) fn spelled_out<'a>(args: &'a [Word], long_options: &str) -> Cow<'a, [Word]> {
    let mut all = Cow::Borrowed(args);
    for (at, arg) in args.iter().enumerate().take_while(|(_, arg)| arg.text() != "--") {
        let Some(option) = arg.known().and_then(|arg| arg.strip_prefix("--")) else { continue };
        let (start, value) = option.split_at(option.find('=').unwrap_or(option.len()));
        let name = long_options.split_whitespace().find(|name| name.starts_with(start));
        if let Some(name) = name.filter(|_| !start.is_empty() && !listed(long_options, start)) {
            all.to_mut()[at] = Word::Known(format!("--{name}{value}"));
        }
    }
    all
}

fn expand_home(path: &str, step: &Step) -> Word {
    match (path.strip_prefix("~/"), &step.line.home) {
        (Some(rest), Some(home)) => Word::Known(home.join(rest).to_string_lossy().into_owned()),
        _ => path.into(),
    }
}

fn transfer(program: &str, args: &[Word]) -> Behaviour {
    let valued = if program == "install" {
        "-t --target-directory -m --mode -o -g"
    } else {
        "-t --target-directory -S --suffix"
    };
    let options = Options::parse(args, valued);
    let mut sources = options.operands.clone();
    if program == "install" && options.has("-d --directory") {
        return Behaviour { actions: sources.into_iter().map(Action::MakeFolder).collect(), ..Behaviour::default() };
    }
    let folder = options.value("-t --target-directory").cloned();
    let folder = folder.or_else(|| (program == "ln" && sources.len() == 1).then(|| ".".into()));
    let as_itself = options.has("-T --no-target-directory")
        || program == "ln" && options.has("-n -h --no-dereference") && sources.len() == 2;
    let inside = if folder.is_some() { Some(true) } else { as_itself.then_some(false) };
    let Some(destination) = folder.or_else(|| sources.pop()) else { return Behaviour::default() };
    // With no terminal to ask at, `-i` overwrites nothing.
    let declines = options.has("-n --no-clobber")
        || options.has("-i --interactive") && !options.has("-f --force")
        || options.value("--update").is_some_and(|mode| mode.text().starts_with("none"));
    let transfer = Transfer {
        kind: match program {
            "mv" => TransferKind::Move,
            "ln" => TransferKind::Link,
            _ => TransferKind::Copy,
        },
        sources,
        destination,
        inside,
        recursive: program == "mv" || options.has("-r -R -a --recursive --archive"),
        overwrites: !options.has("-b --backup") && if program == "ln" { options.has("-f --force") } else { !declines },
        prunes: false,
        excludes: Vec::new(),
    };
    Behaviour { actions: vec![Action::Transfer(transfer)], ..Behaviour::default() }
}

fn sync(program: &str, args: &[Word]) -> Behaviour {
    const RSYNC: &str = "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --port \
        --chmod --chown --bwlimit --timeout --rsync-path --link-dest --backup-dir --log-file --max-size";
    let options = Options::parse(args, if program == "scp" { "-P -i -o -F -J -l -c -S" } else { RSYNC });
    let mut sources = options.operands.clone();
    let runs = !options.has("-n --dry-run --list-only") && sources.len() > 1;
    let Some(destination) = sources.pop().filter(|_| runs) else { return Behaviour::default() };
    let mut behaviour = Behaviour { uploads_to: remote_host(&destination), ..Behaviour::default() };
    if behaviour.uploads_to.is_some() {
        return behaviour;
    }
    let moves = options.has("--remove-source-files");
    let plain_excludes = !options.has("--delete-excluded --include --include-from -f --filter");
    let recursive = options.has("-r -a --recursive --archive");
    let inside = destination.text().ends_with('/')
        || program == "rsync" && recursive && sources.iter().all(|source| !source.text().contains('.'));
    behaviour.actions.push(Action::Transfer(Transfer {
        kind: if program == "scp" { TransferKind::Copy } else { TransferKind::Sync },
        sources,
        destination,
        inside: inside.then_some(true),
        recursive,
        overwrites: !options.has("--ignore-existing -b --backup"),
        prunes: options
            .has("--delete --del --delete-before --delete-during --delete-after --delete-delay --delete-excluded"),
        excludes: options.values("--exclude").filter(|_| plain_excludes).map(|word| word.text().into()).collect(),
    }));
    behaviour.reach = if moves { Reach::Anything } else { Reach::Nothing };
    behaviour
}

/// The host in `user@host:path`. One letter is a Windows drive.
pub fn remote_host(word: &Word) -> Option<String> {
    let (host, _) = word.text().split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?;
    host.rsplit('@').next().map(String::from)
}

fn awk(args: &[Word]) -> Behaviour {
    let options = Options::parse(args, "-F -v -f -i --include");
    if options.values("-i --include").any(|library| library.text() == "inplace") {
        let files = options.operands.iter().skip(usize::from(!options.has("-f")));
        return Behaviour { actions: files.cloned().map(Action::Edit).collect(), ..Behaviour::default() };
    }
    let program = options.operand(0);
    let redirects = program
        .split("print")
        .skip(1)
        .any(|rest| rest.split([';', '}']).next().is_some_and(|print| print.contains('>')));
    if options.has("-f") || redirects || program.contains("system") { Reach::Anything } else { Reach::Nothing }.into()
}

fn download(program: &str, args: &[Word]) -> Behaviour {
    const CURL: &str = "-o --output -H --header -d --data -X --request -u -A -e -F -w -m -b -c -T -x -D -K -r";
    let (valued, output) = if program == "curl" {
        (CURL, "-o --output")
    } else {
        ("-O --output-document -P -U -T -t", "-O --output-document")
    };
    let options = Options::parse(args, valued);
    let files = options.values(output).filter(|file| file.text() != "-");
    let names_its_own = if program == "curl" {
        options.has("-O --remote-name -J")
    } else {
        !options.has(output) && !options.has("--spider")
    };
    let reach = if names_its_own { Reach::Anything } else { Reach::Nothing };
    Behaviour { actions: files.cloned().map(Action::Replace).collect(), ..reach.into() }
}

/// `None` if it extracts.
fn tar(args: &[Word]) -> Option<Behaviour> {
    let mut args = args.to_vec();
    let first = args.first_mut()?;
    if !first.text().starts_with('-') {
        *first = Word::Known(format!("-{}", first.text()));
    }
    let options = Options::parse(&args, "-f --file -C --directory --exclude -T -X");
    let archive = options.value("-f --file").filter(|file| file.text() != "-" && options.has("-c --create"));
    let harmless = options.has("-c --create -t --list") && !options.has("--remove-files");
    harmless.then(|| Behaviour {
        actions: archive.cloned().map(Action::Replace).into_iter().collect(),
        ..Behaviour::default()
    })
}
