//! The alarm: on replayed streams, and on the real agents in a review.

mod replay;
