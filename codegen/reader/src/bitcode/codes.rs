//! The numbers that bitcode gives to blocks, records, operations and attributes.

use comber_mir::{AtomicOp, G, InstFlags, Ordering};

use crate::build::{FAST_MATH, MAX_ALIGN};

/// Declares a module of constants for each group of codes.
macro_rules! codes {
    ($(mod $group:ident: $ty:ty { $($name:ident = $value:literal),* $(,)? })*) => {
        $(pub(super) mod $group { $(pub const $name: $ty = $value;)* })*
    };
}

codes! {
    mod block: u64 {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12,
        VALUE_NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, METADATA_KINDS = 22, STRINGS = 23, SCOPES = 26,
    }
    mod module: u32 {
        VERSION = 1, TRIPLE = 2, LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8, ALIAS = 14, IFUNC = 18,
    }
    mod linkage: u64 {
        INTERNAL = 3, EXTERNAL_WEAK = 7, COMMON = 8, PRIVATE = 9, AVAILABLE_EXTERNALLY = 12, WEAK = 16, WEAK_ODR = 17,
        LINK_ONCE = 18, LINK_ONCE_ODR = 19,
    }
    mod visibility: u64 { HIDDEN = 1, PROTECTED = 2 }
    mod name: u32 { VALUE = 1 }
    mod ty: u32 {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, HALF = 10,
        ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14, PPC_FP128 = 15, METADATA = 16, STRUCT = 18, NAME = 19,
        NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23, POINTER = 25, TARGET = 26,
    }
    mod constant: u32 {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, PLAIN_ADDRESS = 12, INBOUNDS_ADDRESS = 20, DATA = 22, POISON = 26,
        INLINE_ASM = 30, ADDRESS_IN_RANGE = 31, ADDRESS = 32,
    }
    mod metadata: u32 {
        VALUE = 2, NODE = 3, NAME = 4, DISTINCT_NODE = 5, KIND = 6, NAMED_NODE = 10, STRINGS = 35,
        GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39,
    }
    mod inst: u32 {
        DECLARE_BLOCKS = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RETURN = 10,
        BR = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23,
        EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BR = 31, SAME_DEBUG_LOC = 33,
        CALL = 34, DEBUG_LOC = 35, FENCE = 36, RESUME = 39, ATOMIC_LOAD = 41, ADDRESS = 43, STORE = 44,
        ATOMIC_STORE = 45, CMPXCHG = 46, LANDING_PAD = 47, OPERAND_BUNDLE = 55, NEGATE = 56, CALL_BR = 57, FREEZE = 58,
        ATOMIC_RMW = 59, BLOCK_ADDRESS_USERS = 60, FIRST_DEBUG_RECORD = 61, LAST_DEBUG_RECORD = 66,
    }
    mod encoding: u64 {
        KEYWORD = 0, NUMBER = 1, KEY = 3, KEY_AND_VALUE = 4, NO_TYPE = 5, TYPE = 6, RANGE = 7, RANGES = 8,
    }
    mod attribute: u64 { ALIGN = 1, RANGE = 92, DENORMAL_MODES = 106 }
}

/// The keywords of the attributes that a back end may act on.
#[rustfmt::skip]
pub(super) fn attribute_keyword(code: u64) -> Option<&'static str> {
    Some(match code {
        2 => "alwaysinline", 3 => "byval", 4 => "inlinehint", 5 => "inreg", 6 => "minsize", 7 => "naked",
        9 => "noalias", 12 => "noduplicate", 14 => "noinline", 17 => "noreturn", 18 => "nounwind", 19 => "optsize",
        20 => "readnone", 21 => "readonly", 24 => "signext", 29 => "sret", 34 => "zeroext", 36 => "cold",
        37 => "optnone", 43 => "convergent", 48 => "norecurse", 52 => "writeonly", 54 => "strictfp", 69 => "byref",
        _ => return None,
    })
}

/// The keywords of LLVM's own calling conventions and of those for GPUs.
#[rustfmt::skip]
pub(super) fn convention_keyword(code: u64) -> Option<&'static str> {
    Some(match code {
        0 => "ccc", 8 => "fastcc", 9 => "coldcc", 71 => "ptx_kernel", 72 => "ptx_device", 75 => "spir_func",
        76 => "spir_kernel", 87 => "amdgpu_vs", 88 => "amdgpu_gs", 89 => "amdgpu_ps", 90 => "amdgpu_cs",
        91 => "amdgpu_kernel", 93 => "amdgpu_hs", 95 => "amdgpu_ls", 96 => "amdgpu_es", 100 => "amdgpu_gfx",
        104 => "amdgpu_cs_chain", 105 => "amdgpu_cs_chain_preserve", 124 => "amdgpu_gfx_whole_wave",
        _ => return None,
    })
}

