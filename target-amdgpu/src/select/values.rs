//! What is known of a generic value, and how a machine instruction names its words.

use comber_codegen::opt::Bits;
use comber_mir::{Constant, G, InstData, PhysReg, RegOperand, SubReg, Type, VReg};

use super::Selector;
use crate::info::registers::{Bank, FRAME_BASE, WIDEST_TUPLE, units_of_class};

/// What selection knows of a generic value. The default is right for a constant.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// It stops at the highest value, since only small counts matter.
    pub use_count: u8,
    /// How many words its class has, if an instruction computes all of them into a register of its own. Otherwise zero.
    pub own_words: u8,
    /// The opcode of the generic instruction that defines it.
    pub source: Option<G>,
    /// The vector unit computes it.
    pub is_per_lane: bool,
    /// Some selected instruction reads it.
    pub is_needed: bool,
    /// It is the result of a narrow load that is to extend its sign.
    pub is_sign_extended: bool,
}

/// Whether an instruction's result may be no more than some words of its operands.
pub(super) fn may_forward(opcode: G) -> bool {
    use G::*;
    matches!(opcode, Bitcast | Trunc | AnyExt | Freeze | AssertZExt | ZExt | SExt | Extract | Merge)
}

/// What a machine instruction can name of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Reg(RegOperand),
    /// A constant, extended with zeros.
    Bits(u64),
    Undef,
}

impl From<VReg> for Value {
    fn from(reg: VReg) -> Value {
        Value::Reg(RegOperand::new(reg))
    }
}

impl From<PhysReg> for Value {
    fn from(reg: PhysReg) -> Value {
        Value::Reg(RegOperand::new(reg))
    }
}

impl From<u32> for Value {
    fn from(bits: u32) -> Value {
        Value::Bits(bits.into())
    }
}

impl Value {
    /// `count` of its words, from `first`.
    pub fn words(self, first: u32, count: u32) -> Value {
        match self {
            Value::Reg(reg) => Value::Reg(reg.part(SubReg::words(first, count))),
            Value::Bits(bits) => Value::Bits(words_of(bits, first, count)),
            Value::Undef => Value::Undef,
        }
    }
}

fn words_of(bits: u64, first: u32, count: u32) -> u64 {
    let shifted = bits.checked_shr(32 * first).unwrap_or(0);
    if count == 1 { shifted & u64::from(u32::MAX) } else { shifted }
}

