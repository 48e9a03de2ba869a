//! Builds generic MIR from the operations of LLVM IR, and checks their types. It knows no syntax.

mod calls;
mod constant;
mod finish;
mod function;
mod intrinsics;
mod memory;
mod types;
mod values;

pub(crate) use calls::Argument;
pub(crate) use constant::{Const, ConstKind, initializer};
pub(crate) use function::FunctionBuilder;
pub(crate) use intrinsics::Generic;
pub(crate) use memory::Access;
pub(crate) use types::Types;
