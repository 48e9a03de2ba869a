//! Where each format keeps its opcode and its operands (CDNA3 manual, chapter 13; RDNA3 manual, chapter 15).

use crate::draft::Draft;
use crate::schema::Generation::{Cdna3, Rdna3};
use crate::schema::OperandName::*;
use crate::schema::{
    Field, Flags, Form, Format, NO_BIT, OperandFlags, OperandInfo, OperandKind, OperandName, Variant, Word,
};

/// Operand codes with a fixed meaning.
const SDWA_CODE: u64 = 0xf9;
const DPP_CODE: u64 = 0xfa;
const DPP8_CODE: u64 = 0xe8;
const EXEC_CODE: u64 = 0x7e;
const CDNA3_NO_SADDR: u64 = 0x7f;
const RDNA3_NULL: u64 = 0x7c;

/// The part of an instruction that its opcode decides.
pub struct Pattern {
    pub bits: u64,
    /// The bits that must match for the decoder to choose the opcode.
    pub mask: u64,
    /// The size in bytes, without a literal.
    pub size: u8,
}

/// Fills in the operands' fields for the draft's generation.
pub fn place(draft: &Draft, operands: &mut [OperandInfo]) -> Pattern {
    let layout = Layout { draft, operands };
    let fields: Vec<Field> = operands.iter().map(|operand| layout.field(operand)).collect();
    let variable = fields.iter().fold(0, |bits, field| bits | covered_bits(*field)) as u64;
    let size = layout.size();
    let (bits, ignored) = (layout.opcode_bits() | layout.implied_bits(), layout.ignored_bits());
    let all = if size == 4 { u64::from(u32::MAX) } else { u64::MAX };
    let is_atomic = draft.flags.intersects(Flags::ATOMIC_RETURN | Flags::ATOMIC_NO_RETURN);
    let return_bit = if is_atomic { bit(layout.cache_bits()[0]) as u64 } else { 0 };
    let bits = if draft.flags.contains(Flags::ATOMIC_RETURN) { bits | return_bit } else { bits };
    for (operand, field) in operands.iter_mut().zip(fields) {
        operand.fields[draft.generation as usize] = field;
    }
    Pattern { bits, mask: all & !variable & !ignored | return_bit, size }
}

fn bit(position: u8) -> u128 {
    if position == NO_BIT { 0 } else { 1 << position }
}

fn covered_bits(field: Field) -> u128 {
    let run = |at: u8, width: u8| ((1u128 << width) - 1) << at;
    match field {
        Field::Absent | Field::Literal => 0,
        Field::Unsigned { at, width } | Field::Signed { at, width } | Field::Aligned { at, width, .. } => {
            run(at, width)
        }
        Field::Biased { at } => run(at, 2),
        Field::Scattered(positions) => positions.into_iter().fold(0, |bits, position| bits | bit(position)),
        Field::Vector { at, width, agpr, high } | Field::Source { at, width, agpr, high } => {
            run(at, width) | bit(agpr) | bit(high)
        }
        Field::SdwaSource { at, scalar } => run(at, 8) | bit(scalar),
        Field::SdwaMask { at } => run(at, 8),
        Field::DualResult { at } => run(at, 7),
    }
}

fn unsigned(at: u8, width: u8) -> Field {
    Field::Unsigned { at, width }
}

fn scalar(at: u8, width: u8) -> Field {
    Field::Source { at, width, agpr: NO_BIT, high: NO_BIT }
}

fn when(condition: bool, position: u8) -> u8 {
    if condition { position } else { NO_BIT }
}

/// Which of the three sources an operand is, or holds the modifiers of.
fn source_position(name: OperandName) -> u8 {
    match name {
        Src1 | Src1Mods => 1,
        Src2 | Src2Mods => 2,
        _ => 0,
    }
}

/// An eight-bit vector register. In the short formats the top bit of a 16-bit operand selects the half.
fn vector(operand: &OperandInfo, at: u8, agpr: u8, high: u8) -> Field {
    let is_half = operand.bits == 16;
    match operand.flags.contains(OperandFlags::LOW_128) {
        true => Field::Vector { at, width: 7, agpr, high: when(is_half, at + 7) },
        false => Field::Vector { at, width: 8, agpr, high: when(is_half, high) },
    }
}

/// A nine-bit source.
fn source(operand: &OperandInfo, at: u8, agpr: u8, high: u8) -> Field {
    Field::Source { at, width: 9, agpr, high: when(operand.bits == 16, high) }
}

