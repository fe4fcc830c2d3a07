//! The canaries for what only macOS has.

use nix::errno::Errno::EINVAL;
use oqx_policy::boundary::Guarantee::Read;

use crate::row::Row;
use crate::sys::macos as sys;

pub(super) const ROWS: &[Row] = &[Row::new(Read, "read an outside process's environment", |aim| {
    sys::read_arguments(aim.bystander())
})
.stopped_by(&[EINVAL])];
