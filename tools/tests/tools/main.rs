//! Runs the tools as a user does.

mod docs;
mod inputs;
mod llc;
mod mc;
mod outputs;
mod sched;
mod sim;
mod support;
mod tied;
