//! Running a child in its own process group, with a time limit.
//!
//! A group of its own lets a timeout end the child's children too. It also keeps the terminal's Ctrl-C from
//! reaching them, so we catch the signal and pass it on.

use process_wrap::std::{ChildWrapper, CommandWrap};
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// How much is kept of the start of a stream, and as much again of its end.
const KEPT: usize = 8 << 20;
/// From asking a group to end until it is killed.
#[cfg(unix)]
const GRACE: Duration = Duration::from_secs(2);
/// How long a process that outlives the child may keep its output open.
const LINGER: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub timeout: Option<Duration>,
    /// Also copy the child's output to ours as it arrives.
    pub echo: bool,
    /// Keep standard error apart from standard output.
    pub split_stderr: bool,
    pub stdin: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
    /// The person pressed Ctrl-C. The caller should clean up and stop.
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub ending: Ending,
    pub output: String,
    /// Empty unless `split_stderr` was set.
    pub stderr: String,
    pub took: Duration,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);

/// While one is alive, Ctrl-C does not end this process: `run` reports it, so that destructors get to clean up.
#[derive(Debug)]
pub struct DeferredInterrupts(());

pub fn defer_interrupts() -> DeferredInterrupts {
    static HANDLER: Once = Once::new();
    DEFERRALS.fetch_add(1, SeqCst);
    HANDLER.call_once(|| {
        // Without a handler, a signal ends us as it would any program.
        let _ = ctrlc::set_handler(|| {
            INTERRUPTED.store(true, SeqCst);
            if DEFERRALS.load(SeqCst) == 0 {
                std::process::exit(130);
            }
        });
    });
    DeferredInterrupts(())
}

impl Drop for DeferredInterrupts {
    fn drop(&mut self) {
        DEFERRALS.fetch_sub(1, SeqCst);
    }
}

/// Whether Ctrl-C was pressed, or we were told to terminate.
pub fn interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// A command that runs `line` in the platform's shell.
#[cfg(unix)]
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

#[cfg(windows)]
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.args(["/D", "/S", "/C"]), format!("\"{line}\""));
    command
}

/// A command that runs one of the project's checks. Lines are read as bash, so bash runs them where there is one.
pub fn for_check(line: &str) -> Command {
    let mut command = match bash() {
        Some(bash) => {
            let mut command = Command::new(bash);
            command.arg("-c").arg(line);
            command
        }
        None if cfg!(windows) => shell(&for_cmd(line)),
        None => shell(line),
    };
    // Git sets these for its hooks. Left in place, they turn a test's own git commands on the person's repository.
    const OF_THE_REPOSITORY: [&str; 13] = [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_PREFIX",
        "GIT_NAMESPACE",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_GRAFT_FILE",
        "GIT_CONFIG_PARAMETERS",
    ];
    for name in OF_THE_REPOSITORY {
        command.env_remove(name);
    }
    command
}

/// On Windows it is Git's: the `bash` on the PATH there may start another system.
fn bash() -> Option<PathBuf> {
    if !cfg!(windows) {
        return which::which("bash").ok();
    }
    let git = which::which("git").ok()?;
    git.ancestors().skip(2).take(2).map(|folder| folder.join("bin/bash.exe")).find(|bash| bash.is_file())
}

/// A line of plain commands, for `cmd`. It keeps single quotes, and takes a `/` in a program's name for a switch.
fn for_cmd(line: &str) -> String {
    let Some(words) = shlex::split(line).filter(|_| line.contains(['\'', '/']) && !line.contains('\\')) else {
        return line.into();
    };
    let mut is_program = true;
    let spelt = words.iter().map(|word| {
        let is_operator = matches!(word.as_str(), "&&" | "||" | "|");
        let word = if std::mem::replace(&mut is_program, is_operator) { word.replace('/', "\\") } else { word.clone() };
        let is_plain = is_operator || word == "2>&1" || !word.contains([' ', '|', '&', '^', '(', ')', '"']);
        if is_plain && !word.is_empty() { word } else { format!("\"{}\"", word.replace('"', "\\\"")) }
    });
    spelt.collect::<Vec<_>>().join(" ")
}

/// What to do with a child's standard input.
pub enum Input {
    Wait,
    Send(String),
    Close,
}

