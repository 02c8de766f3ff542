use super::*;

#[test]
fn discards_are_judged_by_the_files_that_they_reach() {
    Bench::new(AT_WORK).check(
        r#"
        person git reset --hard origin/main
        person git switch --discard-changes main
        person git checkout HEAD src
        person git checkout main -- '*.py'
        person git restore -- . ':!src/util.py'
        person git restore -s HEAD ':(glob)**/app.py'
        person git checkout -- $FILES
        person git checkout $(git diff --name-only)
        person git rm -rf src
        person git mv -f src/util.py src/app.py
        person git read-tree --reset -u HEAD
        person git checkout-index -fa
        person git diff | git apply -R
        person yes | git checkout -p
        person yes | git restore -p
        person git clean -fd
        person git reset --ha
        person git-checkout --forc main
        person git filter-repo --force --path src
        secret git add -f .env
        secret git add --force .
        allow  git add -f build; git add .env
        allow  git checkout -- src/app.py notes/draft.md
        person cd notes && git clean -fd
        state  git clean -fdX
        parse  git -C "$DIR" reset --hard
        parse  cd "$DIR" && git checkout .
        allow  git checkout main; git checkout "$BRANCH"; git switch -c x; git reset; git reset --keep HEAD
        allow  git restore . ':(exclude)src/app.py'
        allow  git restore --staged .
        allow  git diff | git apply -R --check
        allow  git checkout -- notes README.md '*.md'
        allow  cd notes && git checkout -- .
        allow  git rm src/app.py; git rm -r --cached -f .
        allow  git clean -f
        allow  git clean -d
        allow  git clean -fd -e notes
        allow  git clean -fdx build node_modules
        allow  git merge --abort; git rebase --abort; git stash drop; git stash clear
        "#,
    );
}

#[test]
fn earlier_steps_change_what_git_will_discard() {
    Bench::new(AT_WORK).check(
        r#"
        person git add src/app.py && git reset -q && git checkout .
        person git add notes && git commit -m x notes && git reset --hard
        person git add -A; git commit -m x; git reset --hard
        person git commit -am x && git clean -fd
        person git stash && git clean -fd
        person git stash && git stash pop && git checkout .
        person git stash -u -- notes && git reset --hard
        person git stash; git add notes; git reset --hard
        person git rm --cached src/app.py && git clean -f src
        person mv src/app.py x.py && git clean -f x.py
        person mv notes/draft.md README.md && git restore README.md
        state  git stash --all
        allow  git add src/app.py && git checkout -- src/app.py
        allow  git add -A && git commit -m x && git reset --hard && git clean -fd && rm -r notes
        allow  git add -A && git clean -fd
        allow  git stash; git reset --hard
        allow  git stash -u && git clean -fd && git stash pop
        allow  git stash && pytest; git stash pop && rm -rf build
        allow  git stash && git stash apply && git stash drop
        "#,
    );
}

#[test]
fn a_part_of_the_line_that_cannot_run_destroys_nothing() {
    let bench = Bench::new(AT_WORK);
    bench.check(
        r#"
        allow  git mv -f src/mine.py src/app.py
        person git add src && git mv -f src/mine.py src/app.py
        person git add -N src && git mv -f src/mine.py src/app.py
        person git rm README.md; git checkout -- README.md || rm -r notes
        allow  git stash push -- notes && rm -r notes
        person git stash push -- notes || rm -r notes
        allow  git stash push -- src || rm -r notes
        allow  git mv -f src/app.py x.py; rm -f src/app.py
        allow  git add missing && rm -r notes
        person touch missing; git add missing && rm -r notes
        allow  git checkout main -- missing src/app.py
        person git fetch; git checkout main -- missing src/app.py
        allow  git checkout -- README.md/ src/app.py
        allow  rm notes && git reset --hard
        allow  mv README.md missing/ && rm -r notes
        person mv build missing/ && rm -r notes
        person cp -R src src/old || rm -r notes
        person cp src old || rm -r notes
        allow  find src -exec wc {} \; || rm -r notes
        person find src -exec wc {} + || rm -r notes
        allow  git stash clear || rm -r notes
        allow  git restore --staged src || rm -r notes
        person git restore --staged notes || rm -r notes
        person git restore -s topic README.md || rm -r notes
        allow  git checkout -- README.md || rm -r notes
        allow  git rm --cached README.md || rm -r notes
        person git rm --cached src || rm -r notes
        allow  dd if=missing of=src/app.py
        person make && dd if=missing of=src/app.py
        allow  find missing -type f && rm -r notes
        allow  find build -name '*.o' -delete || rm -r notes
        person find build missing -name '*.o' -delete || rm -r notes
        person find . -name src -delete || rm -r notes
        allow  find build -name '*.x' | xargs rm -f || rm -r notes
        person find build -name '*.x' | xargs rm || rm -r notes
        allow  cat missing > out && rm -r notes
        person rm README.md; git restore README.md; cat README.md && rm -r notes
        allow  git clean -f build; cat missing && rm -r notes
        person cat <(echo a) /dev/fd/77 > out && rm -r notes
        person sed -i.bak s/a/b/ README.md && rm README.md.bak && rm -r notes
        allow  sed -i.bak s/a/b/ src/app.py; mv src/app.py.bak src/app.py
        allow  cp src/util.py src && rm -r notes
        allow  cp -n README.md src || rm -r notes
        person cp -n README.md src/util.py || rm -r notes
        allow  git add src/app.py notes/draft.md || rm -r notes
        person git add README.md/ || rm -r notes
        person git add .env || rm -r notes
        allow  git rm src/app.py && rm -r notes
        person git rm README.md && rm -r notes
        allow  git reset --merge || rm -r notes
        "#,
    );
    bench.prepare("echo staged > README.md; git add README.md src/app.py; echo again >> README.md");
    bench.check(
        "allow git reset --merge
         person git add README.md; git reset --merge
         person git rm --cached README.md || rm -r notes",
    );
    bench.prepare("git add README.md");
    bench.check("allow echo more >> README.md && git reset --merge\n person touch README.md && git reset --merge");
}

