//! Register banks and classes, and the mapping between MIR's register units and machine-code registers.

use comber_amdgpu_mc::{Half, Reg, RegFile};
use comber_mir::target::{BankInfo, ClassInfo};
use comber_mir::{Flow, PhysReg, RegClass, SubReg};

use crate::info::occupancy::ADDRESSABLE_VGPRS;

/// The bytes that a register holds for one lane.
pub(crate) const WORD_BYTES: u32 = 4;
/// MIR measures registers in halves.
pub(crate) const UNITS_PER_WORD: u8 = 2;
/// The bits in one of those halves.
pub(crate) const UNIT_BITS: u32 = 16;

/// A register file. The generic crates know a bank by its discriminant, which is its index in [`BANKS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
}

impl Bank {
    pub const ALL: [Bank; 3] = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr];

    pub fn file(self) -> RegFile {
        match self {
            Bank::Sgpr => RegFile::Sgpr,
            Bank::Vgpr => RegFile::Vgpr,
            Bank::Agpr => RegFile::Agpr,
        }
    }
}

// MIR numbers all the registers in one row, and these say where each file starts in it. A unit is half a register.
const FIRST_TTMP: u32 = 108;
const FIRST_SPECIAL: u32 = 128;
const FIRST_VGPR: u32 = 288;
const FIRST_AGPR: u32 = FIRST_VGPR + ADDRESSABLE_VGPRS;
pub(crate) const UNIT_COUNT: usize = 2 * (FIRST_AGPR + ADDRESSABLE_VGPRS) as usize;
/// The special registers' own indices do not start at zero.
const SPECIAL_BIAS: u32 = FIRST_SPECIAL - Reg::FLAT_SCR.index();

pub(crate) const BANKS: [BankInfo; 3] = [
    BankInfo { name: "SGPR", flow: Flow::Wave, first_unit: 0 },
    BankInfo { name: "VGPR", flow: Flow::Lane, first_unit: 2 * FIRST_VGPR as u16 },
    BankInfo { name: "AGPR", flow: Flow::Lane, first_unit: 2 * FIRST_AGPR as u16 },
];

/// A machine-code register as MIR names it.
#[inline]
pub(crate) const fn phys(reg: Reg) -> PhysReg {
    let base = match reg.file() {
        RegFile::Sgpr => 0,
        RegFile::Ttmp => FIRST_TTMP,
        RegFile::Special => SPECIAL_BIAS,
        RegFile::Vgpr => FIRST_VGPR,
        RegFile::Agpr => FIRST_AGPR,
    };
    let half = if let Some(Half::High) = reg.half() { 1 } else { 0 };
    let first = 2 * (base + reg.index()) + half;
    PhysReg { first: first as u16, units: (reg.bits() / 16) as u16 }
}

/// The inverse of [`phys`].
#[inline]
pub(crate) fn mc_reg(reg: PhysReg) -> Reg {
    let number = u32::from(reg.first / 2);
    let (file, base) = match number {
        ..FIRST_TTMP => (RegFile::Sgpr, 0),
        FIRST_TTMP..FIRST_SPECIAL => (RegFile::Ttmp, FIRST_TTMP),
        FIRST_SPECIAL..FIRST_VGPR => (RegFile::Special, SPECIAL_BIAS),
        FIRST_VGPR..FIRST_AGPR => (RegFile::Vgpr, FIRST_VGPR),
        _ => (RegFile::Agpr, FIRST_AGPR),
    };
    let whole = Reg::new(file, number - base, reg.units.div_ceil(2).into());
    if reg.units != 1 {
        return whole;
    }
    whole.with_half(if reg.first.is_multiple_of(2) { Half::Low } else { Half::High })
}

/// Whether a register may be one that a wave is allocated: it is not among the special ones after VCC, as EXEC is.
#[inline]
pub(crate) fn is_counted(reg: PhysReg) -> bool {
    const AFTER_VCC: u32 = SPECIAL_BIAS + Reg::VCC.index() + Reg::VCC.dwords();
    !(AFTER_VCC..FIRST_VGPR).contains(&u32::from(reg.first / 2))
}

/// The special registers count as scalar ones.
#[inline]
pub(crate) fn bank_of_phys(reg: PhysReg) -> Bank {
    match u32::from(reg.first / 2) {
        ..FIRST_VGPR => Bank::Sgpr,
        FIRST_VGPR..FIRST_AGPR => Bank::Vgpr,
        _ => Bank::Agpr,
    }
}

pub(crate) fn is_special(reg: PhysReg) -> bool {
    (FIRST_TTMP..FIRST_VGPR).contains(&u32::from(reg.first / 2))
}

