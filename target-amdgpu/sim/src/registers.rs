//! A wave's registers, in one numbering: the scalar registers, then VGPRs, then AGPRs.

use crate::semantics::float::Mode;
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::low_mask;
use crate::step::Operand;

/// A vector register's value in every lane.
pub(crate) type Row = [u32; MAX_LANES];

/// Consecutive registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Span {
    first: u16,
    dwords: u16,
}

const VCC: u16 = 106;
const FIRST_TTMP: u16 = 108;
const M0: u16 = 124;
const EXEC: u16 = 126;
const FIRST_VECTOR: u16 = 128;
pub(crate) const SCALAR_REGISTERS: usize = FIRST_VECTOR as usize;

impl Span {
    /// An absent operand, or `null`: it reads as zero and ignores writes.
    pub const NONE: Span = Span { first: 0, dwords: 0 };
    pub const M0: Span = Span { first: M0, dwords: 1 };
    pub const VCC: Span = Span { first: VCC, dwords: 2 };
    pub const EXEC: Span = Span { first: EXEC, dwords: 2 };

    pub fn scalar(first: u32, dwords: u32) -> Span {
        Span { first: first as u16, dwords: dwords as u16 }
    }

    pub fn trap_temporaries(first: u32, dwords: u32) -> Span {
        Span { first: FIRST_TTMP + first as u16, dwords: dwords as u16 }
    }

    /// `first` counts from the start of the unified file, in which AGPRs follow VGPRs.
    pub fn vector(first: u32, dwords: u32) -> Span {
        Span { first: FIRST_VECTOR + first as u16, dwords: dwords as u16 }
    }

    /// The part of VCC or EXEC that a wave of this size uses.
    pub fn for_wave(self, wave_size: u32) -> Span {
        self.part(0, wave_size / 32)
    }

    pub fn part(self, offset: u32, dwords: u32) -> Span {
        if self.is_none() { self } else { Span { first: self.first + offset as u16, dwords: dwords as u16 } }
    }

    pub fn dwords(self) -> u32 {
        self.dwords.into()
    }

    pub fn is_none(self) -> bool {
        self.dwords == 0
    }

    pub fn is_vector(self) -> bool {
        self.first >= FIRST_VECTOR
    }

    pub fn is_scalar(self) -> bool {
        !self.is_none() && !self.is_vector()
    }

    /// The number of the first register among the scalar or among the vector ones.
    pub fn number(self) -> u32 {
        let start = if self.is_vector() { FIRST_VECTOR } else { 0 };
        (self.first - start).into()
    }

    /// Positions in a table with an entry for every register.
    pub fn indices(self) -> std::ops::Range<usize> {
        self.first.into()..(self.first + self.dwords).into()
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.first.max(other.first) < (self.first + self.dwords).min(other.first + other.dwords)
    }

    /// Whether both start at VGPRs whose numbers are equal modulo `banks`.
    pub fn shares_bank(self, other: Span, banks: u32) -> bool {
        self.is_vector() && other.is_vector() && self.number() % banks == other.number() % banks
    }

    /// What is left when `other` takes either end. Where it takes only the middle, all is left.
    pub fn without(self, other: Span) -> Span {
        let (mut first, mut end) = (self.first, self.first + self.dwords);
        let taken = other.first..other.first + other.dwords;
        if taken.contains(&first) {
            first = taken.end.min(end);
        } else if taken.start < end && end <= taken.end {
            end = taken.start.max(first);
        }
        Span { first, dwords: end - first }
    }

    pub fn contains(self, other: Span) -> bool {
        self.first <= other.first && other.first + other.dwords <= self.first + self.dwords
    }
}

/// How many registers of each kind a kernel declares.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    pub sgprs: u32,
    pub vgprs: u32,
    pub first_agpr: u32,
    pub agprs: u32,
    /// The SGPRs that `flat_scratch` is another name for, where the kernel has to set it up.
    pub flat_scratch: Span,
}

impl Budget {
    /// With every register that an instruction can name.
    pub fn widened(self) -> Budget {
        const NAMED_VECTOR_REGISTERS: u32 = 256;
        Budget { sgprs: VCC.into(), vgprs: NAMED_VECTOR_REGISTERS, agprs: NAMED_VECTOR_REGISTERS, ..self }
    }

