//! The names that AMDGPU gives a meaning in LLVM IR: intrinsics, calling conventions and scopes.
//!
//! Most intrinsics are one instruction, and their id is its opcode; legalization makes more of that kind. The others
//! are [`Builtin`]s, which some pass lowers.

use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Flags, Opcode, OperandFlags, OperandName, Operation, op};
use comber_mir::target::Dialect;
use comber_mir::{AtomicOp, CallingConv, DataLayout, Effects, InstData, Intrinsic, MemFlags, Scope, Type, named_enum};

mod build;

pub(crate) use build::{builtin, call, machine};

use crate::info::calling_conv::Convention;
use crate::info::gpu::{opcode_at, opcode_effects, space};

named_enum! {
    /// Named without `llvm.amdgcn.` and without type suffixes. LLVM has none of those that start with `comber`.
    pub(crate) enum Builtin {
        WorkitemIdX = "workitem.id.x", WorkitemIdY = "workitem.id.y", WorkitemIdZ = "workitem.id.z",
        WorkgroupIdX = "workgroup.id.x", WorkgroupIdY = "workgroup.id.y", WorkgroupIdZ = "workgroup.id.z",
        /// The three work-item ids as hardware gives them, ten bits each. `immediate dimension that is needed`
        PackedWorkitemIds = "comber.packed.workitem.ids",
        KernargPtr = "kernarg.segment.ptr", ImplicitargPtr = "implicitarg.ptr",
        DispatchPtr = "dispatch.ptr", QueuePtr = "queue.ptr", DispatchId = "dispatch.id",
        GroupStaticSize = "groupstaticsize", WavefrontSize = "wavefrontsize",
        IsShared = "is.shared", IsPrivate = "is.private",
        /// The high half of a flat address in LDS; and in scratch, next.
        SharedAperture = "comber.shared.aperture",
        PrivateAperture = "comber.private.aperture",

        ReadFirstLane = "readfirstlane", ReadLane = "readlane", WriteLane = "writelane",
        Ballot = "ballot", InverseBallot = "inverse.ballot", CompareInts = "icmp", CompareFloats = "fcmp",
        UpdateDpp = "update.dpp", MovDpp = "mov.dpp", MovDpp8 = "mov.dpp8",
        Permlane16 = "permlane16", PermlaneX16 = "permlanex16", Permlane64 = "permlane64",
        /// Its operand, in a scalar register if it is uniform.
        PreferScalar = "comber.prefer.scalar",
        DivScale = "div.scale", ClampedRsq = "rsq.clamp",

        MakeBufferResource = "make.buffer.rsrc",
        ScalarBufferLoad = "s.buffer.load",
        /// `number of the first register`: a shader's argument in SGPRs; and in VGPRs, next.
        ScalarInput = "comber.scalar.input",
        VectorInput = "comber.vector.input",
        ParamLoad = "lds.param.load", WholeQuad = "wqm", Kill = "kill", Export = "exp",
        /// Ends a pixel shader whose lanes were all killed.
        ExportNothing = "comber.export.nothing",
        EndProgram = "endpgm",
        GlobalLoadLds = "global.load.lds", LoadToLds = "load.to.lds",
        ReduceAdd = "wave.reduce.add", ReduceSub = "wave.reduce.sub",
        ReduceMin = "wave.reduce.min", ReduceMax = "wave.reduce.max",
        ReduceUMin = "wave.reduce.umin", ReduceUMax = "wave.reduce.umax",
        ReduceAnd = "wave.reduce.and", ReduceOr = "wave.reduce.or", ReduceXor = "wave.reduce.xor",
        ReduceFAdd = "wave.reduce.fadd", ReduceFSub = "wave.reduce.fsub",
        ReduceFMin = "wave.reduce.fmin", ReduceFMax = "wave.reduce.fmax",
        /// Also named with `flat.atomic` or `ds` in front, as the next two are.
        AtomicFAdd = "global.atomic.fadd",
        AtomicFMin = "global.atomic.fmin", AtomicFMax = "global.atomic.fmax",

        /// From here to `DebugTrap`, LLVM's names have no `amdgcn` in them.
        StackSave = "stacksave",
        StackRestore = "stackrestore",
        Rounding = "get.rounding", SetRounding = "set.rounding", Environment = "get.fpenv", SetEnvironment = "set.fpenv",
        /// Its operand, which no optimisation sees through. It keeps its place among side effects.
        ArithmeticFence = "arithmetic.fence",
        DebugTrap = "debugtrap",
        StackPointer = "comber.stack.pointer", SetStackPointer = "comber.set.stack.pointer",
        /// Where the frame of a function other than a kernel starts.
        FrameBase = "comber.frame.base",
    }
}

impl Builtin {
    /// Whether only comber's passes call it.
    pub fn is_internal(self) -> bool {
        self.name().starts_with("comber.")
    }
}

