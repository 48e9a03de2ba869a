//! Gives an opcode its fixed bits, and each of its operands a field.
//!
//! `positions` has what differs between generations, and `fields` what they share.

mod fields;
mod positions;

pub use self::positions::{CDNA2, CDNA3, Layout, RDNA3, RDNA4};

use self::fields::{OP_SEL_HI, SCALED_PRODUCT};
use self::positions::{CacheBits, Header};
use crate::draft::Draft;
use crate::schema::OperandName::*;
use crate::schema::{Field, Flags, Form, Format, NO_BIT, OperandInfo, OperandName, RANGED_WIDTH, Variant, Word};

/// The operand codes that announce a further dword, in the place of the first source.
const SDWA_CODE: u128 = 0xf9;
const DPP_CODE: u128 = 0xfa;
const DPP8_CODE: u128 = 0xe8;
const EXEC_CODE: u128 = 0x7e;
/// The field of VOP3's result.
const VOP3_RESULT: u128 = 0xff;
/// The source modifiers of the DPP dword, after a long format that has its own.
const LONG_DPP_MODIFIERS: u128 = 0xf << 84;
/// SDWA's `dst_sel:DWORD`, in its place.
const SDWA_WHOLE_RESULT: u128 = 6 << 40;

/// The operand code of M0 on the generations whose opcodes imply it.
const M0_CODE: u128 = 0x7d;
/// The number of `v_mfma_ld_scale_b32`, which is the first half of a scaled MFMA.
const LOAD_SCALE_NUMBER: u128 = 0x2c;
/// The bit of `abid` by which an MFMA says that scales come before it.
const FOLLOWS_SCALES: u128 = 1 << 11;
/// The third source of `v_mfma_ld_scale_b32`, which it does not read.
const IDLE_SCALE_SOURCE: u128 = 0x1ff << 50;

const EXPORT_DONE: u8 = 11;
const EXPORT_ROW_ENABLE: u8 = 13;

/// The part of an instruction that its opcode decides.
pub struct Pattern {
    pub bits: u128,
    /// The bits that must match for the decoder to choose the opcode.
    pub mask: u128,
    /// The size in bytes, without a literal. It is at most 16, and zero for a pseudo instruction.
    pub size: u8,
}

/// Returns the opcode's pattern on the draft's generation, and its operands' fields. A pseudo instruction has none.
pub fn place(draft: &Draft, operands: &[OperandInfo]) -> (Pattern, Vec<Field>) {
    if draft.format == Format::Pseudo {
        return (Pattern { bits: 0, mask: 0, size: 0 }, Vec::new());
    }
    let placer = Placer { draft, operands, layout: draft.family().layout };
    let fields: Vec<Field> = operands.iter().map(|operand| placer.field(operand)).collect();
    (placer.pattern(&fields), fields)
}

fn bit(position: u8) -> u128 {
    if position == NO_BIT { 0 } else { 1 << position }
}

fn covered_bits(field: Field) -> u128 {
    let run = |at: u8, width: u8| ((1u128 << width) - 1) << at;
    match field {
        Field::Absent | Field::Ignored | Field::Literal => 0,
        Field::Unsigned { at, width } | Field::Signed { at, width } | Field::Aligned { at, width, .. } => {
            run(at, width)
        }
        Field::Biased { at } => run(at, 2),
        Field::Scattered(positions) => positions.into_iter().fold(0, |bits, position| bits | bit(position)),
        Field::Vector { at, width, agpr, high } | Field::Source { at, width, agpr, high } => {
            run(at, width) | bit(agpr) | bit(high)
        }
        Field::SdwaSource { at, scalar } => run(at, 8) | bit(scalar),
        Field::Ranged { at, .. } => run(at, RANGED_WIDTH),
        Field::SdwaMask { at } | Field::InlineInteger { at } => run(at, 8),
        Field::DualResult { at } => run(at, 7),
    }
}

/// Places one opcode of one generation.
struct Placer<'a> {
    draft: &'a Draft<'a>,
    operands: &'a [OperandInfo],
    layout: &'static Layout,
}

