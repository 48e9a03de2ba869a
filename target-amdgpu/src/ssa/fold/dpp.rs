//! Folds a DPP move into the one instruction that uses it, as LLVM's `gcn-dpp-combine` does.
//!
//! A lane that the move leaves alone holds the move's old value, while a lane that the combined instruction leaves
//! alone holds that instruction's own. They agree if there is no such lane, or if the old value is the operation's
//! identity and the other operand takes its place.

use comber_amdgpu_mc::OperandName::{
    BankMask, BoundCtrl, Clamp, DppCtrl, Old, Omod, RowMask, Src0, Src0Mods, Src1, Src1Mods, Src2,
};
use comber_amdgpu_mc::imm::dpp;
use comber_amdgpu_mc::{Flags, Form, Opcode, OperandInfo, OperandName, Operation, op};
use comber_mir::{G, Inst, InstData, Operand, Position};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::Bank;

const ALL_ROWS_OR_BANKS: i64 = 0xf;

/// The first operand that leaves the second as it is.
fn identity(operation: Operation) -> Option<i32> {
    use Operation::*;
    match operation {
        V_ADD_U32 | V_OR_B32 | V_XOR_B32 | V_MAX_U32 => Some(0),
        V_AND_B32 | V_MIN_U32 => Some(-1),
        V_MIN_I32 => Some(i32::MAX),
        V_MAX_I32 => Some(i32::MIN),
        _ => None,
    }
}

/// These exchange their operands, and nothing has confirmed on hardware which of the two DPP then permutes.
fn reverses_operands(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, V_SUBREV_U32 | V_SUBREV_F32 | V_LSHLREV_B32 | V_LSHRREV_B32 | V_ASHRREV_I32)
}

/// The names of a source and of its modifiers.
#[derive(Clone, Copy)]
struct Slot {
    source: OperandName,
    mods: OperandName,
}

const FIRST: Slot = Slot { source: Src0, mods: Src0Mods };
const SECOND: Slot = Slot { source: Src1, mods: Src1Mods };

/// Whether an instruction with the opcode `long` has nothing that its DPP form lacks.
fn suits_dpp(data: &InstData, long: Opcode) -> bool {
    let desc = long.desc();
    let is_word = |info: &OperandInfo| !info.is_register() || info.value_type.bits() == 32;
    data.defs().len() == 1
        && desc.form == Form::E64
        && !data.is(Flags::COMPARE)
        && !reverses_operands(desc.operation)
        && data.get(Src2).is_none()
        && data.imm(Clamp) == 0
        && data.imm(Omod) == 0
        && desc.operands().iter().all(is_word)
}

impl Folder<'_, '_> {
    /// Whether a DPP move writes every active lane, or could if it read zero for a lane that is not there.
    fn writes_all_lanes(&self, data: &InstData) -> bool {
        let gives_zero = data.imm(BoundCtrl) != 0 || data.get(Old).and_then(|old| self.constant(old)) == Some(0);
        gives_zero && [RowMask, BankMask].into_iter().all(|mask| data.imm(mask) == ALL_ROWS_OR_BANKS)
    }

    fn undefined_vgpr(&mut self, before: Inst) -> Operand {
        let reg = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, 1));
        self.func.insert(Position::Before(before), G::ImplicitDef, &[Operand::def(reg)], self.func[before].loc);
        reg.into()
    }

    /// A move that writes every lane needs no old value.
    pub(super) fn drop_old_value(&mut self, inst: Inst) {
        let data = &self.func[inst];
        if data.mc() != Some(op::V_MOV_B32_dpp) || !self.writes_all_lanes(data) {
            return;
        }
        let mut new = NewInst::like(op::V_MOV_B32_dpp, data);
        let old = data.get(Old).expect("a DPP move has an old value");
        let undefined = self.undefined_vgpr(inst);
        self.swap_use(old, undefined);
        new.set(Old, undefined).set(BoundCtrl, 1i64);
        self.replace(inst, &new);
    }

    /// The DPP move that defines a source, if nothing else uses it and the same lanes are active.
    fn lone_move(&self, data: &InstData, slot: Slot) -> Option<Inst> {
        let reg = data.get(slot.source)?.vreg()?;
        if self.facts[reg].use_count != 1 || !self.is_from_this_stretch(reg) {
            return None;
        }
        self.func.def_inst(reg).filter(|&def| self.func[def].mc() == Some(op::V_MOV_B32_dpp))
    }

    pub(super) fn fold_dpp_move(&mut self, inst: Inst) -> Option<()> {
        let data = &self.func[inst];
        let opcode = data.mc()?;
        if let Some(lone_move) = self.lone_move(data, FIRST) {
            return self.combine_with_move(inst, opcode, lone_move, FIRST, SECOND);
        }
        let lone_move = self.lone_move(data, SECOND)?;
        self.combine_with_move(inst, opcode.commuted()?, lone_move, SECOND, FIRST)
    }

    /// `long` is the opcode that `inst` would have with the `moved` source first.
    fn combine_with_move(&mut self, inst: Inst, long: Opcode, lone_move: Inst, moved: Slot, kept: Slot) -> Option<()> {
        let data = &self.func[inst];
        let permute = &self.func[lone_move];
        let opcode = long.with_form(Form::Dpp).filter(|opcode| opcode.is_available(self.gpu))?;
        let other = data.get(kept.source).filter(|&other| self.is_vgpr(other))?;
        let takes_control = permute.imm(DppCtrl) < dpp::ROW_SHARE || self.gpu.features().dpp_row_share;
        let writes_all_lanes = self.writes_all_lanes(permute);
        let old_constant = permute.get(Old).and_then(|old| self.constant(old));
        let keeps_other = old_constant.is_some_and(|old| identity(long.desc().operation) == Some(old as i32));
        if !suits_dpp(data, long) || !takes_control || !(writes_all_lanes || keeps_other) {
            return None;
        }

        let mut new = NewInst::like(opcode, permute);
        new.set_at(0, data.defs()[0]);
        new.set(Src1, other).set(Old, other);
        new.set_if_present(Src0Mods, data.imm(moved.mods));
        new.set_if_present(Src1Mods, data.imm(kept.mods));
        if !self.is_legal(&new) {
            return None;
        }
        self.swap_use(data.get(moved.source)?, permute.get(Src0)?);
        let old = if writes_all_lanes { self.undefined_vgpr(inst) } else { other };
        self.add_use(old);
        new.set(Old, old).replace(self.gpu, self.func, inst);
        self.erase(lone_move);
        Some(())
    }
}
