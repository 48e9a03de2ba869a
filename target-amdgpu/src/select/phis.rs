//! Brings a phi's values into its bank, at the end of the blocks that they come from.
//!
//! Where a divergent branch has an empty side, that side's values are written before the branch instead, for all lanes.
//! The other side then overwrites its own. Otherwise the empty side would need its lanes switched on, and its write
//! would wait for a load that the other side has issued to the same register.

use comber_amdgpu_mc::{ValueType, is_inline_constant, op};
use comber_mir::{Block, Effects, Flow, G, Inst, InstFlags, Position, RegOperand, VReg};
use smallvec::SmallVec;

use super::{Selector, Value};
use crate::info::instr::NewInst;
use crate::info::registers::Bank;

impl Selector<'_, '_> {
    pub(super) fn phi(&mut self, phi: Inst) {
        let data = &self.func[phi];
        let (bank, words) = (self.bank(data.result()), self.word_count(data.result()));
        let has_load = data.uses().any(|value| {
            self.def(self.trace(value, 0, 1).0).is_some_and(|def| def.generic_effects().contains(Effects::LOAD))
        });
        self.loc = data.loc;
        for index in (0..data.args().len()).step_by(2) {
            let (value, pred) = (self.func[phi].arg(index), self.func[phi].block_arg(index + 1));
            let needs_move = self.is_scalar(value) || has_load && self.use_counts[value] > 1;
            let early = self.branch_to_empty_side(pred).filter(|_| bank == Bank::Vgpr && needs_move);
            let early = early.filter(|_| !self.func.is_undef(value));
            self.at = Position::Before(self.func.terminator(early.unwrap_or(pred)));
            let reg = if early.is_some() {
                self.preset(value, words)
            } else {
                let value = self.value(value);
                self.in_bank(value, bank, words)
            };
            self.func[phi].args_mut()[index] = reg.into();
        }
    }

    /// The block whose divergent branch has `side` as an empty side within the same loop.
    fn branch_to_empty_side(&self, side: Block) -> Option<Block> {
        let &[branch] = self.func.preds_in(Flow::Lane, side) else { return None };
        let is_empty = self.func.first(side).is_some_and(|first| self.func[first].opcode == G::Br);
        let is_masked = self.func.preds(side) != [branch];
        (is_empty && is_masked && self.loops.innermost(branch) == self.loops.innermost(side)).then_some(branch)
    }

    /// A copy in VGPRs that allocation neither dissolves nor makes again elsewhere.
    fn preset(&mut self, value: VReg, words: u32) -> RegOperand {
        let (mut parts, mut word) = (SmallVec::<[(Value, u32); 4]>::new(), 0);
        while word < words {
            let moves_pair = word + 1 < words && op::V_MOV_B64_e32.is_available(&self.gpu);
            let pair = moves_pair.then(|| self.constant_words(value, word, 2)).flatten();
            let (opcode, source, count) = match pair.filter(|&pair| is_inline_constant(pair as i64, ValueType::I64)) {
                Some(pair) => (op::V_MOV_B64_e32, (pair as i64).into(), 2),
                None => match self.word(value, word) {
                    Value::Reg(reg) => (op::V_MOV_B32_e32, reg.into(), 1),
                    Value::Bits(bits) => (op::V_MOV_B32_e32, i64::from(bits as i32).into(), 1),
                    Value::Undef => (op::V_MOV_B32_e32, 0i64.into(), 1),
                },
            };
            let part = self.temp(Bank::Vgpr, count);
            let inst = self.insert(&mut NewInst::of(opcode, &[part.into(), source]));
            self.func[inst].flags |= InstFlags::NO_MERGE;
            parts.push((part.into(), count));
            word += count;
        }
        if let [(Value::Reg(only), _)] = parts[..] {
            return only;
        }
        let whole = self.temp(Bank::Vgpr, words);
        self.reg_sequence(whole, &parts);
        RegOperand::new(whole)
    }
}
