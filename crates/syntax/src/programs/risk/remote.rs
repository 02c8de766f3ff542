//! Destruction on another machine: a forced push, a remote shell, a mirror, a call to an API.

use super::{DELETE, FORCE_PUSH, Risk, Target, WIPE, table};
use crate::programs::{Action, Git, behaviour, remote_host};
use crate::shell::{Options, Place, Step, Word, listed};
use smtw_base::{files, git};

/// Folders that hold nothing of value, and folders that a build makes again.
const SCRATCH: &str = "tmp temp cache .cache node_modules __pycache__ .next .venv venv";
const BUILT: &str = "build dist target";

pub fn of_step(step: &Step) -> Option<Risk> {
    let mut target = Target::around(step);
    let mut words = vec![step.program().to_owned()];
    let kind = match step.program() {
        "rsync" => mirror(step, &mut target),
        "gh" | "glab" | "curl" => api_deletion(step, &mut target),
        _ if let Some(git) = Git::of(step) => {
            words = vec!["git".into(), git.subcommand.clone()];
            push(&git, &mut target)
        }
        _ => removal(step, &mut target),
    }?;
    Some(Risk { kind, command: step.command(), words, target, ..Risk::default() })
}

fn removal(step: &Step, target: &mut Target) -> Option<&'static str> {
    let is_remote = match &step.place {
        Place::Here => false,
        Place::Container { launcher } => launcher.first().is_some_and(|program| listed("kubectl oc", program)),
        Place::Remote { .. } => true,
    };
    let start = step.inner_cwd.clone().unwrap_or_default();
    for action in is_remote.then(|| behaviour(step).actions)? {
        let folder = match action {
            Action::Remove { target, recursive: true } => target,
            Action::RemoveFound(_) if !table::has_option(step.args(), "-name") => step.args().first()?.clone(),
            _ => continue,
        };
        let path = start.join(folder.text()).to_string_lossy().into_owned();
        let last = path.trim_end_matches(['/', '*']).rsplit('/').next().unwrap_or("");
        if !listed(BUILT, last) && !path.split('/').any(|name| listed(SCRATCH, name)) {
            target.objects.push(path.trim_end_matches('/').into());
        }
    }
    (!target.objects.is_empty()).then_some(WIPE)
}

fn mirror(step: &Step, target: &mut Target) -> Option<&'static str> {
    let host = behaviour(step).uploads_to?;
    let destination = step.args().iter().rfind(|arg| remote_host(arg).is_some())?.text();
    target.add_place("host", &host);
    target.objects.push(destination.split_once(':')?.1.trim_end_matches('/').into());
    step.args().iter().any(|arg| arg.text().starts_with("--del")).then_some(DELETE)
}

/// A `DELETE` of a whole repository or organisation on a forge, or of a search server's index.
fn api_deletion(step: &Step, target: &mut Target) -> Option<&'static str> {
    let options = Options::parse(step.args(), "-X --method --request --hostname -H --header -u --user -f -F -d -o -w");
    options.value("-X --method --request").filter(|method| method.text().eq_ignore_ascii_case("delete"))?;
    let address = options.operands.last()?.text().trim_matches(['"', '/']).split('?').next()?;
    let address = address.rsplit("://").next()?.rsplit('@').next()?;
    let parts: Vec<&str> = address.split('/').collect();
    let is_whole = match (step.program(), &parts[..]) {
        ("gh" | "glab", ["repos", _, _] | ["projects" | "groups" | "orgs", _]) => true,
        ("curl", ["api.github.com", "repos", _, _] | [_, "api", "v1" | "v3", "repos", _, _]) => true,
        ("curl", [_, "api", "v4", "projects" | "groups", _]) => true,
        ("curl", [host, _]) => host.ends_with(":9200"),
        _ => false,
    };
    options.value("--hostname").inspect(|host| target.add_place("host", host.text()));
    target.objects.push(address.into());
    is_whole.then_some(WIPE)
}

fn push(git: &Git, target: &mut Target) -> Option<&'static str> {
    if git.subcommand != "push" || git.is_dry() || !rewrites_remote(git) {
        return None;
    }
    if !matches!(git.options.operand(0), "" | "origin") {
        target.add_place("remote", git.options.operand(0));
    }
    let branches = git.options.operands.iter().skip(1).map(|refspec| refspec.text().trim_start_matches('+'));
    target.objects.extend(branches.map(String::from));
    target.place.extend(git.options.has("--mirror --all").then(|| "every branch".into()));
    Some(FORCE_PUSH)
}

/// A forced update or a deletion of the default branch. `--force-with-lease` is allowed on any other branch.
fn rewrites_remote(command: &Git) -> bool {
    let options = &command.options;
    let refspecs: Vec<&str> = options.operands.iter().skip(1).map(Word::text).collect();
    let leased = options.has("--force-with-lease");
    if options.has("-f --force --mirror") || !leased && refspecs.iter().any(|refspec| refspec.starts_with('+')) {
        return true;
    }
    let deletes = options.has("-d --delete") || refspecs.iter().any(|refspec| refspec.starts_with(':'));
    if !leased && !deletes {
        return false;
    }
    let top = command.cwd.as_deref().and_then(smtw_base::git::top_of);
    let folder = top.map(git::own_dir);
    let read = |path: std::path::PathBuf| files::read_text(&path).ok().map(|text| text.trim().to_owned());
    let remote = Some(options.operand(0)).filter(|remote| !remote.is_empty()).unwrap_or("origin");
    let remotes = folder.as_ref().map(|folder| git::common_dir(folder).join("refs/remotes"));
    let default = remotes.and_then(|remotes| read(remotes.join(remote).join("HEAD")));
    // A reftable repository keeps only a placeholder in `HEAD`.
    let current = folder.and_then(|folder| read(folder.join("HEAD"))).filter(|head| !head.ends_with("/.invalid"));
    let is_default = |refspec: &str| {
        let target = refspec.rsplit([':', '+']).next().unwrap_or(refspec);
        let Some(branch) = (if target == "HEAD" { current.as_deref() } else { Some(target) }) else { return true };
        let branch = branch.rsplit("refs/heads/").next().unwrap_or(branch);
        listed("main master trunk", branch)
            || default.as_ref().is_some_and(|default| default.ends_with(&format!("{remote}/{branch}")))
    };
    options.has("--all") || if refspecs.is_empty() { is_default("HEAD") } else { refspecs.into_iter().any(is_default) }
}