/// What one of the `raw` and `struct` buffer intrinsics does. Its operands are the data, the resource, the LDS
/// address and size of a load to LDS, an index if it is `indexed`, the two offsets, and the cache policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BufferAccess {
    pub kind: BufferKind,
    pub indexed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    Load,
    Store,
    LoadFormat,
    StoreFormat,
    LoadLds,
    CmpSwap,
    Atomic(AtomicOp),
}

/// Named as the `struct` intrinsics are.
const BUFFER_KINDS: [(&str, BufferKind); 21] = [
    ("struct.buffer.load.format", BufferKind::LoadFormat),
    ("struct.buffer.load.lds", BufferKind::LoadLds),
    ("struct.buffer.load", BufferKind::Load),
    ("struct.buffer.store.format", BufferKind::StoreFormat),
    ("struct.buffer.store", BufferKind::Store),
    ("struct.buffer.atomic.cmpswap", BufferKind::CmpSwap),
    ("struct.buffer.atomic.swap", BufferKind::Atomic(AtomicOp::Xchg)),
    ("struct.buffer.atomic.add", BufferKind::Atomic(AtomicOp::Add)),
    ("struct.buffer.atomic.sub", BufferKind::Atomic(AtomicOp::Sub)),
    ("struct.buffer.atomic.smin", BufferKind::Atomic(AtomicOp::Min)),
    ("struct.buffer.atomic.umin", BufferKind::Atomic(AtomicOp::UMin)),
    ("struct.buffer.atomic.smax", BufferKind::Atomic(AtomicOp::Max)),
    ("struct.buffer.atomic.umax", BufferKind::Atomic(AtomicOp::UMax)),
    ("struct.buffer.atomic.and", BufferKind::Atomic(AtomicOp::And)),
    ("struct.buffer.atomic.or", BufferKind::Atomic(AtomicOp::Or)),
    ("struct.buffer.atomic.xor", BufferKind::Atomic(AtomicOp::Xor)),
    ("struct.buffer.atomic.inc", BufferKind::Atomic(AtomicOp::UIncWrap)),
    ("struct.buffer.atomic.dec", BufferKind::Atomic(AtomicOp::UDecWrap)),
    ("struct.buffer.atomic.fadd", BufferKind::Atomic(AtomicOp::FAdd)),
    ("struct.buffer.atomic.fmin", BufferKind::Atomic(AtomicOp::FMin)),
    ("struct.buffer.atomic.fmax", BufferKind::Atomic(AtomicOp::FMax)),
];

impl BufferKind {
    /// How many operands come before the resource.
    pub fn data_count(self) -> usize {
        match self {
            BufferKind::Load | BufferKind::LoadFormat | BufferKind::LoadLds => 0,
            BufferKind::Store | BufferKind::StoreFormat | BufferKind::Atomic(_) => 1,
            BufferKind::CmpSwap => 2,
        }
    }
}

/// What an intrinsic's id stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Builtin(Builtin),
    Buffer(BufferAccess),
    /// The instruction, with arguments as [`roles`] lists them.
    Machine(Opcode),
}

const FIRST_BUFFER_ID: u16 = 0x100;
const FIRST_MACHINE_ID: u16 = 0x200;

impl Callee {
    #[inline]
    pub fn of(data: &InstData) -> Option<Callee> {
        data.intrinsic().map(|intrinsic| Callee::from_id(intrinsic.id))
    }

    #[inline]
    fn from_id(id: u16) -> Callee {
        match id {
            ..FIRST_BUFFER_ID => Callee::Builtin(Builtin::ALL[usize::from(id)]),
            FIRST_BUFFER_ID..FIRST_MACHINE_ID => {
                let kind = BUFFER_KINDS[usize::from(id - FIRST_BUFFER_ID) / 2].1;
                Callee::Buffer(BufferAccess { kind, indexed: id % 2 == 1 })
            }
            _ => Callee::Machine(opcode_at(id - FIRST_MACHINE_ID)),
        }
    }

    /// Whether LLVM IR may call it with these types.
    pub fn signature_fits(self, results: &[Type], args: &[Type]) -> bool {
        match self {
            Callee::Builtin(builtin) => builtin_signature_fits(builtin, results, args),
            Callee::Buffer(access) => buffer_signature_fits(access, results, args),
            Callee::Machine(opcode) => machine_signature_fits(opcode, results, args),
        }
    }

