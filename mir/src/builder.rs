//! Shorthand for emitting generic instructions.

use std::ops::{Deref, DerefMut};

use crate::{
    Block, FloatPredicate, Function, G, Inst, InstFlags, IntPredicate, Loc, MemOperand, Opcode, Operand, Position,
    Type, VReg,
};

/// Emits instructions, in order, at one place of a function. It folds nothing.
pub struct Builder<'f, 'a> {
    /// The function. The builder also derefs to it.
    pub func: &'f mut Function<'a>,
    /// Where the next instruction goes.
    pub at: Position,
    /// The place in the input that it will stand for.
    pub loc: Loc,
    /// Given to every instruction that is emitted.
    pub flags: InstFlags,
}

impl<'f, 'a> Builder<'f, 'a> {
    /// Emits at a position, with no flags.
    pub fn new(func: &'f mut Function<'a>, at: Position, loc: Loc) -> Self {
        Builder { func, at, loc, flags: InstFlags::empty() }
    }

    /// Emits before `inst`, on behalf of its place in the source.
    pub fn before(func: &'f mut Function<'a>, inst: Inst) -> Self {
        let loc = func[inst].loc;
        Builder::new(func, Position::Before(inst), loc)
    }

    /// Emits at the same place, but gives instructions no flags.
    pub fn without_flags(&mut self) -> Builder<'_, 'a> {
        Builder::new(self.func, self.at, self.loc)
    }

    /// An instruction whose `operands` start with its definitions.
    #[inline(always)]
    pub fn inst(&mut self, opcode: impl Into<Opcode>, operands: &[Operand]) -> Inst {
        let room = self.func.operand_room(operands.len());
        room.copy_from_slice(operands);
        self.func.insert_with(self.at, opcode.into(), self.flags, room, self.loc)
    }

    /// An instruction that defines `result`.
    #[inline]
    pub fn define(&mut self, opcode: G, result: VReg, args: &[Operand]) -> Inst {
        let room = self.func.operand_room(1 + args.len());
        room[0] = Operand::def(result);
        room[1..].copy_from_slice(args);
        self.func.insert_with(self.at, opcode.into(), self.flags, room, self.loc)
    }

    /// An instruction with one new result of type `ty`.
    #[inline]
    pub fn value(&mut self, opcode: G, ty: Type, args: &[Operand]) -> VReg {
        let result = self.func.new_vreg(ty);
        self.define(opcode, result, args);
        result
    }

    /// An instruction with one new result that accesses memory.
    pub fn access(&mut self, opcode: G, ty: Type, args: &[Operand], mem: MemOperand) -> VReg {
        let result = self.func.new_vreg(ty);
        let inst = self.define(opcode, result, args);
        self.func.set_mem(inst, &[mem]);
        result
    }

    /// An operation on one value whose result has another type.
    pub fn cast(&mut self, opcode: G, ty: Type, value: VReg) -> VReg {
        self.value(opcode, ty, &[value.into()])
    }

    /// Truncates an integer, widens it with `extend`, or leaves it as it is.
    pub fn resize(&mut self, extend: G, ty: Type, value: VReg) -> VReg {
        match self.ty(value).element_bits().cmp(&ty.element_bits()) {
            std::cmp::Ordering::Less => self.cast(extend, ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.cast(G::Trunc, ty, value),
        }
    }

    /// The same bits as another type.
    pub fn bitcast(&mut self, ty: Type, value: VReg) -> VReg {
        if self.ty(value) == ty { value } else { self.cast(G::Bitcast, ty, value) }
    }

    /// An operation on one value whose result has the same type.
    pub fn unary(&mut self, opcode: G, value: VReg) -> VReg {
        self.cast(opcode, self.ty(value), value)
    }

    /// An operation on two values, with the type of the first.
    pub fn binary(&mut self, opcode: G, left: VReg, right: VReg) -> VReg {
        self.value(opcode, self.ty(left), &[left.into(), right.into()])
    }

    /// An operation on `left` and a constant of its type.
    pub fn binary_imm(&mut self, opcode: G, left: VReg, right: i64) -> VReg {
        let right = self.func.int(self.func.ty(left), right);
        self.binary(opcode, left, right)
    }

    /// An operation on three values, with the type of the first.
    pub fn ternary(&mut self, opcode: G, first: VReg, second: VReg, third: VReg) -> VReg {
        self.value(opcode, self.ty(first), &[first.into(), second.into(), third.into()])
    }

    /// Compares integers or pointers, or vectors of them.
    pub fn icmp(&mut self, predicate: IntPredicate, left: VReg, right: VReg) -> VReg {
        self.value(G::ICmp, self.ty(left).with_element(Type::I1), &[left.into(), right.into(), predicate.into()])
    }

    /// Compares with a constant of the same type.
    pub fn icmp_imm(&mut self, predicate: IntPredicate, left: VReg, right: i64) -> VReg {
        let right = self.func.int(self.func.ty(left), right);
        self.icmp(predicate, left, right)
    }

    /// Compares floats, or vectors of them.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: VReg, right: VReg) -> VReg {
        self.value(G::FCmp, self.ty(left).with_element(Type::I1), &[left.into(), right.into(), predicate.into()])
    }

    /// One of two values.
    pub fn select(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> VReg {
        self.value(G::Select, self.ty(if_true), &[condition.into(), if_true.into(), if_false.into()])
    }

    /// Loads a value of type `ty`.
    pub fn load(&mut self, ty: Type, address: VReg, mem: MemOperand) -> VReg {
        self.access(G::Load, ty, &[address.into()], mem)
    }

    /// Stores a value.
    pub fn store(&mut self, value: VReg, address: VReg, mem: MemOperand) -> Inst {
        let inst = self.inst(G::Store, &[value.into(), address.into()]);
        self.func.set_mem(inst, &[mem]);
        inst
    }

    /// Ends the block with a jump.
    pub fn br(&mut self, target: Block) -> Inst {
        self.inst(G::Br, &[target.into()])
    }

    /// Ends the block with a branch.
    pub fn cond_br(&mut self, condition: VReg, if_true: Block, if_false: Block) -> Inst {
        self.inst(G::CondBr, &[condition.into(), if_true.into(), if_false.into()])
    }
}

impl<'a> Deref for Builder<'_, 'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        self.func
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.func
    }
}
