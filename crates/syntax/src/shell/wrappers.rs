//! Programs whose job is to start another program.

use super::step::program_name;
use super::syntax::is_name;
use super::{Options, Place, Word, listed};

/// A command with one wrapper taken off.
#[derive(Default)]
pub struct Unwrapped {
    pub names: Vec<String>,
    /// Words to put before the rest, such as the `sh -c` that `npx -c` implies.
    pub prefix: Vec<Word>,
    /// How many of the original words, counted from the end, are the inner command.
    pub kept: usize,
    pub env: Vec<Word>,
    pub folder: Option<Word>,
    pub place: Option<Place>,
    pub detached: bool,
    /// The inner words are joined and read by a shell.
    pub through_shell: bool,
}

struct Wrapper {
    programs: &'static str,
    /// The subcommands that wrap. Empty if it has none.
    verbs: &'static str,
    valued: &'static str,
    /// Operands of its own, before the command.
    operands: usize,
    /// The option that changes folder.
    folder: &'static str,
    /// Options with which it starts nothing, or nothing that we can follow.
    unless: &'static str,
}

const fn wrapper(programs: &'static str, verbs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { programs, verbs, valued, operands: 0, folder: "", unless: "" }
}

const UV: &str = "--with --with-editable --with-requirements -w --python -p --project --directory --extra --group \
    --only-group --no-group --no-extra --package --env-file --from --index --index-url --extra-index-url \
    --default-index --config-file --cache-dir --resolution --color --exclude-newer --python-preference";

const WRAPPERS: &[Wrapper] = &[
    Wrapper { folder: "-C --chdir", ..wrapper("env", "", "-u --unset -C --chdir") },
    Wrapper { operands: 1, ..wrapper("timeout gtimeout", "", "-s --signal -k --kill-after") },
    Wrapper { unless: "-v -V", ..wrapper("command", "", "") },
    Wrapper {
        folder: "-D --chdir",
        unless: "-l -v -e -k -K",
        ..wrapper("sudo doas", "", "-u --user -g --group -h -p -C -D --chdir -R -T -U")
    },
    Wrapper { operands: 1, ..wrapper("taskset chrt", "", "") },
    Wrapper { operands: 1, ..wrapper("flock", "", "-w --timeout -E") },
    Wrapper { folder: "--directory", ..wrapper("uv", "run", UV) },
    Wrapper { folder: "--directory", ..wrapper("uvx", "", UV) },
    Wrapper { folder: "-C --directory", ..wrapper("poetry", "run", "-C --directory -P --project") },
    Wrapper { folder: "--cwd", ..wrapper("conda mamba micromamba", "run", "-n --name -p --prefix --cwd") },
    Wrapper { unless: "--workspace -w --workspaces", ..wrapper("npx pnpx bunx", "", "-p --package") },
    Wrapper { unless: "--workspace -w --workspaces", ..wrapper("npm", "exec x", "-p --package --prefix") },
    Wrapper {
        folder: "-C --dir",
        unless: "--filter -F -r --recursive",
        ..wrapper("pnpm", "exec dlx", "-C --dir --package --filter -F")
    },
    Wrapper { folder: "--cwd", ..wrapper("yarn", "exec dlx", "--cwd -p --package") },
    Wrapper { operands: 1, ..wrapper("rustup", "run", "") },
    Wrapper { operands: 1, ..wrapper("direnv", "exec", "") },
    wrapper("bun", "x", "-p --package"),
    wrapper("time gtime", "", "-f --format -o --output"),
    wrapper("nice", "", "-n --adjustment"),
    wrapper("ionice", "", "-c -n --class --classdata"),
    wrapper("stdbuf", "", "-i -o -e"),
    wrapper("exec", "", "-a"),
    wrapper("nohup builtin setsid unbuffer chronic caffeinate busybox noglob cross-env corepack winpty", "", ""),
    wrapper("xvfb-run", "", "-n --server-num -s --server-args -f --auth-file -e --error-file -w --wait -p"),
    wrapper("dotenv", "", "-e -f -v -c"),
    wrapper("pipenv pdm hatch rye", "run", "-e --env -p --project --venv"),
    wrapper("pipx", "run", "--spec --python"),
    wrapper("pixi", "run", "-e --environment --manifest-path"),
    wrapper("bundle bundler rbenv pyenv asdf composer", "exec", "--gemfile"),
];

pub fn unwrap(argv: &[Word]) -> Option<Unwrapped> {
    let (program, args) = (program_name(argv.first()?.known()?), &argv[1..]);
    let unwrapped = match program {
        "ssh" => ssh(args),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => container(argv),
        "kubectl" | "oc" => after_dashes(argv, "exec").map(|inner| in_container(argv, inner)),
        "mise" => after_dashes(argv, "exec x"),
        "op" | "doppler" => after_dashes(argv, "run"),
        _ => plain(WRAPPERS.iter().find(|wrapper| listed(wrapper.programs, program))?, program, args),
    };
    let mut unwrapped = unwrapped.filter(|inner| inner.kept + inner.prefix.len() > 0)?;
    unwrapped.names.insert(0, program.into());
    Some(unwrapped)
}