    pub fn intrinsic(self) -> Intrinsic {
        use Builtin::*;
        let (id, effects) = match self {
            Callee::Builtin(builtin) => (
                builtin as u16,
                match builtin {
                    ReadFirstLane | ReadLane | WriteLane | Ballot | InverseBallot | CompareInts | CompareFloats
                    | UpdateDpp | MovDpp | MovDpp8 | Permlane16 | PermlaneX16 | Permlane64 => Effects::CONVERGENT,
                    GlobalLoadLds | LoadToLds => Effects::LOAD | Effects::STORE,
                    Kill | Export | ExportNothing | EndProgram => Effects::SIDE_EFFECT | Effects::CONVERGENT,
                    ScalarInput | VectorInput | ParamLoad | WholeQuad => Effects::empty(),
                    WorkitemIdX | WorkitemIdY | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ
                    | PackedWorkitemIds | KernargPtr | ImplicitargPtr | DispatchPtr | QueuePtr | DispatchId
                    | GroupStaticSize | WavefrontSize | IsShared | IsPrivate | SharedAperture | PrivateAperture
                    | PreferScalar | DivScale | ClampedRsq | MakeBufferResource => Effects::empty(),
                    ScalarBufferLoad => Effects::LOAD,
                    StackSave | StackRestore | SetStackPointer | SetRounding | SetEnvironment => {
                        Effects::SIDE_EFFECT | Effects::CONVERGENT
                    }
                    StackPointer | Rounding | Environment | ArithmeticFence => Effects::SIDE_EFFECT,
                    FrameBase => Effects::empty(),
                    ReduceAdd | ReduceSub | ReduceMin | ReduceMax | ReduceUMin | ReduceUMax | ReduceAnd | ReduceOr
                    | ReduceXor | ReduceFAdd | ReduceFSub | ReduceFMin | ReduceFMax => Effects::CONVERGENT,
                    AtomicFAdd | AtomicFMin | AtomicFMax | DebugTrap => {
                        Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT
                    }
                },
            ),
            Callee::Buffer(BufferAccess { kind, indexed }) => {
                let row = BUFFER_KINDS.iter().position(|&(_, listed)| listed == kind).expect("the kind is listed");
                (
                    FIRST_BUFFER_ID + 2 * row as u16 + u16::from(indexed),
                    match kind {
                        BufferKind::Load | BufferKind::LoadFormat => Effects::LOAD,
                        BufferKind::Store | BufferKind::StoreFormat => Effects::STORE,
                        BufferKind::LoadLds | BufferKind::CmpSwap | BufferKind::Atomic(_) => {
                            Effects::LOAD | Effects::STORE
                        }
                    },
                )
            }
            Callee::Machine(opcode) => (FIRST_MACHINE_ID + opcode.index(), machine_effects(opcode)),
        };
        Intrinsic { id, effects }
    }
}

/// Whether it counts the active lanes into a word of LDS.
pub(crate) fn is_counter(opcode: Opcode) -> bool {
    matches!(opcode.desc().operation, Operation::DS_APPEND | Operation::DS_CONSUME)
}

fn machine_effects(opcode: Opcode) -> Effects {
    let effects = opcode_effects(opcode);
    match opcode.desc() {
        // The permutes go through the LDS hardware, but touch no memory.
        desc if desc.is(Flags::DS | Flags::MFMA | Flags::WMMA) && !is_counter(opcode) => Effects::CONVERGENT,
        desc if desc.is(Flags::VALU) => effects & Effects::CONVERGENT,
        _ => effects | Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT | Effects::CONVERGENT,
    }
}

/// An operand of a generic instruction that names the opcode to select for it.
pub(crate) fn opcode_operand(opcode: Opcode) -> comber_mir::Operand {
    Callee::Machine(opcode).intrinsic().into()
}

/// The inverse of [`opcode_operand`], for the operand that is `back` places from an instruction's last.
pub(crate) fn named_opcode(data: &InstData, back: usize) -> Option<Opcode> {
    let &comber_mir::Operand::Intrinsic(intrinsic) = data.args().iter().nth_back(back)? else { return None };
    if let Callee::Machine(opcode) = Callee::from_id(intrinsic.id) { Some(opcode) } else { None }
}

/// Where an argument of a [`Callee::Machine`] goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Operand(OperandName),
    /// A constant. The operand gets it times this factor.
    Scaled(OperandName, i64),
    /// A lane mask, in VCC.
    Vcc,
    M0,
    /// A constant: the byte of the result to write.
    ResultByte,
    /// A constant that makes no difference.
    Unused,
}

