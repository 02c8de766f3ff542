//! The effects that need a contract. A command is judged by its program and subcommand, never by words in its text.

use super::{Git, Risk, sql, table};
use crate::shell::{Options, Step, Word, listed};
use smtw_base::{files, text};

const SQL: &str = "destructive-sql";
const MIGRATION: &str = "migration";
const FORCE_PUSH: &str = "force-push";
const INFRASTRUCTURE: &str = "infrastructure";
const DELETE: &str = "delete-resources";
const PUBLISH: &str = "publish";

/// Programs, the subcommands that have the effect (with `+` between the words of one), and its kind.
const ROWS: &[(&str, &str, &str)] = &[
    ("alembic", "upgrade downgrade", MIGRATION),
    ("manage.py django-admin django", "migrate", MIGRATION),
    ("manage.py django-admin django", "flush reset_db", SQL),
    ("flask", "db+upgrade db+downgrade", MIGRATION),
    ("rails rake", "db:migrate db:rollback db:migrate:up db:migrate:down db:migrate:redo db:schema:load", MIGRATION),
    ("rails rake", "db:drop db:reset db:purge db:truncate_all db:migrate:reset", SQL),
    ("prisma", "migrate+deploy migrate+dev migrate+reset db+push", MIGRATION),
    ("knex", "migrate:latest migrate:up migrate:down migrate:rollback", MIGRATION),
    ("sequelize sequelize-cli", "db:migrate db:migrate:undo db:migrate:undo:all db:drop", MIGRATION),
    ("typeorm typeorm-ts-node-commonjs", "migration:run migration:revert schema:drop schema:sync", MIGRATION),
    ("drizzle-kit", "migrate push", MIGRATION),
    ("artisan", "migrate migrate:fresh migrate:refresh migrate:reset migrate:rollback db:wipe", MIGRATION),
    ("console", "doctrine:migrations:migrate doctrine:database:drop", MIGRATION),
    ("mix", "ecto.migrate ecto.rollback ecto.drop ecto.reset", MIGRATION),
    ("flyway", "migrate clean undo", MIGRATION),
    ("liquibase", "update rollback rollback-count drop-all dropAll", MIGRATION),
    ("mvn mvnw gradle gradlew", "flyway:migrate flyway:clean flywayMigrate flywayClean liquibase:update", MIGRATION),
    ("diesel", "migration+run migration+revert migration+redo database+reset", MIGRATION),
    ("sqlx", "migrate+run migrate+revert database+drop database+reset", MIGRATION),
    ("cargo", "sqlx+migrate+run sqlx+migrate+revert sqlx+database+drop sqlx+database+reset", MIGRATION),
    ("dotnet", "ef+database+update ef+database+drop", MIGRATION),
    ("atlas", "migrate+apply schema+apply", MIGRATION),
    ("supabase", "db+push db+reset migration+up", MIGRATION),
    ("terraform tofu terragrunt", "apply destroy state+rm run-all+apply run-all+destroy", INFRASTRUCTURE),
    ("pulumi", "up update destroy down", INFRASTRUCTURE),
    ("cdk cdktf serverless sls sam", "deploy destroy remove delete", INFRASTRUCTURE),
    ("kubectl oc", "apply replace", INFRASTRUCTURE),
    ("helm helmfile", "install upgrade rollback apply sync", INFRASTRUCTURE),
    ("aws", "cloudformation+deploy cloudformation+create-stack cloudformation+update-stack", INFRASTRUCTURE),
    ("kubectl oc", "delete drain", DELETE),
    ("helm helmfile", "uninstall delete del destroy", DELETE),
    ("docker podman", "volume+rm volume+remove volume+prune", DELETE),
    ("aws", "s3+rm s3+rb", DELETE),
    ("gsutil", "rm rb", DELETE),
    ("gcloud", "storage+rm", DELETE),
    ("bq", "rm", DELETE),
    ("rclone", "delete purge", DELETE),
    ("gh", "repo+delete release+delete", DELETE),
    ("heroku", "apps:destroy destroy pg:reset addons:destroy", DELETE),
    ("fly flyctl", "destroy apps+destroy volumes+destroy volumes+delete", DELETE),
    ("npm pnpm yarn bun", "publish unpublish npm+publish", PUBLISH),
    ("cargo", "publish yank", PUBLISH),
    ("uv poetry pdm hatch flit rye maturin lerna changeset vsce ovsx jsr deno", "publish", PUBLISH),
    ("twine maturin", "upload", PUBLISH),
    ("gem", "push yank", PUBLISH),
    ("docker podman", "push image+push compose+push", PUBLISH),
    ("helm nuget", "push", PUBLISH),
    ("dotnet", "nuget+push", PUBLISH),
    ("mvn mvnw", "deploy clean+deploy release:perform", PUBLISH),
    ("gradle gradlew", "publish clean+publish publishPlugins", PUBLISH),
    ("mix", "hex.publish", PUBLISH),
    ("dart flutter", "pub+publish", PUBLISH),
    ("gh", "release+create", PUBLISH),
];

