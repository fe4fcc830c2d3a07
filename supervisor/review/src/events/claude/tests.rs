//! Events as Claude Code writes them.
