//! A sandbox for untrusted programs that proves its boundary at every launch.
