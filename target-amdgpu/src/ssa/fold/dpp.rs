//! Folds a DPP move into the one instruction that uses it, as LLVM's `gcn-dpp-combine` does.
//!
//! A lane that the move leaves alone holds the move's old value, while a lane that the combined instruction leaves
//! alone holds that instruction's own. They agree if there is no such lane, or if the old value is the operation's
//! identity and the other operand takes its place.

use comber_amdgpu_mc::OperandName::{
    BankMask, BoundCtrl, Clamp, DppCtrl, Old, Omod, RowMask, Src0, Src0Mods, Src1, Src1Mods, Src2,
};
use comber_amdgpu_mc::imm::dpp;
use comber_amdgpu_mc::{Flags, Form, Operation, op};
use comber_mir::{G, Inst, InstData, Operand, Position};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::operands::check_sources;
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
        if data.mc() != Some(op::V_MOV_B32_dpp) || self.func.is_foreign() || !self.writes_all_lanes(data) {
            return;
        }
        let (mut new, old) = (NewInst::like(op::V_MOV_B32_dpp, data), data.get(Old));
        let undefined = self.undefined_vgpr(inst);
        old.inspect(|&old| self.swap_use(old, undefined));
        self.replace(inst, new.set(Old, undefined).set(BoundCtrl, 1i64));
    }

    /// The DPP move that defines an operand, if nothing else uses it and the same lanes are active.
    fn lone_move(&self, operand: Operand) -> Option<Inst> {
        let reg = operand.vreg().filter(|&reg| self.use_counts[reg] == 1 && self.stretches[reg] == self.stretch)?;
        self.func.def_inst(reg).filter(|&def| self.func[def].mc() == Some(op::V_MOV_B32_dpp))
    }

    pub(super) fn fold_dpp_move(&mut self, inst: Inst) -> Option<()> {
        let data = &self.func[inst];
        let swaps =
            [Src0, Src1].into_iter().position(|name| data.get(name).and_then(|it| self.lone_move(it)).is_some())?;
        let sources = [(Src0, Src0Mods), (Src1, Src1Mods)];
        let ((moved, moved_mods), (other, other_mods)) = (sources[swaps], sources[1 - swaps]);
        let long = if swaps == 1 { data.mc()?.commuted()? } else { data.mc()? };
        let opcode = long.with_form(Form::Dpp).filter(|opcode| opcode.is_available(self.gpu))?;
        let is_word = |info: &comber_amdgpu_mc::OperandInfo| !info.is_register() || info.value_type.bits() == 32;
        let is_plain = data.defs().len() == 1
            && long.desc().form == Form::E64
            && !data.is(Flags::COMPARE)
            && !reverses_operands(long.desc().operation)
            && data.get(Src2).is_none()
            && data.imm(Clamp) | data.imm(Omod) == 0
            && long.desc().operands().iter().all(is_word);
        let (operand, other) = (data.get(moved)?, data.get(other).filter(|&other| self.is_vgpr(other))?);
        let lone_move = self.lone_move(operand).filter(|_| is_plain && !self.func.is_foreign())?;
        let permute = &self.func[lone_move];
        let (source, writes_all_lanes) = (permute.get(Src0)?, self.writes_all_lanes(permute));
        let old = permute.get(Old).and_then(|old| self.constant(old)).map(|old| old as i32);
        let keeps_other = old.is_some() && old == identity(long.desc().operation);
        if !(writes_all_lanes || keeps_other)
            || permute.imm(DppCtrl) >= dpp::ROW_SHARE && !self.gpu.features().dpp_row_share
        {
            return None;
        }
        let mut new = NewInst::like(opcode, permute);
        new.set_at(0, data.defs()[0]);
        new.set(Src0Mods, data.imm(moved_mods)).set(Src1, other).set(Src1Mods, data.imm(other_mods)).set(Old, other);
        check_sources(self.gpu, self.func, opcode, new.operands()).ok()?;
        let old = if writes_all_lanes { self.undefined_vgpr(inst) } else { other };
        self.swap_use(operand, source);
        old.vreg().inspect(|&old| self.use_counts[old] += 1);
        new.set(Old, old).replace(self.gpu, self.func, inst);
        self.erase(lone_move);
        Some(())
    }
}
