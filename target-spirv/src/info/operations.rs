//! The instruction of SPIR-V that stands for each generic operation.

use comber_mir::{AtomicOp, FloatPredicate, G, IntPredicate};
use spirv::{GlslStd450Op as Glsl, Op, OpenclStd100Op as Cl};

use super::instructions::Spv;
use super::triple::Target;

/// Whether SPIR-V has an operation for every legal type of number, and its operands are of its result's type.
#[inline]
pub(crate) fn is_plain_arithmetic(opcode: G) -> bool {
    use G::*;
    matches!(opcode, Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr)
        || matches!(opcode, FAdd | FSub | FMul | FDiv | FNeg)
}

/// Whether an operation has float operands whose special values matter to its result.
pub(crate) fn computes_with_floats(opcode: G) -> bool {
    use G::*;
    matches!(opcode, FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | FNeg | FAbs | FCopySign | FCanonicalize)
        || matches!(opcode, FMinNum | FMaxNum | FMinimum | FMaximum | FFloor | FCeil | FTrunc | FRint | FRound)
        || matches!(opcode, FSqrt | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | FPow | FPowI)
        || matches!(opcode, FLdexp | FFrexp | FCmp | FpTrunc | FpExt | FpToUiSat | FpToSiSat)
}

/// The core instruction that has the same operands as a generic one.
#[inline]
pub(crate) fn core_opcode(generic: G) -> Option<Op> {
    Some(match generic {
        G::Add => Op::IAdd,
        G::Sub => Op::ISub,
        G::Mul => Op::IMul,
        G::UDiv => Op::UDiv,
        G::SDiv => Op::SDiv,
        G::URem => Op::UMod,
        G::SRem => Op::SRem,
        G::And => Op::BitwiseAnd,
        G::Or => Op::BitwiseOr,
        G::Xor => Op::BitwiseXor,
        G::Shl => Op::ShiftLeftLogical,
        G::LShr => Op::ShiftRightLogical,
        G::AShr => Op::ShiftRightArithmetic,
        G::Ctpop => Op::BitCount,
        G::BitReverse => Op::BitReverse,
        G::FAdd => Op::FAdd,
        G::FSub => Op::FSub,
        G::FMul => Op::FMul,
        G::FDiv => Op::FDiv,
        G::FNeg => Op::FNegate,
        G::Trunc | G::ZExt | G::AnyExt => Op::UConvert,
        G::SExt => Op::SConvert,
        G::Bitcast => Op::Bitcast,
        G::Select => Op::Select,
        G::Shuffle => Op::VectorShuffle,
        G::ExtractValue => Op::CompositeExtract,
        G::FrameIndex => Op::Variable,
        G::Call => Op::FunctionCall,
        G::Br => Op::Branch,
        G::CondBr => Op::BranchConditional,
        G::Return => Op::Return,
        G::Unreachable => Op::Unreachable,
        _ => return None,
    })
}

/// The instruction for a conversion to or from a float.
pub(crate) fn conversion_opcode(generic: G) -> Option<Op> {
    Some(match generic {
        G::FpToUi => Op::ConvertFToU,
        G::FpToSi => Op::ConvertFToS,
        G::UiToFp => Op::ConvertUToF,
        G::SiToFp => Op::ConvertSToF,
        G::FpExt | G::FpTrunc => Op::FConvert,
        _ => return None,
    })
}

