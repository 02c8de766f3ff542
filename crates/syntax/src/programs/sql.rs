//! Whether a database client is told to destroy data.

use crate::shell::{Options, Step, Word, listed};
use smtw_base::files;
use std::path::Path;

const SQL_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd clickhouse-client cqlsh cockroach usql \
    snowsql bq sqlplus turso";
const LARGEST_SCRIPT: u64 = 1 << 20;

pub fn destroys_data(step: &Step) -> bool {
    let (program, args) = (step.program(), step.args());
    let mut texts = args.iter().map(Word::text).chain(step.input.as_deref());
    match program {
        "dropdb" | "dropuser" => true,
        "mysqladmin" => texts.any(|word| word == "drop"),
        "pg_restore" => Options::parse(args, "-d -h -U -p -j").has("-c --clean"),
        "mongorestore" => texts.any(|word| word == "--drop"),
        "redis-cli" | "valkey-cli" => {
            let options = Options::leading(args, "-h -p -n -a -u --user --pass");
            let commands = step.input.iter().flat_map(|input| input.lines()).chain([options.operand(0)]);
            commands
                .filter_map(|line| line.split_whitespace().next())
                .any(|name| listed("FLUSHALL FLUSHDB", &name.to_uppercase()))
        }
        "mongo" | "mongosh" => texts.any(|code| {
            [".drop(", ".dropDatabase(", ".deleteMany(", ".remove("]
                .iter()
                .any(|call| without_literals(code).contains(call))
        }),
        _ if listed(SQL_CLIENTS, program) && !texts.clone().any(|word| listed(":memory: --dry_run", word)) => {
            let options = Options::parse(args, "-f --file -i -c --command -e --execute -Q -q --query -cmd");
            let scripts = options.values("-f --file -i").filter_map(|file| step.path(file));
            let mut scripts = scripts.chain(step.input_files.iter().filter(|file| is_sql_file(file)).cloned());
            texts.chain(options.values("-c --command -e --execute -Q -q --query").map(Word::text)).any(is_destructive)
                || scripts.any(|file| script(&file).is_some_and(|sql| is_destructive(&sql)))
        }
        _ => false,
    }
}

fn is_sql_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"))
}

fn script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_SCRIPT)?;
    files::read_text(path).ok()
}

/// Whether any statement drops, truncates or deletes, or updates every row, and is not rolled back.
fn is_destructive(sql: &str) -> bool {
    // An argument that holds a variable comes as it was typed, in the shell's own quotes.
    let code = without_literals(sql.trim_start_matches('"')).to_uppercase();
    let (mut committed, mut pending, mut in_transaction) = (false, false, false);
    for statement in code.split(';') {
        let lines = statement.lines().filter(|line| !line.trim_start().starts_with(['\\', '.']));
        let words: Vec<&str> =
            lines.flat_map(|line| line.split([' ', '\t', '(', ')', ','])).filter(|word| !word.is_empty()).collect();
        let destroys = match words[..] {
            ["BEGIN" | "START", ..] => {
                in_transaction = true;
                false
            }
            ["ROLLBACK"] if in_transaction => {
                (pending, in_transaction) = (false, false);
                false
            }
            ["COMMIT" | "END", ..] => {
                (committed, in_transaction) = (committed || pending, false);
                false
            }
            ["DROP" | "TRUNCATE" | "DELETE", _, ..] => true,
            ["ALTER", ..] => words.windows(2).any(|pair| pair[0] == "DROP" && !listed("DEFAULT NOT", pair[1])),
            ["UPDATE", _, ..] => words.contains(&"SET") && !words.contains(&"WHERE"),
            ["WITH", ..] | ["EXPLAIN", "ANALYZE", ..] => words.windows(2).any(|pair| pair == ["DELETE", "FROM"]),
            _ => false,
        };
        *if in_transaction { &mut pending } else { &mut committed } |= destroys;
    }
    committed || pending
}

/// The code with its strings and comments taken out.
fn without_literals(mut code: &str) -> String {
    let mut kept = String::new();
    while let Some(c) = code.chars().next() {
        let closer = [("'", "'"), ("-- ", "\n"), ("/*", "*/")].into_iter().find(|(opener, _)| code.starts_with(opener));
        code = match closer {
            Some((opener, closer)) => code[opener.len()..].split_once(closer).map_or("", |(_, after)| after),
            None => &code[c.len_utf8()..],
        };
        kept.push(if closer.is_some() { ' ' } else { c });
    }
    kept
}
