//! Runs small assembly kernels: each rule that the simulator enforces, and the meaning of instructions.

mod alu;
mod barriers;
mod cross_lane;
mod errata;
mod harness;
mod hazards;
mod launch;
mod matrix;
mod memory;
mod printing;
mod races;
mod rules;
mod scaled;
mod waits;