/// The instruction for an operation that is in the library of the target's kind of module.
///
/// Where a shader has no instruction, legalization leaves no operation.
pub(crate) fn extended_opcode(target: Target, generic: G) -> Option<Spv> {
    let (in_kernel, in_shader) = match generic {
        G::FRem if target.is_shader => return Some(Op::FRem.into()),
        G::UMin => (Cl::u_min, Some(Glsl::UMin)),
        G::UMax => (Cl::u_max, Some(Glsl::UMax)),
        G::SMin => (Cl::s_min, Some(Glsl::SMin)),
        G::SMax => (Cl::s_max, Some(Glsl::SMax)),
        G::Abs => (Cl::s_abs, Some(Glsl::SAbs)),
        G::FAbs => (Cl::fabs, Some(Glsl::FAbs)),
        G::Fma | G::FMulAdd => (Cl::fma, Some(Glsl::Fma)),
        G::FMinNum => (Cl::fmin, Some(Glsl::NMin)),
        G::FMaxNum => (Cl::fmax, Some(Glsl::NMax)),
        G::FFloor => (Cl::floor, Some(Glsl::Floor)),
        G::FCeil => (Cl::ceil, Some(Glsl::Ceil)),
        G::FTrunc => (Cl::trunc, Some(Glsl::Trunc)),
        G::FRint => (Cl::rint, Some(Glsl::RoundEven)),
        G::FSqrt => (Cl::sqrt, Some(Glsl::Sqrt)),
        G::FPow => (Cl::pow, Some(Glsl::Pow)),
        G::FExp => (Cl::exp, Some(Glsl::Exp)),
        G::FExp2 => (Cl::exp2, Some(Glsl::Exp2)),
        G::FLog => (Cl::log, Some(Glsl::Log)),
        G::FLog2 => (Cl::log2, Some(Glsl::Log2)),
        G::FSin => (Cl::sin, Some(Glsl::Sin)),
        G::FCos => (Cl::cos, Some(Glsl::Cos)),
        G::FLdexp => (Cl::ldexp, Some(Glsl::Ldexp)),
        G::FRem => (Cl::fmod, None),
        G::UMulH => (Cl::u_mul_hi, None),
        G::SMulH => (Cl::s_mul_hi, None),
        G::UAddSat => (Cl::u_add_sat, None),
        G::SAddSat => (Cl::s_add_sat, None),
        G::USubSat => (Cl::u_sub_sat, None),
        G::SSubSat => (Cl::s_sub_sat, None),
        G::Ctlz => (Cl::clz, None),
        G::Cttz => (Cl::ctz, None),
        G::FCopySign => (Cl::copysign, None),
        G::FRound => (Cl::round, None),
        G::FExp10 => (Cl::exp10, None),
        G::FLog10 => (Cl::log10, None),
        G::FPowI => (Cl::pown, None),
        _ => return None,
    };
    if target.is_shader { in_shader.map(Spv::from) } else { Some(in_kernel.into()) }
}

/// The instruction for an atomic update, if SPIR-V has one without an extension.
pub(crate) fn atomic_opcode(op: AtomicOp) -> Option<Op> {
    Some(match op {
        AtomicOp::Xchg => Op::AtomicExchange,
        AtomicOp::Add => Op::AtomicIAdd,
        AtomicOp::Sub => Op::AtomicISub,
        AtomicOp::And => Op::AtomicAnd,
        AtomicOp::Or => Op::AtomicOr,
        AtomicOp::Xor => Op::AtomicXor,
        AtomicOp::Max => Op::AtomicSMax,
        AtomicOp::Min => Op::AtomicSMin,
        AtomicOp::UMax => Op::AtomicUMax,
        AtomicOp::UMin => Op::AtomicUMin,
        _ => return None,
    })
}

/// The instruction that compares integers.
pub(crate) fn int_comparison(predicate: IntPredicate) -> Op {
    match predicate {
        IntPredicate::Eq => Op::IEqual,
        IntPredicate::Ne => Op::INotEqual,
        IntPredicate::Ugt => Op::UGreaterThan,
        IntPredicate::Uge => Op::UGreaterThanEqual,
        IntPredicate::Ult => Op::ULessThan,
        IntPredicate::Ule => Op::ULessThanEqual,
        IntPredicate::Sgt => Op::SGreaterThan,
        IntPredicate::Sge => Op::SGreaterThanEqual,
        IntPredicate::Slt => Op::SLessThan,
        IntPredicate::Sle => Op::SLessThanEqual,
    }
}

/// The instruction that compares floats. The two predicates that are constants have none.
pub(crate) fn float_comparison(predicate: FloatPredicate) -> Option<Op> {
    Some(match predicate {
        FloatPredicate::Oeq => Op::FOrdEqual,
        FloatPredicate::One => Op::FOrdNotEqual,
        FloatPredicate::Ueq => Op::FUnordEqual,
        FloatPredicate::Une => Op::FUnordNotEqual,
        FloatPredicate::Ogt => Op::FOrdGreaterThan,
        FloatPredicate::Oge => Op::FOrdGreaterThanEqual,
        FloatPredicate::Olt => Op::FOrdLessThan,
        FloatPredicate::Ole => Op::FOrdLessThanEqual,
        FloatPredicate::Ugt => Op::FUnordGreaterThan,
        FloatPredicate::Uge => Op::FUnordGreaterThanEqual,
        FloatPredicate::Ult => Op::FUnordLessThan,
        FloatPredicate::Ule => Op::FUnordLessThanEqual,
        FloatPredicate::Ord => Op::Ordered,
        FloatPredicate::Uno => Op::Unordered,
        FloatPredicate::False | FloatPredicate::True => return None,
    })
}
