//! A task that the session ticked in a Markdown list names no file that is missing.

use super::{GateId, Objection, StopFacts};
use smtw_base::paths;
use smtw_base::text::{few, one_line};
use smtw_syntax::markdown;
use smtw_syntax::prose::file_name;
use std::collections::HashSet;

pub fn objections(facts: &StopFacts) -> Vec<Objection> {
    let lists = facts.changed_in_this_turn().into_iter().filter(|path| paths::extension(path) == "md");
    let mut named: Vec<(&str, String)> = Vec::new();
    for list in lists {
        let file = &facts.work.files[list];
        let Some(new) = facts.lookups.text(list, file.now()).filter(|text| text.contains("x]") || text.contains("X]"))
        else {
            continue;
        };
        // A list that is new has ticked nothing off: it records work, or gives an example.
        let old = facts.lookups.text(list, file.before(file.versions.len() - 1));
        let olds = [facts.lookups.text(list, file.baseline()), old];
        let open: HashSet<String> = olds.iter().flatten().flat_map(|text| tasks(text, false)).collect();
        let ticked = tasks(&new, true).filter(|task| open.contains(task));
        named.extend(ticked.flat_map(|task| files_to_make(&task)).map(|path| (list, path)));
    }
    if named.is_empty() {
        return Vec::new();
    }
    let files = facts.lookups.files();
    let names: HashSet<&str> = files.iter().map(|path| paths::name(path)).collect();
    let written: HashSet<&str> = facts.work.files.keys().map(|path| paths::name(path)).collect();
    let exists = |named: &str| {
        let ends_in_it = |path: &&str| path.strip_suffix(named).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        let name = paths::name(named);
        written.contains(name) && !names.contains(name)
            || names.contains(name) && (name == named || files.iter().any(ends_in_it))
    };
    named.retain(|(_, path)| !exists(path) && !facts.lookups.is_on_disk(path));
    let notice = |tasks: &[(&str, String)]| {
        let list = one_line(tasks[0].0, 100);
        let missing = few(tasks.iter().map(|(_, path)| path), 4);
        let text = say!(
            facts.lang,
            "Tasks are ticked in {list}, but files that they name do not exist: {missing}.",
            "{list}에 완료로 표시된 작업이 가리키는 파일이 없습니다: {missing}."
        );
        Objection::notice(GateId::TickedTasks, text)
    };
    named.chunk_by(|a, b| a.0 == b.0).map(notice).collect()
}

fn tasks(text: &str, is_ticked: bool) -> impl Iterator<Item = String> + use<> {
    markdown::lines(text).into_iter().filter(move |line| line.is_ticked == Some(is_ticked)).map(|line| line.text)
}

fn files_to_make(task: &str) -> Vec<String> {
    const TAKES_AWAY: [&str; 10] = ["remov", "delet", "drop", "renam", "move", "replac", "삭제", "제거", "이동", "e.g"];
    let lower = task.to_lowercase();
    if TAKES_AWAY.iter().any(|verb| lower.contains(verb)) {
        return Vec::new();
    }
    let words = task.split(|c: char| !c.is_ascii() || c.is_whitespace() || "`()[],;\"'".contains(c));
    let files = words.filter_map(|word| file_name(word.trim_end_matches('.')));
    files.filter(|path| !path.starts_with(['/', '~'])).map(str::to_owned).collect()
}
