//! Opcodes, their descriptions, and the relations between them.

use std::fmt;

use crate::reg::{Reg, RegFile};
use crate::schema::*;
use crate::subtarget::Subtarget;
use crate::table::{self, Encoding, Operation, Span};

/// One form of one instruction. The constants in [`op`](crate::op) name them all, and work as patterns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub(crate) u16);

/// What an opcode is on every processor that has it.
#[derive(Debug)]
pub struct Desc {
    /// What it computes.
    pub operation: Operation,
    /// How it is encoded.
    pub format: Format,
    /// Which of its instruction's encodings it is.
    pub form: Form,
    pub(crate) flag_bits: u64,
    pub(crate) variant_bits: u32,
    pub(crate) name: Span,
    pub(crate) operands: Span,
    /// Where the operands' positions start, listed by name.
    pub(crate) positions: u16,
    pub(crate) defs: Span,
    pub(crate) uses: Span,
    /// The opcodes of the same row.
    pub(crate) row: Span,
    pub(crate) commuted: u16,
    pub(crate) e32: u16,
    pub(crate) e64: u16,
}

const FIRST_DUAL: usize = Opcode::COUNT - table::DUAL_HALVES.len();

impl Opcode {
    /// The number of opcodes. Their indices run from zero to just below it.
    pub const COUNT: usize = table::DESCS.len();

    /// Its position in the table, for dense side tables.
    #[inline]
    pub const fn index(self) -> u16 {
        self.0
    }

    /// The inverse of [`Opcode::index`].
    #[inline]
    pub const fn from_index(index: u16) -> Option<Opcode> {
        if (index as usize) < Self::COUNT { Some(Opcode(index)) } else { None }
    }

    /// Every opcode of every generation.
    pub fn all() -> impl DoubleEndedIterator<Item = Opcode> {
        (0..Self::COUNT as u16).map(Opcode)
    }

