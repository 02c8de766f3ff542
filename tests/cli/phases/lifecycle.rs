//! The commands of the loop, and the files that they leave.

use super::*;

const TASK: &str =
    "\n## Tasks\n\n### T1: write it down\n- files: `greet.sh`, `NOTES.md`\n- verify: `test -f NOTES.md`\n";

#[test]
fn a_feature_takes_three_commands_and_leaves_four_files() {
    let world = project("");
    assert!(world.ok("smtw draft new Greeting").contains(".phases/01-greeting/DRAFT.md"));
    assert!(world.exits(1, "smtw draft approve").contains("DRAFT.md:5: AC-1 does not say"));
    world.approve(&tiered("standard", GREETS));
    world.put("greet.sh", "echo hello\n");
    let summary = world.settles("");
    assert_eq!(world.ok(&format!("ls {PHASE}")), "DRAFT.md\nPROGRESS.json\nSUMMARY.json\nSUMMARY.md\n");
    assert_eq!(world.ok("git status --short; cat ~/runs; ls $TMPDIR"), " M greet.sh\n?? .phases/\nrun\n");
    assert_eq!(summary["criteria"][0]["strength"], "fails_without_change");
    assert_eq!(summary["base"], world.ok("git rev-parse HEAD").trim());
    assert!(world.summary_page().contains("Skipped `mutation`: off for a standard change"));
    assert!(world.exits(2, "smtw settle").contains("no phase is open"));
}

#[test]
fn every_unmet_criterion_is_reported_at_once_and_the_refusal_is_kept() {
    let more = "\n### AC-2: it is loud\ncheck: sh greet.sh | grep -q HELLO\n\n### AC-3: it is \
        kind\n\n### AC-4: it runs\ncheck: true\n";
    let world = built("", &format!("{GREETS}{more}"));
    let output =
        world.refuses("", &["AC-2: `sh greet.sh", "AC-3: no test or command", "01/AC-3", "AC-4: `true` cannot fail"]);
    assert!(!output.contains("AC-1"));
    world.approve(GREETS);
    let summary = world.settles("");
    assert_eq!(summary["refusals"][0]["findings"].as_array().unwrap().len(), 3);
    assert!(
        world
            .summary_page()
            .starts_with("# Greeting\n\n## Amended after approval\n\n- AC-2 removed by test; it was: it is loud")
    );
}

#[test]
fn a_draft_that_changed_after_approval_is_refused() {
    let two = tiered("standard", &format!("{GREETS}\n### AC-2: it is loud\ncheck: false\n"));
    let world = built("", &two);
    for (draft, says) in [
        (tiered("standard", GREETS), "AC-2: it was approved and is no longer in the draft"),
        (two.replace("check: false", "check: test -f greet.sh\nkeeps: true"), "AC-2: it was changed after approval"),
        (two.replace("standard", "quick-fix"), "front matter"),
        ("# Greeting\n".into(), "approved with AC-1, AC-2"),
    ] {
        world.put_draft(&draft);
        world.refuses("", &[says]);
    }
    world.ok(&format!("rm {PHASE}/DRAFT.md"));
    world.refuses("", &["DRAFT.md:1: it is gone"]);
}

#[test]
fn a_draft_that_was_only_saved_again_is_the_same_draft() {
    let world = built("", GREETS);
    let resaved = format!("\u{feff}{}", GREETS.replace("check:", "- Check:").replace('\n', "\r\n"));
    let utf16: Vec<u8> = resaved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(world.root.join(PHASE).join("DRAFT.md"), utf16).unwrap();
    assert!(world.settles("")["reapprovals"].is_null());
}

#[test]
fn a_task_is_done_only_while_its_command_passes() {
    let world = built("", &format!("{GREETS}{TASK}"));
    world.refuses("", &["T1: the task is pending", "smtw task T1 done"]);
    assert!(world.exits(1, "smtw task T1 done").contains("T1 is pending"));
    assert!(world.exits(2, "smtw task T9 done").contains("(T1)"));
    world.ok("smtw task t1 needs-context --note 'which file?'");
    world.refuses("", &["needs-context", "which file?"]);
    world.ok("touch NOTES.md && smtw task T1 done && rm NOTES.md");
    world.refuses("", &["T1: `test -f NOTES.md` did not pass"]);
    world.ok("touch NOTES.md");
    assert_eq!(world.settles("")["tasks"][0]["status"], "done");
}

