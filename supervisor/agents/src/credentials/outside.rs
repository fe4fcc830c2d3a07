//! What runs outside the sandbox: a helper of the user's, and an agent's own renewal.
//!
//! Both start in `/`, so that no repository can lend them settings or programs.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::surroundings::Surroundings;
use super::{Env, Error};

const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_KEY: u64 = 64 << 10;
/// The agents renew a login only when it has less than this left.
const RENEWAL_WINDOW: SignedDuration = SignedDuration::from_mins(5);

/// What any agent needs to find its login and the way to its token host.
const RENEWAL_VARIABLES: [&str; 11] = [
    "ALL_PROXY",
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "PATH",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
    "USER",
];

/// A command of the user's that prints something short, such as a key.
#[derive(Clone)]
pub(crate) struct Helper {
    pub(crate) setting: String,
    pub(crate) program: String,
    pub(crate) args: Vec<String>,
}

impl Helper {
    /// The shell command that a setting holds, if it holds one.
    pub(crate) fn shell(setting: &str, command: Option<&str>) -> Option<Self> {
        let args = vec!["-c".to_owned(), command.filter(|it| !it.trim().is_empty())?.to_owned()];
        Some(Self { setting: setting.to_owned(), program: "/bin/sh".to_owned(), args })
    }

    /// A command of oqx's own choosing, which its messages quote.
    pub(crate) fn program(program: &str, args: &[&str]) -> Self {
        let setting = format!("`{program} {}`", args.join(" "));
        Self {
            setting,
            program: program.to_owned(),
            args: args.iter().map(|&it| it.into()).collect(),
        }
    }

    /// What of `env` it may run with while the repository at `dir` is under review.
    pub(crate) fn env_outside(&self, dir: &Path, env: &Env) -> Result<Env, Error> {
        let surroundings = Surroundings::outside(dir, env, &[])?;
        surroundings.find(&self.program)?;
        Ok(surroundings.env)
    }

    pub(crate) async fn output(&self, env: &Env) -> Result<String, Error> {
        let failed = |cause| Error::Helper { setting: self.setting.clone(), cause };
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().envs(env).current_dir("/").process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let child =
            command.spawn().map_err(|error| failed(format!("it did not start: {error}")))?;
        timeout(PATIENCE, Running(child).output())
            .await
            .map_err(|_| failed(format!("it did not end in {} seconds", PATIENCE.as_secs())))?
            .map_err(|error| failed(error.to_string()))
    }
}

/// A helper in a process group of its own, which is ended if the helper is given up on.
struct Running(Child);

impl Running {
    async fn output(mut self) -> io::Result<String> {
        let pipe = self.0.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut key = String::new();
        if pipe.take(LONGEST_KEY + 1).read_to_string(&mut key).await? as u64 > LONGEST_KEY {
            return Err(io::Error::other(format!("it printed over {} KiB", LONGEST_KEY >> 10)));
        }
        match self.0.wait().await? {
            status if status.success() => Ok(key.trim().to_owned()),
            status => {
                Err(io::Error::other(format!("it failed ({status}); run it yourself to see why")))
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It has an id until it has been waited for, so the group cannot be another's yet.
        if let Some(id) = self.0.id() {
            _ = killpg(Pid::from_raw(id.cast_signed()), Signal::SIGKILL);
        }
    }
}

/// A login file that only its own agent may renew: a refresh token works once.
pub(crate) struct Renewal<'a> {
    pub(crate) file: &'a Path,
    pub(crate) agent: &'a Path,
    /// A command that renews the login and calls no model.
    pub(crate) args: &'a [&'a str],
    /// Without what leads into the repository.
    pub(crate) env: &'a Env,
    /// The variables of the agent's own that it may see.
    pub(crate) variables: &'a [&'a str],
    /// Switches that keep it from doing anything else.
    pub(crate) switches: &'a [&'a str],
    pub(crate) cure: &'static str,
}

/// What of `env` a renewal may run with while the repository at `dir` is under review.
pub(crate) fn renewal_env(dir: &Path, env: &Env) -> Result<Env, Error> {
    // Without one of these the agent would renew another login.
    Ok(Surroundings::outside(dir, env, &["CLAUDE_CONFIG_DIR", "CODEX_HOME"])?.env)
}

pub(crate) trait Expiring {
    fn expiry(&self) -> Option<Timestamp>;

    fn ends_within(&self, time: SignedDuration) -> bool {
        self.expiry().is_some_and(|expiry| expiry.duration_since(Timestamp::now()) < time)
    }
}

impl Renewal<'_> {
    /// The login that `read` finds, after a renewal if one is due.
    pub(crate) async fn fresh<L: Expiring>(
        &self,
        read: impl Fn() -> Result<L, Error>,
    ) -> Result<L, Error> {
        let mut login = read()?;
        if login.ends_within(RENEWAL_WINDOW) {
            let lock = self.lock().await?;
            // Another review may have renewed it while this one waited.
            if read()?.ends_within(RENEWAL_WINDOW) {
                self.run(lock).await?;
            }
            login = read()?;
        }
        if login.ends_within(SignedDuration::ZERO) {
            return Err(Error::Expired { file: self.file.to_owned(), cure: self.cure });
        }
        Ok(login)
    }

    /// Locks the login's folder: the file gets replaced, and oqx adds none of its own there.
    async fn lock(&self) -> Result<File, Error> {
        let folder = self.file.parent().unwrap_or(self.file);
        let lock = File::open(folder).map_err(Error::file(folder))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(std::fs::TryLockError::Error(error)) => return Err(Error::file(folder)(error)),
                Err(_held) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// To stop the agent between spending the token and saving the next would log the user out. So
    /// it is out of Ctrl-C's reach, outlives oqx if need be, and holds the lock itself.
    async fn run(&self, lock: File) -> Result<(), Error> {
        let needed = self.env.iter().filter(|(name, _)| {
            RENEWAL_VARIABLES
                .iter()
                .chain(self.variables)
                .any(|known| name.eq_ignore_ascii_case(known))
        });
        let mut command = Command::new(self.agent);
        command.args(self.args).env_clear().envs(needed).current_dir("/").process_group(0);
        command.envs(self.switches.iter().map(|name| (name, "1")));
        command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(Error::file(self.agent))?;
        // Its exit status says nothing about the renewal; the file does.
        if timeout(PATIENCE, child.wait()).await.is_err() {
            child.kill().await.map_err(Error::file(self.agent))?;
        }
        Ok(())
    }
}
