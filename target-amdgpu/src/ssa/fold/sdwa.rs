//! Folds the extraction of a byte or a half into its users, as an SDWA source, as LLVM's `si-peephole-sdwa` does.

use comber_amdgpu_mc::OperandName::{Clamp, DstSel, Omod, Src0, Src0Mods, Src0Sel, Src1, Src1Mods, Src1Sel, Src2};
use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{Flags, Form, Opcode, OperandInfo, OperandName, ValueType, op};
use comber_mir::{Inst, InstData, Operand, VReg};

use super::Folder;
use super::survey::Chances;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::Bank;

/// An extraction with more users than this stays, so that its source need not stay alive beside it.
const MAX_USERS: u32 = 2;

/// The names of a source, of its modifiers, and of the operand that selects its field.
struct Slot {
    source: OperandName,
    mods: OperandName,
    select: OperandName,
}

const SLOTS: [Slot; 2] =
    [Slot { source: Src0, mods: Src0Mods, select: Src0Sel }, Slot { source: Src1, mods: Src1Mods, select: Src1Sel }];

#[derive(Clone, Copy)]
struct Field {
    source: Operand,
    offset: i64,
    width: i64,
    is_signed: bool,
}

impl Field {
    /// The value that selects it, if it is a byte or a half.
    fn selector(&self) -> Option<i64> {
        match (self.offset, self.width) {
            (0 | 8 | 16 | 24, 8) => Some(sdwa::BYTE_0 + self.offset / 8),
            (0 | 16, 16) => Some(sdwa::WORD_0 + self.offset / 16),
            _ => None,
        }
    }
}

/// Whether an instruction may be an extraction, which goes once its users have taken it over.
#[inline]
pub(super) fn may_extract(data: &InstData) -> bool {
    matches!(
        data.mc(),
        Some(op::V_BFE_U32_e64 | op::V_BFE_I32_e64 | op::V_LSHRREV_B32_e64 | op::V_ASHRREV_I32_e64)
            | Some(op::V_AND_B32_e32 | op::V_AND_B32_e64)
    )
}

/// Whether an instruction is a plain operation on integer words, which its SDWA form `opcode` can do.
fn suits_sdwa(data: &InstData, opcode: Opcode) -> bool {
    let desc = opcode.desc();
    let takes_integer = |info: &OperandInfo| info.is_def() || !info.is_register() || info.value_type == ValueType::I32;
    data.defs().len() == 1
        && !data.is(Flags::COMPARE)
        && data.imm(Clamp) == 0
        && data.imm(Omod) == 0
        && desc.operand(OperandName::Vdst).is_some_and(|result| result.value_type.bits() == 32)
        && desc.operands().iter().all(|info| takes_integer(info) && info.tied_to.is_none())
}

impl Folder<'_, '_> {
    /// The field that an instruction extracts.
    fn extracted_field(&self, def: &InstData) -> Option<Field> {
        let constant = |name| self.constant(def.get(name)?);
        let opcode = def.mc()?;
        let is_signed = matches!(opcode, op::V_BFE_I32_e64 | op::V_ASHRREV_I32_e64);
        match opcode {
            op::V_BFE_U32_e64 | op::V_BFE_I32_e64 => {
                Some(Field { source: def.get(Src0)?, offset: constant(Src1)?, width: constant(Src2)?, is_signed })
            }
            op::V_LSHRREV_B32_e64 | op::V_ASHRREV_I32_e64 => {
                let offset = constant(Src0)?;
                Some(Field { source: def.get(Src1)?, offset, width: 32 - offset, is_signed })
            }
            op::V_AND_B32_e32 | op::V_AND_B32_e64 => {
                let [mask, source] = if constant(Src0).is_some() { [Src0, Src1] } else { [Src1, Src0] };
                let width = match constant(mask)? {
                    0xff => 8,
                    0xffff => 16,
                    _ => return None,
                };
                Some(Field { source: def.get(source)?, offset: 0, width, is_signed })
            }
            _ => None,
        }
    }

    /// The field of a VGPR that a source is, if SDWA can select it and should.
    fn foldable_field(&self, data: &InstData, slot: &Slot) -> Option<Field> {
        let reg = data.get(slot.source)?.vreg()?;
        if self.facts[reg].use_count > MAX_USERS || !self.is_from_this_stretch(reg) {
            return None;
        }
        let field = self.extracted_field(&self.func[self.func.def_inst(reg)?])?;
        if field.selector().is_some() && self.is_vgpr(field.source) { Some(field) } else { None }
    }

    pub(super) fn fold_fields(&mut self, inst: Inst) -> Option<()> {
        let data = &self.func[inst];
        let long = data.mc().filter(|opcode| opcode.desc().form == Form::E64 && data.get(Src2).is_none())?;
        let fields = SLOTS.each_ref().map(|slot| self.foldable_field(data, slot));
        if fields.iter().all(Option::is_none) {
            return None;
        }
        let opcode =
            long.with_form(Form::Sdwa).filter(|&opcode| opcode.is_available(self.gpu) && suits_sdwa(data, opcode))?;
        let mut new = NewInst::like(opcode, data);
        new.set(DstSel, sdwa::DWORD);
        for (slot, field) in SLOTS.iter().zip(fields) {
            let Some(field) = field else {
                new.set_if_present(slot.select, sdwa::DWORD);
                continue;
            };
            new.set(slot.source, field.source);
            new.set(slot.select, field.selector()?);
            new.set(slot.mods, if field.is_signed { mods::SEXT } else { 0 });
        }
        if !self.is_legal(&new) {
            return None;
        }
        for (slot, field) in SLOTS.iter().zip(fields) {
            let Some(old) = self.func[inst].get(slot.source) else { continue };
            if let Some(field) = field {
                self.swap_use(old, field.source);
            } else if let Some(value) = old.imm() {
                new.set(slot.source, self.scalar_constant(value, inst));
            }
        }
        new.replace(self.gpu, self.func, inst);
        Some(())
    }

    /// LLVM's MIR allows only registers as SDWA's sources, so a constant gets one for its stretch.
    fn scalar_constant(&mut self, value: i64, user: Inst) -> VReg {
        let reg = *self.scalar_constants.entry((self.stretch, value)).or_insert_with(|| {
            let reg = self.func.new_vreg_in(self.gpu.class(Bank::Sgpr, 1));
            NewInst::of(op::S_MOV_B32, &[reg.into(), value.into()]).insert_before(self.gpu, self.func, user);
            reg
        });
        self.facts[reg].use_count += 1;
        self.facts[reg].offers = Chances::MOVE;
        reg
    }
}
