//! AMDGPU's side of legalization: which types and operations it has, and what becomes of accesses to memory.
//!
//! Needs generic SSA form, with arguments and calls lowered. Gives legal generic SSA form, in which no value is a
//! pointer or an aggregate, and each atomic and buffer access names its opcodes.

use comber_amdgpu_mc::op;
use comber_codegen::legalize::{self as generic, LegalizeTarget, Legalizer};
use comber_mir::{
    AtomicOp, Builder, Function, G, GlobalId, Inst, Map, MemOperand, Operand, Result, Scratch, Type, VReg,
};

use super::atomics::{self, Atomic};
use super::{address_spaces, buffers, float, intrinsic, lds};
use crate::context::Context;
use crate::info::gpu::space;
use crate::info::operations::Operation;
use crate::info::registers::is_tuple_width;
use crate::intrinsics::{BufferKind, Builtin, builtin};

const WIDEST_ATOMIC_BYTES: u32 = 8;

/// `expand-loops`: lowers whatever needs new blocks, which the legalizer itself cannot make.
pub(crate) fn expand_loops(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    super::stack_atomics::guard_flat_atomics(func, cx);
    super::calls::lower_calls(func, cx)?;
    generic::expand_loops(func, cx.info, &Rules { cx, lds: scratch.map(0) });
    Ok(())
}

pub(crate) fn legalize(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let lds = lds::lay_out(func, cx, scratch)?;
    generic::legalize_in(func, cx.info, &Rules { cx, lds }, scratch)
}

struct Rules<'r> {
    cx: &'r Context<'r>,
    /// The address of each LDS variable.
    lds: Map<'r, GlobalId, u32>,
}

