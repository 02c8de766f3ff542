//! Checks other than tests: type checkers, builds, linters, formatters that only report, and coverage gates.

use super::RunKind::{self, Build, Coverage, Format, Lint, Types};
use super::call::Call;
use smtw_base::paths;
use smtw_syntax::runners::Args;
use smtw_syntax::runners::Language::{
    self, C, Dart, Dotnet, Elixir, Go, JavaScript, Jvm, Php, Python, Ruby, Rust, Swift,
};
use smtw_syntax::shell::listed;

#[derive(Debug)]
pub struct Tool {
    programs: &'static str,
    /// Subcommands or flags, of which it needs one. Empty if it always checks.
    verbs: &'static str,
    pub kind: RunKind,
    pub language: Option<Language>,
    /// Its operands are the only files or folders that it looks at.
    takes_files: bool,
    /// It may print nothing when all is well.
    pub is_quiet: bool,
    /// Lines that it prints only when all is well, and lines that show a problem. See [`Tool::fits`].
    clean: &'static [&'static str],
    red: &'static [&'static str],
    /// What its status stands for.
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Its,
    /// It exits 0 whatever it finds.
    Nothing,
    /// It goes on to run what it built, so a failure may be that program's.
    Programs,
}

/// A line that starts with a file and a line number.
const PLACE: &str = "@place";
/// The same, unless it ends with a linter's name in brackets.
const COMPILER_PLACE: &str = "@compiler";
/// A line that is only a file's name.
const FILE: &str = "@file";

const fn tool(programs: &'static str, verbs: &'static str, kind: RunKind, language: Option<Language>) -> Tool {
    Tool {
        programs,
        verbs,
        kind,
        language,
        takes_files: false,
        is_quiet: false,
        clean: &[],
        red: &[],
        status: Status::Its,
    }
}

impl Tool {
    const fn prints(self, clean: &'static [&'static str], red: &'static [&'static str]) -> Self {
        Self { clean, red, ..self }
    }

    const fn quiet(self, red: &'static [&'static str]) -> Self {
        Self { is_quiet: true, red, ..self }
    }

    const fn on_files(self) -> Self {
        Self { takes_files: true, ..self }
    }

    const fn status(self, status: Status) -> Self {
        Self { status, ..self }
    }
}

/// A task that is named for this kind of check, and whose program we do not know.
pub fn unnamed(kind: RunKind) -> &'static Tool {
    static UNNAMED: [Tool; 4] =
        [tool("", "", Build, None), tool("", "", Types, None), tool("", "", Lint, None), tool("", "", Format, None)];
    UNNAMED.iter().find(|tool| tool.kind == kind).unwrap_or(&UNNAMED[0])
}

const JS: Option<Language> = Some(JavaScript);
const PY: Option<Language> = Some(Python);
const RUSTC: &[&str] = &["^error: could not compile", "^error[E"];
const CC: &[&str] = &[": error: ", ": fatal error: ", "^ninja: build stopped"];

