//! The alarm on real trees.
