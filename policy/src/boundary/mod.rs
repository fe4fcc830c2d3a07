//! Grants, guarantees and the proof that they hold.
