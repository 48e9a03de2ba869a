//! The columns of the processor table. None has a default, so a new family does not compile until it states them all.

use std::ops::RangeInclusive;

use super::errata::Erratum;
use super::timing::{Counters, Latencies};
use crate::schema::Generation;

/// Everything that differs between processors, besides their instructions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Facts {
    /// Chooses the column of the instruction table, and the rules for waits, caches and hazards.
    pub generation: Generation,
    /// For a generic target, whose code runs on several processors, the version of that list.
    pub generic_version: Option<u8>,
    /// What it can do.
    pub features: Features,
    /// The faults that code has to avoid.
    pub errata: &'static [Erratum],
    /// The sizes of its registers and memories.
    pub limits: Limits,
    /// What its memory instructions can add to an address.
    pub offsets: Offsets,
    /// How it counts the operations that are under way.
    pub counters: Counters,
    /// The cycles that hardware does not wait by itself.
    pub latencies: Latencies,
}

/// What a processor can do. None follows from another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Features {
    /// Waves of 32 lanes, which are then the default.
    pub wave32: bool,
    /// A work-group may spread over a pair of compute units, and does by default.
    pub workgroup_processors: bool,
    /// The mode `tgsplit`, in which a work-group spreads over any compute units.
    pub split_workgroups: bool,
    /// Instructions can name the halves of VGPRs.
    pub true16: bool,
    /// Code does name them, unless it is built with `-real-true16`.
    pub true16_by_default: bool,
    /// A memory access may be replayed after a page fault.
    pub xnack: bool,
    /// Error correction of registers may be on.
    pub sramecc: bool,
    /// Accumulation registers, which share a file with the VGPRs.
    pub agprs: bool,
    /// A run of vector registers must start at an even one.
    pub aligned_vgpr_tuples: bool,
    /// The 64-bit VALU encodings take a literal.
    pub vop3_literal: bool,
    /// Scalar floating point.
    pub salu_float: bool,
    /// The second source of VOP3 with DPP may be scalar.
    pub dpp_scalar_src1: bool,
    /// SDWA, in which an instruction selects a byte or a half of each source.
    pub sdwa: bool,
    /// The hardware register `SHADER_CYCLES` counts cycles in 20 bits.
    pub shader_cycles_register: bool,
    /// Two hardware registers count cycles in 64 bits.
    pub shader_cycles_pair: bool,
    /// Arithmetic on pairs of `f32`.
    pub packed_f32: bool,
    /// Conversions and matrix products of 8-bit floats.
    pub fp8: bool,
    /// Matrix products of `f32` with a shortened significand.
    pub xf32: bool,
    /// Hardware points each wave at its scratch. Otherwise the kernel does, and its stack is a buffer resource.
    pub architected_scratch: bool,
    /// A wave finds the ids of its work-group in the trap handler's registers.
    pub workgroup_ids_in_ttmp: bool,
    /// The mode register has the bits `ieee` and `dx10_clamp`.
    pub ieee_mode: bool,
    /// In wave32, two VALU instructions may issue as one.
    pub dual_issue: bool,
    /// `s_delay_alu` tells the sequencer of dependencies.
    pub delay_hints: bool,
    /// A wave may give its VGPRs back before its stores finish.
    pub early_vgpr_release: bool,
    /// DPP shifts and rotates whole waves, and broadcasts from one row to the next.
    pub dpp_across_rows: bool,
    /// Any DPP instruction may share one lane with its row, or permute a row by an exclusive or.
    pub dpp_row_share: bool,
    /// A 16-bit load always leaves the other half of its register alone.
    pub exact_half_loads: bool,
    /// An inline constant stands for every word of a matrix product's accumulator.
    pub constant_accumulators: bool,
    /// The first VGPR holds nothing but the work-item ids that a kernel enables.
    pub clean_workitem_ids: bool,
    /// Every atomic works on fine-grained memory, the host's too, if its scope is within the device.
    pub atomics_on_fine_grained_memory: bool,
    /// An atomic addition of `f32` in global memory keeps denormals.
    pub atomic_add_keeps_denormals: bool,
}

/// The sizes of a processor's registers and memories.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most waves on a SIMD.
    pub waves_per_simd: u32,
    /// A SIMD's vector registers, counted in registers of 32 lanes.
    pub vgpr_file: u32,
    /// The step in which a wave gets them, counted alike.
    pub vgpr_granule: u32,
    /// How many SGPRs an instruction can name.
    pub addressable_sgprs: u32,
    /// A SIMD's SGPRs, if its waves compete for them.
    pub sgpr_file: Option<SgprFile>,
    /// How many different scalar registers and literals most VALU instructions can read.
    pub constant_bus: u32,
    /// The SIMDs of a compute unit.
    pub simds_per_unit: u32,
    /// The LDS of a compute unit, which is also the most that one work-group can have.
    pub lds_bytes: u32,
    /// The step in which a work-group gets LDS.
    pub lds_granule: u32,
    /// The bits of the field that gives the size of a wave's scratch.
    pub scratch_size_bits: u32,
    /// The bytes that this field counts in.
    pub scratch_granule: u32,
    /// The most instructions to put in an `s_clause`; zero if it has none.
    pub hard_clause_length: u32,
    /// The bits that the cache policy of a vector memory instruction has.
    pub cache_policy_bits: i64,
    /// The bit beside those that says, in the argument of an intrinsic, that a buffer is swizzled.
    pub swizzle_bit: i64,
    /// The number of the hardware register that notes float exceptions.
    pub exception_register: u8,
}

/// The SGPRs that the waves of a SIMD share.
#[derive(Clone, Copy, Debug)]
pub struct SgprFile {
    /// How many there are.
    pub size: u32,
    /// Those that each wave gets besides its own, such as VCC.
    pub extra_per_wave: u32,
}

/// The constants that each kind of memory instruction can add to an address.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Offsets {
    /// Global memory, through a vector instruction.
    pub global: RangeInclusive<i64>,
    /// A generic pointer.
    pub flat: RangeInclusive<i64>,
    /// The stack.
    pub scratch: RangeInclusive<i64>,
    /// A buffer resource.
    pub buffer: RangeInclusive<i64>,
    /// LDS.
    pub lds: RangeInclusive<i64>,
    /// A scalar load, with room for its widest form.
    pub scalar: RangeInclusive<i64>,
}
