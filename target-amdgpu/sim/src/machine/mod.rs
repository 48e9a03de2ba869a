//! The ways in which processors differ, as the simulator knows them.
//!
//! These rows are the simulator's own. It takes no fact from the table that the compiler reads, so a mistake there
//! shows as a violation. No fact has a default.

mod rows;
mod wait_states;

use comber_amdgpu_mc::Generation;

pub(crate) use self::wait_states::{Consumer, Pipeline, WaitStates};

/// A processor in the configuration that a kernel asks for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Machine {
    pub facts: &'static Facts,
    pub wave_size: u32,
    /// Memory instructions may be replayed after a page fault.
    pub xnack: bool,
    /// Loads write whole registers.
    pub sram_ecc: bool,
    /// The waves of a work-group may sit behind different first-level caches: WGP mode, or `tgsplit`.
    pub split_groups: bool,
}

#[derive(Debug)]
pub(crate) struct Facts {
    /// Says how to read an instruction's size and immediates, and nothing else.
    pub generation: Generation,
    pub hazards: HazardRules,
    pub resources: ResourceLayout,
    pub cache_policy: CachePolicy,
    pub scratch: ScratchBase,
    pub counting: Counting,
    pub floats: Floats,
    pub matrices: Matrices,
    /// How far instruction prefetch reads ahead, in bytes.
    pub prefetch_bytes: u64,
    /// The most LDS that a work-group can have.
    pub lds_bytes: u64,
    /// How many different scalar values most VALU instructions can read.
    pub constant_bus: usize,
    /// The most lanes that `ds_permute_b32` and `ds_bpermute_b32` reach across.
    pub permute_width: usize,
    /// AGPRs follow the VGPRs in one register file.
    pub agprs: bool,
    /// A 16-bit result always leaves the other half of its register alone.
    pub keeps_other_half: bool,
    /// A wave finds its work-group's id and its own in the trap handler's registers, and not in SGPRs.
    pub ids_in_trap_temporaries: bool,
    /// The registers of a scratch address are signed.
    pub signed_scratch_offsets: bool,
    /// The second of two dual-issue moves has a read port of its own, so both may read one bank.
    pub dual_moves_share_banks: bool,
    /// In how many source slots, from the first on, the halves of a dual-issue pair may read the same VGPR.
    pub dual_shared_slots: usize,
    /// MODE has the bit VSKIP.
    pub skips_vectors: bool,
    /// DPP shifts and rotates whole waves, and broadcasts from one row to the next.
    pub dpp_across_rows: bool,
    /// DPP permutes a row by an exclusive or.
    pub dpp_row_xmask: bool,
    /// A message gives the wave's VGPRs back.
    pub releases_vgprs: bool,
    /// The hardware registers that count cycles, from the lowest dword on.
    pub cycle_registers: &'static [u8],
    pub errata: Errata,
}

/// Which set of rules in `check` applies.
#[derive(Debug, Clone, Copy)]
pub(crate) enum HazardRules {
    Cdna(&'static WaitStates),
    Rdna3,
    Rdna4,
}

/// Where the fields of a buffer resource are, and how it checks a range.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ResourceLayout {
    Cdna,
    Rdna3,
    Rdna4,
}

/// How an instruction says that it passes the first-level cache by.
#[derive(Debug, Clone, Copy)]
pub(crate) enum CachePolicy {
    /// By GLC, SC0 or SC1. An atomic always does.
    Bits,
    /// By a scope beyond the compute unit.
    Scope,
}

/// Who finds out where a wave's scratch is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScratchBase {
    Hardware,
    /// The kernel adds the wave's offset to a buffer resource, and to the address that it puts in `flat_scratch`.
    Kernel,
}

/// How the wait counters count memory instructions.
#[derive(Debug)]
pub(crate) struct Counting {
    /// Vector accesses that return nothing have a counter of their own.
    pub stores_apart: bool,
    /// A flat access completes in order with the other accesses of each of its two counters.
    pub flat_in_order: bool,
    /// Vector loads write their registers in the order in which they complete.
    pub loads_land_in_order: bool,
    /// `s_waitcnt` holds counts. Otherwise it waits for everything.
    pub combined_wait: bool,
    /// The most LDS instructions that can be under way. The next one waits for the first.
    pub lds_capacity: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Floats {
    /// MODE has the bits IEEE and DX10_CLAMP.
    pub ieee_bits: bool,
    /// The 8-bit formats are OCP's, and not CDNA3's.
    pub ocp_formats: bool,
    /// Global atomics flush denormals of single precision, and flat ones that reach LDS follow MODE. Otherwise
    /// neither flushes anything.
    pub atomics_flush: bool,
}

#[derive(Debug)]
pub(crate) struct Matrices {
    /// An MFMA of 16-bit floats flushes denormal sources and results.
    pub flush_halves: bool,
    /// The BLGP field of an MFMA of doubles negates its sources.
    pub negate_doubles: bool,
    /// Each row of 16 lanes holds the whole depth of a WMMA's factors. Otherwise the rows share it out.
    pub repeat_factors: bool,
}

/// The faults that are no part of a set of [`HazardRules`].
#[derive(Debug)]
pub(crate) struct Errata {
    /// A scratch access with an SGPR and a negative offset faults (LLVM's `NegativeScratchOffsetBug`).
    pub negative_scratch_offset: bool,
    /// A scratch access goes astray if its two offsets carry out of bit 1.
    pub scratch_offset_carry: bool,
    /// The VALU may not wait for the result of a transcendental instruction.
    pub transcendental_use: bool,
    /// A 64-bit multiply-add goes wrong if its result overlaps a source.
    pub wide_mad_overlap: bool,
    /// `s_trap 2` does nothing in privileged mode. Waves are then taken to run in that mode, as under some runtimes.
    pub ignores_abort_trap: bool,
    /// A wave32 kernel must have at least 16 SGPRs initialised.
    pub few_initial_sgprs: bool,
    /// A 64-bit shift goes wrong if its amount is in the last VGPR that the wave owns.
    pub shift_by_last_vgpr: bool,
    /// A conversion from an 8-bit float is reliable only with SDWA.
    pub plain_fp8_conversion: bool,
    /// Packed single precision may lose its low result for some values of `op_sel`.
    pub crossed_packed_singles: bool,
    /// A wide buffer store reads its data late even if it has an offset in an SGPR.
    pub late_buffer_data: bool,
    /// `v_fma_mixlo_f16` and `v_fma_mixhi_f16` forward their result late.
    pub late_mixed_result: bool,
    /// An accumulator is forwarded only between MFMAs of one opcode.
    pub unlike_mfma_chain: bool,
    /// For a generic target, the wait states of its slowest processor, which LLVM does not keep to.
    pub slowest_member: Option<&'static WaitStates>,
}
