//! How far a program's writes can reach, for the programs that name no files to write.

use super::Reach::{self, Anything, Creates, Formats, Nothing};
use crate::shell::{self, Dialect, Options, Step, Word, listed, only_reads};
use smtw_base::files;

/// The shell's own commands, and programs that act on processes or modes and leave every file's content alone.
const BYSTANDERS: &str = "cd pushd popd dirs set shopt unset shift trap exit return break continue wait read mapfile \
    readarray getopts let alias unalias hash ulimit umask jobs disown kill pkill killall history command env exec \
    deactivate mktemp sync open xdg-open pbcopy notify-send rmdir";

/// `programs` given one of `verbs` (or anything, if that is empty) reach this far. The first row that fits decides.
struct Row {
    programs: &'static str,
    verbs: &'static str,
    /// The row needs one of these among the arguments, unless it is empty.
    with: &'static str,
    reach: Reach,
}

const fn row(programs: &'static str, verbs: &'static str, with: &'static str, reach: Reach) -> Row {
    Row { programs, verbs, with, reach }
}

const FORMATTERS: &str =
    "black isort rustfmt stylua swiftformat csharpier scalafmt ormolu nixfmt alejandra docformatter";
const FORMATTERS_WITH_A_FLAG: &str = "prettier gofmt goimports gofumpt shfmt clang-format yapf autopep8 \
    google-java-format swift-format";
const LINTERS: &str = "mypy pyright basedpyright pyre ty flake8 pylint pycodestyle pydocstyle pyflakes bandit vulture \
    ruff eslint oxlint stylelint biome tslint rubocop standardrb phpstan psalm phpcs golangci-lint staticcheck \
    shellcheck hadolint yamllint markdownlint actionlint tflint ktlint swiftlint cppcheck clang-tidy codespell typos \
    semgrep sqlfluff";
const BUILDERS_AND_SERVERS: &str = "tsc vue-tsc cc c++ gcc g++ clang clang++ rustc javac kotlinc swiftc ghc cmake \
    ninja meson esbuild webpack webpack-dev-server rollup parcel swc tsup sass sphinx-build py_compile compileall \
    build uvicorn gunicorn hypercorn daphne http.server http-server serve live-server nodemon storybook redis-server";
const FIXES: &str = "--fix --write --apply --apply-unsafe --autocorrect --autocorrect-all --auto-correct --fix-only \
    --write-changes --add-noqa --suppress-all --fix-errors";

const ROWS: &[Row] = &[
    row("smtw", "settle", "--commit", Reach::Commits),
    row("smtw", "task settle", "", Creates),
    row("smtw fable-lite", "undo draft init", "", Anything),
    row("smtw fable-lite", "", "", Nothing),
    row(FORMATTERS, "", "--check --check-only --diff --lint", Nothing),
    row(FORMATTERS, "", "", Formats),
    row(FORMATTERS_WITH_A_FLAG, "", "-w --write -i --in-place --replace", Formats),
    row(FORMATTERS_WITH_A_FLAG, "", "", Nothing),
    row("cargo go deno terraform tofu zig dprint taplo gleam", "fmt format", "--check -check", Nothing),
    row("cargo go deno terraform tofu zig dprint taplo gleam", "fmt format", "", Formats),
    row("ruff biome dotnet mix dart uv", "format", "--check --diff --verify-no-changes --check-formatted", Nothing),
    row("ruff biome dotnet mix dart uv", "format", "", Formats),
    row("mvn mvnw gradle gradlew", "spotless:apply spotlessApply ktlintFormat fmt:format", "", Formats),
    row("pre-commit prek lint-staged", "", "", Reach::Commits),
    row("rubocop standardrb", "", "-a -A -x", Anything),
    row("ktlint codespell typos", "", "-F --format -w", Anything),
    row("sqlfluff", "fix format", "", Anything),
    row(LINTERS, "", FIXES, Anything),
    row(LINTERS, "", "", Creates),
    row(BUILDERS_AND_SERVERS, "", "", Creates),
    row("cargo", "clippy", "--fix", Anything),
    row("cargo", "build b check c clippy doc clean", "", Creates),
    row("cargo", "tree metadata search info locate-project pkgid version audit deny outdated", "", Nothing),
    row("go", "build vet", "", Creates),
    row("go", "version env list doc", "", Nothing),
    row("dotnet", "build restore clean", "", Creates),
    row("mvn mvnw gradle gradlew", "compile assemble classes compileJava bootRun spring-boot:run", "", Creates),
    row("vite next nuxt nuxi astro ng hugo jekyll mkdocs", "dev build serve server start preview", "", Creates),
    row("flask fastapi streamlit", "run dev", "", Creates),
    row("rails", "server s", "", Creates),
    row("manage.py django-admin", "runserver check showmigrations sqlmigrate", "", Creates),
    row("deno", "check lint", "", Creates),
    row("terraform tofu", "plan validate init", "", Creates),
    row("terraform tofu", "show output version providers graph", "", Nothing),
    row("pip pip3", "list show freeze check index", "", Nothing),
    row("pip pip3", "install uninstall", "", Creates),
    row("venv virtualenv", "", "", Creates),
    row("npm pnpm yarn", "ls list view info why outdated explain root bin whoami", "", Nothing),
    row("npm", "ci", "", Creates),
    row("uv poetry", "tree show", "", Nothing),
    row("docker podman", "ps images logs inspect info version stats top port history build pull", "", Nothing),
    row("docker podman", "compose", "ps logs config images top", Nothing),
    row("kubectl oc", "get describe logs top explain version diff api-resources cluster-info", "", Nothing),
    row("helm", "list ls status history get show lint search", "", Nothing),
    row("systemctl", "status is-active is-enabled is-failed list-units show cat", "", Nothing),
    row("gh", "pr", "checkout", Reach::GitMoves),
    row("gh", "run release", "download", Creates),
    row("gh", "pr issue api run release search status workflow auth label browse", "", Nothing),
    row("jj", "new edit next prev rebase undo", "", Reach::GitMoves),
    row("jj", "git workspace", "fetch update-stale", Reach::GitMoves),
    row("jj", "git", "push remote export", Nothing),
    row("jj", "commit ci describe desc squash split status st log diff show bookmark b evolog root", "", Nothing),
    row("node", "", "--check", Nothing),
    row("sh bash", "", "-n", Nothing),
    row("php", "", "-l", Nothing),
    row("unzip", "", "-l -t -p", Nothing),
    row("json.tool", "", "", Nothing),
];

