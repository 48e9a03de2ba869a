//! The command-line tools of comber.

pub mod cli;
// Public only so that the tools can share it.
#[doc(hidden)]
pub mod flags;
pub mod launch;
pub mod output;