/// The roles of an instruction's arguments, in order. An intrinsic may have fewer.
pub(crate) fn roles(opcode: Opcode) -> &'static [Role] {
    use OperandName::*;
    use Role::{M0, Operand, ResultByte, Scaled, Unused, Vcc};
    const SIGNED: [Role; 2] = [Scaled(Src0Mods, mods::NEG), Scaled(Src1Mods, mods::NEG)];
    let desc = opcode.desc();
    match desc.operation {
        Operation::V_DIV_FMAS_F32 | Operation::V_DIV_FMAS_F64 => &[Operand(Src0), Operand(Src1), Operand(Src2), Vcc],
        Operation::V_DOT4_I32_IU8 | Operation::V_DOT8_I32_IU4 => {
            &[SIGNED[0], Operand(Src0), SIGNED[1], Operand(Src1), Operand(Src2), Scaled(Clamp, 1)]
        }
        Operation::V_CVT_PK_FP8_F32 | Operation::V_CVT_PK_BF8_F32 => {
            &[Operand(Src0), Operand(Src1), Operand(DstIn), Scaled(Src0Mods, mods::DST_OP_SEL)]
        }
        Operation::V_CVT_F32_FP8
        | Operation::V_CVT_F32_BF8
        | Operation::V_CVT_PK_F32_FP8
        | Operation::V_CVT_PK_F32_BF8 => &[Operand(Src0), Scaled(Src0Sel, 1)],
        Operation::V_CVT_SR_FP8_F32 | Operation::V_CVT_SR_BF8_F32 => {
            &[Operand(Src0), Operand(Src1), Operand(Src2), ResultByte]
        }
        Operation::S_SETREG_B32 => &[Scaled(Simm16, 1), Operand(Src0)],
        Operation::S_SENDMSG | Operation::S_SENDMSGHALT => &[Scaled(Simm16, 1), M0],
        Operation::S_TTRACEDATA => &[M0],
        Operation::DS_APPEND | Operation::DS_CONSUME => &[M0, Unused],
        Operation::DS_SWIZZLE_B32 => &[Operand(Vaddr), Scaled(Offset, 1)],
        _ if desc.is(Flags::DS) => &[Operand(Vaddr), Operand(Data0)],
        _ if desc.is(Flags::MFMA) && desc.index_of(DstIn).is_some() => {
            &[Operand(Src0), Operand(Src1), Operand(DstIn), Operand(Src2), Scaled(Cbsz, 1), Scaled(Abid, 1)]
        }
        _ if desc.is(Flags::MFMA) => {
            &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Cbsz, 1), Scaled(Abid, 1), Scaled(Blgp, 1)]
        }
        _ if desc.is(Flags::WMMA) && desc.index_of(Clamp).is_some() => {
            &[SIGNED[0], Operand(Src0), SIGNED[1], Operand(Src1), Operand(Src2), Scaled(Clamp, 1)]
        }
        _ if desc.is(Flags::WMMA) => &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Src2Mods, mods::OP_SEL_0)],
        _ if desc.is(Flags::VALU) => &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Clamp, 1)],
        _ if desc.index_of(Simm16).is_some() => &[Scaled(Simm16, 1)],
        _ => &[Scaled(Imm0, 1), Scaled(Imm1, 1), Scaled(Imm2, 1)],
    }
}