#[test]
fn a_task_waits_for_those_it_depends_on_and_its_concerns_lead_the_summary() {
    let world = project("");
    world.put_draft(&format!("{GREETS}\n### T1: ship\n- depends: T2\n- class: mechanical\n\n### T2: build\n"));
    let approved = world.ok("smtw draft approve");
    assert!(approved.contains("`smtw task T2 done`") && approved.contains("no effect in smtw: `class:` (line 8)"));
    world.put("greet.sh", "echo hello\n");
    for status in ["in-progress", "done"] {
        assert!(world.exits(1, &format!("smtw task T1 {status}")).contains("it depends on T2"));
    }
    world.ok("smtw task T2 IN_PROGRESS");
    world.refuses("", &["T2: the task is in-progress"]);
    world.ok("smtw task T2 done-with-concerns --note 'it is slow' && smtw task T1 done");
    world.settles("");
    assert!(world.summary_page().starts_with("# Greeting\n\n## Noted\n\n- T2: done with concerns. it is slow\n"));
}

#[test]
fn phases_are_listed_and_a_settled_one_can_be_proven_again() {
    let world = built("", GREETS);
    assert!(world.exits(2, "smtw settle --again").contains("no such phase has settled"));
    world.ok("smtw settle --commit && smtw draft new Farewell");
    let listed = world.ok("smtw draft list");
    assert!(listed.starts_with("01-greeting  settled on 2"), "{listed}");
    assert!(listed.ends_with("\n02-farewell  draft; next: smtw draft approve\n"), "{listed}");
    assert!(world.ok("smtw settle --again").contains("01-greeting still holds"));
    world.put("greet.sh", "echo bye\n");
    assert!(world.exits(1, "smtw settle --again 1").contains("no longer holds.\n- AC-1:"));
    assert_eq!(world.ok(&format!("git status --short {PHASE}")), "");
}

#[test]
fn audit_names_a_phase_that_the_branch_left_open() {
    let world = project("");
    world.ok("git switch -qc feature");
    world.approve(GREETS);
    world.refuses("", &[]);
    let output = world.ok("smtw audit --base main");
    assert!(output.contains("01-greeting") && output.contains("last refused for change"), "{output}");
}

#[test]
fn a_bare_false_is_run_and_prose_is_recorded_as_unproven() {
    let world = built("", &format!("{GREETS}\n### T1: a\n- verify: false\n\n### T2: b\n- verify: it reads well\n"));
    world.exits(1, "smtw task T1 done");
    world.ok("smtw task T2 done");
    let summary = world.settles("--waive T1 --reason later");
    assert_eq!(summary["unproven"][0]["about"][0], "T2");
}

#[test]
fn tasks_finished_at_the_same_moment_are_all_kept() {
    let tasks: String = (1..=6).map(|number| format!("\n### T{number}: a part\n")).collect();
    let world = built("", &format!("{GREETS}{tasks}"));
    world.ok("for n in 1 2 3 4 5 6; do smtw task T$n done & done; wait");
    assert_eq!(world.settles("")["tasks"].as_array().unwrap().len(), 6);
}

#[test]
fn a_file_outside_the_tasks_or_across_a_boundary_is_recorded_and_under_strict_refused() {
    for (draft, says) in [
        (format!("{GREETS}{TASK}"), "outside the tasks"),
        (
            format!(
                "{GREETS}\n### T1: greet\n\n## Boundaries\n\n- Do not change `other.sh`.\n- Only \
                 `greet.sh` may change.\n"
            ),
            "against the boundary",
        ),
    ] {
        let [standard, strict] = ["", "profile = \"strict\""].map(|config| built(config, &draft));
        for world in [&standard, &strict] {
            world.ok("sed -i.bak s/other/another/ other.sh && rm other.sh.bak && touch NOTES.md && smtw task T1 done");
        }
        let notes = standard.settles("")["notes"].to_string();
        assert!(notes.contains(says) && notes.contains("other.sh") && !notes.contains("greet.sh"), "{notes}");
        strict.refuses("", &[says, "other.sh"]);
    }
}

#[test]
fn a_dry_run_runs_and_writes_nothing() {
    let world = built("", &tiered("standard", GREETS));
    let snapshot = "find . ~ -path ./.git -prune -o -type f -exec cksum {} + | sort";
    let before = world.ok(snapshot);
    let plan = world.ok("smtw settle --dry-run");
    assert!(
        plan.contains("would run: sh suite.sh")
            && plan.contains("skips mutation")
            && plan.contains("fails_without_change"),
        "{plan}"
    );
    assert_eq!(world.ok(snapshot), before);
}

