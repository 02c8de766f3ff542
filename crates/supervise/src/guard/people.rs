//! The `smtw` commands that an agent may not run.

use smtw_project::Project;
use smtw_project::policy::Profile;
use smtw_syntax::shell::{Options, Step, listed};

/// The name of the command, if this step is one of them.
pub fn only_for_people(project: &Project, step: &Step) -> Option<String> {
    let (program, args) = smtw_syntax::programs::tool(step);
    let options = listed("smtw fable-lite fable_lite", program).then(|| Options::parse(args, "--root --reason"))?;
    let (command, verb) = (options.operand(0), options.operand(1));
    let flag = |flags: &'static str| flags.split(' ').find(|flag| options.has(flag));
    let detail = match (command, verb) {
        _ if options.has("--help -h") => return None,
        ("waive" | "uninstall" | "pause", _) => "",
        ("quarantine", "allow" | "clear") | ("owners", "release") => verb,
        ("draft", "approve") if project.config.profile == Profile::Strict => verb,
        ("init", _) => flag("--observe")?,
        ("settle", _) => flag("--waive --verdict")?,
        ("sim", "run") if options.has("--live") => "run --live",
        _ => return None,
    };
    Some(format!("smtw {command} {detail}").trim_end().into())
}