impl<'a> Selector<'_, 'a> {
    pub(super) fn is_scalar(&self, reg: VReg) -> bool {
        !self.facts[reg].is_per_lane
    }

    pub(super) fn bank(&self, reg: VReg) -> Bank {
        if self.is_scalar(reg) || self.func.ty(reg) == Type::I1 { Bank::Sgpr } else { Bank::Vgpr }
    }

    pub(super) fn word_count(&self, reg: VReg) -> u32 {
        match self.func.ty(reg) {
            Type::I1 => self.gpu.mask_words(),
            ty => ty.bits().div_ceil(32),
        }
    }

    pub(super) fn known(&self, reg: VReg) -> Option<Bits> {
        self.known.of(self.func, reg)
    }

    pub(super) fn fits_unsigned(&self, reg: VReg, bits: u32) -> bool {
        self.known(reg).is_some_and(|known| known.unsigned_width() <= bits)
    }

    pub(super) fn fits_signed(&self, reg: VReg, bits: u32) -> bool {
        self.known(reg).is_some_and(|known| known.signed_width() <= bits)
    }

    /// The generic instruction that defines `reg`.
    pub(super) fn def(&self, reg: VReg) -> Option<&InstData<'a>> {
        self.func.def_inst(reg).map(|inst| &self.func[inst])
    }

    /// The instruction that defines `reg`, if it has this opcode and would be dead once its user has absorbed it.
    #[inline]
    pub(super) fn absorbable(&self, reg: VReg, opcode: G) -> Option<&InstData<'a>> {
        let facts = &self.facts[reg];
        if facts.source != Some(opcode) || facts.use_count != 1 {
            return None;
        }
        self.def(reg).filter(|def| def.opcode == opcode && def.block() == self.block())
    }

    /// The two operands of an [`absorbable`](Self::absorbable) instruction.
    #[inline]
    pub(super) fn absorbable_args(&self, reg: VReg, opcode: G) -> Option<[VReg; 2]> {
        self.absorbable(reg, opcode).map(|def| [def.arg(0), def.arg(1)])
    }

    /// Traces `count` words of a value from `first` back to where they are computed. Gives that value, which does not
    /// yet count as needed, and their first word in it.
    pub(super) fn trace(&self, mut reg: VReg, mut first: u32, count: u32) -> (VReg, u32) {
        while self.facts[reg].source.is_some_and(may_forward)
            && let Some(def) = self.def(reg)
        {
            match def.generic() {
                Some(G::Bitcast | G::Trunc | G::AnyExt | G::Freeze | G::AssertZExt) => reg = def.arg(0),
                Some(G::ZExt | G::SExt) if first + count == 1 && self.func.ty(def.arg(0)) == Type::I32 => {
                    reg = def.arg(0);
                }
                Some(G::Extract) if def.imm_arg(1) % 32 == 0 => {
                    reg = def.arg(0);
                    first += def.imm_arg(1) as u32 / 32;
                }
                Some(G::Merge) if let Some((part, start)) = self.part_with_words(def, first, count) => {
                    reg = part;
                    first -= start;
                }
                _ => break,
            }
        }
        (reg, first)
    }

    /// The operand of a `Merge` that has all these words, and the word at which it starts.
    fn part_with_words(&self, merge: &InstData, first: u32, count: u32) -> Option<(VReg, u32)> {
        let mut start = 0;
        for part in merge.uses() {
            let end = start + self.word_count(part);
            if start <= first && first + count <= end {
                return Some((part, start));
            }
            start = end;
        }
        None
    }

    /// The bits of up to two words of a value, if they are constant.
    pub(super) fn constant_words(&self, reg: VReg, first: u32, count: u32) -> Option<u64> {
        let (reg, first) = self.trace(reg, first, count);
        self.traced_constant(reg, first, count)
    }

    #[inline]
    fn traced_constant(&self, reg: VReg, first: u32, count: u32) -> Option<u64> {
        let ty = self.func.ty(reg);
        match (self.func.bits_of(reg), count) {
            (Some(0), _) if ty == Type::I1 => Some(0),
            (Some(_), _) if ty == Type::I1 => Some(words_of(u64::MAX, 0, count)),
            (Some(element), 1 | 2) if ty.is_vector() => Some(words_of(splat(element as u64, ty), 0, count)),
            (Some(bits), 1 | 2) => Some(words_of(bits as u64, first, count)),
            (None, 1) if ty == Type::I64 => {
                let known = self.known(reg)?;
                let is_whole = words_of(known.zeros | known.ones, first, 1) == u64::from(u32::MAX);
                if is_whole { Some(words_of(known.ones, first, 1)) } else { None }
            }
            (None, 2) if self.facts[reg].source == Some(G::Merge) => {
                let low = self.constant_words(reg, first, 1)?;
                let high = self.constant_words(reg, first + 1, 1)?;
                Some(low | (high << 32))
            }
            _ => None,
        }
    }

    /// `count` words of a value from `first`, for an instruction that will read them.
    #[inline]
    pub(super) fn words(&mut self, reg: VReg, first: u32, count: u32) -> Value {
        let facts = &mut self.facts[reg];
        if u32::from(facts.own_words) != count {
            return self.traced_words(reg, first, count);
        }
        facts.is_needed = true;
        reg.into()
    }

    fn traced_words(&mut self, reg: VReg, first: u32, count: u32) -> Value {
        let (reg, first) = self.trace(reg, first, count);
        if let Some(bits) = self.traced_constant(reg, first, count) {
            return Value::Bits(bits);
        }
        let whole = match self.func.constant_of(reg) {
            Some(Constant::Global { id, offset }) => self.shared_address(id, offset),
            Some(Constant::Bits(bits)) => {
                let word = Value::from(bits as u32);
                return self.tuple(Bank::Sgpr, &[word; WIDEST_TUPLE as usize][..count as usize]);
            }
            Some(Constant::Undef) => return Value::Undef,
            None if self.is_frame_base(reg) && self.gpu.stack_shift() == 0 => {
                return FRAME_BASE.into();
            }
            None => {
                self.facts[reg].is_needed = true;
                reg
            }
        };
        let units = self.func.class(whole).map_or(0, units_of_class);
        if u32::from(units) == 2 * count { whole.into() } else { Value::from(whole).words(first, count) }
    }

    pub(super) fn value(&mut self, reg: VReg) -> Value {
        self.words(reg, 0, self.word_count(reg))
    }

    pub(super) fn word(&mut self, reg: VReg, index: u32) -> Value {
        self.words(reg, index, 1)
    }
}

/// The first 64 bits of a vector whose elements are all the same.
fn splat(element: u64, ty: Type) -> u64 {
    let lanes = ty.lanes().min(64 / ty.element_bits());
    (0..lanes).fold(0, |bits, lane| bits | (element << (lane * ty.element_bits())))
}