#[test]
fn commit_makes_two_commits_and_leaves_earlier_work_alone() {
    let world = project("");
    world.ok("echo mine >> other.sh && git add other.sh && echo mine > todo.txt");
    world.approve(GREETS);
    world.put("greet.sh", "echo hello\n");
    world.put("new [1].txt", "new\n");

    world.settles("--commit");
    let records =
        ["DRAFT.md", "PROGRESS.json", "SUMMARY.json", "SUMMARY.md"].map(|name| format!("{PHASE}/{name}\n")).concat();
    assert_eq!(
        world.ok("git log -2 --format=%s --name-only"),
        format!("Settle 01-greeting\n\n{records}Greeting\n\ngreet.sh\nnew [1].txt\n")
    );
    assert_eq!(world.ok("git status --short"), "M  other.sh\n?? todo.txt\n");
}

#[test]
fn a_fresh_clone_goes_on_from_any_folder() {
    let world = built("", &tiered("standard", GREETS));
    world.ok("git add -A && git commit -qm wip && git clone -q . ../clone");
    assert!(world.ok("cd ../clone/.phases && smtw settle").contains("fails without the change"));
}

#[test]
fn work_that_was_committed_before_approval_needs_its_base_named() {
    let world = project("");
    world.ok("echo 'echo hello' > greet.sh && git commit -qam early");
    world.approve(&tiered("standard", GREETS));
    world.refuses("", &["nothing has changed", "--base COMMIT"]);
    world.ok("smtw draft approve --base HEAD~1");
    assert_eq!(world.settles("")["criteria"][0]["strength"], "fails_without_change");
}

#[test]
fn without_git_the_trial_is_unproven_and_before_the_first_commit_it_is_not() {
    for (setup, strength) in [(":", "passed"), ("git init -q", "needs_change")] {
        let world = Scratch::with(&[(".smtw.toml", CONFIG), ("greet.sh", "echo hello\n")]);
        world.ok(setup);
        world.approve(&tiered("standard", GREETS));
        let summary = world.settles("");
        assert_eq!(summary["criteria"][0]["strength"], strength);
        assert_eq!(summary["unproven"].is_array(), strength == "passed");
    }
}

#[test]
fn of_several_open_phases_one_must_be_named_and_a_discarded_draft_is_kept() {
    let world = built("", GREETS);
    assert_eq!(world.json("smtw draft new 가격 할인 --template bugfix --json")["phase"], "02-가격-할인");
    assert!(world.exits(2, "smtw settle").contains("01-greeting, 02-가격-할인"));
    world.refuses("2", &["has not been approved", "--phase"]);
    let kept = world.json("smtw draft discard 02 --json")["kept"].as_str().unwrap().to_owned();
    assert!(world.read(&format!("{kept}/DRAFT.md")).starts_with("# 가격 할인"));
    assert_eq!(world.ok("ls .phases"), "01-greeting\n");
    world.settles("greeting");
}

