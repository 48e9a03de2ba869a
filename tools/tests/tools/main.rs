//! Runs the tools as a user does.

mod llc;
mod mc;
mod tied;
