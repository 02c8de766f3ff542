//! The plugin's slash commands.

pub struct Command {
    pub name: &'static str,
    pub description: &'static str,
    pub arguments: &'static str,
    /// A line that the host itself runs, putting its output in front of `text`. It runs no project code.
    pub runs: Option<&'static str>,
    pub text: &'static str,
}

pub const COMMANDS: [Command; 7] = [
    Command {
        name: "init",
        description: "Switch smtw on in this project",
        arguments: "[--scope local|user] [--observe] [--config pyproject]",
        runs: Some("smtw init --host claude_code $ARGUMENTS"),
        text: "Tell the person in a few lines what was written, and any step that is left for them.",
    },
    Command {
        name: "doctor",
        description: "Check that smtw's hooks really run here",
        arguments: "",
        runs: Some("smtw doctor --host claude_code"),
        text: "Tell the person whether supervision works. Give each problem with its remedy, and change nothing.",
    },
    Command {
        name: "status",
        description: "Show what smtw says is owed, and the last evidence",
        arguments: "",
        runs: Some("smtw status"),
        text: "Tell the person what is owed, by whom, and the next command.",
    },
    Command {
        name: "verify",
        description: "Run the checks that this session owes",
        arguments: "",
        runs: None,
        text: "Run `smtw verify` and report what ran and what it showed.\n\
               If a check fails, mend the cause, not the test, and run it again.",
    },
    Command {
        name: "draft",
        description: "Write acceptance criteria for a change, before building it",
        arguments: "<what to build>",
        runs: None,
        text: "Draft this change: $ARGUMENTS\n\n\
               Run `smtw draft new SLUG` and fill in the file that it names.\n\
               Make each criterion one result that can be observed, bound with `tests:` or `check:`.\n\
               Run `smtw draft check`, then show the person the criteria. Run `smtw draft approve` once they agree.",
    },
    Command {
        name: "settle",
        description: "Prove the open phase's acceptance criteria",
        arguments: "[phase] [--commit]",
        runs: None,
        text: "Run `smtw settle $ARGUMENTS`.\n\
               If it refuses, mend each cause that it lists and run it again. Only the person can waive one.\n\
               Once it has settled, report each criterion with its proof, starting with any that is unproven.",
    },
    Command {
        name: "sim",
        description: "Test installed hooks and skills in the real agent CLI",
        arguments: "[scenario files]",
        runs: None,
        text: "Run `smtw sim run --host claude_code $ARGUMENTS`, then triage its report with the smtw-simulate skill.",
    },
];
