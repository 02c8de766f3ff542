//! Whether a database client, or a framework's console, is told to destroy data.

use super::{Risk, SQL, Target, WIPE, table};
use crate::programs::inline;
use crate::shell::{Options, Step, Word, listed, matches_name};
use smtw_base::files;
use std::path::Path;

const SQL_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite3 litecli duckdb sqlcmd clickhouse-client clickhouse \
    cqlsh cockroach usql snowsql snow bq sqlplus turso trino spark-sql";
/// Tools that take SQL under one subcommand.
const SQL_SUBCOMMANDS: [(&str, &str); 7] = [
    ("wrangler", "execute"),
    ("prisma", "execute"),
    ("supabase wp", "query"),
    ("heroku", "pg:psql psql"),
    ("manage.py django-admin", "dbshell"),
    ("rails", "db dbconsole"),
    ("console", "dbal:run-sql doctrine:query:sql"),
];
const CONSOLES: [(&str, &str); 4] = [
    ("artisan", "tinker"),
    ("rails", "runner r console c"),
    ("manage.py django-admin", "shell shell_plus"),
    ("flask", "shell"),
];
const STATEMENT_OPTIONS: &str = "-c --command -e --execute -Q --query -cmd --eval --sql";
const SCRIPT_OPTIONS: &str = "-f --file -i";
/// Calls that empty a whole database, and calls that empty a table.
const WIPING_CALLS: &str = "drop_all dropDatabase dropAllTables drop_database flushall flushdb flushAll flushDb";
const DELETING_CALLS: &str = "delete_all destroy_all deleteMany truncate drop dropIfExists drop_table";

/// A statement or a call that destroys data.
struct Destruction {
    is_wipe: bool,
    text: String,
}

pub fn of_step(step: &Step, program: &str, args: &[Word]) -> Option<Risk> {
    let has_verb = |(programs, verbs): &(&str, &str)| {
        listed(programs, program) && args.iter().take(4).any(|arg| listed(verbs, arg.text()))
    };
    let texts = || args.iter().map(|arg| without_option_name(arg.text())).chain(step.input.as_deref());
    let found = match program {
        "redis-cli" | "valkey-cli" => redis(step),
        "mongo" | "mongosh" => texts().flat_map(|code| calls(code, "//", "drop deleteMany remove")).collect(),
        _ if listed(SQL_CLIENTS, program) || SQL_SUBCOMMANDS.iter().any(has_verb) => {
            let scripts = scripts(step, args);
            let read = |sql: &str| statements(sql, listed("mysql mariadb mycli bq wp", program));
            texts().flat_map(read).chain(scripts.iter().flat_map(|sql| read(sql))).collect()
        }
        _ if CONSOLES.iter().any(has_verb) => texts().flat_map(|code| console(program, code)).collect(),
        _ => inline::code(step).map_or_else(Vec::new, |code| calls(&code, inline::comment_sign(step), "")),
    };
    if found.is_empty() || texts().any(|text| text.contains(":memory:")) || is_throwaway(step, program, args) {
        return None;
    }
    let mut target = Target::around(step);
    let is_setting = |at: &usize| {
        let is_input = |at: usize| listed(SCRIPT_OPTIONS, args[at].text()) || listed("-v --set", args[at].text());
        !is_code(args[*at].text()) && !at.checked_sub(1).is_some_and(is_input)
    };
    let settings: Vec<Word> = (0..args.len()).filter(is_setting).map(|at| args[at].clone()).collect();
    target.add_arguments(program, &settings, &[], true);
    if listed(SQL_CLIENTS, program) || listed("mongo mongosh", program) {
        let database = std::mem::take(&mut target.objects);
        database.iter().for_each(|name| target.add_place("database", name));
    }
    Some(risk(program, step.command(), target, found))
}

/// SQL that a tool other than a shell is given.
pub fn of_query(tool: &str, sql: &str) -> Option<Risk> {
    let found = statements(sql, false);
    (!found.is_empty()).then(|| risk(tool, sql.into(), Target::default(), found))
}

fn risk(program: &str, command: String, mut target: Target, found: Vec<Destruction>) -> Risk {
    let kind = if found.iter().any(|found| found.is_wipe) { WIPE } else { SQL };
    target.objects = found.into_iter().map(|found| found.text).collect();
    Risk { kind, command, words: vec![program.into()], target, ..Risk::default() }
}

fn without_option_name(arg: &str) -> &str {
    match arg.split_once('=') {
        Some((name, value)) if listed(STATEMENT_OPTIONS, name) => value,
        _ => arg.strip_prefix("-c").or(arg.strip_prefix("-e")).unwrap_or(arg),
    }
}

fn is_code(arg: &str) -> bool {
    arg.contains([' ', '(', '\n']) && !arg.starts_with("host=") || listed(STATEMENT_OPTIONS, arg)
}

/// A database file in a temp folder, or none at all, holds nobody's data. Nor does a rehearsal touch any.
fn is_throwaway(step: &Step, program: &str, args: &[Word]) -> bool {
    let file = args.iter().find(|arg| !arg.text().starts_with('-'));
    let is_scratch = |file: &Word| {
        let is_temporary = |path: &Path| path.starts_with(step.line.temp_folder()) || path.starts_with("/tmp");
        let is_beside_the_work = |path: &Path| path.starts_with(&step.line.cwd) && is_temporary(&step.line.cwd);
        is_code(file.text()) || step.path(file).is_some_and(|path| is_temporary(&path) && !is_beside_the_work(&path))
    };
    listed("sqlite3 duckdb", program) && file.is_none_or(is_scratch)
        || table::has_option(args, "--dry_run")
        || program == "wrangler" && !table::has_option(args, "--remote")
}

