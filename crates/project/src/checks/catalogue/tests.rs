//! What each check can see, in scratch projects.

use super::*;
use crate::checks::Selection;

type Files<'a> = &'a [(&'a str, &'a str)];

fn in_project(sets: &[Files], ask: impl FnOnce(&Catalogue)) {
    let folder = tempfile::tempdir().unwrap();
    let files: HashMap<&str, &str> = sets.concat().into_iter().collect();
    for (name, text) in &files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let project = Project::scratch(dunce::canonicalize(folder.path()).unwrap());
    ask(&Catalogue::new(&project, &Vec::from_iter(files.into_keys())));
}

/// The line that a change to the file owes, or else its role.
fn owed(catalogue: &Catalogue, path: &str) -> String {
    let Sight { role, checks } = catalogue.sight(path);
    let line = |check: &Check| catalogue.loading(check, &[path]).command(catalogue.project, &Selection::default());
    checks.first().map_or_else(|| format!("{role:?}"), line)
}

#[track_caller]
fn expect(sets: &[Files], rows: &[(&str, &str)]) {
    in_project(sets, |catalogue| {
        let wrong =
            rows.iter().map(|&(path, wanted)| (path, owed(catalogue, path), wanted)).filter(|row| row.1 != row.2);
        assert_eq!(wrong.collect::<Vec<_>>(), []);
    });
}

const PYTEST: &str = "uv run python -m pytest -q";
const BAKERY: Files = &[
    ("pyproject.toml", "[project]\nname = 'bakery'\n"),
    ("uv.lock", ""),
    ("bakery/__init__.py", ""),
    (
        "bakery/oven.py",
        "RATES = open('conf/rates.yaml')\nPAGE = 'receipt.html'\nHELP = 'help.html'\n# see 'notes.json'\n",
    ),
    ("bakery/shift.py", "from .oven import RATES\n"),
    ("bakery/till.py", ""),
    ("tests/test_day.py", "from bakery import (\n    shift,  # mornings\n)\n\n\ndef test_day(): ...\n"),
];

#[test]
fn a_suite_sees_source_tests_their_data_and_what_code_names() {
    let more = [
        ("conf/rates.yaml", ""),
        ("other/rates.yaml", ""),
        ("notes.json", ""),
        ("tests/orders.csv", ""),
        ("bakery/templates/menu.html", "<p>Menu</p>"),
        ("bakery/receipt.html", "<p>{{ total }}</p>"),
        ("bakery/help.html", "<p>Help</p>"),
        ("deploy/templates/site.conf.j2", ""),
    ];
    let seen = "bakery/till.py conf/rates.yaml tests/orders.csv bakery/templates/menu.html bakery/receipt.html uv.lock";
    let unseen = "other/rates.yaml notes.json bakery/help.html deploy/templates/site.conf.j2 tests/Dockerfile \
                  .github/workflows/nightly.yml .agent/hook.py docs/conf.py docs/requirements.txt site.scss Makefile";
    let rows = seen.split(' ').map(|path| (path, PYTEST)).chain(unseen.split(' ').map(|path| (path, "Unseen")));
    expect(&[BAKERY, &more], &rows.collect::<Vec<_>>());
}

#[test]
fn a_script_is_a_program_that_nothing_checked_loads() {
    let more = [
        ("restock.py", "import sys\n\nfor item in sys.argv:\n    print(item)\n"),
        ("guarded.py", "def main(): ...\n\n\nif __name__ == '__main__':\n    main()\n"),
        ("spawned.py", "print(1)\n"),
        ("imported.py", "print(1)\n"),
        ("tests/test_tools.py", "import imported\n\n\ndef test_runs():\n    run('spawned.py')\n"),
        ("bakery/admin.py", "site.register(Loaf)\n"),
        ("prose.py", "'''\nprint(1)\n'''\nWORDS = 2\n"),
        ("scripts/helper.py", "def tidy(): ...\n"),
        ("tests/smoke.sh", ""),
    ];
    let scripts = ["restock.py", "guarded.py", "scripts/helper.py", "tests/smoke.sh", "plots.ipynb"];
    let modules = ["spawned.py", "imported.py", "bakery/admin.py", "prose.py"];
    expect(
        &[BAKERY, &more],
        &[&scripts.map(|path| (path, "Script"))[..], &modules.map(|path| (path, PYTEST))].concat(),
    );
}

