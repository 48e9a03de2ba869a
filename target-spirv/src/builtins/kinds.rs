//! What a builtin or an intrinsic can stand for.

use comber_mir::{AtomicOp, G, Type};
use spirv::{BuiltIn, FPRoundingMode, GlslStd450Op, GroupOperation, MemorySemantics, Op, Scope};

use crate::info::instructions::Spv;

/// What a call of a builtin does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Builtin {
    /// One instruction, whose operands are the scope, the operation, and then the arguments.
    Instruction { op: Spv, scope: Option<Scope>, operation: Option<GroupOperation> },
    /// A store of halves, with its rounding mode.
    RoundedStore(Spv, FPRoundingMode),
    /// An input variable, or the element of it that the argument names.
    Input(BuiltIn),
    /// A conversion between numbers.
    Convert(Conversion),
    /// A generic cast of the argument to the type of the result.
    Cast(G),
    /// A cast from a generic pointer to a specific one, which gives null if the pointer is elsewhere.
    Narrow,
    /// `any` or `all` of the elements' sign bits.
    SignBits(Op),
    /// `any` or `all` of the elements that are not zero.
    NonZero(Op),
    /// The sign of a number, as the integer -1, 0 or 1.
    Sign,
    /// A clamp to the unit interval.
    Saturate(Spv),
    /// The dot product of two vectors, with the sign of each.
    Dot([Sign; 2]),
    /// An accumulator plus the dot product of two words of bytes.
    PackedDot(Sign),
    /// OpenCL C's dot products of bytes, with the sign of each factor.
    ByteDot([Sign; 2]),
    /// One of OpenCL C's operations on bit fields.
    BitField(BitField),
    /// A rotation of the lanes of a sub-group.
    RotateLanes,
    /// The number of the bit that this instruction finds, in an integer of any width.
    FindBit(GlslStd450Op),
    /// An operation with a low and a high result, in a struct.
    Pair(G),
    /// A constant that the host may specialize.
    SpecConstant,
    /// A vector or an aggregate of the arguments.
    Composite,
    /// One of OpenCL's atomics.
    Atomic(Atomic),
    /// One of OpenCL's barriers, for the members of this group.
    Barrier(Scope),
    /// One of HLSL's barriers, which orders these memories at this scope, and may wait for the work-group.
    ShaderBarrier { scope: Scope, memories: MemorySemantics, waits: bool },
    /// One of OpenCL's fences.
    Fence,
    /// The flags of the fence that a generic pointer needs.
    FenceOfPointer,
    /// The value of the member of this group that one, two or three ids name.
    Broadcast(Scope),
    /// A reduction over the active lanes of a sub-group, by the instruction for the type.
    Reduce { int: Op, float: Op, operation: GroupOperation },
    /// The number of active lanes in which a condition holds.
    CountLanes,
    /// A copy of elements of this type by a whole work-group.
    AsyncCopy(Type),
    /// An operation on one of HLSL's buffers.
    Resource(Resource),
    /// Advice, which is dropped.
    Hint,
    /// A declaration with other types than its name spells, which no call fits.
    Mistyped,
    /// A builtin that comber knows of, and refuses.
    Unsupported,
}

/// What the name of a conversion says.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Conversion {
    pub from: Sign,
    pub to: Sign,
    pub saturates: bool,
    pub rounding: Option<FPRoundingMode>,
}

/// An atomic of OpenCL C. The relaxed ones are those of version 1.2, and the others are C11's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Atomic {
    Initialize,
    Load,
    Store,
    Update(AtomicOp),
    CompareExchange,
    SetFlag,
    ClearFlag,
    /// An update by the value that is given, or else by one.
    RelaxedUpdate(AtomicOp),
    RelaxedCompareExchange,
}

/// An operation on one of HLSL's buffers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Resource {
    /// The handle of a buffer. The compiler chooses a binding that is implicit.
    Handle {
        is_implicit: bool,
    },
    /// The handle of the counter that belongs to a buffer.
    Counter {
        is_implicit: bool,
    },
    /// Adds one to a counter, or takes one away.
    UpdateCounter,
    /// The address of an element, or of a member of a constant buffer.
    Element,
    Load,
    Store,
    /// The number of elements.
    Length,
    /// Marks an index into an array of buffers as one that may differ between invocations.
    NonUniformIndex,
}

impl Builtin {
    pub(super) fn direct(op: impl Into<Spv>) -> Builtin {
        Builtin::Instruction { op: op.into(), scope: None, operation: None }
    }

    pub(super) fn scoped(op: impl Into<Spv>, scope: Scope, operation: Option<GroupOperation>) -> Builtin {
        Builtin::Instruction { op: op.into(), scope: Some(scope), operation }
    }
}

/// An operation of OpenCL C's extension for bit fields.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BitField {
    Extract(Sign),
    Insert,
    Reverse,
}

/// How a builtin reads an integer. LLVM's types do not say.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// Chooses what suits this sign.
    pub fn choose<T>(self, signed: T, unsigned: T) -> T {
        match self {
            Sign::Signed => signed,
            Sign::Unsigned => unsigned,
        }
    }

    /// The extension that keeps such an integer's value.
    pub fn extension(self) -> G {
        self.choose(G::SExt, G::ZExt)
    }

    /// The right shift that keeps such an integer's sign.
    pub fn right_shift(self) -> G {
        self.choose(G::AShr, G::LShr)
    }

    /// The greatest value of such an integer in an element of `ty`.
    pub fn greatest(self, ty: Type) -> u128 {
        self.choose(ty.element_mask() >> 1, ty.element_mask())
    }
}
