//! `package.json` scripts, as npm, pnpm, yarn, bun and `node --run` start them.

use super::monorepo::{self, Section};
use super::{Purpose, ScriptLine, Task, with_arguments};
use crate::checks::call::Call;
use crate::checks::packages::{self, Package};
use crate::project::Project;
use smtw_base::paths::join;
use smtw_base::text;
use smtw_syntax::runners::{Args, Language};
use smtw_syntax::shell::listed;

const VALUED: &str = "--prefix -C --dir --cwd --workspace --filter -F --loglevel --reporter --include --exclude --from \
    --workspace-concurrency -j --jobs";
/// Commands of the package managers themselves, which a script of the same name does not replace.
const BUILT_IN: &str = "install i add remove rm update upgrade up link pack publish init create config audit why \
    list ls outdated info view version store cache dlx x pm ci import prune rebuild";

/// What a package manager was asked to do.
#[derive(Default)]
struct Order<'a> {
    script: &'a str,
    args: Vec<String>,
    /// The words that it reads itself.
    own: Vec<String>,
    /// It runs a program in each package, not a script.
    is_program: bool,
    filters: Vec<String>,
    all: bool,
}

fn order<'a>(manager: &str, words: &'a [String]) -> Option<Order<'a>> {
    let (mut order, mut queue, mut runs) = (Order::default(), words.iter(), false);
    order.script = loop {
        let word = queue.next()?.as_str();
        match word {
            "--run" if manager == "node" => runs = true,
            _ if manager == "node" && !runs => return None,
            _ if word.starts_with('-') => {
                order.own.push(word.into());
                if listed(VALUED, word) || word == "-w" && manager == "npm" {
                    order.own.extend(queue.next().cloned());
                }
            }
            "run" | "run-script" if !runs => runs = true,
            "exec" if !runs => (runs, order.is_program) = (true, true),
            "workspace" if manager == "yarn" && !runs => order.filters.push(queue.next()?.clone()),
            "workspaces" | "foreach" | "recursive" if manager != "npm" && !runs => order.all = true,
            "t" | "tst" if !runs => break "test",
            _ if !runs && (listed(BUILT_IN, word) || manager == "npm" && word != "test") => return None,
            _ => break word,
        }
    };
    let rest: Vec<String> = queue.cloned().collect();
    order.args = match rest.iter().position(|word| word == "--") {
        // npm keeps every flag before `--` for itself.
        dashes if manager == "npm" => {
            let (before, after) = rest.split_at(dashes.unwrap_or(rest.len()));
            order.own.extend_from_slice(before);
            let operands =
                Args::parse(before, &format!("{VALUED} -w")).words.into_iter().map(String::from).collect::<Vec<_>>();
            operands.into_iter().chain(after.iter().skip(1).cloned()).collect()
        }
        Some(0) => rest[1..].to_vec(),
        _ => rest,
    };
    Some(order)
}

pub fn expand(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    let manager = call.program.as_str();
    let mut order = order(manager, &call.args)?;
    let valued = if manager == "npm" { format!("{VALUED} -w") } else { VALUED.into() };
    let own = Args::parse(&order.own, &valued);
    let dir = project.relative(&project.root.join(dir).join(own.value("--prefix -C --dir --cwd").unwrap_or_default()));
    let hooks = !own.has("--ignore-scripts") && manager != "node";
    order.filters.extend(own.values("-w --workspace --filter -F --include --from"));
    order.filters.extend(own.values("--exclude").map(|name| format!("!{name}")));
    let all = order.all || own.has("--workspaces -r --recursive") || order.own.iter().any(|word| word == "-ws");
    let program = |dir: &str| Task {
        dir: dir.into(),
        lines: vec![ScriptLine::new(with_arguments(&text::quote(order.script), &order.args))],
        ..Task::default()
    };
    // All but npm fall back on a program of that name.
    let run_in = |package: &Package| {
        let script = (!order.is_program).then(|| task(package, order.script, &order.args, hooks)).flatten();
        script.or_else(|| {
            // `bun tool.ts` runs a file, and a name that is neither script nor program is a mistake.
            let is_file = manager == "bun" && Language::of_source(order.script).is_some();
            let is_mistake = Purpose::of(order.script) != Purpose::Other && !listed("tsc eslint mypy", order.script);
            (order.is_program || manager != "npm" && !all && !is_file && !is_mistake).then(|| program(&package.dir))
        })
    };

    if !all && order.filters.is_empty() {
        let home = packages::home(project, Language::JavaScript, &dir, true);
        return run_in(&packages::npm_package(project, home, "package.json")?).map(|task| vec![task]);
    }
    let (_, members) = packages::npm_workspace(project, &dir)?;
    let (chosen, mut is_sure) = monorepo::select(project, &dir, &members, &order.filters);
    is_sure &= !own.has("--since");
    let is_alone = chosen.len() == 1;
    let in_section = |package: &Package| {
        let label = if manager == "pnpm" { &package.dir } else { &package.name };
        let prefixed = listed("pnpm bun", manager) && !order.is_program;
        let section = Section::prefixed(format!("{label} {}: ", order.script), is_sure, is_alone);
        Some(Task { section: (prefixed || !is_sure).then_some(section), ..run_in(package)? })
    };
    Some(chosen.into_iter().filter_map(in_section).collect())
}

/// A package's script, between the `pre` and `post` scripts that go with it.
pub fn task(package: &Package, name: &str, args: &[String], hooks: bool) -> Option<Task> {
    let script = package.script(name)?;
    let hook = |prefix: &str| package.script(&format!("{prefix}{name}")).filter(|_| hooks).map(ScriptLine::new);
    Some(Task {
        dir: package.dir.clone(),
        lines: [hook("pre"), Some(ScriptLine::new(with_arguments(script, args))), hook("post")]
            .into_iter()
            .flatten()
            .collect(),
        purpose: Purpose::of(name),
        has_arguments: !args.is_empty(),
        manifest: join(&package.dir, "package.json"),
        definition: vec![serde_json::Value::from(script).to_string()],
        ..Task::default()
    })
}

/// `npm-run-all lint test:*`.
pub fn expand_several(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    let package =
        packages::npm_package(project, packages::home(project, Language::JavaScript, dir, true), "package.json")?;
    let names = package.manifest["scripts"].as_object()?.keys();
    let patterns = call
        .args
        .iter()
        .filter(|arg| !arg.starts_with('-'))
        .filter_map(|arg| glob::Pattern::new(&arg.replace("**", "*")).ok());
    let chosen = patterns.flat_map(|pattern| names.clone().filter(move |name| pattern.matches(name)));
    Some(chosen.filter_map(|name| task(&package, name, &[], true)).collect())
}

/// The package's `test` script, if this call is that script typed out.
pub fn test_script_that_is(project: &Project, call: &Call, dir: &str) -> Option<Task> {
    let package = packages::npm_package(project, dir, "package.json")?;
    let words = shlex::split(package.script("test")?)?;
    let (program, args) = words.split_first()?;
    (*program == call.program && args == call.args).then(|| task(&package, "test", &[], false))?
}
