//! LLVM's text form of MIR.
//!
//! A file is a YAML stream: perhaps a module of LLVM IR, and then a document for each function. Bodies are parsed into
//! the data structures and printed from them. What comber does not interpret is carried through as text.
//! What LLVM has no syntax for, comber writes in comments that start with `comber:`, which LLVM passes over.

mod carried;
mod file;
mod memory;
mod operands;
mod parse;
mod print;
mod scan;
mod spelling;
mod stub;
mod types;

pub(crate) use carried::Carried;
pub use file::{Document, MirFile};
pub use parse::Names;
pub use print::{Printer, print_function};
pub use spelling::{FORMAT_VERSION, NOTE, QuotedName};
pub use stub::{StubStyle, write_stub};
