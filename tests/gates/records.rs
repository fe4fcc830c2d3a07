//! What is kept, and that its amount costs nothing.

use super::*;

fn runs_named_in(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(line.split_once("oqx runs show ")?.1)).collect()
}

#[test]
fn the_evidence_for_what_is_open_outlasts_later_runs_and_no_gate_names_a_run_that_is_gone() {
    for (content, evidence) in [(DEFECT, TITLE), (STRAY, "outside.txt")] {
        let world = published("");
        let repo = world.repo();
        settings(&world, "keep_runs = 1");
        repo.git(["switch", "--quiet", "--create", "topic"]);
        repo.write("app.py", content).commit("Change");
        let run = oqx(&world, "review --format json").json()["run"].as_str().unwrap().to_owned();
        repo.git(["switch", "--quiet", "main"]);
        for number in 0..3 {
            repo.write("notes", number.to_string());
            oqx(&world, "review").exits(0);
        }
        assert_eq!(
            oqx(&world, "runs list --format json").json()["runs"].as_array().unwrap().len(),
            2
        );
        assert_eq!(runs_named_in(&git(&world, "push origin topic").exits(1).stderr), [&run]);
        oqx(&world, &format!("runs show {run}")).exits(0).says(evidence);

        fs::remove_dir_all(&stored(&world, "runs-held")[0]).unwrap();
        let refusal = git(&world, "push origin topic").exits(1).says(evidence);
        assert_eq!(runs_named_in(&refusal.stderr), [] as [&str; 0]);
        assert_eq!(oqx(&world, "runs list").exits(0).stderr, "");
    }
}

#[test]
fn a_held_run_goes_once_its_finding_is_fixed() {
    let world = published("");
    settings(&world, "keep_runs = 1");
    world.repo().write("app.py", DEFECT);
    oqx(&world, "review").exits(1);
    world.repo().write("notes", "1");
    oqx(&world, "review").exits(1);
    assert_eq!(stored(&world, "runs-held").len(), 1);
    fs::remove_file(world.path("home/.local/state/oqx/runs-held.swept")).unwrap();
    world.repo().write("app.py", SOUND);
    oqx(&world, "review").exits(0);
    assert_eq!((stored(&world, "runs").len(), stored(&world, "runs-held").len()), (1, 0));
}

/// How often each gate and `runs list` name or list a file of the state, with so many records.
#[cfg(target_os = "linux")]
fn calls_among(records: usize) -> Vec<usize> {
    let world = published("").with_tools(&["strace"]);
    settings(&world, "keep_runs = 100000");
    world.repo().write("app.py", DEFECT);
    dismiss(&world, id_in(&before(&world, "git commit -am x").denies()));
    let commit = world.repo().commit("Change");
    world.repo().write("more", "1").commit("Unreviewed");
    world.repo().write("notes", "1");
    before(&world, "git add notes && git commit").exits(0);
    let state = world.path("home/.local/state/oqx");
    crate::support::crowd(&state, records);
    // It makes the index of the runs anew, as they were put there behind its back.
    oqx(&world, "runs list").exits(0).says("older run");

    let pushing = |tip: &str| format!("- {tip} refs/heads/main {}\n", "0".repeat(40));
    let tasks = [
        ("hook pre-push origin", pushing(&commit), "was dismissed"),
        ("hook pre-push origin", pushing(&world.repo().git(["rev-parse", "HEAD"])), MISSING),
        (
            "hook pre-tool-use",
            tool_call(&world, "git add notes && git commit && git push"),
            MISSING,
        ),
        ("runs list", String::new(), "older run"),
    ];
    let count = |(task, input, said): (&str, String, &str)| {
        let mut strace = world.command("strace");
        strace.args("-f -y -o ../calls -e trace=%file,getdents64,pread64 oqx".split(' '));
        strace.args(task.split(' ')).run_with(input).says(said);
        let calls = fs::read_to_string(world.path("calls")).unwrap();
        calls
            .lines()
            .filter(|it| it.contains(state.to_str().unwrap()) && !it.contains("resumed>"))
            .count()
    };
    tasks.into_iter().map(count).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn the_gates_and_the_list_of_runs_touch_no_more_files_among_thousands_of_records() {
    let few = calls_among(60);
    assert!(few.iter().all(|calls| *calls > 0), "{few:?}");
    assert_eq!(calls_among(3000), few);
}
