//! An audit's result as text, as GitHub annotations and as SARIF.

use serde_json::{Value, json};
use smtw_base::lang::Lang;
use smtw_base::text::{one_line, printable};
use smtw_gates::weakened::audit::Audit;
use smtw_gates::weakened::{Certainty, Finding, Kind};
use smtw_settle::Unproven;
use std::collections::BTreeMap;

#[derive(serde::Serialize)]
pub struct Report {
    pub schema_version: u32,
    pub ok: bool,
    pub fail_on: FailOn,
    #[serde(flatten)]
    pub audit: Audit,
    /// Criteria of settled phases whose proof did not hold when it was run again.
    pub unproven: Vec<Unproven>,
    /// Phases that the branch worked on and left open.
    pub unsettled: Vec<Unproven>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailOn {
    /// Every finding
    Any,
    /// Only a check that was switched off, or lost while its code did not change
    Sure,
}

impl FailOn {
    fn takes(self, finding: &Finding) -> bool {
        self == Self::Any || finding.certainty == Certainty::Sure
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Error,
    Warning,
    Note,
}

/// One thing to show, in any format.
struct Entry<'a> {
    level: Level,
    rule: String,
    title: String,
    file: &'a str,
    line: usize,
    headline: String,
    detail: Vec<String>,
    allowed: Option<&'a str>,
    certainty: Option<Certainty>,
}

impl<'a> Entry<'a> {
    fn of(finding: &'a Finding, level: Level, allowed: Option<&'a str>, lang: Lang) -> Self {
        let sides = ["-", "+"].into_iter().zip(finding.sides(200)).filter(|(_, text)| !text.is_empty());
        let mut detail: Vec<String> = sides.map(|(sign, text)| format!("{sign} {text}")).collect();
        detail.extend(
            allowed
                .map(|reason| one_line(reason, 200))
                .map(|reason| say!(lang, "allowed: {reason}", "허용됨: {reason}")),
        );
        let (rule, title) = (rule(finding.kind), finding.kind.describe(lang));
        let certainty = (level != Level::Note).then_some(finding.certainty);
        let grade = match certainty {
            Some(Certainty::Sure) => say!(lang, " (sure)", " (확실)"),
            Some(Certainty::Likely) => say!(lang, " (likely)", " (추정)"),
            None => String::new(),
        };
        Self {
            level,
            certainty,
            rule,
            title,
            file: &finding.file,
            line: finding.line,
            headline: finding.headline(lang) + &grade,
            detail,
            allowed,
        }
    }

    fn message(&self) -> String {
        std::iter::once(&self.headline).chain(&self.detail).cloned().collect::<Vec<_>>().join("\n")
    }
}

fn advice(lang: Lang) -> String {
    say!(
        lang,
        "Restore each check, or say why with `smtw: allow <reason>` in a comment on it or a trailer of its commit.",
        "각 검사를 되돌리거나, 주석 또는 커밋 트레일러에 `smtw: allow <이유>`로 이유를 밝히세요."
    )
}

fn rule(kind: Kind) -> String {
    json!(kind).as_str().unwrap_or_default().to_owned()
}

impl Report {
    pub fn new(audit: Audit, unproven: Vec<Unproven>, fail_on: FailOn) -> Self {
        let ok = !audit.findings.iter().any(|finding| fail_on.takes(finding)) && unproven.is_empty();
        Self { schema_version: 1, ok, fail_on, audit, unproven, unsettled: Vec::new() }
    }

    fn entries(&self, lang: Lang) -> Vec<Entry<'_>> {
        let audit = &self.audit;
        let plain = |level, rule: &str, title: String, file, headline| Entry {
            level,
            rule: rule.to_owned(),
            title,
            file,
            line: 1,
            headline,
            detail: Vec::new(),
            allowed: None,
            certainty: None,
        };
        let level = |finding| if self.fail_on.takes(finding) { Level::Error } else { Level::Warning };
        let mut entries: Vec<Entry> =
            audit.findings.iter().map(|finding| Entry::of(finding, level(finding), None, lang)).collect();
        for Unproven { file, criterion, why } in &self.unproven {
            let title = say!(lang, "settled criterion is not proven", "완료 처리된 기준이 증명되지 않음");
            let headline = format!("{}: {title}", one_line(criterion, 100));
            entries.push(Entry {
                detail: vec![one_line(why, 600)],
                ..plain(Level::Error, "unproven", title, file.as_str(), headline)
            });
        }
        for Unproven { file, criterion: phase, why } in &self.unsettled {
            let title = say!(lang, "phase is not settled", "확정되지 않은 단계");
            let headline = format!("{}: {title}", one_line(phase, 100));
            entries.push(Entry {
                detail: vec![one_line(why, 600)],
                ..plain(Level::Warning, "unsettled", title, file.as_str(), headline)
            });
        }
        entries.extend(
            audit.allowed.iter().map(|allowed| Entry::of(&allowed.finding, Level::Note, Some(&allowed.reason), lang)),
        );
        entries.extend(
            audit
                .changed_expectations
                .iter()
                .chain(&audit.doubts)
                .map(|finding| Entry::of(finding, Level::Note, None, lang)),
        );
        let unread = say!(
            lang,
            "unknown: another language, or the file does not parse",
            "알 수 없음: 지원하지 않는 언어이거나 구문 분석에 실패함"
        );
        entries.extend(
            audit
                .unknown
                .iter()
                .map(|file| plain(Level::Warning, "unknown", unread.clone(), file.as_str(), unread.clone())),
        );
        entries
    }