pub(crate) const EXEC: PhysReg = phys(Reg::EXEC);
pub(crate) const VCC: PhysReg = phys(Reg::VCC);
pub(crate) const SCC: PhysReg = phys(Reg::SCC);
pub(crate) const MODE: PhysReg = phys(Reg::MODE);
pub(crate) const M0: PhysReg = phys(Reg::M0);

/// Stands for the buffer resource of the stack, where there is one, until allocation is over.
pub(crate) const STACK_RESOURCE: PhysReg = phys(unencodable(1, 4));
/// Stands for the stack pointer until allocation is over.
pub(crate) const STACK_TOP: PhysReg = phys(unencodable(2, 1));
/// Stands for the register that a frame is addressed from, until allocation is over.
pub(crate) const FRAME_BASE: PhysReg = phys(unencodable(3, 1));

/// One of the registers that only MIR has. Their indices lie past EXEC, where no instruction can encode them.
pub(super) const fn unencodable(number: u32, words: u32) -> Reg {
    const MOST_WORDS: u32 = 4;
    Reg::new(RegFile::Special, Reg::EXEC.index() + Reg::EXEC.dwords() + MOST_WORDS * number, words)
}

pub(crate) const LO16: SubReg = SubReg { offset: 0, units: 1 };
pub(crate) const HI16: SubReg = SubReg { offset: 1, units: 1 };

/// The widths that tuples come in, in registers.
const TUPLE_WORDS: [u8; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];

/// The most registers in a tuple.
pub(crate) const WIDEST_TUPLE: u32 = 32;

/// Whether some class has exactly this many registers.
pub(crate) fn is_tuple_width(words: u32) -> bool {
    TUPLE_WORDS.iter().any(|&width| u32::from(width) == words)
}

/// Lists a row of classes for each kind of tuple, with a class for each of [`TUPLE_WORDS`], and then the other classes.
/// A row gives its bank, its alignment, the names of its first two classes, and what the other names start and end
/// with.
macro_rules! classes {
    ($([$bank:ident, $align:literal, $single:literal, $pair:literal, $prefix:literal, $suffix:literal])*;
     $($odd:expr,)*) => {
        &[$(
            class($single, Bank::$bank, 2, 1),
            class($pair, Bank::$bank, 4, if $align > 2 { 2 } else { $align }),
            class(concat!($prefix, "96", $suffix), Bank::$bank, 6, $align),
            class(concat!($prefix, "128", $suffix), Bank::$bank, 8, $align),
            class(concat!($prefix, "160", $suffix), Bank::$bank, 10, $align),
            class(concat!($prefix, "192", $suffix), Bank::$bank, 12, $align),
            class(concat!($prefix, "224", $suffix), Bank::$bank, 14, $align),
            class(concat!($prefix, "256", $suffix), Bank::$bank, 16, $align),
            class(concat!($prefix, "288", $suffix), Bank::$bank, 18, $align),
            class(concat!($prefix, "320", $suffix), Bank::$bank, 20, $align),
            class(concat!($prefix, "352", $suffix), Bank::$bank, 22, $align),
            class(concat!($prefix, "384", $suffix), Bank::$bank, 24, $align),
            class(concat!($prefix, "512", $suffix), Bank::$bank, 32, $align),
            class(concat!($prefix, "1024", $suffix), Bank::$bank, 64, $align),
        )* $($odd,)*]
    };
}

const fn class(name: &'static str, bank: Bank, units: u8, align: u8) -> ClassInfo {
    ClassInfo { name, bank: bank as u8, units, align }
}

pub(crate) static CLASSES: &[ClassInfo] = classes! {
    [Sgpr, 4, "sreg_32", "sreg_64", "sgpr_", ""]
    [Vgpr, 2, "vgpr_32", "vreg_64_align2", "vreg_", "_align2"]
    [Agpr, 2, "agpr_32", "areg_64_align2", "areg_", "_align2"]
    [Vgpr, 1, "vgpr_32", "vreg_64", "vreg_", ""]
    // Only LLVM's MIR has the classes from here on, except for `vgpr_16` and `lane_mask`.
    [Vgpr, 2, "av_32", "av_64_align2", "av_", "_align2"]
    [Vgpr, 1, "av_32", "av_64", "av_", ""]
    [Agpr, 1, "agpr_32", "areg_64", "areg_", ""]
    [Sgpr, 4, "sgpr_32", "sgpr_64", "sreg_", ""];
    class("vgpr_16", Bank::Vgpr, 1, 1),
    class("lane_mask", Bank::Sgpr, 2, 1),
    class("vreg_1", Bank::Vgpr, 2, 1),
    class("vgpr_16_lo128", Bank::Vgpr, 1, 1),
    class("vgpr_32_lo128", Bank::Vgpr, 2, 1),
    class("vregorlds_32", Bank::Vgpr, 2, 1),
    class("vs_32", Bank::Vgpr, 2, 1),
    class("vs_64", Bank::Vgpr, 4, 1),
    class("agpr_lo16", Bank::Agpr, 1, 1),
    class("sgpr_lo16", Bank::Sgpr, 1, 1),
    class("sreg_lo16", Bank::Sgpr, 1, 1),
    class("sreg_32_xm0", Bank::Sgpr, 2, 1),
    class("sreg_32_xexec", Bank::Sgpr, 2, 1),
    class("sreg_32_xexec_hi", Bank::Sgpr, 2, 1),
    class("sreg_32_xm0_xexec", Bank::Sgpr, 2, 1),
    class("sreg_32_xexec_hi_and_sreg_32_xm0", Bank::Sgpr, 2, 1),
    class("sreg_64_xexec", Bank::Sgpr, 4, 2),
    class("sreg_64_xexec_xnull", Bank::Sgpr, 4, 2),
    class("ccr_sgpr_64", Bank::Sgpr, 4, 2),
    class("gfx_ccr_sgpr_64", Bank::Sgpr, 4, 2),
    class("sreg_128_xnull", Bank::Sgpr, 8, 4),
    class("sreg_256_xnull", Bank::Sgpr, 16, 4),
};

