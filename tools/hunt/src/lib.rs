//! Hunts miscompiles with random programs.
//!
//! A seed gives a [`Case`]: a kernel in LLVM IR, a processor and options, and the bytes that the kernel must leave in
//! memory. Those come from an evaluator that shares no code with the compiler or the simulator.
//!
//! ```
//! let case = comber_hunt::Case::from_seed(1);
//! let code_object = comber_hunt::compile(&case.source(), &case.setup).unwrap();
//! assert_eq!(case.check(&code_object), Ok(()));
//! ```

#![warn(missing_docs)]

mod batch;
mod case;
mod evaluate;
mod generate;
mod launch_file;
mod matrix;
mod operation;
mod print;
mod program;
mod random;
mod semantics;
mod setup;
mod shrink;
#[cfg(test)]
mod tests;
mod types;

pub use batch::Batch;
pub use case::{Case, Failure, Purpose, compile};
pub use generate::Size;
pub use launch_file::LaunchFile;
pub use setup::{Setup, processor_names};
