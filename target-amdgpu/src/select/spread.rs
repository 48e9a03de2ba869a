//! Which values the scalar unit computes: exactly those that selection has scalar instructions for.

use comber_codegen::control::{self, Spread, SpreadRules, Uniformity};
use comber_mir::{CallingConv, Error, Function, G, InstData, MemFlags, MemOperand, RegClass, Result, Scratch, Type};

use crate::abi::inline_asm::has_only_scalar_outputs;
use crate::context::Context;
use crate::info::accesses::{self, Direction};
use crate::info::gpu::{Gpu, space};
use crate::info::operations::Operation;
use crate::info::registers::{Bank, LANE_MASK, WIDEST_TUPLE, WORD_BYTES};
use crate::intrinsics::{Builtin, Lanes};

/// Structurizes a function, and gives each value the class of its bank.
pub(crate) fn structurize(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let scratch = &*scratch;
    let analyse = |func: &mut Function| {
        control::normalize_cfg(func, scratch);
        Uniformity::new(func, &BankRules(cx.gpu), scratch)
    };
    let mut uniformity = analyse(func);
    if super::waterfall::serialize_accesses(func, &uniformity) {
        func.recompute_edges();
        uniformity = analyse(func);
    }
    // A pixel shader's helper lanes must not count, and any other function may be called from one.
    let may_combine = cx.options.opt_level > 0 && cx.info.signature(func).conv == CallingConv::Kernel;
    if may_combine && super::wave_atomics::combine_atomics(func, &cx.gpu, &uniformity) {
        func.recompute_edges();
        uniformity = analyse(func);
    }
    control::structurize(func, &mut uniformity, scratch);
    assign_classes(func, &cx.gpu, &uniformity, scratch)
}

fn assign_classes(func: &mut Function, gpu: &Gpu, uniformity: &Uniformity, scratch: &Scratch) -> Result<()> {
    let mut classes = scratch.list_for(func.inst_count());
    for &block in func.layout() {
        for (_, data) in func.entries(block) {
            for result in data.results() {
                let Some(class) = class_of(gpu, func.ty(result), uniformity.spread(func, result)) else {
                    return Err(Error::new(data.loc, "no register is as wide as this result"));
                };
                classes.push((result, class));
            }
        }
    }
    for &(result, class) in &classes {
        func.set_class(result, class);
    }
    Ok(())
}

fn class_of(gpu: &Gpu, ty: Type, spread: Spread) -> Option<RegClass> {
    let words = ty.bits().div_ceil(32);
    match (ty, spread) {
        (Type::I1, Spread::Scalar) => Some(gpu.class(Bank::Sgpr, gpu.mask_words())),
        (Type::I1, _) => Some(LANE_MASK),
        _ if words > WIDEST_TUPLE => None,
        (_, Spread::Scalar) => Some(gpu.class(Bank::Sgpr, words)),
        (_, _) => Some(gpu.class(Bank::Vgpr, words)),
    }
}

struct BankRules(Gpu);

impl SpreadRules for BankRules {
    fn result(&self, func: &Function, inst: &InstData, operands: Spread) -> Spread {
        use G::*;
        let lanes = match inst.generic() {
            Some(Load) => lanes_of_load(&self.0, &inst.mem()[0]),
            Some(InlineAsm) if has_only_scalar_outputs(func, inst) => Lanes::Scalar,
            Some(InlineAsm | AtomicRmw | CmpXchg | Call) => Lanes::Divergent,
            Some(Intrinsic) if operands == Spread::Scalar && self.has_scalar_twin(inst) => Lanes::Scalar,
            Some(Intrinsic) => lanes_of_intrinsic(inst),
            // These only move bits, which either unit can do.
            Some(
                Phi | Copy | Freeze | AssertZExt | Bitcast | AnyExt | Extract | Merge | Pack | Select | FrameIndex,
            ) => {
                return operands;
            }
            _ if operands != Spread::Scalar || self.has_scalar_form(func, inst) => return operands,
            _ => Lanes::LikeArguments,
        };
        match lanes {
            Lanes::Scalar => Spread::Scalar,
            Lanes::ScalarIfUniform if operands == Spread::Divergent => Spread::Divergent,
            Lanes::ScalarIfUniform => Spread::Scalar,
            Lanes::Uniform => Spread::Uniform,
            Lanes::LikeArguments => operands.max(Spread::Uniform),
            Lanes::Divergent => Spread::Divergent,
        }
    }
}

impl BankRules {
    fn has_scalar_twin(&self, call: &InstData) -> bool {
        let twin = Builtin::of(call).and_then(|called| called.row().scalar);
        twin.is_some_and(|opcode| opcode.is_available(&self.0))
    }

    fn has_scalar_form(&self, func: &Function, inst: &InstData) -> bool {
        use G::*;
        let Some(opcode) = inst.generic() else { return false };
        if func.ty(inst.result()).is_vector() {
            return false;
        }
        // Selection builds these from scalar operations on words.
        if matches!(opcode, Trunc | ZExt | SExt | SExtInReg | FShr | ICmp | FNeg | FAbs) {
            return true;
        }
        // An integer of any legal width is computed by the rows for words.
        let operation = Operation::on(opcode, Type::I32).or_else(|| Operation::of(func, inst));
        operation.is_some_and(|operation| operation.has_scalar_form(&self.0))
    }
}

fn lanes_of_load(gpu: &Gpu, mem: &MemOperand) -> Lanes {
    if suits_scalar_cache(gpu, mem) {
        Lanes::ScalarIfUniform
    } else if matches!(mem.space, space::FLAT | space::PRIVATE) {
        // Each lane has its own scratch, even at one address.
        Lanes::Divergent
    } else {
        Lanes::LikeArguments
    }
}

/// The scalar cache does not see what the vector unit writes, and reads only what is aligned.
fn suits_scalar_cache(gpu: &Gpu, mem: &MemOperand) -> bool {
    let is_settled = match mem.space {
        space::CONSTANT | space::CONSTANT_32BIT => true,
        space::GLOBAL => mem.flags.intersects(MemFlags::INVARIANT | MemFlags::NO_CLOBBER),
        _ => false,
    };
    let has_instruction =
        mem.size >= WORD_BYTES || accesses::scalar_load(mem.space, Direction::Load, mem.size).is_available(gpu);
    is_settled && mem.is_simple() && mem.align >= mem.size.min(WORD_BYTES) && has_instruction
}

fn lanes_of_intrinsic(call: &InstData) -> Lanes {
    match Builtin::of(call) {
        // The lanes of a volatile load need not see the same value.
        Some(called) if call.mem().iter().all(MemOperand::is_simple) => called.row().lanes,
        _ => Lanes::Divergent,
    }
}