impl Placer<'_> {
    fn has(&self, name: OperandName) -> bool {
        self.operands.iter().any(|operand| operand.name == name)
    }

    fn header(&self) -> Header {
        let Draft { name, generation, format, .. } = self.draft;
        (self.layout.header)(*format).unwrap_or_else(|| panic!("{name}: {generation:?} has no format {format:?}"))
    }

    /// The position of the first source's code, which also announces a DPP or SDWA dword.
    fn src0_position(&self) -> u8 {
        if matches!(self.draft.format, Format::Vop3 | Format::Vop3p) { 32 } else { 0 }
    }

    fn pattern(&self, fields: &[Field]) -> Pattern {
        let flags = self.draft.flags;
        let header = self.header();
        let mut size = header.size;
        if flags.intersects(Flags::DPP | Flags::SDWA) {
            size += 4;
        }
        let mut bits = header.prefix | u128::from(self.draft.number) << header.number | self.implied_bits();
        if self.has(Scale0) {
            size += header.size;
            bits = header.prefix | LOAD_SCALE_NUMBER << header.number | (bits | FOLLOWS_SCALES) << SCALED_PRODUCT;
        }
        assert!(usize::from(size) <= size_of::<u128>(), "{} is longer than 128 bits", self.draft.name);

        let all = u128::MAX >> (u128::BITS - 8 * u32::from(size));
        let variable = fields.iter().fold(0, |bits, field| bits | covered_bits(*field));
        assert_eq!(variable & !all, 0, "{} has an operand beyond its end", self.draft.name);
        let mut mask = all & !variable & !self.ignored_bits();

        // One bit of the cache policy tells an atomic that returns a value from one that does not.
        if flags.intersects(Flags::ATOMIC_RETURN | Flags::ATOMIC_NO_RETURN)
            && let Some([returns, ..]) = self.cache_bits()
        {
            mask |= bit(returns);
            if flags.contains(Flags::ATOMIC_RETURN) {
                bits |= bit(returns);
            }
        }
        Pattern { bits, mask, size }
    }

    /// The bits that select the opcode's form and variant.
    fn implied_bits(&self) -> u128 {
        let draft = self.draft;
        let words = draft.words.iter().fold(0, |bits, word| bits | bit(self.word_position(*word)));
        let extension = match draft.form {
            Form::Plain | Form::E32 | Form::E64 => 0,
            Form::Sdwa => SDWA_CODE,
            Form::Dpp | Form::E64Dpp => DPP_CODE,
            Form::Dpp8 | Form::E64Dpp8 => DPP8_CODE,
        };
        let of_format = match draft.format {
            Format::Sop1 if draft.row.has("names-m0") => M0_CODE,
            Format::Smem => self.implied_scalar_address(),
            Format::Flat | Format::Global | Format::Scratch => self.implied_flat_address(),
            Format::Vop3 if draft.variant.contains(Variant::NO_SDST) => EXEC_CODE,
            Format::Vop3p => self.idle_op_sel_hi(),
            Format::Vop1 if draft.row.has("sdwa-source-only") && draft.form == Form::Sdwa => SDWA_WHOLE_RESULT,
            _ => 0,
        };
        words | extension << self.src0_position() | of_format
    }

    fn word_position(&self, word: Word) -> u8 {
        let position = match word {
            Word::Offen => self.layout.buffer.offen,
            Word::Idxen => self.layout.buffer.idxen,
            Word::Lds if self.draft.flags.contains(Flags::FLAT) => self.layout.flat.lds,
            Word::Lds => self.layout.buffer.lds,
            Word::Tfe => self.layout.buffer.tfe,
            Word::Gds => self.layout.lds.gds_bit,
            Word::Done => EXPORT_DONE,
            Word::RowEn => EXPORT_ROW_ENABLE,
        };
        assert_ne!(position, NO_BIT, "{}: the layout has no bit for {word:?}", self.draft.name);
        position
    }

    fn implied_scalar_address(&self) -> u128 {
        if !self.has(Offset) {
            0
        } else if self.has(Soffset) {
            self.layout.scalar_memory.both_offsets
        } else {
            self.layout.scalar_memory.only_offset
        }
    }

    fn implied_flat_address(&self) -> u128 {
        let flat = &self.layout.flat;
        let format = self.draft.format;
        let mut bits = 0;
        if format == Format::Scratch && self.has(Vaddr) {
            bits |= bit(flat.scratch_has_vaddr);
        }
        if !self.has(Saddr) {
            let code = if format == Format::Flat { flat.flat_no_saddr } else { flat.segment_no_saddr };
            bits |= code << flat.saddr;
        }
        bits
    }

    /// The bits that belong to no operand, and that the decoder still accepts either way.
    fn ignored_bits(&self) -> u128 {
        let draft = self.draft;
        let mut bits = 0;
        if draft.format == Format::Vop3 && draft.variant.contains(Variant::NO_SDST) {
            bits |= VOP3_RESULT;
        }
        if draft.format == Format::Vop3p {
            bits |= self.idle_op_sel_hi();
        }
        if draft.format == Format::Mubuf {
            bits |= self.layout.buffer.untyped_idle_bits;
        }
        if draft.ignores_policy()
            && let Some(cache) = self.cache_bits()
        {
            bits |= covered_bits(Field::Scattered(cache));
        }
        if self.has(Scale0) {
            bits |= IDLE_SCALE_SOURCE | bit(OP_SEL_HI[2]);
        }
        if draft.form == Form::E64Dpp {
            bits |= LONG_DPP_MODIFIERS;
        }
        bits
    }

    /// The `op_sel_hi` bits that a VOP3P instruction has no use for. The encoder sets them.
    fn idle_op_sel_hi(&self) -> u128 {
        if self.draft.flags.contains(Flags::MFMA) {
            return 0;
        }
        let mut bits = 0;
        for (source, position) in [Src0, Src1, Src2].into_iter().zip(OP_SEL_HI) {
            if !self.has(OpSelHi) || !self.has(source) {
                bits |= bit(position);
            }
        }
        bits
    }

    /// The positions of the cache policy's bits, if the format has one.
    fn cache_bits(&self) -> Option<CacheBits> {
        match self.draft.format {
            Format::Smem => Some(self.layout.scalar_memory.cache),
            Format::Mubuf => Some(self.layout.buffer.untyped_cache),
            Format::Mtbuf => Some(self.layout.buffer.typed_cache),
            Format::Flat | Format::Global | Format::Scratch => Some(self.layout.flat.cache),
            _ => None,
        }
    }
}
