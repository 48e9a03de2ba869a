//! LLVM's address spaces, and the storage class of each.

use comber_mir::{Initializer, Type, Variable};
use spirv::StorageClass;

use super::triple::Target;

/// The stack, which OpenCL calls private memory.
pub(crate) const FUNCTION: u8 = 0;
/// OpenCL's global memory.
pub(crate) const GLOBAL: u8 = 1;
/// OpenCL's constant memory.
pub(crate) const CONSTANT: u8 = 2;
/// The memory that a work-group shares.
pub(crate) const WORKGROUP: u8 = 3;
/// OpenCL's pointers to the stack, to global memory or to a work-group's.
pub(crate) const GENERIC: u8 = 4;
/// The global variables of which each invocation of a shader has its own.
pub(crate) const PRIVATE: u8 = 10;
/// A shader's storage buffers.
pub(crate) const STORAGE: u8 = 11;
/// A shader's constant buffers.
pub(crate) const UNIFORM: u8 = 12;
/// A shader's push constants.
pub(crate) const PUSH_CONSTANT: u8 = 13;
/// The variables of typed buffers. LLVM has no number for this space.
pub(crate) const IMAGE: u8 = 31;

/// The storage class of an address space, if this kind of module has that space.
pub(crate) fn storage_class(target: Target, space: u8) -> Option<StorageClass> {
    let is_kernel = !target.is_shader;
    Some(match space {
        FUNCTION => StorageClass::Function,
        WORKGROUP => StorageClass::Workgroup,
        GLOBAL if is_kernel => StorageClass::CrossWorkgroup,
        CONSTANT if is_kernel => StorageClass::UniformConstant,
        GENERIC if is_kernel => StorageClass::Generic,
        PRIVATE if target.is_shader => StorageClass::Private,
        STORAGE if target.is_shader => StorageClass::StorageBuffer,
        UNIFORM if target.is_shader => StorageClass::Uniform,
        PUSH_CONSTANT if target.is_shader => StorageClass::PushConstant,
        IMAGE if target.is_shader => StorageClass::UniformConstant,
        _ => return None,
    })
}

/// The address space in which a shader keeps a global variable, if it can have that variable.
pub(crate) fn in_shader(variable: &Variable) -> Option<u8> {
    let is_defined = variable.initializer != Initializer::External;
    match variable.space {
        WORKGROUP | PUSH_CONSTANT => Some(variable.space),
        FUNCTION | PRIVATE if is_defined => Some(PRIVATE),
        _ if is_defined && variable.is_constant => Some(PRIVATE),
        _ => None,
    }
}

/// Whether no other work-item can reach this address space.
pub(crate) fn is_private(space: u8) -> bool {
    matches!(space, FUNCTION | PRIVATE)
}

/// Whether the variables of an address space are bound to descriptors.
pub(crate) fn is_bound(space: u8) -> bool {
    matches!(space, STORAGE | UNIFORM | IMAGE)
}

/// Whether a value of this type is a pointer that may be to the stack.
pub(crate) fn can_point_to_stack(ty: Type) -> bool {
    ty.is_pointer() && matches!(ty.space(), FUNCTION | GENERIC)
}