fn plain(wrapper: &Wrapper, program: &str, args: &[Word]) -> Option<Unwrapped> {
    let (mut inner, mut options) = (Unwrapped::default(), Options::leading(args, wrapper.valued));
    let stops = |options: &Options| options.has(wrapper.unless) || options.has("--help --version");
    inner.folder = options.value(wrapper.folder).cloned();
    if !wrapper.verbs.is_empty() {
        let own = usize::from(program == "uv" && options.operand(0) == "tool");
        if stops(&options) || !listed(wrapper.verbs, options.operand(own)) {
            return None;
        }
        inner.names.push(options.operand(own).into());
        options = Options::leading(&options.operands[own + 1..], wrapper.valued);
        inner.folder = options.value(wrapper.folder).cloned().or(inner.folder);
    }
    let mut rest = options.operands.get(wrapper.operands..).filter(|_| !stops(&options))?;
    while let [first, more @ ..] = rest {
        match first.text().split_once('=') {
            Some((name, _)) if is_name(name) => inner.env.push(first.clone()),
            _ if listed("-- -", first.text()) || program == "dotenv" && first.text() == "run" => {}
            _ if program == "flock" && first.text() == "-c" => inner.through_shell = true,
            _ => break,
        }
        rest = more;
    }
    let first = rest.first()?.text();
    // These also run the project's own scripts, whose names are no programs.
    if listed("pdm hatch pipenv rye pixi poetry", program) && (listed("test", first) || first.contains(':')) {
        return None;
    }
    inner.kept = rest.len();
    inner.through_shell |=
        listed("npx npm", program) && options.has("-c --call") || program == "env" && options.has("-S");
    if program == "uv" && options.has("-m --module") {
        inner.prefix = vec!["python".into(), "-m".into()];
    } else if listed("uv pdm pipx hatch", program) && first.ends_with(".py") {
        inner.prefix = vec!["python".into()];
    } else if listed("npx pnpx bunx uvx pnpm yarn npm bun", program)
        && let Some((package, _version)) = first.rsplit_once('@').filter(|(package, _)| !package.is_empty())
        && !inner.through_shell
    {
        (inner.prefix, inner.kept) = (vec![package.into()], rest.len() - 1);
    }
    Some(inner)
}

fn after_dashes(argv: &[Word], verbs: &str) -> Option<Unwrapped> {
    let dashes = argv.iter().position(|word| word.text() == "--")?;
    let verb = argv[..dashes].iter().find(|word| listed(verbs, word.text()))?;
    Some(Unwrapped { names: vec![verb.text().into()], kept: argv.len() - dashes - 1, ..Unwrapped::default() })
}

fn ssh(args: &[Word]) -> Option<Unwrapped> {
    const VALUED: &str = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B";
    let before = Options::leading(args, VALUED);
    let (destination, rest) = before.operands.split_first()?;
    let after = Options::leading(rest, VALUED);
    let host = destination.text().trim_start_matches("ssh://").rsplit('@').next()?.to_owned();
    let logs_in = after.operands.is_empty() && !before.has("-N -V -G -O -W") && !after.has("-N");
    Some(Unwrapped {
        prefix: if logs_in { vec!["sh".into()] } else { Vec::new() },
        kept: after.operands.len(),
        place: Some(Place::Remote { host }),
        detached: before.has("-f"),
        through_shell: !logs_in,
        ..Unwrapped::default()
    })
}

fn container(argv: &[Word]) -> Option<Unwrapped> {
    const GLOBAL: &str = "-f --file -p --project-name --profile --env-file --project-directory --context -c -H --host \
        --config --log-level --progress --ansi";
    const RUN: &str = "-v --volume --mount -w --workdir -e --env --env-file -u --user -p --publish --name --network \
        --net --entrypoint --platform -l --label -m --memory --cpus --gpus --add-host --cap-add --cap-drop --device \
        --dns -h --hostname --ipc --pid --link --pull --restart --security-opt --shm-size --tmpfs --ulimit --userns \
        --volumes-from --index --group-add --expose --log-driver --runtime --stop-signal --cidfile --sysctl";
    let (mut names, mut options) = (Vec::new(), Options::leading(&argv[1..], GLOBAL));
    if listed("compose container", options.operand(0)) {
        names.push(options.operand(0).to_owned());
        options = Options::leading(&options.operands[1..], GLOBAL);
    }
    if !listed("run exec", options.operand(0)) {
        return None;
    }
    names.push(options.operand(0).to_owned());
    let options = Options::leading(&options.operands[1..], RUN);
    let prefix: Vec<Word> =
        options.value("--entrypoint").filter(|word| !word.text().is_empty()).cloned().into_iter().collect();
    if prefix.is_empty() && options.operand(1).starts_with('-') {
        return None;
    }
    let (kept, detached) = (options.operands.len().checked_sub(1)?, options.has("-d --detach"));
    let env = options.values("-e --env").cloned().collect();
    Some(in_container(argv, Unwrapped { names, prefix, kept, detached, env, ..Unwrapped::default() }))
}

fn in_container(argv: &[Word], inner: Unwrapped) -> Unwrapped {
    let launcher = argv[..argv.len() - inner.kept].iter().map(|word| word.text().to_owned()).collect();
    Unwrapped { place: Some(Place::Container { launcher }), ..inner }
}

/// A quick test that spares most commands the work of [`unwrap`].
pub fn may_wrap(program: &str) -> bool {
    listed("ssh docker podman nerdctl docker-compose podman-compose kubectl oc mise op doppler", program)
        || WRAPPERS.iter().any(|wrapper| listed(wrapper.programs, program))
}
