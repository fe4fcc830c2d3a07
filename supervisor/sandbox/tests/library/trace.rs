//! The kernel's account of what was asked for.

use oqx_sandbox::{Action, Watch, Witness};

use super::*;

#[tokio::test]
async fn each_kind_of_watch_hears_its_share() {
    let folder = tempfile::tempdir().unwrap();
    let work = folder.path().canonicalize().unwrap().join("work");
    std::fs::create_dir(&work).unwrap();
    std::fs::write(work.join("inside"), "").unwrap();
    let script =
        ": < ../agent; cat inside ../tool; ../program; mkdir made; (test -e ../seen); true";
    let expected = [
        (Witness::KernelOnAgent, Action::Read(work.join("../agent"))),
        (Witness::KernelOnTool, Action::Read(work.join("inside"))),
        (Witness::KernelOnTool, Action::Read(work.join("../tool"))),
        (Witness::KernelOnTool, Action::Execute(work.join("../program"))),
        (Witness::KernelOnTool, Action::Write(work.join("made"))),
        (Witness::KernelOnTool, Action::Inspect(work.join("../seen"))),
    ];
    for (watch, hears) in [
        (Watch::Everyone, [true; 6]),
        (Watch::Tools, [false, true, true, true, true, false]),
        (Watch::Refusals, [true, false, true, true, true, true]),
    ] {
        for host in BROKERED {
            let ran = run(policy().read(&work).current_dir(&work).trace(watch), host, script).await;
            let heard = |(witness, action): &(Witness, Action)| {
                ran.attempts.iter().any(|it| it.witness == *witness && it.action == *action)
            };
            assert_eq!(expected.each_ref().map(heard), hears, "{watch:?} on {host:?}");
        }
    }
}

const FLOOD: &str = "for _ in {1..12000}; do [ -e /dev/null ]; done";

#[tokio::test]
async fn a_slow_reader_loses_nothing() {
    let mut child = start(policy().trace(Watch::Everyone), BASE, FLOOD).await;
    let (mut attempts, mut count) = (child.take_attempts().unwrap(), 0);
    while attempts.capacity() > 0 {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    while let Some(attempt) = attempts.recv().await {
        count += usize::from(attempt.action == Action::Inspect("/dev/null".into()));
    }
    assert_eq!(count, 12000);
}

#[tokio::test]
async fn attempts_that_nobody_reads_hold_nothing_up_and_are_owned_up_to() {
    let mut child = start(policy().trace(Watch::Everyone), BASE, FLOOD).await;
    assert!(child.wait().await.unwrap().success());
    let ran = finish(child).await;
    assert!(matches!(ran.attempts.last().unwrap().action, Action::Unintelligible(_)));
}

#[tokio::test]
async fn a_full_channel_does_not_hold_up_a_kill() {
    let mut child = start(policy().trace(Watch::Everyone), BASE, &[FLOOD; 9].join(";")).await;
    let attempts = child.take_attempts().unwrap();
    while attempts.capacity() > 0 {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    assert!(!child.kill().await.unwrap().success());
}
