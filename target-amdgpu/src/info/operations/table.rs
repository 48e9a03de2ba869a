//! The table of operations. The rows of one generic opcode stand together; otherwise their order means nothing.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::G::*;
use comber_mir::{FloatPredicate as Float, G, IntPredicate as Int, Type};

use super::Case::{HighWord, Inverted, LowWord, Width};
use super::Sources::{Clamped, EachWord, LowField, Reversed, SecondNegated, Twice};
use super::{Case, Fusion, Operation, Sources};

const I1: Type = Type::I1;
const I32: Type = Type::I32;
const I64: Type = Type::I64;
const F16: Type = Type::F16;
const F32: Type = Type::F32;
const F64: Type = Type::F64;
const V2I16: Type = Type::I16.vector(2);
const V2F16: Type = Type::F16.vector(2);
const V2F32: Type = Type::F32.vector(2);

/// An operation whose result has its operands' type, and that only the VALU has.
const fn vector(generic: G, ty: Type, vector: Opcode) -> Operation {
    Operation { generic, case: Case::Plain, from: ty, to: ty, scalar: None, vector, sources: Sources::Same }
}

const fn int_test(predicate: Int, ty: Type, opcode: Opcode) -> Operation {
    vector(ICmp, ty, opcode).case(Case::IntTest(predicate)).gives(I1)
}

const fn float_test(predicate: Float, ty: Type, opcode: Opcode) -> Operation {
    vector(FCmp, ty, opcode).case(Case::FloatTest(predicate)).gives(I1)
}

impl Operation {
    const fn scalar(self, scalar: Opcode) -> Self {
        Operation { scalar: Some(scalar), ..self }
    }

    const fn gives(self, to: Type) -> Self {
        Operation { to, ..self }
    }

    const fn case(self, case: Case) -> Self {
        Operation { case, ..self }
    }

    const fn sources(self, sources: Sources) -> Self {
        Operation { sources, ..self }
    }
}

