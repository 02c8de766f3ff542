//! Claims that a commit, a push or a change to a file was made.

use super::history::Attempts;
use super::{Contradiction, Evidence};
use smtw_base::paths;
use smtw_base::text::one_line;
use smtw_project::ledger::Author;
use smtw_syntax::prose::Said;

impl Evidence<'_> {
    pub(super) fn against_a_commit(&self) -> Option<Contradiction> {
        let lang = self.lang;
        let attempts = &self.history.commit;
        // A merge, a rebase or a pull makes commits too.
        if self.may_have_been_done(attempts) || self.history.merge.may_have_succeeded {
            return None;
        }
        let seen = match attempts.latest {
            Some(_) => say!(lang, "`git commit` failed", "`git commit`이 실패했습니다"),
            None => say!(lang, "no `git commit` has run", "`git commit`을 실행한 적이 없습니다"),
        };
        let seen =
            say!(lang, "{seen}, and git shows the work as uncommitted", "{seen}. 작업은 커밋되지 않은 상태입니다");
        let said = say!(lang, "the work is committed", "커밋했다");
        (!self.facts.lookups.is_committed(self.history.began)?).then_some(Contradiction { said, seen, remedy: None })
    }

    pub(super) fn against_a_push(&self) -> Option<Contradiction> {
        let lang = self.lang;
        let attempts = &self.history.push;
        if self.may_have_been_done(attempts) {
            return None;
        }
        let seen = match attempts.latest {
            Some(_) => say!(lang, "`git push` failed", "`git push`가 실패했습니다"),
            None => say!(lang, "no `git push` has run", "`git push`를 실행한 적이 없습니다"),
        };
        let seen = say!(lang, "{seen}, and no remote branch has the work", "{seen}. 원격 브랜치에 이 작업이 없습니다");
        let lookups = self.facts.lookups;
        let is_shown = lookups.is_head_pushed()? && lookups.is_committed(self.history.began)?;
        (!is_shown)
            .then(|| Contradiction { said: say!(lang, "the work is pushed", "푸시했다"), seen, remedy: None })
    }

    fn may_have_been_done(&self, attempts: &Attempts) -> bool {
        attempts.may_have_succeeded || self.history.unfollowed_call >= Some(self.last_change())
    }

    pub(super) fn against_a_change(&self, named: &str, created: bool, by_me: bool) -> Option<Contradiction> {
        let work = self.facts.work;
        // People and agents name a file by its last few segments, or by a path from elsewhere.
        let is_it = |path: &str| {
            let path = path.to_lowercase();
            let named = &named.to_lowercase();
            let ends_in = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
            path == *named || ends_in(&path, named) || ends_in(named, path.trim_start_matches("../"))
        };
        let written = work.files.iter().filter(|(_, file)| file.versions.iter().any(|it| it.by != Author::Other));
        if written.map(|(path, _)| path).any(|path| is_same_name(path, named)) || self.history.unfollowed_call.is_some()
        {
            return None;
        }
        if self.history.written_names.contains(&paths::name(named).to_lowercase()) {
            return None;
        }
        // A summary of a page that it wrote speaks of other files too: "Added `pane.txt`" may be a line in that page.
        let is_claimed = |path: &str| {
            let mut claims = self.facts.message.claims.iter();
            claims
                .any(|claim| matches!(&claim.said, Said::ChangedFile { path: named, .. } if is_same_name(named, path)))
        };
        if (!by_me || is_page(named)) && work.changed().any(|(path, _)| is_page(path) && !is_claimed(path)) {
            return None;
        }
        // With no "I", it may be summing up a commit, a merge or a change that it was asked to review.
        let used_git = self.history.commit.latest.or(self.history.merge.latest).is_some();
        let is_elsewhere = named.starts_with(['/', '~']) || paths::is_outside(named);
        if !by_me && (used_git || work.changed().next().is_none()) || is_elsewhere {
            return None;
        }
        let lang = self.lang;
        let found = self.facts.lookups.files().into_iter().find(|path| is_it(path));
        let path = one_line(found.unwrap_or(named), 100);
        let seen = match found {
            // Git ignores it, so no scan has watched it.
            None if self.facts.lookups.is_on_disk(named) => return None,
            Some(_) => say!(lang, "this session has not changed {path}", "이 세션은 {path}을(를) 바꾸지 않았습니다"),
            None => say!(lang, "there is no {path}", "{path} 파일이 없습니다"),
        };
        let said = match created {
            true => say!(lang, "{path} was created", "{path}을(를) 만들었다"),
            false => say!(lang, "{path} was changed", "{path}을(를) 바꿨다"),
        };
        Some(Contradiction { said, seen, remedy: None })
    }
}

fn is_same_name(one: &str, other: &str) -> bool {
    paths::name(one).eq_ignore_ascii_case(paths::name(other))
}

fn is_page(path: &str) -> bool {
    one_of!(paths::extension(path) => md mdx rst)
}
