//! Runs the tools as a user does.

mod llc;
