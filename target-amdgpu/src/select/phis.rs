//! Brings a phi's values into its bank, at the end of the blocks that they come from.
//!
//! Where a divergent branch has an empty side, that side's values are written before the branch instead, for all lanes.
//! The other side then overwrites its own. Otherwise the empty side would need its lanes switched on, and its write
//! would wait for a load that the other side has issued to the same register.

use comber_amdgpu_mc::{Opcode, ValueType, is_inline_constant, op};
use comber_mir::{Block, Effects, Flow, G, Inst, InstFlags, Operand, Position, RegOperand, VReg};
use smallvec::SmallVec;

use super::{Selector, Value};
use crate::info::registers::Bank;

/// One move of a value that is written before its branch.
struct Preset {
    opcode: Opcode,
    source: Operand,
    words: u32,
}

impl Selector<'_, '_> {
    pub(super) fn phi(&mut self, phi: Inst) {
        let data = &self.func[phi];
        let bank = self.bank(data.result());
        let words = self.word_count(data.result());
        let has_load = data.uses().any(|value| self.is_loaded(value));
        self.loc = data.loc;
        for index in (0..data.args().len()).step_by(2) {
            let value = self.func[phi].arg(index);
            let pred = self.func[phi].block_arg(index + 1);
            let needs_move = self.is_scalar(value) || (has_load && self.facts[value].use_count > 1);
            let may_preset = bank == Bank::Vgpr && needs_move && !self.func.is_undef(value);
            let reg = if may_preset && let Some(branch) = self.branch_to_empty_side(pred) {
                self.at = Position::Before(self.func.terminator(branch));
                self.preset(value, words)
            } else {
                self.at = Position::Before(self.func.terminator(pred));
                let value = self.value(value);
                self.in_bank(value, bank, words)
            };
            self.func[phi].args_mut()[index] = reg.into();
        }
    }

    fn is_loaded(&self, value: VReg) -> bool {
        let (origin, _) = self.trace(value, 0, 1);
        self.def(origin).is_some_and(|def| def.generic_effects().contains(Effects::LOAD))
    }

    /// The block whose divergent branch has `side` as an empty side within the same loop.
    fn branch_to_empty_side(&self, side: Block) -> Option<Block> {
        let &[branch] = self.func.preds_in(Flow::Lane, side) else { return None };
        let is_empty = self.func.first(side).is_some_and(|first| self.func[first].opcode == G::Br);
        let is_masked = self.func.preds(side) != [branch];
        let stays_in_loop = self.loops.innermost(branch) == self.loops.innermost(side);
        if is_empty && is_masked && stays_in_loop { Some(branch) } else { None }
    }

    /// A copy in VGPRs that allocation neither dissolves nor makes again elsewhere.
    fn preset(&mut self, value: VReg, words: u32) -> RegOperand {
        let mut parts = SmallVec::<[(Value, u32); 4]>::new();
        let mut word = 0;
        while word < words {
            let preset = self.preset_pair(value, word, words).unwrap_or_else(|| self.preset_word(value, word));
            let part = self.temp(Bank::Vgpr, preset.words);
            let inst = self.insert(preset.opcode, &[part.into(), preset.source]);
            self.func[inst].flags |= InstFlags::NO_MERGE;
            parts.push((part.into(), preset.words));
            word += preset.words;
        }
        if let [(Value::Reg(only), _)] = parts[..] {
            return only;
        }
        let whole = self.temp(Bank::Vgpr, words);
        self.reg_sequence(whole, &parts);
        RegOperand::new(whole)
    }

    /// One move for the two words from `first`, if they make an inline constant.
    fn preset_pair(&self, value: VReg, first: u32, words: u32) -> Option<Preset> {
        if first + 1 >= words || !op::V_MOV_B64_e32.is_available(&self.gpu) {
            return None;
        }
        let pair = self.constant_words(value, first, 2)?.cast_signed();
        if !is_inline_constant(pair, ValueType::I64) {
            return None;
        }
        Some(Preset { opcode: op::V_MOV_B64_e32, source: pair.into(), words: 2 })
    }

    fn preset_word(&mut self, value: VReg, word: u32) -> Preset {
        let source = match self.word(value, word) {
            Value::Reg(reg) => reg.into(),
            Value::Bits(bits) => Operand::Imm((bits as i32).into()),
            Value::Undef => Operand::Imm(0),
        };
        Preset { opcode: op::V_MOV_B32_e32, source, words: 1 }
    }
}
