//! Turns bytes into instructions.
//!
//! The first dword finds a few candidate opcodes, and the first whose fixed bits match and whose operands are legal
//! wins. Of opcodes that share their bits, such as an MFMA and its `_mac` twin, the result is the plainest.

use crate::constant::{FIRST_FLOAT_CODE, inline_value, is_inline_constant, literal_value};
use crate::inst::{Inst, Operand};
use crate::opcode::Opcode;
use crate::operand_code::{FIRST_VECTOR_CODE, LITERAL_CODE, check_register, scalar_register};
use crate::reg::{Half, Reg, RegFile};
use crate::schema::{Field, Generation, NO_BIT, OperandFlags, OperandInfo, RANGED_WIDTH, SCATTERED_BITS, ValueType};
use crate::subtarget::Subtarget;
use crate::table::Column;

const DWORD_BYTES: usize = 4;

/// Why some bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The bytes are the start of an instruction, or less than a dword.
    #[error("the code ends inside an instruction")]
    Truncated,
    /// No instruction of the subtarget starts with this dword and goes on as the bytes do.
    #[error("{0:#010x} starts no instruction of this processor")]
    Invalid(u32),
}

/// Decodes the instruction at the start of `bytes`, and returns it with its size in bytes.
pub fn decode(bytes: &[u8], subtarget: &Subtarget) -> Result<(Inst, usize), DecodeError> {
    let generation = subtarget.generation();
    let mut bits = u128::from_le_bytes(padded(bytes));
    let mut ignored = 0;
    match generation {
        Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => bits = with_usual_scalar_offset(bits),
        Generation::Rdna3 | Generation::Rdna4 => ignored = idle_source_bits(bits as u32),
    }
    for opcode in Column::of(generation).opcodes_for_dword(bits as u32) {
        let encoding = opcode.encoding(generation);
        let mismatches = (bits ^ encoding.bits) & encoding.mask() & !ignored;
        if mismatches != 0 || !opcode.is_available(subtarget) {
            continue;
        }
        let mut size = usize::from(encoding.size);
        let following = bytes.get(size..).unwrap_or_default();
        let mut reader = Reader { bits, following, subtarget, opcode, has_literal: false, keeps_literal: false };
        let mut inst = Inst::new(opcode);
        if reader.read_operands(&mut inst).is_none() {
            continue;
        }
        if reader.has_literal {
            size += DWORD_BYTES;
        }
        if size > bytes.len() {
            return Err(DecodeError::Truncated);
        }
        return Ok((inst, size));
    }
    if bytes.len() < DWORD_BYTES { Err(DecodeError::Truncated) } else { Err(DecodeError::Invalid(bits as u32)) }
}

/// The first bytes, and zeros in place of those that are missing.
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    if let Some(chunk) = bytes.first_chunk() {
        return *chunk;
    }
    let mut chunk = [0; N];
    chunk[..bytes.len()].copy_from_slice(bytes);
    chunk
}

/// Where a long VALU instruction of RDNA has no second or third source, LLVM 24 names the constant 0, not `s0`.
fn idle_source_bits(dword: u32) -> u128 {
    const ZERO_CODE: u128 = 0x80;
    const SRC1: u32 = 41;
    const SRC2: u32 = 50;
    let is_vop3 = dword >> 26 == 0x35;
    let is_vop3p = dword >> 24 == 0xcc;
    if is_vop3 || is_vop3p { ZERO_CODE << SRC1 | ZERO_CODE << SRC2 } else { 0 }
}

/// CDNA has two places for a scalar memory instruction's only offset register. This moves it to the table's.
fn with_usual_scalar_offset(bits: u128) -> u128 {
    const FORMAT: u128 = 0x3f << 26;
    const SMEM: u128 = 0x30 << 26;
    const OFFSET_ENABLE: u128 = 1 << 17;
    const SOFFSET_ENABLE: u128 = 1 << 14;
    const SECOND_DWORD: u128 = 0xffff_ffff << 32;
    if bits & (FORMAT | OFFSET_ENABLE | SOFFSET_ENABLE) != SMEM | SOFFSET_ENABLE {
        return bits;
    }
    let register = (bits >> 57) & 0x7f;
    (bits & !(SOFFSET_ENABLE | SECOND_DWORD)) | (register << 32)
}

/// Reads the operands of one candidate opcode.
struct Reader<'a> {
    bits: u128,
    subtarget: &'a Subtarget,
    opcode: Opcode,
    /// The bytes after the opcode's own, which start with the literal if there is one.
    following: &'a [u8],
    has_literal: bool,
    /// The last operand was a literal that holds the value of an inline constant.
    keeps_literal: bool,
}

