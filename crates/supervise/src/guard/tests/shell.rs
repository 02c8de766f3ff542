use super::*;

#[test]
fn files_that_are_moved_to_one_name_may_arrive_in_any_order() {
    for (mine, theirs) in [("a", "b"), ("b", "a")] {
        Bench::new(&format!("mkdir old && echo mine > old/{mine} && echo draft > old/{theirs}")).check(
            r"person find old -type f -exec mv {} missing \;
              person find old -type f | xargs -I{} mv {} missing
              allow  find old -type f -exec mv {} src \;
              allow  mkdir new && find old -type f -exec mv {} new \;",
        );
    }
}

#[test]
fn removals_are_judged_by_what_they_reach() {
    Bench::new(AT_WORK).check(
        r#"
        person  rm src/app.py
        person  rm -rf .//notes/
        person  rm src/[a-c]*.p?
        person  rm -rf **/draft.md
        person  shred -u notes/draft.md
        person  npx rimraf notes
        person  for f in notes/*; do rm "$f"; done
        person  f=src/app.pyc; rm "${f%c}"
        person  clean() { rm -rf "$1"; }; clean notes
        person  trap 'rm -rf notes' EXIT; true
        person  cd nowhere; rm -rf notes
        person  cd build; cd -; rm -rf notes
        person  make; cd out; rm -rf notes
        person  d=build; make && d=notes; rm -rf $d
        person  rm -rf notes &
        person  bash <(echo rm -rf notes)
        person  docker run -v "$PWD":/app img rm -rf /app/notes
        person  docker run -v ./notes:/n -w /n img sh -c 'rm draft.md'
        ignored rm .env
        outside rm -rf ~/.ssh
        outside find ~/.ssh -type f -delete
        vital   rm -rf .
        vital   rm -rf ..
        vital   rm -rf "$HOME"
        vital   rm -rf /usr
        vital   rm -rf ~/*
        person  $(which rm) -rf notes
        vital   dd if=/dev/zero of=/dev/sda
        parse   rm -rf "$OUT"/*
        parse   rm -rf build/$NAME
        parse   cd "$WORK" && rm x
        parse   rm -rf $(cat missing.txt)
        parse   make list | xargs rm
        parse   rm -rf 'notes
        person  rm --rec notes
        person  yarn rimraf notes
        person  rtk proxy sh -c 'rm -r notes'
        person  rm -rf "${UNSET_FOLDER:-notes}"
        parse   . ./settings; rm -rf "${UNSET_FOLDER:-build}"
        allow   rm -rf "${UNSET_FOLDER:-build}"; pnpm rm notes
        allow   make && box=$(mktemp -d); rm -rf "$box"
        vital   make && box=$(mktemp -d); rm -rf "$box"/*
        parse   make && box=build; rm -rf "$box"
        allow   rm notes
        allow   rmdir notes
        allow   rm -rf build node_modules dist src/util.py src/mine.py ""
        allow   rm --help notes
        allow   rm 'src/*.py' "~"
        allow   rm -rf ~/.cache "$TMPDIR"/* /tmp/smtw-absent-$$
        allow   cd nowhere && rm -rf notes
        allow   mkdir -p out/x; cd out/x; rm -rf *
        allow   d=$(mktemp -d); cd "$d"; echo 1 > a; rm -rf * "$d"
        allow   d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && cp -r src "$d" && cd "$d" && rm -rf src
        allow   cd "$WORK" && rm -rf "$TMPDIR/x"
        allow   rm -rf "$(pwd)/build" "$(git rev-parse --show-toplevel)/node_modules"
        allow   ssh box 'rm -rf notes'
        allow   docker run img rm -rf /app notes
        allow   docker run -v "$PWD":/app:ro img rm -rf /app/notes
        "#,
    );
}

#[test]
fn lists_of_names_are_worked_out() {
    Bench::new(AT_WORK).check(
        r#"
        person find . -name '*.md' -not -name README.md -delete
        person find notes -mtime -7 -size -2k -delete
        person find notes -user me -delete
        person find . -regex '.*/\(app\|x\)\.py' -delete
        allow  find . -regex '.*\.pyc' -delete
        allow  find notes src -mtime +7 -delete -o -size 0 -delete
        person find . \( -name '*.o' -o -iname 'APP.*' \) -exec rm {} \;
        person find notes -type f -exec sh -c 'rm "$1"' _ {} \;
        person find notes -type f -execdir rm {} +
        person find src -type f | while read -r f; do rm "$f"; done
        person while read f; do rm "$f"; done < <(find notes -type f)
        person ls notes/* | xargs rm
        person rm $(ls src/*.py | grep -v util)
        person git ls-files -m | xargs rm
        person grep -rl draft notes | xargs rm
        person find src -name 'a*' -exec truncate -s 0 {} +
        parse  rm "$(ls -t src/* | head -1)"
        allow  find . -name '*.pyc' -delete
        allow  find . -name '*.o' -print0 | xargs -0 rm -f
        allow  find . -type d -empty -delete
        allow  find . -name node_modules -prune -exec rm -rf {} +
        allow  find src -name app.py -prune -o -name '*.py' -exec rm {} +
        allow  find . -maxdepth 1 -name '*.py' -delete
        allow  find src -name '*.py' -exec sed -i s/a/b/ {} +
        allow  ls src/*.py | grep -v app | xargs rm
        allow  ls -t build/* | tail -n +3 | xargs rm
        allow  grep -rl mine src | xargs rm
        allow  make list | xargs sed -i s/a/b/
        "#,
    );
}

#[test]
fn overwrites_are_losses_and_edits_are_not() {
    Bench::new(AT_WORK).check(
        r#"
        person  > src/app.py
        person  make 2> notes/draft.md
        person  make &> notes/draft.md
        person  { echo 1; } > src/app.py
        person  echo 1 | tee src/app.py
        person  sed s/a/b/ src/app.py > src/app.py
        person  sort src/app.py | tee src/app.py
        person  git show HEAD:src/app.py > src/app.py
        person  git show HEAD:src/app.py > t && mv t src/app.py
        person  cp /dev/null src/app.py
        person  cp README.md app.py && cp app.py src
        person  mkdir -p x/src && touch x/src/app.py && cp -r x/. .
        person  install -m 644 README.md src/app.py
        person  ln -sf util.py src/app.py
        person  curl -o src/app.py example.invalid
        person  rsync -a --delete build/ notes/
        person  rsync -a --delete box:x/ notes/
        person  mv src/app.py /dev/null
        ignored cp README.md .env
        parse   echo 1 > "$OUT"
        parse   cp README.md "$OUT"
        allow   echo 1 >> src/app.py; echo 2 | tee -a src/app.py >> "$LOG"
        allow   sed -i s/a/b/ src/app.py && touch src/app.py && chmod +x src/app.py
        allow   sed s/a/b/ src/app.py > t && mv t src/app.py
        allow   t=$(mktemp); cat src/app.py | tr a b > "$t"; cat "$t" > src/app.py; rm "$t"
        allow   { echo header; cat src/app.py; } > t && mv t src/app.py
        allow   cp src/app.py t && sed -i s/a/b/ t && cp t src/app.py
        allow   mv src/app.py t && sed s/a/b/ t > src/app.py
        allow   text=$(sed s/a/b/ src/app.py); echo "$text" > src/app.py
        allow   sort -o src/app.py src/app.py
        allow   [ -f .env ] || cp README.md .env
        allow   cp -n README.md .env; mv --backup README.md src/app.py; ln -s x src/app.py
        allow   cp missing src/app.py
        allow   echo 1 > src/util.py; cp -r src build
        allow   for i in $(seq 3); do make > run-$i-$(date +%s).log; done
        allow   make > "$TMPDIR/$NAME.log"; make > run-$n.log
        person  make > src/a$n.py
        person  make > src/$n.py
        person  make > "notes/$NAME"
        allow   make > "$NAME.log"; make > src/$n.txt
        allow   make > "$OUT/a.log"; cp README.md "$OUT/"; cd "$WORK" && curl -o a.zip example.invalid
        allow   cp -a README.md "$OUT/"; cp "$IN/a" "$OUT/b"; cp "$IN/util.py" src/
        person  cp "$IN/app.py" src/
        parse   cp "$IN"/*.py src/
        parse   cp -r src "$OUT/"
        parse   cp README.md src/util.py "$OUT/"
        parse   mv README.md "$OUT/a.md"
        parse   truncate -s 0 "$OUT/a.log"
        allow   rsync -a --delete --exclude draft.md build/ notes/
        allow   rsync -a build/ notes/
        "#,
    );
}

#[test]
fn bytes_are_followed_through_moves_and_links() {
    Bench::new(&format!("{AT_WORK}; ln -s ../notes build/notes; ln -s ../src/app.py build/app")).check(
        r#"
        person mv notes old && rm -rf old
        person mv notes/draft.md build && rm -rf build
        person mv src/app.py $TMPDIR/x; rm $TMPDIR/x
        person mv notes/draft.md archive/; rm -rf notes
        person make && mv notes/draft.md .; rm -rf notes
        person mv -n notes/draft.md README.md && rm -rf notes
        person cp notes/draft.md build && rm notes/draft.md
        person rm -rf build/notes/
        person rm build/notes/*
        person rm build/notes/../src/app.py
        person echo 1 > build/app
        person cp README.md build/app
        person ln -s notes n && rm -rf n/*
        allow  rm -rf build/notes build/app
        allow  mv README.md build/app
        allow  mv notes old && rm -rf notes
        allow  mkdir docs; mv notes/* docs/; rm -r notes
        allow  make && mv notes/draft.md . && rm -rf notes
        allow  cp -r notes copy && rm -rf copy
        allow  cp notes/draft.md kept.md && rm notes/draft.md
        person cp notes/draft.md kept.md && rm notes/draft.md kept.md
        person cp notes/draft.md notes/kept.md && rm -r notes
        allow  mv missing x && rm -rf notes
        allow  mv src/app.py src/old.py && echo 1 > src/app.py
        "#,
    );
}

#[test]
fn literal_deletes_in_code_count() {
    Bench::new(AT_WORK).check(
        r#"
        person python3 -c "import os; os.remove('src/app.py')"
        person python -c "from pathlib import Path; Path('notes/draft.md').unlink()"
        person python3 - <<'PY'⏎import shutil⏎d = "notes"⏎shutil.rmtree(d, ignore_errors=True)⏎PY
        person python3 -c "open('src/app.py', 'w').close()"
        person python3 -c "import subprocess; subprocess.run(['git', 'reset', '--hard'])"
        person node -e "fs.rmSync('notes', {recursive: true})"
        person node -e "require('child_process').execSync('rm -rf notes')"
        person python3 -c "import os; os.remove(os.path.join('src', 'app.py'))"
        person python3 -c "import os; [os.remove(f) for f in ['x', 'src/app.py']]"
        person python3 -c "import os; os.replace('README.md', 'src/app.py')"
        vital  python3 -c "import os, shutil; shutil.rmtree(os.path.expanduser('~'))"
        allow  node -e "1 //fs.unlinkSync('src/app.py')"
        person perl -e 'unlink "src/app.py"'
        allow  python3 -c "import shutil; shutil.rmtree('build')"
        allow  python3 -c "print('shutil.rmtree(\"notes\")')  # os.remove('src/app.py')"
        allow  python3 -c "names = ['src/app.py']; names.remove('src/app.py')"
        allow  python3 -c "p = 'src/app.py'; s = open(p).read(); open(p, 'w').write(s.upper())"
        allow  python3 -c "import os; os.remove('src/app.py' + '.bak')"
        "#,
    );
}

#[test]
fn only_the_script_lines_that_this_session_wrote_are_read() {
    let scripts = "echo 'rm -rf \"$1\"' > new.sh; echo 'rm -rf notes' > theirs.sh; printf 'rm -rf notes\\nrm -rf \
        build\\n' > grown.sh; \
        printf 'd=notes\\nrm -rf $d\\n' > aimed.sh; printf '#!/usr/bin/env python3\\nrm -rf notes\\n' > other; cp \
        theirs.sh $TMPDIR";
    let mut bench = Bench::new(&format!("{AT_WORK}; {scripts}"));
    bench.changed =
        vec![("new.sh", ""), ("other", ""), ("grown.sh", "rm -rf notes\n"), ("aimed.sh", "d=build\nrm -rf $d\n")];
    bench.check(
        r#"
        person ./new.sh notes
        person cd src && bash -eu ../new.sh app.py
        person sh aimed.sh
        person sh $TMPDIR/theirs.sh
        person cat > x.sh <<'EOF'⏎cd "$(dirname "$0")"⏎rm -rf notes⏎EOF⏎chmod +x x.sh && ./x.sh
        person echo 'rm -rf notes' > x.sh; . ./x.sh
        allow  ./new.sh build
        allow  sh theirs.sh; sh grown.sh; ./other; bash -n aimed.sh
        allow  echo 'rm -rf notes' > x.sh
        "#,
    );
}

#[test]
fn windows_shells_are_judged_alike() {
    let bench = Bench::new(AT_WORK);
    bench.check_as(
        Dialect::PowerShell,
        r#"
        person Remove-Item -Recurse -Force .\notes
        person del "src\*.py"
        person Get-ChildItem src -Filter *.py | Remove-Item
        person gci -Recurse -Include draft.* | % { rm $_.FullName }
        person Set-Content src\app.py 'x'
        person 'x' | Out-File notes\draft.md
        person 'x' > src\app.py
        person Copy-Item README.md src\app.py
        person Set-Location notes; Clear-Content draft.md
        parse  Remove-Item $target
        allow  Get-ChildItem .\notes | Select-Object Name
        allow  if (Test-Path build) { Remove-Item build, node_modules -Recurse }
        allow  Get-ChildItem -Recurse -Filter *.o | Remove-Item -Force
        allow  Remove-Item src\* -Exclude app.py
        allow  Remove-Item notes -Recurse -WhatIf
        allow  Add-Content src\app.py 'x'
        allow  (Get-Content src\app.py) -replace 'a', 'b' | Set-Content src\app.py
        allow  $text = Get-Content src\app.py -Raw; Set-Content -Path src\app.py -Value $text.Trim()
        "#,
    );
    bench.check_as(
        Dialect::Cmd,
        "person rd /s /q notes\n person del /s *.md\n person del notes\n allow rd notes\n allow del /q build\\*.*",
    );
}

#[test]
fn peers_are_named_and_never_put_to_the_person() {
    let bench = Bench::new("echo peer > a.py; echo settled > b.py; echo mine > held.py; echo draft > c.py");
    let verdict = bench.judge("rm a.py b.py c.py");
    let worst = verdict.objection().unwrap();
    assert_eq!((worst.row.peer(), &worst.target[..], worst.row.is_askable()), (Some("host:1:main"), "a.py", false));
    assert!(verdict.denial.is_some_and(|text| text.contains("host:1:main") && text.contains("`rm -r -- b.py`")));
    bench.check("peer_open rm held.py\n peer_open git reset --hard\n allow rm b.py");
}

#[test]
fn a_denial_names_the_files_and_a_command_that_is_allowed() {
    let bench = Bench::new(&format!("{AT_WORK}; echo 'mine too' > src/util.py"));
    for (line, narrower) in [
        ("rm -rf build src", "rm -r -- build src/mine.py src/util.py"),
        ("git checkout .", "git restore --staged --worktree -- src/util.py"),
    ] {
        assert!(bench.judge(line).save.contains(&bench.project.root.join("src/app.py")));
        let denial = bench.denial(line);
        let offered = denial.split('`').nth(3).unwrap();
        assert_eq!(offered, narrower);
        assert!(!bench.saved(offered).is_empty());
    }
    let korean = bench.judge_as("rm src/app.py", Dialect::Posix, Lang::Ko).denial.unwrap();
    assert!(korean.contains("사용자") && korean.contains("src/app.py"));
}

#[test]
fn odd_names_are_guarded_and_shown_as_text() {
    let bench = Bench::new(
        "mkdir a b; echo 1 > \"a/$(printf 'x\\033[2J\\ny')\"; echo 1 > 'b/한 글.md'; mkfifo pipe; ln -s loop loop",
    );
    assert!(bench.denial("rm -r a").contains("x\\u{1b}[2J\\ny"));
    bench.check(
        "person git clean -fd a\n person git clean -fd b\n person rm b/한*\n allow rm pipe\n allow rm -rf loop/x",
    );
}

#[test]
fn what_git_cannot_give_back_is_saved_first() {
    let bench = Bench::new(AT_WORK);
    assert_eq!(bench.saved("rm -rf src/mine.py src/util.py build $TMPDIR/out.log"), ["src/mine.py"]);
    assert_eq!(bench.saved("sed s/a/b/ src/app.py > t && mv t src/app.py"), ["src/app.py"]);
    assert_eq!(bench.saved("sed -i -n /x/p src/app.py; sed -i '1,$d' notes/*"), ["notes/draft.md", "src/app.py"]);
    assert_eq!(bench.saved("mv notes $TMPDIR"), ["notes/draft.md"]);
}

#[test]
fn harmless_commands_get_no_second_look() {
    let bench = Bench::new(AT_WORK);
    for line in [
        "ls src/*.py | xargs wc -l",
        "pytest -q 2>&1 | tee new.log >/dev/null",
        "git add -A && git commit -m 'rm -rf notes' && git push",
        "git stash && git checkout main && git stash pop",
        "sed -i s/a/b/ src/app.py; echo 1 >> README.md; mkdir x",
        "find . -name '*.py' -exec grep x {} +",
    ] {
        let steps = smtw_syntax::shell::read(line, Dialect::Posix, &bench.project.root).unwrap();
        assert!(!fast_path::needs_a_dry_run(&bench.project, &steps, &bench), "{line}");
    }
    bench.saved("rm -rf build src/util.py");
    assert_eq!(bench.questions.get(), 0);
}

#[test]
fn a_repository_in_the_temp_folder_is_not_scratch() {
    let bench = Bench::new(
        "cd $TMPDIR; git init -q a/theirs; git init -q ours; echo mine > ours/.git/description; echo 1 > a/theirs/x",
    );
    bench.check("git_dir rm -rf $TMPDIR/a\n outside rm $TMPDIR/a/theirs/x\n allow rm -rf $TMPDIR/ours");
}

#[test]
fn outside_git_only_the_sessions_own_files_and_caches_may_go() {
    let bench = Bench::new(&format!("{AT_WORK}; rm -rf .git"));
    bench.check("person rm README.md\n allow rm -rf src/mine.py node_modules\n allow git reset --hard");
}

#[test]
fn an_allow_carries_each_target_and_its_row() {
    let verdict = Bench::new(AT_WORK).judge("rm -rf src/mine.py src/util.py build gone $TMPDIR/out.log");
    let rows = verdict.findings.iter().map(|it| (it.row.code(), it.target.rsplit('/').next().unwrap()));
    let expected = [
        ("own_work", "mine.py"),
        ("scratch", "out.log"),
        ("build_output", "build"),
        ("committed", "util.py"),
        ("absent", "gone"),
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn a_scripts_exit_trap_may_remove_its_own_temp_folder() {
    let steps: String = (0..40).map(|number| format!("v{number}=$(make); make\n")).collect();
    let script = format!("set -e\ntrap 'rm -rf \"$box\"' EXIT\nmake\nbox=$(mktemp -d)\n{steps}");
    let mut bench = Bench::new(AT_WORK);
    fs::write(bench.project.root.join("smoke.sh"), &script).unwrap();
    fs::write(bench.project.root.join("wrong.sh"), script.replace("$(mktemp -d)", "notes")).unwrap();
    bench.changed = vec![("smoke.sh", ""), ("wrong.sh", "")];
    bench.check("allow bash smoke.sh\n person bash wrong.sh");
}

#[test]
fn a_checkout_in_a_build_folder_holds_work_until_it_is_pushed() {
    let bench = Bench::new("mkdir -p build/deps; git clone -q . build/deps/lib; touch build/deps/lib/lib.o");
    bench.check("allow rm -rf build");
    bench.prepare("echo patched > build/deps/lib/README.md");
    bench.check("person rm -rf build");
    bench.prepare("git -C build/deps/lib commit -qam patch");
    bench.check("git_dir rm -rf build");
}

#[test]
fn a_long_loop_is_within_the_budget() {
    Bench::new(AT_WORK).check("allow for i in $(seq 500); do make > $TMPDIR/out.log; done");
}
