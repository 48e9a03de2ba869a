//! Folds a clamp, or a scaling by two, four or a half, into the instruction whose result it takes.

use comber_amdgpu_mc::OperandName::{Clamp, Omod, Src0, Src0Mods, Src1, Src1Mods, Vdst};
use comber_amdgpu_mc::imm::omod;
use comber_amdgpu_mc::{Opcode, OperandName, ValueType, op};
use comber_mir::{G, Inst, InstData, InstFlags, Operand, RegOperand};
use smallvec::SmallVec;

use super::Folder;
use crate::info::instr::{TargetInst, is_scalar_transcendental};

/// The factors that an output modifier can apply.
const FACTORS: [(f32, i64); 3] = [(0.5, omod::DIV2), (2.0, omod::MUL2), (4.0, omod::MUL4)];

/// An instruction that does to `source` only what a modifier would.
struct Modifier {
    source: Operand,
    name: OperandName,
    bits: i64,
}

#[inline]
pub(super) fn may_be_modifier(opcode: Opcode) -> bool {
    matches!(opcode, op::V_MAX_F32_e64 | op::V_ADD_F32_e64 | op::V_MUL_F32_e64)
}

fn scaling(source: Operand, factor: Operand) -> Option<Modifier> {
    let (_, bits) = FACTORS.into_iter().find(|(listed, _)| factor.imm() == Some(listed.to_bits().into()))?;
    Some(Modifier { source, name: Omod, bits })
}

fn can_take(def: &InstData, modifier: &Modifier) -> bool {
    // The table gives a scalar result no type, but it is that of the source.
    let typed = if is_scalar_transcendental(def) { Src0 } else { Vdst };
    let result = def.mc().and_then(|opcode| opcode.desc().operand(typed));
    let gives_float = result.is_some_and(|info| info.value_type == ValueType::F32);
    gives_float && def.get(modifier.name) == Some(Operand::Imm(0)) && def.imm(Clamp) == 0
}

impl Folder<'_, '_> {
    #[inline]
    fn as_modifier(&self, data: &InstData) -> Option<Modifier> {
        let opcode = data.mc()?;
        // The hardware ignores the output modifier unless denormals are flushed outside IEEE mode, and it loses -0.
        let mode_allows_scaling = !self.mode.ieee && !self.mode.f32.outputs;
        let is_possible = mode_allows_scaling || opcode == op::V_MAX_F32_e64;
        if !is_possible || !may_be_modifier(opcode) {
            return None;
        }
        if [Src0Mods, Src1Mods, Omod].into_iter().any(|name| data.imm(name) != 0) {
            return None;
        }
        let first = data.get(Src0)?;
        let second = data.get(Src1)?;
        let has_one_source = first.vreg().is_some() && first.vreg() == second.vreg();
        let clamps = data.imm(Clamp) != 0;
        let may_scale = mode_allows_scaling && data.flags.contains(InstFlags::NO_SIGNED_ZEROS) && !clamps;
        match opcode {
            op::V_MAX_F32_e64 if has_one_source && clamps => Some(Modifier { source: first, name: Clamp, bits: 1 }),
            op::V_ADD_F32_e64 if has_one_source && may_scale => {
                Some(Modifier { source: first, name: Omod, bits: omod::MUL2 })
            }
            op::V_MUL_F32_e64 if may_scale => scaling(first, second).or_else(|| scaling(second, first)),
            _ => None,
        }
    }

    /// The instruction that defines all of `source`, with the same lanes active, if only `user` uses it.
    fn sole_feeder(&self, user: &InstData, source: Operand) -> Option<Inst> {
        let reg = source.reg().filter(|reg| reg.sub.is_whole())?.vreg()?;
        let has_other_users = self.facts[reg].use_count as usize != user.uses().count();
        if has_other_users || !self.is_from_this_stretch(reg) {
            return None;
        }
        self.func.def_inst(reg)
    }

    #[inline]
    pub(super) fn fold_output_modifier(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let Some(modifier) = self.as_modifier(data) else { return };
        let Some(def) = self.sole_feeder(data, modifier.source) else { return };
        let Some(result) = data.defs()[0].vreg() else { return };
        if !can_take(&self.func[def], &modifier) {
            return;
        }
        self.func[def].set(modifier.name, modifier.bits);
        if is_scalar_transcendental(&self.func[def]) {
            self.drop_all_uses(inst);
            self.add_use(modifier.source);
            self.func.rewrite(inst, G::Copy, &[Operand::def(result), modifier.source]);
            return;
        }
        let mut operands = SmallVec::<[Operand; 16]>::from_slice(self.func[def].operands());
        let old = operands[0].reg().expect("a result is a register");
        operands[0] = RegOperand { reg: result.into(), ..old }.into();
        self.func.erase(inst);
        self.func.rewrite(def, self.func[def].opcode, &operands);
        self.facts[result].stretch = self.stretch;
    }
}
