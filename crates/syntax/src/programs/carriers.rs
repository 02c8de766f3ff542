//! Programs that start another one, where the shell model leaves them on: it may be a script's name that follows, or
//! the output may be rewritten. That matters to a check's result, and not to what the command destroys.

use super::{Git, inline, risk, table, writers};
use crate::shell::{self, Dialect, Options, Step, Word, listed};
use std::borrow::Cow;

/// Scripts that run scripts are followed until one comes round again, which this bounds.
const MOST_INNER_STEPS: usize = 2_000;
/// As deep as the shell model follows them.
const MOST_WRAPPERS: usize = 64;

/// The command that this step comes down to: `prisma db push` for `pnpm prisma db push` or `rtk prisma db push`.
pub fn carried(step: &Step) -> Cow<'_, Step> {
    let mut step = Cow::Borrowed(step);
    while let Some(inner) = inner_command(&step).filter(leads_to_a_known_program) {
        step = Cow::Owned(inner);
    }
    step
}

/// What [`carried`] gives, and the steps of the package scripts and the shell lines in code that it runs.
pub fn with_inner_steps(step: &Step) -> Vec<Cow<'_, Step>> {
    let mut all = vec![carried(step)];
    let mut callers = vec![None];
    let mut next = 0;
    while let Some(outer) = all.get(next).filter(|_| next < MOST_INNER_STEPS) {
        let read = |line: &String| shell::read(line, Dialect::Posix, outer.cwd.as_deref()?).ok();
        // A script that runs itself gains arguments on each round, and so never quite repeats.
        let comes_round = std::iter::successors(callers[next], |&caller: &usize| callers[caller])
            .any(|caller| all[caller].cwd == outer.cwd && outer.argv.starts_with(&all[caller].argv));
        let mut inner = if comes_round { Vec::new() } else { table::package_script(outer).unwrap_or_default() };
        inner.extend(shell_lines(outer).iter().filter_map(read).flatten());
        inner.retain(|step| all.iter().all(|seen| (&seen.argv, &seen.cwd) != (&step.argv, &step.cwd)));
        for step in &mut inner {
            step.env.splice(..0, outer.env.iter().cloned());
            step.place.clone_from(&outer.place);
        }
        all.extend(inner.iter().map(|step| Cow::Owned(carried(step).into_owned())));
        callers.resize(all.len(), Some(next));
        next += 1;
    }
    all
}

/// The lines that a step hands to a shell from its code, or starts with a shell or another wrapper in front.
pub fn shell_lines(step: &Step) -> Vec<String> {
    let mut lines = inline::shell_lines(step);
    lines.extend(inner_command(step).filter(|inner| shell::starts_another(&inner.argv)).map(|inner| inner.command()));
    lines
}

fn leads_to_a_known_program(step: &Step) -> bool {
    let leads_on = || inner_command(step).is_some_and(|inner| leads_to_a_known_program(&inner));
    !shell::starts_another(&step.argv) && (is_known(step) || leads_on())
}

/// The command that a step seems to start, whether or not we know its program.
pub fn inner_command(step: &Step) -> Option<Step> {
    let (program, args) = (step.program(), step.args());
    let after = |words: &[Word], verbs: &str, valued: &str| {
        let mut rest = Options::leading(words, valued).operands;
        for _ in 0..2 {
            if !rest.first().is_some_and(|verb| listed(verbs, verb.text())) {
                break;
            }
            let own = 1 + usize::from(rest[0].text() == "workspace");
            rest = Options::leading(rest.get(own..).unwrap_or_default(), valued).operands;
        }
        rest
    };
    let mut cwd = step.cwd.clone();
    let argv = match program {
        "pnpm" | "yarn" | "bun" | "npm" | "npx" if table::package_script(step).is_none() => {
            const VALUED: &str = "--filter -F -C --dir --cwd --prefix --workspace -p --package";
            let valued = format!("{VALUED} {}", if program.starts_with("np") { "-w" } else { "" });
            if let Some(folder) = Options::leading(args, &valued).value("-C --dir --cwd --prefix") {
                cwd = step.path(folder);
            }
            let verbs = if program == "npm" { "exec x" } else { "run exec dlx x workspace" };
            let argv = after(args, verbs, &valued);
            let is_own_verb = program == "npm" && !args.iter().any(|arg| listed(verbs, arg.text()));
            // `pnpm rm` and `yarn install` are the package manager's own.
            let is_package = |name: &Word| !listed("rm unlink install find", name.text());
            Some(argv).filter(|argv| !is_own_verb && argv.first().is_some_and(is_package))?
        }
        "rtk" | "snip" => after(args, "proxy err test summary run", ""),
        "heroku" | "railway" if args.first().is_some_and(|verb| verb.text() == "run") => {
            after(args, "run", "-a --app -r --remote -e --environment -s --service")
        }
        "sail" | "ddev" | "lando" | "symfony" => after(args, "exec php", ""),
        _ if args.iter().all(|arg| arg.text() != "--") || shell::only_reads(program) => return None,
        _ if is_known(step) || listed("cargo go node make just npm pnpm yarn bun", program) => return None,
        _ => args.iter().skip_while(|arg| arg.text() != "--").skip(1).cloned().collect(),
    };
    if argv.is_empty() || step.wrappers.len() > MOST_WRAPPERS {
        return None;
    }
    let wrappers = [&step.wrappers[..], &[program.to_owned()]].concat();
    Some(Step { argv, cwd, wrappers, ..step.clone() })
}

/// Whether we know of anything that its program can destroy.
fn is_known(step: &Step) -> bool {
    let program = table::tool(step).0;
    Git::of(step).is_some()
        || risk::knows(program)
        || writers::behaviour(step).is_some()
        || listed("smtw psql mysql sqlite3 mongosh redis-cli", program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_that_names_itself_is_followed_once() {
        let folder = tempfile::tempdir().unwrap();
        let scripts = r#"{"scripts": {"test": "bun test src/", "again": "npm run again -- more"}}"#;
        std::fs::write(folder.path().join("package.json"), scripts).unwrap();
        for line in ["bun run test", "npm run again"] {
            let steps = shell::read(line, Dialect::Posix, folder.path()).unwrap();
            assert_eq!(with_inner_steps(&steps[0]).len(), 2, "{line}");
        }
    }
}
