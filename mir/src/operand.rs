//! Operands and registers.
//!
//! Registers are measured in *units* of 16 bits, the smallest part that an instruction can name. A physical register
//! is a run of the target's units and a sub-register index is a run within a register, so overlap is arithmetic.

use std::ops::Range;

use bitflags::bitflags;

use crate::{AtomicOp, Block, FloatPredicate, FrameId, GlobalId, IntPredicate, Intrinsic, VReg};

/// An index into the target's register classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass(pub u16);

/// A set of the units of one virtual register. These lanes are LLVM's term, and are not the lanes of a wave.
pub type LaneMask = u64;

/// A part of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubReg {
    /// Its first unit.
    pub offset: u8,
    /// Zero for the whole register.
    pub units: u8,
}

impl SubReg {
    /// All of a register, whatever its size.
    pub const WHOLE: SubReg = SubReg { offset: 0, units: 0 };

    /// `count` 32-bit words, from word `first`.
    pub const fn words(first: u32, count: u32) -> SubReg {
        SubReg { offset: 2 * first as u8, units: 2 * count as u8 }
    }

    /// Whether it is [`Self::WHOLE`].
    pub const fn is_whole(self) -> bool {
        self.units == 0
    }

    /// The part `inner` of this part.
    pub const fn compose(self, inner: SubReg) -> SubReg {
        if inner.is_whole() { self } else { SubReg { offset: self.offset + inner.offset, units: inner.units } }
    }

    /// The lanes that this covers in a register of `whole_units`.
    pub const fn lanes(self, whole_units: u8) -> LaneMask {
        let units = if self.is_whole() { whole_units } else { self.units };
        let from_zero = (1u128 << units) - 1;
        (from_zero << self.offset) as LaneMask
    }
}

/// A run of the target's register units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg {
    /// Its lowest unit.
    pub first: u16,
    /// How many it has.
    pub units: u16,
}

impl PhysReg {
    /// The numbers of its units.
    pub const fn range(self) -> Range<usize> {
        self.first as usize..(self.first + self.units) as usize
    }

    /// Whether the two have a unit in common.
    pub const fn overlaps(self, other: PhysReg) -> bool {
        self.first < other.first + other.units && other.first < self.first + self.units
    }

    /// Whether it has every unit of `other`.
    pub const fn covers(self, other: PhysReg) -> bool {
        self.first <= other.first && other.first + other.units <= self.first + self.units
    }

    /// The register that is a part of this one.
    pub const fn part(self, sub: SubReg) -> PhysReg {
        if sub.is_whole() { self } else { PhysReg { first: self.first + sub.offset as u16, units: sub.units as u16 } }
    }
}

/// A register of either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// One that allocation has yet to place.
    Virtual(VReg),
    /// One of the machine's.
    Physical(PhysReg),
}

impl From<VReg> for Reg {
    fn from(reg: VReg) -> Self {
        Reg::Virtual(reg)
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Self {
        Reg::Physical(reg)
    }
}

bitflags! {
    /// LLVM's register operand flags. The high bits say which definition a use is tied to.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u16 {
        /// The instruction writes it.
        const DEF = 1;
        /// It is not spelled in assembly.
        const IMPLICIT = 1 << 1;
        /// A use after which the value is dead.
        const KILL = 1 << 2;
        /// A definition that nothing reads.
        const DEAD = 1 << 3;
        /// A use whose value does not matter, or a sub-register definition that leaves the rest undefined.
        const UNDEF = 1 << 4;
        /// A definition that may be written before the uses are read.
        const EARLY_CLOBBER = 1 << 5;
        /// LLVM may give it another physical register.
        const RENAMABLE = 1 << 6;
        /// A use of a value that its own bundle defines.
        const INTERNAL = 1 << 7;
        /// A use by a debug instruction, which reads nothing.
        const DEBUG = 1 << 8;
        const _ = !0;
    }
}

/// The flags from this bit up hold one more than the index of the tied definition.
const TIE_SHIFT: u32 = 9;

/// A register, or a part of one, as an instruction reads or writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    /// The register.
    pub reg: Reg,
    /// The part of a virtual one.
    pub sub: SubReg,
    /// Whether it is read or written, and more.
    pub flags: RegFlags,
}

impl RegOperand {
    /// A use of a whole register.
    pub fn new(reg: impl Into<Reg>) -> Self {
        RegOperand { reg: reg.into(), sub: SubReg::WHOLE, flags: RegFlags::empty() }
    }

    /// The same with these flags too.
    pub fn with(self, flags: RegFlags) -> Self {
        RegOperand { flags: self.flags | flags, ..self }
    }

