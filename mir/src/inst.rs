//! One instruction, and views of its operands.
//!
//! The accessors that return no `Option` are for operands that the opcode guarantees, and panic on anything else.

use bitflags::bitflags;

use crate::{
    Block, Effects, FloatPredicate, G, Inst, IntPredicate, Intrinsic, Loc, MemOperand, Opcode, Operand, Reg, RegFlags,
    RegOperand, VReg,
};

bitflags! {
    /// What an instruction may assume or must keep to. Those that comber does not use are only carried through.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u32 {
        /// No operand or result is a NaN.
        const NO_NANS = 1;
        /// None is infinite.
        const NO_INFS = 1 << 1;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZEROS = 1 << 2;
        /// A division may multiply by the reciprocal.
        const ALLOW_RECIPROCAL = 1 << 3;
        /// It may fuse with another operation, and round once.
        const CONTRACT = 1 << 4;
        /// A function may be approximate.
        const APPROX_FUNC = 1 << 5;
        /// Float operations may be regrouped.
        const REASSOC = 1 << 6;
        /// It does not wrap as an unsigned number.
        const NUW = 1 << 7;
        /// It does not wrap as a signed number.
        const NSW = 1 << 8;
        /// A division or a shift loses no bits.
        const EXACT = 1 << 9;
        /// The operands of an `or` have no set bit in common.
        const DISJOINT = 1 << 10;
        /// The operand is not negative.
        const NON_NEG = 1 << 11;
        /// An address stays within its object.
        const INBOUNDS = 1 << 12;
        /// A count of leading or trailing zeros whose operand is not zero.
        const NON_ZERO = 1 << 13;
        /// `!fpmath` allows an error of 1 ulp.
        const ERROR_1_ULP = 1 << 14;
        /// `!fpmath` allows an error of 2.5 ulp; set with the flag above.
        const ERROR_2_5_ULP = 1 << 15;
        /// It raises no float exception.
        const NO_FP_EXCEPT = 1 << 16;
        /// Bundled with the instruction before it.
        const BUNDLED = 1 << 17;
        /// Inline assembly that only computes its outputs.
        const PURE = 1 << 18;
        /// A back edge whose loop must not be unrolled.
        const NO_UNROLL = 1 << 19;
        /// A move of a constant that stays where it is, rather than being made again at its users.
        const NO_MERGE = 1 << 22;
        /// A call whose caller's frame must not outlive it.
        const MUST_TAIL = 1 << 27;
        /// LLVM's mark on a prologue.
        const FRAME_SETUP = 1 << 20;
        /// LLVM's mark on an epilogue.
        const FRAME_DESTROY = 1 << 21;
        /// LLVM's mark on a branch that cannot be predicted.
        const UNPREDICTABLE = 1 << 23;
        /// LLVM's mark on an instruction that is not convergent, though its opcode is.
        const NO_CONVERGENT = 1 << 24;
        /// LLVM's mark on an address whose signed offset does not wrap.
        const NUSW = 1 << 25;
        /// LLVM's mark on a comparison of two numbers of one sign.
        const SAME_SIGN = 1 << 26;
    }
}

/// An instruction. Its explicit definitions are its first operands, and its implicit operands its last.
#[derive(Debug)]
pub struct InstData<'a> {
    /// What it does.
    pub opcode: Opcode,
    /// What it may assume.
    pub flags: InstFlags,
    /// The place in the input that it stands for.
    pub loc: Loc,
    pub(crate) def_count: u32,
    pub(crate) operands: &'a mut [Operand],
    pub(crate) mem: &'a [MemOperand],
    pub(crate) block: Block,
    pub(crate) prev: Inst,
    pub(crate) next: Inst,
}

impl<'a> InstData<'a> {
    /// Its opcode, unless that is a target's.
    #[inline]
    pub fn generic(&self) -> Option<G> {
        match self.opcode {
            Opcode::Generic(opcode) => Some(opcode),
            Opcode::Target(_) => None,
        }
    }

    /// Whether it is a phi.
    #[inline]
    pub fn is_phi(&self) -> bool {
        self.opcode == G::Phi
    }

    /// The block that it is in.
    #[inline]
    pub fn block(&self) -> Block {
        self.block
    }

