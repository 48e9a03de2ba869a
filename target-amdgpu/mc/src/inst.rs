//! Machine instructions and their operands.

use std::fmt;

use crate::constant::is_inline_constant;
use crate::opcode::{Desc, Opcode};
use crate::reg::Reg;
use crate::schema::{Generation, MAX_OPERANDS, OperandKind, OperandName};

/// An operand of a machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register, a run of them, or a half of one.
    Reg(Reg),
    /// The same number as in LLVM's MIR. A constant source is its bit pattern in the operand's type, whether it is
    /// encoded inline or as a literal: 1.0 is `0x3f800000` for `f32` and `0x3ff0000000000000` for `f64`.
    Imm(i64),
    /// A branch destination that is not placed yet, by a number that the caller chooses.
    Label(u32),
    /// A literal that the linker fills in.
    Symbol(SymbolRef),
}

/// A 32-bit value that depends on a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef {
    /// The symbol's index, by a numbering that the caller chooses.
    pub symbol: u32,
    /// Which part of the address, or of the distance to it, the value is.
    pub kind: RelocationKind,
    /// What is added to the address first.
    pub addend: i32,
}

/// How a symbol's address, plus an addend, becomes the bytes at some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    /// The address, in 32 bits.
    Abs32,
    /// The low half of the address.
    Abs32Lo,
    /// The high half of the address.
    Abs32Hi,
    /// The address, in 64 bits. Only data has room for it.
    Abs64,
    /// The distance from the place to the symbol, in 32 bits.
    Rel32,
    /// The low half of the distance from the place to the symbol.
    Rel32Lo,
    /// The high half of the distance from the place to the symbol.
    Rel32Hi,
    /// The distance from the place to the symbol, in 64 bits. Only data has room for it.
    Rel64,
    /// The low half of the distance from the place to a slot that holds the symbol's address.
    GotPcRel32Lo,
    /// The high half of the distance from the place to a slot that holds the symbol's address.
    GotPcRel32Hi,
}

impl Operand {
    /// The register, if the operand is one.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    /// The number, if the operand is one.
    #[inline]
    pub fn imm(self) -> Option<i64> {
        if let Operand::Imm(value) = self { Some(value) } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Imm(value)
    }
}

/// A machine instruction: an opcode, and exactly the explicit operands that it describes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What the instruction does, and which operands it has.
    pub opcode: Opcode,
    operands: [Operand; MAX_OPERANDS],
    /// A bit for each operand that is a literal even if an inline constant has its value.
    kept_literals: u32,
}

/// Each operand of a half of a dual-issue instruction: its own name, which it keeps in the first half, and its name
/// in the second half.
pub(crate) const DUAL_NAMES: [[OperandName; 2]; 5] = [
    [OperandName::Vdst, OperandName::VdstY],
    [OperandName::Src0, OperandName::Src0Y],
    [OperandName::Src1, OperandName::Src1Y],
    [OperandName::Src2, OperandName::Src2Y],
    [OperandName::Literal, OperandName::LiteralY],
];

impl Inst {
    /// An instruction whose operands are all zero.
    #[inline]
    pub fn new(opcode: Opcode) -> Inst {
        Inst { opcode, operands: [Operand::Imm(0); MAX_OPERANDS], kept_literals: 0 }
    }

    /// An instruction with these operands, in MIR's order. Missing ones are zero, and surplus ones, such as MIR's
    /// implicit operands, are left out.
    #[inline]
    pub fn with_operands(opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Inst {
        let mut inst = Inst::new(opcode);
        for (slot, operand) in inst.operands_mut().iter_mut().zip(operands) {
            *slot = operand;
        }
        inst
    }

    /// The description of its opcode.
    #[inline]
    pub fn desc(&self) -> &'static Desc {
        self.opcode.desc()
    }

    /// Its explicit operands, in MIR's order.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.desc().operands().len()]
    }

    /// Its explicit operands, to be changed.
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Operand] {
        let count = self.desc().operands().len();
        &mut self.operands[..count]
    }

    /// The operand of this name, if the opcode has one.
    #[inline]
    pub fn get(&self, name: OperandName) -> Option<Operand> {
        self.desc().index_of(name).map(|index| self.operands[index])
    }

    /// The operand of this name, if the opcode has one and it is a register.
    #[inline]
    pub fn reg(&self, name: OperandName) -> Option<Reg> {
        self.get(name)?.reg()
    }

    /// The operand of this name, if the opcode has one and it is a number.
    #[inline]
    pub fn imm(&self, name: OperandName) -> Option<i64> {
        self.get(name)?.imm()
    }

    /// Sets the operand of this name.
    ///
    /// # Panics
    ///
    /// If the opcode has no such operand.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, name: OperandName, operand: impl Into<Operand>) {
        let index = self.required_index(name);
        self.operands[index] = operand.into();
    }

    #[inline]
    #[track_caller]
    fn required_index(&self, name: OperandName) -> usize {
        let Some(index) = self.desc().index_of(name) else { panic!("{} has no operand {name:?}", self.opcode) };
        index
    }

    /// Makes the operand of this name a literal whatever its value, as `lit(..)` does in assembly.
    pub(crate) fn keep_literal(&mut self, name: OperandName) {
        self.kept_literals |= 1 << self.required_index(name);
    }

    #[inline]
    pub(crate) fn keeps_literal(&self, index: usize) -> bool {
        self.kept_literals >> index & 1 != 0
    }

    /// Whether the operand at `index` is in the dword after the instruction.
    #[inline]
    pub(crate) fn is_literal(&self, index: usize) -> bool {
        let info = &self.desc().operands()[index];
        match (info.kind, self.operands[index]) {
            (OperandKind::Literal, _) | (OperandKind::Value, Operand::Symbol(_)) => true,
            (OperandKind::Value, Operand::Imm(value)) => {
                self.keeps_literal(index) || !is_inline_constant(value, info.value_type)
            }
            _ => false,
        }
    }

    /// Gives the operand `name` the value of the operand `other_name` of `other`, if that exists.
    fn copy_operand(&mut self, name: OperandName, other: &Inst, other_name: OperandName) {
        let Some(index) = other.desc().index_of(other_name) else { return };
        self.set(name, other.operands[index]);
        if other.keeps_literal(index) {
            self.keep_literal(name);
        }
    }

    /// The dual-issue instruction that runs both, if there is such an opcode. Register banks are not checked.
    pub fn dual(x: &Inst, y: &Inst, generation: Generation) -> Option<Inst> {
        let mut dual = Inst::new(Opcode::dual(x.opcode, y.opcode, generation)?);
        for [name, second_name] in DUAL_NAMES {
            dual.copy_operand(name, x, name);
            dual.copy_operand(second_name, y, name);
        }
        Some(dual)
    }

    /// The two instructions that a dual-issue instruction runs. Both read their sources before either writes.
    pub fn dual_halves(&self) -> Option<[Inst; 2]> {
        let [mut x, mut y] = self.opcode.dual_halves()?.map(Inst::new);
        for [name, second_name] in DUAL_NAMES {
            x.copy_operand(name, self, name);
            y.copy_operand(name, self, second_name);
        }
        Some([x, y])
    }
}

impl fmt::Debug for Inst {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.opcode, self.operands())
    }
}