/// The intrinsics that are one instruction whatever their types.
#[rustfmt::skip]
const PLAIN: &[(&str, Opcode)] = &[
    ("alignbyte", op::V_ALIGNBYTE_B32_fake16_e64), ("perm", op::V_PERM_B32_e64), ("lerp", op::V_LERP_U8_e64),
    ("ubfe.i32", op::V_BFE_U32_e64), ("sbfe.i32", op::V_BFE_I32_e64), ("sffbh", op::V_FFBH_I32_e64),
    ("mul.u24", op::V_MUL_U32_U24_e64), ("mul.i24", op::V_MUL_I32_I24_e64),
    ("mulhi.u24", op::V_MUL_HI_U32_U24_e64), ("mulhi.i24", op::V_MUL_HI_I32_I24_e64),
    ("sad.u8", op::V_SAD_U8_e64), ("sad.hi.u8", op::V_SAD_HI_U8_e64), ("sad.u16", op::V_SAD_U16_e64),
    ("msad.u8", op::V_MSAD_U8_e64), ("qsad.pk.u16.u8", op::V_QSAD_PK_U16_U8_e64),
    ("mqsad.pk.u16.u8", op::V_MQSAD_PK_U16_U8_e64), ("mqsad.u32.u8", op::V_MQSAD_U32_U8_e64),
    ("mbcnt.lo", op::V_MBCNT_LO_U32_B32_e64), ("mbcnt.hi", op::V_MBCNT_HI_U32_B32_e64),
    ("fmul.legacy", op::V_MUL_LEGACY_F32_e64),
    ("cubeid", op::V_CUBEID_F32_e64), ("cubema", op::V_CUBEMA_F32_e64),
    ("cubesc", op::V_CUBESC_F32_e64), ("cubetc", op::V_CUBETC_F32_e64),
    ("cvt.pkrtz", op::V_CVT_PKRTZ_F16_F32_e64), ("cvt.pk.u8.f32", op::V_CVT_PK_U8_F32_e64),
    ("cvt.pknorm.u16", op::V_CVT_PKNORM_U16_F32_e64), ("cvt.pknorm.i16", op::V_CVT_PKNORM_I16_F32_e64),
    ("cvt.pk.u16", op::V_CVT_PK_U16_U32_e64), ("cvt.pk.i16", op::V_CVT_PK_I16_I32_e64),
    ("cvt.f32.fp8", op::V_CVT_F32_FP8_sdwa), ("cvt.f32.bf8", op::V_CVT_F32_BF8_sdwa),
    ("cvt.pk.f32.fp8", op::V_CVT_PK_F32_FP8_sdwa), ("cvt.pk.f32.bf8", op::V_CVT_PK_F32_BF8_sdwa),
    ("cvt.pk.fp8.f32", op::V_CVT_PK_FP8_F32_e64), ("cvt.pk.bf8.f32", op::V_CVT_PK_BF8_F32_e64),
    ("cvt.sr.fp8.f32", op::V_CVT_SR_FP8_F32_e64), ("cvt.sr.bf8.f32", op::V_CVT_SR_BF8_F32_e64),
    ("cvt.off.f32.i4", op::V_CVT_OFF_F32_I4_e64),
    ("fdot2.f32.bf16", op::V_DOT2_F32_BF16), ("fdot2.f16.f16", op::V_DOT2_F16_F16_fake16_e64),
    ("fdot2.bf16.bf16", op::V_DOT2_BF16_BF16_fake16_e64), ("fdot2", op::V_DOT2_F32_F16),
    ("sdot2", op::V_DOT2_I32_I16), ("udot2", op::V_DOT2_U32_U16),
    ("sdot4", op::V_DOT4_I32_I8), ("udot4", op::V_DOT4_U32_U8), ("sudot4", op::V_DOT4_I32_IU8),
    ("sdot8", op::V_DOT8_I32_I4), ("udot8", op::V_DOT8_U32_U4), ("sudot8", op::V_DOT8_I32_IU4),
    ("ds.bpermute", op::DS_BPERMUTE_B32), ("ds.permute", op::DS_PERMUTE_B32), ("ds.swizzle", op::DS_SWIZZLE_B32),
    ("ds.append.p3", op::DS_APPEND), ("ds.consume.p3", op::DS_CONSUME),
    ("interp.inreg.p10", op::V_INTERP_P10_F32_inreg), ("interp.inreg.p2", op::V_INTERP_P2_F32_inreg),
    ("s.barrier", op::S_BARRIER), ("wave.barrier", op::WAVE_BARRIER),
    ("sched.barrier", op::SCHED_BARRIER), ("sched.group.barrier", op::SCHED_GROUP_BARRIER), ("iglp.opt", op::IGLP_OPT),
    ("s.setprio", op::S_SETPRIO), ("s.sleep", op::S_SLEEP), ("s.nop", op::S_NOP), ("s.waitcnt", op::S_WAITCNT),
    ("s.getreg", op::S_GETREG_B32), ("s.memtime", op::S_MEMTIME), ("s.memrealtime", op::S_MEMREALTIME),
    ("s.setreg", op::S_SETREG_B32), ("s.getpc", op::S_GETPC_B64_pseudo),
    ("s.sendmsg", op::S_SENDMSG), ("s.sendmsghalt", op::S_SENDMSGHALT),
    ("s.sendmsg.rtn.i32", op::S_SENDMSG_RTN_B32), ("s.sendmsg.rtn.i64", op::S_SENDMSG_RTN_B64),
    ("s.dcache.inv", op::S_DCACHE_INV), ("s.dcache.inv.vol", op::S_DCACHE_INV_VOL),
    ("s.dcache.wb", op::S_DCACHE_WB), ("s.dcache.wb.vol", op::S_DCACHE_WB_VOL),
    ("s.incperflevel", op::S_INCPERFLEVEL), ("s.decperflevel", op::S_DECPERFLEVEL),
    ("s.ttracedata", op::S_TTRACEDATA), ("s.ttracedata.imm", op::S_TTRACEDATA_IMM),
];

/// The intrinsics that are one instruction for each of `half`, `float` and `double`.
#[rustfmt::skip]
const BY_FLOAT_TYPE: &[(&str, [Option<Opcode>; 3])] = &[
    ("rcp", [Some(op::V_RCP_F16_e64), Some(op::V_RCP_F32_e64), Some(op::V_RCP_F64_e64)]),
    ("rsq", [Some(op::V_RSQ_F16_e64), Some(op::V_RSQ_F32_e64), Some(op::V_RSQ_F64_e64)]),
    ("sqrt", [Some(op::V_SQRT_F16_e64), Some(op::V_SQRT_F32_e64), Some(op::V_SQRT_F64_e64)]),
    ("fract", [Some(op::V_FRACT_F16_e64), Some(op::V_FRACT_F32_e64), Some(op::V_FRACT_F64_e64)]),
    ("exp2", [Some(op::V_EXP_F16_e64), Some(op::V_EXP_F32_e64), None]),
    ("log", [Some(op::V_LOG_F16_e64), Some(op::V_LOG_F32_e64), None]),
    ("sin", [Some(op::V_SIN_F16_e64), Some(op::V_SIN_F32_e64), None]),
    ("cos", [Some(op::V_COS_F16_e64), Some(op::V_COS_F32_e64), None]),
    ("fmed3", [Some(op::V_MED3_F16_e64), Some(op::V_MED3_F32_e64), None]),
    ("class", [Some(op::V_CMP_CLASS_F16_e64), Some(op::V_CMP_CLASS_F32_e64), Some(op::V_CMP_CLASS_F64_e64)]),
    ("frexp.mant", [Some(op::V_FREXP_MANT_F16_e64), Some(op::V_FREXP_MANT_F32_e64), Some(op::V_FREXP_MANT_F64_e64)]),
    ("frexp.exp", [Some(op::V_FREXP_EXP_I16_F16_e64), Some(op::V_FREXP_EXP_I32_F32_e64), Some(op::V_FREXP_EXP_I32_F64_e64)]),
    ("div.fmas", [None, Some(op::V_DIV_FMAS_F32_e64), Some(op::V_DIV_FMAS_F64_e64)]),
    ("div.fixup", [Some(op::V_DIV_FIXUP_F16_gfx9_e64), Some(op::V_DIV_FIXUP_F32_e64), Some(op::V_DIV_FIXUP_F64_e64)]),
    ("trig.preop", [None, None, Some(op::V_TRIG_PREOP_F64_e64)]),
];