impl LegalizeTarget for Rules<'_> {
    fn lower(&self, l: &mut Legalizer, inst: Inst) -> Result<bool> {
        let data = &l.b.func[inst];
        match data.generic() {
            Some(G::Intrinsic) if let Some(called) = Builtin::of(data) => intrinsic::lower(l, self.cx, inst, called)?,
            Some(G::AddrSpaceCast) => address_spaces::lower_cast(l, inst, &self.cx.kernel)?,
            Some(G::Call) => {
                l.reissue(inst);
            }
            Some(G::Return) if !data.args().is_empty() && !self.cx.kernel.is_callee => return_value(l, inst)?,
            Some(G::InlineAsm) => inline_asm(l, inst)?,
            Some(G::Load) => return self.access(l, inst, BufferKind::Load),
            Some(G::Store) => return self.access(l, inst, BufferKind::Store),
            Some(G::CmpXchg) => return self.access(l, inst, BufferKind::CmpSwap),
            Some(G::AtomicRmw) if let Some(&Operand::AtomicOp(operation)) = data.args().last() => {
                return self.access(l, inst, BufferKind::Atomic(operation));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn expand(&self, b: &mut Builder, opcode: G, args: &[VReg]) -> Option<VReg> {
        float::expand(b, self.cx.kernel.mode, opcode, args)
    }

    fn reciprocal(&self, b: &mut Builder, divisor: VReg) -> VReg {
        float::integer_reciprocal(b, divisor)
    }

    fn short_quotient(&self, b: &mut Builder, dividend: VReg, bits: u32, divisor: VReg) -> Option<VReg> {
        if bits > float::SHORT_DIVIDEND_BITS {
            return None;
        }
        Some(float::short_quotient(b, dividend, divisor))
    }

    fn frexp(&self, b: &mut Builder, value: VReg) -> [VReg; 2] {
        float::frexp(b, value)
    }

    fn packs(&self, opcode: G, element: Type) -> bool {
        let opcode = match opcode {
            // One bitwise operation negates both halves of a word.
            G::FNeg => return element == Type::F16,
            G::FMulAdd => G::Fma,
            _ => opcode,
        };
        Operation::on(opcode, element.vector(2)).is_some_and(|packed| packed.has_vector_form(&self.cx.gpu))
    }

    fn has_nan_propagating(&self, opcode: G, ty: Type) -> bool {
        let has_three = ty == Type::F32 && op::V_MINIMUM3_F32_e64.is_available(&self.cx.gpu);
        has_three || Operation::on(opcode, ty).is_some_and(|operation| operation.has_vector_form(&self.cx.gpu))
    }

    fn round_to_bfloat(&self, b: &mut Builder, value: VReg) -> Option<VReg> {
        if !op::V_CVT_PK_BF16_F32_e64.is_available(&self.cx.gpu) {
            return None;
        }
        Some(builtin(b, Builtin::RoundToBfloat, Type::I32, &[value]))
    }

    fn max_access(&self, mem: &MemOperand) -> u32 {
        super::merge::max_access(&self.cx.gpu, mem)
    }

    fn has_atomic(&self, operation: AtomicOp, ty: Type, mem: &MemOperand) -> bool {
        let gpu = &self.cx.gpu;
        atomics::opcodes(gpu, Atomic::Update(operation), ty, mem.space).is_some()
            && atomics::works_on(gpu, operation, ty, mem)
            && atomics::treats_denormals_right(gpu, self.cx.kernel.mode, operation, ty, mem)
    }

    fn is_private(&self, space: u8) -> bool {
        space == space::PRIVATE
    }

    fn address_of(&self, global: GlobalId) -> Option<u64> {
        self.lds.get(&global).map(|&address| address.into())
    }
}

impl Rules<'_> {
    /// Lowers an access that `kind` describes, unless it is a plain load or store, which the generic legalizer splits.
    /// Returns whether it did.
    fn access(&self, l: &mut Legalizer, inst: Inst, kind: BufferKind) -> Result<bool> {
        let mem = l.b[inst].mem()[0];
        if mem.is_atomic() && (mem.size > WIDEST_ATOMIC_BYTES || mem.align < mem.size) {
            return Err(l.unsupported("an atomic access that is misaligned or wider than 64 bits"));
        }
        let opcodes_of = |atomic| atomics::opcodes(&self.cx.gpu, atomic, l.b.ty(l.b[inst].result()), mem.space);
        let opcodes = match (mem.space, kind) {
            (space::BUFFER_FAT_POINTER, _) => {
                buffers::fat_pointer_access(l, &self.cx.gpu, inst, kind)?;
                return Ok(true);
            }
            (space::CONSTANT | space::CONSTANT_32BIT, BufferKind::Load) => return Ok(false),
            (space::FLAT | space::GLOBAL | space::LOCAL | space::PRIVATE, BufferKind::Load | BufferKind::Store) => {
                return Ok(false);
            }
            // A resource is no address. Only the buffer intrinsics go through one.
            (space::BUFFER_RESOURCE, _) => None,
            (_, BufferKind::CmpSwap) => opcodes_of(Atomic::CmpSwap),
            (_, BufferKind::Atomic(operation)) => opcodes_of(Atomic::Update(operation)),
            _ => None,
        };
        let Some(opcodes) = opcodes else {
            return Err(l.unsupported(format_args!("this access to address space {}", mem.space)));
        };
        let legal = l.reissue(inst);
        l.b.append_operands(legal, &opcodes.operands());
        Ok(true)
    }
}

/// A shader returns a list of words, of which the floats are `f32`.
fn return_value(l: &mut Legalizer, inst: Inst) -> Result<()> {
    let mut operands = Vec::new();
    for (ty, words) in l.leaf_words(l.b[inst].arg(0)) {
        if ty.is_vector() && !ty.element_bits().is_multiple_of(16) {
            return Err(l.unsupported(format_args!("returning a `{ty}`")));
        }
        for word in words {
            let word = if ty.is_float() { l.b.bitcast(Type::F32, word) } else { word };
            operands.push(Operand::from(word));
        }
    }
    l.b.inst(G::Return, &operands);
    Ok(())
}

fn inline_asm(l: &mut Legalizer, inst: Inst) -> Result<()> {
    for reg in l.b[inst].regs().filter_map(|reg| reg.vreg()) {
        let ty = l.b.ty(reg);
        if !is_tuple_width(ty.bits().div_ceil(32)) {
            return Err(l.unsupported(format_args!("an operand of type `{ty}` in inline assembly")));
        }
    }
    l.reissue(inst);
    Ok(())
}
