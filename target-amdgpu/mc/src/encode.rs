//! Turns instructions into bytes.
//!
//! The encoder refuses what it cannot encode faithfully. Rules that span operands, such as the constant-bus limit,
//! are left to the caller.

use crate::constant::{FIRST_FLOAT_CODE, fits, inline_code, literal_bits};
use crate::imm::{cpol, mods};
use crate::inst::{Inst, Operand, SymbolRef};
use crate::opcode::{Desc, Opcode};
use crate::operand_code::{FIRST_VECTOR_CODE, LITERAL_CODE, RegisterError, check_register, is_plain_vgpr, scalar_code};
use crate::processor::Processor;
use crate::reg::{Half, Reg, RegFile};
use crate::schema::{
    Field, Flags, Generation, NO_BIT, OperandInfo, OperandKind, OperandName, SCATTERED_BITS, ValueType,
};
use crate::subtarget::Subtarget;

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    /// The opcode is a pseudo instruction, or the subtarget lacks it.
    #[error("{opcode} has no encoding on {processor}")]
    Unavailable {
        /// The opcode.
        opcode: Opcode,
        /// The processor that lacks it.
        processor: Processor,
    },
    /// An operand has a value that the encoding cannot hold.
    #[error("{name:?} of {opcode} cannot be {operand:?}: {problem}")]
    Operand {
        /// The opcode.
        opcode: Opcode,
        /// Which operand it is.
        name: OperandName,
        /// Its value.
        operand: Operand,
        /// The rule that it breaks.
        problem: OperandProblem,
    },
    /// A branch's target is this many bytes away, which is too far.
    #[error("a branch cannot reach {0} bytes")]
    BranchOutOfRange(i64),
}

/// The rule that an operand breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OperandProblem {
    /// The operand cannot be this register.
    #[error(transparent)]
    Register(#[from] RegisterError),
    /// A constant stands where only a register can.
    #[error("the operand must be a register")]
    NotRegister,
    /// A register or a label stands where only a number can.
    #[error("the operand must be a number")]
    NotNumber,
    /// The number is too large for a field of this many bits.
    #[error("the number does not fit in {0} bits")]
    OutOfRange(u8),
    /// A modifier is set that the encoding has no bit for.
    #[error("the instruction does not support this modifier")]
    UnsupportedModifier,
    /// The constant is not an inline one, and the operand takes no literal.
    #[error("the operand can be an inline constant, but not a literal")]
    NoLiteral,
    /// The constant needs more than 32 bits.
    #[error("a 32-bit literal cannot hold the number")]
    WideLiteral,
    /// Another operand is a different literal.
    #[error("an instruction has room for only one literal")]
    SecondLiteral,
    /// The operand differs from the result that it is tied to.
    #[error("the operand must be the same register as the result")]
    Untied,
    /// The cache policy asks an atomic without a result for one.
    #[error("only an atomic that returns a value can have glc, sc0 or TH_ATOMIC_RETURN")]
    NoReturn,
    /// The format that an MFMA gives for a factor needs more or fewer registers than the factor has.
    #[error("the format does not suit the width of its factor")]
    WrongFormat,
    /// The results of a dual-issue instruction are both even or both odd.
    #[error("one result must be an even register and the other an odd one")]
    SameParity,
}

/// What is left to fill in once addresses are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// The instruction at this offset branches to a label. [`patch_branch`] completes it.
    Branch {
        /// Where the branch starts in the code.
        offset: usize,
        /// The label that it goes to.
        label: u32,
    },
    /// The dword at this offset needs a relocation.
    Symbol {
        /// Where the literal starts in the code.
        offset: usize,
        /// What belongs there.
        reference: SymbolRef,
    },
}

