//! What a risky command is aimed at, so that a contract for one database, host or direction covers no other.

use crate::shell::{Place, Step, UNKNOWN, Word, listed};
use std::collections::BTreeSet;

/// Options whose value says where the command acts.
const PLACE_OPTIONS: &str = "host hostname port database dbname db url uri dsn database-url db-url connection context \
    kube-context kubeconfig namespace cluster profile region zone project project-ref project-name account \
    subscription resource-group app env environment env-file stage stack site org scope team repo registry repository \
    server endpoint-url settings config chdir var-file state inventory limit target";
/// Options that say so by being there.
const PLACE_SWITCHES: &str = "prod production remote linked all-namespaces";
/// Options whose value changes how it runs, and not on what.
const MANNER_OPTIONS: &str = "verbosity log-level timeout lock-timeout output format color message notes title \
    parallelism user username u U o m";
/// For each program, the short options that stand for a long one of the above.
const SHORT_OPTIONS: &[(&str, &str)] = &[
    ("psql pgcli dropdb dropuser pg_restore", "h=host p=port d=database"),
    ("mysql mariadb mycli mysqladmin mariadb-admin", "h=host P=port D=database"),
    ("redis-cli valkey-cli", "h=host p=port n=database u=url"),
    ("mongorestore mongoimport clickhouse-client", "h=host d=database"),
    ("sqlcmd", "S=host d=database"),
    ("kubectl oc helm helmfile flux", "n=namespace A=all-namespaces e=env"),
    ("heroku fly flyctl", "a=app c=config"),
    ("rails rake wrangler dbmate railway", "e=env"),
    ("serverless sls", "s=stage r=region"),
    ("pulumi", "s=stack"),
    ("az", "g=resource-group"),
    ("gh glab", "R=repo"),
    ("docker podman docker-compose podman-compose", "H=host p=project-name"),
    ("ansible-playbook", "i=inventory l=limit"),
    ("alembic", "c=config n=database x=settings"),
    ("firebase", "P=project"),
    ("netlify ntl", "p=prod s=site"),
    ("kamal", "d=env"),
];
/// A variable with one of these words in its name says where.
const PLACE_VARIABLES: &str = "URL URI DSN HOST PORT DATABASE DB ENV ENVIRONMENT PROFILE REGION PROJECT CONTEXT \
    KUBECONFIG WORKSPACE STAGE NAMESPACE CLUSTER SETTINGS ACCOUNT SUBSCRIPTION REGISTRY REPO STACK PGHOST PGPORT \
    PGDATABASE PGSERVICE";
/// They fill the environment from a source that their own arguments name.
const LOADERS: &str = "dotenv dotenvx doppler op direnv infisical aws-vault chamber railway heroku fly flyctl";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// The host, database, account or environment. Empty for the default one. It holds no credentials.
    pub place: BTreeSet<String>,
    /// What it acts on there: the operands after the subcommand, or the statements.
    pub objects: Vec<String>,
}

impl Target {
    /// The place that the step's surroundings give it, before any argument.
    pub fn around(step: &Step) -> Self {
        let mut target = Self::default();
        let typed = || step.source.split_whitespace();
        for (name, value) in &step.env {
            let as_typed = || typed().find_map(|word| word.strip_prefix(name.as_str())?.strip_prefix('='));
            target.add_variable(name, if value.contains(UNKNOWN) { as_typed().unwrap_or(value) } else { value });
        }
        if step.wrappers.iter().any(|wrapper| listed(LOADERS, wrapper)) {
            let before = typed().take_while(|word| *word != step.program()).filter(|word| !word.contains('='));
            let loader = before.skip_while(|word| !listed(LOADERS, word)).filter(|word| !listed("-- npx", word));
            target.place.insert(loader.collect::<Vec<_>>().join(" "));
        }
        match &step.place {
            Place::Here => {}
            Place::Remote { host } => _ = target.place.insert(format!("ssh={host}")),
            Place::Container { launcher } => {
                let words: Vec<Word> = launcher.iter().map(|word| word[..].into()).collect();
                let mut outer = Self::default();
                outer.add_arguments(launcher.first().map_or("", |program| program), &words, &[], true);
                target.place.append(&mut outer.place);
                // The project's own compose services are where its commands run by default.
                if !launcher.iter().any(|word| word.ends_with("compose")) {
                    target.place.insert(outer.objects.join(" "));
                }
            }
        }
        target
    }