/// The instruction behind the intrinsic `name`, such as `rcp`, for a float type.
pub(crate) fn float_opcode(name: &str, ty: Type) -> Option<Opcode> {
    let column = [Type::F16, Type::F32, Type::F64].iter().position(|&listed| listed == ty)?;
    BY_FLOAT_TYPE.iter().find(|(listed, _)| is_named(name, listed))?.1[column]
}

/// Whether `name` is `base`, with nothing after it but type suffixes.
fn is_named(name: &str, base: &str) -> bool {
    let is_type = |suffix: &str| {
        let digits = suffix.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
        matches!(&suffix[..suffix.len() - digits.len()], "i" | "f" | "bf" | "v" | "p") && !digits.is_empty()
    };
    name.strip_prefix(base)
        .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(|rest| rest.split('.').all(is_type)))
}

/// The matrix instructions are named after their intrinsics.
fn matrix_opcode(name: &str, results: &[Type]) -> Option<Opcode> {
    let words: Vec<String> = name.split('.').map(str::to_ascii_uppercase).collect();
    match words.as_slice() {
        [kind, result, shape, rest @ ..] if kind == "MFMA" => ["_", ""].into_iter().find_map(|joint| {
            let joint = if rest.is_empty() { "" } else { joint };
            Opcode::from_name(&format!("V_MFMA_{result}_{shape}{joint}{}_vgprcd_e64", rest.join("_")))
        }),
        [kind, ..] if kind == "SMFMAC" => Opcode::from_name(&format!("V_{}_e64", words.join("_"))),
        [kind, result, shape, source, rest @ ..] if kind == "WMMA" => {
            let tied = if rest.first().is_some_and(|word| word == "TIED") { "_TIED" } else { "" };
            let wave = if results.first()?.bits() == 256 { 32 } else { 64 };
            Opcode::from_name(&format!("V_WMMA_{result}_{shape}_{source}{tied}_twoaddr_w{wave}"))
        }
        _ => None,
    }
}

fn machine_signature_fits(opcode: Opcode, results: &[Type], args: &[Type]) -> bool {
    let desc = opcode.desc();
    let fits = |name: OperandName, ty: Type| {
        desc.operand(name).is_some_and(|info| match info.flags.contains(OperandFlags::LANE_MASK) {
            true => ty == Type::I1,
            false => ty.bits() >= 16 && ty.bits().max(32) == u32::from(info.bits).max(32),
        })
    };
    let roles = roles(opcode);
    let is_needed = |role: &Role| match role {
        Role::Operand(name) => desc.index_of(*name).is_some(),
        Role::Scaled(..) | Role::Unused => false,
        Role::Vcc | Role::M0 | Role::ResultByte => true,
    };
    results.len() == desc.def_count()
        && results.iter().zip(desc.operands()).all(|(&ty, info)| fits(info.name, ty))
        && roles.get(args.len()..).is_some_and(|rest| !rest.iter().any(is_needed))
        && roles.iter().zip(args).all(|(role, &ty)| match *role {
            Role::Operand(name) => fits(name, ty),
            Role::Scaled(..) | Role::ResultByte | Role::Unused => ty.is_int() && !ty.is_vector(),
            Role::M0 => ty.bits() == 32,
            Role::Vcc => ty == Type::I1,
        })
}

fn is_resource(ty: Type) -> bool {
    ty == Type::I32.vector(4) || ty == LAYOUT.pointer(space::BUFFER_RESOURCE)
}

fn buffer_signature_fits(access: BufferAccess, results: &[Type], args: &[Type]) -> bool {
    let Some((data, [resource, rest @ ..])) = args.split_at_checked(access.kind.data_count()) else { return false };
    let is_store = matches!(access.kind, BufferKind::Store | BufferKind::StoreFormat);
    let (integers, to_lds) = (3 + usize::from(access.indexed), access.kind == BufferKind::LoadLds);
    let rest_fits = match rest {
        [lds, rest @ ..] if to_lds => *lds == LAYOUT.pointer(space::LOCAL) && rest == vec![Type::I32; integers + 2],
        _ => !to_lds && rest == vec![Type::I32; integers],
    };
    let is_data = |ty: &Type| {
        ty.bits() >= 8 && ty.element_bits().is_multiple_of(8) && Some(ty) == data.first().or(results.first())
    };
    is_resource(*resource)
        && rest_fits
        && results.len() == usize::from(!is_store && !to_lds)
        && data.iter().chain(results).all(is_data)
}

