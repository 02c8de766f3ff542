//! turbo, nx and lerna, and the filters by which they and the package managers pick packages.

use super::{Purpose, Task, npm};
use crate::checks::call::Call;
use crate::checks::packages::{self, Package};
use crate::project::Project;
use smtw_base::paths::{self, join, upward};
use smtw_syntax::runners::{Args, tally};
use smtw_syntax::shell::listed;

/// The part of a task runner's output that belongs to one package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    mark: Mark,
    /// The package is known to be among those that run. If not, only the output can show it.
    pub is_sure: bool,
    /// No other package runs, so its output may come unmarked.
    is_alone: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Mark {
    Prefix(String),
    NxHeading(String),
}

impl Section {
    pub(super) fn prefixed(prefix: String, is_sure: bool, is_alone: bool) -> Self {
        Self { mark: Mark::Prefix(prefix), is_sure, is_alone }
    }

    /// Whether the task runner says that this package's task, or every task, succeeded.
    pub fn succeeded(&self, output: &str) -> bool {
        let is_ticked =
            |(mark, target): (&str, &str)| mark.contains(['✔', '✅']) && self.mark == Mark::NxHeading(target.into());
        output.lines().any(|line| reports_success(line) || nx_heading(line).is_some_and(is_ticked))
    }

    /// `None` if the output does not show the package.
    pub fn cut(&self, output: &str) -> Option<String> {
        let lines: Vec<&str> = match &self.mark {
            Mark::Prefix(prefix) => {
                let bare = |line| {
                    str::strip_prefix(line, prefix.as_str()).or_else(|| (line == prefix.trim_end()).then_some(""))
                };
                output.lines().filter_map(bare).collect()
            }
            Mark::NxHeading(target) => {
                let heading = |line| nx_heading(line).map(|(_, target)| target);
                let from_ours = output.lines().skip_while(|line| heading(line) != Some(target.as_str()));
                from_ours
                    .enumerate()
                    .take_while(|(index, line)| *index == 0 || heading(line).is_none())
                    .map(|(_, line)| line)
                    .collect()
            }
        };
        match lines.is_empty() {
            true => (self.is_alone && self.is_sure).then(|| output.into()),
            false => Some(lines.join("\n") + "\n"),
        }
    }
}

/// The mark and the target in `> nx run web:test` or `✔  nx run web:test`.
fn nx_heading(line: &str) -> Option<(&str, &str)> {
    let (mark, rest) = line.split_once(" nx run ").filter(|(mark, _)| !mark.contains(char::is_alphanumeric))?;
    Some((mark, rest.split(' ').next()?))
}

/// Whether this is the line with which turbo, nx or lerna closes a run in which every task succeeded.
fn reports_success(line: &str) -> bool {
    let all_done = || tally(line, "successful") > 0 && tally(line, "successful") == tally(line, "total");
    line.trim_start().starts_with("Tasks: ") && all_done() || line.contains("  Successfully ran target")
}

/// The members that these filters pick, and whether that is sure. Where git decides, any of them may run.
pub fn select<'a>(
    project: &Project,
    dir: &str,
    members: &'a [Package],
    filters: &[String],
) -> (Vec<&'a Package>, bool) {
    let is_sure = !filters.iter().any(|filter| filter.contains(['[', '^', ':']));
    let pick = |filter: &str| {
        let core = filter.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}']);
        let folder = project.relative(&project.root.join(dir).join(core));
        let is_named = |member: &Package| {
            let fits = |name: &str| glob::Pattern::new(core).is_ok_and(|pattern| pattern.matches(name));
            fits(&member.name)
                || !core.contains('/') && fits(paths::name(&member.name))
                || smtw_base::glob::matches(&folder, &member.dir)
        };
        let mut picked: Vec<String> =
            members.iter().filter(|member| is_named(member)).map(|member| member.dir.clone()).collect();
        if filter.starts_with("...") {
            let users = |dir: &str| {
                let uses =
                    |member: &&Package| packages::npm_dependencies(members, &member.dir).iter().any(|used| used == dir);
                members.iter().filter(uses).map(|member| member.dir.clone()).collect()
            };
            picked = packages::closure(&picked, users);
        }
        if filter.ends_with("...") {
            packages::closure(&picked, |dir| packages::npm_dependencies(members, dir))
        } else {
            picked
        }
    };
    let (removed, added): (Vec<&String>, Vec<&String>) = filters.iter().partition(|filter| filter.starts_with('!'));
    let wanted: Vec<String> = added.iter().flat_map(|filter| pick(filter)).collect();
    let unwanted: Vec<String> = removed.iter().flat_map(|filter| pick(&filter[1..])).collect();
    let is_chosen = |member: &&Package| {
        !is_sure || (added.is_empty() || wanted.contains(&member.dir)) && !unwanted.contains(&member.dir)
    };
    (members.iter().filter(is_chosen).collect(), is_sure)
}