#[test]
fn a_shell_suite_sees_the_scripts_that_it_names() {
    let files =
        [("Makefile", "test:\n\tsh run.sh\n"), ("run.sh", ". ./lib.sh\ngreet\n"), ("lib.sh", ""), ("ship.sh", "")];
    expect(
        &[&files],
        &[("lib.sh", "make test"), ("run.sh", "make test"), ("Makefile", "make test"), ("ship.sh", "Script")],
    );
}

#[test]
fn a_package_without_unit_tests_owes_its_own_build() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("pnpm-lock.yaml", ""),
        ("lib/a.test.js", ""),
        ("kiosk/package.json", r#"{"scripts": {"test": "playwright test", "build": "vite build"}}"#),
        ("kiosk/src/main.tsx", "import { App } from './App';\n\nrender(App);\n"),
        ("kiosk/scripts/seed.js", "seed();\n"),
        ("kiosk/tests/pay.spec.ts", "import { test } from '@playwright/test';\n"),
        ("bare/package.json", "{}"),
        ("bare/a.js", ""),
    ];
    expect(
        &[&files],
        &[
            ("kiosk/src/App.tsx", "cd kiosk && pnpm run build"),
            ("kiosk/src/main.tsx", "cd kiosk && pnpm run build"),
            ("kiosk/scripts/seed.js", "Script"),
            ("kiosk/tests/pay.spec.ts", "EndToEnd"),
            ("bare/a.js", "Source"),
            ("eslint.config.js", "Unseen"),
            ("jest.config.js", "pnpm test"),
        ],
    );
}

#[test]
fn the_offered_script_ends_by_itself() {
    for (scripts, wanted) in [
        (r#""test": "vitest run""#, "npm test"),
        (r#""test": "vitest --coverage""#, "npm test -- --run"),
        (r#""test": "vitest && echo fine""#, "CI=true npm test"),
        (r#""test": "npm run quick", "quick": "vitest""#, "CI=true npm test"),
        (r#""test": "react-scripts test""#, "npm test -- --watchAll=false"),
        (r#""test": "jest --watchAll", "test:once": "jest""#, "npm run test:once"),
        (r#""test": "jest --watch""#, "npx jest"),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}, "devDependencies": {{"jest": "1"}}}}"#);
        expect(&[&[("package.json", &manifest), ("a.test.js", "")]], &[("a.js", wanted)]);
    }
}

#[test]
fn a_file_behind_a_feature_or_a_tag_owes_a_run_with_it() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'a'\n[features]\ndefault = ['usual']\nusual = ['zip']\nzip = []\ntls = []\n"),
        (
            "src/lib.rs",
            "#[cfg(feature = \"zip\")]\nmod zip;\n#[cfg(feature = \"tls\")]\n/// Doc.\npub mod net;\nmod plain;\n\
             #[cfg(target_os = \"android\")]\nmod phone;\n#[test]\nfn a() {}\n",
        ),
        ("go.mod", "module shop\n"),
        ("a_test.go", "package a\nfunc TestA() {}\n"),
        ("db_test.go", "//go:build slow && !android\n\npackage a\nfunc TestB() {}\n"),
        ("web_test.go", "//go:build e2e\n\npackage a\nfunc TestC() {}\n"),
        ("gen.go", "//go:build ignore\n\npackage main\n"),
    ];
    expect(
        &[&files],
        &[
            ("src/zip.rs", "cargo test"),
            ("src/plain.rs", "cargo test"),
            ("src/net/dial.rs", "cargo test --features tls"),
            ("src/phone.rs", "Script"),
            ("db_test.go", "go test -tags slow ./..."),
            ("web_test.go", "go vet -tags e2e ./..."),
            ("gen.go", "Script"),
            ("dial_android.go", "Script"),
        ],
    );
}

#[test]
fn only_what_a_check_reads_of_a_file_is_a_change_to_it() {
    let npm = r#"{"version": "1.0.0", "scripts": {"test": "npm run unit", "unit": "jest", "docs": "typedoc"},
        "dependencies": {"a": "3"}}"#;
    let cargo = "[package]\nversion = '0.1.0'\n[dependencies]\nlog = '0.4'\n[profile.release]\nlto = false\n";
    let python = "[project]\ndependencies = ['attrs']\n[tool.ruff]\nline-length = 80\n";
    let pom = "<project>\n<version>1.0</version>\n<dependency>\n<version>2.0</version>\n</dependency>\n</project>\n";
    let cell = r##"{"cells": [{"cell_type": "markdown", "source": "# A"},
        {"cell_type": "code", "source": ["b = 2"], "outputs": [7]}]}"##;
    let rows = [
        ("package.json", npm, [("1.0.0", true), ("typedoc", true), ("jest", false), ("3", false)].to_vec()),
        ("Cargo.toml", cargo, [("0.1.0", true), ("release", true), ("0.4", false)].to_vec()),
        ("pyproject.toml", python, [("80", true), ("attrs", false)].to_vec()),
        ("pom.xml", pom, [("1.0", true), ("2.0", false)].to_vec()),
        ("plots.ipynb", cell, [("# A", true), ("7", true), ("b = 2", false)].to_vec()),
        ("about.py", "__version__ = '1.2'\nAPI_VERSION = '3.4'\n", [("1.2", true), ("3.4", false)].to_vec()),
        ("Loaf.cs", "/*\n * Fresh.\n */\nint grams = 5;\n", [("Fresh", true), ("5", false)].to_vec()),
    ];
    in_project(&[], |catalogue| {
        for (path, old, edits) in &rows {
            for (word, is_same) in edits {
                let new = old.replacen(word, &format!("{word}9"), 1);
                assert_eq!(catalogue.is_same_to_its_checks(path, old, &new), *is_same, "{word} in {path}");
            }
        }
    });
}

#[test]
fn the_short_cut_past_the_parser_never_takes_a_comment_for_code() {
    let python = "def rest(hours):\n    \"\"\"Proof\n    slowly.\"\"\"\n    # twice\n    return add(hours, 2)\n";
    let script = "/*\n * slowly\n */\nconst rest = add(hours, 2); // twice\n";
    for (path, old) in [("dough.py", python), ("dough.js", script)] {
        for (from, to, differs) in [
            ("slowly", "gently", false),
            ("twice", "once", false),
            ("hours, 2", "\n        hours,\n        2,\n    ", false),
            ("2)", "3)", true),
        ] {
            assert_eq!(relevance::plainly_differ(path, old, &old.replace(from, to)), differs, "{from} in {path}");
        }
    }
}

#[test]
fn imports_tell_own_tests_from_those_that_only_reach_a_file() {
    in_project(&[BAKERY], |catalogue| {
        assert_eq!(catalogue.own_tests("bakery/shift.py"), ["tests/test_day.py"]);
        assert!(catalogue.own_tests("bakery/oven.py").is_empty());
        assert!(catalogue.is_reached_by("bakery/oven.py", &|_| true));
        assert!(!catalogue.is_reached_by("bakery/till.py", &|_| true));
        assert!(catalogue.can_affect("bakery/oven.py", "bakery/shift.py"));
        assert!(!catalogue.can_affect("bakery/shift.py", "bakery/oven.py"));
    });
}

#[test]
fn own_tests_are_found_among_thousands() {
    let names: Vec<String> = (0..3100).map(|number| format!("tests/test_{number}.py")).collect();
    let many: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "")).collect();
    in_project(&[BAKERY, &many], |catalogue| assert_eq!(catalogue.own_tests("bakery/shift.py"), ["tests/test_day.py"]));
}

