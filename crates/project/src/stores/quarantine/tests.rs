use super::*;

fn project() -> (tempfile::TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_owned();
    (folder, Project::scratch(root))
}

fn deny(project: &Project, command: &str) -> Record {
    let who = Identity { host: "codex_cli".into(), session: "s/1".into(), agent: "codex".into() };
    let id = add(project, &who, "persons_work", "a\n# ---\nb", command, &project.root).unwrap();
    find(project, &id).unwrap().unwrap()
}

#[test]
fn a_command_is_stored_exactly_whatever_it_or_its_target_holds() {
    let (_folder, project) = project();
    let command = "cat > a <<E\r\n# ---\n# agent: 다른\nE\n";
    let record = deny(&project, command);
    assert_eq!((record.command.as_str(), record.record_status), (command, Status::Complete));
    assert_eq!((record.agent_key.as_str(), record.target.as_str()), ("codex_cli:s/1:codex", r"a\n# ---\nb"));
    assert!(record.id.contains("Z-codex_cli-s-1-codex-"), "{}", record.id);
    assert_eq!(usage(&project.state), (1, record.size_bytes));
}

#[test]
fn a_long_command_is_cut_at_a_character_and_still_approved_whole() {
    let (_folder, project) = project();
    let command = "가".repeat(record::COMMAND_LIMIT / 3 + 5);
    let record = deny(&project, &command);
    assert_eq!((record.record_status, record.stored_bytes), (Status::Incomplete, record::COMMAND_LIMIT as u64 - 1));
    approve(&project, &record).unwrap();
    assert!(!take_approval(&project, &record.command, &project.root));
    assert!(take_approval(&project, &command, &project.root));
}

#[test]
fn of_many_hooks_at_once_one_gets_the_approval() {
    let (_folder, project) = project();
    let record = deny(&project, "git clean -fd");
    assert!(!take_approval(&project, "git clean -fd", &project.root));
    approve(&project, &record).unwrap();
    assert!(!take_approval(&project, "git clean -fdx", &project.root));
    let taken = std::thread::scope(|scope| {
        let hooks: Vec<_> =
            (0..8).map(|_| scope.spawn(|| take_approval(&project, "git clean -fd", &project.root))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).filter(|&taken| taken).count()
    });
    assert_eq!(taken, 1);
}

#[test]
fn an_approval_ends_with_its_entry_or_after_a_day() {
    let (_folder, project) = project();
    let record = deny(&project, "rm a");
    let stale = Approval { version: 1, id: record.id.clone(), at: clock::now() - APPROVAL_LASTS };
    files::write_private(&approval_of(&project, &record), &serde_json::to_vec(&stale).unwrap()).unwrap();
    assert!(!take_approval(&project, "rm a", &project.root));
    approve(&project, &record).unwrap();
    remove(&project, &record).unwrap();
    assert!(!take_approval(&project, "rm a", &project.root));
}

#[test]
fn an_altered_entry_cannot_be_approved() {
    let (_folder, project) = project();
    let record = deny(&project, "rm -r src");
    fs::write(project.state.join(FOLDER).join(&record.id), record.text.replace("rm -r src", "rm -r tmp")).unwrap();
    let altered = find(&project, short_id(&record.id)).unwrap().unwrap();
    assert_eq!(altered.record_status, Status::Corrupt);
    assert!(approve(&project, &altered).is_err());
}

#[test]
fn a_write_keeps_the_newest_and_a_read_removes_nothing() {
    let (_folder, project) = project();
    let old = project.state.join(FOLDER).join("blocked-20200101T000000Z-a-00000000-0.txt");
    files::write_private(&old, b"# ---\nrm a").unwrap();
    assert_eq!(list(&project).unwrap()[0].record_status, Status::Unknown);
    deny(&project, "rm first");
    assert!(!old.exists());
    let commands: Vec<String> = (0..LIMITS.entries).map(|n| deny(&project, &format!("rm {n}")).command).collect();
    assert_eq!(list(&project).unwrap().into_iter().map(|record| record.command).collect::<Vec<_>>(), commands);
    assert!(find(&project, "blocked-").is_err());
    assert!(find(&project, "../.gitignore").unwrap().is_none());
}
