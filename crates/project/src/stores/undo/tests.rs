use super::*;
use std::fs;

struct Fixture {
    _folder: tempfile::TempDir,
    project: Project,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { project: Project { state: root.join(".smtw"), root, config: Default::default() }, _folder: folder }
    }

    fn put(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = files::normalize(&self.project.root.join(name));
        files::write_project_file(&path, bytes).unwrap();
        path
    }

    fn save(&self, paths: &[&PathBuf]) -> Saved {
        let paths: Vec<PathBuf> = paths.iter().copied().cloned().collect();
        save(&self.project, &Identity::default(), "rm", &paths).unwrap()
    }

    fn undo(&self) -> Restored {
        restore(&self.project, &Identity::default(), &find(&self.project, None).unwrap().unwrap()).unwrap()
    }
}

#[test]
fn deleted_files_come_back_with_their_folders_inside_and_outside_the_project() {
    let it = Fixture::new();
    let binary = b"\0\xff\n{\"path\":\"x\"}\n";
    let (inside, outside, empty) = (it.put("a/b/c.bin", binary), it.put("../notes", b"mine"), it.put("a/empty", b""));
    it.save(&[&inside, &outside, &empty, &inside, &it.project.root.join("absent")]);
    fs::remove_dir_all(it.project.root.join("a")).unwrap();
    fs::remove_file(&outside).unwrap();

    let outcome = it.undo();
    assert_eq!(outcome.restored, ["../notes", "a/b/c.bin", "a/empty"]);
    assert_eq!(outcome.replaced_saved_as, None);
    assert_eq!([inside, outside, empty].map(|path| fs::read(path).unwrap()), [&binary[..], b"mine", b""]);
    assert_eq!(it.undo().unchanged.len(), 3);
}

#[test]
fn newer_work_is_saved_before_it_is_replaced() {
    let it = Fixture::new();
    let path = it.put("a.py", b"old");
    it.save(&[&path]);
    it.put("a.py", b"newer");
    assert!(it.undo().replaced_saved_as.is_some());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    it.undo();
    assert_eq!(fs::read(&path).unwrap(), b"newer");
}

#[test]
fn what_is_too_large_is_reported_and_never_overwritten() {
    let it = Fixture::new();
    let (small, large) = (it.put("small", b"1"), it.put("large", b"2"));
    let grow = |path| fs::File::options().write(true).open(path).unwrap().set_len(FILE_LIMIT + 1).unwrap();
    grow(&large);
    assert_eq!(it.save(&[&small, &large]).too_large, ["large"]);
    grow(&small);
    let outcome = it.undo();
    assert_eq!(outcome.failed.iter().map(|failure| &failure.path).collect::<Vec<_>>(), ["large", "small"]);
    assert_eq!(small.metadata().unwrap().len(), FILE_LIMIT + 1);
}

#[test]
fn a_damaged_copy_is_not_restored() {
    let it = Fixture::new();
    let path = it.put("a.py", b"precious");
    it.save(&[&path]);
    let stored = it.project.state.join(FOLDER).join(newest_first(&it.project).unwrap()[0].file());
    let text = fs::read_to_string(&stored).unwrap();
    it.put("a.py", b"newer");
    for damaged in [&text.replace("precious", "precioux"), &text[..text.len() - 4], ""] {
        fs::write(&stored, damaged).unwrap();
        assert!(it.undo().failed[0].reason.contains("damaged"));
        assert_eq!(fs::read(&path).unwrap(), b"newer");
    }
}

#[test]
fn saving_prunes_what_is_too_old() {
    let it = Fixture::new();
    let old = Name { at: clock::now() - LIMITS.age - clock::SECOND, bytes: 0, id: "0".into() };
    let old = it.put(&format!(".smtw/undo/{}", old.file()), b"");
    assert_eq!(list(&it.project).unwrap().len(), 1);
    it.save(&[&it.put("a.py", b"1")]);
    assert!(!old.exists());
}

#[cfg(unix)]
#[test]
fn modes_and_links_are_kept_and_a_link_is_never_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let it = Fixture::new();
    let (script, other, link) = (it.put("run", b"#!"), it.put("other", b"theirs"), it.project.root.join("link"));
    fs::set_permissions(&script, PermissionsExt::from_mode(0o751)).unwrap();
    symlink("nowhere", &link).unwrap();
    it.save(&[&script, &link]);
    [&script, &link].iter().for_each(|path| fs::remove_file(path).unwrap());
    symlink("other", &script).unwrap();

    it.undo();
    assert_eq!(script.symlink_metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(fs::read_link(link).unwrap().to_str(), Some("nowhere"));
    assert_eq!(fs::read(other).unwrap(), b"theirs");
    for entry in fs::read_dir(it.project.state.join(FOLDER)).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_comes_back_exactly() {
    let it = Fixture::new();
    let path = it.project.root.join(archive::path_from(b"caf\xe9"));
    fs::write(&path, "1").unwrap();
    it.save(&[&path]);
    fs::remove_file(&path).unwrap();
    it.undo();
    assert_eq!(fs::read(path).unwrap(), b"1");
}