/// The first that fits a call is the one.
static TOOLS: &[Tool] = &[
    tool("cargo", "clippy", Lint, Some(Rust)).prints(&["Finished `"], RUSTC),
    tool("cargo", "check c", Types, Some(Rust)).prints(&["Finished `"], RUSTC),
    tool("cargo", "build b", Build, Some(Rust)).prints(&["Finished `"], RUSTC),
    tool("cargo", "run r", Build, Some(Rust)).prints(&["Finished `"], RUSTC).status(Status::Programs),
    tool("cargo rustfmt", "--check", Format, Some(Rust)).quiet(&["^Diff in "]),
    tool("rustc", "", Build, Some(Rust)).quiet(&["^error"]).on_files(),
    tool("go", "build install", Build, Some(Go)).quiet(&[COMPILER_PLACE]),
    tool("go", "vet", Lint, Some(Go)).quiet(&[COMPILER_PLACE, "^vet: "]),
    tool("go", "run", Build, Some(Go)).prints(&[], &[COMPILER_PLACE]).status(Status::Programs),
    tool("golangci-lint", "run", Lint, Some(Go)).prints(&["^0 issues."], &[]).quiet(&[PLACE, " issues:$"]),
    tool("staticcheck revive", "", Lint, Some(Go)).quiet(&[PLACE]),
    tool("gofmt goimports gofumpt", "-l", Format, Some(Go)).quiet(&[FILE]).status(Status::Nothing),
    tool("tsc vue-tsc tsgo", "", Types, JS).prints(&["Found 0 errors"], &[]).quiet(&["error TS"]),
    tool("svelte-check", "", Types, JS).prints(&["found 0 errors", " 0 ERRORS"], &["svelte-check found ", " ERRORS "]),
    tool("astro", "check", Types, JS).prints(&["^- 0 errors"], &[" errors$", "^- 1 error$"]),
    tool("nuxt nuxi", "typecheck", Types, JS).quiet(&["error TS"]),
    tool("deno", "check", Types, JS).prints(&[], &["^error: Type checking failed"]).on_files(),
    tool("vite astro nuxt nuxi", "build", Build, JS).prints(&["built in "], &["^error during build", "Build failed"]),
    tool("next react-scripts", "build", Build, JS).prints(
        &["prerendered as static", "server-rendered on demand", "is ready to be deployed"],
        &["^Failed to compile", "Build error occurred", "Build failed because"],
    ),
    tool("ng", "build", Build, JS).prints(&["generation complete"], &["generation failed"]),
    tool("nest", "build", Build, JS).quiet(&["error TS"]),
    tool("webpack", "", Build, JS).prints(&["compiled successfully"], &["^ERROR in "]),
    tool("tsup tsdown esbuild rollup", "", Build, JS)
        .prints(&["Build success", "Build complete"], &["[ERROR]", "error TS", "^[!] "]),
    tool("eslint", "", Lint, JS).prints(&["(0 errors"], &[]).quiet(&[" problem (", " problems ("]).on_files(),
    tool("next", "lint", Lint, JS).prints(&["No ESLint warnings or errors"], &["  Error: "]),
    tool("biome ultracite", "check lint ci", Lint, JS)
        .prints(&["^Checked "], &[" errors.$", " error.$", "Some errors were", "Some warnings were"]),
    tool("oxlint", "", Lint, JS).prints(&[" and 0 errors"], &[" warnings and ", " warning and "]),
    tool("deno", "lint", Lint, JS).prints(&["^Checked "], &[" problem$", " problems$"]),
    tool("stylelint", "", Lint, None).quiet(&[" problem (", " problems ("]).on_files(),
    tool("prettier", "--check -c", Format, None).prints(&["use Prettier code style"], &["Code style issues found"]),
    tool("node", "--check -c", Build, JS).quiet(&["^SyntaxError"]).on_files(),
    tool("nyc c8", "check-coverage", Coverage, JS).quiet(&["^ERROR: Coverage for "]),
    tool("mypy dmypy", "", Types, PY).prints(&["^Success: no issues found"], &[": error: ", " (checked "]).on_files(),
    tool("pyright basedpyright", "", Types, PY)
        .prints(&["^0 errors, "], &[" - error: ", " errors, ", " error, "])
        .on_files(),
    tool("ty pyrefly", "check", Types, PY)
        .prints(&["^All checks passed!", " 0 errors"], &["^error[", "^ERROR "])
        .on_files(),
    tool("ruff", "--check --diff", Format, PY).prints(&["already formatted$"], &["would be reformatted"]),
    tool("ruff", "check", Lint, PY)
        .prints(&["^All checks passed!", " 0 remaining)"], &[" error.$", " errors.$", " remaining)"])
        .on_files(),
    tool("black", "--check", Format, PY)
        .prints(&["would be left unchanged"], &["would be reformatted", "^would reformat"]),
    tool("isort", "--check --check-only -c", Format, PY).quiet(&["Imports are incorrectly sorted"]),
    tool("flake8 pyflakes pycodestyle", "", Lint, PY).quiet(&[PLACE]).on_files(),
    tool("pylint", "", Lint, PY).prints(&["rated at 10.00/10"], &["^************* Module"]).on_files(),
    tool("py_compile compileall", "", Build, PY).quiet(&["SyntaxError", "IndentationError"]).on_files(),
    tool("coverage", "report", Coverage, PY).prints(&[], &["^Coverage failure"]),
    tool("diff-cover", "", Coverage, None).prints(&[], &["^Failure. Coverage is below"]),
    tool("mvn mvnw", "compile test-compile", Build, Some(Jvm)).prints(&["BUILD SUCCESS"], &["BUILD FAILURE"]),
    tool("mvn mvnw", "checkstyle:check spotless:check pmd:check", Lint, Some(Jvm))
        .prints(&["BUILD SUCCESS"], &["BUILD FAILURE"]),
    tool(
        "gradle gradlew",
        "assemble assembleDebug classes jar compileJava compileKotlin compileDebugKotlin",
        Build,
        Some(Jvm),
    )
    .prints(&["^BUILD SUCCESSFUL"], &["^BUILD FAILED"]),
    tool("gradle gradlew", "lint lintDebug detekt ktlintCheck spotlessCheck checkstyleMain", Lint, Some(Jvm))
        .prints(&["^BUILD SUCCESSFUL"], &["^BUILD FAILED"]),
    tool("sbt", "compile", Build, Some(Jvm)).prints(&["^[success]"], &["Compilation failed"]),
    tool("javac kotlinc", "", Build, Some(Jvm)).quiet(&[": error: "]).on_files(),
    tool("dotnet", "build publish", Build, Some(Dotnet))
        .prints(&["^Build succeeded", " 0 Error(s)"], &["^Build FAILED", "): error "]),
    tool("dotnet", "--verify-no-changes", Format, Some(Dotnet)).quiet(&["): error "]),
    tool("cmake", "--build", Build, Some(C)).prints(&["^[100%] Built target", "no work to do"], CC),
    tool("meson", "compile", Build, Some(C)).prints(&["no work to do"], CC),
    tool("ninja", "", Build, Some(C)).prints(&["no work to do"], CC),
    tool("gcc g++ cc c++ clang clang++", "", Build, Some(C)).quiet(CC).on_files(),
    tool("swift", "build", Build, Some(Swift)).prints(&["^Build complete!"], &[": error: "]),
    tool("xcodebuild", "build", Build, Some(Swift)).prints(&["** BUILD SUCCEEDED **"], &["** BUILD FAILED **"]),
    tool("dart flutter", "analyze", Types, Some(Dart)).prints(&["^No issues found!"], &["^error "]),
    tool("mix", "compile", Build, Some(Elixir)).quiet(&["^== Compilation error", "^Compilation failed"]),
    tool("mix", "credo", Lint, Some(Elixir)).prints(&["found no issues"], &["mods/funs, found "]),
    tool("mix", "dialyzer", Types, Some(Elixir)).prints(&["passed successfully"], &["warnings were emitted"]),
    tool("ruby", "-c", Build, Some(Ruby)).prints(&["^Syntax OK"], &["syntax error"]).on_files(),
    tool("rubocop standardrb", "", Lint, Some(Ruby)).prints(&["no offenses detected"], &[" detected"]).on_files(),
    tool("php", "-l", Build, Some(Php)).prints(&["^No syntax errors detected"], &["^Errors parsing"]).on_files(),
    tool("phpstan psalm", "", Types, Some(Php)).prints(&["No errors"], &["[ERROR] Found ", " errors found"]),
    tool("phpcs", "", Lint, Some(Php)).quiet(&["| ERROR "]).on_files(),
    tool("zig", "build", Build, None).prints(&[], &[": error: "]),
    tool("terraform tofu", "validate", Build, None).prints(&["The configuration is valid"], &["Error: "]),
    tool("terraform tofu", "plan", Build, None).status(Status::Programs),
    tool("helm", "lint template", Lint, None).prints(&[" 0 chart(s) failed"], &["chart(s) failed"]),
    tool("bash sh zsh", "-n", Build, None).quiet(&["syntax error"]).on_files(),
    tool("shellcheck", "", Lint, None).quiet(&["-- SC", "-^ SC"]).on_files(),
    tool("actionlint", "", Lint, None).quiet(&[PLACE]),
    tool("yamllint hadolint markdownlint markdownlint-cli2 swiftlint ktlint", "", Lint, None).on_files(),
    tool("xmllint json.tool", "", Build, None).on_files(),
    tool("pre-commit prek", "run", Lint, None).prints(&[], &["...Failed$"]),
];

