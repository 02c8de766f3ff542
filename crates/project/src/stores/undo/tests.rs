use super::*;
use crate::stores::{self, prune};
use crate::tree::{ContentId, copies};
use std::fs;
use std::time::{Duration, SystemTime};

struct Fixture {
    _folder: tempfile::TempDir,
    project: Project,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { project: Project::scratch(root), _folder: folder }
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
        restore(&self.project, &Identity::default(), &find(&self.project, None).unwrap().unwrap(), "undo").unwrap()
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
    let grow = |path| fs::File::options().write(true).open(path).unwrap().set_len(copies::LARGEST + 1).unwrap();
    grow(&large);
    assert_eq!(it.save(&[&small, &large]).too_large, ["large"]);
    grow(&small);
    let outcome = it.undo();
    assert_eq!(outcome.failed.iter().map(|failure| &failure.path).collect::<Vec<_>>(), ["large", "small"]);
    assert_eq!(small.metadata().unwrap().len(), copies::LARGEST + 1);
}

#[test]
fn a_damaged_copy_is_not_restored() {
    let it = Fixture::new();
    let path = it.put("a.py", b"precious");
    it.save(&[&path]);
    let stored = copies::folder(&it.project).join(ContentId::of_bytes(b"precious").to_string());
    it.put("a.py", b"newer");
    for damaged in ["precioux", "prec", ""] {
        fs::write(&stored, damaged).unwrap();
        assert!(it.undo().failed[0].reason.contains("damaged"));
        assert_eq!(fs::read(&path).unwrap(), b"newer");
    }
    it.save(&[&it.put("a.py", b"precious")]);
    assert_eq!(fs::read(stored).unwrap(), b"precious");
}

fn backdate(folder: &Path, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 86_400);
    for file in fs::read_dir(folder).unwrap() {
        fs::File::options().write(true).open(file.unwrap().path()).unwrap().set_modified(then).unwrap();
    }
}

#[test]
fn old_entries_are_pruned_with_their_copies() {
    let it = Fixture::new();
    it.save(&[&it.put("old", b"old"), &it.put("shared", b"shared")]);
    [entry::folder(&it.project), copies::folder(&it.project)].iter().for_each(|folder| backdate(folder, 31));
    it.save(&[&it.put("again", b"shared")]);
    stores::prune(&it.project);
    assert_eq!(list(&it.project).unwrap().len(), 1);
    assert_eq!(files::names_in(&copies::folder(&it.project)), [ContentId::of_bytes(b"shared").to_string()]);
}

#[test]
fn the_agents_output_is_pruned_within_an_allowance_of_its_own() {
    let it = Fixture::new();
    it.save(&[&it.put("design.md", b"the person's")]);
    for round in 0..4 {
        it.put("output", &vec![round; 300 << 10]);
        let items = vec![Item::keep(&it.project, "output").unwrap().unwrap()];
        Entry { items, agent_output: true, ..Entry::new(&it.project, "", "rm output") }.write(&it.project).unwrap();
    }
    prune::prune_to(&it.project, &prune::Allowances { entries: 8 << 10, agent_output: 700 << 10, versions: 0 });
    let kept: Vec<String> = list(&it.project).unwrap().iter().map(|entry| entry.items[0].path.clone()).collect();
    assert_eq!(kept, ["output", "output", "design.md"]);
    assert_eq!(files::names_in(&copies::folder(&it.project)).len(), 3);
}

#[test]
fn archives_of_the_first_format_move_out_of_the_state_folder_whole() {
    let it = Fixture::new();
    let archive = |at: u8, content: &str| {
        let id = ContentId::of_bytes(content.as_bytes());
        format!(
            "{{\"version\":1,\"at\":{at},\"identity\":\"a:b:c\",\"command\":\"rm\",\"too_large\":[\"big\"]}}\n\
             {{\"path\":\"d/a\",\"link\":false,\"mode\":384,\"bytes\":4,\"content\":\"{id}\"}}\n{content}\n"
        )
    };
    it.put(".smtw/undo/0000000000000002-9-bbbbbbbb.undo", archive(2, "two\n").as_bytes());
    it.put(".smtw/undo/0000000000000001-9-aaaaaaaa.undo", (archive(1, "one\n") + "{\"path\":").as_bytes());
    it.put(".smtw/cache/copies/any", b"a baseline");
    stores::open(&it.project).unwrap();
    stores::prune(&it.project);

    assert!(!it.project.state.join("undo").exists() && !it.project.state.join("cache/copies").exists());
    assert!(copies::get(&it.project, ContentId::of_bytes(b"a baseline")).is_some());
    let [newer, older] = &list(&it.project).unwrap()[..] else { panic!("two entries were stored") };
    assert_eq!((&*newer.id, &*newer.identity, newer.items[0].mode), ("bbbbbbbb", "a:b:c", Some(0o600)));
    assert_eq!(it.undo().failed[0].path, "big");
    assert_eq!(fs::read(it.project.root.join("d/a")).unwrap(), b"two\n");
    assert!(older.damage.is_some());
    assert_eq!(restore(&it.project, &Identity::default(), older, "undo").unwrap().restored, ["d/a"]);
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
    for entry in fs::read_dir(copies::folder(&it.project)).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_comes_back_exactly() {
    let it = Fixture::new();
    let path = smtw_base::paths::on_disk(&it.project.root, &smtw_base::paths::of_bytes(b"caf\xe9"));
    fs::write(&path, "1").unwrap();
    it.save(&[&path]);
    fs::remove_file(&path).unwrap();
    it.undo();
    assert_eq!(fs::read(path).unwrap(), b"1");
}
