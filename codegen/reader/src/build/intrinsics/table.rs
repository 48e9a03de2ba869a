//! The names of LLVM's target-independent intrinsics.
//!
//! The types in an intrinsic's name are ignored, as LLVM's own parser ignores them: the call says what they are.

use comber_mir::{G, InstFlags, IntPredicate};

/// How an intrinsic is built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Generic {
    /// A hint that is dropped with its arguments. A result is undefined.
    Marker,
    /// The start or the end of a stack object's life.
    Lifetime(G),
    /// It returns its first argument.
    Identity,
    /// An operation on this many integers of the result's type.
    Int(G, u8),
    /// An operation on this many floats of the result's type.
    Float(G, u8),
    /// An operation on an integer. A second, constant argument says whether the flags hold.
    IntWithPromise(G, InstFlags),
    /// An operation on two integers that also says whether it overflowed.
    Overflow(G),
    /// An operation on a float and an integer exponent.
    FloatAndInt(G),
    Frexp,
    SinCos,
    Modf,
    IsFpClass,
    SaturatingCast(G),
    /// It rounds a float with this opcode, and converts it to an integer.
    RoundToInt(G),
    /// A minimum or maximum that treats signalling NaNs as quiet ones.
    QuietMinMax(G),
    /// It gives -1, 0 or 1. The predicate is that for "less".
    ThreeWayCompare(IntPredicate),
    ToHalfBits,
    FromHalfBits,
    PtrMask,
    /// It combines a vector's elements with this opcode.
    Reduce(G),
    StepVector,
    Reverse,
    /// It copies or fills a block of memory.
    Block(G),
    MaskedLoad,
    MaskedStore,
    IsConstant,
    ObjectSize,
    Trap,
}

/// Whether a part of an intrinsic's name spells a type.
fn is_type_suffix(part: &[u8]) -> bool {
    match part {
        [b'i' | b'f' | b'p' | b'v' | b'a', after, ..] | [b'b', b'f', after, ..] if !after.is_ascii_alphabetic() => true,
        _ => matches!(part, b"half" | b"bfloat" | b"float" | b"double"),
    }
}

impl Generic {
    /// The intrinsic with this full name.
    pub fn named(name: &str) -> Option<Generic> {
        let name = name.strip_prefix("llvm.")?;
        let base_parts = name.as_bytes().split(|&byte| byte == b'.').take_while(|part| !is_type_suffix(part));
        let len_with_dots: usize = base_parts.map(|part| part.len() + 1).sum();
        let base = &name[..len_with_dots.saturating_sub(1)];
        Self::integer(base)
            .or_else(|| Self::float(base))
            .or_else(|| Self::reduction(base))
            .or_else(|| Self::other(base))
    }

