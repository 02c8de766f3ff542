//! Evidence for where there are no tests: builds, validators and runs of a script.

use super::call::Call;
use smtw_syntax::runners::Language::{self, *};
use smtw_syntax::shell::listed;

#[derive(Debug)]
pub struct Builder {
    programs: &'static str,
    /// Subcommands or flags, of which it needs one. Empty if it always checks.
    verbs: &'static str,
    pub language: Option<Language>,
    /// Its operands are the only files or folders that it looks at.
    pub takes_files: bool,
    /// Text in the line that it prints last, and only when all is well.
    pub closing: &'static str,
}

const fn builder(
    programs: &'static str,
    verbs: &'static str,
    language: Option<Language>,
    closing: &'static str,
) -> Builder {
    Builder { programs, verbs, language, takes_files: false, closing }
}

const fn validator(
    programs: &'static str,
    verbs: &'static str,
    language: Option<Language>,
    closing: &'static str,
) -> Builder {
    Builder { programs, verbs, language, takes_files: true, closing }
}

/// A `build`, `lint` or `typecheck` script whose program we do not know.
pub static SCRIPTED: Builder = builder("", "", None, "");

static BUILDERS: &[Builder] = &[
    builder("cargo", "build b check c clippy run r", Some(Rust), "Finished `"),
    builder("go", "build vet install run", Some(Go), ""),
    builder("tsc vue-tsc tsgo", "", Some(JavaScript), ""),
    builder("vite next astro nuxt ng", "build", Some(JavaScript), "built in "),
    builder("mvn mvnw", "compile test-compile", Some(Jvm), "BUILD SUCCESS"),
    builder("gradle gradlew", "assemble classes compileJava compileKotlin", Some(Jvm), "BUILD SUCCESSFUL"),
    builder("dotnet", "build", Some(Dotnet), "Build succeeded"),
    builder("cmake", "--build", Some(C), ""),
    builder("terraform tofu", "validate plan", None, "The configuration is valid"),
    builder("helm", "lint template", None, " 0 chart(s) failed"),
    builder("swift zig", "build", None, "Build complete!"),
    builder("actionlint", "", None, ""),
    validator("mypy", "", Some(Python), "Success: no issues found"),
    validator("ruff", "check", Some(Python), "All checks passed!"),
    validator("pyright flake8 pyflakes pylint py_compile compileall", "", Some(Python), ""),
    validator("eslint", "", Some(JavaScript), ""),
    validator("node", "--check -c", Some(JavaScript), ""),
    validator("deno", "check", Some(JavaScript), ""),
    validator("gcc g++ cc c++ clang clang++", "", Some(C), ""),
    validator("rustc", "", Some(Rust), ""),
    validator("javac", "", Some(Jvm), ""),
    validator("ruby", "-c", Some(Ruby), "Syntax OK"),
    validator("php", "-l", Some(Php), "No syntax errors detected"),
    validator("bash sh zsh", "-n", None, ""),
    validator("shellcheck yamllint hadolint xmllint json.tool", "", None, ""),
];

/// The build or validator that a call makes, and the files that it is limited to.
pub fn build(call: &Call) -> Option<(&'static Builder, Vec<String>)> {
    let is_called = |builder: &&Builder| {
        listed(builder.programs, &call.program)
            && (builder.verbs.is_empty() || call.args.iter().take(3).any(|arg| listed(builder.verbs, arg)))
    };
    let builder = BUILDERS.iter().find(is_called)?;
    if call.args.iter().any(|arg| listed("--help -h --version -V --init --watch --fix", arg)) {
        return None;
    }
    let operands =
        call.args.iter().filter(|arg| builder.takes_files && !arg.starts_with('-') && !listed(builder.verbs, arg));
    Some((builder, operands.cloned().collect()))
}

/// The files that a call may be running as a script, from its folder.
pub fn script(call: &Call) -> Vec<String> {
    if call.is_module {
        let path = call.program.replace('.', "/");
        return vec![format!("{path}.py"), format!("{path}/__main__.py"), format!("src/{path}.py")];
    }
    let interprets =
        listed("node tsx ts-node deno bun bash sh zsh dash ruby php perl lua Rscript pwsh java julia", &call.program);
    match interprets {
        true => call.args.iter().find(|arg| !arg.starts_with('-') && *arg != "run").cloned().into_iter().collect(),
        false => call.file.iter().cloned().collect(),
    }
}
