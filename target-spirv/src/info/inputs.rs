//! The built-in input variables: ids and sizes of work-items, work-groups and sub-groups.

use comber_mir::Type;
use spirv::BuiltIn::{self, *};

use super::triple::Target;

/// The dimensions of a launch.
pub(crate) const DIMENSIONS: u16 = 3;
/// The type that has a bit for each lane of a sub-group.
pub(crate) const LANE_MASK: Type = Type::I32.vector(4);

/// The type that the environment gives an input, if it has that input.
pub(crate) fn input_type(target: Target, input: BuiltIn) -> Option<Type> {
    let size = if target.is_shader { Type::I32 } else { target.size_type() };
    Some(match input {
        GlobalInvocationId | LocalInvocationId | WorkgroupId | NumWorkgroups => size.vector(DIMENSIONS),
        LocalInvocationIndex => size,
        SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId => Type::I32,
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => LANE_MASK,
        _ if target.is_shader => return None,
        WorkgroupSize | EnqueuedWorkgroupSize | GlobalSize | GlobalOffset => size.vector(DIMENSIONS),
        GlobalLinearId => size,
        WorkDim | SubgroupMaxSize | NumEnqueuedSubgroups => Type::I32,
        _ => return None,
    })
}
