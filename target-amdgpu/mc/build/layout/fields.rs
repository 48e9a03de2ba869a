//! The field of each operand in each format. The numbers are the bit positions that all generations share.

use super::Placer;
use crate::forms::index_key_width;
use crate::schema::OperandName::*;
use crate::schema::{
    Field, Flags, Form, Format, NO_BIT, OperandFlags, OperandInfo, OperandKind, OperandName, SCATTERED_BITS, Word,
};

/// The positions of VOP3P's `op_sel_hi` bits, for the three sources.
pub const OP_SEL_HI: [u8; 3] = [59, 60, 14];
/// The positions of the bits that put an MFMA's three sources in AGPRs. The last is also the result's.
const MFMA_AGPR: [u8; 3] = [59, 60, 15];
/// Where the product itself starts in a scaled MFMA, after the instruction that loads its scales.
pub const SCALED_PRODUCT: u8 = 64;
/// The truth table of `v_bitop3` takes the places of `neg`, `abs` and `omod`.
const TRUTH_TABLE: [u8; 8] = [61, 62, 63, 8, 9, 10, 59, 60];

pub const fn unsigned(at: u8, width: u8) -> Field {
    Field::Unsigned { at, width }
}

/// The code of a scalar register or of a constant.
pub const fn scalar(at: u8, width: u8) -> Field {
    Field::Source { at, width, agpr: NO_BIT, high: NO_BIT }
}

/// The positions of the low bits of a [`Field::Scattered`], and none for the others.
pub const fn padded(positions: &[u8]) -> [u8; SCATTERED_BITS] {
    let mut all = [NO_BIT; SCATTERED_BITS];
    all.split_at_mut(positions.len()).0.copy_from_slice(positions);
    all
}

/// A number whose bits, from the lowest, are at these positions.
fn scattered(positions: &[u8]) -> Field {
    Field::Scattered(padded(positions))
}

/// The format of an MFMA's factor, which must be one of those that have the factor's width.
fn factor_format(factor_bits: u16, at: u8) -> Field {
    match factor_bits {
        256 => Field::Ranged { at, low: 0, high: 1 },
        192 => Field::Ranged { at, low: 2, high: 3 },
        128 => Field::Ranged { at, low: 4, high: 4 },
        _ => panic!("no format has a factor of {factor_bits} bits"),
    }
}

/// The position, if the instruction has the bit.
fn when(has_bit: bool, position: u8) -> u8 {
    if has_bit { position } else { NO_BIT }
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
    if operand.flags.contains(OperandFlags::LOW_128) {
        Field::Vector { at, width: 7, agpr, high: when(is_half, at + 7) }
    } else {
        Field::Vector { at, width: 8, agpr, high: when(is_half, high) }
    }
}

/// A vector register that no other bit qualifies.
fn vgpr(operand: &OperandInfo, at: u8) -> Field {
    vector(operand, at, NO_BIT, NO_BIT)
}

/// A nine-bit source.
fn source(operand: &OperandInfo, at: u8, agpr: u8, high: u8) -> Field {
    Field::Source { at, width: 9, agpr, high: when(operand.bits == 16, high) }
}

/// The positions of a source's modifiers, named as their bits are in `imm::mods`.
struct Modifiers {
    neg: u8,
    abs: u8,
    op_sel_0: u8,
    op_sel_1: u8,
    sext: u8,
}

impl Modifiers {
    const NONE: Modifiers = Modifiers { neg: NO_BIT, abs: NO_BIT, op_sel_0: NO_BIT, op_sel_1: NO_BIT, sext: NO_BIT };

    fn field(self) -> Field {
        scattered(&[self.neg, self.abs, self.op_sel_0, self.op_sel_1, self.sext])
    }
}