pub(super) const DENORMAL_MODES: [&str; 4] = ["ieee", "preserve-sign", "positive-zero", "dynamic"];

/// The flag that each bit of an operand stands for, from the lowest.
pub(super) type FlagBits = &'static [InstFlags];

const NONE: FlagBits = &[];
const WRAP: FlagBits = &[InstFlags::NUW, InstFlags::NSW];
const EXACT: FlagBits = &[InstFlags::EXACT];
const NON_NEG: FlagBits = &[InstFlags::NON_NEG];
pub(super) const INBOUNDS: InstFlags = InstFlags::INBOUNDS.union(InstFlags::NSW);
pub(super) const ADDRESS_FLAGS: FlagBits = &[INBOUNDS, InstFlags::NSW, InstFlags::NUW];
#[rustfmt::skip]
pub(super) const FLOAT_FLAGS: FlagBits = &[
    FAST_MATH, InstFlags::NO_NANS, InstFlags::NO_INFS, InstFlags::NO_SIGNED_ZEROS,
    InstFlags::ALLOW_RECIPROCAL, InstFlags::CONTRACT, InstFlags::APPROX_FUNC, InstFlags::REASSOC,
];

/// The flags whose bits are set in an operand.
#[inline]
pub(super) fn flags(meanings: FlagBits, operand: u64) -> InstFlags {
    let mut flags = InstFlags::empty();
    if operand == 0 {
        return flags;
    }
    for (bit, &flag) in meanings.iter().enumerate() {
        if operand & (1 << bit) != 0 {
            flags |= flag;
        }
    }
    flags
}

/// For each code of a binary operation: the opcode on integers, its flags, and any opcode on floats.
#[rustfmt::skip]
pub(super) const BINARY: [(G, FlagBits, Option<G>); 13] = [
    (G::Add, WRAP, Some(G::FAdd)), (G::Sub, WRAP, Some(G::FSub)), (G::Mul, WRAP, Some(G::FMul)),
    (G::UDiv, EXACT, None), (G::SDiv, EXACT, Some(G::FDiv)), (G::URem, NONE, None), (G::SRem, NONE, Some(G::FRem)),
    (G::Shl, WRAP, None), (G::LShr, EXACT, None), (G::AShr, EXACT, None),
    (G::And, NONE, None), (G::Or, &[InstFlags::DISJOINT], None), (G::Xor, NONE, None),
];

/// For each code of a cast: its opcode and its flags. The last is `ptrtoaddr`.
#[rustfmt::skip]
pub(super) const CASTS: [(G, FlagBits); 14] = [
    (G::Trunc, WRAP), (G::ZExt, NON_NEG), (G::SExt, NONE), (G::FpToUi, NONE), (G::FpToSi, NONE), (G::UiToFp, NON_NEG),
    (G::SiToFp, NONE), (G::FpTrunc, FLOAT_FLAGS), (G::FpExt, FLOAT_FLAGS), (G::PtrToInt, NONE), (G::IntToPtr, NONE),
    (G::Bitcast, NONE), (G::AddrSpaceCast, NONE), (G::PtrToInt, NONE),
];

/// The code of the first integer predicate. The others follow in the order of `IntPredicate::ALL`, and a float
/// predicate's code is its index in `FloatPredicate::ALL`.
pub(super) const FIRST_INT_PREDICATE: u64 = 32;

pub(super) const ORDERINGS: [Ordering; 7] = {
    use Ordering::*;
    [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst]
};

#[rustfmt::skip]
pub(super) const ATOMIC_OPS: [AtomicOp; 21] = {
    use AtomicOp::*;
    [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap, USubCond,
        USubSat, FMaximum, FMinimum,
    ]
};

/// An alignment is one more than its logarithm, and zero if there is none.
#[inline]
pub(super) fn alignment(operand: u64) -> Option<u32> {
    let log = operand.checked_sub(1)?;
    Some(1 << log.min(MAX_ALIGN.ilog2().into()))
}