/// Appends the instruction's bytes to `code`, or leaves `code` as it was and says why not.
pub fn encode(inst: &Inst, subtarget: &Subtarget, code: &mut Vec<u8>) -> Result<Option<Fixup>, EncodeError> {
    let mut writer = Writer::new(inst, subtarget)?;
    writer.operands()?;
    let Writer { bits: [low, high], size, literal, label, .. } = writer;
    let offset = code.len();
    // Appending all the bits and cutting the rest off is cheaper than a copy of unknown length.
    code.extend_from_slice([low, high].map(u64::to_le_bytes).as_flattened());
    code.truncate(offset + size);
    match literal {
        None => Ok(label.map(|label| Fixup::Branch { offset, label })),
        Some(Literal::Bits(dword)) => {
            code.extend_from_slice(&dword.to_le_bytes());
            Ok(None)
        }
        Some(Literal::Symbol(reference)) => {
            code.extend_from_slice(&0u32.to_le_bytes());
            Ok(Some(Fixup::Symbol { offset: offset + size, reference }))
        }
    }
}

/// The number of bytes that [`encode`] appends; zero for a pseudo instruction.
pub fn encoded_size(inst: &Inst, subtarget: &Subtarget) -> u32 {
    let is_literal = |(index, info): (usize, &OperandInfo)| {
        matches!(info.kind, OperandKind::Value | OperandKind::Literal) && inst.is_literal(index)
    };
    match inst.opcode.base_size(subtarget.generation()) {
        0 => 0,
        size if inst.desc().operands().iter().enumerate().any(is_literal) => size + 4,
        size => size,
    }
}

/// The operand of a branch at offset `branch` that goes to offset `target`, if it reaches that far.
pub fn branch_distance(branch: usize, target: usize) -> Option<i16> {
    // The operand counts dwords from the instruction after the branch.
    let dwords = (target as i64 - branch as i64) / 4;
    i16::try_from(dwords - 1).ok()
}

/// Makes the branch at offset `branch` of `code` go to offset `target`.
pub fn patch_branch(code: &mut [u8], branch: usize, target: usize) -> Result<(), EncodeError> {
    let distance =
        branch_distance(branch, target).ok_or(EncodeError::BranchOutOfRange(target as i64 - branch as i64))?;
    code[branch..branch + 2].copy_from_slice(&distance.to_le_bytes());
    Ok(())
}

pub(crate) fn check_encodable(inst: &Inst, subtarget: &Subtarget) -> Result<(), EncodeError> {
    Writer::new(inst, subtarget)?.operands()
}

#[derive(Clone, Copy, PartialEq)]
enum Literal {
    Bits(u32),
    Symbol(SymbolRef),
}

struct Writer<'a> {
    inst: &'a Inst,
    subtarget: &'a Subtarget,
    desc: &'static Desc,
    generation: Generation,
    /// The low and the high half of the instruction. No field lies in both.
    bits: [u64; 2],
    /// In bytes, without a literal.
    size: usize,
    literal: Option<Literal>,
    label: Option<u32>,
}

type Outcome<T = ()> = Result<T, OperandProblem>;

impl<'a> Writer<'a> {
    /// Starts with the bits of the opcode.
    #[inline(always)]
    fn new(inst: &'a Inst, subtarget: &'a Subtarget) -> Result<Self, EncodeError> {
        let opcode = inst.opcode;
        let generation = subtarget.generation();
        let encoding = opcode.encoding(generation);
        if encoding.size == 0 || !opcode.is_available(subtarget) {
            return Err(EncodeError::Unavailable { opcode, processor: subtarget.processor() });
        }
        let bits = [encoding.bits as u64, (encoding.bits >> u64::BITS) as u64];
        let size = encoding.size.into();
        Ok(Writer { inst, subtarget, desc: opcode.desc(), generation, bits, size, literal: None, label: None })
    }

    #[inline(always)]
    fn operands(&mut self) -> Result<(), EncodeError> {
        let inst = self.inst;
        for (index, (info, operand)) in self.desc.operands().iter().zip(inst.operands()).enumerate() {
            if !self.usual_operand(info, operand)
                && let Err(problem) = self.operand(index, info, *operand)
            {
                return Err(EncodeError::Operand { opcode: inst.opcode, name: info.name, operand: *operand, problem });
            }
        }
        Ok(())
    }

