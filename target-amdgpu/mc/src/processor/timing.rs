//! How each family counts what is under way, and the cycles that its hardware does not wait by itself.

use crate::schema::Generation;

/// How a processor counts the memory operations that are under way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counters {
    /// A flat access leaves each of its two counters in order with the other accesses there.
    pub flat_in_order: bool,
    /// Vector loads write their registers in the order of their issue, so one may overwrite the result of another.
    pub loads_write_in_order: bool,
}

/// The cycles after a VALU instruction until its result may be read, where code has to wait for that by itself. Each is
/// zero where hardware does.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Latencies {
    /// The family whose hazards code has to avoid. For a generic target, that is the strictest of those that it covers.
    pub hazards: Generation,
    /// By what gets no forwarded operands.
    pub to_register_file: u16,
    /// A scalar result, by the VALU.
    pub sgpr_to_valu: u16,
    /// A scalar result, by a vector memory instruction.
    pub sgpr_to_memory: u16,
    /// A dot product, by another kind of instruction.
    pub dot_to_other: u16,
    /// A part of a register, by the VALU.
    pub partial_result: u16,
}

pub(super) const CDNA_COUNTERS: Counters = Counters { flat_in_order: false, loads_write_in_order: true };
pub(super) const RDNA3_COUNTERS: Counters = Counters { flat_in_order: true, loads_write_in_order: true };
/// From section 5.7.1 of the RDNA4 manual.
pub(super) const RDNA4_COUNTERS: Counters = Counters { flat_in_order: true, loads_write_in_order: false };

/// From section 4.5 of the CDNA3 manual.
pub(super) const CDNA3_LATENCIES: Latencies = Latencies {
    hazards: Generation::Cdna3,
    to_register_file: 3,
    sgpr_to_valu: 3,
    sgpr_to_memory: 6,
    dot_to_other: 4,
    partial_result: 2,
};
/// From section 4.5 of the CDNA2 manual.
pub(super) const CDNA2_LATENCIES: Latencies =
    Latencies { hazards: Generation::Cdna2, sgpr_to_valu: 0, partial_result: 0, ..CDNA3_LATENCIES };
/// From section 4.5 of the CDNA4 manual. None of its wait states is shorter than CDNA3's.
pub(super) const CDNA4_LATENCIES: Latencies = Latencies { hazards: Generation::Cdna4, ..CDNA3_LATENCIES };

pub(super) const RDNA3_LATENCIES: Latencies = Latencies {
    hazards: Generation::Rdna3,
    to_register_file: 0,
    sgpr_to_valu: 0,
    sgpr_to_memory: 0,
    dot_to_other: 0,
    partial_result: 0,
};
pub(super) const RDNA4_LATENCIES: Latencies = Latencies { hazards: Generation::Rdna4, ..RDNA3_LATENCIES };
