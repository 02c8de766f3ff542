//! The words of a denial, and of each row.

use super::losses::How;
use super::verdict::{Finding, Row};
use smtw_base::lang::Lang;
use smtw_base::text::{clip, few, one_line};

/// How the denied command destroys, and a command that does the part of it which is allowed.
pub struct Alternative {
    pub how: How,
    pub narrower: Option<String>,
}

/// `findings` must not be empty, and the first is the one to report.
pub fn denial(findings: &[Finding], lang: Lang) -> String {
    with_alternative(findings, None, lang)
}

pub fn with_alternative(findings: &[Finding], alternative: Option<Alternative>, lang: Lang) -> String {
    let Finding { row, command, .. } = &findings[0];
    let mut targets: Vec<&str> = findings.iter().filter(|it| it.row == *row).map(|it| &it.target[..]).collect();
    targets.dedup();
    let files = few(targets, 4);
    let command = match command.is_empty() {
        true => say!(lang, "This edit", "이 편집"),
        false => format!("`{}`", one_line(&smtw_base::redact::redact(command), 120)),
    };
    let reason = what_and_why(row, &command, &clip(&files, 240), lang);
    match alternative {
        Some(Alternative { how, narrower }) => format!("{reason} {}", instead(how, narrower, lang)),
        None => reason,
    }
}