    /// Writes a whole VGPR or a modifier of zero, which most operands are, if it plainly keeps every rule. Returns
    /// whether it did.
    #[inline(always)]
    fn usual_operand(&mut self, info: &OperandInfo, operand: &Operand) -> bool {
        let field = info.field(self.generation);
        match *operand {
            Operand::Reg(reg) if info.tied_to.is_none() && is_plain_vgpr(reg, info) => match *field {
                Field::Vector { at, .. } => self.put(at, reg.index()),
                Field::Source { at, .. } => self.put(at, FIRST_VECTOR_CODE + reg.index()),
                _ => return false,
            },
            Operand::Imm(0) if !matches!(info.kind, OperandKind::Value | OperandKind::Literal) => {
                return matches!(
                    field,
                    Field::Unsigned { .. } | Field::Signed { .. } | Field::Scattered(_) | Field::Absent
                );
            }
            _ => return false,
        }
        true
    }

    #[inline(never)]
    fn operand(&mut self, index: usize, info: &OperandInfo, operand: Operand) -> Outcome {
        let field = *info.field(self.generation);
        if info.tied_to.is_some_and(|def| self.inst.operands()[usize::from(def)] != operand) {
            return Err(OperandProblem::Untied);
        }
        if self.desc.requires_vgpr(info.name, self.subtarget) && !operand.reg().is_some_and(Reg::is_vector) {
            return Err(RegisterError::WrongFile.into());
        }
        match (info.kind, operand) {
            (OperandKind::Value, _) if field == Field::Absent => Ok(()),
            (OperandKind::Value, Operand::Reg(reg)) => {
                check_register(reg, info, self.subtarget)?;
                self.register(field, reg)
            }
            (OperandKind::Value, _) => {
                let code = self.constant_code(index, info, operand)?;
                self.scalar(field, code)
            }
            (OperandKind::Literal, _) => self.set_literal(info, operand),
            (OperandKind::Label, Operand::Label(label)) => {
                self.label = Some(label);
                Ok(())
            }
            (_, Operand::Imm(value)) => self.immediate(field, info, value),
            _ => Err(OperandProblem::NotNumber),
        }
    }

    #[inline(always)]
    fn put(&mut self, at: u8, value: u32) {
        let at = u32::from(at);
        debug_assert!(at % u64::BITS <= u64::from(value).leading_zeros(), "a field lies in both halves");
        self.bits[(at / u64::BITS) as usize % 2] |= u64::from(value) << (at % u64::BITS);
    }

    fn put_flag(&mut self, position: u8, is_set: bool) {
        if is_set && position != NO_BIT {
            self.put(position, 1);
        }
    }

    #[inline(always)]
    fn register(&mut self, field: Field, reg: Reg) -> Outcome {
        if !reg.is_vector() {
            return self.scalar(field, scalar_code(reg, self.generation));
        }
        match field {
            Field::Vector { at, agpr, high, .. } | Field::Source { at, agpr, high, .. } => {
                let base = if matches!(field, Field::Source { .. }) { FIRST_VECTOR_CODE } else { 0 };
                self.put(at, base + reg.index());
                self.put_flag(agpr, reg.file() == RegFile::Agpr);
                self.put_flag(high, reg.half() == Some(Half::High));
            }
            Field::SdwaSource { at, .. } => self.put(at, reg.index()),
            Field::DualResult { at } => {
                if self.inst.reg(OperandName::Vdst).is_some_and(|first| first.index() % 2 == reg.index() % 2) {
                    return Err(OperandProblem::SameParity);
                }
                self.put(at, reg.index() >> 1);
            }
            _ => return Err(RegisterError::WrongFile.into()),
        }
        Ok(())
    }

    /// Writes the code of a scalar register or of a constant.
    #[inline(always)]
    fn scalar(&mut self, field: Field, code: u32) -> Outcome {
        match field {
            Field::Source { at, width, .. } if code >> width == 0 => self.put(at, code),
            Field::Aligned { at, width, dropped } if code >> dropped >> width == 0 => self.put(at, code >> dropped),
            Field::SdwaSource { at, scalar } => {
                self.put(at, code);
                self.put_flag(scalar, true);
            }
            Field::SdwaMask { .. } if code == Reg::VCC.index() => {}
            Field::SdwaMask { at } if code >> 7 == 0 => self.put(at, 1 << 7 | code),
            _ => return Err(RegisterError::WrongFile.into()),
        }
        Ok(())
    }

