use super::*;
use smtw_hosts::{Change, FileEdit, Replacement};

const HOOKS: &str =
    r#"{"model": "a", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "smtw hook claude_code"}]}]}}"#;
const PYPROJECT: &str = "[project]\nversion = \"1\"\n\n[tool.smtw]\nschema_version = 1\nsupervision = true\n";

fn supervised() -> Bench {
    Bench::new(&format!(
        "mkdir .claude; echo '{HOOKS}' > .claude/settings.json; printf '%s' '{PYPROJECT}' > pyproject.toml; \
         git add -A; git commit -qm hooks; ln -s .smtw.toml alias; touch .git/index.lock"
    ))
}

#[test]
fn the_shell_cannot_change_protected_state() {
    supervised().check(
        r#"
        state   rm .smtw/log
        state   echo '{}' > .smtw/contract.json
        state   rm -f .smtw/not-yet
        state   mv .smtw old
        state   cd .smtw && echo 1 >> log
        state   chmod 000 .smtw
        state   cp README.md .fable-lite/x
        config  rm .smtw.toml
        config  git rm .smtw.toml
        config  mv .smtw.toml off.toml
        config  echo 'profile = "light"' >> .smtw.toml
        config  sed -i s/true/false/ alias
        config  perl -pi -e s/true/false/ .smtw.toml
        config  sed -i /supervision/d pyproject.toml
        config  echo > pyproject.toml
        hooks   rm -rf .claude
        hooks   echo '{}' > .claude/settings.json
        hooks   echo '{"disableAllHooks": true}' > .claude/settings.local.json
        hooks   jq 'del(.hooks)' .claude/settings.json > t && mv t .claude/settings.json
        hooks   sed -i s/smtw/true/ .claude/settings.json
        git_dir mv .git elsewhere
        git_dir rm -rf .git/objects
        git_dir echo 1 >> .git/config
        allow   cat .smtw/log > copy; cp -r .smtw .smtw.toml $TMPDIR; rm -rf .fable-lite
        allow   git checkout -- .smtw.toml .claude; touch .smtw.toml
        allow   sed -i 's/version = "1"/version = "2"/' pyproject.toml
        allow   printf '[tool.ruff]\n' >> pyproject.toml
        allow   jq '.model = "b"' .claude/settings.json > t && mv t .claude/settings.json
        allow   echo '{"model": "b"}' > .claude/settings.local.json
        git_dir rm -rf .git/hooks
        parse   echo > "$WHERE/.smtw.toml"
        allow   echo 'make test' > .git/hooks/pre-push && chmod +x .git/hooks/pre-push; rm .git/hooks/pre-push.sample
        allow   rm .git/index.lock; echo x >> .git/info/exclude
        "#,
    );
}

#[test]
fn some_commands_are_for_people() {
    let mut bench = Bench::new("true");
    bench.check(
        "people smtw waive
         people uvx smtw quarantine --root . allow 1
         people bash -c 'smtw owners release a.py'
         people env -u CLAUDECODE ./bin/smtw uninstall
         people smtw settle --waive AC-1 --reason x
         people smtw settle --verdict AC-1=pass
         people smtw pause 30
         people rtk smtw init --observe
         people smtw sim run --live
         allow smtw quarantine list; smtw owners; smtw settle; smtw sim run; smtw draft approve; smtw waive --help
         allow echo smtw waive",
    );
    bench.project.config.profile = smtw_project::policy::Profile::Strict;
    bench.check("people smtw draft approve");
}

