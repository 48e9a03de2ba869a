//! Branches, comparisons, lane masks and EXEC.

use comber_amdgpu_mc::{Opcode, OperandName, op};
use comber_mir::{Block, G, Inst, IntPredicate, Type, VReg};

use super::{Node, Selector, Value};
use crate::abi::ABORT_TRAP;
use crate::info::instr::NewInst;
use crate::info::operations::Operation;
use crate::info::registers::Bank;

const DEBUG_TRAP_ID: i64 = 3;

impl Selector<'_, '_> {
    pub(super) fn control(&mut self, node: &Node) {
        let (gpu, data) = (self.gpu, &self.func[node.inst]);
        let (exec, targets): (Value, smallvec::SmallVec<[Block; 2]>) =
            (gpu.exec_mask().into(), data.blocks().collect());
        let wanted = data.args().last().and_then(|last| last.imm()) == Some(1);
        match node.opcode {
            G::Br => self.jump(op::S_BRANCH, targets[0]),
            G::CondBr => {
                let holds = self.test(node.args[0]);
                self.jump(if holds { op::S_CBRANCH_SCC1 } else { op::S_CBRANCH_SCC0 }, targets[0]);
                self.jump(op::S_BRANCH, targets[1]);
            }
            G::BrAnyLane => {
                self.jump(op::S_CBRANCH_EXECZ, targets[1]);
                self.jump(op::S_BRANCH, targets[0]);
            }
            G::Trap if self.cx.has_trap_handler() => {
                _ = self.insert(&mut NewInst::of(op::S_TRAP, &[ABORT_TRAP.into()]))
            }
            G::Trap => self.fail("`llvm.trap` without the HSA runtime"),
            G::ActiveLanes => _ = self.assign(node.result, exec),
            G::NarrowLanes => {
                let (condition, is_inverted) = self.condition(node.args[0]);
                let keeps_true = wanted != is_inverted;
                if !self.needed[node.result] {
                    return self.set_exec(exec, condition, keeps_true);
                }
                let opcode = match keeps_true {
                    true => gpu.mask_op(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64),
                    false => gpu.mask_op(op::S_ANDN1_SAVEEXEC_B32, op::S_ANDN1_SAVEEXEC_B64),
                };
                self.emit(opcode, node.result, &[condition]);
            }
            G::SetLanes => {
                let (mask, (condition, is_inverted)) = (self.value(node.args[0]), self.condition(node.args[1]));
                self.set_exec(mask, condition, wanted != is_inverted);
            }
            G::Return if self.cx.kernel.is_callee => self.return_to_caller(node),
            G::Return if !node.args.is_empty() => self.return_to_epilogue(node),
            _ => _ = self.insert(&mut NewInst::new(op::S_ENDPGM)),
        }
    }

    /// Without the HSA runtime there is no debugger to stop in.
    pub(super) fn debug_trap(&mut self) {
        if self.cx.has_trap_handler() {
            self.insert(&mut NewInst::of(op::S_TRAP, &[DEBUG_TRAP_ID.into()]));
        }
    }

    fn jump(&mut self, opcode: Opcode, target: Block) {
        self.insert(&mut NewInst::of(opcode, &[target.into()]));
    }

