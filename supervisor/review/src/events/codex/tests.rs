//! Events as Codex writes them.
