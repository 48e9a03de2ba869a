//! Folds a clamp, or a scaling by two, four or a half, into the instruction whose result it takes.

use comber_amdgpu_mc::OperandName::{Clamp, Omod, Src0, Src0Mods, Src1, Src1Mods, Vdst};
use comber_amdgpu_mc::imm::omod;
use comber_amdgpu_mc::{ValueType, op};
use comber_mir::{Inst, InstData, InstFlags, Operand};

use super::Folder;
use crate::info::instr::TargetInst;

impl Folder<'_, '_> {
    /// The operand that an instruction only clamps or scales, and the modifier and value that would do the same.
    fn as_modifier(&self, data: &InstData) -> Option<(Operand, comber_amdgpu_mc::OperandName, i64)> {
        let opcode =
            data.mc().filter(|opcode| matches!(*opcode, op::V_MAX_F32_e64 | op::V_ADD_F32_e64 | op::V_MUL_F32_e64))?;
        let (first, second, mode) = (data.get(Src0)?, data.get(Src1)?, &self.cx.kernel.mode);
        let is_doubled = first.vreg().is_some() && first.vreg() == second.vreg();
        // The hardware ignores the output modifier unless denormals are flushed outside IEEE mode; and it loses -0.
        let may_scale =
            !mode.ieee && !mode.f32.outputs && data.flags.contains(InstFlags::NO_SIGNED_ZEROS) && data.imm(Clamp) == 0;
        let factor = |operand: Operand| {
            let factors = [(0.5f32, omod::DIV2), (2.0, omod::MUL2), (4.0, omod::MUL4)];
            factors.into_iter().find(|(factor, _)| operand.imm() == Some(factor.to_bits().into())).map(|(_, omod)| omod)
        };
        match opcode {
            _ if [Src0Mods, Src1Mods, Omod].into_iter().any(|name| data.imm(name) != 0) => None,
            op::V_MAX_F32_e64 => (is_doubled && data.imm(Clamp) != 0).then_some((first, Clamp, 1)),
            op::V_ADD_F32_e64 => (is_doubled && may_scale).then_some((first, Omod, omod::MUL2)),
            _ => [(first, second), (second, first)]
                .into_iter()
                .find_map(|(value, by)| Some((value, Omod, factor(by).filter(|_| may_scale)?))),
        }
    }

    /// Returns whether the instruction is gone.
    pub(super) fn fold_output_modifier(&mut self, inst: Inst) -> bool {
        let data = &self.func[inst];
        let Some((value, modifier, bits)) = self.as_modifier(data) else { return false };
        let is_only_user =
            |&reg: &_| self.use_counts[reg] as usize == data.uses().count() && self.stretches[reg] == self.stretch;
        let def = value
            .reg()
            .filter(|reg| reg.sub.is_whole())
            .and_then(|reg| reg.vreg())
            .filter(is_only_user)
            .and_then(|reg| self.func.def_inst(reg));
        let can_take = |&def: &Inst| {
            let def = &self.func[def];
            let gives_float = def
                .mc()
                .and_then(|opcode| opcode.desc().operand(Vdst))
                .is_some_and(|info| info.value_type == ValueType::F32);
            gives_float && def.get(modifier) == Some(Operand::Imm(0)) && def.imm(Clamp) == 0
        };
        let Some((def, result)) = def.filter(can_take).zip(data.defs()[0].vreg()) else { return false };
        self.func[def].set(modifier, bits);
        let mut operands = self.func[def].operands().to_vec();
        operands[0] =
            operands[0].reg().map_or(operands[0], |old| comber_mir::RegOperand { reg: result.into(), ..old }.into());
        self.func.erase(inst);
        self.func.rewrite(def, self.func[def].opcode, &operands);
        self.stretches[result] = self.stretch;
        true
    }
}