/// The tool that a call runs, and the files that it is limited to.
pub fn find(call: &Call) -> Option<(&'static Tool, Vec<String>)> {
    let is_called = |tool: &&Tool| {
        let is_verb = |arg: &String| {
            listed(tool.verbs, arg.rsplit_once(':').filter(|_| arg.starts_with(':')).map_or(arg, |it| it.1))
        };
        // An interpreter's own flags come before its script's.
        let is_interpreter = listed("node ruby php bash sh zsh", &call.program);
        let own = call.args.iter().take_while(|arg| *arg != "--" && (!is_interpreter || arg.starts_with('-')));
        let after_dashes = call.program == "cargo" && call.args.first().is_some_and(|verb| verb == "fmt");
        listed(tool.programs, &call.program)
            && (tool.verbs.is_empty() || own.take(6).any(is_verb) || after_dashes && call.args.iter().any(is_verb))
    };
    let tool = TOOLS.iter().find(is_called)?;
    let never_ends =
        listed("tsc vue-tsc webpack rollup", &call.program) && call.args.iter().any(|arg| listed("-w serve", arg));
    if never_ends || call.args.iter().any(|arg| listed("--help -h --version -V --init --watch --showConfig", arg)) {
        return None;
    }
    let operands = call.args.iter().filter(|arg| tool.takes_files && !arg.starts_with('-') && !listed(tool.verbs, arg));
    let files: Vec<String> = operands.cloned().collect();
    let is_a_filter = files.is_empty() && listed("xmllint json.tool", &call.program);
    (!is_a_filter && (tool.status != Status::Programs || call.scripts().is_empty())).then_some((tool, files))
}

