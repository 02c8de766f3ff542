//! A step's real program, with interpreters and coverage tools taken off the front.

use smtw_syntax::runners::args::after;
use smtw_syntax::shell::{Step, listed};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// Without its folder. `python -m pytest` gives `pytest`, and `python manage.py` gives `manage.py`.
    pub program: String,
    pub args: Vec<String>,
    /// The program as it was typed, where that is a path or a Python file.
    pub file: Option<String>,
    /// It is a Python module, run with `-m`.
    pub is_module: bool,
}

/// Programs that set things up or report, and so say nothing about the code.
const INCIDENTAL: &str = ": true false exit cd pushd popd echo printf export unset set source . pwd sleep mkdir rm \
    touch cp mv ls cat tee tail head date clear trap umask which Write-Output Write-Host";

pub fn is_incidental(step: &Step) -> bool {
    listed(INCIDENTAL, step.program())
}

impl Call {
    pub fn of(step: &Step) -> Self {
        let words: Vec<String> = step.argv.iter().map(|word| word.text().to_owned()).collect();
        let mut call = Self::new(&words);
        for _ in 0..4 {
            match call.inner() {
                Some(inner) => call = inner,
                None => break,
            }
        }
        call
    }

    fn new(words: &[String]) -> Self {
        let Some((first, args)) = words.split_first() else { return Self::default() };
        let name = first.rsplit(['/', '\\']).next().unwrap_or(first);
        let program = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        let file = (name != first || name.ends_with(".py")).then(|| first.clone());
        Self { program: program.into(), args: args.to_vec(), file, is_module: false }
    }

    /// The files that it may be running as a script or a notebook, from its folder.
    pub fn scripts(&self) -> Vec<String> {
        let has = |words: &str| self.args.iter().any(|arg| listed(words, arg));
        let runs_notebooks = match self.program.as_str() {
            "jupyter" | "nbconvert" | "jupyter-nbconvert" => has("execute --execute") && !has("--allow-errors"),
            program => listed("papermill jupyter-execute", program),
        };
        if runs_notebooks {
            return self.args.iter().filter(|arg| arg.ends_with(".ipynb")).cloned().collect();
        } else if self.program == "go" && after("run", &self.args).is_some() {
            return self.args.iter().filter(|arg| arg.ends_with(".go")).take(1).cloned().collect();
        } else if self.is_module {
            let path = self.program.replace('.', "/");
            return vec![format!("{path}.py"), format!("{path}/__main__.py"), format!("src/{path}.py")];
        }
        const INTERPRETERS: &str =
            "node tsx ts-node deno bun bash sh zsh dash ruby php perl lua Rscript pwsh java julia";
        match listed(INTERPRETERS, &self.program) {
            true => self.args.iter().find(|arg| !arg.starts_with('-') && *arg != "run").cloned().into_iter().collect(),
            false => self.file.iter().cloned().collect(),
        }
    }

    /// `bash ./a.sh` as `./a.sh`.
    pub fn without_shell(self) -> Self {
        match self.args.first().filter(|script| listed("sh bash dash zsh", &self.program) && !script.starts_with('-')) {
            Some(script) => Self { file: Some(script.clone()), ..Self::new(&self.args) },
            None => self,
        }
    }

    fn inner(&self) -> Option<Self> {
        let program = self.program.as_str();
        if listed("python pypy py", program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')) {
            Self::python(&self.args)
        } else if program == "coverage" {
            Self::python(after("run", &self.args)?)
        } else if listed("node php", program) {
            // `node node_modules/jest/bin/jest.js`, `php vendor/bin/phpunit`
            let start = self.args.iter().position(|arg| !arg.starts_with('-'))?;
            let is_tool = self.args[start].contains("node_modules/") || self.args[start].contains("phpunit");
            let mut tool = is_tool.then(|| Self::new(&self.args[start..]))?;
            tool.program = tool.program.trim_end_matches(".js").trim_end_matches(".mjs").into();
            Some(tool)
        } else {
            None
        }
    }

    fn python(mut args: &[String]) -> Option<Self> {
        loop {
            let (first, rest) = args.split_first()?;
            let is_short = first.starts_with('-') && !first.starts_with("--");
            args = match first.as_str() {
                "-W" | "-X" | "--source" | "--rcfile" | "--omit" | "--include" => rest.get(1..)?,
                "-c" | "-" => return None,
                _ if is_short && first.len() <= 4 && first.ends_with('m') => {
                    return Some(Self { is_module: true, ..Self::new(rest) });
                }
                _ if first.starts_with('-') => rest,
                _ => return Some(Self { file: Some(first.clone()), ..Self::new(args) }),
            };
        }
    }
}