/// The tool that a step runs and its arguments, seen through `python -m` and `python manage.py`.
pub fn tool(step: &Step) -> (&str, &[Word]) {
    let (program, args) = (step.program(), step.args());
    let is_interpreter = is_python(program) || listed("php ruby node", program);
    match &args[args.iter().take_while(|arg| listed("-u -B -I -O -W", arg.text())).count()..] {
        [flag, module, rest @ ..] if is_python(program) && flag.text() == "-m" => (module.text(), rest),
        [script, rest @ ..] if is_interpreter => match script.text().rsplit('/').next() {
            Some(name) if listed("manage.py artisan console rails ace", name) => (name, rest),
            _ => (program, args),
        },
        _ => (program, args),
    }
}

pub fn is_python(program: &str) -> bool {
    let version = program.strip_prefix("python").or_else(|| program.strip_prefix("pypy"));
    program == "py" || version.is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

pub fn reach(step: &Step) -> Reach {
    reach_within(step, 0)
}

fn reach_within(step: &Step, scripts_deep: usize) -> Reach {
    let (program, args) = tool(step);
    let asks_for_help = matches!(args, [only] if listed("--version --help -V", only.text()));
    let activates = listed("source .", program) && args.first().is_some_and(|file| file.text().ends_with("activate"));
    if only_reads(program) || listed(BYSTANDERS, program) || asks_for_help || activates {
        return Nothing;
    }
    let verb = args.iter().map(Word::text).find(|arg| !arg.starts_with(['-', '+'])).unwrap_or("");
    let fits = |row: &&Row| {
        listed(row.programs, program)
            && (row.verbs.is_empty() || listed(row.verbs, verb))
            && (row.with.is_empty() || args.iter().any(|arg| listed(row.with, arg.text())))
    };
    match ROWS.iter().find(fits) {
        Some(row) => row.reach,
        None if program == "vite" && args.is_empty() => Creates,
        None if scripts_deep < 3 => package_script(step).map_or(Anything, |steps| combined(&steps, scripts_deep + 1)),
        None => Anything,
    }
}

/// The steps of the `package.json` script that this step runs, with the scripts that run before and after it.
pub fn package_script(step: &Step) -> Option<Vec<Step>> {
    const PLAIN: &str = "-s --silent --if-present -C --dir --cwd --prefix --force --yes";
    if !listed("npm pnpm yarn bun", step.program()) {
        return None;
    }
    let options = Options::parse(step.args(), "-C --dir --cwd --prefix");
    let named = usize::from(listed("run run-script", options.operand(0)));
    if step.program() == "bun" && listed("test build", options.operand(0)) {
        return None;
    }
    let name = options.operands.get(named)?.known().filter(|_| options.only(PLAIN))?;
    let cwd = &options.value("-C --dir --cwd --prefix").map_or(step.cwd.clone(), |folder| step.path(folder))?;
    let manifest: serde_json::Value = serde_json::from_str(&files::read_text(&cwd.join("package.json")).ok()?).ok()?;
    let script = |prefix: &str| manifest["scripts"][format!("{prefix}{name}")].as_str();
    let extra = Step { argv: options.operands[named + 1..].to_vec(), ..Step::default() }.command();
    let line = format!("{}\n{} {extra}\n{}", script("pre").unwrap_or(""), script("")?, script("post").unwrap_or(""));
    shell::read(&line, Dialect::Posix, cwd).ok()
}

fn combined(steps: &[Step], scripts_deep: usize) -> Reach {
    let each =
        steps.iter().map(|step| if step.redirects.is_empty() { reach_within(step, scripts_deep) } else { Anything });
    each.filter(|reach| *reach != Nothing).reduce(|a, b| if a == b { a } else { Anything }).unwrap_or(Nothing)
}

/// Whether a step is evidently a test run, which checks a host and does not change it.
pub fn runs_tests(step: &Step) -> bool {
    const RUNNERS: &str = "pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest";
    const DRIVERS: &str = "cargo go npm pnpm yarn bun deno node make just mvn mvnw gradle gradlew dotnet mix manage.py";
    let (program, args) = tool(step);
    listed(RUNNERS, program)
        || listed(DRIVERS, program) && args.iter().take(2).any(|arg| listed("test --test nextest check", arg.text()))
}
