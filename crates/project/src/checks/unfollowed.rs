//! What the words of a command suggest, when we cannot follow it to what it runs.

use super::call::Call;
use super::container;
use super::tasks::Purpose;
use smtw_base::language::Language;
use smtw_base::paths;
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
    let mut leading = step.args().iter().map(Word::text).take_while(|arg| arg.starts_with('-') || *arg == "eval");
    // Node's `-r` loads a module, and PHP's runs its argument.
    let is_inline =
        leading.any(|flag| listed("-c -e -p - --eval --print eval", flag) || flag == "-r" && program == "php");
    let is_log = |word: &str| listed("log out output txt", paths::extension(word)) && Language::of(word).is_none();
    let shows =
        |word: &str| listed("echo printf log logs show view cat cat-file read tail replay capture-pane history", word);
    match program {
        "git" => match operands(call).next() {
            Some("log") => call.args.iter().any(|arg| arg.starts_with("--format") || arg.starts_with("--pretty")),
            verb => verb.is_some_and(|verb| listed("show cat-file notes", verb)),
        },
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

/// Each guess reads the rest of the line. A program with more values than this is judged as one that we do not know.
const MOST_GUESSES: usize = 16;

/// The commands that a program may have been told to start, as in `filter pytest -q` or `shell --run 'pytest -q'`.
pub fn wrapped(step: &Step) -> Vec<Step> {
    let words = &step.argv;
    let inner = |argv: Vec<Word>| Step { argv, ..step.clone() };
    let dashes = words.iter().position(|word| word.text() == "--");
    let mut found = Vec::from_iter(dashes.filter(|at| at + 1 < words.len()).map(|at| inner(words[at + 1..].to_vec())));
    for at in 1..dashes.unwrap_or(words.len()) {
        if found.len() == MOST_GUESSES {
            break;
        }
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
    if call.args.iter().any(|arg| listed("-h --help --version --dry-run --list", arg)) {
        return Purpose::Other;
    }
    // Their first operand is a database or a file, or their `check` is of their own settings. `npm ci` installs.
    let takes_no_task =
        listed("psql mysql mongo mongosh createdb dropdb sqlite3 code vim nvim poetry alembic", &call.program)
            || listed("npm pnpm yarn bun", &call.program) && operands(call).next() == Some("ci");
    // `pdm run lint` has lost its wrapper by now.
    let is_task_itself = step.wrappers.last().is_some_and(|verb| verb == "run");
    let skipped = usize::from(script.is_some() && call.file.is_none() && !call.is_module);
    // The word after a long flag is more likely to be its value.
    let is_value = |at: usize| at > 0 && call.args[at - 1].starts_with("--") && !call.args[at - 1].contains('=');
    let words = call.args.iter().enumerate().filter(|(at, word)| !word.starts_with('-') && !is_value(*at));
    let task = match container::is_engine(&call.program) {
        // A compose service may be named for what it does.
        true => {
            let has = |words: &str| call.args.iter().any(|arg| listed(words, arg));
            let is_compose = call.program.ends_with("compose") || has("compose");
            call.args.last().filter(|_| is_compose && has("run up") && !has("-d --detach")).map(String::as_str)
        }
        false => words.map(|(_, word)| word.as_str()).skip(skipped).find(|word| !listed(RUN_VERBS, word)),
    };
    // `tool check a.toml` is a program at its own work, which may well be meant to fail.
    let is_given_a_file = operands(call).skip(skipped).any(|word| word.contains(['/', '.']));
    let task = task.filter(|task| task.contains("test") || !is_given_a_file && *task != "validate");
    let of_task = task.filter(|task| !takes_no_task && !task.contains(['/', '.', ' '])).map(Purpose::of);
    let of_file = script.or(call.file.as_deref()).or(is_task_itself.then_some(&call.program)).map(Purpose::of_script);
    match of_file.into_iter().chain(of_task).find(|purpose| *purpose != Purpose::Other) {
        Some(Purpose::Test) => Purpose::Check,
        Some(Purpose::Tool(_)) if task == Some("all") => Purpose::Other,
        purpose => purpose.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_many_values_is_not_read_once_for_each() {
        let guesses = |line: &str| {
            let argv = line.split(' ').map(Word::from).collect();
            wrapped(&Step { argv, ..Step::default() }).iter().map(|step| step.command()).collect::<Vec<_>>()
        };
        assert_eq!(guesses("filter -n 3 pytest -q"), ["3 pytest -q", "pytest -q"]);
        let many = format!("join{} -- pytest", " -i a".repeat(500));
        assert_eq!((guesses(&many).len(), guesses(&many)[0].as_str()), (MOST_GUESSES, "pytest"));
    }
}
