//! Folds the extraction of a byte or a half into its users, as an SDWA source, as LLVM's `si-peephole-sdwa` does.

use comber_amdgpu_mc::OperandName::{Clamp, DstSel, Omod, Src0, Src0Mods, Src0Sel, Src1, Src1Mods, Src1Sel, Src2};
use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{Flags, Form, OperandInfo, OperandName, ValueType, op};
use comber_mir::{Inst, Operand, Position, VReg};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::operands::check_sources;
use crate::info::registers::Bank;

/// An extraction with more users stays, and so its source need not.
const MAX_USERS: u32 = 2;

const SOURCES: [[OperandName; 3]; 2] = [[Src0, Src0Mods, Src0Sel], [Src1, Src1Mods, Src1Sel]];

#[derive(Clone, Copy)]
struct Field {
    source: Operand,
    select: i64,
    is_signed: bool,
}

impl Folder<'_, '_> {
    fn field(&self, operand: Operand) -> Option<Field> {
        let reg = operand.vreg().filter(|&reg| self.use_counts[reg] <= MAX_USERS)?;
        let def = &self.func[self.func.def_inst(reg).filter(|_| self.stretches[reg] == self.stretch)?];
        let constant = |name| self.constant(def.get(name)?);
        let (source, offset, width, is_signed) = match def.mc()? {
            opcode @ (op::V_BFE_U32_e64 | op::V_BFE_I32_e64) => {
                (Src0, constant(Src1)?, constant(Src2)?, opcode == op::V_BFE_I32_e64)
            }
            opcode @ (op::V_LSHRREV_B32_e64 | op::V_ASHRREV_I32_e64) => {
                (Src1, constant(Src0)?, 32 - constant(Src0)?, opcode == op::V_ASHRREV_I32_e64)
            }
            op::V_AND_B32_e32 | op::V_AND_B32_e64 => {
                let (source, mask) =
                    constant(Src0).map(|mask| (Src1, mask)).or_else(|| Some((Src0, constant(Src1)?)))?;
                (source, 0, [(0xff, 8), (0xffff, 16)].into_iter().find(|row| row.0 == mask)?.1, false)
            }
            _ => return None,
        };
        let select = match (offset, width) {
            (0 | 8 | 16 | 24, 8) => sdwa::BYTE_0 + offset / 8,
            (0 | 16, 16) => sdwa::WORD_0 + offset / 16,
            _ => return None,
        };
        Some(Field { source: def.get(source).filter(|&source| self.is_vgpr(source))?, select, is_signed })
    }

    pub(super) fn fold_fields(&mut self, inst: Inst) -> Option<()> {
        let data = &self.func[inst];
        let long = data.mc().filter(|opcode| opcode.desc().form == Form::E64 && data.get(Src2).is_none())?;
        let fields = SOURCES.map(|[name, ..]| self.field(data.get(name)?));
        fields[0].or(fields[1])?;
        let opcode = long.with_form(Form::Sdwa).filter(|opcode| opcode.is_available(self.gpu))?;
        let takes_integer =
            |info: &OperandInfo| info.is_def() || !info.is_register() || info.value_type == ValueType::I32;
        let is_plain = data.defs().len() == 1
            && !data.is(Flags::COMPARE)
            && data.imm(Clamp) | data.imm(Omod) == 0
            && opcode.desc().operand(OperandName::Vdst)?.value_type.bits() == 32
            && opcode.desc().operands().iter().all(|info| takes_integer(info) && info.tied_to.is_none());
        let mut new = NewInst::like(opcode, data);
        new.set(DstSel, sdwa::DWORD);
        for ([name, mods_name, select_name], field) in SOURCES.into_iter().zip(fields) {
            new.set(select_name, field.map_or(sdwa::DWORD, |field| field.select));
            field.inspect(|field| {
                _ = new.set(name, field.source).set(mods_name, i64::from(field.is_signed) * mods::SEXT)
            });
        }
        check_sources(self.gpu, self.func, opcode, new.operands()).ok().filter(|()| is_plain)?;
        for (old, field) in SOURCES.map(|[name, ..]| data.get(name)).into_iter().zip(fields) {
            old.zip(field).inspect(|&(old, field)| self.swap_use(old, field.source));
        }
        for [name, ..] in SOURCES {
            if let Some(value) = new.get(name).and_then(Operand::imm) {
                new.set(name, self.scalar_constant(value, inst));
            }
        }
        new.replace(self.gpu, self.func, inst);
        Some(())
    }

    /// LLVM's MIR allows only registers as SDWA's sources, so a constant gets one for its stretch.
    fn scalar_constant(&mut self, value: i64, user: Inst) -> VReg {
        let reg = *self.scalar_constants.entry((self.stretch, value)).or_insert_with(|| {
            let (reg, loc) = (self.func.new_vreg_in(self.gpu.class(Bank::Sgpr, 1)), self.func[user].loc);
            NewInst::of(op::S_MOV_B32, &[reg.into(), value.into()]).insert(
                self.gpu,
                self.func,
                Position::Before(user),
                loc,
            );
            reg
        });
        self.use_counts[reg] += 1;
        reg
    }
}

/// Whether an instruction may be an extraction, which goes once its users have taken it over.
pub(super) fn may_extract(data: &comber_mir::InstData) -> bool {
    matches!(
        data.mc(),
        Some(op::V_BFE_U32_e64 | op::V_BFE_I32_e64 | op::V_LSHRREV_B32_e64 | op::V_ASHRREV_I32_e64)
            | Some(op::V_AND_B32_e32 | op::V_AND_B32_e64)
    )
}
