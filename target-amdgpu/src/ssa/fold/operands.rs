//! Replaces the sources of an instruction, in whichever of its forms can take the new ones.

use comber_amdgpu_mc::OperandName::{Literal, Saddr, Src0, Src0Mods, Src1, Src1Mods, Src2, Vaddr, Vdata};
use comber_amdgpu_mc::{
    Flags, Form, Opcode, OperandFlags, OperandInfo, OperandName, Operation, ValueType, Variant, is_inline_constant, op,
};
use comber_mir::{Inst, InstData, Operand, RegClass, RegOperand};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::Bank;

/// The form of an accumulating instruction whose addend is an operand of its own.
fn untied_form(opcode: Opcode) -> Option<Opcode> {
    let desc = opcode.desc();
    if !matches!(desc.form, Form::E32 | Form::E64) {
        return None;
    }
    match desc.operation {
        Operation::V_FMAC_F32 => Some(op::V_FMA_F32_e64),
        Operation::V_FMAC_F64 => Some(op::V_FMA_F64_e64),
        Operation::V_FMAC_F16 if desc.variant().contains(Variant::TRUE16) => Some(op::V_FMA_F16_gfx9_t16_e64),
        Operation::V_FMAC_F16 => Some(op::V_FMA_F16_gfx9_fake16_e64),
        Operation::V_MAC_F16 => Some(op::V_MAD_F16_gfx9_e64),
        _ if desc.is(Flags::MFMA) => opcode.with_variant(Variant::TIED, false),
        _ => None,
    }
}

/// An instruction like `model`, with another opcode and one new operand.
fn changed(model: &InstData, opcode: Opcode, name: OperandName, new: Operand) -> NewInst {
    let mut inst = NewInst::like(opcode, model);
    inst.set(name, new);
    inst
}

fn swap_sources(inst: &mut NewInst) {
    for (left, right) in [(Src0, Src1), (Src0Mods, Src1Mods)] {
        if let Some(first) = inst.get(left)
            && let Some(second) = inst.get(right)
        {
            inst.set(left, second).set(right, first);
        }
    }
}

impl Folder<'_, '_> {
    pub(super) fn fold_sources(&mut self, inst: Inst) {
        let Some(opcode) = self.func[inst].mc() else { return };
        for info in opcode.desc().operands().iter().filter(|info| info.is_register() && !info.is_def()) {
            // An earlier fold may have changed the opcode, so the operand is found by its name.
            if let Some(old) = self.func[inst].get(info.name)
                && self.is_moved(old)
            {
                self.fold_source(inst, info, old);
            }
        }
    }

    /// Replaces an operand by the furthest of its sources that fits.
    fn fold_source(&mut self, inst: Inst, info: &OperandInfo, old: Operand) {
        let mut candidates = self.sources(old);
        let is_tuple_of_words = info.bits > 64 && info.value_type.bits() == 32;
        if is_tuple_of_words {
            candidates.extend(self.splat(old).map(Operand::Imm));
        }
        for new in candidates.into_iter().rev() {
            let data = &self.func[inst];
            if self.means_the_same(data, info, old, new)
                && let Some(folded) = self.with_operand(data, info, new)
            {
                self.swap_use(old, new);
                self.replace(inst, &folded);
                return;
            }
        }
    }

    pub(super) fn is_legal(&self, inst: &NewInst) -> bool {
        check_sources(self.gpu, self.func, inst.opcode, inst.operands()).is_ok()
    }

    /// The instruction with one operand replaced, in whichever form can take that.
    fn with_operand(&self, data: &InstData, info: &OperandInfo, new: Operand) -> Option<NewInst> {
        let opcode = data.mc()?;
        let folded = match new {
            Operand::Frame(_) if info.name == Vaddr => {
                if !data.is(Flags::SCRATCH) || data.get(Saddr).is_some() {
                    return None;
                }
                changed(data, opcode.sibling(Form::Plain, Variant::SADDR)?, Saddr, new)
            }
            Operand::Imm(_) if opcode == op::S_FMAC_F32 && info.name == Src2 => {
                changed(data, op::S_FMAAK_F32, Literal, new)
            }
            _ if info.tied_to.is_some() => {
                if info.name != Src2 || self.is_vgpr(new) {
                    return None;
                }
                changed(data, untied_form(opcode)?, Src2, new)
            }
            _ => {
                let in_place = changed(data, opcode, info.name, new);
                if self.is_legal(&in_place) {
                    return Some(in_place);
                }
                self.commuted_with(data, info, new)?
            }
        };
        if self.is_legal(&folded) { Some(folded) } else { None }
    }

