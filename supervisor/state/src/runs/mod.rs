//! The evidence of past runs: one private folder each. The newest few are kept, and any that an
//! open finding or trip rests on.

mod archive;
mod evidence;
mod rack;
mod run;
mod store;

pub use run::{Error, Record, Run};
pub use store::{Store, exists, forget_missing, keep, new_id};
