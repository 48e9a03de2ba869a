//! The stages, each of which runs over a whole function's [`Schedule`](crate::Schedule).

mod edits;
mod latency;
mod occupancy;
mod rematerialize;
mod rewrite;

pub use edits::Edits;
pub use rematerialize::Rematerialize;
pub use rewrite::Rewrite;
