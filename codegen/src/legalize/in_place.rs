//! Instructions that stay where they are, and only get legal registers. Most are such, and a result whose type is
//! legal keeps its register too.

use comber_mir::{G, Inst, InstFlags, Operand, Reg, RegOperand, Type, VReg};

use super::values::{is_one_piece, register_type};
use super::{LONG, Legalizer, WORD};
use crate::node::Node;

/// What becomes of the flags of an operation that stays.
#[derive(Clone, Copy, PartialEq)]
enum Flags {
    Kept,
    /// They speak of a narrower type, or no later pass has a use for them.
    Dropped,
}

fn is_legal_float(ty: Type) -> bool {
    matches!(ty, Type::F16 | Type::F32 | Type::F64)
}

/// Whether a type is a scalar of one word or two.
fn fills_register(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.element_bits(), WORD | LONG)
}

impl Legalizer<'_, '_, '_> {
    /// The legal opcode of an operation on scalars, if one instruction does it on its operands' registers as they are.
    #[inline(always)]
    fn legal_form(&self, node: &Node) -> Option<(G, Flags)> {
        use Flags::{Dropped, Kept};
        use G::*;
        let Node { opcode, ty, .. } = *node;
        if !is_one_piece(ty) || ty.is_composite() {
            return None;
        }
        let from = || self.b.ty(node.left);
        let flags = match opcode {
            PtrAdd if fills_register(ty) => return Some((Add, Kept)),
            Add | Sub | Mul | Or | Shl | LShr | AShr if fills_register(ty) => Kept,
            Add | Sub | Mul if ty != Type::I1 => Dropped,
            And | Or | Xor => Dropped,
            UMin | UMax | SMin | SMax if ty == Type::I32 => Dropped,
            AssertZExt if fills_register(ty) => Dropped,
            ICmp if fills_register(from()) => Dropped,
            ZExt | SExt if matches!((from(), ty), (Type::I1, Type::I32) | (Type::I32, Type::I64)) => Dropped,
            // It stays by its operand, where the optimiser can narrow the operation that it is the only user of.
            Trunc if ty == Type::I32 && from() == Type::I64 => Dropped,
            Select if ty != Type::I1 => Kept,
            Freeze => Kept,
            FMulAdd if is_legal_float(ty) => return Some((Fma, Kept)),
            FAdd | FSub | FMul | Fma | FMinNum | FMaxNum if is_legal_float(ty) => Kept,
            FNeg | FAbs | FCanonicalize | FFloor | FCeil | FTrunc | FRint if is_legal_float(ty) => Kept,
            FCmp | IsFpClass if is_legal_float(from()) => Kept,
            FpExt if matches!((from(), ty), (Type::F16, Type::F32) | (Type::F32, Type::F64)) => Kept,
            FpTrunc if matches!((from(), ty), (Type::F32, Type::F16) | (Type::F64, Type::F32)) => Kept,
            _ => return None,
        };
        Some((opcode, flags))
    }

    /// Makes an operation legal in its place, if it has a [legal form](Self::legal_form). Returns whether it has.
    #[inline(always)]
    pub(super) fn keep_scalar_operation(&mut self, node: &Node) -> bool {
        let Some((opcode, flags)) = self.legal_form(node) else { return false };
        if node.ty == Type::I64 && matches!(opcode, G::Shl | G::LShr | G::AShr) {
            self.use_word_as_amount(node);
        } else {
            self.use_registers(node.inst);
        }
        if opcode != node.opcode {
            self.b.set_opcode(node.inst, opcode);
        }
        if flags == Flags::Dropped && !node.flags.is_empty() {
            self.b[node.inst].flags = InstFlags::empty();
        }
        let reg = self.retype_result(node.inst, 0, node.result, register_type(node.ty));
        self.set_whole_register(node.result, reg);
        true
    }

    /// The amount of a legal shift is one word, however wide the value is.
    fn use_word_as_amount(&mut self, shift: &Node) {
        let value = self.register(shift.left);
        let amount = self.piece(shift.right, 0);
        let amount = self.materialize(amount, Type::I32);
        self.b[shift.inst].args_mut().copy_from_slice(&[value.into(), amount.into()]);
    }

    /// Makes an instruction use the register of each value. What it takes to fill those is emitted before.
    #[inline(always)]
    pub(super) fn use_registers(&mut self, inst: Inst) {
        let mut done = 0;
        while let Some((position, value)) = self.use_ready_registers(inst, done) {
            self.gather(value);
            done = position;
        }
    }

    /// Replaces the arguments from `first` on. Stops at a value that is in no register yet, and returns its position.
    #[inline(always)]
    fn use_ready_registers(&mut self, inst: Inst, first: usize) -> Option<(usize, VReg)> {
        let args = self.b.func[inst].args_mut();
        for (position, arg) in args.iter_mut().enumerate().skip(first) {
            let Operand::Reg(RegOperand { reg: Reg::Virtual(value), .. }) = arg else { continue };
            match self.values[*value].register_in(self.block) {
                Some(reg) => *value = reg,
                None => return Some((position, *value)),
            }
        }
        None
    }

    /// Gives `value`, the result at `index`, a register of type `ty` in its place, unless it has that type.
    #[inline(always)]
    pub(super) fn retype_result(&mut self, inst: Inst, index: usize, value: VReg, ty: Type) -> VReg {
        if self.b.ty(value) == ty {
            return value;
        }
        let reg = self.b.new_vreg(ty);
        self.b.set_result(inst, index, reg);
        reg
    }

    /// Says that the current instruction stays. What is emitted from now on follows it.
    #[inline]
    pub(super) fn keep(&mut self, inst: Inst) {
        self.is_kept = true;
        self.b.at = self.b.after(inst);
    }

    /// Keeps the instruction that is being legalized, with each of its values in one register, and returns it. Its
    /// operands are legal from now on, and no longer values of the original code.
    pub fn reissue(&mut self, inst: Inst) -> Inst {
        self.use_registers(inst);
        self.keep(inst);
        for index in 0..self.b[inst].defs().len() {
            let Some(value) = self.b[inst].defs()[index].vreg() else { continue };
            let reg = self.retype_result(inst, index, value, register_type(self.b.ty(value)));
            self.set_register(value, reg);
        }
        inst
    }
}
