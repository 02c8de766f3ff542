//! What the words of a command suggest, when we cannot follow it to what it runs.

use super::call::Call;
use super::tasks::Purpose;
use smtw_syntax::programs::{self, Reach};
use smtw_syntax::shell::{Step, Word, listed};

/// Words by which a tool is told to run something.
const RUN_VERBS: &str = "run run-script r exec x task";

fn operands(call: &Call) -> impl Iterator<Item = &str> {
    call.args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-'))
}

/// Whether it is a program that we do not know, and that may start a test runner.
pub fn may_run_tests(step: &Step, call: &Call) -> bool {
    (runs_git_hooks(call) || programs::behaviour(step).reach == Reach::Anything && call.program != "git")
        && !replays_text(step, call)
}

/// What it prints may be a hook's, but its status is git's.
pub fn runs_git_hooks(call: &Call) -> bool {
    call.program == "git" && operands(call).next().is_some_and(|verb| listed("commit push", verb))
}

/// Whether its output may be text from somewhere else: a log, a past commit, a server, its own arguments.
pub fn replays_text(step: &Step, call: &Call) -> bool {
    let program = call.program.as_str();
    let is_interpreter = programs::tool(step).0.starts_with("python") || listed("node bun deno ruby perl php", program);
    let is_inline = step.args().first().is_some_and(|flag| listed("-c -e -p -r - --eval --print eval", flag.text()));
    let is_log = |word: &str| [".log", ".out", ".output", ".txt"].iter().any(|ending| word.ends_with(ending));
    let shows = |word: &str| listed("log logs show view cat cat-file read tail replay capture-pane history", word);
    match program {
        "git" => operands(call).next().is_some_and(|verb| listed("show cat-file notes", verb)),
        _ if listed("curl wget http glab journalctl zcat bzcat xzcat pbpaste", program) => true,
        _ if is_interpreter && (is_inline || step.input.is_some() && step.args().is_empty()) => true,
        _ if listed("echo printf cat tail head grep egrep rg sed less tee ls rm cp mv wc", program) => false,
        _ => {
            operands(call).take(3).any(shows)
                || operands(call).any(is_log)
                || step.input_files.iter().any(|file| is_log(&file.to_string_lossy()))
        }
    }
}

/// The commands that a program may have been told to start, as in `filter pytest -q` or `shell --run 'pytest -q'`.
pub fn wrapped(step: &Step) -> Vec<Step> {
    let words = &step.argv;
    let inner = |argv: Vec<Word>| Step { argv, ..step.clone() };
    let dashes = words.iter().position(|word| word.text() == "--");
    let mut found = Vec::from_iter(dashes.filter(|at| at + 1 < words.len()).map(|at| inner(words[at + 1..].to_vec())));
    for at in 1..dashes.unwrap_or(words.len()) {
        let before = words[at - 1].text();
        let word = words[at].text();
        if word.contains(' ') && listed("-c --run --command", before) {
            found.extend(shlex::split(word).map(|argv| inner(argv.iter().map(|word| word.as_str().into()).collect())));
        } else if !word.starts_with('-') {
            // After a long flag, it is more likely to be that flag's value.
            found.extend((!before.starts_with("--") || before.contains('=')).then(|| inner(words[at..].to_vec())));
            if !before.starts_with('-') && !listed(RUN_VERBS, word) && !listed("test shell proxy", word) {
                break;
            }
        }
    }
    found
}

/// What its name says that it is for: that of its script, or else of its task.
pub fn purpose(step: &Step, call: &Call, script: Option<&str>) -> Purpose {
    // Their first operand is a database or a file, and `npm ci` installs.
    let takes_no_task = listed("psql mysql mongo mongosh createdb dropdb sqlite3 code vim nvim", &call.program)
        || listed("npm pnpm yarn bun", &call.program) && operands(call).next() == Some("ci");
    // `pdm run lint` has lost its wrapper by now.
    let is_task_itself = step.wrappers.last().is_some_and(|verb| verb == "run");
    let skipped = usize::from(script.is_some() && call.file.is_none() && !call.is_module);
    let task = operands(call).skip(skipped).find(|word| !listed(RUN_VERBS, word));
    let of_task = task.filter(|task| !takes_no_task && !task.contains(['/', '.', ' '])).map(Purpose::of);
    let of_file = script.or(call.file.as_deref()).or(is_task_itself.then_some(&call.program)).map(Purpose::of_script);
    match of_file.into_iter().chain(of_task).find(|purpose| *purpose != Purpose::Other) {
        Some(Purpose::Test) => Purpose::Check,
        Some(Purpose::Tool(_)) if task == Some("all") => Purpose::Other,
        purpose => purpose.unwrap_or_default(),
    }
}
