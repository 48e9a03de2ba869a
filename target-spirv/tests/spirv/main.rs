//! Tests of the SPIR-V target. Those that need outside tools are ignored by default.

mod edits;
mod errors;
mod floats;
mod meaning;
mod mir;
mod modules;
mod oracles;
mod support;