    /// The operation of a constrained intrinsic, if hardware does it in one step and so in the current rounding mode.
    pub fn constrained(name: &str) -> Option<Generic> {
        let operation = name.strip_prefix("llvm.experimental.constrained.")?.split('.').next()?;
        Some(match operation {
            "fadd" => Generic::Float(G::FAdd, 2),
            "fsub" => Generic::Float(G::FSub, 2),
            "fmul" => Generic::Float(G::FMul, 2),
            "fma" | "fmuladd" | "ldexp" => Self::float(operation)?,
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn integer(name: &str) -> Option<Generic> {
        use {G::*, Generic::*};
        Some(match name {
            "smin" => Int(SMin, 2), "smax" => Int(SMax, 2), "umin" => Int(UMin, 2), "umax" => Int(UMax, 2),
            "uadd.sat" => Int(UAddSat, 2), "sadd.sat" => Int(SAddSat, 2),
            "usub.sat" => Int(USubSat, 2), "ssub.sat" => Int(SSubSat, 2),
            "ushl.sat" => Int(UShlSat, 2), "sshl.sat" => Int(SShlSat, 2),
            "fshl" => Int(FShl, 3), "fshr" => Int(FShr, 3),
            "ctpop" => Int(Ctpop, 1), "bswap" => Int(BSwap, 1), "bitreverse" => Int(BitReverse, 1),
            "abs" => IntWithPromise(Abs, InstFlags::empty()),
            "ctlz" => IntWithPromise(Ctlz, InstFlags::NON_ZERO), "cttz" => IntWithPromise(Cttz, InstFlags::NON_ZERO),
            "uadd.with.overflow" => Overflow(UAddO), "sadd.with.overflow" => Overflow(SAddO),
            "usub.with.overflow" => Overflow(USubO), "ssub.with.overflow" => Overflow(SSubO),
            "umul.with.overflow" => Overflow(UMulO), "smul.with.overflow" => Overflow(SMulO),
            "scmp" => ThreeWayCompare(IntPredicate::Slt), "ucmp" => ThreeWayCompare(IntPredicate::Ult),
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn float(name: &str) -> Option<Generic> {
        use {G::*, Generic::*};
        Some(match name {
            "fma" => Float(Fma, 3), "fmuladd" => Float(FMulAdd, 3),
            "fabs" => Float(FAbs, 1), "copysign" => Float(FCopySign, 2), "canonicalize" => Float(FCanonicalize, 1),
            "minnum" => Float(FMinNum, 2), "maxnum" => Float(FMaxNum, 2),
            "minimum" => Float(FMinimum, 2), "maximum" => Float(FMaximum, 2),
            "minimumnum" => QuietMinMax(FMinNum), "maximumnum" => QuietMinMax(FMaxNum),
            "floor" => Float(FFloor, 1), "ceil" => Float(FCeil, 1), "trunc" => Float(FTrunc, 1),
            "rint" | "nearbyint" | "roundeven" => Float(FRint, 1), "round" => Float(FRound, 1),
            "lrint" | "llrint" => RoundToInt(FRint), "lround" | "llround" => RoundToInt(FRound),
            "sqrt" => Float(FSqrt, 1), "pow" => Float(FPow, 2),
            "exp" => Float(FExp, 1), "exp2" => Float(FExp2, 1), "exp10" => Float(FExp10, 1),
            "log" => Float(FLog, 1), "log2" => Float(FLog2, 1), "log10" => Float(FLog10, 1),
            "sin" => Float(FSin, 1), "cos" => Float(FCos, 1), "sincos" => SinCos,
            "powi" => FloatAndInt(FPowI), "ldexp" => FloatAndInt(FLdexp), "frexp" => Frexp, "modf" => Modf,
            "is.fpclass" => Generic::IsFpClass,
            "fptoui.sat" => SaturatingCast(FpToUiSat), "fptosi.sat" => SaturatingCast(FpToSiSat),
            "convert.to.fp16" => ToHalfBits, "convert.from.fp16" => FromHalfBits,
            _ => return None,
        })
    }

    #[rustfmt::skip]
    fn reduction(name: &str) -> Option<Generic> {
        use G::*;
        Some(Generic::Reduce(match name.strip_prefix("vector.reduce.")? {
            "add" => Add, "mul" => Mul, "and" => And, "or" => Or, "xor" => Xor,
            "smin" => SMin, "smax" => SMax, "umin" => UMin, "umax" => UMax,
            "fadd" => FAdd, "fmul" => FMul, "fmin" => FMinNum, "fmax" => FMaxNum,
            "fminimum" => FMinimum, "fmaximum" => FMaximum,
            _ => return None,
        }))
    }

    fn other(name: &str) -> Option<Generic> {
        Some(match name.strip_prefix("experimental.").unwrap_or(name) {
            "lifetime.start" => Generic::Lifetime(G::LifetimeStart),
            "lifetime.end" => Generic::Lifetime(G::LifetimeEnd),
            "assume" | "invariant.start" | "invariant.end" | "donothing" | "sideeffect" | "prefetch"
            | "pseudoprobe" | "fake.use" | "var.annotation" | "noalias.scope.decl" | "dbg.declare" | "dbg.value"
            | "dbg.assign" | "dbg.label" | "convergence.entry" | "convergence.loop" | "convergence.anchor" => {
                Generic::Marker
            }
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group" => Generic::Identity,
            "memcpy" | "memcpy.inline" => Generic::Block(G::MemCopy),
            "memmove" => Generic::Block(G::MemMove),
            "memset" | "memset.inline" => Generic::Block(G::MemSet),
            "masked.load" | "masked.gather" => Generic::MaskedLoad,
            "masked.store" | "masked.scatter" => Generic::MaskedStore,
            "ptrmask" => Generic::PtrMask,
            "stepvector" => Generic::StepVector,
            "vector.reverse" => Generic::Reverse,
            "is.constant" => Generic::IsConstant,
            "objectsize" => Generic::ObjectSize,
            "trap" | "ubsantrap" => Generic::Trap,
            _ => return None,
        })
    }
}