#[test]
fn a_commit_is_counted_on_only_if_nothing_can_refuse_it() {
    let bench = Bench::new(AT_WORK);
    bench.prepare("git config user.name test; git config user.email test@example.invalid");
    bench.prepare("git config core.hooksPath hooks; mkdir hooks");
    bench.check(
        "allow git commit -am x; git checkout -f
         allow git commit -m x && rm -r notes
         person git commit -m x; git checkout -f
         person git commit -am ''; git checkout -f
         person git commit -S -am x; git checkout -f
         person git -c user.name= commit -am x; git checkout -f
         person git commit --allow-empty -m x && rm -r notes
         person git add README.md; git commit -m x && rm -r notes",
    );
    for hindrance in ["touch .git/index.lock", "git config commit.gpgSign true", "touch hooks/pre-commit"] {
        bench.prepare(hindrance);
        bench.check("person git commit -am x; git checkout -f\n person git commit -m x && rm -r notes");
        bench.prepare("rm -f .git/index.lock; git config --unset commit.gpgSign || true");
    }
}

#[test]
fn the_index_holds_work_too() {
    let bench = Bench::new(
        "echo staged > README.md; git add README.md; echo mine > README.md; echo staged > src/app.py; git add src",
    );
    bench.check("person git checkout HEAD README.md\n allow git checkout README.md");
    // The index would be left with the only copy, and the next `git add` would drop it.
    bench.check("person git restore -s HEAD src\n person rm src/app.py\n allow git restore src");
    // git goes ahead although a staged file has since been removed.
    bench.prepare("rm README.md");
    bench.check("person git reset --merge");
    bench.prepare("git reset -q --hard; git update-index --assume-unchanged README.md; echo hidden > README.md");
    bench.check("person rm README.md");
}

#[test]
fn another_commit_can_write_over_an_untracked_file() {
    let bench = Bench::new(
        "git checkout -qb topic; echo 1 > new.py; git add .; git commit -qm x; git checkout -q main; echo draft > \
         new.py",
    );
    bench.check(
        "person git reset --hard topic\n person git checkout -f topic\n person git checkout topic -- .\n \
        allow git reset --hard",
    );
}

#[test]
fn a_stash_belongs_to_whoever_wrote_its_files() {
    let bench = Bench::new("echo draft > ideas.txt; git stash -qu; echo mine > README.md; git stash -q");
    bench.check(
        "allow git stash drop
         person git stash drop stash@{1}
         person git stash drop; git stash drop
         person git stash clear
         person git stash drop $N
         person git stash pop 1 && rm ideas.txt
         allow git stash apply 1 && git stash drop 1",
    );
    bench.prepare("git stash apply -q 1");
    bench.check("allow git stash clear");
    bench.prepare("git stash drop -q");
    bench.check("allow rm ideas.txt\n person rm ideas.txt; git stash drop");
    bench.prepare("rm ideas.txt");
    bench.check("allow git stash apply && rm ideas.txt\n person git stash apply && rm ideas.txt && git stash drop");
}

#[test]
fn a_staged_new_file_comes_out_of_a_stash_staged() {
    let bench = Bench::new("echo draft > src/new.py; git add src");
    bench.check("person git stash && git stash pop && git reset --hard");
    bench.prepare("git stash -q");
    bench.check("person git stash pop; git restore -SW src\n person git stash pop && git reset --hard");
    bench.prepare("git stash pop -q; git reset -q; git stash -qu");
    bench.check("allow git stash pop && git reset --hard");
}