fn builtin_signature_fits(builtin: Builtin, results: &[Type], args: &[Type]) -> bool {
    use Builtin::*;
    const I1: Type = Type::I1;
    const I32: Type = Type::I32;
    let is_mask = |ty: &Type| matches!(*ty, Type::I32 | Type::I64);
    let same = |value: &Type, others: &[&Type]| value.bits() > 0 && others.iter().all(|other| *other == value);
    match (builtin, results, args) {
        (WorkitemIdX | WorkitemIdY | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ, [I32], [])
        | (GroupStaticSize | WavefrontSize | Rounding, [I32], [])
        | (DispatchId | Environment, [Type::I64], []) => true,
        (KernargPtr | ImplicitargPtr | DispatchPtr | QueuePtr, [result], []) => {
            *result == LAYOUT.pointer(space::CONSTANT)
        }
        (DebugTrap | EndProgram, [], []) | (SetRounding, [], [I32]) | (SetEnvironment, [], [Type::I64]) => true,
        (ArithmeticFence, [result], [value]) => result == value && value.is_float(),
        (ClampedRsq, [result @ (Type::F32 | Type::F64)], [value])
        | (ReduceFAdd | ReduceFSub | ReduceFMin | ReduceFMax, [result @ (Type::F32 | Type::F64)], [value, I32]) => {
            result == value
        }
        (_, [result], [value, I32]) if (ReduceAdd..=ReduceXor).contains(&builtin) => is_mask(result) && result == value,
        (AtomicFAdd | AtomicFMin | AtomicFMax, [result], [address, value] | [address, value, I32, I32, I1]) => {
            let is_address = address.is_pointer() && !address.is_vector();
            is_address && result == value && value.is_float() && matches!(value.bits(), 32 | 64)
        }
        (StackSave, [pointer], []) | (StackRestore, [], [pointer]) => *pointer == LAYOUT.pointer(space::PRIVATE),
        (IsShared | IsPrivate, [I1], [pointer]) => *pointer == LAYOUT.pointer(space::FLAT),
        (ReadFirstLane | Permlane64, [result], [value])
        | (ReadLane | MovDpp8, [result], [value, I32])
        | (MovDpp, [result], [value, I32, I32, I32, I1]) => same(result, &[value]),
        (WriteLane, [result], [value, I32, old])
        | (UpdateDpp, [result], [old, value, I32, I32, I32, I1])
        | (Permlane16 | PermlaneX16, [result], [old, value, I32, I32, I1, I1]) => same(result, &[value, old]),
        (ParamLoad, [Type::F32], [I32, I32, I32]) | (Kill, [], [I1]) => true,
        (WholeQuad, [result], [value]) => same(result, &[value]),
        (Export, [], [I32, I32, channels @ .., I1, I1]) => channels == [Type::F32; 4] || channels == [I32; 4],
        (Ballot, [mask], [I1]) | (InverseBallot, [I1], [mask]) => is_mask(mask),
        (CompareInts, [mask], [left, right, I32]) => {
            is_mask(mask) && left == right && left.is_int() && !left.is_vector()
        }
        (CompareFloats, [mask], [left, right, I32]) => {
            is_mask(mask) && left == right && left.is_float() && !left.is_vector()
        }
        (DivScale, [result @ (Type::F32 | Type::F64), I1], [left, right, I1]) => same(result, &[left, right]),
        (MakeBufferResource, [result], [base, Type::I16, records, I32]) => {
            let is_buffer =
                [space::BUFFER_FAT_POINTER, space::BUFFER_RESOURCE].map(|space| LAYOUT.pointer(space)).contains(result);
            is_buffer && base.is_pointer() && base.bits() == 64 && is_mask(records)
        }
        (ScalarBufferLoad, [result], [resource, I32, I32]) => {
            is_resource(*resource)
                && matches!(result.bits(), 32 | 64 | 96 | 128 | 256 | 512)
                && result.element_bits() >= 8
        }
        (GlobalLoadLds | LoadToLds, [], [source, lds, I32, I32, I32]) => {
            let sources = [space::GLOBAL, space::BUFFER_FAT_POINTER].map(|space| LAYOUT.pointer(space));
            sources[..1 + usize::from(builtin == LoadToLds)].contains(source) && *lds == LAYOUT.pointer(space::LOCAL)
        }
        _ => false,
    }
}

