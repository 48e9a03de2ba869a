//! Register banks and classes, and the mapping between MIR's register units and machine-code registers.

use std::fmt;

use comber_amdgpu_mc::{Half, Reg, RegFile};
use comber_mir::target::{BankInfo, ClassInfo};
use comber_mir::{Flow, PhysReg, RegClass, SubReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
}

impl Bank {
    pub const ALL: [Bank; 3] = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr];

    pub fn file(self) -> RegFile {
        [RegFile::Sgpr, RegFile::Vgpr, RegFile::Agpr][self as usize]
    }
}

/// Where each file starts, counted in registers. The special registers' own indices start at 102.
const FIRST_TTMP: u32 = 108;
const FIRST_SPECIAL: u32 = 128;
const SPECIAL_BIAS: u32 = FIRST_SPECIAL - Reg::FLAT_SCR.index();
const FIRST_VGPR: u32 = 288;
const FIRST_AGPR: u32 = FIRST_VGPR + 256;
pub(crate) const UNIT_COUNT: usize = 2 * (FIRST_AGPR as usize + 256);

pub(crate) const BANKS: [BankInfo; 3] = [
    BankInfo { name: "SGPR", flow: Flow::Wave, first_unit: 0 },
    BankInfo { name: "VGPR", flow: Flow::Lane, first_unit: 2 * FIRST_VGPR as u16 },
    BankInfo { name: "AGPR", flow: Flow::Lane, first_unit: 2 * FIRST_AGPR as u16 },
];

#[inline]
pub(crate) const fn phys(reg: Reg) -> PhysReg {
    let base = match reg.file() {
        RegFile::Sgpr => 0,
        RegFile::Ttmp => FIRST_TTMP,
        RegFile::Special => SPECIAL_BIAS,
        RegFile::Vgpr => FIRST_VGPR,
        RegFile::Agpr => FIRST_AGPR,
    };
    let first = 2 * (base + reg.index()) + matches!(reg.half(), Some(Half::High)) as u32;
    PhysReg { first: first as u16, units: (reg.bits() / 16) as u16 }
}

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
    match reg.units {
        1 => whole.with_half(if reg.first.is_multiple_of(2) { Half::Low } else { Half::High }),
        _ => whole,
    }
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
pub(crate) const M0: PhysReg = phys(Reg::M0);

pub(crate) const LO16: SubReg = SubReg { offset: 0, units: 1 };
pub(crate) const HI16: SubReg = SubReg { offset: 1, units: 1 };

/// The widths that tuples come in, in registers.
const TUPLE_WORDS: [u8; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];

/// A row of classes for each kind of tuple, with a class for each of [`TUPLE_WORDS`]; then the odd ones.
macro_rules! classes {
    ($([$bank:ident, $align:literal, $single:literal, $pair:literal, $prefix:literal, $suffix:literal])*; $($odd:expr,)*) => {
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
    [Vgpr, 1, "vgpr_32", "vreg_64", "vreg_", ""];
    class("vgpr_16", Bank::Vgpr, 1, 1),
};

const UNALIGNED_VGPR_ROW: usize = 3;
pub(crate) const VGPR_16: RegClass = RegClass(4 * TUPLE_WORDS.len() as u16);

/// The narrowest class of a bank that holds `words` registers, at most 32.
#[inline]
pub(crate) fn tuple_class(bank: Bank, words: u32, aligned_vgprs: bool) -> RegClass {
    let row = if bank == Bank::Vgpr && !aligned_vgprs && words > 1 { UNALIGNED_VGPR_ROW } else { bank as usize };
    let column = TUPLE_WORDS.iter().position(|&width| u32::from(width) >= words).expect("no tuple is wider than 32");
    RegClass((row * TUPLE_WORDS.len() + column) as u16)
}

#[inline]
pub(crate) fn bank_of_class(class: RegClass) -> Bank {
    Bank::ALL[usize::from(CLASSES[usize::from(class.0)].bank)]
}

/// Writes a register's name in LLVM's MIR.
pub(crate) fn write_reg(reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
    let reg = mc_reg(reg);
    let prefix = match reg.file() {
        RegFile::Sgpr => "sgpr",
        RegFile::Vgpr => "vgpr",
        RegFile::Agpr => "agpr",
        RegFile::Ttmp => "ttmp",
        RegFile::Special => {
            let name = reg.special_name().or(reg.dword(0).special_name()).unwrap_or("noreg");
            return match reg {
                Reg::NULL => out.write_str("sgpr_null"),
                _ if reg == Reg::NULL.slice(0, 2) => out.write_str("sgpr_null64"),
                _ => out.write_str(&name.replace("flat_scratch", "flat_scr")),
            };
        }
    };
    for index in reg.index()..reg.index() + reg.dwords() {
        write!(out, "{}{prefix}{index}", if index == reg.index() { "" } else { "_" })?;
    }
    out.write_str(reg.half().map_or("", |half| if half == Half::Low { "_lo16" } else { "_hi16" }))
}

/// Writes a sub-register index's name in LLVM's MIR.
pub(crate) fn write_subreg(sub: SubReg, out: &mut dyn fmt::Write) -> fmt::Result {
    let (first, half) = (sub.offset / 2, if sub.offset.is_multiple_of(2) { "lo16" } else { "hi16" });
    match sub.units {
        1 if first == 0 => out.write_str(half),
        1 => write!(out, "sub{first}_{half}"),
        _ => (first..first + sub.units / 2)
            .try_for_each(|word| write!(out, "{}sub{word}", if word == first { "" } else { "_" })),
    }
}