// The rows of tuples in `CLASSES`.
const SGPR_ROW: usize = 0;
const VGPR_ROW: usize = 1;
const AGPR_ROW: usize = 2;
const UNALIGNED_VGPR_ROW: usize = 3;
const EITHER_VECTOR_ROWS: std::ops::Range<usize> = 4..6;
const PLAIN_SGPR_ROW: usize = 7;
const ROW_COUNT: usize = 8;

pub(crate) const VGPR_16: RegClass = RegClass((ROW_COUNT * TUPLE_WORDS.len()) as u16);
/// Before selection, the class of an `i1` that may differ between lanes or has been computed in each.
pub(crate) const LANE_MASK: RegClass = RegClass(VGPR_16.0 + 1);
/// LLVM's class for a lane mask that has yet to get SGPRs.
pub(crate) const VREG_1: RegClass = RegClass(VGPR_16.0 + 2);

/// The class of `words` SGPRs that holds no special register, and so suits every operand by LLVM's rules.
pub(crate) fn plain_sgpr_class(words: u32) -> RegClass {
    class_in_row(if words > 2 { SGPR_ROW } else { PLAIN_SGPR_ROW }, words)
}

/// Whether a class leaves the choice between VGPRs and AGPRs to the allocator.
pub(crate) fn is_either_vector(class: RegClass) -> bool {
    EITHER_VECTOR_ROWS.contains(&(usize::from(class.0) / TUPLE_WORDS.len()))
}

/// The narrowest class of a bank that holds `words` registers, at most [`WIDEST_TUPLE`].
#[inline]
pub(crate) fn tuple_class(bank: Bank, words: u32, aligned_vgprs: bool) -> RegClass {
    let row = match bank {
        Bank::Sgpr => SGPR_ROW,
        Bank::Vgpr if aligned_vgprs || words <= 1 => VGPR_ROW,
        Bank::Vgpr => UNALIGNED_VGPR_ROW,
        Bank::Agpr => AGPR_ROW,
    };
    class_in_row(row, words)
}

/// For each number of registers, the index in [`TUPLE_WORDS`] of the narrowest width that holds them.
const COLUMNS: [u8; WIDEST_TUPLE as usize + 1] = {
    let mut columns = [0; _];
    let mut words = 1;
    while words < columns.len() {
        let narrower = columns[words - 1];
        let fits = TUPLE_WORDS[narrower as usize] as usize >= words;
        columns[words] = if fits { narrower } else { narrower + 1 };
        words += 1;
    }
    columns
};

#[inline]
fn class_in_row(row: usize, words: u32) -> RegClass {
    RegClass((row * TUPLE_WORDS.len()) as u16 + u16::from(COLUMNS[words as usize]))
}

/// The bank and the width in units of each of [`CLASSES`], in a table that is small enough to stay in the cache.
static CLASS_SHAPES: [(Bank, u8); CLASSES.len()] = {
    let mut shapes = [(Bank::Sgpr, 0); _];
    let mut index = 0;
    while index < CLASSES.len() {
        shapes[index] = (Bank::ALL[CLASSES[index].bank as usize], CLASSES[index].units);
        index += 1;
    }
    shapes
};

#[inline]
pub(crate) fn bank_of_class(class: RegClass) -> Bank {
    let (bank, _) = CLASS_SHAPES[usize::from(class.0)];
    bank
}

/// The width of a class's members, in units.
#[inline]
pub(crate) fn units_of_class(class: RegClass) -> u8 {
    let (_, units) = CLASS_SHAPES[usize::from(class.0)];
    units
}