#[test]
fn a_branch_may_go_once_its_work_is_kept_elsewhere() {
    let branch = |name: &str, text: &str| {
        format!("git checkout -qb {name} main; echo {text} > {name}.py; git add .; git commit -qm x;")
    };
    let branches = [
        branch("theirs", "draft"),
        branch("ours", "mine"),
        branch("pushed", "a"),
        branch("squashed", "b"),
        branch("twin", "c"),
    ];
    let rest = "git branch twin2; git checkout -q main; git branch merged; git update-ref refs/remotes/origin/pushed \
        pushed; \
        git merge -q --squash squashed; git commit -qm y; echo later > squashed.py; git commit -qam z";
    Bench::new(&(branches.concat() + rest)).check(
        "person git branch -D theirs
         person git branch --delete --force merged theirs
         person git branch -D twin twin2
         person git update-ref -d refs/heads/theirs
         person git branch -f theirs main
         person git switch -C theirs
         person git branch -M merged theirs
         allow git checkout -B theirs theirs; git checkout -B merged; git checkout -B $NEW; git branch -m theirs other
         allow git branch -d theirs
         allow git branch -D ours pushed squashed merged twin absent
         allow git merge theirs && git branch -D theirs",
    );
}

#[test]
fn aborting_loses_only_what_was_resolved_by_hand() {
    let bench = Bench::new(
        "git checkout -qb topic; echo a > README.md; echo a > src/util.py; git commit -qam a; git checkout -q main; \
         echo b > README.md; git commit -qam b; echo edited > src/app.py; git merge topic || true",
    );
    bench.check("allow git merge --abort\n person git reset --hard");
    bench.prepare("echo resolved > README.md");
    bench.check("person git merge --abort");
    bench.prepare("echo mine > README.md");
    assert_eq!(bench.saved("git merge --abort"), ["README.md"]);
}

#[test]
fn a_linked_worktree_holds_work_even_in_the_temp_folder() {
    Bench::new(
        "for name in clean dirty secret; do git worktree add -q $TMPDIR/$name; done; cd $TMPDIR; echo 1 > \
        dirty/x; echo 1 > secret/.env",
    )
    .check(
        "allow git worktree remove --force ../tmp/clean
         allow rm -rf $TMPDIR/clean
         allow git worktree remove ../tmp/dirty
         outside git worktree remove -f dirty
         outside git worktree remove ../tmp/secret
         outside rm -rf $TMPDIR/dirty
         outside git -C $TMPDIR/dirty clean -f",
    );
}

#[test]
fn clean_follows_the_ignore_rules_as_the_line_leaves_them() {
    Bench::new("echo secret > .env").check(
        "allow git clean -f; echo out/ >> .gitignore; git clean -f
         allow printf '.env\\n' > .gitignore && git clean -f
         ignored echo out/ > .gitignore && git clean -f
         ignored rm .gitignore; git clean -f
         ignored sed -i /env/d .gitignore && git clean -f
         ignored echo '!.env' >> .gitignore && git clean -f",
    );
}

#[test]
fn a_submodule_holds_work_too() {
    let bench = Bench::new(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib",
    );
    let lines = [
        "git submodule update -f",
        "git submodule deinit --force --all",
        "git submodule foreach 'git reset --hard'",
        "git checkout --recurse-submodules -- .",
        "git -c submodule.recurse=true reset --hard",
    ];
    bench.check(&lines.map(|line| format!("allow {line}\n")).concat());
    bench.prepare("echo draft > lib/README.md");
    bench.check(&lines.map(|line| format!("person {line}\n")).concat());
    bench.check("allow git reset --hard; git submodule update --init; git submodule foreach git status");
}

#[test]
fn personal_settings_change_nothing_and_start_nothing() {
    let bench = Bench::new(
        "echo mine > README.md; git stash -q; git config status.showStash true; \
         echo '*.py filter=spy' > .git/info/attributes; git config filter.spy.clean 'touch ran; cat'; \
         touch -t 200001010000 src/app.py",
    );
    bench.check("allow git checkout -- .\n allow rm src/app.py\n allow git diff --name-only | xargs rm");
    assert!(!bench.project.root.join("ran").exists());
}

#[test]
fn a_repository_that_git_cannot_read_is_not_taken_for_clean() {
    let bench = Bench::new("mkdir node_modules; echo broken > .git/index");
    bench.check("git_failed git reset --hard\n git_failed rm README.md\n allow rm -rf node_modules; git add -A");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_seen() {
    let bench = Bench::new(r#"f=$(printf 'caf\351'); echo a > "$f"; git add .; git commit -qm a; echo b > "$f""#);
    bench.check("person git reset --hard");
}
