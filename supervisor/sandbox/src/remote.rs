//! The keeper, as the supervisor holds it.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream as StdStream;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::wire::{self, Report};
use crate::{Error, keeper, platform, sys};

/// How long a keeper has to end its tree before the supervisor does it instead.
pub(crate) const GRACE: Duration = Duration::from_secs(10);

/// Dropping this closes the socket, on which the keeper ends the tree.
#[derive(Debug)]
pub(crate) struct Remote {
    pub(crate) process: Child,
    socket: BufReader<UnixStream>,
    /// The same socket, for use outside the runtime.
    pub(crate) line: StdStream,
    pub(crate) mark: u64,
    /// The keeper gives up its capabilities, without which the host's top cgroup cannot be changed.
    pub(crate) may_leave_cgroup: bool,
}

impl Remote {
    /// A threaded program can do next to nothing after `fork`, and its memory may hold secrets.
    /// So the keeper is this executable started afresh, with nothing but a socket.
    pub(crate) fn start(streams: [Stdio; 3]) -> io::Result<Self> {
        Self::start_by(streams, |mut command| command.spawn())
    }

    /// For a program that has neither a second thread nor a secret yet.
    pub(crate) fn fork() -> io::Result<Self> {
        let streams = [(); 3].map(|()| Stdio::inherit());
        Self::start_by(streams, |command| sys::spawn_or_fork(command, keeper::take_over))
    }

    fn start_by(
        [stdin, stdout, stderr]: [Stdio; 3],
        spawn: fn(Command) -> io::Result<Child>,
    ) -> io::Result<Self> {
        let (line, theirs) = StdStream::pair()?;
        let mut command = Command::new(platform::own_executable()?);
        command.arg0("oqx-keeper").env_clear().stdin(stdin).stdout(stdout).stderr(stderr);
        sys::hand_over(command.as_std_mut(), keeper::MARKER, theirs.into());
        line.set_nonblocking(true)?;
        let socket = BufReader::new(UnixStream::from_std(line.try_clone()?)?);
        let process = spawn(command)?;
        let mark = rand::random_range(1 << 48..1 << 62);
        Ok(Self { process, socket, line, mark, may_leave_cgroup: false })
    }

    /// A keeper that is gone shows in the next [`receive`](Self::receive).
    pub(crate) async fn send(&mut self, message: &impl Serialize) {
        if let Ok(frame) = wire::frame(message)
            && self.socket.write_all(&frame).await.is_ok()
        {
            return;
        }
        self.hang_up();
    }

    /// The next report, or `None` once the keeper has no more to say.
    pub(crate) async fn receive(&mut self) -> Option<Report> {
        let mut length = [0; size_of::<usize>()];
        self.socket.read_exact(&mut length).await.ok()?;
        let mut body = vec![0; usize::from_ne_bytes(length)];
        self.socket.read_exact(&mut body).await.ok()?;
        wire::decode(&body).ok()
    }

    pub(crate) fn hang_up(&self) {
        // This fails only if the keeper has gone already.
        let _ = self.line.shutdown(Shutdown::Both);
    }

    /// Returns once the keeper and its tree are gone. If the keeper did not see to the tree, the
    /// supervisor does, and says what became of the keeper.
    pub(crate) async fn finish(&mut self) -> Result<(), Error> {
        self.hang_up();
        let fate = match timeout(GRACE, self.process.wait()).await {
            Ok(Ok(status)) if status.success() => {
                if self.may_leave_cgroup {
                    self.sweep().await;
                }
                return Ok(());
            }
            Ok(Ok(status)) => format!("died ({status})"),
            Ok(Err(error)) => format!("was lost ({error})"),
            Err(_) => "did not answer".into(),
        };
        Err(self.take_over(fate).await)
    }

    /// Ends the keeper, and then what it leaves.
    pub(crate) async fn take_over(&mut self, fate: String) -> Error {
        let _ = self.process.kill().await;
        self.sweep().await;
        Error::Keeper(fate)
    }

    async fn sweep(&self) {
        let mark = self.mark;
        let _ = tokio::task::spawn_blocking(move || platform::sweep(mark)).await;
    }

    /// The error for a report that was not the expected one.
    pub(crate) async fn failure(&mut self, report: Option<Report>) -> Error {
        match (report, self.finish().await) {
            (Some(Report::Failed(failure)), _) => failure.into(),
            (_, Err(error)) => error,
            (_, Ok(())) => Error::Keeper("stopped before the program started".into()),
        }
    }
}
