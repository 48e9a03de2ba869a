//! The operations of a program, with the guards that make each total and the promises that each may carry.

use crate::matrix::Product;
use crate::program::FEWEST_LANES;
use crate::types::{Scalar, Type};

/// An enumeration whose members have names in LLVM IR.
macro_rules! spelled {
    ($name:ident { $($member:ident = $text:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($member),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$member),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$member => $text),* }
            }
        }
    };
}

spelled!(IntOp {
    Add = "add", Sub = "sub", Mul = "mul", And = "and", Or = "or", Xor = "xor",
    Shl = "shl", LShr = "lshr", AShr = "ashr", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
    SMin = "llvm.smin", SMax = "llvm.smax", UMin = "llvm.umin", UMax = "llvm.umax",
    UAddSat = "llvm.uadd.sat", SAddSat = "llvm.sadd.sat", USubSat = "llvm.usub.sat", SSubSat = "llvm.ssub.sat",
    UShlSat = "llvm.ushl.sat", SShlSat = "llvm.sshl.sat", FShl = "llvm.fshl", FShr = "llvm.fshr",
    Abs = "llvm.abs", Ctpop = "llvm.ctpop", Ctlz = "llvm.ctlz", Cttz = "llvm.cttz",
    BSwap = "llvm.bswap", BitReverse = "llvm.bitreverse", SCmp = "llvm.scmp", UCmp = "llvm.ucmp",
});

spelled!(FloatOp {
    Add = "fadd", Sub = "fsub", Mul = "fmul", Div = "fdiv", Rem = "frem", Neg = "fneg",
    Fma = "llvm.fma", Sqrt = "llvm.sqrt", Abs = "llvm.fabs", CopySign = "llvm.copysign",
    MinNum = "llvm.minnum", MaxNum = "llvm.maxnum", Minimum = "llvm.minimum", Maximum = "llvm.maximum",
    MinimumNum = "llvm.minimumnum", MaximumNum = "llvm.maximumnum", Canonicalize = "llvm.canonicalize",
    Floor = "llvm.floor", Ceil = "llvm.ceil", Trunc = "llvm.trunc", Rint = "llvm.rint", Round = "llvm.round",
});

spelled!(Cast {
    Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
    UiToFp = "uitofp", SiToFp = "sitofp", FpToUi = "fptoui", FpToSi = "fptosi",
    FpToUiSat = "llvm.fptoui.sat", FpToSiSat = "llvm.fptosi.sat",
});

spelled!(IntTest {
    Eq = "eq", Ne = "ne", Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
});

spelled!(FloatTest {
    False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
    Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
});

spelled!(AtomicOp {
    Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Or = "or", Xor = "xor", Nand = "nand",
    SMin = "min", SMax = "max", UMin = "umin", UMax = "umax", IncWrap = "uinc_wrap", DecWrap = "udec_wrap",
    SubCond = "usub_cond", SubSat = "usub_sat", FAdd = "fadd", FSub = "fsub", CmpXchg = "cmpxchg",
});

/// What an instruction may claim about its operands, on pain of poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    NoUnsignedWrap,
    NoSignedWrap,
    Exact,
    Disjoint,
    NonNegative,
    SameSign,
    NoNans,
    NoInfinities,
    /// The operand is not the one that the last argument of `llvm.abs`, `llvm.ctlz` or `llvm.cttz` makes poison.
    NoCornerCase,
    /// A multiply-add gives the same if it rounds twice, so it can be left to the compiler whether to fuse.
    Contracts,
}

impl Promise {
    /// The flag that makes the promise, after a space. It is empty if the promise is made in another way.
    pub fn flag(self) -> &'static str {
        match self {
            Promise::NoUnsignedWrap => " nuw",
            Promise::NoSignedWrap => " nsw",
            Promise::Exact => " exact",
            Promise::Disjoint => " disjoint",
            Promise::NonNegative => " nneg",
            Promise::SameSign => " samesign",
            Promise::NoNans => " nnan",
            Promise::NoInfinities => " ninf",
            Promise::NoCornerCase | Promise::Contracts => "",
        }
    }
}

impl IntOp {
    pub fn arity(self) -> usize {
        use IntOp::*;
        match self {
            Abs | Ctpop | Ctlz | Cttz | BSwap | BitReverse => 1,
            FShl | FShr => 3,
            _ => 2,
        }
    }

    pub fn is_shift(self) -> bool {
        matches!(self, IntOp::Shl | IntOp::LShr | IntOp::AShr | IntOp::UShlSat | IntOp::SShlSat)
    }

    pub fn is_division(self) -> bool {
        matches!(self, IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem)
    }

    pub fn exists_for(self, ty: Scalar) -> bool {
        match self {
            IntOp::BSwap => ty.bits().is_multiple_of(16),
            IntOp::SCmp | IntOp::UCmp => ty.bits() > 1,
            _ => true,
        }
    }
}

impl FloatOp {
    pub fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            Neg | Sqrt | Abs | Canonicalize | Floor | Ceil | Trunc | Rint | Round => 1,
            Fma => 3,
            _ => 2,
        }
    }
}

