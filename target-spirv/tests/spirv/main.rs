//! Tests of the SPIR-V target. Those in `oracles` need outside tools, and are ignored by default.

mod errors;
mod mir;
mod modules;
mod oracles;
mod support;