    pub fn vector_registers(self) -> usize {
        (self.first_agpr + self.agprs) as usize
    }

    pub fn all_registers(self) -> usize {
        usize::from(FIRST_VECTOR) + self.vector_registers()
    }

    /// The assembly name of a span's first register.
    pub fn name(self, span: Span) -> String {
        match span.first {
            VCC => "vcc_lo".into(),
            first if first == VCC + 1 => "vcc_hi".into(),
            M0 => "m0".into(),
            first if first < FIRST_VECTOR => format!("s{first}"),
            _ if span.number() < self.first_agpr => format!("v{}", span.number()),
            _ => format!("a{}", span.number() - self.first_agpr),
        }
    }
}

/// A value that no program would expect: different for each position, and never small.
pub(crate) fn garbage(position: usize) -> u32 {
    (position as u32).wrapping_add(1).wrapping_mul(0x9e37_79b1) | 0x4101_0101
}

pub(crate) fn garbage_row(row: usize) -> Row {
    std::array::from_fn(|lane| garbage((row + 2) * MAX_LANES + lane))
}

/// The numbers of a mask's lanes, in ascending order.
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lane)
    })
}

#[derive(Clone)]
pub(crate) struct Registers {
    scalar: [u32; SCALAR_REGISTERS],
    vector: Vec<Row>,
    pub scc: bool,
    pub mode: Mode,
    pub wave_size: u32,
    /// The address of the wave's scratch, which a kernel for gfx90a has to work out.
    pub scratch_base: u64,
    flat_scratch: Span,
}

impl Registers {
    pub fn garbage(budget: Budget, mode: Mode, wave_size: u32) -> Self {
        let vector = (0..budget.vector_registers()).map(garbage_row).collect();
        Registers {
            scalar: std::array::from_fn(garbage),
            vector,
            scc: true,
            mode,
            wave_size,
            scratch_base: 0,
            flat_scratch: budget.flat_scratch,
        }
    }

    pub fn exec(&self) -> u64 {
        self.read(Span::EXEC) & low_mask(self.wave_size)
    }

    pub fn set_exec(&mut self, mask: u64) {
        self.write(Span::EXEC.for_wave(self.wave_size), mask);
    }

    /// Whether flat and scratch instructions find the wave's scratch.
    pub fn is_flat_scratch_ready(&self) -> bool {
        self.flat_scratch.is_none() || self.read(self.flat_scratch) == self.scratch_base
    }

    pub fn m0(&self) -> u32 {
        self.scalar[usize::from(M0)]
    }

    pub fn scalars(&mut self, span: Span) -> &mut [u32] {
        &mut self.scalar[span.indices()]
    }

    /// Reads up to two scalar registers.
    #[inline]
    pub fn read(&self, span: Span) -> u64 {
        match self.scalar[span.indices()] {
            [] => 0,
            [low] => low.into(),
            [low, high, ..] => u64::from(high) << 32 | u64::from(low),
        }
    }

    #[inline]
    pub fn write(&mut self, span: Span, value: u64) {
        for (register, dword) in self.scalars(span).iter_mut().zip([value, value >> 32]) {
            *register = dword as u32;
        }
    }

    /// An operand's value in one lane; any lane will do for a scalar.
    #[inline]
    pub fn value(&self, operand: Operand, lane: usize) -> u64 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Registers(span) if span.is_vector() => self.lane(span, lane),
            Operand::Registers(span) => self.read(span),
            Operand::Scc => self.scc.into(),
            Operand::IsZero(mask) => (self.read(mask) == 0).into(),
            Operand::LaneNumber => lane as u64,
        }
    }

    /// Reads one lane of up to two vector registers.
    #[inline]
    pub fn lane(&self, span: Span, lane: usize) -> u64 {
        match self.rows(span) {
            [] => 0,
            [low] => low[lane].into(),
            [low, high, ..] => u64::from(high[lane]) << 32 | u64::from(low[lane]),
        }
    }

    #[inline]
    pub fn rows(&self, span: Span) -> &[Row] {
        &self.vector[span.number() as usize..][..span.dwords.into()]
    }

    #[inline]
    pub fn rows_mut(&mut self, span: Span) -> &mut [Row] {
        &mut self.vector[span.number() as usize..][..span.dwords.into()]
    }
}
