//! A sandbox for untrusted programs that proves its boundary at every launch.

mod program;

pub use program::{LocateError, Program};

pub use oqx_policy::boundary::{
    Access, Canary, Evidence, Gap, Grant, Guarantee, Layer, Outcome, Policy, Proof, Reach, State,
    UnknownGuarantee, Watch,
};
pub use oqx_policy::{Action, Attempt, Witness};