#[test]
fn a_cadence_folder_is_used_as_it_is() {
    let world = project("");
    let folder = ".cadence/phases/03-cart";
    for (name, text) in [
        ("03-01-DRAFT.md", GREETS),
        ("03-01-SUMMARY.json", r#"{"gates": [{"status": "ran"}]}"#),
        ("03-02-DRAFT.md", GREETS),
        ("03-02-SUMMARY.json", r#"{"gates": [{"status": "refused"}]}"#),
    ] {
        world.put(&format!("{folder}/{name}"), text);
    }
    world.ok("smtw draft approve && echo 'echo hello' > greet.sh && smtw settle");
    assert!(world.read(&format!("{folder}/SUMMARY-03-02.md")).contains("it says hello"));
    assert!(world.read(&format!("{folder}/03-02-SUMMARY.json")).contains("refused"));
    assert!(world.ok("smtw draft new Next").contains(".cadence/phases/04-next/DRAFT.md"));
}

#[test]
fn a_drafts_text_stays_text() {
    let world =
        built("", &GREETS.replace("Greeting", "a\u{202e}b").replace("it says hello", "<img src=x> [a](b) \u{202e}"));
    assert!(!world.ok("smtw draft check").contains('\u{202e}'));
    world.settles("");
    assert!(world.summary_page().contains(r"**AC-1**: &lt;img src=x&gt; \[a\](b) \\u{202e}"));
}

#[test]
fn a_command_that_hangs_is_ended_with_its_children() {
    let hangs = GREETS.replace("sh greet.sh | grep -qx hello", "sleep 600 & echo $! > ~/pid; wait");
    let world = built("[settle]\ntimeout_seconds = 2", &hangs);
    world.refuses("", &["AC-1", "timed out"]);
    assert_eq!(world.ok("ps -o stat= -p $(cat ~/pid) | grep -v Z; true"), "");
}

#[test]
fn an_interrupt_in_the_scratch_copy_leaves_nothing_behind() {
    let waits = GREETS.replace("grep -qx hello", "grep -qx hello || { touch ~/waiting; sleep 600; }");
    let world = built("", &tiered("standard", &waits));
    let progress = world.read(&format!("{PHASE}/PROGRESS.json"));
    world
        .exits(130, "smtw settle & until [ -e ~/waiting ] || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!");
    assert_eq!(world.ok(&format!("cat greet.sh; ls $TMPDIR; ls {PHASE}")), "echo hello\nDRAFT.md\nPROGRESS.json\n");
    assert_eq!(world.read(&format!("{PHASE}/PROGRESS.json")), progress);
}

#[test]
fn a_damaged_or_newer_record_is_named_and_left_alone() {
    let world = built("", GREETS);
    for (text, says) in [("<<<<<<< HEAD", "is damaged"), (r#"{"schema_version": 2}"#, "schema_version 2")] {
        world.put(&format!("{PHASE}/PROGRESS.json"), text);
        assert!(world.exits(2, "smtw settle").contains(says) && world.exits(2, "smtw draft approve").contains(says));
        assert_eq!(world.read(&format!("{PHASE}/PROGRESS.json")), text);
    }
}

#[test]
fn audit_runs_the_proof_again() {
    let world = built("", &tiered("standard", GREETS));
    world.ok("git switch -qc feature && smtw settle --commit && smtw audit --base main");
    for (edit, says) in [
        ("echo 'echo bye' > greet.sh".to_owned(), "AC-1"),
        (format!("printf '\\n### AC-2: more\\ncheck: test -f greet.sh\\n' >> {PHASE}/DRAFT.md"), "not in the summary"),
        (format!("git rm -q {PHASE}/SUMMARY.json"), "SUMMARY.json is missing"),
    ] {
        world.ok(&format!("{edit} && git commit -qam later"));
        assert!(world.exits(1, "smtw audit --base main").contains(says), "{edit}");
        world.ok("git revert --no-edit HEAD");
    }
}

#[test]
fn a_change_inside_a_submodule_is_the_phases_and_is_taken_back_for_the_trial() {
    let world = project("");
    world.ok("git init -q ../lib && echo 'echo nothing' > ../lib/hi.sh && git -C ../lib add -A && git -C ../lib commit -qm a");
    world.ok("git -c protocol.file.allow=always submodule add -q ../lib lib && git commit -qm lib");
    world.approve(&GREETS.replace("sh greet.sh", "sh lib/hi.sh"));
    world.refuses("", &["nothing has changed"]);
    world.put("lib/hi.sh", "echo hello\n");
    assert!(world.ok("smtw settle --commit").contains("in a submodule: lib/hi.sh"));
    assert_eq!(world.json(&format!("cat {PHASE}/SUMMARY.json"))["criteria"][0]["strength"], "fails_without_change");
}

#[test]
fn on_the_main_branch_what_is_pulled_is_not_the_change_and_what_was_pushed_still_is() {
    let world = project("");
    world.ok("git clone -q --bare . ../remote && git remote add origin ../remote && git push -qu origin main");
    let teammate = |file: &str| {
        let line = format!("echo echo > {file} && git add -A && git commit -qm theirs && git push -q");
        world.ok(&format!("rm -rf ../mate && git clone -q ../remote ../mate && (cd ../mate && {line}) && git pull -q"));
    };
    world.approve(GREETS);
    teammate("theirs.sh");
    world.refuses("", &["nothing has changed"]);
    world.put("greet.sh", "echo hello\n");
    world.ok("git commit -qm greet greet.sh && git push -q");
    teammate("later.md");
    let changed = world.settles("")["changed"].to_string();
    assert!(changed.contains("greet.sh") && !changed.contains("theirs.sh"), "{changed}");
}
