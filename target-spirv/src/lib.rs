#![doc = include_str!("../README.md")]

mod builtins;
mod check;
mod compile;
mod context;
mod control;
mod convergence;
mod decorations;
mod exact;
mod expand;
mod float_modes;
mod functions;
mod initializers;
mod instructions;
mod legalize;
mod logical;
mod machine;
mod mir_file;
mod pipeline;
mod pointees;
mod select;
mod structurize;
mod texels;
mod traps;
mod triple;
mod types;
mod write;

pub use comber_codegen::driver::{Contraction, DenormalMode, FileType, Language, Options, Stop};
pub use comber_mir::{Error, ErrorKind, Loc};
pub use comber_reader::{Input, describe_error, locate};
pub use compile::{Output, compile, compile_linked};
