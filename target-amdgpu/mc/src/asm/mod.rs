//! Assembly syntax for single instructions, as LLVM prints and reads it.

mod cursor;
mod parse;
mod parse_symbolic;
mod print;
mod spelling;
mod symbolic;

pub use cursor::{ParseError, Scope};
pub use parse::{parse, parse_with};
pub use print::{Names, Printed};
pub(crate) use spelling::relocation_specifier;