fn resolve(name: &str, results: &[Type], args: &[Type]) -> Option<Callee> {
    let atomic = name.strip_prefix("flat.atomic.").or(name.strip_prefix("ds."));
    let is_alias =
        |own: &str| atomic.zip(own.strip_prefix("global.atomic.")).is_some_and(|(it, own)| is_named(it, own));
    if let Some(&builtin) = Builtin::ALL.iter().find(|it| is_named(name, it.name()) || is_alias(it.name())) {
        return builtin_signature_fits(builtin, results, args).then_some(Callee::Builtin(builtin));
    }
    if let Some((family @ ("raw" | "raw.ptr" | "struct" | "struct.ptr"), action)) = name.split_once(".buffer.") {
        let &(_, kind) = BUFFER_KINDS.iter().find(|(listed, _)| is_named(action, &listed["struct.buffer.".len()..]))?;
        let access = BufferAccess { kind, indexed: family.starts_with("struct") };
        return buffer_signature_fits(access, results, args).then_some(Callee::Buffer(access));
    }
    let plain = PLAIN.iter().find(|(listed, _)| is_named(name, listed)).map(|&(_, opcode)| opcode);
    let opcode = plain.or_else(|| float_opcode(name, *args.first()?)).or_else(|| matrix_opcode(name, results))?;
    machine_signature_fits(opcode, results, args).then_some(Callee::Machine(opcode))
}

pub(crate) const LAYOUT: DataLayout = DataLayout {
    pointers: &[(64, 64), (64, 64), (32, 32), (32, 32), (64, 64), (32, 32), (32, 32), (160, 32), (128, 48), (192, 32)],
    stack_space: space::PRIVATE,
};

/// The `amdgcn` dialect of LLVM IR.
pub(crate) struct Amdgcn;

impl Dialect for Amdgcn {
    fn data_layout(&self) -> DataLayout {
        LAYOUT
    }

    fn narrow_nulls(&self) -> &'static [(u8, i64)] {
        &[(space::LOCAL, -1), (space::PRIVATE, -1), (space::CONSTANT_32BIT, 0)]
    }

    fn intrinsic(&self, name: &str, results: &[Type], args: &[Type]) -> Option<Intrinsic> {
        let generic = || match name.strip_prefix("llvm.")? {
            "readcyclecounter" => Some("s.memtime"),
            "readsteadycounter" => Some("s.memrealtime"),
            name => {
                let mut generic = Builtin::ALL[Builtin::StackSave as usize..=Builtin::DebugTrap as usize].iter();
                generic.any(|builtin| is_named(name, builtin.name())).then_some(name)
            }
        };
        resolve(name.strip_prefix("llvm.amdgcn.").or_else(generic)?, results, args).map(Callee::intrinsic)
    }

    fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        match Callee::from_id(intrinsic.id) {
            Callee::Builtin(builtin) => builtin.name(),
            Callee::Buffer(access) => {
                let name = BUFFER_KINDS[usize::from(intrinsic.id - FIRST_BUFFER_ID) / 2].0;
                if access.indexed { name } else { &name["struct.".len()..] }
            }
            Callee::Machine(opcode) => opcode.name(),
        }
    }

    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        let buffer = BUFFER_KINDS.iter().find(|(listed, _)| *listed == name || listed["struct.".len()..] == *name);
        let buffer = buffer.map(|&(listed, kind)| Callee::Buffer(BufferAccess { kind, indexed: listed == name }));
        let others = || Builtin::from_name(name).map(Callee::Builtin).or(Opcode::from_name(name).map(Callee::Machine));
        buffer.or_else(others).map(Callee::intrinsic)
    }

    fn mem_flag_named(&self, word: &str) -> MemFlags {
        if word == "amdgpu-noclobber" { MemFlags::NO_CLOBBER } else { MemFlags::empty() }
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        let is_kernel = matches!(keyword, "amdgpu_kernel" | "spir_kernel");
        is_kernel
            .then_some(CallingConv::Kernel)
            .or(Convention::from_name(keyword).map(|known| CallingConv::Target(known as u8)))
    }

    fn sync_scope(&self, name: &str) -> Option<(Scope, bool)> {
        let scope = match name.trim_end_matches("one-as").trim_end_matches('-') {
            "" => Scope::System,
            "agent" | "cluster" => Scope::Device,
            "workgroup" => Scope::Workgroup,
            "wavefront" => Scope::Subgroup,
            "singlethread" => Scope::Thread,
            _ => return None,
        };
        Some((scope, name.ends_with("one-as")))
    }

    fn refuses_attribute(&self, key: &str) -> bool {
        // The first is a parameter that the runtime fills, and the second names a kernel for `enqueue_kernel`.
        matches!(key, "amdgpu-hidden-argument" | "runtime-handle")
    }

    fn access_flag(&self, metadata: &str) -> MemFlags {
        match metadata {
            "amdgpu.noclobber" => MemFlags::NO_CLOBBER,
            "amdgpu.no.fine.grained.memory" => MemFlags::NO_FINE_GRAINED,
            "amdgpu.no.remote.memory" => MemFlags::NO_REMOTE,
            "amdgpu.ignore.denormal.mode" => MemFlags::IGNORE_DENORMAL_MODE,
            _ => MemFlags::empty(),
        }
    }

    fn fence_space(&self, prefix: &str, suffix: &str) -> Option<u8> {
        match (prefix, suffix) {
            ("amdgpu-synchronize-as" | "amdgpu-as", "local") => Some(space::LOCAL),
            ("amdgpu-synchronize-as" | "amdgpu-as", "global") => Some(space::GLOBAL),
            _ => None,
        }
    }
}