pub(super) static OPERATIONS: &[Operation] = &[
    // Integers. What has no row for `I64` is done a word at a time.
    vector(Copy, I32, op::V_MOV_B32_e64).scalar(op::S_MOV_B32),
    vector(Copy, I64, op::V_MOV_B32_e64).scalar(op::S_MOV_B64).sources(EachWord),
    vector(Add, I32, op::V_ADD_U32_e64).scalar(op::S_ADD_I32),
    vector(Add, I64, op::V_ADD_CO_U32_e64).scalar(op::S_ADD_U32).case(LowWord),
    vector(Add, I64, op::V_ADDC_U32_e64).scalar(op::S_ADDC_U32).case(HighWord),
    vector(Add, V2I16, op::V_PK_ADD_U16),
    vector(Sub, I32, op::V_SUB_U32_e64).scalar(op::S_SUB_I32),
    vector(Sub, I64, op::V_SUB_CO_U32_e64).scalar(op::S_SUB_U32).case(LowWord),
    vector(Sub, I64, op::V_SUBB_U32_e64).scalar(op::S_SUBB_U32).case(HighWord),
    vector(Sub, V2I16, op::V_PK_SUB_I16),
    vector(Mul, I32, op::V_MUL_LO_U32_e64).scalar(op::S_MUL_I32),
    vector(Mul, V2I16, op::V_PK_MUL_LO_U16),
    vector(UMulH, I32, op::V_MUL_HI_U32_e64).scalar(op::S_MUL_HI_U32),
    vector(SMulH, I32, op::V_MUL_HI_I32_e64).scalar(op::S_MUL_HI_I32),
    vector(And, I32, op::V_AND_B32_e64).scalar(op::S_AND_B32),
    vector(And, I64, op::V_AND_B32_e64).scalar(op::S_AND_B64).sources(EachWord),
    vector(Or, I32, op::V_OR_B32_e64).scalar(op::S_OR_B32),
    vector(Or, I64, op::V_OR_B32_e64).scalar(op::S_OR_B64).sources(EachWord),
    vector(Xor, I32, op::V_XOR_B32_e64).scalar(op::S_XOR_B32),
    vector(Xor, I64, op::V_XOR_B32_e64).scalar(op::S_XOR_B64).sources(EachWord),
    vector(Xor, I32, op::V_XNOR_B32_e64).scalar(op::S_XNOR_B32).case(Inverted),
    vector(Xor, I64, op::V_XNOR_B32_e64).scalar(op::S_XNOR_B64).case(Inverted).sources(EachWord),
    vector(Shl, I32, op::V_LSHLREV_B32_e64).scalar(op::S_LSHL_B32).sources(Reversed),
    vector(Shl, I64, op::V_LSHLREV_B64_e64).scalar(op::S_LSHL_B64).sources(Reversed),
    vector(Shl, V2I16, op::V_PK_LSHLREV_B16).sources(Reversed),
    vector(LShr, I32, op::V_LSHRREV_B32_e64).scalar(op::S_LSHR_B32).sources(Reversed),
    vector(LShr, I64, op::V_LSHRREV_B64_e64).scalar(op::S_LSHR_B64).sources(Reversed),
    vector(LShr, V2I16, op::V_PK_LSHRREV_B16).sources(Reversed),
    vector(AShr, I32, op::V_ASHRREV_I32_e64).scalar(op::S_ASHR_I32).sources(Reversed),
    vector(AShr, I64, op::V_ASHRREV_I64_e64).scalar(op::S_ASHR_I64).sources(Reversed),
    vector(AShr, V2I16, op::V_PK_ASHRREV_I16).sources(Reversed),
    vector(UMin, I32, op::V_MIN_U32_e64).scalar(op::S_MIN_U32),
    vector(UMin, V2I16, op::V_PK_MIN_U16),
    vector(UMax, I32, op::V_MAX_U32_e64).scalar(op::S_MAX_U32),
    vector(UMax, V2I16, op::V_PK_MAX_U16),
    vector(SMin, I32, op::V_MIN_I32_e64).scalar(op::S_MIN_I32),
    vector(SMin, V2I16, op::V_PK_MIN_I16),
    vector(SMax, I32, op::V_MAX_I32_e64).scalar(op::S_MAX_I32),
    vector(SMax, V2I16, op::V_PK_MAX_I16),
    vector(UAddSat, I32, op::V_ADD_U32_e64).sources(Clamped),
    vector(USubSat, I32, op::V_SUB_U32_e64).sources(Clamped),
    vector(SAddSat, I32, op::V_ADD_I32_e64).sources(Clamped),
    vector(SSubSat, I32, op::V_SUB_I32_e64).sources(Clamped),
    vector(Ctlz, I32, op::V_FFBH_U32_e64).scalar(op::S_FLBIT_I32_B32),
    vector(Cttz, I32, op::V_FFBL_B32_e64).scalar(op::S_FF1_I32_B32),
    vector(Ctpop, I32, op::V_BCNT_U32_B32_e64).scalar(op::S_BCNT1_I32_B32),
    vector(BitReverse, I32, op::V_BFREV_B32_e64).scalar(op::S_BREV_B32),
    vector(SExtInReg, I32, op::V_BFE_I32_e64).scalar(op::S_SEXT_I32_I8).case(Width(8)).sources(LowField(8)),
    vector(SExtInReg, I32, op::V_BFE_I32_e64).scalar(op::S_SEXT_I32_I16).case(Width(16)).sources(LowField(16)),
    // Floats.
    vector(FAdd, F16, op::V_ADD_F16_e64).scalar(op::S_ADD_F16),
    vector(FAdd, F32, op::V_ADD_F32_e64).scalar(op::S_ADD_F32),
    vector(FAdd, F64, op::V_ADD_F64_e64),
    vector(FAdd, V2F16, op::V_PK_ADD_F16),
    vector(FAdd, V2F32, op::V_PK_ADD_F32),
    vector(FSub, F16, op::V_SUB_F16_e64).scalar(op::S_SUB_F16),
    vector(FSub, F32, op::V_SUB_F32_e64).scalar(op::S_SUB_F32),
    vector(FSub, F64, op::V_ADD_F64_e64).sources(SecondNegated),
    vector(FSub, V2F16, op::V_PK_ADD_F16).sources(SecondNegated),
    vector(FSub, V2F32, op::V_PK_ADD_F32).sources(SecondNegated),
    vector(FMul, F16, op::V_MUL_F16_e64).scalar(op::S_MUL_F16),
    vector(FMul, F32, op::V_MUL_F32_e64).scalar(op::S_MUL_F32),
    vector(FMul, F64, op::V_MUL_F64_e64),
    vector(FMul, V2F16, op::V_PK_MUL_F16),
    vector(FMul, V2F32, op::V_PK_MUL_F32),
    vector(Fma, F16, op::V_FMA_F16_gfx9_e64).scalar(op::S_FMAC_F16),
    vector(Fma, F32, op::V_FMA_F32_e64).scalar(op::S_FMAC_F32),
    vector(Fma, F64, op::V_FMA_F64_e64),
    vector(Fma, V2F16, op::V_PK_FMA_F16),
    vector(Fma, V2F32, op::V_PK_FMA_F32),
    vector(FMinNum, F16, op::V_MIN_F16_e64).scalar(op::S_MIN_F16),
    vector(FMinNum, F32, op::V_MIN_F32_e64).scalar(op::S_MIN_F32),
    vector(FMinNum, F64, op::V_MIN_F64_e64),
    vector(FMinNum, V2F16, op::V_PK_MIN_F16),
    vector(FMaxNum, F16, op::V_MAX_F16_e64).scalar(op::S_MAX_F16),
    vector(FMaxNum, F32, op::V_MAX_F32_e64).scalar(op::S_MAX_F32),
    vector(FMaxNum, F64, op::V_MAX_F64_e64),
    vector(FMaxNum, V2F16, op::V_PK_MAX_F16),
    vector(FMinimum, F16, op::V_MINIMUM_F16_fake16_e64).scalar(op::S_MINIMUM_F16),
    vector(FMinimum, F32, op::V_MINIMUM_F32_e64).scalar(op::S_MINIMUM_F32),
    vector(FMinimum, F64, op::V_MINIMUM_F64_e64),
    vector(FMinimum, V2F16, op::V_PK_MINIMUM_F16),
    vector(FMaximum, F16, op::V_MAXIMUM_F16_fake16_e64).scalar(op::S_MAXIMUM_F16),
    vector(FMaximum, F32, op::V_MAXIMUM_F32_e64).scalar(op::S_MAXIMUM_F32),
    vector(FMaximum, F64, op::V_MAXIMUM_F64_e64),
    vector(FMaximum, V2F16, op::V_PK_MAXIMUM_F16),
    vector(FCanonicalize, F16, op::V_MAX_F16_e64).sources(Twice),
    vector(FCanonicalize, F32, op::V_MAX_F32_e64).sources(Twice),
    vector(FCanonicalize, F64, op::V_MAX_F64_e64).sources(Twice),
    vector(FFloor, F16, op::V_FLOOR_F16_e64).scalar(op::S_FLOOR_F16),
    vector(FFloor, F32, op::V_FLOOR_F32_e64).scalar(op::S_FLOOR_F32),
    vector(FFloor, F64, op::V_FLOOR_F64_e64),
    vector(FCeil, F16, op::V_CEIL_F16_e64).scalar(op::S_CEIL_F16),
    vector(FCeil, F32, op::V_CEIL_F32_e64).scalar(op::S_CEIL_F32),
    vector(FCeil, F64, op::V_CEIL_F64_e64),
    vector(FTrunc, F16, op::V_TRUNC_F16_e64).scalar(op::S_TRUNC_F16),
    vector(FTrunc, F32, op::V_TRUNC_F32_e64).scalar(op::S_TRUNC_F32),
    vector(FTrunc, F64, op::V_TRUNC_F64_e64),
    vector(FRint, F16, op::V_RNDNE_F16_e64).scalar(op::S_RNDNE_F16),
    vector(FRint, F32, op::V_RNDNE_F32_e64).scalar(op::S_RNDNE_F32),
    vector(FRint, F64, op::V_RNDNE_F64_e64),
    vector(FLdexp, F16, op::V_LDEXP_F16_e64),
    vector(FLdexp, F32, op::V_LDEXP_F32_e64),
    vector(FLdexp, F64, op::V_LDEXP_F64_e64),
    vector(IsFpClass, F16, op::V_CMP_CLASS_F16_e64).gives(I1),
    vector(IsFpClass, F32, op::V_CMP_CLASS_F32_e64).gives(I1),
    vector(IsFpClass, F64, op::V_CMP_CLASS_F64_e64).gives(I1),
    // Conversions.
    vector(FpExt, F16, op::V_CVT_F32_F16_e64).gives(F32).scalar(op::S_CVT_F32_F16),
    vector(FpExt, F32, op::V_CVT_F64_F32_e64).gives(F64),
    vector(FpTrunc, F32, op::V_CVT_F16_F32_e64).gives(F16).scalar(op::S_CVT_F16_F32),
    vector(FpTrunc, F64, op::V_CVT_F32_F64_e64).gives(F32),
    vector(FpToSiSat, F32, op::V_CVT_I32_F32_e64).gives(I32).scalar(op::S_CVT_I32_F32),
    vector(FpToSiSat, F64, op::V_CVT_I32_F64_e64).gives(I32),
    vector(FpToUiSat, F32, op::V_CVT_U32_F32_e64).gives(I32).scalar(op::S_CVT_U32_F32),
    vector(FpToUiSat, F64, op::V_CVT_U32_F64_e64).gives(I32),
    vector(SiToFp, I32, op::V_CVT_F32_I32_e64).gives(F32).scalar(op::S_CVT_F32_I32),
    vector(SiToFp, I32, op::V_CVT_F64_I32_e64).gives(F64),
    vector(UiToFp, I32, op::V_CVT_F32_U32_e64).gives(F32).scalar(op::S_CVT_F32_U32),
    vector(UiToFp, I32, op::V_CVT_F64_U32_e64).gives(F64),
    // Comparisons. The scalar instructions set SCC, and the vector ones a lane mask.
    int_test(Int::Eq, I32, op::V_CMP_EQ_U32_e64).scalar(op::S_CMP_EQ_U32),
    int_test(Int::Ne, I32, op::V_CMP_NE_U32_e64).scalar(op::S_CMP_LG_U32),
    int_test(Int::Ugt, I32, op::V_CMP_GT_U32_e64).scalar(op::S_CMP_GT_U32),
    int_test(Int::Uge, I32, op::V_CMP_GE_U32_e64).scalar(op::S_CMP_GE_U32),
    int_test(Int::Ult, I32, op::V_CMP_LT_U32_e64).scalar(op::S_CMP_LT_U32),
    int_test(Int::Ule, I32, op::V_CMP_LE_U32_e64).scalar(op::S_CMP_LE_U32),
    int_test(Int::Sgt, I32, op::V_CMP_GT_I32_e64).scalar(op::S_CMP_GT_I32),
    int_test(Int::Sge, I32, op::V_CMP_GE_I32_e64).scalar(op::S_CMP_GE_I32),
    int_test(Int::Slt, I32, op::V_CMP_LT_I32_e64).scalar(op::S_CMP_LT_I32),
    int_test(Int::Sle, I32, op::V_CMP_LE_I32_e64).scalar(op::S_CMP_LE_I32),
    int_test(Int::Eq, I64, op::V_CMP_EQ_U64_e64).scalar(op::S_CMP_EQ_U64),
    int_test(Int::Ne, I64, op::V_CMP_NE_U64_e64).scalar(op::S_CMP_LG_U64),
    int_test(Int::Ugt, I64, op::V_CMP_GT_U64_e64),
    int_test(Int::Uge, I64, op::V_CMP_GE_U64_e64),
    int_test(Int::Ult, I64, op::V_CMP_LT_U64_e64),
    int_test(Int::Ule, I64, op::V_CMP_LE_U64_e64),
    int_test(Int::Sgt, I64, op::V_CMP_GT_I64_e64),
    int_test(Int::Sge, I64, op::V_CMP_GE_I64_e64),
    int_test(Int::Slt, I64, op::V_CMP_LT_I64_e64),
    int_test(Int::Sle, I64, op::V_CMP_LE_I64_e64),
    float_test(Float::Oeq, F32, op::V_CMP_EQ_F32_e64).scalar(op::S_CMP_EQ_F32),
    float_test(Float::Ogt, F32, op::V_CMP_GT_F32_e64).scalar(op::S_CMP_GT_F32),
    float_test(Float::Oge, F32, op::V_CMP_GE_F32_e64).scalar(op::S_CMP_GE_F32),
    float_test(Float::Olt, F32, op::V_CMP_LT_F32_e64).scalar(op::S_CMP_LT_F32),
    float_test(Float::Ole, F32, op::V_CMP_LE_F32_e64).scalar(op::S_CMP_LE_F32),
    float_test(Float::One, F32, op::V_CMP_LG_F32_e64).scalar(op::S_CMP_LG_F32),
    float_test(Float::Ord, F32, op::V_CMP_O_F32_e64).scalar(op::S_CMP_O_F32),
    float_test(Float::Uno, F32, op::V_CMP_U_F32_e64).scalar(op::S_CMP_U_F32),
    float_test(Float::Ueq, F32, op::V_CMP_NLG_F32_e64).scalar(op::S_CMP_NLG_F32),
    float_test(Float::Ugt, F32, op::V_CMP_NLE_F32_e64).scalar(op::S_CMP_NLE_F32),
    float_test(Float::Uge, F32, op::V_CMP_NLT_F32_e64).scalar(op::S_CMP_NLT_F32),
    float_test(Float::Ult, F32, op::V_CMP_NGE_F32_e64).scalar(op::S_CMP_NGE_F32),
    float_test(Float::Ule, F32, op::V_CMP_NGT_F32_e64).scalar(op::S_CMP_NGT_F32),
    float_test(Float::Une, F32, op::V_CMP_NEQ_F32_e64).scalar(op::S_CMP_NEQ_F32),
    float_test(Float::Oeq, F16, op::V_CMP_EQ_F16_e64).scalar(op::S_CMP_EQ_F16),
    float_test(Float::Ogt, F16, op::V_CMP_GT_F16_e64).scalar(op::S_CMP_GT_F16),
    float_test(Float::Oge, F16, op::V_CMP_GE_F16_e64).scalar(op::S_CMP_GE_F16),
    float_test(Float::Olt, F16, op::V_CMP_LT_F16_e64).scalar(op::S_CMP_LT_F16),
    float_test(Float::Ole, F16, op::V_CMP_LE_F16_e64).scalar(op::S_CMP_LE_F16),
    float_test(Float::One, F16, op::V_CMP_LG_F16_e64).scalar(op::S_CMP_LG_F16),
    float_test(Float::Ord, F16, op::V_CMP_O_F16_e64).scalar(op::S_CMP_O_F16),
    float_test(Float::Uno, F16, op::V_CMP_U_F16_e64).scalar(op::S_CMP_U_F16),
    float_test(Float::Ueq, F16, op::V_CMP_NLG_F16_e64).scalar(op::S_CMP_NLG_F16),
    float_test(Float::Ugt, F16, op::V_CMP_NLE_F16_e64).scalar(op::S_CMP_NLE_F16),
    float_test(Float::Uge, F16, op::V_CMP_NLT_F16_e64).scalar(op::S_CMP_NLT_F16),
    float_test(Float::Ult, F16, op::V_CMP_NGE_F16_e64).scalar(op::S_CMP_NGE_F16),
    float_test(Float::Ule, F16, op::V_CMP_NGT_F16_e64).scalar(op::S_CMP_NGT_F16),
    float_test(Float::Une, F16, op::V_CMP_NEQ_F16_e64).scalar(op::S_CMP_NEQ_F16),
    float_test(Float::Oeq, F64, op::V_CMP_EQ_F64_e64),
    float_test(Float::Ogt, F64, op::V_CMP_GT_F64_e64),
    float_test(Float::Oge, F64, op::V_CMP_GE_F64_e64),
    float_test(Float::Olt, F64, op::V_CMP_LT_F64_e64),
    float_test(Float::Ole, F64, op::V_CMP_LE_F64_e64),
    float_test(Float::One, F64, op::V_CMP_LG_F64_e64),
    float_test(Float::Ord, F64, op::V_CMP_O_F64_e64),
    float_test(Float::Uno, F64, op::V_CMP_U_F64_e64),
    float_test(Float::Ueq, F64, op::V_CMP_NLG_F64_e64),
    float_test(Float::Ugt, F64, op::V_CMP_NLE_F64_e64),
    float_test(Float::Uge, F64, op::V_CMP_NLT_F64_e64),
    float_test(Float::Ult, F64, op::V_CMP_NGE_F64_e64),
    float_test(Float::Ule, F64, op::V_CMP_NGT_F64_e64),
    float_test(Float::Une, F64, op::V_CMP_NEQ_F64_e64),
];

const fn fusion(outer: G, inner: G, opcode: Opcode) -> Fusion {
    Fusion { outer, inner, opcode }
}

/// Selection takes the first that matches and that the processor has.
pub(crate) static FUSIONS: &[Fusion] = &[
    fusion(Add, Shl, op::V_LSHL_ADD_U32_e64),
    fusion(Add, Add, op::V_ADD3_U32_e64),
    fusion(Add, Xor, op::V_XAD_U32_e64),
    fusion(Shl, Add, op::V_ADD_LSHL_U32_e64),
    fusion(Or, Shl, op::V_LSHL_OR_B32_e64),
    fusion(Or, And, op::V_AND_OR_B32_e64),
    fusion(Or, Or, op::V_OR3_B32_e64),
    fusion(Xor, Xor, op::V_XOR3_B32_e64),
    fusion(UMin, UMin, op::V_MIN3_U32_e64),
    fusion(UMax, UMax, op::V_MAX3_U32_e64),
    fusion(SMin, SMin, op::V_MIN3_I32_e64),
    fusion(SMax, SMax, op::V_MAX3_I32_e64),
];