    /// The name in LLVM's MIR.
    pub fn name(self) -> &'static str {
        &table::TEXT[self.desc().name.range()]
    }

    /// The opcode with this name in LLVM's MIR.
    pub fn from_name(name: &str) -> Option<Opcode> {
        let position = table::BY_NAME.binary_search_by(|index| Opcode(*index).name().cmp(name)).ok()?;
        Some(Opcode(table::BY_NAME[position]))
    }

    /// What it is on every processor that has it.
    #[inline]
    pub fn desc(self) -> &'static Desc {
        &table::DESCS[usize::from(self.0)]
    }

    #[inline]
    pub(crate) fn encoding(self, generation: Generation) -> &'static Encoding {
        Encoding::of(self, generation)
    }

    /// Whether the subtarget has the opcode. It has either the true16 or the fake16 forms, not both.
    #[inline]
    pub fn is_available(self, subtarget: &Subtarget) -> bool {
        let other_halves = if subtarget.real_true16() { Variant::FAKE16 } else { Variant::TRUE16 };
        let other_wave = if subtarget.is_wave32() { Variant::WAVE64 } else { Variant::WAVE32 };
        let is_for_other_mode = self.desc().variant().intersects(other_halves | other_wave);
        !is_for_other_mode && self.encoding(subtarget.generation()).exists_with(subtarget.features())
    }

    /// The mnemonic as the printer writes it, if the generation has an encoding for the opcode.
    pub fn mnemonic(self, generation: Generation) -> Option<&'static str> {
        let encoding = self.encoding(generation);
        if encoding.size == 0 { None } else { Some(encoding.mnemonic()) }
    }

    /// The size in bytes without a literal, or zero if the generation has no encoding for the opcode.
    #[inline]
    pub fn base_size(self, generation: Generation) -> u32 {
        u32::from(self.encoding(generation).size)
    }

    /// The modelled cost on a generation that has the opcode.
    #[inline]
    pub fn schedule(self, generation: Generation) -> Schedule {
        self.encoding(generation).schedule()
    }

    /// The opcode of the same row with this form and variant.
    ///
    /// Like the relations below, it may be one that only another subtarget has: ask [`Opcode::is_available`].
    pub fn sibling(self, form: Form, variant: Variant) -> Option<Opcode> {
        self.row().find(|other| other.desc().form == form && other.desc().variant() == variant)
    }

    fn row(self) -> impl Iterator<Item = Opcode> {
        self.desc().row.range().map(|index| Opcode(index as u16))
    }

    /// The same instruction in another encoding, such as [`Form::Sdwa`] or [`Form::Dpp`].
    pub fn with_form(self, form: Form) -> Option<Opcode> {
        self.sibling(form, self.desc().variant())
    }

    /// The same instruction with some bits of its variant set or cleared: [`Variant::AGPR`] for an MFMA's register
    /// file, [`Variant::TIED`] for its `_mac` form, [`Variant::SADDR`], [`Variant::RETURN`] and so on.
    pub fn with_variant(self, bits: Variant, set: bool) -> Option<Opcode> {
        let mut variant = self.desc().variant();
        variant.set(bits, set);
        self.sibling(self.desc().form, variant)
    }

    /// The same instruction in a short format.
    #[inline]
    pub fn e32(self) -> Option<Opcode> {
        Opcode::from_index(self.desc().e32)
    }

    /// The same instruction in VOP3.
    #[inline]
    pub fn e64(self) -> Option<Opcode> {
        Opcode::from_index(self.desc().e64)
    }

    /// The opcode that gives the same result with `Src0` and `Src1` exchanged: this one, or its mirror image.
    #[inline]
    pub fn commuted(self) -> Option<Opcode> {
        Opcode::from_index(self.desc().commuted)
    }

    /// The same instruction and form, with 16-bit values in register halves.
    pub fn true16(self) -> Option<Opcode> {
        self.sibling(self.desc().form, self.desc().variant().difference(Variant::FAKE16) | Variant::TRUE16)
    }

    /// The same instruction and form, with 16-bit values in whole registers.
    pub fn fake16(self) -> Option<Opcode> {
        self.sibling(self.desc().form, self.desc().variant().difference(Variant::TRUE16) | Variant::FAKE16)
    }

    /// The same instruction and form as the subtarget has it: plain, true16 or fake16, with or without `_nosdst`,
    /// `_gfx9` and `_VBUFFER`, for its wave size. The operands may differ between these.
    pub fn for_subtarget(self, subtarget: &Subtarget) -> Option<Opcode> {
        // A plain buffer opcode may have an encoding where `_VBUFFER` is the one that states the operands rightly.
        if self.desc().is(Flags::BUFFER)
            && let Some(wide) = self.with_variant(Variant::VBUFFER, true)
            && wide.is_available(subtarget)
        {
            return Some(wide);
        }
        if self.is_available(subtarget) {
            return Some(self);
        }
        let halves = Variant::TRUE16 | Variant::FAKE16;
        let waves = Variant::WAVE32 | Variant::WAVE64;
        let free = halves | waves | Variant::NO_SDST | Variant::NO_M0 | Variant::VBUFFER;
        let desc = self.desc();
        self.row().find(|other| {
            let theirs = other.desc();
            let is_alike = theirs.form == desc.form && theirs.format == desc.format;
            is_alike && theirs.variant() - free == desc.variant() - free && other.is_available(subtarget)
        })
    }

    /// The generation's dual-issue opcode that runs two `_e32` (or `fmaak`, `fmamk`) opcodes at once.
    pub fn dual(x: Opcode, y: Opcode, generation: Generation) -> Option<Opcode> {
        let first = table::DUAL_HALVES.partition_point(|halves| *halves < [x, y]);
        let count = table::DUAL_HALVES[first..].iter().take_while(|halves| **halves == [x, y]).count();
        let mut pairs = (first..first + count).map(|position| Opcode((FIRST_DUAL + position) as u16));
        pairs.find(|pair| pair.base_size(generation) != 0)
    }

    /// Whether it can be the first half of a dual-issue opcode.
    pub fn can_lead_pair(self) -> bool {
        table::DUAL_HALVES.binary_search_by_key(&self, |[first, _]| *first).is_ok()
    }

    /// The two opcodes that a dual-issue opcode runs.
    pub fn dual_halves(self) -> Option<[Opcode; 2]> {
        usize::from(self.0).checked_sub(FIRST_DUAL).map(|position| table::DUAL_HALVES[position])
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Desc {
    /// What the opcode does.
    #[inline]
    pub fn flags(&self) -> Flags {
        Flags::from_bits_retain(self.flag_bits)
    }

    /// Whether the opcode has any of these flags.
    #[inline]
    pub fn is(&self, flags: Flags) -> bool {
        self.flag_bits & flags.bits() != 0
    }

    /// What tells it from the other opcodes of its row and form.
    #[inline]
    pub fn variant(&self) -> Variant {
        Variant::from_bits_retain(self.variant_bits)
    }

    /// The explicit operands in the order of LLVM's MIR, definitions first.
    #[inline]
    pub fn operands(&self) -> &'static [OperandInfo] {
        &table::OPERANDS[self.operands.range()]
    }

    /// How many of the explicit operands are definitions.
    #[inline]
    pub fn def_count(&self) -> usize {
        self.operands().iter().take_while(|operand| operand.is_def()).count()
    }

    /// The position of the operand of this name, if the opcode has one.
    #[inline]
    pub fn index_of(&self, name: OperandName) -> Option<usize> {
        let position = table::POSITIONS[usize::from(self.positions) + name as usize];
        if position == NO_OPERAND { None } else { Some(usize::from(position)) }
    }

    /// The operand of this name, if the opcode has one.
    #[inline]
    pub fn operand(&self, name: OperandName) -> Option<&'static OperandInfo> {
        self.index_of(name).map(|index| &self.operands()[index])
    }

    /// The registers written besides the operands. As in LLVM, VCC and EXEC are whole here whatever the wave size.
    #[inline]
    pub fn implicit_defs(&self) -> &'static [Reg] {
        &table::REGISTERS[self.defs.range()]
    }

    /// The registers read besides the operands.
    #[inline]
    pub fn implicit_uses(&self) -> &'static [Reg] {
        &table::REGISTERS[self.uses.range()]
    }

    /// Whether the subtarget needs a VGPR where the table allows more: gfx110x does for `Src1` of VOP3 with DPP.
    #[inline]
    pub fn requires_vgpr(&self, name: OperandName, subtarget: &Subtarget) -> bool {
        name == OperandName::Src1 && self.is(Flags::DPP) && !subtarget.features().dpp_scalar_src1
    }

    /// Whether the operand at `index` may be a constant that is not an inline one.
    pub fn accepts_literal(&self, index: usize, subtarget: &Subtarget) -> bool {
        let is_vop3 = matches!(self.format, Format::Vop3 | Format::Vop3p);
        self.operands()[index].flags.contains(OperandFlags::LITERAL) && (!is_vop3 || subtarget.features().vop3_literal)
    }
}