/// Options that come before a subcommand and take a value.
const VALUED: &str = "-n --namespace --context --kube-context --kubeconfig --profile --region --project --endpoint-url \
    -c --config -C --cwd --dir --directory --prefix --filter -F -w --workspace --registry --manifest-path -f --file \
    -p --project-name -x --app --env --env-file -H --host -R --repo --subscription -s --stack -path -database -dir";

pub fn risk(step: &Step) -> Option<Risk> {
    let scripted = || table::package_script(step)?.iter().find_map(kind);
    Some(Risk { kind: kind(step).or_else(scripted)?, command: text::one_line(&step.command(), 200) })
}

fn kind(step: &Step) -> Option<&'static str> {
    let (program, args) = table::tool(step);
    if table::only_reads(program) || args.iter().any(|arg| only_rehearses(program, arg.text())) {
        return None;
    }
    if let Some(git) = Git::of(step) {
        return (git.subcommand == "push" && !git.is_dry() && rewrites_remote(&git)).then_some(FORCE_PUSH);
    }
    if sql::destroys_data(step) {
        return Some(SQL);
    }
    let options = Options::parse(args, VALUED);
    let verbs: Vec<&str> = options.operands.iter().map(Word::text).filter(|verb| !verb.starts_with('+')).collect();
    let starts_with =
        |subcommand: &str| subcommand.split('+').enumerate().all(|(at, word)| verbs.get(at) == Some(&word));
    let any_verb = |names| verbs.iter().any(|verb| listed(names, verb));
    let listed_row = ROWS.iter().find(|row| listed(row.0, program) && row.1.split(' ').any(starts_with));
    let (kind, applies) = match program {
        _ if let Some(row) = listed_row => (row.2, true),
        "aws" => {
            let deletes = |verb: &&str| ["delete-", "terminate-", "purge-"].iter().any(|start| verb.starts_with(start));
            (DELETE, verbs.get(1).is_some_and(deletes) || starts_with("s3+sync") && options.has("--delete"))
        }
        "gcloud" | "az" | "doctl" | "eksctl" | "kind" | "k3d" | "minikube" | "wrangler" | "hcloud" => {
            (DELETE, any_verb("delete delete-batch") && !any_verb("help config"))
        }
        "docker" | "podman" | "docker-compose" | "podman-compose" => {
            let down = starts_with("compose+down") || starts_with("down") || starts_with("system+prune");
            (DELETE, down && options.has("-v --volumes") || starts_with("system+reset"))
        }
        "goose" | "dbmate" | "migrate" => {
            (MIGRATION, any_verb("up down up-to down-to redo reset drop rollback migrate"))
        }
        "ansible-playbook" => (INFRASTRUCTURE, !options.has("-C --syntax-check --list-tasks --list-hosts")),
        _ => return None,
    };
    (applies && verbs.last() != Some(&"help")).then_some(kind)
}

/// Whether this argument makes the program show what it would do, and not do it.
fn only_rehearses(program: &str, arg: &str) -> bool {
    let (name, value) = arg.split_once('=').unwrap_or((arg, ""));
    listed("--dry-run --dryrun --help -help --preview-only --pretend --create-only", name)
        && !listed("none false", value)
        || match program {
            "alembic" => name == "--sql",
            "manage.py" | "django-admin" => listed("--plan --check", name),
            "ansible-playbook" => name == "--check",
            "cargo" => name == "-n",
            _ => name == "-h" && listed("terraform tofu kubectl helm npm pulumi twine", program),
        }
}

/// A forced update or a deletion of the default branch. `--force-with-lease` is allowed on any other branch.
fn rewrites_remote(git: &Git) -> bool {
    let refspecs: Vec<&str> = git.options.operands.iter().skip(1).map(Word::text).collect();
    let leased = git.options.has("--force-with-lease");
    if git.options.has("-f --force --mirror") || !leased && refspecs.iter().any(|refspec| refspec.starts_with('+')) {
        return true;
    }
    let deletes = git.options.has("-d --delete") || refspecs.iter().any(|refspec| refspec.starts_with(':'));
    if !leased && !deletes {
        return false;
    }
    let top = git.cwd.iter().flat_map(|cwd| cwd.ancestors()).find(|dir| dir.join(".git").exists());
    let read = |path: std::path::PathBuf| files::read_text(&path).ok().map(|text| text.trim().to_owned());
    let folder = top.map(smtw_base::git::own_dir);
    let common = folder.as_deref().map(smtw_base::git::common_dir);
    let remote = Some(git.options.operand(0)).filter(|remote| !remote.is_empty()).unwrap_or("origin");
    let default = common.and_then(|common| read(common.join("refs/remotes").join(remote).join("HEAD")));
    let current = folder.and_then(|folder| read(folder.join("HEAD")));
    let is_default = |refspec: &str| {
        let target = refspec.rsplit([':', '+']).next().unwrap_or(refspec);
        let Some(branch) = (if target == "HEAD" { current.as_deref() } else { Some(target) }) else { return true };
        let branch = branch.rsplit("refs/heads/").next().unwrap_or(branch);
        listed("main master trunk", branch)
            || default.as_ref().is_some_and(|default| default.ends_with(&format!("{remote}/{branch}")))
    };
    git.options.has("--all")
        || if refspecs.is_empty() { is_default("HEAD") } else { refspecs.into_iter().any(is_default) }
}
