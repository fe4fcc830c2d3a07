//! A new root that holds the grants, at their own paths, and nothing else.

mod fill;
mod layout;

use libc::MOUNT_ATTR_RDONLY;
use nix::mount::{MsFlags, mount};
use nix::unistd::{chdir, chroot};
use oqx_policy::boundary::{Layer, Stack};

use crate::plan::Brief;
use crate::step::{At, Failure, NamespaceStep};
use crate::switches::Part;
use layout::Entry;

const NONE: Option<&str> = None;
/// The private folders have these too, and programs are started from those.
const PLAIN: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV);
const INERT: MsFlags = PLAIN.union(MsFlags::MS_NOEXEC);
/// Each file takes memory even when it is empty, so their number goes by the total too.
const BYTES_FOR_A_FILE: u64 = 4096;

/// Makes an empty root the working folder. It lies over a folder of the probe's, so that it hides
/// nothing that is granted.
pub(super) fn begin(brief: &Brief) -> Result<(), Failure> {
    let site = brief.scene.targets.site();
    mount(Some("oqx"), &site, Some("tmpfs"), PLAIN, Some("mode=755"))
        .and_then(|()| chdir(&site))
        .at(NamespaceStep::MountRoot)
}

/// Fills the working folder, and puts it over the old root.
pub(super) fn build(brief: &Brief, stack: &Stack) -> Result<(), Failure> {
    let plan = &brief.plan;
    let room = plan.given(stack);
    let shown = brief.scene.targets.shown_with(room);
    let mut entries = layout::layout(plan, room);
    // With a broker the canaries test that; without one, read-only mounts stand in for it.
    let restrictions = if stack.has(Layer::Broker) { 0 } else { MOUNT_ATTR_RDONLY };
    entries.insert(&shown, Entry::Outside { source: &plan.shown, restrictions, is_folder: true });
    fill::fill(&entries, plan.switches.keeps(Part::Room))?;
    plan.limits.scratch.map_or(Ok(()), limit).at(NamespaceStep::LimitRoot)?;
    // Programs find themselves and their descriptors here. Landlock keeps it unreadable.
    let sealed = INERT | MsFlags::MS_RDONLY;
    mount(Some("proc"), "proc", Some("proc"), sealed, NONE).at(NamespaceStep::MountProc)?;
    mount(NONE, ".", NONE, MsFlags::MS_REMOUNT | MsFlags::MS_BIND | sealed, NONE)
        .and_then(|()| mount(Some("."), "/", NONE, MsFlags::MS_MOVE, NONE))
        .at(NamespaceStep::PlaceRoot)
}

/// Until this, the total is the kernel's default: half of the memory.
fn limit(bytes: u64) -> nix::Result<()> {
    let files = bytes / BYTES_FOR_A_FILE + 1024;
    let options = format!("size={bytes},nr_inodes={files}");
    mount(NONE, ".", NONE, MsFlags::MS_REMOUNT | PLAIN, Some(options.as_str()))
}

/// Not `pivot_root`, which fails on an initial RAM disk and waits for the old root to go. Leaving
/// a `chroot` takes a capability, and a call that the filter refuses.
pub(super) fn enter() -> Result<(), Failure> {
    chroot(".").at(NamespaceStep::EnterRoot)
}