    /// Only the first source of a short form can be other than a VGPR, so a new second one changes places with it.
    fn commuted_with(&self, data: &InstData, info: &OperandInfo, new: Operand) -> Option<NewInst> {
        let opcode = data.mc()?;
        if opcode.desc().form != Form::E32 || info.name != Src1 {
            return None;
        }
        let commuted = opcode.commuted().filter(|commuted| commuted.is_available(self.gpu))?;
        let mut folded = changed(data, commuted, Src1, new);
        swap_sources(&mut folded);
        Some(folded)
    }

    /// Whether `new` means the same as this operand as it does in the register `old`, and is worth putting there.
    fn means_the_same(&self, data: &InstData, info: &OperandInfo, old: Operand, new: Operand) -> bool {
        let Some(opcode) = data.mc() else { return false };
        match (opcode.desc().operation, new) {
            // The sources of a division's scaling must stay the same registers.
            (Operation::V_DIV_SCALE_F32 | Operation::V_DIV_SCALE_F64, _) => false,
            (_, Operand::Reg(reg)) => self.register_fits(data, info, old, reg),
            (_, Operand::Imm(value)) => {
                self.constant_fits(opcode, info, old, value) && self.is_worth_it(info, old, value)
            }
            (Operation::V_ADD_U32 | Operation::V_ADD_CO_U32, Operand::Frame(_)) => true,
            _ => {
                let is_scratch_address = data.is(Flags::SCRATCH) && info.name != Vdata;
                is_scratch_address || info.flags.contains(OperandFlags::LITERAL)
            }
        }
    }

    fn whole_class(&self, operand: Operand) -> Option<RegClass> {
        let reg = operand.reg().filter(|reg| reg.sub.is_whole())?;
        self.func.class(reg.vreg()?)
    }

    fn register_fits(&self, data: &InstData, info: &OperandInfo, old: Operand, new: RegOperand) -> bool {
        let Some(bank) = bank_of(self.func, new) else { return false };
        if self.whole_class(old).is_some_and(|class| self.whole_class(new.into()) == Some(class)) {
            return true;
        }
        let takes_any_class = data.is(Flags::VALU)
            && !data.is(Flags::DPP | Flags::SDWA)
            && info.flags.contains(OperandFlags::SGPR | OperandFlags::VGPR);
        let units = u32::from(self.units(new.into()));
        let is_aligned = u32::from(new.sub.offset / 2).is_multiple_of(self.gpu.tuple_align(bank, units / 2));
        let suits_bank = match bank {
            // No instruction names half of an SGPR.
            Bank::Sgpr => units != 1,
            // Another class of tuple may not be an aligned one.
            Bank::Vgpr => units <= 2 || !self.gpu.features().aligned_vgpr_tuples,
            Bank::Agpr => false,
        };
        takes_any_class && is_aligned && suits_bank
    }

    fn constant_fits(&self, opcode: Opcode, info: &OperandInfo, old: Operand, value: i64) -> bool {
        use ValueType::*;
        let desc = opcode.desc();
        match info.value_type {
            _ if value == 0 => true,
            // How any other constant fills a pair depends on the modifiers.
            V2I16 | V2F16 | V2Bf16 | V2I32 | V2F32 => false,
            I16 | F16 | Bf16 if info.bits > 16 && !fits_16_bits(value) => false,
            // These read an inline constant as another type than their operand has.
            _ if desc.is(Flags::SALU_FLOAT) && info.value_type != F32 => false,
            _ if desc.operation == Operation::V_FMA_MIX_F32 => false,
            // A constant stands for each word of a tuple.
            _ if info.bits > 64 => {
                let is_wide = self.units(old) > 4;
                is_wide == self.splat(old).is_some()
            }
            _ => true,
        }
    }

    fn is_worth_it(&self, info: &OperandInfo, old: Operand, value: i64) -> bool {
        let is_only_user = old.vreg().is_some_and(|reg| self.facts[reg].use_count == 1);
        is_only_user || !self.settings.keeps_shared_literals || is_inline_constant(value, info.value_type)
    }
}

fn fits_16_bits(value: i64) -> bool {
    u16::try_from(value).is_ok() || i16::try_from(value).is_ok()
}