impl Reader<'_> {
    fn read_operands(&mut self, inst: &mut Inst) -> Option<()> {
        for (index, info) in self.opcode.desc().operands().iter().enumerate() {
            let operand = self.operand(index, info, inst.operands())?;
            if let Operand::Reg(reg) = operand {
                check_register(reg, info, self.subtarget).ok()?;
            }
            inst.operands_mut()[index] = operand;
            if std::mem::take(&mut self.keeps_literal) {
                inst.keep_literal(info.name);
            }
        }
        Some(())
    }

    fn operand(&mut self, index: usize, info: &OperandInfo, earlier: &[Operand]) -> Option<Operand> {
        let number = |value: u32| Operand::Imm(i64::from(value));
        Some(match *info.field(self.subtarget.generation()) {
            // A register without a field is its destination's, whatever that is, so it needs no class of its own.
            Field::Absent if info.is_register() => earlier[usize::from(info.tied_to.unwrap_or(0))],
            Field::Absent | Field::Ignored => Operand::Imm(0),
            Field::Unsigned { at, width } => number(self.run(at, width)),
            Field::Signed { at, width } => {
                let unused = 64 - width;
                Operand::Imm((i64::from(self.run(at, width)) << unused) >> unused)
            }
            Field::Biased { at } => match self.run(at, 2) {
                biased @ (1 | 2) => number(biased - 1),
                _ => return None,
            },
            Field::Ranged { at, low, high } => match self.run(at, RANGED_WIDTH) {
                value if (low.into()..=high.into()).contains(&value) => number(value),
                _ => return None,
            },
            Field::InlineInteger { at } => match self.run(at, 8) {
                code @ ..FIRST_FLOAT_CODE => Operand::Imm(inline_value(code, ValueType::I32)?),
                _ => return None,
            },
            Field::Scattered(positions) => number(self.gather(positions)),
            Field::Literal => number(self.literal()),
            Field::Vector { at, width, agpr, high } => self.vector(info, self.run(at, width), agpr, high),
            Field::Source { at, width, agpr, high } => match self.run(at, width).checked_sub(FIRST_VECTOR_CODE) {
                // The top bit of a true16 register's number is the one that selects the half.
                Some(register) if high == at + 7 => self.vector(info, register & 0x7f, agpr, high),
                Some(register) => self.vector(info, register, agpr, high),
                None => self.scalar(index, info, self.run(at, width))?,
            },
            Field::Aligned { at, width, dropped } => self.scalar(index, info, self.run(at, width) << dropped)?,
            Field::SdwaSource { at, scalar } if self.is_set(scalar) => self.scalar(index, info, self.run(at, 8))?,
            Field::SdwaSource { at, .. } => self.vector(info, self.run(at, 8), NO_BIT, NO_BIT),
            Field::SdwaMask { at } if self.is_set(at + 7) => self.scalar(index, info, self.run(at, 7))?,
            Field::SdwaMask { .. } => self.subtarget.vcc().into(),
            Field::DualResult { at } => {
                let low_bit = !earlier[0].reg()?.index() & 1;
                Reg::vgpr(self.run(at, 7) << 1 | low_bit, 1).into()
            }
        })
    }

    fn run(&self, at: u8, width: u8) -> u32 {
        (self.bits >> at) as u32 & ((1 << width) - 1)
    }

    /// The number whose bits, from the lowest, are at these positions.
    fn gather(&self, positions: [u8; SCATTERED_BITS]) -> u32 {
        let mut value = 0;
        for (bit, position) in positions.into_iter().enumerate() {
            if self.is_set(position) {
                value |= 1 << bit;
            }
        }
        value
    }

    fn is_set(&self, position: u8) -> bool {
        position != NO_BIT && self.bits >> position & 1 != 0
    }

    fn literal(&mut self) -> u32 {
        self.has_literal = true;
        u32::from_le_bytes(padded(self.following))
    }

    fn vector(&self, info: &OperandInfo, number: u32, agpr: u8, high: u8) -> Operand {
        let is_agpr = if agpr == NO_BIT { !info.flags.contains(OperandFlags::VGPR) } else { self.is_set(agpr) };
        let file = if is_agpr { RegFile::Agpr } else { RegFile::Vgpr };
        let reg = Reg::new(file, number, u32::from(info.bits).div_ceil(32));
        if info.bits != 16 {
            return reg.into();
        }
        let half = if self.is_set(high) { Half::High } else { Half::Low };
        reg.with_half(half).into()
    }

    fn scalar(&mut self, index: usize, info: &OperandInfo, code: u32) -> Option<Operand> {
        if self.opcode.desc().requires_vgpr(info.name, self.subtarget) {
            return None;
        }
        if code == LITERAL_CODE {
            if !self.opcode.desc().accepts_literal(index, self.subtarget) {
                return None;
            }
            let value = literal_value(self.literal(), info.value_type);
            self.keeps_literal = is_inline_constant(value, info.value_type);
            return Some(Operand::Imm(value));
        }
        match inline_value(code, info.value_type) {
            Some(value) if info.accepts_inline_constant() => Some(Operand::Imm(value)),
            Some(_) => None,
            None => Some(scalar_register(code, info.bits_on(self.subtarget).div_ceil(32), self.subtarget).into()),
        }
    }
}
