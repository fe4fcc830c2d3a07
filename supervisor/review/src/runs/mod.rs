//! The evidence that each run leaves.
