//! What `oqx snapshot` hides from a reviewer, and what `oqx scan` says about it.

mod corpus;
mod scan;
mod snapshot;
mod unlisted;
