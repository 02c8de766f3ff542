//! `smtw uninstall`.

use super::{Root, print_json, require_person};
use anyhow::Context;
use serde_json::json;
use smtw_base::text::printable;
use smtw_hosts::hook_file::Entry;
use smtw_hosts::install;
use smtw_hosts::{Host, Scope, Survey};
use smtw_project::{Project, find_root, state, stores};
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Remove only this host's hooks; can be repeated [default: every host]
    #[arg(long, value_enum, value_delimiter = ',')]
    host: Vec<Host>,
    /// Remove them only from this settings file [default: project and local]
    #[arg(long, value_enum)]
    scope: Option<Scope>,
    /// Also delete the copies of this project's files that `smtw undo` restores from
    #[arg(long)]
    purge: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<u8> {
    require_person("uninstall")?;
    // It must work with a broken config, or none.
    let start = &args.root.root;
    let start = dunce::canonicalize(start).with_context(|| format!("no folder {}", start.display()))?;
    let root = find_root(&start).unwrap_or(start);
    let scopes = args.scope.map_or(vec![Scope::Project, Scope::Local], |scope| vec![scope]);

    let mut removed = Vec::new();
    let mut edited = Vec::new();
    let mut errors = Vec::new();
    let hosts = if args.host.is_empty() { &Host::ALL[..] } else { &args.host };
    for &host in hosts {
        for &scope in &scopes {
            match install::unregister(&root, host, scope) {
                Ok(Some(removal)) => {
                    edited.extend(removal.edited.iter().map(|entry| entry.command()));
                    removed.push(removal.file);
                }
                Ok(None) => {}
                Err(error) => errors.push(format!("{error:#}")),
            }
        }
    }
    let own_hook = |survey: Survey| survey.hooks.into_iter().next_back().filter(|_| survey.borrowed_from.is_none());
    let left = Host::ALL.map(|host| (host, own_hook(Survey::of(&root, host))));
    let is_here = |(file, _): &(String, Entry)| Path::new(file).is_relative();
    let staying = left.iter().filter(|(_, hook)| hook.as_ref().is_some_and(is_here));
    let staying: Vec<Host> = staying.map(|(host, _)| *host).collect();
    for &host in hosts.iter().filter(|_| scopes.contains(&Scope::Project)) {
        match install::remove_skills(&root, host, &staying) {
            Ok(files) => removed.extend(files),
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    let remaining: Vec<String> = left
        .iter()
        .filter(|(host, _)| hosts.contains(host))
        .filter_map(|(host, hook)| Some(format!("{} still gets our hooks from {}.", host.title(), hook.as_ref()?.0)))
        .collect();

    let purge = || stores::purge(&Project::at(root.clone(), state::folder(&root)?));
    let purged = args.purge && purge().map_err(|error| errors.push(format!("{error:#}"))) == Ok(true);

    let exit_code = if errors.is_empty() { 0 } else { 2 };
    if args.json {
        let root = root.to_string_lossy();
        print_json(&json!({
            "project_root": root, "removed": removed, "edited_lines_removed": edited, "remaining": remaining,
            "purged": purged, "errors": errors, "exit_code": exit_code,
        }))?;
        return Ok(exit_code);
    }
    removed.iter().for_each(|file| outln!("Removed what was ours: {}", printable(file)));
    edited.iter().for_each(|line| outln!("That took with it a line that you had edited: {}", printable(line)));
    remaining.iter().for_each(|line| outln!("{}", printable(line)));
    errors.iter().for_each(|error| eprintln!("smtw: {}", printable(error)));
    if purged {
        outln!("Deleted the saved copies of this project's files.");
    }
    if !removed.is_empty() {
        outln!("The config, git's ignore lines and the records are as they were.");
    } else if errors.is_empty() && remaining.is_empty() {
        outln!("No hooks of ours are registered in this project.");
    }
    Ok(exit_code)
}
