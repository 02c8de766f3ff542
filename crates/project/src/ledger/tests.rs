use super::*;
use std::io::Write;

fn ledger() -> (tempfile::TempDir, Ledger) {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::of(folder.path(), "host", "one");
    (folder, ledger)
}

fn prompt(ledger: &Ledger) {
    ledger.append("main", [Record::Prompt { turn: None, text: "x".repeat(200), request: Default::default() }]).unwrap();
}

#[test]
fn concurrent_writers_lose_nothing() {
    let (_folder, ledger) = ledger();
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| {
                for _ in 0..50 {
                    prompt(&ledger);
                    assert_eq!(ledger.fold::<Turn>().unwrap().damaged, 0);
                }
            });
        }
    });
    assert_eq!(ledger.fold::<Turn>().unwrap().state.number, 400);
}

#[test]
fn a_torn_line_spoils_no_other() {
    let (_folder, ledger) = ledger();
    (0..60).for_each(|_| prompt(&ledger));
    std::fs::File::options().append(true).open(ledger.path()).unwrap().write_all(b"{\"v\":1,\"at\"").unwrap();
    assert_eq!(ledger.fold::<Turn>().unwrap().damaged, 1);
    prompt(&ledger);
    let folded = ledger.fold::<Turn>().unwrap();
    assert_eq!((folded.damaged, folded.state.number), (1, 61));
}

#[test]
fn a_cache_of_another_log_is_not_believed() {
    let (_folder, ledger) = ledger();
    (0..60).for_each(|_| prompt(&ledger));
    assert_eq!(ledger.fold::<Turn>().unwrap().state.number, 60);
    std::fs::remove_file(ledger.path()).unwrap();
    (0..30).for_each(|_| drop(ledger.append("main", [const { Record::Looked }; 20])));
    assert_eq!(ledger.fold::<Turn>().unwrap().state.number, 0);
}

#[test]
fn an_event_from_a_later_release_is_not_damage() {
    let (_folder, ledger) = ledger();
    prompt(&ledger);
    let line = b"{\"v\":1,\"at\":1,\"agent\":\"main\",\"event\":\"dreamt\",\"of\":\"sheep\"}\n";
    std::fs::File::options().append(true).open(ledger.path()).unwrap().write_all(line).unwrap();
    assert_eq!(ledger.fold::<Turn>().unwrap().damaged, 0);
}

#[test]
fn a_session_id_cannot_leave_the_folder_or_collide() {
    let name = |session| Ledger::of(std::path::Path::new("state"), "host", session).name;
    assert!(!name("../../x").contains(['/', '.']));
    assert_ne!(name("a/b"), name("a:b"));
}