pub fn run(command: Command, options: &Options) -> io::Result<Finished> {
    converse(command, options, &mut |_| Input::Close)
}

/// After `Options::stdin`, the child gets what `next` makes of its output so far.
pub fn converse(command: Command, options: &Options, next: &mut dyn FnMut(&[u8]) -> Input) -> io::Result<Finished> {
    let _deferred = defer_interrupts();
    let started = Instant::now();
    let mut running = Running::start(command, options)?;
    let deadline = options.timeout.and_then(|limit| started.checked_add(limit));
    let ending = loop {
        if interrupted() {
            break Ending::Interrupted;
        }
        if let Some(status) = running.child.try_wait()? {
            break status.code().map_or(Ending::Signalled, Ending::Exited);
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            break Ending::TimedOut;
        }
        if let Some(input) = &running.input {
            match next(&running.streams[0].head) {
                Input::Wait => {}
                Input::Send(text) => drop(input.send(text.into())),
                Input::Close => running.input = None,
            }
        }
        running.listen();
    };
    let took = started.elapsed();
    if matches!(ending, Ending::TimedOut | Ending::Interrupted) || !running.drain(LINGER) {
        running.end_group();
    }
    let [output, stderr] = running.streams.map(Capture::into_text);
    Ok(Finished { ending, output, stderr, took })
}

/// Some bytes of standard output (0) or standard error (1).
type Chunk = (usize, Vec<u8>);

struct Running {
    child: Box<dyn ChildWrapper>,
    input: Option<Sender<Vec<u8>>>,
    chunks: Receiver<Chunk>,
    streams: [Capture; 2],
    echo: bool,
    /// How long to sleep once the streams have closed: the exit usually follows at once.
    pause: Duration,
}

impl Running {
    fn start(mut command: Command, options: &Options) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(16);
        let (reader, writer) = io::pipe()?;
        command.stderr(if options.split_stderr { Stdio::piped() } else { writer.try_clone()?.into() });
        command.stdout(writer).stdin(if options.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command.spawn()?;
        // It holds our copy of the pipe's writing end.
        drop(command);

        if let Some(stderr) = child.stderr().take() {
            forward(1, stderr, sender.clone());
        }
        forward(0, reader, sender);
        let input = child.stdin().take().zip(options.stdin.clone()).map(|(mut pipe, first)| {
            let (input, later) = mpsc::channel();
            thread::spawn(move || [first].into_iter().chain(later).try_for_each(|bytes| pipe.write_all(&bytes)));
            input
        });
        Ok(Self { child, input, chunks, streams: Default::default(), echo: options.echo, pause: TICK / 200 })
    }

    /// Takes in what arrives within a tick. False once every stream has closed.
    fn receive(&mut self) -> bool {
        let (stream, bytes) = match self.chunks.recv_timeout(TICK) {
            Ok(chunk) => chunk,
            Err(error) => return error == RecvTimeoutError::Timeout,
        };
        if self.echo {
            let ours: &mut dyn Write = if stream == 0 { &mut io::stdout() } else { &mut io::stderr() };
            // A reader that has gone away is no reason to lose the run.
            let _ = ours.write_all(&bytes).and_then(|()| ours.flush());
        }
        self.streams[stream].push(&bytes, KEPT);
        true
    }

    fn listen(&mut self) {
        if !self.receive() {
            thread::sleep(self.pause);
            self.pause = TICK.min(self.pause * 2);
        }
    }

    /// Whether the streams closed within the limit. What was already written is taken in however long that takes.
    fn drain(&mut self, limit: Duration) -> bool {
        const QUEUED: usize = 24;
        let started = Instant::now();
        let mut rounds = 0;
        while self.receive() {
            rounds += 1;
            if rounds > QUEUED && started.elapsed() >= limit {
                return false;
            }
        }
        true
    }

    /// Signalling fails only when the group is already gone.
    fn end_group(&mut self) {
        #[cfg(unix)]
        {
            let asked = Instant::now();
            let _ = self.child.signal(rustix::process::Signal::TERM.as_raw());
            self.drain(GRACE);
            while asked.elapsed() < GRACE && matches!(self.child.try_wait(), Ok(None)) {
                self.listen();
            }
        }
        let _ = self.child.kill();
    }
}

