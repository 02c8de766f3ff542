use super::*;
use crate::shell::{Dialect, read};
use std::fs;
use std::path::Path;

pub fn last_step(line: &str, cwd: &Path) -> Step {
    read(line, Dialect::Posix, cwd).unwrap().pop().unwrap()
}

pub fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let scripts = r#"{"scripts": {"fmt": "prettier --write .", "dev": "vite", "lint": "tsc && eslint .",
        "loop": "npm run loop",
        "gen": "node gen.js", "db": "prisma migrate deploy"}}"#;
    let files = [
        ("src/a.py", ""),
        ("src/b.py", ""),
        ("package.json", scripts),
        ("drop.sql", "-- tidy\ndrop table users;"),
        ("count.sql", "select count(*) from users;"),
        (".git/HEAD", "ref: refs/heads/develop\n"),
        (".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/develop\n"),
    ];
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn programs_reach_as_far_as_the_table_says() {
    let folder = project();
    let rows = [
        (
            Reach::Nothing,
            "ls -la; grep -r x .; sed -n 1p a; awk '$1 > 2 {print $1}' a; find . -name x; curl -s x; mkdir -p src",
        ),
        (
            Reach::Nothing,
            "git status; git add -A; git push; git checkout -b x; git reset HEAD a; git stash list; git clean -n",
        ),
        (
            Reach::Nothing,
            "smtw verify; black --check .; cargo fmt --check; prettier --check .; node --version; chmod +x a",
        ),
        (Reach::Nothing, "source .venv/bin/activate; git restore --staged a; tar tf a.tar; gh pr view; ssh box rm a"),
        (
            Reach::Formats,
            "black .; python3 -m black .; uv run ruff format; cargo +nightly fmt; npx prettier -w .; npm run fmt",
        ),
        (Reach::Commits, "git commit -am x; pre-commit run -a"),
        (
            Reach::GitMoves,
            "git checkout main; git pull; git stash; git stash pop; git -C src rebase main; git switch x; jj new x",
        ),
        (Reach::Creates, "ruff check .; mypy .; cargo build; python -m http.server; npm run dev; pnpm lint; tsc"),
        (
            Reach::Anything,
            "pytest; python x.py; ruff check --fix; git reset --hard; git clean -f; git apply x; smtw undo",
        ),
        (
            Reach::Anything,
            "npm run gen; npm run loop; npm run lint -- --fix; rm $X; echo > $X; $X; find . -delete; tar xf a",
        ),
        (Reach::Anything, "git restore '*.py'; docker run img rm a; awk '{print > \"f\"}' a; wget x"),
    ];
    for (reach, lines) in rows {
        for line in lines.split("; ") {
            let effect = effect(&last_step(line, folder.path()));
            assert_eq!((effect.reach, effect.named), (reach, vec![]), "{line}");
        }
    }
}

#[test]
fn writers_name_their_files() {
    let folder = project();
    let rows = [
        ("sed -i 's/a/b/' src/*.py", "src/a.py src/b.py"),
        ("sed -i '' -e s/a/b/ x", "x"),
        ("sed -Ei.bak s/a/b/ x", "x x.bak"),
        ("sed -i .orig s/a/b/ x", "x x.orig"),
        ("sed --in-place=~ s/a/b/ x", "x x~"),
        ("perl -pi.old -e 's/a/b/' x", "x x.old"),
        ("perl -pi -e 's/a/b/' x y", "x y"),
        ("cd src && echo 1 >> a.py 2>/dev/null", "src/a.py"),
        ("{ echo 1; } > x", "x"),
        ("cp x src", "src/x"),
        ("mv x y", "y x"),
        ("rm -rf -- x src/../y", "x y"),
        ("echo | tee -a x", "x"),
        ("dd if=x of=y", "y"),
        ("git checkout HEAD -- x", "x"),
        ("git checkout src/a.py", "src/a.py"),
        ("git -C src restore a.py", "src/a.py"),
        ("git mv x src", "src/x x"),
        ("git rm x", "x"),
        ("rsync -a box:dir/ src/", "src"),
    ];
    for (line, names) in rows {
        let named = names.split(' ').map(|name| folder.path().join(name)).collect();
        assert_eq!(effect(&last_step(line, folder.path())), Effect { named, ..Effect::default() }, "{line}");
    }
}

#[test]
fn only_a_write_changes_another_host() {
    let changed = |line| effect(&last_step(line, Path::new("/p"))).changes_remote;
    for line in [
        "ssh me@box 'sed -i s/a/b/ x'",
        "scp x box:y",
        "rsync -a . me@box:y",
        "ssh box 'echo 1 > x'",
        "ssh box ./deploy",
    ] {
        assert_eq!(changed(line).as_deref(), Some("box"), "{line}");
    }
    for line in [
        "ssh box cat x > y",
        "ssh box 'cd app && pytest'",
        "scp box:x y",
        "rsync -an . box:y",
        "ssh box systemctl status x",
    ] {
        assert_eq!(changed(line), None, "{line}");
    }
}
