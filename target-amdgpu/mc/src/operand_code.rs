//! The operand codes by which instructions name scalar registers, and which registers an operand accepts.

use crate::family::Family;
use crate::reg::{Reg, RegFile};
use crate::schema::{Generation, OperandFlags, OperandInfo};
use crate::subtarget::Subtarget;

pub(crate) const LITERAL_CODE: u32 = 255;
pub(crate) const FIRST_VECTOR_CODE: u32 = 256;
const FIRST_TTMP_CODE: u32 = 108;
const TTMP_COUNT: u32 = 16;
const VECTOR_REGISTERS: u32 = 256;

/// Some generations exchange the codes of M0 and NULL, which differ in their lowest bit. This is its own inverse.
fn exchange_m0_and_null(code: u32, generation: Generation) -> u32 {
    let is_either = code == Reg::M0.index() || code == Reg::NULL.index();
    if is_either && Family::of(generation).exchanges_m0_and_null { code ^ 1 } else { code }
}

/// The code of a register that is not a vector register.
#[inline]
pub(crate) fn scalar_code(reg: Reg, generation: Generation) -> u32 {
    match reg.file() {
        RegFile::Ttmp => FIRST_TTMP_CODE + reg.index(),
        RegFile::Special => exchange_m0_and_null(reg.index(), generation),
        _ => reg.index(),
    }
}

/// The scalar register that starts at `code`. It may be one that [`check_register`] refuses.
pub(crate) fn scalar_register(code: u32, dwords: u32, subtarget: &Subtarget) -> Reg {
    if code < subtarget.limits().addressable_sgprs {
        return Reg::sgpr(code, dwords);
    }
    if (FIRST_TTMP_CODE..FIRST_TTMP_CODE + TTMP_COUNT).contains(&code) {
        return Reg::new(RegFile::Ttmp, code - FIRST_TTMP_CODE, dwords);
    }
    let first = Reg::new(RegFile::Special, exchange_m0_and_null(code, subtarget.generation()), 1);
    if first == Reg::NULL || is_read_only(first) { first } else { first.slice(0, dwords) }
}

fn is_read_only(reg: Reg) -> bool {
    reg.file() == RegFile::Special && reg.index() >= Reg::SRC_SHARED_BASE.index()
}

/// The rule that a register breaks as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegisterError {
    /// The subtarget does not have the register.
    #[error("the processor has no such register")]
    Missing,
    /// The operand takes registers of another file, or excludes this one.
    #[error("the operand cannot be this kind of register")]
    WrongFile,
    /// The operand takes registers of this many bits.
    #[error("the operand must be a register of {0} bits")]
    WrongWidth(u32),
    /// The run must start at a multiple of this.
    #[error("the first register's number must be a multiple of {0}")]
    Misaligned(u32),
    /// The encoding has only seven bits for the register's number.
    #[error("this encoding reaches only v0 to v127")]
    Above127,
}

/// Whether a register is a run of whole VGPRs that the operand takes on every subtarget. It is a quick test:
/// [`check_register`] accepts all that passes it, and more.
#[inline(always)]
pub(crate) fn is_plain_vgpr(reg: Reg, operand: &OperandInfo) -> bool {
    const RULES: OperandFlags = OperandFlags::VGPR.union(OperandFlags::LANE_MASK).union(OperandFlags::LOW_128);
    let index = reg.index();
    let dwords = reg.dwords();
    reg == Reg::vgpr(index, dwords)
        && operand.flags & RULES == OperandFlags::VGPR
        && u32::from(operand.bits) == 32 * dwords
        && index + dwords <= VECTOR_REGISTERS
        && (dwords == 1 || index.is_multiple_of(2))
}

/// Checks that the subtarget has the register, and that the operand can be it.
#[inline]
pub fn check_register(reg: Reg, operand: &OperandInfo, subtarget: &Subtarget) -> Result<(), RegisterError> {
    if !exists(reg, subtarget) {
        return Err(RegisterError::Missing);
    }
    let is_excluded = match reg {
        Reg::M0 => operand.flags.contains(OperandFlags::NOT_M0),
        Reg::EXEC | Reg::EXEC_LO => operand.flags.contains(OperandFlags::NOT_EXEC),
        Reg::EXEC_HI => operand.flags.intersects(OperandFlags::NOT_EXEC | OperandFlags::NOT_EXEC_HI),
        _ => false,
    };
    if is_excluded || !operand.accepts_file(reg.file()) {
        return Err(RegisterError::WrongFile);
    }
    // A 16-bit source reads the low half of a whole scalar register.
    let bits = if reg.is_vector() { operand.bits_on(subtarget) } else { operand.bits_on(subtarget).max(32) };
    let stretches = reg == Reg::NULL || (is_read_only(reg) && bits == 64);
    if reg.bits() != bits && !stretches {
        return Err(RegisterError::WrongWidth(bits));
    }
    let alignment = match reg.file() {
        RegFile::Sgpr | RegFile::Ttmp => reg.dwords().next_power_of_two().min(4),
        _ if operand.flags.contains(OperandFlags::UNALIGNED) => 1,
        RegFile::Vgpr | RegFile::Agpr if subtarget.features().aligned_vgpr_tuples => reg.dwords().min(2),
        _ => 1,
    };
    if !reg.index().is_multiple_of(alignment) {
        return Err(RegisterError::Misaligned(alignment));
    }
    if reg.is_vector() && operand.flags.contains(OperandFlags::LOW_128) && reg.index() >= VECTOR_REGISTERS / 2 {
        return Err(RegisterError::Above127);
    }
    Ok(())
}

#[inline]
fn exists(reg: Reg, subtarget: &Subtarget) -> bool {
    let end = reg.index() + reg.dwords();
    match reg.file() {
        RegFile::Sgpr => end <= subtarget.limits().addressable_sgprs,
        RegFile::Vgpr => end <= VECTOR_REGISTERS,
        RegFile::Agpr => end <= VECTOR_REGISTERS && subtarget.features().agprs,
        RegFile::Ttmp => end <= TTMP_COUNT,
        RegFile::Special => {
            let is_only_implicit = matches!(reg, Reg::SCC | Reg::MODE);
            let is_missing = Family::of(subtarget.generation()).missing_registers.contains(&reg);
            reg.special_name().is_some() && !is_only_implicit && !is_missing
        }
    }
}
