//! Commands are judged here and never run. Each file's text says whose it is.

mod git;
mod protected;
mod shell;

use super::*;
use smtw_base::lang::Lang;
use smtw_project::Project;
use smtw_project::tree::ContentId;
use smtw_syntax::shell::{Dialect, Line};
use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::process::Command;

const CONFIG: &str = "schema_version = 1\nsupervision = true\n";
const COMMITTED: &str = "mkdir src && echo app > src/app.py && echo util > src/util.py && echo readme > README.md \
    && printf 'build/\\nnode_modules/\\n.env\\n/.smtw/\\n' > .gitignore \
    && git init -q -b main && git add -A && git commit -qm start && mkdir .smtw && echo record > .smtw/log";
/// The person has changed `src/app.py` and made `notes/draft.md`; the agent has made `src/mine.py`.
const AT_WORK: &str = "mkdir notes build node_modules ~/.ssh ~/.cache && echo edited > src/app.py && echo draft > \
    notes/draft.md \
    && echo mine > src/mine.py && echo object > build/main.o && echo module > node_modules/x.js && echo secret > .env \
    && echo key > ~/.ssh/config && echo cached > ~/.cache/x && echo scratch > $TMPDIR/out.log";

struct Bench {
    folder: tempfile::TempDir,
    project: Project,
    questions: Cell<usize>,
    /// Scripts that the session has changed, with their text before that.
    changed: Vec<(&'static str, &'static str)>,
}

impl Bench {
    fn owner(&self, question: &Question) -> Owner {
        let content = question.content.unwrap_or_else(|| ContentId::of_file(&question.path));
        self.questions.set(self.questions.get() + 1);
        let is = |text: &str| content == ContentId::of_bytes(format!("{text}\n").as_bytes());
        match () {
            _ if is("mine") || is("mine too") => Owner::Mine,
            _ if is("settled") => Owner::Settled,
            _ if is("peer") => Owner::Peer { identity: "host:1:main".into(), open_call: false },
            _ => Owner::Person,
        }
    }

    fn conclude(&self, mut assessment: Assessment, lang: Lang) -> Verdict {
        assessment.dry_run(&self.project, self);
        let owners = assessment.questions().into_iter().map(|question| (question.clone(), self.owner(&question)));
        assessment.verdict(&owners.collect(), lang)
    }
}

impl Sessions for Bench {
    fn held_by_open_call(&self, path: &Path) -> Option<String> {
        let held = self.project.root.join("held.py");
        (held.exists() && held.starts_with(path)).then(|| "host:2:main".into())
    }

    fn before_my_changes(&self, path: &Path) -> Option<Vec<u8>> {
        self.changed.iter().find(|(name, _)| path.ends_with(name)).map(|(_, old)| old.as_bytes().into())
    }
}

impl Bench {
    /// A committed project, and then `setup` run in it.
    fn new(setup: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        ["project", "home", "tmp"].iter().for_each(|name| fs::create_dir(top.join(name)).unwrap());
        let root = top.join("project");
        fs::write(root.join(".smtw.toml"), CONFIG).unwrap();
        let project = Project::scratch(root);
        let bench = Self { folder, project, questions: Cell::new(0), changed: Vec::new() };
        bench.prepare(COMMITTED);
        bench.prepare(setup);
        bench
    }

    fn prepare(&self, setup: &str) {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", setup])
            .current_dir(&self.project.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        shell.env("HOME", self.folder.path().join("home")).env("TMPDIR", self.folder.path().join("tmp"));
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{setup}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn judge_as(&self, text: &str, dialect: Dialect, lang: Lang) -> Verdict {
        let mut line = Line::new(text, dialect, &self.project.root);
        line.home = Some(self.project.root.with_file_name("home"));
        line.tmpdir = Some(self.project.root.with_file_name("tmp"));
        self.conclude(Assessment::of_line(&self.project, &line.read(), self), lang)
    }

    fn judge(&self, text: &str) -> Verdict {
        self.judge_as(text, Dialect::Posix, Lang::En)
    }

    fn denial(&self, text: &str) -> String {
        self.judge(text).denial.unwrap_or_else(|| panic!("{text} was allowed"))
    }

    fn saved(&self, text: &str) -> Vec<String> {
        let verdict = self.judge(text);
        assert_eq!(verdict.denial, None, "{text}");
        verdict.save.iter().map(|path| self.project.relative(path)).collect()
    }

    /// Each line of the table is an expected code, or `allow`, and a command, in which `⏎` is a new line.
    #[track_caller]
    fn check_as(&self, dialect: Dialect, table: &str) {
        let wrong = |row: &str| {
            let (expected, command) = row.split_once(' ').unwrap();
            let verdict = self.judge_as(&command.trim().replace('⏎', "\n"), dialect, Lang::En);
            let code = verdict.objection().map_or("allow", |finding| finding.row.code());
            let reason = verdict.denial.unwrap_or_default();
            (!code.starts_with(expected) || reason.len() > 600).then(|| format!("{row}\n    gave {code} {reason}"))
        };
        let wrong: Vec<String> = table.lines().map(str::trim).filter(|row| !row.is_empty()).filter_map(wrong).collect();
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }

    #[track_caller]
    fn check(&self, table: &str) {
        self.check_as(Dialect::Posix, table);
    }
}
