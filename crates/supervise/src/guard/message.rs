//! The words of a denial.

use super::Denial;
use super::fault::{Fault, How, Kind};
use smtw_base::lang::Lang;
use smtw_base::text::{clip, few, one_line};
use std::path::PathBuf;

/// How the denied command destroys, and a command that does the part of it which is allowed.
pub struct Alternative {
    pub how: How,
    pub narrower: Option<String>,
}

/// `faults` must not be empty, and the first is the one to report.
pub fn denial(faults: &[Fault], alternative: Option<Alternative>, save: Vec<PathBuf>, lang: Lang) -> Denial {
    let Fault { kind, target, command } = &faults[0];
    let mut targets: Vec<&str> =
        faults.iter().filter(|fault| fault.kind == *kind).map(|fault| &fault.target[..]).collect();
    targets.sort_unstable();
    targets.dedup();
    let files = few(targets, 4);
    let command = match command.is_empty() {
        true => say!(lang, "This edit", "이 편집"),
        false => format!("`{}`", one_line(command, 120)),
    };
    let mut reason = what_and_why(kind, &command, &clip(&files, 240), lang);
    if let Some(Alternative { how, narrower }) = alternative {
        reason = format!("{reason} {}", instead(how, narrower, lang));
    }
    Denial {
        code: kind.code(),
        target: target.clone(),
        peer: if let Kind::Peer(peer) | Kind::OpenCall(peer) = kind { Some(peer.clone()) } else { None },
        reason,
        askable: kind.is_the_persons_to_give(),
        save,
    }
}

fn what_and_why(kind: &Kind, command: &str, files: &str, lang: Lang) -> String {
    match kind {
        Kind::Person => say!(
            lang,
            "{command} would destroy the person's work in {files}, which git cannot give back.",
            "{command}은(는) 사용자의 작업을 없애며 git으로 되살릴 수 없습니다: {files}."
        ),
        Kind::Ignored => say!(
            lang,
            "{command} would destroy the person's {files}: git has no copy, it is not build output, and this session did not make it.",
            "{command}은(는) 사용자의 파일을 없앱니다: {files}. git에 사본이 없고, 빌드 산출물도 이 세션이 만든 것도 아닙니다."
        ),
        Kind::Outside => say!(
            lang,
            "{command} would destroy the person's {files}: it is outside the project, and this session did not make it.",
            "{command}은(는) 프로젝트 밖에 있는 사용자의 파일을 없앱니다: {files}. 이 세션이 만든 것이 아닙니다."
        ),
        Kind::Peer(peer) => {
            let peer = one_line(peer, 120);
            say!(
                lang,
                "{command} would destroy unsettled work of another agent ({peer}) in {files}. `smtw owners` shows who holds what.",
                "{command}은(는) 다른 에이전트({peer})의 정리되지 않은 작업을 없앱니다: {files}. 소유 현황은 `smtw owners`로 확인하세요."
            )
        }
        Kind::OpenCall(peer) => {
            let peer = one_line(peer, 120);
            say!(
                lang,
                "{command} would destroy {files}, which another agent ({peer}) is writing right now. `smtw owners` shows when it has finished.",
                "{command}은(는) 다른 에이전트({peer})가 지금 쓰고 있는 파일을 없앱니다: {files}. 끝났는지는 `smtw owners`로 확인하세요."
            )
        }
        Kind::UnknownTarget => say!(
            lang,
            "{command} destroys a target that cannot be worked out before it runs: {files}. Print the value first, then run the command with the paths spelled out.",
            "{command}이(가) 없앨 대상을 실행 전에 알 수 없습니다: {files}. 먼저 값을 출력한 뒤, 경로를 직접 적어 다시 실행하세요."
        ),
        Kind::TooMuch => say!(
            lang,
            "{command} would destroy more files under {files} than could be checked in time. Run it on one subfolder at a time.",
            "{command}이(가) 없앨 파일이 너무 많아 제시간에 확인하지 못했습니다: {files}. 하위 폴더별로 나누어 실행하세요."
        ),
        Kind::Unreadable(why) => say!(
            lang,
            "This command cannot be read, so what it would destroy is unknown: {why}. Correct it, or split it into simpler commands.",
            "이 명령을 해석할 수 없어 무엇을 없앨지 알 수 없습니다: {why}. 명령을 고치거나 더 단순한 명령으로 나누세요."
        ),
        Kind::Hooks => say!(
            lang,
            "{command} would remove, change or switch off smtw's hooks in {files}. They are the person's to change. Keep those entries as they are; other settings may be edited.",
            "{command}은(는) smtw 훅을 없애거나 바꾸거나 끕니다: {files}. 훅은 사용자만 바꿀 수 있습니다. 해당 항목은 그대로 두세요. 다른 설정은 편집할 수 있습니다."
        ),
        Kind::Config => say!(
            lang,
            "{command} would change smtw's config in {files}. The policy is the person's: tell them what you would change. `smtw policy` shows it.",
            "{command}은(는) smtw 설정을 바꿉니다: {files}. 정책은 사용자의 것이므로 바꿀 내용을 사용자에게 알리세요. 현재 정책은 `smtw policy`로 볼 수 있습니다."
        ),
        Kind::State => say!(
            lang,
            "{command} would change smtw's records in {files}, which only smtw writes. Leave that folder out (for git clean, add `-e .smtw` and name the paths); `smtw status` and `smtw log` read it.",
            "{command}은(는) smtw만 쓸 수 있는 기록을 바꿉니다: {files}. 그 폴더는 제외하세요(git clean에는 `-e .smtw`를 붙이고 경로를 지정). 내용은 `smtw status`와 `smtw log`로 볼 수 있습니다."
        ),
        Kind::Repository => say!(
            lang,
            "{command} would change or destroy {files}, where git keeps the person's history. Use git's own commands, or ask the person.",
            "{command}은(는) git이 사용자의 이력을 보관하는 곳을 바꾸거나 없앱니다: {files}. git 명령을 쓰거나 사용자에게 물어보세요."
        ),
        Kind::Vital => say!(
            lang,
            "{command} would destroy {files}, which is or holds the project, the home folder or part of the system. Name only the files that you mean.",
            "{command}은(는) 프로젝트, 홈 폴더 또는 시스템의 일부를 없앱니다: {files}. 필요한 파일만 지정하세요."
        ),
        Kind::PeopleOnly => say!(
            lang,
            "`{files}` is for people only. Ask the person to run it in their own terminal.",
            "`{files}`은(는) 사람만 실행할 수 있습니다. 사용자에게 자신의 터미널에서 실행해 달라고 요청하세요."
        ),
    }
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
        (None, How::Removed | How::Dropped) => {
            say!(lang, "Leave it in place, or ask the person.", "그대로 두거나 사용자에게 물어보세요.")
        }
    }
}
