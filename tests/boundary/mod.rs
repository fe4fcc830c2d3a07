//! The boundary, judged from outside by its effects. Nothing here uses the probe's own code.

mod command;
#[cfg(target_os = "linux")]
pub(crate) mod examples;
#[cfg(target_os = "linux")]
mod hints;
mod leftovers;
#[cfg(target_os = "linux")]
mod linux;
mod programs;
mod proof;
mod session;
#[cfg(target_os = "linux")]
mod toolchains;
mod way_out;
