//! A running git that can be neither waited on for ever nor left behind.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::limits::{LISTING_BYTES, MIB, SILENCE};
use crate::{Cancel, Error};

/// How much of git's complaint goes into an error.
const COMPLAINT_BYTES: u64 = 2000;

/// A child process. Dropping it ends it.
pub(crate) struct Process {
    child: Child,
    output: BufReader<Watched>,
    complaint: Receiver<Vec<u8>>,
    /// How much more may be read as records.
    allowance: u64,
}

/// A pipe whose reads give up on cancellation and on silence.
struct Watched {
    pipe: ChildStdout,
    name: String,
    cancel: Cancel,
    patience: Duration,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let started = Instant::now();
        while started.elapsed() < self.patience {
            self.cancel.check().map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)], 50_u8) {
                Ok(0) | Err(Errno::EINTR) => {}
                Ok(_) => return self.pipe.read(buffer),
                Err(errno) => return Err(errno.into()),
            }
        }
        Err(io::Error::other(Error::Stalled(self.name.clone())))
    }
}

impl Process {
    pub(crate) fn start(mut command: Command, name: String, cancel: Cancel) -> Result<Self, Error> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::NoGit)?;
        let pipe = child.stdout.take().expect("it was piped");
        let mut errors = child.stderr.take().expect("it was piped");
        let (sender, complaint) = mpsc::channel();
        thread::spawn(move || {
            let mut text = Vec::new();
            _ = errors.by_ref().take(COMPLAINT_BYTES).read_to_end(&mut text);
            _ = sender.send(text);
            _ = io::copy(&mut errors, &mut io::sink());
        });
        let watched = Watched { pipe, name, cancel, patience: SILENCE };
        let output = BufReader::with_capacity(1 << 16, watched);
        Ok(Self { child, output, complaint, allowance: LISTING_BYTES })
    }

    /// Lets it be silent for longer than a local command would be.
    pub(crate) fn with_patience(mut self, patience: Duration) -> Self {
        self.output.get_mut().patience = patience;
        self
    }

    /// Gives it its whole input, from a thread, so that neither pipe can fill up.
    pub(crate) fn with_input(mut self, input: Vec<u8>) -> Self {
        if let Some(mut pipe) = self.child.stdin.take() {
            // A failed write means that it ended, which its exit status reports.
            thread::spawn(move || _ = pipe.write_all(&input));
        }
        self
    }

    /// Writes one short request.
    pub(crate) fn send(&mut self, request: &str) -> Result<(), Error> {
        match self.child.stdin.as_mut().map(|pipe| pipe.write_all(request.as_bytes())) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.failure()),
        }
    }

    /// Reads up to the next `end` into `record`, without it. False at the end of the output.
    pub(crate) fn record(&mut self, end: u8, record: &mut Vec<u8>) -> Result<bool, Error> {
        record.clear();
        let read = self.output.by_ref().take(self.allowance).read_until(end, record);
        self.spend(read)?;
        Ok(record.pop() == Some(end))
    }

    /// Reads exactly this many bytes.
    pub(crate) fn exactly(&mut self, length: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; length];
        match self.output.read_exact(&mut bytes) {
            Ok(()) => Ok(bytes),
            Err(cause) => Err(cause.downcast().unwrap_or_else(|_| self.failure())),
        }
    }

    pub(crate) fn rest(&mut self) -> Result<Vec<u8>, Error> {
        self.child.stdin = None;
        let mut bytes = Vec::new();
        let read = self.output.by_ref().take(self.allowance).read_to_end(&mut bytes);
        self.spend(read)?;
        Ok(bytes)
    }

    /// The output not yet read, provided that it ends well.
    pub(crate) fn output(mut self) -> Result<Vec<u8>, Error> {
        let output = self.rest()?;
        if self.found()? { Ok(output) } else { Err(self.failure()) }
    }

    /// After its output has ended: true for exit status 0 and false for 1.
    pub(crate) fn found(&mut self) -> Result<bool, Error> {
        match self.child.wait().ok().and_then(|status| status.code()) {
            Some(0) => Ok(true),
            Some(1) => Ok(false),
            _ => Err(self.failure()),
        }
    }

    /// Ends it, and makes an error of what it said.
    pub(crate) fn failure(&mut self) -> Error {
        self.end();
        // Something that it started may still hold the pipe.
        let said = self.complaint.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
        let said = said.to_str_lossy().replace("fatal: ", "");
        let cause = match said.split_whitespace().collect::<Vec<_>>().join(" ") {
            said if said.is_empty() => "it gave no usable answer".into(),
            said => said,
        };
        let Watched { name, cancel, .. } = self.output.get_ref();
        // Ctrl-C reaches git too.
        cancel.check().err().unwrap_or(Error::Git { command: name.clone(), cause })
    }

    fn spend(&mut self, read: io::Result<usize>) -> Result<(), Error> {
        let length = read.map_err(|cause| cause.downcast().unwrap_or_else(|_| self.failure()))?;
        self.allowance -= length as u64;
        if self.allowance == 0 {
            let limit = LISTING_BYTES / MIB;
            return Err(Error::TooLarge(format!("git's list of names is over {limit} MiB")));
        }
        Ok(())
    }

    fn end(&mut self) {
        // Until it has been waited for, a group with its id can only be its own.
        if matches!(self.child.try_wait(), Ok(None)) {
            _ = killpg(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGKILL);
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// The input for a command that reads one name from each line.
pub(crate) fn as_lines(names: impl IntoIterator<Item: Display>) -> Vec<u8> {
    names.into_iter().flat_map(|name| format!("{name}\n").into_bytes()).collect()
}
