//! Cargo, nextest, Maven and Gradle.

use super::{Change, Effect, Finding, Kind, Limit, Pattern, Section, file_name};
use smtw_syntax::testmodel::Language;
use toml::Value;

pub fn cargo(_: &str, text: &str) -> Option<Vec<Section>> {
    let manifest = Value::Table(text.parse().ok()?);
    let is_off = |table: Option<&Value>, key: &str| table.and_then(|table| table.get(key)?.as_bool()) == Some(false);
    let name = |table: &Value| table.get("name").and_then(Value::as_str).unwrap_or("").to_owned();
    let targets = |kind: &str| manifest.get(kind).and_then(Value::as_array).into_iter().flatten();
    let path = |target: &Value| {
        target.get("path").and_then(Value::as_str).map_or(format!("tests/{}{{.rs,}}", name(target)), str::to_owned)
    };

    let mut limits = Vec::new();
    let package = manifest.get("package");
    let main = targets("bin").find(|target| package.is_some_and(|package| name(package) == name(target)));
    for (label, target) in [("[lib]", manifest.get("lib")), ("[[bin]]", main)] {
        let off = ["test", "harness"].into_iter().filter(|key| is_off(target, key));
        limits.extend(off.map(|key| Limit::always(format!("{label} {key} = false"))));
    }
    limits.extend(is_off(manifest.get("lib"), "doctest").then(|| Limit::always("[lib] doctest = false")));
    for target in targets("test") {
        let why = if is_off(Some(target), "test") {
            Some("test = false")
        } else {
            target.get("required-features").map(|_| "required-features")
        };
        let effect = Effect::Excludes(Language::Rust, Pattern::Glob(path(target)));
        limits.extend(why.map(|why| Limit { text: format!("[[test]] {}: {why}", name(target)), effect }));
    }
    if is_off(package, "autotests") {
        // Files in folders may be modules of a listed target.
        let kept = targets("test").map(path).map(Pattern::Glob).chain([Pattern::Regex("^/(tests/.*/|[^t])".into())]);
        limits.push(Limit { text: "autotests = false".into(), effect: Effect::Only(Language::Rust, kept.collect()) });
    }
    Some(if text.is_empty() { Vec::new() } else { Section::settings(limits) })
}

/// Files in which one line switches tests off.
pub fn switches(_: &str, text: &str) -> Option<Vec<Section>> {
    let signs = [
        "default-filter=",
        "<skipTests>true",
        "<maven.test.skip>true",
        "<testFailureIgnore>true",
        "<maven.test.failure.ignore>true",
        "<excludedGroups>",
        "ignoreFailures=true",
        "test.enabled=false",
        "excludeTestsMatching",
        "excludeTags",
        "includeTestsMatching",
        "includeTags",
        "ignoreFailures.set(true",
    ];
    let narrows = |line: &&str| {
        let line = line.replace(' ', "");
        let excludes_tests =
            (line.starts_with("<exclude>") || line.starts_with("exclude'") || line.starts_with("exclude(\""))
                && line.contains("Test");
        excludes_tests || signs.iter().any(|sign| line.starts_with(sign))
    };
    Some(Section::settings(text.lines().map(str::trim).filter(narrows).map(Limit::always).collect()))
}

/// Without its engine, Gradle finds no test and succeeds.
pub fn lost_engines(changes: &[Change]) -> Vec<Finding> {
    let builds = || changes.iter().filter(|change| file_name(&change.path).contains(".gradle"));
    let engine = |text: &Option<String>| {
        let mut lines = text.as_deref().unwrap_or("").lines().map(str::trim).enumerate();
        let chooses =
            |line: &str| ["useJUnit", "useTestNG", "useKotlinTest", "useSpock"].iter().any(|call| line.contains(call));
        lines.find(|(_, line)| !line.starts_with("//") && chooses(line)).map(|(at, line)| (at + 1, line.to_owned()))
    };
    // It may have moved to a parent build or a plugin.
    let plugins = |text: &Option<String>| {
        text.as_deref()
            .unwrap_or("")
            .lines()
            .filter(|line| line.trim().starts_with("id") || line.contains("apply"))
            .count()
    };
    if builds().any(|change| engine(&change.old).is_none() && engine(&change.new).is_some()) {
        return Vec::new();
    }
    let lost = builds().filter(|change| {
        change.new.is_some() && engine(&change.new).is_none() && plugins(&change.new) <= plugins(&change.old)
    });
    lost.filter_map(|change| {
        engine(&change.old).map(|(line, text)| Finding::new(Kind::RunnerNarrowed, &change.path, line, &text, ""))
    })
    .collect()
}
