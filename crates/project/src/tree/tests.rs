use super::*;
use crate::project::Project;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smtw_base::git;
use smtw_base::paths;
use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

fn repository() -> (tempfile::TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    git::bytes(folder.path(), ["init", "-q"]).unwrap();
    let project = Project::scratch(dunce::canonicalize(folder.path()).unwrap());
    crate::state::prepare(&project.state).unwrap();
    (folder, project)
}

fn rescan(project: &Project) -> Scan {
    let scan = scan(project, 0, Instant::now() + Duration::from_secs(600)).unwrap();
    scan.save().unwrap();
    scan
}

fn contents(tree: &Tree) -> BTreeMap<String, ContentId> {
    tree.files().map(|(path, id)| (path.to_owned(), id)).collect()
}

/// What git lists, read from the disk.
fn oracle(project: &Project) -> BTreeMap<String, ContentId> {
    let listed = git::list(&project.root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).unwrap();
    let read = listed.into_iter().map(|path| (ContentId::of_file(&project.root.join(&path)), path));
    read.filter(|(id, _)| id.exists()).map(|(id, path)| (path, id)).collect()
}

const PATHS: &[&str] = &["a", "b.log", "d", "d/a", "d/b.log", "d/e", "d/e/a", "out/a", "out/k/a", "한글 이름"];
const RULES: &[&str] = &["", "*.log\n", "out/\n", "*.log\n!d/b.log\n", "/a\ne/\n", "*\n"];

fn operate(project: &Project, (kind, first, second): (u8, usize, usize)) {
    let (path, other) = (project.root.join(PATHS[first]), project.root.join(PATHS[second]));
    // An operation that the tree does not allow, such as writing to a folder, is simply lost.
    let _ = fs::create_dir_all(path.parent().unwrap());
    let _ = match kind {
        0..=2 => fs::write(path, second.to_string()),
        3 => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)),
        4 => fs::rename(path, other),
        5 => fs::write(path.with_file_name(".gitignore"), RULES[second % RULES.len()]),
        6 => git::command(&project.root).args(["add", "-f", PATHS[first]]).output().map(drop),
        _ => fs::metadata(&path).and_then(|before| {
            fs::write(&path, "x")?;
            fs::File::options().write(true).open(&path)?.set_modified(before.modified()?)
        }),
    };
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_cached_scan_equals_a_cold_walk(
        rounds in prop::collection::vec(prop::collection::vec((0..8u8, 0..PATHS.len(), 0..PATHS.len()), 1..5), 1..7)
    ) {
        let (_folder, project) = repository();
        let mut known = contents(&rescan(&project).tree);
        for (number, round) in rounds.into_iter().enumerate() {
            round.into_iter().for_each(|operation| operate(&project, operation));
            if number % 2 == 0 {
                // Only stamps older than a clock tick are trusted, and both kinds need testing.
                std::thread::sleep(Duration::from_millis(12));
            }
            let scan = rescan(&project);
            let seen = contents(&scan.tree);
            prop_assert_eq!(&seen, &oracle(&project));
            for (path, id) in seen.iter().filter(|(path, id)| known.get(*path) != Some(id)) {
                prop_assert!(scan.differences.iter().any(|found| found.path == *path && found.after == *id));
            }
            known = seen;
        }
        fs::remove_file(project.state.join("cache/tree")).unwrap();
        prop_assert_eq!(contents(&rescan(&project).tree), known);
    }
}

#[test]
fn a_cache_cut_short_anywhere_is_refused() {
    let (_folder, project) = repository();
    fs::write(project.root.join("a"), "a").unwrap();
    let tree = rescan(&project).tree;
    let bytes = tree.encode();
    assert_eq!(Tree::decode(&bytes), Some(tree));
    assert!((0..bytes.len()).all(|length| Tree::decode(&bytes[..length]).is_none()));
}

#[test]
fn converted_line_endings_are_hashed_as_they_are_on_disk() {
    let (_folder, project) = repository();
    fs::write(project.root.join(".gitattributes"), "* text eol=crlf\n").unwrap();
    fs::write(project.root.join("a"), "one\r\n").unwrap();
    git::bytes(&project.root, ["add", "a"]).unwrap();
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(rescan(&project).tree.id("a"), Some(ContentId::of_bytes(b"one\r\n")));
}

#[test]
fn an_edit_anywhere_in_a_folder_that_threads_share_is_seen() {
    let (_folder, project) = repository();
    let count = 2 * probe::FILES_PER_THREAD + 1;
    let name = |number: usize| format!("{number:04}");
    (0..count).for_each(|number| fs::write(project.root.join(name(number)), "old").unwrap());
    for number in [0, probe::FILES_PER_THREAD - 1, probe::FILES_PER_THREAD, count - 1] {
        std::thread::sleep(Duration::from_millis(20));
        rescan(&project);
        fs::write(project.root.join(name(number)), "new").unwrap();
        assert_eq!(rescan(&project).differences.iter().map(|found| &found.path).collect::<Vec<_>>(), [&name(number)]);
    }
}