fn scripts(step: &Step, args: &[Word]) -> Vec<String> {
    let options = Options::parse(args, &format!("{SCRIPT_OPTIONS} {STATEMENT_OPTIONS}"));
    let named = options.values(SCRIPT_OPTIONS).filter_map(|file| step.path(file));
    let is_sql = |path: &&std::path::PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("sql"));
    let all = named.chain(step.input_files.iter().filter(is_sql).flat_map(|path| matching(path)));
    all.filter(|path| path.is_file()).filter_map(|path| files::read_text(&path).ok()).collect()
}

/// A program that only reads is left with its wildcards, as in `cat *.sql | psql`.
fn matching(path: &Path) -> Vec<std::path::PathBuf> {
    let pattern = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(folder) = path.parent().filter(|_| pattern.contains(['*', '?'])) else { return vec![path.to_owned()] };
    let names = files::names_in(folder).into_iter().filter(|name| matches_name(&pattern, name) == Some(true));
    names.map(|name| folder.join(name)).collect()
}

fn redis(step: &Step) -> Vec<Destruction> {
    let options = Options::leading(step.args(), "-h -p -n -a -u --user --pass");
    let lines = step.input.iter().flat_map(|input| input.lines()).chain([options.operand(0)]);
    let names = lines.filter_map(|line| line.split_whitespace().next()).map(str::to_uppercase);
    let is_fed = step.wrappers.iter().any(|wrapper| wrapper == "xargs");
    let destruction = |text: String| {
        let is_wipe = listed("FLUSHALL FLUSHDB", &text);
        (is_wipe || is_fed && listed("DEL UNLINK", &text)).then_some(Destruction { is_wipe, text })
    };
    names.filter_map(destruction).collect()
}

/// The wiping calls in some code, and those that `deleting` names.
fn calls(code: &str, comment: &str, deleting: &str) -> Vec<Destruction> {
    let destruction = |(owner, name): (&str, &str)| {
        let is_wipe = listed(WIPING_CALLS, name);
        (is_wipe || listed(deleting, name)).then(|| Destruction { is_wipe, text: format!("{owner}.{name}") })
    };
    inline::methods(code, comment).into_iter().filter_map(destruction).collect()
}

/// A console can also run the framework's own commands, and SQL, from a string.
fn console(program: &str, code: &str) -> Vec<Destruction> {
    let mut found = calls(code, "#", DELETING_CALLS);
    if code.contains(".all().delete()") {
        found.push(Destruction { is_wipe: false, text: code.trim().into() });
    }
    for text in inline::strings(code) {
        let words: Vec<Word> = text.split_whitespace().map(Word::from).collect();
        let command = table::find(program, &words);
        found.extend(command.map(|command| Destruction { is_wipe: command.kind == WIPE, text: text.into() }));
        found.extend(statements(text, false));
    }
    found
}

/// The statements that drop, truncate or delete, or update every row, and are not rolled back.
fn statements(sql: &str, hash_comments: bool) -> Vec<Destruction> {
    // An argument that holds a variable comes as it was typed, in the shell's own quotes.
    let code = without_literals(sql.trim_start_matches('"'), hash_comments).to_uppercase();
    let mut found = Vec::new();
    let mut before_transaction = None;
    for statement in code.split(';') {
        let lines = statement.lines().filter(|line| !line.trim_start().starts_with(['\\', '.']));
        let words = lines.flat_map(|line| line.split([' ', '\t', '(', ')', ',', '"']));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let has = |pair: [&str; 2]| words.windows(2).any(|given| given == pair);
        let destroys = match words[..] {
            ["BEGIN" | "START", ..] => {
                before_transaction = Some(found.len());
                false
            }
            ["ROLLBACK"] => {
                found.truncate(before_transaction.take().unwrap_or(found.len()));
                false
            }
            ["COMMIT" | "END", ..] => {
                before_transaction = None;
                false
            }
            ["DROP" | "TRUNCATE" | "DELETE", _, ..] => true,
            ["ALTER", ..] => words.windows(2).any(|pair| pair[0] == "DROP" && !listed("DEFAULT NOT", pair[1])),
            ["UPDATE", _, ..] => words.contains(&"SET") && !words.contains(&"WHERE"),
            ["WITH" | "DO", ..] | ["EXPLAIN", "ANALYZE", ..] => has(["DELETE", "FROM"]) || has(["DROP", "TABLE"]),
            _ => false,
        };
        if destroys {
            let is_wipe = matches!(words[..], ["DROP", "DATABASE" | "SCHEMA" | "KEYSPACE" | "OWNED", ..]);
            // Other rows of the same table are the same target.
            let aim = words.split_inclusive(|word| *word == "WHERE").next().unwrap_or_default();
            found.push(Destruction { is_wipe, text: aim.join(" ") });
        }
    }
    found
}

/// The SQL with its strings and comments taken out.
fn without_literals(mut code: &str, hash_comments: bool) -> String {
    let brackets = [("'", "'"), ("--", "\n"), ("/*", "*/"), ("#", "\n")];
    let brackets = &brackets[..3 + usize::from(hash_comments)];
    let mut kept = String::new();
    while let Some(c) = code.chars().next() {
        match brackets.iter().find(|(opener, _)| code.starts_with(opener)) {
            Some((opener, closer)) => {
                code = code[opener.len()..].split_once(closer).map_or("", |(_, after)| after);
                kept.push(if *closer == "\n" { '\n' } else { ' ' });
            }
            None => {
                code = &code[c.len_utf8()..];
                kept.push(c);
            }
        }
    }
    kept
}
