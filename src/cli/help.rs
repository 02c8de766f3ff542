//! `smtw --help`, with the commands grouped by job.

use clap::{Command, CommandFactory};
use std::fmt::Write;

const GROUPS: [(&str, &str); 8] = [
    ("Try it and set it up", "replay demo init doctor uninstall migrate"),
    ("Supervise: where things stand", "status why verify log report scorecard policy"),
    ("Supervise: your say", "pause resume waive quarantine owners diff undo"),
    ("Supervise: for agents", "contract goals intent brief check"),
    ("Settle", "draft task settle audit"),
    ("Simulate", "sim"),
    ("For hosts", "hook"),
    ("Other", "completions version"),
];

/// The whole command line. clap has no headings for subcommands, so their list is ours.
pub fn command() -> Command {
    let command = super::Command::command();
    let mut listing = String::new();
    for (heading, names) in GROUPS {
        let _ = writeln!(listing, "{heading}:");
        for member in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let _ = writeln!(listing, "  {:<12} {}", member.get_name(), member.get_about().unwrap_or_default());
        }
        listing.push('\n');
    }
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}Options:\n{{options}}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Arg;
    use std::collections::BTreeSet;

    #[test]
    fn every_command_is_in_one_group() {
        let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        grouped.sort_unstable();
        let command = command();
        let all: BTreeSet<&str> = command.get_subcommands().map(Command::get_name).collect();
        assert_eq!(grouped, Vec::from_iter(all));
    }

    fn spelling(arg: &Arg) -> String {
        let choices: Vec<String> = arg.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        let value = match arg.get_value_names() {
            _ if !arg.get_action().takes_values() => String::new(),
            _ if !choices.is_empty() => choices.join("|"),
            Some(names) => names[0].to_string(),
            None => arg.get_id().as_str().to_uppercase(),
        };
        let short = arg.get_short().map(|short| format!("-{short}/")).unwrap_or_default();
        let flag = arg.get_long().map(|long| format!("{short}--{long} ")).unwrap_or_default();
        let whole = format!("{flag}{value}").trim().to_owned();
        let is_list = arg.is_positional() && matches!(arg.get_action(), clap::ArgAction::Append);
        let whole = if is_list { whole + "..." } else { whole };
        if arg.is_required_set() { whole } else { format!("[{whole}]") }
    }

    fn synopses(page: &mut String, above: &str, command: &Command) {
        let name = format!("{above} {}", command.get_name());
        let is_shown = |arg: &&Arg| !arg.is_hide_set() && arg.get_long() != Some("root");
        let usage: String = command.get_arguments().filter(is_shown).map(|arg| format!(" {}", spelling(arg))).collect();
        if !command.has_subcommands() || !usage.is_empty() {
            writeln!(page, "- `{name}{usage}`: {}", command.get_about().unwrap_or_default()).unwrap();
        }
        command.get_subcommands().filter(|below| !below.is_hide_set()).for_each(|below| synopses(page, &name, below));
    }

    #[test]
    fn the_reference_page_is_what_the_flags_give() {
        let mut page = String::from(
            "# Commands\n\nGenerated from the flags. `smtw COMMAND --help` explains each one, and most commands also \
             take `--root DIR`.\nExit codes are 0 for yes, 1 for no and 2 for could not run, unless a command's page \
             says otherwise.\n",
        );
        let command = command();
        for (heading, names) in GROUPS {
            writeln!(page, "\n## {heading}\n").unwrap();
            for member in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
                synopses(&mut page, "smtw", member);
            }
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/cli.md");
        if std::env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always") {
            std::fs::write(path, &page).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), page, "run this test with INSTA_UPDATE=always");
    }
}
