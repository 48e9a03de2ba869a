//! LLVM's text form of MIR.

mod print;

pub use print::{Printer, QuotedName, print_function};
