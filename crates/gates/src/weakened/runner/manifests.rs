//! Cargo, nextest, Maven and Gradle.

use super::{Effect, Limit, Pattern, Section};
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
