//! The command-line tools of comber.

pub mod launch;
