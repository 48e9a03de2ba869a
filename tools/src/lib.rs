//! The command-line tools of comber.

pub mod cli;
pub mod launch;
