//! The alarm: judges each attempt of a confined program.
