//! What the outside tests share: a throwaway machine, repositories, the agents and a scripted model.

#![allow(dead_code, unused_imports, reason = "no one platform or test module uses every helper")]

mod agents;
mod crowd;
pub(crate) mod http;
mod installs;
mod model;
#[cfg(target_os = "linux")]
mod offline;
mod outcome;
pub(crate) mod repo;
pub(crate) mod secrets;
mod world;

pub(crate) use agents::{Agent, installed};
pub(crate) use crowd::crowd;
pub(crate) use http::Request;
pub(crate) use installs::{filled_once, installed_by, python_packages};
pub(crate) use model::{Model, Turn};
#[cfg(target_os = "linux")]
pub(crate) use offline::offline;
pub(crate) use outcome::{Outcome, Run, eventually};
pub(crate) use repo::Repo;
pub(crate) use world::{World, under};