#[test]
fn tracked_files_in_skipped_folders_belong_to_the_tree() {
    let (_folder, project) = repository();
    for path in ["venv/kept", "venv/other", "a/node_modules/b/kept", "a/node_modules/other"] {
        fs::create_dir_all(project.root.join(paths::parent(path))).unwrap();
        fs::write(project.root.join(path), "x").unwrap();
    }
    git::bytes(&project.root, ["add", "venv/kept", "a/node_modules/b/kept"]).unwrap();
    assert_eq!(rescan(&project).tree.paths(), ["a/node_modules/b/kept", "venv/kept"]);
}

#[test]
fn ignore_rules_are_read_as_git_reads_them() {
    let (_folder, top) = repository();
    let project = Project::scratch(top.root.join("api"));
    for path in ["a.py", "b.{py,log}", "gen/c", "local.py", "d.own", "kept"] {
        smtw_base::files::write_project_file(&project.root.join(path), b"x").unwrap();
    }
    fs::write(project.root.join(".gitignore"), b"\xef\xbb\xbf*.{py,log}\r\n# caf\xe9\r\nGen/\r\n").unwrap();
    smtw_base::files::write_project_file(&top.root.join(".git/info/exclude"), b"/api/local.py\n/kept\n").unwrap();
    fs::write(top.root.join("own-rules"), "*.own\n").unwrap();
    crate::state::prepare(&project.state).unwrap();
    assert_eq!(contents(&rescan(&project).tree), oracle(&project));
    for setting in [["core.ignorecase", "true"], ["core.excludesFile", "own-rules"]] {
        git::bytes(&top.root, ["config", setting[0], setting[1]]).unwrap();
        assert_eq!(contents(&rescan(&project).tree), oracle(&project));
    }
    assert_eq!(rescan(&project).tree.paths(), [".gitignore", "a.py", "kept"]);
}

#[cfg(unix)]
#[test]
fn committed_files_are_told_from_the_rest_without_starting_a_filter() {
    let (_folder, project) = repository();
    let run = |args: &[&str]| git::bytes(&project.root, args).unwrap();
    fs::write(project.root.join(".gitattributes"), "*.txt filter=upper\n").unwrap();
    run(&["config", "filter.upper.clean", "touch .git/filtered; tr a-z A-Z"]);
    (0..40).for_each(|n| fs::write(project.root.join(format!("{n}.txt")), "text").unwrap());
    std::thread::sleep(Duration::from_millis(20));
    run(&["add", "-A"]);
    run(&[
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.invalid",
        "-c",
        "commit.gpgsign=false",
        "commit",
        "-qm",
        "a",
    ]);
    // Git compares the content of a file that is no older than its index.
    let index = fs::File::options().write(true).open(project.root.join(".git/index")).unwrap();
    index.set_modified(std::time::SystemTime::now() - Duration::from_secs(60)).unwrap();
    fs::remove_file(project.root.join(".git/filtered")).unwrap();
    let tree = rescan(&project).tree;
    assert!(tree.is_committed(".gitattributes") && !project.root.join(".git/filtered").exists());

    fs::write(project.root.join(".gitattributes"), "").unwrap();
    assert!(!rescan(&project).tree.is_committed(".gitattributes"));
}

#[test]
fn a_scan_that_is_out_of_time_says_so() {
    let (_folder, project) = repository();
    assert!(scan(&project, 0, Instant::now()).is_err_and(|error| error.to_string().contains("too long")));
}

#[cfg(target_os = "linux")]
#[test]
fn fifos_link_loops_and_raw_names_are_no_obstacle() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let (_folder, project) = repository();
    let raw = project.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9.py"));
    fs::write(&raw, "one").unwrap();
    symlink("loop", project.root.join("loop")).unwrap();
    symlink(".", project.root.join("here")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, project.root.join("pipe"), rustix::fs::Mode::RWXU).unwrap();
    let tree = rescan(&project).tree;
    assert_eq!((tree.paths().len(), tree.id("loop")), (3, Some(ContentId::of_bytes(b"loop"))));

    fs::write(&raw, "two").unwrap();
    let differences = rescan(&project).differences;
    assert_eq!(paths::on_disk(&project.root, &differences[0].path), raw);
    assert_eq!(differences[0].after, ContentId::of_bytes(b"two"));
}

#[test]
fn files_that_vanish_during_a_scan_are_absent_from_the_next() {
    let (_folder, project) = repository();
    let folder = project.root.join("d");
    std::thread::scope(|threads| {
        let churn = threads.spawn(|| {
            for _ in 0..30 {
                fs::create_dir(&folder).unwrap();
                (0..20).for_each(|n| fs::write(folder.join(n.to_string()), "x").unwrap());
                fs::remove_dir_all(&folder).unwrap();
            }
        });
        while !churn.is_finished() {
            rescan(&project);
        }
    });
    assert_eq!(rescan(&project).tree.paths(), Vec::<&str>::new());
}
