//! How each family counts what is under way, and the cycles that its hardware does not wait by itself.

/// How a processor counts the memory operations that are under way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counters {
    /// A flat access leaves each of its two counters in order with the other accesses there.
    pub flat_in_order: bool,
}

/// The cycles after a VALU instruction until its result may be read, where code has to wait for that by itself. Each is
/// zero where hardware does.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Latencies {
    /// By what gets no forwarded operands.
    pub to_register_file: u16,
    /// A scalar result, by a vector memory instruction.
    pub sgpr_to_memory: u16,
    /// A dot product, by another kind of instruction.
    pub dot_to_other: u16,
    /// A part of a register, by the VALU.
    pub partial_result: u16,
}

pub(super) const CDNA_COUNTERS: Counters = Counters { flat_in_order: false };
pub(super) const RDNA_COUNTERS: Counters = Counters { flat_in_order: true };

/// From section 4.5 of the CDNA3 manual.
pub(super) const CDNA3_LATENCIES: Latencies =
    Latencies { to_register_file: 3, sgpr_to_memory: 6, dot_to_other: 4, partial_result: 2 };
pub(super) const CDNA2_LATENCIES: Latencies = CDNA3_LATENCIES;
pub(super) const CDNA4_LATENCIES: Latencies = CDNA3_LATENCIES;
pub(super) const RDNA_LATENCIES: Latencies =
    Latencies { to_register_file: 0, sgpr_to_memory: 0, dot_to_other: 0, partial_result: 0 };