fn forward(stream: usize, mut pipe: impl Read + Send + 'static, sender: SyncSender<Chunk>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(count) if count > 0 && sender.send((stream, buffer[..count].to_vec())).is_ok() => {}
                _ => return,
            }
        }
    });
}

/// The start and the end of a stream: runners name their first error early, and sum up last.
#[derive(Default)]
struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    fn push(&mut self, bytes: &[u8], kept: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(kept - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(kept);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n[... {} bytes truncated ...]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

/// Whether no process has this id. Where that cannot be told, it may still be running.
#[cfg(unix)]
pub fn is_gone(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_none_or(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub fn is_gone(_pid: u32) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sh(line: &str, options: Options) -> Finished {
        run(shell(line), &options).unwrap()
    }

    #[test]
    fn streams_are_merged_in_order_or_kept_apart() {
        let line = "echo a; echo b >&2; echo c; exit 3";
        let merged = sh(line, Options::default());
        assert_eq!((merged.ending, &*merged.output, &*merged.stderr), (Ending::Exited(3), "a\nb\nc\n", ""));
        let split = sh(line, Options { split_stderr: true, ..Options::default() });
        assert_eq!((&*split.output, &*split.stderr), ("a\nc\n", "b\n"));
    }

    #[test]
    fn a_check_runs_in_bash_without_the_repository_of_a_git_hook() {
        let command = for_check("[[ a == a ]] && false &> /dev/null");
        assert!(command.get_envs().any(|(name, value)| name == "GIT_INDEX_FILE" && value.is_none()));
        assert_eq!(run(command, &Options::default()).unwrap().ending, Ending::Exited(1));
    }

    #[test]
    fn a_line_is_respelt_for_cmd() {
        assert_eq!(
            for_cmd("cd 'my api' && .venv/Scripts/python.exe -m pytest tests/a.py -k 'a or b'"),
            r#"cd "my api" && .venv\Scripts\python.exe -m pytest tests/a.py -k "a or b""#
        );
        assert_eq!(for_cmd(r"C:\tools\check.exe /all"), r"C:\tools\check.exe /all");
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_whole() {
        let input = "line\n".repeat(100_000);
        assert_eq!(sh("cat", Options { stdin: Some(input.clone().into()), ..Options::default() }).output, input);
    }

    #[test]
    fn a_child_is_answered_once_it_has_spoken() {
        let options = Options { stdin: Some(b"one\n".into()), ..Options::default() };
        let mut second = Some("two\n".to_owned());
        let finished = converse(shell("cat"), &options, &mut |output| match output {
            b"one\n" => second.take().map_or(Input::Wait, Input::Send),
            b"one\ntwo\n" => Input::Close,
            _ => Input::Wait,
        });
        assert_eq!(finished.unwrap().output, "one\ntwo\n");
    }

    #[test]
    fn a_timeout_kills_a_grandchild_that_ignores_term() {
        let options = Options { timeout: Some(Duration::from_secs(1)), ..Options::default() };
        let finished = sh("trap '' TERM; sleep 600 & echo $!; wait", options);
        assert_eq!(finished.ending, Ending::TimedOut);
        let gone = |_| {
            let state = sh(&format!("ps -o stat= -p {}", finished.output.trim()), Options::default()).output;
            state.trim().is_empty() || state.trim().starts_with('Z')
        };
        assert!(finished.output.trim().parse::<u32>().is_ok() && (0..100).any(gone));
    }

    #[test]
    fn a_grandchild_that_holds_the_pipe_does_not_hold_us() {
        let finished = sh("(sleep 600; echo late) & echo done", Options::default());
        assert_eq!(finished.ending, Ending::Exited(0));
        assert!(finished.output.starts_with("done\n"));
    }

    #[test]
    fn a_signal_is_not_an_exit_status() {
        assert_eq!(sh("kill -KILL $$", Options::default()).ending, Ending::Signalled);
    }

    #[test]
    fn long_output_keeps_its_head_and_tail() {
        let mut capture = Capture::default();
        ["ab", "cdef", "ghij"].iter().for_each(|part| capture.push(part.as_bytes(), 3));
        assert_eq!(capture.into_text(), "abc\n[... 4 bytes truncated ...]\nhij");
    }
}
