//! The names of registers and sub-registers in LLVM's MIR.

use std::fmt;
use std::ops::Range;

use comber_amdgpu_mc::{Half, Reg, RegFile};
use comber_mir::{PhysReg, SubReg};

use crate::info::occupancy::{ADDRESSABLE_VGPRS, MOST_SGPRS};
use crate::info::registers::{HI16, LO16, WIDEST_TUPLE, mc_reg, phys, unencodable};

/// The special registers that MIR calls something else than assembly does, and those that only MIR has.
const MIR_NAMES: [(&str, Reg); 16] = [
    ("flat_scr", Reg::FLAT_SCR),
    ("flat_scr_lo", Reg::FLAT_SCR_LO),
    ("flat_scr_hi", Reg::FLAT_SCR_HI),
    ("sgpr_null", Reg::NULL),
    ("sgpr_null64", unencodable(0, 2)),
    ("private_rsrc_reg", unencodable(1, 4)),
    ("sp_reg", unencodable(2, 1)),
    ("fp_reg", unencodable(3, 1)),
    ("pc_reg", unencodable(4, 2)),
    ("lds_direct", unencodable(5, 1)),
    ("tba", unencodable(6, 2)),
    ("tma", unencodable(7, 2)),
    ("src_shared_base_lo", unencodable(8, 1)),
    ("src_shared_limit_lo", unencodable(9, 1)),
    ("src_private_base_lo", unencodable(10, 1)),
    ("src_private_limit_lo", unencodable(11, 1)),
];

/// A file whose registers are named by a prefix and a number.
struct NumberedFile {
    prefix: &'static str,
    file: RegFile,
    size: u32,
}

const FILES: [NumberedFile; 4] = [
    NumberedFile { prefix: "sgpr", file: RegFile::Sgpr, size: MOST_SGPRS },
    NumberedFile { prefix: "vgpr", file: RegFile::Vgpr, size: ADDRESSABLE_VGPRS },
    NumberedFile { prefix: "agpr", file: RegFile::Agpr, size: ADDRESSABLE_VGPRS },
    NumberedFile { prefix: "ttmp", file: RegFile::Ttmp, size: 16 },
];

fn half_name(half: Half) -> &'static str {
    match half {
        Half::Low => "lo16",
        Half::High => "hi16",
    }
}

/// Writes a run such as `sub2_sub3`.
fn write_run(prefix: &str, numbers: Range<u32>, out: &mut dyn fmt::Write) -> fmt::Result {
    for number in numbers.clone() {
        if number != numbers.start {
            out.write_char('_')?;
        }
        write!(out, "{prefix}{number}")?;
    }
    Ok(())
}

pub(super) fn write_reg(reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
    let reg = mc_reg(reg);
    let whole = reg.slice(0, reg.dwords());
    if let Some(file) = FILES.iter().find(|listed| listed.file == whole.file()) {
        write_run(file.prefix, whole.index()..whole.index() + whole.dwords(), out)?;
    } else if let Some((name, _)) = MIR_NAMES.iter().find(|&&(_, listed)| listed == whole) {
        out.write_str(name)?;
    } else {
        out.write_str(whole.special_name().unwrap_or("noreg"))?;
    }
    match reg.half() {
        Some(half) => write!(out, "_{}", half_name(half)),
        None => Ok(()),
    }
}

pub(super) fn write_subreg(sub: SubReg, out: &mut dyn fmt::Write) -> fmt::Result {
    let first = u32::from(sub.offset / 2);
    if sub.units != 1 {
        return write_run("sub", first..first + u32::from(sub.units / 2), out);
    }
    if first != 0 {
        write!(out, "sub{first}_")?;
    }
    let half = if sub.offset.is_multiple_of(2) { Half::Low } else { Half::High };
    out.write_str(half_name(half))
}

/// A name without the half that ends it, and that half.
fn split_half(name: &str) -> (&str, Option<Half>) {
    for half in [Half::Low, Half::High] {
        if let Some(whole) = name.strip_suffix(half_name(half)) {
            return (whole.trim_end_matches('_'), Some(half));
        }
    }
    (name, None)
}

/// The numbers of a run such as `sub2_sub3`.
fn parse_run(name: &str, prefix: &str) -> Option<Range<u32>> {
    let number = |part: &str| part.strip_prefix(prefix)?.parse::<u8>().ok().map(u32::from);
    let mut parts = name.split('_');
    let first = number(parts.next()?)?;
    let mut end = first + 1;
    for part in parts {
        if number(part)? != end {
            return None;
        }
        end += 1;
    }
    Some(first..end)
}

pub(super) fn reg_named(name: &str) -> Option<PhysReg> {
    let (name, half) = split_half(name);
    let whole = whole_reg_named(name)?;
    Some(phys(half.map_or(whole, |half| whole.with_half(half))))
}

fn whole_reg_named(name: &str) -> Option<Reg> {
    for file in &FILES {
        if let Some(run) = parse_run(name, file.prefix) {
            let count = run.end - run.start;
            let exists = run.end <= file.size && count <= WIDEST_TUPLE;
            return if exists { Some(Reg::new(file.file, run.start, count)) } else { None };
        }
    }
    match MIR_NAMES.iter().find(|&&(listed, _)| listed == name) {
        Some(&(_, reg)) => Some(reg),
        None => Reg::from_special_name(name),
    }
}

pub(super) fn subreg_named(name: &str) -> Option<SubReg> {
    let (name, half) = split_half(name);
    // A half of the first word goes without that word's name.
    let run = if name.is_empty() && half.is_some() { 0..1 } else { parse_run(name, "sub")? };
    if run.end > WIDEST_TUPLE {
        return None;
    }
    let words = SubReg::words(run.start, run.end - run.start);
    Some(match half {
        None => words,
        Some(Half::Low) => words.compose(LO16),
        Some(Half::High) => words.compose(HI16),
    })
}
