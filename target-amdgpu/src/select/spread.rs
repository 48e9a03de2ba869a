//! Which values the scalar unit computes: exactly those that selection has scalar instructions for.

use comber_amdgpu_mc::{Flags, Format, Operation};
use comber_codegen::control::{self, Spread, SpreadRules, Uniformity};
use comber_mir::{Error, Function, G, InstData, MemFlags, MemOperand, Result, Type, VReg};
use smallvec::SmallVec;

use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::registers::{Bank, LANE_MASK};
use crate::intrinsics::{BufferKind, Builtin, Callee, is_counter};

/// Structurizes a function, and gives each value the class of its bank.
pub(crate) fn structurize(func: &mut Function, cx: &mut Context) -> Result<()> {
    let analyse = |func: &mut Function| {
        control::normalize_cfg(func);
        Uniformity::new(func, &BankRules(cx.gpu))
    };
    let mut uniformity = analyse(func);
    if super::waterfall::serialize_accesses(func, &uniformity) {
        func.recompute_edges();
        uniformity = analyse(func);
    }
    // A pixel shader's helper lanes must not count, and any other function may be called from one.
    let may_combine = cx.options.opt_level > 0 && cx.info.signature(func).conv == comber_mir::CallingConv::Kernel;
    if may_combine && super::wave_atomics::combine_atomics(func, &cx.gpu, &uniformity) {
        func.recompute_edges();
        uniformity = analyse(func);
    }
    control::structurize(func, &mut uniformity);
    for inst in func.all_insts().collect::<Vec<_>>() {
        for result in func[inst].results().collect::<SmallVec<[VReg; 2]>>() {
            let (ty, is_scalar) = (func.ty(result), uniformity.spread(func, result) == Spread::Scalar);
            func.set_class(
                result,
                match (ty, is_scalar) {
                    (Type::I1, true) => cx.gpu.class(Bank::Sgpr, cx.gpu.mask_words()),
                    (Type::I1, false) => LANE_MASK,
                    _ if ty.bits() > WIDEST_TUPLE_BITS => {
                        return Err(Error::new(func[inst].loc, "no register is as wide as this result"));
                    }
                    _ => cx.gpu.class(if is_scalar { Bank::Sgpr } else { Bank::Vgpr }, ty.bits().div_ceil(32)),
                },
            );
        }
    }
    Ok(())
}

const WIDEST_TUPLE_BITS: u32 = 1024;

struct BankRules(Gpu);

/// The scalar cache does not see what the vector unit writes, and reads aligned words only.
pub(super) fn suits_scalar_cache(mem: &MemOperand) -> bool {
    let is_settled = match mem.space {
        space::CONSTANT | space::CONSTANT_32BIT => true,
        space::GLOBAL => mem.flags.intersects(MemFlags::INVARIANT | MemFlags::NO_CLOBBER),
        _ => false,
    };
    is_settled && mem.is_simple() && mem.align >= 4 && mem.size >= 4
}

impl SpreadRules for BankRules {
    fn result(&self, func: &Function, inst: &InstData, operands: Spread) -> Spread {
        use G::*;
        let on_valu = operands.max(Spread::Uniform);
        let scalar_if_uniform = if operands == Spread::Divergent { operands } else { Spread::Scalar };
        match inst.generic() {
            Some(Load) if suits_scalar_cache(&inst.mem()[0]) => scalar_if_uniform,
            Some(Load) if !matches!(inst.mem()[0].space, space::FLAT | space::PRIVATE) => on_valu,
            Some(Load | AtomicRmw | CmpXchg | Call) => Spread::Divergent,
            Some(InlineAsm) if crate::abi::inline_asm::has_only_scalar_outputs(func, inst) => Spread::Scalar,
            Some(InlineAsm) => Spread::Divergent,
            Some(Intrinsic) => match Callee::of(inst) {
                Some(Callee::Builtin(builtin)) => builtin_spread(builtin, on_valu, scalar_if_uniform),
                Some(Callee::Buffer(access)) if access.kind == BufferKind::Load && inst.mem()[0].is_simple() => on_valu,
                Some(Callee::Machine(opcode)) => match opcode.desc() {
                    _ if is_counter(opcode) => Spread::Uniform,
                    desc if !desc.is(Flags::VALU | Flags::DS) => Spread::Scalar,
                    desc if desc.is(Flags::DS | Flags::MFMA | Flags::WMMA) || desc.format == Format::Vinterp => {
                        Spread::Divergent
                    }
                    desc if matches!(desc.operation, Operation::V_MBCNT_LO_U32_B32 | Operation::V_MBCNT_HI_U32_B32) => {
                        Spread::Divergent
                    }
                    _ => on_valu,
                },
                _ => Spread::Divergent,
            },
            Some(
                Phi | Copy | Freeze | AssertZExt | Bitcast | AnyExt | Extract | Merge | Pack | Select | FrameIndex,
            ) => operands,
            _ if func.ty(inst.result()).is_vector() => on_valu,
            _ if self.0.features().salu_float && super::scalar_float::opcode(func, inst).is_some() => operands,
            Some(
                Add | Sub | Mul | UMulH | SMulH | And | Or | Xor | Shl | LShr | AShr | FShr | UMin | UMax | SMin | SMax,
            )
            | Some(Ctlz | Cttz | Ctpop | BitReverse | SExtInReg | Trunc | ZExt | SExt | ICmp | FNeg | FAbs) => operands,
            _ => on_valu,
        }
    }
}

fn builtin_spread(builtin: Builtin, on_valu: Spread, scalar_if_uniform: Spread) -> Spread {
    use Builtin::*;
    match builtin {
        WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ | KernargPtr | ImplicitargPtr | DispatchPtr | QueuePtr
        | DispatchId | GroupStaticSize | WavefrontSize | SharedAperture | PrivateAperture | ReadFirstLane
        | ReadLane | Ballot | CompareInts | CompareFloats | ScalarInput | StackPointer | FrameBase => Spread::Scalar,
        PreferScalar | ArithmeticFence | ScalarBufferLoad => scalar_if_uniform,
        DivScale | ClampedRsq | IsShared | IsPrivate | MakeBufferResource => on_valu,
        WorkitemIdX | WorkitemIdY | WorkitemIdZ | PackedWorkitemIds | WriteLane | InverseBallot | UpdateDpp
        | MovDpp | MovDpp8 | Permlane16 | PermlaneX16 | Permlane64 | GlobalLoadLds | LoadToLds | VectorInput
        | ParamLoad | WholeQuad | Kill | Export | ExportNothing | StackSave | StackRestore | SetStackPointer
        | ReduceAdd | ReduceSub | ReduceMin | ReduceMax | ReduceUMin | ReduceUMax | ReduceAnd | ReduceOr
        | ReduceXor | ReduceFAdd | ReduceFSub | ReduceFMin | ReduceFMax | Rounding | SetRounding | Environment
        | SetEnvironment | AtomicFAdd | AtomicFMin | AtomicFMax | DebugTrap | EndProgram => Spread::Divergent,
    }
}