#[test]
fn a_removed_export_leads_to_the_packages_that_use_it() {
    let files = [
        ("srv/go.mod", "module example.test/srv\n"),
        ("srv/till/till.go", "package till\n\nimport (\n\t\"example.test/srv/tax\"\n)\n\nvar a = tax.Rate\n"),
        ("srv/menu/menu.go", "package menu\n\nimport \"example.test/srv/tax\"\n\nvar a = tax.Name\n"),
        ("crates/tax/Cargo.toml", "[package]\nname = 'shop-tax'\n"),
        ("crates/till/Cargo.toml", "[package]\nname = 'till'\n"),
        ("crates/till/src/lib.rs", "fn due() { shop_tax::rate() }\n"),
        ("py/tax/pyproject.toml", ""),
        ("py/till/pyproject.toml", ""),
        ("py/till/due.py", "from levy import rate\n"),
    ];
    let go = "package tax\n\nconst (\n\tRate = 1\n\tName = 2\n)\n";
    in_project(&[&files], |catalogue| {
        assert_eq!(
            catalogue.users_of_removed("srv/tax/tax.go", go, &go.replace("Rate", "Share")),
            ["srv/till/till.go"]
        );
        assert!(catalogue.users_of_removed("srv/tax/tax.go", go, &go.replace('1', "3")).is_empty());
        let users = catalogue.users_of_removed("crates/tax/src/lib.rs", "pub fn rate() {}\n", "fn rate() {}\n");
        assert_eq!(users, ["crates/till/src/lib.rs"]);
        assert_eq!(catalogue.users_of_removed("py/tax/levy/__init__.py", "def rate(): ...", ""), ["py/till/due.py"]);
    });
}