impl OperandInfo {
    /// Where the generation stores the operand.
    #[inline]
    pub(crate) fn field(&self, generation: Generation) -> &'static Field {
        &table::FIELDS[usize::from(self.fields[generation as usize])]
    }

    /// Whether the instruction writes the operand.
    #[inline]
    pub fn is_def(&self) -> bool {
        self.flags.contains(OperandFlags::DEF)
    }

    /// Whether it is written before all sources have been read.
    #[inline]
    pub fn is_early_clobber(&self) -> bool {
        self.flags.contains(OperandFlags::EARLY_CLOBBER)
    }

    /// Whether the operand can be a register.
    #[inline]
    pub fn is_register(&self) -> bool {
        self.kind == OperandKind::Value
    }

    /// Whether the operand can be an inline constant.
    #[inline]
    pub fn accepts_inline_constant(&self) -> bool {
        self.flags.contains(OperandFlags::INLINE)
    }

    /// Whether the operand can be a register of this file, on a processor that has the file.
    #[inline]
    pub fn accepts_file(&self, file: RegFile) -> bool {
        self.flags.contains(match file {
            RegFile::Sgpr | RegFile::Ttmp | RegFile::Special => OperandFlags::SGPR,
            RegFile::Vgpr => OperandFlags::VGPR,
            RegFile::Agpr => OperandFlags::AGPR,
        })
    }

    /// The register's width on the subtarget.
    #[inline]
    pub fn bits_on(&self, subtarget: &Subtarget) -> u32 {
        if self.flags.contains(OperandFlags::LANE_MASK) { subtarget.wave_size() } else { u32::from(self.bits) }
    }
}