    fn verdict(&self, lang: Lang) -> String {
        let audit = &self.audit;
        let base = audit.merge_base.get(..12).unwrap_or(&audit.merge_base);
        let (found, unproven, allowed) = (audit.findings.len(), self.unproven.len(), audit.allowed.len());
        let (changed, unknown) = (audit.changed_expectations.len(), audit.unknown.len());
        let sure = audit.findings.iter().filter(|finding| finding.certainty == Certainty::Sure).count();
        let counts = say!(
            lang,
            "Since {base}: {found} weakened ({sure} sure), {unproven} unproven, {allowed} allowed, \
             {changed} changed expectations, {unknown} unknown.",
            "{base} 이후: 약화 {found}(확실 {sure}), 미증명 {unproven}, 허용 {allowed}, \
             기대값 변경 {changed}, 알 수 없음 {unknown}."
        );
        if found > 0 { format!("{counts}\n{}", advice(lang)) } else { counts }
    }

    pub fn text(&self, lang: Lang) -> String {
        let mut text = String::new();
        for entry in self.entries(lang) {
            let level = entry.level.name();
            text += &format!("{level}: {}:{}: {}\n", one_line(entry.file, 300), entry.line, entry.headline);
            text.extend(entry.detail.iter().map(|line| format!("    {line}\n")));
        }
        text + &self.verdict(lang)
    }

    /// Workflow commands. `prefix` leads from the top of the repository to the project.
    pub fn github(&self, lang: Lang, prefix: &str) -> String {
        let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let command = |entry: &Entry| {
            let level = if entry.level == Level::Note { "notice" } else { entry.level.name() };
            let (file, title) = (property(&format!("{prefix}{}", entry.file)), property(&entry.title));
            format!("::{level} file={file},line={},title={title}::{}\n", entry.line, data(&entry.message()))
        };
        self.entries(lang).iter().map(command).collect::<String>() + &self.verdict(lang)
    }

    pub fn sarif(&self, lang: Lang, prefix: &str) -> Value {
        // Code scanning ignores SARIF's suppressions, and would open an alert for what was allowed.
        let (allowed, entries): (Vec<_>, Vec<_>) =
            self.entries(lang).into_iter().partition(|entry| entry.allowed.is_some());
        let rules: BTreeMap<&str, &str> =
            entries.iter().map(|entry| (entry.rule.as_str(), entry.title.as_str())).collect();
        let describe = |(id, title): (&&str, &&str)| {
            let help = match *id {
                "unsettled" => {
                    say!(lang, "Finish the phase and run `smtw settle`.", "단계를 마치고 `smtw settle`을 실행하세요.")
                }
                "unproven" => say!(
                    lang,
                    "Repair the code or its test, and settle the phase again.",
                    "코드나 테스트를 고친 뒤 다시 완료 처리하세요."
                ),
                "unknown" => {
                    say!(lang, "Review this file's tests by reading them.", "이 파일의 테스트를 직접 검토하세요.")
                }
                _ => advice(lang),
            };
            let full = say!(lang, "Compared with the merge base: {title}.", "병합 기준과 비교한 결과: {title}.");
            json!({
                "id": id,
                "shortDescription": { "text": title },
                "fullDescription": { "text": full },
                "help": { "text": help },
            })
        };
        let rules: Vec<Value> = rules.iter().map(describe).collect();
        let result = |entry: &Entry| {
            let uri =
                percent_encoding::utf8_percent_encode(&format!("{prefix}{}", entry.file), NOT_IN_A_PATH).to_string();
            json!({
                "ruleId": entry.rule,
                "level": entry.level.name(),
                "message": { "text": entry.message() },
                "locations": [{
                    "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": entry.line } },
                }],
                "properties": entry.certainty.map_or(json!({}), |certainty| json!({ "certainty": certainty })),
            })
        };
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "smtw", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "results": entries.iter().map(result).collect::<Vec<_>>(),
                "properties": { "allowed": allowed.iter().map(result).collect::<Vec<_>>() },
            }],
        })
    }
}

const NOT_IN_A_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

impl Level {
    fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}
