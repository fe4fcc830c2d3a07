//! The report's formats, stored runs, `oqx demo` and `oqx doctor`.

mod annotations;
mod browser;
mod demo;
mod doctor;
mod follow_up;
mod guide;
mod help;
mod html;
mod json;
mod links;
mod markdown;
mod names;
mod runs;
mod sarif;
mod scenes;
mod terminal;
mod walkthrough;

pub(crate) use json::assert_is_report;
pub(crate) use sarif::assert_is_sarif;
