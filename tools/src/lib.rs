//! What the command-line tools of comber share.

#![warn(missing_docs)]

// Only the tools of this package use the hidden modules.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod flags;
#[doc(hidden)]
pub mod input;
pub mod launch;
#[doc(hidden)]
pub mod output;