    /// All its operands.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        self.operands
    }

    /// To give a definition another virtual register, use [`Function::rewrite`](crate::Function::rewrite).
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Operand] {
        self.operands
    }

    /// Its memory accesses.
    #[inline]
    pub fn mem(&self) -> &'a [MemOperand] {
        self.mem
    }

    /// The explicit definitions.
    #[inline]
    pub fn defs(&self) -> &[Operand] {
        &self.operands[..self.def_count as usize]
    }

    /// The operands after the explicit definitions.
    #[inline]
    pub fn args(&self) -> &[Operand] {
        &self.operands[self.def_count as usize..]
    }

    /// The operands after the explicit definitions, to change.
    #[inline]
    pub fn args_mut(&mut self) -> &mut [Operand] {
        &mut self.operands[self.def_count as usize..]
    }

    /// Every register operand, defined or used.
    #[inline]
    pub fn regs(&self) -> impl Iterator<Item = RegOperand> + '_ {
        pick(self.operands, |operand| if let Operand::Reg(reg) = operand { Some(reg) } else { None }).copied()
    }

    /// The virtual registers among the explicit definitions.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = VReg> + '_ {
        pick(self.defs(), |operand| virtual_register(operand, RegFlags::empty())).copied()
    }

    /// The virtual registers that it uses.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = VReg> + '_ {
        pick(self.args(), |operand| virtual_register(operand, RegFlags::DEF)).copied()
    }

    /// Replaces each used virtual register.
    #[inline]
    pub fn map_uses(&mut self, mut replace: impl FnMut(VReg) -> VReg) {
        for operand in self.args_mut() {
            if let Operand::Reg(RegOperand { reg: Reg::Virtual(reg), .. }) = operand {
                *reg = replace(*reg);
            }
        }
    }

    /// Removes the operand at this index among [`Self::args`].
    #[inline]
    pub fn remove_arg(&mut self, index: usize) {
        let operands = std::mem::take(&mut self.operands);
        let len = operands.len() - 1;
        for place in self.def_count as usize + index..len {
            operands[place] = operands[place + 1];
        }
        self.operands = &mut operands[..len];
    }

    /// The blocks that it names: a branch's targets, or a phi's predecessors.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + '_ {
        self.operands.iter().filter_map(|operand| operand.block())
    }

    /// Replaces the block `old` wherever it is an operand.
    pub fn replace_block(&mut self, old: Block, new: Block) {
        for operand in self.args_mut().iter_mut().filter(|operand| **operand == Operand::Block(old)) {
            *operand = new.into();
        }
    }

    /// The first result.
    #[inline]
    pub fn result(&self) -> VReg {
        *virtual_register(&self.defs()[0], RegFlags::empty()).expect("the result is a virtual register")
    }

    /// The virtual register at this index among [`Self::args`].
    #[inline]
    pub fn arg(&self, index: usize) -> VReg {
        *virtual_register(&self.args()[index], RegFlags::empty()).expect("the operand is a virtual register")
    }

    /// The immediate at this index among [`Self::args`].
    #[inline]
    pub fn imm_arg(&self, index: usize) -> i64 {
        self.args()[index].imm().expect("the operand is an immediate")
    }

    /// The block at this index among [`Self::args`].
    #[inline]
    pub fn block_arg(&self, index: usize) -> Block {
        self.args()[index].block().expect("the operand is a block")
    }

    /// The predicate, if this is an integer comparison.
    pub fn int_predicate(&self) -> Option<IntPredicate> {
        if let Some(&Operand::IntPredicate(predicate)) = self.operands.last() { Some(predicate) } else { None }
    }

    /// The predicate, if this is a float comparison.
    pub fn float_predicate(&self) -> Option<FloatPredicate> {
        if let Some(&Operand::FloatPredicate(predicate)) = self.operands.last() { Some(predicate) } else { None }
    }

    /// The intrinsic, if this calls one.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        match self.args().first() {
            Some(&Operand::Intrinsic(intrinsic)) if self.opcode == G::Intrinsic => Some(intrinsic),
            _ => None,
        }
    }

    /// A phi's values, each with the predecessor that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (RegOperand, Block)> + '_ {
        self.args().chunks_exact(2).filter_map(|pair| Some((pair[0].reg()?, pair[1].block()?)))
    }

    /// The virtual register that a phi takes from `pred`.
    pub fn incoming_from(&self, pred: Block) -> Option<VReg> {
        let (value, _) = self.incoming().find(|&(_, block)| block == pred)?;
        value.vreg()
    }

    /// The effects of a generic instruction, with its operands taken into account. A target opcode may do anything.
    #[inline(always)]
    pub fn generic_effects(&self) -> Effects {
        let effects = match self.generic() {
            Some(G::InlineAsm) if self.flags.contains(InstFlags::PURE) => Effects::CONVERGENT,
            Some(G::Intrinsic) => self.intrinsic().map_or(G::Intrinsic.effects(), |intrinsic| intrinsic.effects),
            Some(opcode) if opcode.effects().is_empty() => return Effects::empty(),
            Some(opcode) => opcode.effects(),
            None => G::Call.effects(),
        };
        if self.mem.iter().all(MemOperand::is_simple) { effects } else { effects | Effects::SIDE_EFFECT }
    }
}

/// The parts of operands that `part` finds. Every pass runs this loop, and it is shortest when it passes references
/// along: a copied operand has its tags tested again at each step.
#[inline(always)]
fn pick<'o, T: 'o>(operands: &'o [Operand], part: impl Fn(&Operand) -> Option<&T>) -> impl Iterator<Item = &'o T> {
    let mut rest = operands.iter();
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            if let Some(found) = part(rest.next()?) {
                return Some(found);
            }
        },
    )
}

/// An operand's virtual register, unless the operand has one of the `excluded` flags.
#[inline(always)]
fn virtual_register(operand: &Operand, excluded: RegFlags) -> Option<&VReg> {
    match operand {
        Operand::Reg(RegOperand { reg: Reg::Virtual(reg), flags, .. }) if !flags.intersects(excluded) => Some(reg),
        _ => None,
    }
}