impl Placer<'_> {
    pub(super) fn field(&self, operand: &OperandInfo) -> Field {
        let draft = self.draft;
        let field = self.field_in_any_format(operand).or_else(|| self.field_in_format(operand));
        field.unwrap_or_else(|| panic!("{}: {:?} has no place for {:?}", draft.name, draft.format, operand.name))
    }

    fn field_in_any_format(&self, operand: &OperandInfo) -> Option<Field> {
        if operand.kind == OperandKind::Literal {
            return Some(Field::Literal);
        }
        // A swap keeps its second result where other instructions keep their first source.
        let is_swapped_source = operand.name == Src0 && self.has(Vdst1);
        if self.draft.implies(operand) || is_swapped_source {
            return Some(Field::Absent);
        }
        match operand.name {
            Old | OpSel | OpSelHi | NegLo | NegHi | Swz => Some(Field::Absent),
            Cpol if self.draft.ignores_policy() => Some(Field::Ignored),
            Cpol => self.cache_bits().map(Field::Scattered),
            _ => None,
        }
    }

    fn field_in_format(&self, operand: &OperandInfo) -> Option<Field> {
        use Format::*;
        let extension = if self.draft.form == Form::Sdwa {
            self.sdwa(operand)
        } else if self.draft.flags.contains(Flags::DPP) {
            self.dpp(operand)
        } else {
            None
        };
        if extension.is_some() {
            return extension;
        }
        match self.draft.format {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => self.scalar_alu(operand),
            Smem => self.scalar_memory(operand),
            Vop1 | Vop2 | Vopc => self.short_vector(operand),
            Vop3 | Vinterp => self.vop3(operand),
            Vop3p if self.draft.flags.contains(Flags::MFMA) => self.mfma(operand),
            Vop3p => self.vop3p(operand),
            Vopd => self.dual(operand),
            Ds => self.lds(operand),
            Flat | Global | Scratch => self.flat(operand),
            Mubuf | Mtbuf => self.buffer(operand),
            Exp | Ldsdir => self.graphics(operand),
            Pseudo => None,
        }
    }

    fn scalar_alu(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match (operand.name, self.draft.format) {
            (Sdst, _) | (Src0, Format::Sopk) => scalar(16, 7),
            (Src0, _) if operand.kind == OperandKind::Barrier => Field::InlineInteger { at: 0 },
            (Src0, _) => scalar(0, 8),
            (Src1, _) => scalar(8, 8),
            (Simm16, Format::Sop1) => unsigned(0, 8),
            (Simm16, Format::Sopc) => unsigned(8, 8),
            (Simm16, _) if !matches!(operand.kind, OperandKind::Signed | OperandKind::Barrier) => unsigned(0, 16),
            (Simm16 | Target, _) => Field::Signed { at: 0, width: 16 },
            _ => return None,
        })
    }

    fn scalar_memory(&self, operand: &OperandInfo) -> Option<Field> {
        let positions = &self.layout.scalar_memory;
        Some(match operand.name {
            Sdata if self.draft.row.has("prefetch") => unsigned(6, 5),
            Sdata if operand.kind == OperandKind::Number => unsigned(6, 7),
            Sdst | Sdata => scalar(6, 7),
            Sbase => Field::Aligned { at: 0, width: 6, dropped: 1 },
            Offset => positions.offset,
            Soffset if self.has(Offset) => positions.soffset,
            Soffset => positions.lone_soffset,
            _ => return None,
        })
    }

    fn short_vector(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vgpr(operand, 17),
            Sdst => scalar(17, 8),
            Src0 | Vdst1 => source(operand, 0, NO_BIT, 7),
            Src1 => vgpr(operand, 9),
            _ => return None,
        })
    }

    fn sdwa(&self, operand: &OperandInfo) -> Option<Field> {
        // Each source has a byte for its selector and its modifiers.
        let byte = 48 + 8 * source_position(operand.name);
        Some(match operand.name {
            Sdst => Field::SdwaMask { at: 40 },
            Src0 => Field::SdwaSource { at: 32, scalar: 55 },
            Src1 => Field::SdwaSource { at: 9, scalar: 63 },
            Src0Mods | Src1Mods if operand.kind == OperandKind::Sext => {
                Modifiers { sext: byte + 3, ..Modifiers::NONE }.field()
            }
            Src0Mods | Src1Mods => Modifiers { neg: byte + 4, abs: byte + 5, ..Modifiers::NONE }.field(),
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
        let dword = self.src0_position() + 32;
        let neg = dword + 20 + 2 * source_position(operand.name);
        Some(match (operand.name, self.draft.form) {
            (Src0, _) => vector(operand, dword, NO_BIT, 11),
            (Src0Mods | Src1Mods, Form::Dpp) => Modifiers { neg, abs: neg + 1, ..Modifiers::NONE }.field(),
            (Src0Mods | Src1Mods, Form::Dpp8) => Field::Absent,
            (DppCtrl, _) => unsigned(dword + 8, self.layout.dpp_control_width),
            (BoundCtrl, _) => unsigned(dword + 19, 1),
            (BankMask, _) => unsigned(dword + 24, 4),
            (RowMask, _) => unsigned(dword + 28, 4),
            (Dpp8, _) => unsigned(dword + 8, 24),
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
            Src0 | Src1 | Src2 | Vdst1 => source(operand, 32 + 9 * position, NO_BIT, 11 + position),
            Src0Mods | Src1Mods | Src2Mods => self.vop3_modifiers(operand, position).field(),
            Clamp => unsigned(15, 1),
            Omod => unsigned(59, 2),
            WaitExp => unsigned(8, 3),
            Bitop3 => scattered(&TRUTH_TABLE),
            // These take the places of `op_sel`.
            ByteSel if self.has(DstIn) => unsigned(13, 2),
            ByteSel => scattered(&[12, 11]),
            FetchInactive => unsigned(11, 1),
            BoundCtrl => unsigned(12, 1),
            _ => return None,
        })
    }

    fn vop3_modifiers(&self, operand: &OperandInfo, position: u8) -> Modifiers {
        let selects = self.has(OpSel);
        // The first source's modifiers also hold the bit that selects the result's half.
        let selects_result = selects && position == 0 && self.has(Vdst);
        let halves =
            Modifiers { op_sel_0: when(selects, 11 + position), op_sel_1: when(selects_result, 14), ..Modifiers::NONE };
        if self.has(Bitop3) {
            return halves;
        }
        if operand.kind == OperandKind::Sext {
            return Modifiers { sext: 61 + position, ..halves };
        }
        // A carry, and an interpolation's wait count, take the place of the absolute-value bits.
        let has_carry = self.has(Vdst) && self.has(Sdst);
        let has_abs = !has_carry && !self.has(WaitExp);
        Modifiers { neg: 61 + position, abs: when(has_abs, 8 + position), ..halves }
    }

    fn vop3p(&self, operand: &OperandInfo) -> Option<Field> {
        let position = source_position(operand.name);
        let selects = self.has(OpSel);
        Some(match operand.name {
            Vdst => vgpr(operand, 0),
            Src0 | Src1 | Src2 => source(operand, 32 + 9 * position, NO_BIT, NO_BIT),
            Src0Mods | Src1Mods | Src2Mods => {
                let op_sel_0 = when(selects, 11 + position);
                let op_sel_1 = when(selects, OP_SEL_HI[usize::from(position)]);
                Modifiers { neg: 61 + position, abs: 8 + position, op_sel_0, op_sel_1, sext: NO_BIT }.field()
            }
            Clamp => unsigned(15, 1),
            IndexKey => unsigned(11, index_key_width(self.draft)),
            _ => return None,
        })
    }

    fn mfma(&self, operand: &OperandInfo) -> Option<Field> {
        let start = if self.has(Scale0) { SCALED_PRODUCT } else { 0 };
        let position = source_position(operand.name);
        let has_formats = !self.has(Abid);
        let bits_of = |name| self.operands.iter().find(|other| other.name == name).map(|other| other.bits);
        Some(match operand.name {
            Vdst => vector(operand, start, start + MFMA_AGPR[2], NO_BIT),
            Src0 | Src1 | Src2 => {
                let agpr = when(operand.flags.contains(OperandFlags::AGPR), start + MFMA_AGPR[usize::from(position)]);
                source(operand, start + 32 + 9 * position, agpr, NO_BIT)
            }
            Cbsz if has_formats => factor_format(bits_of(Src0)?, start + 8),
            Blgp if has_formats => factor_format(bits_of(Src1)?, start + 61),
            Cbsz => unsigned(8, 3),
            Abid => unsigned(11, 4),
            Blgp => unsigned(61, 3),
            Scale0 => source(operand, 32, NO_BIT, NO_BIT),
            Scale1 => source(operand, 41, NO_BIT, NO_BIT),
            Scale0Sel => Modifiers { op_sel_0: 11, op_sel_1: OP_SEL_HI[0], ..Modifiers::NONE }.field(),
            Scale1Sel => Modifiers { op_sel_0: 12, op_sel_1: OP_SEL_HI[1], ..Modifiers::NONE }.field(),
            _ => return None,
        })
    }

    fn dual(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vgpr(operand, 56),
            VdstY => Field::DualResult { at: 49 },
            Src0Y => source(operand, 32, NO_BIT, NO_BIT),
            Src1Y => vgpr(operand, 41),
            _ => return self.short_vector(operand),
        })
    }

    fn lds(&self, operand: &OperandInfo) -> Option<Field> {
        let data = |at| vector(operand, at, self.layout.lds.agpr, NO_BIT);
        Some(match operand.name {
            Vaddr | Vdst1 => vgpr(operand, 32),
            // The global wave sync instructions keep their value where others keep an address.
            Data0 if !self.has(Vdst) && self.draft.words.contains(&Word::Gds) => data(32),
            Data0 => data(40),
            Data1 => data(48),
            Vdst => data(56),
            Offset => unsigned(0, 16),
            Offset0 => unsigned(0, 8),
            Offset1 => unsigned(8, 8),
            Gds => self.layout.lds.gds,
            _ => return None,
        })
    }

    fn flat(&self, operand: &OperandInfo) -> Option<Field> {
        let positions = &self.layout.flat;
        Some(match operand.name {
            Vaddr => vgpr(operand, positions.vaddr),
            Vdata => vector(operand, positions.vdata, positions.agpr, NO_BIT),
            Vdst => vector(operand, positions.vdst, positions.agpr, NO_BIT),
            Saddr => scalar(positions.saddr, 7),
            Offset if self.draft.format == Format::Flat => positions.flat_offset,
            Offset => positions.segment_offset,
            _ => return None,
        })
    }

    fn buffer(&self, operand: &OperandInfo) -> Option<Field> {
        let positions = &self.layout.buffer;
        Some(match operand.name {
            Vaddr => vgpr(operand, positions.vaddr),
            Vdst | Vdata => vector(operand, positions.vdata, positions.agpr, NO_BIT),
            Srsrc => positions.srsrc,
            Soffset => positions.soffset,
            Offset => positions.offset,
            BufferFormat => positions.format,
            _ => return None,
        })
    }

    fn graphics(&self, operand: &OperandInfo) -> Option<Field> {
        Some(match operand.name {
            Vdst => vgpr(operand, 0),
            AttrChan => unsigned(8, 2),
            Attr => unsigned(10, 6),
            WaitVdst | WaitVaVdst => unsigned(16, 4),
            WaitVmVsrc => unsigned(23, 1),
            Enable => unsigned(0, 4),
            ExportTarget => unsigned(4, 6),
            Src0 | Src1 | Src2 => vgpr(operand, 32 + 8 * source_position(operand.name)),
            Src3 => vgpr(operand, 56),
            ValidMask | Compressed => Field::Absent,
            _ => return None,
        })
    }
}