/// The folder that a call is told to check, from the one that it runs in.
pub fn folder(call: &Call) -> Option<String> {
    let flags = match call.program.as_str() {
        "tsc" | "vue-tsc" | "tsgo" => "-p --project",
        "go" => "-C",
        "cargo" => "--manifest-path",
        "mvn" | "mvnw" => "-f --file",
        "gradle" | "gradlew" => "-p --project-dir",
        _ => return None,
    };
    let path = Args::parse_single_dash(&call.args, flags).value(flags)?;
    Some(if matches!(paths::extension(&path), "json" | "toml" | "xml") { paths::parent(&path).into() } else { path })
}

/// Whether a call is told to change the files that it checks.
pub fn rewrites(call: &Call) -> bool {
    let fixes = |arg: &String| ["--fix", "--write", "--apply", "--auto"].iter().any(|start| arg.starts_with(start));
    call.args.iter().any(|arg| fixes(arg) || listed("rubocop standardrb", &call.program) && listed("-a -A", arg))
        || listed("pre-commit prek", &call.program)
}

impl Tool {
    /// Its name in the record. The subcommand tells apart the tools of one program, such as `cargo clippy`.
    pub fn name(&self, call: &Call) -> Option<String> {
        let has_several = listed("cargo go deno mix dotnet next dart flutter", &call.program);
        let verb = call.args.iter().find(|arg| has_several && !arg.starts_with(['-', '+']));
        let name = verb.map_or_else(|| call.program.clone(), |verb| format!("{} {verb}", call.program));
        (!self.programs.is_empty()).then_some(name)
    }

    pub fn is_clean(&self, line: &str) -> bool {
        self.clean.iter().any(|pattern| self.fits(pattern, line))
    }

    pub fn is_red(&self, line: &str) -> bool {
        // Black and Ruff count the good files on the line that counts the bad ones.
        let may_be_both = self.kind == Format;
        self.red.iter().any(|pattern| self.fits(pattern, line)) && (may_be_both || !self.is_clean(line))
    }

    /// Text that every report of a problem would hold, to try a filter on.
    pub fn sample_problem(&self) -> &'static str {
        self.red.first().map_or("", |pattern| pattern.trim_matches(['^', '$']))
    }

    /// A pattern is text anywhere in the line, or after `^` at its start, or before `$` at its end.
    fn fits(&self, pattern: &str, line: &str) -> bool {
        let is_ours = |file: &str| {
            !file.contains(' ')
                && file.contains('.')
                && (self.language.is_none() || Language::of_source(file) == self.language)
        };
        let is_place = || {
            let numbered = |rest: &str| rest.split_once(':').is_some_and(|(line, _)| line.parse::<u32>().is_ok());
            line.split_once(':').is_some_and(|(file, rest)| is_ours(file) && numbered(rest))
        };
        let names_a_linter = || {
            let name = line.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).map(|(_, name)| name);
            name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric()))
        };
        match (pattern, pattern.strip_prefix('^'), pattern.strip_suffix('$')) {
            (PLACE, ..) => is_place() && line.contains(": "),
            (COMPILER_PLACE, ..) => is_place() && line.contains(": ") && !names_a_linter(),
            (FILE, ..) => is_ours(line),
            (_, Some(start), _) => line.trim_start().starts_with(start.trim_end_matches('$')),
            (_, _, Some(end)) => line.trim_end().ends_with(end),
            _ => line.contains(pattern),
        }
    }
}