    /// `verbs`: the arguments to leave out. `with_values`: what follows an unknown option is an object too.
    pub fn add_arguments(&mut self, program: &str, args: &[Word], verbs: &[usize], with_values: bool) {
        let mut args = args.iter().map(Word::text).enumerate().filter(|(at, _)| !verbs.contains(at)).peekable();
        let mut option_at = None;
        while let Some((at, arg)) = args.next() {
            let Some((name, attached)) = split_option(program, arg) else {
                let follows_an_option = option_at.is_some_and(|option| option + 1 == at);
                self.add_operand(arg, follows_an_option && !with_values, with_values);
                continue;
            };
            let mut value = || attached.or_else(|| args.next_if(|(_, next)| !next.starts_with('-')).map(|next| next.1));
            if listed(PLACE_SWITCHES, name) {
                self.place.insert(name.into());
            } else if listed(PLACE_OPTIONS, name) {
                self.add_place(name, value().unwrap_or(""));
            } else if listed(MANNER_OPTIONS, name) || is_credential(name) {
                value();
            } else if let Some(value) = attached {
                self.add_operand(value, true, with_values);
            } else {
                option_at = Some(at);
            }
        }
    }

    fn add_operand(&mut self, text: &str, is_a_value: bool, with_values: bool) {
        let is_a_setting = text.parse::<u32>().is_ok() || listed("true false", text);
        match text.split_once('=') {
            Some((name, value)) if self.add_variable(name, value) => {}
            _ if text.contains("://") && !text.starts_with("s3:") && !text.starts_with("gs:") => {
                self.add_place("url", text)
            }
            _ if is_a_value && (is_a_setting || !with_values && !listed("zero base down", text)) => {}
            _ => self.objects.push(plain(text)),
        }
    }

    /// Returns whether the variable is a place or a credential.
    fn add_variable(&mut self, name: &str, value: &str) -> bool {
        let is_place = name.to_uppercase().split('_').any(|word| listed(PLACE_VARIABLES, word));
        if is_place && !is_credential(name) {
            self.add_place(name, value);
        }
        is_place || is_credential(name)
    }

    pub fn add_place(&mut self, name: &str, value: &str) {
        let name = if listed("db dbname", name) { "database" } else { name };
        let value = match value.split_once("://").map(|(scheme, rest)| (scheme, rest.rsplit_once('@'))) {
            Some((scheme, Some((_credentials, address)))) => format!("{scheme}://{address}"),
            _ => plain(value),
        };
        self.place.insert(format!("{name}={value}"));
    }
}

/// An option's long name, and a value in the same word.
fn split_option<'a>(program: &str, arg: &'a str) -> Option<(&'a str, Option<&'a str>)> {
    let rest = arg.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))?;
    let shorts = SHORT_OPTIONS.iter().filter(|(programs, _)| listed(programs, program));
    let mut shorts = shorts.flat_map(|(_, options)| options.split(' ')).filter_map(|pair| pair.split_once('='));
    if let Some((long, value)) = shorts.find_map(|(short, long)| Some((long, rest.strip_prefix(short)?))) {
        return Some((long, Some(value.trim_start_matches('=')).filter(|value| !value.is_empty())));
    }
    let rest = rest.trim_start_matches('-');
    Some(rest.split_once('=').map_or((rest, None), |(name, value)| (name, Some(value))))
}

fn is_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    ["password", "token", "auth", "api-key", "api_key", "secret_", "access_key"].iter().any(|word| name.contains(word))
        || name.ends_with("pass")
        || name.ends_with("pwd")
}

/// A word whose value is unknown comes as it was typed, and `"${DB}"` is `$DB`.
fn plain(text: &str) -> String {
    text.replace(['"', '\'', '{', '}'], "")
}
