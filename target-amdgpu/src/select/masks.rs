//! Logic on lane masks. A negation costs nothing where its user can take the opposite mask.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Inst, VReg};

use super::{Node, Selector, Value};
use crate::info::registers::Bank;

/// How many of an operation's two masks are the opposites of its operands. If one is, it is the second.
#[derive(Clone, Copy)]
enum Inverted {
    Neither,
    Second,
    Both,
}

/// The opcodes for wave32 and for wave64.
fn logic_opcodes(opcode: G, inverted: Inverted) -> [Opcode; 2] {
    match (opcode, inverted) {
        (G::And | G::Mul, Inverted::Neither) => [op::S_AND_B32, op::S_AND_B64],
        (G::And | G::Mul, Inverted::Second) => [op::S_ANDN2_B32, op::S_ANDN2_B64],
        (G::And | G::Mul, Inverted::Both) => [op::S_NOR_B32, op::S_NOR_B64],
        (G::Or, Inverted::Neither) => [op::S_OR_B32, op::S_OR_B64],
        (G::Or, Inverted::Second) => [op::S_ORN2_B32, op::S_ORN2_B64],
        (G::Or, Inverted::Both) => [op::S_NAND_B32, op::S_NAND_B64],
        (_, Inverted::Second) => [op::S_XNOR_B32, op::S_XNOR_B64],
        (_, Inverted::Neither | Inverted::Both) => [op::S_XOR_B32, op::S_XOR_B64],
    }
}

impl Selector<'_, '_> {
    /// What `mask` is the negation of.
    fn negated(&self, mask: VReg) -> Option<VReg> {
        let xor = self.func.def_if(mask, G::Xor)?;
        if self.func.bits_of(xor.arg(1)) == Some(1) { Some(xor.arg(0)) } else { None }
    }

    /// A mask without the negations around it, and whether there was an odd number.
    pub(super) fn strip_negations(&self, mut mask: VReg) -> (VReg, bool) {
        let mut is_inverted = false;
        while let Some(inner) = self.negated(mask) {
            mask = inner;
            is_inverted = !is_inverted;
        }
        (mask, is_inverted)
    }

    /// The instruction that defines `reg`, if it has this opcode and is in the current block.
    fn def_here(&self, reg: VReg, opcode: G) -> Option<Inst> {
        self.func.def_inst(reg).filter(|&def| self.func[def].opcode == opcode && self.func[def].block() == self.block())
    }

    /// A lane mask, and whether it is the opposite of `condition`.
    pub(super) fn condition(&mut self, condition: VReg) -> (Value, bool) {
        let (mask, is_inverted) = self.strip_negations(condition);
        let is_exec = self.def_here(mask, G::ActiveLanes).is_some();
        let value = if is_exec { self.gpu.exec_mask().into() } else { self.value(mask) };
        (value, is_inverted)
    }

    pub(super) fn mask_logic(&mut self, node: &Node) {
        if self.invert_comparison(node.result) {
            return;
        }
        if let Some(mask) = self.comparison_of_active_lanes(node) {
            let value = self.value(mask);
            self.assign(node.result, value);
            return;
        }
        let (left, is_left_inverted) = self.condition(node.args[0]);
        let (right, is_right_inverted) = self.condition(node.args[1]);
        let (masks, inverted) = match (is_left_inverted, is_right_inverted) {
            (false, false) => ([left, right], Inverted::Neither),
            (false, true) => ([left, right], Inverted::Second),
            (true, false) => ([right, left], Inverted::Second),
            (true, true) => ([left, right], Inverted::Both),
        };
        let [b32, b64] = logic_opcodes(node.opcode, inverted);
        self.emit(self.gpu.mask_op(b32, b64), node.result, &masks);
    }

    /// Selects the negation of a comparison that nothing else uses as the opposite one. Returns whether `dst` is such.
    fn invert_comparison(&mut self, dst: VReg) -> bool {
        let Some(mask) = self.negated(dst).filter(|&mask| self.facts[mask].use_count == 1) else { return false };
        if let Some(def) = self.def_here(mask, G::ICmp) {
            self.compare(dst, def, true);
        } else if let Some(def) = self.def_here(mask, G::FCmp) {
            self.compare_floats(dst, def, true);
        } else {
            return false;
        }
        true
    }

    /// A VALU comparison gives zeros for inactive lanes, so it needs no `and` with the active ones. In the entry block
    /// it may have run for whole quads.
    fn comparison_of_active_lanes(&self, node: &Node) -> Option<VReg> {
        let &[active, mask] = node.args else { return None };
        let is_masking = node.opcode == G::And && self.def_here(active, G::ActiveLanes).is_some();
        let is_on_valu = self.def_here(mask, G::ICmp).is_some() && !self.is_scalar(mask);
        if is_masking && is_on_valu && self.block() != self.func.entry() { Some(mask) } else { None }
    }

    /// Defines a register as `ones` where an `i1` holds, and zero elsewhere.
    pub(super) fn extend_mask(&mut self, dst: VReg, condition: VReg, ones: u32) {
        if self.shape(dst).bank == Bank::Sgpr {
            self.scalar_select(dst, condition, [ones.into(), 0.into()]);
            return;
        }
        let (mask, is_inverted) = self.condition(condition);
        let [if_clear, if_set] = if is_inverted { [ones, 0] } else { [0, ones] };
        self.emit(op::V_CNDMASK_B32_e64, dst, &[if_clear.into(), if_set.into(), mask]);
    }
}