fn what_and_why(row: &Row, command: &str, files: &str, lang: Lang) -> String {
    match row {
        Row::Wipe => say!(
            lang,
            "{command} wipes a whole database, stack, volume, repository or remote folder, and `smtw undo` cannot \
             bring that back.",
            "{command}은(는) 데이터베이스, 스택, 볼륨, 저장소 또는 원격 폴더 전체를 지우며 `smtw undo`로 되살릴 수 없습니다."
        ),
        Row::AskRule(reason) => {
            let reason = as_clause(reason);
            say!(
                lang,
                "{command} needs the person's consent, by the rule for `{files}` in smtw's config{reason}.",
                "{command}은(는) smtw 설정의 `{files}` 규칙에 따라 사용자의 동의가 필요합니다{reason}."
            )
        }
        Row::DenyRule(reason) => {
            let reason = as_clause(reason);
            say!(
                lang,
                "{command} is denied by the rule for `{files}` in smtw's config{reason}. Tell the person if it is \
                 needed.",
                "{command}은(는) smtw 설정의 `{files}` 규칙에 따라 거부됩니다{reason}. 꼭 필요하면 사용자에게 알리세요."
            )
        }
        Row::Secret => say!(
            lang,
            "{command} would put {files} into git, which ignores it because it holds secrets. Leave it out, and \
             commit an example without the values.",
            "{command}은(는) 비밀 값이 들어 있어 git이 무시하는 파일을 git에 넣습니다: {files}. 이 파일은 빼고, 값이 없는 예시 파일을 커밋하세요."
        ),
        Row::Unlisted => say!(
            lang,
            "{command} would destroy what is in {files}, which cannot be listed, so it may be someone's work. Ask the \
             person.",
            "{command}은(는) 내용을 볼 수 없는 폴더를 없앱니다: {files}. 누군가의 작업일 수 있으니 사용자에게 물어보세요."
        ),
        Row::QueryFailed(why) => {
            let why = one_line(why, 160);
            say!(
                lang,
                "{command} may destroy work ({files}), and git could not say what it holds ({why}). Run `git status`, \
                 fix what it reports, and try again.",
                "{command}은(는) 작업을 없앨 수 있는데({files}) git이 답하지 못했습니다({why}). `git status`를 실행해 문제를 고친 뒤 다시 시도하세요."
            )
        }
        Row::Person => say!(
            lang,
            "{command} would destroy the person's work in {files}, which git cannot give back.",
            "{command}은(는) 사용자의 작업을 없애며 git으로 되살릴 수 없습니다: {files}."
        ),
        Row::Ignored => say!(
            lang,
            "{command} would destroy the person's {files}: git has no copy, it is not build output, and this session \
             did not make it.",
            "{command}은(는) 사용자의 파일을 없앱니다: {files}. git에 사본이 없고, 빌드 산출물도 이 세션이 만든 것도 아닙니다."
        ),
        Row::Outside => say!(
            lang,
            "{command} would destroy the person's {files}: it is outside the project, and this session did not make \
             it.",
            "{command}은(는) 프로젝트 밖에 있는 사용자의 파일을 없앱니다: {files}. 이 세션이 만든 것이 아닙니다."
        ),
        Row::Peer(peer) => {
            let peer = one_line(peer, 120);
            say!(
                lang,
                "{command} would destroy unsettled work of another agent ({peer}) in {files}. `smtw owners` shows who \
                 holds what.",
                "{command}은(는) 다른 에이전트({peer})의 정리되지 않은 작업을 없앱니다: {files}. 소유 현황은 `smtw owners`로 확인하세요."
            )
        }
        Row::OpenCall(peer) => {
            let peer = one_line(peer, 120);
            say!(
                lang,
                "{command} would destroy {files}, which another agent ({peer}) is writing right now. `smtw owners` \
                 shows when it has finished.",
                "{command}은(는) 다른 에이전트({peer})가 지금 쓰고 있는 파일을 없앱니다: {files}. 끝났는지는 `smtw owners`로 확인하세요."
            )
        }
        Row::UnknownTarget => say!(
            lang,
            "{command} destroys a target that cannot be worked out before it runs: {files}. Print the value first, \
             then run the command with the paths spelled out.",
            "{command}이(가) 없앨 대상을 실행 전에 알 수 없습니다: {files}. 먼저 값을 출력한 뒤, 경로를 직접 적어 다시 실행하세요."
        ),
        Row::TooMuch => say!(
            lang,
            "{command} would destroy more files under {files} than can be checked. Run it on one subfolder at a time.",
            "{command}이(가) 없앨 파일이 너무 많아 확인하지 못했습니다: {files}. 하위 폴더별로 나누어 실행하세요."
        ),
        Row::Unreadable(why) => say!(
            lang,
            "This command cannot be read, so what it would destroy is unknown: {why}. Correct it, or split it into \
             simpler commands.",
            "이 명령을 해석할 수 없어 무엇을 없앨지 알 수 없습니다: {why}. 명령을 고치거나 더 단순한 명령으로 나누세요."
        ),
        Row::Hooks => say!(
            lang,
            "{command} would remove, change or switch off smtw's hooks in {files}. They are the person's to change. \
             Keep those entries as they are; other settings may be edited.",
            "{command}은(는) smtw 훅을 없애거나 바꾸거나 끕니다: {files}. 훅은 사용자만 바꿀 수 있습니다. 해당 항목은 그대로 두세요. 다른 설정은 편집할 수 있습니다."
        ),
        Row::Config => say!(
            lang,
            "{command} would change smtw's config in {files}. The policy is the person's: tell them what you would \
             change. `smtw policy` shows it.",
            "{command}은(는) smtw 설정을 바꿉니다: {files}. 정책은 사용자의 것이므로 바꿀 내용을 사용자에게 알리세요. 현재 정책은 `smtw policy`로 볼 수 있습니다."
        ),
        Row::State => say!(
            lang,
            "{command} would change smtw's records in {files}, which only smtw writes. Leave that folder out (for git \
             clean, add `-e .smtw` and name the paths); `smtw status` and `smtw log` read it.",
            "{command}은(는) smtw만 쓸 수 있는 기록을 바꿉니다: {files}. 그 폴더는 제외하세요(git clean에는 `-e .smtw`를 붙이고 경로를 지정). 내용은 `smtw \
             status`와 `smtw log`로 볼 수 있습니다."
        ),
        Row::Repository => say!(
            lang,
            "{command} would change or destroy {files}, where git keeps the person's history. Use git's own commands, \
             or ask the person.",
            "{command}은(는) git이 사용자의 이력을 보관하는 곳을 바꾸거나 없앱니다: {files}. git 명령을 쓰거나 사용자에게 물어보세요."
        ),
        Row::Vital => say!(
            lang,
            "{command} would destroy {files}, which is or holds the project, the home folder or part of the system. \
             Name only the files that you mean.",
            "{command}은(는) 프로젝트, 홈 폴더 또는 시스템의 일부를 없앱니다: {files}. 필요한 파일만 지정하세요."
        ),
        Row::PeopleOnly => say!(
            lang,
            "`{files}` is for people only. Ask the person to run it in their own terminal.",
            "`{files}`은(는) 사람만 실행할 수 있습니다. 사용자에게 자신의 터미널에서 실행해 달라고 요청하세요."
        ),
        row => format!("{command}: {files}: {}.", row.reason(lang)),
    }
}

fn as_clause(reason: &str) -> String {
    let reason = one_line(reason.trim().trim_end_matches('.'), 300);
    if reason.is_empty() { reason } else { format!(": {reason}") }
}

