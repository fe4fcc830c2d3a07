//! The launch: every step from the keeper's `fork` to the program's `exec`, in order.
//!
//! `docs/launch.md` gives the same list, under the same numbers.

use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use nix::sched::unshare;
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use oqx_policy::boundary::{Layer, Room, Stack};
use oqx_probes::Early;

use super::handoff::{Handoff, Word};
use super::landlock::Rules;
use super::namespaces::{self, Owner};
use super::{census, confine, root};
use crate::launcher::{self, Confined};
use crate::plan::Brief;
use crate::step::{At, Failure, KeeperStep, LauncherStep, NamespaceStep};
use crate::switches::Part;
use crate::sys::OneThread;
use crate::wire;

/// One try at starting a launcher, as the new processes see it.
pub(super) struct Launch<'a> {
    pub(super) alone: &'a OneThread,
    pub(super) brief: &'a Brief,
    pub(super) stack: &'a Stack,
    pub(super) link: UnixStream,
    pub(super) handoff: Handoff,
}

impl Launch<'_> {
    /// Starts the keeper's child: process 1 of new namespaces, or else the launcher itself.
    pub(super) fn start(self) -> Result<Pid, Failure> {
        let owner = Owner::of_this_process();
        let life = || self.steps(owner).unwrap_or_else(|failure| self.handoff.give_up(failure));
        match self.stack.has(Layer::Namespaces) {
            true => self.alone.fork_into(namespaces::FIRST, life).at(NamespaceStep::MakeUser),
            false => self.alone.fork(life).at(KeeperStep::StartLauncher),
        }
    }

    /// Returns the exit code of a process that does not become the program.
    fn steps(&self, owner: Owner) -> Result<i32, Failure> {
        let Self { alone, brief, stack, link, handoff } = self;
        let plan = &brief.plan;
        let has_namespaces = stack.has(Layer::Namespaces);
        let has_broker = stack.has(Layer::Broker);
        let room = plan.given(stack);
        let mut to_first = None;

        if has_namespaces {
            // 1. Process 1 ties itself to the keeper, maps the user and mounts an empty root.
            prctl::set_pdeathsig(Signal::SIGKILL).at(NamespaceStep::Tie)?;
            owner.map().at(NamespaceStep::MapUser)?;
            root::begin(brief)?;

            // 2. It starts the launcher. Steps 3 and 4 are both slow, and so run side by side.
            let (to_launcher, its_end) = UnixStream::pair().at(NamespaceStep::MakeSocket)?;
            if let Some(launcher) = alone.split().at(NamespaceStep::StartLauncher)? {
                // 3. It fills the root, follows the launcher inside, and gives up all that it has.
                drop(its_end);
                root::build(brief, stack)?;
                wire::receive::<()>(&to_launcher).at(NamespaceStep::AwaitNetwork)?;
                if plan.switches.keeps(Part::Namespaces) {
                    namespaces::join(launcher).at(NamespaceStep::Join)?;
                    root::enter()?;
                }
                let sockets = [handoff.0.as_raw_fd(), to_launcher.as_raw_fd()];
                namespaces::disarm(alone, &sockets).at(NamespaceStep::Disarm)?;
                // With neither Landlock nor a filter, it shows what the namespaces do alone.
                let tried = oqx_probes::unguarded(&brief.scene);
                wire::send(&to_launcher, &tried).at(NamespaceStep::WakeLauncher)?;
                return Ok(i32::from(namespaces::outlast(handoff, launcher).is_err()));
            }
            to_first = Some(its_end);
        }

        // 4. The launcher closes its descriptors, and makes its network and its rules for files.
        let mut kept = vec![link.as_raw_fd(), handoff.0.as_raw_fd()];
        kept.extend(to_first.as_ref().map(AsRawFd::as_raw_fd));
        launcher::close_descriptors(alone, plan, &kept)?;
        if let Some(first) = &to_first {
            unshare(namespaces::LATER).at(NamespaceStep::MakeNetwork)?;
            wire::send(first, &()).at(NamespaceStep::AwaitRoot)?;
            if room.has(Room::Loopback) || !has_broker && plan.gateway.is_some() {
                let gateway = plan.gateway.map(|(address, _)| address);
                namespaces::open_loopback(gateway, handoff).at(NamespaceStep::Listen)?;
            }
        }
        let rules = Rules::begin(plan, stack)?;

        // 5. It enters the root, gives up its session and environment, and takes the policy's.
        let mut early = Early::default();
        if let Some(first) = to_first {
            early = wire::receive(&first).at(NamespaceStep::AwaitRoot)?;
            root::enter()?;
            if !has_broker {
                namespaces::reopen_null_streams().at(NamespaceStep::ReopenNull)?;
            }
        }
        launcher::disinherit(alone, plan)?;

        // 6. It ties itself to the keeper, forbids new privileges and takes the launch's mark.
        prctl::set_pdeathsig(Signal::SIGKILL).at(LauncherStep::Tie)?;
        prctl::set_no_new_privs().at(LauncherStep::ForbidPrivileges)?;
        setrlimit(Resource::RLIMIT_LOCKS, plan.mark, plan.mark).at(LauncherStep::Mark)?;
        launcher::limit(Resource::RLIMIT_NPROC, census::kernels_cap(plan, has_namespaces))?;

        // 7. Landlock.
        if let Some(rules) = rules {
            rules.enforce(plan, stack)?;
        }

        // 8. No capabilities. The grants are tried now, while no call waits for the broker.
        if plan.switches.keeps(Part::Capabilities) {
            confine::drop_capabilities().at(LauncherStep::DropCapabilities)?;
        }

        early.try_grants(&brief.scene, room);

        // 9. The two filters. The table is last, so that a refusal has the table's error.
        if plan.switches.keeps(Part::Seccomp) {
            confine::install_backstop().at(LauncherStep::InstallBackstop)?;
        }
        let listener = confine::install_table(plan, stack)?;

        // 10. It hands the keeper the broker's listener, and keeps no copy.
        handoff
            .send(&Word::Ready, listener.as_ref().map(AsFd::as_fd))
            .at(LauncherStep::SayReady)?;
        drop(listener);

        // 11. It runs the canaries, and becomes the program once the supervisor has judged them.
        let confined = Confined { alone, keeper: link, room, seal: confine::seal };
        Ok(confined.prove_and_execute(brief, early))
    }
}