    /// Activates the lanes of `mask` in which `condition` is `wanted`.
    pub(super) fn set_exec(&mut self, mask: Value, condition: Value, wanted: bool) {
        let opcode = match (condition, wanted) {
            (Value::Bits(1..), true) => self.gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64),
            (_, true) => self.gpu.mask_op(op::S_AND_B32, op::S_AND_B64),
            (_, false) => self.gpu.mask_op(op::S_ANDN2_B32, op::S_ANDN2_B64),
        };
        let mut draft = self.draft(opcode, None);
        draft
            .set(OperandName::Sdst, self.gpu.exec_mask().into())
            .set(OperandName::Src0, mask)
            .set_if_present(OperandName::Src1, condition);
        self.finish(&mut draft);
    }

    /// What `mask` is the negation of.
    fn negated(&self, mask: VReg) -> Option<VReg> {
        self.func.def_if(mask, G::Xor).filter(|xor| self.func.bits_of(xor.arg(1)) == Some(1)).map(|xor| xor.arg(0))
    }

    /// A mask without the negations around it, and whether there was an odd number.
    fn strip_negations(&self, mask: VReg) -> (VReg, bool) {
        let chain = std::iter::successors(Some(mask), |&mask| self.negated(mask));
        chain.enumerate().last().map_or((mask, false), |(count, mask)| (mask, count % 2 == 1))
    }

    /// A lane mask, and whether it is the opposite of `condition`.
    pub(super) fn condition(&mut self, condition: VReg) -> (Value, bool) {
        let (mask, is_inverted) = self.strip_negations(condition);
        match self.func.def_if(mask, G::ActiveLanes) {
            Some(read) if read.block() == self.block() => (self.gpu.exec_mask().into(), is_inverted),
            _ => (self.value(mask), is_inverted),
        }
    }

    /// Puts a uniform condition in SCC. Returns whether SCC is set if it holds, rather than clear.
    fn test(&mut self, condition: VReg) -> bool {
        let (mask, is_inverted) = self.strip_negations(condition);
        let compare = self
            .func
            .def_inst(mask)
            .filter(|&def| matches!(self.func[def].generic(), Some(G::ICmp | G::FCmp)) && self.is_scalar(mask));
        if let Some(compare) = compare {
            return self.compare_to_scc(compare) != is_inverted;
        }
        let mask = self.value(mask);
        self.mask_op(op::S_AND_B32, op::S_AND_B64, &[self.gpu.exec_mask().into(), mask]);
        !is_inverted
    }

    pub(super) fn scalar_select(&mut self, dst: VReg, condition: VReg, values: [Value; 2]) {
        let holds = self.test(condition);
        self.select_by_scc(dst, holds, values);
    }

    pub(super) fn select_by_scc(&mut self, dst: VReg, holds: bool, [if_true, if_false]: [Value; 2]) {
        let values = if holds { [if_true, if_false] } else { [if_false, if_true] };
        match self.shape(dst).words {
            2 => _ = self.emit(op::S_CSELECT_B64, dst, &values),
            1 => _ = self.emit(op::S_CSELECT_B32, dst, &values),
            words => self.word_by_word(dst, words, |this, dst, word| {
                this.emit(op::S_CSELECT_B32, dst, &values.map(|value| value.words(word, 1)));
            }),
        }
    }

    /// A comparison's operands and predicate, and whether their low words decide it.
    fn comparison(&self, inst: Inst) -> ([VReg; 2], IntPredicate, bool) {
        let data = &self.func[inst];
        let (args, predicate) = ([data.arg(0), data.arg(1)], data.int_predicate().expect("it compares integers"));
        if self.func.ty(args[0]) != Type::I64 || args.iter().all(|&arg| self.fits_signed(arg, 32)) {
            return (args, predicate, true);
        }

        match args.iter().all(|&arg| self.fits_unsigned(arg, 32)) {
            true => (args, predicate.unsigned(), true),
            false => (args, predicate, false),
        }
    }

    fn scalar_compare(&mut self, opcode: Opcode, [left, right]: [Value; 2]) {
        let mut draft = self.draft(opcode, None);
        self.finish(draft.set(OperandName::Src0, left).set(OperandName::Src1, right));
    }

    /// Returns whether SCC is set if the comparison holds, rather than clear.
    fn compare_to_scc(&mut self, inst: Inst) -> bool {
        use IntPredicate::*;
        if let Some(opcode) = super::scalar_float::opcode(self.func, &self.func[inst]) {
            let values = self.scalar_float_operands(inst);
            self.scalar_compare(opcode, [values[0], values[1]]);
            return true;
        }
        let (args, predicate, is_narrow) = self.comparison(inst);
        if is_narrow || predicate.is_equality() {
            let values = args.map(|arg| self.words(arg, 0, if is_narrow { 1 } else { 2 }));
            let test =
                if is_narrow { Operation::int_test(predicate, Type::I32) } else { Operation::int_test(Eq, Type::I64) };
            self.scalar_compare(test.scalar_opcode(), values);
            return is_narrow || predicate == Eq;
        }
        // A subtraction borrows if its left side is less. Flipping both signs turns a signed order into that one.
        let [left, right] = if matches!(predicate, Ugt | Ule | Sgt | Sle) { [args[1], args[0]] } else { args };
        let [lows, mut highs] = [0, 1].map(|word| [left, right].map(|arg| self.word(arg, word)));
        if predicate.is_signed() {
            highs = highs.map(|high| self.word_logic(G::Xor, Bank::Sgpr, high, (1 << 31).into()));
        }
        self.compute(op::S_SUB_U32, &lows);
        self.compute(op::S_SUBB_U32, &highs);
        matches!(predicate, Ult | Ugt | Slt | Sgt)
    }

    /// Defines `dst` as an integer comparison, or as its opposite.
    pub(super) fn compare(&mut self, dst: VReg, inst: Inst, invert: bool) {
        if self.is_scalar(dst) {
            let holds = self.compare_to_scc(inst);
            return self.select_by_scc(dst, holds != invert, [Value::Bits(u64::MAX), Value::Bits(0)]);
        }
        let (args, predicate, is_narrow) = self.comparison(inst);
        let (words, predicate) = (if is_narrow { 1 } else { 2 }, if invert { predicate.inverse() } else { predicate });
        let values = args.map(|arg| self.words(arg, 0, words));
        self.emit(Operation::int_test(predicate, Type::int(32 * words)).vector, dst, &values);
    }

    pub(super) fn mask_logic(&mut self, node: &Node) {
        let dst = node.result;
        let lone_operand = self.negated(dst).filter(|&mask| self.use_counts[mask] == 1);
        match lone_operand
            .and_then(|mask| self.func.def_inst(mask))
            .filter(|&def| self.func[def].block() == self.block())
        {
            Some(def) if self.func[def].opcode == G::ICmp => return self.compare(dst, def, true),
            Some(def) if self.func[def].opcode == G::FCmp => return self.compare_floats(dst, def, true),
            _ => {}
        }
        let mut sides = [0, 1].map(|side| self.condition(node.args[side]));
        sides.sort_by_key(|&(_, is_inverted)| is_inverted);
        let [(left, left_inverted), (right, right_inverted)] = sides;
        let [b32, b64] = match (node.opcode, left_inverted, right_inverted) {
            (G::And | G::Mul, false, false) => [op::S_AND_B32, op::S_AND_B64],
            (G::And | G::Mul, false, true) => [op::S_ANDN2_B32, op::S_ANDN2_B64],
            (G::And | G::Mul, ..) => [op::S_NOR_B32, op::S_NOR_B64],
            (G::Or, false, false) => [op::S_OR_B32, op::S_OR_B64],
            (G::Or, false, true) => [op::S_ORN2_B32, op::S_ORN2_B64],
            (G::Or, ..) => [op::S_NAND_B32, op::S_NAND_B64],
            (_, false, true) => [op::S_XNOR_B32, op::S_XNOR_B64],
            _ => [op::S_XOR_B32, op::S_XOR_B64],
        };
        self.emit(self.gpu.mask_op(b32, b64), dst, &[left, right]);
    }

    /// Defines a register as `ones` where an `i1` holds, and zero elsewhere.
    pub(super) fn extend_mask(&mut self, dst: VReg, condition: VReg, ones: u32) {
        if self.shape(dst).bank == Bank::Sgpr {
            return self.scalar_select(dst, condition, [ones.into(), 0.into()]);
        }
        let (mask, is_inverted) = self.condition(condition);
        let [if_false, if_true] = if is_inverted { [ones, 0] } else { [0, ones] };
        self.emit(op::V_CNDMASK_B32_e64, dst, &[if_false.into(), if_true.into(), mask]);
    }
}
