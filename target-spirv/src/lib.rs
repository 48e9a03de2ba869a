#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

// Each module here may use only those listed after it.

// From the inputs to a file, and the list of passes.
mod driver;

// From selected functions to the words or the text of a module.
mod write;

// Instruction selection.
mod select;

// The passes that leave only the pointers, types, operations and control flow that SPIR-V has.
mod legalize;

// The passes that replace builtins, and what else needs code of its own, by plain generic MIR.
mod lower;

// What the passes share about a module.
mod context;

// The names and the metadata of LLVM IR that belong to SPIR-V.
mod builtins;

// The triple, and SPIR-V's types and instructions.
mod info;

pub use comber_codegen::driver::{Contraction, DenormalMode, FileType, Language, Options, Stop};
pub use comber_mir::{Error, ErrorKind, Loc};
pub use comber_reader::{Input, describe_error, locate};
pub use driver::{Output, compile, compile_linked, compile_linked_in};
