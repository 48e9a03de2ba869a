#![doc = include_str!("../README.md")]

mod builtins;
mod compile;
mod context;
mod convergence;
mod expand;
mod functions;
mod instructions;
mod legalize;
mod logical;
mod machine;
mod mir_file;
mod options;
mod pipeline;
mod pointees;
mod select;
mod structurize;
mod texels;
mod triple;
mod types;
mod write;

pub use comber_codegen::pipeline::{Language, Stop};
pub use comber_mir::{Error, Loc};
pub use comber_reader::{Input, describe_error, locate};
pub use compile::{Output, compile, compile_linked};
pub use options::{FileType, Options};
