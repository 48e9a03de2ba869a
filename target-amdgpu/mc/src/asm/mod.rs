//! Assembly syntax for single instructions, as LLVM prints and reads it.

mod cache_policy;
mod cursor;
mod dialect;
mod expression;
mod mnemonic;
mod parse;
mod parse_named;
mod parse_symbolic;
mod parse_value;
mod print;
mod rules;
mod spelling;
mod symbolic;

pub(crate) use cache_policy::check_reserved_bits;
pub(crate) use cursor::{Cursor, Parsed, is_word_letter};
pub use cursor::{ParseError, Scope};
pub(crate) use expression::{Expr, Operator};
pub(crate) use parse::{Pending, statement};
pub use parse::{parse, parse_with};
pub use print::{Names, Printed};
pub(crate) use spelling::relocation_specifier;
