//! The config's own rules, which are read before the table of risks.

use super::verdict::{Finding, Row};
use smtw_project::config::{Config, Rule, RuleAnswer};
use smtw_syntax::programs::{self, Risk};
use smtw_syntax::shell::{self, Dialect, Options, Place, Step, Word};
use std::path::Path;

/// Options that come before a subcommand and take a value, in most programs that have them.
const VALUED: &str = "-C -c -f --file --directory --dir --cwd --prefix --filter -n --namespace --context --profile";

/// What the rules say of a step and of the commands that it starts, and the risks of those that no rule settles.
pub fn examine(config: &Config, step: &Step, findings: &mut Vec<Finding>, risks: &mut Vec<Risk>) {
    if shell::only_reads(step.program()) && config.rules.is_empty() {
        return;
    }
    for (at, inner) in programs::with_inner_steps(step).iter().enumerate() {
        let rule = fitting(config, if at == 0 { step } else { inner });
        let risk = match rule.map(|rule| (rule, rule.answer)) {
            None => Risk::of(inner),
            Some((rule, RuleAnswer::Contract)) => {
                let mut risk = Risk::of_command(inner);
                risk.reason.clone_from(&rule.reason);
                Some(risk)
            }
            Some((rule, answer)) => {
                let reason = rule.reason.clone();
                let row = match answer {
                    RuleAnswer::Allow => Row::AllowRule(reason),
                    RuleAnswer::Ask => Row::AskRule(reason),
                    _ => Row::DenyRule(reason),
                };
                findings.push(Finding { row, target: rule.command.clone(), command: step.source.clone() });
                if at == 0 {
                    return;
                }
                None
            }
        };
        risks.extend(risk.filter(|risk| !risks.contains(risk)));
    }
}

/// The reason of the rule that allows this step.
pub fn allowing(config: &Config, step: &Step) -> Option<String> {
    fitting(config, step).filter(|rule| rule.answer == RuleAnswer::Allow).map(|rule| rule.reason.clone())
}

/// The rule that names the most words of the step, and the strictest of those.
fn fitting<'a>(config: &'a Config, step: &Step) -> Option<&'a Rule> {
    if config.rules.is_empty() {
        return None;
    }
    let inner: Vec<Step> = std::iter::successors(programs::inner_command(step), programs::inner_command).collect();
    let all = |without_options| inner.iter().chain([step]).flat_map(|it| spellings(it, without_options)).collect();
    let exact: Vec<Vec<String>> = all(false);
    let loose: Vec<Vec<String>> = all(true);
    let length = |rule: &Rule| {
        // An option in between is no way round a rule, but may be what makes an allowed command another one.
        let forms = || exact.iter().chain(loose.iter().filter(|_| rule.answer != RuleAnswer::Allow));
        let wanted = wanted_words(&rule.command).into_iter().filter(|words| !words.is_empty());
        wanted.filter(|words| forms().any(|form| form.starts_with(words))).map(|words| words.len()).max()
    };
    let fits = config.rules.iter().filter_map(|rule| Some((length(rule)?, rule)));
    fits.max_by_key(|(length, rule)| (*length, rule.answer)).map(|(_, rule)| rule)
}

/// A rule's words as they stand, and with their own wrappers taken off.
fn wanted_words(command: &str) -> [Vec<String>; 2] {
    let steps = shell::read(command, Dialect::Posix, Path::new("/")).unwrap_or_default();
    let unwrapped = match &steps[..] {
        [step] if step.place == Place::Here => {
            let step = programs::carried(step);
            words(step.program(), step.args())
        }
        _ => Vec::new(),
    };
    [command.split_whitespace().map(String::from).collect(), unwrapped]
}

/// The ways in which a rule may start to name this step.
fn spellings(step: &Step, without_options: bool) -> Vec<Vec<String>> {
    let form = |program: &str, args: &[Word]| match without_options {
        true => words(program, &Options::parse(args, VALUED).operands),
        false => words(program, args),
    };
    let (tool, tool_args) = programs::tool(step);
    let own = form(step.program(), step.args());
    let launcher = match &step.place {
        Place::Here => step.wrappers.clone(),
        Place::Remote { host } => vec!["ssh".into(), host.clone()],
        Place::Container { launcher } => launcher.clone(),
    };
    let mut all = vec![[launcher, own.clone()].concat(), own, form(tool, tool_args)];
    // `bash scripts/reset.sh` is `scripts/reset.sh`.
    let script = step.args().split_first().filter(|_| shell::is_shell(step.program()));
    all.extend(script.map(|(script, args)| form(smtw_base::paths::name(script.text()), args)));
    all
}

fn words(program: &str, args: &[Word]) -> Vec<String> {
    [program].into_iter().chain(args.iter().map(Word::text)).map(String::from).collect()
}