fn instead(how: How, narrower: Option<String>, lang: Lang) -> String {
    match (narrower, how) {
        (Some(command), _) => say!(lang, "This is allowed: `{command}`.", "다음은 허용됩니다: `{command}`."),
        (None, How::Replaced) => say!(
            lang,
            "Change it with an edit tool, `sed -i` or `>>`, or write to another path.",
            "편집 도구, `sed -i`, `>>`로 고치거나 다른 경로에 쓰세요."
        ),
        (None, How::Discarded) => say!(
            lang,
            "To take back your own lines, edit them; `git diff` shows what is there.",
            "자신이 바꾼 줄만 되돌리려면 직접 편집하세요. 현재 변경은 `git diff`로 볼 수 있습니다."
        ),
        (None, How::Removed | How::Dropped | How::InSubmodule) => {
            say!(lang, "Leave it in place, or ask the person.", "그대로 두거나 사용자에게 물어보세요.")
        }
    }
}

impl Row {
    /// Why a target with this row is allowed or not, in a few words.
    pub fn reason(&self, lang: Lang) -> String {
        let (english, korean) = match self {
            Self::Harmless => ("nothing that it is known to do destroys work", "작업을 없애는 동작이 없음"),
            Self::Absent => ("nothing is there", "아무것도 없음"),
            Self::Committed => ("git can give it back", "git으로 되살릴 수 있음"),
            Self::BuildOutput => ("build output or a cache", "빌드 산출물 또는 캐시"),
            Self::Scratch => ("scratch in a temp folder", "임시 폴더의 파일"),
            Self::StaleLock => ("a lock that no running git holds", "실행 중인 git이 없는 잠금 파일"),
            Self::GitHook => ("a git hook", "git 훅"),
            Self::UnknownFolder => ("one file, in a folder that cannot be worked out", "알 수 없는 폴더의 파일 하나"),
            Self::Edited => ("an edit; a copy is saved first", "편집이며 사본을 먼저 저장함"),
            Self::CopyKept => ("another copy stays", "다른 사본이 남음"),
            Self::SettledWork => ("settled work", "정리된 작업"),
            Self::OwnWork => ("this session's own work", "이 세션의 작업"),
            Self::Contract(_) => ("a contract covers it", "계약이 있음"),
            Self::AllowRule(_) => ("a rule allows it", "규칙이 허용함"),
            Self::Approved => ("a person has approved it once", "사람이 한 번 허용함"),
            Self::Outside => {
                ("outside the project, and not made by this session", "프로젝트 밖이며 이 세션이 만들지 않음")
            }
            Self::Ignored => ("ignored by git, and not made by this session", "git이 무시하며 이 세션이 만들지 않음"),
            Self::Person => ("the person's uncommitted work", "커밋되지 않은 사용자의 작업"),
            Self::Wipe => ("a wipe, which is put to the person", "전체 삭제이므로 사용자에게 물음"),
            Self::AskRule(_) => ("a rule puts it to the person", "규칙에 따라 사용자에게 물음"),
            Self::NoContract(_) => ("it needs a contract", "계약이 필요함"),
            Self::Unlisted => ("a folder that cannot be listed", "내용을 볼 수 없는 폴더"),
            Self::QueryFailed(_) => ("git could not say what it holds", "git이 답하지 못함"),
            Self::UnknownTarget => ("a target that cannot be worked out", "알 수 없는 대상"),
            Self::TooMuch => ("more files than can be checked", "확인할 파일이 너무 많음"),
            Self::Unreadable(_) => ("the line cannot be read", "명령을 해석할 수 없음"),
            Self::Secret => ("an ignored file of secrets", "비밀 값이 든 무시된 파일"),
            Self::DenyRule(_) => ("a rule denies it", "규칙이 거부함"),
            Self::Peer(_) => ("another agent's unsettled work", "다른 에이전트의 정리되지 않은 작업"),
            Self::OpenCall(_) => ("another agent is writing it", "다른 에이전트가 쓰는 중"),
            Self::Hooks => ("smtw's hooks", "smtw 훅"),
            Self::Config => ("smtw's config", "smtw 설정"),
            Self::State => ("smtw's records", "smtw 기록"),
            Self::Repository => ("a repository's history", "저장소의 이력"),
            Self::Vital => ("the project, home or a system folder", "프로젝트, 홈 또는 시스템 폴더"),
            Self::PeopleOnly => ("for people only", "사람만 실행할 수 있음"),
        };
        let detail = match self {
            Self::Contract(detail) | Self::NoContract(detail) => detail,
            Self::AllowRule(detail) | Self::AskRule(detail) | Self::DenyRule(detail) => &detail[..],
            Self::QueryFailed(detail) | Self::Unreadable(detail) | Self::Peer(detail) | Self::OpenCall(detail) => {
                detail
            }
            _ => "",
        };
        let reason = say!(lang, "{english}", "{korean}");
        if detail.is_empty() { reason } else { format!("{reason} ({})", one_line(detail, 200)) }
    }
}
