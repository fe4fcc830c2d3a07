//! A confined program starts, talks and ends as any other does.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use oqx_sandbox::Error;
use tokio::io::AsyncWriteExt;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn pipes_and_the_exit_status_come_through_from_any_task() {
    for host in HOSTS {
        let ran = tokio::spawn(async move {
            let proven = sandbox(policy(), host).stdin(Stdio::piped()).prove().await.unwrap();
            let mut child = proven.spawn("sh", ["-c", "cat > /dev/stdout; exit 3"]).await.unwrap();
            child.stdin.as_mut().unwrap().write_all(b"hello").await.unwrap();
            finish(child).await
        });
        let ran = ran.await.unwrap();
        assert_eq!((ran.code, ran.output.as_str()), (Some(3), "hello"));
    }
}

#[tokio::test]
async fn only_named_variables_and_no_blocked_signal_are_inherited() {
    let proven = sandbox(Policy::new().env("A", "b c"), FULL).prove().await.unwrap();
    assert_eq!(
        finish(proven.spawn("/usr/bin/env", [""; 0]).await.unwrap()).await.output,
        "A=b c\n"
    );
    assert_eq!(output(policy(), FULL, "yes | head -n 1; echo ${PIPESTATUS[0]}").await, "y\n141\n");
}

#[tokio::test]
async fn a_missing_program_and_a_forbidden_one_differ() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("/bin/true", folder.path().join("true")).unwrap();
    for host in HOSTS {
        for (name, kind) in [("absent", ErrorKind::NotFound), ("true", ErrorKind::PermissionDenied)]
        {
            let proven = sandbox(policy().read(folder.path()), host).prove().await.unwrap();
            match proven.spawn(folder.path().join(name), [""; 0]).await {
                Err(Error::Exec { source, .. }) => assert_eq!(source.kind(), kind),
                other => panic!("{other:?}"),
            }
        }
    }
}

#[tokio::test]
async fn a_signal_reaches_the_group_and_a_cancelled_wait_loses_nothing() {
    for host in HOSTS {
        let mut child = start(policy(), host, "echo; sleep 60; exit 9").await;
        child.stdout.as_mut().unwrap().read_u8().await.unwrap();
        assert!(tokio::time::timeout(Duration::from_millis(10), child.wait()).await.is_err());
        child.signal(libc::SIGTERM).unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGTERM));
        assert!(child.signal(libc::SIGTERM).is_err());
    }
}

#[tokio::test]
async fn confined_processes_can_signal_each_other() {
    for host in HOSTS {
        let one = "sleep 60 & kill $!; wait $! || echo $?";
        let group = "set -m; sleep 60 & kill -- -$!; wait $! 2> /dev/null || echo $?";
        for script in [one, group] {
            assert!(output(policy(), host, script).await.ends_with("143\n"));
        }
    }
}

/// `dash` handles `SIGCHLD` without `SA_RESTART`, so a fork must not wait for the broker.
#[tokio::test]
async fn a_childs_exit_does_not_make_the_next_fork_fail() {
    let script = "dash -ec 'for _ in $(seq 150); do : | : | : | : | : | :; done'";
    assert_eq!(output(policy(), BASE, script).await, "");
}

/// The tool has neither of the agent's outputs, and looks for them in `/proc`.
#[tokio::test]
async fn a_tool_can_neither_forge_nor_read_private_output() {
    let tool = "for n in 1 2; do chmod 600 /proc/$1/fd/$n; echo forged > /proc/$1/fd/$n; done; \
                true < /proc/$1/fd/1 && exit 7; exit 0";
    let agent = format!("echo event; bash -c '{tool}' tool $$ > /dev/null 2>&1; echo tool $?");
    for host in HOSTS {
        assert!(run(policy(), host, &agent).await.output.contains("forged"), "{host:?}");
        assert_eq!(output(policy().private_output(), host, &agent).await, "event\ntool 0\n");
    }
}

#[tokio::test]
async fn output_that_nobody_reads_does_not_hold_up_a_kill() {
    for policy in [policy(), policy().private_output()] {
        let mut child = start(policy, FULL, "yes").await;
        child.stdout.as_mut().unwrap().read_u8().await.unwrap();
        assert_eq!(child.kill().await.unwrap().signal(), Some(libc::SIGKILL));
    }
}
