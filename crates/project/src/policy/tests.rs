use super::*;
use crate::config::{Config, Source};

fn parse(extra: &str) -> anyhow::Result<Config> {
    Ok(Source::Dedicated.parse(&format!("schema_version = 1\nsupervision = true\n{extra}"))?.unwrap().config)
}

fn tier_of(config: &Config, change: &[(&str, usize)]) -> Tier {
    tier(config, &change.iter().map(|&(path, lines)| Touched { path: path.into(), lines }).collect::<Vec<_>>()).0
}

#[track_caller]
fn splits(question: impl Fn(&str) -> bool, yes: &str, no: &str) {
    let wrong_no = yes.split_whitespace().filter(|path| !question(path));
    let wrong: Vec<_> = wrong_no.chain(no.split_whitespace().filter(|path| question(path))).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn prose_images_and_ignore_files_are_never_owed() {
    splits(
        is_never_owed,
        "README.md docs/a.RST notes.txt LICENSE LICENSE-MIT logo.svg a/.gitignore .dockerignore
         .phases/01-x/PROGRESS.json tmp/.done_1 task.done tests/README.md tests/fixtures/README.md",
        "requirements.txt requirements-dev.txt requirements/base.txt CMakeLists.txt src/ignore src/license.py Makefile
         tests/golden/out.txt testdata/page.md a.css Cargo.lock docs/conf.py",
    );
}

#[test]
fn risk_paths_go_by_whole_words() {
    let config = Config::default();
    splits(
        |path| is_risk_path(&config, path),
        "migrations/0002.sql db/migrate/1_x.rb src/auth/login.ts src/AuthService.java payment_gateway.py
         prisma/schema.prisma app/OAuth2Client.kt Billing/Invoice.cs api/permissions.py src/auth/account-lock.ts",
        "src/author.py src/authors/list.ts tests/auth/test_login.py src/auth/login.test.ts docs/auth.md
         src/auth/form.css src/auth/package-lock.json src/auth/api_pb2.py src/schema.ts
         src/state/migrate.rs ../auth/a.py examples/auth.py",
    );
}

#[test]
fn the_config_adds_and_exempts_risk_paths() {
    let config = parse("[policy]\nrisk_paths = ['infra/', '*.{tf,hcl}']\nsafe_paths = ['web/**']").unwrap();
    splits(
        |path| is_risk_path(&config, path),
        "infra/dns.py a/b/main.tf web/main.tf api/auth.py",
        "infrared.py infra/README.md web/auth.ts",
    );
}

#[test]
fn size_and_risk_set_the_tier() {
    let config = Config::default();
    assert_eq!(tier_of(&config, &[]), Tier::QuickFix);
    assert_eq!(tier_of(&config, &[("a.py", 10), ("b.py", 10)]), Tier::QuickFix);
    assert_eq!(tier_of(&config, &[("a.py", 2), ("uv.lock", 900), ("test_a.py", 90), ("a.css", 99)]), Tier::QuickFix);
    assert_eq!(tier_of(&config, &[("a.py", 21)]), Tier::Standard);
    assert_eq!(tier_of(&config, &[("a.py", 1); 3]), Tier::Standard);
    assert_eq!(tier_of(&config, &[("a.py", 401)]), Tier::Complex);
    assert_eq!(tier_of(&config, &[("a.py", 1); 11]), Tier::Complex);
    assert_eq!(tier_of(&config, &[("auth/a.py", 1)]), Tier::Complex);
}

#[test]
fn the_config_maps_paths_to_tiers() {
    let config =
        parse("[policy.tiers]\nquick-fix = ['lab']\nstandard = ['api/**']\ncomplex = ['lab/core.py']").unwrap();
    assert_eq!(tier_of(&config, &[("lab/big.py", 900)]), Tier::QuickFix);
    assert_eq!(tier_of(&config, &[("api/a.py", 1)]), Tier::Standard);
    assert_eq!(tier_of(&config, &[("api/a.py", 900)]), Tier::Complex);
    assert_eq!(tier_of(&config, &[("lab/core.py", 1)]), Tier::Complex);
}

#[test]
fn an_override_changes_only_its_cells() {
    let config = parse("[policy.gates]\npromise = 'off'\nmutation = { standard = 'block' }").unwrap();
    let row = |gate| Tier::ALL.map(|tier| level(&config, gate, tier));
    assert_eq!(row(Gate::Promise), [Level::Off; 3]);
    assert_eq!(row(Gate::Mutation), [Level::Off, Level::Block, Level::Block]);
    assert_eq!(row(Gate::Investigation), [Level::Advice; 3]);
}

#[test]
fn stories_follow_the_goals_unless_they_have_a_line_of_their_own() {
    for (text, expected) in [
        ("", Level::Block),
        ("profile = 'light'", Level::Off),
        ("[policy.gates]\ngoals = 'off'", Level::Off),
        ("profile = 'light'\n[policy.gates]\ngoals = 'advice'", Level::Block),
        ("[policy.gates]\ngoals = 'off'\nstories = 'notice'", Level::Notice),
    ] {
        assert_eq!(level(&parse(text).unwrap(), Gate::Stories, Tier::Standard), expected, "{text}");
    }
}

#[test]
fn a_stricter_profile_or_higher_tier_never_asks_less() {
    for gate in Gate::ALL {
        let rows = [Profile::Light, Profile::Standard, Profile::Strict]
            .map(|profile| Tier::ALL.map(|tier| level(&Config { profile, ..Config::default() }, gate, tier)));
        assert!(rows.iter().all(|row| row.is_sorted() && row.iter().all(|level| gate.levels().contains(level))));
        assert!((0..3).all(|tier| rows.map(|row| row[tier]).is_sorted()), "{gate:?}");
    }
}

#[test]
fn settings_survive_being_stored() {
    let config = parse("[policy]\nrisk_paths = ['/*.sql', '*.tf', 'db']\n[policy.gates]\ngoals = 'block'").unwrap();
    assert_eq!(serde_json::from_value::<Config>(serde_json::to_value(&config).unwrap()).unwrap(), config);
}

#[test]
fn a_slip_is_an_error_that_names_it() {
    for (table, named) in [
        ("[policy]\nrisk_path = []", "risk_path"),
        ("[policy]\nrisk_paths = ['src/[a']", "src/[a"),
        ("[policy]\nrisk_paths = ['../x']", "../x"),
        ("[policy]\nsafe_paths = ['']", "not a path"),
        ("[policy.tiers]\nhuge = ['a']", "huge"),
        ("[policy.gates]\npromises = 'off'", "promises"),
        ("[policy.gates]\npromise = 'blok'", "blok"),
        ("[policy.gates]\npromise = false", "a level such as"),
        ("[policy.gates]\npromise = { quick = 'off' }", "quick"),
        ("[policy.gates]\nscope_drift = 'block'", "off, advice"),
    ] {
        let error = parse(table).unwrap_err().to_string();
        assert!(error.contains(named) && error.starts_with(".smtw.toml:"), "{table}: {error}");
    }
}