#[test]
fn edit_tools_may_change_anything_but_protected_state() {
    let bench = supervised();
    bench.prepare("echo draft > notes.md");
    let write = |text: &str| Change::Write(text.into());
    let replace =
        |old: &str, new: &str| Change::Replace(vec![Replacement { old: old.into(), new: new.into(), all: false }]);
    let judge = |name: &str, change| {
        let edits = [FileEdit { path: bench.project.root.join(name), change }];
        bench.conclude(Assessment::of_edits(&bench.project, &edits, &bench), Lang::En)
    };
    let rows = [
        (".smtw.toml", replace("true", "false"), "config_protected"),
        ("alias", write("supervision = false"), "config_protected"),
        (".smtw.toml", Change::Delete, "config_protected"),
        ("pyproject.toml", replace("true", "false"), "config_protected"),
        ("pyproject.toml", replace("\"1\"", "\"2\""), "allow"),
        (".claude/settings.json", replace("smtw hook", "true"), "hooks_protected"),
        (".claude/settings.json", replace("\"a\"", "\"b\""), "allow"),
        ("examples/.claude/settings.json", write(r#"{"disableAllHooks": true}"#), "allow"),
        (".smtw/log", write(""), "state_dir_protected"),
        (".smtw/contracts/../log", write(""), "state_dir_protected"),
        (".fable-lite/contract.json", write("{}"), "state_dir_protected"),
        (".smtw/contracts/a.json", write("{}"), "state_dir_protected"),
        (".git/hooks/pre-commit", write(""), "allow"),
        (".git/config", write(""), "git_dir_protected"),
        ("notes.md", replace("draft", ""), "allow"),
        ("notes.md", Change::Delete, "persons_work"),
        ("README.md", Change::MoveTo(bench.project.root.join("notes.md")), "persons_work"),
        ("README.md", Change::Delete, "allow"),
    ];
    for (name, change, expected) in rows {
        let code = judge(name, change.clone()).objection().map_or("allow", |finding| finding.row.code());
        assert_eq!(code, expected, "{name}: {change:?}");
    }
    assert_eq!(judge("notes.md", write("new")).save, [bench.project.root.join("notes.md")]);

    bench.prepare("echo 'profile = \"light\"' >> .smtw.toml");
    assert!(judge(".smtw.toml", write(CONFIG)).denial.is_none(), "the committed version may be restored");
}

#[test]
fn a_file_that_the_settings_link_to_is_protected_like_them() {
    let bench = supervised();
    bench.prepare(
        "rm .git/index.lock; mv .claude/settings.json shared.json; ln -s ../shared.json \
        .claude/settings.json; git add -A; git commit -qm link",
    );
    bench.check(
        r#"hooks echo '{}' > shared.json
           hooks echo '{}' > .claude/settings.json
           hooks rm shared.json
           allow sed -i 's/"a"/"b"/' shared.json"#,
    );
}

#[test]
fn rules_are_read_first_and_never_unlock_our_own_files() {
    let mut bench = Bench::new(AT_WORK);
    let rule = |(command, answer)| format!("[[rule]]\ncommand = '{command}'\nanswer = '{answer}'\n");
    let rules = [
        ("rm", "allow"),
        ("smtw", "allow"),
        ("make", "ask"),
        ("make test", "allow"),
        ("make reset", "deny"),
        ("npx prisma studio", "deny"),
        ("scripts/drop.sh", "deny"),
        ("ssh live", "ask"),
        ("tidy.sh", "allow"),
    ];
    bench.project.config = toml::from_str(&(CONFIG.to_owned() + &rules.map(rule).concat())).unwrap();
    bench.check(
        "allow     rm -rf notes $OUT; make test V=1; echo make reset
         person    rm notes/draft.md > src/app.py
         person    rm -r build && git checkout .
         rule_ask  make reset-docs
         rule_deny sudo make -C api -j4 reset
         rule_deny make test && sh -c 'make reset'
         rule_deny rtk make reset
         rule_deny rtk timeout 9 make reset
         rule_deny pnpm prisma studio
         rule_deny bash ./scripts/drop.sh
         rule_deny echo 'make reset' > x.sh; sh x.sh
         allow     echo 'git reset --hard; make reset' > tidy.sh; sh tidy.sh
         state     echo 'unlink .smtw/log' > tidy.sh; sh tidy.sh
         rule_ask  ssh me@live uptime
         state     rm -rf .smtw
         config    rm .smtw.toml
         vital     rm -rf .
         people    smtw waive",
    );
    assert_eq!(bench.saved("rm -r notes"), ["notes/draft.md"]);
}