    /// The part `sub` of what this operand names.
    pub fn part(self, sub: SubReg) -> Self {
        match self.reg {
            Reg::Virtual(_) => RegOperand { sub: self.sub.compose(sub), ..self },
            Reg::Physical(reg) => RegOperand { reg: reg.part(sub).into(), ..self },
        }
    }

    /// This use, bound to share a register with the definition at operand index `def`, which is below 127.
    pub fn tie(self, def: usize) -> Self {
        self.untied().with(RegFlags::from_bits_retain((def as u16 + 1) << TIE_SHIFT))
    }

    /// The same without its tie.
    pub fn untied(self) -> Self {
        let below_tie = (1 << TIE_SHIFT) - 1;
        RegOperand { flags: RegFlags::from_bits_retain(self.flags.bits() & below_tie), ..self }
    }

    /// The operand index of the definition that it is tied to.
    pub fn tied_to(self) -> Option<usize> {
        usize::from(self.flags.bits() >> TIE_SHIFT).checked_sub(1)
    }

    /// Whether the instruction writes it.
    #[inline]
    pub fn is_def(self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    /// Whether it is a use whose value matters.
    #[inline]
    pub fn is_read(self) -> bool {
        !self.flags.intersects(RegFlags::DEF.union(RegFlags::UNDEF).union(RegFlags::DEBUG))
    }

    /// Its register, if that is virtual.
    #[inline]
    pub fn vreg(self) -> Option<VReg> {
        match self.reg {
            Reg::Virtual(reg) => Some(reg),
            Reg::Physical(_) => None,
        }
    }

    /// Its register, if that is physical.
    #[inline]
    pub fn phys(self) -> Option<PhysReg> {
        match self.reg {
            Reg::Virtual(_) => None,
            Reg::Physical(reg) => Some(reg),
        }
    }
}

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A number that is part of the instruction.
    Imm(i64),
    /// A branch's target, or a phi's predecessor.
    Block(Block),
    /// The address of a global, as the target's `relocation` computes it.
    Global {
        /// The global.
        id: GlobalId,
        /// How many bytes into it.
        offset: i32,
        /// As the target numbers them; zero for the plain address.
        relocation: u8,
    },
    /// An object on the stack.
    Frame(FrameId),
    /// The part that an instruction such as `REG_SEQUENCE` fills.
    SubRegIndex(SubReg),
    /// What an integer comparison tests.
    IntPredicate(IntPredicate),
    /// What a float comparison tests.
    FloatPredicate(FloatPredicate),
    /// What an atomic instruction does.
    AtomicOp(AtomicOp),
    /// The intrinsic that is called.
    Intrinsic(Intrinsic),
    /// An operand of LLVM's that comber does not interpret. See [`Function::text`](crate::Function::text).
    Text(u32),
    // As the last of the largest variants, it lends the enum its own tag. One comparison then finds a virtual register.
    /// A register.
    Reg(RegOperand),
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    /// A definition of a whole register.
    pub fn def(reg: impl Into<Reg>) -> Operand {
        Operand::Reg(RegOperand::new(reg).with(RegFlags::DEF))
    }

    /// The register operand, if it is one.
    #[inline]
    pub fn reg(self) -> Option<RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    /// The virtual register, if it is one.
    #[inline]
    pub fn vreg(self) -> Option<VReg> {
        if let Operand::Reg(RegOperand { reg: Reg::Virtual(reg), .. }) = self { Some(reg) } else { None }
    }

    /// The physical register, if it is one.
    #[inline]
    pub fn phys(self) -> Option<PhysReg> {
        if let Operand::Reg(RegOperand { reg: Reg::Physical(reg), .. }) = self { Some(reg) } else { None }
    }

    /// The immediate, if it is one.
    #[inline]
    pub fn imm(self) -> Option<i64> {
        if let Operand::Imm(value) = self { Some(value) } else { None }
    }

    /// The block, if it is one.
    #[inline]
    pub fn block(self) -> Option<Block> {
        if let Operand::Block(block) = self { Some(block) } else { None }
    }
}

macro_rules! operand_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Operand {
            #[inline]
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}

operand_from! {
    VReg => |reg| Operand::Reg(RegOperand::new(reg)),
    PhysReg => |reg| Operand::Reg(RegOperand::new(reg)),
    RegOperand => Operand::Reg,
    i64 => Operand::Imm,
    Block => Operand::Block,
    FrameId => Operand::Frame,
    SubReg => Operand::SubRegIndex,
    IntPredicate => Operand::IntPredicate,
    FloatPredicate => Operand::FloatPredicate,
    AtomicOp => Operand::AtomicOp,
    Intrinsic => Operand::Intrinsic,
}