    #[inline(always)]
    fn constant_code(&mut self, index: usize, info: &OperandInfo, operand: Operand) -> Outcome<u32> {
        if !info.accepts_inline_constant() {
            return Err(OperandProblem::NotRegister);
        }
        if !self.inst.keeps_literal(index)
            && let Some(value) = operand.imm()
            && let Some(code) = inline_code(value, info.value_type)
        {
            return Ok(code);
        }
        if !self.desc.accepts_literal(index, self.subtarget) {
            return Err(OperandProblem::NoLiteral);
        }
        self.set_literal(info, operand)?;
        Ok(LITERAL_CODE)
    }

    fn set_literal(&mut self, info: &OperandInfo, operand: Operand) -> Outcome {
        let literal = match operand {
            Operand::Imm(value) => {
                Literal::Bits(literal_bits(value, info.value_type).ok_or(OperandProblem::WideLiteral)?)
            }
            Operand::Symbol(reference) => Literal::Symbol(reference),
            Operand::Reg(_) | Operand::Label(_) => return Err(OperandProblem::NotNumber),
        };
        if self.literal.is_some_and(|other| other != literal) {
            return Err(OperandProblem::SecondLiteral);
        }
        self.literal = Some(literal);
        Ok(())
    }

    #[inline(always)]
    fn immediate(&mut self, field: Field, info: &OperandInfo, value: i64) -> Outcome {
        match field {
            Field::Unsigned { at, width } | Field::Signed { at, width } => {
                let is_legal = match field {
                    // MIR and assembly both write the 16 bits of a scalar instruction with either sign.
                    _ if matches!(info.name, OperandName::Simm16 | OperandName::Target) => fits(value, width.into()),
                    Field::Signed { .. } => matches!(value >> (width - 1), 0 | -1),
                    // MIR writes a set flag as 1 or -1.
                    _ => value >> width == 0 || (width == 1 && value == -1),
                };
                if !is_legal {
                    return Err(OperandProblem::OutOfRange(width));
                }
                self.put(at, value as u32 & ((1 << width) - 1));
            }
            Field::Biased { at } if matches!(value, 0 | 1) => self.put(at, value as u32 + 1),
            Field::Ranged { at, low, high } => {
                if !(i64::from(low)..=i64::from(high)).contains(&value) {
                    return Err(OperandProblem::WrongFormat);
                }
                self.put(at, value as u32);
            }
            Field::InlineInteger { at } => {
                let code = inline_code(value, ValueType::I32).filter(|code| *code < FIRST_FLOAT_CODE);
                self.put(at, code.ok_or(OperandProblem::NoLiteral)?);
            }
            Field::Scattered(positions) => return self.scatter(positions, info, value),
            Field::Ignored => {}
            // These only repeat what the source modifiers or the buffer's descriptor say.
            Field::Absent if value == 0 || is_redundant(info.name) => {}
            _ => return Err(OperandProblem::UnsupportedModifier),
        }
        Ok(())
    }

    fn scatter(&mut self, positions: [u8; SCATTERED_BITS], info: &OperandInfo, value: i64) -> Outcome {
        let asks_for_result = info.name == OperandName::Cpol && value & cpol::GLC != 0;
        if asks_for_result && self.desc.is(Flags::ATOMIC_NO_RETURN) {
            return Err(OperandProblem::NoReturn);
        }
        let mut rest = value as u64;
        while rest != 0 {
            let bit = rest.trailing_zeros();
            rest &= rest - 1;
            let position = positions.get(bit as usize).copied().unwrap_or(NO_BIT);
            // A packed source selects its high half for the high element unless it says otherwise.
            let is_implied = info.kind == OperandKind::PackedMods && bit == mods::OP_SEL_1.trailing_zeros();
            if position == NO_BIT && !is_implied {
                return Err(OperandProblem::UnsupportedModifier);
            }
            self.put_flag(position, true);
        }
        Ok(())
    }
}

fn is_redundant(name: OperandName) -> bool {
    use OperandName::*;
    matches!(name, OpSel | OpSelHi | NegLo | NegHi | Swz | ValidMask)
}
