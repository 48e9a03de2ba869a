//! Tests of the SPIR-V target. Those that need outside tools are ignored by default.

mod errors;
mod floats;
mod mir;
mod modules;
mod oracles;
mod support;
