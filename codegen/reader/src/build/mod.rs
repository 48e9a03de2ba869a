//! Builds generic MIR from the operations of LLVM IR, and checks their types. It knows no syntax.

mod attachments;
mod calls;
mod constant;
mod finish;
mod function;
mod globals;
mod intrinsics;
mod memory;
mod types;
mod values;

pub(crate) use attachments::{Attachment, is_ignored_metadata};
pub(crate) use calls::{
    Argument, Arguments, BUNDLE_TAGS, KnownIntrinsic, VARIADIC_POINTER, check_bundle, check_call, truncate_wider_result,
};
pub(crate) use constant::{Const, ConstKind};
pub(crate) use function::{FunctionBuilder, Outcome};
pub(crate) use globals::{
    ValueAttributes, VariableParts, calling_conv, check_attribute, denormal_attribute, implied_value,
};
pub(crate) use memory::Access;
pub(crate) use types::Types;
pub(crate) use values::FAST_MATH;
