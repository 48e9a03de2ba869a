//! Integer comparisons, and the uniform conditions that go through SCC.

use comber_amdgpu_mc::OperandName::{Src0, Src1};
use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{G, Inst, IntPredicate, Type, VReg};

use super::{Selector, Value, scalar_float};
use crate::info::operations::Operation;
use crate::info::registers::Bank;

const SIGN_BIT: u32 = 1 << 31;

struct Comparison {
    args: [VReg; 2],
    predicate: IntPredicate,
    /// It is `i32` wherever the operands' low words decide it.
    ty: Type,
}

impl Selector<'_, '_> {
    /// Defines `dst` as an integer comparison, or as its opposite.
    pub(super) fn compare(&mut self, dst: VReg, inst: Inst, invert: bool) {
        if self.is_scalar(dst) {
            let set_if_holds = self.compare_to_scc(inst);
            self.select_by_scc(dst, set_if_holds != invert, [Value::Bits(u64::MAX), Value::Bits(0)]);
            return;
        }
        let comparison = self.comparison(inst);
        let predicate = if invert { comparison.predicate.inverse() } else { comparison.predicate };
        let values = self.compared_values(&comparison);
        self.emit(Operation::int_test(predicate, comparison.ty).vector, dst, &values);
    }

    /// Puts a uniform condition in SCC. Returns whether SCC is set if it holds, rather than clear.
    pub(super) fn test(&mut self, condition: VReg) -> bool {
        let (mask, is_inverted) = self.strip_negations(condition);
        if self.is_scalar(mask)
            && let Some(def) = self.func.def_inst(mask)
            && matches!(self.func[def].generic(), Some(G::ICmp | G::FCmp))
        {
            return self.compare_to_scc(def) != is_inverted;
        }
        let mask = self.value(mask);
        self.mask_op(op::S_AND_B32, op::S_AND_B64, &[self.gpu.exec_mask().into(), mask]);
        !is_inverted
    }

    /// `values` has the one for a true condition first.
    pub(super) fn scalar_select(&mut self, dst: VReg, condition: VReg, values: [Value; 2]) {
        let set_if_holds = self.test(condition);
        self.select_by_scc(dst, set_if_holds, values);
    }

    pub(super) fn select_by_scc(&mut self, dst: VReg, set_if_holds: bool, [if_true, if_false]: [Value; 2]) {
        let values = if set_if_holds { [if_true, if_false] } else { [if_false, if_true] };
        let words = self.shape(dst).words;
        if words > 2 {
            self.word_by_word(dst, words, |this, part, word| {
                this.emit(op::S_CSELECT_B32, part, &values.map(|value| value.words(word, 1)));
            });
            return;
        }
        let opcode = if words == 2 { op::S_CSELECT_B64 } else { op::S_CSELECT_B32 };
        self.emit(opcode, dst, &values);
    }

    fn comparison(&self, inst: Inst) -> Comparison {
        let data = &self.func[inst];
        let args = [data.arg(0), data.arg(1)];
        let predicate = data.int_predicate().expect("it compares integers");
        if self.func.ty(args[0]) != Type::I64 || args.iter().all(|&arg| self.fits_signed(arg, u32::BITS)) {
            Comparison { args, predicate, ty: Type::I32 }
        } else if args.iter().all(|&arg| self.fits_unsigned(arg, u32::BITS)) {
            Comparison { args, predicate: predicate.unsigned(), ty: Type::I32 }
        } else {
            Comparison { args, predicate, ty: Type::I64 }
        }
    }

    fn compared_values(&mut self, comparison: &Comparison) -> [Value; 2] {
        comparison.args.map(|arg| self.words(arg, 0, comparison.ty.bits() / u32::BITS))
    }

    fn scalar_compare(&mut self, opcode: Opcode, [left, right]: [Value; 2]) {
        let mut draft = self.draft(opcode, None);
        self.finish(draft.set(Src0, left).set(Src1, right));
    }

    /// Returns whether SCC is set if the comparison holds, rather than clear.
    fn compare_to_scc(&mut self, inst: Inst) -> bool {
        if let Some(opcode) = scalar_float::opcode(self.func, &self.func[inst]) {
            let values = self.scalar_float_operands(inst);
            self.scalar_compare(opcode, [values[0], values[1]]);
            return true;
        }
        let comparison = self.comparison(inst);
        let is_wide = comparison.ty == Type::I64;
        if is_wide && !comparison.predicate.is_equality() {
            return self.order_by_borrow(&comparison);
        }
        let tested = if is_wide { IntPredicate::Eq } else { comparison.predicate };
        let values = self.compared_values(&comparison);
        self.scalar_compare(Operation::int_test(tested, comparison.ty).scalar_opcode(), values);
        tested == comparison.predicate
    }

    /// A subtraction borrows if its left side is less. Flipping both signs turns a signed order into that one.
    fn order_by_borrow(&mut self, comparison: &Comparison) -> bool {
        use IntPredicate::*;
        let mut args = comparison.args;
        if matches!(comparison.predicate, Ugt | Ule | Sgt | Sle) {
            args.reverse();
        }
        let lows = args.map(|arg| self.word(arg, 0));
        let mut highs = args.map(|arg| self.word(arg, 1));
        if comparison.predicate.is_signed() {
            highs = highs.map(|high| self.word_logic(G::Xor, Bank::Sgpr, high, SIGN_BIT.into()));
        }
        self.compute(op::S_SUB_U32, &lows);
        self.compute(op::S_SUBB_U32, &highs);
        matches!(comparison.predicate, Ult | Ugt | Slt | Sgt)
    }
}
