use super::*;
use smtw_project::state::layout;

const RECORDS: [(&str, &str); 4] = [
    ("ledger.json", r#"{"schema_version": 2, "active_turns": {}}"#),
    ("goals.json", "{}"),
    ("agents/claude.jsonl", "{}\n"),
    ("snapshots/turns/a/1-baseline.json", "[]"),
];

fn legacy_project() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    let others = [("config.json", "{}"), ("ledger.guard", ""), ("agents/a.tmp", "1"), ("cache/tree", "1")];
    for (name, text) in RECORDS.iter().chain(&others) {
        files::write_project_file(&root.path().join(LEGACY).join(name), text.as_bytes()).unwrap();
    }
    root
}

#[cfg(unix)]
#[track_caller]
fn assert_whole(state: &Path) {
    for (name, text) in RECORDS {
        assert_eq!(fs::read_to_string(state.join(name)).unwrap(), text);
    }
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn records_are_copied_and_the_rest_is_left() {
    let root = legacy_project();
    let (root, ready) = (root.path(), check(root.path()));
    assert_eq!((ready.status, ready.file_count, names(root).len()), (Status::Ready, 4, 1));
    let done = run(root, Duration::ZERO);
    assert_eq!((done.status, done.source_digest), (Status::Migrated, ready.source_digest));
    assert_eq!(
        names(&root.join(NATIVE)),
        [".gitignore", marker::FILE, "agents", "goals.json", "ledger.json", "snapshots"]
    );
    assert_eq!(names(&root.join(".smtw/agents")), ["claude.jsonl"]);
    let again = run(root, Duration::ZERO);
    assert_eq!((again.status, again.migration_id), (Status::AlreadyMigrated, done.migration_id));
}

/// The test starts itself again as the process that is killed, once for every step that a migration announces.
#[cfg(unix)]
#[test]
fn kill_9_at_each_step_leaves_one_whole_authority_and_a_second_run_finishes() {
    use rustix::process::{Signal, getpid, kill_process};
    use std::os::unix::process::ExitStatusExt;
    if let Some(root) = std::env::var_os("VICTIM_ROOT") {
        let mut left: usize = std::env::var("VICTIM_STEP").unwrap().parse().unwrap();
        run_watched(Path::new(&root), Duration::ZERO, &mut |_| match left {
            0 => kill_process(getpid(), Signal::KILL).unwrap(),
            _ => left -= 1,
        });
        panic!("the migration outlived its last step");
    }

    let mut steps = Vec::new();
    run_watched(legacy_project().path(), Duration::ZERO, &mut |step| steps.push(step));
    assert_eq!((steps.len(), steps.last()), (15, Some(&Step::Receipt)));
    for (number, step) in steps.into_iter().enumerate() {
        let root = legacy_project();
        let root = root.path();
        let mut victim = std::process::Command::new(std::env::current_exe().unwrap());
        victim.arg("kill_9_at_each_step").env("VICTIM_ROOT", root).env("VICTIM_STEP", number.to_string());
        assert_eq!(victim.output().unwrap().status.signal(), Some(9), "{step:?}");

        let (authority, finish) =
            if step == Step::Receipt { (NATIVE, Status::AlreadyMigrated) } else { (LEGACY, Status::Migrated) };
        assert_eq!(smtw_project::state::folder(root).unwrap(), root.join(authority), "{step:?}");
        assert_whole(&root.join(authority));
        assert_eq!(run(root, Duration::from_secs(5)).status, finish, "{step:?}");
        assert_eq!(names(root), [LEGACY, NATIVE, RECEIPT], "{step:?}");
        assert_whole(&root.join(NATIVE));
        assert_whole(&root.join(LEGACY));
    }
}

#[test]
fn a_source_or_a_copy_that_changes_midway_is_never_published() {
    for (changed, expected) in [(LEGACY, Status::Deferred), (STAGING_PREFIX, Status::Failed)] {
        let root = legacy_project();
        let root = root.path();
        let outcome = run_watched(root, Duration::ZERO, &mut |step| {
            if step == Step::Verify {
                let folder = names(root).into_iter().find(|name| name.starts_with(changed)).unwrap();
                fs::write(root.join(folder).join("goals.json"), "[]").unwrap();
            }
        });
        assert_eq!(outcome.status, expected);
        assert_eq!(names(root), [LEGACY]);
    }
}

#[test]
fn a_held_lock_defers_it() {
    for (file, code) in [(".smtw-migration.lock", "layout_lock_busy"), (".fable-lite/ledger.guard", "legacy_lock_busy")]
    {
        let root = legacy_project();
        let held = File::create(root.path().join(file)).unwrap();
        held.lock().unwrap();
        let outcome = run(root.path(), Duration::from_millis(30));
        assert_eq!((outcome.status, outcome.reason_code), (Status::Deferred, code));
        assert_eq!(layout(root.path()), Layout::Legacy);
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_the_source_fails_it() {
    let root = legacy_project();
    std::os::unix::fs::symlink("goals.json", root.path().join(".fable-lite/intent.json")).unwrap();
    let outcome = run(root.path(), Duration::ZERO);
    assert_eq!((outcome.status, outcome.failed_stage.as_str()), (Status::Failed, "manifest"));
    assert!(outcome.detail.contains("intent.json is a link"), "{}", outcome.detail);
    assert_eq!(names(root.path()), [LEGACY]);
}
