//! Builds generic MIR from the operations of LLVM IR, and checks their types. It knows no syntax.

mod address;
mod asm;
mod attachments;
mod calls;
mod constant;
mod finish;
mod function;
mod globals;
mod initializer;
mod intrinsics;
mod memory;
mod types;
mod values;

pub(crate) use attachments::{Attachment, Effect, Hint, is_ignored_metadata};
pub(crate) use calls::{
    Argument, BUNDLE_TAGS, CONVERGENCE_BUNDLE, VARIADIC_POINTER, check_bundle, check_call, in_call_of,
    truncate_wider_result,
};
pub(crate) use constant::{Const, ConstKind};
pub(crate) use function::{FunctionBuilder, Outcome};
pub(crate) use globals::{
    DenormalScope, ValueAttributes, VariableParts, calling_conv, check_attribute, denormal_attribute, implied_value,
};
pub(crate) use intrinsics::KnownIntrinsic;
pub(crate) use memory::{Access, MAX_ALIGN};
pub(crate) use types::Types;
pub(crate) use values::FAST_MATH;
