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
pub(crate) const MODE: PhysReg = phys(Reg::MODE);
pub(crate) const M0: PhysReg = phys(Reg::M0);

/// Stand for the stack pointer, and for the register that a frame is addressed from, until allocation is over.
pub(crate) const STACK_TOP: PhysReg = phys(unencodable(2, 1));
pub(crate) const FRAME_BASE: PhysReg = phys(unencodable(3, 1));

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
    [Vgpr, 1, "vgpr_32", "vreg_64", "vreg_", ""]
    // Only LLVM's MIR has the rest, but for the first two of the odd ones.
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

const UNALIGNED_VGPR_ROW: usize = 3;
const PLAIN_SGPR_ROW: usize = 7;
const EITHER_VECTOR_ROWS: std::ops::Range<usize> = 4..6;
pub(crate) const VGPR_16: RegClass = RegClass(8 * TUPLE_WORDS.len() as u16);
/// Before selection, the class of an `i1` that may differ between lanes or has been computed in each.
pub(crate) const LANE_MASK: RegClass = RegClass(VGPR_16.0 + 1);
/// LLVM's class for such a mask.
pub(crate) const VREG_1: RegClass = RegClass(VGPR_16.0 + 2);

/// The class of `words` SGPRs that holds no special register, and so suits every operand by LLVM's rules.
pub(crate) fn plain_sgpr_class(words: u32) -> RegClass {
    let shared = tuple_class(Bank::Sgpr, words, false);
    if words > 2 { shared } else { RegClass(shared.0 + (PLAIN_SGPR_ROW * TUPLE_WORDS.len()) as u16) }
}

/// Whether a class leaves the choice between VGPRs and AGPRs to the allocator.
pub(crate) fn is_either_vector(class: RegClass) -> bool {
    EITHER_VECTOR_ROWS.contains(&(usize::from(class.0) / TUPLE_WORDS.len()))
}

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

/// The special registers that MIR calls something else than assembly does, and those that only MIR has. The latter
/// have indices that no instruction can encode.
#[rustfmt::skip]
const MIR_NAMES: [(&str, Reg); 16] = [
    ("flat_scr", Reg::FLAT_SCR), ("flat_scr_lo", Reg::FLAT_SCR_LO), ("flat_scr_hi", Reg::FLAT_SCR_HI),
    ("sgpr_null", Reg::NULL), ("sgpr_null64", unencodable(0, 2)), ("private_rsrc_reg", unencodable(1, 4)),
    ("sp_reg", unencodable(2, 1)), ("fp_reg", unencodable(3, 1)), ("pc_reg", unencodable(4, 2)),
    ("lds_direct", unencodable(5, 1)), ("tba", unencodable(6, 2)), ("tma", unencodable(7, 2)),
    ("src_shared_base_lo", unencodable(8, 1)), ("src_shared_limit_lo", unencodable(9, 1)),
    ("src_private_base_lo", unencodable(10, 1)), ("src_private_limit_lo", unencodable(11, 1)),
];

const fn unencodable(number: u32, words: u32) -> Reg {
    Reg::new(RegFile::Special, Reg::EXEC.index() + 2 + 4 * number, words)
}

const FILES: [(&str, RegFile, u32); 4] = [
    ("sgpr", RegFile::Sgpr, 106),
    ("vgpr", RegFile::Vgpr, 256),
    ("agpr", RegFile::Agpr, 256),
    ("ttmp", RegFile::Ttmp, 16),
];
const HALVES: [(&str, Half); 2] = [("lo16", Half::Low), ("hi16", Half::High)];

/// Writes a register's name in LLVM's MIR.
pub(crate) fn write_reg(reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
    let (reg, half) = (mc_reg(reg).slice(0, mc_reg(reg).dwords()), mc_reg(reg).half());
    match FILES.iter().find(|&&(_, file, _)| file == reg.file()) {
        Some((prefix, ..)) => (0..reg.dwords())
            .try_for_each(|word| write!(out, "{}{prefix}{}", if word == 0 { "" } else { "_" }, reg.index() + word))?,
        None => {
            let name = MIR_NAMES.iter().find(|&&(_, listed)| listed == reg).map(|&(name, _)| name);
            out.write_str(name.or(reg.special_name()).unwrap_or("noreg"))?;
        }
    }
    HALVES.iter().filter(|&&(_, listed)| Some(listed) == half).try_for_each(|(name, _)| write!(out, "_{name}"))
}

/// A name without the half that ends it, and that half.
fn split_half(name: &str) -> (&str, Option<Half>) {
    let half =
        HALVES.iter().find_map(|&(suffix, half)| Some((name.strip_suffix(suffix)?.trim_end_matches('_'), Some(half))));
    half.unwrap_or((name, None))
}

/// The first number and the length of a run such as `sub2_sub3`.
fn numbered_run(name: &str, prefix: &str) -> Option<(u32, u32)> {
    let mut numbers = name.split('_').map(|part| part.strip_prefix(prefix)?.parse::<u8>().ok().map(u32::from));
    let first = numbers.next()??;
    numbers.try_fold(1, |count, number| (number? == first + count).then_some(count + 1)).map(|count| (first, count))
}

pub(crate) fn reg_named(name: &str) -> Option<PhysReg> {
    let (name, half) = split_half(name);
    let in_file = FILES.iter().find_map(|&(prefix, file, size)| {
        let (first, count) =
            numbered_run(name, prefix).filter(|&(first, count)| first + count <= size && count <= 32)?;
        Some(Reg::new(file, first, count))
    });
    let special =
        || MIR_NAMES.iter().find(|&&(listed, _)| listed == name).map(|&(_, reg)| reg).or(Reg::from_special_name(name));
    in_file.or_else(special).map(|reg| phys(half.map_or(reg, |half| reg.with_half(half))))
}

pub(crate) fn subreg_named(name: &str) -> Option<SubReg> {
    let (name, half) = split_half(name);
    let (first, count) = if name.is_empty() && half.is_some() { (0, 1) } else { numbered_run(name, "sub")? };
    let words = (first + count <= 32).then(|| SubReg::words(first, count))?;
    Some(half.map_or(words, |half| words.compose(if half == Half::Low { LO16 } else { HI16 })))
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
