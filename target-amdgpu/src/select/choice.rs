//! The `select` operation.

use comber_amdgpu_mc::op;
use comber_mir::{Type, VReg};

use super::draft::Source;
use super::{Node, Selector, patterns};
use crate::info::registers::Bank;

impl Selector<'_, '_> {
    pub(super) fn select(&mut self, node: &Node) {
        let [condition, if_true, if_false] = [0, 1, 2].map(|index| node.args[index]);
        if node.ty == Type::I1 && !self.is_scalar(condition) {
            self.select_masks(node.result, condition, if_true, if_false);
        } else if self.bank(node.result) == Bank::Sgpr {
            let values = [self.value(if_true), self.value(if_false)];
            self.scalar_select(node.result, condition, values);
        } else if !self.try_patterns(patterns::SELECT, node) {
            self.select_in_lanes(node.result, condition, if_true, if_false);
        }
    }

    fn select_masks(&mut self, dst: VReg, condition: VReg, if_true: VReg, if_false: VReg) {
        let [condition, if_true, if_false] = [condition, if_true, if_false].map(|mask| self.value(mask));
        let where_true = self.mask_op(op::S_AND_B32, op::S_AND_B64, &[if_true, condition]);
        let where_false = self.mask_op(op::S_ANDN2_B32, op::S_ANDN2_B64, &[if_false, condition]);
        self.emit(self.gpu.mask_op(op::S_OR_B32, op::S_OR_B64), dst, &[where_true, where_false]);
    }

    fn select_in_lanes(&mut self, dst: VReg, condition: VReg, if_true: VReg, if_false: VReg) {
        let (mask, is_inverted) = self.condition(condition);
        let [if_clear, if_set] = if is_inverted { [if_true, if_false] } else { [if_false, if_true] };
        self.word_by_word(dst, self.word_count(dst), |this, part, word| {
            let sources = [this.select_source(if_clear, word), this.select_source(if_set, word), mask.into()];
            this.emit_with_mods(op::V_CNDMASK_B32_e64, part, &sources);
        });
    }

    /// A word for `v_cndmask_b32`, whose modifiers are those of an `f32`.
    fn select_source(&mut self, reg: VReg, word: u32) -> Source {
        if self.func.ty(reg) == Type::F32 { self.float_source(reg) } else { self.word(reg, word).into() }
    }
}
