//! Assembly syntax for single instructions, as LLVM prints and reads it.

mod print;
mod spelling;
mod symbolic;

pub use print::{Names, Printed};
pub(crate) use spelling::relocation_specifier;