impl Cast {
    pub fn converts(self, from: Scalar, to: Scalar) -> bool {
        let both_integers = !from.is_float() && !to.is_float();
        let both_floats = from.is_float() && to.is_float();
        match self {
            Cast::Trunc => both_integers && from.bits() > to.bits(),
            Cast::ZExt | Cast::SExt => both_integers && from.bits() < to.bits(),
            Cast::FpTrunc => both_floats && from.bits() > to.bits(),
            Cast::FpExt => both_floats && from.bits() < to.bits(),
            Cast::UiToFp | Cast::SiToFp => !from.is_float() && to.is_float(),
            Cast::FpToUi | Cast::FpToSi | Cast::FpToUiSat | Cast::FpToSiSat => from.is_float() && !to.is_float(),
        }
    }
}

/// How the bits of an integer are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// An operation that works on each element by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Elementwise {
    Int(IntOp),
    Float(FloatOp),
    Cast(Cast),
    IntTest(IntTest),
    FloatTest(FloatTest),
    /// Whether the addition, subtraction or multiplication overflows.
    Overflows {
        op: IntOp,
        sign: Sign,
    },
    /// `llvm.is.fpclass`, with a mask that does not tell the two kinds of NaN apart.
    Class(u32),
    Ldexp,
    /// The first result of `llvm.frexp`.
    Fraction,
    /// The second result of `llvm.frexp`.
    Exponent,
    Freeze,
}

/// An operation that reads other lanes of the wave. An inactive lane reads as zero, unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CrossLane {
    /// The lanes where the operand is true, as an `i64`.
    Ballot,
    /// How many lower lanes have a true operand.
    Rank,
    /// The operand in the lowest active lane.
    First,
    /// The first operand, in the active lane that the uniform second one names.
    Read,
    /// The first operand, in the lane whose number is this one's xor the second.
    Butterfly,
    /// The operand in the lane whose number these masks make of this one's.
    Swizzle { and: usize, or: usize, xor: usize },
    /// The second operand from a lane of the same row; the first where there is none, unless it is to `zero_fill`.
    Dpp { control: usize, rows: usize, banks: usize, zero_fill: bool },
}

impl CrossLane {
    /// A butterfly or a swizzle stays within a group of this many lanes.
    pub const REACH: usize = 32;
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Each(Elementwise),
    /// The condition is a scalar or a vector.
    Select,
    Bitcast,
    /// A vector of the operands.
    Build,
    Extract,
    Insert,
    Shuffle(Vec<usize>),
    Reduce(IntOp),
    CrossLane(CrossLane),
    /// A product of matrices of signed bytes, eight in each `i64`, plus a square one of `i32`. It takes a full wave.
    MatrixProduct,
    /// Another matrix product, of integers so small that it is exact. It takes full waves.
    ExactProduct(Product),
}

/// Replaces the operands for which an operation is undefined or may give several results.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Guard {
    /// Takes the remainder.
    Below(usize),
    /// Gives 1 for 0.
    NonZero,
    /// Gives 1 for 0, and for -1 under the least dividend.
    SignedDivisor,
    /// Gives 1 for a NaN, whose sign and payload are the compiler's choice.
    Number,
    /// Gives a quiet NaN for a signalling one.
    Quiet,
    /// Gives 0 for what is not strictly between the two.
    Between(f64, f64),
    /// Gives 0 for an infinity or a NaN.
    Finite,
}

impl Op {
    /// The guard of operand `index`. `first` is the first operand's type.
    pub fn guard(&self, index: usize, first: Type, result: Type) -> Option<Guard> {
        use Elementwise::*;
        let range = 2f64.powi(result.element.bits() as i32);
        Some(match (self, index) {
            (Op::Each(Int(op)), 1) if op.is_shift() => Guard::Below(first.element.bits() as usize),
            (Op::Each(Int(IntOp::UDiv | IntOp::URem)), 1) => Guard::NonZero,
            (Op::Each(Int(IntOp::SDiv | IntOp::SRem)), 1) => Guard::SignedDivisor,
            (Op::Each(Float(FloatOp::CopySign)), 1) => Guard::Number,
            (Op::Each(Float(FloatOp::MinNum | FloatOp::MaxNum)), _) => Guard::Quiet,
            (Op::Each(Cast(self::Cast::FpToUi)), _) => Guard::Between(-1.0, range),
            (Op::Each(Cast(self::Cast::FpToSi)), _) => Guard::Between(-range / 2.0, range / 2.0),
            (Op::Each(Exponent), _) => Guard::Finite,
            (Op::Bitcast, _) if first.is_float() => Guard::Number,
            (Op::Extract, 1) | (Op::Insert, 2) => Guard::Below(first.len),
            (Op::CrossLane(CrossLane::Read), 1) => Guard::Below(FEWEST_LANES),
            (Op::CrossLane(CrossLane::Butterfly), 1) => Guard::Below(CrossLane::REACH),
            _ => return None,
        })
    }
}

impl Elementwise {
    pub fn promises(self) -> &'static [Promise] {
        use {Elementwise::*, Promise::*};
        match self {
            Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl) | Cast(self::Cast::Trunc) => {
                &[NoUnsignedWrap, NoSignedWrap]
            }
            Int(IntOp::UDiv | IntOp::SDiv | IntOp::LShr | IntOp::AShr) => &[Exact],
            Int(IntOp::Or) => &[Disjoint],
            Int(IntOp::Abs | IntOp::Ctlz | IntOp::Cttz) => &[NoCornerCase],
            Cast(self::Cast::ZExt | self::Cast::UiToFp) => &[NonNegative],
            IntTest(_) => &[SameSign],
            Float(FloatOp::Fma) => &[NoNans, NoInfinities, Contracts],
            Float(_) | FloatTest(_) => &[NoNans, NoInfinities],
            _ => &[],
        }
    }
}