/// The projects of an nx workspace that have a `project.json`, in the usual folders.
fn nx_projects(project: &Project, dir: &str) -> Vec<Package> {
    let Some(root) = upward(dir).find(|dir| project.root.join(dir).join("nx.json").is_file()) else {
        return Vec::new();
    };
    let globs = ["*", "apps/*", "libs/*", "libs/*/*", "packages/*"].map(String::from);
    packages::folders(project, root, &globs)
        .iter()
        .filter_map(|dir| packages::npm_package(project, dir, "project.json"))
        .collect()
}

pub fn expand(project: &Project, call: &Call, dir: &str) -> Option<Vec<Task>> {
    let valued = "-F --filter -t --target --targets -p --projects --exclude --scope --ignore --concurrency \
        --output-logs --log-order --base --head --parallel --output-style -c --configuration";
    let args = Args::parse(&call.args, valued);
    if args.has("--dry --dry-run --graph --help -h") {
        return None;
    }
    let listed_in = |names| args.values(names).flat_map(|list| list.split(',').map(String::from).collect::<Vec<_>>());
    let mut filters: Vec<String> = listed_in("-F --filter -p --projects --scope").collect();
    filters.extend(listed_in("--exclude --ignore").map(|name| format!("!{name}")));
    let mut members = packages::npm_workspace(project, dir).map_or(Vec::new(), |(_, members)| members);
    let is_nx = call.program == "nx";
    let mut scripts: Vec<String> = args.words.iter().filter(|word| **word != "run").map(|&word| word.into()).collect();
    if is_nx {
        let projects = nx_projects(project, dir);
        members.retain(|member| !projects.iter().any(|own| own.dir == member.dir));
        members.extend(projects);
        scripts = match &args.words[..] {
            ["run-many" | "affected", more @ ..] => {
                let is_project = |word: &&&str| members.iter().any(|member| member.name == **word);
                filters.extend(more.iter().filter(is_project).map(|&word| word.to_owned()));
                listed_in("-t --target --targets").chain(more.iter().map(|&word| word.into())).collect()
            }
            ["run", target] => {
                let (name, script) = target.split_once(':')?;
                filters.push(name.into());
                vec![script.into()]
            }
            [script, name @ ..] => {
                filters.extend(name.first().map(|&name| name.into()));
                vec![(*script).into()]
            }
            [] => return None,
        };
    } else if let Some((name, script)) = scripts.first().and_then(|task| task.split_once('#')) {
        filters.push(name.into());
        scripts = vec![script.into()];
    }
    if filters.is_empty() && call.program != "lerna" {
        // Started inside a package, they run that package alone.
        let fans_out = is_nx && listed("run-many affected", args.words.first()?);
        let here =
            members.iter().find(|member| !fans_out && !member.dir.is_empty() && paths::is_within(dir, &member.dir));
        filters.extend(here.map(|member| member.name.clone()));
    }
    let (chosen, is_sure) = select(project, dir, &members, &filters);
    let is_sure = is_sure && !args.has("--affected --since") && args.words.first() != Some(&"affected");
    let is_alone = chosen.len() == 1;
    let task = |member: &Package, script: &String| {
        let package = packages::npm_package(project, &member.dir, "package.json");
        let scripted = package.and_then(|package| npm::task(&package, script, args.rest, true));
        let target = format!("{}:{script}", member.name);
        let mark = match call.program.as_str() {
            "turbo" => Mark::Prefix(format!("{target}: ")),
            _ => Mark::NxHeading(target),
        };
        // An nx target may come from a plugin, in which case only the output shows that it exists.
        let is_sure = is_sure && (scripted.is_some() || is_alone || member.manifest["targets"].get(script).is_some());
        let hidden = || Task {
            dir: member.dir.clone(),
            purpose: Purpose::of(script),
            manifest: join(&member.dir, "package.json"),
            ..Task::default()
        };
        let task = scripted.or_else(|| is_nx.then(hidden))?;
        Some(Task { section: Some(Section { mark, is_sure, is_alone }), ..task })
    };
    Some(scripts.iter().flat_map(|script| chosen.iter().filter_map(|member| task(member, script))).collect())
}
