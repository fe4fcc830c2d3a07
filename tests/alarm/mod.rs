//! The alarm: on replayed streams, and on the real agents in a review.

mod claude;
#[cfg(target_os = "linux")]
mod codex;
#[cfg(target_os = "linux")]
mod hosts;
mod replay;
mod scene;
