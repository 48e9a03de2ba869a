//! The 32-bit encodings of VALU instructions.

use comber_amdgpu_mc::OperandName::{self, Literal, Sdst, Src0, Src0Mods, Src1, Src1Mods, Src2, Src2Mods, Vdst};
use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Desc, Half, Opcode, OperandFlags, is_inline_constant, op};
use comber_mir::{Function, InstData, Operand};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, mc_reg};
use crate::late::edit::register;

/// The VGPRs that a field can name if its top bit selects a half.
const LOW_VGPRS: u32 = 128;

/// The short forms of a fused multiply-add.
#[derive(Clone, Copy)]
struct FmaForms {
    /// It adds onto its result.
    accumulating: Opcode,
    literal_addend: Option<Opcode>,
    literal_factor: Option<Opcode>,
}

fn fma_forms(opcode: Opcode) -> Option<FmaForms> {
    let forms =
        |accumulating, literal_addend, literal_factor| FmaForms { accumulating, literal_addend, literal_factor };
    Some(match opcode {
        op::V_FMA_F32_e64 => forms(op::V_FMAC_F32_e32, Some(op::V_FMAAK_F32), Some(op::V_FMAMK_F32)),
        op::V_FMA_F64_e64 => forms(op::V_FMAC_F64_e32, None, None),
        op::V_FMA_F16_gfx9_t16_e64 => {
            forms(op::V_FMAC_F16_t16_e32, Some(op::V_FMAAK_F16_t16), Some(op::V_FMAMK_F16_t16))
        }
        op::V_FMA_F16_gfx9_fake16_e64 => {
            forms(op::V_FMAC_F16_fake16_e32, Some(op::V_FMAAK_F16_fake16), Some(op::V_FMAMK_F16_fake16))
        }
        _ => return None,
    })
}

/// Whether the opcode has an operand of this name that is a lane mask.
#[inline]
pub(super) fn is_lane_mask(desc: &Desc, name: OperandName) -> bool {
    desc.operand(name).is_some_and(|info| info.flags.contains(OperandFlags::LANE_MASK))
}

/// Whether the lane masks that an instruction reads and writes are where a short form has them.
#[inline]
pub(super) fn masks_are_vcc(gpu: &Gpu, data: &InstData, desc: &Desc) -> bool {
    let is_fit = |name| !is_lane_mask(desc, name) || register(data, name) == Some(gpu.vcc_mask());
    is_fit(Sdst) && is_fit(Src2)
}

/// The same instruction in 32 bits and perhaps a literal, supposing that its lane masks are VCC.
pub(super) fn short_form(gpu: &Gpu, func: &Function, data: &InstData) -> Option<NewInst> {
    let opcode = data.mc()?;
    let fma = fma_forms(opcode);
    let has_short_form = opcode.e32().is_some() || fma.is_some();
    if !has_short_form || has_modifiers(data, opcode.desc()) {
        return None;
    }
    let long = LongForm { gpu, func, data, opcode };
    match fma {
        Some(forms) => long.shrink_fma(forms),
        None => long.shrink(),
    }
}

/// An instruction without modifiers, in its 64-bit encoding.
struct LongForm<'l, 'a> {
    gpu: &'l Gpu,
    func: &'l Function<'a>,
    data: &'l InstData<'l>,
    opcode: Opcode,
}

impl LongForm<'_, '_> {
    fn shrink(&self) -> Option<NewInst> {
        if let Some(short) = self.try_form(self.opcode.e32()?, &[]) {
            return Some(short);
        }
        self.try_swapped(self.opcode.commuted()?.e32()?)
    }

    fn shrink_fma(&self, forms: FmaForms) -> Option<NewInst> {
        let addend = register(self.data, Src2);
        if addend.is_some() && addend == register(self.data, Vdst) {
            return self.try_form(forms.accumulating, &[]).or_else(|| self.try_swapped(forms.accumulating));
        }
        let first = self.data.get(Src0)?;
        let second = self.data.get(Src1)?;
        self.try_with_literal(forms, first, second).or_else(|| self.try_with_literal(forms, second, first))
    }

    /// A multiply-add of these factors, whose addend or second factor is a literal.
    fn try_with_literal(&self, forms: FmaForms, first: Operand, second: Operand) -> Option<NewInst> {
        let addend = self.data.get(Src2)?;
        let value_type = self.opcode.desc().operand(Src0)?.value_type;
        let is_literal = |operand: Operand| operand.imm().is_some_and(|value| !is_inline_constant(value, value_type));
        if is_literal(addend) {
            self.try_form(forms.literal_addend?, &[(Src0, first), (Src1, second), (Literal, addend)])
        } else if is_literal(second) {
            self.try_form(forms.literal_factor?, &[(Src0, first), (Literal, second), (Src1, addend)])
        } else {
            None
        }
    }

    fn try_swapped(&self, short: Opcode) -> Option<NewInst> {
        self.try_form(short, &[(Src0, self.data.get(Src1)?), (Src1, self.data.get(Src0)?)])
    }

    /// The instruction with another opcode and these sources in place of its own, if that can be encoded.
    fn try_form(&self, opcode: Opcode, sources: &[(OperandName, Operand)]) -> Option<NewInst> {
        // If the long form is not available either, the code is written for other features than those in force.
        if !opcode.is_available(self.gpu) && self.opcode.is_available(self.gpu) {
            return None;
        }
        let mut short = NewInst::like(opcode, self.data);
        for &(name, operand) in sources {
            short.set(name, operand);
        }
        if is_encodable(self.gpu, self.func, &short) { Some(short) } else { None }
    }
}

#[inline]
fn has_modifiers(data: &InstData, desc: &Desc) -> bool {
    for (info, operand) in desc.operands().iter().zip(data.operands()) {
        if info.is_register() {
            continue;
        }
        let Some(bits) = operand.imm() else { return true };
        if bits != 0 && bits & !implied_bits(data, info.name) != 0 {
            return true;
        }
    }
    false
}

/// The bits of a modifier operand that only repeat that a register is a high half.
fn implied_bits(data: &InstData, modifiers: OperandName) -> i64 {
    let if_high = |name, bit: i64| {
        let is_high = register(data, name).is_some_and(|reg| mc_reg(reg).half() == Some(Half::High));
        if is_high { bit } else { 0 }
    };
    match modifiers {
        Src0Mods => if_high(Src0, mods::OP_SEL_0) | if_high(Vdst, mods::DST_OP_SEL),
        Src1Mods => if_high(Src1, mods::OP_SEL_0),
        Src2Mods => if_high(Src2, mods::OP_SEL_0),
        _ => 0,
    }
}

fn is_encodable(gpu: &Gpu, func: &Function, short: &NewInst) -> bool {
    if gpu.base_size_of(short.opcode) == 0 {
        return false;
    }
    for (info, &operand) in short.desc().operands().iter().zip(short.operands()) {
        if info.flags.contains(OperandFlags::LOW_128) && may_be_high_vgpr(func, operand) {
            return false;
        }
    }
    check_sources(gpu, func, short.opcode, short.operands()).is_ok()
}

/// Allocation could give a virtual register any number.
fn may_be_high_vgpr(func: &Function, operand: Operand) -> bool {
    let Some(reg) = operand.reg() else { return false };
    bank_of(func, reg) == Some(Bank::Vgpr) && reg.phys().is_none_or(|reg| mc_reg(reg).index() >= LOW_VGPRS)
}
