//! The table of intrinsics, whose order means nothing. A row starts from one of the [`kinds`], and lists its results
//! before its arguments.

mod kinds;
mod roles;

use comber_amdgpu_mc::OperandName::{
    ByteSel, Data0, DstIn, Offset, Sbase, Simm16, Soffset, Src0, Src0Sel, Src1, Vaddr,
};
use comber_amdgpu_mc::imm::sdwa;
use comber_amdgpu_mc::op;
use comber_mir::{AtomicOp, G};

use self::kinds::*;
use self::roles::*;
use super::row::BufferKind::{Atomic, CmpSwap, Load, LoadFormat, LoadLds, Store, StoreFormat};
use super::row::Lanes::{Divergent, LikeArguments, Scalar, ScalarIfUniform};
use super::row::Role::{M0, Operand, Scaled, Unused};
use super::row::{Row, Traits};
use super::signature::shapes::*;

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $builtin:ident = $row:expr;)*) => {
        /// An intrinsic: a row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Builtin {
            $($(#[$doc])* $builtin,)*
        }

        static ROWS: &[Row] = &[$($row,)*];

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$builtin,)*];

            #[inline]
            pub const fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }
    };
}

intrinsics! {
    // Buffers. Each row also stands for its twin with `ptr.` in the name, whose resource is a pointer.
    RawLoad = raw("raw.buffer.load", Load);
    RawStore = raw("raw.buffer.store", Store);
    RawLoadFormat = raw("raw.buffer.load.format", LoadFormat).with(Traits::FLOAT_TWIN);
    RawStoreFormat = raw("raw.buffer.store.format", StoreFormat).args(&[T_FLOAT_DATA, RESOURCE, I32, I32, I32]);
    RawLoadLds = raw("raw.buffer.load.lds", LoadLds);
    RawLoadAsyncLds = raw("raw.buffer.load.async.lds", LoadLds).with(Traits::ASYNC);
    RawAtomicCmpswap = raw("raw.buffer.atomic.cmpswap", CmpSwap);
    RawAtomicSwap = raw("raw.buffer.atomic.swap", Atomic(AtomicOp::Xchg));
    RawAtomicAdd = raw("raw.buffer.atomic.add", Atomic(AtomicOp::Add));
    RawAtomicSub = raw("raw.buffer.atomic.sub", Atomic(AtomicOp::Sub));
    RawAtomicSmin = raw("raw.buffer.atomic.smin", Atomic(AtomicOp::Min));
    RawAtomicUmin = raw("raw.buffer.atomic.umin", Atomic(AtomicOp::UMin));
    RawAtomicSmax = raw("raw.buffer.atomic.smax", Atomic(AtomicOp::Max));
    RawAtomicUmax = raw("raw.buffer.atomic.umax", Atomic(AtomicOp::UMax));
    RawAtomicAnd = raw("raw.buffer.atomic.and", Atomic(AtomicOp::And));
    RawAtomicOr = raw("raw.buffer.atomic.or", Atomic(AtomicOp::Or));
    RawAtomicXor = raw("raw.buffer.atomic.xor", Atomic(AtomicOp::Xor));
    RawAtomicInc = raw("raw.buffer.atomic.inc", Atomic(AtomicOp::UIncWrap));
    RawAtomicDec = raw("raw.buffer.atomic.dec", Atomic(AtomicOp::UDecWrap));
    RawAtomicCondSub = raw("raw.buffer.atomic.cond.sub.u32", Atomic(AtomicOp::USubCond));
    RawAtomicSubClamp = raw("raw.buffer.atomic.sub.clamp.u32", Atomic(AtomicOp::USubSat));
    RawAtomicFadd = raw("raw.buffer.atomic.fadd", Atomic(AtomicOp::FAdd));
    RawAtomicFmin = raw("raw.buffer.atomic.fmin", Atomic(AtomicOp::FMin));
    RawAtomicFmax = raw("raw.buffer.atomic.fmax", Atomic(AtomicOp::FMax));
    StructLoad = structured("struct.buffer.load", Load);
    StructStore = structured("struct.buffer.store", Store);
    StructLoadFormat = structured("struct.buffer.load.format", LoadFormat);
    StructStoreFormat = structured("struct.buffer.store.format", StoreFormat);
    StructLoadLds = structured("struct.buffer.load.lds", LoadLds);
    StructLoadAsyncLds = structured("struct.buffer.load.async.lds", LoadLds).with(Traits::ASYNC);
    StructAtomicCmpswap = structured("struct.buffer.atomic.cmpswap", CmpSwap);
    StructAtomicSwap = structured("struct.buffer.atomic.swap", Atomic(AtomicOp::Xchg));
    StructAtomicAdd = structured("struct.buffer.atomic.add", Atomic(AtomicOp::Add));
    StructAtomicSub = structured("struct.buffer.atomic.sub", Atomic(AtomicOp::Sub));
    StructAtomicSmin = structured("struct.buffer.atomic.smin", Atomic(AtomicOp::Min));
    StructAtomicUmin = structured("struct.buffer.atomic.umin", Atomic(AtomicOp::UMin));
    StructAtomicSmax = structured("struct.buffer.atomic.smax", Atomic(AtomicOp::Max));
    StructAtomicUmax = structured("struct.buffer.atomic.umax", Atomic(AtomicOp::UMax));
    StructAtomicAnd = structured("struct.buffer.atomic.and", Atomic(AtomicOp::And));
    StructAtomicOr = structured("struct.buffer.atomic.or", Atomic(AtomicOp::Or));
    StructAtomicXor = structured("struct.buffer.atomic.xor", Atomic(AtomicOp::Xor));
    StructAtomicInc = structured("struct.buffer.atomic.inc", Atomic(AtomicOp::UIncWrap));
    StructAtomicDec = structured("struct.buffer.atomic.dec", Atomic(AtomicOp::UDecWrap));
    StructAtomicCondSub = structured("struct.buffer.atomic.cond.sub.u32", Atomic(AtomicOp::USubCond));
    StructAtomicSubClamp = structured("struct.buffer.atomic.sub.clamp.u32", Atomic(AtomicOp::USubSat));
    StructAtomicFadd = structured("struct.buffer.atomic.fadd", Atomic(AtomicOp::FAdd));
    StructAtomicFmin = structured("struct.buffer.atomic.fmin", Atomic(AtomicOp::FMin));
    StructAtomicFmax = structured("struct.buffer.atomic.fmax", Atomic(AtomicOp::FMax));
    MakeBufferResource = custom("make.buffer.rsrc",
        &[RESOURCE_OR_FAT_POINTER], &[LONG_POINTER, I16, I32_OR_I64, I32], PURE, LikeArguments);
    ScalarBufferLoad = custom("s.buffer.load", &[SCALAR_DATA], &[v(4, I32), I32, I32], LOADS, ScalarIfUniform);

    // Other accesses to memory.
    GlobalLoadLds =
        custom("global.load.lds", &[], &[GLOBAL_POINTER, LDS_POINTER, I32, I32, I32], LOADS_AND_STORES, Divergent);
    LoadToLds =
        custom("load.to.lds", &[], &[GLOBAL_OR_FAT_POINTER, LDS_POINTER, I32, I32, I32], LOADS_AND_STORES, Divergent);
    GlobalLoadAsyncLds = custom("global.load.async.lds",
        &[], &[GLOBAL_POINTER, LDS_POINTER, I32, I32, I32], LOADS_AND_STORES, Divergent).with(Traits::ASYNC);
    LoadAsyncToLds = custom("load.async.to.lds",
        &[], &[GLOBAL_OR_FAT_POINTER, LDS_POINTER, I32, I32, I32], LOADS_AND_STORES, Divergent).with(Traits::ASYNC);
    /// Closes a group of asynchronous loads.
    AsyncMark = salu("asyncmark", op::ASYNCMARK, &[], &[]);
    /// Waits for all groups but so many of the newest.
    WaitAsyncMark = hint("wait.asyncmark", op::WAIT_ASYNCMARK, &[I16]);
    GlobalFAdd = float_atomic("global.atomic.fadd", AtomicOp::FAdd);
    GlobalFMin = float_atomic("global.atomic.fmin", AtomicOp::FMin);
    GlobalFMax = float_atomic("global.atomic.fmax", AtomicOp::FMax);
    FlatFAdd = float_atomic("flat.atomic.fadd", AtomicOp::FAdd);
    FlatFMin = float_atomic("flat.atomic.fmin", AtomicOp::FMin);
    FlatFMax = float_atomic("flat.atomic.fmax", AtomicOp::FMax);
    GlobalFMinNum = float_atomic("global.atomic.fmin.num", AtomicOp::FMin).args(POINTER_AND_FLOATS).optional_args(0);
    GlobalFMaxNum = float_atomic("global.atomic.fmax.num", AtomicOp::FMax).args(POINTER_AND_FLOATS).optional_args(0);
    FlatFMinNum = float_atomic("flat.atomic.fmin.num", AtomicOp::FMin).args(POINTER_AND_FLOATS).optional_args(0);
    FlatFMaxNum = float_atomic("flat.atomic.fmax.num", AtomicOp::FMax).args(POINTER_AND_FLOATS).optional_args(0);
    DsFAdd = float_atomic("ds.fadd", AtomicOp::FAdd);
    DsFMin = float_atomic("ds.fmin", AtomicOp::FMin);
    DsFMax = float_atomic("ds.fmax", AtomicOp::FMax);
    DsAppend = lds_counter("ds.append", op::DS_APPEND);
    DsConsume = lds_counter("ds.consume", op::DS_CONSUME);
    DsReadTr4 = transposing_load("ds.read.tr4.b64", op::DS_READ_B64_TR_B4, &[v(2, I32)], &[LDS_POINTER]);
    DsReadTr6 = transposing_load("ds.read.tr6.b96", op::DS_READ_B96_TR_B6, &[v(3, I32)], &[LDS_POINTER]);
    DsReadTr8 = transposing_load("ds.read.tr8.b64", op::DS_READ_B64_TR_B8, &[v(2, I32)], &[LDS_POINTER]);
    DsReadTr16 = transposing_load("ds.read.tr16.b64", op::DS_READ_B64_TR_B16, &[FOUR_HALVES], &[LDS_POINTER]);
    LoadTr8W32 = transposing_load("global.load.tr.b64", op::GLOBAL_LOAD_TR_B64_w32, &[v(2, I32)], &[GLOBAL_POINTER])
        .requires(WAVE32);
    LoadTr8W64 =
        transposing_load("global.load.tr.b64", op::GLOBAL_LOAD_TR_B64_w64, &[I32], &[GLOBAL_POINTER]).requires(WAVE64);
    LoadTr16W32 =
        transposing_load("global.load.tr.b128", op::GLOBAL_LOAD_TR_B128_w32, &[EIGHT_HALVES], &[GLOBAL_POINTER])
            .requires(WAVE32);
    LoadTr16W64 =
        transposing_load("global.load.tr.b128", op::GLOBAL_LOAD_TR_B128_w64, &[FOUR_HALVES], &[GLOBAL_POINTER])
            .requires(WAVE64);
    Prefetch = salu("s.prefetch.data", op::S_PREFETCH_DATA, &[], &[LONG_POINTER, I32])
        .effects(ORDERED).roles(&[Operand(Sbase), Operand(Soffset)]);
    BufferPrefetch = salu("s.buffer.prefetch.data", op::S_BUFFER_PREFETCH_DATA, &[], &[RESOURCE_POINTER, I32, I32])
        .effects(ORDERED).roles(&[Operand(Sbase), Scaled(Offset, 1), Operand(Soffset)]);
    IsShared = custom("is.shared", &[I1], &[FLAT_POINTER], PURE, LikeArguments);
    IsPrivate = custom("is.private", &[I1], &[FLAT_POINTER], PURE, LikeArguments);
    /// The high half of a flat address in LDS.
    SharedAperture = custom("comber.shared.aperture", &[I32], &[], PURE, Scalar);
    /// The high half of a flat address in scratch.
    PrivateAperture = custom("comber.private.aperture", &[I32], &[], PURE, Scalar);

    // A kernel's inputs.
    WorkitemIdX = input("workitem.id.x", &[I32], Divergent);
    WorkitemIdY = input("workitem.id.y", &[I32], Divergent);
    WorkitemIdZ = input("workitem.id.z", &[I32], Divergent);
    /// The three work-item ids as hardware gives them, ten bits each.
    PackedWorkitemIds = input("comber.packed.workitem.ids", &[I32], Divergent);
    WorkgroupIdX = input("workgroup.id.x", &[I32], Scalar);
    WorkgroupIdY = input("workgroup.id.y", &[I32], Scalar);
    WorkgroupIdZ = input("workgroup.id.z", &[I32], Scalar);
    WaveId = custom("wave.id", &[I32], &[], PURE, Scalar);
    KernargPtr = input("kernarg.segment.ptr", &[CONSTANT_POINTER], Scalar);
    ImplicitargPtr = input("implicitarg.ptr", &[CONSTANT_POINTER], Scalar);
    DispatchPtr = input("dispatch.ptr", &[CONSTANT_POINTER], Scalar);
    QueuePtr = input("queue.ptr", &[CONSTANT_POINTER], Scalar);
    DispatchId = input("dispatch.id", &[I64], Scalar);
    GroupStaticSize = custom("groupstaticsize", &[I32], &[], PURE, Scalar);
    WavefrontSize = custom("wavefrontsize", &[I32], &[], PURE, Scalar);

    // Calls and the stack.
    /// An argument that arrives in SGPRs, given the number of the first.
    ScalarInput = custom("comber.scalar.input", &[ANY_VALUE], &[I32], PURE, Scalar);
    /// An argument that arrives in VGPRs, given the number of the first.
    VectorInput = custom("comber.vector.input", &[ANY_VALUE], &[I32], PURE, Divergent);
    StackSave = generic("stacksave", &[STACK_POINTER], &[], WAVE_EFFECT).with(Traits::USES_STACK);
    StackRestore = generic("stackrestore", &[], &[STACK_POINTER], WAVE_EFFECT).with(Traits::USES_STACK);
    StackPointer = custom("comber.stack.pointer", &[ANY_WORD], &[], ORDERED, Scalar);
    SetStackPointer = custom("comber.set.stack.pointer", &[], &[ANY_WORD], WAVE_EFFECT, Divergent);
    /// Where the frame of a function other than a kernel starts.
    FrameBase = custom("comber.frame.base", &[I32], &[], PURE, Scalar);

    // Moves between lanes.
    ReadFirstLane = lane_read("readfirstlane", op::V_READFIRSTLANE_B32, &[T]);
    ReadLane = lane_read("readlane", op::V_READLANE_B32, &[T, I32]);
    WriteLane =
        lane_move("writelane", op::V_WRITELANE_B32, &[T, I32, T], &[Operand(Src0), Operand(Src1), Operand(DstIn)]);
    Permlane16 = lane_move("permlane16", op::V_PERMLANE16_B32_e64, &[T, T, I32, I32, I1, I1], LANE_PERMUTE);
    PermlaneX16 = lane_move("permlanex16", op::V_PERMLANEX16_B32_e64, &[T, T, I32, I32, I1, I1], LANE_PERMUTE);
    Permlane64 = lane_move("permlane64", op::V_PERMLANE64_B32, &[T], &[Operand(Src0)]);
    Permlane16Var = word_permute("permlane16.var", op::V_PERMLANE16_VAR_B32_e64);
    PermlaneX16Var = word_permute("permlanex16.var", op::V_PERMLANEX16_VAR_B32_e64);
    Permlane16Swap = row_swap("permlane16.swap", op::V_PERMLANE16_SWAP_B32_e64);
    Permlane32Swap = row_swap("permlane32.swap", op::V_PERMLANE32_SWAP_B32_e64);
    UpdateDpp = custom_lane_move("update.dpp", &[T], &[T, T, I32, I32, I32, I1]);
    MovDpp = custom_lane_move("mov.dpp", &[T_INTS], &[T_INTS, I32, I32, I32, I1]);
    MovDpp8 = custom_lane_move("mov.dpp8", &[T], &[T, I32]);
    DsBpermute = lds_permute("ds.bpermute", op::DS_BPERMUTE_B32, &[Operand(Vaddr), Operand(Data0)]);
    DsBpermuteFromAll = lds_permute("ds.bpermute.fi.b32", op::DS_BPERMUTE_FI_B32, &[Operand(Vaddr), Operand(Data0)]);
    DsPermute = lds_permute("ds.permute", op::DS_PERMUTE_B32, &[Operand(Vaddr), Operand(Data0)]);
    DsSwizzle = lds_permute("ds.swizzle", op::DS_SWIZZLE_B32, &[Operand(Vaddr), Scaled(Offset, 1)]);
    /// Its argument, in a scalar register if it is uniform.
    PreferScalar = custom("comber.prefer.scalar", &[T], &[T], PURE, ScalarIfUniform);

    // Lane masks, and reductions over the wave.
    Ballot = custom("ballot", &[MASK], &[I1], CONVERGENT, Scalar);
    InverseBallot = custom("inverse.ballot", &[I1], &[MASK], CONVERGENT, Divergent);
    CompareInts = custom("icmp", &[MASK], &[T_INT, T_INT, I32], CONVERGENT, Scalar);
    CompareFloats = custom("fcmp", &[MASK], &[T_FLOAT, T_FLOAT, I32], CONVERGENT, Scalar);
    MbcntLo = valu("mbcnt.lo", op::V_MBCNT_LO_U32_B32_e64, &[I32], &[I32, I32]).lanes(Divergent);
    MbcntHi = valu("mbcnt.hi", op::V_MBCNT_HI_U32_B32_e64, &[I32], &[I32, I32]).lanes(Divergent);
    ReduceAdd = int_reduction("wave.reduce.add", G::Add);
    ReduceSub = int_reduction("wave.reduce.sub", G::Sub);
    ReduceMin = int_reduction("wave.reduce.min", G::SMin);
    ReduceMax = int_reduction("wave.reduce.max", G::SMax);
    ReduceUMin = int_reduction("wave.reduce.umin", G::UMin);
    ReduceUMax = int_reduction("wave.reduce.umax", G::UMax);
    ReduceAnd = int_reduction("wave.reduce.and", G::And);
    ReduceOr = int_reduction("wave.reduce.or", G::Or);
    ReduceXor = int_reduction("wave.reduce.xor", G::Xor);
    ReduceFAdd = float_reduction("wave.reduce.fadd", G::FAdd);
    ReduceFSub = float_reduction("wave.reduce.fsub", G::FSub);
    ReduceFMin = float_reduction("wave.reduce.fmin", G::FMinNum);
    ReduceFMax = float_reduction("wave.reduce.fmax", G::FMaxNum);

    // Integer arithmetic.
    Alignbyte = valu("alignbyte", op::V_ALIGNBYTE_B32_fake16_e64, &[I32], &[I32, I32, I32]);
    Perm = valu("perm", op::V_PERM_B32_e64, &[I32], &[I32, I32, I32]);
    Lerp = valu("lerp", op::V_LERP_U8_e64, &[I32], &[I32, I32, I32]);
    Ubfe = valu("ubfe", op::V_BFE_U32_e64, &[I32], &[I32, I32, I32]);
    Sbfe = valu("sbfe", op::V_BFE_I32_e64, &[I32], &[I32, I32, I32]);
    Sffbh = valu("sffbh", op::V_FFBH_I32_e64, &[I32], &[I32]);
    MulU24 = valu("mul.u24", op::V_MUL_U32_U24_e64, &[I32_OR_I16], &[I32, I32]);
    MulI24 = valu("mul.i24", op::V_MUL_I32_I24_e64, &[I32_OR_I16], &[I32, I32]);
    MulhiU24 = valu("mulhi.u24", op::V_MUL_HI_U32_U24_e64, &[I32], &[I32, I32]);
    MulhiI24 = valu("mulhi.i24", op::V_MUL_HI_I32_I24_e64, &[I32], &[I32, I32]);
    SadU8 = valu("sad.u8", op::V_SAD_U8_e64, &[I32], &[I32, I32, I32]);
    SadHiU8 = valu("sad.hi.u8", op::V_SAD_HI_U8_e64, &[I32], &[I32, I32, I32]);
    SadU16 = valu("sad.u16", op::V_SAD_U16_e64, &[I32], &[I32, I32, I32]);
    MsadU8 = valu("msad.u8", op::V_MSAD_U8_e64, &[I32], &[I32, I32, I32]);
    QsadPkU16U8 = valu("qsad.pk.u16.u8", op::V_QSAD_PK_U16_U8_e64, &[I64], &[I64, I32, I64]);
    MqsadPkU16U8 = valu("mqsad.pk.u16.u8", op::V_MQSAD_PK_U16_U8_e64, &[I64], &[I64, I32, I64]);
    MqsadU32U8 = valu("mqsad.u32.u8", op::V_MQSAD_U32_U8_e64, &[v(4, I32)], &[I64, I32, v(4, I32)]);
    Bitop3I16 = valu("bitop3", op::V_BITOP3_B16_e64, &[I16], &[I16, I16, I16, I32]).roles(TRUTH_TABLE);
    Bitop3I32 = valu("bitop3", op::V_BITOP3_B32_e64, &[I32], &[I32, I32, I32, I32]).roles(TRUTH_TABLE);
    AshrPkI8 = valu("ashr.pk.i8.i32", op::V_ASHR_PK_I8_I32_e64, &[I16], &[I32, I32, I32]);
    AshrPkU8 = valu("ashr.pk.u8.i32", op::V_ASHR_PK_U8_I32_e64, &[I16], &[I32, I32, I32]);
    Prng = valu("prng.b32", op::V_PRNG_B32_e64, &[I32], &[I32]);

    // Float arithmetic.
    RcpF16 = valu("rcp", op::V_RCP_F16_e64, &[F16], &[F16]);
    RcpF32 = valu("rcp", op::V_RCP_F32_e64, &[F32], &[F32]).scalar(op::V_S_RCP_F32_e64);
    RcpF64 = valu("rcp", op::V_RCP_F64_e64, &[F64], &[F64]);
    RsqF16 = valu("rsq", op::V_RSQ_F16_e64, &[F16], &[F16]);
    RsqF32 = valu("rsq", op::V_RSQ_F32_e64, &[F32], &[F32]).scalar(op::V_S_RSQ_F32_e64);
    RsqF64 = valu("rsq", op::V_RSQ_F64_e64, &[F64], &[F64]);
    SqrtF16 = valu("sqrt", op::V_SQRT_F16_e64, &[F16], &[F16]);
    SqrtF32 = valu("sqrt", op::V_SQRT_F32_e64, &[F32], &[F32]).scalar(op::V_S_SQRT_F32_e64);
    SqrtF64 = valu("sqrt", op::V_SQRT_F64_e64, &[F64], &[F64]);
    FractF16 = valu("fract", op::V_FRACT_F16_e64, &[F16], &[F16]);
    FractF32 = valu("fract", op::V_FRACT_F32_e64, &[F32], &[F32]);
    FractF64 = valu("fract", op::V_FRACT_F64_e64, &[F64], &[F64]);
    Exp2F16 = valu("exp2", op::V_EXP_F16_e64, &[F16], &[F16]);
    Exp2F32 = valu("exp2", op::V_EXP_F32_e64, &[F32], &[F32]).scalar(op::V_S_EXP_F32_e64);
    LogF16 = valu("log", op::V_LOG_F16_e64, &[F16], &[F16]);
    LogF32 = valu("log", op::V_LOG_F32_e64, &[F32], &[F32]).scalar(op::V_S_LOG_F32_e64);
    SinF16 = valu("sin", op::V_SIN_F16_e64, &[F16], &[F16]);
    SinF32 = valu("sin", op::V_SIN_F32_e64, &[F32], &[F32]);
    CosF16 = valu("cos", op::V_COS_F16_e64, &[F16], &[F16]);
    CosF32 = valu("cos", op::V_COS_F32_e64, &[F32], &[F32]);
    FrexpMantF16 = valu("frexp.mant", op::V_FREXP_MANT_F16_e64, &[F16], &[F16]);
    FrexpMantF32 = valu("frexp.mant", op::V_FREXP_MANT_F32_e64, &[F32], &[F32]);
    FrexpMantF64 = valu("frexp.mant", op::V_FREXP_MANT_F64_e64, &[F64], &[F64]);
    FrexpExpF16 = valu("frexp.exp", op::V_FREXP_EXP_I16_F16_e64, &[I16], &[F16]);
    FrexpExpF32 = valu("frexp.exp", op::V_FREXP_EXP_I32_F32_e64, &[I32_OR_I16], &[F32]);
    FrexpExpF64 = valu("frexp.exp", op::V_FREXP_EXP_I32_F64_e64, &[I32_OR_I16], &[F64]);
    Fmed3F16 = valu("fmed3", op::V_MED3_F16_e64, &[F16], &[F16, F16, F16]);
    Fmed3F32 = valu("fmed3", op::V_MED3_F32_e64, &[F32], &[F32, F32, F32]);
    ClassF16 = valu("class", op::V_CMP_CLASS_F16_e64, &[I1], &[F16, I32]);
    ClassF32 = valu("class", op::V_CMP_CLASS_F32_e64, &[I1], &[F32, I32]);
    ClassF64 = valu("class", op::V_CMP_CLASS_F64_e64, &[I1], &[F64, I32]);
    DivScale = custom("div.scale", &[T_F32_OR_F64, I1], &[T_F32_OR_F64, T_F32_OR_F64, I1], PURE, LikeArguments);
    DivFmasF32 = valu("div.fmas", op::V_DIV_FMAS_F32_e64, &[F32], &[F32, F32, F32, I1]).roles(SOURCES_AND_VCC);
    DivFmasF64 = valu("div.fmas", op::V_DIV_FMAS_F64_e64, &[F64], &[F64, F64, F64, I1]).roles(SOURCES_AND_VCC);
    DivFixupF16 = valu("div.fixup", op::V_DIV_FIXUP_F16_gfx9_e64, &[F16], &[F16, F16, F16]);
    DivFixupF32 = valu("div.fixup", op::V_DIV_FIXUP_F32_e64, &[F32], &[F32, F32, F32]);
    DivFixupF64 = valu("div.fixup", op::V_DIV_FIXUP_F64_e64, &[F64], &[F64, F64, F64]);
    TrigPreop = valu("trig.preop", op::V_TRIG_PREOP_F64_e64, &[F64], &[F64, I32]);
    MadFtz = valu("fmad.ftz", op::V_MAD_F32_e64, &[F32], &[F32, F32, F32]);
    FmulLegacy = valu("fmul.legacy", op::V_MUL_LEGACY_F32_e64, &[F32], &[F32, F32]);
    Cubeid = valu("cubeid", op::V_CUBEID_F32_e64, &[F32], &[F32, F32, F32]);
    Cubema = valu("cubema", op::V_CUBEMA_F32_e64, &[F32], &[F32, F32, F32]);
    Cubesc = valu("cubesc", op::V_CUBESC_F32_e64, &[F32], &[F32, F32, F32]);
    Cubetc = valu("cubetc", op::V_CUBETC_F32_e64, &[F32], &[F32, F32, F32]);
    ClampedRsq = custom("rsq.clamp", &[T_F32_OR_F64], &[T_F32_OR_F64], PURE, LikeArguments);
    /// The reciprocal of a converted integer. It raises only the exception of an integer division.
    IntegerReciprocal = valu("comber.integer.reciprocal", op::V_RCP_IFLAG_F32_e64, &[F32], &[F32]);
    /// Its argument, which no optimisation sees through.
    ArithmeticFence = generic("arithmetic.fence", &[T_FLOATS], &[T_FLOATS], ORDERED)
        .lanes(ScalarIfUniform).with(Traits::BY_WORD);

    // Conversions.
    /// Only the low half of its result is defined.
    HalfToShort = valu("comber.half.to.short", op::V_CVT_I16_F16_e64, &[I32], &[F16]);
    CvtPkrtz = valu("cvt.pkrtz", op::V_CVT_PKRTZ_F16_F32_e64, &[v(2, F16)], &[F32, F32]);
    CvtPkU8F32 = valu("cvt.pk.u8.f32", op::V_CVT_PK_U8_F32_e64, &[I32], &[F32, I32, I32]);
    CvtPknormU16 = valu("cvt.pknorm.u16", op::V_CVT_PKNORM_U16_F32_e64, &[v(2, I16)], &[F32, F32]);
    CvtPknormI16 = valu("cvt.pknorm.i16", op::V_CVT_PKNORM_I16_F32_e64, &[v(2, I16)], &[F32, F32]);
    CvtPkU16 = valu("cvt.pk.u16", op::V_CVT_PK_U16_U32_e64, &[v(2, I16)], &[I32, I32]);
    CvtPkI16 = valu("cvt.pk.i16", op::V_CVT_PK_I16_I32_e64, &[v(2, I16)], &[I32, I32]);
    CvtOffF32I4 = valu("cvt.off.f32.i4", op::V_CVT_OFF_F32_I4_e64, &[F32], &[I32]);
    CvtF32Fp8 = valu("cvt.f32.fp8", op::V_CVT_F32_FP8_sdwa, &[F32], &[I32, I32])
        .roles(SELECTED_FIELD).otherwise(Builtin::CvtF32Fp8WithoutSdwa);
    CvtF32Fp8WithoutSdwa = valu("comber.cvt.f32.fp8", op::V_CVT_F32_FP8_OP_SEL_e64, &[F32], &[I32, I32])
        .roles(&[Operand(Src0), Scaled(ByteSel, 1)]);
    CvtPkF32Fp8 = valu("cvt.pk.f32.fp8", op::V_CVT_PK_F32_FP8_sdwa, &[v(2, F32)], &[I32, I1])
        .roles(SELECTED_FIELD).presets(&[(Src0Sel, sdwa::WORD_0)]).otherwise(Builtin::CvtPkF32Fp8WithoutSdwa);
    CvtPkF32Fp8WithoutSdwa = valu("comber.cvt.pk.f32.fp8", op::V_CVT_PK_F32_FP8_fake16_e64, &[v(2, F32)], &[I32, I1])
        .roles(&[Operand(Src0), SOURCE_HALF]);
    CvtPkFp8F32 = valu("cvt.pk.fp8.f32", op::V_CVT_PK_FP8_F32_e64, &[I32], &[F32, F32, I32, I1]).roles(INTO_HALF);
    CvtSrFp8F32 = valu("cvt.sr.fp8.f32", op::V_CVT_SR_FP8_F32_e64, &[I32], &[F32, I32, I32, I32])
        .roles(INTO_BYTE).otherwise(Builtin::CvtSrFp8F32ByByteSel);
    CvtSrFp8F32ByByteSel = valu("comber.cvt.sr.fp8.f32", op::V_CVT_SR_FP8_F32_gfx12_e64, &[I32], &[F32, I32, I32, I32])
        .roles(&[Operand(Src0), Operand(Src1), Operand(DstIn), Scaled(ByteSel, 1)]);
    CvtF32Bf8 = valu("cvt.f32.bf8", op::V_CVT_F32_BF8_sdwa, &[F32], &[I32, I32])
        .roles(SELECTED_FIELD).otherwise(Builtin::CvtF32Bf8WithoutSdwa);
    CvtF32Bf8WithoutSdwa = valu("comber.cvt.f32.bf8", op::V_CVT_F32_BF8_OP_SEL_e64, &[F32], &[I32, I32])
        .roles(&[Operand(Src0), Scaled(ByteSel, 1)]);
    CvtPkF32Bf8 = valu("cvt.pk.f32.bf8", op::V_CVT_PK_F32_BF8_sdwa, &[v(2, F32)], &[I32, I1])
        .roles(SELECTED_FIELD).presets(&[(Src0Sel, sdwa::WORD_0)]).otherwise(Builtin::CvtPkF32Bf8WithoutSdwa);
    CvtPkF32Bf8WithoutSdwa = valu("comber.cvt.pk.f32.bf8", op::V_CVT_PK_F32_BF8_fake16_e64, &[v(2, F32)], &[I32, I1])
        .roles(&[Operand(Src0), SOURCE_HALF]);
    CvtPkBf8F32 = valu("cvt.pk.bf8.f32", op::V_CVT_PK_BF8_F32_e64, &[I32], &[F32, F32, I32, I1]).roles(INTO_HALF);
    CvtSrBf8F32 = valu("cvt.sr.bf8.f32", op::V_CVT_SR_BF8_F32_e64, &[I32], &[F32, I32, I32, I32])
        .roles(INTO_BYTE).otherwise(Builtin::CvtSrBf8F32ByByteSel);
    CvtSrBf8F32ByByteSel = valu("comber.cvt.sr.bf8.f32", op::V_CVT_SR_BF8_F32_gfx12_e64, &[I32], &[F32, I32, I32, I32])
        .roles(&[Operand(Src0), Operand(Src1), Operand(DstIn), Scaled(ByteSel, 1)]);
    CvtSrF16F32 =
        valu("cvt.sr.f16.f32", op::V_CVT_SR_F16_F32_e64, &[v(2, F16)], &[v(2, F16), F32, I32, I1]).roles(TWO_TO_HALF);
    CvtSrBf16F32 = valu("cvt.sr.bf16.f32", op::V_CVT_SR_BF16_F32_e64, &[v(2, BF16)], &[v(2, BF16), F32, I32, I1])
        .roles(TWO_TO_HALF);
    /// The nearest `bfloat`, in the low half of its result.
    RoundToBfloat = custom("comber.round.to.bfloat", &[I32], &[F32], PURE, LikeArguments);

    // Conversions from and to floats of 8, 6 and 4 bits, with a scale.
    ScaledF32Fp8 =
        valu("cvt.scalef32.f32.fp8", op::V_CVT_SCALEF32_F32_FP8_e64, &[F32], &[I32, F32, I32]).roles(FROM_BYTE);
    ScaledF16Fp8 = valu("cvt.scalef32.f16.fp8", op::V_CVT_SCALEF32_F16_FP8_e64,
        &[v(2, F16)], &[v(2, F16), I32, F32, I32, I1]).roles(BYTE_TO_HALF);
    ScaledPkF32Fp8 = valu("cvt.scalef32.pk.f32.fp8", op::V_CVT_SCALEF32_PK_F32_FP8_e64,
        &[v(2, F32)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkF16Fp8 = valu("cvt.scalef32.pk.f16.fp8", op::V_CVT_SCALEF32_PK_F16_FP8_e64,
        &[v(2, F16)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkBf16Fp8 = valu("cvt.scalef32.pk.bf16.fp8", op::V_CVT_SCALEF32_PK_BF16_FP8_e64,
        &[v(2, BF16)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkFp8F32 = valu("cvt.scalef32.pk.fp8.f32", op::V_CVT_SCALEF32_PK_FP8_F32_e64,
        &[v(2, I16)], &[v(2, I16), F32, F32, F32, I1]).roles(THREE_TO_HALF);
    ScaledPkFp8F16 = valu("cvt.scalef32.pk.fp8.f16", op::V_CVT_SCALEF32_PK_FP8_F16_e64,
        &[v(2, I16)], &[v(2, I16), v(2, F16), F32, I1]).roles(TWO_TO_HALF);
    ScaledPkFp8Bf16 = valu("cvt.scalef32.pk.fp8.bf16", op::V_CVT_SCALEF32_PK_FP8_BF16_e64,
        &[v(2, I16)], &[v(2, I16), v(2, BF16), F32, I1]).roles(TWO_TO_HALF);
    ScaledSrFp8F32 = valu("cvt.scalef32.sr.fp8.f32", op::V_CVT_SCALEF32_SR_FP8_F32_e64,
        &[I32], &[I32, F32, I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrFp8F16 = valu("cvt.scalef32.sr.fp8.f16", op::V_CVT_SCALEF32_SR_FP8_F16_e64,
        &[I32], &[I32, F16, I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrFp8Bf16 = valu("cvt.scalef32.sr.fp8.bf16", op::V_CVT_SCALEF32_SR_FP8_BF16_e64,
        &[I32], &[I32, BF16, I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledF32Bf8 =
        valu("cvt.scalef32.f32.bf8", op::V_CVT_SCALEF32_F32_BF8_e64, &[F32], &[I32, F32, I32]).roles(FROM_BYTE);
    ScaledF16Bf8 = valu("cvt.scalef32.f16.bf8", op::V_CVT_SCALEF32_F16_BF8_e64,
        &[v(2, F16)], &[v(2, F16), I32, F32, I32, I1]).roles(BYTE_TO_HALF);
    ScaledPkF32Bf8 = valu("cvt.scalef32.pk.f32.bf8", op::V_CVT_SCALEF32_PK_F32_BF8_e64,
        &[v(2, F32)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkF16Bf8 = valu("cvt.scalef32.pk.f16.bf8", op::V_CVT_SCALEF32_PK_F16_BF8_e64,
        &[v(2, F16)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkBf16Bf8 = valu("cvt.scalef32.pk.bf16.bf8", op::V_CVT_SCALEF32_PK_BF16_BF8_e64,
        &[v(2, BF16)], &[I32, F32, I1]).roles(FROM_HALF);
    ScaledPkBf8F32 = valu("cvt.scalef32.pk.bf8.f32", op::V_CVT_SCALEF32_PK_BF8_F32_e64,
        &[v(2, I16)], &[v(2, I16), F32, F32, F32, I1]).roles(THREE_TO_HALF);
    ScaledPkBf8F16 = valu("cvt.scalef32.pk.bf8.f16", op::V_CVT_SCALEF32_PK_BF8_F16_e64,
        &[v(2, I16)], &[v(2, I16), v(2, F16), F32, I1]).roles(TWO_TO_HALF);
    ScaledPkBf8Bf16 = valu("cvt.scalef32.pk.bf8.bf16", op::V_CVT_SCALEF32_PK_BF8_BF16_e64,
        &[v(2, I16)], &[v(2, I16), v(2, BF16), F32, I1]).roles(TWO_TO_HALF);
    ScaledSrBf8F32 = valu("cvt.scalef32.sr.bf8.f32", op::V_CVT_SCALEF32_SR_BF8_F32_e64,
        &[I32], &[I32, F32, I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrBf8F16 = valu("cvt.scalef32.sr.bf8.f16", op::V_CVT_SCALEF32_SR_BF8_F16_e64,
        &[I32], &[I32, F16, I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrBf8Bf16 = valu("cvt.scalef32.sr.bf8.bf16", op::V_CVT_SCALEF32_SR_BF8_BF16_e64,
        &[I32], &[I32, BF16, I32, F32, I32]).roles(THREE_TO_BYTE);
    Scaled2xpk16Fp6F32 = valu("cvt.scalef32.2xpk16.fp6.f32", op::V_CVT_SCALEF32_2XPK16_FP6_F32_e64,
        &[v(6, I32)], &[v(16, F32), v(16, F32), F32]);
    ScaledPk32F32Fp6 =
        valu("cvt.scalef32.pk32.f32.fp6", op::V_CVT_SCALEF32_PK32_F32_FP6_e64, &[v(32, F32)], &[v(6, I32), F32]);
    ScaledPk32F16Fp6 =
        valu("cvt.scalef32.pk32.f16.fp6", op::V_CVT_SCALEF32_PK32_F16_FP6_e64, &[v(32, F16)], &[v(6, I32), F32]);
    ScaledPk32Bf16Fp6 =
        valu("cvt.scalef32.pk32.bf16.fp6", op::V_CVT_SCALEF32_PK32_BF16_FP6_e64, &[v(32, BF16)], &[v(6, I32), F32]);
    ScaledPk32Fp6F16 =
        valu("cvt.scalef32.pk32.fp6.f16", op::V_CVT_SCALEF32_PK32_FP6_F16_e64, &[v(6, I32)], &[v(32, F16), F32]);
    ScaledPk32Fp6Bf16 =
        valu("cvt.scalef32.pk32.fp6.bf16", op::V_CVT_SCALEF32_PK32_FP6_BF16_e64, &[v(6, I32)], &[v(32, BF16), F32]);
    ScaledSrPk32Fp6F32 = valu("cvt.scalef32.sr.pk32.fp6.f32", op::V_CVT_SCALEF32_SR_PK32_FP6_F32_e64,
        &[v(6, I32)], &[v(32, F32), I32, F32]);
    ScaledSrPk32Fp6F16 = valu("cvt.scalef32.sr.pk32.fp6.f16", op::V_CVT_SCALEF32_SR_PK32_FP6_F16_e64,
        &[v(6, I32)], &[v(32, F16), I32, F32]);
    ScaledSrPk32Fp6Bf16 = valu("cvt.scalef32.sr.pk32.fp6.bf16", op::V_CVT_SCALEF32_SR_PK32_FP6_BF16_e64,
        &[v(6, I32)], &[v(32, BF16), I32, F32]);
    Scaled2xpk16Bf6F32 = valu("cvt.scalef32.2xpk16.bf6.f32", op::V_CVT_SCALEF32_2XPK16_BF6_F32_e64,
        &[v(6, I32)], &[v(16, F32), v(16, F32), F32]);
    ScaledPk32F32Bf6 =
        valu("cvt.scalef32.pk32.f32.bf6", op::V_CVT_SCALEF32_PK32_F32_BF6_e64, &[v(32, F32)], &[v(6, I32), F32]);
    ScaledPk32F16Bf6 =
        valu("cvt.scalef32.pk32.f16.bf6", op::V_CVT_SCALEF32_PK32_F16_BF6_e64, &[v(32, F16)], &[v(6, I32), F32]);
    ScaledPk32Bf16Bf6 =
        valu("cvt.scalef32.pk32.bf16.bf6", op::V_CVT_SCALEF32_PK32_BF16_BF6_e64, &[v(32, BF16)], &[v(6, I32), F32]);
    ScaledPk32Bf6F16 =
        valu("cvt.scalef32.pk32.bf6.f16", op::V_CVT_SCALEF32_PK32_BF6_F16_e64, &[v(6, I32)], &[v(32, F16), F32]);
    ScaledPk32Bf6Bf16 =
        valu("cvt.scalef32.pk32.bf6.bf16", op::V_CVT_SCALEF32_PK32_BF6_BF16_e64, &[v(6, I32)], &[v(32, BF16), F32]);
    ScaledSrPk32Bf6F32 = valu("cvt.scalef32.sr.pk32.bf6.f32", op::V_CVT_SCALEF32_SR_PK32_BF6_F32_e64,
        &[v(6, I32)], &[v(32, F32), I32, F32]);
    ScaledSrPk32Bf6F16 = valu("cvt.scalef32.sr.pk32.bf6.f16", op::V_CVT_SCALEF32_SR_PK32_BF6_F16_e64,
        &[v(6, I32)], &[v(32, F16), I32, F32]);
    ScaledSrPk32Bf6Bf16 = valu("cvt.scalef32.sr.pk32.bf6.bf16", op::V_CVT_SCALEF32_SR_PK32_BF6_BF16_e64,
        &[v(6, I32)], &[v(32, BF16), I32, F32]);
    ScaledPkF32Fp4 = valu("cvt.scalef32.pk.f32.fp4", op::V_CVT_SCALEF32_PK_F32_FP4_e64,
        &[v(2, F32)], &[I32, F32, I32]).roles(FROM_BYTE);
    ScaledPkF16Fp4 = valu("cvt.scalef32.pk.f16.fp4", op::V_CVT_SCALEF32_PK_F16_FP4_e64,
        &[v(2, F16)], &[I32, F32, I32]).roles(FROM_BYTE);
    ScaledPkBf16Fp4 = valu("cvt.scalef32.pk.bf16.fp4", op::V_CVT_SCALEF32_PK_BF16_FP4_e64,
        &[v(2, BF16)], &[I32, F32, I32]).roles(FROM_BYTE);
    ScaledPkFp4F32 = valu("cvt.scalef32.pk.fp4.f32", op::V_CVT_SCALEF32_PK_FP4_F32_e64,
        &[I32], &[I32, F32, F32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledPkFp4F16 = valu("cvt.scalef32.pk.fp4.f16", op::V_CVT_SCALEF32_PK_FP4_F16_e64,
        &[I32], &[I32, v(2, F16), F32, I32]).roles(TWO_TO_BYTE);
    ScaledPkFp4Bf16 = valu("cvt.scalef32.pk.fp4.bf16", op::V_CVT_SCALEF32_PK_FP4_BF16_e64,
        &[I32], &[I32, v(2, BF16), F32, I32]).roles(TWO_TO_BYTE);
    ScaledSrPkFp4F32 = valu("cvt.scalef32.sr.pk.fp4.f32", op::V_CVT_SCALEF32_SR_PK_FP4_F32_e64,
        &[I32], &[I32, v(2, F32), I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrPkFp4F16 = valu("cvt.scalef32.sr.pk.fp4.f16", op::V_CVT_SCALEF32_SR_PK_FP4_F16_e64,
        &[I32], &[I32, v(2, F16), I32, F32, I32]).roles(THREE_TO_BYTE);
    ScaledSrPkFp4Bf16 = valu("cvt.scalef32.sr.pk.fp4.bf16", op::V_CVT_SCALEF32_SR_PK_FP4_BF16_e64,
        &[I32], &[I32, v(2, BF16), I32, F32, I32]).roles(THREE_TO_BYTE);

    // Dot products.
    Fdot2 = valu("fdot2", op::V_DOT2_F32_F16, &[F32], &[v(2, F16), v(2, F16), F32, I1]);
    Fdot2F32Bf16 = valu("fdot2.f32.bf16", op::V_DOT2_F32_BF16, &[F32], &[T_BFLOAT_PAIR, T_BFLOAT_PAIR, F32, I1]);
    Fdot2F16F16 = valu("fdot2.f16.f16", op::V_DOT2_F16_F16_fake16_e64, &[F16], &[v(2, F16), v(2, F16), F16]);
    Fdot2Bf16Bf16 =
        valu("fdot2.bf16.bf16", op::V_DOT2_BF16_BF16_fake16_e64, &[T_BFLOAT], &[PAIR_OF_T, PAIR_OF_T, T_BFLOAT]);
    Sdot2 = valu("sdot2", op::V_DOT2_I32_I16, &[I32], &[v(2, I16), v(2, I16), I32, I1]);
    Udot2 = valu("udot2", op::V_DOT2_U32_U16, &[I32], &[v(2, I16), v(2, I16), I32, I1]);
    Sdot4 = valu("sdot4", op::V_DOT4_I32_I8, &[I32], &[I32, I32, I32, I1]);
    Udot4 = valu("udot4", op::V_DOT4_U32_U8, &[I32], &[I32, I32, I32, I1]);
    Sudot4 = valu("sudot4", op::V_DOT4_I32_IU8, &[I32], &[I1, I32, I1, I32, I32, I1]).roles(MIXED_SIGNS);
    Sdot8 = valu("sdot8", op::V_DOT8_I32_I4, &[I32], &[I32, I32, I32, I1]);
    Udot8 = valu("udot8", op::V_DOT8_U32_U4, &[I32], &[I32, I32, I32, I1]);
    Sudot8 = valu("sudot8", op::V_DOT8_I32_IU4, &[I32], &[I1, I32, I1, I32, I32, I1]).roles(MIXED_SIGNS);
    Dot4Fp8Fp8 = valu("dot4.f32.fp8.fp8", op::V_DOT4_F32_FP8_FP8, &[F32], &[I32, I32, F32]);
    Dot4Fp8Bf8 = valu("dot4.f32.fp8.bf8", op::V_DOT4_F32_FP8_BF8, &[F32], &[I32, I32, F32]);
    Dot4Bf8Fp8 = valu("dot4.f32.bf8.fp8", op::V_DOT4_F32_BF8_FP8, &[F32], &[I32, I32, F32]);
    Dot4Bf8Bf8 = valu("dot4.f32.bf8.bf8", op::V_DOT4_F32_BF8_BF8, &[F32], &[I32, I32, F32]);
    Fdot2cF32Bf16 = valu("fdot2c.f32.bf16", op::V_DOT2C_F32_BF16_e64, &[F32], &[v(2, BF16), v(2, BF16), F32, I1]);

    // Dense matrix products of the matrix core. The older ones spell factors of `bfloat` as `i16`.
    Mfma16x16x16Bf16 = mfma("mfma.f32.16x16x16bf16.1k", op::V_MFMA_F32_16X16X16BF16_1K_vgprcd_e64,
        &[v(4, I16), v(4, I16), v(4, F32), I32, I32, I32]);
    Mfma16x16x16F16 = mfma("mfma.f32.16x16x16f16", op::V_MFMA_F32_16X16X16F16_vgprcd_e64,
        &[v(4, F16), v(4, F16), v(4, F32), I32, I32, I32]);
    Mfma16x16x1F32 =
        mfma("mfma.f32.16x16x1f32", op::V_MFMA_F32_16X16X1F32_vgprcd_e64, &[F32, F32, v(16, F32), I32, I32, I32]);
    Mfma16x16x32Bf8Bf8 = mfma("mfma.f32.16x16x32.bf8.bf8", op::V_MFMA_F32_16X16X32_BF8_BF8_vgprcd_e64,
        &[I64, I64, v(4, F32), I32, I32, I32]);
    Mfma16x16x32Bf8Fp8 = mfma("mfma.f32.16x16x32.bf8.fp8", op::V_MFMA_F32_16X16X32_BF8_FP8_vgprcd_e64,
        &[I64, I64, v(4, F32), I32, I32, I32]);
    Mfma16x16x32Fp8Bf8 = mfma("mfma.f32.16x16x32.fp8.bf8", op::V_MFMA_F32_16X16X32_FP8_BF8_vgprcd_e64,
        &[I64, I64, v(4, F32), I32, I32, I32]);
    Mfma16x16x32Fp8Fp8 = mfma("mfma.f32.16x16x32.fp8.fp8", op::V_MFMA_F32_16X16X32_FP8_FP8_vgprcd_e64,
        &[I64, I64, v(4, F32), I32, I32, I32]);
    Mfma16x16x4Bf16 = mfma("mfma.f32.16x16x4bf16.1k", op::V_MFMA_F32_16X16X4BF16_1K_vgprcd_e64,
        &[v(4, I16), v(4, I16), v(16, F32), I32, I32, I32]);
    Mfma16x16x4F16 = mfma("mfma.f32.16x16x4f16", op::V_MFMA_F32_16X16X4F16_vgprcd_e64,
        &[v(4, F16), v(4, F16), v(16, F32), I32, I32, I32]);
    Mfma16x16x4F32 =
        mfma("mfma.f32.16x16x4f32", op::V_MFMA_F32_16X16X4F32_vgprcd_e64, &[F32, F32, v(4, F32), I32, I32, I32]);
    Mfma16x16x8Xf32 = mfma("mfma.f32.16x16x8.xf32", op::V_MFMA_F32_16X16X8XF32_vgprcd_e64,
        &[v(2, F32), v(2, F32), v(4, F32), I32, I32, I32]);
    Mfma32x32x16Bf8Bf8 = mfma("mfma.f32.32x32x16.bf8.bf8", op::V_MFMA_F32_32X32X16_BF8_BF8_vgprcd_e64,
        &[I64, I64, v(16, F32), I32, I32, I32]);
    Mfma32x32x16Bf8Fp8 = mfma("mfma.f32.32x32x16.bf8.fp8", op::V_MFMA_F32_32X32X16_BF8_FP8_vgprcd_e64,
        &[I64, I64, v(16, F32), I32, I32, I32]);
    Mfma32x32x16Fp8Bf8 = mfma("mfma.f32.32x32x16.fp8.bf8", op::V_MFMA_F32_32X32X16_FP8_BF8_vgprcd_e64,
        &[I64, I64, v(16, F32), I32, I32, I32]);
    Mfma32x32x16Fp8Fp8 = mfma("mfma.f32.32x32x16.fp8.fp8", op::V_MFMA_F32_32X32X16_FP8_FP8_vgprcd_e64,
        &[I64, I64, v(16, F32), I32, I32, I32]);
    Mfma32x32x1F32 =
        mfma("mfma.f32.32x32x1f32", op::V_MFMA_F32_32X32X1F32_vgprcd_e64, &[F32, F32, v(32, F32), I32, I32, I32]);
    Mfma32x32x2F32 =
        mfma("mfma.f32.32x32x2f32", op::V_MFMA_F32_32X32X2F32_vgprcd_e64, &[F32, F32, v(16, F32), I32, I32, I32]);
    Mfma32x32x4Xf32 = mfma("mfma.f32.32x32x4.xf32", op::V_MFMA_F32_32X32X4XF32_vgprcd_e64,
        &[v(2, F32), v(2, F32), v(16, F32), I32, I32, I32]);
    Mfma32x32x4Bf16 = mfma("mfma.f32.32x32x4bf16.1k", op::V_MFMA_F32_32X32X4BF16_1K_vgprcd_e64,
        &[v(4, I16), v(4, I16), v(32, F32), I32, I32, I32]);
    Mfma32x32x4F16 = mfma("mfma.f32.32x32x4f16", op::V_MFMA_F32_32X32X4F16_vgprcd_e64,
        &[v(4, F16), v(4, F16), v(32, F32), I32, I32, I32]);
    Mfma32x32x8Bf16 = mfma("mfma.f32.32x32x8bf16.1k", op::V_MFMA_F32_32X32X8BF16_1K_vgprcd_e64,
        &[v(4, I16), v(4, I16), v(16, F32), I32, I32, I32]);
    Mfma32x32x8F16 = mfma("mfma.f32.32x32x8f16", op::V_MFMA_F32_32X32X8F16_vgprcd_e64,
        &[v(4, F16), v(4, F16), v(16, F32), I32, I32, I32]);
    Mfma4x4x1F32 = mfma("mfma.f32.4x4x1f32", op::V_MFMA_F32_4X4X1F32_vgprcd_e64, &[F32, F32, v(4, F32), I32, I32, I32]);
    Mfma4x4x4Bf16 = mfma("mfma.f32.4x4x4bf16.1k", op::V_MFMA_F32_4X4X4BF16_1K_vgprcd_e64,
        &[v(4, I16), v(4, I16), v(4, F32), I32, I32, I32]);
    Mfma4x4x4F16 = mfma("mfma.f32.4x4x4f16", op::V_MFMA_F32_4X4X4F16_vgprcd_e64,
        &[v(4, F16), v(4, F16), v(4, F32), I32, I32, I32]);
    Mfma16x16x4F64 =
        mfma("mfma.f64.16x16x4f64", op::V_MFMA_F64_16X16X4F64_vgprcd_e64, &[F64, F64, v(4, F64), I32, I32, I32]);
    Mfma4x4x4F64 = mfma("mfma.f64.4x4x4f64", op::V_MFMA_F64_4X4X4F64_vgprcd_e64, &[F64, F64, F64, I32, I32, I32]);
    Mfma16x16x32I8 =
        mfma("mfma.i32.16x16x32.i8", op::V_MFMA_I32_16X16X32I8_vgprcd_e64, &[I64, I64, v(4, I32), I32, I32, I32]);
    Mfma16x16x4I8 =
        mfma("mfma.i32.16x16x4i8", op::V_MFMA_I32_16X16X4I8_vgprcd_e64, &[I32, I32, v(16, I32), I32, I32, I32]);
    Mfma32x32x16I8 =
        mfma("mfma.i32.32x32x16.i8", op::V_MFMA_I32_32X32X16I8_vgprcd_e64, &[I64, I64, v(16, I32), I32, I32, I32]);
    Mfma32x32x4I8 =
        mfma("mfma.i32.32x32x4i8", op::V_MFMA_I32_32X32X4I8_vgprcd_e64, &[I32, I32, v(32, I32), I32, I32, I32]);
    Mfma4x4x4I8 = mfma("mfma.i32.4x4x4i8", op::V_MFMA_I32_4X4X4I8_vgprcd_e64, &[I32, I32, v(4, I32), I32, I32, I32]);
    Mfma32x32x2Bf16Pairs = mfma("mfma.f32.32x32x2bf16", op::V_MFMA_F32_32X32X2BF16_vgprcd_e64,
        &[v(2, I16), v(2, I16), v(32, F32), I32, I32, I32]);
    Mfma16x16x2Bf16Pairs = mfma("mfma.f32.16x16x2bf16", op::V_MFMA_F32_16X16X2BF16_vgprcd_e64,
        &[v(2, I16), v(2, I16), v(16, F32), I32, I32, I32]);
    Mfma4x4x2Bf16Pairs = mfma("mfma.f32.4x4x2bf16", op::V_MFMA_F32_4X4X2BF16_vgprcd_e64,
        &[v(2, I16), v(2, I16), v(4, F32), I32, I32, I32]);
    Mfma32x32x4Bf16Pairs = mfma("mfma.f32.32x32x4bf16", op::V_MFMA_F32_32X32X4BF16_vgprcd_e64,
        &[v(2, I16), v(2, I16), v(16, F32), I32, I32, I32]);
    Mfma16x16x8Bf16Pairs = mfma("mfma.f32.16x16x8bf16", op::V_MFMA_F32_16X16X8BF16_vgprcd_e64,
        &[v(2, I16), v(2, I16), v(4, F32), I32, I32, I32]);
    Mfma32x32x8I8 =
        mfma("mfma.i32.32x32x8i8", op::V_MFMA_I32_32X32X8I8_vgprcd_e64, &[I32, I32, v(16, I32), I32, I32, I32]);
    Mfma16x16x16I8 =
        mfma("mfma.i32.16x16x16i8", op::V_MFMA_I32_16X16X16I8_vgprcd_e64, &[I32, I32, v(4, I32), I32, I32, I32]);
    Mfma16x16x32F16 = mfma("mfma.f32.16x16x32.f16", op::V_MFMA_F32_16X16X32_F16_vgprcd_e64,
        &[v(8, F16), v(8, F16), v(4, F32), I32, I32, I32]);
    Mfma16x16x32Bf16 = mfma("mfma.f32.16x16x32.bf16", op::V_MFMA_F32_16X16X32_BF16_vgprcd_e64,
        &[v(8, BF16), v(8, BF16), v(4, F32), I32, I32, I32]);
    Mfma32x32x16F16 = mfma("mfma.f32.32x32x16.f16", op::V_MFMA_F32_32X32X16_F16_vgprcd_e64,
        &[v(8, F16), v(8, F16), v(16, F32), I32, I32, I32]);
    Mfma32x32x16Bf16 = mfma("mfma.f32.32x32x16.bf16", op::V_MFMA_F32_32X32X16_BF16_vgprcd_e64,
        &[v(8, BF16), v(8, BF16), v(16, F32), I32, I32, I32]);
    Mfma16x16x64I8 = mfma("mfma.i32.16x16x64.i8", op::V_MFMA_I32_16X16X64_I8_vgprcd_e64,
        &[v(4, I32), v(4, I32), v(4, I32), I32, I32, I32]);
    Mfma32x32x32I8 = mfma("mfma.i32.32x32x32.i8", op::V_MFMA_I32_32X32X32_I8_vgprcd_e64,
        &[v(4, I32), v(4, I32), v(16, I32), I32, I32, I32]);
    ScaledMfma16x16x128 = scaled_mfma("mfma.scale.f32.16x16x128.f8f6f4",
        &[SMALL_FLOATS, SMALL_FLOATS, v(4, F32), I32, I32, I32, I32, I32, I32]);
    ScaledMfma32x32x64 = scaled_mfma("mfma.scale.f32.32x32x64.f8f6f4",
        &[SMALL_FLOATS, SMALL_FLOATS, v(16, F32), I32, I32, I32, I32, I32, I32]);

    // Its sparse products.
    Smfmac16x16x32Bf16 = sparse_mfma("smfmac.f32.16x16x32.bf16", op::V_SMFMAC_F32_16X16X32_BF16_e64,
        &[v(4, I16), v(8, I16), v(4, F32), I32, I32, I32]);
    Smfmac16x16x32F16 = sparse_mfma("smfmac.f32.16x16x32.f16", op::V_SMFMAC_F32_16X16X32_F16_e64,
        &[v(4, F16), v(8, F16), v(4, F32), I32, I32, I32]);
    Smfmac16x16x64Bf8Bf8 = sparse_mfma("smfmac.f32.16x16x64.bf8.bf8", op::V_SMFMAC_F32_16X16X64_BF8_BF8_e64,
        &[v(2, I32), v(4, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x64Bf8Fp8 = sparse_mfma("smfmac.f32.16x16x64.bf8.fp8", op::V_SMFMAC_F32_16X16X64_BF8_FP8_e64,
        &[v(2, I32), v(4, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x64Fp8Bf8 = sparse_mfma("smfmac.f32.16x16x64.fp8.bf8", op::V_SMFMAC_F32_16X16X64_FP8_BF8_e64,
        &[v(2, I32), v(4, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x64Fp8Fp8 = sparse_mfma("smfmac.f32.16x16x64.fp8.fp8", op::V_SMFMAC_F32_16X16X64_FP8_FP8_e64,
        &[v(2, I32), v(4, I32), v(4, F32), I32, I32, I32]);
    Smfmac32x32x16Bf16 = sparse_mfma("smfmac.f32.32x32x16.bf16", op::V_SMFMAC_F32_32X32X16_BF16_e64,
        &[v(4, I16), v(8, I16), v(16, F32), I32, I32, I32]);
    Smfmac32x32x16F16 = sparse_mfma("smfmac.f32.32x32x16.f16", op::V_SMFMAC_F32_32X32X16_F16_e64,
        &[v(4, F16), v(8, F16), v(16, F32), I32, I32, I32]);
    Smfmac32x32x32Bf8Bf8 = sparse_mfma("smfmac.f32.32x32x32.bf8.bf8", op::V_SMFMAC_F32_32X32X32_BF8_BF8_e64,
        &[v(2, I32), v(4, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x32Bf8Fp8 = sparse_mfma("smfmac.f32.32x32x32.bf8.fp8", op::V_SMFMAC_F32_32X32X32_BF8_FP8_e64,
        &[v(2, I32), v(4, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x32Fp8Bf8 = sparse_mfma("smfmac.f32.32x32x32.fp8.bf8", op::V_SMFMAC_F32_32X32X32_FP8_BF8_e64,
        &[v(2, I32), v(4, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x32Fp8Fp8 = sparse_mfma("smfmac.f32.32x32x32.fp8.fp8", op::V_SMFMAC_F32_32X32X32_FP8_FP8_e64,
        &[v(2, I32), v(4, I32), v(16, F32), I32, I32, I32]);
    Smfmac16x16x64I8 = sparse_mfma("smfmac.i32.16x16x64.i8", op::V_SMFMAC_I32_16X16X64_I8_e64,
        &[v(2, I32), v(4, I32), v(4, I32), I32, I32, I32]);
    Smfmac32x32x32I8 = sparse_mfma("smfmac.i32.32x32x32.i8", op::V_SMFMAC_I32_32X32X32_I8_e64,
        &[v(2, I32), v(4, I32), v(16, I32), I32, I32, I32]);
    Smfmac16x16x64F16 = sparse_mfma("smfmac.f32.16x16x64.f16", op::V_SMFMAC_F32_16X16X64_F16_e64,
        &[v(8, F16), v(16, F16), v(4, F32), I32, I32, I32]);
    Smfmac16x16x64Bf16 = sparse_mfma("smfmac.f32.16x16x64.bf16", op::V_SMFMAC_F32_16X16X64_BF16_e64,
        &[v(8, BF16), v(16, BF16), v(4, F32), I32, I32, I32]);
    Smfmac32x32x32F16 = sparse_mfma("smfmac.f32.32x32x32.f16", op::V_SMFMAC_F32_32X32X32_F16_e64,
        &[v(8, F16), v(16, F16), v(16, F32), I32, I32, I32]);
    Smfmac32x32x32Bf16 = sparse_mfma("smfmac.f32.32x32x32.bf16", op::V_SMFMAC_F32_32X32X32_BF16_e64,
        &[v(8, BF16), v(16, BF16), v(16, F32), I32, I32, I32]);
    Smfmac16x16x128I8 = sparse_mfma("smfmac.i32.16x16x128.i8", op::V_SMFMAC_I32_16X16X128_I8_e64,
        &[v(4, I32), v(8, I32), v(4, I32), I32, I32, I32]);
    Smfmac16x16x128Bf8Bf8 = sparse_mfma("smfmac.f32.16x16x128.bf8.bf8", op::V_SMFMAC_F32_16X16X128_BF8_BF8_e64,
        &[v(4, I32), v(8, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x128Bf8Fp8 = sparse_mfma("smfmac.f32.16x16x128.bf8.fp8", op::V_SMFMAC_F32_16X16X128_BF8_FP8_e64,
        &[v(4, I32), v(8, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x128Fp8Bf8 = sparse_mfma("smfmac.f32.16x16x128.fp8.bf8", op::V_SMFMAC_F32_16X16X128_FP8_BF8_e64,
        &[v(4, I32), v(8, I32), v(4, F32), I32, I32, I32]);
    Smfmac16x16x128Fp8Fp8 = sparse_mfma("smfmac.f32.16x16x128.fp8.fp8", op::V_SMFMAC_F32_16X16X128_FP8_FP8_e64,
        &[v(4, I32), v(8, I32), v(4, F32), I32, I32, I32]);
    Smfmac32x32x64I8 = sparse_mfma("smfmac.i32.32x32x64.i8", op::V_SMFMAC_I32_32X32X64_I8_e64,
        &[v(4, I32), v(8, I32), v(16, I32), I32, I32, I32]);
    Smfmac32x32x64Bf8Bf8 = sparse_mfma("smfmac.f32.32x32x64.bf8.bf8", op::V_SMFMAC_F32_32X32X64_BF8_BF8_e64,
        &[v(4, I32), v(8, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x64Bf8Fp8 = sparse_mfma("smfmac.f32.32x32x64.bf8.fp8", op::V_SMFMAC_F32_32X32X64_BF8_FP8_e64,
        &[v(4, I32), v(8, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x64Fp8Bf8 = sparse_mfma("smfmac.f32.32x32x64.fp8.bf8", op::V_SMFMAC_F32_32X32X64_FP8_BF8_e64,
        &[v(4, I32), v(8, I32), v(16, F32), I32, I32, I32]);
    Smfmac32x32x64Fp8Fp8 = sparse_mfma("smfmac.f32.32x32x64.fp8.fp8", op::V_SMFMAC_F32_32X32X64_FP8_FP8_e64,
        &[v(4, I32), v(8, I32), v(16, F32), I32, I32, I32]);

    // Matrix products of the VALU. A wave of 64 lanes holds half as much of the accumulator in each.
    WmmaF32F16W32 = float_wmma("wmma.f32.16x16x16.f16", op::V_WMMA_F32_16X16X16_F16_twoaddr_w32, WAVE32,
        &[v(16, F16), v(16, F16), v(8, F32)]);
    WmmaF32F16W64 = float_wmma("wmma.f32.16x16x16.f16", op::V_WMMA_F32_16X16X16_F16_twoaddr_w64, WAVE64,
        &[v(16, F16), v(16, F16), v(4, F32)]);
    WmmaF32Bf16W32 = float_wmma("wmma.f32.16x16x16.bf16", op::V_WMMA_F32_16X16X16_BF16_twoaddr_w32, WAVE32,
        &[v(16, I16), v(16, I16), v(8, F32)]);
    WmmaF32Bf16W64 = float_wmma("wmma.f32.16x16x16.bf16", op::V_WMMA_F32_16X16X16_BF16_twoaddr_w64, WAVE64,
        &[v(16, I16), v(16, I16), v(4, F32)]);
    WmmaF16F16W32 = float_wmma("wmma.f16.16x16x16.f16", op::V_WMMA_F16_16X16X16_F16_twoaddr_w32, WAVE32,
        &[v(16, F16), v(16, F16), v(16, F16), I1]);
    WmmaF16F16W64 = float_wmma("wmma.f16.16x16x16.f16", op::V_WMMA_F16_16X16X16_F16_twoaddr_w64, WAVE64,
        &[v(16, F16), v(16, F16), v(8, F16), I1]);
    WmmaF16F16TiedW32 = float_wmma("wmma.f16.16x16x16.f16.tied", op::V_WMMA_F16_16X16X16_F16_TIED_twoaddr_w32, WAVE32,
        &[v(16, F16), v(16, F16), v(16, F16), I1]);
    WmmaF16F16TiedW64 = float_wmma("wmma.f16.16x16x16.f16.tied", op::V_WMMA_F16_16X16X16_F16_TIED_twoaddr_w64, WAVE64,
        &[v(16, F16), v(16, F16), v(8, F16), I1]);
    WmmaBf16Bf16W32 = float_wmma("wmma.bf16.16x16x16.bf16", op::V_WMMA_BF16_16X16X16_BF16_twoaddr_w32, WAVE32,
        &[v(16, I16), v(16, I16), v(16, I16), I1]);
    WmmaBf16Bf16W64 = float_wmma("wmma.bf16.16x16x16.bf16", op::V_WMMA_BF16_16X16X16_BF16_twoaddr_w64, WAVE64,
        &[v(16, I16), v(16, I16), v(8, I16), I1]);
    WmmaBf16Bf16TiedW32 = float_wmma("wmma.bf16.16x16x16.bf16.tied", op::V_WMMA_BF16_16X16X16_BF16_TIED_twoaddr_w32,
        WAVE32, &[v(16, I16), v(16, I16), v(16, I16), I1]);
    WmmaBf16Bf16TiedW64 = float_wmma("wmma.bf16.16x16x16.bf16.tied", op::V_WMMA_BF16_16X16X16_BF16_TIED_twoaddr_w64,
        WAVE64, &[v(16, I16), v(16, I16), v(8, I16), I1]);
    WmmaI32Iu8W32 = int_wmma("wmma.i32.16x16x16.iu8", op::V_WMMA_I32_16X16X16_IU8_twoaddr_w32, WAVE32,
        &[I1, v(4, I32), I1, v(4, I32), v(8, I32), I1]);
    WmmaI32Iu8W64 = int_wmma("wmma.i32.16x16x16.iu8", op::V_WMMA_I32_16X16X16_IU8_twoaddr_w64, WAVE64,
        &[I1, v(4, I32), I1, v(4, I32), v(4, I32), I1]);
    WmmaI32Iu4W32 = int_wmma("wmma.i32.16x16x16.iu4", op::V_WMMA_I32_16X16X16_IU4_twoaddr_w32, WAVE32,
        &[I1, v(2, I32), I1, v(2, I32), v(8, I32), I1]);
    WmmaI32Iu4W64 = int_wmma("wmma.i32.16x16x16.iu4", op::V_WMMA_I32_16X16X16_IU4_twoaddr_w64, WAVE64,
        &[I1, v(2, I32), I1, v(2, I32), v(4, I32), I1]);

    // Those whose lanes each hold their own part of the factors, and the sparse ones.
    SpreadF32F16W32 = spread_wmma("wmma.f32.16x16x16.f16", op::V_WMMA_F32_16X16X16_F16_w32_twoaddr, WAVE32,
        &[v(8, F16), v(8, F16), v(8, F32)]);
    SpreadF32F16W64 = spread_wmma("wmma.f32.16x16x16.f16", op::V_WMMA_F32_16X16X16_F16_w64_twoaddr, WAVE64,
        &[v(4, F16), v(4, F16), v(4, F32)]);
    SpreadF32Bf16W32 = spread_wmma("wmma.f32.16x16x16.bf16", op::V_WMMA_F32_16X16X16_BF16_w32_twoaddr, WAVE32,
        &[v(8, I16), v(8, I16), v(8, F32)]);
    SpreadF32Bf16W64 = spread_wmma("wmma.f32.16x16x16.bf16", op::V_WMMA_F32_16X16X16_BF16_w64_twoaddr, WAVE64,
        &[v(4, I16), v(4, I16), v(4, F32)]);
    SpreadF16F16W32 = spread_wmma("wmma.f16.16x16x16.f16", op::V_WMMA_F16_16X16X16_F16_w32_twoaddr, WAVE32,
        &[v(8, F16), v(8, F16), v(8, F16), I1]);
    SpreadF16F16W64 = spread_wmma("wmma.f16.16x16x16.f16", op::V_WMMA_F16_16X16X16_F16_w64_twoaddr, WAVE64,
        &[v(4, F16), v(4, F16), v(4, F16), I1]);
    SpreadBf16Bf16W32 = spread_wmma("wmma.bf16.16x16x16.bf16", op::V_WMMA_BF16_16X16X16_BF16_w32_twoaddr, WAVE32,
        &[v(8, I16), v(8, I16), v(8, I16), I1]);
    SpreadBf16Bf16W64 = spread_wmma("wmma.bf16.16x16x16.bf16", op::V_WMMA_BF16_16X16X16_BF16_w64_twoaddr, WAVE64,
        &[v(4, I16), v(4, I16), v(4, I16), I1]);
    SpreadFp8Fp8W32 = spread_wmma("wmma.f32.16x16x16.fp8.fp8", op::V_WMMA_F32_16X16X16_FP8_FP8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(2, I32), v(8, F32)]);
    SpreadFp8Fp8W64 = spread_wmma("wmma.f32.16x16x16.fp8.fp8", op::V_WMMA_F32_16X16X16_FP8_FP8_w64_twoaddr, WAVE64,
        &[I32, I32, v(4, F32)]);
    SpreadFp8Bf8W32 = spread_wmma("wmma.f32.16x16x16.fp8.bf8", op::V_WMMA_F32_16X16X16_FP8_BF8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(2, I32), v(8, F32)]);
    SpreadFp8Bf8W64 = spread_wmma("wmma.f32.16x16x16.fp8.bf8", op::V_WMMA_F32_16X16X16_FP8_BF8_w64_twoaddr, WAVE64,
        &[I32, I32, v(4, F32)]);
    SpreadBf8Fp8W32 = spread_wmma("wmma.f32.16x16x16.bf8.fp8", op::V_WMMA_F32_16X16X16_BF8_FP8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(2, I32), v(8, F32)]);
    SpreadBf8Fp8W64 = spread_wmma("wmma.f32.16x16x16.bf8.fp8", op::V_WMMA_F32_16X16X16_BF8_FP8_w64_twoaddr, WAVE64,
        &[I32, I32, v(4, F32)]);
    SpreadBf8Bf8W32 = spread_wmma("wmma.f32.16x16x16.bf8.bf8", op::V_WMMA_F32_16X16X16_BF8_BF8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(2, I32), v(8, F32)]);
    SpreadBf8Bf8W64 = spread_wmma("wmma.f32.16x16x16.bf8.bf8", op::V_WMMA_F32_16X16X16_BF8_BF8_w64_twoaddr, WAVE64,
        &[I32, I32, v(4, F32)]);
    SpreadIu8W32 = int_wmma("wmma.i32.16x16x16.iu8", op::V_WMMA_I32_16X16X16_IU8_w32_twoaddr, WAVE32,
        &[I1, v(2, I32), I1, v(2, I32), v(8, I32), I1]);
    SpreadIu8W64 = int_wmma("wmma.i32.16x16x16.iu8", op::V_WMMA_I32_16X16X16_IU8_w64_twoaddr, WAVE64,
        &[I1, I32, I1, I32, v(4, I32), I1]);
    SpreadIu4W32 = int_wmma("wmma.i32.16x16x16.iu4", op::V_WMMA_I32_16X16X16_IU4_w32_twoaddr, WAVE32,
        &[I1, I32, I1, I32, v(8, I32), I1]);
    SpreadIu4W64 = int_wmma("wmma.i32.16x16x16.iu4", op::V_WMMA_I32_16X16X16_IU4_w64_twoaddr, WAVE64,
        &[I1, I32, I1, I32, v(4, I32), I1]);
    SpreadDeepIu4W32 = int_wmma("wmma.i32.16x16x32.iu4", op::V_WMMA_I32_16X16X32_IU4_w32_twoaddr, WAVE32,
        &[I1, v(2, I32), I1, v(2, I32), v(8, I32), I1]);
    SpreadDeepIu4W64 = int_wmma("wmma.i32.16x16x32.iu4", op::V_WMMA_I32_16X16X32_IU4_w64_twoaddr, WAVE64,
        &[I1, I32, I1, I32, v(4, I32), I1]);
    SparseF32F16W32 = float_swmmac("swmmac.f32.16x16x32.f16", op::V_SWMMAC_F32_16X16X32_F16_w32_twoaddr, WAVE32,
        &[v(8, F16), v(16, F16), v(8, F32), NARROW_INT]);
    SparseF32F16W64 = float_swmmac("swmmac.f32.16x16x32.f16", op::V_SWMMAC_F32_16X16X32_F16_w64_twoaddr, WAVE64,
        &[v(4, F16), v(8, F16), v(4, F32), NARROW_INT]);
    SparseF32Bf16W32 = float_swmmac("swmmac.f32.16x16x32.bf16", op::V_SWMMAC_F32_16X16X32_BF16_w32_twoaddr, WAVE32,
        &[v(8, I16), v(16, I16), v(8, F32), NARROW_INT]);
    SparseF32Bf16W64 = float_swmmac("swmmac.f32.16x16x32.bf16", op::V_SWMMAC_F32_16X16X32_BF16_w64_twoaddr, WAVE64,
        &[v(4, I16), v(8, I16), v(4, F32), NARROW_INT]);
    SparseF16F16W32 = float_swmmac("swmmac.f16.16x16x32.f16", op::V_SWMMAC_F16_16X16X32_F16_w32_twoaddr, WAVE32,
        &[v(8, F16), v(16, F16), v(8, F16), NARROW_INT]);
    SparseF16F16W64 = float_swmmac("swmmac.f16.16x16x32.f16", op::V_SWMMAC_F16_16X16X32_F16_w64_twoaddr, WAVE64,
        &[v(4, F16), v(8, F16), v(4, F16), NARROW_INT]);
    SparseBf16Bf16W32 = float_swmmac("swmmac.bf16.16x16x32.bf16", op::V_SWMMAC_BF16_16X16X32_BF16_w32_twoaddr, WAVE32,
        &[v(8, I16), v(16, I16), v(8, I16), NARROW_INT]);
    SparseBf16Bf16W64 = float_swmmac("swmmac.bf16.16x16x32.bf16", op::V_SWMMAC_BF16_16X16X32_BF16_w64_twoaddr, WAVE64,
        &[v(4, I16), v(8, I16), v(4, I16), NARROW_INT]);
    SparseFp8Fp8W32 = float_swmmac("swmmac.f32.16x16x32.fp8.fp8", op::V_SWMMAC_F32_16X16X32_FP8_FP8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(4, I32), v(8, F32), NARROW_INT]);
    SparseFp8Fp8W64 = float_swmmac("swmmac.f32.16x16x32.fp8.fp8", op::V_SWMMAC_F32_16X16X32_FP8_FP8_w64_twoaddr, WAVE64,
        &[I32, v(2, I32), v(4, F32), NARROW_INT]);
    SparseFp8Bf8W32 = float_swmmac("swmmac.f32.16x16x32.fp8.bf8", op::V_SWMMAC_F32_16X16X32_FP8_BF8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(4, I32), v(8, F32), NARROW_INT]);
    SparseFp8Bf8W64 = float_swmmac("swmmac.f32.16x16x32.fp8.bf8", op::V_SWMMAC_F32_16X16X32_FP8_BF8_w64_twoaddr, WAVE64,
        &[I32, v(2, I32), v(4, F32), NARROW_INT]);
    SparseBf8Fp8W32 = float_swmmac("swmmac.f32.16x16x32.bf8.fp8", op::V_SWMMAC_F32_16X16X32_BF8_FP8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(4, I32), v(8, F32), NARROW_INT]);
    SparseBf8Fp8W64 = float_swmmac("swmmac.f32.16x16x32.bf8.fp8", op::V_SWMMAC_F32_16X16X32_BF8_FP8_w64_twoaddr, WAVE64,
        &[I32, v(2, I32), v(4, F32), NARROW_INT]);
    SparseBf8Bf8W32 = float_swmmac("swmmac.f32.16x16x32.bf8.bf8", op::V_SWMMAC_F32_16X16X32_BF8_BF8_w32_twoaddr, WAVE32,
        &[v(2, I32), v(4, I32), v(8, F32), NARROW_INT]);
    SparseBf8Bf8W64 = float_swmmac("swmmac.f32.16x16x32.bf8.bf8", op::V_SWMMAC_F32_16X16X32_BF8_BF8_w64_twoaddr, WAVE64,
        &[I32, v(2, I32), v(4, F32), NARROW_INT]);
    SparseIu8W32 = int_swmmac("swmmac.i32.16x16x32.iu8", op::V_SWMMAC_I32_16X16X32_IU8_w32_twoaddr, WAVE32,
        &[I1, v(2, I32), I1, v(4, I32), v(8, I32), NARROW_INT, I1]);
    SparseIu8W64 = int_swmmac("swmmac.i32.16x16x32.iu8", op::V_SWMMAC_I32_16X16X32_IU8_w64_twoaddr, WAVE64,
        &[I1, I32, I1, v(2, I32), v(4, I32), NARROW_INT, I1]);
    SparseIu4W32 = int_swmmac("swmmac.i32.16x16x32.iu4", op::V_SWMMAC_I32_16X16X32_IU4_w32_twoaddr, WAVE32,
        &[I1, I32, I1, v(2, I32), v(8, I32), NARROW_INT, I1]);
    SparseIu4W64 = int_swmmac("swmmac.i32.16x16x32.iu4", op::V_SWMMAC_I32_16X16X32_IU4_w64_twoaddr, WAVE64,
        &[I1, I32, I1, I32, v(4, I32), NARROW_INT, I1]);
    SparseDeepIu4W32 = int_swmmac("swmmac.i32.16x16x64.iu4", op::V_SWMMAC_I32_16X16X64_IU4_w32_twoaddr, WAVE32,
        &[I1, v(2, I32), I1, v(4, I32), v(8, I32), NARROW_INT, I1]);
    SparseDeepIu4W64 = int_swmmac("swmmac.i32.16x16x64.iu4", op::V_SWMMAC_I32_16X16X64_IU4_w64_twoaddr, WAVE64,
        &[I1, I32, I1, v(2, I32), v(4, I32), NARROW_INT, I1]);

    // Barriers, and hints for the scheduler.
    Barrier = salu("s.barrier", op::S_BARRIER, &[], &[]).with(Traits::RENDEZVOUS).otherwise(Builtin::SplitBarrier);
    /// A signal to the work-group's barrier, and a wait for it.
    SplitBarrier = custom("comber.split.barrier", &[], &[], EVERY_EFFECT, Scalar);
    BarrierSignal = salu("s.barrier.signal", op::S_BARRIER_SIGNAL_IMM, &[], &[I32])
        .roles(&[Scaled(Src0, 1)]).with(Traits::RENDEZVOUS);
    BarrierSignalIsFirst =
        custom("s.barrier.signal.isfirst", &[I1], &[I32], EVERY_EFFECT, Scalar).with(Traits::RENDEZVOUS);
    BarrierWait = salu("s.barrier.wait", op::S_BARRIER_WAIT, &[], &[I16]).with(Traits::RENDEZVOUS);
    BarrierLeave = salu("s.barrier.leave", op::S_BARRIER_LEAVE, &[], &[I16]).roles(&[Unused]);
    BarrierState = salu("s.get.barrier.state", op::S_GET_BARRIER_STATE_M0, &[I32], &[I32]).roles(&[M0]);
    WaveBarrier = salu("wave.barrier", op::WAVE_BARRIER, &[], &[]).with(Traits::RENDEZVOUS);
    SchedBarrier = hint("sched.barrier", op::SCHED_BARRIER, &[I32]);
    SchedGroupBarrier = hint("sched.group.barrier", op::SCHED_GROUP_BARRIER, &[I32, I32, I32]);
    IglpOpt = hint("iglp.opt", op::IGLP_OPT, &[I32]);

    // The state of the wave and of the machine.
    SetPriority = salu("s.setprio", op::S_SETPRIO, &[], &[I16]);
    Sleep = salu("s.sleep", op::S_SLEEP, &[], &[I32]);
    SleepFor = salu("s.sleep.var", op::S_SLEEP_VAR, &[], &[I32]).roles(&[Operand(Src0)]);
    Nop = salu("s.nop", op::S_NOP, &[], &[I16]);
    Waitcnt = salu("s.waitcnt", op::S_WAITCNT, &[], &[I32]);
    WaitLoads = salu("s.wait.loadcnt", op::S_WAIT_LOADCNT, &[], &[I16]);
    WaitStores = salu("s.wait.storecnt", op::S_WAIT_STORECNT, &[], &[I16]);
    WaitLds = salu("s.wait.dscnt", op::S_WAIT_DSCNT, &[], &[I16]);
    WaitScalars = salu("s.wait.kmcnt", op::S_WAIT_KMCNT, &[], &[I16]);
    WaitExports = salu("s.wait.expcnt", op::S_WAIT_EXPCNT, &[], &[I16]);
    WaitSamples = salu("s.wait.samplecnt", op::S_WAIT_SAMPLECNT, &[], &[I16]);
    WaitRays = salu("s.wait.bvhcnt", op::S_WAIT_BVHCNT, &[], &[I16]);
    GetRegister = salu("s.getreg", op::S_GETREG_B32, &[I32], &[I32]);
    SetRegister = salu("s.setreg", op::S_SETREG_B32, &[], &[I32, I32]).roles(&[Scaled(Simm16, 1), Operand(Src0)]);
    GetPc = salu("s.getpc", op::S_GETPC_B64_pseudo, &[I64], &[]);
    MemTime = salu("s.memtime", op::S_MEMTIME, &[I64], &[]);
    MemRealTime = salu("s.memrealtime", op::S_MEMREALTIME, &[I64], &[]);
    CycleCounter = salu("readcyclecounter", op::S_MEMTIME, &[I64], &[]).with(Traits::GENERIC_NAME);
    SteadyCounter = salu("readsteadycounter", op::S_MEMREALTIME, &[I64], &[]).with(Traits::GENERIC_NAME);
    SendMessage = salu("s.sendmsg", op::S_SENDMSG, &[], &[I32, I32]).roles(&[Scaled(Simm16, 1), M0]);
    SendMessageAndHalt = salu("s.sendmsghalt", op::S_SENDMSGHALT, &[], &[I32, I32]).roles(&[Scaled(Simm16, 1), M0]);
    MessageReplyI32 = salu("s.sendmsg.rtn", op::S_SENDMSG_RTN_B32, &[I32], &[I32]);
    MessageReplyI64 = salu("s.sendmsg.rtn", op::S_SENDMSG_RTN_B64, &[I64], &[I32]);
    DcacheInv = salu("s.dcache.inv", op::S_DCACHE_INV, &[], &[]);
    DcacheInvVol = salu("s.dcache.inv.vol", op::S_DCACHE_INV_VOL, &[], &[]);
    DcacheWb = salu("s.dcache.wb", op::S_DCACHE_WB, &[], &[]);
    DcacheWbVol = salu("s.dcache.wb.vol", op::S_DCACHE_WB_VOL, &[], &[]);
    IncPerfLevel = salu("s.incperflevel", op::S_INCPERFLEVEL, &[], &[I32]);
    DecPerfLevel = salu("s.decperflevel", op::S_DECPERFLEVEL, &[], &[I32]);
    TraceData = salu("s.ttracedata", op::S_TTRACEDATA, &[], &[I32]).roles(&[M0]);
    TraceImmediate = salu("s.ttracedata.imm", op::S_TTRACEDATA_IMM, &[], &[I16]);
    Rounding = generic("get.rounding", &[I32], &[], ORDERED);
    SetRounding = generic("set.rounding", &[], &[I32], WAVE_EFFECT);
    Environment = generic("get.fpenv", &[I64], &[], ORDERED);
    SetEnvironment = generic("set.fpenv", &[], &[I64], WAVE_EFFECT);
    DebugTrap = generic("debugtrap", &[], &[], FENCING);
    EndProgram = custom("endpgm", &[], &[], WAVE_EFFECT, Divergent);

    // Shaders.
    ParamLoad = custom("lds.param.load", &[F32], &[I32, I32, I32], PURE, Divergent).with(Traits::NEEDS_QUADS);
    InterpolateP10 = interpolation("interp.inreg.p10", op::V_INTERP_P10_F32_inreg);
    InterpolateP2 = interpolation("interp.inreg.p2", op::V_INTERP_P2_F32_inreg);
    WholeQuad = custom("wqm", &[T], &[T], PURE, Divergent).with(Traits::NEEDS_QUADS).with(Traits::BY_WORD);
    Kill = custom("kill", &[], &[I1], WAVE_EFFECT, Divergent);
    Export =
        custom("exp", &[], &[I32, I32, T_CHANNEL, T_CHANNEL, T_CHANNEL, T_CHANNEL, I1, I1], WAVE_EFFECT, Divergent);
    /// Ends a pixel shader whose lanes were all killed.
    ExportNothing = custom("comber.export.nothing", &[], &[], WAVE_EFFECT, Divergent);
}