struct Layout<'a> {
    draft: &'a Draft<'a>,
    operands: &'a [OperandInfo],
}

impl Layout<'_> {
    fn has(&self, name: OperandName) -> bool {
        self.operands.iter().any(|operand| operand.name == name)
    }

    fn by_generation<T>(&self, cdna3: T, rdna3: T) -> T {
        match self.draft.generation {
            Cdna3 => cdna3,
            Rdna3 => rdna3,
        }
    }

    fn size(&self) -> u8 {
        use Format::*;
        let is_short = matches!(self.draft.format, Sop1 | Sop2 | Sopc | Sopk | Sopp | Vop1 | Vop2 | Vopc | Ldsdir);
        let extension = if self.draft.flags.intersects(Flags::DPP | Flags::SDWA) { 4 } else { 0 };
        extension + if is_short { 4 } else { 8 }
    }

    /// The position of the first source's code, which also announces a DPP or SDWA dword.
    fn src0_position(&self) -> u8 {
        if matches!(self.draft.format, Format::Vop3 | Format::Vop3p) { 32 } else { 0 }
    }

    fn opcode_bits(&self) -> u64 {
        let segment = |segment: u64| 0x37 << 26 | segment << self.by_generation(14, 16);
        let (prefix, at): (u64, u8) = match self.draft.format {
            Format::Sop1 => (0x17d << 23, 8),
            Format::Sop2 => (0x2 << 30, 23),
            Format::Sopc => (0x17e << 23, 16),
            Format::Sopk => (0xb << 28, 23),
            Format::Sopp => (0x17f << 23, 16),
            Format::Smem => (self.by_generation(0x30, 0x3d) << 26, 18),
            Format::Vop1 => (0x3f << 25, 9),
            Format::Vop2 | Format::Pseudo => (0, 25),
            Format::Vopc => (0x3e << 25, 17),
            Format::Vop3 => (self.by_generation(0x34, 0x35) << 26, 16),
            Format::Vop3p => (self.by_generation(0x1a7, 0x198) << 23, 16),
            Format::Vopd => (0x32 << 26, 17),
            Format::Vinterp => (0xcd << 24, 16),
            Format::Ldsdir => (0xce << 24, 20),
            Format::Ds => (0x36 << 26, self.by_generation(17, 18)),
            Format::Flat => (segment(0), 18),
            Format::Scratch => (segment(1), 18),
            Format::Global => (segment(2), 18),
            Format::Mubuf => (0x38 << 26, 18),
            Format::Mtbuf => (0x3a << 26, 15),
            Format::Exp => (0x3e << 26, 0),
        };
        prefix | u64::from(self.draft.number) << at
    }

    /// The bits that select the opcode's form and variant.
    fn implied_bits(&self) -> u64 {
        let draft = self.draft;
        let words = draft.words.iter().fold(0, |bits, word| bits | 1 << self.word_position(*word));
        let extension = match draft.form {
            Form::Plain | Form::E32 | Form::E64 => 0,
            Form::Sdwa => SDWA_CODE,
            Form::Dpp | Form::E64Dpp => DPP_CODE,
            Form::Dpp8 | Form::E64Dpp8 => DPP8_CODE,
        };
        let of_format = match draft.format {
            Format::Smem => self.implied_scalar_address(),
            Format::Flat | Format::Global | Format::Scratch => self.implied_flat_address(),
            Format::Vop3 if draft.variant.contains(Variant::NO_SDST) => EXEC_CODE,
            Format::Vop3p => self.ignored_bits(),
            // Without a choice, SDWA selects the whole result.
            Format::Vop1 if draft.row.has("sdwa-source-only") && draft.form == Form::Sdwa => 6 << 40,
            _ => 0,
        };
        words | extension << self.src0_position() | of_format
    }

    fn word_position(&self, word: Word) -> u8 {
        match word {
            Word::Offen => self.by_generation(12, 54),
            Word::Idxen => self.by_generation(13, 55),
            Word::Lds => 16,
            Word::Tfe => 53,
            Word::Gds => self.by_generation(16, 17),
            Word::Done => 11,
            Word::RowEn => 13,
        }
    }

    fn implied_scalar_address(&self) -> u64 {
        let (offset, soffset) = (self.has(Offset), self.has(Soffset));
        let cdna3 = u64::from(offset) << 17 | u64::from(offset && soffset) << 14;
        self.by_generation(cdna3, if offset && !soffset { RDNA3_NULL << 57 } else { 0 })
    }

    fn implied_flat_address(&self) -> u64 {
        let format = self.draft.format;
        let no_saddr = self.by_generation(if format == Format::Flat { 0 } else { CDNA3_NO_SADDR }, RDNA3_NULL);
        let enables_vaddr = u64::from(format == Format::Scratch && self.has(Vaddr)) << self.by_generation(13, 55);
        enables_vaddr | if self.has(Saddr) { 0 } else { no_saddr << 48 }
    }

    /// The bits that belong to no operand, and that the decoder still accepts either way.
    fn ignored_bits(&self) -> u64 {
        let draft = self.draft;
        match draft.format {
            Format::Vop3 if draft.variant.contains(Variant::NO_SDST) => 0xff,
            Format::Vop3p if !draft.flags.contains(Flags::MFMA) => {
                let is_selected = |position: usize| self.has(OpSelHi) && self.has([Src0, Src1, Src2][position]);
                (0..3).filter(|position| !is_selected(*position)).map(|position| 1 << OP_SEL_HI[position]).sum()
            }
            _ => 0,
        }
    }

    /// The positions of the cache policy's bits: GLC or SC0, SLC or NT, DLC, swizzle, SC1.
    fn cache_bits(&self) -> [u8; 5] {
        const NONE: u8 = NO_BIT;
        match (self.draft.format, self.draft.generation) {
            (Format::Smem, Cdna3) => [16, NONE, NONE, NONE, NONE],
            (Format::Smem, Rdna3) => [14, NONE, 13, NONE, NONE],
            (Format::Mubuf, Cdna3) => [14, 17, NONE, NONE, 15],
            (Format::Mtbuf, Cdna3) => [14, 54, NONE, NONE, 53],
            (Format::Mubuf | Format::Mtbuf, Rdna3) => [14, 12, 13, NONE, NONE],
            (Format::Flat | Format::Global | Format::Scratch, Cdna3) => [16, 17, NONE, NONE, 25],
            (Format::Flat | Format::Global | Format::Scratch, Rdna3) => [14, 15, 13, NONE, NONE],
            _ => [NONE; 5],
        }
    }

    fn field(&self, operand: &OperandInfo) -> Field {
        use Format::*;
        // A matrix instruction's tied accumulator has a field of its own.
        let is_implied = operand.tied_to.is_some() && !self.draft.variant.contains(Variant::TIED);
        let is_swapped_source = operand.name == Src0 && self.has(Vdst1);
        let field = match self.draft.format {
            Pseudo => Some(Field::Absent),
            _ if operand.kind == OperandKind::Literal => Some(Field::Literal),
            Vop1 if operand.name == Vdst1 => Some(source(operand, 0, NO_BIT, 7)),
            Ds if operand.name == Vdst1 => Some(vector(operand, 32, NO_BIT, NO_BIT)),
            _ if is_implied || is_swapped_source => Some(Field::Absent),
            _ if matches!(operand.name, Old | OpSel | OpSelHi | NegLo | NegHi | Swz) => Some(Field::Absent),
            _ if operand.name == Cpol => Some(Field::Scattered(self.cache_bits())),
            Sop1 | Sop2 | Sopc | Sopk | Sopp => self.scalar_alu(operand),
            Smem => self.scalar_memory(operand),
            Vop1 | Vop2 | Vopc => {
                self.sdwa(operand).or_else(|| self.dpp(operand)).or_else(|| self.short_vector(operand))
            }
            Vop3 | Vinterp => self.dpp(operand).or_else(|| self.vop3(operand)),
            Vop3p => self.dpp(operand).or_else(|| self.vop3p(operand)),
            Vopd => self.dual(operand),
            Ds => self.lds(operand),
            Flat | Global | Scratch => self.flat(operand),
            Mubuf | Mtbuf => self.buffer(operand),
            Exp | Ldsdir => self.graphics(operand),
        };
        field.unwrap_or_else(|| {
            panic!("{}: {:?} has no place for {:?}", self.draft.name, self.draft.format, operand.name)
        })
    }

    fn scalar_alu(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match (operand.name, self.draft.format) {
            (Sdst, _) | (Src0, Format::Sopk) => scalar(16, 7),
            (Src0, _) => scalar(0, 8),
            (Src1, _) => scalar(8, 8),
            (Simm16, Format::Sop1) => unsigned(0, 8),
            (Simm16, Format::Sopc) => unsigned(8, 8),
            (Simm16, _) if operand.kind != OperandKind::Signed => unsigned(0, 16),
            (Simm16 | Target, _) => Field::Signed { at: 0, width: 16 },
            _ => return None,
        })
    }

    fn scalar_memory(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Sdata if operand.kind == OperandKind::Number => unsigned(6, 7),
            Sdst | Sdata => scalar(6, 7),
            Sbase => Field::Aligned { at: 0, width: 6, dropped: 1 },
            Offset => Field::Signed { at: 32, width: 21 },
            Soffset if self.draft.generation == Cdna3 && !self.has(Offset) => scalar(32, 7),
            Soffset => scalar(57, 7),
            _ => return None,
        })
    }

    fn short_vector(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vector(operand, 17, NO_BIT, NO_BIT),
            Sdst => scalar(17, 8),
            Src0 => source(operand, 0, NO_BIT, 7),
            Src1 => vector(operand, 9, NO_BIT, NO_BIT),
            _ => return None,
        })
    }

    fn sdwa(&self, operand: &OperandInfo) -> Option<Field> {
        if self.draft.form != Form::Sdwa {
            return None;
        }
        let group = 48 + 8 * source_position(operand.name);
        Some(match operand.name {
            Sdst => Field::SdwaMask { at: 40 },
            Src0 => Field::SdwaSource { at: 32, scalar: 55 },
            Src1 => Field::SdwaSource { at: 9, scalar: 63 },
            Src0Mods | Src1Mods if operand.kind == OperandKind::Sext => {
                Field::Scattered([NO_BIT, NO_BIT, NO_BIT, NO_BIT, group + 3])
            }
            Src0Mods | Src1Mods => Field::Scattered([group + 4, group + 5, NO_BIT, NO_BIT, NO_BIT]),
            DstSel => unsigned(40, 3),
            DstUnused => unsigned(43, 2),
            Clamp if self.has(Sdst) => Field::Absent,
            Clamp => unsigned(45, 1),
            Omod => unsigned(46, 2),
            Src0Sel => unsigned(48, 3),
            Src1Sel => unsigned(56, 3),
            _ => return None,
        })
    }

    fn dpp(&self, operand: &OperandInfo) -> Option<Field> {
        if !self.draft.flags.contains(Flags::DPP) {
            return None;
        }
        let at = self.src0_position() + 32;
        let neg = at + 20 + 2 * source_position(operand.name);
        Some(match (operand.name, self.draft.form) {
            (Src0, _) => vector(operand, at, NO_BIT, 11),
            (Src0Mods | Src1Mods, Form::Dpp) => Field::Scattered([neg, neg + 1, NO_BIT, NO_BIT, NO_BIT]),
            (Src0Mods | Src1Mods, Form::Dpp8) => Field::Absent,
            // MIR has no operand for RDNA's fetch-inactive bit, so it is the top bit of this one.
            (DppCtrl, _) => unsigned(at + 8, self.by_generation(9, 11)),
            (BoundCtrl, _) => unsigned(at + 19, 1),
            (BankMask, _) => unsigned(at + 24, 4),
            (RowMask, _) => unsigned(at + 28, 4),
            (Dpp8, _) => unsigned(at + 8, 24),
            (FetchInactive, _) => Field::Biased { at: self.src0_position() },
            _ => return None,
        })
    }

    fn vop3(&self, operand: &OperandInfo) -> Option<Field> {
        let position = source_position(operand.name);
        Some(match operand.name {
            Vdst => vector(operand, 0, NO_BIT, 14),
            Sdst if self.has(Vdst) => scalar(8, 7),
            Sdst => scalar(0, 8),
            Src0 | Src1 | Src2 => source(operand, 32 + 9 * position, NO_BIT, 11 + position),
            Src0Mods | Src1Mods | Src2Mods => self.vop3_modifiers(operand, position),
            Clamp => unsigned(15, 1),
            Omod => unsigned(59, 2),
            WaitExp => unsigned(8, 3),
            _ => return None,
        })
    }

    fn vop3_modifiers(&self, operand: &OperandInfo, position: u8) -> Field {
        let selects = self.has(OpSel);
        let (op_sel, result_op_sel) =
            (when(selects, 11 + position), when(selects && position == 0 && self.has(Vdst), 14));
        // A carry, and an interpolation's wait count, take the place of the absolute-value bits.
        let has_abs = !(self.has(Vdst) && self.has(Sdst) || self.has(WaitExp));
        match operand.kind {
            OperandKind::Sext => Field::Scattered([NO_BIT, NO_BIT, op_sel, result_op_sel, 61 + position]),
            _ => Field::Scattered([61 + position, when(has_abs, 8 + position), op_sel, result_op_sel, NO_BIT]),
        }
    }

    fn vop3p(&self, operand: &OperandInfo) -> Option<Field> {
        let position = source_position(operand.name);
        let is_mfma = self.draft.flags.contains(Flags::MFMA);
        let may_be_agpr = is_mfma && operand.flags.contains(OperandFlags::AGPR);
        let selects = self.has(OpSel);
        Some(match operand.name {
            Vdst => vector(operand, 0, when(is_mfma, 15), NO_BIT),
            Src0 | Src1 | Src2 => {
                source(operand, 32 + 9 * position, when(may_be_agpr, [59, 60, 15][usize::from(position)]), NO_BIT)
            }
            Src0Mods | Src1Mods | Src2Mods => {
                let op_sel_hi = when(selects, OP_SEL_HI[usize::from(position)]);
                Field::Scattered([61 + position, 8 + position, when(selects, 11 + position), op_sel_hi, NO_BIT])
            }
            Clamp => unsigned(15, 1),
            Cbsz => unsigned(8, 3),
            Abid => unsigned(11, 4),
            Blgp => unsigned(61, 3),
            _ => return None,
        })
    }

    fn dual(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vector(operand, 56, NO_BIT, NO_BIT),
            VdstY => Field::DualResult { at: 49 },
            Src0Y => source(operand, 32, NO_BIT, NO_BIT),
            Src1Y => vector(operand, 41, NO_BIT, NO_BIT),
            _ => return self.short_vector(operand),
        })
    }

    fn lds(&self, operand: &OperandInfo) -> Option<Field> {
        let data = |at| vector(operand, at, self.by_generation(25, NO_BIT), NO_BIT);
        Some(match operand.name {
            Vaddr => vector(operand, 32, NO_BIT, NO_BIT),
            // The global wave sync instructions keep their value where others keep an address.
            Data0 if !self.has(Vdst) && self.draft.words.contains(&Word::Gds) => data(32),
            Data0 => data(40),
            Data1 => data(48),
            Vdst => data(56),
            Offset => unsigned(0, 16),
            Offset0 => unsigned(0, 8),
            Offset1 => unsigned(8, 8),
            Gds => self.by_generation(Field::Absent, unsigned(17, 1)),
            _ => return None,
        })
    }

    fn flat(&self, operand: &OperandInfo) -> Option<Field> {
        let data = |at| vector(operand, at, self.by_generation(55, NO_BIT), NO_BIT);
        Some(match operand.name {
            Vaddr => vector(operand, 32, NO_BIT, NO_BIT),
            Vdata => data(40),
            Vdst => data(56),
            Saddr => scalar(48, 7),
            Offset if self.draft.format == Format::Flat => unsigned(0, 12),
            Offset => Field::Signed { at: 0, width: 13 },
            _ => return None,
        })
    }

    fn buffer(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vaddr => vector(operand, 32, NO_BIT, NO_BIT),
            Vdst | Vdata => vector(operand, 40, self.by_generation(55, NO_BIT), NO_BIT),
            Srsrc => Field::Aligned { at: 48, width: 5, dropped: 2 },
            Soffset => scalar(56, 8),
            Offset => unsigned(0, 12),
            BufferFormat => unsigned(19, 7),
            _ => return None,
        })
    }

    fn graphics(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vector(operand, 0, NO_BIT, NO_BIT),
            AttrChan => unsigned(8, 2),
            Attr => unsigned(10, 6),
            WaitVdst => unsigned(16, 4),
            Enable => unsigned(0, 4),
            ExportTarget => unsigned(4, 6),
            Src0 | Src1 | Src2 => vector(operand, 32 + 8 * source_position(operand.name), NO_BIT, NO_BIT),
            Src3 => vector(operand, 56, NO_BIT, NO_BIT),
            ValidMask | Compressed => Field::Absent,
            _ => return None,
        })
    }
}

/// The positions of VOP3P's `op_sel_hi` bits.
const OP_SEL_HI: [u8; 3] = [59, 60, 14];
