//! The 32-bit encodings of VALU instructions.

use comber_amdgpu_mc::OperandName::{self, Literal, Sdst, Src0, Src0Mods, Src1, Src1Mods, Src2, Src2Mods, Vdst};
use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Desc, Half, Opcode, OperandFlags, RegFile, is_inline_constant, op};
use comber_mir::{Function, InstData, Operand};

use super::{MOST_OPERANDS, Short};
use crate::info::gpu::Gpu;
use crate::info::instr::{TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, mc_reg};
use crate::late::edit::{issued, register};

/// The VGPRs that a field can name if its top bit selects a half.
const LOW_VGPRS: u32 = 128;

/// The short forms of a multiply-add.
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
        op::V_MAD_F32_e64 => forms(op::V_MAC_F32_e32, Some(op::V_MADAK_F32), Some(op::V_MADMK_F32)),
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
pub(super) fn masks_are_vcc(gpu: &Gpu, data: &InstData) -> bool {
    let Some(desc) = issued(data) else { return false };
    let is_fit = |name| !is_lane_mask(desc, name) || register(data, name) == Some(gpu.vcc_mask());
    is_fit(Sdst) && is_fit(Src2)
}

/// The same instruction in 32 bits and perhaps a literal, supposing that its lane masks are VCC.
#[inline]
pub(super) fn short_form(gpu: &Gpu, func: &Function, data: &InstData) -> Option<Short> {
    let opcode = data.mc()?;
    let long = LongForm { gpu, func, data, opcode };
    match fma_forms(opcode) {
        Some(forms) => long.shrink_fma(forms),
        None => long.shrink(opcode.e32()?),
    }
}

/// An instruction in its 64-bit encoding.
struct LongForm<'l, 'a> {
    gpu: &'l Gpu,
    func: &'l Function<'a>,
    data: &'l InstData<'l>,
    opcode: Opcode,
}

/// What a short form has as `Src0`, `Src1` and `Literal`.
#[derive(Clone, Copy)]
struct Sources<'l> {
    first: &'l Operand,
    second: &'l Operand,
    literal: &'l Operand,
}

impl Sources<'_> {
    fn swapped(self) -> Self {
        Sources { first: self.second, second: self.first, ..self }
    }
}

impl<'l> LongForm<'l, '_> {
    /// The operand of this name, or zero if there is none.
    #[inline(always)]
    fn operand(&self, name: OperandName) -> &'l Operand {
        let index = self.opcode.desc().index_of(name);
        index.and_then(|index| self.data.operands().get(index)).unwrap_or(&Operand::Imm(0))
    }

    /// Its own sources, unless it has modifiers, for which no short form has room.
    #[inline(always)]
    fn plain_sources(&self) -> Option<Sources<'l>> {
        if has_modifiers(self.data, self.opcode.desc()) {
            return None;
        }
        Some(Sources { first: self.operand(Src0), second: self.operand(Src1), literal: &Operand::Imm(0) })
    }

    fn shrink(&self, short: Opcode) -> Option<Short> {
        let sources = self.plain_sources()?;
        self.try_form(short, sources).or_else(|| self.try_form(self.opcode.commuted()?.e32()?, sources.swapped()))
    }

    fn shrink_fma(&self, forms: FmaForms) -> Option<Short> {
        let sources = self.plain_sources()?;
        let addend = self.operand(Src2).phys();
        let attempt = |sources| {
            if addend.is_some() && addend == self.operand(Vdst).phys() {
                self.try_form(forms.accumulating, sources)
            } else {
                self.try_with_literal(forms, sources)
            }
        };
        attempt(sources).or_else(|| attempt(sources.swapped()))
    }

    /// A multiply-add of these factors, whose addend or second factor is a literal.
    fn try_with_literal(&self, forms: FmaForms, factors: Sources) -> Option<Short> {
        let addend = self.operand(Src2);
        let value_type = self.opcode.desc().operand(Src0)?.value_type;
        let is_literal = |operand: &Operand| operand.imm().is_some_and(|value| !is_inline_constant(value, value_type));
        if is_literal(addend) {
            self.try_form(forms.literal_addend?, Sources { literal: addend, ..factors })
        } else if is_literal(factors.second) {
            self.try_form(forms.literal_factor?, Sources { second: addend, literal: factors.second, ..factors })
        } else {
            None
        }
    }

    /// The instruction with another opcode and these sources in place of its own, if that can be encoded.
    fn try_form(&self, opcode: Opcode, sources: Sources) -> Option<Short> {
        let infos = opcode.desc().operands();
        let mut short = Short { opcode, operands: [Operand::Imm(0); MOST_OPERANDS] };
        let mut has_only_vgprs = true;
        for (info, slot) in infos.iter().zip(&mut short.operands) {
            let operand = match info.name {
                Src0 => sources.first,
                Src1 => sources.second,
                Literal => sources.literal,
                name => self.operand(name),
            };
            *slot = *operand;
            let is_vgpr = matches!(operand, Operand::Reg(reg) if bank_of(self.func, *reg) == Some(Bank::Vgpr));
            if is_vgpr && info.flags.contains(OperandFlags::LOW_128) && may_be_high(*operand) {
                return None;
            }
            // This is what is most often wrong, and it needs no full check.
            if info.name == Src1 && operand.imm().is_some() && !info.accepts_inline_constant() {
                return None;
            }
            has_only_vgprs &= is_vgpr && info.accepts_file(RegFile::Vgpr);
        }
        // If the long form is not available either, the code is written for other features than those in force.
        let is_available = opcode.is_available(self.gpu) || !self.opcode.is_available(self.gpu);
        let is_encodable = is_available
            && self.gpu.base_size_of(opcode) != 0
            && (has_only_vgprs || check_sources(self.gpu, self.func, opcode, short.operands()).is_ok());
        if is_encodable { Some(short) } else { None }
    }
}

#[inline(always)]
fn has_modifiers(data: &InstData, desc: &Desc) -> bool {
    for (info, operand) in desc.operands().iter().zip(data.operands()) {
        match *operand {
            _ if info.is_register() => {}
            Operand::Imm(bits) if bits == 0 || bits & !implied_bits(data, info.name) == 0 => {}
            _ => return true,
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

/// Whether a VGPR may be one that is not low. Allocation could give a virtual register any number.
fn may_be_high(vgpr: Operand) -> bool {
    vgpr.phys().is_none_or(|reg| mc_reg(reg).index() >= LOW_VGPRS)
}

#[cfg(test)]
mod tests {
    use super::{MOST_OPERANDS, Opcode, fma_forms};

    #[test]
    fn every_short_form_has_room_for_its_operands() {
        let fmas = Opcode::all().filter_map(fma_forms);
        let fmas = fmas.flat_map(|forms| [Some(forms.accumulating), forms.literal_addend, forms.literal_factor]);
        for short in Opcode::all().map(Opcode::e32).chain(fmas).flatten() {
            assert!(short.desc().operands().len() <= MOST_OPERANDS, "{short}");
        }
    }
}
