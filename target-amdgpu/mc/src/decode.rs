//! Turns bytes into instructions.
//!
//! The first dword finds a few candidate opcodes, and the first whose fixed bits match and whose operands are legal
//! wins. Of opcodes that share their bits, such as an MFMA and its `_mac` twin, the result is the plainest.

use crate::constant::{inline_value, is_inline_constant, literal_value};
use crate::inst::{Inst, Operand};
use crate::opcode::Opcode;
use crate::operand_code::{FIRST_VECTOR_CODE, LITERAL_CODE, check_register, scalar_register};
use crate::reg::{Half, Reg, RegFile};
use crate::schema::{Field, Generation, NO_BIT, OperandFlags, OperandInfo};
use crate::subtarget::Subtarget;
use crate::table::Column;

/// Why some bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("{0:#010x} starts no instruction of this processor")]
    Invalid(u32),
}

/// Decodes the instruction at the start of `bytes`, and returns it with its size in bytes.
pub fn decode(bytes: &[u8], subtarget: &Subtarget) -> Result<(Inst, usize), DecodeError> {
    let available = bytes.len();
    let padded =
        bytes.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
    let bits = with_usual_scalar_offset(u128::from_le_bytes(padded), subtarget);
    let column = Column::of(subtarget.generation());
    let ignored = idle_source_bits(bits as u32, subtarget);
    for opcode in column.opcodes_for_dword(bits as u32) {
        let encoding = opcode.encoding(subtarget.generation());
        if (bits as u64 ^ encoding.bits) & encoding.mask & !ignored != 0 || !opcode.is_available(subtarget) {
            continue;
        }
        let mut reader = Reader {
            bits,
            subtarget,
            opcode,
            size: usize::from(encoding.size),
            has_literal: false,
            keeps_literal: false,
        };
        let mut inst = Inst::new(opcode);
        if reader.read_operands(&mut inst).is_some() {
            let size = reader.size + if reader.has_literal { 4 } else { 0 };
            return if size <= available { Ok((inst, size)) } else { Err(DecodeError::Truncated) };
        }
    }
    Err(if available < 4 { DecodeError::Truncated } else { DecodeError::Invalid(bits as u32) })
}

/// Where a long VALU instruction of gfx11 has no second or third source, LLVM 24 names the constant 0, not `s0`.
fn idle_source_bits(dword: u32, subtarget: &Subtarget) -> u64 {
    const ZERO: u64 = 0x80;
    let is_long_valu = dword >> 26 == 0x35 || dword >> 24 == 0xcc;
    if is_long_valu && subtarget.generation() == Generation::Rdna3 { ZERO << 41 | ZERO << 50 } else { 0 }
}

/// gfx942 has two places for a scalar memory instruction's only offset register. This moves it to the table's.
fn with_usual_scalar_offset(bits: u128, subtarget: &Subtarget) -> u128 {
    const FORMAT_AND_MODE: u128 = 0x3f << 26 | 1 << 17 | SOFFSET_ENABLE;
    const SOFFSET_ENABLE: u128 = 1 << 14;
    const OFFSETS: u128 = 0xffff_ffff << 32;
    if subtarget.generation() != Generation::Cdna3 || bits & FORMAT_AND_MODE != 0x30 << 26 | SOFFSET_ENABLE {
        return bits;
    }
    bits & !(SOFFSET_ENABLE | OFFSETS) | (bits >> 57 & 0x7f) << 32
}

/// Reads the operands of one candidate opcode.
struct Reader<'a> {
    bits: u128,
    subtarget: &'a Subtarget,
    opcode: Opcode,
    /// The size without a literal.
    size: usize,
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
        Some(match info.fields[self.subtarget.generation() as usize] {
            // A register without a field is its destination's, whatever that is, so it needs no class of its own.
            Field::Absent if info.is_register() => earlier[usize::from(info.tied_to.unwrap_or(0))],
            Field::Absent => Operand::Imm(0),
            Field::Unsigned { at, width } => number(self.run(at, width)),
            Field::Signed { at, width } => Operand::Imm(i64::from(self.run(at, width)) << (64 - width) >> (64 - width)),
            Field::Biased { at } => number(self.run(at, 2).checked_sub(1).filter(|value| *value <= 1)?),
            Field::Scattered(positions) => {
                number(positions.iter().rev().fold(0, |value, position| value << 1 | u32::from(self.is_set(*position))))
            }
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
            Field::DualResult { at } => Reg::vgpr(self.run(at, 7) << 1 | !earlier[0].reg()?.index() & 1, 1).into(),
        })
    }

    fn run(&self, at: u8, width: u8) -> u32 {
        (self.bits >> at) as u32 & ((1 << width) - 1)
    }

    fn is_set(&self, position: u8) -> bool {
        position != NO_BIT && self.bits >> position & 1 != 0
    }

    fn literal(&mut self) -> u32 {
        self.has_literal = true;
        (self.bits >> (8 * self.size)) as u32
    }

    fn vector(&self, info: &OperandInfo, number: u32, agpr: u8, high: u8) -> Operand {
        let is_agpr = if agpr == NO_BIT { !info.flags.contains(OperandFlags::VGPR) } else { self.is_set(agpr) };
        let file = if is_agpr { RegFile::Agpr } else { RegFile::Vgpr };
        let reg = Reg::new(file, number, u32::from(info.bits).div_ceil(32));
        match info.bits {
            16 => reg.with_half(if self.is_set(high) { Half::High } else { Half::Low }).into(),
            _ => reg.into(),
        }
    }

    fn scalar(&mut self, index: usize, info: &OperandInfo, code: u32) -> Option<Operand> {
        if self.opcode.desc().requires_vgpr(info.name, self.subtarget) {
            return None;
        }
        if code == LITERAL_CODE {
            let is_allowed = self.opcode.desc().accepts_literal(index, self.subtarget);
            let value = literal_value(self.literal(), info.value_type);
            self.keeps_literal = is_inline_constant(value, info.value_type);
            return is_allowed.then_some(Operand::Imm(value));
        }
        match inline_value(code, info.value_type) {
            Some(value) => info.accepts_inline_constant().then_some(Operand::Imm(value)),
            None => Some(scalar_register(code, info.bits_on(self.subtarget).div_ceil(32), self.subtarget).into()),
        }
    }
}
